"""Telling a directory that is unreachable from one that is merely empty."""

import os
from pathlib import Path

from tmviewer.runtime.errors import UserError


class UnreachableDirectoryError(UserError):
    """The collection's directory has moved, or its drive or share is not mounted."""

    def __init__(self, directory: Path, cause: str) -> None:
        super().__init__(f"Cannot reach the folder {directory}: {cause}.")
        self.directory = directory


def check_reachable(directory: Path, *, had_files: bool) -> None:
    """Raise `UnreachableDirectoryError` unless `directory` can be listed."""
    try:
        with os.scandir(directory) as entries:
            is_empty = next(entries, None) is None
    except FileNotFoundError:
        raise UnreachableDirectoryError(directory, "it does not exist") from None
    except OSError as error:
        cause = "not a directory" if directory.is_file() else format_os_error(error)
        raise UnreachableDirectoryError(directory, cause) from error
    if is_empty and had_files:
        raise UnreachableDirectoryError(
            directory, "it is empty, as if its share were not connected"
        )


def format_os_error(error: OSError) -> str:
    return (error.strerror or str(error)).lower()
