"""The `wording` measure: the likeness of two marks' words, by spelling and sound."""

__lazy_modules__ = ["tmviewer.measures.wording.scorer"]

from tmviewer.measures.features import FeatureSource
from tmviewer.measures.protocol import Measure, Scorer, SearchContext
from tmviewer.measures.wording.extractor import TEXT_LINES
from tmviewer.measures.wording.scorer import WordingScorer


class WordingMeasure(Measure):
    name = "wording"
    description = "Words that are spelled alike or sound alike"
    match_phrase = "somewhat similar words"
    candidate_count = 200
    extractors = (TEXT_LINES,)

    def create_scorer(self, context: SearchContext) -> Scorer:
        return context.get_scorer(WordingScorer)

    def is_applicable(self, context: SearchContext) -> bool:
        has_query = bool(context.wording) or context.image is not None
        return has_query and not context.options.ignore_words

    def get_unavailable_reason(self, source: FeatureSource) -> str | None:
        """Unlike other measures, this one ranks while only some of the images have been read."""
        has_lines = len(source.load_features(TEXT_LINES).records) or len(
            source.find_corrected_rows()
        )
        if source.wordings.revision or has_lines:
            return None
        return (
            "No words are known in this collection. Import the particulars, or let tmviewer read "
            "the words in the images."
        )
