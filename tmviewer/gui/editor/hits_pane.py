"""The open mark's nearest hits, updated after each edit."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from tmviewer.gui.editor.controller import Editor
from tmviewer.gui.editor.duplicates import DuplicatesButton
from tmviewer.gui.session import Mark, Session
from tmviewer.gui.theme import SUCCESS_COLOUR
from tmviewer.gui.thumbnails.grid import ThumbnailGrid
from tmviewer.gui.thumbnails.ranked import RankedTiles
from tmviewer.gui.thumbnails.tile import Badge, Tile
from tmviewer.gui.widgets.labels import Heading, Label
from tmviewer.gui.widgets.layouts import create_column, create_row
from tmviewer.runtime.job import Job
from tmviewer.search.query import QueryImage
from tmviewer.search.retrieval import rank_filings
from tmviewer.search.settings import SearchSettings

MAX_HITS = 24
# Rapid edits and briefly displayed marks do not trigger a search.
DEBOUNCE_MS = 150
_RANK_IMPROVED_BADGE = Badge("arrow-up-bold", SUCCESS_COLOUR, "Rose with the last edit")


class HitsPane(QWidget):
    def __init__(self, session: Session, editor: Editor) -> None:
        super().__init__()
        self._session, self._editor = session, editor
        self._last_search_key: object = None
        self._ranks: dict[str, int] = {}
        self._worker = session.create_worker(self)
        self._debounce_timer = QTimer(self, singleShot=True, interval=DEBOUNCE_MS)
        self._debounce_timer.timeout.connect(self._start_search)
        self.grid = ThumbnailGrid(session, "Nearest hits", side=84)
        self.grid.activated.connect(self._open_hit)
        self._busy_label = Label(muted=True)
        self.duplicates = DuplicatesButton(session, editor)
        heading = create_row(Heading("Nearest hits"), self._busy_label, None, self.duplicates)
        self.setLayout(create_column(heading, self.grid, stretch=self.grid))
        self._worker.busy_changed.connect(
            lambda busy: self._busy_label.setText("Searching…" * busy)
        )
        editor.opened.connect(self._clear_hits)
        for signal in (editor.changed, session.settings_changed, session.indexed):
            signal.connect(self._debounce_timer.start)

    def _clear_hits(self) -> None:
        self._worker.cancel_tasks()
        self._last_search_key = None
        self._show_tiles([])
        self.grid.set_empty_text("")

    def _start_search(self) -> None:
        target, decomposition = self._editor.target, self._editor.draft.decomposition
        search_key = target, decomposition, self._session.settings, len(self._session.catalogue)
        if target is None or search_key == self._last_search_key or not self.isVisible():
            return
        self._last_search_key = search_key
        query = target.query
        if self._editor.versions.applied and decomposition.figures:
            query = query.with_decomposition(decomposition)
        self._worker.submit_task(
            partial(self._find_nearest_tiles, query, self._session.settings),
            self._show_tiles,
            self._on_search_failed,
        )

    def _find_nearest_tiles(
        self, query: QueryImage, settings: SearchSettings, job: Job
    ) -> list[Tile]:
        shortlist_settings = replace(settings, exhaustive=False, corrections=True)
        ranked = RankedTiles(rank_filings(self._session.collection, query, shortlist_settings, job))
        tiles = [ranked.get_tile(index) for index in range(min(len(ranked), MAX_HITS + 1))]
        others = [tile for tile in tiles if tile.sha256 not in ("", query.sha256)]
        return [replace(tile, rank=rank) for rank, tile in enumerate(others[:MAX_HITS], 1)]

    def _show_tiles(self, tiles: list[Tile]) -> None:
        previous_ranks, self._ranks = (
            self._ranks,
            {tile.sha256: index for index, tile in enumerate(tiles)},
        )
        tiles = [
            replace(tile, badges=(_RANK_IMPROVED_BADGE,))
            if previous_ranks and index < previous_ranks.get(tile.sha256, MAX_HITS)
            else tile
            for index, tile in enumerate(tiles)
        ]
        self.grid.set_empty_text("No other marks are indexed.")
        self.grid.set_tiles(len(tiles), tiles.__getitem__)

    def _on_search_failed(self, error: Exception) -> None:
        self._show_tiles([])
        self.grid.set_empty_text(self._session.describe_error(error))

    def _open_hit(self, index: int) -> None:
        tile = self.grid.get_tile(index)
        self._session.select_mark(Mark(tile.sha256, tile.name))

    def showEvent(self, _: QShowEvent) -> None:
        self._debounce_timer.start()
