from contextlib import closing

from tests.support.drafts import create_decomposition, create_disc
from tmviewer.workspace import corrections
from tmviewer.workspace.correction_history import list_history
from tmviewer.workspace.versions import (
    Correction,
    CorrectionStatus,
    CorrectionVersions,
    ReviewState,
)
from tmviewer.workspace.work_file import WorkFile

MARK = "a" * 64


def make_correction(x, author="annotator-a", standing=CorrectionStatus.APPLIED):
    decomposition = create_decomposition(create_disc(x, 50))
    return Correction(decomposition, ReviewState.CORRECTED, author, "2025-03-01", "a.png", standing)


def save_versions(work, *items):
    corrections.update_versions(work, [(MARK, lambda _: CorrectionVersions(items))])


def test_replaced_and_deleted_versions_are_listed_after_restart(tmp_path):
    with closing(WorkFile(tmp_path / "work.sqlite")) as work:
        save_versions(work, make_correction(1))
        save_versions(work, make_correction(2))
        save_versions(work)
    with closing(WorkFile(tmp_path / "work.sqlite")) as work:
        first, second, reset = list_history(work, MARK)
        assert (first.correction, second.correction) == (make_correction(1), make_correction(2))
        assert (reset.action, reset.correction) == ("reset", None)


def test_history_records_disagreement_and_its_resolution(work_file):
    save_versions(work_file, make_correction(1))
    save_versions(
        work_file,
        make_correction(1),
        make_correction(2, "annotator-b", CorrectionStatus.CONFLICTING),
    )
    corrections.update_versions(work_file, [(MARK, CorrectionVersions.resolve_conflicts)])
    assert [(entry.action, entry.correction.author) for entry in list_history(work_file, MARK)] == [
        ("applied", "annotator-a"),
        ("stored", "annotator-b"),
        ("resolved", "annotator-a"),
    ]
