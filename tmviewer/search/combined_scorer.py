"""Scoring by `combined`. Apart from the registry, only this module names single measures."""

import numpy as np
from scipy.special import logit

from tmviewer.decomposition.model import Decomposition
from tmviewer.measures.appearance.measure import AppearanceMeasure
from tmviewer.measures.appearance.scorer import AppearanceScorer
from tmviewer.measures.protocol import Evidence, MatchDetails, Scorer, Scores, SearchContext
from tmviewer.measures.registry import MEASURES
from tmviewer.measures.score_model import ABSTENTION_LOGIT, load_score_model
from tmviewer.runtime.arrays import FloatArray, IntArray
from tmviewer.runtime.errors import UserError

# The routes whose hits carry the tags of the registration of the best views.
TAGGED_ROUTES = ("device", "registration")
# A score that stands in for evidence is clipped by this, so that its log odds are finite.
SCORE_MARGIN = 1e-7
SCREENING_MEASURE = AppearanceMeasure.name


def screen_rows(context: SearchContext, rows: IntArray) -> tuple[FloatArray, IntArray]:
    """Return a quick estimate of the combined score of all `rows`, and its tags.

    The estimate ranks the provisional page and the rows beyond the shortlist.
    """
    scores, tags = np.zeros(len(rows)), np.zeros(len(rows), np.uint8)
    if context.image:
        has_image = context.source.keys[rows] != 0
        screened = context.get_scorer(AppearanceScorer).screen_rows(rows[has_image])
        scores[has_image], tags[has_image] = screened.values, screened.tags
    return scores, tags


def create_available_scorers(context: SearchContext) -> dict[str, Scorer]:
    """Return a scorer for each registered measure that can compare the query with the filings."""
    return {
        measure.name: measure.create_scorer(context)
        for measure in MEASURES
        if measure.is_applicable(context) and not measure.get_unavailable_reason(context.source)
    }


class CombinedScorer(Scorer):
    def __init__(self, context: SearchContext) -> None:
        super().__init__(context)
        self._scorers = create_available_scorers(context)
        if not self._scorers:
            measure = next(each for each in MEASURES if each.is_applicable(context))
            raise UserError(measure.get_unavailable_reason(context.source))
        self._model = load_score_model("combined")

    def filter_rows(self, rows: IntArray) -> IntArray:
        is_accepted = np.zeros(len(self._context.source.keys), bool)
        for scorer in self._scorers.values():
            is_accepted[scorer.filter_rows(rows)] = True
        return rows[is_accepted[rows]]

    def select_candidates(self, rows: IntArray, limit: int) -> IntArray:
        """Return each measure's best. Its `candidate_count` takes the place of `limit`."""
        candidates = [
            scorer.select_candidates(scorer.filter_rows(rows), measure.candidate_count)
            for measure in MEASURES
            if (scorer := self._scorers.get(measure.name))
        ]
        return np.unique(np.concatenate(candidates))

    def score_rows(self, rows: IntArray) -> Scores:
        evidence, routes = self.compute_evidence(rows), self._model.routes
        route_logits = self._model.compute_route_logits(evidence)
        best_routes = route_logits.argmax(axis=0)
        has_evidence = route_logits.max(axis=0) > ABSTENTION_LOGIT
        tags = np.nan_to_num(evidence.get("registration tags", 0)).astype(np.uint8)
        return Scores(
            np.where(has_evidence, self._model.compute_scores(evidence), np.nan),
            tags * np.isin(list(routes), TAGGED_ROUTES)[best_routes],
            np.where(has_evidence, np.array([r.measure for r in routes.values()])[best_routes], ""),
        )

    def compute_evidence(self, rows: IntArray) -> Evidence:
        """Return the evidence of all measures, NaN in the rows that a measure does not accept."""
        evidence: dict[str, FloatArray] = {}
        for name, scorer in self._scorers.items():
            if not len(accepted_rows := scorer.filter_rows(rows)):
                continue
            is_accepted = np.isin(rows, accepted_rows)
            own_evidence = scorer.compute_evidence(accepted_rows) or {
                f"{name} odds": _to_logits(scorer.score_rows(accepted_rows).values)
            }
            for key, values in own_evidence.items():
                evidence[key] = np.full(len(rows), np.nan)
                evidence[key][is_accepted] = values
        # A difference can only lower a score, so a mark without colours is never at a disadvantage.
        for key in "colour", "colour only":
            evidence[f"{key} difference"] = 1 - evidence.get(key, np.full(len(rows), np.nan))
        return evidence

    def explain_match(self, row: int, hit: Decomposition) -> MatchDetails:
        return MatchDetails()


def _to_logits(scores: FloatArray) -> FloatArray:
    return np.asarray(logit(np.clip(scores.astype(float), SCORE_MARGIN, 1 - SCORE_MARGIN)))
