"""Scoring by wording: an n-gram index proposes rows, and their texts are compared in full."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from tmviewer.decomposition.model import Decomposition
from tmviewer.measures.features import MarkData
from tmviewer.measures.protocol import MatchDetails, Scorer, Scores, SearchContext
from tmviewer.measures.wording.extractor import get_query_text_lines
from tmviewer.measures.wording.highlighting import compare_texts
from tmviewer.measures.wording.image_index import ImageTextIndex, convert_text_lines
from tmviewer.measures.wording.matching import TermMatch, match_texts
from tmviewer.measures.wording.normalisation import split_words
from tmviewer.measures.wording.register_index import RegisterIndex, is_placeholder
from tmviewer.measures.wording.scoring import compute_features, compute_probabilities
from tmviewer.measures.wording.terms import (
    MAX_WORDING_LENGTH,
    AnalysedText,
    MarkText,
    analyse_text,
    create_wording_text,
    list_weighted_readings,
)
from tmviewer.measures.wording_comparison import WordingComparison
from tmviewer.runtime.arrays import BoolArray, FloatArray, IntArray
from tmviewer.runtime.errors import UserError

# Comparing this many rows in full takes about a tenth of a second.
MAX_CANDIDATE_COUNT = 500
# Below this score, the explanation's sentence mentions the words only if they caused the rank.
MIN_REPORTED_SCORE = 0.1
# Texts per call of `match_texts`, whose matrices grow with their number.
BATCH_SIZE = 256
# The candidates of a few searches, which recur when a search is refined, and within a batch.
MAX_CACHED_TEXTS = 8192

_analyse_cached = lru_cache(MAX_CACHED_TEXTS)(analyse_text)
# An outside image is read once, not again for each hit that is explained.
_query_texts: WeakKeyDictionary[MarkData, MarkText] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class TextPair:
    """One text of the query, compared with one text of a row."""

    position: int
    """The row's index among those that were compared."""
    query: AnalysedText
    hit: AnalysedText
    matches: list[TermMatch]

    def compute_features(self) -> list[float]:
        return compute_features(self.query, self.hit, self.matches)


class WordingScorer(Scorer):
    """A mark may have several texts: wordings, and what its image shows. The best pair counts."""

    def __init__(self, context: SearchContext) -> None:
        super().__init__(context)
        _check_wording(context)
        self._register = RegisterIndex(context.source)
        self._images = ImageTextIndex(context.source)
        self._rarity = self._register.rarity
        self._queries = self._analyse_texts(self._list_query_texts())

    @property
    def has_query_text(self) -> bool:
        return bool(self._queries)

    def filter_rows(self, rows: IntArray) -> IntArray:
        """Return the `rows` that have text, or the query's own image. `score_rows` accepts all."""
        return rows[self._is_ranked[rows]]

    def select_candidates(self, rows: IntArray, limit: int) -> IntArray:
        if not self._queries:
            return rows[:0]
        limit = min(limit, MAX_CANDIDATE_COUNT)
        if len(rows) > limit:
            rows = rows[self._overlaps[rows] > 0]
        return self._context.select_best_rows(rows, self._overlaps[rows], limit)

    def score_rows(self, rows: IntArray) -> Scores:
        scores = np.full(len(rows), np.nan)
        for start in range(0, len(rows), BATCH_SIZE):
            pairs = self.compare_rows(rows[start : start + BATCH_SIZE])
            positions = np.array([start + pair.position for pair in pairs], int)
            np.fmax.at(scores, positions, _score_pairs(pairs))
        return Scores(scores)

    def explain_match(self, row: int, hit: Decomposition) -> MatchDetails:
        comparison, score = self.compare_wordings(row)
        clause = comparison.clause if comparison else ""
        similarity = clause if score >= MIN_REPORTED_SCORE else ""
        return MatchDetails(similarity, leading_similarity=clause, wording=comparison)

    def compare_wordings(self, row: int) -> tuple[WordingComparison | None, float]:
        """Return the best pair of texts of the query and `row`, if both have any, and its score."""
        if not (pairs := self.compare_rows(np.array([row]))):
            return None, 0
        scores = _score_pairs(pairs)
        best = pairs[scores.argmax()]
        return compare_texts(best.query.text, best.hit.text, best.matches), float(scores.max())

    def compare_rows(self, rows: IntArray) -> list[TextPair]:
        """Match each text of the query with each text of `rows`."""
        hits = [
            (position, hit)
            for position, texts in enumerate(self._read_texts(rows) if self._queries else [])
            for hit in self._analyse_texts(texts)
        ]
        return [
            TextPair(position, query, hit, matches)
            for query in (self._queries if hits else [])
            for (position, hit), matches in zip(
                hits, match_texts(query, [hit for _, hit in hits], self._rarity), strict=True
            )
        ]

    @cached_property
    def _query_rows(self) -> IntArray:
        return self._context.source.find_rows(self._context.sha256 or "")

    @cached_property
    def _is_ranked(self) -> BoolArray:
        is_ranked = np.zeros(len(self._context.source.keys), bool)
        if self._queries:
            self._register.mark_rows(is_ranked)
            self._images.mark_rows(is_ranked)
        is_ranked[self._query_rows] = True
        return is_ranked

    @cached_property
    def _overlaps(self) -> FloatArray:
        """The n-gram overlap of the query with every row of the catalogue."""
        readings = [each for query in self._queries for each in list_weighted_readings(query.text)]
        overlaps = np.zeros(len(self._context.source.keys), np.float32)
        self._register.screen_rows(readings, overlaps)
        self._images.screen_rows(readings, overlaps)
        return overlaps

    def _list_query_texts(self) -> list[MarkText]:
        """Return the given wording, or else the register's for the query's image; and its lines."""
        wordings = (
            [self._context.wording]
            if self._context.wording
            else [
                wording
                for row_wordings in self._register.read_rows(self._query_rows)
                for wording in row_wordings
                if not is_placeholder(wording)
            ]
        )
        return [
            *map(create_wording_text, dict.fromkeys(wordings)),
            _read_query_image(self._context),
        ]

    def _read_texts(self, rows: IntArray) -> list[list[MarkText]]:
        sources = zip(self._register.read_rows(rows), self._images.read_rows(rows), strict=True)
        return [[*map(create_wording_text, wordings), lines] for wordings, lines in sources]

    def _analyse_texts(self, texts: list[MarkText]) -> list[AnalysedText]:
        return [analysed for text in texts if (analysed := _analyse_cached(text, self._rarity))]


def _read_query_image(context: SearchContext) -> MarkText:
    if context.image is None:
        return ()
    if not (text := _query_texts.get(context.image)):
        text = _query_texts[context.image] = convert_text_lines(get_query_text_lines(context))
    return text


def _check_wording(context: SearchContext) -> None:
    if len(context.wording) > MAX_WORDING_LENGTH:
        raise UserError(f"A wording can have at most {MAX_WORDING_LENGTH} characters.")
    if context.image is None and not split_words(context.wording):
        raise UserError(f"The wording “{context.wording}” has no letters or digits to compare.")


def _score_pairs(pairs: list[TextPair]) -> FloatArray:
    return compute_probabilities([pair.compute_features() for pair in pairs])
