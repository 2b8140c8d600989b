"""Running a model's extractor in worker processes, which on a cluster may lack the model."""

import hashlib
from collections import deque
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice

import platformdirs

from tmviewer.decomposition.model import Decomposition
from tmviewer.imaging.loading import read_picture
from tmviewer.index.extraction import check_worker_versions, isolate_extractor_errors
from tmviewer.index.feature_store import get_store_version
from tmviewer.index.indexing import MAX_PENDING_PER_WORKER, POLL_SECONDS, AnalysisPool, create_pool
from tmviewer.measures.features import MarkData, ModelExtractor
from tmviewer.models.pretrained import ModelPaths
from tmviewer.runtime.arrays import IntArray
from tmviewer.runtime.errors import UnreadableImageError
from tmviewer.runtime.job import Job
from tmviewer.storage.atomic_write import write_atomically
from tmviewer.storage.database import translate_storage_errors


@dataclass(frozen=True)
class MarkSource:
    """What a worker needs of one mark."""

    data: bytes
    """The contents of its image file."""
    decomposition: Decomposition
    is_corrected: bool

    def to_mark(self) -> MarkData:
        return MarkData(partial(read_picture, self.data), self.decomposition, self.is_corrected)


type SourceLoader = Callable[[int], MarkSource | None]
"""Returns the mark in a row, or None if its file is unreachable."""
type RowRecords = Generator[tuple[int, bytes | None]]
"""Each row with its record, or with None if it has none."""


def extract_in_workers(
    extractor: ModelExtractor,
    model_paths: ModelPaths,
    rows: IntArray,
    load_source: SourceLoader,
    job: Job,
    scheduler: str | None,
) -> RowRecords:
    """Extract `rows` in worker processes, or on the Dask cluster at `scheduler`."""
    pool = create_pool(len(rows), scheduler)
    client = _ModelClient(pool, extractor, model_paths, is_remote=bool(scheduler))

    def extract_row(row: int) -> bytes | None:
        source = load_source(row)
        return client.extract_record(source) if source else None

    yield from map_rows(pool, extract_row, rows, job)


def map_rows[Result](
    pool: AnalysisPool, function: Callable[[int], Result | None], rows: IntArray, job: Job
) -> Generator[tuple[int, Result | None]]:
    """Yield each of `rows` with its result, or None if its image fails; then close `pool`."""

    def process_row(row: int) -> tuple[int, Result | None]:
        with suppress(UnreadableImageError, MemoryError):
            return row, function(row)
        return row, None

    with ThreadPoolExecutor(2 * pool.size, "model pass") as threads, closing(pool):
        submissions = (threads.submit(process_row, row) for row in rows.tolist())
        futures = deque(islice(submissions, MAX_PENDING_PER_WORKER * pool.size))
        try:
            while futures:
                while not wait([futures[0]], POLL_SECONDS).done:
                    job.raise_if_cancelled()
                futures.extend(islice(submissions, 1))
                yield futures.popleft().result()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)


@dataclass(frozen=True)
class _ModelClient:
    """Submits marks to `pool`. A remote worker is sent the model's files once, if it needs them."""

    pool: AnalysisPool
    extractor: ModelExtractor
    model_paths: ModelPaths
    is_remote: bool

    def extract_record(self, source: MarkSource) -> bytes:
        """Return the record of `source`. Raise `UnreadableImageError` if it has none."""
        arguments = self.extractor, get_store_version(self.extractor), source
        if not self.is_remote:
            return self.pool.call_function(_extract_record, *arguments, self.model_paths)
        record = self.pool.call_function(_extract_remotely, *arguments, self._digests, {})
        if record is None:
            record = self.pool.call_function(
                _extract_remotely, *arguments, self._digests, self._contents
            )
        assert record is not None
        return record

    @cached_property
    def _contents(self) -> dict[str, bytes]:
        return {name: path.read_bytes() for name, path in self.model_paths.items()}

    @cached_property
    def _digests(self) -> dict[str, str]:
        return {name: hashlib.sha256(data).hexdigest() for name, data in self._contents.items()}


def _extract_record(
    extractor: ModelExtractor, expected_version: str, source: MarkSource, model_paths: ModelPaths
) -> bytes:
    check_worker_versions([extractor], [expected_version])
    with isolate_extractor_errors():
        return extractor.extract_records([source.to_mark()], model_paths)[0]


def _extract_remotely(
    extractor: ModelExtractor,
    expected_version: str,
    source: MarkSource,
    digests: Mapping[str, str],
    contents: Mapping[str, bytes],
) -> bytes | None:
    """Cache `contents` on this worker, and extract. Return None if it lacks one of `digests`."""
    cache_directory = platformdirs.user_cache_path("tmviewer") / "models"
    model_paths = {name: cache_directory / digest for name, digest in digests.items()}
    for name, path in model_paths.items():
        if not path.exists():
            if name not in contents:
                return None
            with translate_storage_errors(cache_directory):
                cache_directory.mkdir(parents=True, exist_ok=True)
                with write_atomically(path) as partial_path:
                    partial_path.write_bytes(contents[name])
    return _extract_record(extractor, expected_version, source, model_paths)
