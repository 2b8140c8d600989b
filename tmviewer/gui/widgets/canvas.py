"""A widget that displays a mark and its overlay, with zoom and pan."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from tmviewer.decomposition.layout_graph.graph import LayoutGraph
from tmviewer.decomposition.model import Decomposition
from tmviewer.decomposition.ocr.text_lines import TextLine
from tmviewer.gui.actions import ActionSpec
from tmviewer.gui.widgets.painting import paint_border, paint_placeholder
from tmviewer.imaging.picture import Picture
from tmviewer.rendering.images import compute_fit_transform, get_picture_rect, paint_picture
from tmviewer.rendering.overlay import ALL_LAYERS, OVERLAY_FADE, OverlayLayer, paint_overlay
from tmviewer.runtime.arrays import Points

ZOOM_STEP = 1.25
ZOOM_RANGE = (0.5, 24.0)
MARGIN = 16
_PAN_KEYS: dict[int, QPointF] = {
    Qt.Key.Key_Left: QPointF(40, 0),
    Qt.Key.Key_Right: QPointF(-40, 0),
    Qt.Key.Key_Up: QPointF(0, 40),
    Qt.Key.Key_Down: QPointF(0, -40),
}


class Canvas(QWidget):
    """The wheel zooms; a drag or an arrow key pans.

    A subclass adds tools by overriding `paint_foreground` and the mouse and key handlers, and
    forwards the events that it does not handle.
    """

    def __init__(self, name: str, empty_text: str = "") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(160, 120)
        self.empty_text = empty_text
        self.picture: Picture | None = None
        self.decomposition: Decomposition | None = None
        self.graph: LayoutGraph | None = None
        self.text_lines: tuple[TextLine, ...] = ()
        """The recognised text, which the overlay captions."""
        self.layers = ALL_LAYERS
        self.has_hover_captions = False
        self.zoom = 1.0
        """Zoom factor; 1 fits the whole mark."""
        self._high_resolution_picture: Picture | None = None
        self._pan = QPointF()
        self._pan_origin: QPointF | None = None

    def set_mark(
        self,
        picture: Picture | None,
        decomposition: Decomposition | None = None,
        graph: LayoutGraph | None = None,
    ) -> None:
        """Display a mark and reset the zoom and pan."""
        self.picture = self._high_resolution_picture = picture
        self.text_lines = ()
        self.set_overlay(decomposition, graph)
        self.zoom_to_fit()

    def set_high_resolution_picture(self, picture: Picture, high_resolution: Picture) -> None:
        """Paint `high_resolution` instead of `picture`, if `picture` is still displayed."""
        if picture is self.picture:
            self._high_resolution_picture = high_resolution
            self.update()

    def set_overlay(self, decomposition: Decomposition | None, graph: LayoutGraph | None) -> None:
        self.decomposition, self.graph = decomposition, graph
        self.update()

    def set_layers(self, layers: OverlayLayer) -> None:
        self.layers = layers
        self.update()

    @property
    def transform(self) -> QTransform:
        """The transform from original image coordinates to widget coordinates."""
        if self.picture is None:
            return QTransform()
        available_rect = QRectF(self.rect()).adjusted(MARGIN, MARGIN, -MARGIN, -MARGIN)
        target = QRectF(QPointF(), available_rect.size() * self.zoom)
        target.moveCenter(available_rect.center() + self._pan)
        return compute_fit_transform(get_picture_rect(self.picture), target)

    @property
    def pixel_size(self) -> float:
        """Size of a screen pixel in original image pixels: the unit for handles and tolerances."""
        return 1 / self.transform.m11()

    def to_image(self, position: QPointF) -> Points:
        """Convert `position` from widget coordinates to (x, y) in the original image."""
        point = self.transform.inverted()[0].map(position)
        return np.array([point.x(), point.y()])

    def to_view(self, point: Points) -> QPointF:
        return self.transform.map(QPointF(*point))

    def zoom_to_fit(self) -> None:
        self._set_view(1, QPointF())

    def zoom_by(self, factor: float, anchor: QPointF | None = None) -> None:
        zoom = min(max(self.zoom * factor, ZOOM_RANGE[0]), ZOOM_RANGE[1])
        fixed_point = QPointF() if anchor is None else anchor - QRectF(self.rect()).center()
        self._set_view(zoom, fixed_point + (self._pan - fixed_point) * (zoom / self.zoom))

    def build_zoom_actions(self) -> dict[str, ActionSpec]:
        """Return the zoom entries for the owner's action table."""
        return {
            "zoom_in": ActionSpec(
                "Zoom &in",
                lambda: self.zoom_by(ZOOM_STEP),
                "magnify-plus-outline",
                "Ctrl++; Ctrl+=",
                "View",
            ),
            "zoom_out": ActionSpec(
                "Zoom &out",
                lambda: self.zoom_by(1 / ZOOM_STEP),
                "magnify-minus-outline",
                "Ctrl+-",
                "View",
            ),
            "fit": ActionSpec(
                "&Fit the mark", self.zoom_to_fit, "fit-to-screen-outline", "Ctrl+0", "View"
            ),
        }

    def paint_foreground(self, painter: QPainter) -> None:
        """Paint above the overlay in image coordinates; `OverlayPainter` keeps sizes fixed."""

    def sizeHint(self) -> QSize:
        return QSize(360, 300)

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.picture is None:
                paint_placeholder(painter, self, self.empty_text)
            else:
                self._paint_mark(painter, self.picture)
            paint_border(painter, self)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(ZOOM_STEP ** (event.angleDelta().y() / 120), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.RightButton:
            self._pan_origin = event.position() - self._pan

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pan_origin is not None:
            self._set_view(self.zoom, event.position() - self._pan_origin)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._pan_origin = None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _PAN_KEYS:
            self._set_view(self.zoom, self._pan + _PAN_KEYS[event.key()])
        else:
            super().keyPressEvent(event)

    def _set_view(self, zoom: float, pan: QPointF) -> None:
        self.zoom, self._pan = zoom, pan
        self.update()

    def _paint_mark(self, painter: QPainter, picture: Picture) -> None:
        painter.fillRect(self.rect(), QColor(*picture.background))
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setTransform(self.transform)
        has_overlay = self.decomposition is not None and OverlayLayer.FIGURES in self.layers
        paint_picture(
            painter, self._high_resolution_picture or picture, OVERLAY_FADE if has_overlay else 0
        )
        if self.decomposition is not None:
            paint_overlay(
                painter,
                self.decomposition,
                self.graph,
                self.layers,
                self.text_lines,
                hover_captions=self.has_hover_captions,
            )
        self.paint_foreground(painter)
        painter.restore()
