"""Pool the top candidates of all measures, so that a list is not biased towards one measure."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from tmviewer.evaluation.lists import NamedMark
from tmviewer.index.collection import Collection
from tmviewer.runtime.job import Job
from tmviewer.search.combination import list_available_measures
from tmviewer.search.query import QueryImage
from tmviewer.search.ranking import Ranking
from tmviewer.search.retrieval import InapplicableMeasureError, rank_filings
from tmviewer.search.settings import SearchSettings


def build_pool(
    collection: Collection, query: QueryImage, settings: SearchSettings, depth: int, job: Job
) -> list[NamedMark]:
    """Return the union of every measure's top `depth` marks, shuffled and without `query`."""
    measures = list_available_measures(collection)
    candidates: dict[str, NamedMark] = {}
    for done_count, measure in enumerate(measures):
        job.report_progress("Pooling candidates", done_count, len(measures))
        shortlist_settings = replace(settings, measure=measure, exhaustive=False)
        try:
            ranking = rank_filings(collection, query, shortlist_settings, job.create_silent_child())
        except InapplicableMeasureError:
            continue
        for candidate in islice(iter_ranked_marks(ranking, query.sha256), depth):
            candidates.setdefault(candidate.sha256, candidate)
    # Sorting by hash is deterministic, and a greater depth preserves the relative order.
    return sorted(
        candidates.values(),
        key=lambda candidate: hashlib.sha256((query.sha256 + candidate.sha256).encode()).digest(),
    )


def iter_ranked_marks(ranking: Ranking, query: str) -> Iterator[NamedMark]:
    """Yield the distinct marks of `ranking` that have a positive score, excluding `query`."""
    seen = {query}
    for index in range(len(ranking)):
        hit = ranking[index]
        if not hit.score > 0:
            return
        mark = NamedMark.from_filing(hit.sha256, hit.name)
        if mark.sha256 not in seen:
            seen.add(mark.sha256)
            yield mark
