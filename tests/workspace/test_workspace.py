"""Privacy of a workspace, its binding to one collection, and unreachable or read-only storage."""

import ctypes
import json
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import marks
from tests.support.drafts import create_decomposition, create_disc
from tmviewer.index.collection import Collection
from tmviewer.workspace import corrections
from tmviewer.workspace.paths import get_default_workspace
from tmviewer.workspace.versions import Correction, CorrectionStatus, ReviewState

VERSION_1 = Path(__file__).parent.parent / "fixtures" / "version-1"
NEW_IMAGE = marks.render_png(marks.make_star(200, 200, 90))
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="relies on Linux permissions")


@linux_only
def test_existing_directory_and_its_files_become_private(collection_directory):
    with Collection.open(collection_directory) as collection:
        collection.work.store_image(b"work")
    workspace = collection.workspace
    paths = [workspace.path, *workspace.path.iterdir(), *workspace.backup_directory.iterdir()]
    assert not [path for path in paths if path.stat().st_mode & 0o077]
    for path in paths:
        path.chmod(0o755)
    Collection.open(collection_directory, workspace.path).close()
    assert not [path for path in paths if path.stat().st_mode & 0o077]


@linux_only
def test_sticky_directory_stays_shared_but_its_workspace_files_do_not(
    collection_directory, tmp_path
):
    directory = tmp_path / "shared"
    directory.mkdir()
    directory.chmod(0o1777)
    with Collection.open(collection_directory, directory) as collection:
        collection.work.store_image(b"work")
    assert stat.S_IMODE(directory.stat().st_mode) == 0o1777
    assert not [path for path in directory.iterdir() if path.stat().st_mode & 0o077]


@pytest.mark.parametrize("has_index", [True, False])
def test_workspace_is_refused_for_unrelated_directory(
    run_cli, collection_directory, tmp_path, has_index
):
    with Collection.open(collection_directory) as collection:
        collection.work.store_image(b"work")
    if not has_index:
        shutil.rmtree(collection.workspace.index_directory)
    other = marks.write_files(
        tmp_path / "other", dict.fromkeys(marks.build_small_collection(), NEW_IMAGE)
    )
    command = ["index", other, "--no-refresh", "--workspace", collection.workspace.path]
    result = run_cli(*command)
    assert result.exit_code == 1
    assert "--moved-from" in result.stderr
    assert run_cli(*command, "--moved-from", collection_directory).exit_code == 0
    assert run_cli(*command).exit_code == 0


@pytest.mark.parametrize("has_index", [True, False])
def test_workspace_accepts_same_images_at_another_path(collection_directory, tmp_path, has_index):
    with Collection.open(collection_directory) as collection:
        save_correction(collection)
    if not has_index:
        shutil.rmtree(collection.workspace.index_directory)
    moved = collection_directory.rename(tmp_path / "moved")
    Collection.open(moved, collection.workspace.path).close()
    assert collection.workspace.read_image_directory() == moved


@pytest.fixture
def share(run_cli, collection_directory):
    """An indexed subdirectory with one image."""
    directory = collection_directory / "offices" / "share"
    marks.write_files(directory, {"2024/a.png": (collection_directory / "dots.png").read_bytes()})
    run_cli("index", collection_directory)
    return directory


def test_disconnected_subdirectory_keeps_its_marks(run_cli, collection_directory, share, tmp_path):
    (share / "2024").rename(tmp_path / "away")
    (collection_directory / "always-empty").mkdir()
    for _ in range(2):
        report = json.loads(run_cli("index", collection_directory, "--json").stdout)
        assert (report["unchanged"], report["removed"]) == (13, 0)
        (problem,) = report["unreadable"]
        assert problem["path"] == "offices/share"
        assert "unreachable" in problem["reason"]
    (tmp_path / "away").rename(share / "2024")
    assert "13 unchanged, 0 removed, 0 unreadable" in run_cli("index", collection_directory).stdout


def test_deleting_empty_subdirectory_removes_its_marks(run_cli, collection_directory, share):
    shutil.rmtree(share / "2024")
    run_cli("index", collection_directory)
    share.rmdir()
    assert "1 removed, 0 unreadable" in run_cli("index", collection_directory).stdout


def test_subdirectory_emptied_by_a_move_is_not_unreachable(run_cli, collection_directory, share):
    (share / "2024" / "a.png").rename(collection_directory / "renamed.png")
    assert "1 removed, 0 unreadable" in run_cli("index", collection_directory).stdout


def save_correction(collection):
    correction = Correction(
        create_decomposition(create_disc(50, 50)),
        ReviewState.CORRECTED,
        "a",
        "2025-03-01",
        "dots.png",
    )
    sha256 = marks.compute_sha256(collection.read_filing("dots.png"))
    corrections.update_versions(
        collection.work,
        [(sha256, lambda versions: versions.add_correction(correction, CorrectionStatus.APPLIED))],
    )


def drop_permission_override():
    """Drop CAP_DAC_OVERRIDE, with which root ignores permission bits."""
    if not os.geteuid():
        ctypes.CDLL(None).prctl(24, 1, 0, 0, 0)


def run_read_only(workspace, *arguments):
    """Run a command in a subprocess that cannot write to `workspace`."""
    modes = {path: path.stat().st_mode for path in [workspace, *workspace.rglob("*")]}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    command = [sys.executable, "-m", "tmviewer", *arguments, "--workspace", workspace]
    result = subprocess.run(
        command, capture_output=True, text=True, preexec_fn=drop_permission_override
    )
    for path, mode in modes.items():
        path.chmod(mode)
    assert {workspace, *workspace.rglob("*")} == modes.keys()
    return result


def search_read_only(workspace, directory):
    result = run_read_only(workspace, "search", directory, directory / "trio.png", "--format=json")
    assert result.returncode == 0, result.stderr
    (answer,) = json.loads(result.stdout)
    assert answer["hits"][0]["image"] == "trio.png"
    return answer, result.stderr


@linux_only
def test_read_only_workspace_is_searched_and_counts_missed_changes(collection_directory):
    with Collection.open(collection_directory) as collection:
        save_correction(collection)
    marks.write_files(collection_directory, {"new.png": NEW_IMAGE, "words.png": NEW_IMAGE})
    answer, warnings = search_read_only(
        get_default_workspace(collection_directory).path, collection_directory
    )
    assert (answer["covered"], answer["missed"]) == (12, 2)  # The correction is indexed in memory.
    assert "read-only" in warnings


@linux_only
def test_read_only_version_1_workspace_without_index_is_searched_and_refuses_edits(tmp_path):
    workspace = shutil.copytree(VERSION_1 / "workspace", tmp_path / "workspace")
    directory, expected = VERSION_1 / "marks", (workspace / "work.sqlite").read_bytes()
    answer, warnings = search_read_only(workspace, directory)
    assert (answer["covered"], answer["missed"]) == (7, 0)
    assert "No backup" not in warnings
    edit = "corrections", "import", directory, VERSION_1 / "corrections.jsonl", "--no-refresh"
    for arguments in edit, ("index", directory):
        result = run_read_only(workspace, *arguments)
        assert result.returncode == 1
        assert "read-only" in result.stderr.splitlines()[-1]
    assert (workspace / "work.sqlite").read_bytes() == expected
