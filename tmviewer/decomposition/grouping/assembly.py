"""Group shapes into perceptual figures."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import shapely

from tmviewer.decomposition.fitting.regularity import is_simple_primitive
from tmviewer.decomposition.grouping.fragments import (
    MAX_CONTACT_GAP_PX,
    absorb_near_copies,
    demote_attached_primitives,
)
from tmviewer.decomposition.grouping.frames import compute_containment, compute_frame_likeliness
from tmviewer.decomposition.grouping.patterns import (
    find_connected_components,
    group_layers,
    group_patterns,
)
from tmviewer.decomposition.grouping.series import group_series
from tmviewer.decomposition.grouping.words import group_words
from tmviewer.decomposition.model import Figure, Kind, Role, Shape
from tmviewer.imaging.curves import compute_diameter
from tmviewer.runtime.arrays import FloatArray

# The first paper's marks nearly all have at most 6 figures, and none has more than 14.
TYPICAL_FIGURE_COUNT = 6
MAX_FIGURES = 14
# Maximum gap between grouped parts, relative to the device's size. The second applies above
# `TYPICAL_FIGURE_COUNT` figures.
MAX_GAP_RATIO = 0.085
MAX_DENSE_GAP_RATIO = 0.2
# Merging a primitive or a pattern costs as much as a gap of this fraction of its size.
MERGE_PENALTY_RATIO = 0.6
# With this many freeform paths the mark is a drawing, and merge costs are halved.
DRAWING_PATH_COUNT = 7
# A touching group with at least these numbers of figures and shapes is a mosaic, and its merge
# penalties are multiplied by the factor.
MIN_MOSAIC_FIGURES = 4
MIN_MOSAIC_SHAPES = 6
MOSAIC_PENALTY_FACTOR = 0.2
MIN_FRAME_LIKELINESS = 0.5


def assemble_figures(devices: Sequence[Shape], letters: Sequence[Shape]) -> list[Figure]:
    """Return frames, outermost first; then other figures, largest first; then words."""
    words = group_words(letters, devices)
    if not devices:
        return words
    figures = group_layers(devices)
    is_frame = compute_frame_likeliness([*figures, *words])[: len(figures)] >= MIN_FRAME_LIKELINESS
    patterns = group_patterns(figures)
    # Repeated frames are a pattern; more frames than the typical figure count are a drawing.
    frames = [figure for figure in compress(figures, is_frame) if figure in patterns]
    frames = frames[: TYPICAL_FIGURE_COUNT - 1]
    remaining = group_series([figure for figure in patterns if figure not in frames])
    remaining = demote_attached_primitives(absorb_near_copies(remaining))
    remaining = _cluster_figures(remaining, frames, len(frames) + len(words))
    remaining.sort(key=lambda figure: -compute_diameter(figure.points))
    return [*(replace(frame, role=Role.FRAME) for frame in frames), *remaining, *words]


def _cluster_figures(figures: list[Figure], frames: list[Figure], other_count: int) -> list[Figure]:
    """Merge `figures` by single linkage. `other_count` further figures count towards the limits."""
    if len(figures) < 2:
        return figures
    costs = _compute_merge_costs(figures, frames)
    groups = {index: [figure] for index, figure in enumerate(figures)}
    while len(groups) > 1:
        total = len(groups) + other_count
        limit = MAX_GAP_RATIO if total <= TYPICAL_FIGURE_COUNT else MAX_DENSE_GAP_RATIO
        first, second = sorted(divmod(int(costs.argmin()), len(costs)))
        if total <= MAX_FIGURES and costs[first, second] > limit:
            break
        groups[first] += groups.pop(second)
        costs[first] = costs[:, first] = np.minimum(costs[first], costs[second])
        costs[second] = costs[:, second] = costs[first, first] = np.inf
    return [
        Figure(Kind.POLYLINES, tuple(s for f in group for s in f.shapes)) if group[1:] else group[0]
        for group in groups.values()
    ]


def _compute_merge_costs(figures: list[Figure], frames: list[Figure]) -> FloatArray:
    """Return the merge cost of each pair of `figures`, relative to the device's size."""
    curves = ([curve for shape in figure.shapes for curve in shape.curves] for figure in figures)
    outlines = np.array([shapely.MultiLineString(figure_curves) for figure_curves in curves])
    first, second = np.triu_indices(len(figures), 1)
    gaps = np.full((len(figures),) * 2, np.inf)
    gaps[first, second] = gaps[second, first] = shapely.distance(outlines[first], outlines[second])
    is_structured = np.array(
        [
            figure.count > 1 or figure.layers > 1 or is_simple_primitive(figure.shapes[0])
            for figure in figures
        ]
    )
    sizes = [compute_diameter(figure.shapes[0].points) * figure.count**0.5 for figure in figures]
    penalties = MERGE_PENALTY_RATIO * is_structured * np.array(sizes)
    for group in (
        find_connected_components(gaps < MAX_CONTACT_GAP_PX)
        if len(figures) >= MIN_MOSAIC_FIGURES
        else ()
    ):
        if (
            len(group) >= MIN_MOSAIC_FIGURES
            and sum(figures[i].count for i in group) >= MIN_MOSAIC_SHAPES
        ):
            penalties[group] *= MOSAIC_PENALTY_FACTOR
    costs = np.maximum(gaps, np.maximum(penalties[:, None], penalties))
    costs /= compute_diameter(np.concatenate([figure.points for figure in figures])) + 1
    freeform_path_count = sum(
        len(figure.shapes[0].paths) for figure in compress(figures, ~is_structured)
    )
    costs /= 1 + min((freeform_path_count / DRAWING_PATH_COUNT) ** 2, 3)
    if frames:
        inside = compute_containment([*frames, *figures])[: len(frames), len(frames) :]
        costs += (inside[:, :, None] != inside[:, None]).any(axis=0) * MAX_GAP_RATIO
    return np.asarray(costs)
