"""Controls for the search settings."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QSpinBox, QWidget

from tmviewer.decomposition.layout_graph.graph import MAX_NEIGHBOURS
from tmviewer.gui.actions import ActionSpec, ActionTable
from tmviewer.gui.dialogs import Dialog
from tmviewer.gui.session import Session
from tmviewer.gui.widgets.labels import Heading, Label
from tmviewer.gui.widgets.layouts import create_row
from tmviewer.search.combination import SEARCH_MEASURES
from tmviewer.search.settings import SearchSettings

MEASURE_DESCRIPTIONS = {name: each.description for name, each in SEARCH_MEASURES.items()}
# Maps each setting's name to its short and full labels.
_CHECKBOX_LABELS = {
    "ignore_words": ("words", "Ignore the query's words"),
    "ignore_frames": ("frames", "Ignore the query's frames"),
    "mirrored": ("mirrored", "Allow mirrored matches"),
    "rotated": ("rotated", "Allow rotated matches"),
}


class SearchOptions(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.measure = QComboBox()
        self.measure.setAccessibleName("Measure")
        for index, (measure, description) in enumerate(MEASURE_DESCRIPTIONS.items()):
            self.measure.addItem(measure.capitalize())
            self.measure.setItemData(index, description, Qt.ItemDataRole.ToolTipRole)
        self.measure.activated.connect(
            lambda index: self._update_setting("measure", list(MEASURE_DESCRIPTIONS)[index])
        )
        self.checkboxes = {
            name: QCheckBox(short_label) for name, (short_label, _) in _CHECKBOX_LABELS.items()
        }
        for name, checkbox in self.checkboxes.items():
            checkbox.setAccessibleName(_CHECKBOX_LABELS[name][1])
            checkbox.setToolTip(_CHECKBOX_LABELS[name][1])
            checkbox.clicked.connect(partial(self._on_checkbox_clicked, name))
        settings_action = ActionSpec(
            "Search &settings…", self._show_settings_dialog, "tune-variant", "Ctrl+,", "Search"
        )
        self.commands = ActionTable(self, {"search_settings": settings_action})
        words, frames, mirrored, rotated = self.checkboxes.values()
        self.setLayout(
            create_row(
                self.measure,
                None,
                create_row(Label("Ignore", muted=True), words, frames),
                None,
                create_row(Label("Allow", muted=True), mirrored, rotated),
                None,
                self.commands.create_toolbar("search_settings"),
            )
        )
        session.settings_changed.connect(self._sync_controls)
        self._sync_controls()

    def _sync_controls(self) -> None:
        settings = self._session.settings
        self.measure.setCurrentIndex(list(MEASURE_DESCRIPTIONS).index(settings.measure))
        self.measure.setToolTip(
            f"The measure to rank by. {MEASURE_DESCRIPTIONS[settings.measure]}."
        )
        for name, checkbox in self.checkboxes.items():
            checkbox.setChecked(getattr(settings, name))

    def _on_checkbox_clicked(self, name: str, *_: object) -> None:
        self._update_setting(name, self.checkboxes[name].isChecked())

    def _update_setting(self, name: str, value: Any) -> None:
        self._session.set_settings(replace(self._session.settings, **{name: value}))

    def _show_settings_dialog(self) -> None:
        dialog = SettingsDialog(self, self._session.settings)
        dialog.accepted.connect(lambda: self._session.set_settings(dialog.get_settings()))
        dialog.open()


class SettingsDialog(Dialog):
    """The settings that are seldom changed."""

    def __init__(self, parent: QWidget, settings: SearchSettings) -> None:
        self._settings = settings
        self.exhaustive = QCheckBox("Score &every mark, with no shortlist (slow)")
        self.exhaustive.setChecked(settings.exhaustive)
        self.corrections = QCheckBox("Use &corrections made by hand")
        self.corrections.setChecked(settings.corrections)
        self.neighbours = QSpinBox(minimum=1, maximum=MAX_NEIGHBOURS)
        self.neighbours.setValue(settings.layout.neighbours)
        self.neighbours.setAccessibleName("Neighbours of each shape")
        self.rotation_invariant = QCheckBox("A &turned layout is the same layout")
        self.rotation_invariant.setChecked(settings.layout.rotation_invariant)
        form = QFormLayout()
        form.addRow(Heading("Search"))
        form.addRow(self.exhaustive)
        form.addRow(self.corrections)
        form.addRow(Heading("Layout"))
        form.addRow("Join each shape to this many &neighbours", self.neighbours)
        form.addRow(self.rotation_invariant)
        super().__init__(parent, "Search settings", form, "Apply")

    def get_settings(self) -> SearchSettings:
        layout = replace(
            self._settings.layout,
            neighbours=self.neighbours.value(),
            rotation_invariant=self.rotation_invariant.isChecked(),
        )
        return replace(
            self._settings,
            exhaustive=self.exhaustive.isChecked(),
            corrections=self.corrections.isChecked(),
            layout=layout,
        )
