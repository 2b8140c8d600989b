"""No output option replaces an input, a workspace file or an image of the collection."""

import shutil
import sys

import pytest

from tests.support.drafts import create_decomposition, create_disc
from tmviewer.index.collection import Collection
from tmviewer.workspace import corrections
from tmviewer.workspace.paths import get_default_workspace
from tmviewer.workspace.versions import (
    Correction,
    CorrectionStatus,
    CorrectionVersions,
    ReviewState,
)

OUTPUT_NAMES = {
    "export": "out.jsonl",
    "picture": "out.png",
    "csv": "table.csv",
    "run": "out.run",
    "report-csv": "report.csv",
    "report-pdf": "report.pdf",
}


@pytest.fixture
def run_command(run_cli, collection_directory, tmp_path):
    truth = tmp_path / "truth.csv"
    truth.write_text("query,mark,relevant\ntrio.png,trio-red.png,1\n")
    report = [
        "report",
        collection_directory,
        collection_directory / "trio.png",
        "--top",
        1,
        "--out",
    ]
    arguments = {
        "export": ["corrections", "export", collection_directory],
        "picture": ["describe", collection_directory / "trio.png", "--picture"],
        "csv": ["evaluate", collection_directory, "--truth", truth, "--csv"],
        "run": ["evaluate", collection_directory, "--truth", truth, "--run"],
        "report-csv": report,
        "report-pdf": report,
    }
    return lambda command, path: run_cli(*arguments[command], path)


def save_correction(collection, author, radius):
    correction = Correction(
        create_decomposition(create_disc(50, 50, radius)),
        ReviewState.CORRECTED,
        author,
        "2025-03-01T09:30:00+00:00",
        "a.png",
    )
    sha256 = collection.get_catalogue(corrected=False).get_sha256(0)
    corrections.update_versions(
        collection.work,
        [(sha256, lambda versions: versions.add_correction(correction, CorrectionStatus.APPLIED))],
    )


def assert_refused(run_command, command, path, reason=""):
    expected = path.read_bytes() if path.exists() else None
    result = run_command(command, path)
    assert result.exit_code == 1
    assert "Cannot overwrite" in result.stderr
    assert reason in result.stderr
    assert (path.read_bytes() if path.exists() else None) == expected


@pytest.mark.parametrize("command", OUTPUT_NAMES)
def test_earlier_output_is_replaced_but_other_content_is_not(
    run_command, collection, tmp_path, command
):
    save_correction(collection, "annotator-a", 20)
    path = tmp_path / OUTPUT_NAMES[command]
    path.touch()
    assert run_command(command, path).exit_code == 0
    assert path.stat().st_size
    save_correction(collection, "annotator-a", 30)
    assert run_command(command, path).exit_code == 0
    for content in b"Number,Owner\r\n1,Acme\r\n", b"%PDF-1.4\n", collection.read_filing("dots.png"):
        path.write_bytes(content)
        assert_refused(run_command, command, path)


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
@pytest.mark.parametrize("command", ["export", "picture", "run"])
def test_image_is_protected_under_every_path(run_command, collection_directory, tmp_path, command):
    image = collection_directory / "dots.png"
    (tmp_path / "symbolic.png").symlink_to(image)
    (tmp_path / "hard.png").hardlink_to(image)
    (tmp_path / "alias").symlink_to(collection_directory)
    for name in "symbolic.png", "hard.png", "alias/dots.png", "marks/../marks/dots.png":
        assert_refused(run_command, command, tmp_path / name)


@pytest.mark.parametrize("command", ["export", "picture"])
def test_workspace_paths_are_reserved_even_if_absent(run_command, collection, command):
    workspace = collection.workspace
    for path in (
        workspace.work_path,
        workspace.source_record_path,
        workspace.path / "work.sqlite-journal",
        workspace.index_directory / "new.png",
        workspace.backup_directory / "2020-01-01_10-00-00-0.sqlite",
    ):
        assert_refused(run_command, command, path, "belongs to a workspace")


def test_other_names_in_workspace_directory_are_writable(run_command, collection_directory):
    assert (
        run_command(
            "export", get_default_workspace(collection_directory).path / "out.jsonl"
        ).exit_code
        == 0
    )


def test_input_is_protected_even_if_it_is_an_earlier_output(run_command, run_cli, tmp_path):
    assert_refused(run_command, "csv", tmp_path / "truth.csv", "input")
    picture = tmp_path / "out.png"
    run_command("picture", picture)
    assert "an input" in run_cli("describe", picture, "--picture", picture).stderr


def test_own_export_is_replaced_after_its_correction_was_superseded(
    run_command, collection, tmp_path
):
    save_correction(collection, "annotator-a", 20)
    run_command("export", tmp_path / "out.jsonl")
    sha256 = collection.get_catalogue(corrected=False).get_sha256(0)
    corrections.update_versions(collection.work, [(sha256, lambda _: CorrectionVersions())])
    assert run_command("export", tmp_path / "out.jsonl").exit_code == 0


def test_two_outputs_cannot_share_a_path(run_cli, collection_directory, tmp_path):
    path = tmp_path / "out"
    result = run_cli(
        "evaluate", collection_directory, "--truth", "absent", "--csv", path, "--run", path
    )
    assert "both name" in result.stderr


@pytest.mark.parametrize("author", ["annotator-a", "annotator-b"])
def test_colleagues_corrections_are_replaced_only_after_import(
    run_command, run_cli, collection, tmp_path, author
):
    save_correction(collection, "annotator-a", 20)
    path, workspace = tmp_path / "theirs.jsonl", tmp_path / "theirs"
    shutil.copytree(collection.workspace.index_directory, workspace / "index")
    with Collection.open(collection.directory, workspace) as other:
        save_correction(other, author, 30)
    run_cli("corrections", "export", collection.directory, path, "--workspace", workspace)
    assert_refused(run_command, "export", path, "this workspace lacks")
    run_cli("corrections", "import", collection.directory, path)
    assert run_command("export", path).exit_code == 0
