"""Candidate primitives for an ink component, verified against its edge points."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tmviewer.decomposition.fitting.convex import ConvexPrimitive
from tmviewer.decomposition.fitting.primitives import fit_regular_polygon, recognise_primitive
from tmviewer.decomposition.model import Kind
from tmviewer.decomposition.segmentation.edge_points import EdgePoints
from tmviewer.imaging.curves import (
    compute_enclosed_area,
    compute_norms,
    compute_perimeter,
    shift_ring,
)
from tmviewer.runtime.arrays import BoolArray, FloatArray, IntArray

# An edge is aligned with an outline if the cosine between their normals exceeds this.
MIN_NORMAL_COSINE = 0.8
# Maximum stroke width, relative to the square root of the enclosed area.
MAX_STROKE_WIDTH_RATIO = 0.2
# Wider ink with gaps is several shapes, not one interrupted stroke.
MAX_GAPPED_STROKE_WIDTH_RATIO = 0.12
# Minimum fractions of an outline that are visible as an edge, and that lie on ink.
MIN_VISIBLE_FRACTION = 0.35
MIN_INKED_FRACTION = 0.45
# Maximum length of one gap, as a fraction of the outline.
MAX_GAP_FRACTION = 0.1
SAMPLE_COUNT = 120


@dataclass(frozen=True, eq=False)
class PrimitiveCandidate:
    """A primitive and the mask of the edge points that it explains."""

    primitive: ConvexPrimitive
    explained: BoolArray
    stroke_width: float = 0.0
    """0 if the primitive is filled."""
    has_gaps: bool = False

    @cached_property
    def is_regular(self) -> bool:
        if self.primitive.kind is not Kind.CONVEX_POLYGON:
            return True
        corners = self.primitive.corners
        sides = compute_norms(shift_ring(corners) - corners)
        return bool(sides.max() < 1.2 * sides.min())


def fit_outline_candidate(
    edges: EdgePoints, points: IntArray, side: int
) -> PrimitiveCandidate | None:
    """Fit a stroked primitive with `points` on its outer (`side` 1) or inner (-1) edge, or None."""
    primitive = _fit_and_refine(edges, points, side)
    if primitive is None:
        return None
    distances, cosines = _measure_edge_points(edges, primitive, side)
    tolerance = _compute_tolerance(edges, primitive)
    inliers = (abs(distances) < tolerance) & (cosines > MIN_NORMAL_COSINE)
    max_width = MAX_STROKE_WIDTH_RATIO * compute_enclosed_area(primitive.outline) ** 0.5
    depths = -side * distances
    opposite = np.sort(depths[(cosines < -MIN_NORMAL_COSINE) & (depths > 0) & (depths < max_width)])
    if len(opposite) < 0.2 * np.count_nonzero(inliers) + 1:
        return None
    neighbour_counts = np.searchsorted(opposite, opposite + tolerance) - np.arange(len(opposite))
    stroke_width = float(opposite[neighbour_counts.argmax() + neighbour_counts.max() // 2])
    inliers |= (abs(depths - stroke_width) < tolerance) & (cosines < -MIN_NORMAL_COSINE)
    if edges.spans[inliers].sum() < 2 * MIN_VISIBLE_FRACTION * compute_perimeter(primitive.outline):
        return None
    uninked = (
        edges.get_region_classes(primitive.sample_outline(SAMPLE_COUNT, -side * stroke_width / 2))
        == 0
    )
    inked = np.flatnonzero(~uninked)
    if len(inked) < MIN_INKED_FRACTION * SAMPLE_COUNT:
        return None
    if ((shift_ring(inked) - inked) % SAMPLE_COUNT).max() > MAX_GAP_FRACTION * SAMPLE_COUNT:
        return None
    has_gaps = len(inked) < 0.96 * SAMPLE_COUNT
    if (
        has_gaps
        and stroke_width > max_width * MAX_GAPPED_STROKE_WIDTH_RATIO / MAX_STROKE_WIDTH_RATIO
    ):
        return None
    within = abs(depths - stroke_width / 2) < stroke_width / 2 + tolerance
    outer = primitive if side > 0 else primitive.expand_outline(stroke_width)
    return PrimitiveCandidate(outer, within, stroke_width, has_gaps)


def fit_filled_candidate(
    edges: EdgePoints, points: IntArray, min_visible_fraction: float = MIN_VISIBLE_FRACTION
) -> PrimitiveCandidate | None:
    """Fit a filled primitive with `points` on its edge and the rest occluded, or return None."""
    primitive = _fit_and_refine(edges, points, 1)
    if primitive is None:
        return None
    distances, cosines = _measure_edge_points(edges, primitive, 1)
    tolerance = _compute_tolerance(edges, primitive)
    inliers = abs(distances) < tolerance
    if edges.spans[
        inliers & (cosines > MIN_NORMAL_COSINE)
    ].sum() < min_visible_fraction * compute_perimeter(primitive.outline):
        return None
    inner_classes = edges.get_region_classes(primitive.sample_outline(SAMPLE_COUNT, -tolerance))
    outer_classes = edges.get_region_classes(primitive.sample_outline(SAMPLE_COUNT, 2 * tolerance))
    # Another colour that ends on the primitive's outline is its other half, not an occluder.
    if (inner_classes == 0).mean() > 0.04 or (
        (inner_classes == 1) & (outer_classes == 0)
    ).sum() > 0.4 * (inner_classes == 1).sum() + 2:
        return None
    return PrimitiveCandidate(primitive, inliers | ((distances < 0) & edges.occluded))


def compute_explained_mask(
    candidates: Iterable[PrimitiveCandidate], edges: EdgePoints
) -> BoolArray:
    explained = np.zeros(len(edges.points), bool)
    for candidate in candidates:
        explained |= candidate.explained
    return explained


def remove_subsumed(
    candidates: list[PrimitiveCandidate], edges: EdgePoints
) -> list[PrimitiveCandidate]:
    """Remove `candidates` that explain few additional points, irregular and small ones first."""
    retained = sorted(
        candidates, key=lambda candidate: (candidate.is_regular, int(candidate.explained.sum()))
    )
    retained = [
        candidate
        for candidate in retained
        if not any(_is_cell_of(candidate, other) for other in candidates)
    ]
    for candidate in list(retained):
        others = compute_explained_mask(
            (other for other in retained if other is not candidate), edges
        )
        if (candidate.explained & ~others).sum() < 0.2 * candidate.explained.sum():
            retained.remove(candidate)
    return retained[::-1]


def _is_cell_of(candidate: PrimitiveCandidate, container: PrimitiveCandidate) -> bool:
    """Return whether `candidate` is a cell of a regular `container` and shares many points."""
    shared_fraction = (candidate.explained & container.explained).sum() / candidate.explained.sum()
    if (
        candidate is container
        or shared_fraction < 0.3
        or candidate.explained.sum() > container.explained.sum()
    ):
        return False
    inside = (
        container.primitive.compute_signed_distances(candidate.primitive.outline)[0].max()
        < container.stroke_width + 2
    )
    return bool(inside and container.is_regular and not container.has_gaps)


def _fit_and_refine(edges: EdgePoints, points: IntArray, side: int) -> ConvexPrimitive | None:
    """Fit a primitive to `points`, then refit it to all its inliers in `edges`."""
    positions = edges.points.take(points, axis=0)
    initial = recognise_primitive(positions, edges.ink.noise, max_sides=4)
    if initial is None or initial.kind is Kind.CONVEX_POLYGON:
        normals = side * edges.normals.take(points, axis=0)
        if len(points) > 12 and (
            regular := fit_regular_polygon(positions, normals, edges.ink.noise)
        ):
            return regular
    if initial is None or initial.kind is Kind.CONVEX_POLYGON:
        return initial
    distances, cosines = _measure_edge_points(edges, initial, side)
    inliers = (abs(distances) < _compute_tolerance(edges, initial)) & (cosines > MIN_NORMAL_COSINE)
    if np.count_nonzero(inliers) < 1.3 * len(points):
        return initial
    return recognise_primitive(edges.points[inliers], edges.ink.noise, max_sides=4) or initial


def _measure_edge_points(
    edges: EdgePoints, primitive: ConvexPrimitive, side: int
) -> tuple[FloatArray, FloatArray]:
    """Return each point's signed distance from the outline, and the cosine of their normals."""
    distances, cosines = primitive.measure_edges(edges.points, edges.normals)
    return distances, side * cosines


def _compute_tolerance(edges: EdgePoints, primitive: ConvexPrimitive) -> float:
    return 0.5 + 1.8 * edges.ink.noise + 0.006 * compute_enclosed_area(primitive.corners) ** 0.5  # type: ignore[no-any-return]
