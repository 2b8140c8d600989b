"""The field that shows the text of the selected figures, and corrects it."""

from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit

from tmviewer.decomposition.edits.grouping import set_text
from tmviewer.decomposition.model import Figure
from tmviewer.decomposition.ocr.transcriptions import find_figure_lines
from tmviewer.decomposition.record import MAX_TEXT_LENGTH
from tmviewer.gui.editor.controller import Editor

_ENTER_KEYS = Qt.Key.Key_Return, Qt.Key.Key_Enter


class TextField(QLineEdit):
    """Enter, or leaving the field, applies an edit. Emptying it says that there is no text."""

    def __init__(self, editor: Editor) -> None:
        super().__init__(maxLength=MAX_TEXT_LENGTH)
        self._editor = editor
        self.setAccessibleName("Text")
        self.setToolTip("What the selected words say. Searches use it in place of what OCR reads")
        self.editingFinished.connect(self._apply_text)
        editor.changed.connect(self._show_text)
        editor.opened.connect(self._show_text)
        self._show_text()

    def event(self, event: QEvent) -> bool:
        # Otherwise Enter would trigger the tab's shortcut, which confirms the mark and leaves it.
        is_enter = isinstance(event, QKeyEvent) and event.key() in _ENTER_KEYS
        if is_enter and event.type() == QEvent.Type.ShortcutOverride and self.isModified():
            event.accept()
            return True
        return super().event(event)

    def _show_text(self) -> None:
        figures = self._editor.draft.figures
        self.setEnabled(bool(figures))
        texts = [text for figure in figures for text in self._list_texts(figure) if text]
        self.setText(" ".join(dict.fromkeys(texts)))

    def _list_texts(self, figure: Figure) -> list[str]:
        if figure.text is not None:
            return [figure.text]
        lines = self._editor.target.query.text_lines if self._editor.target else ()
        return [line.text for line in find_figure_lines(lines, figure)]

    def _apply_text(self) -> None:
        if self.isModified():
            self.setModified(False)
            text = " ".join(self.text().split())
            self._editor.apply_edit("Correct the text", partial(set_text, text=text))
