"""Correct the text classification with the characters that the OCR model recognised."""

from collections.abc import Sequence

import numpy as np

from tmviewer.decomposition.grouping.patterns import find_connected_components
from tmviewer.decomposition.text_detection.line_alignment import (
    LineAlignment,
    RecognisedLine,
    align_line,
)
from tmviewer.decomposition.text_detection.region_table import RegionTable
from tmviewer.imaging.curves import compute_solidity
from tmviewer.runtime.arrays import BoolArray, FloatArray, IntArray

# The absolute logit of ink that is reclassified.
RECOGNISED_TEXT_LOGIT = 8.0
# A missed letter has this fraction of its outline inside the band.
MIN_CONTAINED_FRACTION = 0.85
# Touching letters form an outline with a lower solidity than a label's.
MAX_WORD_SOLIDITY = 0.88
# The classifier missed a line if it found less than the first fraction of its characters. The
# line's regions then become letters, if they account for the second fraction. Regions that are
# clearly devices need a reading with `CERTAIN_CONFIDENCE`.
MIN_FOUND_FRACTION = 0.5
MIN_RECOVERED_FRACTION = 0.6
CERTAIN_CONFIDENCE = 0.9
# Two lines may read the same letters: those with this ratio of height to the second line's pitch.
MIN_SHARED_HEIGHT_RATIO = 0.6
# A missed letter exceeds the row of the line's other letters by at most this ratio to their height.
MAX_ROW_EXCESS_RATIO = 0.2
# The minimum logits of a missed letter: at a character without a glyph, in the row and colour of
# the others; at any character without a glyph; elsewhere in the row.
MIN_MATCHING_LOGIT = -5.5
MIN_CHARACTER_LOGIT = -2.8
MIN_IN_ROW_LOGIT = -2.0
# Unread regions with gaps below this ratio to their size form a group. A group is punctuation or a
# stroke if its width or its height is below these ratios to the height of an adjacent line.
UNREAD_GAP_RATIO = 0.6
PUNCTUATION_SIZE_RATIOS = (0.45, 0.5)
# The detector misses print below this height, so it stays text unless it is next to a drawing.
MAX_SMALL_PRINT_HEIGHT_PX = 24.0
# An unread region continues a word if it has the first logit (the second where the recogniser
# passed over it), and if its log size and log stroke width are close to an adjacent letter's.
MIN_CONTINUATION_LOGIT = 3.0
MIN_SKIPPED_CONTINUATION_LOGIT = 6.0
MAX_LOG_SIZE_DIFFERENCE = 0.35
MAX_LOG_STROKE_DIFFERENCE = 0.3
# The minimum mean logits of an unread group that remains text: where the recogniser passed over it
# or next to a drawing; elsewhere; and with `MIN_ROW_REGIONS` in a mark of which nothing was read,
# whose script the model may lack.
MIN_SKIPPED_TEXT_LOGIT = 6.0
MIN_UNREAD_TEXT_LOGIT = 4.7
MIN_UNREAD_ROW_LOGIT = 3.0
MIN_ROW_REGIONS = 4


def apply_ocr_rules(
    logits: FloatArray, table: RegionTable, lines: Sequence[RecognisedLine]
) -> FloatArray:
    """Return `logits`, raised for missed characters and lowered for ink that was not read."""
    certain = np.full(len(logits), RECOGNISED_TEXT_LOGIT)
    is_read, is_skipped = np.zeros((2, len(logits)), bool)
    letter_heights = np.zeros(len(logits))
    # A loose band may include a smaller line, whose regions are therefore assigned first.
    for line in sorted(lines, key=lambda line: line.band.height):
        alignment = align_line(line, table.outlines)
        is_free = ~is_read | (alignment.heights > MIN_SHARED_HEIGHT_RATIO * line.pitch)
        if line.is_reliable:
            missed = _find_missed_letters(alignment, logits, table, is_free)
            logits = table.reclassify(logits, missed, certain)
        glyphs = alignment.find_glyphs((logits > 0) & is_free)
        if len(glyphs := glyphs[glyphs >= 0]):
            top, bottom = alignment.measure_row(glyphs)
            in_row = alignment.compute_overlaps(top, bottom, 1)[:, 0] > 0.4
            is_read |= in_row & _is_part_of_character(alignment, glyphs, table) & (logits > 0)
            is_read[glyphs], letter_heights[glyphs] = True, bottom - top
            is_skipped |= in_row & (alignment.inside_fractions > 0.5) & line.is_reliable
    devices = _find_unread_devices(logits, table, is_read, is_skipped, letter_heights)
    return table.reclassify(logits, devices, -certain)


