"""The dialog that finds classes and codes by keyword, and imports an office's titles."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QHeaderView,
    QLineEdit,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from tmviewer.gui import dialogs
from tmviewer.gui.particulars.filter_controller import FilterController
from tmviewer.gui.session import Session
from tmviewer.gui.widgets.labels import Label, escape_tooltip, format_count
from tmviewer.gui.widgets.layouts import create_column, create_row
from tmviewer.register.classification import CLASSIFICATION_NAMES
from tmviewer.register.classification_import import TitleImportReport, import_titles
from tmviewer.register.code_expressions import combine_with_and
from tmviewer.register.fields import Field


class CodeDialog(QDialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent)
        self._session, self._controller = session, session.get_shared(FilterController)
        self._import_worker = session.create_worker(self, "Importing titles")
        self.setWindowTitle("Find codes")
        self.resize(680, 480)
        self.classification_combo = QComboBox()
        self.classification_combo.setAccessibleName("Classification")
        self.classification_combo.addItems(list(CLASSIFICATION_NAMES.values()))
        self.classification_combo.setCurrentText(CLASSIFICATION_NAMES[Field.VIENNA])
        self.keyword_field = QLineEdit(placeholderText="A keyword such as lion, or a code")
        self.keyword_field.setAccessibleName("Keyword")
        self.code_list = self._create_code_list()
        self.status_label = Label(wrap=True, muted=True)
        self.import_button = QPushButton("&Import titles…", autoDefault=False)
        self.and_button = QPushButton("Add with &AND", autoDefault=False)
        self.or_button = QPushButton("Add with &OR", default=True)
        close_button = QPushButton("Close", autoDefault=False)
        layout = create_column(
            create_row(self.classification_combo, self.keyword_field, stretch=self.keyword_field),
            self.code_list,
            self.status_label,
            create_row(self.import_button, None, self.and_button, self.or_button, close_button),
            stretch=self.code_list,
        )
        layout.setContentsMargins(10, 10, 10, 10)
        self.setLayout(layout)
        self.classification_combo.currentIndexChanged.connect(self._list_codes)
        self.keyword_field.textChanged.connect(self._list_codes)
        self.code_list.itemSelectionChanged.connect(self._update_buttons)
        self.code_list.itemDoubleClicked.connect(self.or_button.click)
        self.import_button.clicked.connect(self._import_titles)
        self.and_button.clicked.connect(partial(self._add_codes, is_conjunction=True))
        self.or_button.clicked.connect(partial(self._add_codes, is_conjunction=False))
        close_button.clicked.connect(self.accept)
        self._controller.counts_changed.connect(self._list_codes)
        self._list_codes()
        self.keyword_field.setFocus()

    @property
    def _field(self) -> Field:
        return list(CLASSIFICATION_NAMES)[self.classification_combo.currentIndex()]

    def _create_code_list(self) -> QTreeWidget:
        code_list = QTreeWidget()
        code_list.setRootIsDecorated(False)
        code_list.setUniformRowHeights(True)
        code_list.setAccessibleName("Codes")
        code_list.setHeaderLabels(["Code", "Title", "Filings"])
        code_list.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        code_list.header().setStretchLastSection(False)
        code_list.header().setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        return code_list

    def _list_codes(self, *_: object) -> None:
        classification = self._controller.classifications[self._field]
        counts = self._controller.facet_counts.get(self._field, {})
        selected_codes = self._get_selected_codes()
        self.code_list.clear()
        for code in classification.search_codes(self.keyword_field.text()):
            title = classification.get_title(code)
            item = QTreeWidgetItem(self.code_list, [code, title, f"{counts.get(code, 0):,}"])
            item.setToolTip(1, escape_tooltip(title))
            item.setTextAlignment(2, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            if code in selected_codes:
                item.setSelected(True)
        self._update_buttons()

    def _get_selected_codes(self) -> list[str]:
        return [item.text(0) for item in self.code_list.selectedItems()]

    def _update_buttons(self) -> None:
        for button in self.and_button, self.or_button:
            button.setEnabled(bool(self.code_list.selectedItems()))

    def _add_codes(self, *_: object, is_conjunction: bool) -> None:
        filters, codes = self._session.filters, self._get_selected_codes()
        current = getattr(filters, self._field)
        combined = combine_with_and(current, codes) if is_conjunction else (*current, *codes)
        changes: dict[str, Any] = {self._field: tuple(dict.fromkeys(combined))}
        self._session.set_filters(replace(filters, **changes))
        self.status_label.setText(f"Filtered: {self._controller.describe_filters()}")

    def _import_titles(self) -> None:
        field, work = self._field, self._session.collection.work
        title = f"Import the titles of {CLASSIFICATION_NAMES[field]}"
        if path := dialogs.choose_input_file(self, title, "Tables (*.csv *.tsv *.txt *.xlsx)"):
            self._import_worker.submit_task(
                lambda _: import_titles(work, field, path), self._on_titles_imported
            )

    def _on_titles_imported(self, report: TitleImportReport) -> None:
        self._controller.update_counts()
        self.status_label.setText(f"Imported {format_count(report.title_count, 'title')}.")
        if report.warnings:
            text = f"Skipped {format_count(len(report.warnings), 'row')}."
            dialogs.show_message(self, "Import titles", text, "\n".join(report.warnings))
