"""Run tasks in a background thread and deliver their results on the GUI thread."""

from _thread import start_new_thread
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from threading import Event, Lock, Thread
from time import monotonic
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from tmviewer.runtime.job import CancelledError, Job, Progress

# Minimum interval between progress signals, to limit the load on the GUI thread.
PROGRESS_INTERVAL_SECONDS = 0.1


@dataclass(frozen=True, eq=False)
class _Request:
    task: Callable[[Job], Any]
    on_result: Callable[[Any], object] | None
    on_error: Callable[[Exception], object] | None
    job: Job
    uncancellable: bool


class Worker(QObject):
    """Runs tasks sequentially in its own thread. Create one with `Session.create_worker`."""

    progressed = Signal(Progress)
    busy_changed = Signal(bool)
    failed = Signal(Exception)
    """Emitted with the error of a request that has no `on_error` handler."""
    stopped = Signal()
    """Emitted when the user cancels the tasks."""
    _posted = Signal(object)

    def __init__(self, parent: QObject | None = None, title: str = "") -> None:
        super().__init__(parent)
        self.title = title
        self._lock = Lock()
        self._queue: deque[_Request] = deque()
        self._idle = Event()
        self._idle.set()
        self._pending_requests: list[_Request] = []
        self._closed = False
        self._last_progress_time = 0.0
        self._posted.connect(self._invoke_callback, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return bool(self._pending_requests)

    def submit_task[T](
        self,
        task: Callable[[Job], T],
        on_result: Callable[[T], object] | None = None,
        on_error: Callable[[Exception], object] | None = None,
    ) -> None:
        """Run `task`, cancelling earlier submitted tasks and discarding their results."""
        self._add_request(task, on_result, on_error, uncancellable=False)

    def enqueue_task[T](
        self,
        task: Callable[[Job], T],
        on_result: Callable[[T], object] | None = None,
        on_error: Callable[[Exception], object] | None = None,
    ) -> None:
        """Queue an uncancellable `task`, such as a save. It runs even if the window closes."""
        self._add_request(task, on_result, on_error, uncancellable=True)

    def post_callback(self, job: Job, callback: Callable[[], object]) -> None:
        """From inside a task, invoke `callback` on the GUI thread unless `job` is cancelled."""
        self._posted.emit(lambda: job.cancelled or callback())

    def cancel_tasks(self) -> None:
        """Cancel the tasks passed to `submit_task`."""
        was_busy = self.busy
        self._cancel_requests()
        if was_busy and not self.busy:
            self.busy_changed.emit(False)

    def stop_tasks(self) -> None:
        """Cancel the tasks at the user's request, and emit `stopped`."""
        self.cancel_tasks()
        self.stopped.emit()

    def close(self) -> None:
        """Cancel the cancellable tasks and stop delivering results."""
        self._cancel_requests()
        self._closed = True

    def wait_for_exit(self, timeout: float) -> bool:
        """Wait for all enqueued tasks, and `timeout` seconds for others. True if all ended."""
        deadline = monotonic() + timeout
        while not self._idle.wait(0.02):
            if monotonic() > deadline and not any(request.uncancellable for request in self._queue):
                return False
        return True

    def _add_request(
        self,
        task: Callable[[Job], Any],
        on_result: Callable[[Any], object] | None,
        on_error: Callable[[Exception], object] | None,
        *,
        uncancellable: bool,
    ) -> None:
        if self._closed:
            return
        was_busy = self.busy
        if not uncancellable:
            self._cancel_requests()
        job: Job = Job(lambda progress: self._report_progress(job, progress))
        request = _Request(task, on_result, on_error, job, uncancellable)
        self._pending_requests.append(request)
        with self._lock:
            self._queue.append(request)
            if self._idle.is_set():
                thread = Thread(target=self._process_queue, name="tmviewer worker", daemon=True)
                # `Thread.start` blocks until the thread is scheduled, so another thread calls it.
                start_new_thread(thread.start, ())
                self._idle.clear()
        if not was_busy:
            self.busy_changed.emit(True)

    def _cancel_requests(self) -> None:
        for request in self._pending_requests:
            if not request.uncancellable:
                request.job.cancel()
        self._pending_requests = [
            request for request in self._pending_requests if request.uncancellable
        ]

    def _process_queue(self) -> None:
        while True:
            with self._lock:
                if not self._queue:
                    self._idle.set()
                    return
                request = self._queue[0]
            completion = self._execute_request(request)
            self._queue.popleft()
            if not self._closed:
                self.post_callback(request.job, partial(self._finish_request, request, completion))

    def _execute_request(self, request: _Request) -> Callable[[], object]:
        """Run the task of `request`; return the callback to invoke on the GUI thread."""
        try:
            request.job.raise_if_cancelled()
            result = request.task(request.job)
        except CancelledError:
            return lambda: None
        except Exception as error:
            return partial(request.on_error or self.failed.emit, error)
        return partial(request.on_result, result) if request.on_result else lambda: None

    def _report_progress(self, job: Job, progress: Progress) -> None:
        if monotonic() - self._last_progress_time >= PROGRESS_INTERVAL_SECONDS:
            self._last_progress_time = monotonic()
            self.post_callback(job, lambda: self.progressed.emit(progress))

    def _finish_request(self, request: _Request, completion: Callable[[], object]) -> None:
        self._pending_requests.remove(request)
        if not self.busy:
            self.busy_changed.emit(False)
        completion()

    def _invoke_callback(self, callback: Callable[[], object]) -> None:
        if not self._closed:
            callback()
