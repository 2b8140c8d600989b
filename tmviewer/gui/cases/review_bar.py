"""The Cite and Dismiss actions for a grid of hits, and the bar below the results."""

from collections.abc import Callable, Set
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

from tmviewer.examination.decision_store import Decision, Verdict
from tmviewer.examination.follow_up import find_new_hits
from tmviewer.examination.search_log import SearchRecord
from tmviewer.gui.actions import ActionSpec, ActionTable
from tmviewer.gui.cases.controller import CaseController
from tmviewer.gui.cases.reviewer import FilingKey, Reviewer
from tmviewer.gui.cases.side_by_side import SideBySideDialog
from tmviewer.gui.dialogs import Dialog
from tmviewer.gui.session import Session
from tmviewer.gui.theme import NEUTRAL_COLOUR, WARNING_COLOUR
from tmviewer.gui.thumbnails.grid import ThumbnailGrid
from tmviewer.gui.thumbnails.tile import Badge, Tile
from tmviewer.gui.widgets.labels import ElidedLabel, Label, format_count
from tmviewer.gui.widgets.layouts import create_column, create_row
from tmviewer.search.bands import MIN_STRONG_SCORE

VERDICT_BADGES = {
    Verdict.CITED: Badge("format-quote-close", WARNING_COLOUR, "Cited"),
    Verdict.DISMISSED: Badge("minus-thick", NEUTRAL_COLOUR, "Dismissed"),
}


class ReviewActions(QObject):
    """Decides on the selection of `grid`, which shows `get_search()`, and labels its tiles."""

    def __init__(
        self,
        session: Session,
        owner: QWidget,
        grid: ThumbnailGrid,
        get_search: Callable[[], SearchRecord | None],
        menu: str = "",
    ) -> None:
        super().__init__(owner)
        self._session, self._grid, self._get_search = session, grid, get_search
        self._controller = session.get_shared(CaseController)
        self._reviewer = session.get_shared(Reviewer)
        self._new_filings: set[FilingKey] = set()
        action = partial(
            ActionSpec,
            menu=menu,
            enabled=lambda: grid.get_selected_indices() and get_search() and session.application,
        )
        specs = {
            "cite": action(
                "&Cite",
                partial(self._decide_selection, Verdict.CITED),
                VERDICT_BADGES[Verdict.CITED].icon,
                "C",
                tip="Cite the selected hits in the case, or withdraw their citations",
            ),
            "dismiss": action(
                "D&ismiss",
                partial(self._decide_selection, Verdict.DISMISSED),
                "minus-circle-outline",
                "D",
                tip="The selected hits are no conflict. Shift+D asks for a reason.",
            ),
            "dismiss_with_reason": action(
                "Dismiss &with a reason…", self._prompt_reason, shortcut="Shift+D"
            ),
        }
        self.commands = ActionTable(owner, specs)
        grid.addActions([self.commands[name] for name in specs])
        grid.decorators.append(self._decorate_tile)
        grid.selection_changed.connect(self.commands.update_enabled)
        self._controller.changed.connect(self._refresh_labels)
        self._reviewer.verdicts_changed.connect(grid.refresh_tiles)
        self._refresh_labels()

    def _decide_selection(self, verdict: Verdict, reason: str = "") -> None:
        grid, search = self._grid, self._get_search()
        hits = [
            Decision(name, sha256, tile.score, None, reason, verdict=verdict)
            for tile in grid.get_selected_tiles()
            for name, sha256 in tile.filing_keys
        ]
        if hits and search:
            next_index, count = max(grid.get_selected_indices()) + 1, grid.count
            # Where decided hits are hidden, their successor has already been selected.
            if self._reviewer.decide_hits(search, hits) and grid.count == count:
                grid.set_current_index(min(next_index, count - 1))

    def _prompt_reason(self) -> None:
        field, prompt = QLineEdit(), "Why it is no conflict, for the audit log:"
        field.setMinimumWidth(360)
        field.setAccessibleName(prompt)
        body = create_column(Label(prompt), field)
        dialog = Dialog(
            QApplication.activeWindow() or self.commands.owner, "Dismiss", body, "Dismiss"
        )
        dialog.accepted.connect(
            lambda: self._decide_selection(Verdict.DISMISSED, field.text().strip())
        )
        dialog.open()

    def _refresh_labels(self) -> None:
        search, log = self._get_search(), self._controller.details.search_log
        # A search that is shown from the log may have later runs, so it has no new hits.
        new_hits = find_new_hits(log, search) if search and search.id is None else []
        self._new_filings = {(hit.name, hit.sha256) for hit in new_hits}
        self._grid.refresh_tiles()
        self.commands.update_enabled()

    def _decorate_tile(self, tile: Tile) -> Tile:
        keys, labeller = tile.filing_keys, self._controller.details.labeller
        verdicts = {self._reviewer.verdicts.get(key) for key in keys}
        badges = [badge for verdict, badge in VERDICT_BADGES.items() if verdict in verdicts]
        labels = ["new"] * (not self._new_filings.isdisjoint(keys))
        labels += labeller.label_records(tile.records) if labeller else []
        tags = (*labels, *tile.tags)
        return replace(tile, badges=(*tile.badges, *badges), tags=tags)


