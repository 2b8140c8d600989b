"""The `subject` measure."""

__lazy_modules__ = ["tmviewer.measures.subject.scorer"]

from tmviewer.measures.protocol import Measure, Scorer, SearchContext
from tmviewer.measures.subject.extractor import PROFILES
from tmviewer.measures.subject.scorer import SubjectScorer


class SubjectMeasure(Measure):
    name = "subject"
    description = "Outlines that suggest the same thing, such as a crown or a bird"
    match_phrase = "outlines that suggest a similar subject"
    candidate_count = 50
    extractors = (PROFILES,)
    uses_shortlist = False

    def create_scorer(self, context: SearchContext) -> Scorer:
        return context.get_scorer(SubjectScorer)
