"""Fixed-size records for pairwise scoring, which load without parsing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tmviewer.measures.geometry.prototypes import FIGURE_SAMPLE_COUNT, PROTOTYPES
from tmviewer.measures.geometry.vectors import Exclusion
from tmviewer.measures.geometry.views import MAX_MATCHED_FIGURES
from tmviewer.runtime.arrays import IntArray, RecordArray

VIEW_SAMPLE_COUNT = 96
# Similarities in [0, 1] are stored as bytes.
UINT8_MAX = 255

# `centre` and `radius` locate the samples in the original image; `row` is the vector's index.
_PLACEMENT_FIELDS = [("centre", "<f4", 2), ("radius", "<f4"), ("row", "u1"), ("left_out", "u1")]
VIEW_DTYPE = np.dtype([*_PLACEMENT_FIELDS, ("samples", "i1", (VIEW_SAMPLE_COUNT, 3))])
FIGURE_DTYPE = np.dtype(
    [
        *_PLACEMENT_FIELDS,
        ("samples", "i1", (FIGURE_SAMPLE_COUNT, 3)),
        ("geometry", "<f4", 4),  # The row format of `figure_matching`.
        ("figure", "<u2"),  # Index in the decomposition.
        ("ignored_as", "u1"),  # The `Exclusion` flag of its role.
        ("layers", "u1"),
        ("count", "u1"),
        ("prototype", "i1"),
        ("to_prototypes", "u1", len(PROTOTYPES)),
        ("rank", "u1"),  # Index among the mark's figures and their `congruences`.
        ("congruences", "u1", (MAX_MATCHED_FIGURES, 3)),
    ]
)


@dataclass(frozen=True)
class MarkDetails:
    """The concatenated records of several marks.

    Each mark's figures are sorted by descending weight.
    """

    views: RecordArray
    view_starts: IntArray
    figures: RecordArray
    figure_starts: IntArray

    def __len__(self) -> int:
        return len(self.view_starts) - 1


def pack_details(views: RecordArray, figures: RecordArray) -> bytes:
    return bytes([len(views)]) + views.tobytes() + figures.tobytes()


def unpack_details(marks: Sequence[bytes]) -> MarkDetails:
    views = [mark[1 : 1 + mark[0] * VIEW_DTYPE.itemsize] for mark in marks]
    figures = [mark[1 + mark[0] * VIEW_DTYPE.itemsize :] for mark in marks]
    return MarkDetails(
        *_concatenate_records(views, VIEW_DTYPE), *_concatenate_records(figures, FIGURE_DTYPE)
    )


def _concatenate_records(
    buffers: list[bytes], dtype: np.dtype[np.void]
) -> tuple[RecordArray, IntArray]:
    starts = np.cumsum([0, *map(len, buffers)]) // dtype.itemsize
    return np.frombuffer(b"".join(buffers), dtype), starts


def compute_mark_indices(starts: IntArray) -> IntArray:
    """Return the mark index of each record, given the marks' offsets `starts`."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def get_view_records(details: MarkDetails, marks: IntArray, rows: IntArray) -> RecordArray:
    """Return the views or figures for vector `rows` of `marks`, as `VIEW_DTYPE` records."""
    records: RecordArray = details.views[
        np.minimum(details.view_starts[marks] + rows, len(details.views) - 1)
    ]
    is_figure = rows >= np.diff(details.view_starts)[marks]
    keys = compute_mark_indices(details.figure_starts) * (UINT8_MAX + 1) + details.figures["row"]
    order = np.argsort(keys, kind="stable")
    target_keys = (marks * (UINT8_MAX + 1) + rows)[is_figure]
    figures = details.figures[order[np.searchsorted(keys[order], target_keys)]]
    for field, *_ in _PLACEMENT_FIELDS:
        records[field][is_figure] = figures[field]
    records["samples"][is_figure] = figures["samples"].repeat(
        VIEW_SAMPLE_COUNT // FIGURE_SAMPLE_COUNT, axis=1
    )
    return records


def select_whole_views(marks: MarkDetails, ignored: Exclusion) -> RecordArray:
    """Return each mark's view that excludes as much of `ignored` as possible, and nothing else."""
    excluded = marks.views["left_out"].astype(int)
    fitness = np.where(excluded & ~int(ignored), -1, excluded)
    return marks.views[
        np.lexsort((-fitness, compute_mark_indices(marks.view_starts)))[marks.view_starts[:-1]]
    ]
