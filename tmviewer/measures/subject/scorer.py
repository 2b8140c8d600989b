"""Scoring by the overlap of the subjects that two marks probably depict."""

import numpy as np

from tmviewer.decomposition.model import Decomposition
from tmviewer.measures.protocol import Evidence, MatchDetails, Scorer, Scores, SearchContext
from tmviewer.measures.subject.extractor import (
    PROFILE_DTYPE,
    PROFILE_SCALE,
    PROFILES,
    extract_profile,
)
from tmviewer.measures.subject.titles import describe_common_subject, load_subjects
from tmviewer.runtime.arrays import FloatArray, IntArray, RecordArray


class SubjectScorer(Scorer):
    def __init__(self, context: SearchContext) -> None:
        assert context.image
        super().__init__(context)
        self._query = _expand_profile(context.image.compute_once(extract_profile))
        features = context.source.load_features(PROFILES)
        self._slots = features.slots
        self._profiles = features.records.get_array(PROFILE_DTYPE)

    def select_candidates(self, rows: IntArray, limit: int) -> IntArray:
        return self._context.select_best_rows(rows, self.score_rows(rows).values, limit)

    def score_rows(self, rows: IntArray) -> Scores:
        profiles = self._profiles.take(self._slots[rows])
        products = np.einsum("ij,ij->i", self._query.take(profiles["indices"]), profiles["values"])
        return Scores(np.sqrt(products / PROFILE_SCALE))

    def compute_evidence(self, rows: IntArray) -> Evidence:
        return {"subject": self.score_rows(rows).values}

    def explain_match(self, row: int, hit: Decomposition) -> MatchDetails:
        # The square of a profile is a lower bound of its probabilities.
        profiles = np.stack([self._query, _expand_profile(self._profiles[self._slots[row]])])
        return MatchDetails(leading_similarity=describe_common_subject(profiles**2))


def _expand_profile(record: RecordArray) -> FloatArray:
    profile = np.zeros(len(load_subjects().codes), np.float32)
    profile[record["indices"]] = record["values"] / PROFILE_SCALE
    return profile
