"""Index changed files in the background, and report interruptions and errors."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

from tmviewer.gui.session import Session
from tmviewer.gui.shell.work_tracker import WorkTracker
from tmviewer.gui.widgets.labels import format_count
from tmviewer.gui.widgets.notice import Notice
from tmviewer.index.collection import update_indexes
from tmviewer.index.indexing import IndexReport
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import Job
from tmviewer.storage.reachability import UnreachableDirectoryError

# Base interval between catalogue reloads during indexing.
RELOAD_INTERVAL_MS = 700
# A reload reads every row, so the interval grows by 1 ms per this many files.
FILES_PER_MS = 50


class Indexer(QObject):
    def __init__(self, session: Session, notice: Notice, on_locate: Callable[[], object]) -> None:
        """`on_locate` prompts the user for the new path of a moved directory."""
        super().__init__(notice)
        self._session, self._notice, self._on_locate = session, notice, on_locate
        self._tracker = WorkTracker(session, notice)
        self.worker = session.create_worker(self, "Looking for changes")
        self.worker.busy_changed.connect(self._on_busy_changed)
        self.worker.stopped.connect(self._show_resume_notice)
        self._reload_timer = QTimer(self, interval=RELOAD_INTERVAL_MS)
        self._reload_timer.timeout.connect(self._reload_catalogue)
        self._is_scanning = False
        session.closing.connect(self._reload_timer.stop)
        session.refresh_requested.connect(self.start_indexing)
        session.model_pass_requested.connect(lambda: self._start_update(scan_directory=False))

    def start_indexing(self) -> None:
        self._start_update(scan_directory=True)

    def _start_update(self, *, scan_directory: bool) -> None:
        """Run `update_indexes`. It supersedes a model's pass, but not the scan that precedes it."""
        if self._is_scanning:
            return
        collection = self._session.collection

        def run_update(job: Job) -> None:
            def post_report(report: IndexReport) -> None:
                self.worker.post_callback(job, lambda: self._on_indexing_finished(report))

            update_indexes(collection, job, scan_directory=scan_directory, on_refreshed=post_report)

        self.worker.submit_task(run_update, lambda _: None, self._on_indexing_failed)
        if scan_directory:
            self._is_scanning = True
            self._notice.hide()
            self._reload_timer.start()

    def _finish_scan(self) -> None:
        if self._is_scanning:
            self._is_scanning = False
            self._reload_timer.stop()
            self._session.reload_catalogue(indexed=True)

    def _reload_catalogue(self) -> None:
        catalogue = self._session.catalogue
        self._reload_timer.setInterval(
            RELOAD_INTERVAL_MS + (len(catalogue) + catalogue.pending_count) // FILES_PER_MS
        )
        if not self._session.is_reloading:
            self._session.reload_catalogue()

    def _on_busy_changed(self, busy: bool) -> None:
        if not busy:
            self._finish_scan()
        self._session.model_status_changed.emit(busy)

    def _show_resume_notice(self) -> None:
        text = "Indexing was stopped. What is indexed so far can be searched."
        self._notice.set_message(text, "Resume", self.start_indexing)

    def _on_indexing_finished(self, report: IndexReport) -> None:
        self._finish_scan()
        self._tracker.handle_refresh(report.moves)
        changes = {"indexed": report.indexed, "removed": report.removed}
        summaries = [
            f"{format_count(count, 'filing')} {verb}" for verb, count in changes.items() if count
        ]
        self._session.show_status(
            f"{', '.join(summaries)}." if summaries else "The index is up to date."
        )

    def _on_indexing_failed(self, error: Exception) -> None:
        if isinstance(error, UnreachableDirectoryError):
            self._notice.set_message(
                f"{error} Nothing is lost, and what is indexed can be searched. "
                "Press F5 once it is back, or locate it if it has moved.",
                "Locate the folder…",
                self._on_locate,
            )
        elif isinstance(error, UserError):
            self._notice.set_message(f"Indexing stopped. {error}", "Try again", self.start_indexing)
        else:
            self._show_resume_notice()
            self._session.failed.emit(error)
