"""Group letters into words, and separate the borders around them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tmviewer.decomposition.fitting.convex import ConvexPrimitive
from tmviewer.decomposition.grouping.patterns import find_connected_components
from tmviewer.decomposition.model import Figure, Kind, Role, Shape
from tmviewer.decomposition.segmentation.shape_extraction import ScoredShape
from tmviewer.imaging.curves import (
    compute_bounding_boxes,
    compute_convex_hull,
    compute_norms,
    resample_ring,
)
from tmviewer.runtime.arrays import BoolArray, IntArray, Points

MAX_WORD_FIGURES = 3
# Maximum gap between grouped letters, relative to their size.
MAX_LETTER_GAP_RATIO = 0.9
# A border surrounds this many letters, each with this ratio to its height.
MIN_BORDERED_LETTERS = 2
MIN_BORDERED_HEIGHT_RATIO = 0.25
# This fraction of a border lies within this ratio to its height from its convex hull.
MIN_BORDER_FRACTION = 0.85
MAX_BORDER_DEPTH_RATIO = 0.13


def group_words(letters: Sequence[Shape], devices: Sequence[Shape]) -> list[Figure]:
    """Group `letters` by proximity, separating those inside a primitive from those outside it."""
    if not letters:
        return []
    boxes = compute_bounding_boxes([letter.curves[0] for letter in letters])
    containers, gap = _find_containers(letters, devices), MAX_LETTER_GAP_RATIO
    if len(set(containers.tolist())) > MAX_WORD_FIGURES:
        containers[:] = 0
    while (
        len(groups := cluster_letters(*boxes, gap, containers[:, None] == containers))
        > MAX_WORD_FIGURES
    ):
        gap *= 1.5
    return [
        Figure(Kind.POLYLINES, tuple(letters[i] for i in group), Role.WORDS) for group in groups
    ]


def reclassify_borders(parts: Sequence[ScoredShape]) -> list[ScoredShape]:
    """Return `parts` with each line that runs around several letters as a device."""
    letters = [part for part in parts if part.text_logit > 0]
    if len(letters) <= MIN_BORDERED_LETTERS:
        return list(parts)
    low, high = compute_bounding_boxes([letter.shape.curves[0] for letter in letters])
    widths = (high - low).min(axis=1)
    contains = ((low > low[:, None]) & (high < high[:, None])).all(axis=2)
    contains &= (high - low)[:, 1] > MIN_BORDERED_HEIGHT_RATIO * widths[:, None]
    borders = set()
    for index in np.flatnonzero(contains.sum(axis=1) >= MIN_BORDERED_LETTERS):
        points = np.concatenate([resample_ring(c, 64) for c in letters[index].shape.curves])
        hull = ConvexPrimitive(Kind.CONVEX_POLYGON, compute_convex_hull(points))
        depths = -hull.compute_signed_distances(points)[0]
        if np.quantile(depths, MIN_BORDER_FRACTION) < MAX_BORDER_DEPTH_RATIO * widths[index]:
            borders.add(letters[index])
    return [replace(p, text_logit=-p.text_logit) if p in borders else p for p in parts]


def _find_containers(letters: Sequence[Shape], devices: Sequence[Shape]) -> IntArray:
    """Return, per letter, 1 + the index of the largest enclosing primitive, or 0."""
    containers = np.zeros(len(letters), int)
    primitives = [shape for shape in devices if shape.kind is not Kind.POLYLINES]
    if letters and primitives:
        low, high = compute_bounding_boxes([letter.curves[0] for letter in letters])
        first, last = compute_bounding_boxes([shape.curves[0] for shape in primitives])
        within = np.asarray(((low[:, None] > first) & (high[:, None] < last)).all(axis=2))
        areas = within * (last - first).prod(axis=1)
        containers = np.where(areas.max(axis=1) > 0, areas.argmax(axis=1) + 1, 0)
    return containers


def cluster_letters(
    low: Points, high: Points, gap: float, allowed: BoolArray | bool = True
) -> list[IntArray]:
    """Return the index groups of the boxes linked by gaps of up to `gap` times their size."""
    if not len(low):
        return []
    gaps = compute_norms(np.maximum(0, np.maximum(low[:, None] - high, low - high[:, None])))
    # A cursive word is one shape, whose length does not indicate its letter size.
    sizes = np.minimum((high - low).max(axis=1), 2 * (high - low).min(axis=1)) + 1
    typical_size = np.sort(sizes)[len(sizes) * 3 // 4]
    near = gaps <= gap * np.maximum(np.maximum(sizes[:, None], sizes), typical_size)
    return find_connected_components(near & allowed)
