"""`tmviewer corrections`: exchange corrections between annotators."""

from pathlib import Path

import click

from tmviewer.annotation.exporting import ExportFormat, export_corrections
from tmviewer.annotation.importing import import_corrections
from tmviewer.cli.options import show_progress, with_collection
from tmviewer.index.collection import Collection

_PATH_TYPE = click.Path(path_type=Path, readable=False)


@click.group(no_args_is_help=False)
def corrections() -> None:
    """Export or import corrections."""


@corrections.command("export")
@with_collection
@click.argument("output", type=_PATH_TYPE)
@click.option(
    "--format",
    "export_format",
    type=click.Choice(ExportFormat, case_sensitive=False),
    help="By default svg if OUTPUT ends in .svg, and otherwise jsonl.",
)
def export(collection: Collection, output: Path, export_format: ExportFormat | None) -> None:
    """Write the corrections of FOLDER's marks.

    OUTPUT is a directory for labelme, and for svg unless it ends in .svg.
    """
    with show_progress() as job:
        report = export_corrections(collection, output, job, export_format)
    click.echo(report.format_summary(), err=True)


@corrections.command("import")
@with_collection
@click.argument("file", type=_PATH_TYPE)
def import_(collection: Collection, file: Path) -> None:
    """Merge corrections into FOLDER's.

    FILE has exported corrections or changed lines of `describe --json`, or is a labelme file or a
    directory of them.
    """
    with show_progress() as job:
        report = import_corrections(collection, file, job)
    for message in report.iter_summary_lines():
        click.echo(message)
