"""`tmviewer evaluate`: evaluate the search against a judgement file."""

__lazy_modules__ = ["tmviewer.evaluation.comparison", "tmviewer.evaluation.runs"]

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import click

from tmviewer.cli.options import print_warning, show_progress, with_collection
from tmviewer.evaluation.agreement import Agreement
from tmviewer.evaluation.comparison import CONFIDENCE_LEVEL, compare_with_baseline
from tmviewer.evaluation.exporting import export_evaluated_qrels
from tmviewer.evaluation.name_resolution import NameResolver
from tmviewer.evaluation.results import EVALUATION_TABLE, Evaluation, export_table, format_metric
from tmviewer.evaluation.runs import evaluate_systems
from tmviewer.evaluation.topics import read_topic_file
from tmviewer.evaluation.trec import QRELS_FILE, RUN_FILE
from tmviewer.index.collection import Collection
from tmviewer.runtime.errors import UserError
from tmviewer.search.combination import DEFAULT_MEASURE, SEARCH_MEASURES
from tmviewer.search.settings import SearchSettings
from tmviewer.storage.outputs import OutputKind, check_output
from tmviewer.workspace.paths import resolve_path

_FILE_PATH_TYPE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@with_collection
@click.option(
    "--truth", type=_FILE_PATH_TYPE, required=True, help="Judgements: qrels, CSV or XLSX."
)
@click.option(
    "--measure",
    "measures",
    type=click.Choice(list(SEARCH_MEASURES)),
    multiple=True,
    default=[DEFAULT_MEASURE],
    help="Can be repeated; the others are compared with the first.",
)
@click.option(
    "--compare",
    "imported_runs",
    type=_FILE_PATH_TYPE,
    multiple=True,
    help="Compare the TREC run of another system; can be repeated.",
)
@click.option("--assessor", metavar="NAME", default="", help="Use only this assessor's grades.")
@click.option("--exhaustive", is_flag=True, help="Score every mark, with no shortlist.")
@click.option("--no-corrections", is_flag=True, help="Use only the automatic decompositions.")
@click.option("--json", "as_json", is_flag=True, help="Print every query's values too, as JSON.")
@click.option("--csv", "table", type=_FILE_PATH_TYPE, help="Save every query's values as a table.")
@click.option("--run", type=_FILE_PATH_TYPE, help="Save the rankings as a TREC run.")
@click.option("--qrels", type=_FILE_PATH_TYPE, help="Save the judgements used, as TREC qrels.")
def evaluate(
    collection: Collection,
    truth: Path,
    measures: tuple[str, ...],
    imported_runs: tuple[Path, ...],
    assessor: str,
    exhaustive: bool,
    no_corrections: bool,
    as_json: bool,
    table: Path | None,
    run: Path | None,
    qrels: Path | None,
) -> None:
    """Measure the search against ground truth."""
    measures, imported_runs = tuple(dict.fromkeys(measures)), tuple(dict.fromkeys(imported_runs))
    run_paths = [
        run.with_name(f"{run.stem}-{measure}{run.suffix}") if len(measures) > 1 else run
        for measure in measures
        if run
    ]
    outputs = [("--csv", table, EVALUATION_TABLE), *(("--run", p, RUN_FILE) for p in run_paths)]
    _check_outputs([*outputs, ("--qrels", qrels, QRELS_FILE)], [truth, *imported_runs])
    resolver = NameResolver(collection, collection.get_catalogue())
    topic_file = read_topic_file(truth, resolver, assessor)

    all_settings = [
        SearchSettings(measure, exhaustive, corrections=not no_corrections) for measure in measures
    ]
    with show_progress() as job:
        evaluations = evaluate_systems(
            collection, topic_file.topics, all_settings, imported_runs, job, run_paths
        )
    for warning in dict.fromkeys(warning for each in evaluations for warning in each.warnings):
        print_warning(warning)
    if run and not qrels and topic_file.self_judgement_count:
        print_warning(
            f"Queries that {truth.name} judges relevant to themselves: "
            f"{topic_file.self_judgement_count}. The metrics and the run omit those pairs; "
            "--qrels saves the matching judgements for trec_eval."
        )
    if as_json:
        click.echo(json.dumps(_build_record(evaluations, topic_file.agreement)))
    else:
        click.echo("\n".join(_format_report(evaluations, topic_file.agreement)))
    if table:
        export_table(evaluations, table)
    if qrels:
        export_evaluated_qrels(evaluations[0], qrels)


def _check_outputs(
    outputs: Sequence[tuple[str, Path | None, OutputKind]], input_paths: Sequence[Path]
) -> None:
    """Raise `UserError` unless every (option, path, kind) can be written to a file of its own."""
    options_by_path: dict[Path, str] = {}
    for option, path, kind in outputs:
        if path:
            if (first_option := options_by_path.setdefault(resolve_path(path), option)) != option:
                raise UserError(f"{first_option} and {option} both name {path}.")
            check_output(path, kind, input_paths)


def _build_record(evaluations: Sequence[Evaluation], agreement: Agreement | None) -> dict[str, Any]:
    record = evaluations[0].to_record()
    if agreement:
        record["agreement"] = agreement.to_record()
    if len(evaluations) > 1:
        record["systems"] = {each.system_name: each.to_record() for each in evaluations}
        record["comparisons"] = [each.to_record() for each in compare_with_baseline(evaluations)]
    return record


def _format_report(evaluations: Sequence[Evaluation], agreement: Agreement | None) -> Iterator[str]:
    for index, evaluation in enumerate(evaluations):
        yield "\n" * bool(index) + evaluation.provenance
        yield f"{'':32}{'mean':>9}{'sd':>9}"
        for name, mean in evaluation.mean.items():
            deviation = evaluation.standard_deviation[name]
            yield f"{name:32}{format_metric(mean):>9}{format_metric(deviation):>9}"
        for name, value in evaluation.overall.items():
            yield f"{name:32}{format_metric(value):>9}"
    format_row = "{:14}{:>11}{:>19}{:>11}".format
    comparisons = compare_with_baseline(evaluations)
    for system, system_comparisons in groupby(comparisons, lambda each: each.system):
        yield f"\n{system} minus {evaluations[0].label}; paired t-test"
        yield format_row("", "difference", f"{CONFIDENCE_LEVEL:.0%} interval", "p")
        for comparison in system_comparisons:
            yield format_row(comparison.metric, *comparison.format_statistics())
    if agreement:
        yield f"\n{agreement}"
