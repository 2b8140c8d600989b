"""Evaluation tables: the means, the significance tests and the values of each query."""

from collections.abc import Sequence

from PySide6.QtCore import QAbstractTableModel, QSortFilterProxyModel, Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from tmviewer.evaluation.comparison import CONFIDENCE_LEVEL, Comparison
from tmviewer.evaluation.measures import METRIC_DESCRIPTIONS
from tmviewer.evaluation.results import Evaluation, format_metric
from tmviewer.gui.ground_truth.query_list import ModelIndex
from tmviewer.gui.widgets.labels import escape_tooltip
from tmviewer.gui.widgets.layouts import SPACING

Role = Qt.ItemDataRole
Cell = str | float
MAX_NAME_WIDTH_PIXELS = 195


def build_summary_table(evaluations: Sequence[Evaluation]) -> tuple[list[str], list[list[Cell]]]:
    """Return (header, rows): a row per metric and a column of mean ± deviation per evaluation."""
    first_evaluation = evaluations[0]
    rows: list[list[Cell]] = [
        [
            name,
            *(
                _format_mean_and_deviation(e.mean[name], e.standard_deviation[name])
                for e in evaluations
            ),
        ]
        for name in first_evaluation.mean
    ]
    rows += [[name, *(e.overall[name] for e in evaluations)] for name in first_evaluation.overall]
    rows.append(["corrections", *(e.correction_count for e in evaluations)])
    return ["Mean ± deviation", *(e.label.replace(", ", ",\n") for e in evaluations)], rows


def _format_mean_and_deviation(mean: float, deviation: float) -> str:
    return f"{format_metric(mean)} ± {deviation:,.{1 if mean > 1 else 2}f}"


def build_comparison_table(comparisons: Sequence[Comparison]) -> tuple[list[str], list[list[Cell]]]:
    baseline = comparisons[0].baseline if comparisons else ""
    header = [f"Minus {baseline}", "Metric", "Mean", f"{CONFIDENCE_LEVEL:.0%} interval", "p"]
    return header, [[each.system, each.metric, *each.format_statistics()] for each in comparisons]


def build_per_query_table(evaluation: Evaluation) -> tuple[list[str], list[list[Cell]]]:
    rows: list[list[Cell]] = [
        [result.query.name, *result.metrics.values()] for result in evaluation.queries
    ]
    return ["Query", *evaluation.mean], rows


class MetricTable(QTableView):
    """A table with names in the first column and metric values in the others."""

    def __init__(self, name: str, *, sortable: bool = False) -> None:
        super().__init__()
        self._source_model = _MetricTableModel(self)
        self._columns_fitted = True
        self._sort_proxy = QSortFilterProxyModel(self, sortRole=Role.UserRole)
        self._sort_proxy.setSourceModel(self._source_model)
        self.setModel(self._sort_proxy)
        self.setAccessibleName(name)
        self.setAlternatingRowColors(True)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)
        header = self.horizontalHeader()
        header.setResizeContentsPrecision(20)
        header.setHighlightSections(False)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(sortable)

    def set_contents(self, header: list[str], rows: list[list[Cell]]) -> None:
        self._source_model.set_contents(header, rows)
        self._columns_fitted = False
        QTimer.singleShot(0, self, self._fit_columns)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._fit_columns()

    def _fit_columns(self) -> None:
        """Fit the column widths. This is slow, so it is deferred, and skipped while hidden."""
        if self._columns_fitted or not self.isVisible():
            return
        self._columns_fitted = True
        self.resizeColumnsToContents()
        self.setColumnWidth(0, min(self.columnWidth(0), MAX_NAME_WIDTH_PIXELS))
        for column_index in range(1, self._source_model.columnCount()):
            self.setColumnWidth(column_index, self.columnWidth(column_index) + SPACING)


class _MetricTableModel(QAbstractTableModel):
    def __init__(self, parent: MetricTable) -> None:
        super().__init__(parent)
        self._header: list[str] = []
        self._rows: list[list[Cell]] = []

    def set_contents(self, header: list[str], rows: list[list[Cell]]) -> None:
        self.beginResetModel()
        self._header, self._rows = header, rows
        self.endResetModel()

    def rowCount(self, _: ModelIndex | None = None) -> int:
        return len(self._rows)

    def columnCount(self, _: ModelIndex | None = None) -> int:
        return len(self._header)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> object:
        if orientation != Qt.Orientation.Horizontal:
            return None
        return _get_cell_data(self._header[section], section, role)

    def data(self, index: ModelIndex, role: int = Role.DisplayRole) -> object:
        return _get_cell_data(self._rows[index.row()][index.column()], index.column(), role)


def _get_cell_data(cell: Cell, column: int, role: int) -> object:
    match role:
        case Role.DisplayRole:
            return cell if isinstance(cell, str) else format_metric(cell)
        case Role.UserRole:
            return cell
        case Role.ToolTipRole if isinstance(cell, str):
            return escape_tooltip(METRIC_DESCRIPTIONS.get(cell, cell))
        case Role.TextAlignmentRole:
            alignment = Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft
            return alignment | Qt.AlignmentFlag.AlignVCenter
    return None
