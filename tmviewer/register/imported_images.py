"""Storage of the images that come with imported records.

The image directory is never written to, so an image from elsewhere is copied into the workspace.
The collection lists it under `IMPORTED_PREFIX`.
"""

import hashlib
import re
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from tmviewer.imaging.formats import has_image_suffix
from tmviewer.register.joining import join_particulars
from tmviewer.register.readers.records import AttachedImage
from tmviewer.register.readers.sources import InputFile, name_errors
from tmviewer.storage.database import translate_storage_errors
from tmviewer.workspace.paths import IMPORTED_PREFIX, ImageRoots, resolve_path


class ImageImporter:
    """Stages the images of one import. Use it only while holding the work file's write lock."""

    def __init__(self, roots: ImageRoots, find_names: Callable[[str], list[str]]) -> None:
        """`find_names` returns the names of the collection's files that have a SHA-256."""
        self.staged_names: set[str] = set()
        self._roots, self._find_names = roots, find_names
        # Hidden, so that the indexer does not list it.
        self._staging_directory = roots.imported_directory / ".staging"

    def find_collection_name(self, image: AttachedImage) -> str | None:
        """Return the name of `image` in the collection, if it lies in the image directory."""
        if not (isinstance(image, InputFile) and image.disk_path):
            return None
        path = resolve_path(image.container.path) / image.name
        if not path.is_relative_to(self._roots.directory):
            return None
        parts = path.relative_to(self._roots.directory).parts
        return None if any(part.startswith(".") for part in parts) else "/".join(parts)

    def add_image(self, image: AttachedImage, key: str, number: str, file: str) -> str:
        """Return the name that `image` has in the collection, staging a copy if necessary."""
        if name := self.find_collection_name(image):
            return name
        with name_errors(image.name):
            data = image.read_bytes()
        copies = self._find_names(hashlib.sha256(data).hexdigest())
        if pairs := join_particulars(copies, [number], [file]):
            return copies[pairs[0][0]]
        stem = re.sub(r"[^A-Za-z0-9]+", "-", number or PurePosixPath(image.name).stem).strip("-")
        # The content decides how a file is decoded; the suffix only gets it listed.
        suffix = PurePosixPath(image.name).suffix if has_image_suffix(image.name) else ".png"
        digest = hashlib.sha256(key.encode() + data).hexdigest()
        file_name = f"{stem[:60]}_{digest[:8]}{suffix.lower()}"
        with translate_storage_errors(self._staging_directory):
            self._roots.imported_directory.mkdir(0o700, exist_ok=True)
            self._staging_directory.mkdir(exist_ok=True)
            (self._staging_directory / file_name).write_bytes(data)
        self.staged_names.add(IMPORTED_PREFIX + file_name)
        return IMPORTED_PREFIX + file_name

    def publish_staged(self) -> list[str]:
        """Move the staged images into the collection, and return the names that are new."""
        new_names = []
        with translate_storage_errors(self._staging_directory):
            for name in self.staged_names:
                path = self._roots.locate_file(name)
                if not path.exists():
                    new_names.append(name)
                (self._staging_directory / path.name).replace(path)
        return new_names

    def discard_staged(self) -> None:
        """Delete the staged images, including those of an import that was killed."""
        shutil.rmtree(self._staging_directory, ignore_errors=True)

    def delete_images(self, names: Iterable[str]) -> None:
        for name in names:
            with suppress(OSError):
                (self._roots.imported_directory / Path(name).name).unlink()
