"""The window that shows the manual."""

from pathlib import Path

from PySide6.QtCore import QEvent, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QTextCursor
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QTextBrowser, QWidget

from tmviewer.gui.actions import ActionSpec, ActionTable
from tmviewer.gui.help.pages import (
    MANUAL_DIRECTORY,
    format_page,
    get_page_title,
    iter_blocks,
    load_pages,
    to_anchor,
)
from tmviewer.gui.widgets.layouts import create_column, create_pane, create_row, create_splitter


def show_manual(parent: QWidget, page: str = "index") -> ManualWindow:
    """Open `page` in the single manual window owned by the window of `parent`, and raise it."""
    manual = parent.window().findChild(ManualWindow) or ManualWindow(parent.window())
    manual.show()
    manual.open_page(page)
    manual.raise_()
    manual.activateWindow()
    return manual


class ManualWindow(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Manual")
        self._pages = load_pages()
        self.page = ""
        self.contents = QListWidget()
        self.contents.setAccessibleName("Pages")
        self.contents.setWordWrap(True)
        self.contents.setSpacing(2)
        self.contents.addItems([get_page_title(text) for text in self._pages.values()])
        self.contents.currentRowChanged.connect(
            lambda index: self.open_page(list(self._pages)[index])
        )
        self.search_field = QLineEdit(placeholderText="Find in the manual", clearButtonEnabled=True)
        self.search_field.setAccessibleName(self.search_field.placeholderText())
        self.search_field.textChanged.connect(self._filter_pages)
        self.search_field.returnPressed.connect(self._find_next)
        self.browser = QTextBrowser(openLinks=False)
        self.browser.setAccessibleName("Page")
        self.browser.setSearchPaths([str(MANUAL_DIRECTORY)])
        self.browser.anchorClicked.connect(self._open_link)
        self.browser.sourceChanged.connect(self._on_source_changed)
        self.commands = ActionTable(
            self,
            {
                "back": ActionSpec(
                    "Back",
                    self.browser.backward,
                    icon="arrow-left",
                    shortcut="Alt+Left",
                    enabled=self.browser.isBackwardAvailable,
                ),
                "forward": ActionSpec(
                    "Forward",
                    self.browser.forward,
                    icon="arrow-right",
                    shortcut="Alt+Right",
                    enabled=self.browser.isForwardAvailable,
                ),
                "find": ActionSpec(
                    "Find in the manual", self.search_field.setFocus, shortcut="Ctrl+F"
                ),
            },
        )
        self.browser.historyChanged.connect(self.commands.update_enabled)
        bar = create_row(
            self.commands.create_toolbar("back", "forward"),
            self.search_field,
            stretch=self.search_field,
        )
        splitter = create_splitter(
            "manual", {create_pane(create_column(bar, self.contents)): 250, self.browser: 750}
        )
        self.setLayout(create_column(splitter, margin=8))
        self.resize(1020, 640)

    def open_page(self, name: str) -> None:
        if name != self.page:
            self.browser.setSource(QUrl.fromLocalFile(MANUAL_DIRECTORY / f"{name}.md"))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.layout() and self.page:
            self.browser.reload()
        super().changeEvent(event)

    def _open_link(self, link: QUrl) -> None:
        target = self.browser.source().resolved(link)
        if target.scheme() == "https":
            QDesktopServices.openUrl(target)
        elif Path(target.toLocalFile()) in MANUAL_DIRECTORY.glob("*.md"):
            self.browser.setSource(target)

    def _on_source_changed(self, source: QUrl) -> None:
        self.page, document = Path(source.path()).stem, self.browser.document()
        format_page(self.browser)
        self.contents.setCurrentRow(list(self._pages).index(self.page))
        for block in iter_blocks(document):
            if block.blockFormat().headingLevel() and to_anchor(block.text()) == source.fragment():
                top = document.documentLayout().blockBoundingRect(block).top()
                self.browser.verticalScrollBar().setValue(round(top))

    def _filter_pages(self, search_text: str) -> None:
        for index, text in enumerate(self._pages.values()):
            self.contents.setRowHidden(index, search_text.casefold() not in text.casefold())

    def _find_next(self) -> None:
        """Select the next match, continuing through the other pages and wrapping around."""
        names = list(self._pages)
        current_index = names.index(self.page)
        for name in (*names[current_index + 1 :], *names[: current_index + 1]):
            if self.browser.find(self.search_field.text()):
                return
            if not self.contents.isRowHidden(names.index(name)):
                self.open_page(name)
                self.browser.moveCursor(QTextCursor.MoveOperation.Start)
        self.browser.find(self.search_field.text())
