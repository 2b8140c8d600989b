"""List the saved versions of a mark's correction."""

import json
from dataclasses import dataclass

from tmviewer.decomposition.record import from_record
from tmviewer.workspace.versions import (
    Correction,
    HistoryAction,
    ReviewState,
)
from tmviewer.workspace.work_file import WorkFile


@dataclass(frozen=True)
class HistoryEntry:
    id: int
    action: HistoryAction
    saved_by: str
    saved_at: str
    """ISO 8601."""
    correction: Correction | None
    """None for the automatic reading."""


def list_history(work: WorkFile, sha256: str) -> list[HistoryEntry]:
    """Return every saved version of the mark `sha256`, oldest first."""
    with work.begin_read() as db:
        rows = db.execute(
            "SELECT id, action, saved_by, saved_at, decomposition, state, author, time, path"
            " FROM correction_history WHERE sha256 = ? ORDER BY id",
            (sha256,),
        ).fetchall()
    return [
        HistoryEntry(
            entry_id,
            HistoryAction(action),
            saved_by,
            saved_at,
            Correction(from_record(json.loads(text)), ReviewState(state), *metadata)
            if text
            else None,
        )
        for entry_id, action, saved_by, saved_at, text, state, *metadata in rows
    ]
