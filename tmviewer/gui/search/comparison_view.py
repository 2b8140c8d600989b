"""A comparison's three panels in a row, above the pair's score by each measure."""

from PySide6.QtCore import QRect, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from tmviewer.gui.widgets.labels import shrink_font
from tmviewer.gui.widgets.layouts import SPACING
from tmviewer.gui.widgets.painting import paint_border, paint_placeholder
from tmviewer.rendering.comparison import PANEL_TITLES, ComparisonRenderer

SCORE_BAR_HEIGHT = 5
_CENTRED = Qt.AlignmentFlag.AlignHCenter


class ComparisonView(QWidget):
    enlarge_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.comparison: ComparisonRenderer | None = None
        self.empty_text = ""
        self._scores: dict[str, float] = {}
        self._panels: list[QImage] = []
        self.setAccessibleName("The query and the hit, side by side and laid over each other")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumHeight(130)
        self.setFont(shrink_font(self.font()))

    @property
    def panel_side(self) -> int:
        """The largest panel side, in pixels, that fits above three lines of text."""
        max_width = (self.width() - 2 * SPACING) // 3
        return max(32, min(max_width, self.height() - 3 * self._line_height - SPACING))

    def show_comparison(self, comparison: ComparisonRenderer | None, panels: list[QImage]) -> None:
        """Display `comparison`. `panels` are rendered again if their size differs."""
        self.show_scores(comparison.explanation.scores if comparison else {})
        self.comparison, self._panels = comparison, panels

    def show_scores(self, scores: dict[str, float]) -> None:
        """Display `scores` without pictures."""
        self.comparison, self._scores = None, scores
        self.setAccessibleDescription(
            ", ".join(f"{measure} {score:.2f}" for measure, score in scores.items())
        )
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.comparison:
                self._paint_panels(painter, self.comparison)
                self._paint_scores(painter, self.panel_side + self._line_height + SPACING)
            elif self._scores:
                self._paint_scores(painter, 0)
            else:
                paint_placeholder(painter, self, self.empty_text)
                paint_border(painter, self)

    def mouseDoubleClickEvent(self, _: QMouseEvent) -> None:
        self.enlarge_requested.emit()

    @property
    def _line_height(self) -> int:
        return self.fontMetrics().height() + 2

    def _paint_panels(self, painter: QPainter, comparison: ComparisonRenderer) -> None:
        side, pixel_ratio = self.panel_side, self.devicePixelRatio()
        if not self._panels or self._panels[0].width() != round(side * pixel_ratio):
            self._panels = comparison.render_panels(side, pixel_ratio)
        width = (self.width() + SPACING) // 3
        for index, (panel, title) in enumerate(zip(self._panels, PANEL_TITLES, strict=True)):
            frame = QRect(index * width, 0, width - SPACING, side)
            painter.fillRect(frame, panel.pixelColor(0, 0))
            painter.drawImage(frame.x() + (frame.width() - side) // 2, 0, panel)
            painter.setPen(self.palette().mid().color())
            painter.drawRect(frame.adjusted(0, 0, -1, -1))
            painter.setPen(self.palette().placeholderText().color())
            painter.drawText(frame.translated(0, side + 2), _CENTRED, title)

    def _paint_scores(self, painter: QPainter, top: int) -> None:
        palette, metrics, line_height = self.palette(), self.fontMetrics(), self._line_height
        width = (self.width() + SPACING) / len(self._scores)
        for index, (measure, score) in enumerate(self._scores.items()):
            cell = QRectF(index * width, top, width - SPACING, line_height)
            name = metrics.elidedText(measure.capitalize(), Qt.TextElideMode.ElideRight, int(width))
            painter.setPen(palette.placeholderText().color())
            painter.drawText(cell.adjusted(0, 0, SPACING, 0), name)
            cell.translate(0, line_height)
            painter.setPen(palette.text().color())
            painter.drawText(cell, f"{score:.2f}")
            cell.setLeft(cell.left() + metrics.horizontalAdvance("0.00 "))
            bar = QRectF(
                cell.left(),
                cell.center().y() - SCORE_BAR_HEIGHT / 2 - 1,
                cell.width(),
                SCORE_BAR_HEIGHT,
            )
            painter.fillRect(bar, palette.mid())
            bar.setWidth(bar.width() * score)
            painter.fillRect(bar, palette.highlight())
