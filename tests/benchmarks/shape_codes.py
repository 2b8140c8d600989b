"""Measure the suggested Vienna shape codes against the US office's design codes.

python -m tests.benchmarks.shape_codes DIRECTORY [--tuning]

DIRECTORY holds `images/` and `coded.csv` (columns `file` and `us_codes`). The images whose SHA-256
ends in an odd byte are held out, and are the ones measured unless `--tuning` is given.
"""

import argparse
import csv
import hashlib
from pathlib import Path

from tmviewer.decomposition.detection import detect_decomposition
from tmviewer.decomposition.vienna import suggest_codes
from tmviewer.imaging.ink import find_ink
from tmviewer.imaging.loading import read_picture

# Per family, its Vienna divisions and its US divisions. The US office files semicircles as circles.
FAMILIES = {
    "round": ({"1", "2"}, {"2601", "2603"}),
    "triangle": ({"3"}, {"2605"}),
    "quadrilateral": ({"4"}, {"2607", "2609", "2611", "2613"}),
    "polygon": ({"5"}, {"2615"}),
}


def compare_codes(vienna_codes, us_codes):
    """Return (family, is suggested, is coded) for each family."""
    suggested = {code.split(".")[1] for code in vienna_codes}
    coded = {code[:4] for code in us_codes}
    return [(name, bool(suggested & v), bool(coded & us)) for name, (v, us) in FAMILIES.items()]


def format_scores(outcomes):
    correct_count = sum(is_suggested and is_coded for _, is_suggested, is_coded in outcomes)
    suggested_count = sum(is_suggested for _, is_suggested, _ in outcomes)
    coded_count = sum(is_coded for *_, is_coded in outcomes)
    return (
        f"precision {correct_count / max(suggested_count, 1):.3f} of {suggested_count}, "
        f"recall {correct_count / max(coded_count, 1):.3f} of {coded_count}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--tuning", action="store_true")
    arguments = parser.parse_args()
    outcomes = []
    for row in csv.DictReader((arguments.directory / "coded.csv").read_text("utf-8").splitlines()):
        data = (arguments.directory / "images" / row["file"]).read_bytes()
        if hashlib.sha256(data).digest()[-1] % 2 != arguments.tuning:
            decomposition = detect_decomposition(find_ink(read_picture(data))).decomposition
            outcomes += compare_codes(suggest_codes(decomposition), row["us_codes"].split())
    print(f"{len(outcomes) // len(FAMILIES)} filings: {format_scores(outcomes)}")
    for family in FAMILIES:
        print(f"{family:14}", format_scores([each for each in outcomes if each[0] == family]))


if __name__ == "__main__":
    main()
