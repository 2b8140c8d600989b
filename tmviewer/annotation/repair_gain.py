"""Estimate how much a correction of a few actions would change a mark's searches.

Each function looks for one error that such a correction repairs. It returns the product of the
error's plausibility and the fraction of the mark that it affects. The constants were set by hand.
"""

import math

import numpy as np

from tmviewer.decomposition.edits.completion import complete_primitive
from tmviewer.decomposition.model import Decomposition, Figure, Kind, Role
from tmviewer.imaging.curves import compute_bounding_boxes, compute_diameter

# The gain halves at this number of paths: an intricate drawing has no short correction.
HALVING_PATH_COUNT = 40
# The letters of a line have tops and bottoms within this fraction of their height, and gaps below
# their height. Smaller paths than this fraction of the mark are details.
LETTER_ALIGNMENT_RATIO = 0.15
MIN_LETTER_SIZE_RATIO = 0.04
MIN_LETTER_COUNT = 3
MAX_COMPARED_PATHS = 150
# A part of a word is a device if it is this many times as tall as the word's typical part.
MIN_DEVICE_HEIGHT_RATIO = 1.5
CERTAIN_DEVICE_HEIGHT_RATIO = 2.5
# A device is plausibly oversegmented from this number of figures.
MIN_FRAGMENT_COUNT = 3


def estimate_repair_gain(decomposition: Decomposition) -> float:
    """Return a value in [0, 1]; 0 if there is no sign of an error with a short correction."""
    if not decomposition.shapes:
        return 0.0
    size = compute_diameter(np.concatenate([each.points for each in decomposition.figures])) or 1
    devices = [each for each in decomposition.figures if each.role is Role.FIGURE]
    words = [each for each in decomposition.figures if each.role is Role.WORDS]
    gains = [
        *(_score_missed_primitive(each, size) for each in devices),
        *(_score_device_in_words(each, size) * (0.5 if devices else 1) for each in words),
        _score_letters_in_devices(devices, size),
        _score_oversegmentation(devices, size),
    ]
    path_count = sum(len(shape.paths) / each.count for each in devices for shape in each.shapes)
    return (1 - math.prod(1 - gain for gain in gains)) / (1 + path_count / HALVING_PATH_COUNT)


def _score_missed_primitive(figure: Figure, mark_size: float) -> float:
    if figure.kind is not Kind.POLYLINES or figure.count > 1:
        return 0
    primitive = complete_primitive(figure.shapes)
    # The hull of many a drawing is a pentagon or a hexagon.
    if primitive is None or len(primitive.paths[0]) > 4:
        return 0
    return 0.8 * min(1, compute_diameter(figure.points) / mark_size)


def _score_device_in_words(figure: Figure, mark_size: float) -> float:
    lows, highs = compute_bounding_boxes([shape.points for shape in figure.shapes])
    sizes = highs - lows
    tallest = sizes[:, 1].argmax()
    others = np.delete(sizes, tallest, axis=0)
    if not others[:, 0].sum():
        return 0
    # The upper quartile by width, so that dots and the strokes of a character do not count.
    height = np.quantile(others[:, 1], 0.75, weights=others[:, 0], method="inverted_cdf")
    ratios = MIN_DEVICE_HEIGHT_RATIO, CERTAIN_DEVICE_HEIGHT_RATIO
    plausibility = np.interp(sizes[tallest, 1] / (height or 1), ratios, (0, 0.8))
    return float(plausibility * min(1, math.hypot(*sizes[tallest]) / mark_size) ** 0.5)


def _score_letters_in_devices(devices: list[Figure], mark_size: float) -> float:
    curves = [c for each in devices if each.count == 1 for s in each.shapes for c in s.curves]
    if not MIN_LETTER_COUNT <= len(curves) <= MAX_COMPARED_PATHS:
        return 0
    lows, highs = compute_bounding_boxes(curves)
    order = np.argsort(lows[:, 0])
    order = order[(highs - lows)[order, 1] >= MIN_LETTER_SIZE_RATIO * mark_size]
    lows, highs = lows[order], highs[order]
    tolerances = LETTER_ALIGNMENT_RATIO * (highs - lows)[:, 1:]
    gaps = lows[:, 0] - highs[:, :1]
    is_next = (
        (abs(lows[:, 1] - lows[:, 1:]) < tolerances)
        & (abs(highs[:, 1] - highs[:, 1:]) < tolerances)
        & (gaps > -tolerances)
        & (gaps < (highs - lows)[:, 1:])
    )
    counts, starts, best = np.ones(len(order)), lows[:, 0].copy(), 0.0
    for first, second in zip(*np.nonzero(np.triu(is_next, 1)), strict=True):
        if counts[first] >= counts[second]:
            counts[second], starts[second] = counts[first] + 1, starts[first]
            if counts[second] >= MIN_LETTER_COUNT:
                width_fraction = min(1, (highs[second, 0] - starts[second]) / mark_size)
                best = max(best, min(0.9, 0.2 * counts[second]) * width_fraction**0.5)
    return best


def _score_oversegmentation(devices: list[Figure], mark_size: float) -> float:
    if len(devices) < MIN_FRAGMENT_COUNT:
        return 0
    extent = compute_diameter(np.concatenate([each.points for each in devices])) / mark_size
    return min(0.6, 0.1 * len(devices)) * min(1, extent)
