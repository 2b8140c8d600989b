"""Evaluation options: the measures and imported runs, the judgements and the search settings."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QWidget

from tmviewer.gui.ground_truth.controller import GroundTruthController
from tmviewer.gui.preferences import load_preference, save_preference
from tmviewer.gui.session import Session
from tmviewer.gui.widgets.labels import Label, escape_mnemonics, escape_tooltip
from tmviewer.gui.widgets.layouts import create_column, create_row
from tmviewer.search.combination import SEARCH_MEASURES
from tmviewer.search.settings import SearchSettings

_CORRECTION_MODES = {
    "With corrections": (True,),
    "Without corrections": (False,),
    "With and without": (True, False),
}
_COLUMN_COUNT = 3
_DEFAULT_MEASURES = ["combined", "primitives", "appearance"]


class EvaluationOptions(QWidget):
    def __init__(self, session: Session, evaluate_button: QWidget) -> None:
        super().__init__()
        self._session = session
        self._controller = session.get_shared(GroundTruthController)
        selected_measures = load_preference("evaluated measures", _DEFAULT_MEASURES)
        self.measure_checkboxes = {
            measure: QCheckBox(measure.capitalize()) for measure in SEARCH_MEASURES
        }
        for name, checkbox in self.measure_checkboxes.items():
            checkbox.setToolTip(SEARCH_MEASURES[name].description)
        self._run_checkboxes: dict[Path, QCheckBox] = {}
        grid = self._checkbox_grid = QGridLayout()
        grid.setVerticalSpacing(2)
        for index, (measure, checkbox) in enumerate(self.measure_checkboxes.items()):
            checkbox.setChecked(measure in selected_measures)
            grid.addWidget(checkbox, *divmod(index, _COLUMN_COUNT))
            checkbox.toggled.connect(self._save_selected_measures)
        self.corrections_combo = QComboBox()
        self.corrections_combo.setAccessibleName("Corrections")
        self.corrections_combo.addItems(list(_CORRECTION_MODES))
        self.exhaustive_checkbox = QCheckBox("Exhaustive")
        self.exhaustive_checkbox.setToolTip("Score every mark, with no shortlist. Much slower.")
        self.assessor_combo = QComboBox()
        self.assessor_combo.setAccessibleName("Judgements to evaluate against")
        self.assessor_combo.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.assessor_combo.addItem("The adjudicated list", "")
        self.assessor_combo.currentIndexChanged.connect(self._on_assessor_selected)
        session.judgements_changed.connect(self._update_assessors)
        self._update_assessors()
        self.setLayout(
            create_column(
                grid,
                create_row(Label("Against"), self.assessor_combo, stretch=self.assessor_combo),
                create_row(self.corrections_combo, self.exhaustive_checkbox, None, evaluate_button),
            )
        )

    def build_settings(self) -> list[SearchSettings]:
        """Return the settings of each evaluation. Other options are copied from the Search tab."""
        return [
            replace(
                self._session.settings,
                measure=measure,
                corrections=corrections,
                exhaustive=self.exhaustive_checkbox.isChecked(),
            )
            for measure in self._get_selected_measures()
            for corrections in _CORRECTION_MODES[self.corrections_combo.currentText()]
        ]

    def add_imported_run(self, path: Path) -> None:
        """Offer the TREC run at `path` beside the measures, and select it."""
        if path not in self._run_checkboxes:
            name = self.fontMetrics().elidedText(path.name, Qt.TextElideMode.ElideMiddle, 120)
            checkbox = self._run_checkboxes[path] = QCheckBox(escape_mnemonics(name))
            checkbox.setToolTip(escape_tooltip(str(path)))
            grid = self._checkbox_grid
            grid.addWidget(checkbox, *divmod(grid.count(), _COLUMN_COUNT))
        self._run_checkboxes[path].setChecked(True)

    def get_selected_runs(self) -> list[Path]:
        return [path for path, checkbox in self._run_checkboxes.items() if checkbox.isChecked()]

    def _update_assessors(self) -> None:
        ground_truth, combo = self._controller.current_list, self.assessor_combo
        assessors = ground_truth.assessors if ground_truth else []
        if assessors != [combo.itemData(index) for index in range(1, combo.count())]:
            selected_assessor = combo.currentData()
            while combo.count() > 1:
                combo.removeItem(1)
            for assessor in assessors:
                combo.addItem(f"The grades of {assessor}", assessor)
            combo.setCurrentIndex(max(combo.findData(selected_assessor), 0))

    def _on_assessor_selected(self) -> None:
        self._controller.evaluated_assessor = self.assessor_combo.currentData()

    def _get_selected_measures(self) -> list[str]:
        return [
            measure for measure, checkbox in self.measure_checkboxes.items() if checkbox.isChecked()
        ]

    def _save_selected_measures(self) -> None:
        save_preference("evaluated measures", self._get_selected_measures())
