"""`tmviewer particulars`: import a register's export."""

from collections.abc import Sequence
from pathlib import Path

import click

from tmviewer.cli.options import print_warning, refresh_collection, show_progress, with_collection
from tmviewer.cli.table_options import with_table_options
from tmviewer.index.collection import Collection
from tmviewer.index.register_import import import_records
from tmviewer.register.readers.parsing import MissingKeyColumnError
from tmviewer.register.readers.reading import AmbiguousDatesError, RegisterReader, TableOptions
from tmviewer.register.readers.records import Diagnostic
from tmviewer.runtime.errors import UserError
from tmviewer.workspace.paths import IMPORTED_PREFIX

MAX_WARNINGS = 20


@click.command()
@with_collection
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=Path)
@with_table_options
@click.option("--all-warnings", is_flag=True, help="List every row that needs attention.")
def particulars(
    collection: Collection,
    paths: Sequence[Path],
    table_options: TableOptions,
    all_warnings: bool,
) -> None:
    """Import numbers, names, owners, classes and the like.

    Each FILE is a table, an XML file, a ZIP archive or a directory. Later ones update earlier ones.
    """
    with show_progress() as job:
        reader = RegisterReader(paths, table_options, job)
        try:
            result = import_records(collection, reader, reader.source_name, job, reader.images)
        except MissingKeyColumnError as error:
            raise UserError(f"{error}; use --column HEADING=FIELD") from error
        except AmbiguousDatesError as error:
            raise UserError(
                f"{error}; give their order with --dates day-first, month-first or year-first"
            ) from error
    for diagnostics in (
        reader.diagnostics,
        result.stored.conflicts,
        result.matches.ambiguities,
        result.matches.diagnostics,
        result.stored.unused_images,
    ):
        _print_diagnostics(diagnostics, len(diagnostics) if all_warnings else MAX_WARNINGS)
    if headings := ", ".join(reader.unused_headings):
        print_warning(f"These columns were left out (see --column): {headings}")
    if formats := reader.describe_formats():
        click.echo(formats, err=True)
    click.echo(str(result))
    if result.stored.copied_images and not click.get_current_context().params["no_refresh"]:
        for problem in refresh_collection(collection).unreadable:
            if problem.path.startswith(IMPORTED_PREFIX):
                print_warning(f"{problem.path}: {problem.reason}")


def _print_diagnostics(diagnostics: list[Diagnostic], max_count: int) -> None:
    for diagnostic in diagnostics[:max_count]:
        print_warning(str(diagnostic))
    if len(diagnostics) > max_count:
        print_warning(
            f"and {len(diagnostics) - max_count:,} more of these; --all-warnings lists them"
        )
