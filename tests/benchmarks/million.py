"""Measure a register of a million filings with particulars, half of which are word-only.

    python -m tests.benchmarks.million DIRECTORY WORKSPACE WORDINGS TARGET [--filings N]

DIRECTORY is indexed in WORKSPACE. Perturbed copies of its records, with those of OCR if it is
enabled, are written straight into the workspace TARGET, which is reused if it is there. No images
exist for them, so they are searched like a collection whose directory is unavailable. WORDINGS is a
text file with one wording a line. Each query is a new image with a wording, and is searched without
filters and with a class and a date filter.
"""

import argparse
import hashlib
import json
import resource
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np
from tqdm import trange

from tests.benchmarks.particulars import generate_wordings, write_particulars
from tests.benchmarks.timing import (
    create_unindexed_copy,
    list_shuffled_images,
    measure_command,
    run_in_subprocess,
)
from tmviewer.index.base_features import TEXT_VARIANTS, THUMBNAILS, list_mark_extractors
from tmviewer.index.catalogue import to_text_variant_keys
from tmviewer.index.collection import Collection
from tmviewer.index.file_table import FileOutcome
from tmviewer.measures.features import compute_mark_key
from tmviewer.measures.geometry.extractors import VECTORS
from tmviewer.measures.geometry.vectors import FEATURE_COUNT, VECTOR_DIMENSIONS
from tmviewer.measures.wording.extractor import TEXT_LINES
from tmviewer.register.filters import Filters
from tmviewer.runtime.job import Job
from tmviewer.search.dispatch import run_search
from tmviewer.search.query import open_query
from tmviewer.search.request import SearchRequest

BATCH_SIZE = 5000
QUERY_COUNT = 20
PAGE_SIZE = 50
# In quantisation steps of the stored vectors, whose components have a deviation of about 22.
NOISE_AMPLITUDE = 6
FILTERS = {"nice": ["9", "25", "35"], "filed_before": "2022-01-01"}
EXTRACTORS = [*list_mark_extractors(), TEXT_LINES, TEXT_VARIANTS]


def get_image_name(index):
    return f"{index // 1000:04}/{index + 1:09}.png"


def read_mark_records(collection, keys):
    """Return, for each of `keys`, its stored records by extractor name."""
    find_record = collection.index.features.find_record
    return [
        {e.name: record for e in EXTRACTORS if (record := find_record(e, key)) is not None}
        for key in keys.tolist()
    ]


def perturb_records(records, rng):
    if not records:
        return records
    vectors = np.frombuffer(records[VECTORS.name], np.int8).reshape(-1, VECTOR_DIMENSIONS)
    vectors = vectors.astype(np.int16)
    shape = len(vectors), FEATURE_COUNT
    vectors[:, :FEATURE_COUNT] += rng.integers(-NOISE_AMPLITUDE, NOISE_AMPLITUDE + 1, shape)
    return records | {VECTORS.name: vectors.clip(-127, 127).astype(np.int8).tobytes()}


def copy_marks(directory, workspace, target, mark_count, thumbnail_count):
    with Collection.open(directory, workspace) as source:
        keys = source.index.list_images().image_keys.values
        originals = read_mark_records(source, keys)
        variants = read_mark_records(source, to_text_variant_keys(keys))
        ocr_setting = source.work.get_setting(TEXT_LINES.model.name)
    rng = np.random.default_rng(1)
    (target / "images").mkdir(parents=True, exist_ok=True)
    with Collection.open(target / "images", target) as large:
        large.work.set_setting(TEXT_LINES.model.name, ocr_setting)
        first = len(large.index.list_images())
        for start in trange(first, mark_count, BATCH_SIZE, desc="Copying", disable=None):
            marks, outcomes = {}, []
            for index in range(start, min(start + BATCH_SIZE, mark_count)):
                sha256 = hashlib.sha256(b"%d" % index).hexdigest()
                key = compute_mark_key(sha256)
                variant_key = to_text_variant_keys(key)
                marks[key] = perturb_records(originals[index % len(keys)], rng)
                marks[variant_key] = perturb_records(variants[index % len(keys)], rng)
                if index >= thumbnail_count:
                    marks[key][THUMBNAILS.name] = b""
                outcomes.append(FileOutcome(get_image_name(index), 0, sha256))
            large.index.features.add_records(EXTRACTORS, marks)
            large.index.files.add_paths([outcome.name for outcome in outcomes])
            large.index.files.record_outcomes(outcomes)
        return len(large.get_catalogue())


