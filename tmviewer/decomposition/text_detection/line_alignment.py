"""Align the characters that the OCR model recognised with the regions of the ink."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tmviewer.decomposition.ocr.regions import LineRegion
from tmviewer.decomposition.ocr.text_lines import TextLine
from tmviewer.imaging.picture import Picture
from tmviewer.runtime.arrays import BoolArray, FloatArray, IntArray, Points

# The recogniser reads one character in most drawings, and two or a repeated one in many.
MIN_RELIABLE_DISTINCT_CHARACTERS = 3
MIN_RELIABLE_CONFIDENCE = 0.8
# A line with two distinct characters needs this confidence. A Latin monogram is never reliable.
MIN_SHORT_LINE_CONFIDENCE = 0.95
# A glyph has this fraction of its outline in the band, and this ratio to the band's height.
MIN_INSIDE_FRACTION = 0.55
MIN_GLYPH_HEIGHT_RATIO = 0.12
# A character's position is within this ratio to the pitch of its glyph. East Asian characters
# consist of several regions, which lie within the second ratio.
MAX_POSITION_ERROR_RATIO = 0.3
MAX_WIDE_POSITION_ERROR_RATIO = 0.5
FIRST_WIDE_CHARACTER = "\u2e80"


@dataclass(frozen=True, eq=False)
class RecognisedLine:
    """A line of recognised text, in working pixels."""

    band: LineRegion
    positions: FloatArray
    """The distance of each character along `band`, ascending."""
    is_reliable: bool
    """Whether its reading is too long or too confident to have come from a drawing."""
    confidence: float
    is_wide: bool
    """Whether it has East Asian characters."""

    @cached_property
    def pitch(self) -> float:
        """The typical distance between characters."""
        steps = np.diff(self.positions)
        return float(np.median(steps)) if len(steps) else self.band.length


@dataclass(frozen=True, eq=False)
class LineAlignment:
    """The relation of each of a mark's outlines to one `line`."""

    line: RecognisedLine
    low: Points
    high: Points
    """The extent of each outline in the local coordinates of the band."""
    inside_fractions: FloatArray

    @cached_property
    def heights(self) -> FloatArray:
        return np.asarray((self.high - self.low)[:, 1])

    @cached_property
    def hits(self) -> BoolArray:
        """(outlines, characters): whether the outline is in the band at that character."""
        line = self.line
        ratio = MAX_WIDE_POSITION_ERROR_RATIO if line.is_wide else MAX_POSITION_ERROR_RATIO
        gaps = np.maximum(self.low[:, :1] - line.positions, line.positions - self.high[:, :1])
        is_inside = self.inside_fractions >= MIN_INSIDE_FRACTION
        return np.asarray(is_inside[:, None] & (gaps < ratio * line.pitch))

    def find_glyphs(self, is_text: BoolArray) -> IntArray:
        """Return, per character, the index of the tallest text outline at it; -1 if it has none."""
        is_eligible = is_text & (self.heights > MIN_GLYPH_HEIGHT_RATIO * self.line.band.height)
        # An outline that spans the position is preferred to one that is merely near it.
        spans = (self.low[:, :1] < self.line.positions) & (self.line.positions < self.high[:, :1])
        scores = (self.hits & is_eligible[:, None]) * self.heights[:, None] * (1 + spans)
        return np.where(scores.max(axis=0) > 0, scores.argmax(axis=0), -1)

    def measure_row(self, glyphs: IntArray) -> tuple[float, float]:
        """Return the top and the bottom of `glyphs`, ignoring an outlier among many."""
        tops, bottoms = np.sort(self.low[glyphs, 1]), np.sort(self.high[glyphs, 1])
        return float(tops[len(glyphs) // 7]), float(bottoms[-1 - len(glyphs) // 7])

    def compute_overlaps(
        self, low: FloatArray | float, high: FloatArray | float, axis: int
    ) -> FloatArray:
        """Return the fraction of each outline's extent on `axis` that lies in each interval."""
        first, last = self.low[:, axis, None] - 0.5, self.high[:, axis, None] + 0.5
        return np.asarray((np.minimum(last, high) - np.maximum(first, low)) / (last - first))


def to_recognised_lines(lines: Sequence[TextLine], picture: Picture) -> list[RecognisedLine]:
    """Return those of `lines` that have located characters, in working pixels."""
    recognised = []
    for line in lines:
        if not (stored := line.band) or not stored.character_centres:
            continue
        # One repeated character is a pattern.
        if len(line.text) > 2 and len(set(line.text.replace(" ", ""))) == 1:
            continue
        band = LineRegion(
            picture.to_working(np.array(stored.centre)),
            stored.angle,
            stored.length / picture.scale,
            stored.height / picture.scale,
            stored.curvature * picture.scale,
        )
        positions = band.to_local(picture.to_working(np.array(stored.character_centres)))[:, 0]
        confidence, is_wide = line.readings[0].confidence, max(line.text) >= FIRST_WIDE_CHARACTER
        is_reliable = len(positions) > 1 and _is_reliable(line.text, confidence, is_wide=is_wide)
        recognised.append(
            RecognisedLine(band, np.sort(positions), is_reliable, confidence, is_wide)
        )
    return recognised


def _is_reliable(text: str, confidence: float, *, is_wide: bool) -> bool:
    characters = [*filter(str.isalnum, text)]
    distinct_count = len(set(characters))
    if distinct_count >= MIN_RELIABLE_DISTINCT_CHARACTERS:
        return confidence >= MIN_RELIABLE_CONFIDENCE
    is_word = distinct_count > 1 and (is_wide or len(characters) > 2)
    return is_word and confidence >= MIN_SHORT_LINE_CONFIDENCE


def align_line(line: RecognisedLine, outlines: Sequence[Points]) -> LineAlignment:
    counts = np.array([len(outline) for outline in outlines])
    starts = counts.cumsum() - counts
    local = line.band.to_local(np.concatenate(outlines))
    is_inside = (abs(local) <= (line.band.length / 2, line.band.height / 2)).all(axis=1)
    return LineAlignment(
        line,
        np.minimum.reduceat(local, starts),
        np.maximum.reduceat(local, starts),
        np.add.reduceat(is_inside, starts) / counts,
    )
