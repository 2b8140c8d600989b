"""Synchronisation of an index with its image directory."""

import hashlib
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence, Set
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Protocol

from filelock import FileLock, Timeout

from tmviewer.imaging.formats import has_image_suffix, read_file
from tmviewer.imaging.paging.pages import is_blank_page
from tmviewer.index.base_features import TEXT_VARIANTS, list_mark_extractors
from tmviewer.index.catalogue import to_text_variant_keys
from tmviewer.index.extraction import extract_file_records, initialize_extraction
from tmviewer.index.feature_store import MarkRecords, get_store_version
from tmviewer.index.file_table import NO_PROBLEM, FileOutcome, FileProblem, to_filing_name
from tmviewer.index.index import Index
from tmviewer.index.listing import ListedFile, iter_image_files, iter_imported_files, list_pages
from tmviewer.index.tracking.collection_identity import compute_file_digest
from tmviewer.index.tracking.records import DetachedWork, Move
from tmviewer.measures.features import compute_mark_key
from tmviewer.measures.wording.extractor import TEXT_LINES
from tmviewer.models.pretrained import ModelPaths
from tmviewer.runtime.dask_cluster import DaskCluster
from tmviewer.runtime.errors import UnreadableImageError
from tmviewer.runtime.job import Job
from tmviewer.runtime.process_pool import WorkerPool, count_usable_cores
from tmviewer.storage.database import translate_storage_errors
from tmviewer.storage.reachability import check_reachable, format_os_error
from tmviewer.storage.record_log import MISSING_SLOT
from tmviewer.workspace.paths import IMPORTED_PREFIX, ImageRoots

# Bounds both the work lost on a kill and the delay until a mark is searchable.
COMMIT_INTERVAL_SECONDS = 1.0
# The largest image allowed takes about ten seconds on an office computer.
TIMEOUT_SECONDS = 60
# Starting a worker takes as long as analysing about this many images.
IMAGES_PER_WORKER = 32
# Results are stored in order. This many per worker may be queued behind a slow image.
MAX_PENDING_PER_WORKER = 64
POLL_SECONDS = 0.1
_EMPTY_DIRECTORY_PROBLEM = (
    "it is unreachable: it is empty, as if its share were not connected; "
    "its marks are kept until the directory is deleted"
)


type _FileResult = tuple[FileOutcome, dict[int, MarkRecords]]
"""The outcome of one file, and its new records by key."""


@dataclass(frozen=True)
class IndexReport:
    """The result of a refresh, as counts of filings."""

    indexed: int
    unchanged: int
    removed: int
    unreadable: list[FileProblem]
    """All currently unreadable files, including those from earlier refreshes."""
    moves: list[Move] = field(default_factory=list)
    """The moved and re-saved files to which work was transferred."""
    detached: list[DetachedWork] = field(default_factory=list)


class AnalysisPool(Protocol):
    """A local process pool or a Dask cluster."""

    size: int

    def call_function[Result](
        self, function: Callable[..., Result], /, *arguments: object
    ) -> Result: ...

    def close(self) -> None: ...


@dataclass
class _Changes:
    added: list[str] = field(default_factory=list)
    unread: list[ListedFile] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)


def refresh_index(
    roots: ImageRoots,
    index: Index,
    job: Job,
    scheduler: str | None = None,
    ocr_paths: ModelPaths | None = None,
) -> IndexReport:
    """Index new and changed files and remove deleted ones, committing periodically.

    With `ocr_paths`, the workers also run OCR on each new image while it is decoded.
    """
    before, revision = index.list_images(), index.files.get_revision()
    changes = _detect_changes(roots, index, job)
    index.remove_stale_files()
    indexed_count = 0
    if changes.unread or changes.removed:
        with _acquire_indexing_lock(index, job):
            if index.files.get_revision() != revision:
                before, changes = index.list_images(), _detect_changes(roots, index, job)
            index.files.remove_names(changes.removed)
            index.files.add_paths(changes.added)
            for outcome in _index_files(roots, index, changes.unread, job, scheduler, ocr_paths):
                row = before.find_row(outcome.name)
                is_unchanged = row is not None and before.get_sha256(row) == outcome.sha256
                indexed_count += bool(outcome.sha256) and not is_unchanged
    removed_count = sum(before.find_row(name) is not None for name in changes.removed)
    return IndexReport(
        indexed_count,
        len(index.list_images()) - indexed_count,
        removed_count,
        index.files.list_problems(),
    )


