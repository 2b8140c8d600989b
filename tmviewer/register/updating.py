"""The rules by which a record updates the stored particulars."""

import sqlite3
from typing import NamedTuple

from tmviewer.register.fields import Field
from tmviewer.register.readers.records import Diagnostic, Record, merge_values
from tmviewer.register.values import fold_text
from tmviewer.workspace.paths import IMPORTED_PREFIX

_COLUMNS = ", ".join(["office", *Field])
_SELECT = f"SELECT id, key, {_COLUMNS} FROM particulars WHERE key = ?"
_REPLACE = f"REPLACE INTO particulars (id, key, {_COLUMNS}) VALUES (?, ?, ?{', ?' * len(Field)})"
_EMPTY_VALUES = dict.fromkeys(Field, "")


class StoredFiling(NamedTuple):
    id: int | None
    """None until it is stored."""
    key: str
    office: str
    values: dict[Field, str]


class FilingWriter:
    """Writes records within a transaction of `db`."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.conflicts: list[Diagnostic] = []
        self._db = db
        # Exports can identify one filing by its file only, or by its number. None is ambiguous.
        self._keys_by_file: dict[str, str | None] = {}
        for file, key in db.execute("SELECT file, key FROM particulars WHERE file != ''"):
            self._index_file(file, key)

    def load_filing(self, key: str) -> StoredFiling | None:
        row = self._db.execute(_SELECT, (key,)).fetchone()
        return row and StoredFiling(row[0], row[1], row[2], dict(zip(Field, row[3:], strict=True)))

    def save_filing(self, filing: StoredFiling) -> None:
        self._db.execute(_REPLACE, (filing.id, filing.key, filing.office, *filing.values.values()))
        if file := filing.values[Field.FILE]:
            self._index_file(file, filing.key)

    def apply_record(self, record: Record) -> StoredFiling:
        """Return the filing of `record` with its values applied, without saving it."""
        filing = self._find_filing(record)
        stored, values = filing.values, filing.values | record.values
        for field in record.incomplete_fields:
            values[field] = merge_values(field, stored[field], values[field])
        # A spreadsheet may have dropped the leading zeros that an earlier export had.
        values[Field.NUMBER] = max(values[Field.NUMBER], stored[Field.NUMBER], key=len)
        if stored[Field.FILE]:
            paths, imported_paths = split_paths(stored[Field.FILE])
            paths = split_paths(values[Field.FILE])[0] or paths
            values[Field.FILE] = "\n".join(paths + imported_paths)
        return StoredFiling(filing.id, filing.key, record.office or filing.office, values)

    def _index_file(self, file: str, key: str) -> None:
        file = "\n".join(split_paths(file)[0])
        known_key = self._keys_by_file.get(file, key)
        is_same_filing = known_key == key or known_key == f"/{file}"
        if file:
            self._keys_by_file[file] = key if is_same_filing else None

    def _find_filing(self, record: Record) -> StoredFiling:
        key, file = record.key, record.values.get(Field.FILE, "")
        file_key = self._keys_by_file.get(file)
        if file_key and key.startswith("/"):
            key = file_key
        elif file_key and file_key.startswith("/"):
            self._db.execute(
                "UPDATE OR REPLACE particulars SET key = ? WHERE key = ?", (key, file_key)
            )
        filing = self.load_filing(key)
        if filing and not key.startswith("/"):
            separate_key = f"{key}/{record.office or file}"
            if (record.office or file) and (separate_filing := self.load_filing(separate_key)):
                return separate_filing
            if difference := _describe_conflict(filing, record):
                text = (
                    f"the number {record.values[Field.NUMBER]} conflicts with a stored filing "
                    f"{difference}; both filings are kept"
                )
                self.conflicts.append(Diagnostic(record.line, text, record.source))
                key, filing = separate_key, None
        return filing or StoredFiling(None, key, "", _EMPTY_VALUES)


def split_paths(file: str) -> tuple[list[str], list[str]]:
    """Split the paths of a file field into those that a register gave and the imported copies."""
    paths = file.splitlines()
    imported_paths = [path for path in paths if path.startswith(IMPORTED_PREFIX)]
    return [path for path in paths if path not in imported_paths], imported_paths


def _describe_conflict(filing: StoredFiling, record: Record) -> str:
    """Describe `filing` if it is another mark than `record`, which has its number; else ""."""
    if filing.office and record.office:
        return "" if filing.office == record.office else f"of the office {filing.office}"
    stored_paths = split_paths(filing.values[Field.FILE])[0]
    paths = record.values.get(Field.FILE, "").splitlines()
    if not (paths and stored_paths) or _get_file_stems(paths) & _get_file_stems(stored_paths):
        return ""
    # A new image alone is a replacement, and a new wording or owner alone is an amendment.
    for field in (Field.NAME, Field.OWNER):
        stored_value, value = filing.values[field], record.values.get(field, "")
        if stored_value and value:
            is_same = fold_text(stored_value) == fold_text(value)
            return "" if is_same else f"(“{stored_value}”, {stored_paths[0]})"
    return ""


def _get_file_stems(paths: list[str]) -> set[str]:
    return {fold_text(path.rpartition("/")[2].rsplit(".", 1)[0]) for path in paths}
