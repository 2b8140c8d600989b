"""Cut stretches out of the paths of a shape."""

from collections.abc import Callable, Iterator

import numpy as np

from tmviewer.decomposition.model import Kind, Shape
from tmviewer.imaging.curves import compute_diameter, compute_norms, is_closed, simplify_curve
from tmviewer.runtime.arrays import BoolArray, Points

# Shorter stretches are neither cut out nor retained.
MIN_STRETCH_LENGTH_PX = 12
REMAINDER_TOLERANCE_PX = 0.5


def cut_shape(shape: Shape, is_removed: Callable[[Points], BoolArray]) -> Shape | None:
    """Return `shape` without the points that `is_removed` selects; None if nothing remains.

    `is_removed` receives consecutive points of one curve, about one pixel apart.
    """
    paths: list[Points] = []
    is_cut = False
    for curve in shape.curves:
        points = _interpolate_curve(curve)
        removed = is_removed(points)
        if removed.sum() < min(MIN_STRETCH_LENGTH_PX, len(points) / 2):
            paths.append(curve)
        else:
            is_cut = True
            paths += _iter_remainders(points, removed, closed=is_closed(curve))
    if not is_cut:
        return shape
    paths.sort(key=lambda path: -compute_diameter(path))
    return Shape(Kind.POLYLINES, tuple(paths)) if paths else None


def _interpolate_curve(curve: Points) -> Points:
    positions = np.concatenate([[0], compute_norms(np.diff(curve, axis=0)).cumsum()])
    samples = np.linspace(0, positions[-1], int(positions[-1]) + 2)
    return np.column_stack([np.interp(samples, positions, axis) for axis in curve.T])


def _iter_remainders(points: Points, removed: BoolArray, *, closed: bool) -> Iterator[Points]:
    """Yield the long runs of `points` that are not `removed`, simplified."""
    if closed:
        shift = -int(removed.argmax())
        points, removed = np.roll(points, shift, axis=0), np.roll(removed, shift)
    bounds = np.flatnonzero(np.diff(removed, prepend=True, append=True))
    for start, stop in bounds.reshape(-1, 2):
        if compute_diameter(points[start:stop]) >= MIN_STRETCH_LENGTH_PX:
            yield simplify_curve(points[start:stop], REMAINDER_TOLERANCE_PX)
