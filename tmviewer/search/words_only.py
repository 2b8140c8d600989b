"""The warning for a query that is only words, when a search compares just their shape."""

from tmviewer.index.collection import Collection
from tmviewer.measures.wording.measure import WordingMeasure
from tmviewer.measures.wording.scorer import WordingScorer
from tmviewer.runtime.job import Job
from tmviewer.search.combination import DEFAULT_MEASURE
from tmviewer.search.query import QueryImage
from tmviewer.search.request import SearchRequest
from tmviewer.search.retrieval import create_search_context

WORDS_ONLY_WARNING = (
    "This mark is only words, and this search compares their shape, not their spelling or sound."
)


def get_words_only_warning(
    collection: Collection, request: SearchRequest, query: QueryImage | None
) -> str:
    """Return `WORDS_ONLY_WARNING` if it applies to the search of `request`, and else ""."""
    if query is None or not query.words_only:
        return ""
    measure, settings = WordingMeasure(), request.settings
    if settings.measure not in (DEFAULT_MEASURE, measure.name):
        return WORDS_ONLY_WARNING
    catalogue = collection.get_catalogue(settings.corrections)
    context = create_search_context(collection, catalogue, query, request.wording, settings, Job())
    is_compared = (
        measure.is_applicable(context)
        and not measure.get_unavailable_reason(context.source)
        and context.get_scorer(WordingScorer).has_query_text
    )
    return "" if is_compared else WORDS_ONLY_WARNING
