"""The decisions on the current case's hits, and their undo stack."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from tmviewer.examination import review
from tmviewer.examination.decision_store import Decision, Verdict
from tmviewer.examination.review import DecisionEdit
from tmviewer.examination.search_log import SearchRecord
from tmviewer.examination.store import Case
from tmviewer.gui.cases.controller import CaseController
from tmviewer.gui.session import Mark, Session
from tmviewer.gui.widgets.labels import format_count

type FilingKey = tuple[str, str]
"""(name, SHA-256)."""

_VERBS = {Verdict.CITED: "Cite", Verdict.DISMISSED: "Dismiss"}


class Reviewer(QObject):
    """Shared through `Session.get_shared`."""

    verdicts_changed = Signal(list)
    """Emitted with the filings whose decisions were withdrawn or undone."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._controller = session, session.get_shared(CaseController)
        self.undo_stack = QUndoStack(self)
        self.verdicts: dict[FilingKey, Verdict] = {}
        """Includes the decisions that are still being saved, so that the next key acts at once."""
        self._controller.changed.connect(self._load_verdicts)
        self._controller.case_deleted.connect(self.undo_stack.clear)
        session.work_moved.connect(self.undo_stack.clear)  # Its steps name the old files.

    def decide_hits(self, search: SearchRecord, hits: Sequence[Decision]) -> bool:
        """Store the decisions `hits`, or withdraw them if they all exist and give no reason.

        Return whether they are stored.
        """
        session, verdict = self._session, hits[0].verdict
        verdicts = {(hit.name, hit.sha256): hit.verdict for hit in hits}
        is_new = bool(hits[0].note) or not verdicts.items() <= self.verdicts.items()
        text = f"{_VERBS[verdict] if is_new else 'Withdraw'} {format_count(len(hits), 'filing')}"
        apply = review.decide_hits if is_new else review.toggle_decisions
        self._push_edit(text, lambda case: apply(session.collection, case, search, hits))
        if is_new:
            self._set_verdicts(self.verdicts | verdicts)
            subject = hits[0].name if len(hits) == 1 else f"{len(hits):,} filings"
            session.show_status(f"{verdict.capitalize()} {subject}. Ctrl+Z undoes it.")
        return is_new

    def withdraw_decisions(self, decisions: Sequence[Decision]) -> None:
        self._push_edit(
            f"Withdraw {format_count(len(decisions), 'filing')}",
            lambda case: review.withdraw_decisions(self._session.collection, case, decisions),
        )

    def _push_edit(self, text: str, apply: Callable[[Case], DecisionEdit]) -> None:
        edits: list[DecisionEdit] = []  # Holds the last edit, or none if `apply` failed.
        self._controller.edit_case(lambda case: edits.append(apply(case)))
        revert = partial(self._revert_edits, self._session.application, edits)
        self.undo_stack.push(_RevertCommand(text, revert))

    def _revert_edits(self, application: Mark | None, edits: list[DecisionEdit]) -> None:
        def replace_by_inverse() -> None:
            edits[:] = [review.revert_edit(self._session.collection, edit) for edit in edits]

        if application != self._session.application:  # Show the case that changes.
            self._session.select_mark(application)
        self._controller.apply_edit(replace_by_inverse)

    def _load_verdicts(self) -> None:
        decisions = self._controller.details.decisions
        self._set_verdicts({(each.name, each.sha256): each.verdict for each in decisions})

    def _set_verdicts(self, verdicts: dict[FilingKey, Verdict]) -> None:
        if verdicts != self.verdicts:
            restored_filings = [key for key in self.verdicts if key not in verdicts]
            self.verdicts = verdicts
            is_same_case = self._controller.displayed_search is not None
            self.verdicts_changed.emit(restored_filings if is_same_case else [])


class _RevertCommand(QUndoCommand):
    """Undo and redo both revert the last edit. The first is queued before the command is pushed."""

    def __init__(self, text: str, revert: Callable[[], None]) -> None:
        super().__init__(text)
        self._revert, self._is_undone = revert, False

    def undo(self) -> None:
        self._is_undone = True
        self._revert()

    def redo(self) -> None:
        if self._is_undone:
            self._revert()
