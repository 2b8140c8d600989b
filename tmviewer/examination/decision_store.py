"""The decisions on a case's hits in the work file: citations and dismissals."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace
from enum import StrEnum
from typing import Literal

from tmviewer.index.tracking.records import delete_unreferenced_images
from tmviewer.runtime.errors import UserError
from tmviewer.workspace.work_file import WorkFile


class Verdict(StrEnum):
    CITED = "cited"
    DISMISSED = "dismissed"


@dataclass(frozen=True)
class Decision:
    name: str
    sha256: str
    """Empty for a filing without an image."""
    score: float | None
    search_id: int | None
    """The logged search that found it."""
    note: str = ""
    """The examiner's reason. The applicant's report prints that of a citation."""
    private_note: str = ""
    wording: str = ""
    number: str = ""
    status: str | None = None
    """The filing's status at the time of the decision, if that is known."""
    author: str = ""
    time: str = ""
    verdict: Verdict = Verdict.CITED


def list_decisions(work: WorkFile, case_id: int) -> list[Decision]:
    """Return the decisions of the case `case_id` in insertion order."""
    with work.begin_read() as db:
        rows = db.execute(
            "SELECT name, coalesce(sha256, ''), score, search_id, note, private_note,"
            " coalesce(wording, ''), coalesce(number, ''), status, author, time, verdict"
            " FROM citations WHERE case_id = ? ORDER BY rowid",
            (case_id,),
        )
        return [replace(Decision(*values), verdict=Verdict(verdict)) for *values, verdict in rows]


def list_citations(work: WorkFile, case_id: int) -> list[Decision]:
    return [each for each in list_decisions(work, case_id) if each.verdict is Verdict.CITED]


def list_dismissals(work: WorkFile, case_id: int) -> list[Decision]:
    return [each for each in list_decisions(work, case_id) if each.verdict is Verdict.DISMISSED]


def add_decisions(work: WorkFile, case_id: int, decisions: Iterable[Decision]) -> None:
    """Add `decisions` to a case. A hit that already has a decision keeps it."""
    author, time = work.get_attribution()
    with work.begin_write() as db:
        db.executemany(
            "INSERT OR IGNORE INTO citations (case_id, name, sha256, score, search_id, note,"
            " private_note, wording, number, status, author, time, verdict)"
            # An undo may restore a decision whose search was removed from the log meanwhile.
            " VALUES (?, ?, nullif(?, ''), ?, (SELECT id FROM case_searches WHERE id = ?),"
            " ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                (
                    case_id,
                    *astuple(each)[:-3],
                    each.author or author,
                    each.time or time,
                    each.verdict,
                )
                for each in decisions
            ),
        )


def remove_decisions(work: WorkFile, case_id: int, names: Iterable[str]) -> None:
    with work.begin_write() as db:
        statement = "DELETE FROM citations WHERE case_id = ? AND name = ? RETURNING sha256"
        marks = [sha256 for name in names for (sha256,) in db.execute(statement, (case_id, name))]
        delete_unreferenced_images(work, filter(None, marks))


def edit_decision(
    work: WorkFile,
    case_id: int,
    name: str,
    field: Literal["note", "private_note", "status"],
    text: str,
) -> None:
    with work.begin_write() as db:
        statement = f"UPDATE citations SET {field} = ? WHERE case_id = ? AND name = ?"
        if not db.execute(statement, (text, case_id, name)).rowcount:
            raise UserError(f"{name} is no longer cited or dismissed, so this was not saved.")
