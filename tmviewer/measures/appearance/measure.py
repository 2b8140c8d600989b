"""The `appearance` measure: the most similar pair of views of two marks."""

__lazy_modules__ = ["tmviewer.measures.appearance.scorer"]

from tmviewer.measures.appearance.scorer import AppearanceScorer
from tmviewer.measures.geometry.extractors import VECTORS
from tmviewer.measures.protocol import Measure, Scorer, SearchContext


class AppearanceMeasure(Measure):
    name = "appearance"
    description = "The overall look; the quickest"
    match_phrase = "a likeness in appearance, though no figures match"
    explained_by = ("primitives", "registration")
    candidate_count = 200
    extractors = (VECTORS,)
    uses_shortlist = False

    def create_scorer(self, context: SearchContext) -> Scorer:
        return context.get_scorer(AppearanceScorer)
