"""The GUI state of the ground-truth lists: the current list, its edits and the undo stack."""

__lazy_modules__ = ["tmviewer.evaluation.sample"]

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from tmviewer.evaluation import edits
from tmviewer.evaluation.changes import (
    LISTS_TABLE,
    EditTransaction,
    RowChange,
    begin_edit,
    invert_changes,
    replay_changes,
)
from tmviewer.evaluation.lists import (
    GroundTruthList,
    Judgement,
    NamedMark,
    load_list,
    load_list_names,
    load_pools,
    save_pool,
)
from tmviewer.evaluation.sample import install_sample_list
from tmviewer.gui.preferences import load_preference, save_preference
from tmviewer.gui.session import Mark, Session
from tmviewer.gui.widgets.labels import format_count
from tmviewer.index.sample import SAMPLE_DIRECTORY
from tmviewer.runtime.errors import UserError

MENU_NAME = "Lists"
DEFAULT_LIST_NAME = "Ground truth"
_CURRENT_LIST_SETTING = "chosen list"
_BLIND_PREFERENCE = "blind judging"


class JudgingProgress(NamedTuple):
    """The judgement counts of one query."""

    relevant_count: int
    judged_count: int
    pool_judged_count: int
    pool_size: int
    """0 until the query has been pooled."""


class _LoadedState(NamedTuple):
    list_names: dict[str, str]
    ground_truth: GroundTruthList | None
    author: str


