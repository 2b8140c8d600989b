"""A notification banner with an optional action button."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QPushButton

from tmviewer.gui.widgets.labels import Label
from tmviewer.gui.widgets.layouts import create_row


class Notice(QFrame):
    """Hidden while it has no text."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.label = Label(wrap=True)
        self.button = QPushButton()
        self._callback: Callable[[], object] = lambda: None
        self.button.clicked.connect(lambda: self._callback())
        self.setLayout(create_row(self.label, self.button, stretch=self.label, margin=5))
        self.set_message("")

    def set_message(
        self, text: str, button_text: str = "", callback: Callable[[], object] = lambda: None
    ) -> None:
        self.label.setText(text)
        self.button.setText(button_text)
        self.button.setVisible(bool(button_text))
        self._callback = callback
        self.setVisible(bool(text))
