"""The log of a case's searches, with their results at the time."""

import json
from contextlib import closing
from dataclasses import astuple, dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, Self

from tmviewer.runtime.errors import UserError
from tmviewer.runtime.resource_paths import VERSION
from tmviewer.search.bands import MIN_POSSIBLE_SCORE
from tmviewer.search.combination import DEFAULT_MEASURE
from tmviewer.search.ranking import Hit, Ranking
from tmviewer.search.request import SearchRequest
from tmviewer.workspace.work_file import WorkFile

# Several screens of results. A cited hit beyond this is stored with its citation.
MAX_LOGGED_HITS = 200


@dataclass(frozen=True)
class SearchRecord:
    request: SearchRequest
    size: int
    """The number of searchable filings in the collection."""
    missed: int
    ranked: int
    """The number of filings that passed the filters or matched the wording."""
    hits: tuple[Hit, ...]
    version: str = VERSION
    warnings: tuple[str, ...] = ()
    """What the enabled models had not covered."""
    author: str = field(default="", compare=False)
    time: str = field(default="", compare=False)
    id: int | None = field(default=None, compare=False)
    """None until it is logged."""
    in_report: bool | None = field(default=None, compare=False)
    """The examiner's choice whether the report prints it; None for the default rule."""

    @classmethod
    def from_ranking(
        cls, request: SearchRequest, ranking: Ranking, hit_count: int = MAX_LOGGED_HITS
    ) -> Self:
        # Rounded, so that floating-point noise does not make repeated searches unequal.
        top_hits = tuple(
            replace(hit, score=round(hit.score, 4)) for hit in ranking.get_top_hits(hit_count)
        )
        return cls(
            request,
            ranking.searchable_count,
            ranking.unsearchable_count,
            len(ranking),
            top_hits,
            warnings=ranking.warnings,
        )

    @property
    def local_time(self) -> str:
        return format_local_time(self.time)

    @property
    def coverage(self) -> str:
        counts = f"{self.size:,} filings searched, {self.ranked:,} ranked"
        if self.missed:
            counts += f"; unreadable or not indexed yet: {self.missed:,}"
        return ". ".join([counts, *self.warnings])

    def get_labelled_values(self) -> list[tuple[str, str]]:
        """Return the (label, text) pairs that describe this search in the audit log."""
        fields = [
            ("Searched for", self.request.subject),
            ("Method", self.request.method),
            ("Scope", str(self.request.scope or "")),
            ("Filters", str(self.request.filters)),
            ("Coverage", self.coverage),
            ("Searched on", f"{self.local_time} by {self.author}, with tmviewer {self.version}"),
        ]
        return [(label, text) for label, text in fields if text]


def format_local_time(time: str) -> str:
    return f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M %Z}"


def format_local_date(time: str) -> str:
    return f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d}"


def add_attribution(work: WorkFile, search: SearchRecord) -> SearchRecord:
    """Return `search` with the current author and time, unless it already has them."""
    author, time = work.get_attribution()
    return search if search.time else replace(search, author=author, time=time)


def log_search(work: WorkFile, case_id: int, search: SearchRecord) -> int | None:
    """Log `search` and return its id. An unchanged repeat returns the earlier one's id."""
    record = {
        "request": search.request.to_record(),
        "size": search.size,
        "missed": search.missed,
        "ranked": search.ranked,
        "hits": [astuple(hit) for hit in search.hits],
        "version": search.version,
        "warnings": search.warnings,
    }
    search = add_attribution(work, search)
    with work.begin_write() as db:
        if (previous := _find_last_search(work, case_id, search.request)) and previous == search:
            return previous.id
        cursor = db.execute(
            "INSERT INTO case_searches (case_id, record, author, time) VALUES (?, ?, ?, ?)",
            (case_id, json.dumps(record, separators=(",", ":")), search.author, search.time),
        )
    return cursor.lastrowid


def _find_last_search(work: WorkFile, case_id: int, request: SearchRequest) -> SearchRecord | None:
    """Return the case's last search for `request`, without parsing the hits of the others."""
    with work.begin_read() as db:
        rows = db.execute(
            "SELECT id, record -> '$.request' FROM case_searches WHERE case_id = ?"
            " ORDER BY id DESC",
            (case_id,),
        )
        with closing(rows):
            for search_id, text in rows:
                if SearchRequest.from_record(json.loads(text)) == request:
                    return _select_searches(work, "id", search_id)[0]
    return None


def load_searches(work: WorkFile, case_id: int) -> list[SearchRecord]:
    """Return the searches of the case `case_id`, oldest first."""
    return _select_searches(work, "case_id", case_id)


def _select_searches(
    work: WorkFile, column: Literal["id", "case_id"], value: int
) -> list[SearchRecord]:
    with work.begin_read() as db:
        rows = db.execute(
            "SELECT record, author, time, id, in_report FROM case_searches"
            f" WHERE {column} = ? ORDER BY id",
            (value,),
        ).fetchall()
    return [_parse_search_record(json.loads(text), *rest) for text, *rest in rows]


def _parse_search_record(
    record: dict[str, Any], author: str, time: str, search_id: int, in_report: int | None
) -> SearchRecord:
    record["request"] = SearchRequest.from_record(record["request"])
    record["hits"] = tuple(Hit(*hit) for hit in record["hits"])
    record["warnings"] = tuple(record.get("warnings", ()))
    choice = None if in_report is None else bool(in_report)
    return SearchRecord(**record, author=author, time=time, id=search_id, in_report=choice)


def set_search_in_report(work: WorkFile, search_id: int, in_report: bool) -> None:
    with work.begin_write() as db:
        if not in_report:
            _check_not_cited(work, search_id)
        db.execute("UPDATE case_searches SET in_report = ? WHERE id = ?", (in_report, search_id))


def delete_search(work: WorkFile, search_id: int) -> None:
    with work.begin_write() as db:
        _check_not_cited(work, search_id)
        db.execute("PRAGMA secure_delete = ON")  # It may hold another applicant's wording.
        db.execute("UPDATE citations SET search_id = NULL WHERE search_id = ?", (search_id,))
        db.execute("DELETE FROM case_searches WHERE id = ?", (search_id,))


def _check_not_cited(work: WorkFile, search_id: int) -> None:
    with work.begin_read() as db:
        row = db.execute(
            "SELECT name FROM citations WHERE search_id = ? AND verdict = 'cited'", (search_id,)
        ).fetchone()
    if row:
        raise UserError(f"{row[0]} is cited from this search. Withdraw the citation first.")


def find_main_search(log: list[SearchRecord]) -> SearchRecord | None:
    """Return the last combined search of the collection for the whole application."""

    def is_main_request(request: SearchRequest) -> bool:
        is_indirect = request.title or request.explored_hit or request.batch_directory
        return request.settings.measure == DEFAULT_MEASURE and not (is_indirect or request.part)

    return next((search for search in reversed(log) if is_main_request(search.request)), None)


def find_batch_conflicts(log: list[SearchRecord]) -> list[Hit]:
    """Return the applications of the case's batch that are similar to it."""
    batch_searches = [search for search in log if search.request.batch_directory]
    return (
        [hit for hit in batch_searches[-1].hits if hit.score >= MIN_POSSIBLE_SCORE]
        if batch_searches
        else []
    )
