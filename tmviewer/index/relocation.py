"""Relocation of a workspace after its image directory has moved."""

import shutil
from contextlib import closing, suppress
from pathlib import Path

from tmviewer.index.collection import Collection
from tmviewer.index.tracking.collection_identity import contains_most_files, sample_indexed_files
from tmviewer.runtime.errors import UserError
from tmviewer.storage.database import translate_storage_errors
from tmviewer.storage.reachability import check_reachable
from tmviewer.workspace.backups import summarize_backups
from tmviewer.workspace.paths import (
    Workspace,
    get_default_workspace,
    get_workspaces_directory,
    resolve_path,
)
from tmviewer.workspace.work_file import WorkFile


def contains_collection(collection: Collection, directory: Path) -> bool:
    """Return whether `directory` contains most of the collection's files under the same names."""
    return contains_most_files(directory, sample_indexed_files(collection.index))


def find_previous_directory(directory: Path) -> Path | None:
    """Return a missing directory that held the files of `directory`, if that has no workspace."""
    if get_default_workspace(directory).exists:
        return None
    for path in sorted(get_workspaces_directory().glob("*")):
        with suppress(OSError, UserError):
            old_directory = Workspace(path).read_image_directory()
            if old_directory and not any(old_directory.glob("*")):
                with Collection.open(old_directory, path) as collection:
                    if contains_collection(collection, directory):
                        return old_directory
    return None


def relocate_workspace(
    old_directory: Path, new_directory: Path, workspace: Path | None = None
) -> None:
    """Reassign the workspace of `old_directory`, which must be closed, to `new_directory`.

    An explicit `workspace` is not moved.
    """
    check_reachable(new_directory, had_files=False)
    source = Workspace(workspace) if workspace else get_default_workspace(old_directory)
    target = source if workspace else get_default_workspace(new_directory)
    if not source.exists:
        raise UserError(f"There is no workspace for {old_directory}.")
    with translate_storage_errors(target.path):
        if target != source:
            if target.exists:
                with closing(WorkFile(target.work_path)) as work:
                    counts = (each.row_counts or {} for each in summarize_backups(target.work_path))
                    if work.has_user_data() or any(any(each.values()) for each in counts):
                        raise UserError(
                            f"{new_directory} already has work of its own. "
                            f"The work on {old_directory} is in the workspace {source.path}."
                        )
                shutil.rmtree(target.path)
            source.path.rename(target.path)
        target.write_image_directory(resolve_path(new_directory))
