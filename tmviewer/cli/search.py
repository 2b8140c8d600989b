"""`tmviewer search`: rank a collection for each query image."""

__lazy_modules__ = [
    "tmviewer.search.words_only",
    "tmviewer.search.dispatch",
    "tmviewer.search.query",
]

import json
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass, fields, replace
from functools import partial
from itertools import chain
from pathlib import Path

import click

from tmviewer.cli.filters import with_filters
from tmviewer.cli.options import print_warning, show_progress, with_collection
from tmviewer.decomposition.layout_graph.graph import MAX_NEIGHBOURS, LayoutSettings
from tmviewer.evaluation.trec import format_run_lines
from tmviewer.imaging.formats import list_page_paths
from tmviewer.imaging.paging.pages import is_blank_page
from tmviewer.index.collection import Collection
from tmviewer.measures.protocol import MatchTag
from tmviewer.register.fields import Particulars
from tmviewer.register.filters import Filters
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import Job
from tmviewer.search.combination import DEFAULT_MEASURE, SEARCH_MEASURES, check_measure_available
from tmviewer.search.dispatch import MAX_CONCURRENT_QUERIES, run_search
from tmviewer.search.query import QueryImage, get_distinct_query_names, load_file_query
from tmviewer.search.ranking import Hit
from tmviewer.search.request import SearchRequest
from tmviewer.search.settings import SearchSettings
from tmviewer.search.words_only import get_words_only_warning
from tmviewer.storage.spreadsheet import Cell, print_csv

HIT_COLUMNS = (
    "rank",
    "image",
    *(field.name for field in fields(Hit)[1:]),
    "number",
    "wording",
    "lacks",
)


@dataclass(frozen=True)
class SearchResponse:
    query: str
    covered: int
    missed: int
    words_only: bool
    hits: list[Hit]
    particulars: list[Particulars]
    """The first record of each of `hits`, or an empty one."""
    warning: str
    missing_fields: list[str]
    """The filtered fields that each of `hits` lacks, such as "no class"."""

    def list_hit_records(self) -> list[dict[str, Cell]]:
        """Return the values of `HIT_COLUMNS` for each hit."""
        rows = zip(self.hits, self.particulars, self.missing_fields, strict=True)
        return [
            dict(
                zip(
                    HIT_COLUMNS,
                    [rank, *astuple(hit), record.number, record.name, lacks],
                    strict=True,
                )
            )
            for rank, (hit, record, lacks) in enumerate(rows, 1)
        ]


def _print_table(responses: Iterable[SearchResponse]) -> None:
    for response in responses:
        click.echo(f"{response.query}\n{'rank':>6}  score  image")
        for rank, (hit, record, lacks) in enumerate(
            zip(response.hits, response.particulars, response.missing_fields, strict=True), 1
        ):
            tags = ", ".join(
                name for tag in MatchTag if getattr(hit, name := str(tag.name).lower())
            )
            wording = f"  “{' '.join(record.name.split())}”" if record.name else ""
            click.echo(
                f"{rank:6}  {hit.score:.3f}  {hit.name}{wording}"
                + f"  ({tags})" * bool(tags)
                + f"  [{lacks}]" * bool(lacks)
            )


def _print_csv(responses: Iterable[SearchResponse]) -> None:
    rows: Iterator[list[Cell]] = (
        [response.query, *record.values()]
        for response in responses
        for record in response.list_hit_records()
    )
    print_csv(sys.stdout, ["query", *HIT_COLUMNS], rows)


def _print_json(responses: Iterable[SearchResponse]) -> None:
    records = [
        {
            "query": response.query,
            "covered": response.covered,
            "missed": response.missed,
            "words_only": response.words_only,
            "hits": response.list_hit_records(),
        }
        for response in responses
    ]
    click.echo(json.dumps(records))


def _print_trec(responses: Iterable[SearchResponse]) -> None:
    for response in responses:
        sys.stdout.writelines(
            format_run_lines(response.query, ((h.name, h.score) for h in response.hits))
        )


_PRINTERS_BY_FORMAT = {
    "table": _print_table,
    "csv": _print_csv,
    "json": _print_json,
    "trec": _print_trec,
}


def _run_query(
    collection: Collection, request: SearchRequest, image: QueryImage | None, top: int, job: Job
) -> SearchResponse:
    ranking = run_search(collection, request, image, job)
    hits, get_particulars = ranking.get_top_hits(top), ranking.catalogue.get_particulars
    filter_result = request.filters.apply_filters(ranking.catalogue.register)
    return SearchResponse(
        image.name if image else request.wording or request.filters.summary,
        ranking.searchable_count,
        ranking.unsearchable_count,
        image.words_only if image else not request.is_listing,
        hits,
        [next(iter(get_particulars(hit.name, hit.sha256)), Particulars()) for hit in hits],
        get_words_only_warning(collection, request, image),
        [", ".join(filter_result.list_missing_fields(row)) for row in ranking.rows[:top].tolist()],
    )


