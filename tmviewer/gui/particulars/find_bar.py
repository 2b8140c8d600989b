"""The search bar that finds filings by their wording."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLineEdit, QMenu, QToolButton, QWidget

from tmviewer.gui.actions import ActionSpec, ActionTable
from tmviewer.gui.session import Session
from tmviewer.gui.theme import get_icon
from tmviewer.gui.widgets.layouts import create_row
from tmviewer.register.lookup import MatchMode, TextLookup
from tmviewer.search.request import SearchRequest

DEBOUNCE_MS = 200


class FindBar(QWidget):
    """Typing filters the collection grid. Enter shows the matches as results, for citing."""

    def __init__(self, session: Session, reveal: Callable[[], None]) -> None:
        """`reveal` brings the bar to the front."""
        super().__init__()
        self._session = session
        self._reveal, self._match_mode = reveal, MatchMode.ANY
        self.field = QLineEdit(clearButtonEnabled=True, placeholderText=f"{self._match_mode}…")
        self.field.setAccessibleName("Find by wording")
        self.field.setToolTip(
            "Type to narrow the collection. Enter shows the finds as results.\n"
            'You can use *, ?, "quotes", AND, OR and NOT.'
        )
        mode_actions = {
            match_mode.name: ActionSpec(
                match_mode,
                partial(self._set_match_mode, match_mode),
                checked=match_mode is self._match_mode,
                group="match",
            )
            for match_mode in MatchMode
        }
        find_action = ActionSpec(
            "&Find by wording", self._focus_field, "text-search", "Ctrl+F", "Search"
        )
        self.commands = ActionTable(self, mode_actions | {"find": find_action})
        self.setLayout(create_row(self.field, self._create_mode_button(), stretch=self.field))
        self._debounce_timer = QTimer(self, singleShot=True, interval=DEBOUNCE_MS)
        self._debounce_timer.timeout.connect(self._filter_collection)
        self.field.textChanged.connect(lambda: self._debounce_timer.start())
        self.field.returnPressed.connect(self._rank_matches)

    def _create_mode_button(self) -> QToolButton:
        button = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        button.setIcon(get_icon("text-search"))
        button.setToolTip("Where to look, and how closely")
        button.setAccessibleName(button.toolTip())
        menu = QMenu(button)
        menu.addActions([self.commands[match_mode.name] for match_mode in MatchMode])
        button.setMenu(menu)
        return button

    def _focus_field(self) -> None:
        self._reveal()
        self.field.setFocus()
        self.field.selectAll()

    def _build_lookup(self) -> TextLookup:
        return TextLookup(self.field.text().strip(), self._match_mode)

    def _set_match_mode(self, match_mode: MatchMode) -> None:
        self._match_mode = match_mode
        self.field.setPlaceholderText(f"{match_mode}…")
        self.field.setFocus()
        self._filter_collection()

    def _filter_collection(self) -> None:
        session, lookup = self._session, self._build_lookup()
        if not lookup.text and session.results and session.results.request.lookup:
            session.select_mark(session.query, session.part)  # Restore the similarity search.
        session.set_browse_filter(
            (lambda catalogue: lookup.compute_scores(catalogue.register) >= 0)
            if lookup.text
            else None
        )

    def _rank_matches(self) -> None:
        if (lookup := self._build_lookup()).text:
            self._session.search_requested.emit(SearchRequest(by_image=False, lookup=lookup))
