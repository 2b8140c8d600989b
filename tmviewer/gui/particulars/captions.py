"""Caption thumbnails with the filing's number and name instead of the file name."""

from collections import deque
from dataclasses import replace
from pathlib import PurePosixPath

from PySide6.QtCore import QObject, QTimer

from tmviewer.examination.application import load_hit_particulars
from tmviewer.gui.session import Session
from tmviewer.gui.thumbnails.grid import ThumbnailGrid
from tmviewer.gui.thumbnails.tile import Tile
from tmviewer.register.fields import Particulars
from tmviewer.runtime.job import Job

# Many screens of tiles. Above this, the cache is cleared and the visible tiles are reloaded.
MAX_CACHED_FILINGS = 20_000
# More than one screen of tiles. Older requests are for tiles that have scrolled out of view.
MAX_PENDING_FILINGS = 2_000
MAX_FILINGS_PER_TILE = 50

_FilingKey = tuple[str, str]
"""(name, SHA-256)."""


class CaptionLoader(QObject):
    """Lazily loads, in a worker, the particulars of the tiles that `grid` displays."""

    def __init__(self, session: Session, grid: ThumbnailGrid) -> None:
        super().__init__(grid)
        self._session, self._grid, self._worker = session, grid, session.create_worker(self)
        self._revision = session.catalogue.register.revision
        self._cache: dict[_FilingKey, list[Particulars]] = {}
        self._pending_filings: deque[_FilingKey] = deque(maxlen=MAX_PENDING_FILINGS)
        self._load_timer = QTimer(self, singleShot=True, interval=0)
        self._load_timer.timeout.connect(self._load_pending)
        grid.decorators.insert(0, self._add_caption)  # The others may read `Tile.records`.
        session.catalogue_changed.connect(self._on_catalogue_changed)
        session.indexed.connect(self._clear_cache)

    def _add_caption(self, tile: Tile) -> Tile:
        keys = tile.filing_keys[:MAX_FILINGS_PER_TILE] if tile.sha256 or tile.is_word_only else []
        if missing_keys := [key for key in keys if key not in self._cache]:
            self._pending_filings.extend(missing_keys)
            self._load_timer.start()
            return tile
        rows = [row for key in keys for row in self._cache[key]]
        if not rows:
            return tile
        numbers = ", ".join(row.number for row in rows if row.number)
        caption = f"{numbers or PurePosixPath(tile.name).stem} {rows[0].name}"
        owners = (f"Owner: {row.owner}" for row in rows if row.owner)
        return replace(
            tile,
            caption=" ".join(caption.split()),
            notes=(*tile.notes, *owners),
            wording=rows[0].name,
            records=tuple(rows),
        )

    def _load_pending(self) -> None:
        if self._worker.busy or not self._pending_filings:
            return
        collection, catalogue = self._session.collection, self._session.catalogue
        pending_filings = set(self._pending_filings)
        self._pending_filings.clear()

        def load_particulars(_: Job) -> dict[_FilingKey, list[Particulars]]:
            return {
                filing: load_hit_particulars(collection, *filing, catalogue)
                for filing in pending_filings
            }

        self._worker.submit_task(load_particulars, self._on_loaded)

    def _on_loaded(self, loaded_particulars: dict[_FilingKey, list[Particulars]]) -> None:
        if len(self._cache) > MAX_CACHED_FILINGS:
            self._cache = {}
        self._cache |= loaded_particulars
        if any(self._cache.values()):
            self._grid.refresh_tiles()
        self._load_pending()

    def _on_catalogue_changed(self) -> None:
        if (revision := self._session.catalogue.register.revision) != self._revision:
            self._revision = revision
            self._clear_cache()

    def _clear_cache(self) -> None:
        self._worker.cancel_tasks()
        self._cache = {}
        self._grid.refresh_tiles()
