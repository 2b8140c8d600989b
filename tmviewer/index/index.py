"""The index: the file table and the feature store. It can always be rebuilt from the images."""

import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np

from tmviewer.index.base_features import SUMMARIES, SUMMARY_DTYPE, THUMBNAILS, list_mark_extractors
from tmviewer.index.catalogue import ImageList, KeyColumn, get_image_keys, to_text_variant_keys
from tmviewer.index.feature_store import FeatureStore
from tmviewer.index.file_table import FileColumns, FileTable
from tmviewer.measures.features import Extractor, compute_mark_key
from tmviewer.runtime.arrays import BoolArray, RecordArray
from tmviewer.storage.database import Database, run_script, translate_storage_errors
from tmviewer.storage.record_log import MISSING_SLOT, CorruptIndexError, KeyArray

# Increment this when index.sql changes. The files are then hashed again, and features are kept.
FILE_TABLE_VERSION = 1
# The other file tables, and what tmviewer 1 stored in the index directory.
_STALE_PATTERNS = ("files-*", "marks-*", "concepts", "register.npz")


def open_index(root: Path) -> Index:
    """Open the index in `root`. A file table that is absent or corrupt is replaced by a new one."""
    prefix = f"files-{FILE_TABLE_VERSION}-"
    directories = root.glob(f"{prefix}[0-9][0-9][0-9][0-9]")
    generation = max((int(directory.name[-4:]) for directory in directories), default=1)
    try:
        return Index(root / f"{prefix}{generation:04}")
    except CorruptIndexError:
        return Index(root / f"{prefix}{generation + 1:04}")


class Index:
    def __init__(self, directory: Path) -> None:
        """`directory` holds the file table. The feature store is in its parent."""
        self.directory = directory
        self.features = FeatureStore(directory.parent)
        self._database = Database(directory / "files.sqlite", self._mark_corrupt)
        self.files = FileTable(self._database)
        self._cached_images: tuple[FileColumns, ImageList] | None = None
        try:
            self._initialize_storage()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._database.close()
        self.features.close()

    @property
    def is_usable(self) -> bool:
        """False once any process has found the file table corrupt, or it was deleted."""
        return self.directory.is_dir() and not (self.directory / "damaged").exists()

    def list_images(self) -> ImageList:
        """Return the indexed files: the same object for as long as they are unchanged."""
        columns = self.files.load_columns()
        is_indexed = self.has_all_features(columns.keys)
        cached_columns, cached = self._cached_images or (None, None)
        if cached and cached_columns is columns and np.array_equal(cached.is_indexed, is_indexed):
            return cached
        is_complete = bool(is_indexed.all())
        digests = columns.digests if is_complete else columns.digests[is_indexed]
        keys = columns.keys if is_complete else get_image_keys(digests)
        summaries = self.load_summaries(keys)
        images = ImageList(
            columns.names if is_complete else columns.names[is_indexed],
            digests,
            keys,
            summaries["confidence"],
            summaries["vienna"],
            columns.names[~is_indexed],
            columns.unreadable_count,
            columns.names,
            is_indexed,
        )
        self._cached_images = columns, images
        return images

    def has_all_features(self, keys: KeyColumn, *, corrected: bool = False) -> BoolArray:
        """Return whether each of `keys`, of images or of `corrected` marks, is fully indexed."""
        is_complete = np.ones(len(keys.values), bool)
        for extractor in list_mark_extractors(corrected=corrected):
            is_complete &= keys.find_slots(self.features.load_snapshot(extractor)) != MISSING_SLOT
        return is_complete

    def find_text_variant_keys(self, image_keys: KeyArray) -> KeyArray:
        """Return `image_keys`, each replaced by its text variant's key if that is fully indexed."""
        keys = to_text_variant_keys(image_keys)
        return np.where(self.has_all_features(KeyColumn(keys), corrected=True), keys, image_keys)

    def has_image(self, sha256: str) -> bool:
        """Return whether an image with the digest `sha256` was ever indexed here."""
        snapshot = self.features.load_snapshot(SUMMARIES)
        return snapshot.find_slot(compute_mark_key(sha256)) != MISSING_SLOT

    def find_record(self, extractor: Extractor, sha256: str) -> bytes | None:
        return self.features.find_record(extractor, compute_mark_key(sha256))

    def load_summaries(self, keys: KeyColumn) -> RecordArray:
        """Return the `SUMMARY_DTYPE` record of each of `keys`, which must all be indexed."""
        snapshot = self.features.load_snapshot(SUMMARIES)
        return snapshot.get_array(SUMMARY_DTYPE)[keys.find_slots(snapshot)]

    def remove_stale_files(self) -> None:
        """Delete corrupt file tables, and whatever other versions of tmviewer stored."""
        self.features.remove_stale_versions()
        for pattern in _STALE_PATTERNS:
            for path in set(self.directory.parent.glob(pattern)) - {self.directory}:
                with suppress(OSError):
                    shutil.rmtree(path) if path.is_dir() else path.unlink()

    def _initialize_storage(self) -> None:
        with translate_storage_errors(self.directory):
            self.directory.mkdir(0o700, parents=True, exist_ok=True)
        if not self.is_usable:
            raise self._mark_corrupt()
        self._database.check_integrity()
        if not self._database.has_table("revisions"):
            with self._database.begin_write() as db:
                run_script(db, Path(__file__).with_suffix(".sql").read_text("utf-8"))
        # Corrupt records are dropped here, so that the next refresh extracts them again.
        # Thumbnails are most of the index, and are verified when they are read.
        for extractor in list_mark_extractors():
            if extractor is not THUMBNAILS:
                self.features.load_snapshot(extractor).verify_records()

    def _mark_corrupt(self) -> CorruptIndexError:
        with suppress(OSError):
            (self.directory / "damaged").touch()
        return CorruptIndexError()