def _find_missed_letters(
    alignment: LineAlignment, logits: FloatArray, table: RegionTable, is_free: BoolArray
) -> BoolArray:
    """Return the device regions among `is_free` that are characters of the aligned line."""
    low, high, is_hit = alignment.low, alignment.high, alignment.hits.any(axis=1)
    glyphs = alignment.find_glyphs((logits > 0) & is_free)
    found = glyphs[glyphs >= 0]
    candidates = (logits <= 0) & (alignment.inside_fractions >= MIN_CONTAINED_FRACTION)
    # A label that carries the line's letters is nearly convex.
    for index in np.flatnonzero(candidates & (table.sum_children(is_hit) >= 2)):
        candidates[index] = compute_solidity(table.outlines[index]) < MAX_WORD_SOLIDITY
    candidates &= np.bincount(table.parents[found] + 1, minlength=len(logits) + 1)[1:] < 2
    if len(found) < MIN_FOUND_FRACTION * len(glyphs):
        glyphs = np.where(glyphs < 0, alignment.find_glyphs(candidates), glyphs)
        return candidates & _recover_line(alignment, logits, table, glyphs)
    # A part of an emblem is no letter, even if it was read as one.
    is_nested = (table.parents >= 0) & (logits[table.parents] <= 0)
    candidates &= ~is_nested | np.isin(table.parents, table.parents[found])
    in_row = _is_within_row(alignment, found)
    is_inner = (low[:, 0] > low[found, 0].min()) & (high[:, 0] < high[found, 0].max())
    is_character = alignment.hits[:, glyphs < 0].any(axis=1)
    min_logits = np.select(
        [
            is_character & in_row & table.match_colour(found),
            is_character & (in_row | is_inner),
            is_character | (in_row & (is_inner | is_hit)),
        ],
        [MIN_MATCHING_LOGIT, MIN_CHARACTER_LOGIT, MIN_IN_ROW_LOGIT],
        np.inf,
    )
    return np.asarray(candidates & (logits > min_logits))


def _recover_line(
    alignment: LineAlignment, logits: FloatArray, table: RegionTable, glyphs: IntArray
) -> BoolArray:
    """Return the regions of a line that the classifier missed; none if `glyphs` are implausible."""
    line, found = alignment.line, glyphs[glyphs >= 0]
    if len(found) < MIN_RECOVERED_FRACTION * len(glyphs) or (
        line.confidence < CERTAIN_CONFIDENCE and logits[found].mean() < MIN_MATCHING_LOGIT
    ):
        return np.zeros(len(logits), bool)
    start, stop = line.positions[0] - 1.5 * line.pitch, line.positions[-1] + 1.5 * line.pitch
    in_line = (alignment.low[:, 0] > start) & (alignment.high[:, 0] < stop)
    is_attached = table.contacts[:, found].sum(axis=1) > 0.15
    letters = in_line & _is_within_row(alignment, found) & (table.match_colour(found) | is_attached)
    letters[found] = True
    return np.asarray(letters)


def _is_within_row(alignment: LineAlignment, glyphs: IntArray) -> BoolArray:
    top, bottom = alignment.measure_row(glyphs)
    margin = MAX_ROW_EXCESS_RATIO * (bottom - top)
    return (alignment.low[:, 1] > top - margin) & (alignment.high[:, 1] < bottom + margin)


