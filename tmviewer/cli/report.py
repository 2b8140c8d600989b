"""`tmviewer report`: write a search report without the GUI."""

__lazy_modules__ = ["tmviewer.rendering.reports.saving"]

from dataclasses import replace
from pathlib import Path

import click

from tmviewer.cli.filters import with_filters
from tmviewer.cli.options import print_warning, show_progress, with_collection
from tmviewer.examination.application import build_scope, find_mark_case, load_application
from tmviewer.examination.decision_store import list_decisions
from tmviewer.examination.report import DEFAULT_HIT_COUNT, compile_report
from tmviewer.examination.search_log import MAX_LOGGED_HITS, SearchRecord
from tmviewer.examination.store import Case, find_image_cases
from tmviewer.index.collection import Collection
from tmviewer.register.filters import Filters
from tmviewer.rendering.reports.saving import save_report
from tmviewer.rendering.system_libraries import check_libraries
from tmviewer.runtime.errors import UserError
from tmviewer.search.application_scope import ApplicationScope
from tmviewer.search.dispatch import run_search
from tmviewer.search.query import QueryImage, load_file_query
from tmviewer.search.request import SearchRequest
from tmviewer.storage.outputs import check_not_input


@click.command()
@with_collection
@click.argument("image", metavar="QUERY", type=click.Path(path_type=Path))
@click.option(
    "--out",
    required=True,
    metavar="FILE.pdf",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The report to write, as .pdf or .docx; .csv gives the audit log's table.",
)
@click.option(
    "--top",
    default=DEFAULT_HIT_COUNT,
    metavar="N",
    type=click.IntRange(min=1),
    help=f"How many hits to list if none was reviewed (default {DEFAULT_HIT_COUNT}).",
)
@click.option("--private-notes", is_flag=True, help="Include the case's private notes.")
@click.option("--audit", is_flag=True, help="Write the audit log, not the applicant's report.")
@with_filters
def report(
    collection: Collection,
    image: Path,
    out: Path,
    top: int,
    private_notes: bool,
    audit: bool,
    filters: Filters,
) -> None:
    """Write the report on QUERY: the marks cited in its case, or else its top hits."""
    check_libraries()

    if out.suffix.lower() not in (".pdf", ".docx", ".csv"):
        raise UserError(f"--out {out}: the name must end in .pdf, .docx or .csv")
    check_not_input(out, [image])
    query = load_file_query(collection, image)
    case = _find_query_case(collection, query)
    with show_progress() as job:
        new_search = None
        if not (case and (case.done or list_decisions(collection.work, case.id))):
            request = _build_request(collection, query, case, filters)
            ranking = run_search(collection, request, query, job)
            new_search = SearchRecord.from_ranking(request, ranking, max(top, MAX_LOGGED_HITS))
            for warning in filters.get_warnings(ranking.catalogue.register):
                print_warning(warning)
        elif filters:
            print_warning("The filters are not used: the report lists the marks cited in the case.")
        compiled_report = compile_report(
            collection, query, case, new_search, job, top=top, private_notes=private_notes
        )
        save_report(compiled_report, out, job, audit=audit)
    kind = "cited marks" if compiled_report.is_reviewed else "top hits"
    click.echo(f"Wrote {out} ({kind}: {len(compiled_report.findings)}).")


def _build_request(
    collection: Collection, query: QueryImage, case: Case | None, filters: Filters
) -> SearchRequest:
    """Return the search with the default settings for the application of `case`, or for `query`."""
    request = SearchRequest(filters=filters, corrected=query.corrected)
    if case:
        wording = load_application(collection, case).name
        return replace(request, wording=wording, scope=build_scope(collection, case))
    catalogue = collection.get_catalogue()
    if catalogue.find_filing(query.name, query.sha256) is None:
        return request
    wordings = (record.name for record in catalogue.get_particulars(query.name, query.sha256))
    return replace(request, wording=next(wordings, ""), scope=ApplicationScope(query.name))


def _find_query_case(collection: Collection, query: QueryImage) -> Case | None:
    case = find_mark_case(collection, query.sha256, query.name)
    if case is None and (cases := find_image_cases(collection.work, query.sha256)):
        other_names = ", ".join(case.query_name for case in cases)
        print_warning(
            f"{query.name} has no case of its own; the same image has one as {other_names}."
        )
    return case
