"""Distances of points from a primitive, and their minimisation.

Polygons are convex and clockwise.
"""

import math

import numpy as np

from tmviewer.runtime.arrays import (
    FloatArray,
    IntArray,
    Points,
    compile_inner_kernel,
    compile_kernel,
    declare_signature,
)


@declare_signature((np.float64, 2), (np.float64, 2))
@compile_kernel
def compute_ellipse_residual(box: Points, points: Points) -> float:
    """Return the first-order RMS distance of `points` from the ellipse inscribed in `box`."""
    ax, ay = (box[1, 0] - box[0, 0]) / 2, (box[1, 1] - box[0, 1]) / 2
    bx, by = (box[3, 0] - box[0, 0]) / 2, (box[3, 1] - box[0, 1]) / 2
    a, b = ax * ax + ay * ay, bx * bx + by * by
    total = 0.0
    for index in range(len(points)):
        x, y = points[index, 0] - box[0, 0] - ax - bx, points[index, 1] - box[0, 1] - ay - by
        u, v = (x * ax + y * ay) / a, (x * bx + y * by) / b
        radius = math.sqrt(u * u + v * v)
        total += ((radius - 1) * radius) ** 2 / (u * u / a + v * v / b + 1e-12)
    return math.sqrt(total / len(points))


@declare_signature((np.float64, 2))
@compile_kernel
def solve_circle(points: Points) -> tuple[float, float, float]:
    """Return the x, y and radius of the circle that fits `points` by algebraic least squares."""
    mean_x = mean_y = xx = xy = yy = moment_x = moment_y = 0.0
    for index in range(len(points)):
        mean_x, mean_y = mean_x + points[index, 0], mean_y + points[index, 1]
    mean_x, mean_y = mean_x / len(points), mean_y / len(points)
    for index in range(len(points)):
        x, y = points[index, 0] - mean_x, points[index, 1] - mean_y
        xx, xy, yy = xx + x * x, xy + x * y, yy + y * y
        moment_x, moment_y = moment_x + x * (x * x + y * y), moment_y + y * (x * x + y * y)
    # The ridge term keeps the circle of collinear points finite.
    determinant = xx * yy - xy * xy + 1e-12 * (xx + yy + 1) ** 2
    x = (moment_x * yy - moment_y * xy) / determinant / 2
    y = (moment_y * xx - moment_x * xy) / determinant / 2
    return mean_x + x, mean_y + y, math.sqrt((xx + yy) / len(points) + x * x + y * y + 1e-18)


@declare_signature((np.float64, 2), (np.float64, 2), (np.float64, 2))
@compile_kernel
def find_nearest_tangents(
    tangent_points: Points, normals: Points, coordinates: FloatArray
) -> tuple[FloatArray, IntArray]:
    """Return each point's maximum signed distance from the tangents, and that tangent's index.

    `coordinates` is (2, n), so that the inner loop vectorises.
    """
    count = coordinates.shape[1]
    distances, nearest = np.empty(count), np.empty(count, np.int64)
    for index in range(count):
        distances[index], nearest[index] = -np.inf, 0
    for tangent in range(len(normals)):
        x, y = normals[tangent, 0], normals[tangent, 1]
        offset = x * tangent_points[tangent, 0] + y * tangent_points[tangent, 1]
        for index in range(count):
            distance = x * coordinates[0, index] + y * coordinates[1, index] - offset
            is_nearer = distance > distances[index]
            nearest[index] = tangent if is_nearer else nearest[index]
            distances[index] = distance if is_nearer else distances[index]
    return distances, nearest


@compile_inner_kernel
def _compute_sides(corners: Points) -> FloatArray:
    """Return one row per side: normal x, normal y, offset along the normal, and length."""
    sides = np.empty((len(corners), 4))
    for side in range(len(corners)):
        x, y = corners[side, 0], corners[side, 1]
        dx, dy = corners[side + 1 - len(corners), 0] - x, corners[side + 1 - len(corners), 1] - y
        length = math.hypot(dx, dy) + 1e-12
        sides[side, 0], sides[side, 1] = dy / length, -dx / length
        sides[side, 2], sides[side, 3] = (x * dy - y * dx) / length, length
    return sides


