"""Time tmviewer beside the neural peers, in one run. Let nothing else run meanwhile.

    python -m tests.benchmarks.speed IMAGES [--ocr-model DIR] [--register DIRECTORY WORKSPACE]

IMAGES is a directory, of which a sample is indexed, described and searched for. The searches run in
the sample, or in the indexed DIRECTORY with the models that its WORKSPACE has enabled.

tmviewer's commands are timed whole, start-up included. The peers are timed with their models
already loaded and without any search, which favours them; so is the concept pass.
"""

import argparse
import io
import json
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import batched
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter

from PIL import Image

from tests.benchmarks.peers import BATCH_SIZE, NETWORKS, load_encoder
from tests.benchmarks.timing import (
    Metrics,
    create_unindexed_copy,
    list_shuffled_images,
    measure_command,
    measure_seconds,
    run_in_subprocess,
)
from tmviewer.index.collection import Collection, update_indexes
from tmviewer.measures.concept.extractor import EMBEDDINGS
from tmviewer.runtime.job import Job
from tmviewer.search.query import load_file_query, open_query
from tmviewer.search.ranking import Ranking
from tmviewer.search.retrieval import rank_filings
from tmviewer.search.settings import SearchSettings

PAGE_SIZE = 50


def benchmark_peer(peer: str, files: list[Path], queries: list[bytes]) -> Metrics:
    encode = load_encoder(peer)

    def measure_embedding(sources: Sequence[Path | io.BytesIO]) -> float:
        return measure_seconds(lambda: encode([Image.open(s).convert("RGB") for s in sources]))

    measure_embedding(files[:BATCH_SIZE])
    seconds = sum(map(measure_embedding, batched(files, BATCH_SIZE, strict=False)))
    query_seconds = median(measure_embedding([io.BytesIO(data)]) for data in queries)
    return {
        "indexing, ms an image": 1000 * seconds / len(files),
        "embedding one query, median ms": 1000 * query_seconds,
    }


def benchmark_searches(
    images: Path, workspace: Path, queries: list[bytes], exhaustive_count: int
) -> Metrics:
    """Measure the latency from a new image's bytes to the first page, in a running process."""

    def measure_pages(data: bytes, settings: SearchSettings) -> list[float]:
        """Return the latency in ms of the provisional page, if any, and of the final page."""
        start, times = perf_counter(), []

        def record_page(ranking: Ranking) -> None:
            ranking.get_top_hits(PAGE_SIZE)
            times.append((perf_counter() - start) * 1000)

        query = open_query(collection, data, "query.png")
        record_page(rank_filings(collection, query, settings, Job(), on_provisional=record_page))
        return times

    with Collection.open(images, workspace) as collection:
        settings = SearchSettings()
        measure_pages(queries[0], settings)
        times = [measure_pages(data, settings) for data in queries[1:]]
        metrics = {
            "filings": len(collection.get_catalogue()),
            "provisional page, median ms": median(page[0] for page in times),
            "final page, median ms": median(page[-1] for page in times),
            "final page, 90th percentile ms": quantiles((page[-1] for page in times), n=10)[-1],
        } | {name: each.can_run for name, each in collection.model_passes.items()}
        if exhaustive_count:
            settings = replace(settings, measure="primitives", exhaustive=True)
            times = [measure_pages(data, settings) for data in queries[:exhaustive_count]]
            metrics["exhaustive primitives, median s"] = median(page[-1] for page in times) / 1000
    return metrics


def benchmark_concept_pass(images: Path, workspace: Path) -> Metrics:
    with Collection.open(images, workspace) as collection:
        image_count = collection.refresh_index(Job()).indexed
        model_pass = collection.extractor_passes[EMBEDDINGS.name]
        model_pass.enable_model(Job())
        mark = load_file_query(collection, next(images.iterdir())).whole_mark
        model_pass.find_or_extract_record(mark, None)  # Loads the model.
        seconds = measure_seconds(partial(update_indexes, collection, Job(), scan_directory=False))
    return {"ms an image": 1000 * seconds / image_count}


def benchmark_indexing(images: Path, workspace: Path, *options: object) -> Metrics:
    index = partial(measure_command, "index", images, "--workspace", workspace, *options)
    image_count = len(list(images.iterdir()))
    return {
        "images": image_count,
        "ms an image": 1000 * index() / image_count,
        "again, with nothing changed, s": index(),
    }


def copy_files(files: list[Path], directory: Path) -> Path:
    directory.mkdir()
    for index, file in enumerate(files):
        shutil.copy(file, directory / f"{index}{file.suffix}")
    return directory


def print_metrics(job: str, metrics: Metrics) -> None:
    rounded = {name: round(value, 2) for name, value in metrics.items()}
    print(json.dumps({"job": job} | rounded), flush=True)


def benchmark_tmviewer(
    arguments: argparse.Namespace, files: list[Path], queries: list[bytes], scratch: Path
) -> None:
    # The first run compiles the kernels, which happens once per installation.
    warmup_directory = copy_files(files[:BATCH_SIZE], scratch / "warm-up")
    measure_command("search", warmup_directory, files[0], "--workspace", scratch / "first run")

    images, workspace = copy_files(files, scratch / "images"), scratch / "without OCR"
    print_metrics("indexing without OCR", benchmark_indexing(images, workspace))
    seconds = measure_command("describe", "--json", *images.iterdir())
    print_metrics("describe", {"ms an image": 1000 * seconds / len(files)})
    if arguments.ocr_model:
        workspace, options = scratch / "with OCR", ("--ocr-model", arguments.ocr_model)
        print_metrics("indexing with OCR", benchmark_indexing(images, workspace, *options))
    if arguments.register:
        images, workspace = arguments.register
    metrics = run_in_subprocess(
        benchmark_searches, images, workspace, queries, arguments.exhaustive
    )
    search = "search", images, files[0], "--workspace", workspace, "--no-refresh"
    metrics["search command, median s"] = median(measure_command(*search) for _ in range(3))
    print_metrics("searching", metrics)
    if arguments.concept:
        images = copy_files(files[: arguments.peer_images], scratch / "concept images")
        metrics = run_in_subprocess(benchmark_concept_pass, images, scratch / "with concept")
        print_metrics("concept pass", metrics)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, metavar="IMAGES")
    parser.add_argument("--ocr-model", type=Path, metavar="DIR", help="also index with OCR")
    parser.add_argument("--concept", action="store_true", help="also time the concept pass")
    parser.add_argument("--register", type=Path, nargs=2, metavar=("DIRECTORY", "WORKSPACE"))
    parser.add_argument("--images", type=int, help="how many to index and describe; by default all")
    parser.add_argument("--peer-images", type=int, default=160, help="also for the concept pass")
    parser.add_argument("--queries", type=int, default=50)
    parser.add_argument("--exhaustive", type=int, default=3, metavar="QUERIES")
    parser.add_argument("--no-peers", action="store_true", help="time tmviewer alone")
    arguments = parser.parse_args()
    files = list_shuffled_images(arguments.directory)[: arguments.images]
    queries = [create_unindexed_copy(file) for file in files[: arguments.queries + 1]]
    with tempfile.TemporaryDirectory() as scratch:
        benchmark_tmviewer(arguments, files, queries, Path(scratch))
    for peer in [] if arguments.no_peers else NETWORKS:
        peer_files = files[: arguments.peer_images]
        print_metrics(peer, run_in_subprocess(benchmark_peer, peer, peer_files, queries[1:]))


if __name__ == "__main__":
    main()
