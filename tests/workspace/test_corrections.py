import os
import random
import subprocess
import sys
import time

import pytest

from tests.support import marks
from tests.support.drafts import create_decomposition, create_disc
from tmviewer.runtime.job import Job
from tmviewer.workspace import corrections
from tmviewer.workspace.versions import (
    Correction,
    CorrectionStatus,
    CorrectionVersions,
    ReviewState,
)
from tmviewer.workspace.work_file import WorkFile

MARK = "a" * 64


def create_correction(x, author="annotator-a", path="a.png"):
    return Correction(
        create_decomposition(create_disc(x, 50)),
        ReviewState.CORRECTED,
        author,
        "2025-03-01T09:30:00Z",
        path,
    )


def save_correction(work, sha256, new, before=None):
    """Save `new` as the GUI does: as a diff from the versions `before`."""
    before = before or CorrectionVersions()
    after = before.add_correction(new, CorrectionStatus.APPLIED)
    corrections.update_versions(work, [(sha256, lambda stored: stored.apply_diff(before, after))])
    return after


def test_correction_round_trips_and_increments_revision(work_file):
    revision = corrections.get_revision(work_file)
    save_correction(work_file, MARK, create_correction(1 / 3))
    assert corrections.load_correction(work_file, MARK) == create_decomposition(
        create_disc(1 / 3, 50)
    )
    assert list(corrections.get_applied_digests(work_file)) == [MARK]
    assert corrections.get_revision(work_file) != revision


def test_empty_correction_is_stored_but_not_searched(work_file):
    empty = Correction(create_decomposition(), ReviewState.CORRECTED, "annotator-a", "", "a.png")
    save_correction(work_file, MARK, empty)
    assert corrections.load_versions(work_file, MARK).applied == empty
    assert corrections.load_correction(work_file, MARK) is None
    assert not corrections.get_applied_digests(work_file)


def test_stale_edit_preserves_concurrent_edit(work_file):
    snapshot = save_correction(work_file, MARK, create_correction(1))
    save_correction(work_file, MARK, create_correction(2), snapshot)
    save_correction(work_file, MARK, create_correction(3), snapshot)
    versions = corrections.load_versions(work_file, MARK)
    assert versions.applied == create_correction(3)
    assert [conflict.decomposition for conflict in versions.conflicts] == [
        create_correction(2).decomposition
    ]
    assert list(corrections.get_disputed_paths(work_file)) == [MARK]


def test_correction_survives_rename_and_is_offered_after_replacement(
    collection, collection_directory
):
    old = marks.compute_sha256((collection_directory / "dots.png").read_bytes())
    save_correction(collection.work, old, create_correction(1, path="dots.png"))
    (collection_directory / "dots.png").rename(collection_directory / "more/nine.png")
    collection.refresh_index(Job())
    assert collection.load_decomposition(old) == create_correction(1).decomposition

    data = marks.render_png(marks.make_dot_grid(200, 200, 2, 2, 110, 36))
    (collection_directory / "more/nine.png").write_bytes(data)
    collection.refresh_index(Job())
    new = marks.compute_sha256(data)
    assert collection.load_decomposition(new) == collection.load_decomposition(new, corrected=False)
    assert list(corrections.find_replaced_corrections(collection.work, "more/nine.png", new)) == [
        old
    ]


# Repeatedly saves corrections of a shared mark and of new marks, printing after each save.
SAVE_SCRIPT = """
import sys
from pathlib import Path
from tests.workspace.test_corrections import MARK, WorkFile, create_correction, save_correction

work, author = WorkFile(Path(sys.argv[1])), sys.argv[2]
for number in range(int(sys.argv[3])):
    save_correction(work, f"{author}{number:063x}", create_correction(number, author))
    if number < 10:
        save_correction(work, MARK, create_correction(number + 100 * (author == "b"), author))
    print(number, flush=True)
"""


def start_save_process(path, author, count):
    command = [sys.executable, "-c", SAVE_SCRIPT, str(path), author, str(count)]
    path_environment = {"PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | path_environment)


def test_concurrent_processes_lose_no_edits(work_file):
    with (
        start_save_process(work_file.path, "b", 30) as first,
        start_save_process(work_file.path, "c", 30) as second,
    ):
        assert (first.wait(), second.wait()) == (0, 0)
    assert len(corrections.get_applied_digests(work_file)) == 61
    assert len(corrections.load_versions(work_file, MARK).conflicts) == 19


@pytest.mark.parametrize("seed", range(6))
def test_kill_during_save_preserves_acknowledged_edits(tmp_path, seed):
    rng = random.Random(seed)
    with start_save_process(tmp_path / "work.sqlite", "b", 10**6) as process:
        reported = [process.stdout.readline() for _ in range(rng.randint(1, 20))]
        time.sleep(rng.uniform(0, 0.01))
        process.kill()
        reported += process.stdout.readlines()
    work = WorkFile(tmp_path / "work.sqlite")
    try:
        for number in map(int, reported):
            assert (
                corrections.load_correction(work, f"b{number:063x}")
                == create_correction(number).decomposition
            )
    finally:
        work.close()
