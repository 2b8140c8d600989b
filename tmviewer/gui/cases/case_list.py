"""The list of cases, highest risk first."""

from math import inf
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QHeaderView, QTreeView

from tmviewer.examination.store import Case
from tmviewer.gui.cases.controller import CaseController
from tmviewer.gui.theme import ERROR_COLOUR, SUCCESS_COLOUR, get_icon
from tmviewer.gui.widgets.labels import escape_tooltip

_HEADER = ("Case", "Risk")
_NO_STRONG_HIT = "{:.2f}, no strong hit"
_ROOT = QModelIndex()
type _Index = QModelIndex | QPersistentModelIndex


class _CaseModel(QAbstractTableModel):
    def __init__(self, parent: QTreeView) -> None:
        super().__init__(parent)
        self.cases: list[Case] = []
        self._done_icon = get_icon("check-circle", SUCCESS_COLOUR)
        self._strong_icon = get_icon("alert-circle", ERROR_COLOUR)
        self._open_icon = get_icon("briefcase-outline")

    def set_cases(self, cases: list[Case]) -> None:
        self.beginResetModel()
        self.cases = cases
        self.endResetModel()

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.cases)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(_HEADER)

    def data(self, index: _Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        case = self.cases[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return _format_risk(case) if index.column() else case.title
        if role == Qt.ItemDataRole.ToolTipRole:
            return escape_tooltip(f"{case.title}\n{case.citation_count} cited")
        if role == Qt.ItemDataRole.DecorationRole and index.column() == 0:
            open_icon = self._strong_icon if case.has_strong_hit else self._open_icon
            return self._done_icon if case.done else open_icon
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        return _HEADER[section] if role == Qt.ItemDataRole.DisplayRole else None


def _format_risk(case: Case) -> str:
    if case.risk is None:
        return "not searched"
    if case.citation_count:
        return f"{case.risk:.2f}, {case.citation_count} cited"
    return f"{case.risk:.2f}" if case.has_strong_hit else _NO_STRONG_HIT.format(case.risk)


class CaseList(QTreeView):
    """Selecting a row opens its case."""

    def __init__(self, controller: CaseController) -> None:
        super().__init__(rootIsDecorated=False, uniformRowHeights=True, allColumnsShowFocus=True)
        self._controller, self._model = controller, _CaseModel(self)
        self._is_updating = False
        self._pinned_case: Case | None = None
        """The current case as it was when opened, so that decisions do not move its row."""
        self.setAccessibleName("Cases")
        self.setModel(self._model)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.setColumnWidth(1, self.fontMetrics().horizontalAdvance(_NO_STRONG_HIT.format(0)) + 10)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.selectionModel().selectionChanged.connect(self._open_selected_case)

    @property
    def cases(self) -> list[Case]:
        return self._model.cases

    def update_cases(self, *, include_done: bool) -> None:
        controller, current_case = self._controller, self._controller.details.case
        if not controller.is_resolved:  # Keep the row that was clicked selected meanwhile.
            return
        is_other_case = (self._pinned_case and self._pinned_case.id) != controller.session.case_id
        if is_other_case or (self._pinned_case and self._pinned_case.risk is None):
            self._pinned_case = current_case
        cases = [c for c in controller.cases if include_done or not c.done or c == current_case]
        cases.sort(key=self._get_sort_key)
        self._is_updating = True
        if cases != self.cases:
            scroll_position = self.verticalScrollBar().value()
            self._model.set_cases(cases)
            self.verticalScrollBar().setValue(scroll_position)
        if current_case not in cases:
            self.selectionModel().clear()
        elif current_case:
            self.setAutoScroll(is_other_case)
            self.setCurrentIndex(self._model.index(cases.index(current_case), 0))
            self.setAutoScroll(True)
        self._is_updating = False

    def find_adjacent_case(self, step: int) -> Case | None:
        """Return the next (`step` 1) or previous (-1) open case, wrapping around."""
        cases, rows = self.cases[::step], self.selectionModel().selectedRows()
        if rows:
            index = cases.index(self.cases[rows[0].row()])
            cases = cases[index + 1 :] + cases[:index]
        return next((case for case in cases if not case.done), None)

    def select_case(self, case: Case) -> None:
        self.setCurrentIndex(self._model.index(self.cases.index(case), 0))

    def _get_sort_key(self, case: Case) -> tuple[float, int]:
        pinned_case = self._pinned_case
        risk = pinned_case.risk if pinned_case and pinned_case.id == case.id else case.risk
        return -inf if risk is None else -risk, case.id

    def _open_selected_case(self) -> None:
        if not self._is_updating and (rows := self.selectionModel().selectedRows()):
            self._controller.open_case(self.cases[rows[0].row()])
