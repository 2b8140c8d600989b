"""`Collection`: an image directory and its workspace, as opened by the GUI and the CLI."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from tmviewer.index import indexing
from tmviewer.index.catalogue import Catalogue, to_text_variant_keys
from tmviewer.index.catalogue_loader import CatalogueLoader
from tmviewer.index.file_table import FileProblem
from tmviewer.index.image_store import ImageStore
from tmviewer.index.indexing import IndexReport
from tmviewer.index.model_pass import ModelPass
from tmviewer.index.text_variants import index_text_variants
from tmviewer.index.tracking.collection_identity import check_collection_identity
from tmviewer.index.tracking.reconciliation import reconcile_work
from tmviewer.index.tracking.recording import record_marks
from tmviewer.measures.registry import list_model_extractors
from tmviewer.measures.wording.extractor import TEXT_LINES
from tmviewer.models.pretrained import ModelPaths
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import CancelledError, Job
from tmviewer.storage.database import StorageError
from tmviewer.storage.record_log import CorruptIndexError
from tmviewer.workspace import corrections
from tmviewer.workspace.paths import Workspace, find_workspace, resolve_path

# Unused records are reclaimed when their count exceeds both this and the used count.
MIN_RECLAIMED_RECORDS = 500
# Closing records pixel digests for at most this long. The next refresh records the rest.
RECORDING_TIMEOUT_SECONDS = 10


class Collection(ImageStore):
    """Adds the catalogue, the refresh and the pretrained models to an `ImageStore`."""

    def __init__(self, directory: Path, workspace: Workspace) -> None:
        super().__init__(directory, workspace)
        self._catalogues = CatalogueLoader(self)
        self.extractor_passes = {
            extractor.name: ModelPass(self, extractor) for extractor in list_model_extractors()
        }
        self.model_passes = {each.model.name: each for each in self.extractor_passes.values()}
        """The last pass of each model. The passes of a model share its switch and files."""

    @classmethod
    def open(cls, directory: Path, workspace: Path | None = None) -> Self:
        """Open without scanning for changes. With a workspace, `directory` may be unreachable."""
        directory = resolve_path(directory)
        workspace_paths = find_workspace(directory, workspace)
        workspace_paths.create_directory(directory)
        collection = cls(directory, workspace_paths)
        try:
            check_collection_identity(directory, workspace_paths, collection.work, collection.index)
        except BaseException:
            collection.close()
            raise
        return collection

    def close(self) -> None:
        with suppress(UserError, CancelledError):
            record_marks(self, Job(), RECORDING_TIMEOUT_SECONDS)
        super().close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def get_catalogue(self, corrected: bool = True, job: Job | None = None) -> Catalogue:
        """Return the current filings. If `corrected`, first index any new corrections."""
        if corrected:
            return self._catalogues.load_corrected(job or Job())
        return self._catalogues.load_detected()

    def list_problems(self) -> list[FileProblem]:
        """Return the files that could not be indexed, with their causes."""
        return self.index.files.list_problems()

    def list_model_warnings(self, catalogue: Catalogue) -> list[str]:
        """Return a sentence for each enabled model that does not cover all of `catalogue`."""
        enabled = (name for name, each in self.model_passes.items() if each.is_enabled)
        return [reason for name in enabled if (reason := self.get_model_warning(name, catalogue))]

    def get_model_warning(self, model_name: str, catalogue: Catalogue) -> str | None:
        """Return why a pass of `model_name` does not cover `catalogue`, or None if all do."""
        passes = (each for each in self.extractor_passes.values() if each.model.name == model_name)
        reasons = (each.get_unavailable_reason(catalogue) for each in reversed(list(passes)))
        return next(filter(None, reasons), None)

    def refresh_index(
        self, job: Job, scheduler: str | None = None, *, defer_ocr: bool = True
    ) -> IndexReport:
        """Index new and changed files, on all cores or on the Dask cluster at `scheduler`.

        Without `defer_ocr`, local workers also run OCR if it is enabled. That is faster than a
        separate pass, but the marks are searchable later.

        Raises `UnreachableDirectoryError` without modifying the index.
        """
        ocr_pass, ocr_paths = self.extractor_passes[TEXT_LINES.name], None
        if not (defer_ocr or scheduler) and ocr_pass.can_run:
            ocr_paths = ocr_pass.get_model_paths()
        with suppress(CorruptIndexError):
            if self.index.is_usable:
                return self._run_refresh(job, scheduler, ocr_paths)
        self.reopen_index()
        return self._run_refresh(job, scheduler, ocr_paths)

    def _run_refresh(
        self, job: Job, scheduler: str | None, ocr_paths: ModelPaths | None
    ) -> IndexReport:
        keys_before = self.index.list_images().image_keys.values
        with suppress(StorageError):
            record_marks(self, job)
        try:
            report = indexing.refresh_index(self.roots, self.index, job, scheduler, ocr_paths)
        except StorageError:
            names = indexing.list_unindexed_files(self.roots, self.index, job)
            self._catalogues.set_unindexed_names(names)
            raise
        self._catalogues.set_unindexed_names([])
        moves, detached = reconcile_work(self, job)
        self._catalogues.clear_corrections()
        catalogue = self.get_catalogue(job=job)
        with suppress(StorageError):  # Maintenance; skipped in a read-only workspace.
            corrections.record_file_paths(
                self.work, lambda mark: catalogue.names[catalogue.find_rows(mark)]
            )
            # Records that became unused in this refresh stay until the next: their files may
            # return.
            image_keys = np.concatenate([keys_before, catalogue.image_keys.values])
            used_keys = image_keys, to_text_variant_keys(image_keys), catalogue.mark_keys.values
            self.index.features.reclaim_records(np.concatenate(used_keys), MIN_RECLAIMED_RECORDS)
        return replace(report, moves=moves, detached=detached)


def update_indexes(
    collection: Collection,
    job: Job,
    *,
    scheduler: str | None = None,
    scan_directory: bool = True,
    defer_ocr: bool = True,
    on_refreshed: Callable[[IndexReport], object] = lambda _: None,
) -> None:
    """Refresh the index, and then run the pass of each enabled model.

    `on_refreshed` is called in between, from when the new marks can be searched by geometry.
    """
    if scan_directory:
        on_refreshed(collection.refresh_index(job, scheduler, defer_ocr=defer_ocr))
    # OCR changes decompositions, which the other models' records may follow.
    ocr_pass = collection.extractor_passes[TEXT_LINES.name]
    ocr_pass.extract_missing(collection.get_catalogue(job=job), job, scheduler)
    index_text_variants(collection, job, scheduler)
    for model_pass in collection.extractor_passes.values():
        if model_pass is ocr_pass:
            continue
        if model_pass.extractor.follows_corrections:
            model_pass.extract_missing(collection.get_catalogue(corrected=False), job, scheduler)
        model_pass.extract_missing(collection.get_catalogue(job=job), job, scheduler)
