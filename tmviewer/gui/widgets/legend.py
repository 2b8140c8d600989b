"""The overlay's legend, with a checkbox for each layer."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLayout, QWidget

from tmviewer.decomposition.model import Kind, Role
from tmviewer.gui.preferences import load_preference, save_preference
from tmviewer.gui.widgets.canvas import Canvas
from tmviewer.gui.widgets.labels import Label
from tmviewer.gui.widgets.layouts import create_column, create_row
from tmviewer.rendering.overlay import (
    ALL_LAYERS,
    KIND_ABBREVIATIONS,
    KIND_COLOURS,
    KIND_NAMES,
    LAYOUT_COLOUR,
    ROLE_DASHES,
    WORDS_COLOUR,
    OverlayLayer,
)
from tmviewer.rendering.overlay_painter import OverlayPainter

_SWATCH_SIZE = QSize(26, 16)
_SWATCH_LINE = np.array([[4.0, 8], [22, 8]])
_LAYER_LABELS = {
    OverlayLayer.FIGURES: ("Figures", "Solid lines, with the letter of their kind"),
    OverlayLayer.FRAMES: ("Frames", "Dashed lines"),
    OverlayLayer.WORDS: ("Words", "Dotted boxes"),
    OverlayLayer.LAYOUT: ("Layout", "Lines between the centres of neighbouring shapes"),
    OverlayLayer.LABELS: (
        "Labels",
        "The kind of each figure, and the direction or pattern of each edge",
    ),
    OverlayLayer.TOPOLOGY: (
        "Topology",
        "Whether an edge's two shapes meet, overlap or lie in each other",
    ),
}


class Legend(QWidget):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas = canvas
        self._preference_key = f"layers/{canvas.accessibleName()}"
        hidden_layers: list[str] = load_preference(self._preference_key, [])
        self.checkboxes = {layer: QCheckBox(text) for layer, (text, _) in _LAYER_LABELS.items()}
        grid = QGridLayout()
        grid.setVerticalSpacing(0)
        for index, (layer, checkbox) in enumerate(self.checkboxes.items()):
            checkbox.setToolTip(_LAYER_LABELS[layer][1])
            checkbox.setChecked(layer.name not in hidden_layers)
            checkbox.setIcon(QIcon(_render_swatch(_SWATCH_SIZE, partial(_draw_layer, layer))))
            checkbox.setIconSize(_SWATCH_SIZE)
            checkbox.toggled.connect(self._on_layer_toggled)
            grid.addWidget(checkbox, *divmod(index, 3))
        kinds = create_row(*(_create_kind_entry(kind) for kind in Kind), None)
        kinds.setSpacing(8)
        rows = create_column(kinds, grid)
        rows.setSpacing(2)
        self.setLayout(rows)
        canvas.set_layers(self._get_checked_layers())

    def _get_checked_layers(self) -> OverlayLayer:
        layers = ALL_LAYERS
        for layer, checkbox in self.checkboxes.items():
            if not checkbox.isChecked():
                layers ^= layer
        return layers

    def _on_layer_toggled(self) -> None:
        self._canvas.set_layers(self._get_checked_layers())
        save_preference(self._preference_key, [layer.name for layer in ~self._get_checked_layers()])


def _create_kind_entry(kind: Kind) -> QLayout:
    def draw_symbol(overlay_painter: OverlayPainter) -> None:
        overlay_painter.draw_caption(np.array([8, 8]), KIND_ABBREVIATIONS[kind], KIND_COLOURS[kind])

    symbol = Label()
    symbol.setPixmap(_render_swatch(QSize(16, 16), draw_symbol))
    entry = create_row(symbol, Label(KIND_NAMES[kind]))
    entry.setSpacing(3)
    return entry


def _draw_layer(layer: OverlayLayer, overlay_painter: OverlayPainter) -> None:
    blue = KIND_COLOURS[Kind.ELLIPSE]
    styles: dict[OverlayLayer, tuple[QColor, Role]] = {
        OverlayLayer.FIGURES: (blue, Role.FIGURE),
        OverlayLayer.FRAMES: (blue, Role.FRAME),
        OverlayLayer.WORDS: (WORDS_COLOUR, Role.WORDS),
    }
    if layer in styles:
        colour, role = styles[layer]
        overlay_painter.draw_lines([_SWATCH_LINE], colour, 2, ROLE_DASHES[role])
    elif layer is OverlayLayer.LAYOUT:
        overlay_painter.draw_lines([_SWATCH_LINE], LAYOUT_COLOUR, 1.5)
        for end in _SWATCH_LINE:
            overlay_painter.draw_dot(end, LAYOUT_COLOUR, 3.5)
    else:
        overlay_painter.draw_caption(
            _SWATCH_LINE.mean(axis=0),
            "ab" if layer is OverlayLayer.LABELS else "in",
            LAYOUT_COLOUR,
            inverted=True,
        )


def _render_swatch(size: QSize, draw: Callable[[OverlayPainter], None]) -> QPixmap:
    pixel_ratio = 3
    pixmap = QPixmap(size * pixel_ratio)
    pixmap.setDevicePixelRatio(pixel_ratio)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter, OverlayPainter(painter) as overlay_painter:
        draw(overlay_painter)
    return pixmap
