"""The top results as a sortable table: another view of the results grid and its selection."""

import math
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    Qt,
    Signal,
)
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QTableView

from tmviewer.gui.session import Session
from tmviewer.gui.thumbnails.cache import ThumbnailCache
from tmviewer.gui.thumbnails.grid import ThumbnailGrid
from tmviewer.gui.thumbnails.painting import TilePainter
from tmviewer.gui.thumbnails.ranked import RankedTiles
from tmviewer.gui.thumbnails.tile import Tile
from tmviewer.gui.widgets.labels import escape_tooltip
from tmviewer.register.fields import Field, Particulars
from tmviewer.register.values import fold_text
from tmviewer.runtime.arrays import IntArray
from tmviewer.runtime.job import Job

# Sorting a whole register by owner would bury the similar marks.
MAX_ROW_COUNT = 200
ROW_HEIGHT_PX = 48
# The title and the width in pixels of each column.
COLUMNS = {
    "Rank": 46,
    "Mark": 64,
    "Number": 96,
    "Wording": 90,
    "Score": 60,
    "Classes": 64,
    "Labels": 86,
    "Owner": 130,
    "Status": 90,
    "Filed": 86,
}
_TITLES = list(COLUMNS)
_FIELDS = {
    "Number": Field.NUMBER,
    "Wording": Field.NAME,
    "Classes": Field.NICE,
    "Owner": Field.OWNER,
    "Status": Field.STATUS,
    "Filed": Field.FILED,
}
_ROOT = QModelIndex()
type _Index = QModelIndex | QPersistentModelIndex


def _format_cell(title: str, tile: Tile, records: Sequence[Particulars]) -> str:
    if field := _FIELDS.get(title):
        text = ", ".join(dict.fromkeys(filter(None, (getattr(each, field) for each in records))))
        return text or (tile.name if field is Field.NUMBER else "")
    texts = {
        "Rank": str(tile.rank),
        "Score": f"{tile.score:.2f}\n{tile.band}".strip(),
        "Labels": ", ".join([*(badge.text.lower() for badge in tile.badges), *tile.tags]),
    }
    return texts.get(title, "")


