"""Ranking a collection: the measures propose a shortlist, and the chosen measure scores it."""

from collections.abc import Callable

import numpy as np

from tmviewer.index.catalogue import Catalogue
from tmviewer.index.collection import Collection
from tmviewer.index.feature_source import CatalogueFeatures
from tmviewer.measures.protocol import Scorer, SearchContext
from tmviewer.runtime.arrays import BoolArray, FloatArray, IntArray
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import Job
from tmviewer.runtime.parallel import map_chunks
from tmviewer.search.combination import DEFAULT_MEASURE, DESCRIPTION_MEASURE, SEARCH_MEASURES
from tmviewer.search.combined_scorer import SCREENING_MEASURE, screen_rows
from tmviewer.search.query import QueryImage
from tmviewer.search.ranking import MATCH_SOURCES, Ranking, build_ranking
from tmviewer.search.settings import SearchSettings

# A single measure agrees less with the screening than `combined` does, so its shortlist takes this
# many candidates from the screening, and this many of its own.
SINGLE_MEASURE_CANDIDATE_COUNT = 1000
# Rows per chunk: few enough for a cancelled search to stop promptly.
SHORTLIST_CHUNK_SIZE, FULL_SCAN_CHUNK_SIZE = 200, 20_000

type RowFilter = Callable[[Catalogue], BoolArray]


class InapplicableMeasureError(UserError):
    """The measure is available, but cannot score this query."""


def create_search_context(
    collection: Collection,
    catalogue: Catalogue,
    query: QueryImage | None,
    wording: str,
    settings: SearchSettings,
    job: Job,
) -> SearchContext:
    """Prepare a query for the scorers. Raise `UserError` if the chosen measure cannot run."""
    image, sha256 = None, None
    if query:
        part = query.exclude_roles(words=settings.ignore_words, frames=settings.ignore_frames)
        image = part.whole_mark if part is query else part.cropped_mark
        sha256 = query.sha256 if part is query else None
    source = CatalogueFeatures(collection, catalogue)
    context = SearchContext(image, sha256, wording, settings.match_options, source, job)
    measure = SEARCH_MEASURES[settings.measure]
    if reason := measure.get_unavailable_reason(source):
        raise UserError(reason)
    if not measure.is_applicable(context):
        raise InapplicableMeasureError(
            f"The query has nothing that the {measure.name} measure compares."
        )
    return context


def rank_filings(
    collection: Collection,
    query: QueryImage | None,
    settings: SearchSettings,
    job: Job,
    *,
    wording: str = "",
    allowed: RowFilter | None = None,
    on_provisional: Callable[[Ranking], None] | None = None,
    snapshot: Catalogue | None = None,
) -> Ranking:
    """Rank the `allowed` filings by their similarity to the image `query` and to `wording`.

    Rows beyond the shortlist follow in the order of the screening. Searches that must rank the
    same filings while indexing continues pass one catalogue as `snapshot`.
    """
    catalogue = collection.get_catalogue(settings.corrections) if snapshot is None else snapshot
    warnings = tuple(collection.list_model_warnings(catalogue))
    context = create_search_context(collection, catalogue, query, wording, settings, job)
    measure = SEARCH_MEASURES[settings.measure]
    scorer = measure.create_scorer(context)
    rows = scorer.filter_rows(_get_allowed_rows(catalogue, allowed))
    identical_sha256 = query.sha256 if query else None
    estimates, tags = screen_rows(context, rows)
    source = SCREENING_MEASURE if measure.name == DEFAULT_MEASURE else measure.name
    sources = np.where(estimates > 0, MATCH_SOURCES.index(source), 0)

    def build_current_ranking() -> Ranking:
        return build_ranking(catalogue, rows, estimates, tags, identical_sha256, sources, warnings)

    shortlist, chunk_size = rows, FULL_SCAN_CHUNK_SIZE
    if measure.uses_shortlist:
        if on_provisional and query:
            on_provisional(build_current_ranking())
        chunk_size = SHORTLIST_CHUNK_SIZE
        if not settings.exhaustive:
            shortlist = scorer.select_candidates(rows, SINGLE_MEASURE_CANDIDATE_COUNT)
            if measure.name != DEFAULT_MEASURE and query:
                best = context.select_best_rows(rows, estimates, SINGLE_MEASURE_CANDIDATE_COUNT)
                shortlist = np.union1d(shortlist, best)
    if len(shortlist):
        positions = rows.searchsorted(shortlist)
        estimates[positions], tags[:] = 0, 0
        scores, tags[positions], sources[positions] = _score_rows(
            scorer, source, shortlist, chunk_size, job
        )
        # Scale the other rows' estimates so that none of them reaches into the shortlist.
        is_scored = (scores > 0) | (measure.name != DEFAULT_MEASURE)
        lowest_score = scores.min(where=is_scored, initial=1)
        estimates *= min(1, float(0.99 * lowest_score / estimates.max(initial=1e-9)))
        estimates[positions] = scores
    return build_current_ranking()


def rank_by_description(
    collection: Collection, description: str, job: Job, *, allowed: RowFilter | None = None
) -> Ranking:
    """Rank the `allowed` images by how well `description` fits them."""
    catalogue = collection.get_catalogue()
    source = CatalogueFeatures(collection, catalogue)
    if reason := DESCRIPTION_MEASURE.get_unavailable_reason(source):
        raise UserError(reason)
    rows = _get_allowed_rows(catalogue, allowed)
    rows = rows[catalogue.has_image[rows]]
    scores = DESCRIPTION_MEASURE.score_description(source, description, rows, job)
    matched_by = MATCH_SOURCES.index(DESCRIPTION_MEASURE.name)
    return build_ranking(catalogue, rows, scores, matched_by=matched_by)


def _get_allowed_rows(catalogue: Catalogue, allowed: RowFilter | None) -> IntArray:
    return np.flatnonzero(allowed(catalogue)) if allowed else np.arange(len(catalogue))


def _score_rows(
    scorer: Scorer, measure_name: str, rows: IntArray, chunk_size: int, job: Job
) -> tuple[FloatArray, IntArray, IntArray]:
    """Return the scores, tags and `MATCH_SOURCES` indices of `rows`. An abstention scores 0."""
    scores, tags = np.zeros(len(rows)), np.zeros(len(rows), np.uint8)
    sources = np.full(len(rows), MATCH_SOURCES.index(measure_name))

    def score_chunk(chunk: slice) -> None:
        result = scorer.score_rows(rows[chunk])
        scores[chunk], tags[chunk] = np.nan_to_num(result.values), result.tags
        if result.matched_by is not None:
            sources[chunk] = [MATCH_SOURCES.index(name) for name in result.matched_by]

    map_chunks(score_chunk, len(rows), chunk_size, "Comparing", job)
    return scores, tags, sources
