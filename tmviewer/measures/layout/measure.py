"""The `layout` measure of van Leuken et al."""

__lazy_modules__ = ["tmviewer.measures.layout.scorer"]

from tmviewer.measures.layout.extractor import SalientSignatureExtractor, SignatureExtractor
from tmviewer.measures.layout.scorer import LayoutScorer
from tmviewer.measures.protocol import Measure, Scorer, SearchContext


class LayoutMeasure(Measure):
    name = "layout"
    description = "The same arrangement of shapes, whatever the shapes are"
    match_phrase = "a similar arrangement of shapes"
    candidate_count = 30
    extractors = (SignatureExtractor(), SalientSignatureExtractor())

    def create_scorer(self, context: SearchContext) -> Scorer:
        return context.get_scorer(LayoutScorer)
