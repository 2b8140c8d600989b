"""The `combined` measure: one score from the evidence of all other measures."""

__lazy_modules__ = ["tmviewer.search.combined_scorer"]

from tmviewer.index.collection import Collection
from tmviewer.index.feature_source import CatalogueFeatures
from tmviewer.measures.concept.measure import ConceptMeasure
from tmviewer.measures.protocol import Measure, Scorer, SearchContext
from tmviewer.measures.registry import MEASURES
from tmviewer.runtime.errors import UserError
from tmviewer.search.combined_scorer import CombinedScorer


class CombinedMeasure(Measure):
    name = "combined"
    description = "All measures together: the best at finding conflicts"

    def create_scorer(self, context: SearchContext) -> Scorer:
        return context.get_scorer(CombinedScorer)

    def is_applicable(self, context: SearchContext) -> bool:
        return any(measure.is_applicable(context) for measure in MEASURES)


DEFAULT_MEASURE = CombinedMeasure.name
DESCRIPTION_MEASURE = ConceptMeasure()
"""The measure that can rank images by a description in words."""
SEARCH_MEASURES = {measure.name: measure for measure in (CombinedMeasure(), *MEASURES)}
"""Every measure that a search can rank by, the default first."""


def list_available_measures(collection: Collection) -> list[str]:
    """Return the names of the measures that can rank all filings of `collection` now."""
    source = CatalogueFeatures(collection, collection.get_catalogue())
    return [
        name for name, each in SEARCH_MEASURES.items() if not each.get_unavailable_reason(source)
    ]


def check_measure_available(collection: Collection, name: str) -> None:
    """Raise `UserError` unless the measure `name` can rank all filings of `collection` now."""
    source = CatalogueFeatures(collection, collection.get_catalogue())
    if reason := SEARCH_MEASURES[name].get_unavailable_reason(source):
        raise UserError(reason)
