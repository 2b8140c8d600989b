"""Lines, dots and captions of constant size at any zoom and device resolution."""

from collections.abc import Iterable
from types import TracebackType
from typing import Self

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF

from tmviewer.rendering.images import to_polygon
from tmviewer.runtime.arrays import Points

CAPTION_CONTRAST_COLOUR = QColor("white")
HALO_COLOUR = QColor(255, 255, 255, 215)
CAPTION_FONT_SIZE_PX = 10


class OverlayPainter:
    """Draws with positions in the painter's coordinates and sizes in pixels at 96 dpi.

    Use it as a context manager, which restores the painter's state.
    """

    def __init__(self, painter: QPainter) -> None:
        self._painter = painter
        self._dpi_scale = max(1.0, painter.device().logicalDpiX() / 96)
        self._transform = painter.transform()
        self.pixel_size = self._dpi_scale / abs(self._transform.determinant()) ** 0.5
        """One screen pixel in the painter's coordinates."""
        self._viewport = QRectF(painter.window())
        self._caption_rects: list[QRectF] = []

    def __enter__(self) -> Self:
        painter = self._painter
        painter.save()
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        font = painter.font()
        font.setPixelSize(round(CAPTION_FONT_SIZE_PX * self._dpi_scale))
        font.setBold(True)
        painter.setFont(font)
        return self

    def __exit__(
        self, exception_type: type[BaseException] | None, _: object, traceback: TracebackType | None
    ) -> None:
        self._painter.restore()

    def draw_lines(
        self,
        curves: Iterable[Points],
        colour: QColor,
        width: float = 2,
        dashes: tuple[float, ...] = (),
        *,
        halo: bool = True,
    ) -> None:
        """Stroke `curves`; `halo` adds a white outline for contrast with the ink."""
        polygons = [self._transform.map(to_polygon(curve)) for curve in curves]
        pen = QPen(colour, width * self._dpi_scale)
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        pen.setCapStyle(Qt.PenCapStyle.RoundCap)
        if halo:
            halo_pen = QPen(pen)
            halo_pen.setColor(HALO_COLOUR)
            halo_pen.setWidthF((width + 1.6) * self._dpi_scale)
            self._draw_polylines(polygons, halo_pen)
        if dashes:
            pen.setDashPattern(dashes)
        self._draw_polylines(polygons, pen)

    def fill_translucent(
        self, curves: Iterable[Points], colour: QColor, opacity: float = 0.25
    ) -> None:
        """Fill the area inside `curves`, excluding holes, with `colour` at `opacity`."""
        path = QPainterPath()
        for curve in curves:
            path.addPolygon(self._transform.map(to_polygon(curve)))
        fill_colour = QColor(colour)
        fill_colour.setAlphaF(opacity)
        self._painter.fillPath(path, fill_colour)

    def draw_dot(self, position: Points, colour: QColor, radius: float = 4) -> None:
        self._painter.setPen(QPen(HALO_COLOUR, 1.5 * self._dpi_scale))
        self._painter.setBrush(colour)
        self._painter.drawEllipse(
            self._map_point(position), radius * self._dpi_scale, radius * self._dpi_scale
        )

    def draw_caption(
        self, position: Points, text: str, colour: QColor, *, inverted: bool = False
    ) -> bool:
        """Draw `text` unless it would overlap an earlier caption; return whether it was drawn.

        The text is white on `colour`, or the reverse if `inverted`.
        """
        metrics = self._painter.fontMetrics()
        rect = QRectF(
            0, 0, metrics.horizontalAdvance(text) + 8 * self._dpi_scale, 15 * self._dpi_scale
        )
        rect.moveCenter(self._map_point(position))
        viewport = self._viewport
        if not viewport.contains(rect.center()):
            return False
        rect.moveLeft(max(0, min(rect.left(), viewport.width() - rect.width())))
        rect.moveTop(max(0, min(rect.top(), viewport.height() - rect.height())))
        if any(rect.intersects(existing_rect) for existing_rect in self._caption_rects):
            return False
        self._caption_rects.append(rect)
        self._painter.setPen(QPen(colour if inverted else HALO_COLOUR, 0.8 * self._dpi_scale))
        self._painter.setBrush(CAPTION_CONTRAST_COLOUR if inverted else colour)
        self._painter.drawRoundedRect(rect, 4 * self._dpi_scale, 4 * self._dpi_scale)
        self._painter.setPen(colour if inverted else CAPTION_CONTRAST_COLOUR)
        self._painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, text)
        return True

    def _map_point(self, position: Points) -> QPointF:
        return self._transform.map(QPointF(*position))

    def _draw_polylines(self, polygons: list[QPolygonF], pen: QPen) -> None:
        self._painter.setPen(pen)
        for polygon in polygons:
            self._painter.drawPolyline(polygon)