def _is_part_of_character(
    alignment: LineAlignment, glyphs: IntArray, table: RegionTable
) -> BoolArray:
    """Return which regions are at a character, or overlap or touch one of `glyphs`."""
    low, high = alignment.low[:, 0], alignment.high[:, 0]
    in_column = alignment.compute_overlaps(low[glyphs], high[glyphs], 0).max(axis=1) > 0.5
    is_attached = table.contacts[:, glyphs].sum(axis=1) > 0.05
    return np.asarray(alignment.hits.any(axis=1) | in_column | is_attached)


def _find_unread_devices(
    logits: FloatArray,
    table: RegionTable,
    is_read: BoolArray,
    is_skipped: BoolArray,
    letter_heights: FloatArray,
) -> BoolArray:
    """Return the text regions that belong to no recognised character and are probably devices."""
    sizes, devices = table.sizes, np.zeros(len(logits), bool)
    shapes = table.select_shapes(logits > 0)
    min_logits = np.where(is_skipped, MIN_SKIPPED_CONTINUATION_LOGIT, MIN_CONTINUATION_LOGIT)
    is_read = _continue_words(logits > min_logits, table, is_read)
    unread, drawings = shapes[(logits[shapes] > 0) & ~is_read[shapes]], shapes[logits[shapes] <= 0]
    is_near = table.gaps < UNREAD_GAP_RATIO * np.maximum(sizes[:, None], sizes)
    for group in find_connected_components(is_near[np.ix_(unread, unread)]) if len(unread) else ():
        members = unread[group]
        extent = table.high[members].max(axis=0) - table.low[members].min(axis=0)
        drawing_gap = table.measure_drawing_gap(members, drawings)
        is_by_drawing = drawing_gap < extent.min()
        if not is_by_drawing and extent.min() < MAX_SMALL_PRINT_HEIGHT_PX:
            continue
        logit = np.average(logits[members], weights=sizes[members])
        # An uncertain group that is nearer to a drawing than to a line is not punctuation.
        max_gaps = 0.8 * letter_heights
        if logit < MIN_CONTINUATION_LOGIT:
            max_gaps = np.minimum(max_gaps, drawing_gap + 1)
        height = (letter_heights * (table.gaps[members].min(axis=0) < max_gaps)).max()
        is_attached = table.contacts[members][:, is_read].any() and extent.max() < 1.5 * height
        if is_attached or (extent < np.multiply(PUNCTUATION_SIZE_RATIOS, height)).any():
            continue
        if np.average(is_skipped[members], weights=sizes[members]) > 0.5:
            min_logit = MIN_SKIPPED_TEXT_LOGIT
        elif not is_read.any() and len(members) >= MIN_ROW_REGIONS:
            min_logit = MIN_UNREAD_ROW_LOGIT
        else:
            is_detail = is_by_drawing and not height and extent.max() < 2 * extent.min()
            min_logit = MIN_SKIPPED_TEXT_LOGIT if is_detail else MIN_UNREAD_TEXT_LOGIT
        devices[members] = logit < min_logit
    for index, parent in enumerate(table.parents.tolist() if devices.any() else ()):
        devices[index] |= parent >= 0 and devices[parent] and not is_read[index]
    return devices


def _continue_words(is_eligible: BoolArray, table: RegionTable, is_read: BoolArray) -> BoolArray:
    """Return `is_read` and the similar letters next to those, which the recogniser dropped."""
    log_sizes, log_strokes = np.log(table.sizes), np.log(table.stroke_widths)
    is_similar = (
        (abs(log_sizes[:, None] - log_sizes) < MAX_LOG_SIZE_DIFFERENCE)
        & (abs(log_strokes[:, None] - log_strokes) < MAX_LOG_STROKE_DIFFERENCE)
        & (table.gaps < table.sizes)
    )
    is_eligible = is_eligible & table.match_colour(np.flatnonzero(is_read))
    while (added := is_similar[:, is_read].any(axis=1) & is_eligible & ~is_read).any():
        is_read = is_read | added
    return is_read
