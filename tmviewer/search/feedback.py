"""Relevance feedback: ranking by the query and by the marks that were judged for it."""

from collections.abc import Mapping

import numpy as np

from tmviewer.index.collection import Collection
from tmviewer.runtime.job import Job
from tmviewer.search.query import QueryImage, load_mark_query
from tmviewer.search.ranking import Ranking, build_ranking
from tmviewer.search.retrieval import RowFilter, rank_filings
from tmviewer.search.settings import SearchSettings

# The number of relevant marks, and of irrelevant ones, that are searched for.
MAX_FEEDBACK_EXAMPLES = 12
# The penalty for being more similar to an irrelevant example than to any relevant one.
NEGATIVE_FEEDBACK_WEIGHT = 0.5


def rank_with_feedback(
    collection: Collection,
    query: QueryImage | None,
    examples: Mapping[str, bool],
    settings: SearchSettings,
    job: Job,
    *,
    wording: str = "",
    allowed: RowFilter | None = None,
) -> Ranking:
    """Rank by the nearest of the query and the relevant `examples`, away from the irrelevant.

    `examples` gives the relevance of each judged mark, by its SHA-256.
    """
    silent_job = job.create_silent_child()
    initial = rank_filings(
        collection, query, settings, silent_job, wording=wording, allowed=allowed
    )
    catalogue = initial.catalogue
    query_scores = np.zeros(len(catalogue))
    query_scores[initial.rows] = initial.scores
    best_scores = {True: query_scores.copy(), False: np.zeros(len(catalogue))}
    indexed = [sha256 for sha256 in examples if len(catalogue.find_rows(sha256))]
    selected = [
        sha256
        for is_relevant in best_scores
        for sha256 in [s for s in indexed if examples[s] == is_relevant][-MAX_FEEDBACK_EXAMPLES:]
    ]
    for index, sha256 in enumerate(selected):
        job.report_progress("Comparing with judged marks", index, len(selected))
        example = load_mark_query(collection, sha256, sha256, corrected=settings.corrections)
        ranking = rank_filings(
            collection, example, settings, silent_job, allowed=allowed, snapshot=catalogue
        )
        np.maximum.at(best_scores[examples[sha256]], ranking.rows, ranking.scores)
    positive, negative = best_scores[True], best_scores[False]
    scores = positive * (1 - NEGATIVE_FEEDBACK_WEIGHT * np.maximum(negative - positive, 0))
    rows = np.sort(initial.rows)
    is_by_query = (positive == query_scores)[rows]
    order = np.argsort(initial.rows)
    tags, matched_by = initial.tags[order] * is_by_query, initial.matched_by[order] * is_by_query
    return build_ranking(catalogue, rows, scores[rows], tags, matched_by=matched_by)
