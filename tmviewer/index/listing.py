"""Recursive listing of image files, without decoding them."""

import os
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass, replace
from heapq import heappop, heappush
from pathlib import Path

from tmviewer.imaging.formats import count_file_pages, is_image_file
from tmviewer.imaging.paging.pages import format_page_path
from tmviewer.index.file_table import to_filing_name
from tmviewer.runtime.job import Job
from tmviewer.storage.change_times import read_change_times
from tmviewer.storage.reachability import UnreachableDirectoryError, format_os_error
from tmviewer.workspace.paths import IMPORTED_PREFIX, ImageRoots

# The metadata, deleted files and snapshots of systems, archivers and file servers, in lower case.
# Hidden directories are also skipped.
_IGNORED_DIRECTORIES = {
    *("__macosx", "@eadir", "system volume information", "lost+found"),
    *("#recycle", "@recycle", "$recycle.bin", "recycler"),
    *("#snapshot", "~snapshot", "~snapshots", "@recently-snapshot"),
}


@dataclass(frozen=True, slots=True)
class ListedFile:
    """An image file, or an inaccessible subdirectory or symlink."""

    path: str
    """POSIX path relative to the collection's directory."""
    stat_hash: int | None
    """Changes whenever the file does."""
    problem: str | None = None


def iter_image_files(
    directory: Path,
    job: Job,
    known_paths: Container[str] = (),
    on_empty_directory: Callable[[str], object] = lambda _: None,
) -> Iterator[ListedFile]:
    """The images in `folder` and its subfolders. Links are followed, to each folder once.

    The `known` paths count as images whatever their suffix, without a look inside.
    `on_empty_directory` gets the path of each subdirectory that has no entries but hidden ones.
    """
    # Real directories are visited first, so a symlink never changes their files' names.
    pending = [(False, "")]
    visited = set(directory.parents)
    entry_count = 0
    while pending:
        via_symlink, prefix = heappop(pending)
        real_path = (directory / prefix).resolve()
        if real_path in visited:
            continue
        visited.add(real_path)
        is_empty = True
        try:
            change_times = read_change_times(real_path)
            with os.scandir(real_path) as items:
                for item in items:
                    if entry_count % 1000 == 0:
                        job.report_progress("Looking for images", entry_count, 0)
                    entry_count += 1
                    path = prefix + item.name
                    is_empty = is_empty and item.name.startswith(".")
                    if _is_subdirectory(item):
                        heappush(pending, (via_symlink or item.is_symlink(), path + "/"))
                    elif listed_file := _inspect_entry(
                        item, path, path in known_paths, change_times.get(item.name)
                    ):
                        yield listed_file
        except OSError as error:
            if not prefix:
                raise UnreachableDirectoryError(directory, format_os_error(error)) from error
            yield ListedFile(prefix[:-1], None, format_os_error(error))
        else:
            if is_empty and prefix:
                on_empty_directory(prefix[:-1])


def iter_imported_files(roots: ImageRoots, job: Job) -> Iterator[ListedFile]:
    """Yield the images that were imported into the workspace."""
    if roots.imported_directory.is_dir():
        for listed_file in iter_image_files(roots.imported_directory, job):
            yield replace(listed_file, path=IMPORTED_PREFIX + listed_file.path)


def list_pages(
    roots: ImageRoots, file: ListedFile, stat_hashes: Mapping[str, int | None]
) -> list[ListedFile]:
    """Return `file` and its further pages. It is opened only if `stat_hashes` shows a change."""
    name, page_count = to_filing_name(file.path), 1
    if stat_hashes.get(name) == file.stat_hash:
        while format_page_path(name, page_count + 1) in stat_hashes:
            page_count += 1
    else:
        try:
            page_count = count_file_pages(roots.locate_file(file.path))
        except OSError as error:
            return [ListedFile(file.path, None, format_os_error(error))]
    numbers = range(2, page_count + 1)
    return [file, *(replace(file, path=format_page_path(file.path, n)) for n in numbers)]


def _is_subdirectory(item: os.DirEntry[str]) -> bool:
    try:
        return (
            item.is_dir()
            and not item.name.startswith(".")
            and item.name.lower() not in _IGNORED_DIRECTORIES
        )
    except OSError:
        return False


def _inspect_entry(
    item: os.DirEntry[str], path: str, is_known: bool, change_time: int | None
) -> ListedFile | None:
    try:
        if not item.is_file():
            item.stat()  # Raises for a dangling symlink.
        elif is_known or (not item.name.startswith("._") and is_image_file(item.path)):
            return ListedFile(path, _compute_stat_hash(item.stat(), change_time))
    except OSError as error:
        return ListedFile(path, None, format_os_error(error))
    return None


def _compute_stat_hash(status: os.stat_result, change_time: int | None) -> int:
    # Copying and extraction can preserve a file's size and mtime, but not its ctime.
    return hash((status.st_size, status.st_mtime_ns, change_time or status.st_ctime_ns))
