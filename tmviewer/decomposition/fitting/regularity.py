"""Shape symmetry and similarity, and the complexity of an interpretation (Scholz, section 3)."""

import math
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from tmviewer.decomposition.fitting.convex import UNIT_DIRECTIONS
from tmviewer.decomposition.fitting.primitives import MAX_POLYGON_SIDES
from tmviewer.decomposition.model import Kind, Shape
from tmviewer.imaging.curves import (
    compute_enclosed_area,
    compute_norms,
    compute_perimeter,
    resample_ring,
)
from tmviewer.runtime.arrays import BoolArray, FloatArray

# Description cost of a shape: a base per kind, plus a cost per additional corner and path. Symmetry
# discounts up to a quarter, and a copy costs a fraction.
BASE_COST = {
    Kind.ELLIPSE: 1.0,
    Kind.RECTANGLE: 1.0,
    Kind.TRIANGLE: 1.1,
    Kind.CONVEX_POLYGON: 1.4,
    Kind.POLYLINES: 2.6,
}
CORNER_COST = 0.07
PATH_COST = 0.8
SYMMETRY_DISCOUNT = 0.25
COPY_COST_FACTOR = 0.3
# Maximum differences between copies in log size and in the other descriptor components.
MAX_COPY_LOG_SIZE_DIFFERENCE = 0.2
MAX_COPY_DESCRIPTOR_DISTANCE = 0.07
# Shapes with descriptors this close are copies regardless of their kinds.
MAX_CROSS_KIND_DISTANCE = 0.025
# Shapes with a smaller mean radius, in working pixels, count as small.
SMALL_SHAPE_RADIUS_PX = 22.0

# For harmonics 2 to 8 of the support function, then 0 to 8 of the radius.
_AMPLITUDE_WEIGHTS = np.array([1, 1.5, *[2] * 5, 1, *[2] * 8])
_KIND_INDICES = {kind: index for index, kind in enumerate(Kind)}
_DIRECTION_INDICES = np.arange(len(UNIT_DIRECTIONS))
# Each row permutes the directions by a reflection; the last row, by a 180° rotation.
_SYMMETRY_PERMUTATIONS = np.vstack(
    [
        _DIRECTION_INDICES[:, None] - _DIRECTION_INDICES,
        _DIRECTION_INDICES + len(_DIRECTION_INDICES) // 2,
    ]
) % len(_DIRECTION_INDICES)


@lru_cache(maxsize=512)
def _compute_supports(shape: Shape) -> FloatArray:
    """Return the support function of `shape` about its centre, per direction."""
    return np.asarray(((shape.curves[0] - shape.centre) @ UNIT_DIRECTIONS.T).max(axis=0))


@lru_cache(maxsize=512)
def compute_symmetry(shape: Shape) -> float:
    """Return the reflection or 180° symmetry of the hull of `shape`, from 0 to 1 (exact)."""
    if shape.kind in (Kind.ELLIPSE, Kind.RECTANGLE):
        return 1.0
    supports = _compute_supports(shape)
    errors = abs(supports.take(_SYMMETRY_PERMUTATIONS) - supports).sum(axis=1)
    error = float(errors.min()) / max(float(supports.sum()), 1e-7)
    return min(max(1.25 - error / 0.04, 0.0), 1.0)


@lru_cache(maxsize=512)
def _compute_descriptor(shape: Shape) -> FloatArray:
    """Return the log size of `shape`, then features invariant to rotation and reflection."""
    size, _, *harmonics = (_compute_amplitudes(_compute_supports(shape)) + 1e-9).tolist()
    outline = shape.curves[0]
    fill = compute_enclosed_area(outline) / size**2 / np.pi
    length = compute_perimeter(outline) / size / 2 / np.pi
    radii = compute_norms(resample_ring(outline, 64) - shape.centre)
    amplitudes = np.array([*harmonics, *_compute_amplitudes(radii).tolist()]) * _AMPLITUDE_WEIGHTS
    return np.concatenate(
        [(math.log(size), fill / 2.5, math.log(length + 1e-9) / 2), amplitudes / size]
    )


def _compute_amplitudes(values: FloatArray) -> FloatArray:
    """Return the amplitudes of the first nine harmonics of the periodic `values`."""
    return np.asarray(abs(_create_fourier_matrix(len(values)) @ values))


@cache
def _create_fourier_matrix(count: int) -> NDArray[np.complex128]:
    return np.fft.rfft(np.eye(count), axis=0)[:9] / count


def is_simple_primitive(shape: Shape) -> bool:
    """Return whether `shape` is a primitive that a partial outline suffices to determine."""
    if shape.kind is Kind.CONVEX_POLYGON:
        return len(shape.paths[0]) <= MAX_POLYGON_SIDES and compute_symmetry(shape) > 0.8
    return shape.kind is not Kind.POLYLINES


def match_copies(
    shapes: Sequence[Shape], size_tolerance: float = MAX_COPY_LOG_SIZE_DIFFERENCE
) -> BoolArray:
    """Return, for each pair of `shapes`, whether they are copies up to rotation."""
    descriptors = np.array([_compute_descriptor(shape) for shape in shapes])
    kinds = np.array([_KIND_INDICES[shape.kind] for shape in shapes])
    differences = abs(descriptors[:, None] - descriptors)
    distances = differences[..., 1:].max(axis=2)
    # The kind of a small primitive is unreliable, so only its descriptor is compared.
    ambiguous = (descriptors[:, 0] < np.log(SMALL_SHAPE_RADIUS_PX)) & (
        kinds != _KIND_INDICES[Kind.POLYLINES]
    )
    same_kind = (kinds[:, None] == kinds) | (
        ambiguous[:, None] & ambiguous & (distances < 0.8 * MAX_COPY_DESCRIPTOR_DISTANCE)
    )
    single_path = np.array([len(shape.paths) == 1 for shape in shapes])
    same_kind |= (distances < MAX_CROSS_KIND_DISTANCE) & single_path[:, None] & single_path
    return np.asarray(
        same_kind
        & (distances < MAX_COPY_DESCRIPTOR_DISTANCE)
        & (differences[..., 0] < size_tolerance)
    )


def compute_complexity(shapes: Sequence[Shape]) -> float:
    """Return the description cost of `shapes`, which is low for few, regular, symmetric shapes."""
    earlier_copies = (
        np.tril(match_copies(shapes), -1) if len(shapes) > 1 else np.zeros((1, 1), bool)
    )
    total = 0.0
    for shape, copies in zip(shapes, earlier_copies, strict=True):
        cost = BASE_COST[shape.kind] + PATH_COST * (len(shape.paths) - 1)
        cost += CORNER_COST * max(0, sum(map(len, shape.paths)) - 4)
        if shape.kind is not Kind.POLYLINES:
            cost *= 1 - SYMMETRY_DISCOUNT * compute_symmetry(shape)
        total += cost * (COPY_COST_FACTOR if copies.any() else 1)
    return total
