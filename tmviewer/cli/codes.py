"""`tmviewer codes`: list, search and import the titles of classes and codes."""

from pathlib import Path

import click

from tmviewer.cli.options import open_collection, print_warning, with_directory_options
from tmviewer.register.classification import CLASSIFIED_FIELDS, load_classifications
from tmviewer.register.classification_import import import_titles
from tmviewer.register.fields import Field
from tmviewer.runtime.errors import UserError


@click.command()
@with_directory_options
@click.argument("keywords", metavar="[KEYWORD]...", nargs=-1)
@click.option(
    "--classification",
    "field_name",
    type=click.Choice([field.value for field in CLASSIFIED_FIELDS]),
    help="Use only this classification.",
)
@click.option(
    "--import",
    "table_path",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Import an office's table of codes and titles.",
)
@click.option("--encoding", metavar="NAME", help="The text encoding of the imported table.")
def codes(
    directory: Path,
    workspace: Path | None,
    no_refresh: bool,
    keywords: tuple[str, ...],
    field_name: str | None,
    table_path: Path | None,
    encoding: str | None,
) -> None:
    """List the classes and codes whose titles have each KEYWORD, or that lie under a code."""
    fields = [Field(field_name)] if field_name else CLASSIFIED_FIELDS
    if table_path and (keywords or not field_name):
        raise UserError("--import needs --classification, and takes no keyword.")
    with open_collection(directory, workspace) as collection:
        if table_path:
            report = import_titles(collection.work, fields[0], table_path, encoding)
            for warning in report.warnings:
                print_warning(warning)
            click.echo(f"Imported {report.title_count:,} titles.")
            return
        classifications = load_classifications(collection.work)
    for field in fields:
        for code in classifications[field].search_codes(" ".join(keywords)):
            click.echo(f"{field:<8}  {code:<8}  {classifications[field].get_title(code)}")
