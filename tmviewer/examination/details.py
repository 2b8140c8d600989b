"""Everything about one case that the window shows."""

from dataclasses import dataclass, field

from tmviewer.examination.application import build_case_request, load_application
from tmviewer.examination.decision_store import Decision, Verdict, list_decisions
from tmviewer.examination.follow_up import StatusChange, find_status_changes
from tmviewer.examination.report_scope import filter_reported_searches
from tmviewer.examination.risk import HitLabeller
from tmviewer.examination.search_log import (
    SearchRecord,
    find_batch_conflicts,
    find_main_search,
    load_searches,
)
from tmviewer.examination.store import Case
from tmviewer.index.collection import Collection
from tmviewer.register.fields import Particulars
from tmviewer.search.bands import MIN_STRONG_SCORE
from tmviewer.search.ranking import Hit
from tmviewer.search.request import SearchRequest


@dataclass(frozen=True)
class CaseDetails:
    """The defaults stand for no case."""

    case: Case | None = None
    application: Particulars = field(default_factory=Particulars)
    request: SearchRequest = field(default_factory=SearchRequest)
    decisions: list[Decision] = field(default_factory=list)
    search_log: list[SearchRecord] = field(default_factory=list)
    reported_ids: set[int | None] = field(default_factory=set)
    """The searches of `search_log` that the audit log prints."""
    status_changes: list[StatusChange] = field(default_factory=list)
    labeller: HitLabeller | None = None

    @property
    def citations(self) -> list[Decision]:
        return [each for each in self.decisions if each.verdict is Verdict.CITED]

    def list_unreviewed_strong_hits(self) -> list[Hit]:
        """Return the strong hits of the main search and of the batch that have no decision."""
        search = find_main_search(self.search_log)
        decided = {(each.name, each.sha256) for each in self.decisions}
        return [
            hit
            for hit in (*(search.hits if search else ()), *find_batch_conflicts(self.search_log))
            if hit.score >= MIN_STRONG_SCORE and (hit.name, hit.sha256) not in decided
        ]


def load_case_details(collection: Collection, case: Case) -> CaseDetails:
    application, log = load_application(collection, case), load_searches(collection.work, case.id)
    return CaseDetails(
        case,
        application,
        build_case_request(collection, case),
        list_decisions(collection.work, case.id),
        log,
        {search.id for search in filter_reported_searches(collection, case, log)},
        find_status_changes(collection, case),
        HitLabeller(collection, application),
    )
