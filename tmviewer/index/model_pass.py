"""One pretrained model in one workspace: its switch, its files and its pass over the marks."""

from collections import OrderedDict
from contextlib import closing
from functools import partial
from itertools import batched
from pathlib import Path

import numpy as np

from tmviewer.index.catalogue import Catalogue, KeyColumn
from tmviewer.index.image_store import ImageStore
from tmviewer.index.model_extraction import MarkSource, RowRecords, SourceLoader, extract_in_workers
from tmviewer.measures.features import Extractor, MarkData, ModelExtractor
from tmviewer.models.pretrained import ModelPaths, download_model, find_model, is_model_downloaded
from tmviewer.runtime.arrays import IntArray
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import Job
from tmviewer.storage.record_log import MISSING_SLOT

# More than the applications of one inbox. A record is about a kilobyte at most.
MAX_QUERY_RECORDS = 4096


def get_key_column(catalogue: Catalogue, extractor: Extractor) -> KeyColumn:
    """Return the keys under which `extractor`'s records of `catalogue` are stored."""
    return catalogue.mark_keys if extractor.follows_corrections else catalogue.image_keys


class ModelPass:
    def __init__(self, store: ImageStore, extractor: ModelExtractor) -> None:
        self._store = store
        self.extractor, self.model = extractor, extractor.model
        self._cached_paths: tuple[str | None, ModelPaths] | None = None
        self._query_records: OrderedDict[tuple[str, bool], bytes] = OrderedDict()

    @property
    def is_enabled(self) -> bool:
        return bool(self._store.work.get_setting(self.model.name))

    @property
    def is_undecided(self) -> bool:
        """Whether the model has never been enabled or disabled in this workspace."""
        return self._store.work.get_setting(self.model.name) is None

    @property
    def can_run(self) -> bool:
        """Whether the model is enabled, and this computer has its packages and files."""
        return self.is_enabled and not self._get_model_error()

    def enable_model(self, job: Job, directory: Path | None = None) -> None:
        """Enable the model in `directory`, or else the one in use, or else a download."""
        if directory:
            directory = directory.expanduser().resolve()
            find_model(self.model, directory)
        elif self.can_run:
            return
        elif not is_model_downloaded(self.model):
            download_model(self.model, job)
        self._store.work.set_setting(self.model.name, {"folder": directory and str(directory)})

    def disable_model(self) -> None:
        """Disable the model. Its records are kept."""
        self._store.work.set_setting(self.model.name, False)

    def get_model_paths(self) -> ModelPaths:
        """Return the model's files. Raise `UserError` if they are absent or damaged."""
        directory = (self._store.work.get_setting(self.model.name) or {}).get("folder")
        if not self._cached_paths or self._cached_paths[0] != directory:
            if not (paths := find_model(self.model, directory and Path(directory))):
                raise UserError(
                    f"The {self.model.name} model is not on this computer. "
                    f"Download it in the window, or with `tmviewer index --{self.model.name}`."
                )
            self._cached_paths = directory, paths
        return self._cached_paths[1]

    def get_unavailable_reason(self, catalogue: Catalogue) -> str | None:
        """Return why some image of `catalogue` has no usable record, or None if all have one."""
        if not self.is_enabled:
            return (
                f"{self.model.purpose} is off in this workspace. "
                f"Switch it on in the window, or with `tmviewer index --{self.model.name}`."
            )
        if error := self._get_model_error():
            return error
        rows = self._find_missing_rows(catalogue)
        if self.extractor.follows_corrections:  # A search extracts those of corrections itself.
            rows = rows[~catalogue.is_corrected[rows]]
        if missing_count := len(rows):
            image_count = int(np.count_nonzero(catalogue.has_image))
            return self.extractor.describe_incomplete(missing_count, image_count)
        return None

    def find_or_extract_record(self, mark: MarkData, sha256: str | None) -> bytes | None:
        """Return the record stored for `sha256`, or else that of `mark` if the model can run."""
        if sha256 and (record := self._store.find_detected_record(self.extractor, sha256)):
            return record
        if not self.can_run:
            return None
        if sha256 and (record := self._query_records.get((sha256, self._store.is_text_aware))):
            return record
        try:
            record = self.extractor.extract_records([mark], self.get_model_paths())[0]
        except UserError:  # The files changed since they were validated. The warnings will say so.
            self._cached_paths = None
            return None
        if sha256:
            self.cache_query_record(sha256, record)
        return record

    def cache_query_record(self, sha256: str, record: bytes) -> None:
        """Keep the `record` of an unindexed image in memory, for its searches and explanations."""
        self._query_records[sha256, self._store.is_text_aware] = record
        if len(self._query_records) > MAX_QUERY_RECORDS:
            self._query_records.popitem(last=False)

    def extract_missing(self, catalogue: Catalogue, job: Job, scheduler: str | None = None) -> None:
        """Extract and commit the missing records. Marks with unreachable files stay missing.

        An extractor that `runs_in_workers` uses all cores, or the Dask cluster at `scheduler`.
        """
        if not self.can_run:
            return
        extractor, log = self.extractor, self._store.index.features.get_log(self.extractor)
        log.load_snapshot().verify_records()
        keys, rows = get_key_column(catalogue, extractor).values, self._find_missing_rows(catalogue)
        rows = np.sort(rows[np.unique(keys[rows], return_index=True)[1]])
        if not len(rows):
            return
        job.report_progress(extractor.stage, 0, len(rows))
        load_source = partial(self._load_source, catalogue)
        if extractor.runs_in_workers:
            results = extract_in_workers(
                extractor, self.get_model_paths(), rows, load_source, job, scheduler
            )
        else:
            results = self._extract_locally(rows, load_source)
        with closing(results):
            done_count = 0
            for batch in batched(results, extractor.batch_size, strict=False):
                if records := {int(keys[row]): record for row, record in batch if record}:
                    log.append_records(records)
                done_count += len(batch)
                job.report_progress(extractor.stage, done_count, len(rows))

    def _extract_locally(self, rows: IntArray, load_source: SourceLoader) -> RowRecords:
        for batch in batched(rows.tolist(), self.extractor.batch_size, strict=False):
            marks = {row: source.to_mark() for row in batch if (source := load_source(row))}
            records = {}
            if marks:
                values = self.extractor.extract_records([*marks.values()], self.get_model_paths())
                records = dict(zip(marks, values, strict=True))
            yield from ((row, records.get(row)) for row in batch)

    def _load_source(self, catalogue: Catalogue, row: int) -> MarkSource | None:
        sha256 = catalogue.get_sha256(row)
        if not (data := self._store.load_image_data(sha256)):
            return None
        is_corrected = self.extractor.follows_corrections and bool(catalogue.is_corrected[row])
        return MarkSource(data, self._store.load_decomposition(sha256, is_corrected), is_corrected)

    def _find_missing_rows(self, catalogue: Catalogue) -> IntArray:
        snapshot = self._store.index.features.load_snapshot(self.extractor)
        slots = get_key_column(catalogue, self.extractor).find_slots(snapshot)
        return np.flatnonzero((slots == MISSING_SLOT) & catalogue.has_image)

    def _get_model_error(self) -> str | None:
        try:
            self.get_model_paths()
        except UserError as error:
            return str(error)
        return None
