"""The options of the commands that read tables of particulars."""

import functools
from collections.abc import Sequence
from typing import Any

import click

from tmviewer.cli.options import Command
from tmviewer.register.fields import Field
from tmviewer.register.readers.dates import DateOrder
from tmviewer.register.readers.reading import TableOptions
from tmviewer.register.values import fold_text
from tmviewer.runtime.errors import UserError


def with_table_options(command: Command) -> Command:
    """Add `--column`, `--dates` and `--encoding`, and pass them as `table_options`."""

    @click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="HEADING=FIELD",
        help=f"Say what a column holds: {', '.join(Field)}, or none.",
    )
    @click.option(
        "--dates",
        type=click.Choice([order.value for order in DateOrder]),
        help="The order of dates that do not start with a full year.",
    )
    @click.option("--encoding", metavar="NAME", help="The encoding of text tables, such as big5.")
    @functools.wraps(command)
    def invoke_command(
        *arguments: Any,
        columns: Sequence[str],
        dates: str | None,
        encoding: str | None,
        **options: Any,
    ) -> None:
        explicit_fields = dict(map(_parse_column_assignment, columns))
        table_options = TableOptions(explicit_fields, DateOrder(dates) if dates else None, encoding)
        command(*arguments, table_options=table_options, **options)

    return invoke_command


def _parse_column_assignment(text: str) -> tuple[str, Field | None]:
    heading, _, field = text.rpartition("=")
    if not heading or field not in (*Field, "none"):
        raise UserError(f"--column takes HEADING=FIELD, with one of {', '.join(Field)} or none")
    return fold_text(heading), None if field == "none" else Field(field)
