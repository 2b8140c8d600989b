"""The geometric description of one mark, computed from its ink and decomposition."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tmviewer.decomposition.grouping.frames import compute_frame_likeliness
from tmviewer.decomposition.model import Decomposition, Role
from tmviewer.imaging.curves import compute_bounding_boxes
from tmviewer.imaging.ink import Ink
from tmviewer.imaging.picture import Picture
from tmviewer.measures.geometry import vectors as columns
from tmviewer.measures.geometry.alignment import compute_congruences, sample_segments
from tmviewer.measures.geometry.appearance_features import (
    compute_appearance,
    compute_commonness,
    load_appearance_tables,
)
from tmviewer.measures.geometry.edge_assignment import (
    AssignedSegments,
    EdgeAssignment,
    assign_edges,
)
from tmviewer.measures.geometry.histograms import IDENTITY_TRANSFORMS, compute_histograms
from tmviewer.measures.geometry.prototypes import classify_figure
from tmviewer.measures.geometry.records import FIGURE_DTYPE, UINT8_MAX, VIEW_DTYPE, pack_details
from tmviewer.measures.geometry.vectors import Exclusion
from tmviewer.measures.geometry.views import (
    MAX_EXPANDED_PARTS,
    MAX_MATCHED_FIGURES,
    View,
    build_views,
    compute_role_mask,
    split_into_parts,
)
from tmviewer.measures.geometry.weights import (
    compute_repetition_factor,
    compute_salience,
    measure_bounding_box,
)
from tmviewer.runtime.arrays import FloatArray, RecordArray

# A view with fewer ink segments than this uses its shapes' curves instead.
MIN_SEGMENTS_PER_VIEW = 12
# As in `compute_salience`, a frame keeps this fraction of its weight.
MIN_FRAME_WEIGHT = 0.5

_EXCLUSION_BY_ROLE = {
    Role.FIGURE: Exclusion.NOTHING,
    Role.WORDS: Exclusion.WORDS,
    Role.FRAME: Exclusion.FRAME,
}


@dataclass(frozen=True)
class Description:
    vectors: NDArray[np.int8]
    """The rows for the scan; row 0 describes the whole mark."""
    details: bytes
    """The records for pairwise scoring."""
    segments: list[FloatArray]
    """The segments of each row, used to compute a query's transformed views.

    Not stored in the index.
    """
    histograms: FloatArray
    """The histogram of each row. Not stored either."""


def describe_mark(
    ink: Ink, decomposition: Decomposition, *, corrected: bool = False
) -> Description:
    """Build a mark's `Description`. If `corrected`, exclude the ink of deleted figures."""
    assignment = assign_edges(ink, decomposition, corrected=corrected)
    boxes = np.hstack(compute_bounding_boxes([outline[:, :2] for outline in assignment.outlines]))
    mark_views = build_views(decomposition, boxes)
    view_records = np.zeros(len(mark_views), VIEW_DTYPE)
    for row, (record, view) in enumerate(zip(view_records, mark_views, strict=True)):
        _store_samples(
            record, _select_view_segments(view, assignment.boundaries, assignment), ink.picture
        )
        record["row"], record["left_out"] = row, view.excluded

    figure_records, figure_views = _build_figure_records(decomposition, assignment, ink.picture)
    weights = np.zeros(len(mark_views) + MAX_EXPANDED_PARTS)
    for record, view in zip(figure_records[:MAX_EXPANDED_PARTS], figure_views, strict=False):
        row = next(
            (i for i, v in enumerate(mark_views) if (v.shapes == view.shapes).all()),
            len(mark_views),
        )
        mark_views += [view] * (row == len(mark_views))
        record["row"], weights[row] = row, record["geometry"][0]
    figure_records["row"][MAX_EXPANDED_PARTS:] = UINT8_MAX

    segments = [_select_view_segments(view, assignment.edges, assignment) for view in mark_views]
    histograms = np.concatenate([compute_histograms(s, IDENTITY_TRANSFORMS) for s in segments])
    features = compute_appearance(histograms)
    fractions = [
        compute_commonness(features, load_appearance_tables().references),
        _compute_coverage(mark_views, decomposition, assignment),
        weights[: len(mark_views)] / weights.sum(),
    ]
    vectors = np.column_stack(
        [
            features * columns.FEATURE_SCALE,
            [view.excluded for view in mark_views],
            *(fraction * columns.FRACTION_SCALE for fraction in fractions),
        ]
    )
    details = pack_details(view_records, figure_records)
    return Description(
        np.rint(vectors).clip(-127, 127).astype(np.int8), details, segments, histograms
    )


