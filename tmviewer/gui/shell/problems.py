"""The files that could not be read, with their causes."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QPushButton, QTableView, QWidget

from tmviewer.gui.dialogs import Dialog, choose_output_file
from tmviewer.gui.session import Session
from tmviewer.gui.widgets.labels import Label, escape_tooltip, format_count
from tmviewer.gui.widgets.layouts import create_column
from tmviewer.index.file_table import FileProblem
from tmviewer.storage.spreadsheet import write_csv

_HEADER = ("File", "Cause")
_Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


class _ProblemTableModel(QAbstractTableModel):
    def __init__(self, parent: QWidget, rows: list[tuple[str, str]]) -> None:
        super().__init__(parent)
        self.rows = rows

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(_HEADER)

    def data(self, index: _Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        text = self.rows[index.row()][index.column()]
        if role == Qt.ItemDataRole.ToolTipRole:
            return escape_tooltip(text)
        return text if role == Qt.ItemDataRole.DisplayRole else None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        is_header = orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return _HEADER[section] if is_header else None


class ProblemsDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session, problems: list[FileProblem]) -> None:
        self._rows = [(problem.path, problem.reason) for problem in problems]
        self.table = QTableView(showGrid=False, wordWrap=False)
        self.table.setAlternatingRowColors(True)
        self.table.setAccessibleName("Unreadable files")
        self.table.setModel(_ProblemTableModel(self.table, self._rows))
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.table.setTabKeyNavigation(False)
        self.table.setColumnWidth(0, 300)
        self.table.verticalHeader().hide()
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        text = (
            f"{format_count(len(problems), 'file')} could not be read. Searches do not cover them. "
            "Each is tried again when it changes."
            if problems
            else "Every image could be read."
        )
        body = create_column(Label(text, wrap=True), self.table, stretch=self.table)
        super().__init__(parent, "Problems", body)
        self._worker = session.create_worker(parent)
        save_button = QPushButton("&Save the list…", autoDefault=False)
        save_button.setEnabled(bool(problems))
        save_button.clicked.connect(self._save_csv)
        self.buttons.addButton(save_button, self.buttons.ButtonRole.ActionRole)
        self.resize(780, 420)

    def _save_csv(self) -> None:
        if path := choose_output_file(self, "Save the list", "problems.csv", "CSV (*.csv)"):
            self._worker.enqueue_task(lambda _: write_csv(path, _HEADER, self._rows))
