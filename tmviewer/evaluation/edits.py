"""Edit operations on a ground-truth list. Each runs in an `EditTransaction`."""

import secrets
from collections.abc import Iterable, Sequence

from tmviewer.evaluation.changes import (
    ADJUDICATIONS_TABLE,
    JUDGEMENTS_TABLE,
    LISTS_TABLE,
    QUERIES_TABLE,
    EditTransaction,
    GradeSlot,
)
from tmviewer.evaluation.grades import GradeVersion, get_successor_time
from tmviewer.evaluation.lists import NamedMark
from tmviewer.runtime.errors import UserError


def generate_list_key() -> str:
    return secrets.token_hex(8)


def set_list_name(transaction: EditTransaction, list_key: str, name: str) -> None:
    """Create the list `list_key`, or rename it if it exists."""
    name = " ".join(name.split())
    if not name:
        raise UserError("A list needs a name.")
    for (other_key,), (existing_name, *_) in transaction.select_rows(LISTS_TABLE).items():
        if other_key != list_key and existing_name.casefold() == name.casefold():
            raise UserError(f"There is already a list named “{existing_name}”.")
    transaction.put_row(LISTS_TABLE, (list_key,), (name, *transaction.stamp))


def delete_list(transaction: EditTransaction, list_key: str) -> None:
    for table in (ADJUDICATIONS_TABLE, JUDGEMENTS_TABLE, QUERIES_TABLE, LISTS_TABLE):
        transaction.delete_rows(table, (list_key,))


def add_queries(transaction: EditTransaction, list_key: str, marks: Iterable[NamedMark]) -> None:
    """Add `marks` as queries, skipping those that are already in the list."""
    if transaction.get_row(LISTS_TABLE, (list_key,)) is None:
        raise UserError("This ground-truth list has been deleted.")
    for sha256, name in marks:
        if transaction.get_row(QUERIES_TABLE, (list_key, sha256)) is None:
            transaction.put_row(QUERIES_TABLE, (list_key, sha256), (name, "", *transaction.stamp))


def remove_queries(transaction: EditTransaction, list_key: str, queries: Iterable[str]) -> None:
    """Remove queries with their judgements."""
    for sha256 in queries:
        for table in (ADJUDICATIONS_TABLE, JUDGEMENTS_TABLE, QUERIES_TABLE):
            transaction.delete_rows(table, (list_key, sha256))


def set_class(
    transaction: EditTransaction, list_key: str, marks: Sequence[NamedMark], class_name: str
) -> None:
    """Add `marks` as queries of `class_name`. An empty `class_name` clears their class."""
    add_queries(transaction, list_key, marks)
    for sha256, name in marks:
        transaction.put_row(
            QUERIES_TABLE, (list_key, sha256), (name, class_name.strip(), *transaction.stamp)
        )


def toggle_judgements(
    transaction: EditTransaction,
    list_key: str,
    query: NamedMark,
    marks: Iterable[NamedMark],
    grade: int,
    *,
    adjudicate: bool = False,
) -> None:
    """Give `grade` to `marks`; if all of them have it already, withdraw it."""
    marks = [mark for mark in marks if mark.sha256 != query.sha256]
    differing_marks = []
    for mark in marks:
        stored = transaction.get_grade(_get_slot(transaction, list_key, query, mark, adjudicate))
        if stored is None or stored.grade != grade:
            differing_marks.append(mark)
    new_grade = int(grade) if differing_marks else None
    set_grade(
        transaction, list_key, query, differing_marks or marks, new_grade, adjudicate=adjudicate
    )


def set_grade(
    transaction: EditTransaction,
    list_key: str,
    query: NamedMark,
    marks: Sequence[NamedMark],
    grade: int | None,
    *,
    adjudicate: bool = False,
) -> None:
    """Store `grade` as the author's judgement of `marks`, or their adjudication; None withdraws."""
    author, current_time = transaction.stamp
    if marks:
        add_queries(transaction, list_key, [query])
    for mark in marks:
        slot = _get_slot(transaction, list_key, query, mark, adjudicate)
        stored = transaction.get_grade(slot)
        time = get_successor_time(current_time, stored.time) if stored else current_time
        transaction.put_grade(slot, mark.name, GradeVersion(grade, author, time))


def _get_slot(
    transaction: EditTransaction, list_key: str, query: NamedMark, mark: NamedMark, adjudicate: bool
) -> GradeSlot:
    assessor = None if adjudicate else transaction.stamp[0]
    return GradeSlot((list_key, query.sha256, mark.sha256), assessor)
