"""Access to the images and decompositions of a collection, by SHA-256."""

__lazy_modules__ = ["tmviewer.decomposition.record"]

import hashlib
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tmviewer.decomposition.model import Decomposition
from tmviewer.decomposition.record import unpack_decomposition
from tmviewer.imaging.formats import read_file
from tmviewer.imaging.loading import read_picture
from tmviewer.imaging.picture import WORKING_SIDE_PX, Picture
from tmviewer.imaging.thumbnail import decode_thumbnail, encode_thumbnail
from tmviewer.index.base_features import DECOMPOSITIONS, THUMBNAILS
from tmviewer.index.decoder import read_picture_isolated
from tmviewer.index.index import Index, open_index
from tmviewer.measures.features import Extractor, MarkData, compute_mark_key
from tmviewer.measures.wording.extractor import TEXT_LINES
from tmviewer.runtime.errors import UnreadableImageError, UserError
from tmviewer.storage.database import ReadOnlyError
from tmviewer.storage.record_log import CorruptIndexError
from tmviewer.workspace import corrections
from tmviewer.workspace.paths import ImageRoots, Workspace
from tmviewer.workspace.work_file import WorkFile


class UnknownMarkError(UserError):
    """The mark is neither in the collection nor stored in its workspace."""

    def __init__(self) -> None:
        super().__init__("The mark is no longer in the collection.")


class ImageStore:
    """An image directory with its work file and index. Thread-safe."""

    def __init__(self, directory: Path, workspace: Workspace) -> None:
        self.directory = directory
        self.workspace = workspace
        self.roots = ImageRoots(directory, workspace.imported_directory)
        self.work = WorkFile(workspace.work_path)
        self.temporary_index: TemporaryDirectory[str] | None = None
        """Holds the index if the workspace is read-only and has no usable one."""
        try:
            self.index = self._open_index()
        except BaseException:
            self.work.close()
            raise

    def close(self) -> None:
        self.work.close()
        self.index.close()
        if self.temporary_index:
            self.temporary_index.cleanup()

    def reopen_index(self) -> None:
        """Replace an index whose file table is corrupt or was deleted."""
        unusable_index, self.index = self.index, self._open_index()
        unusable_index.close()

    @property
    def is_text_aware(self) -> bool:
        """Whether OCR is enabled, so that decompositions take the recognised text into account."""
        return bool(self.work.get_setting(TEXT_LINES.model.name))

    def find_detected_record(self, extractor: Extractor, sha256: str) -> bytes | None:
        """Return the record of the uncorrected image `sha256`, or of its text variant."""
        keys = np.array([compute_mark_key(sha256)], np.uint64)
        if extractor.follows_corrections and self.is_text_aware:
            keys = self.index.find_text_variant_keys(keys)
        return self.index.features.find_record(extractor, int(keys[0]))

    def read_filing(self, name: str) -> bytes:
        """Return the current contents of the file `name`. Also raises `OSError`."""
        return read_file(self.roots.locate_file(self.index.files.get_path(name)))

    def load_image_data(self, sha256: str) -> bytes | None:
        """Return the image file `sha256`, or None if it is unreachable or was replaced."""
        images = self.index.list_images()
        for name in images.names[images.find_rows(sha256)]:
            with suppress(OSError, UnreadableImageError):
                data = self.read_filing(name)
                if hashlib.sha256(data).hexdigest() == sha256:
                    return data
        return self.work.load_image(sha256)

    def load_picture(self, sha256: str, side: int = WORKING_SIDE_PX) -> Picture:
        """Return the mark's picture, or its thumbnail if the file is unreachable."""
        if data := self.load_image_data(sha256):
            return read_picture(data, side)
        if thumbnail_data := self.index.find_record(THUMBNAILS, sha256):
            return decode_thumbnail(thumbnail_data)
        raise UnknownMarkError

    def load_thumbnail(self, sha256: str) -> bytes:
        """Return the mark's thumbnail as JPEG data."""
        with suppress(CorruptIndexError):
            if stored := self.index.find_record(THUMBNAILS, sha256):
                return stored
        return encode_thumbnail(self.load_picture(sha256))

    def load_decomposition(self, sha256: str, corrected: bool = True) -> Decomposition:
        if corrected and (correction := corrections.load_correction(self.work, sha256)):
            return correction
        if record := self.find_detected_record(DECOMPOSITIONS, sha256):
            return unpack_decomposition(record)
        if data := self.work.load_image(sha256):
            return self.analyse_image(data).decomposition
        raise UnknownMarkError

    def analyse_image(self, data: bytes) -> MarkData:
        """Return the lazy analysis of `data`. An unknown image is decoded in a subprocess."""
        is_known = self.index.has_image(hashlib.sha256(data).hexdigest())
        return MarkData(partial(read_picture if is_known else read_picture_isolated, data))

    def _open_index(self) -> Index:
        try:
            return open_index(self.workspace.index_directory)
        except ReadOnlyError:
            if not self.temporary_index:
                self.temporary_index = TemporaryDirectory(ignore_cleanup_errors=True)
            return open_index(Path(self.temporary_index.name))
