"""Reclassify uncertain regions that the words and drawings around them contradict."""

import numpy as np

from tmviewer.decomposition.grouping.patterns import find_connected_components
from tmviewer.decomposition.grouping.words import MAX_LETTER_GAP_RATIO, cluster_letters
from tmviewer.decomposition.text_detection.region_table import MAX_DRAWING_SOLIDITY, RegionTable
from tmviewer.runtime.arrays import BoolArray, FloatArray, Points

# A small group of letters inside a drawing's bounds is part of the drawing below this mean logit.
WEAK_WORD_LOGIT = 3.2
# A region with a higher logit that lies among the letters of a word is a letter.
WEAK_DEVICE_LOGIT = -2.5
# A fragment of a letter has a higher logit and at most this ratio to the letter's size. It exceeds
# the letter's box horizontally and vertically by at most these ratios to the letter's height.
MIN_FRAGMENT_LOGIT = -5.5
MAX_FRAGMENT_RATIO = 0.8
FRAGMENT_MARGIN_RATIOS = (0.4, 0.12)


def correct_text_outliers(logits: FloatArray, table: RegionTable) -> FloatArray:
    """Return `logits`, negated where they are uncertain and the context contradicts them."""
    if (logits <= 0).all():
        return logits
    shapes = table.select_shapes(logits > 0)
    low, high, sizes = table.low, table.high, table.sizes
    letters, flipped = shapes[logits[shapes] > 0], np.zeros(len(logits), bool)
    is_device = np.isin(np.arange(len(logits)), shapes) & (logits <= 0)
    for group in cluster_letters(low[letters], high[letters], 2 * MAX_LETTER_GAP_RATIO):
        word = letters[group]
        first, last, size = low[word].min(axis=0), high[word].max(axis=0), sizes[word].max()
        contains_centre = ((2 * low < first + last) & (2 * high > first + last)).all(axis=1)
        surrounding = is_device & contains_centre & (sizes > 2 * (last - first).max())
        is_detail = surrounding.any() and table.solidities[surrounding].min() < MAX_DRAWING_SOLIDITY
        if len(word) == 1 and size > 0.3 * sizes.max() and size < 1.4 * (last - first).min():
            flipped[word] = True  # An isolated large letter is a device.
        elif is_detail and len(word) < 3 and (last - first).max() < 1.5 * (last - first).min():
            flipped[word] = True  # A small detail, such as an eye.
        elif np.average(logits[word], weights=sizes[word]) > WEAK_WORD_LOGIT:
            inside_word = ((low > first - size / 4) & (high < last + size / 4)).all(axis=1)
            flipped |= inside_word & is_device & (logits > WEAK_DEVICE_LOGIT) & (sizes < 1.2 * size)
        else:
            is_fragment = len(word) < 3 and size < 0.25 * sizes.max() and logits[word].max() < 1
            flipped[word] = is_detail or is_fragment
    if len(letters):
        flipped[letters] |= _is_emblem(low[letters], high[letters])
    return table.reclassify(logits, flipped, -logits)


def absorb_letter_fragments(logits: FloatArray, table: RegionTable) -> FloatArray:
    """Return `logits`, raised for small pieces within a letter's box and far from any device."""
    shapes, sizes = table.select_shapes(logits > 0), table.sizes
    letters, devices = shapes[logits[shapes] > 0], shapes[logits[shapes] <= 0]
    if not len(letters) or not len(devices):
        return logits
    low, high = table.low[devices, None], table.high[devices, None]
    heights = (table.high - table.low)[letters, 1:]
    margins = heights * FRAGMENT_MARGIN_RATIOS
    is_within = (low > table.low[letters] - margins) & (high < table.high[letters] + margins)
    is_within = is_within.all(axis=2) & (sizes[devices, None] < MAX_FRAGMENT_RATIO * sizes[letters])
    is_within &= (logits[letters] > WEAK_WORD_LOGIT) & (sizes[letters] < 2 * heights[:, 0])
    is_within &= table.parents[devices, None] == table.parents[letters]
    is_fragment = is_within.any(axis=1) & (logits[devices] > MIN_FRAGMENT_LOGIT)
    fragments, others = devices[is_fragment], devices[~is_fragment]
    others = others[~np.isin(others, table.parents[letters])]
    gaps = np.array([table.measure_drawing_gap(each, others) for each in fragments[:, None]])
    flipped = np.isin(np.arange(len(logits)), fragments[gaps > sizes[fragments] / 2])
    return table.reclassify(logits, flipped, -logits)


def _is_emblem(low: Points, high: Points) -> BoolArray:
    """Return which boxes (`low`, `high`) form a compact, isolated group above or below long text
    lines.
    """
    emblem = np.zeros(len(low), bool)
    overlaps = np.minimum(high[:, 1:], high[:, 1]) - np.maximum(low[:, 1:], low[:, 1])
    bands = find_connected_components(
        overlaps >= 0.25 * np.minimum((high - low)[:, 1:], (high - low)[:, 1])
    )
    width = high[:, 0].max() - low[:, 0].min()
    for band in bands if len(bands) > 1 else ():
        (left, top), (right, bottom) = low[band].min(axis=0), high[band].max(axis=0)
        outermost = top == low[:, 1].min() or bottom == high[:, 1].max()
        # A sign such as ® stands at the end of its word, and the dot of an i is tiny.
        central = abs((left + right - width) / 2 - low[:, 0].min()) < 0.2 * width
        compact = right - left < min(0.35 * width, 1.8 * (bottom - top))
        tall = bottom - top > 0.35 * (high - low)[:, 1].max()
        emblem[band] = outermost and central and compact and tall
    return emblem
