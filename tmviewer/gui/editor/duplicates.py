"""Offers to share a correction between the open mark and its near-duplicates."""

from functools import partial

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QPushButton, QWidget

from tmviewer.annotation.near_duplicates import (
    NearDuplicate,
    find_near_duplicates,
    reload_versions,
)
from tmviewer.decomposition.model import Decomposition
from tmviewer.gui.dialogs import Dialog
from tmviewer.gui.editor.controller import Editor
from tmviewer.gui.session import Mark, Session
from tmviewer.gui.widgets.labels import Label, escape_tooltip, format_count
from tmviewer.gui.widgets.layouts import create_column
from tmviewer.rendering.overlay import OUTLINE_LAYERS, render_overlay

PREVIEW_SIDE = 150
# Briefly displayed marks do not trigger a search.
DEBOUNCE_MS = 150


class DuplicatesButton(QPushButton):
    """Hidden unless the open mark or one of its near-duplicates, but not all, is corrected."""

    def __init__(self, session: Session, editor: Editor) -> None:
        super().__init__()
        self._session, self._editor = session, editor
        self._duplicates: list[NearDuplicate] = []
        self._worker = session.create_worker(self)
        self._debounce_timer = QTimer(self, singleShot=True, interval=DEBOUNCE_MS)
        self._debounce_timer.timeout.connect(self._start_search)
        policy = self.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.setSizePolicy(policy)
        self.hide()
        self.clicked.connect(self._accept_offer)
        editor.opened.connect(self._clear_duplicates)
        editor.versions_changed.connect(self._update_offer)
        session.decomposition_changed.connect(self._reload_duplicates)

    def _clear_duplicates(self) -> None:
        self._worker.cancel_tasks()
        self._set_duplicates([])
        self._debounce_timer.start()

    def _start_search(self) -> None:
        if target := self._editor.target:
            self._worker.submit_task(
                partial(find_near_duplicates, self._session.collection, target.query),
                self._set_duplicates,
                on_error=lambda _: None,  # The nearest hits report a search that fails.
            )

    def _reload_duplicates(self) -> None:
        if duplicates := self._duplicates:
            self._worker.submit_task(
                lambda _: reload_versions(self._session.collection, duplicates),
                self._set_duplicates,
            )

    def _set_duplicates(self, duplicates: list[NearDuplicate]) -> None:
        self._duplicates = duplicates
        self._update_offer()

    def _list_offered_duplicates(self) -> list[NearDuplicate]:
        """Return the automatic ones if the open mark is corrected, and else the corrected ones."""
        if not self._editor.draft.decomposition.figures:
            return []
        if self._editor.versions.applied:
            return [each for each in self._duplicates if not each.versions.applied]
        return [
            each
            for each in self._duplicates
            if each.versions.applied and each.versions.applied.decomposition.figures
        ]

    def _update_offer(self) -> None:
        offered = self._list_offered_duplicates()
        self.setText(
            f"Apply to {format_count(len(offered), 'near-duplicate')}…"
            if self._editor.versions.applied
            else "Use a near-duplicate's correction"
        )
        self.setToolTip(escape_tooltip("\n".join(each.name for each in offered)))
        self.setVisible(bool(offered))

    def _accept_offer(self) -> None:
        editor, offered = self._editor, self._list_offered_duplicates()
        if editor.versions.applied:
            DuplicatesDialog(self.window(), editor, offered).open()
        elif offered and (correction := offered[0].versions.applied):
            decomposition = offered[0].transform_to_query(correction.decomposition)
            editor.confirm_decomposition("Use a near-duplicate's correction", decomposition)


class DuplicatesDialog(Dialog):
    def __init__(self, parent: QWidget, editor: Editor, duplicates: list[NearDuplicate]) -> None:
        self._editor = editor
        self._transfers = [
            (each, each.transform_from_query(editor.draft.decomposition)) for each in duplicates
        ]
        self.list = QListWidget()
        self.list.setAccessibleName("Near-duplicates")
        self.list.setIconSize(QSize(PREVIEW_SIDE, PREVIEW_SIDE))
        self.list.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        for duplicate, decomposition in self._transfers:
            self.list.addItem(_create_item(duplicate, decomposition))
        hint = Label("These images show the same mark, and have no correction.", wrap=True)
        body = create_column(hint, self.list, stretch=self.list)
        super().__init__(parent, "Apply to near-duplicates", body, "Apply")
        self.resize(520, min(len(duplicates), 3) * PREVIEW_SIDE + 130)
        self.accepted.connect(self._apply_corrections)

    def _apply_corrections(self) -> None:
        self._editor.correct_other_marks(
            "Apply to near-duplicates",
            [
                (Mark(duplicate.sha256, duplicate.name), duplicate.versions, decomposition)
                for row, (duplicate, decomposition) in enumerate(self._transfers)
                if self.list.item(row).checkState() is Qt.CheckState.Checked
            ],
        )


def _create_item(duplicate: NearDuplicate, decomposition: Decomposition) -> QListWidgetItem:
    image = render_overlay(duplicate.picture, decomposition, None, OUTLINE_LAYERS, PREVIEW_SIDE)
    item = QListWidgetItem(QIcon(QPixmap.fromImage(image)), duplicate.name)
    item.setCheckState(Qt.CheckState.Checked)
    return item
