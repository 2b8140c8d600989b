"""The `registration` measure: the underlying measure of Scholz's paper."""

__lazy_modules__ = ["tmviewer.measures.registration.scorer"]

from tmviewer.measures.geometry.extractors import DETAILS, VECTORS
from tmviewer.measures.protocol import Measure, Scorer, SearchContext
from tmviewer.measures.registration.scorer import RegistrationScorer


class RegistrationMeasure(Measure):
    name = "registration"
    description = "Outlines that fit when laid over each other"
    match_phrase = "outlines that fit each other"
    candidate_count = 200
    extractors = (VECTORS, DETAILS)

    def create_scorer(self, context: SearchContext) -> Scorer:
        return context.get_scorer(RegistrationScorer)
