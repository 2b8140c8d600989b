"""The `colour` measure."""

__lazy_modules__ = ["tmviewer.measures.colour.scorer"]

from tmviewer.measures.colour.extractor import PALETTES
from tmviewer.measures.colour.scorer import ColourScorer
from tmviewer.measures.protocol import Measure, Scorer, SearchContext


class ColourMeasure(Measure):
    name = "colour"
    description = "The same colours in the same positions, whatever the shapes are"
    match_phrase = "similar colours"
    extractors = (PALETTES,)
    uses_shortlist = False

    def create_scorer(self, context: SearchContext) -> Scorer:
        return context.get_scorer(ColourScorer)
