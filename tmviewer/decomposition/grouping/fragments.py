"""Recognise primitives and patterns that are incidental parts of a drawing."""

from collections.abc import Sequence

import numpy as np
import shapely

from tmviewer.decomposition.fitting.regularity import is_simple_primitive, match_copies
from tmviewer.decomposition.grouping.patterns import find_connected_components
from tmviewer.decomposition.model import Figure, Kind, Shape
from tmviewer.imaging.curves import (
    compute_convex_hull,
    compute_diameter,
    compute_enclosed_area,
    compute_norms,
    compute_solidity,
)

# Shapes within this gap touch.
MAX_CONTACT_GAP_PX = 2.0
# A sliver's area is below this ratio to its squared size.
MAX_SLIVER_AREA_RATIO = 0.15
# A small sliver is a stroke of a drawing within this ratio to its size.
MAX_STROKE_GAP_RATIO = 0.3
# An ellipse below the first ratio is elongated. It is a detail, as is any polygon, below the second
# ratio to the size of the drawing that it touches.
MAX_ELONGATED_AREA_RATIO = 0.5
MAX_DETAIL_SIZE_RATIO = 0.5
# A shape resembles a pattern's copies within these differences in the logarithms of its size, its
# hull's area relative to its squared size, its solidity and its number of paths.
MAX_LOG_DIFFERENCES = (0.45, 0.4, 0.12, 0.4)
# Its distance from the nearest copy is at most this ratio to the pattern's step.
MAX_STEP_RATIO = 1.5
IRREGULAR_KINDS = (Kind.POLYLINES, Kind.CONVEX_POLYGON)


def to_polylines(shape: Shape) -> Shape:
    return Shape(Kind.POLYLINES, shape.curves)


def compute_area_ratio(shape: Shape) -> float:
    """Return the area of `shape` relative to its squared size."""
    return compute_enclosed_area(shape.curves[0]) / (compute_diameter(shape.points) ** 2 + 1)


def demote_attached_primitives(figures: Sequence[Figure]) -> list[Figure]:
    """Convert slivers, irregular polygons and details that touch a larger drawing to polylines."""
    drawings = [figure for figure in figures if figure.kind is Kind.POLYLINES]
    shapes = [figure.shapes[0] for figure in figures]
    is_single = np.array([len(f.shapes) == 1 and f.kind is not Kind.POLYLINES for f in figures])
    attached = [i for i in np.flatnonzero(is_single).tolist() if _is_attached(shapes[i], drawings)]
    if not attached:
        return list(figures)
    # Twins are read alike, even if only one of them touches the drawing.
    is_demoted = is_single & match_copies(shapes)[attached].any(axis=0)
    return [
        Figure(Kind.POLYLINES, (to_polylines(shape),)) if demoted else figure
        for figure, shape, demoted in zip(figures, shapes, is_demoted, strict=True)
    ]


def _is_attached(shape: Shape, drawings: Sequence[Figure]) -> bool:
    size, area_ratio = compute_diameter(shape.points), compute_area_ratio(shape)
    if area_ratio < MAX_SLIVER_AREA_RATIO:
        if _is_near(shape, drawings, size / MAX_DETAIL_SIZE_RATIO, MAX_STROKE_GAP_RATIO * size):
            return True
        min_size = size / 2
    elif not is_simple_primitive(shape):
        min_size = size
    elif shape.kind is not Kind.ELLIPSE or area_ratio < MAX_ELONGATED_AREA_RATIO:
        min_size = size / MAX_DETAIL_SIZE_RATIO
    else:
        return False
    return _is_near(shape, drawings, min_size, MAX_CONTACT_GAP_PX)


def _is_near(shape: Shape, drawings: Sequence[Figure], min_size: float, max_gap: float) -> bool:
    """Return whether one of `drawings` that exceeds `min_size` is within `max_gap` of `shape`."""
    larger = (drawing for drawing in drawings if compute_diameter(drawing.points) > min_size)
    curves = [curve for drawing in larger for shape in drawing.shapes for curve in shape.curves]
    return bool(curves) and bool(
        shapely.dwithin(
            shapely.MultiLineString(curves), shapely.LineString(shape.curves[0]), max_gap
        )
    )


def absorb_near_copies(figures: Sequence[Figure]) -> list[Figure]:
    """Merge each pattern with the similar shapes among its copies, such as other leaves."""
    if all(figure.count == 1 for figure in figures):
        return list(figures)
    similar = np.eye(len(figures), dtype=bool)
    measures = np.log([np.mean([*map(_measure_shape, f.shapes)], axis=0) for f in figures])
    centres = [np.array([shape.centre for shape in figure.shapes]) for figure in figures]
    for index, pattern in enumerate(figures):
        if pattern.count == 1 or pattern.layers > 1:
            continue
        steps = np.sort(compute_norms(centres[index][:, None] - centres[index]), axis=1)[:, 1]
        differences = abs(measures - measures[index])
        is_close = (differences < MAX_LOG_DIFFERENCES).all(axis=1)
        for other in np.flatnonzero(is_close).tolist():
            kinds = pattern.kind, figures[other].kind
            distance = compute_norms(centres[index][:, None] - centres[other]).min()
            similar[index, other] |= (
                figures[other].layers == 1
                and (kinds[0] in IRREGULAR_KINDS or kinds[1] is Kind.CONVEX_POLYGON)
                and distance < MAX_STEP_RATIO * np.median(steps)
            )
    merged = []
    for group in find_connected_components(similar | similar.T):
        shapes = tuple(to_polylines(shape) for index in group for shape in figures[index].shapes)
        merged.append(Figure(Kind.POLYLINES, shapes) if len(group) > 1 else figures[group[0]])
    return merged


def _measure_shape(shape: Shape) -> tuple[float, ...]:
    """Return the measures of `shape` that `MAX_LOG_DIFFERENCES` limits."""
    size = compute_diameter(shape.points) + 1
    hull_area = compute_enclosed_area(compute_convex_hull(shape.points)) + 1
    return size, hull_area / size**2, compute_solidity(shape.curves[0]), len(shape.paths)