def _detect_changes(roots: ImageRoots, index: Index, job: Job) -> _Changes:
    directory, stat_hashes = roots.directory, index.files.get_stat_hashes()
    had_files = any(not name.startswith(IMPORTED_PREFIX) for name in stat_hashes)
    # An unchanged file is read again if an extractor has no record of it.
    stat_hashes |= dict.fromkeys(
        stat_hashes.keys() & set(index.list_images().pending_names.tolist())
    )
    check_reachable(directory, had_files=had_files)
    changes = _Changes()
    inaccessible: dict[str, ListedFile] = {}

    def record_file(listed_file: ListedFile) -> None:
        name = to_filing_name(listed_file.path)
        if name not in stat_hashes:
            changes.added.append(listed_file.path)
        if stat_hashes.pop(name, None) != listed_file.stat_hash or listed_file.problem:
            changes.unread.append(listed_file)

    def record_pages(listed_file: ListedFile) -> None:
        for page in list_pages(roots, listed_file, stat_hashes):
            record_file(page)

    empty_directories: list[str] = []
    for listed_file in iter_image_files(directory, job, stat_hashes, empty_directories.append):
        if listed_file.problem:
            inaccessible[to_filing_name(listed_file.path)] = listed_file
        else:
            record_pages(listed_file)
    for listed_file in iter_imported_files(roots, job):
        record_pages(listed_file)
    check_reachable(directory, had_files=had_files)
    for path in _find_disconnected(
        directory, index, empty_directories, stat_hashes.keys(), changes.added
    ):
        inaccessible[to_filing_name(path)] = ListedFile(path, None, _EMPTY_DIRECTORY_PROBLEM)
    # Files under a temporarily inaccessible subdirectory do not count as removed.
    in_use = set()
    for name in list(stat_hashes) if inaccessible else ():
        if inaccessible_parents := inaccessible.keys() & map(str, PurePosixPath(name).parents):
            in_use |= inaccessible_parents
            del stat_hashes[name]
    for name, listed_file in inaccessible.items():
        if (
            name in in_use
            or has_image_suffix(name)
            or not (directory / listed_file.path).is_symlink()
        ):
            record_file(listed_file)
    changes.removed = list(stat_hashes)
    changes.unread.sort(key=lambda listed_file: listed_file.path)
    return changes


def _find_disconnected(
    directory: Path,
    index: Index,
    empty_directories: Sequence[str],
    missing_names: Set[str],
    new_paths: Sequence[str],
) -> list[str]:
    """Return the `empty_directories` that look like the mount points of disconnected shares.

    Such a directory held marks, and not all of them have reappeared among `new_paths`.
    """
    if not empty_directories:
        return []
    paths_by_name = {to_filing_name(path): path for path in empty_directories}
    catalogue = index.list_images()
    digests_by_path: dict[str, set[str]] = defaultdict(set)
    for name in missing_names:
        parents = set(map(str, PurePosixPath(name).parents))
        # A missing parent was listed as a problem, and the user has deleted it since.
        is_deleted = any(parent in missing_names for parent in parents - paths_by_name.keys())
        if not is_deleted and (row := catalogue.find_row(name)) is not None:
            for parent in paths_by_name.keys() & parents:
                digests_by_path[paths_by_name[parent]].add(catalogue.get_sha256(row))
    if not digests_by_path:
        return []
    new_digests = {compute_file_digest(directory / path) for path in new_paths}
    return [path for path, digests in digests_by_path.items() if not digests <= new_digests]


def list_unindexed_files(roots: ImageRoots, index: Index, job: Job) -> list[str]:
    """Return the names of the new and changed files in `roots`, without writing to `index`."""
    catalogue = index.list_images()
    problem_names = {problem.path for problem in index.files.list_problems()}
    names = []
    for listed_file in _detect_changes(roots, index, job).unread:
        job.raise_if_cancelled()
        name = to_filing_name(listed_file.path)
        if (row := catalogue.find_row(name)) is None:
            if name not in problem_names:
                names.append(name)
        elif compute_file_digest(roots.locate_file(listed_file.path)) != catalogue.get_sha256(row):
            names.append(name)
    return names


@contextmanager
def _acquire_indexing_lock(index: Index, job: Job) -> Iterator[None]:
    """Hold the indexing lock. Concurrent indexers would duplicate all the work."""
    lock = FileLock(index.directory / "indexing.lock")
    with translate_storage_errors(index.directory):
        while not lock.is_locked:
            try:
                lock.acquire(timeout=POLL_SECONDS)
            except Timeout:
                job.report_progress("Waiting for another tmviewer that is indexing", 0, 0)
    try:
        yield
    finally:
        lock.release()


