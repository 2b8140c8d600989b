"""The pass that decomposes each mark again once OCR has read its text.

Where the text changes a mark's decomposition, its features are stored a second time, under a key
from `to_text_variant_keys`. The catalogue uses them while OCR is enabled; a correction still wins.
"""

from contextlib import closing
from functools import partial
from itertools import batched

import numpy as np

from tmviewer.imaging.loading import read_picture
from tmviewer.index.base_features import DECOMPOSITIONS, TEXT_VARIANTS, list_mark_extractors
from tmviewer.index.catalogue import ImageList, KeyColumn, to_text_variant_keys
from tmviewer.index.extraction import (
    check_worker_versions,
    extract_variant_records,
    isolate_extractor_errors,
    to_flag_record,
)
from tmviewer.index.feature_store import MarkRecords, get_store_version
from tmviewer.index.image_store import ImageStore
from tmviewer.index.indexing import create_pool
from tmviewer.index.model_extraction import map_rows
from tmviewer.measures.features import MarkData
from tmviewer.measures.wording.extractor import TEXT_LINES
from tmviewer.runtime.arrays import IntArray
from tmviewer.runtime.job import Job
from tmviewer.storage.record_log import MISSING_SLOT

STAGE = "Separating words from devices"
# Marks per commit.
BATCH_SIZE = 64


def index_text_variants(store: ImageStore, job: Job, scheduler: str | None = None) -> None:
    """Decompose the images that OCR has read since the last pass, and commit their features."""
    if not store.is_text_aware:
        return
    index, images = store.index, store.index.list_images()
    rows = _find_pending_rows(store, images)
    if not len(rows):
        return
    job.report_progress(STAGE, 0, len(rows))
    extractors = list_mark_extractors(corrected=True)
    versions = list(map(get_store_version, extractors))
    pool = create_pool(len(rows), scheduler)

    def extract_row(row: int) -> MarkRecords | None:
        sha256 = images.get_sha256(row)
        lines_record = index.find_record(TEXT_LINES, sha256)
        if not lines_record or not (data := store.load_image_data(sha256)):
            return None
        base_record = index.find_record(DECOMPOSITIONS, sha256)
        return pool.call_function(_extract_variant, data, lines_record, base_record, versions)

    keys = images.image_keys.values
    variant_keys = to_text_variant_keys(keys)
    with closing(map_rows(pool, extract_row, rows, job)) as results:
        done_count = 0
        for batch in batched(results, BATCH_SIZE, strict=False):
            done = {row: records for row, records in batch if records is not None}
            index.features.add_records(extractors, {int(variant_keys[r]): done[r] for r in done})
            flags = {int(keys[r]): to_flag_record(done[r]) for r in done}
            index.features.add_records([TEXT_VARIANTS], flags)
            done_count += len(batch)
            job.report_progress(STAGE, done_count, len(rows))


def _find_pending_rows(store: ImageStore, images: ImageList) -> IntArray:
    """Return one row per image that was read but not decomposed, or whose variant lacks records."""
    features, keys = store.index.features, images.image_keys
    flags = features.load_snapshot(TEXT_VARIANTS)
    slots = keys.find_slots(flags)
    is_pending = slots == MISSING_SLOT
    if len(flags):
        variant_keys = KeyColumn(to_text_variant_keys(keys.values))
        has_variant = flags.get_array(np.dtype(bool))[slots]
        is_pending |= has_variant & ~store.index.has_all_features(variant_keys, corrected=True)
    is_pending &= keys.find_slots(features.load_snapshot(TEXT_LINES)) != MISSING_SLOT
    rows = np.flatnonzero(is_pending)
    return np.sort(rows[np.unique(keys.values[rows], return_index=True)[1]])


def _extract_variant(
    data: bytes, lines_record: bytes, base_record: bytes | None, expected_versions: list[str]
) -> MarkRecords:
    check_worker_versions(list_mark_extractors(corrected=True), expected_versions)
    with isolate_extractor_errors():
        mark = MarkData(partial(read_picture, data))
        return extract_variant_records(mark, lines_record, base_record)
