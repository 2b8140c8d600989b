"""Select the shapes that an office would code, and name their geometrical families."""

import numpy as np

from tmviewer.decomposition.fitting.primitives import MAX_POLYGON_SIDES, fit_circle
from tmviewer.decomposition.model import Decomposition, Figure, Kind, Role, Shape
from tmviewer.imaging.curves import (
    compute_diameter,
    compute_enclosed_area,
    compute_norms,
    shift_ring,
)
from tmviewer.runtime.arrays import Points

MAX_CODED_SHAPES = 12
# Minimum size of a coded shape, relative to all of the mark's devices: for a figure of its own,
# for a copy in a pattern, and for a primitive that is part of a freeform drawing.
MIN_FIGURE_SIZE_RATIO = 0.2
MIN_COPY_SIZE_RATIO = 0.1
MIN_PART_SIZE_RATIO = 0.85
# Minimum size of a coded figure, relative to the whole mark with its words.
MIN_MARK_SIZE_RATIO = 0.15
# Below this ratio of area to squared size, a shape is a line or a band (division 26.11).
MIN_AREA_RATIO = 0.12
# An ellipse is a circle when its minor axis is at least this fraction of its major axis.
MIN_CIRCLE_AXIS_RATIO = 0.9
# Maximum ratio of a polygon's longest side to its shortest. A convex curve, such as a leaf, has
# very unequal sides once it is simplified.
MAX_POLYGON_SIDE_RATIO = 1.6
# An arc has at least this many vertices, within this fraction of the shape's size from a circle.
MIN_ARC_VERTICES = 5
MAX_ARC_RESIDUAL_RATIO = 0.008
# A straight side of a segment or a sector has at least this ratio to the sides along its arc.
MIN_CHORD_RATIO = 1.8


def select_salient_shapes(decomposition: Decomposition) -> dict[Shape, float]:
    """Return the diameters of the shapes that are large enough to code, in descending order."""
    figures = [figure for figure in decomposition.figures if figure.role is not Role.WORDS]
    if not figures:
        return {}
    device_size, mark_size = (
        compute_diameter(np.concatenate([figure.points for figure in group]))
        for group in (figures, decomposition.figures)
    )
    sizes = {
        shape: size
        for figure in figures
        if compute_diameter(figure.points) >= MIN_MARK_SIZE_RATIO * mark_size
        for shape in figure.shapes
        if (size := compute_diameter(shape.points)) >= _get_min_ratio(figure, shape) * device_size
    }
    return dict(sorted(sizes.items(), key=lambda item: -item[1])[:MAX_CODED_SHAPES])


def _get_min_ratio(figure: Figure, shape: Shape) -> float:
    if figure.count > 1:
        return MIN_COPY_SIZE_RATIO
    is_drawing = any(member.kind is Kind.POLYLINES for member in figure.shapes)
    is_part = is_drawing and shape.kind is not Kind.POLYLINES
    return MIN_PART_SIZE_RATIO if is_part else MIN_FIGURE_SIZE_RATIO


def classify_shape(shape: Shape) -> tuple[str, ...]:
    """Return the family of `shape`, followed by its more specific name, if any."""
    corners, outline = shape.paths[0], shape.curves[0]
    if (
        shape.kind is Kind.POLYLINES
        or compute_enclosed_area(outline) < MIN_AREA_RATIO * compute_diameter(outline) ** 2
    ):
        return ("other",)
    sides = compute_norms(shift_ring(corners) - corners)
    if shape.kind is Kind.ELLIPSE:
        return (
            "round",
            "circle" if sides.min() >= MIN_CIRCLE_AXIS_RATIO * sides.max() else "ellipse",
        )
    if len(corners) <= 4:
        return ("triangle" if len(corners) == 3 else "quadrilateral",)
    if len(corners) <= MAX_POLYGON_SIDES and sides.max() < MAX_POLYGON_SIDE_RATIO * sides.min():
        return ("polygon",)
    return ("segment" if _is_segment_or_sector(corners) else "other",)


def _is_segment_or_sector(corners: Points) -> bool:
    """Return whether the convex polygon `corners` is an arc closed by a chord or by two radii."""
    sides = compute_norms(shift_ring(corners) - corners)
    is_straight = sides > MIN_CHORD_RATIO * np.median(sides)
    is_apex = is_straight & np.roll(is_straight, 1)
    arc = corners[~is_apex]
    if is_straight.sum() != 1 + is_apex.sum() or is_apex.sum() > 1 or len(arc) < MIN_ARC_VERTICES:
        return False
    circle, size = fit_circle(arc), compute_diameter(corners)
    is_centred = compute_norms(corners[is_apex] - circle.shape.centre) < 0.15 * size
    return bool(circle.compute_residual(arc) < MAX_ARC_RESIDUAL_RATIO * size and is_centred.all())
