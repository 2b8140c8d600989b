"""Render a benchmark collection and its relevance lists from a manifest.

    python -m tests.benchmarks.build tests/benchmarks/register.csv DIRECTORY

Writes DIRECTORY/images/ and one TREC relevance file, DIRECTORY/<track>.qrels, for each track.
Needs npm, which fetches the artwork.
"""

import argparse
import csv
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from random import Random

from PIL import Image, ImageOps

from tests.benchmarks.alterations import ALTERATIONS, INK_COLOURS, scale_image, trim_image
from tests.benchmarks.artwork import download_all, render_rgba
from tests.benchmarks.layouts import render_layout_mark

Row = dict[str, str]


def write_image(row: Row, directory: Path) -> None:
    rng = Random(row["file"])
    if row["track"] == "layout":
        mark = render_layout_mark(row["group"], rng)
    else:
        mark = trim_image(render_rgba(row["artwork"], 768, rng.choice(INK_COLOURS)))
        mark = scale_image(mark, 384 / max(mark.size))
    if row["alteration"]:
        mark = trim_image(ALTERATIONS[row["alteration"]](mark, rng))
    longer_side = rng.uniform(240, 480) * (max(mark.size) / min(mark.size)) ** 0.3
    mark = ImageOps.expand(scale_image(mark, longer_side / max(mark.size)), rng.randint(2, 40))
    page = Image.alpha_composite(Image.new("RGBA", mark.size, "white"), mark).convert("RGB")
    temporary_path = directory.parent / row["file"]
    page.save(temporary_path, quality=rng.randint(60, 92))
    temporary_path.replace(directory / row["file"])


def write_relevance(rows: list[Row], directory: Path) -> None:
    """Every unaltered member of a group is a query, and the whole group is relevant to it."""
    tracks: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        if row["track"]:
            tracks[row["track"]][row["group"]].append(row)
    for track, groups in tracks.items():
        lines = (
            f"{query['file']} 0 {member['file']} 1\n"
            for group in groups.values()
            for query in group
            if not query["alteration"]
            for member in group
        )
        (directory / f"{track}.qrels").write_text("".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("directory", type=Path)
    arguments = parser.parse_args()
    with arguments.manifest.open(newline="") as manifest:
        rows = list(csv.DictReader(manifest))
    images = arguments.directory / "images"
    images.mkdir(parents=True, exist_ok=True)
    missing = [row for row in rows if not (images / row["file"]).exists()]
    if missing:
        download_all()
    with ProcessPoolExecutor() as pool:
        list(pool.map(partial(write_image, directory=images), missing, chunksize=32))
    write_relevance(rows, arguments.directory)
    print(f"{len(rows)} images in {images}")


if __name__ == "__main__":
    main()
