"""The part of the editor's canvas that tools use: the displayed draft and the current drag."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import Qt, Signal

from tmviewer.decomposition.edits.draft import Draft
from tmviewer.decomposition.edits.hit_testing import find_shapes_at
from tmviewer.decomposition.layout_graph.graph import build_layout_graph
from tmviewer.gui.editor.controller import Editor
from tmviewer.gui.session import Session
from tmviewer.gui.widgets.canvas import Canvas
from tmviewer.runtime.arrays import Points

Modifier = Qt.KeyboardModifier
# Maximum distance from the cursor to a line or handle that counts as a hit, in screen pixels.
HIT_TOLERANCE_PIXELS = 7
PLACEHOLDER_TEXT = "Choose a mark from the queue on the left."


@dataclass
class Pointer:
    """Cursor positions since the button was pressed, in original image pixels."""

    positions: list[Points]
    modifiers: Modifier

    @property
    def start(self) -> Points:
        return self.positions[0]

    @property
    def point(self) -> Points:
        return self.positions[-1]

    @property
    def shift(self) -> bool:
        return Modifier.ShiftModifier in self.modifiers

    @property
    def control(self) -> bool:
        return Modifier.ControlModifier in self.modifiers

    @property
    def stroke(self) -> Points:
        return np.array(self.positions)


class DraftCanvas(Canvas):
    """Displays the draft of `editor` with its layout graph."""

    tool_requested = Signal(str)
    edge_selected = Signal(object)
    """The selected edge's label, or None."""

    def __init__(self, session: Session, editor: Editor) -> None:
        super().__init__("The mark being corrected", PLACEHOLDER_TEXT)
        self.editor = editor
        self.snapping = True
        self.displayed_draft = editor.draft
        """The editor's draft, or the preview of the current drag."""
        self.layout_graph = build_layout_graph(editor.draft.decomposition, session.settings.layout)
        self.active_drag: Pointer | None = None
        self._session = session
        session.settings_changed.connect(self._update_overlay)
        editor.protection_changed.connect(self._update_overlay)

    @property
    def hit_tolerance(self) -> float:
        return HIT_TOLERANCE_PIXELS * self.pixel_size

    def find_selectable_shapes(self, point: Points) -> list[int]:
        """Return the shapes at `point` that are neither hidden nor locked, best match first."""
        indices = find_shapes_at(self.editor.draft.decomposition, point, self.hit_tolerance)
        protected = self.editor.protected_shapes
        return [index for index in indices if index not in protected]

    def preview_draft(self, draft: Draft) -> None:
        previous, self.displayed_draft = self.displayed_draft, draft
        if self.decomposition is None or draft.decomposition is not previous.decomposition:
            self._update_overlay()
        self.update()

    def _update_overlay(self) -> None:
        decomposition = self.displayed_draft.decomposition
        self.layout_graph = build_layout_graph(decomposition, self._session.settings.layout)
        self.set_overlay(self.editor.protection.remove_hidden(decomposition), self.layout_graph)
