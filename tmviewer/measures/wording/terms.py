"""A mark's text as weighted terms: its words, their parts, and runs of adjacent words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby, pairwise

from tmviewer.measures.wording.lexicon import WordRarity, is_descriptive, split_compound
from tmviewer.measures.wording.normalisation import count_letters, replace_homoglyphs, split_words
from tmviewer.measures.wording.phonetics import compute_sound_key

# A longer query is refused, and a longer wording in the register is cut.
MAX_WORDING_LENGTH = 1000
MAX_RUN_PARTS = 3
# A whole line is one term up to this many letters.
MAX_LINE_LETTERS = 30
# A line of fewer letters, often a device read as a letter, does not set the scale of prominence.
MIN_DOMINANT_LETTERS = 3
# Each further rare word before a word multiplies its weight by this: readers attend to the start.
POSITION_DECAY = 0.75
# Added to the total weight of a text's words, so that a common word or a single letter does not
# become distinctive by standing alone.
UNMATCHABLE_WEIGHT = 0.3
# A mark of only common words, such as FOR YOU, is distinguished by their combination. Its words
# together have at least this rarity for each sound, up to the maximum.
MIN_RARITY_PER_SOUND, MAX_RAISED_RARITY = 0.15, 0.7
# The confidence of the Latin text that a reading looks like, relative to that reading's.
HOMOGLYPH_CONFIDENCE = 0.95


@dataclass(frozen=True)
class Line:
    """A wording from the register, or one line of recognised text."""

    readings: tuple[tuple[str, float], ...]
    """Alternative texts with their confidences in [0, 1], the best first."""
    prominence: float = 1.0


type MarkText = tuple[Line, ...]


@dataclass(frozen=True, slots=True)
class Part:
    """A word, or a part of a compound word, in one reading."""

    letters: str
    rarity: float
    starts_word: bool
    line_index: int
    reading: str
    offset: int
    """The index of its first letter among the letters of `reading`."""
    start: float
    end: float
    """Its interval among the letters of the best readings. Other readings are scaled to fit."""
    prominence: float
    confidence: float


@dataclass(frozen=True, slots=True)
class Term:
    """Adjacent parts that are compared as one string."""

    parts: tuple[Part, ...]
    letters: str
    sound: str
    is_whole: bool
    """Whether it starts and ends at word boundaries."""
    is_word: bool
    """Whether it lies within one word."""
    prominence: float
    confidence: float


@dataclass(frozen=True, slots=True)
class WholeLine:
    letters: str
    sound: str
    weight: float
    """In [0, 1], from its confidence, prominence and rarity."""


@dataclass(frozen=True, eq=False)
class AnalysedText:
    text: MarkText
    parts: list[Part]
    """Those of the best readings."""
    weights: list[float]
    """Each part's share of the mark's distinctiveness. The sum is less than 1."""
    terms: list[Term]
    whole_lines: list[WholeLine]
    """Every reading of every line."""
    word_count: int


def create_wording_text(wording: str) -> MarkText:
    return (Line(((wording[:MAX_WORDING_LENGTH], 1.0),)),)


def list_readings(line: Line) -> list[tuple[str, float]]:
    """Return the readings of `line`, followed by the Latin texts that they look like."""
    return [
        *line.readings,
        *(
            (latin, confidence * HOMOGLYPH_CONFIDENCE)
            for text, confidence in line.readings
            if (latin := replace_homoglyphs(text)) != text
        ),
    ]


def list_weighted_readings(text: MarkText) -> list[tuple[str, float]]:
    """Return all readings of `text`, each with its weight in the selection of candidates."""
    return [
        (reading, confidence * line.prominence**0.5)
        for line in text
        for reading, confidence in list_readings(line)
    ]


def list_indexed_words(text: MarkText) -> list[str]:
    """Return the normalised words of all readings of `text`."""
    return [word for reading, _ in list_weighted_readings(text) for word in split_words(reading)]


def analyse_text(text: MarkText, rarity: WordRarity) -> AnalysedText | None:
    """Return the terms of `text`, or None if it has no letters."""
    lines = [
        (index, line, readings)
        for index, line in enumerate(text)
        if (readings := _split_readings(line))
    ]
    if not lines:
        return None
    dominant = [
        line.prominence
        for _, line, readings in lines
        if count_letters("".join(readings[0][2])) >= MIN_DOMINANT_LETTERS
    ]
    scale = max(dominant or [line.prominence for _, line, _ in lines]) or 1
    best_parts: list[Part] = []
    alternatives: list[list[Part]] = []
    for index, line, readings in lines:
        start = best_parts[-1].end if best_parts else 0
        interval = start, start + sum(map(len, readings[0][2]))
        prominence = min(line.prominence / scale, 1)
        best, *others = (
            list(_create_parts(index, reading, interval, prominence, rarity))
            for reading in readings
        )
        best_parts += best
        alternatives += others
    best_parts = _raise_rarities(best_parts)
    best_lines = [list(parts) for _, parts in groupby(best_parts, lambda part: part.line_index)]
    return AnalysedText(
        text,
        best_parts,
        _compute_weights(best_parts),
        [term for parts in (best_parts, *alternatives) for term in _create_terms(parts)],
        [_join_line(parts) for parts in (*best_lines, *alternatives)],
        sum(part.starts_word for part in best_parts),
    )


type _SplitReading = tuple[str, float, list[str]]


def _split_readings(line: Line) -> list[_SplitReading]:
    """Return the text, confidence and words of each reading that has letters of its own."""
    by_letters: dict[str, _SplitReading] = {}
    for text, confidence in list_readings(line):
        if words := split_words(text):
            by_letters.setdefault("".join(words), (text, confidence, words))
    return list(by_letters.values())


def _create_parts(
    line_index: int,
    reading: _SplitReading,
    interval: tuple[float, float],
    prominence: float,
    rarity: WordRarity,
) -> Iterator[Part]:
    text, confidence, words = reading
    scale = (interval[1] - interval[0]) / sum(map(len, words))
    offset = 0
    for word in words:
        for index, letters in enumerate(split_compound(word)):
            start = interval[0] + scale * offset
            yield Part(
                letters,
                rarity.compute_rarity(letters),
                index == 0,
                line_index,
                text,
                offset,
                start,
                start + scale * len(letters),
                prominence,
                confidence,
            )
            offset += len(letters)


def _raise_rarities(parts: list[Part]) -> list[Part]:
    total = sum(part.rarity for part in parts)
    if total >= MAX_RAISED_RARITY:
        return parts
    factor = min(MIN_RARITY_PER_SOUND * len(_join_sounds(parts)), MAX_RAISED_RARITY) / total
    # If only a descriptive word was recognised, the mark's name was probably missed.
    if factor <= 1 or any(part.confidence < 1 and is_descriptive(part.letters) for part in parts):
        return parts
    return [replace(part, rarity=part.rarity * factor) for part in parts]


def _join_line(parts: Sequence[Part]) -> WholeLine:
    """Join the `parts` that are not descriptive, or all if there is no other."""
    parts = [part for part in parts if not is_descriptive(part.letters)] or parts
    rarity = sum(part.rarity for part in parts)
    weight = parts[0].confidence * parts[0].prominence ** 0.5
    letters = "".join(part.letters for part in parts)
    weight *= (rarity / (rarity + UNMATCHABLE_WEIGHT)) ** 0.5
    return WholeLine(letters, _join_sounds(parts), weight)


def _compute_weights(parts: Sequence[Part]) -> list[float]:
    weights = [part.rarity * part.prominence * part.confidence for part in parts]
    weights = [
        weight * POSITION_DECAY ** min(preceding, 3)
        for weight, preceding in zip(weights, accumulate(weights, initial=0.0), strict=False)
    ]
    total = sum(weights) + UNMATCHABLE_WEIGHT
    return [weight / total for weight in weights]


def _create_terms(parts: Sequence[Part]) -> Iterator[Term]:
    count = len(parts)
    word_starts = [index for index, part in enumerate(parts) if part.starts_word] + [count]
    line_starts = [index for index, part in enumerate(parts) if part.offset == 0] + [count]
    spans = {
        (start, end)
        for start in range(count)
        for end in range(start + 1, min(start + MAX_RUN_PARTS, count) + 1)
    }
    spans.update(pairwise(word_starts))
    spans.update(
        (start, end)
        for start, end in pairwise(line_starts)
        if parts[end - 1].end - parts[start].start <= MAX_LINE_LETTERS
    )
    for start, end in sorted(spans):
        run = tuple(parts[start:end])
        is_whole = run[0].starts_word and (end == count or parts[end].starts_word)
        is_word = not any(part.starts_word for part in run[1:])
        letters = "".join([part.letters for part in run])
        sound = compute_sound_key(letters) if is_word else _join_sounds(run)
        prominence = min(run[0].prominence, run[-1].prominence)
        confidence = min(run[0].confidence, run[-1].confidence)
        yield Term(run, letters, sound, is_whole, is_word, prominence, confidence)


def _join_sounds(parts: Sequence[Part]) -> str:
    return "".join([compute_sound_key(part.letters) for part in parts])
