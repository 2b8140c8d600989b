"""Record ground-truth edits as rows before and after, so that any edit can be undone."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from sqlite3 import Connection, IntegrityError
from typing import Any, NamedTuple

from tmviewer.evaluation.grades import GradeVersion
from tmviewer.workspace.work_file import WorkFile

RowKey = tuple[str, ...]
Row = tuple[Any, ...]


@dataclass(frozen=True)
class TableSchema:
    name: str
    key_columns: tuple[str, ...]
    value_columns: tuple[str, ...]

    def build_prefix_condition(self, key: RowKey) -> str:
        """Return the SQL condition for the rows whose keys start with `key`."""
        return " AND ".join(f"{column} = ?" for column in self.key_columns[: len(key)]) or "1"


LISTS_TABLE = TableSchema("truth_lists", ("list",), ("name", "author", "time"))
QUERIES_TABLE = TableSchema(
    "truth_queries", ("list", "query"), ("name", "class_name", "author", "time")
)
JUDGEMENTS_TABLE = TableSchema(
    "judgements", ("list", "query", "mark", "author"), ("name", "grade", "time")
)
ADJUDICATIONS_TABLE = TableSchema(
    "adjudications", ("list", "query", "mark"), ("name", "grade", "author", "time")
)


class GradeSlot(NamedTuple):
    """The row that holds one assessor's judgement of a pair, or the pair's adjudication."""

    pair: RowKey
    """(list, query, mark)"""
    assessor: str | None
    """None for the adjudication."""


class RowChange(NamedTuple):
    """A change of one row. None means that the row does not exist."""

    table: TableSchema
    key: RowKey
    before: Row | None
    after: Row | None


@dataclass(frozen=True)
class EditTransaction:
    """An open transaction that records its changes."""

    db: Connection
    stamp: tuple[str, str]
    """The author and the time of this edit."""
    changes: list[RowChange] = field(default_factory=list)

    def select_rows(self, table: TableSchema, key: RowKey = ()) -> dict[RowKey, Row]:
        """Return the rows whose keys start with `key`."""
        columns, key_length = (
            ", ".join(table.key_columns + table.value_columns),
            len(table.key_columns),
        )
        rows = self.db.execute(
            f"SELECT {columns} FROM {table.name} WHERE {table.build_prefix_condition(key)}", key
        )
        return {row[:key_length]: row[key_length:] for row in rows}

    def get_row(self, table: TableSchema, key: RowKey) -> Row | None:
        return self.select_rows(table, key).get(key)

    def put_row(self, table: TableSchema, key: RowKey, row: Row | None) -> None:
        before = self.get_row(table, key)
        if row == before:
            return
        if row is None:
            self.db.execute(
                f"DELETE FROM {table.name} WHERE {table.build_prefix_condition(key)}", key
            )
        elif before is None:
            placeholders = ", ".join("?" * len(key + row))
            self.db.execute(f"INSERT INTO {table.name} VALUES ({placeholders})", key + row)
        else:
            placeholders = ", ".join(f"{column} = ?" for column in table.value_columns)
            where = table.build_prefix_condition(key)
            self.db.execute(f"UPDATE {table.name} SET {placeholders} WHERE {where}", row + key)
        self.changes.append(RowChange(table, key, before, row))

    def get_grade(self, slot: GradeSlot) -> GradeVersion | None:
        if slot.assessor is None:
            row = self.get_row(ADJUDICATIONS_TABLE, slot.pair)
            return GradeVersion(*row[1:]) if row else None
        row = self.get_row(JUDGEMENTS_TABLE, (*slot.pair, slot.assessor))
        return GradeVersion(row[1], slot.assessor, row[2]) if row else None

    def put_grade(self, slot: GradeSlot, mark_name: str, version: GradeVersion) -> None:
        if slot.assessor is None:
            self.put_row(ADJUDICATIONS_TABLE, slot.pair, (mark_name, *version))
        else:
            row = (mark_name, version.grade, version.time)
            self.put_row(JUDGEMENTS_TABLE, (*slot.pair, slot.assessor), row)

    def delete_rows(self, table: TableSchema, key: RowKey) -> None:
        """Remove the rows whose keys start with `key`."""
        for row_key in self.select_rows(table, key):
            self.put_row(table, row_key, None)


@contextmanager
def begin_edit(work_file: WorkFile) -> Iterator[EditTransaction]:
    """Yield a transaction that is committed atomically when the block exits."""
    stamp = work_file.get_attribution()
    with work_file.begin_write() as db:
        yield EditTransaction(db, stamp)


def invert_changes(changes: Sequence[RowChange]) -> list[RowChange]:
    return [RowChange(table, key, after, before) for table, key, before, after in reversed(changes)]


def replay_changes(work_file: WorkFile, changes: Sequence[RowChange]) -> int:
    """Apply `changes` except to rows edited concurrently, and return the number skipped."""
    skipped_count = 0
    with begin_edit(work_file) as transaction:
        for table, key, before, after in changes:
            if transaction.get_row(table, key) not in (before, after):
                skipped_count += 1
                continue
            try:
                transaction.put_row(table, key, after)
            except IntegrityError:  # The list or query was concurrently extended or deleted.
                skipped_count += 1
    return skipped_count
