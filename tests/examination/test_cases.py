from dataclasses import replace

import pytest

from tmviewer.evaluation import edits
from tmviewer.evaluation.changes import begin_edit
from tmviewer.evaluation.lists import NamedMark
from tmviewer.examination import decision_store, store
from tmviewer.examination.search_log import (
    SearchRecord,
    SearchRequest,
    load_searches,
    log_search,
)
from tmviewer.register.filters import Filters
from tmviewer.register.lookup import MatchMode, TextLookup
from tmviewer.runtime.errors import UserError
from tmviewer.search.ranking import Hit
from tmviewer.search.settings import SearchSettings

REQUEST = SearchRequest(
    SearchSettings(mirrored=False),
    Filters.from_input(nice=[9], vienna=["26.1"], filed_before="2020-01-01", exclude_lacking=True),
    {"box": [0.0, 0.0, 9.0, 9.0]},
    lookup=TextLookup("<b>", MatchMode.NEAR),
)
SEARCH = SearchRecord(REQUEST, 12, 1, 3, (Hit("a.png", "aa", 0.75, True, False, False),))


def test_search_log_round_trips_and_skips_consecutive_duplicates(work_file):
    case = store.open_case(work_file, "ff", "new.png")
    first = log_search(work_file, case.id, SEARCH)
    assert log_search(work_file, case.id, SEARCH) == first
    log_search(work_file, case.id, modified := replace(SEARCH, size=13))
    assert load_searches(work_file, case.id) == [SEARCH, modified]


def test_repeated_citation_preserves_note_and_case_deletion_cascades(work_file):
    case = store.open_case(work_file, "ff", "new.png")
    citation = decision_store.Decision("a.png", "aa", 0.75, log_search(work_file, case.id, SEARCH))
    decision_store.add_decisions(work_file, case.id, [citation])
    decision_store.edit_decision(work_file, case.id, "a.png", "note", "Same device")
    decision_store.add_decisions(work_file, case.id, [citation])
    (stored,) = decision_store.list_citations(work_file, case.id)
    assert [replace(stored, author="", time="")] == [replace(citation, note="Same device")]
    store.delete_case(work_file, case.id)
    assert not (
        store.list_cases(work_file)
        or decision_store.list_citations(work_file, case.id)
        or load_searches(work_file, case.id)
    )
    with pytest.raises(UserError, match="not saved"):
        decision_store.edit_decision(work_file, case.id, "a.png", "note", "Too late")


def test_case_deletion_erases_unreferenced_images(work_file):
    images = b"unpublished", b"cited", b"withdrawn", b"with a case of its own", b"in a list"
    query_sha256, *cited = (work_file.store_image(data) for data in images)
    case = store.open_case(work_file, query_sha256, "new.png")
    store.edit_case(work_file, case.id, "private_note", "confidential")
    decision_store.add_decisions(
        work_file,
        case.id,
        [decision_store.Decision(sha256, sha256, None, None) for sha256 in cited],
    )
    store.open_case(work_file, cited[2], "other.png")
    with begin_edit(work_file) as draft:
        edits.set_list_name(draft, "key", "List")
        edits.add_queries(draft, "key", [NamedMark(cited[3], "query.png")])
    decision_store.remove_decisions(work_file, case.id, [cited[1]])
    store.delete_case(work_file, case.id)
    assert [work_file.load_image(sha256) for sha256 in (query_sha256, *cited)] == [None] * 3 + list(
        images[3:]
    )
    assert not any(
        text in work_file.path.read_bytes() for text in (b"unpublished", b"confidential")
    )
