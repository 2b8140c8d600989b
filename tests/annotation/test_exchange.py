import itertools
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.drafts import create_decomposition, create_disc
from tmviewer.annotation.exporting import export_corrections
from tmviewer.annotation.importing import MergeOutcome, import_corrections
from tmviewer.index.collection import Collection
from tmviewer.runtime.job import Job
from tmviewer.workspace import corrections
from tmviewer.workspace.correction_history import list_history
from tmviewer.workspace.versions import (
    Correction,
    CorrectionStatus,
    CorrectionVersions,
    ReviewState,
)

MARK = "a" * 64


class Annotator:
    """Edits one mark in its own workspace, as the Correct tab does."""

    def __init__(self, collection, author, clock):
        self.collection, self.author, self.clock = collection, author, clock

    @property
    def versions(self):
        return corrections.load_versions(self.collection.work, MARK)

    def update_versions(self, function):
        corrections.update_versions(self.collection.work, [(MARK, function)])

    def draw_disc(self, x, same_session=False):
        time = datetime(2025, 3, 1, tzinfo=UTC) + timedelta(minutes=next(self.clock))
        decomposition = create_decomposition(create_disc(x, 50))
        correction = Correction(
            decomposition, ReviewState.CORRECTED, self.author, time.isoformat(), "a.png"
        )

        def apply_edit(versions):
            if same_session and versions.applied and versions.applied.author == self.author:
                versions = versions.remove_correction(versions.applied)
            return versions.add_correction(correction, CorrectionStatus.APPLIED)

        self.update_versions(apply_edit)
        return correction

    def reset_mark(self):
        self.update_versions(CorrectionVersions.reset_applied)

    def choose_correction(self, index):
        """Resolve in favour of the one in use if `index` is 0, and else of a conflicting one."""
        versions = self.versions
        if index and versions.conflicts:
            versions = versions.add_correction(versions.conflicts[0], CorrectionStatus.APPLIED)
        self.update_versions(lambda _: versions.resolve_conflicts())

    def export_file(self):
        path = self.collection.workspace.path.with_name(f"{next(self.clock)}.jsonl")
        export_corrections(self.collection, path, Job())
        return path

    def import_file(self, path):
        return list(import_corrections(self.collection, path, Job()).outcomes.elements())

    def get_state(self):
        """Return the active corrections, and whether they are disputed."""
        versions = self.versions
        return {c.key for c in versions.corrections if c.is_active}, bool(versions.conflicts)


@pytest.fixture
def annotators(tmp_path):
    clock, directory = itertools.count(), tmp_path / "marks"
    directory.mkdir()
    with (
        Collection.open(directory, tmp_path / "first") as first,
        Collection.open(directory, tmp_path / "second") as second,
    ):
        yield Annotator(first, "annotator-a", clock), Annotator(second, "annotator-b", clock)


@pytest.mark.parametrize("choice", [0, 1])
@pytest.mark.parametrize("both_imported", [False, True])
def test_resolution_travels_with_export(annotators, choice, both_imported):
    first, second = annotators
    drawn = first.draw_disc(50), second.draw_disc(150)
    stale_path = second.export_file()
    if both_imported:
        assert second.import_file(first.export_file()) == [MergeOutcome.DISPUTED]
    assert first.import_file(stale_path) == [MergeOutcome.DISPUTED]
    first.choose_correction(choice)
    second.import_file(first.export_file())
    first.import_file(stale_path)
    for annotator in annotators:
        assert (annotator.versions.applied, annotator.versions.conflicts) == (drawn[choice], ())
        assert annotator.versions.find_correction(drawn[1 - choice])


def test_opposite_resolutions_reopen_disagreement(annotators):
    first, second = annotators
    own, other = first.draw_disc(50), second.draw_disc(150)
    first.import_file(second.export_file())
    second.import_file(first.export_file())
    first.choose_correction(0)
    second.choose_correction(0)
    assert first.import_file(second.export_file()) == [MergeOutcome.DISPUTED]
    assert first.versions.applied == own
    assert first.versions.conflicts == (replace(other, status=CorrectionStatus.CONFLICTING),)


@pytest.mark.parametrize(("shift", "is_disputed"), [(0, False), (2, False), (4, False), (9, True)])
def test_small_shift_is_no_disagreement(annotators, shift, is_disputed):
    first, second = annotators
    earliest = first.draw_disc(50)
    second.draw_disc(50 + shift)
    paths = first.export_file(), second.export_file()
    first.import_file(paths[1])
    second.import_file(paths[0])
    assert first.get_state() == second.get_state()
    assert (first.versions.applied, bool(first.versions.conflicts)) == (earliest, is_disputed)


def test_edit_of_imported_correction_replaces_it_for_its_author(annotators):
    first, second = annotators
    first.draw_disc(50)
    second.import_file(first.export_file())
    refined = second.draw_disc(52)
    assert first.import_file(second.export_file()) == [MergeOutcome.APPLIED]
    assert (first.versions.applied, first.versions.conflicts) == (refined, ())


POSITIONS = st.sampled_from([50, 52, 150, 250])
STEPS = st.tuples(
    st.integers(0, 1),
    st.tuples(st.just("draw_disc"), POSITIONS, st.booleans())
    | st.tuples(st.just("choose_correction"), st.integers(0, 1))
    | st.tuples(st.just("reset_mark"))
    | st.tuples(st.just("export"))
    | st.tuples(st.just("import"), st.integers(0, 9))
    | st.tuples(st.just("pull")),
)


def test_exchange_in_any_order_converges_and_loses_nothing(annotators):
    def run_step(annotator, other, paths, name, *arguments):
        if name == "export":
            paths.append(annotator.export_file())
        elif name == "pull":
            annotator.import_file(other.export_file())
        elif name == "import":  # Any earlier export, stale or its own.
            if paths:
                annotator.import_file(paths[arguments[0] % len(paths)])
        else:
            getattr(annotator, name)(*arguments)

    @settings(derandomize=True, max_examples=60, deadline=None, database=None)
    @given(st.lists(STEPS, min_size=4, max_size=12), st.integers(0, 1), st.booleans())
    @example([(0, ("draw_disc", 50, False)), (1, ("pull",)), (1, ("reset_mark",))], 0, True)
    def check_convergence(steps, starting_index, is_simultaneous):
        for annotator in annotators:
            with annotator.collection.work.begin_write() as db:
                db.execute("DELETE FROM corrections")
                db.execute("DELETE FROM correction_history")
        paths = []
        for index, step in steps:
            run_step(annotators[index], annotators[1 - index], paths, *step)
        first, second = annotators[starting_index], annotators[1 - starting_index]
        before = first.versions, second.versions
        for _ in range(2):
            crossing_path = second.export_file()
            second.import_file(first.export_file())
            first.import_file(crossing_path if is_simultaneous else second.export_file())
        state = first.get_state()
        assert second.get_state() == state
        assert state[0] or not any(each.applied for each in before)
        expected_keys = {c.key for each in before for c in each.corrections}
        for annotator, other in (first, second), (second, first):
            history = list_history(annotator.collection.work, MARK)
            assert expected_keys == {c.key for c in annotator.versions.corrections}
            assert expected_keys <= {entry.correction.key for entry in history if entry.correction}
            annotator.import_file(other.export_file())
            assert annotator.get_state() == state

    check_convergence()
