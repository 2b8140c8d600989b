"""Oriented edge points of freeform shapes, and how much of an outline they support."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from tmviewer.decomposition.fitting.convex import ConvexPrimitive
from tmviewer.decomposition.model import Shape
from tmviewer.imaging.curves import (
    compute_convex_hull,
    compute_outward_normals,
    compute_ring_tangents,
    get_pixels,
)
from tmviewer.imaging.ink import Ink
from tmviewer.runtime.arrays import BoolArray, IntArray, Pixels, Points

# Edge orientations modulo 180° are quantised to one bit each of a 16-bit mask.
ORIENTATION_COUNT = 16
# A tangent is estimated between the points this many steps before and after.
TANGENT_STEPS = 4
# Shorter region outlines are ignored.
MIN_RING_POINT_COUNT = 16
# An edge point is aligned with an outline if the cosine between their normals exceeds this.
MIN_NORMAL_COSINE = 0.93
# The number of points at which an outline is tested.
SAMPLE_COUNT = 96

_BITS = (1 << np.arange(ORIENTATION_COUNT)).astype(np.uint16)
_WIDENED_BITS = _BITS | np.roll(_BITS, 1) | np.roll(_BITS, -1)


@dataclass(frozen=True, eq=False)
class BoundaryEvidence:
    """Edge points about one pixel apart, in boundary order."""

    points: Points
    normals: Points
    image_shape: tuple[int, ...]

    @cached_property
    def hull(self) -> Points:
        return compute_convex_hull(self.points)

    @cached_property
    def _orientation_masks(self) -> IntArray:
        """Per pixel, the orientation bits of the edges within 1 pixel, each widened by 1 bit."""
        masks = np.zeros(self.image_shape, np.uint16)
        columns, rows = (self.points + 0.5).astype(int).T
        masks[rows, columns] = _WIDENED_BITS.take(_quantise_orientations(self.normals))
        masks[1:-1] |= masks[:-2] | masks[2:]
        masks[:, 1:-1] |= masks[:, :-2] | masks[:, 2:]
        return masks

    def is_supported(self, points: Points, normals: Points) -> BoolArray:
        """Return which `points` (..., 2) lie on an edge that is perpendicular to `normals`."""
        bits = _BITS.take(_quantise_orientations(normals))
        return (get_pixels(self._orientation_masks, points) & bits) > 0

    def find_inliers(self, primitive: ConvexPrimitive, tolerance: float) -> Points:
        """Return every third edge point that follows `primitive` within `tolerance` pixels."""
        points = self.points[::3]
        distances, cosines = primitive.measure_edges(points, self.normals[::3])
        is_inlier = (abs(distances) < tolerance) & (abs(cosines) > MIN_NORMAL_COSINE)
        return points.compress(is_inlier, axis=0)


def collect_evidence(ink: Ink, shapes: Sequence[Shape]) -> BoundaryEvidence:
    """Return the boundary points of `ink` that lie on the curves of `shapes`."""
    rings = [r.outline for r in ink.regions.values() if len(r.outline) >= MIN_RING_POINT_COUNT]
    rings = rings or [np.zeros((1, 2))]
    points = np.concatenate(rings)
    tangents = compute_ring_tangents(rings, TANGENT_STEPS)
    selected = get_pixels(draw_curves(ink.labels.shape, shapes, 3), points) > 0
    return BoundaryEvidence(
        points.compress(selected, axis=0),
        compute_outward_normals(tangents.compress(selected, axis=0)),
        ink.labels.shape,
    )


def draw_curves(image_shape: tuple[int, ...], shapes: Sequence[Shape], width: int) -> Pixels:
    """Return a mask that is 1 on the curves of `shapes`, drawn `width` pixels wide."""
    mask = np.zeros(image_shape, np.uint8)
    curves = [curve.round().astype(np.int32) for shape in shapes for curve in shape.curves]
    cv2.polylines(mask, curves, isClosed=False, color=1, thickness=width)
    return mask


def sample_with_normals(primitive: ConvexPrimitive) -> tuple[Points, Points]:
    """Return `SAMPLE_COUNT` points on the outline of `primitive`, and their outward normals."""
    points = primitive.sample_outline(SAMPLE_COUNT)
    return points, primitive.compute_signed_distances(points)[1]


def _quantise_orientations(normals: Points) -> IntArray:
    angles = np.arctan2(normals[..., 1], normals[..., 0])
    return np.asarray(np.rint(angles * (ORIENTATION_COUNT / np.pi)).astype(int) % ORIENTATION_COUNT)
