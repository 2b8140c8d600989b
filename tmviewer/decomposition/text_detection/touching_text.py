"""Cut recognised characters out of the drawings that they touch."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tmviewer.decomposition.model import Kind
from tmviewer.decomposition.segmentation.path_cutting import cut_shape
from tmviewer.decomposition.segmentation.shape_extraction import ScoredShape
from tmviewer.decomposition.text_detection.line_alignment import (
    LineAlignment,
    RecognisedLine,
    align_line,
)
from tmviewer.decomposition.text_detection.ocr_rules import (
    CERTAIN_CONFIDENCE,
    MIN_FOUND_FRACTION,
    MIN_MATCHING_LOGIT,
    RECOGNISED_TEXT_LOGIT,
)
from tmviewer.imaging.curves import compute_diameter
from tmviewer.runtime.arrays import BoolArray, FloatArray, IntArray, Points

# Lettering has this many vertices per character; a contour that passes behind it has fewer.
MIN_VERTICES_PER_CHARACTER = 6
# The cut is this far above and below the line's other letters, relative to their height.
ROW_MARGIN_RATIO = 0.12
# A character extends at most this far from its position, relative to the pitch.
MAX_CHARACTER_EXTENT_RATIO = 0.8
# A drawing that a character touches extends beyond it by this ratio to the row's height. A smaller
# one is a device in the place of a letter.
MIN_DRAWING_SIZE_RATIO = 3.5


def split_touching_text(
    parts: Sequence[ScoredShape], lines: Sequence[RecognisedLine]
) -> list[ScoredShape]:
    """Return `parts` with the characters of `lines` that are part of a drawing as letters."""
    parts = list(parts)
    for line in (each for each in lines if each.is_reliable and parts):
        alignment = align_line(line, [part.shape.points for part in parts])
        glyphs = alignment.find_glyphs(np.array([part.text_logit > 0 for part in parts]))
        for box, character_count in _iter_missing_runs(alignment, glyphs):
            parts = [
                piece for part in parts for piece in _split_part(part, line, box, character_count)
            ]
    return parts


def _iter_missing_runs(
    alignment: LineAlignment, glyphs: IntArray
) -> Iterator[tuple[FloatArray, int]]:
    """Yield the box, in the band's coordinates, and length of each run of missing `glyphs`."""
    line, found = alignment.line, glyphs[glyphs >= 0]
    if len(found) == len(glyphs):
        return
    if len(found) < min(2, MIN_FOUND_FRACTION * len(glyphs)):
        top, bottom = -line.band.height / 2, line.band.height / 2
    else:
        top, bottom = alignment.measure_row(found)
        top, bottom = np.array([top, bottom]) + ROW_MARGIN_RATIO * (bottom - top) * np.array(
            [-1, 1]
        )
    reach = MAX_CHARACTER_EXTENT_RATIO * line.pitch
    bounds = np.flatnonzero(np.diff(glyphs < 0, prepend=False, append=False))
    for start, stop in bounds.reshape(-1, 2):
        left, right = line.positions[start] - reach, line.positions[stop - 1] + reach
        yield np.array([[left, top], [right, bottom]]), stop - start


def _is_in_box(line: RecognisedLine, box: FloatArray, points: Points) -> BoolArray:
    local = line.band.to_local(points)
    return np.asarray(((local > box[0]) & (local < box[1])).all(axis=1))


def _split_part(
    part: ScoredShape, line: RecognisedLine, box: FloatArray, character_count: int
) -> list[ScoredShape]:
    """Return the pieces of a freeform device outside and inside `box`."""
    shape, contains = part.shape, partial(_is_in_box, line, box)
    if part.text_logit > 0 or shape.kind is not Kind.POLYLINES:
        return [part]
    if part.text_logit < MIN_MATCHING_LOGIT and line.confidence < CERTAIN_CONFIDENCE:
        return [part]
    if contains(shape.points).sum() < MIN_VERTICES_PER_CHARACTER * (character_count + 1):
        return [part]
    height = box[1, 1] - box[0, 1]
    if character_count < 3 and compute_diameter(shape.points) < MIN_DRAWING_SIZE_RATIO * height:
        return [part]
    device, text = cut_shape(shape, contains), cut_shape(shape, lambda points: ~contains(points))
    if not text:
        return [part]
    if not device or compute_diameter(device.points) < height / 2:
        return [replace(part, text_logit=RECOGNISED_TEXT_LOGIT)]
    return [replace(part, shape=device), ScoredShape(text, RECOGNISED_TEXT_LOGIT)]
