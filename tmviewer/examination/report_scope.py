"""Select the logged searches that were made for a case's application."""

from collections.abc import Sequence

from tmviewer.examination.application import load_application
from tmviewer.examination.decision_store import list_decisions
from tmviewer.examination.search_log import SearchRecord
from tmviewer.examination.store import Case
from tmviewer.index.collection import Collection
from tmviewer.register.lookup import normalize_spelling


def filter_reported_searches(
    collection: Collection, case: Case, searches: Sequence[SearchRecord]
) -> list[SearchRecord]:
    """Return those of `searches` that the audit log of `case` prints.

    A typed search is logged in whichever case is open, and may be another applicant's wording.
    It is printed only if a hit of it has a decision, the examiner included it, or its text is
    the application's own name, number or case title.
    """
    decided_ids = {decision.search_id for decision in list_decisions(collection.work, case.id)}

    def is_reported(search: SearchRecord) -> bool:
        if search.id is not None and search.id in decided_ids:
            return True
        if search.in_report is not None:
            return search.in_report
        request = search.request
        if request.lookup or (request.explored_hit and not request.by_image):
            text = request.lookup.text if request.lookup else request.wording
            return normalize_spelling(text) in _list_own_wordings(collection, case)
        return request.is_similarity_search

    return list(filter(is_reported, searches))


def _list_own_wordings(collection: Collection, case: Case) -> set[str]:
    application = load_application(collection, case)
    texts = [case.title, application.name, application.number]
    return {normalize_spelling(text) for text in texts if text}
