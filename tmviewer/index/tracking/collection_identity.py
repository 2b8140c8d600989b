"""Checking that a workspace belongs to the image directory that it is opened with."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from tmviewer.imaging.formats import read_file
from tmviewer.index.index import Index
from tmviewer.runtime.errors import UserError
from tmviewer.storage.database import StorageError
from tmviewer.storage.reachability import check_reachable
from tmviewer.workspace.paths import IMPORTED_PREFIX, Workspace, get_default_workspace
from tmviewer.workspace.work_file import WorkFile

# A collection is identified by about this many of its files.
SAMPLE_SIZE = 8

type FileDigest = tuple[str, str]
"""A path relative to the image directory, and the SHA-256 of that file."""


def check_collection_identity(
    directory: Path, workspace: Workspace, work: WorkFile, index: Index
) -> None:
    """Raise `UserError` if `workspace` was made for a collection unrelated to `directory`.

    The same images at another path, such as another mount point, are the same collection.
    """
    recorded_directory = workspace.read_image_directory()
    if recorded_directory in (None, directory):
        return
    if workspace != get_default_workspace(directory):
        check_reachable(directory, had_files=False)
        samples = sample_indexed_files(index) or _sample_referenced_files(work)
        if (samples or work.has_user_data()) and not contains_most_files(directory, samples):
            raise UserError(
                f"The workspace {workspace.path} belongs to {recorded_directory}, and {directory} "
                "does not hold those images. Choose another workspace or, if the collection has "
                f'moved, run index with --moved-from "{recorded_directory}".'
            )
    with suppress(StorageError):
        workspace.write_image_directory(directory)


def sample_indexed_files(index: Index) -> list[FileDigest]:
    catalogue = index.list_images()
    rows = _sample_evenly(
        np.flatnonzero(~np.strings.startswith(catalogue.names, IMPORTED_PREFIX)).tolist()
    )
    return [(index.files.get_path(catalogue.names[row]), catalogue.get_sha256(row)) for row in rows]


def contains_most_files(directory: Path, samples: Sequence[FileDigest]) -> bool:
    """Return whether over half of `samples` are in `directory`, with the same path and bytes."""
    match_count = sum(compute_file_digest(directory / path) == sha256 for path, sha256 in samples)
    return 2 * match_count > len(samples)


def compute_file_digest(path: Path) -> str | None:
    """Return the SHA-256 of the image file at `path`, or None if it cannot be read."""
    try:
        return hashlib.sha256(read_file(path)).hexdigest()
    except OSError, UserError:
        return None


def _sample_referenced_files(work: WorkFile) -> Sequence[FileDigest]:
    """Sample the files that the work refers to, which identify a collection that has no index."""
    with work.begin_read() as db:
        rows = db.execute(
            "SELECT path, sha256 FROM corrected_files UNION SELECT name, sha256 FROM citations"
            " UNION SELECT name, mark FROM judgements"
        ).fetchall()
    return _sample_evenly([row for row in rows if not row[0].startswith(IMPORTED_PREFIX)])


def _sample_evenly[Item](items: Sequence[Item]) -> Sequence[Item]:
    return items[:: max(1, len(items) // SAMPLE_SIZE)]
