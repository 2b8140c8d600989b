"""Building the catalogue from the indexed images, the register and the corrections."""

import threading
import zlib
from dataclasses import replace
from functools import partial
from itertools import batched

import numpy as np

from tmviewer.index.base_features import TEXT_VARIANTS, list_mark_extractors
from tmviewer.index.catalogue import Catalogue, ImageList, KeyColumn, get_image_keys
from tmviewer.index.extraction import extract_records
from tmviewer.index.image_store import ImageStore
from tmviewer.index.tracking.records import load_former_names
from tmviewer.measures.features import MarkData, compute_mark_key
from tmviewer.register.filing_table import FilingTable, build_filing_arrays, get_import_revision
from tmviewer.runtime.arrays import IntArray, NameArray
from tmviewer.runtime.job import Job
from tmviewer.runtime.resource_paths import VERSION
from tmviewer.storage.record_log import KeyArray
from tmviewer.workspace import corrections

# Corrections indexed per commit.
CORRECTION_BATCH_SIZE = 32


class CatalogueLoader:
    """Returns the same `Catalogue` object for as long as its sources are unchanged."""

    def __init__(self, store: ImageStore) -> None:
        self._store = store
        self._filings_lock, self._corrections_lock = threading.Lock(), threading.Lock()
        self._unindexed_names: list[str] = []
        self._table: tuple[NameArray, FilingTable] | None = None
        self._detected: tuple[tuple[object, ...], Catalogue] | None = None
        self._corrected: tuple[tuple[Catalogue, int], Catalogue] | None = None

    def set_unindexed_names(self, names: list[str]) -> None:
        """Make searches count `names` as missed, because the index could not be written."""
        self._unindexed_names = names

    def load_detected(self) -> Catalogue:
        """Return the catalogue without corrections."""
        with self._filings_lock:
            images, revision = (
                self._store.index.list_images(),
                get_import_revision(self._store.work),
            )
            flags = self._store.is_text_aware and self._store.index.features.load_snapshot(
                TEXT_VARIANTS
            )
            sources = images, revision, self._unindexed_names, flags
            if not self._detected or self._detected[0] != sources:
                table = self._load_filing_table(images.readable_names, revision)
                catalogue = self._build_catalogue(images, table)
                self._detected = (
                    sources,
                    self._apply_text_variants(catalogue) if flags else catalogue,
                )
            return self._detected[1]

    def load_corrected(self, job: Job) -> Catalogue:
        """Return the catalogue with corrections, after indexing the new ones."""
        with self._corrections_lock:
            sources = self.load_detected(), corrections.get_revision(self._store.work)
            if not self._corrected or self._corrected[0] != sources:
                self._corrected = sources, self._apply_corrections(sources[0], job)
            return self._corrected[1]

    def clear_corrections(self) -> None:
        """Make the next `load_corrected` look for missing records of corrections again."""
        self._corrected = None

    def _load_filing_table(self, file_names: NameArray, revision: str) -> FilingTable:
        if self._table and self._table[0] is file_names and self._table[1].revision == revision:
            return self._table[1]
        work = self._store.work
        if revision:
            names = file_names.tolist()
            checksum = zlib.crc32("\0".join(names).encode(errors="surrogatepass"))
            arrays = self._store.index.features.load_derived(
                "filings",
                f"{VERSION} {revision} {len(names)} {checksum}",
                lambda: build_filing_arrays(work, names, load_former_names(work)),
            )
            table = FilingTable.from_arrays(revision, file_names, arrays)
        else:
            table = FilingTable.from_files(file_names)
        self._table = file_names, table
        return table

    def _build_catalogue(self, images: ImageList, table: FilingTable) -> Catalogue:
        is_listed = ~table.has_file
        is_listed[table.has_file] = images.is_indexed
        has_image = table.has_file[is_listed]
        names, digests, keys = images.names, images.digests, images.image_keys
        confidences, vienna = images.confidences, images.vienna
        if not has_image.all():
            names = table.names[is_listed] if images.pending_count else table.names
            digests = np.zeros((len(names), 32), np.uint8)
            confidences, vienna = np.ones(len(names), np.float32), np.zeros(len(names), np.int64)
            digests[has_image], vienna[has_image] = images.digests, images.vienna
            confidences[has_image] = images.confidences
            keys = get_image_keys(digests)
        pending_names = images.pending_names
        if self._unindexed_names:
            pending_names = np.union1d(pending_names, np.array(self._unindexed_names, names.dtype))
        register = table.create_register(self._store.work, is_listed, names, vienna)
        return Catalogue(
            names,
            digests,
            keys,
            confidences,
            vienna,
            pending_names,
            images.unreadable_count,
            keys,
            register,
        )

    def _apply_text_variants(self, catalogue: Catalogue) -> Catalogue:
        index, image_keys = self._store.index, catalogue.image_keys.values
        keys = index.find_text_variant_keys(image_keys)
        has_variant = keys != image_keys
        if not has_variant.any():
            return catalogue
        summaries = index.load_summaries(KeyColumn(keys[has_variant]))
        confidences, vienna = catalogue.confidences.copy(), catalogue.vienna.copy()
        confidences[has_variant], vienna[has_variant] = summaries["confidence"], summaries["vienna"]
        return _replace_marks(replace(catalogue, confidences=confidences), keys, vienna)

    def _apply_corrections(self, detected: Catalogue, job: Job) -> Catalogue:
        store = self._store
        with store.work.begin_read():
            digests = corrections.get_applied_digests(store.work)
            marks = [sha256 for sha256 in digests if len(detected.find_rows(sha256))]
            keys = KeyColumn(np.array([compute_mark_key(m, digests[m]) for m in marks], np.uint64))
            is_indexed = store.index.has_all_features(keys, corrected=True)
            unindexed = [
                (int(key), sha256, corrections.load_correction(store.work, sha256))
                for key, sha256, has_records in zip(keys.values, marks, is_indexed, strict=True)
                if not has_records
            ]
        if not marks:
            return detected
        extractors = list_mark_extractors(corrected=True)
        for index, batch in enumerate(batched(unindexed, CORRECTION_BATCH_SIZE, strict=False)):
            job.report_progress(
                "Indexing corrections", index * CORRECTION_BATCH_SIZE, len(unindexed)
            )
            records = {
                key: extract_records(
                    MarkData(partial(store.load_picture, sha256), correction, is_corrected=True),
                    extractors,
                )
                for key, sha256, correction in batch
            }
            store.index.features.add_records(extractors, records, cache=True)
        mark_keys, vienna = detected.mark_keys.values.copy(), detected.vienna.copy()
        masks = store.index.load_summaries(keys)["vienna"]
        for sha256, key, mask in zip(marks, keys.values, masks, strict=True):
            rows = detected.find_rows(sha256)
            mark_keys[rows], vienna[rows] = key, mask
        return _replace_marks(detected, mark_keys, vienna)


def _replace_marks(catalogue: Catalogue, mark_keys: KeyArray, vienna: IntArray) -> Catalogue:
    register = replace(catalogue.register, vienna_masks=vienna)
    return replace(catalogue, mark_keys=KeyColumn(mark_keys), vienna=vienna, register=register)
