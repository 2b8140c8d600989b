"""Evaluation plots: precision and recall curves, and per-query bars."""

from collections.abc import Callable, Sequence
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QShowEvent
from PySide6.QtWidgets import QWidget

from tmviewer.evaluation.measures import LOWER_IS_BETTER
from tmviewer.evaluation.results import Evaluation, format_metric
from tmviewer.gui.ground_truth.plot_export import save_plot
from tmviewer.gui.widgets.labels import escape_tooltip
from tmviewer.gui.widgets.layouts import create_column
from tmviewer.runtime.arrays import FloatArray
from tmviewer.search.combination import SEARCH_MEASURES

# Okabe and Ito's colour-blind-safe palette, extended, with a marker symbol for each measure.
_COLOURS = (
    "#1f7fc4",
    "#d55e00",
    "#cc79a7",
    "#e69f00",
    "#009e73",
    "#56b4e9",
    "#999999",
    "#b8a800",
    "#6f42c1",
    "#8c564b",
    "#17807e",
)
_SYMBOLS = "o", "s", "t1", "d", "t", "star", "p", "+", "h"
EXPORT_SIZE = QSize(640, 420)
# Padding for the labels at 0 and 1, which pyqtgraph omits if they extend past the axis.
AXIS_PADDING = 0.07
# The total width of one query's bars, as a fraction of its slot on the axis.
BAR_GROUP_WIDTH = 0.8


class EvaluationPlot(QWidget):
    """Axes and a legend in the theme's colours. Subclasses draw the evaluations."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.evaluations: Sequence[Evaluation] = ()
        self._stale = False
        self._name = name
        self._layout = create_column()
        self.setLayout(self._layout)
        self.setMinimumHeight(180)

    def create_axes(self) -> None:
        """Create `view` and `axes`. This is slow, so it waits until the plot is first drawn."""
        self.view = pg.PlotWidget(enableMenu=False)
        self.view.setAccessibleName(self._name)
        self.view.setAntialiasing(True)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.axes = self.view.getPlotItem()
        self.axes.setMouseEnabled(False, False)
        self.axes.hideButtons()
        self.axes.setContentsMargins(2, 6, 14, 2)
        self.axes.getAxis("left").setStyle(maxTickLevel=0)
        self._legend = pg.LegendItem(frame=False, verSpacing=-6)
        self.axes.layout.addItem(self._legend, 4, 1)
        self._layout.addWidget(self.view)
        self.view.show()

    def set_evaluations(self, evaluations: Sequence[Evaluation]) -> None:
        """Set the data. Drawing is slow, so a hidden plot defers it until it is shown."""
        self.evaluations, self._stale = evaluations, not self.isVisible()
        if not self._stale:
            self._render_plot(self.palette().text().color(), self.palette().base().color())

    def draw_evaluations(self, background: QColor) -> tuple[str, str]:
        """Add the plot items and return the labels of the bottom and left axes."""
        raise NotImplementedError

    def get_style(self, evaluation_index: int) -> tuple[str, str]:
        """Return the (colour, symbol) of an evaluation. A measure always has the same."""
        run_names = [each.run_name for each in self.evaluations if each.run_name]
        index = [*SEARCH_MEASURES, *run_names].index(self.evaluations[evaluation_index].system_name)
        return _COLOURS[index % len(_COLOURS)], _SYMBOLS[index % len(_SYMBOLS)]

    def add_legend_entry(self, item: Any, text: str) -> None:
        self._legend.addItem(item, escape(text))  # pyqtgraph renders labels as HTML.

    def save_to_file(self, path: Path) -> None:
        """Save the plot to `path` at `EXPORT_SIZE`, in black on white regardless of the theme."""
        self._render_plot(QColor("black"), QColor("white"))
        original_size = self.view.size()
        self.view.resize(EXPORT_SIZE)
        self.axes.layout.activate()
        try:
            save_plot(self.view, self.evaluations[0].provenance, path)
        finally:
            self.view.resize(original_size)
            self.set_evaluations(self.evaluations)

    def showEvent(self, _: QShowEvent) -> None:
        if self._stale:
            self.set_evaluations(self.evaluations)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self.set_evaluations(self.evaluations)

    def _render_plot(self, foreground: QColor, background: QColor) -> None:
        if not self._layout.count():
            self.create_axes()
        self.view.setBackground(background)
        self.axes.clear()
        self._legend.clear()
        self._legend.setLabelTextColor(foreground)
        has_both_correction_modes = (
            len({evaluation.is_uncorrected for evaluation in self.evaluations}) == 2
        )
        self._legend.setColumnCount(2 if has_both_correction_modes else 3)
        axis_labels = self.draw_evaluations(background) if self.evaluations else ("", "")
        for side, name in zip(("bottom", "left"), axis_labels, strict=True):
            axis = self.axes.getAxis(side)
            axis.setPen(foreground)
            axis.setTextPen(foreground)
            axis.enableAutoSIPrefix(False)
            axis.setLabel(escape(name), color=foreground.name())


class CurvePlot(EvaluationPlot):
    def __init__(
        self,
        y_label: str,
        x_label: str,
        get_curve: Callable[[Evaluation], tuple[FloatArray, FloatArray]],
        *,
        log: bool,
    ) -> None:
        super().__init__(f"{y_label} against {x_label.lower()}")
        self._axis_labels, self._get_curve, self._is_log = (x_label, y_label), get_curve, log

    def create_axes(self) -> None:
        super().create_axes()
        self.axes.setLogMode(x=self._is_log)
        decades = [(power, f"{10**power:,}") for power in range(8)]
        tenths = [(tenth / 10, f"{tenth / 10:g}") for tenth in range(0, 11, 2)]
        self.axes.getAxis("bottom").setTicks([decades if self._is_log else tenths])
        self.axes.getAxis("left").setTicks([tenths])
        self.axes.showGrid(x=True, y=True, alpha=0.15)
        self.axes.setYRange(0, 1, padding=AXIS_PADDING)

    def draw_evaluations(self, background: QColor) -> tuple[str, str]:
        for evaluation_index, evaluation in enumerate(self.evaluations):
            colour, symbol = self.get_style(evaluation_index)
            is_corrected = not evaluation.is_uncorrected
            x, y = self._get_curve(evaluation)
            line_style = Qt.PenStyle.SolidLine if is_corrected else Qt.PenStyle.DashLine
            item = pg.PlotDataItem(
                x,
                y,
                pen=pg.mkPen(colour, width=1.8, style=line_style),
                symbol=symbol,
                symbolSize=6,
                symbolPen=colour,
                symbolBrush=colour if is_corrected else background,
                antialias=True,
            )
            self.axes.addItem(item)
            self.add_legend_entry(item, evaluation.label)
        return self._axis_labels


class BarPlot(EvaluationPlot):
    """A group of clickable bars for each query."""

    bar_clicked = Signal(int, str)
    """Emitted with the evaluation index and the query name of the clicked bar."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.query_names: list[str] = []
        """The query of each group, from the left. Set by `draw_evaluations`."""
        self.drawn_indices: Sequence[int] = ()
        """The evaluation index of each bar of a group. Set by `draw_evaluations`."""

    def create_axes(self) -> None:
        super().create_axes()
        self.axes.showGrid(y=True, alpha=0.15)
        self.axes.getAxis("bottom").setTicks([[]])
        self.view.scene().sigMouseClicked.connect(self._on_mouse_clicked)
        self.view.scene().sigMouseMoved.connect(self._on_mouse_moved)

    def describe_bar(self, evaluation_index: int, query_name: str) -> str:
        """Return the value of a bar, for its tooltip."""
        raise NotImplementedError

    def _find_bar(self, position: QPointF) -> tuple[int, str] | None:
        """Return (evaluation index, query name), ignoring y so that zero-height bars are hit."""
        if not self.axes.vb.sceneBoundingRect().contains(position):
            return None
        group_index, offset = divmod(self.axes.vb.mapSceneToView(position).x(), 1)
        if not 0 <= group_index < len(self.query_names):
            return None
        bar_count = len(self.drawn_indices)
        bar_index = int((offset - (1 - BAR_GROUP_WIDTH) / 2) / BAR_GROUP_WIDTH * bar_count)
        evaluation_index = self.drawn_indices[min(max(bar_index, 0), bar_count - 1)]
        return evaluation_index, self.query_names[int(group_index)]

    def _on_mouse_clicked(self, event: Any) -> None:
        if bar := self._find_bar(event.scenePos()):
            self.bar_clicked.emit(*bar)

    def _on_mouse_moved(self, position: QPointF) -> None:
        text = ""
        if bar := self._find_bar(position):
            label = self.evaluations[bar[0]].label
            text = f"{bar[1]}\n{label}: {self.describe_bar(*bar)}\nClick to open"
        self.axes.vb.setToolTip(escape_tooltip(text))
        self.view.viewport().setCursor(
            Qt.CursorShape.PointingHandCursor if bar else Qt.CursorShape.ArrowCursor
        )


