"""The record of a whole mark: one line of `describe --json` or of a corrections file."""

import re
from dataclasses import dataclass, replace

import numpy as np

from tmviewer.decomposition.layout_graph.graph import (
    MAX_NEIGHBOURS,
    MAX_VERTICES,
    LayoutSettings,
    build_layout_graph,
    compute_direction_label,
    compute_edge_labels,
)
from tmviewer.decomposition.layout_graph.patterns import VertexPair
from tmviewer.decomposition.model import Decomposition, EdgeEdit, Label
from tmviewer.decomposition.record import (
    POSITION_TOLERANCE_PX,
    Record,
    from_record,
    read_choice,
    read_count,
    read_index_pair,
    read_objects,
    read_points,
    to_record,
)
from tmviewer.runtime.arrays import Points
from tmviewer.runtime.errors import UserError


@dataclass(frozen=True)
class MarkRecord:
    path: str
    """Empty if the record has no path."""
    sha256: str
    decomposition: Decomposition


def build_mark_record(
    path: str, sha256: str, decomposition: Decomposition, settings: LayoutSettings
) -> Record:
    graph = build_layout_graph(decomposition, settings)
    edges = [
        {"ends": list(edge.ends), "label": edge.label.value, "topology": edge.topology.value}
        for edge in graph.edges
    ]
    layout = {
        "neighbours": settings.neighbours,
        "vertices": graph.vertices.tolist(),
        "edges": edges,
    }
    return {"path": path, "sha256": sha256, **to_record(decomposition), "layout": layout}


def read_mark_record(record: object) -> MarkRecord:
    """Validate a parsed `record`, which may be user-edited. Raise `UserError` if it is invalid."""
    if not isinstance(record, dict):
        raise UserError("a record must be a JSON object")
    sha256 = str(record.get("sha256")).strip().lower()
    if not re.fullmatch("[0-9a-f]{64}", sha256):
        raise UserError('"sha256" must be the 64 hexadecimal digits that identify the image')
    decomposition = from_record(record)
    if record.get("layout"):
        try:
            decomposition = _apply_edge_changes(decomposition, record["layout"])
        except UserError as error:
            raise UserError(f"layout: {error}") from error
    return MarkRecord(str(record.get("path") or ""), sha256, decomposition)


def _apply_edge_changes(decomposition: Decomposition, layout: Record) -> Decomposition:
    """Convert the edges added, removed or relabelled in `layout` into manual edge edits.

    The edges are compared with those computed from the vertices of `layout`, not from the figures,
    so an unmodified layout produces no edits even if the figures changed.
    """
    if not isinstance(layout, dict):
        raise UserError("it must be an object")
    vertices = read_points(layout.get("vertices", []), "vertices")
    neighbours = read_count(layout, "neighbours", LayoutSettings().neighbours)
    if len(vertices) > MAX_VERTICES or neighbours > MAX_NEIGHBOURS:
        raise UserError(f"it may have {MAX_VERTICES} vertices and {MAX_NEIGHBOURS} neighbours")
    graph = build_layout_graph(decomposition, LayoutSettings(neighbours))
    if "edges" not in layout or not len(graph.vertices):
        return decomposition
    recorded_labels, default_labels = (
        _read_edges(layout, vertices),
        compute_edge_labels(vertices, neighbours),
    )
    distances = np.linalg.norm(vertices[:, None] - graph.vertices, axis=2)
    present = np.flatnonzero(distances.min(axis=1) <= POSITION_TOLERANCE_PX).tolist()
    to_graph_vertex = {vertex: int(distances[vertex].argmin()) for vertex in present}
    to_record_vertex = {graph_vertex: vertex for vertex, graph_vertex in to_graph_vertex.items()}

    edits, edited = [], set()
    for edit in decomposition.edge_edits:
        first, second = sorted(
            to_record_vertex.get(graph.vertex_by_shape.get(end, -1), -1) for end in edit.ends
        )
        if not 0 <= first < second or recorded_labels.get((first, second)) == edit.label:
            edits.append(edit)
            edited.add((first, second))
    for ends in sorted((recorded_labels.keys() | default_labels.keys()) - edited):
        if recorded_labels.get(ends) != default_labels.get(ends) and all(
            end in to_graph_vertex for end in ends
        ):
            first, second = sorted(graph.shapes[to_graph_vertex[end]][0] for end in ends)
            if first != second:
                edits.append(EdgeEdit((first, second), recorded_labels.get(ends)))
    return replace(decomposition, edge_edits=tuple(edits))


def _read_edges(layout: Record, vertices: Points) -> dict[VertexPair, Label]:
    labels: dict[VertexPair, Label] = {}
    for edge in read_objects(layout, "edges"):
        first, second = sorted(read_index_pair(edge, "ends"))
        if not first < second < len(vertices):
            raise UserError(f'"ends" {edge["ends"]} are not two of its {len(vertices)} vertices')
        label = edge.get("label") or compute_direction_label(vertices, (first, second))
        label = read_choice(Label, "label", label)
        if labels.setdefault((first, second), label) != label:
            raise UserError(f"the edge {edge['ends']} has two labels")
    return labels
