"""Conversions between shapes and shapely geometries."""

import shapely
from shapely.geometry.base import BaseGeometry

from tmviewer.decomposition.fitting.primitives import fit_best_shape, fit_shape
from tmviewer.decomposition.model import Kind, Shape
from tmviewer.imaging.curves import compute_enclosed_area, is_closed
from tmviewer.runtime.arrays import Points


def to_line_geometry(path: Points) -> BaseGeometry:
    return shapely.LineString(path) if len(path) > 1 else shapely.Point(path[0])


def to_area_geometry(path: Points) -> BaseGeometry:
    """Return the area enclosed by `path`, which may self-intersect; empty if `path` is open."""
    if not is_closed(path):
        return shapely.Polygon()
    return shapely.make_valid(shapely.Polygon(path), method="structure", keep_collapsed=False)


def compute_silhouette(shape: Shape) -> BaseGeometry:
    """Return the union of the areas that `shape` encloses, holes included, and its open lines."""
    areas = [(to_area_geometry(curve), curve) for curve in shape.curves]
    return shapely.union_all(
        [to_line_geometry(curve) if area.is_empty else area for area, curve in areas]
    )


def to_hull_geometry(points: Points) -> BaseGeometry:
    return shapely.convex_hull(to_line_geometry(points))


def extract_paths(geometry: BaseGeometry) -> list[Points]:
    """Return the polygon rings and the lines of `geometry`."""
    parts = shapely.get_parts(geometry)
    lines = [part for part in parts if isinstance(part, shapely.LineString)]
    paths = [shapely.get_coordinates(line) for line in (*shapely.get_rings(parts), *lines)]
    return [path for path in paths if len(path) > 1]


def sort_outermost_first(paths: list[Points]) -> list[Points]:
    return sorted(paths, key=compute_enclosed_area, reverse=True)


def create_shape_from_paths(paths: list[Points]) -> Shape:
    """Return the primitive that fits `paths`, or else `paths` as polylines."""
    return fit_best_shape(sort_outermost_first(paths))


def fit_outline(kind: Kind, outline: Points) -> Shape:
    """Fit a shape of `kind` to the closed `outline`, restoring rounded corners if possible."""
    recognised = fit_best_shape([outline])
    return recognised if recognised.kind is kind else fit_shape(kind, outline)


def compute_iou(first: BaseGeometry, second: BaseGeometry) -> float:
    """Return the intersection over union of two areas."""
    intersection_area = shapely.area(shapely.intersection(first, second))
    return (
        float(intersection_area / (shapely.area(first) + shapely.area(second) - intersection_area))
        if intersection_area
        else 0.0
    )
