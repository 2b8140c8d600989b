"""The open mark's review state, save status and pending decisions."""

from PySide6.QtWidgets import QWidget

from tmviewer.decomposition.edits.draft import Draft
from tmviewer.gui.editor.controller import Editor
from tmviewer.gui.editor.disagreement import DisagreementDialog
from tmviewer.gui.editor.import_export import CorrectionTransfer
from tmviewer.gui.editor.readings_pane import format_attribution
from tmviewer.gui.session import Session
from tmviewer.gui.widgets.labels import ElidedLabel, Label
from tmviewer.gui.widgets.layouts import create_column, create_row
from tmviewer.gui.widgets.notice import Notice


class StatusPane(QWidget):
    def __init__(self, session: Session, editor: Editor) -> None:
        super().__init__()
        self._session, self._editor = session, editor
        self.name, self.state = ElidedLabel(), Label(muted=True)
        self.error_notice, self.suggestion_notice = Notice(), Notice()
        self.undo_notice = Notice()
        self.setLayout(
            create_column(
                create_row(self.name, self.state, stretch=self.name),
                self.error_notice,
                self.suggestion_notice,
                self.undo_notice,
            )
        )
        for signal in (editor.opened, editor.versions_changed, editor.saver.status_changed):
            signal.connect(self._update_status)
        editor.edit_started.connect(lambda: self.undo_notice.set_message(""))
        session.mark_changed.connect(lambda: self.undo_notice.set_message(""))

    def show_undo_message(self, message: str) -> None:
        """Show `message` until the next edit, or until another mark is opened."""
        self.undo_notice.set_message(message)

    def _update_status(self) -> None:
        editor, saver = self._editor, self._editor.saver
        cause = saver.error_message
        warning = f"Not saved. {cause} Your edits are kept, and saved as soon as that works."
        self.error_notice.set_message(
            warning if cause else "", "Export them…", self._export_unsaved
        )
        if editor.target or editor.error_message:
            self.name.setText(editor.target.mark.name if editor.target else "")
            self.state.setText(self._format_state())
            self._update_suggestion()

    def _format_state(self) -> str:
        editor, applied = self._editor, self._editor.versions.applied
        save_status = "saving…" if editor.saver.unsaved_changes else ""
        if editor.saver.error_message:
            save_status = "not saved"
        if applied:
            attribution = format_attribution(applied)
            return f"{applied.state.capitalize()} by {attribution} · {save_status or 'saved'}"
        if editor.target is None:
            return save_status
        confidence_text = f"Automatic, {editor.target.detection.confidence:.0%} certain"
        return f"{confidence_text} · {save_status}" if save_status else confidence_text

    def _update_suggestion(self) -> None:
        target, versions = self._editor.target, self._editor.versions
        if versions.conflicts:
            authors = ", ".join(dict.fromkeys(rival.author for rival in versions.conflicts))
            text = f"This correction is disputed by {authors}."
            if not versions.applied:
                text = f"A correction by {authors} is disputed, and is not in use."
            self.suggestion_notice.set_message(text, "Compare…", self.show_disagreement)
        elif target and target.inherited and not versions.corrections:
            inherited_correction = target.inherited[-1]
            attribution = format_attribution(inherited_correction)
            self.suggestion_notice.set_message(
                f"This file has changed since it was corrected ({attribution}).",
                "Use that correction",
                lambda: self._editor.apply_edit(
                    "Use the old correction", lambda _: Draft(inherited_correction.decomposition)
                ),
            )
        else:
            self.suggestion_notice.set_message("")

    def show_disagreement(self) -> None:
        if self._editor.target:
            DisagreementDialog(self, self._editor, self._session.settings.layout).open()

    def _export_unsaved(self) -> None:
        unsaved = {
            change.mark.sha256: change.after for change in self._editor.saver.unsaved_changes
        }
        self._session.get_shared(CorrectionTransfer).export_file(self, unsaved=unsaved)
