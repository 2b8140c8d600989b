"""A virtualized scrolling grid that requests only the visible tiles.

Qt's item views call into Python to lay out every row, which is too slow for a million rows.
"""

from collections.abc import Callable, Iterable
from math import inf
from time import monotonic

from PySide6.QtCore import QEvent, QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import (
    QAccessible,
    QAccessibleAnnouncementEvent,
    QContextMenuEvent,
    QHelpEvent,
    QImage,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QMenu, QToolTip

from tmviewer.evaluation.grades import Grade
from tmviewer.gui.session import Session
from tmviewer.gui.thumbnails.cache import ThumbnailCache
from tmviewer.gui.thumbnails.painting import (
    TilePainter,
    compute_cell_height,
    get_grade_button_rect,
)
from tmviewer.gui.thumbnails.selection import GridSelection
from tmviewer.gui.thumbnails.tile import Tile
from tmviewer.gui.widgets.labels import escape_tooltip
from tmviewer.gui.widgets.painting import paint_placeholder

Key = Qt.Key
TILE_SIDE_RANGE = (72, 260)
MARGIN = 3
# Painting is slow for new tiles and beside busy workers; a grid then paints this long at a time.
PAINT_BUDGET_SECONDS = 0.01
_GRADE_BY_KEY: dict[int, Grade] = {
    Key.Key_N: Grade.NOT_RELEVANT,
    Key.Key_Y: Grade.SIMILAR,
    **{Key.Key_0 + grade: grade for grade in Grade},
}


class ThumbnailGrid(QAbstractScrollArea):
    """Actions added with `addAction` form the context menu."""

    current_changed = Signal(int)
    selection_changed = Signal()
    activated = Signal(int)
    """Emitted on a double click or Enter."""
    judged = Signal(list, int)
    """Emitted with the tiles and the grade that a button or a key gave them."""
    side_changed = Signal(int)
    tiles_changed = Signal()

    def __init__(self, session: Session, name: str, empty_text: str = "", side: int = 110) -> None:
        super().__init__()
        self._session = session
        self.count = 0
        self.side = side
        self.decorators: list[Callable[[Tile], Tile]] = []
        """Applied to each displayed tile, without I/O. Call `refresh_tiles` when their data
        changes.
        """
        self.empty_text = empty_text
        self._tile_provider: Callable[[int], Tile] = [].__getitem__
        self._tiles: dict[int, Tile] = {}
        self._selection = GridSelection()
        self._hovered_index = -1
        self._painted_position = 0
        self._has_unpainted_tiles = False
        self._judging = False
        self._column_count, self._cell_size = 1, QSize(side, side)
        self._cache = session.get_shared(ThumbnailCache)
        self._indices_without_image: list[int] = []
        """Indices of the visible tiles that have no image."""
        self._cache.loaded.connect(self._on_images_loaded)
        self.setAccessibleName(name)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setMouseTracking(True)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def set_tiles(
        self, count: int, tile_provider: Callable[[int], Tile], *, keep_position: bool = False
    ) -> None:
        """Show `count` tiles. Reset the scroll position and selection unless `keep_position`."""
        self.count, self._tile_provider = count, tile_provider
        self._selection = self._selection.clip_to_count(count) if keep_position else GridSelection()
        self.refresh_tiles()
        self._update_layout()
        if not keep_position:
            self.verticalScrollBar().setValue(0)
        self.selection_changed.emit()

    def clear_tiles(self) -> None:
        self.set_tiles(0, self._tile_provider)

    def refresh_tiles(self) -> None:
        """Discard the cached tiles and repaint."""
        self._tiles.clear()
        self._has_unpainted_tiles = True
        self.viewport().update()
        self.tiles_changed.emit()

    def set_empty_text(self, text: str) -> None:
        self.empty_text = text
        self.viewport().update()

    def set_judging(self, judging: bool) -> None:
        """Show or hide the grade buttons on the tiles."""
        self._judging = judging
        self.viewport().update()

    def set_side(self, side: int) -> None:
        """Make the tiles about `side` pixels wide."""
        self.side = min(max(side, TILE_SIDE_RANGE[0]), TILE_SIDE_RANGE[1])
        self._update_layout()
        self.side_changed.emit(self.side)

    def get_tile(self, index: int) -> Tile:
        if index not in self._tiles:
            tile = self._tile_provider(index)
            for decorate in self.decorators:
                tile = decorate(tile)
            self._tiles[index] = tile
        return self._tiles[index]

    @property
    def current_index(self) -> int:
        """Index of the tile last clicked or navigated to, or -1."""
        return self._selection.current

    def set_current_index(self, index: int, *, scroll_to: bool = True, notify: bool = True) -> None:
        """Select the tile at `index`, or none if -1. Emit `current_changed` only if `notify`."""
        self._set_selection(GridSelection.from_index(index), scroll_to=scroll_to, notify=notify)

    def set_selected_indices(self, indices: Iterable[int], current_index: int) -> None:
        self._set_selection(GridSelection(current_index, current_index, frozenset(indices)))

    def get_selected_indices(self) -> list[int]:
        return sorted(self._selection.indices)

    def get_selected_tiles(self) -> list[Tile]:
        return [self.get_tile(index) for index in self.get_selected_indices()]

    def get_cell_rect(self, index: int) -> QRect:
        """Return the rectangle of the tile at `index`, in viewport coordinates."""
        row, column = divmod(index, self._column_count)
        top = MARGIN + row * self._cell_size.height() - self.verticalScrollBar().value()
        return QRect(QPoint(MARGIN + column * self._cell_size.width(), top), self._cell_size)

    def get_index_at(self, position: QPoint) -> int:
        column = (position.x() - MARGIN) // self._cell_size.width()
        row = (position.y() - MARGIN + self.verticalScrollBar().value()) // self._cell_size.height()
        index = row * self._column_count + column
        return index if 0 <= column < self._column_count and 0 <= index < self.count else -1

    def get_visible_indices(self) -> range:
        top, height = self.verticalScrollBar().value(), self._cell_size.height()
        last_row = (top + self.viewport().height()) // height
        return range(
            top // height * self._column_count, min(self.count, (last_row + 1) * self._column_count)
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        self._tiles = {index: self.get_tile(index) for index in self.get_visible_indices()}
        images = dict(
            zip(self._tiles, self._cache.request_images([*self._tiles.values()]), strict=True)
        )
        self._indices_without_image = [
            index for index, image in images.items() if image is None or image.isNull()
        ]
        cells = {index: self.get_cell_rect(index) for index in self._tiles}
        region = event.region()
        # A late tile keeps its old pixels until the next frame, which would tear while scrolling.
        position = self.verticalScrollBar().value()
        is_slow = self._session.is_busy or self._has_unpainted_tiles
        has_budget = is_slow and position == self._painted_position
        deadline = monotonic() + (PAINT_BUDGET_SECONDS if has_budget else inf)
        self._painted_position, self._has_unpainted_tiles = position, False
        with QPainter(self.viewport()) as painter:
            tile_painter = TilePainter(painter, self.palette())
            for index, cell in cells.items():
                if not region.intersects(cell):
                    continue
                if monotonic() > deadline:
                    self._has_unpainted_tiles = True
                    self.viewport().update(cell)
                else:
                    painter.fillRect(cell, self.palette().base())
                    self._paint_cell(tile_painter, index, cell, images[index])
                region -= cell
            painter.setClipRegion(region)
            paint_placeholder(painter, self.viewport(), "" if self.count else self.empty_text)

    def _paint_cell(
        self, painter: TilePainter, index: int, cell: QRect, image: QImage | None
    ) -> None:
        is_hovered, is_current = index == self._hovered_index, index == self.current_index
        painter.paint_highlight(
            cell,
            selected=index in self._selection.indices,
            focused=is_current and self.hasFocus(),
            hovered=is_hovered,
        )
        show_buttons = self._judging and (is_hovered or is_current)
        painter.paint_tile(cell, self._tiles[index], image, show_buttons=show_buttons)

    def resizeEvent(self, _: QResizeEvent) -> None:
        self._update_layout()

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self._set_hovered_index(-1)
        elif isinstance(event, QHelpEvent) and (index := self.get_index_at(event.pos())) >= 0:
            text = escape_tooltip(self.get_tile(index).description)
            QToolTip.showText(event.globalPos(), text, self.viewport(), self.get_cell_rect(index))
            return True
        return super().viewportEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if Qt.KeyboardModifier.ControlModifier in event.modifiers():
            self.set_side(self.side + event.angleDelta().y() // 8)
        else:
            super().wheelEvent(event)
            self._set_hovered_index(self.get_index_at(event.position().toPoint()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._set_hovered_index(self.get_index_at(event.position().toPoint()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self.get_index_at(event.position().toPoint())
        is_selected = index in self._selection.indices
        if (
            index < 0
            or event.button() not in Qt.MouseButton.LeftButton | Qt.MouseButton.RightButton
        ):
            return
        if (grade := self._get_grade_at(index, event)) is not None:
            self.judged.emit(
                self.get_selected_tiles() if is_selected else [self.get_tile(index)], grade
            )
        elif event.button() == Qt.MouseButton.LeftButton or not is_selected:
            self._set_selection(
                self._selection.apply_click(index, event.modifiers()), scroll_to=False
            )

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        index = self.get_index_at(event.position().toPoint())
        left = event.button() == Qt.MouseButton.LeftButton
        if left and index >= 0 and self._get_grade_at(index, event) is None:
            self.activated.emit(index)
        else:
            self.mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        page = self._column_count * max(1, self.viewport().height() // self._cell_size.height())
        steps: dict[int, int] = {
            Key.Key_Left: -1,
            Key.Key_Right: 1,
            Key.Key_Up: -self._column_count,
            Key.Key_Down: self._column_count,
            Key.Key_PageUp: -page,
            Key.Key_PageDown: page,
            Key.Key_Home: -self.count,
            Key.Key_End: self.count,
        }
        key = event.key()
        if key in steps and self.count:
            start = self.current_index < 0 and key != Key.Key_End
            index = 0 if start else min(max(self.current_index + steps[key], 0), self.count - 1)
            shift = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self._set_selection(self._selection.apply_click(index, shift))
        elif key in (Key.Key_Return, Key.Key_Enter) and self.current_index >= 0:
            self.activated.emit(self.current_index)
        elif event.matches(QKeySequence.StandardKey.SelectAll) and self.count:
            self._set_selection(self._selection.select_all(self.count), scroll_to=False)
        elif key in _GRADE_BY_KEY and self._judging and self.get_selected_indices():
            self._judge_selection(_GRADE_BY_KEY[key])
        else:
            event.ignore()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.actions() and self.get_selected_indices():
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addActions(self.actions())
            menu.popup(event.globalPos())

    def _judge_selection(self, grade: Grade) -> None:
        """Emit `judged`, and advance from a single tile unless a slot has removed it."""
        indices, count = self.get_selected_indices(), self.count
        self.judged.emit(self.get_selected_tiles(), grade)
        if len(indices) == 1 and self.count == count:
            self.set_current_index(min(indices[0] + 1, count - 1))

    def _get_grade_at(self, index: int, event: QMouseEvent) -> Grade | None:
        if self._judging and event.button() == Qt.MouseButton.LeftButton:
            cell, position = self.get_cell_rect(index), event.position().toPoint()
            for grade in Grade:
                if get_grade_button_rect(cell, grade).contains(position):
                    return grade
        return None

    def _set_hovered_index(self, index: int) -> None:
        if index != self._hovered_index:
            self._repaint_cells(self._hovered_index, index)
            self._hovered_index = index

    def _on_images_loaded(self) -> None:
        self._repaint_cells(*self._indices_without_image)

    def _repaint_cells(self, *indices: int) -> None:
        for index in indices:
            self.viewport().update(self.get_cell_rect(index))

    def _set_selection(
        self, selection: GridSelection, *, scroll_to: bool = True, notify: bool = True
    ) -> None:
        previous, self._selection = self._selection, selection
        if selection.current >= 0:
            self._notify_screen_reader(self.get_tile(selection.current).description)
            if scroll_to:
                self._scroll_to_cell(self.get_cell_rect(selection.current))
        self.viewport().update()
        if selection.indices != previous.indices:
            self.selection_changed.emit()
        if notify and selection.current != previous.current:
            self.current_changed.emit(selection.current)

    def _notify_screen_reader(self, text: str) -> None:
        """Announce the current tile's `text`; screen readers see the grid as one control."""
        if text != self.accessibleDescription():
            self.setAccessibleDescription(text)
            if self.hasFocus():
                QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))

    def _scroll_to_cell(self, cell: QRect) -> None:
        scroll_bar = self.verticalScrollBar()
        below = max(0, cell.bottom() + MARGIN - self.viewport().height())
        scroll_bar.setValue(scroll_bar.value() + min(cell.top() - MARGIN, below))

    def _update_layout(self) -> None:
        scroll_bar, viewport_size = self.verticalScrollBar(), self.viewport().size()
        row, offset = divmod(scroll_bar.value(), self._cell_size.height())
        first = row * self._column_count
        width = max(viewport_size.width() - 2 * MARGIN, TILE_SIDE_RANGE[0])
        self._column_count = max(1, round(width / self.side))
        width //= self._column_count
        has_scores = bool(self.count) and self.get_tile(0).score is not None
        self._cell_size = QSize(width, compute_cell_height(width, self.font(), has_scores))
        total = -(-self.count // self._column_count) * self._cell_size.height() + 2 * MARGIN
        scroll_bar.setRange(0, max(0, total - viewport_size.height()))
        scroll_bar.setEnabled(scroll_bar.maximum() > 0)
        scroll_bar.setPageStep(viewport_size.height())
        scroll_bar.setSingleStep(self._cell_size.height() // 4)
        scroll_bar.setValue(first // self._column_count * self._cell_size.height() + offset)
        self.viewport().update()
