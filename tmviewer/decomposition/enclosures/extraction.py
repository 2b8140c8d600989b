"""Separate an interrupted enclosing primitive from the drawing that shares its boundary."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import cv2
import numpy as np

from tmviewer.decomposition.enclosures.evidence import (
    MIN_NORMAL_COSINE,
    SAMPLE_COUNT,
    BoundaryEvidence,
    collect_evidence,
    draw_curves,
    sample_with_normals,
)
from tmviewer.decomposition.enclosures.hypotheses import iter_ellipses, iter_polygons
from tmviewer.decomposition.fitting.convex import ConvexPrimitive
from tmviewer.decomposition.fitting.regularity import is_simple_primitive
from tmviewer.decomposition.model import Kind, Shape
from tmviewer.decomposition.segmentation.path_cutting import cut_shape
from tmviewer.decomposition.segmentation.shape_extraction import ScoredShape
from tmviewer.imaging.curves import (
    compute_convex_hull,
    compute_diameter,
    compute_enclosed_area,
    compute_outward_normals,
    compute_perimeter,
    get_pixels,
    has_diameter,
)
from tmviewer.imaging.ink import Ink
from tmviewer.runtime.arrays import BoolArray, Points

MAX_ENCLOSURES = 3
# Minimum size of an enclosure: absolute, and relative to all of the mark's devices.
MIN_SIZE_PX = 45.0
MIN_SIZE_RATIO = 0.5
# Minimum ratio of area to squared size, which excludes bars and slivers.
MIN_AREA_RATIO = 0.2
# A convex shape above this ratio is more than half of a disc.
MIN_COMPACT_AREA_RATIO = 0.42
# Minimum fractions of the outline that are visible, and that are visible or occluded. Block
# letters have most of their bounding box as an edge, so a polygon needs more than an ellipse.
MIN_ELLIPSE_FRACTIONS = (0.55, 0.8)
MIN_POLYGON_FRACTIONS = (0.68, 0.92)
MIN_SUPPORT_ABOVE_CHANCE = 0.5
# In a mark of few shapes, an outline with a longer gap that nothing occludes is open, like a
# crescent or the letter G.
MAX_ICON_SHAPES = 5
MAX_GAP_FRACTION = 0.065
# One outline up to this ratio to its hull's perimeter is a complete shape, such as a leaf.
MAX_LONE_PERIMETER_RATIO = 1.25
# Letters interrupt an outline within this distance; other ink, if it extends this far beyond it.
OCCLUSION_DISTANCE_PX = 5
# Minimum fraction of the remaining boundary points that lie inside the enclosure.
MIN_INSIDE_FRACTION = 0.7
# Maximum width of the enclosure's stroke, relative to its size.
MAX_STROKE_WIDTH_RATIO = 0.085
# The stroke's inner edge must be visible along this fraction of the outline.
MIN_INNER_EDGE_FRACTION = 0.5
# Boundaries within this distance of the stroke belong to the enclosure.
CUT_TOLERANCE_PX = 2.6
ENCLOSURE_TEXT_LOGIT = -8.0


def extract_enclosures(ink: Ink, parts: Sequence[ScoredShape]) -> list[ScoredShape]:
    """Return `parts` with each enclosure as a primitive, and its edges cut from other shapes."""
    parts = list(parts)
    devices = [part.shape for part in parts if part.text_logit <= 0]
    if not devices:
        return parts
    device_size = compute_diameter(np.concatenate([shape.points for shape in devices]))
    min_size = max(MIN_SIZE_PX, MIN_SIZE_RATIO * device_size)
    for _ in range(MAX_ENCLOSURES):
        freeform = [p for p in parts if p.text_logit <= 0 and _is_fragment(p.shape, min_size)]
        shapes = [part.shape for part in freeform]
        if not shapes or _is_complete(parts, shapes):
            break
        evidence = collect_evidence(ink, shapes)
        if len(evidence.points) < 2 * min_size or not has_diameter(evidence.points, min_size):
            break
        hypotheses = chain(
            iter_ellipses(evidence, min_size), iter_polygons(evidence, shapes, min_size)
        )
        verified = (
            hypothesis
            for hypothesis in sorted(hypotheses, key=lambda h: -compute_enclosed_area(h.outline))
            if _has_enclosure_size(hypothesis, min_size)
            and _is_verified(hypothesis, evidence, ink, parts)
        )
        if not (enclosure := next(verified, None)):
            break
        is_removed = partial(_follows_stroke, enclosure, _measure_stroke_width(enclosure, evidence))
        parts = [
            ScoredShape(enclosure.shape, ENCLOSURE_TEXT_LOGIT),
            *(part for part in parts if part not in freeform),
            *(
                replace(part, shape=shape)
                for part in freeform
                if (shape := cut_shape(part.shape, is_removed))
            ),
        ]
    return parts


def _is_complete(parts: Sequence[ScoredShape], shapes: Sequence[Shape]) -> bool:
    """Return whether the largest of `shapes` is nearly convex, with none of `parts` inside it."""
    largest = max(shapes, key=lambda shape: compute_diameter(shape.points))
    max_perimeter = MAX_LONE_PERIMETER_RATIO * compute_perimeter(
        compute_convex_hull(largest.points)
    )
    if len(largest.curves) > 1 or compute_perimeter(largest.points) > max_perimeter:
        return False
    outline = largest.points.astype(np.float32)
    centres = (part.shape.centre.tolist() for part in parts if part.shape is not largest)
    return len(shapes) < 3 and all(cv2.pointPolygonTest(outline, c, False) < 0 for c in centres)


def _is_fragment(shape: Shape, min_size: float) -> bool:
    """Return whether `shape` may be part of an enclosure; a large teardrop is complete as it is."""
    if shape.kind is Kind.POLYLINES:
        return True
    size = compute_diameter(shape.points)
    is_compact = compute_enclosed_area(shape.curves[0]) > MIN_COMPACT_AREA_RATIO * size**2
    return not is_simple_primitive(shape) and not (size >= min_size and is_compact)


def _has_enclosure_size(primitive: ConvexPrimitive, min_size: float) -> bool:
    size = compute_diameter(primitive.outline)
    return size >= min_size and compute_enclosed_area(primitive.outline) > MIN_AREA_RATIO * size**2


def _is_verified(
    primitive: ConvexPrimitive, evidence: BoundaryEvidence, ink: Ink, parts: Sequence[ScoredShape]
) -> bool:
    """Return whether `primitive` is visible or occluded almost everywhere, new, and enclosing."""
    min_visible, min_explained = (
        MIN_ELLIPSE_FRACTIONS if primitive.kind is Kind.ELLIPSE else MIN_POLYGON_FRACTIONS
    )
    points, normals = sample_with_normals(primitive)
    visible = evidence.is_supported(points, normals)
    if visible.mean() < min_visible:
        return False
    # In a dense drawing, edges of any orientation lie along any outline.
    crossing = evidence.is_supported(points, compute_outward_normals(normals))
    if visible.mean() - crossing.mean() < MIN_SUPPORT_ABOVE_CHANCE:
        return False
    letters = [part.shape for part in parts if part.text_logit > 0]
    letter_mask = draw_curves(ink.labels.shape, letters, 2 * OCCLUSION_DISTANCE_PX)
    occluded = get_pixels(letter_mask, points) > 0
    occluded |= get_pixels(ink.labels, points + OCCLUSION_DISTANCE_PX * normals) > 0
    is_explained = visible | occluded
    if is_explained.mean() < min_explained:
        return False
    if len(parts) <= MAX_ICON_SHAPES and _measure_longest_gap(is_explained) > MAX_GAP_FRACTION:
        return False
    primitives = [p.shape for p in parts if p.text_logit <= 0 and is_simple_primitive(p.shape)]
    if get_pixels(draw_curves(ink.labels.shape, primitives, 7), points).mean() > 0.5:
        return False
    distances = primitive.compute_signed_distances(evidence.points[::4])[0]
    return bool((distances < CUT_TOLERANCE_PX).mean() > MIN_INSIDE_FRACTION)


def _measure_longest_gap(is_explained: BoolArray) -> float:
    """Return the longest cyclic run of unexplained samples, as a fraction of the outline."""
    indices = np.flatnonzero(is_explained)
    return float(np.diff(indices, append=indices[0] + SAMPLE_COUNT).max() - 1) / SAMPLE_COUNT


def _measure_stroke_width(primitive: ConvexPrimitive, evidence: BoundaryEvidence) -> float:
    """Return the distance to a parallel inner edge; 0 if `primitive` is filled."""
    points, normals = sample_with_normals(primitive)
    depths = np.arange(3, max(4, MAX_STROKE_WIDTH_RATIO * compute_diameter(points)))
    supported = evidence.is_supported(points - depths[:, None, None] * normals, normals)
    counts = supported.sum(axis=1)
    found = counts.max() > MIN_INNER_EDGE_FRACTION * SAMPLE_COUNT
    return float(depths[counts.argmax()]) if found else 0.0


def _follows_stroke(enclosure: ConvexPrimitive, stroke_width: float, points: Points) -> BoolArray:
    """Return which consecutive `points` run along the stroke of `enclosure`."""
    normals = compute_outward_normals(np.gradient(points, axis=0))
    distances, cosines = enclosure.measure_edges(points, normals)
    within = abs(distances + stroke_width / 2) < stroke_width / 2 + CUT_TOLERANCE_PX
    return np.asarray(within & (abs(cosines) > MIN_NORMAL_COSINE))
