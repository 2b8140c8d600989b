"""What has changed for a case since an update of the register."""

from collections.abc import Sequence
from dataclasses import dataclass

from tmviewer.examination.application import load_hit_particulars
from tmviewer.examination.decision_store import Decision, list_citations
from tmviewer.examination.review import format_statuses
from tmviewer.examination.search_log import SearchRecord
from tmviewer.examination.store import Case
from tmviewer.index.collection import Collection
from tmviewer.register.values import fold_text
from tmviewer.search.bands import MIN_POSSIBLE_SCORE
from tmviewer.search.ranking import Hit


@dataclass(frozen=True)
class StatusChange:
    citation: Decision
    status: str

    def __str__(self) -> str:
        name = self.citation.number or self.citation.name
        return f"{name} was “{self.citation.status or 'unknown'}” and is now “{self.status}”."


def find_status_changes(collection: Collection, case: Case) -> list[StatusChange]:
    """Return the citations whose status in the register differs from that when they were cited."""
    changes = []
    for citation in list_citations(collection.work, case.id):
        records = load_hit_particulars(collection, citation.name, citation.sha256)
        status = format_statuses([record.status for record in records])
        if (
            status
            and citation.status is not None
            and fold_text(status) != fold_text(citation.status)
        ):
            changes.append(StatusChange(citation, status))
    return changes


def find_new_hits(log: Sequence[SearchRecord], search: SearchRecord) -> list[Hit]:
    """Return the strong and possible hits of `search` that its previous run in `log` lacked.

    The previous run is the last one with the same request and another result, so the hits
    remain new when `search` itself is logged.
    """
    runs = (each for each in reversed(log) if each.request == search.request and each != search)
    if (previous := next(runs, None)) is None:
        return []
    seen = {(hit.name, hit.sha256) for hit in previous.hits if hit.score >= MIN_POSSIBLE_SCORE}
    return [
        hit
        for hit in search.hits
        if hit.score >= MIN_POSSIBLE_SCORE and (hit.name, hit.sha256) not in seen
    ]
