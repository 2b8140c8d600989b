"""Spreadsheet-compatible CSV output that escapes formulas."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from tmviewer.storage.outputs import OutputKind, write_output

Cell = str | int | float | None

# Text with apostrophes before a formula character gets one more, so escaping is reversible.
_FORMULA_PATTERN = re.compile(r"'*\s*[=+\-@]")


def get_csv_kind(leading_headings: Sequence[str]) -> OutputKind:
    """Return the kind of the tables whose header starts with `leading_headings`."""
    headings = ",".join(leading_headings)
    signature = re.escape(headings.encode("utf-8-sig")) + rb"[,\r]"
    return OutputKind(f"a table with the columns {headings}", signature)


def write_csv(
    path: Path, header: Sequence[str], rows: Iterable[Sequence[Cell]], fixed_column_count: int = 3
) -> None:
    """Save a table. Pass numbers as numbers: the text "-1" is guarded like any other.

    The first `fixed_column_count` headings identify an earlier output, which may be replaced.
    """
    with (
        write_output(path, get_csv_kind(header[:fixed_column_count])) as temporary_path,
        # Without a byte-order mark, Excel assumes the local code page.
        temporary_path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file,
    ):
        print_csv(file, header, rows, line_terminator="\r\n")


def print_csv(
    stream: TextIO,
    header: Sequence[str],
    rows: Iterable[Sequence[Cell]],
    line_terminator: str = "\n",
) -> None:
    """Write a table to an open text stream, such as standard output."""
    writer = csv.writer(stream, lineterminator=line_terminator)
    writer.writerow(map(_escape_formula, header))
    writer.writerows(map(_escape_formula, row) for row in rows)


def unescape_formula(cell: str) -> str:
    """Return the original text of a `cell` that `write_csv` wrote."""
    return cell.removeprefix("'") if _FORMULA_PATTERN.match(cell) else cell


def _escape_formula(cell: Cell) -> Cell:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA_PATTERN.match(cell) else cell
