"""The tool that edits individual vertices."""

from functools import partial

from PySide6.QtCore import Qt

from tmviewer.decomposition.edits import vertices
from tmviewer.decomposition.edits.draft import Draft
from tmviewer.decomposition.edits.vertices import Vertex
from tmviewer.gui.editor.draft_canvas import Pointer
from tmviewer.gui.editor.tools.base import ACCENT_COLOUR, Tool
from tmviewer.gui.theme import ERROR_COLOUR
from tmviewer.rendering.overlay_painter import OverlayPainter
from tmviewer.runtime.arrays import Points

# Thousands of handles would obscure a drawing, so only this many nearest the cursor are painted.
MAX_VERTEX_HANDLES = 250


class VertexTool(Tool):
    hint = "Drag a corner, or drag a side to add one. Delete removes the corner that was clicked."
    cursor = Qt.CursorShape.ArrowCursor

    _vertex: Vertex | None = None
    _inserting = False
    _cursor_position: Points | None = None

    def on_hover(self, point: Points) -> None:
        self._cursor_position = point
        self.canvas.update()

    def on_click(self, pointer: Pointer) -> None:
        draft, tolerance = self.editor.draft, self.canvas.hit_tolerance
        vertex = vertices.find_vertex_at(draft, pointer.point, tolerance)
        if vertex is None:
            hit_shapes = self.canvas.find_selectable_shapes(pointer.point)
            self.editor.set_selection(frozenset(hit_shapes[:1]))
        self._vertex = vertex

    def on_double_click(self, pointer: Pointer) -> None:
        side = vertices.find_side_at(self.editor.draft, pointer.point, self.canvas.hit_tolerance)
        if side and self._vertex is None:
            self._vertex, self._inserting = side, True
            self.on_drag_end(pointer)

    def on_drag_start(self, pointer: Pointer) -> None:
        draft, tolerance = self.editor.draft, self.canvas.hit_tolerance
        if not draft.selection:
            hit_shapes = self.canvas.find_selectable_shapes(pointer.start)
            draft = draft.with_selection(frozenset(hit_shapes[:1]))
        corner = vertices.find_vertex_at(draft, pointer.start, tolerance)
        self._vertex = corner or vertices.find_side_at(draft, pointer.start, tolerance)
        self._inserting = corner is None

    def on_drag_move(self, pointer: Pointer) -> None:
        if self._vertex:
            self.canvas.preview_draft(
                self._apply_vertex_edit(self._vertex, pointer.point, self.editor.draft)
            )

    def on_drag_end(self, pointer: Pointer) -> None:
        if vertex := self._vertex:
            text = "Add corner" if self._inserting else "Move corner"
            self.editor.apply_edit(text, partial(self._apply_vertex_edit, vertex, pointer.point))
            self._vertex = vertex

    def reset_state(self) -> bool:
        vertex, self._vertex = self._vertex, None
        return vertex is not None

    def nudge_selection(self, offset: Points) -> None:
        if (vertex := self._vertex) is None:
            super().nudge_selection(offset)
            return
        destination = vertices.get_vertex_position(self.editor.draft, vertex) + offset
        self.editor.apply_edit(
            "Nudge", lambda draft: vertices.move_vertex(draft, vertex, destination), mergeable=True
        )
        self._vertex = vertex

    def delete_selection(self) -> None:
        if (vertex := self._vertex) is None:
            super().delete_selection()
        else:
            self.editor.apply_edit(
                "Delete corner", lambda draft: vertices.remove_vertex(draft, vertex)
            )

    def paint(self, painter: OverlayPainter) -> None:
        draft = self.canvas.displayed_draft
        corners = [
            corner for *_, path in vertices.iter_path_corners(draft) for corner in path.tolist()
        ]
        if self._cursor_position is not None and len(corners) > MAX_VERTEX_HANDLES:
            x, y = self._cursor_position
            corners.sort(key=lambda corner: (corner[0] - x) ** 2 + (corner[1] - y) ** 2)
        for corner in corners[:MAX_VERTEX_HANDLES]:
            painter.draw_dot(corner, ACCENT_COLOUR, 3.5)
        if self._vertex:
            painter.draw_dot(vertices.get_vertex_position(draft, self._vertex), ERROR_COLOUR, 5)

    def _apply_vertex_edit(self, vertex: Vertex, point: Points, draft: Draft) -> Draft:
        operation = vertices.insert_vertex if self._inserting else vertices.move_vertex
        return operation(draft.with_selection(draft.selection | {vertex.shape}), vertex, point)