class ReviewBar(QWidget):
    hidden_filings_changed = Signal(list)
    """Emitted with the filings whose decisions were withdrawn or undone."""

    def __init__(self, session: Session, grid: ThumbnailGrid) -> None:
        super().__init__()
        self._session, self._grid = session, grid
        controller = self._controller = session.get_shared(CaseController)
        self._reviewer = session.get_shared(Reviewer)
        self.review_actions = ReviewActions(
            session, self, grid, lambda: controller.displayed_search, "Cases"
        )
        compare_action = ActionSpec(
            "C&ompare",
            self._show_side_by_side,
            "compare",
            "V",
            "Cases",
            "Both marks as filed, side by side with their classes and goods",
            enabled=lambda: session.hit and session.application,
        )
        decided_action = ActionSpec(
            "Show decided &hits",
            lambda: self.hidden_filings_changed.emit([]),
            "eye-outline",
            "H",
            "Cases",
            "Show the cited and dismissed hits among the others",
            checked=False,
        )
        self.commands = ActionTable(self, {"compare": compare_action, "decided": decided_action})
        self.progress_label = ElidedLabel(muted=True)
        self.setLayout(
            create_row(
                *map(self.review_actions.commands.create_button, ("cite", "dismiss")),
                self.commands.create_button("compare"),
                self.progress_label,
                self.commands.create_button("decided"),
                stretch=self.progress_label,
            )
        )
        self._reviewer.verdicts_changed.connect(self.hidden_filings_changed)
        self._reviewer.verdicts_changed.connect(self._update_progress)
        session.results_changed.connect(self._update_progress)
        session.hit_changed.connect(self.commands.update_enabled)
        self._update_progress()

    @property
    def hidden_filings(self) -> Set[FilingKey]:
        is_showing_all = self.commands["decided"].isChecked()
        return frozenset() if is_showing_all else self._reviewer.verdicts.keys()

    def _update_progress(self) -> None:
        verdicts, search = self._reviewer.verdicts, self._controller.displayed_search
        self.commands["decided"].setIconText(f"Decided ({len(verdicts):,})")
        text = ""
        if (
            search
            and search.request.has_score_bands
            and search.request.scope
            and not search.request.explored_hit
        ):
            count = sum(
                hit.score >= MIN_STRONG_SCORE and (hit.name, hit.sha256) not in verdicts
                for hit in search.hits
            )
            text = f"{format_count(count, 'strong hit')} left" if count else "No strong hit left"
        self.progress_label.setText(text)
        self.commands.update_enabled()

    def _show_side_by_side(self) -> None:
        commands = self.review_actions.commands
        SideBySideDialog(self, self._session, self._grid, commands).open()
