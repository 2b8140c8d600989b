"""The cited and dismissed marks of the current case, each with its reason and private note."""

__lazy_modules__ = ["tmviewer.examination.report", "tmviewer.search.query"]

from functools import lru_cache, partial
from typing import Literal

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from tmviewer.examination import decision_store
from tmviewer.examination.decision_store import Decision, Verdict
from tmviewer.examination.report import suggest_reason
from tmviewer.gui.actions import ActionSpec, ActionTable
from tmviewer.gui.cases.controller import CaseController
from tmviewer.gui.cases.note_field import NoteField
from tmviewer.gui.cases.review_bar import VERDICT_BADGES
from tmviewer.gui.cases.reviewer import Reviewer
from tmviewer.gui.thumbnails.grid import ThumbnailGrid
from tmviewer.gui.thumbnails.tile import Tile
from tmviewer.gui.widgets.labels import ElidedLabel
from tmviewer.gui.widgets.layouts import create_column, create_row
from tmviewer.runtime.job import Job
from tmviewer.search.query import QueryImage, load_mark_query
from tmviewer.search.ranking import Hit

type _NoteKey = tuple[int, str]
"""(case id, filing name)."""


class DecisionsPage(QWidget):
    def __init__(self, controller: CaseController) -> None:
        super().__init__()
        self._controller, session = controller, controller.session
        self._worker = session.create_worker(self)
        self._decisions: list[Decision] = []
        self._suggestion: tuple[_NoteKey | None, str] = None, ""
        self._load_query = lru_cache(maxsize=1)(self._read_query)
        self.grid = ThumbnailGrid(
            session, "Decided marks", "Select a hit, and press C to cite or D to dismiss it.", 80
        )
        self.grid.selection_changed.connect(self._show_notes)
        self.grid.current_changed.connect(self._compare_decision)
        self.reason_label = ElidedLabel(muted=True)
        self.note = NoteField(session, "Reason", 3)
        self.private_note = NoteField(session, "Private note", 1)
        withdraw_action = ActionSpec(
            "Withdraw", self._withdraw_selection, "close", enabled=self.grid.get_selected_indices
        )
        self.commands = ActionTable(self, {"withdraw": withdraw_action})
        self.grid.addAction(self.commands["withdraw"])
        reason_row = create_row(
            self.reason_label, self.commands.create_button("withdraw"), stretch=self.reason_label
        )
        self.setLayout(
            create_column(self.grid, reason_row, self.note, self.private_note, stretch=self.grid)
        )
        controller.changed.connect(self._refresh_decisions)
        session.case_changed.connect(self._discard_suggestion)
        session.decomposition_changed.connect(self._discard_suggestion)

    def showEvent(self, _: QShowEvent) -> None:
        self._show_notes()

    def _refresh_decisions(self) -> None:
        previous_names = [decision.name for decision in self._decisions]
        details = self._controller.details
        decisions = sorted(details.decisions, key=lambda each: each.verdict is Verdict.DISMISSED)
        self._decisions = decisions
        is_unchanged = previous_names == [decision.name for decision in decisions]
        self.grid.set_tiles(
            len(decisions), lambda index: _create_tile(decisions[index]), keep_position=is_unchanged
        )
        if not is_unchanged and decisions:  # Select the newest citation, ready for its reason.
            self.grid.set_current_index(max(len(details.citations) - 1, 0), notify=False)

    def _show_notes(self) -> None:
        case, index = self._controller.details.case, self.grid.current_index
        decision = self._decisions[index] if case and index >= 0 else Decision("", "", None, None)
        key = (case.id, decision.name) if case and decision.name else None
        reason, label = decision.note, "Reason for the report"
        if decision.verdict is Verdict.DISMISSED:
            label = "Reason for dismissing"
        elif key and not reason:
            if self._suggestion[0] != key and self.isVisible():
                self._load_suggestion(key, decision)
            reason = self._suggestion[1] if self._suggestion[0] == key else ""
            label = "Suggested reason" if reason else label
        self.reason_label.setText(label if key else "")
        self.note.show_note(key, reason, partial(self._save_note, key, "note"))
        self.private_note.show_note(
            key, decision.private_note, partial(self._save_note, key, "private_note")
        )
        self.commands.update_enabled()

    def _load_suggestion(self, key: _NoteKey, citation: Decision) -> None:
        collection, case = self._controller.session.collection, self._controller.details.case
        assert case
        self._suggestion = key, ""

        def compute_reason(_: Job) -> str:
            image = self._load_query(case.sha256, case.query_name) if case.sha256 else None
            return suggest_reason(collection, image, case, citation)

        def show_reason(reason: str) -> None:
            self._suggestion = key, reason
            self._show_notes()

        self._worker.submit_task(
            compute_reason, show_reason, self._controller.session.describe_error
        )

    def _read_query(self, sha256: str, name: str) -> QueryImage:
        return load_mark_query(self._controller.session.collection, sha256, name)

    def _discard_suggestion(self) -> None:
        self._load_query.cache_clear()
        self._suggestion = None, ""

    def _save_note(
        self, key: _NoteKey | None, field: Literal["note", "private_note"], text: str
    ) -> None:
        if key:
            work = self._controller.work_file
            self._controller.apply_edit(
                lambda: decision_store.edit_decision(work, *key, field, text)
            )

    def _compare_decision(self, index: int) -> None:
        decision = self._decisions[index]
        hit = Hit(decision.name, decision.sha256, decision.score or 0, False, False, False)
        self._controller.session.set_hit(hit)

    def _withdraw_selection(self) -> None:
        for field in (self.note, self.private_note):
            field.flush_pending_save()
        decisions = [self._decisions[index] for index in self.grid.get_selected_indices()]
        self._controller.session.get_shared(Reviewer).withdraw_decisions(decisions)


def _create_tile(decision: Decision) -> Tile:
    return Tile(
        decision.sha256,
        decision.name,
        tags=(VERDICT_BADGES[decision.verdict].text.lower(),),
        notes=(decision.note[:200],),
        is_word_only=not decision.sha256,
        wording=decision.wording,
    )
