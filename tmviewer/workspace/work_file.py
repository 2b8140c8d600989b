"""The work file: the SQLite database of user-created data, which cannot be rebuilt."""

import getpass
import hashlib
import json
import logging
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import CancelledError
from tmviewer.storage.database import Database, ReadOnlyError, run_script, translate_storage_errors
from tmviewer.storage.permissions import restrict_to_owner
from tmviewer.workspace.backups import (
    APPLICATION_ID,
    create_backup,
    is_backed_up,
    list_backups,
    list_work_tables,
    restore_backup,
    summarize_backups,
)

# Directory n contains the scripts that migrate a file from version n - 1 to n.
MIGRATIONS_DIRECTORY = Path(__file__).parent / "migrations"
SCHEMA_VERSION = max(int(directory.name) for directory in MIGRATIONS_DIRECTORY.glob("[0-9]*"))
# The interval between backups during editing. Closing also creates one.
BACKUP_INTERVAL_SECONDS = 600


class CorruptWorkFileError(UserError):
    """The work file is corrupt or missing. `backup` is its newest valid copy, if any."""

    def __init__(self, path: Path) -> None:
        self.path = path
        summaries = summarize_backups(path)
        newest = next((each for each in summaries if each.row_counts is not None), None)
        self.backup = newest.path if newest else None
        backup_status = (
            f"Its newest backup that is intact is of {newest.time:%Y-%m-%d %H:%M}"
            if newest
            else "It has no backup that is intact"
        )
        state = "damaged" if path.exists() else "missing"
        super().__init__(f"The work file {path} is {state}. {backup_status}.")

    def restore_work_file(self) -> Path | None:
        """Go on from `backup`, or from nothing. Returns where the damaged file went, if any."""
        return restore_backup(self.path, self.backup)


class NewerWorkFileError(UserError):
    """The work file was written by a later version of tmviewer."""


