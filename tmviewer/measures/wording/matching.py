"""Pairing the terms of two texts by spelling, sound and containment."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA, Indel, LCSseq, Postfix, Prefix

from tmviewer.measures.wording.lexicon import WordRarity
from tmviewer.measures.wording.normalisation import count_letters
from tmviewer.measures.wording.terms import AnalysedText, Term
from tmviewer.measures.wording_comparison import MatchKind
from tmviewer.runtime.arrays import FloatArray

# Quality rises linearly from 0 at the first similarity. Below the second, terms do not match.
ZERO_QUALITY_SIMILARITY, MIN_SIMILARITY = 0.45, 0.55
# Each of the first four letters that agree closes this fraction of the gap to similarity 1.
PREFIX_BONUS, MAX_BONUS_LETTERS = 0.03, 4
# The weight of the sound keys' similarity against the spellings': if they are equal, and if not.
HOMOPHONE_WEIGHT, SOUND_WEIGHT = 0.88, 0.5
# Shorter sound keys are often equal by chance, and weigh proportionally less.
MIN_RELIABLE_SOUNDS = 4
# Multiplies the quality for each side on which the match is only a part of a word.
PART_QUALITY, INEXACT_PART_QUALITY = 0.9, 0.75
# The same for a fragment that is no known part of its word, by its position in the word.
PREFIX_QUALITY, INFIX_QUALITY = 0.8, 0.6
MIN_PREFIX_LETTERS, MIN_INFIX_LETTERS = 3, 4
# A fragment can be as rare as the word that it lies in from this fraction of its letters on.
FULL_RARITY_FRACTION = 2 / 3
# Intervals that share less than this many letters do not overlap.
OVERLAP_TOLERANCE = 0.5


@dataclass(frozen=True, slots=True)
class Span:
    """The letters of `term` from `first` up to `last`."""

    term: Term
    first: int
    last: int

    @property
    def letters(self) -> str:
        return self.term.letters[self.first : self.last]

    def get_interval(self) -> tuple[float, float]:
        """Return its interval among the letters of the text's best readings."""
        start, end = self.term.parts[0].start, self.term.parts[-1].end
        scale = (end - start) / len(self.term.letters)
        return start + scale * self.first, start + scale * self.last


@dataclass(frozen=True, slots=True)
class TermMatch:
    query: Span
    hit: Span
    kind: MatchKind
    quality: float
    """1 for equal whole words."""
    rarity: float
    """That of the matched letters. It exceeds 1 for several rare words."""

    @property
    def confidence(self) -> float:
        return self.query.term.confidence * self.hit.term.confidence

    @property
    def prominence(self) -> float:
        return self.query.term.prominence * self.hit.term.prominence

    @property
    def letter_count(self) -> int:
        return min(count_letters(self.query.letters), count_letters(self.hit.letters))


def match_texts(
    query: AnalysedText, hits: Sequence[AnalysedText], rarity: WordRarity
) -> list[list[TermMatch]]:
    """Return, for each of `hits`, its disjoint matches with `query`, the strongest first."""
    terms = [term for hit in hits for term in hit.terms]
    owners = [index for index, hit in enumerate(hits) for _ in hit.terms]
    candidates: list[list[TermMatch]] = [[] for _ in hits]
    for index, match in _find_similar_terms(query.terms, terms):
        candidates[owners[index]].append(match)
    for index, match in _find_fragments(query.terms, terms, rarity):
        candidates[owners[index]].append(match)
    return [_select_disjoint_matches(matches) for matches in candidates]


def _find_similar_terms(
    query_terms: Sequence[Term], hit_terms: Sequence[Term]
) -> Iterator[tuple[int, TermMatch]]:
    spelling, sound = (
        _compute_similarities(
            [getattr(term, key) for term in query_terms], [getattr(term, key) for term in hit_terms]
        )
        for key in ("letters", "sound")
    )
    pairs = np.nonzero(np.maximum(spelling, sound) >= MIN_SIMILARITY)
    for query_index, index, by_spelling, by_sound in zip(
        *(each.tolist() for each in (*pairs, spelling[pairs], sound[pairs])), strict=True
    ):
        query, hit = query_terms[query_index], hit_terms[index]
        if by_spelling < 1 and by_sound < 1 and _have_common_end(query, hit):
            continue
        kind = MatchKind.SOUND if by_sound > by_spelling else MatchKind.SPELLING
        similarity = by_spelling
        if kind is MatchKind.SOUND:
            similarity += _weigh_sound(query, hit) * (by_sound - by_spelling)
        quality = (similarity - ZERO_QUALITY_SIMILARITY) / (1 - ZERO_QUALITY_SIMILARITY)
        if quality <= 0:
            continue
        part_quality = PART_QUALITY if by_spelling == 1 else INEXACT_PART_QUALITY
        quality *= part_quality ** (2 - query.is_whole - hit.is_whole)
        rarities = [math.hypot(*[part.rarity for part in term.parts]) for term in (query, hit)]
        spans = Span(query, 0, len(query.letters)), Span(hit, 0, len(hit.letters))
        yield index, TermMatch(*spans, kind, quality, min(rarities))


