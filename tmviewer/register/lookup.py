"""Finding filings by number, owner, file name and the spelling of the mark's name."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, lru_cache, partial

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from tmviewer.register.expression import NO_MATCH, Phrase, evaluate_expression, parse_expression
from tmviewer.register.register import Register
from tmviewer.register.values import fold_text, normalize_number, strip_accents
from tmviewer.runtime.arrays import BoolArray, FloatArray, IntArray
from tmviewer.workspace.work_file import WorkFile

# A fuzzy match allows one edit, plus one more per this many letters.
LETTERS_PER_EDIT = 5

_WILDCARDS = re.compile(r"([*?]+)")
_TRANSLITERATION = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}
    | {chr(katakana): chr(katakana - 0x60) for katakana in range(0x30A1, 0x30F7)}
)


class MatchMode(StrEnum):
    ANY = "Number, name, owner or file"
    NUMBER = "Number"
    OWNER = "Owner"
    EXACT = "Name is exactly"
    CONTAINED = "Name contains"
    NEAR = "Name is spelled like"


def normalize_spelling(text: str) -> str:
    """Strip case, accents and punctuation from `text`, and convert katakana to hiragana."""
    text = fold_text(text.replace("™", "").replace("®", ""))
    if not text.isascii():
        text = strip_accents(text).translate(_TRANSLITERATION)
    if text.replace(" ", "").isalnum():
        return text
    # Many scripts write vowels as marks, which are not letters to `isalnum`.
    characters = (
        character if unicodedata.category(character)[0] in "LMN" else " " for character in text
    )
    return " ".join("".join(characters).split()) or text


@dataclass(frozen=True)
class TextLookup:
    text: str
    match: MatchMode = MatchMode.ANY

    def __str__(self) -> str:
        return f"{self.match} “{self.text}”"

    def compute_scores(self, register: Register) -> FloatArray:
        """Return each catalogue row's spelling similarity, at most 1, or -1 if it does not match.

        An expression is evaluated for each filing, so an image with several needs one that fits.
        """
        filing_scores = evaluate_expression(
            parse_expression(self.text), partial(self._score_filings, register)
        )
        scores = np.full(len(register.names), NO_MATCH)
        np.maximum.at(scores, register.rows, filing_scores)
        return scores

    def _score_filings(self, register: Register, phrase: Phrase) -> FloatArray:
        lookup_index = _build_lookup_index(register.work, register.revision)
        by_id = np.full(
            max(lookup_index.ids.max(initial=0), register.ids.max(initial=0)) + 1, NO_MATCH
        )
        for indices, similarities in self._iter_matches(lookup_index, phrase):
            np.maximum.at(by_id, lookup_index.ids[indices], similarities)
        scores = by_id[register.ids]
        if self.match in (MatchMode.ANY, MatchMode.NUMBER):
            by_row = np.full(len(register.names), NO_MATCH)
            rows, similarities = _match_field(_get_file_names(register), phrase)
            by_row[rows] = similarities
            scores = np.maximum(scores, by_row[register.rows])
        return scores

    def _iter_matches(
        self, lookup_index: _LookupIndex, phrase: Phrase
    ) -> Iterator[tuple[IntArray, FloatArray]]:
        """Yield the matching indices and their similarities for each searched field."""
        names = lookup_index.names
        if self.match in (MatchMode.ANY, MatchMode.NUMBER):
            yield _match_field(lookup_index.numbers, phrase)
        if self.match in (MatchMode.ANY, MatchMode.OWNER):
            yield _match_field(lookup_index.owners, phrase)
        if self.match not in (MatchMode.NUMBER, MatchMode.OWNER):
            yield _match_field(names, phrase, is_exact=self.match is MatchMode.EXACT)
        if self.match is MatchMode.NEAR and not (phrase.has_wildcards or phrase.is_quoted):
            text = normalize_spelling(phrase.text).replace(" ", "")
            indices = lookup_index.word_rows[_match_fuzzy(lookup_index.words, text)]
            yield indices, _compute_similarity(names.joined, text, indices)


@dataclass(frozen=True, eq=False)
class _SearchField:
    normalize: Callable[[str], str]
    spaced: list[str]
    """The normalised values."""

    @cached_property
    def joined(self) -> list[str]:
        return [text.replace(" ", "") for text in self.spaced]


@dataclass(frozen=True)
class _LookupIndex:
    """Spellings by row of particulars."""

    ids: IntArray
    numbers: _SearchField
    names: _SearchField
    owners: _SearchField
    words: list[str]
    """Each name without spaces, and each word of a multi-word name."""
    word_rows: IntArray


@lru_cache(maxsize=1)
def _build_lookup_index(work: WorkFile, revision: str) -> _LookupIndex:
    with work.begin_read() as db:
        records = db.execute("SELECT id, number, name, owner FROM particulars").fetchall()
    names = _SearchField(normalize_spelling, [normalize_spelling(row[2]) for row in records])
    owners = {owner: normalize_spelling(owner) for owner in {row[3] for row in records}}
    words, word_rows = list(names.joined), list(range(len(records)))
    for row, name in enumerate(names.spaced):
        for word in name.split() if " " in name else ():
            words.append(word)
            word_rows.append(row)
    return _LookupIndex(
        np.array([row[0] for row in records], int),
        _SearchField(normalize_number, [normalize_number(row[1]) for row in records]),
        names,
        _SearchField(normalize_spelling, [owners[row[3]] for row in records]),
        words,
        np.array(word_rows, int),
    )


@lru_cache(maxsize=1)
def _get_file_names(register: Register) -> _SearchField:
    return _SearchField(fold_text, [fold_text(name) for name in register.names])


def _match_field(
    field: _SearchField, phrase: Phrase, *, is_exact: bool = False
) -> tuple[IntArray, FloatArray]:
    """Return the indices of the values that contain or equal `phrase`, and their similarities."""
    text = field.normalize(phrase.text).replace(" ", "")
    if phrase.has_wildcards or phrase.is_quoted:
        indices = _match_pattern(field, phrase, is_exact=is_exact)
    elif is_exact:
        indices = np.flatnonzero([value == text for value in field.joined])
    else:
        indices = _find_substring(field.joined, text)
    return indices, _compute_similarity(field.joined, text, indices)


def _match_pattern(field: _SearchField, phrase: Phrase, *, is_exact: bool) -> IntArray:
    """Return the indices of the values in which `phrase` matches whole words."""
    pieces = _WILDCARDS.split(phrase.text) if phrase.has_wildcards else [phrase.text]
    literals = [field.normalize(piece).replace(" ", "") for piece in pieces[::2]]
    if field.normalize is normalize_number and len(pieces) > 1:
        # Only the zeros at the start of a number are insignificant.
        literals[1:] = [normalize_number(f"1{piece}")[1:] for piece in pieces[2::2]]
    segments = [[re.escape(character) for character in literals[0]]]
    for wildcards, literal in zip(pieces[1::2], literals[1:], strict=True):
        segments[-1] += ["[^ ]"] * wildcards.count("?")
        if "*" in wildcards:
            segments.append([])
        segments[-1] += map(re.escape, literal)
    if segments == [[]]:
        return np.empty(0, int)
    first, *others = (" ?".join(segment) for segment in segments)
    # As in `fnmatch.translate`, atomic groups keep several `*` from backtracking exponentially.
    pattern = first + "".join(f"(?>.*?{segment})" for segment in others[:-1])
    pattern += f".*{others[-1]}" if others else ""
    search = re.compile(f"^{pattern}$" if is_exact else rf"(?<!\w){pattern}(?!\w)").search
    longest = max(literals, key=len)
    values = enumerate(zip(field.joined, field.spaced, strict=True))
    return np.array(
        [
            index
            for index, (joined, spaced) in values
            if longest in joined and joined and search(spaced)
        ],
        int,
    )


def _find_substring(texts: list[str], substring: str) -> IntArray:
    return np.array(
        [index for index, text in enumerate(texts) if substring in text] if substring else [], int
    )


def _compute_similarity(texts: list[str], query_text: str, match_indices: IntArray) -> FloatArray:
    matched_texts = [texts[index] for index in match_indices.tolist()]
    return np.asarray(
        process.cdist([query_text], matched_texts, scorer=OSA.normalized_similarity)[0]
    )


def _match_fuzzy(words: list[str], query_text: str) -> BoolArray:
    # Require one common character, or a one-character name would match every other.
    max_edits = min(1 + len(query_text) // LETTERS_PER_EDIT, max(len(query_text) - 1, 0))
    distances = process.cdist([query_text], words, scorer=OSA.distance, score_cutoff=max_edits)
    return np.asarray(distances[0] <= max_edits)
