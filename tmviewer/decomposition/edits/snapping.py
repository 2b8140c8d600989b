"""Snap an approximate shape to the boundaries of the ink."""

from collections.abc import Iterator

import numpy as np
import shapely

from tmviewer.decomposition.edits.geometry import (
    compute_iou,
    fit_outline,
    sort_outermost_first,
    to_area_geometry,
)
from tmviewer.decomposition.edits.transforms import create_polygon, remove_shear
from tmviewer.decomposition.model import Kind, Shape
from tmviewer.imaging.curves import (
    close_ring,
    compute_norms,
    compute_outward_normals,
    compute_perimeter,
    is_closed,
    resample_ring,
    shift_ring,
)
from tmviewer.imaging.ink import Ink
from tmviewer.runtime.arrays import FloatArray, IntArray, Points

# The snap radius in each iteration, relative to the shape's size.
SNAP_RADIUS_RATIOS = np.geomspace(0.2, 0.015, 12)
# Maximum distance of a clicked corner from the ink, and of a line from its boundary.
CORNER_SNAP_RADIUS_PX = 9
BOUNDARY_TOLERANCE_PX = 1.5
# Minimum intersection over union of the snapped and the drawn shape.
MIN_IOU = 0.55
# Minimum fraction of a snapped outline on a boundary. The rest is occluded or rounded.
MIN_SUPPORT_FRACTION = 0.3
SAMPLE_COUNT = 96
# An even power of the cosine: ink at 15° to the outline has half the weight.
ALIGNMENT_EXPONENT = 20


class _PointIndex:
    """A spatial index of points."""

    def __init__(self, points: Points) -> None:
        self.points = points
        self._tree = shapely.STRtree(np.asarray(shapely.points(points)))

    def find_nearest(self, others: Points) -> tuple[FloatArray, IntArray]:
        """Return the distance and index of the nearest point to each of `others`."""
        indices = self._tree.nearest(np.asarray(shapely.points(others)))
        return compute_norms(self.points[indices] - others), indices


class Boundaries:
    """The boundary curves of a mark's ink in the original's pixels, indexed for snapping."""

    def __init__(self, ink: Ink) -> None:
        self.curves = sort_outermost_first([ink.picture.to_original(curve) for curve in ink.curves])
        self._pixel_scale = ink.picture.scale
        self._areas = [to_area_geometry(curve) for curve in self.curves]
        self._corners = _PointIndex(np.concatenate(self.curves))
        rings = [
            resample_ring(c, int(compute_perimeter(c) / self._pixel_scale) + 3) for c in self.curves
        ]
        self._lines = _PointIndex(np.concatenate(rings))
        self._normals = np.concatenate([_compute_ring_normals(ring) for ring in rings])

    def find_outline(self, shape: Shape) -> Points | None:
        """Return the closed boundary that best matches `shape`, or None."""
        area = to_area_geometry(shape.curves[0])
        sizes = shapely.area(self._areas)
        similar_size = np.minimum(sizes, area.area) > MIN_IOU * np.maximum(sizes, area.area)
        scored = [
            (compute_iou(area, self._areas[index]), index) for index in np.flatnonzero(similar_size)
        ]
        best, index = max(scored, default=(0, 0))
        return self.curves[index] if best > MIN_IOU else None

    def snap_shape(self, shape: Shape) -> Shape:
        """Return a shape of the same kind fitted to nearby ink, or `shape` if there is none."""
        if shape.kind is Kind.POLYLINES:
            return Shape(shape.kind, tuple(self._snap_path(path) for path in shape.paths))
        drawn_area = to_area_geometry(shape.curves[0])
        best, best_score = shape, 0.0
        for candidate in self._iter_candidates(shape):
            support = self._compute_support(candidate)
            iou = compute_iou(drawn_area, to_area_geometry(candidate.curves[0]))
            if support >= MIN_SUPPORT_FRACTION and iou >= MIN_IOU and support + iou > best_score:
                best, best_score = candidate, support + iou
        return best

    def _iter_candidates(self, shape: Shape) -> Iterator[Shape]:
        if (outline := self.find_outline(shape)) is not None:
            yield fit_outline(shape.kind, outline)
        if shape.kind is Kind.CONVEX_POLYGON:
            yield create_polygon(self._snap_path(shape.paths[0]))
        # Fit to a partial boundary: the shape touches another or is partly occluded.
        for radius_ratio in SNAP_RADIUS_RATIOS:
            shape = remove_shear(
                shape.apply_affine(self._compute_alignment_step(shape, radius_ratio))
            )
        yield shape

    def _compute_alignment_step(self, shape: Shape, radius_ratio: float) -> FloatArray:
        """Return the affine matrix that best moves the outline, along its normals, onto the nearest
        ink.
        """
        samples = resample_ring(shape.points, SAMPLE_COUNT)
        centre, size = samples.mean(axis=0), np.ptp(samples, axis=0).mean() or 1
        normals = _compute_ring_normals(samples)
        distances, nearest = self._lines.find_nearest(samples)
        gaps = ((self._lines.points[nearest] - samples) * normals).sum(axis=1)
        weights = np.exp(-((distances / max(radius_ratio * size, self._pixel_scale)) ** 2))
        # Downweight ink with a different direction, as in a rounded corner.
        weights *= (self._normals[nearest] * normals).sum(axis=1) ** ALIGNMENT_EXPONENT
        coordinates = np.column_stack([(samples - centre) / size, np.ones(SAMPLE_COUNT)])
        design = (normals[:, :, None] * coordinates[:, None, :]).reshape(SAMPLE_COUNT, 6)
        # Damping fixes the unconstrained parameters, such as a circle's rotation.
        normal = design.T * weights @ design + 0.05 * np.eye(6)
        update = np.linalg.solve(normal, design.T @ (weights * gaps)).reshape(2, 3)
        linear = update[:, :2] / size
        return np.column_stack([np.eye(2) + linear, update[:, 2] - linear @ centre])

    def _compute_support(self, shape: Shape) -> float:
        return float(
            np.mean(
                self._lines.find_nearest(resample_ring(shape.points, SAMPLE_COUNT))[0]
                <= BOUNDARY_TOLERANCE_PX * self._pixel_scale
            )
        )

    def _snap_path(self, path: Points) -> Points:
        """Snap each point of `path` to the nearest ink corner, or else to the nearest boundary."""
        points = (path[:-1] if is_closed(path) else path).copy()
        for point_index, radius in (
            (self._lines, CORNER_SNAP_RADIUS_PX),
            (self._corners, CORNER_SNAP_RADIUS_PX / 2),
        ):
            distances, nearest = point_index.find_nearest(points)
            near = distances <= radius * self._pixel_scale
            points[near] = point_index.points[nearest[near]]
        if len(np.unique(points, axis=0)) < min(len(points), 3):
            return path
        return close_ring(points) if is_closed(path) else points


def _compute_ring_normals(ring: Points) -> Points:
    return compute_outward_normals(shift_ring(ring) - shift_ring(ring, -1))
