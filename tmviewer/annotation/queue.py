"""The annotation queue. Its order is stable under the annotator's edits."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tmviewer.annotation.repair_gain import estimate_repair_gain
from tmviewer.decomposition.record import unpack_decomposition
from tmviewer.index.base_features import DECOMPOSITIONS
from tmviewer.index.catalogue import ImageList, KeyColumn
from tmviewer.index.collection import Collection
from tmviewer.measures.features import Extractor
from tmviewer.runtime.arrays import BoolArray, IntArray
from tmviewer.runtime.job import Job
from tmviewer.storage.record_log import MISSING_SLOT
from tmviewer.workspace.versions import ReviewState

# Scoring takes about a millisecond a mark, so a large collection is scored over several loads.
MAX_SCORED_PER_LOAD = 2000


class _RepairGainExtractor(Extractor):
    """Caches `estimate_repair_gain` of each automatic decomposition as one float32."""

    name = "repair-gain"

    def get_version(self) -> str:
        return "1"


_REPAIR_GAINS = _RepairGainExtractor()


@dataclass(frozen=True)
class Shard:
    """Shard `number` (1-based) of `total`. A mark is in the same shard in every workspace."""

    number: int = 1
    total: int = 1

    def contains_mark(self, sha256: str) -> bool:
        return int(sha256[:8], 16) % self.total == self.number - 1


@dataclass(frozen=True, eq=False)
class AnnotationQueue:
    """A sequence of distinct marks. Marks from outside the collection come first."""

    catalogue: ImageList
    external_marks: Sequence[tuple[str, str]]
    """SHA-256 and name."""
    rows: IntArray

    def __len__(self) -> int:
        return len(self.external_marks) + len(self.rows)

    def __getitem__(self, position: int) -> tuple[str, str]:
        if position < len(self.external_marks):
            return self.external_marks[position]
        row = int(self.rows[position - len(self.external_marks)])
        return self.catalogue.get_sha256(row), self.catalogue.names[row]

    def find_position(self, sha256: str) -> int | None:
        if len(rows := self.catalogue.find_rows(sha256)):
            positions = np.flatnonzero(np.isin(self.rows, rows))
            return len(self.external_marks) + int(positions[0]) if len(positions) else None
        return next(
            (index for index, (other, _) in enumerate(self.external_marks) if other == sha256), None
        )

    def select_shard(self, shard: Shard) -> AnnotationQueue:
        if shard.total == 1:
            return self
        return self._apply_mask(np.array([shard.contains_mark(sha256) for sha256, _ in self], bool))

    def filter_by_state(
        self, state: ReviewState, states: Mapping[str, ReviewState]
    ) -> AnnotationQueue:
        """Return the marks in `state`. `states` contains every mark that is not automatic."""
        if state is ReviewState.AUTOMATIC:
            return self._apply_mask(~self.get_membership_mask(list(states)))
        return self._apply_mask(
            self.get_membership_mask([sha256 for sha256 in states if states[sha256] is state])
        )

    def get_membership_mask(self, marks: Sequence[str]) -> BoolArray:
        """Return whether the mark at each position is in `marks`."""
        rows = [row for sha256 in marks for row in self.catalogue.find_rows(sha256)]
        external_marks = np.isin([sha256 for sha256, _ in self.external_marks], marks)
        return np.concatenate([external_marks, np.isin(self.rows, rows)])

    def preserve_order(self, previous: AnnotationQueue) -> AnnotationQueue:
        """Return the remaining marks of `previous` in its order, followed by this queue's new
        marks.
        """
        unique_keys, first_indices = np.unique(_get_mark_keys(self.catalogue), return_index=True)
        previous_keys = _get_mark_keys(previous.catalogue)[previous.rows]
        retained_rows = first_indices[
            unique_keys.searchsorted(previous_keys[np.isin(previous_keys, unique_keys)])
        ]
        rows = np.concatenate([retained_rows, self.rows])
        return replace(self, rows=_deduplicate_rows(self.catalogue, rows))

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return map(self.__getitem__, range(len(self)))

    def _apply_mask(self, mask: BoolArray) -> AnnotationQueue:
        external_marks = [
            mark
            for mark, is_selected in zip(self.external_marks, mask, strict=False)
            if is_selected
        ]
        return AnnotationQueue(
            self.catalogue, external_marks, self.rows[mask[len(self.external_marks) :]]
        )


def create_gain_queue(collection: Collection, job: Job) -> AnnotationQueue:
    """Return a queue of all marks, starting where a short correction most changes the search."""
    catalogue, features = collection.index.list_images(), collection.index.features
    keys = catalogue.image_keys
    if collection.is_text_aware:
        keys = KeyColumn(collection.index.find_text_variant_keys(keys.values))
    decompositions = features.load_snapshot(DECOMPOSITIONS)
    slots = keys.find_slots(decompositions)
    is_unscored = keys.find_slots(features.load_snapshot(_REPAIR_GAINS)) == MISSING_SLOT
    # Without a gain, doubt per byte of the decomposition prefers uncertain and simple marks.
    record_sizes = np.append(np.diff(decompositions.offsets), 1)[slots]
    rows = np.argsort((catalogue.confidences - 1) / record_sizes, kind="stable")
    batch = rows[(is_unscored & (slots != MISSING_SLOT))[rows]][:MAX_SCORED_PER_LOAD]
    records: dict[int, bytes] = {}
    for row, record in zip(batch, decompositions.read_records(slots[batch]), strict=True):
        job.report_progress("Ordering the queue", len(records), len(batch))
        gain = estimate_repair_gain(unpack_decomposition(record))
        records[int(keys.values[row])] = np.array(gain, "<f4").tobytes()
    if records:
        features.get_log(_REPAIR_GAINS).cache_records(records)
    snapshot = features.load_snapshot(_REPAIR_GAINS)
    gains = np.append(snapshot.get_array("<f4"), 0)[keys.find_slots(snapshot)]
    rows = rows[np.argsort(-gains[rows], kind="stable")]
    return AnnotationQueue(catalogue, (), _deduplicate_rows(catalogue, rows))


def create_confidence_queue(catalogue: ImageList) -> AnnotationQueue:
    """Return a queue of all marks in ascending order of detector confidence."""
    rows = np.argsort(catalogue.confidences, kind="stable")
    return AnnotationQueue(catalogue, (), _deduplicate_rows(catalogue, rows))


def create_mark_queue(catalogue: ImageList, marks: Mapping[str, str]) -> AnnotationQueue:
    """Return a queue of `marks`, a mapping from SHA-256 to name, in its order."""
    rows = {sha256: catalogue.find_rows(sha256) for sha256 in marks}
    external_marks = [(sha256, name) for sha256, name in marks.items() if not len(rows[sha256])]
    return AnnotationQueue(
        catalogue,
        external_marks,
        np.array([mark_rows[0] for mark_rows in rows.values() if len(mark_rows)], int),
    )


def _deduplicate_rows(catalogue: ImageList, rows: IntArray) -> IntArray:
    _, first_indices = np.unique(_get_mark_keys(catalogue)[rows], return_index=True)
    return rows[np.sort(first_indices)]


def _get_mark_keys(catalogue: ImageList) -> IntArray:
    """Return an integer key for each row's mark that is stable across catalogues."""
    return catalogue.digests.view(np.uint64)[:, 0]
