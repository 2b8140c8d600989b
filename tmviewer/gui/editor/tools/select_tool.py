"""The tool that selects, moves, resizes and rotates."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import Qt

from tmviewer.decomposition.edits import hit_testing, transforms
from tmviewer.decomposition.edits.draft import Draft, Selection
from tmviewer.gui.editor.draft_canvas import Pointer
from tmviewer.gui.editor.tools.base import ACCENT_COLOUR, Tool, get_next_candidate
from tmviewer.imaging.curves import close_ring
from tmviewer.rendering.overlay_painter import OverlayPainter
from tmviewer.runtime.arrays import FloatArray, Points

Cursor = Qt.CursorShape
# In screen pixels: the rotation handle's distance from the box, and the minimum box size.
ROTATION_HANDLE_OFFSET = 22
MIN_BOX_SIZE = 20
ROTATION_HANDLE = len(transforms.HANDLE_POSITIONS)
ROTATION_STEP_RADIANS = np.radians(15)
_RESIZE_CURSORS = (
    Cursor.SizeHorCursor,
    Cursor.SizeFDiagCursor,
    Cursor.SizeVerCursor,
    Cursor.SizeBDiagCursor,
)


class SelectTool(Tool):
    hint = (
        "Click a figure, and again for the one under it. Shift adds; Ctrl takes one shape;"
        " drag a band round several."
    )
    cursor = Cursor.ArrowCursor

    _hovered: Selection = frozenset()
    _drag_transform: tuple[str, Callable[[Pointer], FloatArray]] | None = None
    _dragged_shapes: Selection = frozenset()

    def on_hover(self, point: Points) -> None:
        handle = self._find_handle_at(point)
        hovered = self._find_candidates(point, single=False)[0] if handle is None else frozenset()
        self.canvas.setCursor(self._get_cursor(handle, hovered))
        if hovered != self._hovered:
            self._hovered = hovered
            self.canvas.update()

    def on_click(self, pointer: Pointer) -> None:
        selection = self.editor.draft.selection
        candidates = self._find_candidates(pointer.point, single=pointer.control)
        if pointer.shift:
            first = candidates[0]
            self.editor.set_selection(
                selection - first if first <= selection else selection | first
            )
        else:
            self.editor.set_selection(get_next_candidate(candidates, selection))

    def on_double_click(self, pointer: Pointer) -> None:
        if self.editor.draft.selection and not pointer.shift:
            self.canvas.tool_requested.emit("vertices")

    def on_drag_start(self, pointer: Pointer) -> None:
        draft, start = self.editor.draft, pointer.start
        self._hovered, self._dragged_shapes, self._drag_transform = (
            frozenset(),
            draft.selection,
            None,
        )
        handle = self._find_handle_at(start)
        if handle == ROTATION_HANDLE:
            centre = self._get_selection_box(draft).mean(axis=0)
            self._drag_transform = (
                "Rotate",
                lambda current: transforms.create_rotation(
                    centre, start, current.point, ROTATION_STEP_RADIANS * current.shift
                ),
            )
        elif handle is not None:
            box = self._get_selection_box(draft)
            grab_offset = transforms.compute_handle_positions(box)[handle] - start
            self._drag_transform = (
                "Resize",
                lambda current: transforms.create_resize_matrix(
                    box,
                    handle,
                    current.point + grab_offset,
                    keep_aspect_ratio=current.shift,
                    centred=current.control,
                ),
            )
        elif not pointer.shift and (moved := self._find_draggable_shapes(pointer)):
            self._dragged_shapes, self._drag_transform = moved, ("Move", _compute_translation)

    def on_drag_move(self, pointer: Pointer) -> None:
        self.canvas.preview_draft(self._compute_dragged_draft(pointer))

    def on_drag_end(self, pointer: Pointer) -> None:
        dragged = self._compute_dragged_draft(pointer)
        self.editor.apply_edit(
            self._drag_transform[0] if self._drag_transform else "", lambda _: dragged
        )

    def reset_state(self) -> bool:
        self._hovered = frozenset()
        return False

    def paint(self, painter: OverlayPainter) -> None:
        draft, pointer = self.canvas.displayed_draft, self.canvas.active_drag
        for shape in draft.with_selection(self._hovered - draft.selection).shapes.values():
            painter.fill_translucent(shape.curves, ACCENT_COLOUR, 0.18)
        if pointer and not self._drag_transform:
            rubber_band = [close_ring(transforms.create_box(pointer.start, pointer.point))]
            painter.fill_translucent(rubber_band, ACCENT_COLOUR, 0.08)
            painter.draw_lines(rubber_band, ACCENT_COLOUR, 1, (4, 4))
        elif draft.selection:
            handle_points = self.get_handles()
            painter.draw_lines(
                [
                    close_ring(handle_points[:ROTATION_HANDLE:2]),
                    handle_points[[1, ROTATION_HANDLE]],
                ],
                ACCENT_COLOUR,
                1,
            )
            for handle_point in handle_points:
                painter.draw_dot(handle_point, ACCENT_COLOUR, 4.5)

    def _compute_dragged_draft(self, pointer: Pointer) -> Draft:
        draft = self.editor.draft
        if self._drag_transform:
            return transforms.transform_selection(
                draft.with_selection(self._dragged_shapes), self._drag_transform[1](pointer)
            )
        enclosed = hit_testing.find_shapes_in_box(draft.decomposition, pointer.start, pointer.point)
        enclosed -= self.editor.protected_shapes
        return draft.with_selection(enclosed | draft.selection if pointer.shift else enclosed)

    def _find_candidates(self, point: Points, *, single: bool) -> list[Selection]:
        """Return the figures (shapes if `single`) at `point`, or one empty selection if none."""
        decomposition = self.editor.draft.decomposition
        hit_shapes = self.canvas.find_selectable_shapes(point)
        candidates = [
            frozenset([i]) if single else hit_testing.get_figure_selection(decomposition, i)
            for i in hit_shapes
        ]
        return list(dict.fromkeys(candidates)) or [frozenset()]

    def _find_draggable_shapes(self, pointer: Pointer) -> Selection:
        draft, start, tolerance = self.editor.draft, pointer.start, self.canvas.hit_tolerance
        hit_shapes = self.canvas.find_selectable_shapes(start)
        if draft.selection.intersection(hit_shapes):
            return draft.selection
        if hit_shapes and hit_testing.is_draggable_at(
            draft.decomposition, hit_shapes[0], start, tolerance
        ):
            return self._find_candidates(start, single=pointer.control)[0]
        return frozenset()

    def _get_selection_box(self, draft: Draft) -> Points:
        return transforms.compute_selection_box(
            list(draft.shapes.values()), MIN_BOX_SIZE * self.canvas.pixel_size
        )

    def get_handles(self) -> Points:
        """Return the positions of the eight resize handles, then of the rotation handle."""
        handle_points = transforms.compute_handle_positions(
            self._get_selection_box(self.canvas.displayed_draft)
        )
        outward_direction = (handle_points[1] - handle_points[5]) / np.linalg.norm(
            handle_points[1] - handle_points[5]
        )
        return np.vstack(
            [
                handle_points,
                handle_points[1]
                + outward_direction * ROTATION_HANDLE_OFFSET * self.canvas.pixel_size,
            ]
        )

    def _find_handle_at(self, point: Points) -> int | None:
        if not self.editor.draft.selection:
            return None
        distances = np.linalg.norm(self.get_handles() - point, axis=1)
        return int(distances.argmin()) if distances.min() <= self.canvas.hit_tolerance else None

    def _get_cursor(self, handle: int | None, hovered: Selection) -> Cursor:
        if handle is None:
            return Cursor.SizeAllCursor if hovered & self.editor.draft.selection else self.cursor
        if handle == ROTATION_HANDLE:
            return Cursor.OpenHandCursor
        handle_points = self.get_handles()
        x, y = handle_points[handle] - handle_points[:ROTATION_HANDLE].mean(axis=0)
        return _RESIZE_CURSORS[round(np.arctan2(y, x) / (np.pi / 4)) % 4]


def _compute_translation(pointer: Pointer) -> FloatArray:
    offset = pointer.point - pointer.start
    if pointer.shift:
        offset[np.abs(offset).argmin()] = 0
    return transforms.create_translation(offset)
