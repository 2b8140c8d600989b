"""Move, insert and remove vertices of the selected shapes."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import shapely

from tmviewer.decomposition.edits.draft import Draft
from tmviewer.decomposition.edits.transforms import create_polygon
from tmviewer.decomposition.model import Kind, Shape
from tmviewer.imaging.curves import close_ring, is_closed
from tmviewer.runtime.arrays import Points
from tmviewer.runtime.errors import UserError


class Vertex(NamedTuple):
    shape: int
    path: int
    corner: int


def iter_path_corners(draft: Draft) -> Iterator[tuple[int, int, Points]]:
    """Yield (shape index, path index, corners) for each selected path, except ellipses."""
    for index, shape in draft.shapes.items():
        if shape.kind is not Kind.ELLIPSE:
            for path_index, curve in enumerate(shape.curves):
                yield index, path_index, curve[:-1] if is_closed(curve) else curve


def get_vertex_position(draft: Draft, vertex: Vertex) -> Points:
    return np.asarray(draft.decomposition.shapes[vertex.shape].paths[vertex.path][vertex.corner])


def find_vertex_at(draft: Draft, point: Points, radius: float) -> Vertex | None:
    nearest = None
    for index, path, points in iter_path_corners(draft):
        distances = np.linalg.norm(points - point, axis=1)
        if distances.min() <= radius:
            nearest, radius = Vertex(index, path, int(distances.argmin())), distances.min()
    return nearest


def find_side_at(draft: Draft, point: Points, radius: float) -> Vertex | None:
    """Return the insertion index for a vertex on the nearest side within `radius` of `point`."""
    nearest = None
    for index, path, _ in iter_path_corners(draft):
        curve = draft.decomposition.shapes[index].curves[path]
        sides = shapely.linestrings(np.stack([curve[:-1], curve[1:]], axis=1))
        distances = np.asarray(shapely.distance(sides, shapely.Point(point)))
        if len(distances) and distances.min() <= radius:
            nearest, radius = Vertex(index, path, int(distances.argmin()) + 1), distances.min()
    return nearest


def move_vertex(draft: Draft, vertex: Vertex, target: Points) -> Draft:
    index = vertex.corner
    return _edit_path(draft, vertex, lambda old: np.vstack([old[:index], target, old[index + 1 :]]))


def insert_vertex(draft: Draft, vertex: Vertex, point: Points) -> Draft:
    return _edit_path(draft, vertex, lambda old: np.insert(old, vertex.corner, point, axis=0))


def remove_vertex(draft: Draft, vertex: Vertex) -> Draft:
    return _edit_path(draft, vertex, lambda old: np.delete(old, vertex.corner, axis=0))


def _edit_path(draft: Draft, vertex: Vertex, change: Callable[[Points], Points]) -> Draft:
    """Apply `change` to the corners of the path of `vertex`, and reclassify a primitive."""
    shape = draft.decomposition.shapes[vertex.shape]
    curve = shape.curves[vertex.path]
    is_ring = is_closed(curve)
    points = change(curve[:-1] if is_ring else curve)
    if len(points) < (3 if is_ring else 2):
        raise UserError("This outline needs all its corners. Delete the whole shape instead.")
    if shape.kind is not Kind.POLYLINES:
        return draft.with_shapes({vertex.shape: create_polygon(points)})
    paths = list(shape.paths)
    paths[vertex.path] = close_ring(points) if is_ring else points
    return draft.with_shapes({vertex.shape: Shape(Kind.POLYLINES, tuple(paths))})
