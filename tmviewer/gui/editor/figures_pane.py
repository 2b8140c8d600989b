"""The list of the mark's figures, and the properties of the selection."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from enum import StrEnum

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox, QFormLayout, QListWidget, QListWidgetItem, QWidget

from tmviewer.decomposition.edits.draft import iter_figure_spans
from tmviewer.decomposition.model import Figure, Kind, Label, Role
from tmviewer.decomposition.ocr.transcriptions import find_figure_lines
from tmviewer.gui.actions import ActionTable
from tmviewer.gui.editor.controller import Editor
from tmviewer.gui.editor.figure_delegate import FigureDelegate
from tmviewer.gui.editor.text_field import TextField
from tmviewer.gui.editor.tools.edge_tool import EdgeTool
from tmviewer.gui.widgets.labels import Heading, escape_tooltip, format_count
from tmviewer.gui.widgets.layouts import create_column
from tmviewer.rendering.overlay import KIND_NAMES, format_figure_name

KIND_ICONS = {
    Kind.ELLIPSE: "ellipse-outline",
    Kind.RECTANGLE: "rectangle-outline",
    Kind.TRIANGLE: "triangle-outline",
    Kind.CONVEX_POLYGON: "pentagon-outline",
    Kind.POLYLINES: "vector-polyline",
}
ROLE_ICONS = {Role.FIGURE: "shape-outline", Role.FRAME: "crop-free", Role.WORDS: "format-text"}


class FiguresPane(QWidget):
    def __init__(self, editor: Editor, commands: ActionTable, edge_tool: EdgeTool) -> None:
        super().__init__()
        self._editor = editor
        self._heading = Heading()
        self.list = QListWidget()
        self.list.setAccessibleName("Figures")
        self.list.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.list.setMinimumHeight(60)
        self.list.setUniformItemSizes(True)
        self.list.setWordWrap(True)
        self.list.setItemDelegate(FigureDelegate(editor, self.list))
        self.list.itemSelectionChanged.connect(self._on_selection_changed)
        roles = {role: role.capitalize() for role in Role}
        labels = {label: label.capitalize() for label in Label}
        self.kind = _create_combo_box(
            "Kind", KIND_NAMES, lambda kind: commands[f"kind_{kind}"].trigger()
        )
        self.role = _create_combo_box(
            "Role", roles, lambda role: commands[f"role_{role}"].trigger()
        )
        self.label = _create_combo_box("Edge", labels, edge_tool.relabel_edge)
        self._form = QFormLayout()
        for box in (self.kind, self.role, self.label):
            self._form.addRow(box.accessibleName(), box)
        self.text = TextField(editor)
        self._form.addRow(self.text.accessibleName(), self.text)
        self.setLayout(create_column(self._heading, self.list, self._form, stretch=self.list))
        editor.changed.connect(self._update_figures)
        editor.protection_changed.connect(self._update_figures)
        edge_tool.canvas.edge_selected.connect(self._show_edge)
        self._update_figures()
        self._show_edge(None)

    def _update_figures(self) -> None:
        draft = self._editor.draft
        figures = list(iter_figure_spans(draft.decomposition))
        self._heading.setText(format_count(len(figures), "figure") if figures else "Figures")
        with QSignalBlocker(self.list):
            while self.list.count() > len(figures):
                self.list.takeItem(len(figures))
            while self.list.count() < len(figures):
                self.list.addItem(QListWidgetItem())
            for row, (figure, span) in enumerate(figures):
                item, title = self.list.item(row), self._format_title(figure)
                item.setText(title)
                item.setToolTip(escape_tooltip(title))
                item.setSelected(not draft.selection.isdisjoint(span))
        self.list.viewport().update()
        _show_common_value(self.kind, {part.kind for part in draft.figures})
        _show_common_value(self.role, {part.role for part in draft.figures})

    def _show_edge(self, label: Label | None) -> None:
        self._form.setRowVisible(self.label, label is not None)
        _show_common_value(self.label, [label] if label else [])

    def _on_selection_changed(self) -> None:
        figures = list(iter_figure_spans(self._editor.draft.decomposition))
        rows = [index.row() for index in self.list.selectedIndexes()]
        self._editor.set_selection(frozenset(index for row in rows for index in figures[row][1]))
        if any(figures[row][1][0] in self._editor.protected_shapes for row in rows):
            self._update_figures()
            self._editor.edit_rejected.emit("A hidden or locked figure cannot be selected.")

    def _format_title(self, figure: Figure) -> str:
        target, protection = self._editor.target, self._editor.protection
        flags = ", hidden" * (figure in protection.hidden) + ", locked" * (
            figure in protection.locked
        )
        if figure.role is not Role.WORDS:
            parts = len(figure.shapes) // (figure.layers * figure.count)
            return format_figure_name(figure) + f", {parts} parts" * (parts > 1) + flags
        if figure.text is None and target:
            lines = find_figure_lines(target.query.text_lines, figure)
            figure = replace(figure, text=" ".join(line.text for line in lines))
        return format_figure_name(figure) + flags


def _create_combo_box[Choice: StrEnum](
    name: str, choices: Mapping[Choice, str], on_chosen: Callable[[Choice], object]
) -> QComboBox:
    box = QComboBox()
    box.setAccessibleName(name)
    for choice, text in choices.items():
        box.addItem(text, choice.value)
    box.activated.connect(lambda index: on_chosen(list(choices)[index]))
    return box


def _show_common_value(box: QComboBox, values: Collection[StrEnum]) -> None:
    box.setEnabled(bool(values))
    box.setCurrentIndex(box.findData(next(iter(values)).value) if len(values) == 1 else -1)