class QueryBarPlot(BarPlot):
    """One metric for each query that all evaluations measured, with the worst on the left."""

    def __init__(self) -> None:
        super().__init__("A bar for each query")
        self._metric_name = "mAP@100"
        self._values: list[dict[str, float]] = []

    def set_metric(self, name: str) -> None:
        self._metric_name = name
        self.set_evaluations(self.evaluations)

    def draw_evaluations(self, background: QColor) -> tuple[str, str]:
        self._values = [each.get_values(self._metric_name) for each in self.evaluations]
        self.drawn_indices = range(len(self.evaluations))
        self.query_names = sorted(
            (name for name in self._values[0] if all(name in each for each in self._values)),
            key=self._values[0].__getitem__,
            reverse=self._metric_name in LOWER_IS_BETTER,
        )
        if not self.query_names:
            return "", ""
        heights = np.array([[each[name] for name in self.query_names] for each in self._values])
        width = BAR_GROUP_WIDTH / len(heights)
        group_edges = np.arange(len(self.query_names)) + (1 - BAR_GROUP_WIDTH) / 2
        for index, evaluation in enumerate(self.evaluations):
            colour = QColor(self.get_style(index)[0])
            colour.setAlpha(120 if evaluation.is_uncorrected else 255)
            style = {"brush": colour, "pen": pg.mkPen(None)}
            bars = pg.BarGraphItem(
                x0=group_edges + index * width, width=width, height=heights[index], **style
            )
            # A click on the legend's key hides the bars.
            legend_key = pg.ScatterPlotItem(symbol="s", size=10, **style)
            legend_key.visibleChanged.connect(
                lambda bars=bars: bars.setVisible(not bars.isVisible())
            )
            self.axes.addItem(bars)
            self.add_legend_entry(legend_key, evaluation.label)
        self.axes.setXRange(0, len(self.query_names), padding=0.01)
        self.axes.setYRange(0, max(1, heights.max()), padding=AXIS_PADDING)
        return "Queries, worst first", self._metric_name

    def describe_bar(self, evaluation_index: int, query_name: str) -> str:
        return f"{self._metric_name} {format_metric(self._values[evaluation_index][query_name])}"
