"""Background jobs on cases: the examination of an inbox, and report export."""

__lazy_modules__ = [
    "tmviewer.examination.batch",
    "tmviewer.examination.report",
    "tmviewer.rendering.reports.saving",
]

import re
from pathlib import Path, PurePosixPath

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from tmviewer.examination.batch import BatchReport, run_batch
from tmviewer.examination.report import compile_report
from tmviewer.gui import dialogs
from tmviewer.gui.cases.controller import CaseController
from tmviewer.gui.dialogs import Dialog
from tmviewer.gui.widgets.labels import Label, format_count
from tmviewer.gui.widgets.layouts import create_column
from tmviewer.register.readers.dates import DateOrder
from tmviewer.register.readers.reading import AmbiguousDatesError, TableOptions
from tmviewer.rendering.reports.saving import save_report
from tmviewer.runtime.job import Job

BATCH_DIALOG_TITLE = "A folder of applications"
_NAME_FILTERS = {"pdf": "PDF (*.pdf)", "docx": "Word (*.docx)", "csv": "CSV (*.csv)"}


class BatchRunner:
    def __init__(self, controller: CaseController, owner: QWidget) -> None:
        self._controller, self._owner = controller, owner
        self.worker = controller.session.create_worker(owner, "Examining a folder")
        self.worker.stopped.connect(controller.reload_cases)

    def choose_directory(self) -> None:
        if directory := dialogs.choose_directory(self._owner, BATCH_DIALOG_TITLE):
            self.start_batch(directory)

    def start_batch(self, directory: Path, date_order: DateOrder | None = None) -> None:
        controller, session = self._controller, self._controller.session

        def show_new_cases() -> None:
            if not controller.worker.busy:  # A reload would supersede the one in progress.
                controller.reload_cases()

        def search_batch(job: Job) -> BatchReport:
            return run_batch(
                session.collection,
                directory,
                job,
                options=TableOptions(date_order=date_order),
                require_date_order=True,
                on_case=lambda _: self.worker.post_callback(job, show_new_cases),
            )

        def on_error(error: Exception) -> None:
            if not isinstance(error, AmbiguousDatesError):
                session.failed.emit(error)
                return
            orders = {order.label: order for order in DateOrder}
            question = f"{error}. In which order are they written?"
            if label := dialogs.prompt_choice(self._owner, BATCH_DIALOG_TITLE, question, *orders):
                self.start_batch(directory, orders[label])

        self.worker.submit_task(search_batch, self._on_batch_finished, on_error)

    def _on_batch_finished(self, report: BatchReport) -> None:
        controller = self._controller
        controller.reload_cases()
        if report.cases and controller.session.query is None:
            controller.open_case(report.cases[0])
        BatchSummaryDialog(self._owner.window(), report).open()


class BatchSummaryDialog(Dialog):
    """Names every file of the inbox, with what became of it."""

    def __init__(self, parent: QWidget, report: BatchReport) -> None:
        strong_count = sum(case.has_strong_hit for case in report.cases)
        text = (
            f"{format_count(len(report.cases), 'application')}, {strong_count:,} with a strong hit."
        )
        if report.problems:
            text += f" {format_count(len(report.problems), 'problem')} to look at."
        sections = {
            "Problems": [f"{problem.path}: {problem.reason}" for problem in report.problems],
            "Files of particulars": report.particulars_files,
            "Cases, highest risk first": [
                f"{case.title} ({case.query_name if case.sha256 else 'no image'})"
                for case in report.cases
            ],
        }
        self.summary = Label(text, wrap=True)
        self.listing = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.listing.setAccessibleName("The files of the folder")
        self.listing.setPlainText(
            "\n\n".join(
                "\n    ".join([title, *lines]) for title, lines in sections.items() if lines
            )
        )
        super().__init__(parent, BATCH_DIALOG_TITLE, create_column(self.summary, self.listing))
        self.buttons.setFocus()
        self.resize(640, 400)


class ReportExporter:
    def __init__(self, controller: CaseController, owner: QWidget) -> None:
        self._controller, self._owner = controller, owner
        self.worker = controller.session.create_worker(owner, "Writing the report")

    def export_report(self, suffix: str, *, audit: bool, private_notes: bool) -> None:
        """Save the applicant's report or the `audit` log, once pending edits are stored."""
        controller, application = self._controller, self._controller.session.application

        def save_if_current() -> None:
            if application == controller.session.application and (audit or self._confirm_review()):
                self._save_report(suffix, audit, private_notes)

        controller.log_pending_searches(save_if_current)

    def _confirm_review(self) -> bool:
        details = self._controller.details
        if details.citations or not (hits := details.list_unreviewed_strong_hits()):
            return True
        subject = format_count(len(hits), "strong hit has", "strong hits have")
        text = (
            f"Nothing is cited, but {subject} not been reviewed. "
            "The applicant may take the report to mean that no mark conflicts."
        )
        return dialogs.confirm_action(self._owner, "Unreviewed hits", text, "Save it anyway")

    def _save_report(self, suffix: str, audit: bool, private_notes: bool) -> None:
        controller, session = self._controller, self._controller.session
        case, mark, search = (
            controller.details.case,
            session.application,
            controller.displayed_search,
        )
        assert mark
        kind = "Audit log" if audit else "Report"
        title = case.title if case else PurePosixPath(mark.name).stem
        name = re.sub(r'[\\/:*?"<>|\s]', " ", f"{kind} {title[:80]}.{suffix}")
        path = dialogs.choose_output_file(self._owner, "Save report", name, _NAME_FILTERS[suffix])
        if path is None:
            return

        def write_report(job: Job) -> None:
            collection = session.collection
            query = mark.load_query(collection) if mark.sha256 else mark.wording
            report = compile_report(
                collection, query, case, search, job, private_notes=private_notes
            )
            save_report(report, path, job, audit=audit)

        self.worker.enqueue_task(write_report, lambda _: session.show_status(f"Saved {path}"))
