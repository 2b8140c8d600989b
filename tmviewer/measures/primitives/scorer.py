"""Scoring by the greater of the whole-image registration and the figure matching S."""

from collections import defaultdict

import numpy as np

from tmviewer.decomposition.model import Decomposition
from tmviewer.measures.geometry.extractors import DetailsReader
from tmviewer.measures.geometry.records import UINT8_MAX, MarkDetails, compute_mark_indices
from tmviewer.measures.geometry.vectors import Exclusion
from tmviewer.measures.primitives.figure_similarity import FigureMatchings, match_figures
from tmviewer.measures.primitives.phrases import (
    MIN_SIMILAR_SCORE,
    describe_differences,
    describe_similarities,
)
from tmviewer.measures.primitives.profile import PROFILES, compute_profile
from tmviewer.measures.protocol import (
    Evidence,
    FigurePair,
    MatchDetails,
    Scorer,
    Scores,
    SearchContext,
)
from tmviewer.measures.registration.scorer import RegistrationScorer
from tmviewer.runtime.arrays import FloatArray, IntArray

# Marks whose profiles have a smaller product than this share too few primitives to be proposed.
MIN_PROFILE_SIMILARITY = 0.6
# Among marks with similar primitives, corrected ones are proposed first.
CORRECTION_PROFILE_BONUS = 0.2
# A match of more figures is less likely to be chance, up to this many.
MAX_COUNTED_FIGURES = 4
# Corrected figures are trusted more than detected ones. The best unrelated real mark seldom scores
# above 0.75, so with this bonus a match of 0.85 is strong and a chance match is not.
CORRECTION_BONUS = 0.17


class PrimitivesScorer(Scorer):
    def __init__(self, context: SearchContext) -> None:
        super().__init__(context)
        assert context.image
        self._decomposition = context.image.decomposition
        self._transforms = context.options.transforms
        self._details = DetailsReader(context)
        self._registration = context.get_scorer(RegistrationScorer)

    def select_candidates(self, rows: IntArray, limit: int) -> IntArray:
        """Return the rows with the most similar primitives, whatever their pixels look like."""
        assert self._context.image
        query = compute_profile(self._context.image).astype(np.float32)
        features = self._context.source.load_features(PROFILES)
        profiles = features.records.get_array(np.uint8).reshape(-1, len(query))
        similarities = (profiles @ query)[features.slots[rows]] / UINT8_MAX
        is_similar = similarities >= MIN_PROFILE_SIMILARITY
        rows = rows[is_similar]
        bonus = CORRECTION_PROFILE_BONUS * self._context.source.is_corrected(rows)
        return self._context.select_best_rows(rows, similarities[is_similar] + bonus, limit)

    def score_rows(self, rows: IntArray) -> Scores:
        whole = self._registration.score_rows(rows)
        values = np.maximum(whole.values, self._match_figures(rows).scores)
        return Scores(values, whole.tags * (values == whole.values))

    def compute_evidence(self, rows: IntArray) -> Evidence:
        assert self._context.image
        details, marks = self._details, self._details.read_rows(rows)
        query_count, query_share = _summarise_devices(details.query)
        counts, shares = _summarise_devices(marks)
        is_corrected = self._context.source.is_corrected(rows) | self._context.image.is_corrected
        matches = match_figures(details.query, marks, self._transforms, details.ignored)
        return {
            "figures": matches.scores + CORRECTION_BONUS * is_corrected,
            "figure count": np.log(np.minimum(counts, query_count).clip(1, MAX_COUNTED_FIGURES)),
            "device share": np.minimum(shares, query_share),
        }

    def explain_match(self, row: int, hit: Decomposition) -> MatchDetails:
        pairs = _collect_pairs(self._match_figures(np.array([row])))
        return MatchDetails(
            describe_similarities(self._decomposition, hit, pairs),
            differences=tuple(describe_differences(self._decomposition, hit, pairs)),
            pairs=pairs,
        )

    def _match_figures(self, rows: IntArray) -> FigureMatchings:
        details = self._details
        return match_figures(
            details.query, details.read_rows(rows), self._transforms, details.ignored
        )


def _summarise_devices(marks: MarkDetails) -> tuple[FloatArray, FloatArray]:
    """Return each mark's number of figures that are not words, and their share of its weight."""
    indices, weights = compute_mark_indices(marks.figure_starts), marks.figures["geometry"][:, 0]
    is_device = marks.figures["ignored_as"] != Exclusion.WORDS
    counts, device_weights, totals = (
        np.bincount(indices, values, len(marks)).astype(float)
        for values in (is_device, weights * is_device, weights)
    )
    return counts, device_weights / np.maximum(totals, 1e-9)


def _collect_pairs(matchings: FigureMatchings) -> tuple[FigurePair, ...]:
    """Return the first mark's similar matched figures, by descending contribution.

    The shapes of an expanded group count as their figure.
    """
    parts: dict[tuple[int, int], list[tuple[float, float]]] = defaultdict(list)
    for index, partner in enumerate(matchings.partners[0]):
        if (
            partner < 0
            or (similarity := matchings.similarities[partner, index]) < MIN_SIMILAR_SCORE
        ):
            continue
        query_figure = int(matchings.query_figures["figure"][index])
        hit_figure = int(matchings.mark_figures["figure"][partner])
        contribution = matchings.contributions[0, index] / matchings.scores[0]
        parts[query_figure, hit_figure].append((similarity, contribution))
    pairs = []
    for figures, values in parts.items():
        similarities, contributions = zip(*values, strict=True)
        pairs.append(FigurePair(*figures, float(min(similarities)), float(sum(contributions))))
    return tuple(sorted(pairs, key=lambda pair: -pair.contribution))
