"""`run_search`: the entry point that the window, the command line and a replayed log share."""

from collections.abc import Callable

import numpy as np

from tmviewer.index.catalogue import Catalogue
from tmviewer.index.collection import Collection
from tmviewer.runtime.arrays import BoolArray
from tmviewer.runtime.job import Job
from tmviewer.search.feedback import rank_with_feedback
from tmviewer.search.query import QueryImage
from tmviewer.search.ranking import Ranking, build_ranking
from tmviewer.search.request import SearchRequest
from tmviewer.search.retrieval import rank_by_description, rank_filings

# One query is decomposed in Python while another is scored on all cores in compiled code.
MAX_CONCURRENT_QUERIES = 2


def run_search(
    collection: Collection,
    request: SearchRequest,
    image: QueryImage | None,
    job: Job,
    on_provisional: Callable[[Ranking], None] | None = None,
) -> Ranking:
    """Rank the filings that pass the filters of `request`. `image` is the whole query image."""

    def get_allowed_mask(catalogue: Catalogue) -> BoolArray:
        mask = request.filters.get_allowed_mask(catalogue.register)
        return mask & request.scope.get_allowed_mask(catalogue) if request.scope else mask

    if request.is_listing:  # Filings that match score 1, and those that lack a field score 0.
        catalogue = collection.get_catalogue()
        result = request.filters.apply_filters(catalogue.register)
        rows = np.flatnonzero(result.allowed)
        return build_ranking(catalogue, rows, result.matching_rows[rows].astype(float))
    if request.lookup:
        catalogue = collection.get_catalogue()
        scores = request.lookup.compute_scores(catalogue.register)
        rows = np.flatnonzero((scores >= 0) & get_allowed_mask(catalogue))
        return build_ranking(catalogue, rows, scores[rows])
    if request.description:
        return rank_by_description(collection, request.description, job, allowed=get_allowed_mask)
    query = image.with_part(request.part) if image and request.by_image else None
    if request.examples:
        return rank_with_feedback(
            collection,
            query,
            request.examples,
            request.settings,
            job,
            wording=request.wording,
            allowed=get_allowed_mask,
        )
    ranking = rank_filings(
        collection,
        query,
        request.settings,
        job,
        wording=request.wording,
        allowed=get_allowed_mask,
        on_provisional=on_provisional,
    )
    if request.scope and request.has_score_bands:
        return request.scope.order_by_class(ranking)
    return ranking
