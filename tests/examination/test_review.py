from dataclasses import replace

import pytest

from tests.support.exports import import_text
from tmviewer.examination import store
from tmviewer.examination.batch import run_batch
from tmviewer.examination.decision_store import Decision, Verdict, edit_decision, list_decisions
from tmviewer.examination.follow_up import find_status_changes
from tmviewer.examination.review import decide_hits, revert_edit, toggle_decisions
from tmviewer.examination.search_log import load_searches
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import Job

CITATION = Decision("202", "", 0.9, None)
DISMISSAL = replace(CITATION, note="Other goods", verdict=Verdict.DISMISSED)


@pytest.fixture
def case(collection, inbox):
    run_batch(collection, inbox, Job())
    return store.find_case(collection.work, "", "902")


@pytest.fixture
def search(collection, case):
    return load_searches(collection.work, case.id)[0]


def test_dismissal_lowers_the_risk_until_it_is_undone(collection, case, search):
    hits = [replace(DISMISSAL, name=hit.name) for hit in search.hits[:4]]
    edit = decide_hits(collection, case, search, hits)
    assert not store.load_case(collection.work, case.id).has_strong_hit
    revert_edit(collection, edit)
    assert store.load_case(collection.work, case.id) == case
    assert not list_decisions(collection.work, case.id)


def test_citing_drops_the_dismissal_reason_and_undo_restores_it(collection, case, search):
    decide_hits(collection, case, search, [DISMISSAL])
    dismissals = list_decisions(collection.work, case.id)
    edit = decide_hits(collection, case, search, [CITATION])
    (citation,) = list_decisions(collection.work, case.id)
    assert (citation.verdict, citation.note, citation.wording) == (Verdict.CITED, "", "Kelviks")
    revert_edit(collection, edit)
    assert list_decisions(collection.work, case.id) == dismissals


@pytest.mark.parametrize("decision", [CITATION, DISMISSAL])
def test_citation_with_note_is_not_replaced(collection, case, search, decision):
    decide_hits(collection, case, search, [CITATION])
    edit_decision(collection.work, case.id, "202", "note", "Same sound")
    with pytest.raises(UserError, match="cited with a note"):
        toggle_decisions(collection, case, search, [decision])
    assert list_decisions(collection.work, case.id)[0].note == "Same sound"


def test_status_change_of_cited_mark_is_found(collection, case, search):
    decide_hits(collection, case, search, [CITATION])
    assert not find_status_changes(collection, case)
    import_text(collection.work, "Number,Status\n202,Expired\n")
    (change,) = find_status_changes(collection, case)
    assert str(change) == "202 was “Registered” and is now “Expired”."
