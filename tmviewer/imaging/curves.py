"""Boundary curves of masks, and geometric measurements of curves."""

__lazy_modules__ = ["tmviewer.imaging.curve_kernels"]

from collections.abc import Sequence
from itertools import accumulate

import cv2
import numpy as np
from numpy.typing import NDArray

import tmviewer.imaging.curve_kernels as kernels
from tmviewer.runtime.arrays import FloatArray, IntArray, Pixels, Points


def simplify_curve(curve: Points, tolerance: float) -> Points:
    """Simplify `curve` with Douglas-Peucker. A closed curve still ends on its first point."""
    if is_closed(curve):
        return simplify_ring(curve[:-1], tolerance)
    return cv2.approxPolyDP(curve.astype(np.float32), tolerance, False)[:, 0].astype(np.float64)


def simplify_ring(ring: Points, tolerance: float) -> Points:
    """Simplify `ring` with Douglas-Peucker, to a curve that ends on its first point."""
    vertices = cv2.approxPolyDP(ring.astype(np.float32), tolerance, True)[:, 0]
    return np.concatenate([vertices, vertices[:1]], dtype=np.float64)


def is_closed(curve: Points) -> bool:
    return len(curve) > 3 and bool(curve[0].tolist() == curve[-1].tolist())


def close_ring(ring: Points) -> Points:
    """Return `ring` with its first point repeated at the end."""
    return np.concatenate([ring, ring[:1]])


def dilate_mask(mask: Pixels, radius: float) -> Pixels:
    """Dilate `mask` by `radius` pixels."""
    return np.asarray(cv2.dilate(mask, create_disc_kernel(2 * radius + 1)), np.uint8)


def create_disc_kernel(diameter: float) -> Pixels:
    side = max(3, int(diameter) // 2 * 2 + 1)
    return np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side)), np.uint8)


def find_rings(mask: Pixels, min_area: float) -> list[list[Points]]:
    """Return, per connected component of `mask`, its outline and then its holes, all clockwise."""
    contours, hierarchy = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    components: dict[int, list[Points]] = {}
    for index, contour in enumerate(contours):
        area, parent = cv2.contourArea(contour, oriented=True), int(hierarchy[0, index, 3])
        if abs(area) >= min_area and (parent < 0 or parent in components):
            ring = contour[:: 1 if area > 0 else -1, 0].astype(np.float64)
            components.setdefault(index if parent < 0 else parent, []).append(ring)
    return list(components.values())


def get_pixels(image: Pixels | IntArray, points: Points) -> IntArray:
    """Return the values of `image` at `points` (..., 2), clamped to its border."""
    indices = (points + 0.5).astype(int)
    rows_and_columns = indices[..., 1], indices[..., 0]
    return np.asarray(image.take(np.ravel_multi_index(rows_and_columns, image.shape, "clip")))


def shift_ring[Item: np.generic](ring: NDArray[Item], steps: int = 1) -> NDArray[Item]:
    """Shift `ring` cyclically so that row i holds point i + `steps`."""
    steps %= len(ring)
    return np.concatenate([ring[steps:], ring[:steps]])


def compute_norms(vectors: Points) -> FloatArray:
    x, y = vectors[..., 0], vectors[..., 1]
    # `hypot` is faster only for the shortest arrays.
    return np.asarray(np.hypot(x, y) if x.size < 100 else np.sqrt(x * x + y * y))


def compute_perimeter(ring: Points) -> float:
    return float(cv2.arcLength(ring.astype(np.float32), closed=True))


def compute_enclosed_area(ring: Points) -> float:
    return float(cv2.contourArea(ring.astype(np.float32)))


def compute_diameter(points: Points) -> float:
    """Return the diameter of the minimum enclosing circle of `points` (rotation-invariant)."""
    return 2 * float(cv2.minEnclosingCircle(points.astype(np.float32))[1])


def has_diameter(points: Points, min_diameter: float) -> bool:
    """Return whether `compute_diameter` is at least `min_diameter`; a sample often shows it."""
    return any(
        compute_diameter(each) >= min_diameter for each in (sample_points(points, 8), points)
    )


def compute_bounding_boxes(curves: Sequence[FloatArray]) -> tuple[Points, Points]:
    """Return the top left and bottom right corners of each curve's bounding box."""
    points, starts = np.concatenate(curves), [0, *accumulate(map(len, curves[:-1]))]
    return np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)


def compute_convex_hull(points: Points) -> Points:
    """Return the vertices of the convex hull of `points`, clockwise in screen coordinates."""
    return cv2.convexHull(points.astype(np.float32)).reshape(-1, 2).astype(np.float64)


def compute_solidity(ring: Points) -> float:
    """Return the area inside `ring` relative to the area of its convex hull."""
    return (compute_enclosed_area(ring) + 1) / (
        compute_enclosed_area(compute_convex_hull(ring)) + 1
    )


def compute_outward_normals(tangents: Points) -> Points:
    """Return unit vectors perpendicular to `tangents`, pointing out of a clockwise ring."""
    return kernels.compute_outward_normals(_to_kernel_array(tangents))


def compute_ring_tangents(rings: Sequence[Points], steps: int) -> Points:
    """Return, per point of `rings`, the vector from `steps` points before it to `steps` after."""
    ends = np.array(list(accumulate(map(len, rings))))
    return kernels.compute_ring_tangents(np.concatenate(rings), ends, steps)


def resample_ring(ring: Points, count: int) -> Points:
    """Return `count` points evenly spaced along `ring`."""
    return kernels.resample_ring(_to_kernel_array(ring), count)


def sample_points(points: Points, max_count: int) -> Points:
    """Subsample `points` with a constant stride to at most `max_count` rows."""
    return points[:: -(-len(points) // max_count)]


def compute_nearest_distances(points: Points, others: Points) -> FloatArray:
    """Return the distance from each of `points` to the nearest of `others`."""
    return kernels.compute_nearest_distances(_to_kernel_array(points), _to_kernel_array(others))


def _to_kernel_array(points: Points) -> Points:
    """Return a copy of `points` with the type for which the kernels are compiled."""
    return np.array(points, np.float64, order="C")
