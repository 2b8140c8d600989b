"""Rewrite every reference in the work file from an image's old file to its new one."""

import json
import secrets
from collections.abc import Callable, Container, Sequence
from functools import partial
from sqlite3 import Connection

from tmviewer.index.tracking.records import Move, delete_unreferenced_images, has_particulars
from tmviewer.workspace import corrections
from tmviewer.workspace.versions import CorrectionStatus, CorrectionVersions
from tmviewer.workspace.work_file import WorkFile

# (table, column) of the ground truth that is keyed by SHA-256 alone, parents first.
_GROUND_TRUTH_COLUMNS = (
    ("truth_queries", "query"),
    ("truth_pools", "query"),
    ("judgements", "query"),
    ("judgements", "mark"),
    ("adjudications", "query"),
    ("adjudications", "mark"),
)
# Prefixed to a citation's name while it is renamed. No relative path starts with it.
_TEMPORARY_PREFIX = "/"


def transfer_work(
    work: WorkFile,
    moves: Sequence[Move],
    retained: Container[str],
    read_image: Callable[[str], bytes | None],
) -> None:
    """Apply `moves` in one transaction.

    Corrections and ground truth of a source SHA-256 in `retained` are copied instead of moved,
    because another file still has those bytes. `read_image` returns the bytes of a SHA-256.
    """
    rehashed = dict.fromkeys(
        (source.sha256, target.sha256) for source, target in moves if source.sha256 != target.sha256
    )
    with work.begin_write() as db:
        for old, new in rehashed:
            _copy_mark(work, old, new)
            if work.load_image(old) and (data := read_image(new)):
                work.store_image(data)
        _move_filings(db, moves)
        for old, new in rehashed:
            if old not in retained:
                _retire_hash(db, old, new)
        add_former_names(work, [(source.name, target.name) for source, target in moves])
        delete_unreferenced_images(work, [sha256 for pair in rehashed for sha256 in pair])


def add_former_names(work: WorkFile, renames: Sequence[tuple[str, str]]) -> None:
    """Record (old name, new name) pairs, so that particulars still join the renamed images."""
    renames = [(old, new) for old, new in renames if old != new]
    if not renames or not has_particulars(work):
        return
    with work.begin_write() as db:
        removal = "DELETE FROM former_names WHERE name = ? RETURNING former_name"
        rows = [
            (new, former)
            for old, new in renames
            for (former,) in [(old,), *db.execute(removal, (old,)).fetchall()]
            if former != new
        ]
        db.executemany("INSERT OR IGNORE INTO former_names VALUES (?, ?)", rows)
        # A new revision invalidates the cached join.
        db.execute(
            "UPDATE particulars_imports SET revision = ?"
            " WHERE id = (SELECT max(id) FROM particulars_imports)",
            (secrets.token_hex(8),),
        )


def _copy_mark(work: WorkFile, old: str, new: str) -> None:
    """Add the work that is keyed by the SHA-256 `old` to that of `new`."""
    with work.begin_write() as db:
        _copy_rows(db, "correction_history", "sha256", old, new)
        _copy_rows(db, "pixel_digests", "sha256", old, new)
        source = corrections.load_versions(work, old)
        if source.corrections:
            merge = partial(_merge_versions, source)
            corrections.update_versions(work, [(new, merge)], record_history=False)
        for table, column in _GROUND_TRUTH_COLUMNS:
            _copy_rows(db, table, column, old, new)
        for table in ("judgements", "adjudications"):
            db.execute(f"DELETE FROM {table} WHERE query = ? AND mark = query", (new,))


def _copy_rows(db: Connection, table: str, column: str, old: str, new: str) -> None:
    """Duplicate the rows of `table` whose `column` is `old`. Existing rows of `new` are kept."""
    names = [row[1] for row in db.execute(f"PRAGMA table_info({table})") if row[1] != "id"]
    values = ", ".join(":new" if name == column else name for name in names)
    db.execute(
        f"INSERT OR IGNORE INTO {table} ({', '.join(names)})"
        f" SELECT {values} FROM {table} WHERE {column} = :old",
        {"old": old, "new": new},
    )


def _merge_versions(source: CorrectionVersions, target: CorrectionVersions) -> CorrectionVersions:
    """Add `source` to `target`. Two different applied corrections become a disagreement."""
    applied = target.applied
    for correction in source.corrections:
        standing = correction.status
        if applied and standing is CorrectionStatus.APPLIED:
            agrees = applied.decomposition == correction.decomposition
            standing = CorrectionStatus.SUPERSEDED if agrees else CorrectionStatus.CONFLICTING
        if not target.find_correction(correction):
            target = target.add_correction(correction, standing)
    return target


def _move_filings(db: Connection, moves: Sequence[Move]) -> None:
    """Update the rows that refer to a file by both its name and its SHA-256."""
    rows = db.execute("SELECT DISTINCT sha256, name FROM work_references")
    references = set(rows)
    parameters = [
        {
            "old_sha256": source.sha256,
            "old_name": source.name,
            "sha256": target.sha256,
            "name": target.name,
            "prefix": _TEMPORARY_PREFIX,
            # A logged hit is a JSON array that starts with these two values.
            "old_hit": json.dumps([source.name, source.sha256], separators=(",", ":"))[:-1],
            "hit": json.dumps([target.name, target.sha256], separators=(",", ":"))[:-1],
        }
        for source, target in moves
        if source in references
    ]
    renamed_citation = "WHERE sha256 = :old_sha256 AND name = :prefix || :old_name"
    for statement in (
        "UPDATE OR IGNORE cases SET sha256 = :sha256, query_name = :name"
        " WHERE sha256 = :old_sha256 AND query_name = :old_name",
        # Names are unique in a case, and two cited files may have exchanged theirs.
        "UPDATE citations SET name = :prefix || name"
        " WHERE sha256 = :old_sha256 AND name = :old_name",
        f"UPDATE OR IGNORE citations SET sha256 = :sha256, name = :name {renamed_citation}",
        f"UPDATE OR IGNORE citations SET name = :old_name {renamed_citation}",
        "UPDATE case_searches SET record = replace(record, :old_hit, :hit)"
        " WHERE instr(record, :old_hit)",
        "UPDATE truth_queries SET name = :name WHERE query = :sha256 AND name = :old_name",
    ):
        db.executemany(statement, parameters)
    db.executemany(
        "UPDATE OR REPLACE tracked_files SET sha256 = ?, name = ?, status = 'attached'"
        " WHERE sha256 = ? AND name = ?",
        [(*target, *source) for source, target in moves],
    )


def _retire_hash(db: Connection, old: str, new: str) -> None:
    """Delete what `_copy_mark` copied from `old`, and record `new` as its successor."""
    copied = (*_GROUND_TRUTH_COLUMNS, ("corrections", "sha256"), ("correction_history", "sha256"))
    for table, column in reversed(copied):
        db.execute(f"DELETE FROM {table} WHERE {column} = ?", (old,))
    for statement in (
        "UPDATE truth_pools SET marks = replace(marks, :old, :new) WHERE instr(marks, :old)",
        "UPDATE case_searches SET record = replace(record, :old, :new) WHERE instr(record, :old)",
        "UPDATE former_hashes SET sha256 = :new WHERE sha256 = :old",
        "REPLACE INTO former_hashes VALUES (:old, :new)",
        "DELETE FROM former_hashes WHERE former_sha256 = :new",
    ):
        db.execute(statement, {"old": old, "new": new})
