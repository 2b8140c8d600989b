"""Score a TREC run against TREC relevance lists, independently of the product.

    python -m tests.benchmarks.score redrawn.qrels RUN [--size 10745]

Rn, Pn, Ln and top 1 % count the query among its relevant images, as ARTISAN does, and need a
run that ranks every relevant image. The other measures leave the query out.
"""

import argparse
import json
import math
from collections import defaultdict
from pathlib import Path
from statistics import fmean


def read_relevance(path: Path) -> dict[str, set[str]]:
    """Return each query's relevant images, excluding the query."""
    relevant: dict[str, set[str]] = defaultdict(set)
    for query, _, image, grade in map(str.split, path.read_text().splitlines()):
        if int(grade) > 0 and image != query:
            relevant[query].add(image)
    return relevant


def read_run(path: Path) -> dict[str, list[str]]:
    """Return each query's hits in file order, excluding the query."""
    hits: dict[str, list[str]] = defaultdict(list)
    for query, _, image, *_ in map(str.split, path.read_text().splitlines()):
        if image != query:
            hits[query].append(image)
    return hits


def compute_metrics(
    ranks: list[int], relevant_count: int, collection_size: int | None
) -> dict[str, float]:
    """Return the metrics for the ascending 1-based `ranks` of the retrieved relevant images."""
    result = {
        "mAP@100": sum(i / rank for i, rank in enumerate(ranks, 1) if rank <= 100) / relevant_count,
        "recall@100": sum(rank <= 100 for rank in ranks) / relevant_count,
        "nearest": float(ranks[:1] == [1]),
        "first tier": sum(rank <= relevant_count for rank in ranks) / relevant_count,
        "second tier": sum(rank <= 2 * relevant_count + 1 for rank in ranks) / relevant_count,
    }
    if collection_size and len(ranks) == relevant_count:
        ranks_with_query, n = [1, *(rank + 1 for rank in ranks)], relevant_count + 1
        log_excess = sum(map(math.log, ranks_with_query)) - math.lgamma(n + 1)
        result["Rn"] = 1 - (sum(ranks_with_query) - n * (n + 1) / 2) / (n * (collection_size - n))
        result["Pn"] = 1 - log_excess / math.log(math.comb(collection_size, n))
        result["Ln"] = 1 - (ranks_with_query[-1] - n) / (collection_size - n)
        result["top 1 %"] = sum(rank <= collection_size / 100 for rank in ranks_with_query) / n
    return result


def score_run(
    relevant: dict[str, set[str]], hits: dict[str, list[str]], collection_size: int | None
) -> dict[str, float]:
    """Return the mean metrics over all queries; a query missing from `hits` scores zero."""
    rows = []
    for query, relevant_images in relevant.items():
        ranks = [
            rank for rank, image in enumerate(hits.get(query, []), 1) if image in relevant_images
        ]
        rows.append(compute_metrics(ranks, len(relevant_images), collection_size))
    names = min(rows, key=len)
    return {name: round(fmean(row[name] for row in rows), 3) for name in names}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("qrels", type=Path)
    parser.add_argument("run", type=Path)
    parser.add_argument("--size", type=int, help="images in the collection")
    arguments = parser.parse_args()
    print(
        json.dumps(
            score_run(read_relevance(arguments.qrels), read_run(arguments.run), arguments.size)
        )
    )
