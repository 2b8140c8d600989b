"""Fit primitives to points and select the best one."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, combinations, pairwise, starmap

import cv2
import numpy as np

from tmviewer.decomposition.fitting.convex import ConvexPrimitive, intersect_half_planes
from tmviewer.decomposition.fitting.residuals import refine_polygon, solve_circle
from tmviewer.decomposition.model import Kind, Shape
from tmviewer.imaging.curves import (
    compute_convex_hull,
    compute_enclosed_area,
    compute_nearest_distances,
    compute_perimeter,
    resample_ring,
    sample_points,
    shift_ring,
    simplify_ring,
)
from tmviewer.imaging.picture import WORKING_SIDE_PX
from tmviewer.runtime.arrays import Points

# A primitive fits if its residual is within the noise plus this ratio times the root of its area.
FIT_TOLERANCE_RATIO = 0.007
# The noise of a freehand curve, relative to the root of its area.
FREEHAND_NOISE_RATIO = 0.008
# Maximum fraction of a polygon's perimeter that corner rounding may remove.
MAX_ROUNDED_FRACTION = 0.72
MAX_POLYGON_SIDES = 8
# An outline is concave if it is inside its hull by more than this multiple of the tolerance.
MAX_CONCAVITY_FACTOR = 2.2
# An ellipse narrower than both limits (pixels, and fraction of its length) is a bar.
BAR_WIDTH_LIMITS = (7.0, 0.15)
# Residual multipliers for model selection: observers prefer the three simple kinds.
RESIDUAL_WEIGHTS = {
    Kind.ELLIPSE: 1.0,
    Kind.RECTANGLE: 1.0,
    Kind.TRIANGLE: 1.1,
    Kind.CONVEX_POLYGON: 1.6,
}
_UNIT_BOX = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)], float)


def fit_shape(kind: Kind, points: Points) -> Shape:
    """Fit a shape of `kind` to `points`, which may be few and unordered."""
    if kind is Kind.POLYLINES:
        return Shape(kind, (points,))
    corners = compute_convex_hull(points)
    fitted = None
    if compute_enclosed_area(corners) > 0:
        if kind is Kind.ELLIPSE:
            fitted = fit_ellipse(resample_ring(corners, 96))
        elif kind is Kind.TRIANGLE:
            fitted = _fit_polygon(corners, 3) or _find_largest_triangle(corners)
        elif kind is Kind.CONVEX_POLYGON:
            fitted = _simplify_polygon(corners, 0.002 * compute_perimeter(corners))
    if fitted:
        return Shape(kind, (fitted.corners,))
    box = _get_box_corners(cv2.minAreaRect(corners.astype(np.float32)))
    return Shape(kind, (box[: 3 if kind is Kind.TRIANGLE else 4],))


def fit_best_shape(curves: Sequence[Points]) -> Shape:
    """Return the primitive that fits a single closed curve; otherwise `curves` as polylines."""
    if len(curves) == 1 and (area := compute_enclosed_area(curves[0])):
        scale = WORKING_SIDE_PX / area**0.5
        if primitive := recognise_primitive(
            resample_ring(curves[0] * scale, 160), FREEHAND_NOISE_RATIO * WORKING_SIDE_PX
        ):
            return Shape(primitive.kind, (primitive.corners / scale,))
    return Shape(Kind.POLYLINES, tuple(curves))


def recognise_primitive(
    points: Points, noise: float, max_sides: int = MAX_POLYGON_SIDES
) -> ConvexPrimitive | None:
    """Return the primitive whose outline contains `points`, or None. Coverage may be partial.

    Rounded corners are restored on polygons of up to `max_sides`.
    """
    if len(points) < 6:
        return None
    corners = compute_convex_hull(points)
    area = compute_enclosed_area(corners)
    if area < 4 * noise**2:
        return None
    tolerance = noise + FIT_TOLERANCE_RATIO * area**0.5
    sample = np.ascontiguousarray(sample_points(points, 160))
    hull_polygon = _simplify_polygon(corners, noise / 2)
    # The hull follows the peaks of noisy edges, so its residual is larger.
    if hull_polygon.compute_residual(sample) > 1.5 * tolerance + noise:
        return None
    best, min_cost = None, np.inf
    for candidate in _iter_candidates(sample, corners, area, max_sides):
        residual = candidate.compute_residual(sample)
        if residual < tolerance and residual * RESIDUAL_WEIGHTS[candidate.kind] < min_cost:
            best, min_cost = candidate, residual * RESIDUAL_WEIGHTS[candidate.kind]
            if residual < 0.45 * tolerance and area > 300:
                break
    if best and best.kind is not Kind.CONVEX_POLYGON:
        return best
    if (
        hull_polygon.compute_signed_distances(sample)[0].min()
        < -MAX_CONCAVITY_FACTOR * tolerance - 2 * noise
    ):
        return None
    return best or _simplify_polygon(corners, 2 * noise + 0.004 * area**0.5)


def _iter_candidates(
    sample: Points, corners: Points, area: float, max_sides: int
) -> Iterator[ConvexPrimitive]:
    """Yield candidate primitives, simplest first."""
    yield fit_circle(sample)
    if (ellipse := fit_ellipse(sample)) and compute_enclosed_area(ellipse.corners) < 4 * area:
        width, length = sorted(starmap(math.dist, pairwise(ellipse.corners[:3].tolist())))
        if width > min(BAR_WIDTH_LIMITS[0], BAR_WIDTH_LIMITS[1] * length):
            yield ellipse
    box = ConvexPrimitive(
        Kind.RECTANGLE, _get_box_corners(cv2.minAreaRect(corners.astype(np.float32)))
    )
    for polygon in filter(None, chain([box], _iter_polygons(sample, corners, max_sides))):
        # Only the simple kinds are completed where a corner is occluded.
        min_visible_fraction = 0.93 if polygon.kind is Kind.CONVEX_POLYGON else 0.6
        if area > min_visible_fraction * compute_enclosed_area(polygon.corners):
            refined, radius, rounded_fraction = refine_polygon(polygon.corners, sample)
            yield ConvexPrimitive(polygon.kind, refined)
            if radius > 1 and rounded_fraction < MAX_ROUNDED_FRACTION:
                yield ConvexPrimitive(polygon.kind, refined, radius)


def _iter_polygons(
    sample: Points, corners: Points, max_sides: int
) -> Iterator[ConvexPrimitive | None]:
    yield _fit_polygon(corners, 3)
    if quadrilateral := _fit_polygon(corners, 4):
        # A side without points may be the chord across an occluded corner of a triangle.
        gaps = compute_nearest_distances(
            (quadrilateral.corners + shift_ring(quadrilateral.corners)) / 2, sample
        )
        if gaps.max() > 5:
            visible = np.arange(4) != gaps.argmax()
            offsets = (quadrilateral.corners * quadrilateral.normals).sum(axis=1)
            yield intersect_half_planes(
                Kind.TRIANGLE, quadrilateral.normals[visible], offsets[visible]
            )
        yield quadrilateral
    yield from (_fit_polygon(corners, sides) for sides in range(5, max_sides + 1))


def _get_box_corners(rectangle: cv2.typing.RotatedRect) -> Points:
    return np.asarray(cv2.boxPoints(rectangle), np.float64)


def create_circle(centre: Points, radius: float) -> ConvexPrimitive:
    return ConvexPrimitive(Kind.ELLIPSE, centre + radius * _UNIT_BOX)


def fit_circle(points: Points) -> ConvexPrimitive:
    """Fit a circle to `points` by algebraic least squares."""
    x, y, radius = solve_circle(np.ascontiguousarray(points))
    return create_circle(np.array([x, y]), radius)


def fit_ellipse(points: Points) -> ConvexPrimitive | None:
    corners = _get_box_corners(cv2.fitEllipseDirect(points.astype(np.float32)))
    return ConvexPrimitive(Kind.ELLIPSE, corners) if compute_enclosed_area(corners) > 0 else None


def _fit_polygon(corners: Points, sides: int) -> ConvexPrimitive | None:
    """Return a polygon with `sides` sides that encloses the convex `corners`, or None."""
    if len(corners) < sides:
        return None
    vertices = corners.astype(np.float32)
    enclosing = cv2.convexHull(cv2.approxPolyN(vertices, sides))
    # Nearly parallel sides intersect far away or not at all.
    if (
        len(enclosing) != sides
        or not 0.99 < cv2.contourArea(enclosing) / cv2.contourArea(vertices) < 2.1
    ):
        return None
    kind = Kind.TRIANGLE if sides == 3 else Kind.CONVEX_POLYGON
    return ConvexPrimitive(kind, enclosing.reshape(-1, 2).astype(np.float64))


def _find_largest_triangle(corners: Points) -> ConvexPrimitive:
    triples = combinations(sample_points(corners, 16), 3)
    return ConvexPrimitive(Kind.TRIANGLE, max(map(np.array, triples), key=compute_enclosed_area))


def _simplify_polygon(corners: Points, tolerance: float) -> ConvexPrimitive:
    vertices = simplify_ring(corners, tolerance)[:-1]
    return ConvexPrimitive(Kind.CONVEX_POLYGON, vertices if len(vertices) > 2 else corners)


def fit_regular_polygon(points: Points, normals: Points, noise: float) -> ConvexPrimitive | None:
    """Fit a regular polygon of five or more sides to the outermost `points`, or return None."""
    # The powers of the normals as complex numbers: those of a regular n-gon agree at power n.
    powers = np.ascontiguousarray(normals).view(np.complex128).ravel()
    directions, harmonics = powers, {}
    for count in range(2, MAX_POLYGON_SIDES + 1):
        powers = powers * directions
        if count > 4:
            harmonics[count] = complex(powers.sum()) / len(powers)
    sides, harmonic = max(harmonics.items(), key=lambda item: abs(item[1]))
    if abs(harmonic) < 0.45:
        return None
    side_angles = (np.angle(harmonic) + 2 * np.pi * np.arange(sides)) / sides
    side_normals = np.column_stack([np.cos(side_angles), np.sin(side_angles)])
    aligned = normals @ side_normals.T > 0.96
    visible = aligned.sum(axis=0) > 2
    if visible.sum() < 4:
        return None
    projections = np.where(aligned, points @ side_normals.T, -np.inf)[:, visible]
    outermost = projections > np.sort(projections, axis=0)[-2] - 3 * noise
    offsets = np.where(outermost, projections, 0).sum(axis=0) / outermost.sum(axis=0)
    system = np.column_stack([side_normals, np.ones(sides)])
    fitted = system @ np.linalg.lstsq(system[visible], offsets)[0]
    if abs(fitted[visible] - offsets).max() > 2.5 * noise:
        return None
    return intersect_half_planes(Kind.CONVEX_POLYGON, side_normals, fitted)
