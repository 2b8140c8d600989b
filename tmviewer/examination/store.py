"""Cases in the work file. Each edit updates only the named field."""

import json
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any, Literal

from tmviewer.index.tracking.records import delete_unreferenced_images
from tmviewer.register.fields import Particulars
from tmviewer.runtime.errors import UserError
from tmviewer.search.bands import MIN_STRONG_SCORE
from tmviewer.search.request import SearchRequest
from tmviewer.workspace.work_file import WorkFile

type CaseField = Literal[
    "title", "done", "private_note", "conclusion", "wording", "risk", "top_score", "batch_digest"
]


@dataclass(frozen=True)
class Case:
    """An application under examination."""

    id: int
    title: str
    sha256: str
    """Empty for an application without an image."""
    query_name: str
    done: bool
    private_note: str
    author: str
    time: str
    citation_count: int
    wording: str
    is_external: bool
    """Whether `query_name` is a path in an inbox, and so names no filing of the collection."""
    conclusion: str
    """Empty for the conclusion that follows from the decisions."""
    risk: float | None
    """None until the case is searched, like `top_score`."""
    top_score: float | None
    batch_digest: str
    particulars: Particulars | None = None
    """None if they are the register's. `load_application` resolves both."""

    @property
    def has_strong_hit(self) -> bool:
        return (self.top_score or 0) >= MIN_STRONG_SCORE


_SELECT_CASES = """
    SELECT id, title, coalesce(sha256, ''), query_name, done, private_note, author, time,
        (SELECT count(*) FROM citations WHERE case_id = id AND verdict = 'cited'),
        coalesce(wording, ''), is_external, conclusion, risk, top_score, batch_digest, particulars
    FROM cases"""


def _select_cases(work: WorkFile, clause: str, *parameters: object) -> list[Case]:
    with work.begin_read() as db:
        rows = db.execute(f"{_SELECT_CASES} {clause}", parameters).fetchall()
    return [replace(Case(*values), particulars=_parse_particulars(text)) for *values, text in rows]


def _parse_particulars(text: str | None) -> Particulars | None:
    return Particulars(**json.loads(text)) if text else None


def list_cases(work: WorkFile) -> list[Case]:
    """Return all cases, highest risk first. Those that were never searched lead."""
    return _select_cases(work, "ORDER BY risk DESC NULLS FIRST, id")


def load_case(work: WorkFile, case_id: int) -> Case | None:
    return next(iter(_select_cases(work, "WHERE id = ?", case_id)), None)


def find_image_cases(work: WorkFile, sha256: str) -> list[Case]:
    """Return the cases of the image `sha256` ("" for none), newest first."""
    return _select_cases(work, "WHERE sha256 IS ? ORDER BY id DESC", sha256 or None)


def find_case(work: WorkFile, sha256: str, query_name: str) -> Case | None:
    clause = "WHERE sha256 IS ? AND query_name = ?"
    return next(iter(_select_cases(work, clause, sha256 or None, query_name)), None)


def open_case(
    work: WorkFile, sha256: str, query_name: str, wording: str = "", *, is_external: bool = False
) -> Case:
    """Return the query's case, creating it if necessary. It needs `sha256` or `wording`."""
    title = PurePosixPath(query_name).stem if sha256 else query_name
    attribution = work.get_attribution()
    with work.begin_write() as db:
        db.execute(
            "INSERT OR IGNORE INTO cases"
            " (title, sha256, query_name, wording, is_external, author, time)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)",
            (title, sha256 or None, query_name, wording, is_external, *attribution),
        )
        case = find_case(work, sha256, query_name)
    assert case
    return case


def edit_case(work: WorkFile, case_id: int, field: CaseField, value: str | float) -> None:
    _update_column(work, case_id, field, value)


def check_application(particulars: Particulars, *, has_image: bool) -> None:
    if not (has_image or particulars.name):
        raise UserError("An application without an image needs a wording.")


def save_particulars(work: WorkFile, case: Case, particulars: Particulars) -> None:
    """Store the particulars of the application, whose `name` becomes the wording of `case`."""
    check_application(particulars, has_image=bool(case.sha256))
    with work.begin_write():
        _update_column(work, case.id, "particulars", json.dumps(particulars._asdict()))
        _update_column(work, case.id, "wording", particulars.name)


def merge_inbox_particulars(work: WorkFile, case: Case, particulars: Particulars) -> None:
    """Store the fields of `particulars` that differ from what an inbox gave before."""
    with work.begin_write():
        previous = _parse_particulars(_read_column(work, case.id, "inbox_particulars"))
        if previous != particulars:
            values = zip(
                particulars,
                previous or Particulars(),
                case.particulars or Particulars(name=case.wording),
                strict=True,
            )
            merged = Particulars(*(stored if new == old else new for new, old, stored in values))
            save_particulars(work, case, merged)
            _update_column(work, case.id, "inbox_particulars", json.dumps(particulars._asdict()))


def load_case_request(work: WorkFile, case_id: int) -> SearchRequest | None:
    text = _read_column(work, case_id, "request")
    return SearchRequest.from_record(json.loads(text)) if text else None


def save_case_request(work: WorkFile, case_id: int, request: SearchRequest) -> None:
    """Store the settings, filters and part of `request` as the case's own."""
    own_request = SearchRequest(request.settings, request.filters, request.part)
    _update_column(work, case_id, "request", json.dumps(own_request.to_record()))


def delete_case(work: WorkFile, case_id: int) -> None:
    """Delete a case, its searches and decisions, and stored images that nothing else references."""
    with work.begin_write() as db:
        db.execute("PRAGMA secure_delete = ON")  # Also overwrites the notes.
        rows = db.execute("SELECT sha256 FROM citations WHERE case_id = ?", (case_id,)).fetchall()
        rows += db.execute("DELETE FROM cases WHERE id = ? RETURNING sha256", (case_id,))
        delete_unreferenced_images(work, [sha256 for (sha256,) in rows if sha256])


def _read_column(work: WorkFile, case_id: int, column: str) -> Any:
    with work.begin_read() as db:
        row = db.execute(f"SELECT {column} FROM cases WHERE id = ?", (case_id,)).fetchone()
    return row and row[0]


def _update_column(work: WorkFile, case_id: int, column: str, value: object) -> None:
    with work.begin_write() as db:
        if not db.execute(f"UPDATE cases SET {column} = ? WHERE id = ?", (value, case_id)).rowcount:
            raise UserError("The case was deleted in another window, so this was not saved.")
