"""Group concentric layers, and copies in a regular arrangement, into single figures."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import mode

import cv2
import numpy as np

from tmviewer.decomposition.fitting.primitives import fit_shape
from tmviewer.decomposition.fitting.regularity import match_copies
from tmviewer.decomposition.model import Figure, Kind, Shape
from tmviewer.imaging.curves import (
    compute_diameter,
    compute_nearest_distances,
    compute_norms,
    sample_points,
)
from tmviewer.runtime.arrays import BoolArray, IntArray, Points

# Layer centres are within this fraction of the outer layer's size, plus one pixel.
MAX_CENTRE_OFFSET_RATIO = 0.04
MIN_COPIES = 3
# This many copies form a pattern even if some are missing.
MIN_COPIES_WITH_GAPS = 10
# Nominally equal distances differ by less than this factor.
MAX_SPACING_RATIO = 1.28
# Maximum distance between neighbouring copies, relative to their size.
MAX_STEP_SIZE_RATIO = 6.0


def group_layers(shapes: Sequence[Shape]) -> list[Figure]:
    """Return a figure per shape, or per run of directly nested concentric primitives of a kind."""
    shapes = sorted(shapes, key=lambda shape: -compute_diameter(shape.points))
    centres = np.array([shape.centre for shape in shapes]).reshape(-1, 2)
    figures, assigned = [], set()
    for outer, shape in enumerate(shapes):
        if outer in assigned:
            continue
        layers = [shape]
        near = (
            compute_norms(centres - centres[outer])
            < MAX_CENTRE_OFFSET_RATIO * compute_diameter(shape.points) + 1
        )
        for inner in np.flatnonzero(near).tolist():
            if (
                inner > outer
                and inner not in assigned
                and _is_next_layer(layers[-1], shapes[inner])
            ):
                if _has_shape_between(layers[-1], shapes[inner], shapes[outer + 1 :]):
                    break
                layers.append(shapes[inner])
                assigned.add(inner)
        figures.append(Figure(shape.kind, tuple(layers), layers=len(layers)))
    return figures


def _is_next_layer(outer: Shape, inner: Shape) -> bool:
    if outer.kind is not inner.kind or outer.kind is Kind.POLYLINES:
        return False
    inner_distances = _compute_signed_distances(outer, sample_points(inner.points, 12))
    if outer.kind is Kind.CONVEX_POLYGON and not match_copies([outer, inner], np.inf)[0, 1]:
        return False
    # Reject a bar across a box: it has the same kind but no uniform gap.
    gaps = -_compute_signed_distances(inner, sample_points(outer.points, 12))
    return bool(inner_distances.min() > 0 and gaps.max() < 3.2 * inner_distances.min() + 2)


def _has_shape_between(outer: Shape, inner: Shape, others: Sequence[Shape]) -> bool:
    """Return whether a large shape of `others` is inside `outer` and outside `inner`."""
    min_size = 0.3 * compute_diameter(inner.points)
    centres = [s.centre for s in others if s is not inner and compute_diameter(s.points) > min_size]
    return bool(centres) and bool(
        (
            (_compute_signed_distances(outer, centres) > 0)
            & (_compute_signed_distances(inner, centres) < 0)
        ).any()
    )


def _compute_signed_distances(shape: Shape, points: Points | list[Points]) -> Points:
    outline = shape.curves[0].astype(np.float32)
    return np.array([cv2.pointPolygonTest(outline, point.tolist(), True) for point in points])


def group_patterns(figures: Sequence[Figure]) -> list[Figure]:
    """Replace each regular arrangement of similar `figures` with a single figure."""
    if len(figures) < MIN_COPIES:
        return list(figures)
    layers = np.array([figure.layers for figure in figures])
    similar = match_copies([figure.shapes[0] for figure in figures]) & (layers[:, None] == layers)
    centres = np.array([figure.centre for figure in figures])
    patterns, assigned = [], set()
    for cluster in find_connected_components(similar):
        if len(cluster) < MIN_COPIES:
            continue
        for members in _find_regular_groups(
            centres[cluster], compute_diameter(figures[cluster[0]].points)
        ):
            patterns.append(create_pattern([figures[index] for index in cluster[members]]))
            assigned.update(cluster[members].tolist())
    return patterns + [figure for index, figure in enumerate(figures) if index not in assigned]


def create_pattern(copies: Sequence[Figure]) -> Figure:
    """Combine `copies` into one figure of their most frequent kind."""
    kind = mode(copy.kind for copy in copies)
    shapes = (shape for copy in copies for shape in copy.shapes)
    refitted = tuple(
        shape if shape.kind is kind else fit_shape(kind, shape.points) for shape in shapes
    )
    return Figure(kind, refitted, layers=copies[0].layers, count=len(copies))


def _find_regular_groups(centres: Points, size: float) -> list[IntArray]:
    """Return the groups of three or more `centres` that are connected by a constant step."""
    distances = compute_norms(centres[:, None] - centres)
    np.fill_diagonal(distances, np.inf)
    nearest = distances.min(axis=1)
    step = float(np.median(nearest))
    if step > MAX_STEP_SIZE_RATIO * size:
        return []
    if nearest.max() < MAX_SPACING_RATIO * nearest.min() and _is_symmetric(centres, step):
        return [np.arange(len(centres))]
    if len(centres) >= MIN_COPIES_WITH_GAPS:
        return [
            group
            for group in find_connected_components(distances < 2.6 * step)
            if len(group) >= MIN_COPIES
        ]
    adjacency = (distances < MAX_SPACING_RATIO**0.7 * step) & (
        distances > step / MAX_SPACING_RATIO**0.7
    )
    return [group for group in find_connected_components(adjacency) if len(group) >= MIN_COPIES]


def _is_symmetric(centres: Points, step: float) -> bool:
    """Return whether `centres` has 180° rotational symmetry, like a grid of unequal pitches."""
    rotated = 2 * centres.mean(axis=0) - centres
    return bool(compute_nearest_distances(rotated, centres).max() < 0.2 * step)


def find_connected_components(adjacency: BoolArray) -> list[IntArray]:
    """Return the sorted indices of each connected component of the symmetric `adjacency` matrix."""
    components = defaultdict(list)
    for index, root in enumerate(find_component_roots(adjacency).tolist()):
        components[root].append(index)
    return [np.array(components[root]) for root in sorted(components)]


def find_component_roots(adjacency: BoolArray) -> IntArray:
    """Return, per row of the symmetric `adjacency` matrix, the lowest index in its component."""
    roots = np.arange(len(adjacency))
    while ((min_roots := np.where(adjacency, roots, roots[:, None]).min(axis=1)) < roots).any():
        roots = np.minimum(roots, min_roots)
        roots = roots[roots]
    return roots
