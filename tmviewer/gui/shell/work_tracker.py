"""Record pixel digests after edits, and tell the user when work is detached from a file."""

from PySide6.QtCore import QObject

from tmviewer.gui import dialogs
from tmviewer.gui.session import Mark, Session
from tmviewer.gui.widgets.labels import format_count
from tmviewer.gui.widgets.notice import Notice
from tmviewer.index.tracking.recording import record_marks
from tmviewer.index.tracking.records import (
    DetachedWork,
    ImageFile,
    Move,
    dismiss_detached_work,
    list_detached_work,
)


class WorkTracker(QObject):
    def __init__(self, session: Session, notice: Notice) -> None:
        super().__init__(notice)
        self._session, self._notice = session, notice
        self._recorder, self._worker = session.create_worker(self), session.create_worker(self)
        for signal in (
            session.decomposition_changed,
            session.judgements_changed,
            session.particulars_changed,
        ):
            signal.connect(self._record_marks)

    def handle_refresh(self, moves: list[Move]) -> None:
        """Update the views after `moves`, and show the detached work that is not dismissed."""
        session, mark = self._session, self._session.mark
        if moves:
            session.work_moved.emit(any(old.sha256 != new.sha256 for old, new in moves))
            session.decomposition_changed.emit("")
            if mark and (target := dict(moves).get(ImageFile(mark.sha256, mark.name))):
                session.select_mark(Mark(*target, wording=mark.wording), session.part)
        self._worker.submit_task(
            lambda _: list_detached_work(session.collection.work), self._show_notice
        )

    def _record_marks(self) -> None:
        collection = self._session.collection
        # The edit itself reports a storage error, and the next refresh records again.
        self._recorder.submit_task(
            lambda job: record_marks(collection, job), on_error=lambda _: None
        )

    def _show_notice(self, detached: list[DetachedWork]) -> None:
        if detached:
            text = str(detached[0])
            if len(detached) > 1:
                text += (
                    f" Work was also detached from {format_count(len(detached) - 1, 'other file')}."
                )
            self._notice.set_message(text, "Details", lambda: self._show_details(detached))

    def _show_details(self, detached: list[DetachedWork]) -> None:
        work = self._session.collection.work
        self._notice.hide()
        self._worker.enqueue_task(lambda _: dismiss_detached_work(work, detached))
        text = (
            f"The pixels of {format_count(len(detached), 'file')} have changed. "
            "The work is kept, and applies again if the earlier image is restored."
        )
        dialogs.show_message(
            self._notice.window(), "Detached work", text, "\n".join(map(str, detached))
        )
