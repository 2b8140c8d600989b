"""`tmviewer examine`: make and search a case for each application of an inbox."""

__lazy_modules__ = [
    "tmviewer.examination.report",
    "tmviewer.rendering.reports.saving",
    "tmviewer.rendering.system_libraries",
]

import json
from pathlib import Path

import click

from tmviewer.cli.options import print_warning, show_progress, with_collection
from tmviewer.cli.table_options import with_table_options
from tmviewer.examination.batch import BatchReport, run_batch
from tmviewer.examination.batch_summary import (
    CaseSummary,
    choose_report_names,
    count_hits,
    summarize_case,
    write_summary,
)
from tmviewer.examination.report import DEFAULT_HIT_COUNT, LETTERHEAD_SETTING, compile_report
from tmviewer.examination.search_log import MAX_LOGGED_HITS
from tmviewer.index.collection import Collection
from tmviewer.register.readers.reading import TableOptions
from tmviewer.register.readers.sources import name_errors
from tmviewer.register.related_classes import read_related_classes, save_related_classes
from tmviewer.rendering.reports.saving import save_report
from tmviewer.rendering.system_libraries import check_libraries
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import Job
from tmviewer.search.bands import Band
from tmviewer.search.query import load_mark_query
from tmviewer.workspace.paths import resolve_path


@click.command()
@with_collection
@click.argument("inbox", metavar="APPLICATIONS", type=Path)
@click.option("--json", "as_json", is_flag=True, help="Print each application with its hits.")
@click.option(
    "--out",
    "output_directory",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write a PDF report for each application, and summary.csv.",
)
@click.option(
    "--top",
    type=click.IntRange(1, MAX_LOGGED_HITS),
    default=20,
    show_default=True,
    help="Hits to print for each application.",
)
@click.option("--letterhead", metavar="TEXT", help="Head this workspace's reports with TEXT.")
@click.option(
    "--related-classes",
    metavar="FILE",
    type=Path,
    help="Replace this workspace's table of related classes.",
)
@with_table_options
def examine(
    collection: Collection,
    inbox: Path,
    as_json: bool,
    output_directory: Path | None,
    top: int,
    letterhead: str | None,
    related_classes: Path | None,
    table_options: TableOptions,
) -> None:
    """Search FOLDER for each application in the directory APPLICATIONS, highest risk first.

    It holds images or PDFs, and a table or XML of their particulars. A row needs no image.
    """
    if output_directory:
        check_libraries()
        _create_output_directory(output_directory, [inbox, collection.directory])
    if letterhead is not None:
        collection.work.set_setting(LETTERHEAD_SETTING, letterhead)
    if related_classes:
        save_related_classes(collection.work, read_related_classes(related_classes))
    with show_progress() as job:
        batch = run_batch(collection, inbox, job, options=table_options)
        for problem in batch.problems:
            print_warning(f"{problem.path}: {problem.reason}")
        if not batch.cases:
            raise UserError(f"{inbox} holds no application that can be read.")
        summaries = [summarize_case(collection, case, top) for case in batch.cases]
        if output_directory:
            _write_reports(collection, batch, summaries, output_directory, job)
    if as_json:
        click.echo(json.dumps(summaries))
    else:
        _print_table(summaries)


def _create_output_directory(directory: Path, input_directories: list[Path]) -> None:
    for input_directory in input_directories:
        if resolve_path(directory).is_relative_to(resolve_path(input_directory)):
            raise UserError(
                f"--out {directory} is inside {input_directory}, where the reports would be read "
                "as marks. Choose another directory."
            )
    with name_errors(f"--out {directory}"):
        directory.mkdir(parents=True, exist_ok=True)


def _write_reports(
    collection: Collection,
    batch: BatchReport,
    summaries: list[CaseSummary],
    directory: Path,
    job: Job,
) -> None:
    names, silent_job = choose_report_names(batch.cases, summaries), job.create_silent_child()
    for index, (case, summary) in enumerate(zip(batch.cases, summaries, strict=True)):
        job.report_progress("Writing reports", index, len(summaries))
        query = load_mark_query(collection, case.sha256, case.query_name) if case.sha256 else None
        hits = [h for h in summary["hits"] if h["band"] is not Band.WEAK and not h["in_batch"]]
        top = min(len(hits), DEFAULT_HIT_COUNT)
        report = compile_report(collection, query or case.wording, case, None, silent_job, top=top)
        save_report(report, directory / names[index], silent_job)
    write_summary(directory / "summary.csv", batch, summaries, names)


def _print_table(summaries: list[CaseSummary]) -> None:
    click.echo(" risk  strong  possible  application")
    for summary in summaries:
        risk = "" if summary["risk"] is None else f"{summary['risk']:.2f}"
        counts = f"{count_hits(summary, Band.STRONG):6}  {count_hits(summary, Band.POSSIBLE):8}"
        wording = f"  “{' '.join(summary['wording'].split())}”" if summary["wording"] else ""
        click.echo(f"{risk:>5}  {counts}  {summary['number']}{wording}")
