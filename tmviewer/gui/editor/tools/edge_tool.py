"""The tool that adds, removes and relabels edges of the layout graph."""

from collections.abc import Callable
from functools import partial

import numpy as np
import shapely
from PySide6.QtCore import Qt

from tmviewer.decomposition.edits import edges, hit_testing
from tmviewer.decomposition.layout_graph.graph import compute_direction_label
from tmviewer.decomposition.layout_graph.patterns import VertexPair
from tmviewer.decomposition.model import Label
from tmviewer.gui.editor.draft_canvas import Pointer
from tmviewer.gui.editor.tools.base import ACCENT_COLOUR, Tool, get_next_candidate
from tmviewer.rendering.overlay import ALL_LAYERS, LAYOUT_COLOUR
from tmviewer.rendering.overlay_painter import OverlayPainter
from tmviewer.runtime.arrays import Points


class EdgeTool(Tool):
    hint = "Drag from shape to shape to add an edge. Click an edge; 1 to 7 relabel, Delete removes."
    layers = ALL_LAYERS

    edge: VertexPair | None = None
    """The selected edge."""
    _source_vertex: int | None = None

    def relabel_edge(self, label: Label) -> None:
        self._set_edge("Relabel edge", self.edge, label)

    def on_click(self, pointer: Pointer) -> None:
        """Select an edge. Repeated clicks cycle through overlapping edges, shortest first."""
        graph, click_point = self.canvas.layout_graph, shapely.Point(pointer.point)
        lines = {ends: shapely.LineString(graph.vertices[list(ends)]) for ends in graph.labels}
        nearby_edges = [
            ends
            for ends, line in lines.items()
            if line.distance(click_point) <= self.canvas.hit_tolerance
        ]
        nearby_edges.sort(key=lambda ends: lines[ends].length)
        selected_edge = get_next_candidate(nearby_edges, self.edge) if nearby_edges else None
        self.editor.set_selection(frozenset())
        self._select_edge(selected_edge)

    def on_drag_start(self, pointer: Pointer) -> None:
        self._source_vertex = self._find_vertex_at(pointer.start)

    def on_drag_end(self, pointer: Pointer) -> None:
        source, target = self._source_vertex, self._find_vertex_at(pointer.point)
        if source is None or target is None or source == target:
            self.editor.edit_rejected.emit("An edge joins two dots. Frames and words have none.")
            return
        graph, ends = self.canvas.layout_graph, (min(source, target), max(source, target))
        if ends in graph.labels:
            self._select_edge(ends)
        else:
            self._set_edge("Add edge", ends, compute_direction_label(graph.vertices, ends))

    def delete_selection(self) -> None:
        self._set_edge("Remove edge", self.edge, None)

    def get_key_handlers(self) -> dict[int, Callable[[], object]]:
        labels_by_key = enumerate(Label if self.edge else [], Qt.Key.Key_1)
        return {key: partial(self.relabel_edge, label) for key, label in labels_by_key}

    def reset_state(self) -> bool:
        edge = self.edge
        self._select_edge(None)
        return edge is not None

    def paint(self, painter: OverlayPainter) -> None:
        graph, pointer = self.canvas.layout_graph, self.canvas.active_drag
        for edit in self.editor.draft.decomposition.edge_edits:
            ends = [graph.vertex_by_shape[end] for end in edit.ends if end in graph.vertex_by_shape]
            if edit.label is None and len(ends) == 2:
                painter.draw_lines([graph.vertices[ends]], LAYOUT_COLOUR, 1, (1, 6), halo=False)
        if self.edge:
            segment = graph.vertices[list(self.edge)]
            painter.draw_lines([segment], ACCENT_COLOUR, 4)
            painter.draw_caption(segment.mean(axis=0), graph.labels[self.edge], ACCENT_COLOUR)
        if pointer and self._source_vertex is not None:
            painter.draw_lines(
                [np.array([graph.vertices[self._source_vertex], pointer.point])], ACCENT_COLOUR
            )
        for vertex in graph.vertices:
            painter.draw_dot(vertex, LAYOUT_COLOUR, 6)

    def _select_edge(self, edge: VertexPair | None) -> None:
        self.edge = edge
        self.canvas.edge_selected.emit(self.canvas.layout_graph.labels[edge] if edge else None)

    def _set_edge(self, text: str, ends: VertexPair | None, label: Label | None) -> None:
        if ends:
            first, second = (self.canvas.layout_graph.shapes[end] for end in ends)
            self.editor.apply_edit(text, lambda draft: edges.set_edge(draft, first, second, label))
            self._select_edge(ends if ends in self.canvas.layout_graph.labels else None)

    def _find_vertex_at(self, point: Points) -> int | None:
        graph, tolerance = self.canvas.layout_graph, self.canvas.hit_tolerance
        distances = np.linalg.norm(graph.vertices - point, axis=1)
        if len(distances) and distances.min() <= 2 * tolerance:
            return int(distances.argmin())
        hit_shapes = hit_testing.find_shapes_at(self.editor.draft.decomposition, point, tolerance)
        return next(
            (
                graph.vertex_by_shape[shape]
                for shape in hit_shapes
                if shape in graph.vertex_by_shape
            ),
            None,
        )
