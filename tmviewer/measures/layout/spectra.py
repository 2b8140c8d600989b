"""Signatures: the sorted Laplacian eigenvalues of a graph and of its subgraphs (section 5)."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tmviewer.decomposition.layout_graph.graph import DIRECTION_LABELS, LayoutGraph, LayoutSettings
from tmviewer.decomposition.layout_graph.patterns import MIN_ISOLATION_RATIO, VertexPair
from tmviewer.decomposition.layout_graph.topology import Topology, compute_topologies
from tmviewer.decomposition.model import Label
from tmviewer.runtime.arrays import FloatArray

# The Laplacian's weight for each label. Diagonal weights lie between the horizontal and vertical
# ones, which minimises the change in a spectrum when an edge crosses into the next direction.
EDGE_WEIGHTS = {
    Label.EAST_WEST: 1.0,
    Label.NORTHEAST_SOUTHWEST: 1.6,
    Label.NORTHWEST_SOUTHEAST: 2.0,
    Label.NORTH_SOUTH: 2.7,
    Label.SQUARE: 3.5,
    Label.TRIANGLE: 4.2,
    Label.CIRCLE: 5.0,
}
INVARIANT_EDGE_WEIGHTS = EDGE_WEIGHTS | dict.fromkeys(DIRECTION_LABELS, 2.0)

# Enumerating every subgraph is exponential, so only connected ones up to this size are used.
MAX_SUBGRAPH_SIZE = 5
# Subgraphs of large, nearby shapes have priority.
MAX_SUBGRAPHS_PER_SIZE = 64
# The most frequent distinct signatures are kept.
MAX_SIGNATURES_PER_SIZE = 16
# The whole graph's vote. The subgraphs of k vertices share a vote of k.
WHOLE_GRAPH_VOTE = 5.0
# A mark's topology is sampled from this many edges between its largest shapes.
MAX_TOPOLOGY_EDGES = 12

# A signature is a row of bytes: its size, its eigenvalues in descending order, and its weight.
SIGNATURE_BYTES = 8
EIGENVALUE_COUNT = SIGNATURE_BYTES - 2
STEPS_PER_UNIT = 8
# Added to a whole graph's size, so that it is compared only with other whole graphs.
WHOLE_GRAPH_OFFSET = 16

SignatureRows = NDArray[np.uint8]

# Direction-independent groups of relations, from touching to contained.
_TOPOLOGY_GROUPS = (
    {Topology.MEET},
    {Topology.OVERLAP},
    {Topology.COVERS, Topology.COVERED_BY, Topology.EQUAL},
    {Topology.CONTAINS, Topology.INSIDE},
)


@dataclass(frozen=True, eq=False)
class Signatures:
    """The indexed representation of a layout."""

    rows: SignatureRows
    """(k, SIGNATURE_BYTES): the layout features, then the signatures in ascending order.

    Empty if the mark has no layout.
    """

    def __bool__(self) -> bool:
        return len(self.rows) > 0

    def to_bytes(self) -> bytes:
        return self.rows.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> Signatures:
        return cls(np.frombuffer(data, np.uint8).reshape(-1, SIGNATURE_BYTES).copy())


def compute_laplacian_spectrum(adjacency: FloatArray) -> FloatArray:
    """Return the ascending eigenvalues of L = D − A for each (..., n, n) `adjacency` matrix."""
    degrees = adjacency.sum(axis=-1)[..., None] * np.eye(adjacency.shape[-1])
    return np.linalg.eigvalsh(degrees - adjacency)


def compute_signatures(graph: LayoutGraph, settings: LayoutSettings) -> Signatures:
    order = len(graph.vertices)
    if order < 2:
        return Signatures(np.empty((0, SIGNATURE_BYTES), np.uint8))
    weights = INVARIANT_EDGE_WEIGHTS if settings.rotation_invariant else EDGE_WEIGHTS
    # A square label depends on isolation, whereas direction labels are independent of context.
    # Subgraphs are therefore enumerated twice: by direction, and along pattern edges.
    patterns = _select_pattern_edges(graph)
    counts_by_size: list[Counter[bytes]] = [Counter() for _ in range(MAX_SUBGRAPH_SIZE + 1)]
    for labels in (_remove_transitive_edges(graph), patterns):
        adjacency = _build_adjacency(order, labels, weights)
        for members in _iter_connected_subgraphs(graph, labels):
            spectra = compute_laplacian_spectrum(adjacency[members[:, :, None], members[:, None]])
            counts_by_size[members.shape[1]].update(map(bytes, _quantize_spectra(spectra)))
    whole = compute_laplacian_spectrum(
        _build_adjacency(order, graph.directions | patterns, weights)
    )
    votes = {
        bytes([min(WHOLE_GRAPH_OFFSET + order, 255)])
        + bytes(_quantize_spectra(whole[None])[0]): WHOLE_GRAPH_VOTE
    }
    for size, counts in enumerate(counts_by_size):
        frequent = counts.most_common(MAX_SIGNATURES_PER_SIZE)
        total = sum(count for _, count in frequent)
        votes |= {bytes([size]) + key: size * count / total for key, count in frequent}
    scale = 255 / max(votes.values())
    rows = sorted(key + bytes([math.ceil(vote * scale - 1e-6)]) for key, vote in votes.items())
    return Signatures.from_bytes(_compute_layout_features(graph) + b"".join(rows))


def _build_adjacency(
    order: int, labels: dict[VertexPair, Label], weights: dict[Label, float]
) -> FloatArray:
    adjacency = np.zeros((order, order))
    for (first, second), label in labels.items():
        adjacency[first, second] = adjacency[second, first] = weights[label]
    return adjacency


def _select_pattern_edges(graph: LayoutGraph) -> dict[VertexPair, Label]:
    """Return the pattern edges, except triangles in a mesh, where noise decides which are
    equilateral.
    """
    positions = graph.vertices.tolist()
    lengths: list[list[float]] = [[] for _ in positions]
    for first, second in graph.labels:
        for end in first, second:
            lengths[end].append(math.dist(positions[first], positions[second]))
    is_in_mesh = [
        len(edge_lengths) > 2 and sorted(edge_lengths)[2] < MIN_ISOLATION_RATIO * min(edge_lengths)
        for edge_lengths in lengths
    ]
    has_mesh = any(
        is_in_mesh[end]
        for ends, label in graph.labels.items()
        if label is Label.TRIANGLE
        for end in ends
    )
    return {
        ends: label
        for ends, label in graph.labels.items()
        if label not in DIRECTION_LABELS and not (has_mesh and label is Label.TRIANGLE)
    }


def _remove_transitive_edges(graph: LayoutGraph) -> dict[VertexPair, Label]:
    """Drop edges that skip a collinear vertex; they occur only at the ends of a row."""
    labels = graph.directions
    neighbours_by_label: dict[tuple[int, Label], set[int]] = {}
    for (first, second), label in labels.items():
        neighbours_by_label.setdefault((first, label), set()).add(second)
        neighbours_by_label.setdefault((second, label), set()).add(first)
    positions = graph.vertices.tolist()
    return {
        (first, second): label
        for (first, second), label in labels.items()
        if not any(
            max(
                math.dist(positions[first], positions[between]),
                math.dist(positions[between], positions[second]),
            )
            < math.dist(positions[first], positions[second])
            for between in neighbours_by_label[first, label] & neighbours_by_label[second, label]
        )
    }


def _iter_connected_subgraphs(
    graph: LayoutGraph, labels: dict[VertexPair, Label]
) -> Iterator[NDArray[np.intp]]:
    """Yield the subgraphs' vertices as one (count, size) array for each size from 2."""
    neighbours: dict[int, set[int]] = {}
    for first, second in labels:
        neighbours.setdefault(first, set()).add(second)
        neighbours.setdefault(second, set()).add(first)
    level = {frozenset([vertex]) for vertex in neighbours}
    for _ in range(MAX_SUBGRAPH_SIZE - 1):
        level = {
            members | {added}
            for members in level
            for vertex in members
            for added in neighbours[vertex] - members
        }
        if not level:
            return
        subgraphs = np.array(list(map(list, level)))
        # Prefer large, nearby shapes, so that similar marks select corresponding subgraphs.
        spread = graph.vertices[subgraphs].var(axis=1).sum(axis=1)
        size_weight = graph.sizes[subgraphs].mean(axis=1) ** 4
        subgraphs = subgraphs[np.argsort(-size_weight / (spread + 1e-9))[:MAX_SUBGRAPHS_PER_SIZE]]
        level = set(map(frozenset, subgraphs.tolist()))
        yield subgraphs


