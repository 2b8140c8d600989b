"""Save each edit immediately, and retain those that fail for a retry."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from tmviewer.gui.session import Mark, Session
from tmviewer.gui.widgets.labels import format_count
from tmviewer.runtime.job import Job
from tmviewer.workspace import corrections
from tmviewer.workspace.versions import CorrectionStatus, CorrectionVersions

RETRY_INTERVAL_MS = 3000


@dataclass(frozen=True, eq=False)
class VersionChange:
    mark: Mark
    before: CorrectionVersions
    after: CorrectionVersions
    imported: bool = False
    """Whether the change is part of an import, and so was not displayed in an editor."""

    def invert_change(self) -> VersionChange:
        return replace(self, before=self.after, after=self.before)

    def apply_to(self, stored: CorrectionVersions, author: str, time: str) -> CorrectionVersions:
        """Apply the change to `stored`, setting `time` on new corrections and those `author`
        reapplies.
        """
        after, applied = self.after, self.after.applied
        if applied and applied != self.before.applied and applied.author == author:
            after = after.add_correction(replace(applied, time=time), CorrectionStatus.APPLIED)
        changed = stored.apply_diff(self.before, after).corrections
        return CorrectionVersions(
            tuple(replace(correction, time=correction.time or time) for correction in changed)
        )


class CorrectionSaver(QObject):
    """Writes changes in order in a worker thread, and retries after an error until it succeeds.

    Obtain it with `session.get_shared(CorrectionSaver)`.
    """

    status_changed = Signal()
    batch_applied = Signal(str, list)
    """Emitted with a description and the changes when a `BatchCommand` is done or undone."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.undo_stack = QUndoStack(self)
        """Holds both edits and imports."""
        self.unsaved_changes: list[VersionChange] = []
        self.error_message = ""
        """The reason why the last save failed, or ""."""
        self._session = session
        self._worker = session.create_worker(self)
        # Accessed only by the worker thread, which runs tasks sequentially.
        self._write_queue: list[VersionChange] = []
        self._retry_timer = QTimer(self, singleShot=True, interval=RETRY_INTERVAL_MS)
        self._retry_timer.timeout.connect(self.flush_changes)
        session.closing.connect(self.flush_changes)
        session.unsaved_checks.append(self._get_unsaved_warning)
        session.work_moved.connect(self._handle_moved_work)

    def save_changes(self, *changes: VersionChange) -> None:
        self.unsaved_changes += changes
        self._worker.enqueue_task(lambda _: self._write_queue.extend(changes))
        self.flush_changes()
        self.status_changed.emit()

    def flush_changes(self) -> None:
        if self.unsaved_changes:
            self._worker.enqueue_task(self._write_changes, self._on_saved, self._on_save_failed)

    def read_versions(
        self, sha256: str, on_result: Callable[[CorrectionVersions, str], object]
    ) -> None:
        """Call `on_result` with the mark's versions, including unsaved changes, and the author."""

        def on_loaded(result: tuple[CorrectionVersions, str]) -> None:
            versions, author = result
            for change in self.unsaved_changes:
                if change.mark.sha256 == sha256:
                    versions = versions.apply_diff(change.before, change.after)
            on_result(versions, author)

        work = self._session.collection.work
        self._worker.enqueue_task(
            lambda _: (corrections.load_versions(work, sha256), work.get_attribution()[0]),
            on_loaded,
        )

    def _handle_moved_work(self, rehashed: bool) -> None:
        if rehashed:  # Undo steps refer to marks by SHA-256.
            self.undo_stack.clear()

    def _write_changes(self, _: Job) -> list[VersionChange]:
        changes, collection = self._write_queue, self._session.collection
        if changes:
            author, time = collection.work.get_attribution()
            with collection.work.begin_write():
                for change in changes:
                    change.mark.store_image(collection)
                    apply_change = partial(change.apply_to, author=author, time=time)
                    corrections.update_versions(
                        collection.work, [(change.mark.sha256, apply_change)]
                    )
        self._write_queue = []
        return changes

    def _on_saved(self, changes: list[VersionChange]) -> None:
        del self.unsaved_changes[: len(changes)]
        self.error_message = ""
        self.status_changed.emit()
        for sha256 in {"" if change.imported else change.mark.sha256 for change in changes}:
            self._session.decomposition_changed.emit(sha256)

    def _on_save_failed(self, error: Exception) -> None:
        # Report an unexpected error once, not on every retry.
        self.error_message = (
            (str(error) or self.error_message)
            if self.error_message
            else self._session.describe_error(error)
        )
        self._retry_timer.start()
        self.status_changed.emit()

    def _get_unsaved_warning(self) -> str:
        marks = {change.mark.sha256 for change in self.unsaved_changes}
        count_text = format_count(len(marks), "mark")
        warning = f"The corrections of {count_text} are not saved, and would be lost."
        return f"{warning} {self.error_message}" if self.error_message else ""


class BatchCommand(QUndoCommand):
    """One undo step for `changes` to any number of marks. It opens none of them."""

    def __init__(
        self,
        saver: CorrectionSaver,
        text: str,
        changes: list[VersionChange],
        *,
        is_saved: bool = False,
    ) -> None:
        super().__init__(text)
        self._saver, self._changes, self._is_saved = saver, changes, is_saved

    def redo(self) -> None:
        if not self._is_saved:
            self._save_changes(self.text(), self._changes)

    def undo(self) -> None:
        self._is_saved = False
        inverted = [change.invert_change() for change in self._changes]
        self._save_changes(f"Undid “{self.text()}”", inverted)

    def _save_changes(self, description: str, changes: list[VersionChange]) -> None:
        self._saver.save_changes(*changes)
        self._saver.batch_applied.emit(description, changes)
