"""The queries of a list, each with its thumbnail and judging progress."""

from collections.abc import Mapping

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from tmviewer.evaluation.lists import ListedQuery, NamedMark
from tmviewer.evaluation.name_resolution import get_current_name
from tmviewer.gui.ground_truth.controller import GroundTruthController, JudgingProgress
from tmviewer.gui.session import Mark, Session
from tmviewer.gui.theme import SUCCESS_COLOUR
from tmviewer.gui.thumbnails.cache import ThumbnailCache
from tmviewer.gui.thumbnails.tile import Tile
from tmviewer.gui.widgets.labels import escape_tooltip, format_count
from tmviewer.gui.widgets.painting import paint_placeholder
from tmviewer.rendering.images import compute_fit_transform

_SHA256_ROLE = Qt.ItemDataRole.UserRole
_CLASS_ROLE = Qt.ItemDataRole.UserRole + 1
_PADDING_PIXELS = 5
_EMPTY_TEXT = "No queries yet.\n\nAdd some of All marks, judge a search's hits, or import a list."

ModelIndex = QModelIndex | QPersistentModelIndex


class QueryList(QListWidget):
    """A list of queries whose current row is synchronised with the session's selected mark."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._controller = session.get_shared(GroundTruthController)
        self._displayed_queries: Mapping[str, ListedQuery] = {}
        self._syncing_selection = False
        self.setAccessibleName("Queries")
        self.setItemDelegate(_QueryDelegate(self, session))
        self.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.setUniformItemSizes(True)
        self.itemSelectionChanged.connect(self._select_mark)
        session.get_shared(ThumbnailCache).loaded.connect(self.viewport().update)
        session.judgements_changed.connect(self._refresh_items)
        session.indexed.connect(self._update_names)
        session.mark_changed.connect(self._sync_selection)
        self._refresh_items()

    def get_selected_marks(self) -> list[Mark]:
        return [Mark(item.data(_SHA256_ROLE), item.text()) for item in self.selectedItems()]

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.count():
            super().paintEvent(event)
        else:
            with QPainter(self.viewport()) as painter:
                paint_placeholder(painter, self.viewport(), _EMPTY_TEXT)

    def _refresh_items(self) -> None:
        queries = self._controller.current_list.queries if self._controller.current_list else {}
        if list(queries.items()) != list(self._displayed_queries.items()):
            self._displayed_queries, self._syncing_selection = queries, True
            scroll_position = self.verticalScrollBar().value()
            self.clear()
            for sha256, query in queries.items():
                item = QListWidgetItem(query.name, self)
                item.setData(_SHA256_ROLE, sha256)
                item.setData(_CLASS_ROLE, query.class_name)
            self._update_names()
            self.doItemsLayout()
            self.verticalScrollBar().setValue(scroll_position)
            self._sync_selection()
        self.viewport().update()

    def _update_names(self) -> None:
        for row, (sha256, query) in enumerate(self._displayed_queries.items()):
            name = get_current_name(self._session.catalogue, NamedMark(sha256, query.name))
            self.item(row).setText(name)
            self.item(row).setToolTip(escape_tooltip(f"{name}\n{query.class_name}".strip()))

    def _sync_selection(self) -> None:
        mark, keys = self._session.mark, list(self._displayed_queries)
        row = keys.index(mark.sha256) if mark and mark.sha256 in self._displayed_queries else -1
        self._syncing_selection = True
        if row != self.currentRow() or not self.selectedItems():
            self.clearSelection()
            self.setCurrentRow(row)
        self._syncing_selection = False

    def _select_mark(self) -> None:
        marks = self.get_selected_marks()
        if len(marks) == 1 and not self._syncing_selection and marks[0] != self._session.mark:
            self._session.select_mark(marks[0])


def _format_progress(progress: JudgingProgress, conflict_count: int) -> str:
    relevant_count, judged_count, pool_judged_count, pool_size = progress
    summary = (
        format_count(conflict_count, "conflict") if conflict_count else f"{relevant_count} relevant"
    )
    return f"{summary} · " + (
        f"{pool_judged_count} of {pool_size}" if pool_size else f"{judged_count} judged"
    )


class _QueryDelegate(QStyledItemDelegate):
    def __init__(self, view: QueryList, session: Session) -> None:
        super().__init__(view)
        self._controller = session.get_shared(GroundTruthController)
        self._cache = session.get_shared(ThumbnailCache)

    def sizeHint(self, option: QStyleOptionViewItem, _: ModelIndex) -> QSize:
        return QSize(0, 2 * option.fontMetrics.height() + 2 * _PADDING_PIXELS + 12)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        palette, metrics = option.palette, option.fontMetrics
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        if QStyle.StateFlag.State_Selected in option.state:
            highlight_colour = QColor(palette.highlight().color())
            highlight_colour.setAlpha(70)
            painter.fillRect(option.rect, highlight_colour)
        content_rect = option.rect.adjusted(
            _PADDING_PIXELS, _PADDING_PIXELS, -_PADDING_PIXELS - 2, -_PADDING_PIXELS
        )
        thumbnail_rect = QRect(
            content_rect.x(), content_rect.y(), content_rect.height(), content_rect.height()
        )
        (image,) = self._cache.request_images([Tile(index.data(_SHA256_ROLE), index.data())])
        if image is None or image.isNull():
            painter.fillRect(thumbnail_rect, palette.midlight())
        else:
            image_rect = QRectF(image.rect())
            painter.fillRect(thumbnail_rect, image.pixelColor(0, 0))
            painter.drawImage(
                compute_fit_transform(image_rect, QRectF(thumbnail_rect)).mapRect(image_rect), image
            )

        progress = self._controller.get_progress(index.data(_SHA256_ROLE))
        ground_truth = self._controller.current_list
        conflict_counts = ground_truth.open_conflict_counts if ground_truth else {}
        conflict_count = conflict_counts.get(index.data(_SHA256_ROLE), 0)
        line_rect = QRect(
            thumbnail_rect.right() + 9,
            content_rect.y(),
            content_rect.right() - thumbnail_rect.right() - 9,
            metrics.height(),
        )
        name = index.data().rpartition("/")[2]
        title = f"{index.data(_CLASS_ROLE)}: {name}" if index.data(_CLASS_ROLE) else name
        for text, brush in (
            (title, palette.text()),
            (_format_progress(progress, conflict_count), palette.placeholderText()),
        ):
            painter.setPen(brush.color())
            painter.drawText(
                line_rect, metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, line_rect.width())
            )
            line_rect.translate(0, line_rect.height())
        bar_rect = QRect(line_rect.x(), content_rect.bottom() - 5, line_rect.width(), 4)
        painter.fillRect(bar_rect, palette.mid())
        if progress.pool_judged_count:
            bar_rect.setWidth(
                round(bar_rect.width() * progress.pool_judged_count / progress.pool_size)
            )
            is_complete = progress.pool_judged_count == progress.pool_size
            painter.fillRect(
                bar_rect, SUCCESS_COLOUR if is_complete else palette.highlight().color()
            )
        painter.restore()
