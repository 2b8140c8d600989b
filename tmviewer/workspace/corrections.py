"""Corrections in the work file, keyed by the mark's SHA-256 and independent of the index."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from sqlite3 import Connection

from tmviewer.decomposition.model import Decomposition
from tmviewer.decomposition.record import from_record, to_record
from tmviewer.workspace.versions import (
    Correction,
    CorrectionStatus,
    CorrectionVersions,
    HistoryAction,
    ReviewState,
)
from tmviewer.workspace.work_file import WorkFile

# A correction without figures is incomplete. Searches ignore it; otherwise the mark could never be
# retrieved.
_APPLIED_CONDITION = "standing = 'applied' AND digest IS NOT NULL"


def get_revision(work: WorkFile) -> int:
    """Return a counter that increases with every edit by any process."""
    with work.begin_read() as db:
        return int(db.execute("SELECT revision FROM corrections_revision").fetchone()[0])


def get_applied_digests(work: WorkFile) -> dict[str, str]:
    """Return the digest of each correction that searches use, by SHA-256."""
    with work.begin_read() as db:
        return dict(
            db.execute(f"SELECT sha256, digest FROM corrections WHERE {_APPLIED_CONDITION}")
        )


def load_correction(work: WorkFile, sha256: str) -> Decomposition | None:
    """Return the correction that searches use for the mark `sha256`, or None."""
    with work.begin_read() as db:
        row = db.execute(
            f"SELECT decomposition FROM corrections WHERE sha256 = ? AND {_APPLIED_CONDITION}",
            (sha256,),
        ).fetchone()
    return from_record(json.loads(row[0])) if row else None


def get_review_states(work: WorkFile) -> dict[str, ReviewState]:
    """Return the state of every confirmed or corrected mark, by SHA-256."""
    with work.begin_read() as db:
        rows = db.execute("SELECT sha256, state FROM corrections WHERE standing = 'applied'")
        return {sha256: ReviewState(state) for sha256, state in rows}


def get_disputed_paths(work: WorkFile) -> dict[str, str]:
    """Return the path of every mark with an unresolved conflict, by SHA-256."""
    with work.begin_read() as db:
        return dict(db.execute("SELECT sha256, path FROM corrections WHERE standing = 'rival'"))


def list_corrected_marks(work: WorkFile) -> list[str]:
    """Return the sorted SHA-256 of every mark that has a correction."""
    with work.begin_read() as db:
        return [row[0] for row in db.execute("SELECT DISTINCT sha256 FROM corrections ORDER BY 1")]


def load_versions(work: WorkFile, sha256: str) -> CorrectionVersions:
    with work.begin_read() as db:
        return _read_versions(db, sha256)


def update_versions(
    work: WorkFile,
    changes: Iterable[tuple[str, Callable[[CorrectionVersions], CorrectionVersions]]],
    *,
    record_history: bool = True,
) -> None:
    """Apply each `(sha256, function)` of `changes` to the stored versions in one transaction."""
    stamp = work.get_attribution()
    with work.begin_write() as db:
        db.execute("UPDATE corrections_revision SET revision = revision + 1")
        for sha256, function in changes:
            before = _read_versions(db, sha256)
            after = function(before).advance_revisions(before)
            if after != before or _list_revisions(after) != _list_revisions(before):
                _write_versions(db, sha256, after)
                if record_history:
                    _append_history(db, sha256, _list_history_actions(before, after), stamp)


def check_storable(decomposition: Decomposition) -> None:
    """Raise `UserError` for a decomposition that could be written, but not read again."""
    from_record(to_record(decomposition))


def record_file_paths(work: WorkFile, get_names: Callable[[str], Iterable[str]]) -> None:
    """Record the current paths of corrected marks. `get_names` maps a SHA-256 to its filings."""
    new_paths = {
        (name, sha256) for sha256 in list_corrected_marks(work) for name in get_names(sha256)
    }
    with work.begin_read() as db:
        new_paths.difference_update(
            map(tuple, db.execute("SELECT path, sha256 FROM corrected_files"))
        )
    if new_paths:
        with work.begin_write() as db:
            db.executemany("INSERT OR IGNORE INTO corrected_files VALUES (?, ?)", new_paths)


def find_replaced_corrections(work: WorkFile, path: str, sha256: str) -> dict[str, Correction]:
    """Return the corrections of earlier images at `path` other than `sha256`, by SHA-256."""
    with work.begin_read() as db:
        rows = db.execute(
            "SELECT sha256 FROM corrected_files WHERE path = ? AND sha256 != ?", (path, sha256)
        ).fetchall()
        return {
            old_sha256: correction
            for (old_sha256,) in rows
            if (correction := _read_versions(db, old_sha256).applied)
        }


def _read_versions(db: Connection, sha256: str) -> CorrectionVersions:
    rows = db.execute(
        "SELECT decomposition, state, author, time, path, standing, revision FROM corrections"
        " WHERE sha256 = ? ORDER BY rowid",
        (sha256,),
    )
    return CorrectionVersions(
        tuple(
            Correction(
                from_record(json.loads(text)),
                ReviewState(state),
                author,
                time,
                path,
                CorrectionStatus(status),
                revision,
            )
            for text, state, author, time, path, status, revision in rows
        )
    )


def _list_revisions(versions: CorrectionVersions) -> list[int]:
    return [correction.revision for correction in versions.corrections]


def _list_history_actions(
    before: CorrectionVersions, after: CorrectionVersions
) -> Iterator[tuple[HistoryAction, Correction | None]]:
    for correction in after.corrections:
        if correction.status is not CorrectionStatus.APPLIED and not before.find_correction(
            correction
        ):
            yield HistoryAction.STORED, correction
    if after.applied != before.applied:
        yield HistoryAction.APPLIED if after.applied else HistoryAction.RESET, after.applied
    if (
        before.conflicts
        and not after.conflicts
        and all(map(after.find_correction, before.conflicts))
    ):
        yield HistoryAction.RESOLVED, after.applied


def _append_history(
    db: Connection,
    sha256: str,
    actions: Iterable[tuple[HistoryAction, Correction | None]],
    stamp: tuple[str, str],
) -> None:
    for action, correction in actions:
        values: tuple[str | None, ...] = (None,) * 5
        if correction:
            text = _serialize_decomposition(correction.decomposition)
            values = text, correction.state, correction.author, correction.time, correction.path
        db.execute(
            "INSERT INTO correction_history VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (sha256, action, *stamp, *values),
        )


def _serialize_decomposition(decomposition: Decomposition) -> str:
    return json.dumps(to_record(decomposition), separators=(",", ":"))


def _write_versions(db: Connection, sha256: str, versions: CorrectionVersions) -> None:
    db.execute("DELETE FROM corrections WHERE sha256 = ?", (sha256,))
    for correction in versions.corrections:
        text = _serialize_decomposition(correction.decomposition)
        digest = (
            hashlib.sha256(text.encode()).hexdigest() if correction.decomposition.figures else None
        )
        db.execute(
            "INSERT INTO corrections VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                sha256,
                correction.path,
                correction.state,
                correction.status,
                correction.author,
                correction.time,
                digest,
                text,
                correction.revision,
            ),
        )
        db.execute("INSERT OR IGNORE INTO corrected_files VALUES (?, ?)", (correction.path, sha256))
