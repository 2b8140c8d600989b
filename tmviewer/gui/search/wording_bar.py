"""The field for the query's wording."""

from dataclasses import replace

from PySide6.QtWidgets import QLineEdit, QWidget

from tmviewer.gui.actions import ActionSpec, ActionTable
from tmviewer.gui.session import Mark, Session
from tmviewer.gui.widgets.layouts import create_row


class WordingBar(QWidget):
    """Enter searches for the typed wording, together with the query's image if there is one."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._displayed: tuple[Mark | None, str] = None, ""
        self.field = QLineEdit(clearButtonEnabled=True)
        self.field.setAccessibleName("The query's wording")
        self.field.setToolTip("Enter finds words that are spelled alike or sound alike.")
        self.field.returnPressed.connect(self._search_with_image)
        self.field.textEdited.connect(self._on_text_edited)
        self.commands = ActionTable(
            self,
            {
                "wording": ActionSpec(
                    "Search for a wor&ding", self._focus_field, "format-text", "Ctrl+T", "Search"
                ),
                "wording_alone": ActionSpec(
                    "Wording alone",
                    self._search_alone,
                    "image-off-outline",
                    tip="Search for the wording without the image",
                    enabled=lambda: session.mark and self._get_wording(),
                ),
            },
        )
        button = self.commands.create_button("wording_alone")
        self.setLayout(create_row(self.field, button, stretch=self.field))
        session.mark_changed.connect(self._sync_field)
        session.case_changed.connect(self._sync_field)
        self._sync_field()

    def _get_wording(self) -> str:
        return " ".join(self.field.text().split())

    def _focus_field(self) -> None:
        self.field.setFocus()
        self.field.selectAll()

    def _search_with_image(self) -> None:
        if mark := self._session.mark:
            self._session.select_mark(
                replace(mark, wording=self._get_wording()), self._session.part
            )
        else:
            self._search_alone()

    def _search_alone(self) -> None:
        session = self._session
        if not (wording := self._get_wording()):
            return
        for mark in (session.query, session.application):
            # An unchanged wording keeps the number of its filing, and so its case.
            if mark and not mark.sha256 and mark.wording == wording:
                session.select_mark(mark)
                return
        select = session.select_mark if session.case_id is None else session.explore_mark
        select(Mark("", wording, wording=wording))

    def _on_text_edited(self, text: str) -> None:
        if not text and self._session.mark and self._session.mark.wording:
            self._search_with_image()
        self.commands.update_enabled()

    def _sync_field(self) -> None:
        query = self._session.query
        displayed = query, query.wording if query else ""
        if displayed != self._displayed:  # Choosing a part keeps text that is still being typed.
            self._displayed = displayed
            self.field.setText(displayed[1])
        self.field.setPlaceholderText(
            "Add the mark's wording…" if self._session.mark else "Search for a wording…"
        )
        self.commands.update_enabled()
