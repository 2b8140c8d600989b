"""The paths of a collection's work file and index."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from tmviewer.storage.database import ReadOnlyError, translate_storage_errors
from tmviewer.storage.permissions import restrict_directory_to_owner, restrict_to_owner
from tmviewer.storage.reachability import check_reachable

# The start of the name of an image that was imported into the workspace. No file of the image
# directory has such a name, because hidden directories are not listed.
IMPORTED_PREFIX = ".imported/"


@dataclass(frozen=True)
class ImageRoots:
    """The two directories that hold a collection's files."""

    directory: Path
    imported_directory: Path

    def locate_file(self, relative_path: str) -> Path:
        if relative_path.startswith(IMPORTED_PREFIX):
            return self.imported_directory / relative_path.removeprefix(IMPORTED_PREFIX)
        return self.directory / relative_path


@dataclass(frozen=True)
class Workspace:
    path: Path

    @property
    def work_path(self) -> Path:
        return self.path / "work.sqlite"

    @property
    def index_directory(self) -> Path:
        """The directory of derived data. It contains no user data and can be copied."""
        return self.path / "index"

    @property
    def imported_directory(self) -> Path:
        """The directory of the images that were imported with particulars."""
        return self.path / "imported"

    @property
    def backup_directory(self) -> Path:
        return self.path / "backups"

    @property
    def source_record_path(self) -> Path:
        """The file that stores the path of the image directory."""
        return self.path / "folder.txt"

    @property
    def exists(self) -> bool:
        with translate_storage_errors(self.path):
            return any(
                path.exists()
                for path in (self.work_path, self.index_directory, self.backup_directory)
            )

    def create_directory(self, directory: Path) -> None:
        """Create the workspace with mode 0700, unless it exists."""
        with translate_storage_errors(self.path):
            self.path.mkdir(0o700, parents=True, exist_ok=True)
        restrict_directory_to_owner(self.path)
        with suppress(ReadOnlyError):
            if self.read_image_directory() is None:
                self.write_image_directory(directory)
            with translate_storage_errors(self.index_directory):
                self.index_directory.mkdir(0o700, exist_ok=True)
        # These stay private in a directory whose own permissions cannot be changed.
        backup_files = self.backup_directory.glob("*.sqlite")
        for path in (
            self.work_path,
            self.index_directory,
            self.source_record_path,
            self.backup_directory,
            *backup_files,
        ):
            restrict_to_owner(path)

    def read_image_directory(self) -> Path | None:
        """Return the image directory that this workspace was last used with, if it is recorded."""
        with translate_storage_errors(self.source_record_path):
            encoded_path = (
                self.source_record_path.read_bytes() if self.source_record_path.exists() else b""
            )
        return Path(os.fsdecode(encoded_path)) if encoded_path else None

    def write_image_directory(self, directory: Path) -> None:
        with translate_storage_errors(self.source_record_path):
            self.source_record_path.write_bytes(os.fsencode(directory))


def find_workspace(directory: Path, workspace_path: Path | None) -> Workspace:
    """Return the workspace. Raise `UnreachableDirectoryError` if it and `directory` are absent."""
    workspace = (
        Workspace(resolve_path(workspace_path))
        if workspace_path
        else get_default_workspace(directory)
    )
    if not workspace.exists:
        check_reachable(directory, had_files=False)
    return workspace


def resolve_path(path: Path) -> Path:
    """Resolve `path`. Unlike `Path.resolve`, this does not raise on a symlink loop."""
    return Path(os.path.realpath(path.expanduser()))


def get_workspaces_directory() -> Path:
    """Return the parent directory of the default workspaces."""
    return platformdirs.user_data_path("tmviewer", appauthor=False) / "workspaces"


def get_default_workspace(directory: Path) -> Workspace:
    """Return the default workspace of the image `directory`."""
    directory = resolve_path(directory)
    label = "".join(character if character.isalnum() else "-" for character in directory.name[:32])
    digest = hashlib.sha256(os.fsencode(os.path.normcase(directory))).hexdigest()[:12]
    return Workspace(get_workspaces_directory() / f"{label}-{digest}")
