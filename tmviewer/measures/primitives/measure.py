"""The `primitives` measure: sections 2.1 to 2.4 of Scholz's paper."""

__lazy_modules__ = ["tmviewer.measures.primitives.scorer"]

from tmviewer.measures.geometry.extractors import DETAILS, VECTORS
from tmviewer.measures.primitives.profile import PROFILES
from tmviewer.measures.primitives.scorer import PrimitivesScorer
from tmviewer.measures.protocol import Measure, Scorer, SearchContext


class PrimitivesMeasure(Measure):
    name = "primitives"
    description = "The same figures, in the same relations"
    match_phrase = "similar figures in similar relations"
    candidate_count = 40
    extractors = (VECTORS, DETAILS, PROFILES)

    def create_scorer(self, context: SearchContext) -> Scorer:
        return context.get_scorer(PrimitivesScorer)
