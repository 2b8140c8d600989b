"""Create, move, resize, rotate, duplicate and delete shapes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from tmviewer.decomposition.edits.draft import Draft, create_figure
from tmviewer.decomposition.edits.geometry import to_hull_geometry
from tmviewer.decomposition.fitting.primitives import fit_shape
from tmviewer.decomposition.model import Kind, Shape
from tmviewer.imaging.curves import close_ring
from tmviewer.runtime.arrays import FloatArray, Points

# Coordinates of a box's eight handles along its first and last side.
HANDLE_POSITIONS = np.array(
    [[0, 0], [0.5, 0], [1, 0], [1, 0.5], [1, 1], [0.5, 1], [0, 1], [0, 0.5]]
)
# Prevents a drag from collapsing a box to zero size, which could not be enlarged again.
MIN_SCALE_FACTOR = 0.02
_BOX_KINDS = (Kind.ELLIPSE, Kind.RECTANGLE)


def create_box(corner: Points, opposite: Points) -> Points:
    """Return the corners of an axis-aligned box, clockwise from the top left."""
    low, high = np.minimum(corner, opposite), np.maximum(corner, opposite)
    return np.asarray(low + HANDLE_POSITIONS[::2] * (high - low))


def create_shape_in_box(kind: Kind, start: Points, end: Points) -> Shape:
    """Return the shape of `kind` spanning `start` to `end`.

    A triangle's apex is level with `start`.
    """
    if kind is Kind.TRIANGLE:
        apex = [(start[0] + end[0]) / 2, start[1]]
        return Shape(kind, (np.array([apex, end, [start[0], end[1]]]),))
    return Shape(kind, (create_box(start, end),))


def create_polygon(corners: Points) -> Shape:
    """Return a triangle or a convex polygon; a closed polyline if `corners` form neither."""
    outline = shapely.Polygon(corners)
    if not outline.is_valid or outline.area < shapely.area(to_hull_geometry(corners)) * (1 - 1e-6):
        return Shape(Kind.POLYLINES, (close_ring(corners),))
    return Shape(Kind.TRIANGLE if len(corners) == 3 else Kind.CONVEX_POLYGON, (corners,))


def add_shape(draft: Draft, shape: Shape) -> Draft:
    """Add `shape` as a new figure, or select it if an equal shape exists."""
    if shape in draft.decomposition.shapes:
        return draft.with_selection(frozenset([draft.decomposition.shapes.index(shape)]))
    return draft.add_figures([create_figure([shape])])


def delete_selection(draft: Draft) -> Draft:
    return draft.map_selected_figures(lambda _: [])


def duplicate_selection(draft: Draft, offset: Points) -> Draft:
    matrix = create_translation(offset)
    return draft.add_figures(
        [
            replace(part, shapes=tuple(shape.apply_affine(matrix) for shape in part.shapes))
            for part in draft.figures
        ]
    )


def transform_selection(draft: Draft, matrix: FloatArray) -> Draft:
    """Apply the affine `matrix`, (2, 3), to the selection."""
    return draft.with_shapes(
        {i: remove_shear(shape.apply_affine(matrix)) for i, shape in draft.shapes.items()}
    )


def remove_shear(shape: Shape) -> Shape:
    """Refit a sheared ellipse or rectangle so that its axes are perpendicular."""
    if shape.kind not in _BOX_KINDS:
        return shape
    first, last = _get_side_vectors(shape.paths[0])
    skewed = abs(first @ last) > 1e-4 * np.linalg.norm(first) * np.linalg.norm(last)
    return fit_shape(shape.kind, shape.points) if skewed else shape


def compute_selection_box(shapes: Sequence[Shape], min_side: float) -> Points:
    """Return the box for the handles of `shapes`, oriented like a single ellipse or rectangle."""
    if len(shapes) == 1 and shapes[0].kind in _BOX_KINDS:
        corners = shapes[0].paths[0]
        if np.linalg.norm(_get_side_vectors(corners), axis=1).min() >= min_side:
            return corners
    points = np.concatenate([shape.points for shape in shapes])
    margin = np.maximum(min_side - np.ptp(points, axis=0), 0) / 2
    return create_box(points.min(axis=0) - margin, points.max(axis=0) + margin)


def compute_handle_positions(box: Points) -> Points:
    return np.asarray(box[0] + HANDLE_POSITIONS @ _get_side_vectors(box))


def create_translation(offset: Points) -> FloatArray:
    return np.column_stack([np.eye(2), offset])


def create_resize_matrix(
    box: Points, handle: int, target: Points, *, keep_aspect_ratio: bool, centred: bool
) -> FloatArray:
    """Return the matrix that moves `handle` of `box` to `target`, about the opposite handle or
    centre.
    """
    sides = _get_side_vectors(box).T
    anchor = np.array([0.5, 0.5]) if centred else 1 - HANDLE_POSITIONS[handle]
    before, after = (
        HANDLE_POSITIONS[handle] - anchor,
        np.linalg.solve(sides, target - box[0]) - anchor,
    )
    scale = np.divide(after, before, out=np.ones(2), where=before != 0)
    if keep_aspect_ratio:
        scale[:] = scale[before != 0].mean()
    scale = np.copysign(np.maximum(np.abs(scale), MIN_SCALE_FACTOR), scale)
    return _create_centred_matrix(
        box[0] + sides @ anchor, sides @ np.diag(scale) @ np.linalg.inv(sides)
    )


def create_rotation(centre: Points, start: Points, end: Points, step: float = 0.0) -> FloatArray:
    """Return the rotation about `centre` from `start` to `end`, rounded to `step` radians if
    nonzero.
    """
    angle = np.arctan2(*(end - centre)[::-1]) - np.arctan2(*(start - centre)[::-1])
    angle = round(angle / step) * step if step else angle
    cos, sin = np.cos(angle), np.sin(angle)
    return _create_centred_matrix(centre, np.array([[cos, -sin], [sin, cos]]))


def _create_centred_matrix(centre: Points, linear: FloatArray) -> FloatArray:
    return np.column_stack([linear, centre - linear @ centre])


def _get_side_vectors(box: Points) -> Points:
    return np.asarray(box[[1, 3]] - box[0])
