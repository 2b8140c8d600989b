"""The base class of the editor's tools."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from tmviewer.decomposition.edits import transforms
from tmviewer.gui.editor.draft_canvas import DraftCanvas, Pointer
from tmviewer.rendering.overlay import OUTLINE_LAYERS, OverlayLayer
from tmviewer.rendering.overlay_painter import OverlayPainter
from tmviewer.runtime.arrays import Points

# The colour of selections, handles and unfinished lines; distinct from all figure colours.
ACCENT_COLOUR = QColor("#00a3c4")


class Tool:
    """A press results in `on_click`, or in `on_drag_start`, `on_drag_move` and `on_drag_end`."""

    hint = ""
    """Usage hint, displayed below the canvas."""
    cursor = Qt.CursorShape.CrossCursor
    layers = OUTLINE_LAYERS | OverlayLayer.LABELS
    """Excludes the layout, whose captions would obscure a drawing; the canvas draws its edges."""

    def __init__(self, canvas: DraftCanvas) -> None:
        self.canvas = canvas
        self.editor = canvas.editor

    def on_hover(self, point: Points) -> None: ...

    def on_click(self, pointer: Pointer) -> None: ...

    def on_double_click(self, pointer: Pointer) -> None: ...

    def on_drag_start(self, pointer: Pointer) -> None: ...

    def on_drag_move(self, pointer: Pointer) -> None: ...

    def on_drag_end(self, pointer: Pointer) -> None: ...

    def paint(self, painter: OverlayPainter) -> None: ...

    def reset_state(self) -> bool:
        """Discard the gesture in progress; return whether there was one."""
        return False

    def get_key_handlers(self) -> dict[int, Callable[[], object]]:
        """Return the tool's current handlers by key code. They override the tab's shortcuts."""
        return {}

    def nudge_selection(self, offset: Points) -> None:
        matrix = transforms.create_translation(offset)
        self.editor.apply_edit(
            "Nudge", lambda draft: transforms.transform_selection(draft, matrix), mergeable=True
        )

    def delete_selection(self) -> None:
        self.editor.apply_edit("Delete", transforms.delete_selection)


def get_next_candidate[T](candidates: Sequence[T], current: T | None) -> T:
    """Return the element of `candidates` after `current`, cyclically, or else the first."""
    next_index = candidates.index(current) + 1 if current in candidates else 0
    return candidates[next_index % len(candidates)]
