"""Shared fixtures: isolated user directories, offscreen Qt, and a small indexed collection."""

import os
import shutil
import sys

import pytest
from click.testing import CliRunner

from tests.support import marks
from tmviewer.cli.main import cli
from tmviewer.runtime.job import Job

pytest_plugins = [
    "tests.support.concept_fixtures",
    "tests.support.model_hub",
    "tests.support.ocr_fixtures",
]

# On Windows, the offscreen platform finds no fonts.
os.environ.setdefault("QT_QPA_PLATFORM", "windows" if sys.platform == "win32" else "offscreen")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _set_user_directories(monkeypatch, home):
    for kind in "DATA", "CONFIG", "STATE":
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(home / "data"))


@pytest.fixture(scope="session", autouse=True)
def _session_user_directories(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        _set_user_directories(monkeypatch, tmp_path_factory.mktemp("home"))
        yield


@pytest.fixture(autouse=True)
def user_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    _set_user_directories(monkeypatch, home)
    return home


@pytest.fixture(scope="session")
def indexed_directories(tmp_path_factory):
    """The image and index directories of `build_small_collection`. Tests receive copies of both."""
    from tmviewer.index.collection import Collection

    root = tmp_path_factory.mktemp("indexed")
    directory = marks.write_files(root / "marks", marks.build_small_collection())
    with Collection.open(directory, root / "workspace") as collection:
        assert not collection.refresh_index(Job()).unreadable
        return directory, collection.workspace.index_directory


@pytest.fixture
def collection_directory(indexed_directories, tmp_path, user_home):
    """A copy of the small collection, with its index in the default workspace."""
    from tmviewer.workspace.paths import get_default_workspace

    copy = shutil.copytree(indexed_directories[0], tmp_path / "marks")
    shutil.copytree(indexed_directories[1], get_default_workspace(copy).index_directory)
    return copy


@pytest.fixture
def collection(collection_directory):
    """The open `Collection` in `collection_directory`."""
    from tmviewer.index.collection import Collection

    with Collection.open(collection_directory) as collection:
        yield collection


@pytest.fixture
def work_file(tmp_path):
    """An empty work file, for tests that need no index."""
    from tmviewer.workspace.work_file import WorkFile

    opened_file = WorkFile(tmp_path / "work.sqlite")
    yield opened_file
    opened_file.close()


@pytest.fixture
def run_cli():
    """Run the CLI in this process: `run_cli("index", directory).stdout`."""
    return lambda *arguments: CliRunner().invoke(
        cli, [str(argument) for argument in arguments], catch_exceptions=False
    )
