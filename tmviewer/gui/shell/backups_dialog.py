"""The dialog that lists the backups of the work file, for the user to restore one."""

from collections.abc import Sequence

from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem, QWidget

from tmviewer.gui.dialogs import Button, Dialog
from tmviewer.gui.widgets.labels import Label
from tmviewer.gui.widgets.layouts import create_column
from tmviewer.workspace.backups import BackupSummary

_HEADINGS_BY_TABLE = {
    "corrections": "Corrections",
    "judgements": "Judgements",
    "cases": "Cases",
    "citations": "Citations",
    "case_searches": "Searches",
    "particulars": "Particulars",
}


class BackupsDialog(Dialog):
    def __init__(self, parent: QWidget, summaries: Sequence[BackupSummary]) -> None:
        self._summaries = summaries
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setAlternatingRowColors(True)
        self.table.setAccessibleName("Backups")
        self.table.setHeaderLabels(["Date", *_HEADINGS_BY_TABLE.values()])
        for summary in summaries:
            item = QTreeWidgetItem(self.table, _format_cells(summary))
            item.setDisabled(summary.row_counts is None)
        self.table.setColumnWidth(0, 180)
        text = (
            "Restoring replaces your work on this collection with the selected backup. "
            "The present work file is kept in the workspace."
            if summaries
            else "There is no backup yet. One is made when you close the collection after an edit."
        )
        body = create_column(Label(text, wrap=True), self.table, stretch=self.table)
        super().__init__(parent, "Backups", body, "Restore")
        self.table.itemSelectionChanged.connect(self._update_restore_button)
        self._update_restore_button()
        self.resize(840, 400)

    def get_selected_backup(self) -> BackupSummary:
        return self._summaries[self.table.indexOfTopLevelItem(self.table.selectedItems()[0])]

    def _update_restore_button(self) -> None:
        self.buttons.button(Button.Ok).setEnabled(bool(self.table.selectedItems()))


def _format_cells(summary: BackupSummary) -> list[str]:
    date = f"{summary.time:%Y-%m-%d %H:%M:%S}"
    if summary.row_counts is None:
        return [date, "damaged"]
    return [date, *(f"{summary.row_counts.get(table, 0):,}" for table in _HEADINGS_BY_TABLE)]
