"""An SQLite wrapper for multiple threads and processes that translates storage errors."""

import errno
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import CancelledError

# The maximum wait for another process's transaction.
LOCK_TIMEOUT_SECONDS = 30
# An integrity check costs about 5 ms per megabyte. In a larger file, corruption is detected on
# read.
MAX_INTEGRITY_CHECK_BYTES = 128 * 2**20

_DISK_FULL_CAUSE, _READ_ONLY_CAUSE = "the disk is full", "it is read-only or out of reach"
_WRITE_PROTECTED = "it is read-only"
_SQLITE_CAUSES = {
    sqlite3.SQLITE_FULL: _DISK_FULL_CAUSE,
    sqlite3.SQLITE_IOERR: "the disk is full, failing or out of reach",
    sqlite3.SQLITE_READONLY: _WRITE_PROTECTED,
    sqlite3.SQLITE_CANTOPEN: _READ_ONLY_CAUSE,
    sqlite3.SQLITE_PERM: _READ_ONLY_CAUSE,
    sqlite3.SQLITE_BUSY: "another window or command keeps it locked",
}
_SYSTEM_CAUSES = {
    errno.ENOSPC: _DISK_FULL_CAUSE,
    errno.EFBIG: _DISK_FULL_CAUSE,
    errno.EACCES: _READ_ONLY_CAUSE,
    errno.EROFS: _WRITE_PROTECTED,
}


class StorageError(UserError):
    """The workspace is temporarily unreadable or unwritable. Its data is intact."""


class ReadOnlyError(StorageError):
    """The permissions or the volume of the workspace do not allow writing."""


@contextmanager
def translate_storage_errors(path: Path | str) -> Iterator[None]:
    """Convert I/O errors on `path` to `StorageError`."""
    try:
        yield
    except OSError as error:
        cause = _SYSTEM_CAUSES.get(error.errno or 0, error.strerror or error)
        raise _create_storage_error(path, str(cause)) from error
    except sqlite3.Error as error:
        if _get_error_code(error) not in _SQLITE_CAUSES:
            raise
        raise _create_storage_error(path, _SQLITE_CAUSES[_get_error_code(error)]) from error


def _create_storage_error(path: Path | str, cause: str) -> StorageError:
    error_type = ReadOnlyError if cause in (_READ_ONLY_CAUSE, _WRITE_PROTECTED) else StorageError
    return error_type(f"Cannot use {path}: {cause}.")


def _get_error_code(error: sqlite3.Error) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def run_script(db: sqlite3.Connection, script: str) -> None:
    """Execute `script` inside the open transaction, which `executescript` would commit."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            db.execute(statement)
            statement = ""


class Database:
    """Transactions on one SQLite file.

    A nested transaction is a savepoint in its thread's outer one.

    The rollback journal is used because WAL does not work on network shares.
    """

    def __init__(
        self, path: Path, create_corruption_error: Callable[[], Exception], page_size: int = 4096
    ) -> None:
        """`create_corruption_error` returns the exception to raise if the file is corrupt."""
        self.path = path
        self._create_corruption_error = create_corruption_error
        self._page_size = page_size
        self._idle_connections: list[sqlite3.Connection] = []
        self._thread_state = threading.local()
        self._closed = False

    def begin_read(self) -> AbstractContextManager[sqlite3.Connection]:
        """Begin a read transaction. Keep it short: it blocks writers."""
        return self._begin_transaction("BEGIN")

    def begin_write(self) -> AbstractContextManager[sqlite3.Connection]:
        """Begin a write transaction that commits on exit and rolls back on an exception."""
        return self._begin_transaction("BEGIN IMMEDIATE")

    def has_table(self, name: str) -> bool:
        with self.begin_read() as db:
            return bool(
                db.execute("SELECT 1 FROM sqlite_schema WHERE name = ?", (name,)).fetchall()
            )

    def check_integrity(self) -> None:
        """Raise if the file is corrupt."""
        with self.begin_read() as db:
            is_checkable = (
                self.path.exists() and self.path.stat().st_size <= MAX_INTEGRITY_CHECK_BYTES
            )
            if is_checkable and db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise self._create_corruption_error()

    def run_vacuum(self) -> None:
        """Release the disk space of deleted rows."""
        with translate_storage_errors(self.path), closing(self._acquire_connection()) as db:
            db.execute("VACUUM")

    def close(self) -> None:
        """Close the database. Open transactions finish; later ones raise `CancelledError`."""
        self._closed = True
        self._close_idle_connections()

    def _close_idle_connections(self) -> None:
        connections, self._idle_connections = self._idle_connections, []
        for db in connections:
            db.close()

    @contextmanager
    def _begin_transaction(self, begin_statement: str) -> Iterator[sqlite3.Connection]:
        outer: sqlite3.Connection | None = getattr(self._thread_state, "db", None)
        try:
            with (
                translate_storage_errors(self.path),
                _begin_savepoint(outer)
                if outer
                else self._begin_outer_transaction(begin_statement) as db,
            ):
                yield db
        except sqlite3.DatabaseError as error:
            if _get_error_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise self._create_corruption_error() from error
            raise

    @contextmanager
    def _begin_outer_transaction(self, begin_statement: str) -> Iterator[sqlite3.Connection]:
        db = self._thread_state.db = self._acquire_connection()
        try:
            db.execute(begin_statement)
            with db:
                yield db
        finally:
            self._thread_state.db = db.row_factory = None
            self._idle_connections.append(db)
            if self._closed:
                self.close()

    def _acquire_connection(self) -> sqlite3.Connection:
        if self._closed:
            raise CancelledError
        try:
            return self._idle_connections.pop()
        except IndexError:
            return self._connect(self.path)

    def _connect(self, path: Path) -> sqlite3.Connection:
        db = sqlite3.connect(
            path, timeout=LOCK_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            db.execute(f"PRAGMA page_size = {self._page_size}")
            db.execute("PRAGMA foreign_keys = ON")
            # A cache spill would block readers for the duration of a large write.
            db.execute("PRAGMA cache_spill = OFF")
            # With a rollback journal, a commit survives a power failure only at EXTRA, which also
            # syncs the journal's directory. macOS flushes the drive's cache only with fullfsync.
            db.execute("PRAGMA fullfsync = ON")
            db.execute("PRAGMA synchronous = EXTRA")
        except BaseException:
            db.close()
            raise
        return db


@contextmanager
def _begin_savepoint(db: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
    db.execute("SAVEPOINT nested")
    try:
        yield db
    except BaseException:
        if db.in_transaction:  # A disk-full error has already rolled back.
            db.execute("ROLLBACK TO nested")
        raise
    finally:
        if db.in_transaction:
            db.execute("RELEASE nested")