def _quantize_spectra(spectra: FloatArray) -> SignatureRows:
    """Quantise each spectrum in descending order, without its first zero; subsample long ones."""
    descending = spectra[:, :0:-1]
    if descending.shape[1] > EIGENVALUE_COUNT:
        sample = np.linspace(0, descending.shape[1] - 1, EIGENVALUE_COUNT).round().astype(int)
        descending = descending[:, sample]
    rows = np.zeros((len(spectra), EIGENVALUE_COUNT), np.uint8)
    # The offset avoids 0.5, where rounding errors would separate equal spectra.
    rows[:, : descending.shape[1]] = np.minimum(descending * STEPS_PER_UNIT + 0.49, 255)
    return rows


def _compute_layout_features(graph: LayoutGraph) -> bytes:
    """Return features that order similar layouts: four topology fractions and four proportions."""
    sizes = graph.sizes + 1e-9
    edges = sorted(graph.labels, key=lambda ends: -sizes[ends[0]] * sizes[ends[1]])
    relations = compute_topologies(graph.outlines, edges[:MAX_TOPOLOGY_EDGES])
    fractions = [
        sum(relation in group for relation in relations) / (len(relations) or 1)
        for group in _TOPOLOGY_GROUPS
    ]
    distances = np.linalg.norm(graph.vertices[:, None] - graph.vertices, axis=2)
    gaps = np.sort(distances, axis=1)[:, 1] + 1e-9
    minor_axis, major_axis = np.linalg.svd(
        graph.vertices - graph.vertices.mean(axis=0), compute_uv=False
    )[::-1]
    proportions = [
        sizes.min() / sizes.max(),
        gaps.mean() / (gaps.mean() + sizes.mean()),
        gaps.min() / gaps.max(),
        minor_axis / (major_axis + 1e-9),
    ]
    return bytes(round(255 * value) for value in (*np.cumsum(fractions[::-1]), *proportions))
