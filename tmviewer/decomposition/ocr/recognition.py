"""Read a mark's text: one cheap pass, and further passes only where that is inconclusive."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from tmviewer.decomposition.model import Decomposition
from tmviewer.decomposition.ocr import proposals
from tmviewer.decomposition.ocr.networks import OcrNetworks
from tmviewer.decomposition.ocr.regions import LineRegion
from tmviewer.decomposition.ocr.text_lines import Band, Reading, TextLine, to_corners
from tmviewer.imaging.picture import Picture
from tmviewer.runtime.arrays import Pixels, Points

# The detector's input has about this side squared. Its time is proportional to the area.
DETECTOR_SIDE_PX = 160
# The aspect ratio of a strip is multiplied by these. The recogniser drops narrow letters.
FIRST_STRETCH, RETRY_STRETCH = 1.0, 1.4
# Small print is plain and long, so it is condensed, which saves time in proportion.
SMALL_PRINT_STRETCH = 0.72
# A line that is at least this high, relative to the highest, is read again in other views until
# its confidence is conclusive.
MIN_RETRY_HEIGHT_RATIO = 0.6
CONCLUSIVE_CONFIDENCE = 0.95
# A line with this confidence accounts for its area, which is not proposed again.
SETTLED_CONFIDENCE = 0.85
MIN_READING_CONFIDENCE = 0.4
MIN_DETECTED_CONFIDENCE = 0.5
# The recogniser reads something in most drawings, so a region that the detector did not find, or
# a single character, needs more confidence.
MIN_PROPOSED_CONFIDENCE = 0.7
MIN_LETTER_CONFIDENCE, MIN_CHARACTER_CONFIDENCE = 0.85, 0.99
# Characters that are also basic shapes, such as a ring, a bar or a cross.
SHAPE_CHARACTERS = frozenset("oilx018一二三十口回田米大八个人")
MIN_LINE_HEIGHT_PX = 7
MAX_DETECTED_LINES, MAX_PROPOSED_LINES, MAX_READINGS = 8, 2, 5
# A line's prominence is reduced by this fraction at the bottom of the mark.
BOTTOM_PROMINENCE_LOSS = 0.1
# A single character is usually a device beside the wording, and is much larger than its letters.
CHARACTER_PROMINENCE_FACTOR = 0.3


@dataclass(frozen=True, eq=False)
class _Line:
    region: LineRegion
    readings: list[Reading]
    character_centres: Points

    @property
    def confidence(self) -> float:
        return self.readings[0].confidence if self.readings else 0.0

    @property
    def character_count(self) -> int:
        return len(_fold_text(self.readings[0].text)) if self.readings else 0

    @property
    def evidence(self) -> float:
        """Ranks rival transcriptions of one area: a fragment is often read more confidently."""
        return math.sqrt(self.character_count) * self.confidence**2


def read_text_lines(
    networks: OcrNetworks, picture: Picture, decomposition: Decomposition
) -> tuple[TextLine, ...]:
    """Return the lines of `picture`, from the top. `decomposition` proposes its word figures."""
    reader = _LineReader(networks, picture)
    if word := proposals.find_sole_word(decomposition, picture):
        reader.read_proposals([word])
        if any(line.confidence >= CONCLUSIVE_CONFIDENCE for line in reader.lines):
            return _create_text_lines(reader.lines, picture)
    detected = proposals.detect_regions(networks, picture, DETECTOR_SIDE_PX)
    reader.read_regions(detected, MAX_DETECTED_LINES, MIN_DETECTED_CONFIDENCE)
    words = proposals.propose_word_regions(decomposition, picture, reader.settled_regions)
    reader.read_proposals(words)
    reader.read_proposals(proposals.propose_ink_rows(picture, reader.settled_regions))
    return _create_text_lines(reader.lines, picture)


class _LineReader:
    """Accumulates the lines of one picture."""

    def __init__(self, networks: OcrNetworks, picture: Picture) -> None:
        self._networks, self._picture = networks, picture
        self.lines: list[_Line] = []

    @property
    def settled_regions(self) -> list[LineRegion]:
        return [line.region for line in self.lines if line.confidence >= SETTLED_CONFIDENCE]

    @property
    def word_height(self) -> float:
        """The height of the highest line so far that has several characters."""
        words = (line for line in self.lines if line.character_count > 1)
        return max((line.region.height for line in words), default=0.0)

    def read_proposals(self, regions: Sequence[LineRegion]) -> None:
        """Read those of `regions` that could be the mark's principal wording."""
        candidates = list(filter(self._could_be_principal, regions))
        self.read_regions(candidates, MAX_PROPOSED_LINES, MIN_PROPOSED_CONFIDENCE)

    def _could_be_principal(self, region: LineRegion) -> bool:
        words = [line.region for line in self.lines if line.character_count > 1]
        # A region that is centred on a much lower word is that word's device or frame.
        surrounds_word = any(
            word.height < 0.6 * region.height
            and word.length > 0.4 * region.length
            and word.compute_coverage([region.add_margins(0, -0.2)]) > 0.5
            for word in words
        )
        is_large = region.height > 0.4 * self.word_height and region.length > 1.4 * region.height
        return not words or (is_large and not surrounds_word)

    def read_regions(
        self, regions: Sequence[LineRegion], limit: int, min_confidence: float
    ) -> None:
        largest = sorted(regions, key=lambda region: -region.height * math.sqrt(region.length))
        for region in largest[:limit]:
            if region.height < MIN_LINE_HEIGHT_PX:
                continue
            is_prominent = region.height > MIN_RETRY_HEIGHT_RATIO * self.word_height
            line = self._read_region(region, FIRST_STRETCH if is_prominent else SMALL_PRINT_STRETCH)
            if is_prominent and line.character_count > 1 and line.confidence > min_confidence - 0.2:
                line = self._read_other_views(line)
            if line.confidence >= min_confidence and not _is_spurious_character(line):
                self._add_line(line)

    def _read_region(self, region: LineRegion, stretch: float) -> _Line:
        """Read `region`, in both directions if it is vertical or curved."""
        strip = region.rectify_pixels(self._picture)
        line = self._read_strip(region, strip, stretch)
        if not (region.is_vertical or region.curvature) or line.confidence > 0.99:
            return line
        reversed_line = self._read_strip(region.reverse_direction(), strip[::-1, ::-1], stretch)
        candidates = [line, reversed_line]
        # The two halves of a full ring of text usually run in opposite directions.
        if abs(region.curvature) * region.length > 1.2 * math.pi:
            centres = np.concatenate([each.character_centres for each in candidates])
            return replace(_merge_lines(*candidates), character_centres=centres)
        best = max(candidates, key=lambda candidate: candidate.evidence)
        if region.is_vertical and best.confidence < 0.99:
            row = self._read_strip(region, _unstack_characters(strip), stretch)
            best = max(best, row, key=lambda candidate: candidate.evidence)
        return best

    def _read_strip(self, region: LineRegion, strip: Pixels, stretch: float) -> _Line:
        readings, positions = self._networks.recognise_strip(strip, stretch)
        centres = region.to_picture((positions - 0.5) * region.length, np.zeros(1))
        return _Line(region, readings, centres)

    def _read_other_views(self, line: _Line) -> _Line:
        views = _iter_views(line.region, self._picture)
        while line.confidence < CONCLUSIVE_CONFIDENCE and (view := next(views, None)):
            line = _merge_lines(line, replace(self._read_strip(*view), region=line.region))
        return line

    def _add_line(self, line: _Line) -> None:
        """Add `line`, as further readings or as a replacement if others cover the same text."""
        rivals = [other for other in self.lines if line.region.is_same_text(other.region)]
        if len(rivals) == 1:
            self.lines[self.lines.index(rivals[0])] = _merge_lines(rivals[0], line)
        elif line.character_count >= sum(rival.character_count for rival in rivals):
            self.lines = [other for other in self.lines if other not in rivals] + [line]