def import_particulars(target, image_count, filing_count, wordings_path):
    """Print the time of the import, and of the first search, which builds the derived indexes."""
    files = [get_image_name(i) if i < image_count else "" for i in range(filing_count)]
    options = "--workspace", target, "--no-refresh"
    with tempfile.TemporaryDirectory() as scratch:
        write_particulars(table := Path(scratch, "register.csv"), files, wordings_path)
        seconds = measure_command("particulars", target / "images", table, *options)
    print(f"Importing the particulars: {seconds:.0f} s", flush=True)
    seconds = measure_command("search", target / "images", "--wording", "first", *options)
    print(f"The first search after the import: {seconds:.0f} s", flush=True)


def benchmark_collection(target, queries):
    """Measure opening and searching. Run in a new process, so that its memory is isolated."""

    def measure_search(data, wording, filters):
        started = perf_counter()
        request = SearchRequest(filters=filters, wording=wording)
        query = open_query(collection, data, "query.png")
        run_search(collection, request, query, Job()).get_top_hits(PAGE_SIZE)
        return perf_counter() - started

    started = perf_counter()
    with Collection.open(target / "images", target) as collection:
        catalogue = collection.get_catalogue()
        for row in np.flatnonzero(catalogue.has_image)[:PAGE_SIZE]:
            collection.load_thumbnail(catalogue.get_sha256(row))
        metrics = {
            "filings": len(catalogue),
            "images": int(catalogue.has_image.sum()),
            "opening, s": perf_counter() - started,
            "first search, s": measure_search(*queries[0], Filters()),
        }
        for label, filters in ("filtered", Filters.from_input(**FILTERS)), ("all", Filters()):
            times = [measure_search(*query, filters) for query in queries[1:]]
            metrics |= {f"{label}, median s": median(times), f"{label}, slowest s": max(times)}
    files = [path for path in (target / "index").rglob("*") if THUMBNAILS.name not in path.parts]
    return {name: round(value, 2) for name, value in metrics.items()} | {
        # Linux counts this in KB, and includes the mapped vectors.
        "peak memory, MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000,
        "index without thumbnails, MB": sum(path.stat().st_size for path in files) // 10**6,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "directory", "workspace", "wordings", "target":
        parser.add_argument(name, type=Path, metavar=name.upper())
    parser.add_argument("--filings", type=int, default=1_000_000)
    parser.add_argument("--queries", type=Path, metavar="DIR", help="by default DIRECTORY")
    parser.add_argument(
        "--thumbnails", type=int, default=50_000, help="how many marks get one, at 10 KB each"
    )
    arguments = parser.parse_args()
    target, image_count = arguments.target, arguments.filings // 2
    source = arguments.directory, arguments.workspace
    filing_count = run_in_subprocess(copy_marks, *source, target, image_count, arguments.thumbnails)
    if filing_count < arguments.filings:
        run_in_subprocess(
            import_particulars, target, image_count, arguments.filings, arguments.wordings
        )
    files = list_shuffled_images(arguments.queries or arguments.directory)[: QUERY_COUNT + 1]
    lines = arguments.wordings.read_text(encoding="utf-8").splitlines()
    wordings = generate_wordings(lines, len(files), seed=1)
    queries = list(zip(map(create_unindexed_copy, files), wordings, strict=True))
    print(json.dumps(run_in_subprocess(benchmark_collection, target, queries), indent=2))


if __name__ == "__main__":
    main()
