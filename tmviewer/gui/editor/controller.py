"""The editing controller: the open mark's state, its edits and their undo history."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand

from tmviewer.decomposition.edits.draft import Draft, Selection
from tmviewer.decomposition.edits.protection import Protection
from tmviewer.decomposition.model import Decomposition
from tmviewer.gui.editor.edit_target import EditTarget, load_edit_target
from tmviewer.gui.editor.saver import BatchCommand, CorrectionSaver, VersionChange
from tmviewer.gui.session import Mark, Session
from tmviewer.gui.widgets.labels import format_count
from tmviewer.runtime.errors import UserError
from tmviewer.workspace.corrections import check_storable
from tmviewer.workspace.versions import (
    Correction,
    CorrectionStatus,
    CorrectionVersions,
    ReviewState,
)

EMPTY_DRAFT = Draft(Decomposition(()))


class Editor(QObject):
    opened = Signal()
    """Emitted when a mark has loaded, failed to load or been closed."""
    changed = Signal()
    """Emitted when the decomposition or the selection changes."""
    versions_changed = Signal(str, CorrectionVersions)
    """Emitted with a mark's SHA-256 and its new versions."""
    mark_revisited = Signal(str)
    """Emitted with the SHA-256 of the mark that an undo or redo reopens."""
    edit_rejected = Signal(str)
    """Emitted with the reason why an edit failed."""
    other_marks_changed = Signal(str)
    """Emitted with a message when a step changes a mark other than the one that was shown."""
    edit_started = Signal()
    """Emitted before a change to one mark is made, undone or redone."""
    protection_changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.target: EditTarget | None = None
        """None while a mark is loading, so that shortcuts act only on a displayed mark."""
        self.error_message = ""
        """The reason why the mark failed to load, or ""."""
        self.versions = CorrectionVersions()
        self.draft = EMPTY_DRAFT
        self.protection = Protection()
        self.saver = session.get_shared(CorrectionSaver)
        self.undo_stack = self.saver.undo_stack
        self._session = session
        self._mark: Mark | None = None
        self._author = ""
        self._pending_selection: Selection = frozenset()
        # An edit replaces this session's previous one. Older corrections become earlier versions.
        self._session_correction_keys: set[tuple[str, int]] = set()
        self._load_target = lru_cache(maxsize=4)(partial(load_edit_target, session.collection))
        self._load_worker = session.create_worker(self)
        self.saver.batch_applied.connect(self._on_batch_applied)
        session.decomposition_changed.connect(self.reload_versions)
        session.author_changed.connect(self.reload_versions)

    def open_mark(self, mark: Mark | None) -> None:
        if mark == self._mark and not self.error_message:
            return
        self._mark, self.target, self.error_message = mark, None, ""
        self.protection = Protection()
        if mark is None:
            self._load_worker.cancel_tasks()
            self._clear_state("")
        else:
            self._load_worker.submit_task(
                lambda _: self._load_target(mark), self._read_versions, self._on_load_failed
            )

    def prefetch_mark(self, mark: Mark) -> None:
        """Load `mark` into the cache in the background."""
        if self.target:
            self._load_worker.submit_task(
                lambda _: self._load_target(mark), on_error=lambda _: None
            )

    def reload_versions(self, sha256: str = "") -> None:
        """Reload the open mark's stored versions if `sha256` is its hash or ""."""
        if self.target and sha256 in ("", self.target.mark.sha256):
            self._read_versions(self.target)

    @property
    def protected_shapes(self) -> Selection:
        return self.protection.get_shape_indices(self.draft.decomposition)

    def set_protection(self, protection: Protection) -> None:
        self.protection = protection
        self.set_selection(self.draft.selection)
        self.protection_changed.emit()

    def set_selection(self, selection: Selection) -> None:
        selection -= self.protected_shapes
        if self.target and selection != self.draft.selection:
            self.draft = self.draft.with_selection(selection)
            self.changed.emit()

    def apply_edit(
        self,
        text: str,
        operation: Callable[[Draft], Draft],
        *,
        mergeable: bool = False,
        unchanged_reason: str = "",
    ) -> None:
        """Apply `operation`, save and display the result.

        Consecutive `mergeable` edits undo as one. A no-op emits `unchanged_reason`.
        """
        if self.target is None:
            return
        try:
            draft = operation(self.draft)
            check_storable(draft.decomposition)
        except UserError as error:
            self.edit_rejected.emit(str(error))
            return
        if draft.decomposition == self.draft.decomposition:
            self.set_selection(draft.selection)
            if unchanged_reason:
                self.edit_rejected.emit(unchanged_reason)
        else:
            self.push_versions(
                text,
                self._build_versions(draft.decomposition),
                draft.selection,
                mergeable=mergeable,
            )

    def confirm_decomposition(
        self, text: str = "Confirm", decomposition: Decomposition | None = None
    ) -> None:
        """Accept `decomposition`, by default the displayed one, as correct."""
        decomposition = decomposition or self.draft.decomposition
        if not (self.versions.applied and decomposition == self.draft.decomposition):
            self.push_versions(text, self._build_versions(decomposition))

    def restore_version(self, correction: Correction | None) -> None:
        """Apply `correction` as a new edit, or the automatic reading if it is None."""
        applied = self.versions.applied
        if (correction and correction.decomposition) == (applied and applied.decomposition):
            self.edit_rejected.emit("This version is in use already.")
        elif correction:
            self.confirm_decomposition("Restore a version", correction.decomposition)
        else:
            self.push_versions("Reset", self.versions.reset_applied())

    def correct_other_marks(
        self, text: str, marks: Sequence[tuple[Mark, CorrectionVersions, Decomposition]]
    ) -> None:
        """Apply a decomposition to each of `marks`, given with its versions, as one undo step."""
        changes = []
        for mark, before, decomposition in marks:
            correction = Correction(
                decomposition, ReviewState.CORRECTED, self._author, "", mark.name
            )
            after = before.add_correction(correction, CorrectionStatus.APPLIED)
            changes.append(VersionChange(mark, before, after))
        if changes:
            self.undo_stack.push(BatchCommand(self.saver, text, changes))

    def resolve_disagreement(self, chosen: Correction | None) -> None:
        """Resolve a disagreement in favour of `chosen`, or of the automatic reading if None."""
        versions = self.versions
        if chosen and versions.applied:
            versions = versions.add_correction(chosen, CorrectionStatus.APPLIED)
        elif chosen:  # Re-signed, so that the overruled reset cannot withdraw it again.
            versions = self._build_versions(chosen.decomposition)
        self.push_versions("Choose a correction", versions.resolve_conflicts())

    def push_versions(
        self,
        text: str,
        versions: CorrectionVersions,
        selection: Selection = frozenset(),
        *,
        mergeable: bool = False,
    ) -> None:
        """Replace the mark's versions with `versions` as one undo step named `text`."""
        if self.target and versions != self.versions:
            change = VersionChange(self.target.mark, self.versions, versions)
            self.undo_stack.push(_EditCommand(self, text, change, selection, mergeable))

    def apply_change(self, change: VersionChange, selection: Selection, description: str) -> None:
        """Save and display `change`. Another mark is reopened, and `description` is reported."""
        self.edit_started.emit()
        self.saver.save_changes(change)
        if self.target and self.target.mark.sha256 == change.mark.sha256:
            self._set_state(
                self.target, self.versions.apply_diff(change.before, change.after), selection
            )
        else:
            self.versions_changed.emit(change.mark.sha256, change.after)
            self._pending_selection = selection
            self.mark_revisited.emit(change.mark.sha256)
            self._session.select_mark(change.mark)
            self.other_marks_changed.emit(
                f"{description} on another mark, {change.mark.name}, which is now shown."
            )

    def _on_batch_applied(self, description: str, changes: list[VersionChange]) -> None:
        for change in changes:
            if not change.imported:
                self.versions_changed.emit(change.mark.sha256, change.after)
        self.other_marks_changed.emit(
            f"{description}: {format_count(len(changes), 'mark')} changed."
        )

    def _build_versions(self, decomposition: Decomposition) -> CorrectionVersions:
        assert self.target
        mark, versions = self.target.mark, self.versions
        if (
            versions.applied
            and (mark.sha256, hash(versions.applied.key)) in self._session_correction_keys
        ):
            versions = versions.remove_correction(versions.applied)
        is_automatic = decomposition == self.target.detection.decomposition
        state = ReviewState.CONFIRMED if is_automatic else ReviewState.CORRECTED
        correction = Correction(decomposition, state, self._author, "", mark.name)
        if not versions.find_correction(correction):
            self._session_correction_keys.add((mark.sha256, hash(correction.key)))
        return versions.add_correction(correction, CorrectionStatus.APPLIED)

    def _read_versions(self, target: EditTarget) -> None:
        self.saver.read_versions(target.mark.sha256, partial(self._on_versions_loaded, target))

    def _on_versions_loaded(
        self, target: EditTarget, versions: CorrectionVersions, author: str
    ) -> None:
        if target.mark != self._mark:
            return
        self._author = author
        if self.target:
            self._set_state(target, versions, self.draft.selection)
        else:
            selection, self._pending_selection = self._pending_selection, frozenset()
            self._set_state(target, versions, selection)

    def _set_state(
        self, target: EditTarget, versions: CorrectionVersions, selection: Selection
    ) -> None:
        decomposition = (versions.applied or target.detection).decomposition
        selection -= self.protection.get_shape_indices(decomposition)
        draft = Draft(decomposition, selection & frozenset(range(len(decomposition.shapes))))
        is_opening, is_changed = self.target is None, draft != self.draft
        self.target, self.versions = target, versions
        if is_opening or is_changed:
            self.draft = draft
        if is_opening:
            self.opened.emit()
        if is_opening or is_changed:
            self.changed.emit()
        self.versions_changed.emit(target.mark.sha256, versions)

    def _on_load_failed(self, error: Exception) -> None:
        self._clear_state(f"This mark cannot be opened: {self._session.describe_error(error)}")

    def _clear_state(self, error_message: str) -> None:
        self.error_message, self.versions, self.draft = (
            error_message,
            CorrectionVersions(),
            EMPTY_DRAFT,
        )
        self.opened.emit()
        self.changed.emit()


class _EditCommand(QUndoCommand):
    """Stores the versions before and after an edit, so that undo restores them exactly."""

    def __init__(
        self,
        editor: Editor,
        text: str,
        change: VersionChange,
        selection: Selection,
        mergeable: bool,
    ) -> None:
        super().__init__(text)
        self._editor, self._change, self._mergeable = editor, change, mergeable
        self._selections = editor.draft.selection, selection

    def redo(self) -> None:
        self._editor.apply_change(self._change, self._selections[1], f"Redid “{self.text()}”")

    def undo(self) -> None:
        self._editor.apply_change(
            self._change.invert_change(), self._selections[0], f"Undid “{self.text()}”"
        )

    def id(self) -> int:
        return 1 if self._mergeable else -1

    def mergeWith(self, other: QUndoCommand) -> bool:
        assert isinstance(other, _EditCommand)
        if (other._change.mark, other._selections) != (self._change.mark, self._selections):
            return False
        self._change = VersionChange(self._change.mark, self._change.before, other._change.after)
        return True
