"""Describing the match of two texts: the letters to highlight, and a clause in words."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from rapidfuzz.distance import Indel

from tmviewer.measures.phrases import join_phrases
from tmviewer.measures.wording.matching import Span, TermMatch
from tmviewer.measures.wording.normalisation import locate_letters
from tmviewer.measures.wording.terms import MarkText
from tmviewer.measures.wording_comparison import MatchKind, Segment, WordingComparison

# Weaker matches are left out of the description, unless there is no other.
MIN_REPORTED_QUALITY = 0.3
MAX_NAMED_MATCHES = 2
LINE_SEPARATOR = " / "

type _Letter = tuple[int, str, int]
"""A line's index, one of its readings, and an index in that reading."""


def compare_texts(
    query: MarkText, hit: MarkText, matches: Sequence[TermMatch]
) -> WordingComparison:
    matches = sorted(matches, key=lambda match: match.quality * match.rarity, reverse=True)
    reported = [match for match in matches if match.quality >= MIN_REPORTED_QUALITY] or matches[:1]
    query_kinds: dict[_Letter, MatchKind] = {}
    hit_kinds: dict[_Letter, MatchKind] = {}
    for match in reported:
        query_letters, hit_letters = _locate_span(match.query), _locate_span(match.hit)
        if match.kind is MatchKind.SPELLING:
            blocks = Indel.opcodes(match.query.letters, match.hit.letters).as_matching_blocks()
            query_letters = [x for a, _, size in blocks for x in query_letters[a : a + size]]
            hit_letters = [x for _, b, size in blocks for x in hit_letters[b : b + size]]
        query_kinds |= dict.fromkeys(query_letters, match.kind)
        hit_kinds |= dict.fromkeys(hit_letters, match.kind)
    clauses = dict.fromkeys(map(_describe_match, reported))
    return WordingComparison(
        tuple(_split_segments(query, query_kinds)),
        tuple(_split_segments(hit, hit_kinds)),
        join_phrases(list(clauses)[:MAX_NAMED_MATCHES]) if clauses else "",
    )


def _locate_span(span: Span) -> list[_Letter]:
    letters = [
        (part.line_index, part.reading, index)
        for part in span.term.parts
        for index in locate_letters(part.reading)[part.offset : part.offset + len(part.letters)]
    ]
    return letters[span.first : span.last]


def _quote_letters(letters: Iterable[_Letter]) -> str:
    """Return the text from the first to the last of `letters`, as the mark writes it."""
    pieces = []
    for (_, reading), group in groupby(letters, key=lambda letter: letter[:2]):
        indices = [index for _, _, index in group]
        pieces.append(reading[indices[0] : indices[-1] + 1])
    return f"“{' '.join(pieces)}”"


def _describe_match(match: TermMatch) -> str:
    query, hit = (_quote_letters(_locate_span(span)) for span in (match.query, match.hit))
    if match.kind is MatchKind.SOUND:
        return f"{query} sounds like {hit}"
    if query.casefold() == hit.casefold():
        return f"{query} is spelled the same in both"
    return f"{query} is spelled like {hit}"


def _split_segments(text: MarkText, kinds: dict[_Letter, MatchKind]) -> Iterator[Segment]:
    """Yield the runs of equally highlighted characters. A line shows the reading that matched."""
    matched_readings = {line_index: reading for line_index, reading, _ in reversed(kinds)}
    for line_index, line in enumerate(text):
        if line_index:
            yield Segment(LINE_SEPARATOR)
        reading = matched_readings.get(line_index, line.readings[0][0])
        characters = [(kinds.get((line_index, reading, i)), each) for i, each in enumerate(reading)]
        for kind, run in groupby(characters, key=lambda pair: pair[0]):
            yield Segment("".join(character for _, character in run), kind)
