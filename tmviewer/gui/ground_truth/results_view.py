"""The plots and tables of finished evaluations."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QTabWidget, QWidget

from tmviewer.evaluation.comparison import Comparison
from tmviewer.evaluation.measures import METRIC_DESCRIPTIONS
from tmviewer.evaluation.results import Evaluation
from tmviewer.gui.ground_truth import tables
from tmviewer.gui.ground_truth.difference_plot import DifferencePlot
from tmviewer.gui.ground_truth.plots import CurvePlot, EvaluationPlot, QueryBarPlot
from tmviewer.gui.ground_truth.tables import MetricTable
from tmviewer.gui.session import Mark
from tmviewer.gui.widgets.layouts import create_column, create_splitter


class ResultsView(QWidget):
    evaluation_selected = Signal(Evaluation)
    query_opened = Signal(Mark)

    def __init__(self) -> None:
        super().__init__()
        self._evaluations: Sequence[Evaluation] = ()
        self._comparisons: Sequence[Comparison] = ()
        panes = {self._create_plot_tabs(): 300, self._create_table_tabs(): 220}
        self.setLayout(create_column(create_splitter("evaluation", panes, vertical=True)))

    def set_results(
        self, evaluations: Sequence[Evaluation], comparisons: Sequence[Comparison]
    ) -> None:
        self._evaluations, self._comparisons = evaluations, comparisons
        self.difference_plot.comparison = comparisons[0] if comparisons else None
        for plot in self.plots.values():
            plot.set_evaluations(evaluations)
        self.summary_table.set_contents(*tables.build_summary_table(evaluations))
        self.comparison_table.set_contents(*tables.build_comparison_table(comparisons))
        for tabs, page in (
            (self.plot_tabs, self.difference_plot),
            (self.table_tabs, self.comparison_table),
        ):
            tabs.setTabEnabled(tabs.indexOf(page), bool(comparisons))
        self.evaluation_combo.clear()
        self.evaluation_combo.addItems([evaluation.label for evaluation in evaluations])

    def _create_plot_tabs(self) -> QWidget:
        self.bar_plot, self.difference_plot = QueryBarPlot(), DifferencePlot()
        self.bar_plot.bar_clicked.connect(self._open_query)
        self.difference_plot.bar_clicked.connect(self._open_query)
        self.plots: dict[str, EvaluationPlot] = {
            "Precision": CurvePlot(
                "Precision", "Recall", lambda evaluation: evaluation.precision_curve, log=False
            ),
            "Recall": CurvePlot(
                "Recall", "Rank", lambda evaluation: evaluation.recall_curve, log=True
            ),
            "Differences": self.difference_plot,
            "Queries": self.bar_plot,
        }
        self.metric_combo = QComboBox()
        self.metric_combo.setAccessibleName("Value that the bars show")
        self.metric_combo.currentTextChanged.connect(self.bar_plot.set_metric)
        self.metric_combo.addItems(list(METRIC_DESCRIPTIONS))
        self.plot_tabs = _create_tab_widget("Plots", self.plots, self.metric_combo)
        return self.plot_tabs

    def _create_table_tabs(self) -> QWidget:
        self.summary_table = MetricTable("Means of the evaluations")
        self.comparison_table = MetricTable("Differences from the first evaluation")
        self.per_query_table = MetricTable("Values of each query", sortable=True)
        self.evaluation_combo = QComboBox()
        self.evaluation_combo.setAccessibleName("Evaluation to show")
        self.evaluation_combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.evaluation_combo.currentIndexChanged.connect(self._show_evaluation)
        self.comparison_table.selectionModel().currentRowChanged.connect(
            lambda index, _: self._show_comparison(index.row())
        )
        self.per_query_table.activated.connect(
            lambda index: self._open_query(
                self.evaluation_combo.currentIndex(), index.siblingAtColumn(0).data()
            )
        )
        pages = {
            "Means": self.summary_table,
            "Tests": self.comparison_table,
            "Each query": self.per_query_table,
        }
        self.table_tabs = _create_tab_widget("Tables", pages, self.evaluation_combo)
        return self.table_tabs

    def _show_evaluation(self, index: int) -> None:
        if index >= 0:
            evaluation = self._evaluations[index]
            self.per_query_table.set_contents(*tables.build_per_query_table(evaluation))
            self.evaluation_selected.emit(evaluation)

    def _show_comparison(self, index: int) -> None:
        if index >= 0:
            self.difference_plot.set_comparison(self._comparisons[index])
            self.plot_tabs.setCurrentWidget(self.difference_plot)

    def _open_query(self, evaluation_index: int, name: str) -> None:
        self.evaluation_combo.setCurrentIndex(evaluation_index)
        queries = (result.query for result in self._evaluations[evaluation_index].queries)
        self.query_opened.emit(next(Mark(*query) for query in queries if query.name == name))


def _create_tab_widget(
    name: str, pages: Mapping[str, QWidget], corner_widget: QWidget
) -> QTabWidget:
    """Create tabs for `pages`; `corner_widget` is visible only on the last page."""
    tabs = QTabWidget()
    tabs.tabBar().setAccessibleName(name)
    for title, page in pages.items():
        tabs.addTab(page, title)
    tabs.setCornerWidget(corner_widget)
    corner_widget.hide()
    tabs.currentChanged.connect(lambda index: corner_widget.setVisible(index == len(pages) - 1))
    return tabs
