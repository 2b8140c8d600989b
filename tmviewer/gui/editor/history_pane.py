"""The saved versions of the open mark, newest first."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QListWidget, QPushButton, QWidget

from tmviewer.gui.editor.controller import Editor
from tmviewer.gui.session import Session
from tmviewer.gui.widgets.canvas import Canvas
from tmviewer.gui.widgets.labels import format_count, format_local_time
from tmviewer.gui.widgets.layouts import SPACING, create_column
from tmviewer.rendering.overlay import OUTLINE_LAYERS, OverlayLayer
from tmviewer.workspace.correction_history import HistoryEntry, list_history
from tmviewer.workspace.versions import HistoryAction


class HistoryPane(QWidget):
    """Its widgets are created when it is first shown."""

    def __init__(self, session: Session, editor: Editor) -> None:
        super().__init__()
        self._session, self._editor = session, editor
        self._entries: list[HistoryEntry] = []

    def showEvent(self, _: QShowEvent) -> None:
        if self.layout() is None:
            self._create_widgets()
        self._clear_entries()

    def _create_widgets(self) -> None:
        self._worker = self._session.create_worker(self)
        self.list = QListWidget()
        self.list.setAccessibleName("Saved versions")
        self.list.setMinimumHeight(60)
        self.list.currentRowChanged.connect(self._show_preview)
        self.list.itemDoubleClicked.connect(self._restore_entry)
        self.preview = Canvas("The selected version", "This mark has no saved version.")
        self.preview.set_layers(OUTLINE_LAYERS | OverlayLayer.LABELS)
        self.preview.setMaximumHeight(170)
        self.restore_button = QPushButton("Restore this version")
        self.restore_button.clicked.connect(self._restore_entry)
        self.setLayout(
            create_column(self.list, self.preview, self.restore_button, stretch=self.list)
        )
        self.setContentsMargins(0, SPACING, 0, 0)
        self._editor.opened.connect(self._clear_entries)
        self._session.decomposition_changed.connect(self._load_entries)

    def _clear_entries(self) -> None:
        self._worker.cancel_tasks()
        self._show_entries([])
        self._load_entries()

    def _load_entries(self) -> None:
        if (target := self._editor.target) and self.isVisible():
            work = self._session.collection.work
            self._worker.submit_task(
                lambda _: list_history(work, target.mark.sha256)[::-1], self._show_entries
            )

    def _show_entries(self, entries: list[HistoryEntry]) -> None:
        self.list.clear()
        self._entries = entries
        self.list.addItems([_format_entry(entry) for entry in entries])
        self.list.setCurrentRow(0)
        self._show_preview()

    def _get_selected_entry(self) -> HistoryEntry | None:
        row = self.list.currentRow()
        return self._entries[row] if self._editor.target and 0 <= row < len(self._entries) else None

    def _show_preview(self) -> None:
        entry, target = self._get_selected_entry(), self._editor.target
        self.restore_button.setEnabled(entry is not None)
        if entry and target:
            decomposition = (entry.correction or target.detection).decomposition
            self.preview.set_mark(target.picture, decomposition)
        else:
            self.preview.set_mark(None)

    def _restore_entry(self) -> None:
        if entry := self._get_selected_entry():
            self._editor.restore_version(entry.correction)


def _format_entry(entry: HistoryEntry) -> str:
    correction = entry.correction
    content = "automatic reading"
    if correction:
        content = format_count(len(correction.decomposition.figures), "figure")
        content += f" by {correction.author}" * (correction.author != entry.saved_by)
    title = {
        HistoryAction.APPLIED: correction.state.capitalize() if correction else "",
        HistoryAction.STORED: "Not in use",
        HistoryAction.RESET: "Reset",
        HistoryAction.RESOLVED: "Chosen",
    }[entry.action]
    return f"{title}: {content}\n{format_local_time(entry.saved_at)}, {entry.saved_by}"
