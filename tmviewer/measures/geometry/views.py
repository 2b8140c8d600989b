"""Subsets of a mark that are compared separately: views, and the figure parts used in matching."""

from dataclasses import dataclass, replace

import numpy as np

from tmviewer.decomposition.model import Decomposition, Kind, Role
from tmviewer.measures.geometry.vectors import Exclusion
from tmviewer.runtime.arrays import BoolArray, FloatArray, IntArray

MAX_VIEWS = 9
MAX_MATCHED_FIGURES = 14
# Groups and patterns are expanded into single shapes while the mark has at most this many parts,
# because rearranging the same parts would group them differently.
MAX_EXPANDED_PARTS = 8
# The minimum gap between devices, as a fraction of the shorter side of their bounding box.
MIN_GAP_FRACTION = 0.025
# Every gap of at least this fraction of the widest gap also separates devices.
MIN_RELATIVE_GAP = 0.6
# A row with more groups than this is text or a pattern.
MAX_DEVICES_PER_SPLIT = 3
# The minimum size of a separate device, as a fraction of the mark's size.
MIN_DEVICE_FRACTION = 0.1
# A single shape with a greater aspect ratio is a rule line, not a device.
MAX_SHAPE_ASPECT_RATIO = 2.5
# A group with a greater aspect ratio may be several devices; it is split recursively, up to
# `MAX_SPLIT_DEPTH` levels.
MAX_COMPACT_ASPECT_RATIO = 1.7
MAX_SPLIT_DEPTH = 3
# A word's first glyph with this width relative to the others may be a device misclassified as text.
MIN_LEADING_WIDTH_RATIO = 1.4


@dataclass(frozen=True)
class View:
    shapes: BoolArray
    """A mask over `Decomposition.shapes`."""
    excluded: Exclusion


@dataclass(frozen=True)
class FigurePart:
    """A figure, or an expanded part of one, as used in matching."""

    figure: int
    """Index in `Decomposition.figures`."""
    kind: Kind
    shapes: range
    """Indices of all its shapes in `Decomposition.shapes`."""
    motif: range
    """The representative shapes: the outermost layer, or the first copy of a pattern."""
    layers: int
    count: int


def compute_role_mask(decomposition: Decomposition, role: Role) -> BoolArray:
    """Return a mask of the shapes that belong to a figure with `role`."""
    return np.array([f.role is role for f in decomposition.figures for _ in f.shapes])


def build_views(decomposition: Decomposition, boxes: FloatArray) -> list[View]:
    """Return the views: the whole mark, without words, inside frames, words only, and each device.

    `boxes` is (shapes, 4): left, top, right, bottom.
    """
    words, frames = (compute_role_mask(decomposition, role) for role in (Role.WORDS, Role.FRAME))
    candidates = [
        View(np.ones(len(boxes), np.bool_), Exclusion.NOTHING),
        View(~words, Exclusion.WORDS),
        View(~words & ~frames, Exclusion.WORDS | Exclusion.FRAME),
    ]
    device = next(view for view in reversed(candidates) if view.shapes.any())
    only_words = words.any() and (words | frames).all()
    candidates.append(View(~frames, Exclusion.FRAME))
    device = candidates[-1] if only_words else device
    present = Exclusion.WORDS * bool(words.any()) | Exclusion.FRAME * bool(frames.any())
    candidates.append(View(words, Exclusion.DEVICES))
    # Splitting all shapes also finds a device that was misclassified as text.
    groups = _find_separate_devices(np.arange(len(boxes)), boxes, MAX_SPLIT_DEPTH)
    groups += (
        _find_separate_devices(np.flatnonzero(~frames), boxes, MAX_SPLIT_DEPTH)
        if frames.any()
        else []
    )
    groups += (
        _find_separate_devices(np.flatnonzero(device.shapes), boxes, MAX_SPLIT_DEPTH)
        if words.any()
        else []
    )
    groups += _find_leading_device(np.flatnonzero(words), boxes) if only_words else []
    for group in groups:
        shapes = np.zeros(len(boxes), np.bool_)
        shapes[group] = True
        candidates.append(View(shapes, Exclusion.DEVICES))
    distinct: dict[bytes, View] = {}
    for view in candidates:
        if view.shapes.any():
            excluded = view.excluded & (Exclusion(present) | Exclusion.DEVICES)
            distinct.setdefault(view.shapes.tobytes(), replace(view, excluded=excluded))
    return list(distinct.values())[:MAX_VIEWS]


