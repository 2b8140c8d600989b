from functools import partial

import pytest

from tmviewer.evaluation import edits
from tmviewer.evaluation.changes import begin_edit, invert_changes, replay_changes
from tmviewer.evaluation.lists import NamedMark, load_list, load_list_names
from tmviewer.runtime.errors import UserError

Q, A, B, C = (NamedMark(letter * 64, f"{letter}.png") for letter in "fabc")


def apply_edit(work, edit, *arguments):
    with begin_edit(work) as transaction:
        edit(transaction, "list", *arguments)
    return transaction.changes


def load_relevance(work, query=Q):
    judgements = load_list(work, "list").get_effective_judgements(query.sha256)
    return {judgement.name: judgement.relevant for judgement in judgements.values()}


@pytest.fixture
def creation_changes(work_file):
    return apply_edit(work_file, edits.set_list_name, "Mine")


@pytest.mark.usefixtures("creation_changes")
def test_repeating_judgement_clears_it(work_file):
    apply_edit(work_file, edits.toggle_judgements, Q, [A], 1)
    apply_edit(work_file, edits.toggle_judgements, Q, [B], 0)
    assert load_relevance(work_file) == {"a.png": True, "b.png": False}
    apply_edit(work_file, edits.toggle_judgements, Q, [A, B, C, Q], 1)
    assert load_relevance(work_file) == {"a.png": True, "b.png": True, "c.png": True}
    apply_edit(work_file, edits.toggle_judgements, Q, [A, B], 1)
    assert load_relevance(work_file) == {"c.png": True}


@pytest.mark.usefixtures("creation_changes")
def test_judgement_records_author_and_time(work_file):
    work_file.set_setting("author", "annotator-a")
    apply_edit(work_file, edits.toggle_judgements, Q, [A], 1)
    judgement = load_list(work_file, "list").get_effective_judgements(Q.sha256)[A.sha256]
    assert judgement.author == "annotator-a"
    assert judgement.time.endswith("+00:00")


@pytest.mark.usefixtures("creation_changes")
def test_class_members_are_mutually_relevant_unless_overridden(work_file):
    apply_edit(work_file, edits.set_class, [A, B, C], "rings")
    apply_edit(work_file, edits.toggle_judgements, A, [C], 0)
    assert load_relevance(work_file, A) == {"b.png": True, "c.png": False}
    assert load_relevance(work_file, C) == {"a.png": True, "b.png": True}
    apply_edit(work_file, edits.set_class, [B], "")
    assert load_relevance(work_file, B) == {}


def test_every_edit_can_be_undone_and_redone(work_file, creation_changes):
    states, steps = [None, load_list(work_file, "list")], [creation_changes]
    for edit, *arguments in [
        (edits.toggle_judgements, Q, [A, B], 1),
        (edits.toggle_judgements, Q, [B], 0),
        (edits.set_class, [Q, C], "rings"),
        (edits.set_list_name, "Renamed"),
        (edits.remove_queries, [C.sha256]),
        (edits.delete_list,),
    ]:
        steps.append(apply_edit(work_file, edit, *arguments))
        states.append(load_list(work_file, "list"))
        assert states[-1] != states[-2]
    for changes, before in zip(steps[::-1], states[-2::-1], strict=True):
        assert replay_changes(work_file, invert_changes(changes)) == 0
        assert load_list(work_file, "list") == before
    for changes, after in zip(steps, states[1:], strict=True):
        assert replay_changes(work_file, changes) == 0
        assert load_list(work_file, "list") == after


def test_undo_preserves_concurrent_edits(work_file, creation_changes):
    local_changes = apply_edit(work_file, edits.toggle_judgements, Q, [A, B], 1)
    apply_edit(work_file, edits.toggle_judgements, Q, [B, C], 0)
    assert replay_changes(work_file, invert_changes(creation_changes + local_changes)) == 3
    assert load_list_names(work_file) == {"list": "Mine"}
    assert load_relevance(work_file) == {"b.png": False, "c.png": False}


@pytest.mark.usefixtures("creation_changes")
def test_duplicate_list_name_is_rejected(work_file):
    with pytest.raises(UserError, match="already a list"), begin_edit(work_file) as transaction:
        edits.set_list_name(transaction, "other", " mine ")


@pytest.mark.usefixtures("creation_changes")
def test_second_assessor_never_changes_first_assessors_judgements(work_file):
    work_file.set_setting("author", "first")
    apply_edit(work_file, edits.set_grade, Q, [A, B, C], 2)
    work_file.set_setting("author", "second")
    apply_edit(work_file, edits.toggle_judgements, Q, [A], 1)
    apply_edit(work_file, edits.toggle_judgements, Q, [B], 0)
    apply_edit(work_file, edits.toggle_judgements, Q, [C], 0)
    apply_edit(work_file, edits.toggle_judgements, Q, [C], 0)
    assessments = load_list(work_file, "list").assessments[Q.sha256]
    assert [[(j.author, j.grade) for j in assessments[mark.sha256]] for mark in (A, B, C)] == [
        [("first", 2), ("second", 1)],
        [("first", 2), ("second", 0)],
        [("first", 2)],
    ]
    assert load_relevance(work_file) == {"a.png": True, "b.png": True, "c.png": True}
    apply_edit(work_file, partial(edits.toggle_judgements, adjudicate=True), Q, [B], 0)
    assert not load_relevance(work_file)["b.png"]
    assert load_list(work_file, "list").assessments[Q.sha256] == assessments
