"""The Cases page: the applications under examination, and the details of the current case."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QCheckBox, QMenu, QPushButton, QTabWidget, QWidget

from tmviewer.examination import store
from tmviewer.examination.details import CaseDetails
from tmviewer.examination.store import Case, CaseField
from tmviewer.gui import dialogs
from tmviewer.gui.actions import ActionSpec, ActionTable
from tmviewer.gui.cases.case_list import CaseList
from tmviewer.gui.cases.controller import CaseController
from tmviewer.gui.cases.decisions_page import DecisionsPage
from tmviewer.gui.cases.forms import ApplicationDialog, edit_letterhead, edit_related_classes
from tmviewer.gui.cases.jobs import BatchRunner, ReportExporter
from tmviewer.gui.cases.note_field import NoteField
from tmviewer.gui.cases.searches_page import SearchesPage
from tmviewer.gui.session import Session
from tmviewer.gui.widgets.labels import ElidedLabel, Label
from tmviewer.gui.widgets.layouts import create_column, create_pane, create_row, create_splitter
from tmviewer.index.sample import SAMPLE_DIRECTORY, SAMPLE_INBOX_DIRECTORY

# The (text, file suffix, whether it is the audit log, shortcut) of each export action.
_EXPORTS = {
    "pdf": ("Save the &report as PDF…", "pdf", False, "Ctrl+P"),
    "docx": ("Save the report for Word…", "docx", False, ""),
    "audit": ("Save the a&udit log as PDF…", "pdf", True, ""),
    "csv": ("Save the audit log as CS&V…", "csv", True, ""),
}


class CasePanel(QWidget):
    def __init__(self, session: Session, results: QWidget, reveal: Callable[[], None]) -> None:
        """`results` takes the focus when a case opens. `reveal` brings the panel to the front."""
        super().__init__()
        self._session, self._results, self._reveal = session, results, reveal
        controller = self.controller = session.get_shared(CaseController)
        self.batch_runner = BatchRunner(controller, self)
        self.report_exporter = ReportExporter(controller, self)
        self.list = CaseList(controller)
        self.commands = ActionTable(
            self, self._build_list_actions() | self._build_case_actions() | self._build_exports()
        )
        self.list.addActions([self.commands[name] for name in ("rename", "done", "delete")])
        self.list.activated.connect(lambda: results.setFocus())
        self.title, self.scope_label = ElidedLabel(), ElidedLabel(muted=True)
        self.decisions_page = DecisionsPage(controller)
        self.searches_page = SearchesPage(controller, self.batch_runner.start_batch)
        self.conclusion = NoteField(session, "Conclusion")
        self.conclusion.setPlaceholderText("If this is empty, it follows from your decisions.")
        self.note = NoteField(session, "Private note on the case")
        self.private_notes_checkbox = QCheckBox("Print the private notes")
        self.pages = QTabWidget()
        self.pages.tabBar().setAccessibleName("The current case")
        self.pages.tabBar().setStyleSheet("QTabBar::tab { padding: 5px; }")
        self.pages.addTab(self.decisions_page, "")
        self.pages.addTab(self.searches_page, "")
        conclusion_label = Label("The report's conclusion", muted=True)
        notes = create_column(
            conclusion_label, self.conclusion, self.note, self.private_notes_checkbox
        )
        self.pages.addTab(create_pane(notes), "Notes")
        self.sample_button = self.commands.create_button("sample")
        self._create_layout()
        controller.changed.connect(self._update_panel)
        controller.last_case_reopened.connect(self._show_case)
        session.results_changed.connect(self.commands.update_enabled)
        session.mark_changed.connect(self.commands.update_enabled)
        session.case_changed.connect(lambda: self.private_notes_checkbox.setChecked(False))
        self._update_panel()

    def _create_layout(self) -> None:
        commands, report_button = self.commands, QPushButton("Report")
        report_menu = QMenu(report_button)
        report_menu.addActions([commands[name] for name in (*_EXPORTS, "letterhead")])
        report_button.setMenu(report_menu)
        commands["application"].setIconText("Edit…")
        toolbar = commands.create_toolbar(
            "begin", "batch", None, "previous", "next", None, "show_done"
        )
        upper_layout = create_column(toolbar, self.sample_button, self.list)
        lower_layout = create_column(
            create_row(self.title, commands.create_toolbar("leave"), stretch=self.title),
            self.scope_label,
            self.pages,
            create_row(
                commands.create_button("application"),
                None,
                report_button,
                commands.create_button("done"),
            ),
            stretch=self.pages,
        )
        panes = {create_pane(upper_layout): 240, create_pane(lower_layout): 400}
        self.setLayout(create_column(create_splitter("cases", panes, vertical=True)))

    def _build_list_actions(self) -> dict[str, ActionSpec]:
        session, action = self._session, partial(ActionSpec, menu="Cases")
        return {
            "begin": action(
                "&Begin a case for the query",
                self._with_reveal(self.controller.create_case),
                "briefcase-plus-outline",
                "Ctrl+B",
                enabled=lambda: (
                    session.query and (session.query.explored_from or not session.case_id)
                ),
            ),
            "batch": action(
                "Examine a &folder of applications…",
                self._with_reveal(self.batch_runner.choose_directory),
                "folder-multiple-image",
                tip="Make and search a case for each application",
            ),
            "sample": ActionSpec(
                "Examine the sample's inbox",
                partial(self.batch_runner.start_batch, SAMPLE_INBOX_DIRECTORY),
                "inbox-arrow-down",
                tip="Invented applications, to try the examination with",
            ),
            "previous": action(
                "&Previous open case",
                partial(self._select_adjacent_case, -1),
                "arrow-up",
                "Alt+Up",
                separator_before=True,
            ),
            "next": action(
                "&Next open case", partial(self._select_adjacent_case, 1), "arrow-down", "Alt+Down"
            ),
            "show_done": action(
                "&Show done cases", self._update_panel, "archive-eye-outline", checked=False
            ),
        }

    def _build_case_actions(self) -> dict[str, ActionSpec]:
        controller = self.controller
        action = partial(ActionSpec, menu="Cases", enabled=lambda: controller.details.case)
        return {
            "application": action(
                "Edit the &application's particulars…",
                lambda: ApplicationDialog(self.window(), controller).open(),
                "card-text-outline",
                "F2",
                separator_before=True,
            ),
            "done": action(
                "&Done",
                self._toggle_done,
                "check",
                "Ctrl+D",
                tip="Close the case and go on to the next open one, or reopen it",
                checked=False,
            ),
            "leave": action("Leave the cas&e", controller.leave_case, "close"),
            "rename": action("Rena&me case…", self._rename_case, "pencil-outline"),
            "delete": action("De&lete case…", self._delete_case, "delete-outline"),
        }

    def _build_exports(self) -> dict[str, ActionSpec]:
        controller, action = self.controller, partial(ActionSpec, menu="Cases")
        return {
            name: action(
                text,
                partial(self._export_report, suffix, audit),
                shortcut=shortcut,
                enabled=lambda: (
                    self._session.query and (controller.details.case or controller.displayed_search)
                ),
                separator_before=name == "pdf",
            )
            for name, (text, suffix, audit, shortcut) in _EXPORTS.items()
        } | {
            "letterhead": action(
                "Le&tterhead…",
                lambda: edit_letterhead(self.window(), controller),
                separator_before=True,
            ),
            "classes": action(
                "Related classes…", lambda: edit_related_classes(self.window(), controller)
            ),
        }

    def _with_reveal(self, callback: Callable[[], object]) -> Callable[[], object]:
        return lambda: (self._reveal(), callback())

    def _show_case(self) -> None:
        self._reveal()
        self._results.setFocus()

    def _update_panel(self) -> None:
        details, case = self.controller.details, self.controller.details.case
        self.list.update_cases(include_done=self.commands["show_done"].isChecked())
        is_sample = self._session.collection.directory == SAMPLE_DIRECTORY
        self.sample_button.setVisible(is_sample and len(self.controller.cases) <= 1)
        self.title.setText(f"Case: {case.title}" if case else "The query has no case yet.")
        self.scope_label.setText(_describe_scope(details))
        self.pages.setTabText(0, f"Decided ({len(details.decisions)})")
        self.pages.setTabText(1, f"Searches ({len(details.search_log)})")
        notes: dict[CaseField, NoteField] = {
            "private_note": self.note,
            "conclusion": self.conclusion,
        }
        for field, note in notes.items():
            note.show_note(
                case and case.id, getattr(case, field, ""), partial(self._save_field, case, field)
            )
        self.commands["done"].setChecked(bool(case and case.done))
        self.commands.update_enabled()

    def _select_adjacent_case(self, step: int) -> None:
        if case := self.list.find_adjacent_case(step):
            self._show_case()
            self.list.select_case(case)
        else:
            self._session.show_status("No other case is open.")

    def _toggle_done(self) -> None:
        if case := self.controller.details.case:
            self.controller.log_pending_searches()
            self._save_field(case, "done", not case.done)
            if not case.done:
                self._select_adjacent_case(1)

    def _save_field(self, case: Case | None, field: CaseField, value: str | bool) -> None:
        if case:
            work = self.controller.work_file
            self.controller.apply_edit(lambda: store.edit_case(work, case.id, field, value))

    def _rename_case(self) -> None:
        case, prompt = self.controller.details.case, "A title, such as the application's number:"
        if case and (title := dialogs.prompt_text(self, "Rename case", prompt, case.title)):
            self._save_field(case, "title", title)

    def _delete_case(self) -> None:
        if case := self.controller.details.case:
            text = f"Delete “{case.title}” with its image, searches, decisions and notes, for good?"
            if dialogs.confirm_action(self, "Delete case", text, "Delete"):
                self.controller.delete_case(case)

    def _export_report(self, suffix: str, audit: bool) -> None:
        for note in self.findChildren(NoteField):
            note.flush_pending_save()
        self.report_exporter.export_report(
            suffix, audit=audit, private_notes=self.private_notes_checkbox.isChecked()
        )


def _describe_scope(details: CaseDetails) -> str:
    if (scope := details.request.scope) is None:
        return ""
    classes = f"class {details.application.nice}" if scope.classes else "no class"
    return f"{scope.describe_filings()}; {classes}"
