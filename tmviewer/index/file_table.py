"""The index's file table: each file's stat hash, and its SHA-256 or error."""

import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tmviewer.index.catalogue import KeyColumn, get_image_keys
from tmviewer.runtime.arrays import NameArray
from tmviewer.storage.database import Database

# Rows per read or write, so that no step blocks other threads for long.
_CHUNK_ROWS = 20_000
# The `problem` of a blank page, which is neither a filing nor reported.
NO_PROBLEM = ""
_READABLE = "FILTER (WHERE problem IS NULL)"


@dataclass(frozen=True)
class FileProblem:
    """A file that could not be indexed."""

    path: str
    reason: str


@dataclass(frozen=True)
class FileOutcome:
    """The result of reading one file."""

    name: str
    stat_hash: int | None
    """None if the file must be retried even when unchanged."""
    sha256: str | None = None
    problem: str | None = None


@dataclass(frozen=True, eq=False)
class FileColumns:
    """The files that are not known to be unreadable, sorted by name."""

    names: NameArray
    """The same array for as long as that set of files is unchanged."""
    digests: NDArray[np.uint8]
    """(files, 32): the SHA-256 of each file; zeros until it has been read."""
    keys: KeyColumn
    unreadable_count: int


def to_filing_name(path: str) -> str:
    """Return `path` as valid Unicode text. Non-UTF-8 bytes are written as hexadecimal escapes."""
    if path.isascii():
        return path
    return os.fsencode(path).decode("utf-8", "backslashreplace")


class FileTable:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._cached: tuple[int, object, FileColumns] | None = None

    def get_revision(self) -> int:
        """Return a counter that increases when any row changes."""
        with self._database.begin_read() as db:
            return int(db.execute("SELECT files FROM revisions").fetchone()[0])

    def load_columns(self) -> FileColumns:
        """Return the readable files: the same object for as long as the table is unchanged."""
        with self._database.begin_read() as db:
            names_revision, revision = db.execute("SELECT names, files FROM revisions").fetchone()
            cached = self._cached
            if cached and cached[0] == revision:
                return cached[2]
            problems = db.execute(
                "SELECT name, problem FROM files WHERE problem NOT NULL"
            ).fetchall()
            names_key = names_revision, problems
            if cached and cached[1] == names_key:
                names = cached[2].names
            else:
                chunks = _iter_chunks(db, f"json_group_array(name) {_READABLE}")
                names = np.concatenate([np.array(c, np.dtypes.StringDType()) for c in chunks])
            digest = "hex(coalesce(sha256, zeroblob(32)))"
            texts = _iter_chunks(db, f"json_quote(group_concat({digest}, '') {_READABLE})")
            data = b"".join(bytes.fromhex(text or "") for text in texts)
        digests = np.frombuffer(data, np.uint8).reshape(-1, 32)
        unreadable_count = sum(problem != NO_PROBLEM for _, problem in problems)
        columns = FileColumns(names, digests, get_image_keys(digests), unreadable_count)
        self._cached = revision, names_key, columns
        return columns

    def get_read_revision(self, name: str) -> int:
        """Return the revision at which the file `name` was last read, or -1."""
        with self._database.begin_read() as db:
            row = db.execute("SELECT revision FROM files WHERE name = ?", (name,)).fetchone()
        return int(row[0]) if row and row[0] is not None else -1

    def list_read_since(self, revision: int) -> list[tuple[str, str, int]]:
        """Return the name, SHA-256 and revision of the files read at `revision` or later."""
        with self._database.begin_read() as db:
            return db.execute(
                "SELECT name, lower(hex(sha256)), revision FROM files"
                " WHERE revision >= ? AND sha256 NOT NULL",
                (revision,),
            ).fetchall()

    def get_stat_hashes(self) -> dict[str, int | None]:
        stat_hashes: dict[str, int | None] = {}
        with self._database.begin_read() as db:
            for chunk in _iter_chunks(db, "json_group_object(name, stat_hash)"):
                stat_hashes.update(chunk)
        return stat_hashes

    def get_path(self, name: str) -> str:
        """Return the path of the filing `name`, relative to the collection's directory."""
        with self._database.begin_read() as db:
            row = db.execute("SELECT raw_name FROM files WHERE name = ?", (name,)).fetchone()
        return os.fsdecode(row[0]) if row and row[0] else name

    def list_problems(self) -> list[FileProblem]:
        with self._database.begin_read() as db:
            rows = db.execute("SELECT name, problem FROM files WHERE problem NOT NULL ORDER BY 1")
            return [FileProblem(*row) for row in rows if row[1] != NO_PROBLEM]

    def add_paths(self, paths: Sequence[str]) -> None:
        """Insert `paths` as pending files."""
        names = ((to_filing_name(path), path) for path in paths)
        self._change_names(
            "INSERT OR IGNORE INTO files (name, raw_name) VALUES (?, ?)",
            [(name, None if name == path else os.fsencode(path)) for name, path in names],
        )

    def remove_names(self, names: Sequence[str]) -> None:
        self._change_names("DELETE FROM files WHERE name = ?", [(name,) for name in names])

    def record_outcomes(self, outcomes: Sequence[FileOutcome]) -> None:
        """Store the SHA-256 or the error of each file."""
        with self._database.begin_write() as db:
            db.executemany(
                "UPDATE files SET stat_hash = ?, problem = ?, sha256 = ?,"
                " revision = (SELECT files FROM revisions) WHERE name = ?",
                [
                    (o.stat_hash, o.problem, o.sha256 and bytes.fromhex(o.sha256), o.name)
                    for o in outcomes
                ],
            )
            db.execute("UPDATE revisions SET files = files + 1")

    def _change_names(self, statement: str, rows: Sequence[tuple[object, ...]]) -> None:
        for start in range(0, len(rows), _CHUNK_ROWS):
            with self._database.begin_write() as db:
                db.executemany(statement, rows[start : start + _CHUNK_ROWS])
                db.execute("UPDATE revisions SET names = names + 1, files = files + 1")


def _iter_chunks(db: sqlite3.Connection, aggregate: str) -> Iterator[Any]:
    """Yield the JSON `aggregate` of each chunk in name order, which is faster than fetching."""
    last_name = ""
    while last_name is not None:
        last_name, text = db.execute(
            f"SELECT max(name), {aggregate} FROM"
            f" (SELECT * FROM files WHERE name > ? ORDER BY name LIMIT {_CHUNK_ROWS})",
            (last_name,),
        ).fetchone()
        yield json.loads(text)