class _ResultsModel(QAbstractTableModel):
    def __init__(self, parent: QTableView, grid: ThumbnailGrid) -> None:
        super().__init__(parent)
        self._grid, self._row_count = grid, 0

    def update_row_count(self) -> None:
        if (row_count := min(self._grid.count, MAX_ROW_COUNT)) != self._row_count:
            self.beginResetModel()
            self._row_count = row_count
            self.endResetModel()

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return self._row_count

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(COLUMNS)

    def data(self, index: _Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            tile = self._grid.get_tile(index.row())
            return _format_cell(_TITLES[index.column()], tile, tile.records)
        if role == Qt.ItemDataRole.ToolTipRole:
            return escape_tooltip(self._grid.get_tile(index.row()).description)
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        is_title = orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return _TITLES[section] if is_title else None


class _ThumbnailDelegate(QStyledItemDelegate):
    def __init__(self, parent: QTableView, grid: ThumbnailGrid, cache: ThumbnailCache) -> None:
        super().__init__(parent)
        self._grid, self._cache = grid, cache

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        super().paint(painter, option, index)
        tile = self._grid.get_tile(index.row())
        (image,) = self._cache.request_images([tile])
        painter.save()
        frame = option.rect.adjusted(2, 2, -2, -2)
        TilePainter(painter, option.palette).paint_picture(frame, image, tile)
        painter.restore()


class _CondensingDelegate(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        text_width = option.fontMetrics.horizontalAdvance(index.data()) + 10
        scale, stretched = min(1, option.rect.width() / text_width), QStyleOptionViewItem(option)
        stretched.rect = QRect(0, 0, math.ceil(option.rect.width() / scale), option.rect.height())
        painter.save()
        painter.translate(option.rect.topLeft())
        painter.scale(scale, 1)
        super().paint(painter, stretched, index)
        painter.restore()


class ResultsTable(QTableView):
    sorted = Signal()
    """Emitted when `get_sorted_tiles` has another order."""

    def __init__(self, session: Session, grid: ThumbnailGrid) -> None:
        super().__init__(showGrid=False)
        self._grid, self._worker = grid, session.create_worker(self)
        self._model = _ResultsModel(self, grid)
        self._tiles: RankedTiles | None = None
        self._order: IntArray | None = None
        self._is_syncing = False
        cache = session.get_shared(ThumbnailCache)
        self.setModel(self._model)
        self.setAccessibleName(f"The first {MAX_ROW_COUNT} results")
        self.setItemDelegateForColumn(_TITLES.index("Mark"), _ThumbnailDelegate(self, grid, cache))
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        # A number that is wider than its column is condensed, never elided.
        self.setItemDelegateForColumn(_TITLES.index("Number"), _CondensingDelegate(self))
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(ROW_HEIGHT_PX)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setHighlightSections(False)
        header.setStretchLastSection(True)
        header.setSectionsMovable(True)
        header.setSortIndicatorShown(True)
        header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self._sort_tiles)
        for index, width in enumerate(COLUMNS.values()):
            self.setColumnWidth(index, width)
        self.selectionModel().selectionChanged.connect(self._copy_selection_to_grid)
        self.activated.connect(lambda index: grid.activated.emit(index.row()))
        cache.loaded.connect(self.viewport().update)
        grid.tiles_changed.connect(self._refresh_rows)
        grid.selection_changed.connect(self._copy_selection_from_grid)

    def set_tiles(self, tiles: RankedTiles | None) -> None:
        """Begin to sort the results `tiles` by the chosen column."""
        self._tiles, self._order = tiles, None
        self._sort_tiles()

    def get_sorted_tiles(self, tiles: RankedTiles) -> RankedTiles:
        order = np.arange(min(len(tiles), MAX_ROW_COUNT)) if self._order is None else self._order
        return tiles.select_groups(order)

    def _sort_tiles(self) -> None:
        header, tiles = self.horizontalHeader(), self._tiles
        title = _TITLES[header.sortIndicatorSection()]
        is_descending = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        if title in ("Mark", "Labels"):  # These have no order.
            header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
            return
        self._worker.cancel_tasks()
        if tiles is not None and (title != "Rank" or is_descending or self._order is not None):
            self._worker.submit_task(
                partial(_compute_order, tiles, title, is_descending), self._set_order
            )

    def _set_order(self, order: IntArray) -> None:
        self._order = order
        self.sorted.emit()

    def _refresh_rows(self) -> None:
        scroll_position, self._is_syncing = self.verticalScrollBar().value(), True
        self._model.update_row_count()
        self._is_syncing = False
        self.verticalScrollBar().setValue(scroll_position)
        self.viewport().update()

    def _copy_selection_to_grid(self) -> None:
        if not self._is_syncing:
            rows = [index.row() for index in self.selectionModel().selectedRows()]
            current_row = self.currentIndex().row()
            self._is_syncing = True
            self._grid.set_selected_indices(
                rows, current_row if current_row in rows else max(rows, default=-1)
            )
            self._is_syncing = False

    def _copy_selection_from_grid(self) -> None:
        if self._is_syncing:
            return
        selection, flags = QItemSelection(), QItemSelectionModel.SelectionFlag
        for row in self._grid.get_selected_indices()[:MAX_ROW_COUNT]:
            selection.select(self._model.index(row, 0), self._model.index(row, 0))
        self._is_syncing = True
        current_index = self._model.index(self._grid.current_index, 0)
        self.selectionModel().setCurrentIndex(current_index, flags.NoUpdate)
        self.selectionModel().select(selection, flags.ClearAndSelect | flags.Rows)
        self._is_syncing = False


def _compute_order(tiles: RankedTiles, title: str, is_descending: bool, _: Job) -> IntArray:
    """Return the indices of the first `MAX_ROW_COUNT` of `tiles`, sorted by the column `title`."""
    catalogue = tiles.ranking.catalogue

    def get_sort_key(index: int) -> Any:
        tile = tiles.get_tile(index)
        if title not in _FIELDS:
            return tile.score if title == "Score" else index
        text = _format_cell(title, tile, catalogue.get_particulars(tile.name, tile.sha256))
        # Numbers sort by value, and empty cells come last in both directions.
        return bool(text) == is_descending, re.sub(
            r"\d+", lambda m: m[0].zfill(20), fold_text(text)
        )

    indices = range(min(len(tiles), MAX_ROW_COUNT))
    return np.array(sorted(indices, key=get_sort_key, reverse=is_descending), np.int64)
