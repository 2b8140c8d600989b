"""Painting helpers for custom-drawn widgets."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget


def paint_placeholder(painter: QPainter, widget: QWidget, text: str) -> None:
    """Paint the background of an empty `widget` and its placeholder `text`."""
    painter.fillRect(widget.rect(), widget.palette().base())
    painter.setPen(widget.palette().placeholderText().color())
    flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
    painter.drawText(widget.rect().adjusted(20, 8, -20, -8), flags, text)


def paint_border(painter: QPainter, widget: QWidget) -> None:
    """Paint a thin border, highlighted if `widget` has the keyboard focus."""
    palette = widget.palette()
    painter.setPen((palette.highlight() if widget.hasFocus() else palette.mid()).color())
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(widget.rect().adjusted(0, 0, -1, -1))
