"""The sources of candidates to judge. The slow ones are called in a worker."""

__lazy_modules__ = [
    "tmviewer.evaluation.pooling",
    "tmviewer.search.dispatch",
    "tmviewer.search.ranking",
]

from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from itertools import islice
from typing import NamedTuple

import numpy as np

from tmviewer.evaluation.lists import GroundTruthList, Judgement, NamedMark
from tmviewer.evaluation.name_resolution import get_current_name, get_row_mark
from tmviewer.evaluation.pooling import build_pool, iter_ranked_marks
from tmviewer.evaluation.results import QueryResult
from tmviewer.gui.ground_truth.judging import SHORTCUT_HINT
from tmviewer.gui.session import Mark
from tmviewer.gui.thumbnails.tile import Tile
from tmviewer.index.catalogue import Catalogue
from tmviewer.index.collection import Collection
from tmviewer.runtime.job import Job
from tmviewer.search.dispatch import run_search
from tmviewer.search.request import SearchRequest
from tmviewer.search.settings import SearchSettings

# Several screens of tiles; re-ranking after they are judged yields the next ones.
MAX_FEEDBACK_CANDIDATES = 200


class CandidateView(Enum):
    """Each value is (title, hint text)."""

    POOL = "Pool", f"The best marks of every measure, shuffled. {SHORTCUT_HINT}"
    FEEDBACK = "More like these", "Ranked by your judgements. An evaluation never does this."
    JUDGED = "Judged", "The highest grades first."
    ALL = "All marks", "Any mark can be judged, added as a query or put into a class."
    MISSED = "Missed", "The relevant marks at their ranks in the evaluation, worst first."
    CONFLICTS = "Conflicts", f"A grade given here adjudicates. {SHORTCUT_HINT}"

    @property
    def is_blind(self) -> bool:
        """Whether the view's contents and order are independent of ranks and other assessors."""
        return self in (CandidateView.POOL, CandidateView.JUDGED, CandidateView.ALL)


class TileSource(NamedTuple):
    """A tile count and a lazy accessor: the arguments of a grid's `set_tiles`."""

    length: int
    get_tile: Callable[[int], Tile]

    @staticmethod
    def from_sequence(tiles: Sequence[Tile]) -> TileSource:
        return TileSource(len(tiles), tiles.__getitem__)


def build_mark_pool(
    collection: Collection, mark: Mark, settings: SearchSettings, depth: int, job: Job
) -> list[NamedMark]:
    query = mark.load_query(collection, corrected=settings.corrections)
    return build_pool(collection, query, settings, depth, job)


def select_feedback_candidates(
    collection: Collection, query: Mark, request: SearchRequest, judged_count: int, job: Job
) -> list[NamedMark]:
    image = query.load_query(collection, corrected=request.settings.corrections)
    ranking = run_search(collection, request, image, job)
    return list(
        islice(iter_ranked_marks(ranking, query.sha256), judged_count + MAX_FEEDBACK_CANDIDATES)
    )


def create_tile(mark: NamedMark, *tags: str) -> Tile:
    is_word_only = mark.is_word_only
    return Tile(
        "" if is_word_only else mark.sha256, mark.name, tags=tags, is_word_only=is_word_only
    )


def build_judged_tiles(catalogue: Catalogue, judgements: Mapping[str, Judgement]) -> list[Tile]:
    sorted_judgements = sorted(judgements.items(), key=lambda item: (-item[1].grade, item[1].name))
    return [
        _create_listed_tile(catalogue, NamedMark(sha256, judgement.name))
        for sha256, judgement in sorted_judgements
    ]


def build_conflict_tiles(
    catalogue: Catalogue, ground_truth: GroundTruthList, query: str
) -> list[Tile]:
    """Return the conflicts of `query` by name, each tagged with its assessors' grades."""
    return [
        _create_listed_tile(catalogue, mark, " / ".join(str(each.grade) for each in pair))
        for mark in sorted(ground_truth.find_conflicts(query), key=lambda mark: mark.name)
        for pair in [ground_truth.assessments[query][mark.sha256]]
    ]


def _create_listed_tile(catalogue: Catalogue, mark: NamedMark, *tags: str) -> Tile:
    """Return the tile of a mark that may have been renamed or removed since it was judged."""
    name = get_current_name(catalogue, mark)
    if catalogue.find_filing(name, "" if mark.is_word_only else mark.sha256) is None:
        tags += ("absent",)
    return create_tile(mark._replace(name=name), *tags)


def find_tiles_by_name(catalogue: Catalogue, text: str) -> TileSource:
    """Return the filings whose names contain `text`, ignoring case."""
    search_text = text.strip().casefold()
    rows = np.arange(len(catalogue))
    if search_text:
        rows = np.flatnonzero([search_text in name.casefold() for name in catalogue.names])
    return TileSource(
        len(rows), lambda index: create_tile(get_row_mark(catalogue, int(rows[index])))
    )


def build_ranked_tiles(result: QueryResult) -> list[Tile]:
    """Return the relevant marks, worst first; a rank beyond their count is tagged as missed."""
    ranks, tiles = result.relevant_ranks.ranks.tolist(), []
    for mark, rank in zip(result.relevant_marks, ranks, strict=True):
        if not mark.sha256:
            tags = ["absent"]
        elif rank > result.relevant_ranks.retrieved_count:
            tags = ["not retrieved"]
        else:
            tags = [f"rank {rank:,}", *["missed"] * (rank > len(ranks))]
        tiles.append(create_tile(mark, *tags))
    return tiles[::-1]