def _select_view_segments(
    view: View, assigned: AssignedSegments, assignment: EdgeAssignment
) -> FloatArray:
    segments = assigned.select_segments(view.shapes)
    if len(segments) >= MIN_SEGMENTS_PER_VIEW:
        return segments
    return np.concatenate([assignment.outlines[shape] for shape in np.flatnonzero(view.shapes)])


def _store_samples(record: np.void, segments: FloatArray, picture: Picture) -> None:
    record["samples"], centre, radius = sample_segments(segments, len(record["samples"]))
    record["centre"], record["radius"] = picture.to_original(centre), radius * picture.scale


def _compute_coverage(
    mark_views: list[View], decomposition: Decomposition, assignment: EdgeAssignment
) -> FloatArray:
    """Return the fraction of the device (or of a text-only mark's text) that each view covers.

    A view of a frame keeps `MIN_FRAME_WEIGHT` of the coverage that it would have as a figure.
    """
    lengths = np.array([len(outline) for outline in assignment.outlines])
    device, frames = (compute_role_mask(decomposition, role) for role in (Role.FIGURE, Role.FRAME))
    if not device.any():
        device = ~frames | (len(decomposition.figures) == 1)
    shape_masks = np.array([view.shapes for view in mark_views])
    coverage, framed_coverage = (
        shape_masks @ (lengths * mask) / max(1, lengths @ mask)
        for mask in (device, device | frames)
    )
    return np.asarray(np.maximum(coverage, MIN_FRAME_WEIGHT * framed_coverage))


def _build_figure_records(
    decomposition: Decomposition, assignment: EdgeAssignment, picture: Picture
) -> tuple[RecordArray, list[View]]:
    """Return the records of the most salient figures by descending weight, and a view of each."""
    figure_parts = split_into_parts(decomposition)
    boxes = [
        measure_bounding_box(np.concatenate([decomposition.shapes[i].points for i in part.shapes]))
        for part in figure_parts
    ]
    sources = [part.figure for part in figure_parts]
    roles = [decomposition.figures[source].role for source in sources]
    part_counts = Counter(sources)
    weights = compute_salience(
        np.array([size for size, _ in boxes]),
        compute_frame_likeliness(decomposition.figures)[sources],
        np.array(
            [part_counts[s] * (role is Role.WORDS) for s, role in zip(sources, roles, strict=True)]
        ),
    )
    selected_indices = np.argsort(-weights, kind="stable")[:MAX_MATCHED_FIGURES]
    records, figure_views = np.zeros(len(selected_indices), FIGURE_DTYPE), []
    for record, index in zip(records, selected_indices, strict=True):
        part, (size, centre) = figure_parts[index], boxes[index]
        _store_samples(
            record, np.concatenate([assignment.outlines[i] for i in part.motif]), picture
        )
        record["prototype"], to_prototypes = classify_figure(part.kind, record["samples"])
        record["to_prototypes"] = np.rint(to_prototypes * UINT8_MAX)
        record["geometry"] = weights[index], size, *centre
        record["figure"], record["ignored_as"] = part.figure, _EXCLUSION_BY_ROLE[roles[index]]
        record["layers"], record["count"] = min(part.layers, UINT8_MAX), min(part.count, UINT8_MAX)
        shapes = np.zeros(len(assignment.outlines), np.bool_)
        shapes[part.shapes] = True
        figure_views.append(View(shapes, Exclusion.FIGURES))
    congruences = compute_congruences(records["samples"].copy())
    records["geometry"][:, 0] *= compute_repetition_factor(congruences)
    order = np.argsort(-records["geometry"][:, 0], kind="stable")
    records = records[order]
    records["rank"], records["left_out"] = np.arange(len(records)), Exclusion.FIGURES
    records["congruences"][:, : len(records)] = np.rint(congruences[order][:, order] * UINT8_MAX)
    return records, [figure_views[index] for index in order]
