"""The forms for an application's particulars and for the office's settings."""

__lazy_modules__ = ["tmviewer.examination.report"]

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from tmviewer.examination.application import normalize_application, save_application
from tmviewer.examination.report import DEFAULT_LETTERHEAD, LETTERHEAD_SETTING
from tmviewer.gui.cases.controller import CaseController
from tmviewer.gui.dialogs import Button, Dialog
from tmviewer.gui.widgets.labels import Label
from tmviewer.gui.widgets.layouts import create_column
from tmviewer.gui.widgets.notice import Notice
from tmviewer.register.classification import load_classifications
from tmviewer.register.fields import Field
from tmviewer.register.related_classes import (
    RelatedClasses,
    load_related_classes,
    load_shipped_table,
    parse_related_classes,
    save_related_classes,
)
from tmviewer.register.values import NICE_CLASSES
from tmviewer.runtime.errors import UserError

# The label and the placeholder of each single-line field.
_LINE_FIELDS = {
    Field.NUMBER: ("&Number", ""),
    Field.NAME: ("&Wording", ""),
    Field.OWNER: ("&Applicant", ""),
    Field.FILED: ("&Filing date", "YYYY-MM-DD"),
    Field.PRIORITY: ("&Priority date", "YYYY-MM-DD"),
    Field.NICE: ("Nice &classes", "such as 9, 35"),
}


class ApplicationDialog(Dialog):
    """Edits the particulars of the current case."""

    def __init__(self, parent: QWidget, controller: CaseController) -> None:
        self._controller, self._details = controller, controller.details
        application, form = self._details.application, QFormLayout()
        self.fields: dict[Field, QLineEdit] = {}
        for field, (label, placeholder) in _LINE_FIELDS.items():
            self.fields[field] = QLineEdit(getattr(application, field), placeholderText=placeholder)
            form.addRow(label, self.fields[field])
        self.goods = QPlainTextEdit(application.goods, tabChangesFocus=True)
        form.addRow("&Goods and services", self.goods)
        self.error_notice = Notice()
        super().__init__(parent, "The application", create_column(form, self.error_notice), "Save")
        self.fields[Field.NUMBER].setFocus()
        self.resize(560, 400)

    def accept(self) -> None:
        case, collection = self._details.case, self._controller.session.collection
        assert case
        values = {str(field): line.text().strip() for field, line in self.fields.items()}
        typed = self._details.application._replace(**values, goods=self.goods.toPlainText().strip())
        try:
            application = normalize_application(typed, has_image=bool(case.sha256))
        except UserError as error:
            self.error_notice.set_message(str(error))
            return
        self._controller.apply_edit(lambda: save_application(collection, case, application))
        super().accept()


class RelatedClassesDialog(Dialog):
    def __init__(self, parent: QWidget, controller: CaseController, table: RelatedClasses) -> None:
        self._controller = controller
        self.table = QTableWidget(len(NICE_CLASSES), 2)
        self.table.setAccessibleName("Related classes")
        self.table.setHorizontalHeaderLabels(["Class", "Related classes"])
        self.table.verticalHeader().hide()
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.setColumnWidth(0, 300)
        self.table.setWordWrap(False)
        self.table.setTabKeyNavigation(False)
        self._show_table(table)
        self.error_notice = Notice()
        text = (
            "Among similar marks, those in the application's classes or in related ones come "
            "first. A relation holds in both directions, so remove it from both rows."
        )
        body = create_column(Label(text, wrap=True), self.table, self.error_notice)
        super().__init__(parent, "Related classes", body, "Save")
        defaults_button = self.buttons.addButton(Button.RestoreDefaults)
        defaults_button.clicked.connect(lambda: self._show_table(load_shipped_table()))
        self.resize(680, 560)

    def accept(self) -> None:
        self.buttons.setFocus()  # Commits the cell that is being edited.
        rows = []
        for index, number in enumerate(NICE_CLASSES):
            item = self.table.item(index, 1)
            rows.append([str(number), item.text() if item else ""])
        try:
            table = parse_related_classes(rows)
        except UserError as error:
            self.error_notice.set_message(f"Not saved: {error}.")
            return
        controller = self._controller
        controller.apply_edit(
            lambda: save_related_classes(controller.work_file, table),
            controller.session.case_changed.emit,
        )
        super().accept()

    def _show_table(self, table: RelatedClasses) -> None:
        classification = load_classifications()[Field.NICE]
        for index, number in enumerate(NICE_CLASSES):
            title = QTableWidgetItem(classification.format_code(str(number)))
            title.setFlags(Qt.ItemFlag.ItemIsEnabled)
            self.table.setItem(index, 0, title)
            related = ", ".join(map(str, table.get(number, ())))
            self.table.setItem(index, 1, QTableWidgetItem(related))


def edit_related_classes(parent: QWidget, controller: CaseController) -> None:
    controller.worker.enqueue_task(
        lambda _: load_related_classes(controller.work_file),
        lambda table: RelatedClassesDialog(parent, controller, table).open(),
    )


def edit_letterhead(parent: QWidget, controller: CaseController) -> None:
    work = controller.work_file

    def show_dialog(letterhead: str) -> None:
        field = QPlainTextEdit(letterhead, placeholderText=DEFAULT_LETTERHEAD, tabChangesFocus=True)
        field.setAccessibleName("Letterhead")
        prompt = Label("The office's name and address, which head this collection's reports:")
        dialog = Dialog(parent, "Letterhead", create_column(prompt, field), "Save")

        def save_letterhead() -> None:
            text = field.toPlainText().strip()
            controller.apply_edit(lambda: work.set_setting(LETTERHEAD_SETTING, text))

        dialog.accepted.connect(save_letterhead)
        dialog.open()

    controller.worker.enqueue_task(lambda _: work.get_setting(LETTERHEAD_SETTING, ""), show_dialog)