class WorkFile(Database):
    """Corrections, judgements, particulars, cases and the search log."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, lambda: CorruptWorkFileError(path))
        self._needs_backup = False
        self._last_backup_time = time.monotonic()
        self._backup_thread: threading.Thread | None = None
        self.retained_backups: set[Path] = set()
        """Backups that rotation must not delete."""
        self._has_new_edits = False
        self._snapshot_directory: TemporaryDirectory[str] | None = None
        self._query_only = False
        try:
            try:
                self._migrate_schema()
            except ReadOnlyError:
                self._open_snapshot()
                return
            restrict_to_owner(path)
            # A killed process has not backed up its last edits.
            self._needs_backup = not is_backed_up(path) and self.has_user_data()
        except BaseException:
            self._needs_backup = False
            self.close()
            raise

    @contextmanager
    def begin_write(self) -> Iterator[sqlite3.Connection]:
        with super().begin_write() as db:
            initial_change_count = db.total_changes
            yield db
            if db.total_changes != initial_change_count:
                self._needs_backup = self._has_new_edits = True
        if (
            self._needs_backup
            and time.monotonic() > self._last_backup_time + BACKUP_INTERVAL_SECONDS
        ):
            self._last_backup_time = time.monotonic()
            self._backup_thread = threading.Thread(target=self._try_backup, name="backup")
            self._backup_thread.start()

    def close(self) -> None:
        if not self._closed:
            if self._backup_thread:
                self._backup_thread.join()
            if self._needs_backup:
                self._try_backup()
        super().close()
        if self._snapshot_directory:
            self._snapshot_directory.cleanup()

    def get_setting(self, key: str, default: Any = None) -> Any:
        with self.begin_read() as db:
            row = db.execute("SELECT value FROM settings WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else default

    def set_setting(self, key: str, value: object) -> None:
        """Store a JSON-serialisable `value` under `key`."""
        with self.begin_write() as db:
            db.execute("REPLACE INTO settings VALUES (?, ?)", (key, json.dumps(value)))

    def get_attribution(self) -> tuple[str, str]:
        """Return the author (the setting, else the login name) and the current ISO time in UTC."""
        author = self.get_setting("author") or _get_login_name()
        return author, datetime.now(UTC).isoformat(timespec="seconds")

    def store_image(self, data: bytes) -> str:
        """Store an image from outside the collection and return its SHA-256."""
        sha256 = hashlib.sha256(data).hexdigest()
        with self.begin_write() as db:
            db.execute("INSERT OR IGNORE INTO kept_images VALUES (?, ?)", (sha256, data))
        return sha256

    def load_image(self, sha256: str) -> bytes | None:
        with self.begin_read() as db:
            row = db.execute("SELECT data FROM kept_images WHERE sha256 = ?", (sha256,)).fetchone()
        return row[0] if row else None

    def has_user_data(self) -> bool:
        """Return whether any data other than settings is stored."""
        with self.begin_read() as db:
            tables = list_work_tables(db)
            return any(db.execute(f"SELECT 1 FROM {name} LIMIT 1").fetchall() for name in tables)

    def _connect(self, path: Path) -> sqlite3.Connection:
        if self._snapshot_directory:
            db = super()._connect(Path(self._snapshot_directory.name, path.name))
            db.execute(f"PRAGMA query_only = {self._query_only}")
            return db
        # SQLite would take a missing or empty file for a new one, but a new one has no backups.
        if not (path.exists() and path.stat().st_size) and list_backups(path):
            raise CorruptWorkFileError(path)
        return super()._connect(path)

    def _open_snapshot(self) -> None:
        """Read a write-protected file that needs a migration or a rollback from a private copy.

        Edits raise `ReadOnlyError`, because they would be lost with the copy.
        """
        self._close_idle_connections()
        with translate_storage_errors(self.path):
            self._snapshot_directory = TemporaryDirectory(ignore_cleanup_errors=True)
            for path in (self.path, Path(f"{self.path}-journal")):
                if path.exists():
                    shutil.copyfile(path, Path(self._snapshot_directory.name, path.name))
        self._migrate_schema()
        self._needs_backup, self._query_only = False, True
        self._close_idle_connections()

    def _migrate_schema(self) -> None:
        version = self._read_schema_version()
        self.check_integrity()
        if version == SCHEMA_VERSION:
            return
        if version and not self._snapshot_directory:
            self._try_backup()
        with super().begin_write() as db:
            for target_version in range(self._read_schema_version() + 1, SCHEMA_VERSION + 1):
                for script in sorted((MIGRATIONS_DIRECTORY / str(target_version)).glob("*.sql")):
                    run_script(db, script.read_text("utf-8"))
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")

    def _read_schema_version(self) -> int:
        with self.begin_read() as db:
            (application_id,) = db.execute("PRAGMA application_id").fetchone()
            (version,) = db.execute("PRAGMA user_version").fetchone()
            (table_count,) = db.execute("SELECT count(*) FROM sqlite_schema").fetchone()
        if application_id != APPLICATION_ID and (table_count or version):
            raise CorruptWorkFileError(self.path)
        if version > SCHEMA_VERSION:
            raise NewerWorkFileError(
                f"The work file {self.path} is from a newer tmviewer (format {version}; "
                f"this one reads up to {SCHEMA_VERSION}). Update tmviewer to open it."
            )
        return int(version)

    def _try_backup(self) -> None:
        self._needs_backup = False
        try:
            with translate_storage_errors(self.path.parent):
                create_backup(self, self.retained_backups)
        except (UserError, CancelledError, sqlite3.DatabaseError) as error:
            self._needs_backup = True
            if self._has_new_edits or not isinstance(error, ReadOnlyError):
                logging.getLogger(__name__).warning("No backup was made. %s", error)


def _get_login_name() -> str:
    try:
        return getpass.getuser()
    except KeyError, OSError:  # The UID has no passwd entry, as in containers.
        return "unknown"
