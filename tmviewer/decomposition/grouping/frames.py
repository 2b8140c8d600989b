"""How likely a figure is to be a frame: the four propositions of Scholz, section 2.4."""

from collections.abc import Sequence
from itertools import compress

import cv2
import numpy as np

from tmviewer.decomposition.fitting.regularity import compute_symmetry, is_simple_primitive
from tmviewer.decomposition.model import Figure, Kind, Role
from tmviewer.imaging.curves import (
    compute_bounding_boxes,
    compute_diameter,
    compute_enclosed_area,
    compute_solidity,
    is_closed,
    sample_points,
)
from tmviewer.runtime.arrays import BoolArray, FloatArray

# Containment needs this fraction of a figure's points inside, within a relative margin.
MIN_INSIDE_FRACTION = 0.9
INSIDE_MARGIN_RATIO = 0.02
# A frame's size relative to the enclosing frame, or else to the largest device: the likeliness is 0
# below the first ratio and 1 above the second.
SIZE_RATIOS = (0.3, 0.5)
# The same range for its size relative to its union with all overlapping figures.
DEVICE_SIZE_RATIOS = (0.6, 0.8)
# Ribbons and crests often cross rings and boxes. Any other polygon that they cross is a facet.
POLYGON_DEVICE_SIZE_RATIOS = (0.85, 0.97)
# A polygon counts as round above this ratio of area to squared size, as a pentagon does.
MIN_ROUND_AREA_RATIO = 0.58
# A freeform outline counts as convex above this fraction of its hull's area; around words, above
# the second.
MIN_SHIELD_SOLIDITY = 0.94
MIN_LABEL_SOLIDITY = 0.87
# Its minimum size relative to all devices, which excludes an eye.
MIN_SHIELD_SIZE_RATIO = 0.7


def compute_frame_likeliness(figures: Sequence[Figure]) -> FloatArray:
    """Return a value in [0, 1] per figure: 1 if its role is `frame`, 0 for words."""
    likeliness = np.array([float(figure.role is Role.FRAME) for figure in figures])
    containment = compute_containment(figures)
    sizes = np.array([compute_diameter(figure.points) for figure in figures])
    low, high = compute_bounding_boxes([figure.points for figure in figures])
    is_device = np.array([figure.role is not Role.WORDS for figure in figures])
    device_size = (
        high[is_device].max(axis=0, initial=-np.inf) - low[is_device].min(axis=0, initial=np.inf)
    ).max()
    for index in np.argsort(-sizes, kind="stable"):
        figure = figures[index]
        if figure.role is not Role.FIGURE or not containment[index].any():
            continue
        holds_words = bool((containment[index] & ~is_device).any())
        is_dominant = sizes[index] > MIN_SHIELD_SIZE_RATIO * device_size
        if figure.kind is Kind.POLYLINES and not (
            is_dominant and _is_shield(figure, holds_words=holds_words)
        ):
            continue
        container_indices = np.flatnonzero(containment[:, index])
        reference = (
            sizes[container_indices].min() if len(container_indices) else sizes[is_device].max()
        )
        touching = ((low <= high[index]) & (high >= low[index])).all(axis=1) & is_device
        overlapping = compress(figures, touching & ~containment[:, index])
        union_size = compute_diameter(np.concatenate([other.points for other in overlapping]))
        content = sum(map(_compute_content_weight, compress(figures, containment[index])))
        is_round = (
            compute_enclosed_area(figure.shapes[0].curves[0])
            > MIN_ROUND_AREA_RATIO * sizes[index] ** 2
        )
        is_typical_frame = is_round or figure.kind in (Kind.ELLIPSE, Kind.RECTANGLE)
        size_ratios = DEVICE_SIZE_RATIOS if is_typical_frame else POLYGON_DEVICE_SIZE_RATIOS
        likeliness[index] = (
            compute_symmetry(figure.shapes[0])
            * (content >= 2)
            * np.interp(sizes[index] / max(reference, 1e-9), SIZE_RATIOS, (0, 1))
            * np.interp(sizes[index] / max(union_size, 1e-9), size_ratios, (0, 1))
            * likeliness[container_indices].min(initial=1)
        )
    return likeliness


def _is_shield(figure: Figure, *, holds_words: bool) -> bool:
    """Return whether `figure` is one nearly convex outline, such as a shield or a seal."""
    shape, *others = figure.shapes
    outline = shape.curves[0]
    if others or len(shape.paths) > 1 + holds_words or not is_closed(outline):
        return False
    min_solidity = MIN_LABEL_SOLIDITY if holds_words else MIN_SHIELD_SOLIDITY
    return compute_solidity(outline) > min_solidity


def compute_containment(figures: Sequence[Figure]) -> BoolArray:
    """Return whether figure i contains figure j. Patterns and words contain nothing."""
    containment = np.zeros((len(figures),) * 2, bool)
    low, high = compute_bounding_boxes([figure.points for figure in figures])
    areas = (high - low).prod(axis=1)
    for outer, figure in enumerate(figures):
        if figure.role is Role.WORDS or figure.count > 1:
            continue
        margin = INSIDE_MARGIN_RATIO * areas[outer] ** 0.5
        outline = figure.shapes[0].curves[0].astype(np.float32)
        within = ((low > low[outer] - 2 * margin) & (high < high[outer] + 2 * margin)).all(axis=1)
        within &= areas < areas[outer]
        for inner in np.flatnonzero(within).tolist():
            points = sample_points(figures[inner].points, 20).tolist()
            distances = np.array([cv2.pointPolygonTest(outline, point, True) for point in points])
            containment[outer, inner] = (distances > -margin).mean() >= MIN_INSIDE_FRACTION
    return containment


def _compute_content_weight(figure: Figure) -> int:
    """Return 1 per copy of a simple primitive, and 2 for a complex figure."""
    return (
        figure.count
        if is_simple_primitive(figure.shapes[0]) and figure.kind is not Kind.POLYLINES
        else 2
    )
