"""Measure the ranking on every track of a built collection, through the command line.

    python -m tests.benchmarks.ranking DIRECTORY [--every N] [-- SEARCH OPTION...]

`--every N` takes every Nth query of `redrawn`, in order of name, and all those of other tracks.
The options after `--` go to `tmviewer search`, such as `--measure primitives --exhaustive`.
"""

import argparse
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from tests.benchmarks.score import read_relevance, score_run


def run_searches(
    images: Path, queries: list[str], size: int, options: list[str]
) -> dict[str, list[str]]:
    command = [sys.executable, "-m", "tmviewer", "search", images, *(images / q for q in queries)]
    command += ["--top", str(size), "--format", "trec", *options]
    hits = defaultdict(list)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as search:
        for query, _, image, *_ in map(str.split, search.stdout):
            if image != query:
                hits[query].append(sys.intern(image))
    if search.returncode:
        sys.exit(search.returncode)
    return hits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("options", nargs="*")
    arguments = parser.parse_intermixed_args()
    images = arguments.directory / "images"
    size = len(list(images.iterdir()))
    for qrels in sorted(arguments.directory.glob("*.qrels")):
        relevant = read_relevance(qrels)
        queries = sorted(relevant)[:: arguments.every if qrels.stem == "redrawn" else 1]
        hits = run_searches(images, queries, size, arguments.options)
        scores = score_run({query: relevant[query] for query in queries}, hits, size)
        print(qrels.stem, len(queries), json.dumps(scores), flush=True)


if __name__ == "__main__":
    main()
