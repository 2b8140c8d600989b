"""Hit testing of shapes for clicks and rubber bands."""

import numpy as np
import shapely

from tmviewer.decomposition.edits.draft import Selection, iter_figure_spans
from tmviewer.decomposition.edits.geometry import (
    to_area_geometry,
    to_hull_geometry,
    to_line_geometry,
)
from tmviewer.decomposition.model import Decomposition, Kind
from tmviewer.runtime.arrays import Points

# A rubber band selects a shape despite small overhangs, such as serifs.
MIN_ENCLOSED_FRACTION = 0.85


def find_shapes_at(decomposition: Decomposition, point: Points, radius: float) -> list[int]:
    """Return the indices of the shapes at `point`, best match first.

    Shapes with a line within `radius` come first, then shapes that contain `point`, smallest first.
    A point in a gap of a word or drawing hits that figure's nearest shape.
    """
    query_point = shapely.Point(point)
    hits: list[tuple[bool, float, int]] = []
    for figure, span in iter_figure_spans(decomposition):
        hull = to_hull_geometry(figure.points)
        if shapely.distance(hull, query_point) > radius:
            continue
        distances = {}
        figure_hits = []
        for index, shape in zip(span, figure.shapes, strict=True):
            distances[index] = shapely.distance(
                [to_line_geometry(c) for c in shape.curves], query_point
            ).min()
            if distances[index] <= radius:
                figure_hits.append((False, distances[index], index))
            elif shapely.contains(inside := to_area_geometry(shape.curves[0]), query_point):
                figure_hits.append((True, shapely.area(inside), index))
        if not figure_hits and figure.kind is Kind.POLYLINES:
            figure_hits.append(
                (True, shapely.area(hull), min(distances, key=distances.__getitem__))
            )
        hits += figure_hits
    return [index for *_, index in sorted(hits)]


def is_draggable_at(decomposition: Decomposition, index: int, point: Points, radius: float) -> bool:
    """Return whether a drag from `point` moves shape `index` instead of starting a rubber band.

    A rubber band must be able to start inside a frame or between the parts of a drawing.
    """
    shape, query_point = decomposition.shapes[index], shapely.Point(point)
    if (
        shapely.distance([to_line_geometry(curve) for curve in shape.curves], query_point).min()
        <= radius
    ):
        return True
    inside = to_area_geometry(shape.curves[0])
    figure_indices = get_figure_selection(decomposition, index)
    others = [
        other.centre for i, other in enumerate(decomposition.shapes) if i not in figure_indices
    ]
    return bool(shapely.contains(inside, query_point)) and not (
        others and shapely.contains_xy(inside, np.array(others)).any()
    )


def get_figure_selection(decomposition: Decomposition, index: int) -> Selection:
    """Return the indices of all shapes in the figure that contains shape `index`."""
    return next(frozenset(span) for _, span in iter_figure_spans(decomposition) if index in span)


def find_shapes_in_box(decomposition: Decomposition, corner: Points, opposite: Points) -> Selection:
    """Return the indices of the shapes in the box from `corner` to `opposite`, regardless of
    figure.
    """
    low, high = np.minimum(corner, opposite), np.maximum(corner, opposite)
    return frozenset(
        index
        for index, shape in enumerate(decomposition.shapes)
        if ((shape.points >= low) & (shape.points <= high)).all(axis=1).mean()
        >= MIN_ENCLOSED_FRACTION
    )
