"""Convex outlines stored as tangent lines, so that one loop measures points against any kind."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tmviewer.decomposition.fitting.residuals import (
    compute_ellipse_residual,
    compute_polygon_residual,
    find_nearest_tangents,
)
from tmviewer.decomposition.model import Kind, Shape
from tmviewer.imaging.curves import compute_outward_normals, resample_ring, shift_ring
from tmviewer.runtime.arrays import FloatArray, Points

_ANGLES = np.arange(72) * np.pi / 36
UNIT_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
"""Unit vectors at 5° intervals."""
_UNIT_TANGENTS = UNIT_DIRECTIONS[:, ::-1] * (-1, 1)


@dataclass(frozen=True, eq=False)
class ConvexPrimitive:
    """A primitive, clockwise, with the radius to which its corners are rounded."""

    kind: Kind
    corners: Points
    radius: float = 0.0

    @cached_property
    def shape(self) -> Shape:
        return Shape(self.kind, (self.corners,))

    @cached_property
    def normals(self) -> Points:
        """The outward normal of each side; for an ellipse, of its bounding box."""
        return compute_outward_normals(shift_ring(self.corners) - self.corners)

    @cached_property
    def mitres(self) -> Points:
        """The displacement of each corner when all sides move outwards by 1."""
        previous_normals = shift_ring(self.normals, -1)
        denominators = np.maximum(1 + (previous_normals * self.normals).sum(axis=1), 1e-3)
        return np.asarray((previous_normals + self.normals) / denominators[:, None])

    @cached_property
    def _tangents(self) -> tuple[Points, Points]:
        """The tangent points in order, and their normals."""
        if self.kind is Kind.ELLIPSE:
            half_axes = (self.corners[1::2] - self.corners[0]) / 2
            tangent_points = UNIT_DIRECTIONS @ half_axes + (self.corners[0] + self.corners[2]) / 2
            return tangent_points, compute_outward_normals(_UNIT_TANGENTS @ half_axes)
        if not self.radius:
            return self.corners, self.normals
        normals = np.concatenate([self.normals, UNIT_DIRECTIONS])
        normals = normals[np.argsort(np.arctan2(normals[:, 1], normals[:, 0]))]
        arc_centres = self.corners - self.radius * self.mitres
        return arc_centres[
            (normals @ arc_centres.T).argmax(axis=1)
        ] + self.radius * normals, normals

    def compute_signed_distances(self, points: Points) -> tuple[FloatArray, Points]:
        """Return the distance of `points` from the outline (negative inside), and the nearest
        normals.
        """
        distances, nearest = find_nearest_tangents(*self._tangents, points.T.copy())
        return distances, self._tangents[1].take(nearest, axis=0)

    def measure_edges(self, points: Points, normals: Points) -> tuple[FloatArray, FloatArray]:
        """Return the signed distances of `points`, and the cosines of `normals` to its own."""
        distances, products = self.compute_signed_distances(points)
        products *= normals
        return distances, products[:, 0] + products[:, 1]

    def compute_residual(self, points: Points) -> float:
        """Return the RMS distance of `points` from the outline."""
        if self.kind is Kind.ELLIPSE:
            return compute_ellipse_residual(self.corners, points)
        return compute_polygon_residual(self.corners, self.radius, points)

    @property
    def outline(self) -> Points:
        return self._tangents[0]

    def sample_outline(self, count: int, offset: float = 0.0) -> Points:
        """Return `count` evenly spaced points on the outline, moved outwards by `offset`."""
        tangent_points, normals = self._tangents
        sharp = self.kind is not Kind.ELLIPSE and not self.radius
        return resample_ring(tangent_points + offset * (self.mitres if sharp else normals), count)

    def expand_outline(self, distance: float) -> ConvexPrimitive:
        radius = max(0.0, self.radius + distance) if self.radius else 0.0
        return ConvexPrimitive(self.kind, self.corners + distance * self.mitres, radius)


def intersect_half_planes(
    kind: Kind, normals: Points, offsets: FloatArray
) -> ConvexPrimitive | None:
    """Return the polygon with clockwise sides `normals` and `offsets`; None unless adjacent sides
    meet.
    """
    previous_normals, previous_offsets = shift_ring(normals, -1), shift_ring(offsets, -1)
    sines = previous_normals[:, 0] * normals[:, 1] - previous_normals[:, 1] * normals[:, 0]
    if sines.min() < 0.05:
        return None
    cross_products = normals * previous_offsets[:, None] - previous_normals * offsets[:, None]
    return ConvexPrimitive(kind, cross_products[:, ::-1] * (1, -1) / sines[:, None])