def _index_files(
    roots: ImageRoots,
    index: Index,
    files: Sequence[ListedFile],
    job: Job,
    scheduler: str | None,
    ocr_paths: ModelPaths | None,
) -> Iterator[FileOutcome]:
    """Read, analyse and store `files`. Each outcome is yielded once it is committed."""
    pool = create_pool(len(files), scheduler)
    snapshots = {each: index.features.load_snapshot(each) for each in list_mark_extractors()}
    text_snapshot = index.features.load_snapshot(TEXT_LINES)
    batch: list[_FileResult] = []
    last_commit_time = time.monotonic()

    def extract_missing(key: int, data: bytes) -> dict[int, MarkRecords]:
        missing = [e for e, stored in snapshots.items() if stored.find_slot(key) == MISSING_SLOT]
        if not missing:
            return {}
        versions = list(map(get_store_version, missing))
        paths = ocr_paths if text_snapshot.find_slot(key) == MISSING_SLOT else None
        with translate_storage_errors("the cache of compiled code"):
            base, variant = pool.call_function(extract_file_records, data, missing, versions, paths)
        return {key: base, to_text_variant_keys(key): variant}

    def commit_batch() -> list[FileOutcome]:
        outcomes = [outcome for outcome, _ in batch]
        marks = {key: records for _, by_key in batch for key, records in by_key.items()}
        batch.clear()
        index.features.add_records([*snapshots, TEXT_LINES, TEXT_VARIANTS], marks)
        if outcomes:
            index.files.record_outcomes(outcomes)
        return outcomes

    # Threads read and hash the next files while the workers are busy.
    with ThreadPoolExecutor(2 * pool.size, "indexing") as threads, closing(pool):
        submissions = (
            threads.submit(_process_file, roots, listed_file, extract_missing)
            for listed_file in files
        )
        futures: deque[Future[_FileResult]] = deque()
        completed_count = 0
        try:
            while completed_count < len(files):
                futures.extend(
                    islice(submissions, MAX_PENDING_PER_WORKER * pool.size - len(futures))
                )
                job.report_progress("Indexing", completed_count, len(files))
                # Waiting for several results at once reduces wake-ups on the workers' cores.
                wait(list(islice(futures, len(futures) // 2 + 1)), POLL_SECONDS)
                while futures and futures[0].done():
                    batch.append(futures.popleft().result())
                    completed_count += 1
                if (
                    completed_count == len(files)
                    or time.monotonic() > last_commit_time + COMMIT_INTERVAL_SECONDS
                ):
                    yield from commit_batch()
                    last_commit_time = time.monotonic()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            commit_batch()
    job.report_progress("Indexing", completed_count, len(files))


def create_pool(image_count: int, scheduler: str | None) -> AnalysisPool:
    if scheduler:
        return DaskCluster(scheduler, TIMEOUT_SECONDS, initialize_extraction)
    # Even a few images get two processes, which on the first run halve the time for compiling.
    size = min(count_usable_cores(), image_count, 2 + image_count // IMAGES_PER_WORKER)
    return WorkerPool(max(size, 1), TIMEOUT_SECONDS, initialize_extraction)


def _process_file(
    roots: ImageRoots,
    listed_file: ListedFile,
    extract_missing: Callable[[int, bytes], dict[int, MarkRecords]],
) -> _FileResult:
    name = to_filing_name(listed_file.path)
    if listed_file.problem:
        return FileOutcome(name, None, problem=listed_file.problem), {}
    try:
        try:
            data = read_file(roots.locate_file(listed_file.path))
        except OSError as error:
            check_reachable(roots.directory, had_files=not name.startswith(IMPORTED_PREFIX))
            return FileOutcome(name, None, problem=format_os_error(error)), {}
        sha256 = hashlib.sha256(data).hexdigest()
        records = extract_missing(compute_mark_key(sha256), data)
    except UnreadableImageError as error:
        problem = NO_PROBLEM if is_blank_page(error, name) else str(error)
        return FileOutcome(name, listed_file.stat_hash, problem=problem), {}
    except MemoryError:
        return FileOutcome(name, None, problem="there was not enough memory to read it"), {}
    return FileOutcome(name, listed_file.stat_hash, sha256), records
