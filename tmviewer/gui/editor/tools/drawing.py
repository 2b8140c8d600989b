"""The tools that create shapes, and the split tool."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import Qt

from tmviewer.decomposition.edits import splitting, tracing, transforms
from tmviewer.decomposition.fitting.primitives import fit_shape
from tmviewer.decomposition.model import Kind, Shape
from tmviewer.gui.editor.draft_canvas import DraftCanvas, Pointer
from tmviewer.gui.editor.tools.base import ACCENT_COLOUR, Tool
from tmviewer.gui.theme import ERROR_COLOUR
from tmviewer.imaging.curves import close_ring, is_closed, simplify_curve
from tmviewer.rendering.overlay import KIND_NAMES
from tmviewer.rendering.overlay_painter import OverlayPainter
from tmviewer.runtime.arrays import Points

# Maximum deviation of a simplified freehand line from the cursor's path, in screen pixels.
SIMPLIFY_TOLERANCE_PIXELS = 2.5


class _DrawingTool(Tool):
    def __init__(self, canvas: DraftCanvas, kind: Kind) -> None:
        super().__init__(canvas)
        self.kind = kind

    def add_shape(self, shape: Shape) -> None:
        target = self.editor.target
        if target and np.ptp(shape.points, axis=0).max() > self.canvas.hit_tolerance:
            final_shape = target.boundaries.snap_shape(shape) if self.canvas.snapping else shape
            text = f"Draw {KIND_NAMES[final_shape.kind].lower()}"
            self.editor.apply_edit(text, lambda draft: transforms.add_shape(draft, final_shape))


class BoxShapeTool(_DrawingTool):
    """Draws an ellipse, rectangle or triangle in a dragged bounding box."""

    hint = "Drag roughly over the shape. Shift keeps it even; Ctrl draws from the centre."

    def on_drag_end(self, pointer: Pointer) -> None:
        shape = self._create_shape(pointer)
        if np.ptp(shape.points, axis=0).min() > self.canvas.pixel_size:
            self.add_shape(shape)

    def paint(self, painter: OverlayPainter) -> None:
        if pointer := self.canvas.active_drag:
            painter.draw_lines(self._create_shape(pointer).curves, ACCENT_COLOUR)

    def _create_shape(self, pointer: Pointer) -> Shape:
        extent = pointer.point - pointer.start
        if pointer.shift:
            height = np.sqrt(0.75) if self.kind is Kind.TRIANGLE else 1
            extent = np.copysign(np.abs(extent).max() * np.array([1, height]), extent)
        return transforms.create_shape_in_box(
            self.kind, pointer.start - extent * pointer.control, pointer.start + extent
        )


class PathTool(_DrawingTool):
    """Draws a polygon or polyline from clicked vertices or a freehand stroke."""

    hint = (
        "Click each corner and end with Enter, a double click or the first corner;"
        " or draw freehand."
    )

    _corners: tuple[Points, ...] = ()
    _cursor_position: Points | None = None

    def on_hover(self, point: Points) -> None:
        self._cursor_position = point
        self.canvas.update()

    def on_click(self, pointer: Pointer) -> None:
        if len(self._corners) > 2 and self._is_near(pointer.point, self._corners[0]):
            self._commit_path(close_ring(np.array(self._corners)))
        elif not (self._corners and self._is_near(pointer.point, self._corners[-1])):
            self._corners += (pointer.point,)

    def on_double_click(self, pointer: Pointer) -> None:
        self._finish_if_valid()

    def on_drag_end(self, pointer: Pointer) -> None:
        stroke = simplify_curve(pointer.stroke, SIMPLIFY_TOLERANCE_PIXELS * self.canvas.pixel_size)
        is_click = np.ptp(stroke, axis=0).max() <= 2 * self.canvas.hit_tolerance
        if is_click:
            self.on_click(pointer)
        elif self._corners or (len(stroke) < 3 and self.kind is not Kind.POLYLINES):
            self._corners += tuple(stroke)
        elif self.kind is not Kind.POLYLINES:
            self.add_shape(fit_shape(self.kind, stroke))
        else:
            is_loop = len(stroke) > 3 and self._is_near(stroke[0], stroke[-1], 3)
            self._commit_path(close_ring(stroke[:-1]) if is_loop else stroke)

    def get_key_handlers(self) -> dict[int, Callable[[], object]]:
        key = Qt.Key
        handlers = {
            key.Key_Return: self._finish_if_valid,
            key.Key_Enter: self._finish_if_valid,
            key.Key_Backspace: self.delete_selection,
        }
        return dict(handlers.items()) if self._corners else {}

    def delete_selection(self) -> None:
        if self._corners:
            self._corners = self._corners[:-1]
        else:
            super().delete_selection()

    def reset_state(self) -> bool:
        corners, self._corners = self._corners, ()
        return bool(corners)

    def paint(self, painter: OverlayPainter) -> None:
        pointer = self.canvas.active_drag
        preview_points = (
            pointer.positions
            if pointer
            else []
            if self._cursor_position is None
            else [self._cursor_position]
        )
        if self._corners or pointer:
            painter.draw_lines([np.array([*self._corners, *preview_points])], ACCENT_COLOUR)
        for corner in self._corners:
            painter.draw_dot(corner, ACCENT_COLOUR)

    def _finish_if_valid(self) -> None:
        if len(self._corners) >= (2 if self.kind is Kind.POLYLINES else 3):
            self._commit_path(np.array(self._corners))

    def _commit_path(self, path: Points) -> None:
        self._corners = ()
        if self.kind is Kind.POLYLINES:
            self.add_shape(Shape(self.kind, (path,)))
        else:
            self.add_shape(transforms.create_polygon(path[:-1] if is_closed(path) else path))

    def _is_near(self, first: Points, second: Points, tolerance_factor: float = 1) -> bool:
        return bool(np.linalg.norm(first - second) <= tolerance_factor * self.canvas.hit_tolerance)


class FillTool(Tool):
    hint = "Click inside an area of one colour to make a shape of it."

    def on_click(self, pointer: Pointer) -> None:
        if target := self.editor.target:
            ink, point = target.query.ink, pointer.start
            self.editor.apply_edit(
                "Shape from area",
                lambda draft: transforms.add_shape(draft, tracing.trace_region_at(ink, point)),
            )

    def on_drag_end(self, pointer: Pointer) -> None:
        self.on_click(pointer)


class SplitTool(Tool):
    hint = "Draw a stroke right across a figure, or a loop round a part of it."

    def on_drag_end(self, pointer: Pointer) -> None:
        stroke = simplify_curve(pointer.stroke, self.canvas.pixel_size)
        before = self.editor.draft
        excluded = self.editor.protected_shapes
        self.editor.apply_edit(
            "Split", lambda draft: splitting.split_along(draft, stroke, excluded)
        )
        # The usual next step is to set a piece's role.
        if self.editor.draft is not before:
            self.canvas.tool_requested.emit("select")

    def paint(self, painter: OverlayPainter) -> None:
        if pointer := self.canvas.active_drag:
            painter.draw_lines([pointer.stroke], ERROR_COLOUR, 2, (3, 2))