def _iter_views(region: LineRegion, picture: Picture) -> Iterator[tuple[LineRegion, Pixels, float]]:
    """Yield further views of `region`: an area, its strip and its stretch."""
    tight, loose = region.add_margins(0.2, -0.08), region.add_margins(0.3, 0.1)
    yield tight, tight.rectify_pixels(picture), RETRY_STRETCH
    yield loose, _flatten_colours(loose.rectify_pixels(picture)), FIRST_STRETCH


def _flatten_colours(strip: Pixels) -> Pixels:
    """Return `strip` as black on white, whatever the colours of its letters and its background."""
    border = np.concatenate([strip[0], strip[-1], strip[:, 0], strip[:, -1]])
    contrasts = np.abs(strip - np.median(border, axis=0).astype(np.float32)).max(axis=2)
    black_contrast = max(20, 0.6 * np.percentile(contrasts, 97))
    grey = (255 - 255 * np.minimum(contrasts / black_contrast, 1)).astype(np.uint8)
    return np.asarray(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), np.uint8)


def _unstack_characters(strip: Pixels) -> Pixels:
    """Turn each character of a column of upright ones, which `strip` shows on its side."""
    contrasts = _flatten_colours(strip)[..., 0] < 128
    edges = np.flatnonzero(np.diff(contrasts.any(axis=0), prepend=False, append=False))
    cuts = (edges[1:-1:2] + edges[2::2]) // 2
    cells = [np.rot90(cell, -1) for cell in np.split(strip, cuts, axis=1)]
    height = int(np.median([len(cell) for cell in cells]))
    return np.hstack([cv2.resize(cell, (len(strip), height)) for cell in cells]).astype(np.uint8)


