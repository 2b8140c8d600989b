"""Background loading and caching of the visible thumbnails."""

from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from time import monotonic

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from tmviewer.gui.session import Session
from tmviewer.gui.thumbnails.tile import Tile
from tmviewer.gui.worker import Worker
from tmviewer.imaging.picture import Picture
from tmviewer.imaging.thumbnail import decode_thumbnail
from tmviewer.index.decoder import read_picture_isolated
from tmviewer.rendering.images import to_image
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import Job

# Images cached in addition to two full viewports: about 100 MB.
EXTRA_CAPACITY = 300
# Images read within this time are displayed together, then the visible tiles are requested again.
BATCH_SECONDS = 0.04


class ThumbnailCache(QObject):
    """Shared by all grids through `Session.get_shared`."""

    loaded = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._collection = session.collection
        self._mark_cache = _ImageCache(
            session.create_worker(self), self._read_thumbnail, self.loaded.emit
        )
        self._file_cache = _ImageCache(
            session.create_worker(self), self._read_preview, self.loaded.emit
        )
        session.indexed.connect(self._invalidate_stale_images)

    def request_images(self, tiles: list[Tile]) -> list[QImage | None]:
        """Return the cached image or None per tile; emit `loaded` when more are ready."""
        self._mark_cache.request_keys([tile.sha256 for tile in tiles if tile.sha256])
        self._file_cache.request_keys(
            [
                tile.name
                for tile in tiles
                if not (tile.sha256 or tile.is_word_only) and tile.image is None
            ]
        )
        return [self._get_cached_image(tile) for tile in tiles]

    def _get_cached_image(self, tile: Tile) -> QImage | None:
        if tile.image is not None:
            return tile.image
        return self._mark_cache.images.get(tile.sha256, self._file_cache.images.get(tile.name))

    def _read_thumbnail(self, sha256: str) -> Picture:
        return decode_thumbnail(self._collection.load_thumbnail(sha256))

    def _read_preview(self, name: str) -> Picture:
        """Read the picture of the file `name`, which is not indexed yet."""
        return read_picture_isolated(self._collection.read_filing(name))

    def _invalidate_stale_images(self) -> None:
        """Drop the previews and failed reads, because the files may have changed."""
        self._file_cache.images.clear()
        for mark in [mark for mark, image in self._mark_cache.images.items() if image.isNull()]:
            del self._mark_cache.images[mark]
        self.loaded.emit()


class _ImageCache:
    """An LRU cache of the images from one source. A failed read is cached as a null image."""

    def __init__(
        self, worker: Worker, read: Callable[[str], Picture], on_loaded: Callable[[], object]
    ) -> None:
        self.images: OrderedDict[str, QImage] = OrderedDict()
        self._capacity = EXTRA_CAPACITY
        self._worker, self._read, self._on_loaded = worker, read, on_loaded

    def request_keys(self, keys: list[str]) -> None:
        self._capacity = max(self._capacity, EXTRA_CAPACITY + 2 * len(keys))
        missing = []
        for key in dict.fromkeys(keys):
            if key in self.images:
                self.images.move_to_end(key)
            else:
                missing.append(key)
        if missing and not self._worker.busy:
            self._worker.submit_task(partial(self._read_batch, missing), self._store_images)

    def _read_batch(self, keys: list[str], _: Job) -> dict[str, QImage]:
        images = {}
        deadline = monotonic() + BATCH_SECONDS
        for key in keys:
            try:
                # Qt's decoder holds the GIL while it connects signals, which can deadlock with the
                # GUI thread.
                images[key] = to_image(self._read(key))
            except OSError, UserError:
                images[key] = QImage()
            if monotonic() > deadline:
                break
        return images

    def _store_images(self, images: dict[str, QImage]) -> None:
        self.images.update(images)
        while len(self.images) > self._capacity:
            self.images.popitem(last=False)
        self._on_loaded()
