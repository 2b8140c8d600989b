"""The progress of a job, in the status bar."""

from time import monotonic

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QToolButton, QWidget

from tmviewer.gui.theme import get_icon
from tmviewer.gui.widgets.labels import Label
from tmviewer.gui.widgets.layouts import create_row
from tmviewer.gui.worker import Worker
from tmviewer.runtime.job import Progress

# A job that ends sooner than this would only flicker.
SHOW_DELAY_MS = 400
# Minimum elapsed time of a stage before its rate is used to estimate the remaining time.
MIN_ESTIMATE_SECONDS = 3


class JobStatus(QWidget):
    """Shown while its worker is busy."""

    def __init__(self, worker: Worker) -> None:
        super().__init__()
        self._worker = worker
        self._initial_progress: Progress | None = None
        self._start_time = 0.0
        self.label = Label()
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedSize(120, 10)
        self._bar.setAccessibleName(worker.title)
        self.cancel_button = QToolButton(autoRaise=True)
        self.cancel_button.setIcon(get_icon("close"))
        self.cancel_button.setToolTip(f"Stop {worker.title[0].lower()}{worker.title[1:]}")
        self.cancel_button.setAccessibleName(self.cancel_button.toolTip())
        self.cancel_button.setFixedSize(18, 18)
        self.cancel_button.clicked.connect(worker.stop_tasks)
        self.setLayout(create_row(self.label, self._bar, self.cancel_button))
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Preferred)
        self._show_timer = QTimer(self, singleShot=True, interval=SHOW_DELAY_MS)
        self._show_timer.timeout.connect(self.show)
        worker.busy_changed.connect(self._on_busy_changed)
        worker.progressed.connect(self._show_progress)
        self._on_busy_changed(worker.busy)

    def _on_busy_changed(self, busy: bool) -> None:
        self.hide()
        self._show_timer.stop()
        if busy:
            self._show_progress(Progress(self._worker.title, 0, 0))
            self._show_timer.start()

    def _show_progress(self, progress: Progress) -> None:
        initial = self._initial_progress
        if initial is None or (initial.stage, initial.total) != (progress.stage, progress.total):
            initial = self._initial_progress = progress
            self._start_time = monotonic()
        text = f"{progress.stage[:1].upper()}{progress.stage[1:]}"
        if progress.total:
            text += f": {progress.done:,} of {progress.total:,}"
            elapsed, completed_count = monotonic() - self._start_time, progress.done - initial.done
            if elapsed > MIN_ESTIMATE_SECONDS and completed_count > 0:
                seconds = elapsed / completed_count * (progress.total - progress.done)
                text += f", {format_remaining_time(seconds)}"
        self.label.setText(text if progress.total else f"{text}…")
        self._bar.setRange(0, 1000 if progress.total else 0)
        self._bar.setValue(1000 * progress.done // max(progress.total, 1))


def format_remaining_time(seconds: float) -> str:
    if seconds < 55:
        return f"{max(5, 5 * round(seconds / 5))} s left"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min left" if hours else f"{minutes} min left"
