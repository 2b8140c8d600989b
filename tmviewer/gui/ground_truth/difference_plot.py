"""The plot of per-query differences between an evaluation and the baseline."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from tmviewer.evaluation.comparison import CONFIDENCE_LEVEL, Comparison
from tmviewer.gui.ground_truth.plots import AXIS_PADDING, BAR_GROUP_WIDTH, BarPlot

# The half-height of the axis if all differences are smaller.
_MIN_AXIS_LIMIT = 0.1


class DifferencePlot(BarPlot):
    """A bar per query, ascending, with the mean as a line and its confidence interval as a band."""

    def __init__(self) -> None:
        super().__init__("The difference from the baseline for each query")
        self.comparison: Comparison | None = None

    def set_comparison(self, comparison: Comparison | None) -> None:
        self.comparison = comparison
        self.set_evaluations(self.evaluations)

    def draw_evaluations(self, background: QColor) -> tuple[str, str]:
        labels, comparison = [each.label for each in self.evaluations], self.comparison
        self.query_names = []
        if comparison is None or comparison.system not in labels:
            return "", ""
        self.drawn_indices = [labels.index(comparison.system)]
        self.query_names = sorted(comparison.differences, key=comparison.differences.__getitem__)
        heights = np.array([comparison.differences[name] for name in self.query_names])
        colour = QColor(self.get_style(self.drawn_indices[0])[0])
        if comparison.confidence_interval:
            band_colour = QColor(colour)
            band_colour.setAlpha(40)
            low, high = comparison.confidence_interval
            band = pg.BarGraphItem(
                x0=[0],
                x1=[len(heights)],
                y0=[low],
                y1=[high],
                brush=band_colour,
                pen=pg.mkPen(None),
            )
            self.axes.addItem(band)
        centres = np.arange(len(heights)) + 0.5
        self.axes.addItem(
            pg.BarGraphItem(
                x=centres, width=BAR_GROUP_WIDTH, height=heights, brush=colour, pen=colour
            )
        )
        mean_line = pg.PlotDataItem(
            [0, len(heights)],
            [comparison.mean_difference] * 2,
            pen=pg.mkPen(colour, width=1.8, style=Qt.PenStyle.DashLine),
        )
        self.axes.addItem(mean_line)
        mean_text, interval_text, p_text = comparison.format_statistics()
        legend_text = f"Mean {mean_text} ({CONFIDENCE_LEVEL:.0%}: {interval_text}), p {p_text}"
        self.add_legend_entry(mean_line, legend_text)
        limit = np.abs([_MIN_AXIS_LIMIT, *heights, *(comparison.confidence_interval or ())]).max()
        self.axes.setXRange(0, len(heights), padding=0.01)
        self.axes.setYRange(-limit, limit, padding=AXIS_PADDING)
        return f"Queries: {comparison.system} − {comparison.baseline}", f"Δ {comparison.metric}"

    def describe_bar(self, evaluation_index: int, query_name: str) -> str:
        assert self.comparison is not None
        return f"{self.comparison.metric} {self.comparison.differences[query_name]:+.3f}"
