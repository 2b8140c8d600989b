"""Measure wording searches through the command line, in a register without images.

    python -m tests.benchmarks.word_pairs DIRECTORY [--filings N] [-- SEARCH OPTION...]

DIRECTORY has `word-pairs.csv`, with the columns `earlier` and `later`, and `wordings.txt`, one
wording a line. Those and each `earlier` are imported, and each `later` is searched for.
`--filings N` pads the register to N filings with recombined words, to measure the time.
"""

import argparse
import csv
import json
import tempfile
from collections import defaultdict
from pathlib import Path

from tests.benchmarks.particulars import generate_wordings
from tests.benchmarks.score import score_run
from tests.benchmarks.timing import run_tmviewer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--filings", type=int, default=0)
    parser.add_argument("options", nargs="*")
    arguments = parser.parse_intermixed_args()
    relevant = defaultdict(set)
    with (arguments.directory / "word-pairs.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            relevant[row["later"]].add(row["earlier"])
    lines = (arguments.directory / "wordings.txt").read_text(encoding="utf-8").splitlines()
    wordings = sorted({*lines}.union(*relevant.values()))
    wordings += generate_wordings(wordings, arguments.filings - len(wordings))
    with tempfile.TemporaryDirectory() as root:
        images, table = Path(root, "images"), Path(root, "register.csv")
        images.mkdir()
        with table.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(
                [("Application number", "Mark name"), *enumerate(wordings, 1)]
            )
        workspace = "--workspace", Path(root, "workspace")
        run_tmviewer("particulars", images, table, *workspace)
        search = "search", images, *workspace, "--top", 100, "--format", "json", *arguments.options
        queries = [f"--wording={query}" for query in relevant]
        _, first_seconds = run_tmviewer(*search, queries[0])
        _, single_seconds = run_tmviewer(*search, queries[0])
        output, all_seconds = run_tmviewer(*search, *queries)
    hits = {
        response["query"]: [hit["wording"] for hit in response["hits"]]
        for response in json.loads(output)
    }
    distinct_hits = {query: list(dict.fromkeys(found)) for query, found in hits.items()}
    print(
        "word pairs", len(relevant), json.dumps(score_run(relevant, distinct_hits, len(wordings)))
    )
    print(
        f"{len(wordings):,} filings: first command {first_seconds:.1f} s, "
        f"next {single_seconds:.1f} s, "
        f"each further search {(all_seconds - single_seconds) / (len(queries) - 1):.2f} s"
    )


if __name__ == "__main__":
    main()
