"""`tmviewer index`: update the index of a collection."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from tmviewer.cli.options import (
    Command,
    open_collection,
    print_model_warnings,
    print_warning,
    refresh_collection,
    show_progress,
    with_directory_options,
)
from tmviewer.index.collection import Collection
from tmviewer.index.indexing import IndexReport
from tmviewer.index.relocation import relocate_workspace
from tmviewer.measures.registry import list_model_extractors
from tmviewer.storage.database import ReadOnlyError
from tmviewer.workspace.work_file import CorruptWorkFileError


def with_model_options(command: Command) -> Command:
    """Add `--NAME/--no-NAME` and `--NAME-model` for each registered pretrained model."""
    for name in reversed({extractor.model.name: None for extractor in list_model_extractors()}):
        command = click.option(
            f"--{name}-model",
            metavar="DIR",
            type=click.Path(exists=True, file_okay=False, path_type=Path),
            help=f"Like --{name}, with the model from this folder.",
        )(command)
        command = click.option(
            f"--{name}/--no-{name}",
            default=None,
            help=f"Switch the {name} model on or off, from now on.",
        )(command)
    return command


@click.command()
@with_directory_options
@click.option("--json", "as_json", is_flag=True, help="Print the counts and problems as JSON.")
@with_model_options
@click.option("--scheduler", metavar="ADDRESS", help="Analyse the images on this Dask cluster.")
@click.option(
    "--moved-from", metavar="OLD", type=Path, help="Take over the workspace of folder OLD."
)
@click.option("--restore-work", is_flag=True, help="Restore a damaged or missing work file.")
def index(
    directory: Path,
    workspace: Path | None,
    no_refresh: bool,
    as_json: bool,
    scheduler: str | None,
    moved_from: Path | None,
    restore_work: bool,
    **model_options: Any,
) -> None:
    """Bring the index of FOLDER up to date."""
    if moved_from:
        relocate_workspace(moved_from, directory, workspace)
    if restore_work:
        _restore_work(directory, workspace)
    with open_collection(directory, workspace) as collection:
        if collection.temporary_index:
            raise ReadOnlyError(
                f"Cannot use {collection.workspace.index_directory}: it is read-only."
            )
        for name, model_pass in collection.model_passes.items():
            is_enabled, model_directory = model_options[name], model_options[f"{name}_model"]
            if is_enabled or model_directory:
                with show_progress() as job:
                    model_pass.enable_model(job, model_directory)
            elif is_enabled is False:
                model_pass.disable_model()
        if no_refresh:
            report = IndexReport(
                0, len(collection.index.list_images()), 0, collection.list_problems()
            )
        else:
            report = refresh_collection(collection, scheduler)
        print_model_warnings(collection)
    if as_json:
        fields = {key: value for key, value in asdict(report).items() if key != "moves"}
        if not report.detached:
            del fields["detached"]
        click.echo(json.dumps(fields))
        return
    for problem in report.unreadable:
        print_warning(f"Cannot read {problem.path}: {problem.reason}.")
    click.echo(
        f"{report.indexed:,} indexed, {report.unchanged:,} unchanged, {report.removed:,} removed, "
        f"{len(report.unreadable):,} unreadable. Workspace: {collection.workspace.path}"
    )


def _restore_work(directory: Path, workspace: Path | None) -> None:
    try:
        Collection.open(directory, workspace).close()
    except CorruptWorkFileError as error:
        damaged_file = error.restore_work_file()
        note = f"; the damaged file is kept as {damaged_file}" if damaged_file else ""
        print_warning(f"{error} Going on from there{note}.")
