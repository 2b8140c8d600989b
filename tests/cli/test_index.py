import json
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import marks
from tmviewer.index.collection import Collection
from tmviewer.workspace.paths import get_default_workspace, get_workspaces_directory


def test_index_reports_counts_and_problems_as_json(run_cli, collection_directory):
    marks.write_files(
        collection_directory,
        {"new.png": marks.render_png(marks.make_star(200, 200, 90)), "bad.png": b""},
    )
    (collection_directory / "dots.png").unlink()
    result = run_cli("index", collection_directory, "--json")
    assert result.exit_code == 0
    assert json.loads(result.stdout) == {
        "indexed": 1,
        "unchanged": 11,
        "removed": 1,
        "unreadable": [{"path": "bad.png", "reason": "the file is empty"}],
    }
    text_result = run_cli("index", collection_directory)
    assert text_result.stdout.startswith("0 indexed, 12 unchanged, 0 removed, 1 unreadable.")
    assert text_result.stderr == "Warning: Cannot read bad.png: the file is empty.\n"


def test_no_refresh_does_not_modify_index(run_cli, collection_directory):
    (collection_directory / "dots.png").unlink()
    assert (
        json.loads(run_cli("index", collection_directory, "--json", "--no-refresh").stdout)[
            "unchanged"
        ]
        == 12
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["index", "absent"], "it does not exist"),
        (["absent"], "it does not exist"),
        (["index", "file.png"], "not a directory"),
        (["index", ".", "--workspace", "file.png"], "is a file"),
        (["index"], "Missing argument"),
        (["--colour"], "No such option"),
    ],
)
def test_error_is_one_line_and_creates_no_workspace(
    run_cli, tmp_path, monkeypatch, arguments, cause
):
    monkeypatch.chdir(marks.write_files(tmp_path, {"file.png": b""}))
    result = run_cli(*arguments)
    assert result.exit_code
    assert cause in result.stderr
    assert result.stderr.count("\n") == 1
    assert not get_workspaces_directory().exists()


def test_missing_directory_is_searched_from_index(run_cli, collection_directory):
    query = collection_directory.rename(collection_directory.with_name("away")) / "trio.png"
    assert run_cli("index", collection_directory).exit_code == 1
    result = run_cli("search", collection_directory, query, "--top", 4)
    assert result.exit_code == 0
    assert "trio-red.png" in result.stdout
    assert "Using the index as it is" in result.stderr


def test_moved_directory_can_reuse_workspace(run_cli, collection_directory):
    with Collection.open(collection_directory) as collection:
        collection.work.set_setting("author", "annotator-a")
    new_directory = collection_directory.rename(collection_directory.with_name("moved"))
    assert "--moved-from" in run_cli("index", new_directory, "--no-refresh").stderr
    assert (
        "12 unchanged"
        in run_cli("index", new_directory, "--moved-from", collection_directory).stdout
    )
    with Collection.open(new_directory) as collection:
        assert collection.work.get_setting("author") == "annotator-a"


def test_corrupt_work_file_fails_commands_until_restored(run_cli, collection_directory):
    with Collection.open(collection_directory) as collection:
        collection.work.set_setting("author", "annotator-a")
    collection.workspace.work_path.write_bytes(b"junk" * 1000)
    failed_result = run_cli("index", collection_directory)
    assert failed_result.exit_code == 1
    assert "--restore-work" in failed_result.stderr
    assert run_cli("index", collection_directory, "--restore-work").exit_code == 0
    with Collection.open(collection_directory) as collection:
        assert collection.work.get_setting("author") == "annotator-a"


def run_subprocess(*arguments, preexec_fn):
    command = [sys.executable, "-m", "tmviewer", *map(str, arguments)]
    env = os.environ | {
        "PYTHONDONTWRITEBYTECODE": "1"
    }  # A file size limit would truncate .pyc files.
    return subprocess.run(command, capture_output=True, text=True, env=env, preexec_fn=preexec_fn)


def drop_permission_override():
    """Drop CAP_DAC_OVERRIDE, with which root bypasses file permissions."""
    import ctypes

    if not os.geteuid():
        ctypes.CDLL(None).prctl(24, 1, 0, 0, 0)


@pytest.mark.skipif(sys.platform != "linux", reason="relies on Linux's permissions")
def test_read_only_workspace_allows_reads_and_reports_write_error(run_cli, collection_directory):
    run_cli("index", collection_directory)
    workspace = get_default_workspace(collection_directory).path
    modes = {path: path.stat().st_mode for path in [workspace, *workspace.rglob("*")]}
    for path, mode in modes.items():
        path.chmod(mode & ~stat.S_IWUSR)
    unchanged = run_subprocess("index", collection_directory, preexec_fn=drop_permission_override)
    (collection_directory / "dots.png").unlink()
    changed = run_subprocess("index", collection_directory, preexec_fn=drop_permission_override)
    for path, mode in modes.items():
        path.chmod(mode)
    assert "12 unchanged" in unchanged.stdout
    assert (changed.returncode, changed.stderr.count("\n")) == (1, 1)
    assert "read-only" in changed.stderr
    assert "11 unchanged, 1 removed" in run_cli("index", collection_directory).stdout


@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of files")
def test_full_disk_is_reported_and_indexing_resumes(run_cli, collection_directory):
    import resource

    run_cli("index", collection_directory)
    marks.write_files(
        collection_directory, {"new.png": marks.render_png(marks.make_star(200, 200, 90))}
    )
    limit_file_size = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))  # noqa: E731
    result = run_subprocess("index", collection_directory, preexec_fn=limit_file_size)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "the disk is full" in result.stderr
    assert "1 indexed, 12 unchanged" in run_cli("index", collection_directory).stdout


def test_workspace_option_may_precede_command(run_cli, collection_directory, tmp_path):
    result = run_cli(
        "--workspace", tmp_path / "mine", "index", collection_directory, "--no-refresh"
    )
    assert result.stdout.endswith(f"Workspace: {tmp_path / 'mine'}\n")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_full_disk_on_stdout_reports_error_without_traceback(collection_directory):
    with Path("/dev/full").open("w") as full_device:
        command = [sys.executable, "-m", "tmviewer", "index", collection_directory, "--json"]
        result = subprocess.run(command, stdout=full_device, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1
    assert result.stderr == "Error: Cannot write the results: the disk is full.\n"
