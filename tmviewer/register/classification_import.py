"""Import of an office's table of codes and titles."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tmviewer.register.classification import CLASSIFICATION_NAMES, parse_code
from tmviewer.register.fields import Field
from tmviewer.register.readers.table import read_table
from tmviewer.runtime.errors import UserError
from tmviewer.workspace.work_file import WorkFile

_CODE_HEADING = re.compile(r"\b(code|class)\b", re.IGNORECASE)
_TITLE_HEADING = re.compile(r"\b(title|description|heading|name)\b", re.IGNORECASE)


@dataclass(frozen=True)
class TitleImportReport:
    title_count: int
    warnings: list[str]
    """One for each row that was skipped."""


def import_titles(
    work: WorkFile, field: Field, path: Path, encoding: str | None = None
) -> TitleImportReport:
    """Replace the imported titles of `field` by those in the table at `path`."""
    table = read_table(path, _is_heading, encoding)
    # The header is parsed too, because a table may have none.
    rows = [table.header, *table.rows]
    codes_by_column = [
        [_parse_cell(field, cell) for cell in cells] for cells in zip(*rows, strict=True)
    ]
    code_column = max(
        range(len(table.header)), key=lambda column: len(set(codes_by_column[column])), default=0
    )
    title_column = _find_title_column(rows, code_column)
    if title_column is None or 2 * sum(map(bool, codes_by_column[code_column])) < len(rows):
        raise UserError(
            f"{path.name}: it needs a column of {CLASSIFICATION_NAMES[field]} and one of titles"
        )
    titles: dict[str, str] = {}
    warnings = []
    for line, row, code in zip([0, *table.lines], rows, codes_by_column[code_column], strict=True):
        title = " ".join(row[title_column].split())
        if not code or not title:
            problem = "has no title" if code else "is not a code"
            warnings += [f"line {line}: “{row[code_column]}” {problem}"] if line else []
        elif titles.setdefault(code, title) != title:
            warnings.append(f"line {line}: {code} has an earlier title, which is kept")
    with work.begin_write() as db:
        db.execute("DELETE FROM classification_titles WHERE field = ?", (field,))
        db.executemany(
            "INSERT INTO classification_titles VALUES (?, ?, ?)",
            [(field, code, title) for code, title in titles.items()],
        )
    return TitleImportReport(len(titles), warnings)


def _is_heading(text: str) -> bool:
    # A title can contain these words too, but is longer.
    words = text.split()
    return len(words) <= 3 and bool(_CODE_HEADING.search(text) or _TITLE_HEADING.search(text))


def _parse_cell(field: Field, cell: str) -> str:
    with suppress(ValueError):
        return parse_code(field, cell)
    return ""


def _find_title_column(rows: list[list[str]], code_column: int) -> int | None:
    """Return the column with a title's heading, else the one with most letters, else None."""
    scores = {
        column: (bool(_TITLE_HEADING.search(cells[0])), letter_count)
        for column, cells in enumerate(zip(*rows, strict=True))
        if column != code_column and (letter_count := sum(map(str.isalpha, "".join(cells[1:]))))
    }
    return max(scores, key=scores.__getitem__, default=None)
