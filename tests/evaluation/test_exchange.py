"""Two workspaces exchange their lists as CSV."""

from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tmviewer.evaluation import edits
from tmviewer.evaluation.changes import EditTransaction, begin_edit
from tmviewer.evaluation.exporting import export_csv
from tmviewer.evaluation.importing import merge_records
from tmviewer.evaluation.judgement_files import read_judgement_records
from tmviewer.evaluation.lists import NamedMark, load_list
from tmviewer.storage.outputs import ProtectedFileError
from tmviewer.workspace.work_file import WorkFile

QUERY = NamedMark("f" * 64, "query.png")
MARKS = [NamedMark("a" * 64, "a.png"), NamedMark.from_filing("", "555")]


class Replica:
    """A workspace in which every mark keeps its name."""

    def __init__(self, stack, path):
        self.work = WorkFile(path)
        stack.callback(self.work.close)
        with begin_edit(self.work) as transaction:
            edits.set_list_name(transaction, "list", "list")
            edits.add_queries(transaction, "list", [QUERY])

    def set_grade(self, author, second, mark, grade, adjudicate):
        with self.work.begin_write() as db:
            transaction = EditTransaction(db, (author, f"2025-01-01T00:00:{second:02}+00:00"))
            edits.set_grade(transaction, "list", QUERY, [mark], grade, adjudicate=adjudicate)

    def export_list(self, path):
        resolver = SimpleNamespace(
            work=self.work, get_names=lambda mark: [mark.name], resolve_mark=lambda mark: mark
        )
        export_csv(load_list(self.work, "list"), resolver, path)
        return path

    def import_list(self, path):
        with begin_edit(self.work) as transaction:
            merge_records(transaction, "list", read_judgement_records(path))
        return transaction.changes

    def load_grades(self):
        """Return (grade, author, time) by (mark, assessor); the assessor None adjudicates."""
        with self.work.begin_read() as db:
            rows = db.execute(
                "SELECT mark, author, grade, author, time FROM judgements"
                " UNION SELECT mark, NULL, grade, author, time FROM adjudications"
            )
            return {row[:2]: row[2:] for row in rows}


# (replica, author, clock, mark, grade, adjudicate). Clocks repeat and run backwards.
edit_steps = st.tuples(
    st.integers(0, 1),
    st.sampled_from("xy"),
    st.integers(0, 3),
    st.sampled_from(MARKS),
    st.sampled_from([None, 0, 1, 2]),
    st.booleans(),
)
# (replica, index of any earlier export), so that files arrive late, twice or out of order.
import_steps = st.tuples(st.integers(0, 1), st.integers(0, 20))


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(st.lists(edit_steps | import_steps, min_size=3, max_size=12), st.booleans())
@example([(0, "x", 0, MARKS[0], 2, False), (1, 0), (0, "x", 0, MARKS[0], 0, False)], False)
@example([(0, "x", 3, MARKS[0], 2, True), (1, 0), (1, "y", 0, MARKS[0], None, True)], True)
@example([(0, "x", 1, MARKS[1], 1, True), (1, "y", 1, MARKS[1], 1, True), (0, 0)], True)
def test_exchange_converges_in_any_order_and_loses_nothing(tmp_path_factory, steps, is_reversed):
    directory = tmp_path_factory.mktemp("exchange")
    with ExitStack() as stack:
        replicas = [Replica(stack, directory / f"{index}.sqlite") for index in range(2)]
        exports, written_versions, overwritten_versions = [], set(), set()
        for replica_index, *arguments in steps:
            replica = replicas[replica_index]
            if len(arguments) == 1:
                if exports:
                    replica.import_list(exports[arguments[0] % len(exports)])
                continue
            author, _, mark, _, adjudicate = arguments
            slot = (mark.sha256, None if adjudicate else author)
            overwritten_versions.add((slot, replica.load_grades().get(slot)))
            replica.set_grade(*arguments)
            written_versions.add((slot, replica.load_grades()[slot]))
            exports.append(replica.export_list(directory / f"{len(exports)}.csv"))

        first, second = replicas[::-1] if is_reversed else replicas
        second.import_list(first.export_list(directory / "first.csv"))
        first.import_list(second.export_list(directory / "second.csv"))
        grades = first.load_grades()
        assert grades == second.load_grades()
        assert not any(replica.import_list(path) for replica in replicas for path in exports)

    # Each slot holds the latest of its versions, and never one that somebody saw and changed.
    assert set(grades.items()) <= written_versions - overwritten_versions
    assert all(grades[slot][2] >= time for slot, (_, _, time) in written_versions)


@pytest.mark.parametrize("adjudicate", [False, True])
def test_export_does_not_replace_newer_withdrawal(tmp_path, adjudicate):
    with ExitStack() as stack:
        first, second = (Replica(stack, tmp_path / f"{name}.sqlite") for name in "ab")
        path = tmp_path / "shared.csv"
        first.set_grade("x", 0, MARKS[0], 2, adjudicate)
        second.import_list(first.export_list(path))
        second.set_grade("x", 0, MARKS[0], None, adjudicate)
        second.export_list(path)
        with pytest.raises(ProtectedFileError, match="this workspace lacks"):
            first.export_list(path)
        first.import_list(path)
        first.export_list(path)
        assert not load_list(first.work, "list").get_effective_judgements(QUERY.sha256)
