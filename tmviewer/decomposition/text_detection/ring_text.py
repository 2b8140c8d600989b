"""Complete the lettering of a seal: text on one part of a ring identifies the rest of it."""

from collections.abc import Iterator

import numpy as np

from tmviewer.decomposition.grouping.patterns import find_connected_components
from tmviewer.decomposition.text_detection.region_table import RegionTable
from tmviewer.imaging.curves import compute_norms
from tmviewer.runtime.arrays import BoolArray, FloatArray, Points

RING_TEXT_LOGIT = 5.0
# A ring is centred on a region with this ratio to the mark's size and at most this aspect ratio.
MIN_SEAL_SIZE_RATIO = 0.5
MAX_SEAL_ASPECT_RATIO = 1.15
MAX_CENTRES = 2
# This many letters with the same inner and outer radius, within the ratio to their height, define
# a ring. Their height is at most the second ratio to their outer radius.
MIN_RING_LETTERS = 4
MAX_RADIUS_ERROR_RATIO = 0.3
MAX_LETTER_HEIGHT_RATIO = 0.4
# Neighbours in a word have gaps below this ratio to the ring's height.
MAX_GAP_RATIO = 0.8
# A word has this many regions. Unlike stars they differ in log area, and unlike leaves and dots
# most of them are concave or have a hole.
MIN_WORD_REGIONS = 2
MIN_LOG_AREA_RANGE = 0.2
MAX_LETTER_SOLIDITY = 0.85


def complete_ring_text(logits: FloatArray, table: RegionTable) -> FloatArray:
    """Return `logits`, raised for the words that share a ring with classified letters."""
    is_text, flipped = logits > 0, np.zeros(len(logits), bool)
    if is_text.sum() < MIN_RING_LETTERS or (~is_text).sum() < MIN_WORD_REGIONS:
        return logits
    for centre in _iter_centres(table):
        flipped |= _find_ring_words(is_text, table, centre) & ~is_text
    return table.reclassify(logits, flipped, np.full(len(logits), RING_TEXT_LOGIT))


def _iter_centres(table: RegionTable) -> Iterator[Points]:
    extents = table.high - table.low + 1
    is_seal = table.sizes > MIN_SEAL_SIZE_RATIO * (table.high.max(0) - table.low.min(0)).max()
    is_seal &= table.sizes < MAX_SEAL_ASPECT_RATIO * extents.min(axis=1)
    for index in np.flatnonzero(is_seal)[:MAX_CENTRES]:
        yield (table.low[index] + table.high[index]) / 2


def _find_ring_words(is_text: BoolArray, table: RegionTable, centre: Points) -> BoolArray:
    """Return the regions of the words in the ring about `centre` that has the most letters."""
    counts = np.array([len(outline) for outline in table.outlines])
    radii, starts = compute_norms(np.concatenate(table.outlines) - centre), counts.cumsum() - counts
    inner, outer = np.minimum.reduceat(radii, starts), np.maximum.reduceat(radii, starts)
    heights, is_word = outer - inner, np.zeros_like(is_text)
    errors = np.maximum(abs(inner[:, None] - inner), abs(outer[:, None] - outer))
    is_letter = np.isin(np.arange(len(is_text)), table.select_shapes(is_text)) & is_text
    is_letter &= heights < MAX_LETTER_HEIGHT_RATIO * outer
    is_aligned = (errors < MAX_RADIUS_ERROR_RATIO * heights[:, None]) & is_letter
    best = (is_aligned.sum(axis=1) * heights * is_letter).argmax()
    letters, height = np.flatnonzero(is_aligned[best]), heights[best]
    if len(letters) < MIN_RING_LETTERS:
        return is_word
    margin = 2 * MAX_RADIUS_ERROR_RATIO * height
    in_ring = (inner > inner[best] - margin) & (outer < outer[best] + margin)
    in_ring &= table.match_colour(letters) & ~table.is_gap & (table.sizes < 3 * height)
    members = np.flatnonzero(in_ring & (heights > height / 2))
    is_near = table.gaps[np.ix_(members, members)] < MAX_GAP_RATIO * height
    is_complex = (table.solidities < MAX_LETTER_SOLIDITY) | (table.sum_children(table.areas) > 0)
    for word in (members[group] for group in find_connected_components(is_near)):
        devices = word[~is_text[word]]
        is_word[word] = (
            len(devices) >= MIN_WORD_REGIONS
            and np.ptp(np.log(table.areas[devices])) > MIN_LOG_AREA_RANGE
            and is_complex[devices].mean() > 0.5
        )
    # Apostrophes and full stops between the letters.
    return np.asarray(is_word | (in_ring & ((table.gaps[:, is_word] < height / 2).sum(axis=1) > 1)))