def _weigh_sound(query: Term, hit: Term) -> float:
    reliability = min(len(query.sound) / MIN_RELIABLE_SOUNDS, 1)
    if query.sound == hit.sound:
        return HOMOPHONE_WEIGHT * math.sqrt(reliability)
    return SOUND_WEIGHT * reliability


def _compute_similarities(first: list[str], second: list[str]) -> FloatArray:
    """Return the mean of two normalised edit similarities, with Winkler's bonus for a prefix."""
    edits, common, prefix = (
        process.cdist(first, second, scorer=scorer)
        for scorer in (OSA.normalized_similarity, Indel.normalized_similarity, Prefix.similarity)
    )
    similarity = (edits + common) / 2
    bonus = PREFIX_BONUS * np.minimum(prefix, MAX_BONUS_LETTERS)
    return np.asarray(similarity + (1 - similarity) * bonus)


def _have_common_end(query: Term, hit: Term) -> bool:
    """Return whether the terms' similarity is due to a shared part, as in "AB SHOP", "XY SHOP"."""
    if len(query.parts) == len(hit.parts) == 1:
        return False
    return any(query.parts[end].letters == hit.parts[end].letters for end in (0, -1))


def _find_fragments(
    query_terms: Sequence[Term], hit_terms: Sequence[Term], rarity: WordRarity
) -> Iterator[tuple[int, TermMatch]]:
    """Yield the common prefixes and suffixes of words, and words that are inside others."""
    query_words = [term for term in query_terms if term.is_word]
    indices = [index for index, term in enumerate(hit_terms) if term.is_word]
    query_letters = [term.letters for term in query_words]
    hit_letters = [hit_terms[index].letters for index in indices]
    prefixes, suffixes, subsequences = (
        process.cdist(query_letters, hit_letters, scorer=metric.similarity)
        for metric in (Prefix, Postfix, LCSseq)
    )
    shorter = np.minimum.outer(list(map(len, query_letters)), list(map(len, hit_letters)))
    letter_sizes = np.array([[count_letters(letters[0])] for letters in query_letters])
    is_prefix = prefixes * letter_sizes >= MIN_PREFIX_LETTERS
    is_suffix = suffixes * letter_sizes >= MIN_INFIX_LETTERS
    is_inside = (subsequences == shorter) & (shorter * letter_sizes >= MIN_INFIX_LETTERS)
    for row, column in np.argwhere(is_prefix | is_suffix | is_inside).tolist():
        query, hit = query_words[row], hit_terms[indices[column]]
        fragments = []
        if is_prefix[row, column]:
            fragments.append(query.letters[: prefixes[row, column]])
        if is_suffix[row, column]:
            fragments.append(query.letters[-int(suffixes[row, column]) :])
        fragments = fragments or [min(query.letters, hit.letters, key=len)]
        for fragment in fragments if query.letters != hit.letters else ():
            if fragment in query.letters and fragment in hit.letters:
                yield indices[column], _match_fragment(query, hit, fragment, rarity)


def _match_fragment(query: Term, hit: Term, fragment: str, rarity: WordRarity) -> TermMatch:
    quality, spans = 1.0, []
    fragment_rarity = rarity.compute_rarity(fragment)
    for term in query, hit:
        first = term.letters.index(fragment)
        spans.append(Span(term, first, first + len(fragment)))
        if fragment != term.letters:
            quality *= INFIX_QUALITY if first or not term.parts[0].starts_word else PREFIX_QUALITY
        elif not term.is_whole:
            quality *= PART_QUALITY
        # A fragment is no rarer than its share of the parts that it overlaps.
        share = sum(
            part.rarity * min(overlap / len(part.letters) / FULL_RARITY_FRACTION, 1)
            for part in term.parts
            if (start := part.offset - term.parts[0].offset - first) < len(fragment)
            and (overlap := min(start + len(part.letters), len(fragment)) - max(start, 0)) > 0
        )
        fragment_rarity = min(fragment_rarity, share)
    return TermMatch(spans[0], spans[1], MatchKind.SPELLING, quality, fragment_rarity)


def _select_disjoint_matches(candidates: list[TermMatch]) -> list[TermMatch]:
    selected: list[TermMatch] = []
    used: list[tuple[tuple[float, float], tuple[float, float]]] = []
    for match in sorted(candidates, key=_compute_priority, reverse=True):
        intervals = match.query.get_interval(), match.hit.get_interval()
        if not any(
            min(new[1], old[1]) - max(new[0], old[0]) > OVERLAP_TOLERANCE
            for pair in used
            for new, old in zip(intervals, pair, strict=True)
        ):
            selected.append(match)
            used.append(intervals)
    return selected


def _compute_priority(match: TermMatch) -> float:
    return float(match.quality**2 * match.letter_count * match.confidence * match.prominence**0.25)
