"""The collection as thumbnails. A click on one makes it the query."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tmviewer.gui.search.image_source import ImageSource
from tmviewer.gui.session import Mark, RowFilter, Session
from tmviewer.gui.thumbnails.grid import ThumbnailGrid
from tmviewer.gui.thumbnails.tile import Tile
from tmviewer.gui.widgets.labels import ElidedLabel, format_count
from tmviewer.gui.widgets.layouts import create_column
from tmviewer.index.catalogue import Catalogue
from tmviewer.register.filters import Filters
from tmviewer.runtime.arrays import IntArray


@dataclass(frozen=True)
class _Listing:
    """The filings that pass the filters. Without filters, includes the files not yet indexed."""

    catalogue: Catalogue
    rows: IntArray | None = None
    """Those that match the filters, then those that only lack a field."""
    filter_counts: str = ""

    def __len__(self) -> int:
        total_count = len(self.catalogue) + self.catalogue.pending_count
        return total_count if self.rows is None else len(self.rows)

    def get_tile(self, index: int) -> Tile:
        catalogue = self.catalogue
        row = index if self.rows is None else int(self.rows[index])
        if row >= len(catalogue):
            return Tile(
                "", catalogue.pending_names[row - len(catalogue)], notes=("Not indexed yet",)
            )
        sha256 = catalogue.get_sha256(row)
        return Tile(sha256, catalogue.names[row], is_word_only=not sha256)

    def find_tile_index(self, mark: Mark) -> int:
        row = self.catalogue.find_row(mark.name)
        if row is None or self.catalogue.get_sha256(row) != mark.sha256:
            return -1
        if self.rows is None:
            return row
        return int(next(iter(np.flatnonzero(self.rows == row)), -1))


class CollectionPane(QWidget):
    file_chosen = Signal(ImageSource)
    """Emitted for a file that is not indexed yet, which can still be used as the query."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._worker = session.create_worker(self)
        self._listing = _Listing(session.catalogue)
        self.grid = ThumbnailGrid(session, "Collection", "Looking for images…", side=88)
        self.grid.current_changed.connect(self._on_tile_selected)
        self.grid.activated.connect(self._on_tile_selected)
        self.summary = ElidedLabel(muted=True)
        self.setLayout(create_column(self.grid, self.summary, stretch=self.grid))
        session.catalogue_changed.connect(lambda: self._update_listing(keep_position=True))
        session.filters_changed.connect(lambda: self._update_listing(keep_position=False))
        session.browse_filter_changed.connect(lambda: self._update_listing(keep_position=False))
        session.mark_changed.connect(lambda: self._sync_selection(scroll_to=True))
        session.indexed.connect(self._update_empty_text)
        self._update_listing(keep_position=False)

    def _update_listing(self, *, keep_position: bool) -> None:
        session = self._session
        catalogue, filters, browse_filter = (
            session.catalogue,
            session.filters,
            session.browse_filter,
        )
        if filters or browse_filter:
            self._worker.submit_task(
                lambda _: _filter_catalogue(catalogue, filters, browse_filter),
                lambda listing: self._show_listing(listing, keep_position=keep_position),
            )
        else:
            self._worker.cancel_tasks()
            self._show_listing(_Listing(catalogue), keep_position=keep_position)

    def _show_listing(self, listing: _Listing, *, keep_position: bool) -> None:
        self._listing = listing
        self.grid.set_tiles(len(listing), listing.get_tile, keep_position=keep_position)
        self._sync_selection(scroll_to=not keep_position)
        filing_count, pending_count = len(listing.catalogue), listing.catalogue.pending_count
        if listing.rows is not None:
            self.grid.set_empty_text(
                "No filing has this wording. The button beside it offers near spellings."
                if self._session.browse_filter
                else "No filing passes the filters."
            )
            self.summary.setText(
                listing.filter_counts
                or f"{len(listing):,} of {format_count(filing_count, 'filing')}"
            )
        else:
            pending_text = f", {pending_count:,} still to index" if pending_count else ""
            self.summary.setText(format_count(filing_count, "filing") + pending_text)

    def _update_empty_text(self) -> None:
        if self._listing.rows is None:
            self.grid.set_empty_text(
                "No images were found here. Add some and press F5, import the particulars of word "
                "marks, or open another folder."
            )

    def _sync_selection(self, *, scroll_to: bool) -> None:
        mark = self._session.query
        index = self._listing.find_tile_index(mark) if mark else -1
        if index != self.grid.current_index:
            self.grid.set_current_index(index, scroll_to=scroll_to, notify=False)

    def _on_tile_selected(self, index: int) -> None:
        tile = self.grid.get_tile(index)
        if not (tile.sha256 or tile.is_word_only):
            self.file_chosen.emit(
                ImageSource(tile.name, partial(self._session.collection.read_filing, tile.name))
            )
        elif Mark(tile.sha256, tile.name) != self._session.query:
            self._session.select_filing(tile.name, tile.sha256)


def _filter_catalogue(
    catalogue: Catalogue, filters: Filters, browse_filter: RowFilter | None
) -> _Listing:
    result = filters.apply_filters(catalogue.register)
    rows = np.flatnonzero(result.allowed & (browse_filter(catalogue) if browse_filter else True))
    rows = rows[np.argsort(~result.matching_rows[rows], kind="stable")]
    return _Listing(catalogue, rows, result.format_counts(rows) if filters else "")
