"""The files of an import, on disk and in ZIP archives, and the limits on their size."""

import lzma
import os
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO

from tmviewer.imaging.formats import has_image_suffix
from tmviewer.runtime.errors import UserError

# Larger than a full national register, and small enough for a desktop's memory.
MAX_FILE_BYTES = 2 << 30
MAX_ARCHIVE_BYTES = 64 << 30
MAX_ARCHIVE_MEMBERS = 2_000_000
# Register data compresses about 30 times, and a decompression bomb about 1,000 times.
MAX_COMPRESSION_RATIO = 500
_RATIO_EXEMPT_BYTES = 16 << 20
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError)


@contextmanager
def name_errors(name: str) -> Iterator[None]:
    """Raise every input error as a `UserError` whose message starts with the file's `name`."""
    try:
        yield
    except UserError as error:
        error.args = (f"{name}: {error}",)
        raise
    except OSError as error:
        raise UserError(f"{name}: {error.strerror or error}") from error
    except (*_ZIP_ERRORS, UnicodeDecodeError) as error:
        raise UserError(f"{name}: the archive is damaged or unsupported ({error})") from error


def check_expanded_size(archive: zipfile.ZipFile, max_bytes: int) -> None:
    """Check the declared sizes of `archive`. `zipfile` never reads past them."""
    members = archive.infolist()
    if len(members) > MAX_ARCHIVE_MEMBERS:
        raise UserError(f"it has more than {MAX_ARCHIVE_MEMBERS:,} files; split it")
    expanded_bytes = sum(member.file_size for member in members)
    if expanded_bytes > max_bytes:
        raise UserError(f"it expands to more than {max_bytes >> 30} GiB; split it")
    for member in members:
        if member.flag_bits & 1:
            raise UserError("it is encrypted; extract it first")
        if member.file_size > max(
            _RATIO_EXEMPT_BYTES, MAX_COMPRESSION_RATIO * member.compress_size
        ):
            raise UserError(f"{member.filename} expands more than {MAX_COMPRESSION_RATIO} times")


class Container:
    """A directory tree or a ZIP archive. Member names are relative POSIX paths."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # Bounded, because some registers name a different directory in every record.
        self._get_images = lru_cache(maxsize=64)(self._index_images)

    def list_names(self, directory: str = "", *, recursive: bool = True) -> list[str]:
        """Return the names of the files in `directory`, which is empty or ends with a slash."""
        raise NotImplementedError

    def open_member(self, name: str) -> IO[bytes]:
        raise NotImplementedError

    def get_size(self, name: str) -> int:
        raise NotImplementedError

    def close(self) -> None:
        """Release the file handle. A later read opens it again."""

    def find_images(self, path: str) -> list[InputFile]:
        """Return the images at `path`, ignoring the file name's case and a missing extension."""
        directory, separator, name = path.rpartition("/")
        members = self._get_images(directory + separator).get(name.casefold(), [])
        return [InputFile(self, member) for member in ([path] if path in members else members)]

    def _index_images(self, directory: str) -> dict[str, list[str]]:
        """Return the images in `directory` by their folded file name, with and without suffix."""
        images = defaultdict(list)
        for member in filter(has_image_suffix, self.list_names(directory, recursive=False)):
            file_name = member.removeprefix(directory).casefold()
            images[file_name].append(member)
            images[file_name.rpartition(".")[0]].append(member)
        return images


class Directory(Container):
    def list_names(self, directory: str = "", *, recursive: bool = True) -> list[str]:
        def raise_error(error: OSError) -> None:
            raise error

        names = []
        if not recursive:
            with suppress(OSError, ValueError), os.scandir(self.path / directory) as entries:
                names = [directory + entry.name for entry in entries if entry.is_file()]
            return names
        for parent, subdirectories, file_names in (self.path / directory).walk(
            on_error=raise_error
        ):
            subdirectories[:] = [name for name in subdirectories if not _is_hidden(name)]
            prefix = parent.relative_to(self.path)
            names += [(prefix / name).as_posix() for name in file_names if not _is_hidden(name)]
        return names

    def open_member(self, name: str) -> IO[bytes]:
        return (self.path / name).open("rb")

    def get_size(self, name: str) -> int:
        return (self.path / name).stat().st_size


class Archive(Container):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._file: zipfile.ZipFile | None = None
        with zipfile.ZipFile(path) as archive:
            check_expanded_size(archive, MAX_ARCHIVE_BYTES)
            members = {info.filename.replace("\\", "/"): info for info in archive.infolist()}
        self._members = {
            name: info
            for name, info in members.items()
            if not name.endswith("/") and not any(map(_is_hidden, name.split("/")))
        }
        self._names_by_directory: defaultdict[str, list[str]] = defaultdict(list)
        for name in self._members:
            self._names_by_directory[name[: name.rfind("/") + 1]].append(name)

    def list_names(self, directory: str = "", *, recursive: bool = True) -> list[str]:
        if recursive:
            return [name for name in self._members if name.startswith(directory)]
        return self._names_by_directory.get(directory, [])

    def open_member(self, name: str) -> IO[bytes]:
        self._file = self._file or zipfile.ZipFile(self.path)
        return self._file.open(self._members[name])

    def get_size(self, name: str) -> int:
        return self._members[name].file_size

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None


@dataclass(frozen=True, slots=True)
class InputFile:
    container: Container
    name: str

    @property
    def disk_path(self) -> Path | None:
        """None for a member of an archive."""
        return None if isinstance(self.container, Archive) else self.container.path / self.name

    @property
    def label(self) -> str:
        """The name in messages."""
        label = self.name if self.disk_path else f"{self.container.path.name}/{self.name}"
        return label.encode(errors="backslashreplace").decode()

    def open_stream(self) -> IO[bytes]:
        return self.container.open_member(self.name)

    def read_bytes(self) -> bytes:
        if self.container.get_size(self.name) > MAX_FILE_BYTES:
            raise UserError(f"it is larger than {MAX_FILE_BYTES >> 30} GiB; split it")
        with self.open_stream() as stream:
            return stream.read()

    def find_adjacent_images(self, path: str) -> list[InputFile]:
        """Return the images at `path` relative to this file. It cannot leave this directory."""
        if path.startswith("/") or ":" in path or ".." in PurePosixPath(path).parts:
            return []
        return self.container.find_images(self.name[: self.name.rfind("/") + 1] + path)


def get_input_file(path: Path) -> InputFile:
    return InputFile(Directory(path.parent), path.name)


def list_members(container: Container) -> list[InputFile]:
    """Return the files of `container` by name, with digit runs compared as numbers."""
    names = sorted(
        container.list_names(),
        key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()),
    )
    return [InputFile(container, name) for name in names]


def _is_hidden(name: str) -> bool:
    """Return whether `name` is metadata of an operating system, or a spreadsheet's lock file."""
    return name not in (".", "..") and name.startswith((".", "~$", "__MACOSX"))
