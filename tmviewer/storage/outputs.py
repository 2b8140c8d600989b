"""The guarded writer for every output file that the user names.

An existing file is replaced only if its content identifies it as an earlier output of the same
kind. That protects images, registers and ground truth under any link or spelling of their path.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tmviewer.runtime.errors import UserError
from tmviewer.storage.atomic_write import write_atomically

SIGNATURE_SEARCH_BYTES = 2**16
# The entries that a workspace directory reserves, whether or not they exist yet.
_WORKSPACE_ENTRY = re.compile(
    r"work\.(sqlite.*|partial)|(damaged|replaced)-.*\.sqlite.*|folder\.txt|backups|index|imported",
    re.IGNORECASE,
)


class ProtectedFileError(UserError):
    """An output path names a file that must not be replaced."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"Cannot overwrite {path}: {reason}. Choose another file name.")


@dataclass(frozen=True)
class OutputKind:
    name: str
    """A noun phrase for error messages, such as "a TREC run"."""
    signature: bytes
    """A regular expression that matches at the start of every file of this kind."""


@contextmanager
def write_output(path: Path, kind: OutputKind) -> Iterator[Path]:
    """Yield a temporary path that atomically replaces `path`, if `check_output` allows it."""
    check_output(path, kind)
    with write_atomically(path) as temporary_path:
        yield temporary_path
        if temporary_path != path:
            check_output(path, kind)  # Another process may have created it during a long export.


def check_output(path: Path, kind: OutputKind, input_paths: Iterable[Path] = ()) -> None:
    """Raise `ProtectedFileError` unless an output of `kind` may be written to `path`."""
    try:
        if _is_workspace_file(path):
            raise ProtectedFileError(path, "the path belongs to a workspace")
        if not path.is_file():
            return
        check_not_input(path, input_paths)
        with path.open("rb") as file:
            prefix = file.read(SIGNATURE_SEARCH_BYTES)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror or error}") from error
    if prefix and not re.match(kind.signature, prefix, re.DOTALL):
        raise ProtectedFileError(path, f"it is not {kind.name} that tmviewer wrote")


def check_not_input(path: Path, input_paths: Iterable[Path]) -> None:
    """Raise `ProtectedFileError` if `path` is the same file as one of `input_paths`."""
    if path.is_file() and any(each.is_file() and path.samefile(each) for each in input_paths):
        raise ProtectedFileError(path, "it is an input of this command")


def _is_workspace_file(path: Path) -> bool:
    # The unresolved spelling counts too, because `index` or `backups` can be a link.
    spellings = (Path(os.path.realpath(path)), Path(os.path.normpath(path.absolute())))
    return any(
        _WORKSPACE_ENTRY.fullmatch(entry.name)
        and any(entry.with_name(marker).is_file() for marker in ("work.sqlite", "folder.txt"))
        for spelling in spellings
        for entry in (spelling, *spelling.parents)
    )