class GroundTruthController(QObject):
    """Shared by all tabs through `Session.get_shared`. It exposes only committed state.

    One worker serialises all reads and writes, and each then emits `Session.judgements_changed`.
    """

    mode_changed = Signal()
    """Emitted when `is_blind` or `judges_search_results` changes."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.list_names: dict[str, str] = {}
        """The name of every list, by its key."""
        self.complete_list: GroundTruthList | None = None
        """The current list with every assessor's judgements. For exports, not for display."""
        self.current_list: GroundTruthList | None = None
        """The part of `complete_list` that may be displayed: in blind mode, the author's."""
        self.author = ""
        self.evaluated_assessor = ""
        """Whose grades evaluations and qrels use; empty for the adjudicated list."""
        self.is_blind = load_preference(_BLIND_PREFERENCE, False)
        self._is_building = False
        self.undo_stack = QUndoStack(self)
        self._session = session
        self._work_file = session.collection.work
        self._worker = session.create_worker(self)
        self._pools: dict[str, list[str]] = {}
        self._current_key = ""  # Accessed only by the worker.
        self._enqueue_operation(self._load_initial_state, self._pools.update)
        session.author_changed.connect(self.reload_lists)
        session.work_moved.connect(self._handle_moved_work)

    @property
    def judges_search_results(self) -> bool:
        """Whether the Search tab has judging controls. It shows ranks, so not in blind mode."""
        return self._is_building and not self.is_blind

    def set_building(self, is_building: bool) -> None:
        """Start or finish building a list in the Search tab."""
        self._is_building = is_building
        self.mode_changed.emit()

    def set_blind(self, is_blind: bool) -> None:
        self.is_blind = is_blind
        save_preference(_BLIND_PREFERENCE, is_blind)
        self._publish_list()
        self.mode_changed.emit()

    def get_displayed_judgements(self, query: str) -> dict[str, Judgement]:
        """Return the author's judgement of each mark, or else that of the adjudicated list."""
        if (ground_truth := self.current_list) is None:
            return {}
        own_judgements = ground_truth.get_own_judgements(query, self.author)
        return ground_truth.get_effective_judgements(query) | own_judgements

    def get_progress(self, query: str) -> JudgingProgress:
        judgements = self.get_displayed_judgements(query)
        pool = self._pools.get(query, [])
        relevant_count = sum(judgement.relevant for judgement in judgements.values())
        return JudgingProgress(
            relevant_count, len(judgements), len(judgements.keys() & pool), len(pool)
        )

    def reload_lists(self) -> None:
        """Reload the lists, including changes made by other windows."""
        self._enqueue_operation(lambda: None)

    def select_list(self, key: str) -> None:
        self._enqueue_operation(lambda: self._set_current_key(key))

    def set_pool(self, query: str, candidates: Sequence[NamedMark]) -> None:
        marks = [candidate.sha256 for candidate in candidates]
        if marks != self._pools.get(query):
            self._pools[query] = marks
            self._enqueue_operation(lambda: save_pool(self._work_file, query, marks))

    def judge_marks(
        self, query: Mark, marks: Sequence[NamedMark], grade: int, *, adjudicate: bool
    ) -> None:
        def apply_judgements(transaction: EditTransaction, key: str) -> None:
            query.store_image(self._session.collection)
            edits.toggle_judgements(
                transaction,
                key,
                NamedMark(query.sha256, query.name),
                marks,
                grade,
                adjudicate=adjudicate,
            )

        verb = "Adjudicate" if adjudicate else "Judge"
        self.apply_edit(f"{verb} {format_count(len(marks), 'mark')}", apply_judgements)

    def add_queries(self, marks: Sequence[Mark], class_name: str | None = None) -> None:
        """Add `marks` as queries, and assign them all to `class_name` unless it is None."""

        def add_to_list(transaction: EditTransaction, key: str) -> None:
            for mark in marks:
                mark.store_image(self._session.collection)
            named_marks = [NamedMark(mark.sha256, mark.name) for mark in marks]
            if class_name is None:
                edits.add_queries(transaction, key, named_marks)
            else:
                edits.set_class(transaction, key, named_marks, class_name)

        undo_text = f"Add {format_count(len(marks), 'query', 'queries')}"
        self.apply_edit(undo_text if class_name is None else "Change class", add_to_list)

    def apply_edit[T](
        self,
        text: str,
        change: Callable[[EditTransaction, str], T],
        on_done: Callable[[T], object] | None = None,
        *,
        new_list: str = "",
    ) -> None:
        """Commit `change(transaction, key)` on the current list or `new_list`, as one undo step."""
        changes: list[RowChange] = []

        def save_edit() -> T:
            key = "" if new_list else self._current_key
            with begin_edit(self._work_file) as transaction:
                if not key:
                    key = edits.generate_list_key()
                    edits.set_list_name(transaction, key, new_list or DEFAULT_LIST_NAME)
                elif transaction.get_row(LISTS_TABLE, (key,)) is None:
                    raise UserError("This ground-truth list was deleted in another window.")
                result = change(transaction, key)
                self._set_current_key(key)
            changes.extend(transaction.changes)
            return result

        def replay_edit(is_undo: bool) -> None:
            self._enqueue_operation(
                lambda: self._replay_changes(invert_changes(changes) if is_undo else changes),
                report_skipped,
            )

        def report_skipped(skipped_count: int) -> None:
            if skipped_count:
                self._session.show_status(
                    f"Kept {format_count(skipped_count, 'later edit')} from another window."
                )

        self._enqueue_operation(save_edit, on_done)
        self.undo_stack.push(_EditCommand(text, replay_edit))

    def _handle_moved_work(self, rehashed: bool) -> None:
        if rehashed:  # Undo steps refer to marks by SHA-256.
            self.undo_stack.clear()
        self._enqueue_operation(lambda: load_pools(self._work_file), self._pools.update)

    def _load_initial_state(self) -> dict[str, list[str]]:
        self._current_key = self._work_file.get_setting(_CURRENT_LIST_SETTING, "")
        if self._session.collection.directory == SAMPLE_DIRECTORY:
            install_sample_list(self._session.collection)
        return load_pools(self._work_file)

    def _set_current_key(self, key: str) -> None:
        if key != self._current_key:
            self._current_key = key
            self._work_file.set_setting(_CURRENT_LIST_SETTING, key)

    def _replay_changes(self, changes: Sequence[RowChange]) -> int:
        skipped_count = replay_changes(self._work_file, changes)
        if changes:
            self._set_current_key(changes[0].key[0])
        return skipped_count

    def _enqueue_operation[T](
        self, operation: Callable[[], T], on_done: Callable[[T], object] | None = None
    ) -> None:
        self._worker.enqueue_task(lambda _: operation(), on_done)
        self._worker.submit_task(lambda _: self._load_lists(), self._on_lists_loaded)

    def _load_lists(self) -> _LoadedState:
        with self._work_file.begin_read():
            lists = load_list_names(self._work_file)
            if self._current_key not in lists:
                self._current_key = next(iter(lists), "")
            ground_truth = load_list(self._work_file, self._current_key)
        if ground_truth:  # Fill the cached properties here, not in the GUI thread.
            _ = ground_truth.assessors, ground_truth.agreement, ground_truth.open_conflict_counts
        return _LoadedState(lists, ground_truth, self._work_file.get_attribution()[0])

    def _on_lists_loaded(self, state: _LoadedState) -> None:
        self.list_names, self.complete_list, self.author = state
        self._publish_list()

    def _publish_list(self) -> None:
        self.current_list = self.complete_list
        if self.complete_list and self.is_blind:
            self.current_list = self.complete_list.create_blind_view(self.author)
        self._session.judgements_changed.emit()


class _EditCommand(QUndoCommand):
    """An edit that is already queued when it is pushed, so the initial `redo` is a no-op."""

    def __init__(self, text: str, replay_edit: Callable[[bool], None]) -> None:
        super().__init__(text)
        self._replay = replay_edit
        self._undone = False

    def undo(self) -> None:
        self._undone = True
        self._replay(True)

    def redo(self) -> None:
        if self._undone:
            self._replay(False)
