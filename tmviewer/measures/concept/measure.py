"""The `concept` measure: the similarity of SigLIP's embeddings of marks and their devices."""

__lazy_modules__ = ["tmviewer.measures.concept.scorer"]

from tmviewer.measures.concept.extractor import DEVICE_EMBEDDINGS, EMBEDDINGS
from tmviewer.measures.concept.scorer import ConceptScorer, score_description
from tmviewer.measures.features import FeatureSource
from tmviewer.measures.protocol import Measure, Scorer, SearchContext
from tmviewer.runtime.arrays import FloatArray, IntArray
from tmviewer.runtime.job import Job


class ConceptMeasure(Measure):
    name = "concept"
    description = "The same thing depicted, however it is drawn"
    match_phrase = "a similar motif, by the concept model"
    candidate_count = 100
    extractors = (DEVICE_EMBEDDINGS, EMBEDDINGS)
    uses_shortlist = False

    def create_scorer(self, context: SearchContext) -> Scorer:
        return context.get_scorer(ConceptScorer)

    def score_description(
        self, source: FeatureSource, description: str, rows: IntArray, job: Job
    ) -> FloatArray:
        """Return how well `description` fits the image of each of `rows`, in [0, 1]."""
        return score_description(source, description, rows, job)