@click.command()
@with_collection
@click.argument("queries", metavar="[QUERY]...", nargs=-1, type=Path)
@click.option(
    "--wording",
    "wordings",
    metavar="TEXT",
    multiple=True,
    help="Search for these words; can be repeated.",
)
@click.option("--top", type=click.IntRange(1), default=20, show_default=True, help="Hits to print.")
@click.option(
    "--format", "output_format", type=click.Choice(list(_PRINTERS_BY_FORMAT)), default="table"
)
@click.option("--measure", type=click.Choice(list(SEARCH_MEASURES)), default=DEFAULT_MEASURE)
@click.option("--exhaustive", is_flag=True, help="Score every mark, with no shortlist.")
@with_filters
@click.option(
    "--ignore-words",
    is_flag=True,
    help="Compare the marks without their words, and leave out the wording measure.",
)
@click.option("--ignore-frames", is_flag=True, help="Compare the marks without their frames.")
@click.option("--no-mirrored", is_flag=True, help="Do not match mirror images.")
@click.option("--no-rotated", is_flag=True, help="Do not match rotated marks.")
@click.option(
    "--neighbours",
    type=click.IntRange(1, MAX_NEIGHBOURS),
    default=LayoutSettings().neighbours,
    show_default=True,
    help="Join each shape to this many others in the layout graph.",
)
@click.option("--rotation-invariant", is_flag=True, help="Let layouts match in any direction.")
def search(
    collection: Collection,
    queries: tuple[Path, ...],
    wordings: tuple[str, ...],
    top: int,
    output_format: str,
    measure: str,
    exhaustive: bool,
    ignore_words: bool,
    ignore_frames: bool,
    no_mirrored: bool,
    no_rotated: bool,
    neighbours: int,
    rotation_invariant: bool,
    filters: Filters,
) -> None:
    """Rank the marks in FOLDER by their similarity to each QUERY image and each wording.

    With filters only, list the filings that match them, then those that lack a field.
    """
    if not (queries or wordings or filters):
        raise click.UsageError("Give a QUERY image, --wording or a filter.")

    settings = SearchSettings(
        measure,
        exhaustive,
        not no_mirrored,
        not no_rotated,
        ignore_words,
        ignore_frames,
        layout=LayoutSettings(neighbours, rotation_invariant),
    )
    catalogue = collection.get_catalogue()
    check_measure_available(collection, measure)
    request = SearchRequest(settings, filters)
    query_paths = list(chain(*map(list_page_paths, queries)))
    all_queries: list[Path | str] = [*query_paths, *wordings] or [""]
    distinct_names = get_distinct_query_names(collection, query_paths)
    error_messages: list[str] = []

    def search_query(job: Job, query: Path | str) -> SearchResponse | UserError:
        job.raise_if_cancelled()
        try:
            image = load_file_query(collection, query) if isinstance(query, Path) else None
            if image is None:
                return _run_query(
                    collection, replace(request, by_image=False, wording=str(query)), None, top, job
                )
        except UserError as error:
            return error
        response = _run_query(collection, request, image, top, job)
        return replace(response, query=distinct_names.get(Path(query), response.query))

    def iter_responses() -> Iterator[SearchResponse]:
        is_first_response = True
        with ThreadPoolExecutor(MAX_CONCURRENT_QUERIES) as executor, show_progress() as job:
            for done_count, response in enumerate(
                executor.map(partial(search_query, job.create_silent_child()), all_queries), 1
            ):
                job.report_progress("Searching", done_count, len(all_queries))
                if isinstance(response, UserError):
                    if not is_blank_page(response.__cause__, str(all_queries[done_count - 1])):
                        error_messages.append(str(response))
                    continue
                if is_first_response:
                    is_first_response = False
                    for warning in filters.get_warnings(catalogue.register):
                        print_warning(warning)
                    if response.missed:
                        print_warning(
                            "Files unreadable or not indexed, and so not searched: "
                            f"{response.missed}"
                        )
                if response.warning and output_format == "table":
                    print_warning(f"{response.query}: {response.warning}")
                yield response

    _PRINTERS_BY_FORMAT[output_format](iter_responses())
    if error_messages:
        raise UserError("; ".join(error_messages))
