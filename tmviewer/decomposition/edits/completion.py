"""Recognise a primitive whose outline is interrupted, such as a carrier behind words."""

from collections.abc import Sequence

import numpy as np
import shapely

from tmviewer.decomposition.edits.geometry import create_shape_from_paths, to_line_geometry
from tmviewer.decomposition.model import Kind, Shape
from tmviewer.imaging.curves import (
    close_ring,
    compute_convex_hull,
    compute_diameter,
    compute_enclosed_area,
    resample_ring,
)

# The pieces must follow this fraction of the primitive's outline.
MIN_SUPPORT_FRACTION = 0.6
# They follow it within this fraction of the square root of its area.
MAX_DISTANCE_RATIO = 0.025
# With more corners than this, any convex hull is a polygon.
MAX_CORNER_COUNT = 6
SAMPLE_COUNT = 48


def complete_primitive(pieces: Sequence[Shape]) -> Shape | None:
    """Return the primitive that is the convex hull of `pieces`, if they follow its outline."""
    points = np.concatenate([piece.points for piece in pieces])
    hull = compute_convex_hull(points)
    size = compute_enclosed_area(hull) ** 0.5
    if size <= MAX_DISTANCE_RATIO * compute_diameter(points):
        return None
    lines = shapely.GeometryCollection(
        [to_line_geometry(curve) for piece in pieces for curve in piece.curves]
    )
    distances = shapely.distance(shapely.points(resample_ring(hull, SAMPLE_COUNT)), lines)
    if np.mean(distances <= MAX_DISTANCE_RATIO * size) < MIN_SUPPORT_FRACTION:
        return None
    shape = create_shape_from_paths([close_ring(hull)])
    is_primitive = shape.kind is not Kind.POLYLINES and len(shape.paths[0]) <= MAX_CORNER_COUNT
    return shape if is_primitive else None
