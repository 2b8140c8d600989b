"""Rotating backups of the work file."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from itertools import islice
from pathlib import Path
from urllib.parse import quote

from tmviewer.runtime.errors import UserError
from tmviewer.storage.atomic_write import replace_durably
from tmviewer.storage.database import Database, translate_storage_errors

APPLICATION_ID = int.from_bytes(b"tmvw")

# Retain the newest backups, and the last backup of each of the most recent days with edits.
RETAINED_BACKUP_COUNT = 3
RETAINED_DAY_COUNT = 7

_BOOKKEEPING_TABLES = {
    *("settings", "corrections_revision", "sqlite_sequence"),
    *("tracked_files", "pixel_digests", "former_hashes", "former_names"),
}
_TIMESTAMP_FORMAT = "%Y-%m-%d_%H-%M-%S-%f"


@dataclass(frozen=True)
class BackupSummary:
    path: Path
    time: datetime
    """When the backup was made, in the local time zone."""
    row_counts: dict[str, int] | None
    """The number of rows by table name, or None if the backup fails the integrity check."""


def list_backups(work_file: Path) -> list[Path]:
    """Return the backups of `work_file`, newest first."""
    return sorted((work_file.parent / "backups").glob("????-??-??_*.sqlite"), reverse=True)


def summarize_backups(work_file: Path) -> Iterator[BackupSummary]:
    """Check the integrity of each backup of `work_file` and count its rows, newest first."""
    for path in list_backups(work_file):
        try:
            time = datetime.strptime(path.stem, _TIMESTAMP_FORMAT).replace(tzinfo=UTC).astimezone()
        except ValueError:  # The user has renamed or copied it.
            time = datetime.fromtimestamp(path.stat().st_mtime).astimezone()
        yield BackupSummary(path, time, _read_row_counts(path, check_integrity=True))


def is_backed_up(work_file: Path) -> bool:
    return any(
        copy.stat().st_mtime >= work_file.stat().st_mtime for copy in list_backups(work_file)[:1]
    )


def create_backup(work: Database, retained: set[Path]) -> None:
    """Back up `work` unless it is corrupt, and delete expired backups."""
    directory = work.path.parent / "backups"
    directory.mkdir(0o700, exist_ok=True)
    temporary_path = directory / f"{_format_timestamp()}.partial"
    try:
        temporary_path.touch(0o600)
        with closing(sqlite3.connect(temporary_path)) as copy:
            copy.execute("PRAGMA journal_mode = OFF")
            with work.begin_read() as db:
                db.backup(copy)
            if copy.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                return
            row_counts = _count_rows(copy)
        replace_durably(temporary_path, temporary_path.with_suffix(".sqlite"))
    finally:
        temporary_path.unlink(missing_ok=True)
    backup_paths = list_backups(work.path)
    last_of_day = {copy.name[:10]: copy for copy in reversed(backup_paths)}
    rotated_backups = {
        *backup_paths[:RETAINED_BACKUP_COUNT],
        *list(last_of_day.values())[-RETAINED_DAY_COUNT:],
    }
    if len(backup_paths) > len(rotated_backups):
        rotated_backups |= _find_backups_with_more_work(backup_paths, row_counts)
    stale_paths = [
        path for path in directory.glob("*.partial") if path.name[:10] < temporary_path.name[:10]
    ]
    for path in {*backup_paths, *stale_paths} - rotated_backups - retained:
        path.unlink(missing_ok=True)


def restore_backup(work_file: Path, backup: Path | None, prefix: str = "damaged") -> Path | None:
    """Replace `work_file` with a copy of `backup`, or with an empty database if that is None.

    The old file is kept with its journal, under a name that starts with `prefix`. Return that
    path, or None if `work_file` was missing.
    """
    damaged_path = work_file.with_name(f"{prefix}-{_format_timestamp()}.sqlite")
    temporary_path = work_file.with_suffix(".partial")
    with translate_storage_errors(work_file):
        temporary_path.unlink(missing_ok=True)
        temporary_path.touch(0o600)
        try:
            if backup:
                shutil.copyfile(backup, temporary_path)
            else:
                with closing(sqlite3.connect(temporary_path)) as db:
                    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            if _read_row_counts(temporary_path, check_integrity=True) is None:
                raise UserError(f"The backup {backup} is damaged. Nothing was changed.")
            # SQLite would replay a leftover journal into the restored file. The work file moves
            # first: if the process is killed here, it is missing and the restore is offered again.
            for suffix in ("", "-journal", "-wal", "-shm"):
                if (path := Path(f"{work_file}{suffix}")).exists():
                    path.replace(f"{damaged_path}{suffix}")
            replace_durably(temporary_path, work_file)
        finally:
            temporary_path.unlink(missing_ok=True)
        return damaged_path if damaged_path.exists() else None


def _find_backups_with_more_work(paths: list[Path], current_counts: dict[str, int]) -> set[Path]:
    """Select from `paths`, newest first, those that rotation must keep for their extra rows.

    For each table, they are the newest and the largest valid one with more rows than
    `current_counts`.
    """
    counts = {path: _read_row_counts(path, check_integrity=False) or {} for path in paths}
    is_valid = cache(lambda path: bool(_read_row_counts(path, check_integrity=True)))
    selected: set[Path] = set()
    for table, current_count in current_counts.items():
        larger = {path: n for path in paths if (n := counts[path].get(table, 0)) > current_count}
        for order in larger, sorted(larger, key=larger.__getitem__, reverse=True):
            selected.update(islice(filter(is_valid, order), 1))
    return selected


def _read_row_counts(path: Path, *, check_integrity: bool) -> dict[str, int] | None:
    """Return the row counts of the backup at `path`, or None if it is no valid work file."""
    try:
        uri = f"file:{quote(os.fsencode(path))}?mode=ro&immutable=1"
        with closing(sqlite3.connect(uri, uri=True)) as db:
            if db.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
                return None
            if check_integrity and db.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                return None
            return _count_rows(db)
    except sqlite3.DatabaseError:
        return None


def _count_rows(db: sqlite3.Connection) -> dict[str, int]:
    """Count the rows of each table that holds work."""
    return {
        name: db.execute(f'SELECT count(*) FROM "{name}"').fetchone()[0]
        for name in list_work_tables(db)
    }


def list_work_tables(db: sqlite3.Connection) -> list[str]:
    """Return the names of the tables that hold work, as opposed to settings and bookkeeping."""
    tables = db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")
    return [name for (name,) in tables if name not in _BOOKKEEPING_TABLES]


def _format_timestamp() -> str:
    return datetime.now(UTC).strftime(_TIMESTAMP_FORMAT)
