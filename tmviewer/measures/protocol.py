"""The interface that every measure implements."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntFlag
from typing import Any, ClassVar

import numpy as np

from tmviewer.decomposition.layout_graph.graph import Edge
from tmviewer.decomposition.model import Decomposition
from tmviewer.measures.features import Extractor, FeatureSource, MarkData, ModelExtractor
from tmviewer.measures.options import MatchOptions
from tmviewer.measures.wording_comparison import WordingComparison
from tmviewer.runtime.arrays import FloatArray, IntArray, NameArray
from tmviewer.runtime.job import Job

type Evidence = Mapping[str, FloatArray]
"""Named values for each row, which the combination weighs; NaN where one does not apply."""


class MatchTag(IntFlag):
    """The transformations that a match needed."""

    MIRRORED = 1
    ROTATED = 2
    PARTIAL = 4


@dataclass(frozen=True)
class Scores:
    """A measure's result for some rows."""

    values: FloatArray
    """In [0, 1]; NaN where the measure does not apply."""
    tags: IntArray | int = 0
    """The `MatchTag` flags of each row."""
    matched_by: NameArray | None = None
    """From a combination: the measure that contributed most to each row."""


@dataclass(frozen=True)
class FigurePair:
    """Two matched figures, by their indices in the decompositions."""

    query_figure: int
    hit_figure: int
    similarity: float
    contribution: float
    """The pair's fraction of the score of all matched figures."""


@dataclass(frozen=True)
class MatchDetails:
    """One measure's part of the explanation of a hit."""

    similarity: str = ""
    """A clause on what the marks share, such as "the shapes are arranged alike"."""
    leading_similarity: str = ""
    """A weaker clause, which is used only to begin the sentence."""
    differences: tuple[str, ...] = ()
    """Predicates of the hit, such as "adds a frame"."""
    pairs: tuple[FigurePair, ...] = ()
    common_edges: tuple[tuple[Edge, Edge], ...] = ()
    transform: FloatArray | None = None
    """(2, 3), from the hit's original pixels to the query's."""
    wording: WordingComparison | None = None


@dataclass(eq=False)
class SearchContext:
    """What the scorers of one search share."""

    image: MarkData | None
    """The query's image, reduced to the part that is searched for."""
    sha256: str | None
    """The digest of the query's image if the whole of it is searched for."""
    wording: str
    options: MatchOptions
    source: FeatureSource
    job: Job
    _scorers: dict[object, Any] = field(default_factory=dict)

    def get_scorer[T: Scorer](self, create_scorer: Callable[[SearchContext], T]) -> T:
        """Return this search's one instance of a scorer, so that measures can share its work."""
        if create_scorer not in self._scorers:
            self._scorers[create_scorer] = create_scorer(self)
        scorer: T = self._scorers[create_scorer]
        return scorer

    def select_best_rows(self, rows: IntArray, scores: FloatArray, limit: int) -> IntArray:
        """Return the `rows` of the `limit` images with the highest `scores`, with their copies."""
        count = limit
        while count < len(rows):
            best = np.argpartition(-scores, count)[:count]
            keys = self.source.keys[rows[best]]
            duplicate_count = np.count_nonzero(keys) - len(np.unique(keys[keys != 0]))
            if count - duplicate_count >= limit:
                is_tied = scores == scores[best].min()
                tied_rows = rows[is_tied]
                copies = tied_rows[np.isin(self.source.keys[tied_rows], keys[keys != 0])]
                selected: IntArray = np.union1d(rows[best], copies)
                return selected
            count = limit + int(duplicate_count)
        return rows


class Scorer(ABC):
    """Compares one query with rows of a catalogue. A score depends on the pair alone.

    `score_rows` and `compute_evidence` are called from several threads at once.
    """

    def __init__(self, context: SearchContext) -> None:
        self._context = context

    def filter_rows(self, rows: IntArray) -> IntArray:
        """Return the `rows` that the other methods accept: by default, those with an image."""
        return rows.compress(self._context.source.keys[rows] != 0)

    @abstractmethod
    def select_candidates(self, rows: IntArray, limit: int) -> IntArray:
        """Return about `limit` of the ascending `rows`, among which the best probably are."""

    @abstractmethod
    def score_rows(self, rows: IntArray) -> Scores: ...

    @abstractmethod
    def explain_match(self, row: int, hit: Decomposition) -> MatchDetails:
        """Describe the match with `row`, whose decomposition is `hit`."""

    def compute_evidence(self, rows: IntArray) -> Evidence:
        """Return the values that the combination weighs. With none, it weighs the scores."""
        return {}


class Measure(ABC):
    """A similarity measure. Its module must import quickly: declare slow imports as lazy."""

    name: ClassVar[str]
    description: ClassVar[str]
    """One line for examiners on what it finds."""
    match_phrase: ClassVar[str] = "a likeness"
    """The clause for a hit that it caused, if `explain_match` has no more specific one."""
    explained_by: ClassVar[tuple[str, ...]] = ()
    """The measures whose clauses describe its hits more precisely than `match_phrase`."""
    candidate_count: ClassVar[int] = 100
    """The number of candidates that it proposes to the combination."""
    extractors: ClassVar[tuple[Extractor, ...]] = ()
    uses_shortlist: ClassVar[bool] = True
    """False if scoring every row costs little more than selecting candidates."""

    @abstractmethod
    def create_scorer(self, context: SearchContext) -> Scorer: ...

    def is_applicable(self, context: SearchContext) -> bool:
        """Return whether the query has what this measure compares: by default, an image."""
        return context.image is not None

    def get_unavailable_reason(self, source: FeatureSource) -> str | None:
        """Return why the measure cannot rank the filings of `source`, or None if it can."""
        extractors = (each for each in self.extractors if isinstance(each, ModelExtractor))
        return next(filter(None, map(source.get_unavailable_reason, extractors)), None)
