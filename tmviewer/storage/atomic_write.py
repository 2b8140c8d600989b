"""Atomic file replacement: a failed write leaves the existing file intact."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tmviewer.runtime.errors import UserError


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, and rename it to `path` on success."""
    try:
        if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
            yield path
            return
        target = path.resolve()
        temporary_path = target.with_name(f".{secrets.token_hex(4)}{path.suffix}")
        temporary_path.touch()
        try:
            if target.exists():  # Preserve the file's permissions.
                shutil.copymode(target, temporary_path)
            yield temporary_path
            replace_durably(temporary_path, target)
        finally:
            temporary_path.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror or error}") from error


def replace_durably(source: Path, target: Path) -> None:
    """Rename `source` to `target`, so that a power failure leaves the old or the new content."""
    with source.open("r+b") as file:
        os.fsync(file.fileno())
    source.replace(target)
    with suppress(OSError):  # Windows and some network file systems cannot sync a directory.
        descriptor = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
