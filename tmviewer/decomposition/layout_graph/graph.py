"""The layout graph: centroids of shapes, each joined to its nearest neighbours (section 4)."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tmviewer.decomposition.layout_graph.patterns import VertexPair, find_pattern_labels
from tmviewer.decomposition.layout_graph.topology import Topology, compute_topologies
from tmviewer.decomposition.model import Decomposition, Label, Role, Shape
from tmviewer.decomposition.record import CENTRE_DECIMALS
from tmviewer.imaging.curves import compute_diameter
from tmviewer.runtime.arrays import FloatArray, Points

MAX_NEIGHBOURS = 8
# If a mark has more shapes, only the largest are kept.
MAX_VERTICES = 256
# Neighbours within this factor of the n-th distance are kept too, so that noise breaks no tie.
NEIGHBOUR_TIE_RATIO = 1.25
# Two shapes are concentric when their centres are within this fraction of their mean size.
MAX_CONCENTRIC_OFFSET_RATIO = 0.06

# By the angle from the horizontal, with y downwards, in steps of 45°.
DIRECTION_LABELS = (
    Label.EAST_WEST,
    Label.NORTHWEST_SOUTHEAST,
    Label.NORTH_SOUTH,
    Label.NORTHEAST_SOUTHWEST,
)


@dataclass(frozen=True)
class LayoutSettings:
    neighbours: int = 2
    """The paper's n, from 1 to `MAX_NEIGHBOURS`."""
    rotation_invariant: bool = False
    """Whether all four directions count as one. The graph's labels are the same either way."""


@dataclass(frozen=True)
class Edge:
    ends: VertexPair
    label: Label
    topology: Topology
    """The relation of the shape at `ends[0]` to the shape at `ends[1]`."""


@dataclass(frozen=True, eq=False)
class LayoutGraph:
    vertices: Points
    """Centroids, in pixels of the upright original."""
    shapes: tuple[tuple[int, ...], ...]
    """Each vertex's concentric shapes, largest first, as indices in `Decomposition.shapes`."""
    outlines: tuple[Shape, ...]
    """Each vertex's largest shape."""
    sizes: FloatArray
    """The diameter of each outline."""
    labels: dict[VertexPair, Label]
    """The edges without their topology, which is slower to compute."""

    @cached_property
    def edges(self) -> tuple[Edge, ...]:
        relations = compute_topologies(self.outlines, list(self.labels))
        return tuple(map(Edge, self.labels, self.labels.values(), relations, strict=True))

    @cached_property
    def directions(self) -> dict[VertexPair, Label]:
        """The labels, with each pattern label replaced by the edge's direction."""
        return {
            ends: label
            if label in DIRECTION_LABELS
            else compute_direction_label(self.vertices, ends)
            for ends, label in self.labels.items()
        }

    @cached_property
    def vertex_by_shape(self) -> dict[int, int]:
        """The vertex of each shape that has one; frames and words have none."""
        return {shape: vertex for vertex, shapes in enumerate(self.shapes) for shape in shapes}

    def convert_edge(self, edge: Edge, part: LayoutGraph) -> Edge:
        """Return `edge` of `part`, a graph of some of its shapes, with this graph's indices."""
        first, second = (self.vertex_by_shape[part.shapes[end][0]] for end in edge.ends)
        return replace(edge, ends=(first, second))


def build_layout_graph(decomposition: Decomposition, settings: LayoutSettings) -> LayoutGraph:
    """Build the graph of all shapes except frames and words, and apply manual edge edits."""
    roles = [figure.role for figure in decomposition.figures for _ in figure.shapes]
    indices = [index for index, role in enumerate(roles) if role is Role.FIGURE]
    return build_shape_graph(decomposition, indices, settings)


def build_shape_graph(
    decomposition: Decomposition, shape_indices: Iterable[int], settings: LayoutSettings
) -> LayoutGraph:
    """Build the graph of the shapes at `shape_indices`, and apply manual edge edits."""
    shapes = decomposition.shapes
    sizes = {index: compute_diameter(shapes[index].points) for index in shape_indices}
    groups = _group_concentric_shapes(shapes, sizes)
    outlines = tuple(shapes[group[0]] for group in groups)
    vertices = (
        np.array([outline.centre for outline in outlines]).reshape(-1, 2).round(CENTRE_DECIMALS)
    )
    labels = compute_edge_labels(vertices, settings.neighbours)
    diameters = np.array([sizes[group[0]] for group in groups])
    graph = LayoutGraph(vertices, groups, outlines, diameters, labels)
    for edit in decomposition.edge_edits:
        first, second = sorted(graph.vertex_by_shape.get(shape, -1) for shape in edit.ends)
        if edit.label is None:
            labels.pop((first, second), None)
        elif 0 <= first < second:
            labels[first, second] = edit.label
    return graph


def _group_concentric_shapes(
    shapes: tuple[Shape, ...], sizes: dict[int, float]
) -> tuple[tuple[int, ...], ...]:
    largest_first = sorted(sizes, key=lambda index: -sizes[index])[:MAX_VERTICES]
    centres = {index: shapes[index].centre.tolist() for index in largest_first}
    groups: list[list[int]] = []
    for index in largest_first:
        for group in groups:
            max_distance = MAX_CONCENTRIC_OFFSET_RATIO * math.sqrt(sizes[index] * sizes[group[0]])
            if math.dist(centres[index], centres[group[0]]) <= max_distance:
                group.append(index)
                break
        else:
            groups.append([index])
    return tuple(sorted(map(tuple, groups)))


def compute_edge_labels(vertices: Points, neighbour_count: int) -> dict[VertexPair, Label]:
    """Return the labelled edges that the centroids `vertices` determine, before manual edits."""
    if len(vertices) < 2:
        return {}
    distances = np.linalg.norm(vertices[:, None] - vertices, axis=2)
    # Column 0 is each vertex's distance to itself.
    max_distance = np.sort(distances, axis=1)[:, min(neighbour_count, len(vertices) - 1), None]
    is_neighbour = distances <= NEIGHBOUR_TIE_RATIO * max_distance
    labels = {
        (first, second): compute_direction_label(vertices, (first, second))
        for first, second in np.argwhere(is_neighbour | is_neighbour.T).tolist()
        if first < second
    }
    return dict(sorted((labels | find_pattern_labels(vertices, distances, labels)).items()))


def compute_direction_label(vertices: Points, ends: VertexPair) -> Label:
    """Return the direction label of the line between the vertices `ends`."""
    dx, dy = (vertices[ends[1]] - vertices[ends[0]]).tolist()
    return DIRECTION_LABELS[round(math.atan2(dy, dx) / (math.pi / 4)) % len(DIRECTION_LABELS)]
