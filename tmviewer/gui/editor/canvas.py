"""The Correct tab's canvas, which forwards mouse and key events to the active tool."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QApplication

from tmviewer.decomposition.edits import hit_testing
from tmviewer.decomposition.edits.coverage import find_unassigned_regions
from tmviewer.gui.editor.controller import Editor
from tmviewer.gui.editor.draft_canvas import PLACEHOLDER_TEXT, DraftCanvas, Modifier, Pointer
from tmviewer.gui.editor.tools.base import ACCENT_COLOUR, Tool
from tmviewer.gui.session import Session
from tmviewer.gui.widgets.high_resolution_loader import HighResolutionLoader
from tmviewer.rendering.overlay import OverlayLayer
from tmviewer.rendering.overlay_painter import OverlayPainter
from tmviewer.runtime.arrays import Points

Key = Qt.Key
LARGE_NUDGE_PIXELS = 10
EDGE_PREVIEW_COLOUR = QColor(110, 120, 135, 170)
UNASSIGNED_COLOUR = QColor("#ffb000")
_NUDGE_DIRECTIONS: dict[int, tuple[int, int]] = {
    Key.Key_Left: (-1, 0),
    Key.Key_Right: (1, 0),
    Key.Key_Up: (0, -1),
    Key.Key_Down: (0, 1),
}
_find_regions = lru_cache(maxsize=1)(find_unassigned_regions)


class EditorCanvas(DraftCanvas):
    """The left button operates the tool. The middle button, or the left with Space, pans."""

    tool_changed = Signal()

    def __init__(self, session: Session, editor: Editor) -> None:
        super().__init__(session, editor)
        self.tool = Tool(self)
        self._high_resolution_loader = HighResolutionLoader(session, self)
        self._pressed_pointer: Pointer | None = None
        self._panning = False
        self.setMouseTracking(True)
        editor.opened.connect(self._show_mark)
        editor.changed.connect(self.cancel_gesture)

    @property
    def unassigned_regions(self) -> list[list[Points]]:
        """The paths of each region of the ink that belongs to no figure."""
        target = self.editor.target
        return _find_regions(target.query.ink, self.editor.draft.decomposition) if target else []

    def set_tool(self, tool: Tool) -> None:
        self.cancel_gesture()
        self.tool = tool
        self.setCursor(tool.cursor)
        self.set_layers(tool.layers)
        self.tool_changed.emit()

    def select_at(self, position: QPoint) -> None:
        """Select the figure at the widget `position`, unless a selected shape is there."""
        draft = self.editor.draft
        hit_shapes = self.find_selectable_shapes(self.to_image(QPointF(position)))
        if hit_shapes and draft.selection.isdisjoint(hit_shapes):
            self.editor.set_selection(
                hit_testing.get_figure_selection(draft.decomposition, hit_shapes[0])
            )

    def cancel_gesture(self) -> bool:
        """Cancel the gesture in progress; return whether there was one."""
        was_active = self.tool.reset_state() or self.active_drag is not None
        self._pressed_pointer = self.active_drag = None
        self.preview_draft(self.editor.draft)
        return was_active

    def paint_foreground(self, painter: QPainter) -> None:
        with OverlayPainter(painter) as overlay_painter:
            for paths in self.unassigned_regions if self.layers else ():
                overlay_painter.fill_translucent(paths, UNASSIGNED_COLOUR, 0.55)
                overlay_painter.draw_lines(paths, UNASSIGNED_COLOUR, 1.5, (2, 2), halo=False)
            if self.layers and OverlayLayer.LAYOUT not in self.layers:
                graph = self.layout_graph
                segments = [graph.vertices[list(ends)] for ends in graph.labels]
                overlay_painter.draw_lines(segments, EDGE_PREVIEW_COLOUR, 1, halo=False)
            for shape in self.displayed_draft.shapes.values():
                overlay_painter.fill_translucent(shape.curves, ACCENT_COLOUR, 0.3)
            selected = [
                curve for shape in self.displayed_draft.shapes.values() for curve in shape.curves
            ]
            overlay_painter.draw_lines(selected, ACCENT_COLOUR, 1, halo=False)
            self.tool.paint(overlay_painter)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton or self._panning:
            super().mousePressEvent(event)
        elif self.editor.target:
            self._pressed_pointer = self._create_pointer(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.editor.target:
            self.tool.on_double_click(self._create_pointer(event))
            self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if (pointer := self._pressed_pointer) is None:
            if not self._panning:
                self.tool.on_hover(self.to_image(event.position()))
            return
        pointer.positions.append(self.to_image(event.position()))
        pointer.modifiers = event.modifiers()
        if self.active_drag is None and self._is_drag(event.position(), pointer):
            self.active_drag = pointer
            self.tool.on_drag_start(pointer)
        if self.active_drag:
            self.tool.on_drag_move(pointer)
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if event.button() == Qt.MouseButton.LeftButton and (pointer := self._pressed_pointer):
            handler = self.tool.on_drag_end if self.active_drag else self.tool.on_click
            self._pressed_pointer = self.active_drag = None
            pointer.modifiers = event.modifiers()
            handler(pointer)
            self.preview_draft(self.editor.draft)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            without_control = Modifier.ControlModifier not in event.modifiers()
            event.setAccepted(without_control and event.key() in self.tool.get_key_handlers())
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if key in self.tool.get_key_handlers():
            self.tool.get_key_handlers()[key]()
        elif key in _NUDGE_DIRECTIONS and self.editor.draft.selection:
            step = LARGE_NUDGE_PIXELS if Modifier.ShiftModifier in event.modifiers() else 1
            self.tool.nudge_selection(np.array(_NUDGE_DIRECTIONS[key]) * step * self.pixel_size)
        elif key == Key.Key_Space:
            self._set_panning(True)
        else:
            super().keyPressEvent(event)
        self.update()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Key.Key_Space and not event.isAutoRepeat():
            self._set_panning(False)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._set_panning(False)
        super().focusOutEvent(event)

    def _set_panning(self, panning: bool) -> None:
        self._panning = panning
        self.setCursor(Qt.CursorShape.OpenHandCursor if panning else self.tool.cursor)

    def _create_pointer(self, event: QMouseEvent) -> Pointer:
        return Pointer([self.to_image(event.position())], event.modifiers())

    def _is_drag(self, position: QPointF, pointer: Pointer) -> bool:
        distance = (position - self.to_view(pointer.start)).manhattanLength()
        return distance >= QApplication.startDragDistance() / 2

    def _show_mark(self) -> None:
        target = self.editor.target
        self.empty_text = self.editor.error_message or PLACEHOLDER_TEXT
        self.set_mark(target.picture if target else None)
        self.text_lines = target.query.text_lines if target else ()
        self._high_resolution_loader.schedule_load(target.mark if target else None)
