"""Progress reporting and cancellation for long-running operations."""

from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Event


class CancelledError(Exception):
    """The job was cancelled. Committed changes persist."""


@dataclass(frozen=True)
class Progress:
    """The progress of one stage. `total` is 0 while it is unknown."""

    stage: str
    done: int
    total: int


@dataclass(frozen=True)
class Job:
    """A progress callback and cancellation token. Any thread may cancel it."""

    on_progress: Callable[[Progress], None] = lambda _: None
    _cancelled: Event = field(default_factory=Event)

    def cancel(self) -> None:
        self._cancelled.set()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def raise_if_cancelled(self) -> None:
        """Raise `CancelledError` if the job was cancelled."""
        if self.cancelled:
            raise CancelledError

    def report_progress(self, stage: str, done: int, total: int) -> None:
        """Call `on_progress`, or raise `CancelledError` if the job was cancelled."""
        self.raise_if_cancelled()
        self.on_progress(Progress(stage, done, total))

    def create_silent_child(self) -> Job:
        """Return a job that shares this job's cancellation flag and reports no progress."""
        return Job(_cancelled=self._cancelled)
