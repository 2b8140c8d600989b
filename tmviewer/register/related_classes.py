"""The table of Nice classes whose goods or services are often similar. An office can edit it."""

import csv
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from tmviewer.register.readers.table import read_table
from tmviewer.register.values import NICE_CLASSES, parse_nice_classes
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.resource_paths import RESOURCES
from tmviewer.workspace.work_file import WorkFile

_SETTING = "related classes"

type RelatedClasses = Mapping[int, list[int]]
"""The classes that are listed for each class. A relation holds in both directions."""


def load_related_classes(work: WorkFile) -> RelatedClasses:
    """Return the office's table, or else the shipped one."""
    if (table := work.get_setting(_SETTING)) is None:
        return load_shipped_table()
    return {int(number): related for number, related in table.items()}


def save_related_classes(work: WorkFile, table: RelatedClasses | None) -> None:
    """Store the office's `table`. None restores the shipped one."""
    work.set_setting(_SETTING, table)


def read_related_classes(path: Path) -> RelatedClasses:
    """Read a table whose first two columns are a class and its related classes."""
    table = read_table(path, lambda heading: "class" in heading.casefold())
    rows = table.rows
    try:
        return parse_related_classes([table.header, *rows] if table.header[0].isdigit() else rows)
    except UserError as error:
        raise UserError(f"{path.name}: {error}") from error


def parse_related_classes(rows: Iterable[list[str]]) -> RelatedClasses:
    """Parse `rows` that start with a class and its related classes, such as "25", "18, 24"."""
    table: dict[int, list[int]] = {}
    for row in rows:
        try:
            (number,), related = map(parse_nice_classes, row[:2])
        except ValueError as error:
            raise UserError(
                f"the row “{' | '.join(row)}” must give one class from 1 to {NICE_CLASSES[-1]}, "
                "then its related classes"
            ) from error
        table[number] = sorted({*table.get(number, ()), *related})
    return table


def expand_classes(classes: Iterable[int], table: RelatedClasses) -> set[int]:
    """Return `classes` and those that `table` relates to any of them."""
    given = set(classes)
    return given.union(
        *(table.get(number, ()) for number in given),
        (number for number, related in table.items() if given.intersection(related)),
    )


@cache
def load_shipped_table() -> RelatedClasses:
    lines = (RESOURCES / "classifications" / "related_classes.tsv").read_text("utf-8").splitlines()
    return parse_related_classes(csv.reader(lines[1:], delimiter="\t"))