def _is_spurious_character(line: _Line) -> bool:
    """Return whether `line` is one character that is probably a shape: a bar, a ring or a cross."""
    text = _fold_text(line.readings[0].text)
    is_latin_letter = text.isascii() and text.isalpha()
    min_confidence = MIN_LETTER_CONFIDENCE if is_latin_letter else MIN_CHARACTER_CONFIDENCE
    return len(text) == 1 and (line.confidence < min_confidence or text in SHAPE_CHARACTERS)


def _merge_lines(first: _Line, second: _Line) -> _Line:
    best, other = sorted([first, second], key=lambda line: -line.evidence)
    alternatives = (Reading(r.text, min(r.confidence, best.confidence)) for r in other.readings)
    return replace(best, readings=[*best.readings, *alternatives])


def _fold_text(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _create_text_lines(lines: Sequence[_Line], picture: Picture) -> tuple[TextLine, ...]:
    sizes = {
        line: line.region.height
        * (1 - BOTTOM_PROMINENCE_LOSS * line.region.centre[1] / len(picture.pixels))
        * (CHARACTER_PROMINENCE_FACTOR if line.character_count == 1 else 1)
        for line in sorted(lines, key=lambda line: line.region.centre[1])
    }
    return tuple(
        TextLine(
            _select_readings(line.readings),
            to_corners(picture.to_original(line.region.corners)),
            float(size / max(sizes.values())),
            _create_band(line, picture),
        )
        for line, size in sizes.items()
    )


def _create_band(line: _Line, picture: Picture) -> Band:
    region, scale = line.region, picture.scale
    points = picture.to_original(np.vstack([region.centre, line.character_centres]))
    centre, *character_centres = ((x, y) for x, y in points.round(1).tolist())
    return Band(
        centre,
        float(region.angle),
        float(region.length * scale),
        float(region.height * scale),
        float(region.curvature / scale),
        tuple(character_centres),
    )


def _select_readings(readings: Sequence[Reading]) -> tuple[Reading, ...]:
    """Return the best of `readings` that differ in their letters."""
    distinct: dict[str, Reading] = {}
    for reading in sorted(readings, key=lambda reading: -reading.confidence):
        if reading.confidence >= MIN_READING_CONFIDENCE:
            distinct.setdefault(_fold_text(reading.text), reading)
    return tuple(distinct.values())[:MAX_READINGS]
