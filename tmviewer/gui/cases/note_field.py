"""A note editor with debounced autosave."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QPlainTextEdit

from tmviewer.gui.session import Session

DEBOUNCE_MS = 400


class NoteField(QPlainTextEdit):
    def __init__(self, session: Session, name: str, line_count: int = 0) -> None:
        super().__init__(placeholderText=name, tabChangesFocus=True)
        self.setEnabled(False)
        self.setAccessibleName(name)
        if line_count:
            self.setFixedHeight(line_count * self.fontMetrics().lineSpacing() + 12)
        self._note_key: object = None
        self._saved_text = ""
        self._save_callback: Callable[[str], object] = lambda _: None
        self._debounce_timer = QTimer(self, singleShot=True, interval=DEBOUNCE_MS)
        self._debounce_timer.timeout.connect(self._save_text)
        self.textChanged.connect(lambda: self._debounce_timer.start())
        session.closing.connect(self.flush_pending_save)

    def show_note(self, note_key: object, text: str, save: Callable[[str], object]) -> None:
        """Show the note for `note_key`, or disable the field if None. Keeps unsaved edits."""
        is_unedited = not self.hasFocus() and self.toPlainText() == self._saved_text
        if note_key != self._note_key or is_unedited:
            self.flush_pending_save()
            with QSignalBlocker(self):
                self.setPlainText(text)
        self._note_key, self._saved_text, self._save_callback = note_key, text, save
        self.setEnabled(note_key is not None)

    def flush_pending_save(self) -> None:
        if self._debounce_timer.isActive():
            self._debounce_timer.stop()
            self._save_text()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.flush_pending_save()
        super().focusOutEvent(event)

    def _save_text(self) -> None:
        self._save_callback(self.toPlainText())