def _find_separate_devices(members: IntArray, boxes: FloatArray, depth: int) -> list[IntArray]:
    """Return the separated groups of `members`, then the subgroups of the elongated ones."""
    devices, nested_devices = [], []
    for group in _split_at_gaps(members, boxes):
        short, long = np.sort(_compute_extent(boxes[group]))
        if long >= MIN_DEVICE_FRACTION * _compute_extent(boxes).max():
            if long <= MAX_SHAPE_ASPECT_RATIO * short or len(group) > 1:
                devices.append(group)
            if long > MAX_COMPACT_ASPECT_RATIO * short and len(group) > 2 and depth > 1:
                nested_devices += _find_separate_devices(group, boxes, depth - 1)
    return devices + nested_devices


def _find_leading_device(letters: IntArray, boxes: FloatArray) -> list[IntArray]:
    """Return the first glyph of `letters` if it has the others' height and a device's shape."""
    order = letters[np.argsort(boxes[letters, 0], kind="stable")]
    breaks = np.flatnonzero(boxes[order[1:], 0] > np.maximum.accumulate(boxes[order[:-1], 2]))
    head, *rest = groups = np.split(order, breaks + 1)
    (width, height), *others = (_compute_extent(boxes[group]) for group in groups)
    if len(rest) < MAX_DEVICES_PER_SPLIT:
        return []
    median_width, median_height = np.median(others, axis=0)
    is_large = width >= MIN_LEADING_WIDTH_RATIO * median_width and height >= median_height
    return (
        [head]
        if is_large and max(width, height) <= MAX_COMPACT_ASPECT_RATIO * min(width, height)
        else []
    )


def _split_at_gaps(members: IntArray, boxes: FloatArray) -> list[IntArray]:
    """Split `members` at the widest full-length gaps; return [] if there are too many."""
    if len(members) < 2:
        return []
    max_gap, groups = MIN_GAP_FRACTION * _compute_extent(boxes[members]).min(), []
    for axis in range(2):
        order = members[np.argsort(boxes[members, axis], kind="stable")]
        gaps = boxes[order[1:], axis] - np.maximum.accumulate(boxes[order[:-1], axis + 2])
        split_indices = np.flatnonzero(gaps >= MIN_RELATIVE_GAP * gaps.max())
        if gaps.max() > max_gap and len(split_indices) < MAX_DEVICES_PER_SPLIT:
            max_gap, groups = gaps.max(), np.split(order, split_indices + 1)
    return groups


def _compute_extent(boxes: FloatArray) -> FloatArray:
    return np.asarray(boxes[:, 2:].max(axis=0) - boxes[:, :2].min(axis=0))


def split_into_parts(decomposition: Decomposition) -> list[FigurePart]:
    """Expand groups, patterns and finally words into parts, up to `MAX_EXPANDED_PARTS`."""
    figures, shapes = decomposition.figures, decomposition.shapes
    starts: IntArray = np.cumsum([0, *(len(figure.shapes) for figure in figures)])
    figure_parts: list[FigurePart] = []
    remaining_count = MAX_EXPANDED_PARTS - len(figures)
    order = sorted(enumerate(figures), key=lambda f: (f[1].role is Role.WORDS, len(f[1].shapes)))
    for index, figure in order:
        shape_indices = range(starts[index], starts[index + 1])
        step = figure.layers if len(shape_indices) % figure.layers == 0 else len(shape_indices)
        if len(shape_indices) // step - 1 <= remaining_count:
            remaining_count -= len(shape_indices) // step - 1
            figure_parts += [
                FigurePart(
                    index, shapes[i].kind, range(i, i + step), range(i, i + 1), figure.layers, 1
                )
                for i in shape_indices[::step]
            ]
        else:
            motif = shape_indices[: 1 if step > 1 else max(1, len(shape_indices) // figure.count)]
            kind = shapes[shape_indices[0]].kind if len(motif) == 1 else Kind.POLYLINES
            figure_parts.append(
                FigurePart(index, kind, shape_indices, motif, figure.layers, figure.count)
            )
    return figure_parts
