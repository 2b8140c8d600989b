"""A dialog that compares conflicting corrections side by side."""

from functools import partial

import numpy as np
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QLayout, QPushButton, QScrollArea, QWidget

from tmviewer.decomposition.edits.differences import Differences, find_differences
from tmviewer.decomposition.layout_graph.graph import LayoutSettings, build_layout_graph
from tmviewer.gui.dialogs import Dialog
from tmviewer.gui.editor.controller import Editor
from tmviewer.gui.editor.edit_target import EditTarget
from tmviewer.gui.editor.readings_pane import format_attribution
from tmviewer.gui.widgets.canvas import Canvas
from tmviewer.gui.widgets.labels import ElidedLabel, Label, format_count
from tmviewer.gui.widgets.layouts import create_column, create_pane, create_row
from tmviewer.rendering.overlay import get_figure_curves
from tmviewer.rendering.overlay_painter import OverlayPainter
from tmviewer.workspace.versions import Correction

CANVAS_SIDE = 320
HIGHLIGHT_COLOUR = QColor(255, 176, 0, 130)


class DifferenceCanvas(Canvas):
    """Highlights the figures and the edited edges of `differences`."""

    def __init__(self, name: str, differences: list[Differences]) -> None:
        super().__init__(name)
        self.figures = {figure for each in differences for figure in each.figures}
        self._edge_edits = {edit for each in differences for edit in each.edge_edits}

    def paint_foreground(self, painter: QPainter) -> None:
        assert self.decomposition
        shapes = self.decomposition.shapes
        edges = [np.array([shapes[end].centre for end in edit.ends]) for edit in self._edge_edits]
        outlines = [curve for figure in self.figures for curve in get_figure_curves(figure)]
        with OverlayPainter(painter) as overlay_painter:
            overlay_painter.draw_lines([*outlines, *edges], HIGHLIGHT_COLOUR, 11, halo=False)


class DisagreementDialog(Dialog):
    def __init__(self, parent: QWidget, editor: Editor, settings: LayoutSettings) -> None:
        assert editor.target
        self._editor, self._target, self._settings = editor, editor.target, settings
        self.choice_buttons: list[QPushButton] = []
        self._candidates = candidates = (editor.versions.applied, *editor.versions.conflicts)
        # Layout captions obscure the figures, so show the layout only if it has been edited.
        self._show_layout = any(
            candidate and candidate.decomposition.edge_edits for candidate in candidates
        )
        scroll_area = QScrollArea(widgetResizable=True)
        scroll_area.setFrameShape(QScrollArea.Shape.NoFrame)
        scroll_area.setWidget(
            create_pane(
                create_row(
                    *(
                        self._create_candidate_panel(editor.target, candidate)
                        for candidate in candidates
                    )
                )
            )
        )
        hint = Label(
            "Highlighted figures and edges differ between the corrections."
            " The others stay among this mark's readings.",
            muted=True,
        )
        super().__init__(
            parent, "Choose a correction", create_column(scroll_area, hint, stretch=scroll_area)
        )
        self.resize(min(len(candidates), 3) * (CANVAS_SIDE + 50), CANVAS_SIDE + 200)

    def _create_candidate_panel(self, target: EditTarget, correction: Correction | None) -> QLayout:
        decomposition = (correction or target.detection).decomposition
        title = format_attribution(correction) if correction else "Automatic reading"
        others = [
            (each or target.detection).decomposition
            for each in self._candidates
            if each is not correction
        ]
        canvas = DifferenceCanvas(title, [find_differences(decomposition, each) for each in others])
        canvas.setMinimumSize(CANVAS_SIDE, CANVAS_SIDE)
        graph = build_layout_graph(decomposition, self._settings) if self._show_layout else None
        canvas.set_mark(target.picture, decomposition, graph)
        is_applied = correction is self._editor.versions.applied
        summary = format_count(len(decomposition.figures), "figure")
        summary += f", {len(canvas.figures)} highlighted" + ", in use now" * is_applied
        button = QPushButton("Keep this one" if is_applied else "Use this one", autoDefault=False)
        button.setAccessibleDescription(title)
        button.clicked.connect(partial(self._choose_correction, correction))
        self.choice_buttons.append(button)
        return create_column(
            ElidedLabel(title), Label(summary, muted=True), canvas, button, stretch=canvas
        )

    def _choose_correction(self, correction: Correction | None) -> None:
        if self._editor.target is self._target:
            self._editor.resolve_disagreement(correction)
        self.accept()
