"""The page shown while no collection is open."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QPushButton, QWidget

from tmviewer.gui.theme import get_icon
from tmviewer.gui.widgets.labels import Heading, Label, escape_tooltip
from tmviewer.gui.widgets.layouts import create_column, create_pane, create_row

WIDTH = 520


class WelcomePage(QWidget):
    directory_requested = Signal()
    sample_requested = Signal()
    recent_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        logo = Label()
        logo.setPixmap(QGuiApplication.windowIcon().pixmap(QSize(72, 72), self.devicePixelRatio()))
        self.open_button = _create_button("&Open a folder", "folder-open-outline")
        self.open_button.clicked.connect(self.directory_requested)
        self.sample_button = _create_button("Try the &sample", "image-multiple-outline")
        self.sample_button.clicked.connect(self.sample_requested)
        self._recent_heading = Heading("Recent folders")
        self.recent_list = QListWidget()
        self.recent_list.setAccessibleName("Recent folders")
        self.recent_list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for signal in (self.recent_list.clicked, self.recent_list.activated):
            signal.connect(lambda index: self.recent_chosen.emit(index.row()))
        title = create_column(
            Heading("tmviewer", 2.2),
            Label("Find similar trademarks, and see why they are similar.", muted=True),
        )
        hint = (
            "Choose a folder of logos, or drop it on this window. Its subfolders are included. "
            "Nothing in it is changed, and nothing leaves this computer."
        )
        content = create_column(
            create_row(logo, title, stretch=title),
            create_row(self.open_button, self.sample_button),
            Label(hint, wrap=True, muted=True),
            create_column(self._recent_heading, self.recent_list),
        )
        content.setSpacing(20)
        card = create_pane(content)
        card.setFixedWidth(WIDTH)
        self.setLayout(create_column(None, create_row(None, card, None), None, margin=20))

    def set_recent(self, directories: list[Path]) -> None:
        self.recent_list.clear()
        for directory in directories:
            item = QListWidgetItem(get_icon("folder-outline"), str(directory), self.recent_list)
            item.setToolTip(escape_tooltip(str(directory)))
            item.setSizeHint(QSize(0, 28))
        self.recent_list.setFixedHeight(28 * len(directories) + 4)
        self.recent_list.setVisible(bool(directories))
        self._recent_heading.setVisible(bool(directories))


def _create_button(text: str, icon_name: str) -> QPushButton:
    button = QPushButton(get_icon(icon_name), f" {text}", autoDefault=True)
    button.setIconSize(QSize(24, 24))
    button.setMinimumHeight(48)
    return button
