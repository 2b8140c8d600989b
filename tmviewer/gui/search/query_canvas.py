"""The canvas that displays the query and lets the user select a part of it."""

__lazy_modules__ = ["tmviewer.decomposition.edits.hit_testing"]

from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPainterPath
from PySide6.QtWidgets import QApplication

from tmviewer.decomposition.edits.hit_testing import find_shapes_at
from tmviewer.decomposition.model import Decomposition
from tmviewer.gui.widgets.canvas import Canvas
from tmviewer.rendering.images import get_picture_rect
from tmviewer.rendering.overlay import get_figure_colour, get_figure_curves, paint_hovered_edge
from tmviewer.rendering.overlay_painter import OverlayPainter

DIMMING_COLOUR = QColor(30, 36, 46, 120)
BOX_COLOUR = QColor("#1f66d1")
# Maximum distance from a click to a line that counts as a hit, in screen pixels.
HIT_TOLERANCE_PIXELS = 5


class QueryCanvas(Canvas):
    """A drag selects a rectangle; a click toggles the selection of a figure."""

    part_selected = Signal(object)

    def __init__(self) -> None:
        super().__init__(
            "Query",
            "Click a mark of the collection, drop an image here, or paste one with Ctrl+V.",
        )
        self.full_decomposition: Decomposition | None = None
        """The selectable figures. With a rectangle, the overlay shows only that region's
        decomposition.
        """
        self._part: dict[str, Any] = {}
        self._panning = False
        self._press_position: QPointF | None = None
        self._drag_rect: QRectF | None = None
        self._pointer: QPointF | None = None
        self.has_hover_captions = True
        self.setMouseTracking(True)
        self.set_panning(False)

    @property
    def selected_figures(self) -> list[int]:
        """Indices of the selected figures."""
        return list(self._part.get("figures", ()))

    def set_part(self, part: Any) -> None:
        self._part = part or {}
        self.update()

    def set_panning(self, panning: bool) -> None:
        self._panning = panning
        self.setCursor(Qt.CursorShape.OpenHandCursor if panning else Qt.CursorShape.CrossCursor)

    def toggle_figure(self, index: int) -> None:
        figures = sorted(set(self.selected_figures) ^ {index})
        self.part_selected.emit({"figures": figures} if figures else None)

    def paint_foreground(self, painter: QPainter) -> None:
        if self._pointer is not None and self.graph is not None:
            paint_hovered_edge(painter, self.graph, self.to_image(self._pointer), self.layers)
        box = self._drag_rect
        if box is None and "box" in self._part:
            left, top, right, bottom = self._part["box"]
            box = QRectF(left, top, right - left, bottom - top)
        if box is not None:
            self._paint_box(painter, box)
        elif self.selected_figures and self.picture and self.full_decomposition:
            background = QColor(*self.picture.background, 170)
            painter.fillRect(self._get_visible_rect(), background)
            with OverlayPainter(painter) as overlay_painter:
                for index, figure in enumerate(self.full_decomposition.figures):
                    if index in self.selected_figures:
                        overlay_painter.fill_translucent(
                            get_figure_curves(figure), get_figure_colour(figure)
                        )
                        overlay_painter.draw_lines(
                            get_figure_curves(figure), get_figure_colour(figure), 3
                        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.picture and not self._panning:
            self._press_position = event.position()
        else:
            super().mousePressEvent(event)

    def leaveEvent(self, _: QEvent) -> None:
        self._set_pointer(None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._set_pointer(None if event.buttons() else event.position())
        if self._press_position is None:
            super().mouseMoveEvent(event)
            return
        box = QRectF(self._press_position, event.position()).normalized()
        if (
            self._drag_rect is not None
            or box.width() + box.height() > QApplication.startDragDistance()
        ):
            self._drag_rect = self.transform.inverted()[0].mapRect(box)
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        press_position, drag_rect = self._press_position, self._drag_rect
        self._press_position = self._drag_rect = None
        self.update()
        if drag_rect is not None and self.picture:
            box = drag_rect & get_picture_rect(self.picture)
            if min(box.width(), box.height()) > HIT_TOLERANCE_PIXELS * self.pixel_size:
                self.part_selected.emit({"box": [box.left(), box.top(), box.right(), box.bottom()]})
        elif press_position is not None:
            self._on_click(press_position)

    def _set_pointer(self, position: QPointF | None) -> None:
        self._pointer = position
        if self.graph is not None and self.graph.edges:
            self.update()

    def _on_click(self, position: QPointF) -> None:
        if self.full_decomposition is None:
            return
        figures = self.full_decomposition.figures
        figure_indices = [index for index, figure in enumerate(figures) for _ in figure.shapes]
        if shapes := find_shapes_at(
            self.full_decomposition, self.to_image(position), HIT_TOLERANCE_PIXELS * self.pixel_size
        ):
            self.toggle_figure(figure_indices[shapes[0]])
        elif self._part:
            self.part_selected.emit(None)

    def _paint_box(self, painter: QPainter, box: QRectF) -> None:
        outside = QPainterPath()
        outside.addRect(self._get_visible_rect() | box)
        outside.addRect(box)
        painter.fillPath(outside, DIMMING_COLOUR)
        corners = [box.topLeft(), box.topRight(), box.bottomRight(), box.bottomLeft()]
        with OverlayPainter(painter) as overlay_painter:
            overlay_painter.draw_lines(
                [np.array([(p.x(), p.y()) for p in corners + corners[:1]])], BOX_COLOUR
            )

    def _get_visible_rect(self) -> QRectF:
        return self.transform.inverted()[0].mapRect(QRectF(self.rect()))