@compile_inner_kernel
def _find_nearest_side(
    corners: Points, sides: FloatArray, x: float, y: float
) -> tuple[int, float, float]:
    """Return the side with maximum signed distance to (x, y), that distance, and the offset along
    it.
    """
    nearest, distance = 0, -np.inf
    for side in range(len(sides)):
        side_distance = x * sides[side, 0] + y * sides[side, 1] - sides[side, 2]
        if side_distance > distance:
            nearest, distance = side, side_distance
    x, y = x - corners[nearest, 0], y - corners[nearest, 1]
    return nearest, distance, y * sides[nearest, 0] - x * sides[nearest, 1]


@compile_inner_kernel
def _compute_tangent_length(sides: FloatArray, corner: int) -> float:
    """Return the length that rounding `corner` to radius 1 removes from each adjacent side."""
    cosine = sides[corner - 1, 0] * sides[corner, 0] + sides[corner - 1, 1] * sides[corner, 1]
    return math.sqrt(max(1 - cosine, 0) / max(1 + cosine, 1e-6))


@declare_signature((np.float64, 2), float, (np.float64, 2))
@compile_kernel
def compute_polygon_residual(corners: Points, radius: float, points: Points) -> float:
    """Return the RMS distance of `points` from a polygon with `corners` rounded to `radius`."""
    sides = _compute_sides(corners)
    total = 0.0
    for index in range(len(points)):
        side, distance, along = _find_nearest_side(
            corners, sides, points[index, 0], points[index, 1]
        )
        if radius:
            before = radius * _compute_tangent_length(sides, side) - along
            after = (
                radius * _compute_tangent_length(sides, (side + 1) % len(sides))
                + along
                - sides[side, 3]
            )
            if max(before, after) > 0:
                distance = math.hypot(max(before, after), distance + radius) - radius
        total += distance * distance
    return math.sqrt(total / len(points))


@declare_signature((np.float64, 2), (np.float64, 2))
@compile_kernel
def refine_polygon(corners: Points, points: Points) -> tuple[Points, float, float]:
    """Translate each side of a polygon onto the `points` near its midpoint.

    Returns the corners; the median corner radius, estimated from the corners' distances to
    `points`; and the fraction of the perimeter that this rounding removes.
    """
    count, sides = len(corners), _compute_sides(corners)
    sums = np.zeros((count, 2))
    for index in range(len(points)):
        side, distance, along = _find_nearest_side(
            corners, sides, points[index, 0], points[index, 1]
        )
        if abs(along / sides[side, 3] - 0.5) < 0.25 and distance > -3:
            sums[side, 0] += distance
            sums[side, 1] += 1
    refined, radii = corners.copy(), np.empty(count)
    max_radius, rounded_length, length = np.inf, 0.0, 0.0
    for corner in range(count):
        sine = sides[corner - 1, 0] * sides[corner, 1] - sides[corner - 1, 1] * sides[corner, 0]
        if sine > 0.05:
            first, second = (
                sums[corner - 1, 0] / max(sums[corner - 1, 1], 1),
                sums[corner, 0] / max(sums[corner, 1], 1),
            )
            refined[corner, 0] += (first * sides[corner, 1] - second * sides[corner - 1, 1]) / sine
            refined[corner, 1] += (second * sides[corner - 1, 0] - first * sides[corner, 0]) / sine
        gap = np.inf
        for index in range(len(points)):
            gap = min(
                gap,
                (points[index, 0] - refined[corner, 0]) ** 2
                + (points[index, 1] - refined[corner, 1]) ** 2,
            )
        tangent_length = _compute_tangent_length(sides, corner)
        radii[corner] = math.sqrt(gap) / (math.hypot(1, tangent_length) - 1 + 1e-6)
        max_radius = min(
            max_radius,
            sides[corner, 3]
            / (tangent_length + _compute_tangent_length(sides, (corner + 1) % count) + 1e-6),
        )
        rounded_length, length = rounded_length + 2 * tangent_length, length + sides[corner, 3]
    median = np.inf  # The lower median of `radii`.
    for corner in range(count):
        rank = 0
        for other in range(count):
            rank += radii[other] <= radii[corner]
        if rank > (count - 1) // 2:
            median = min(median, radii[corner])
    radius = min(median, max_radius)
    return refined, radius, radius * rounded_length / length
