"""Edge correspondence between two layouts, which explanations need and spectra do not provide."""

from itertools import islice

import numpy as np

from tmviewer.decomposition.layout_graph.graph import Edge, LayoutGraph, LayoutSettings

# The number of compatible edge pairs evaluated as alignment seeds.
MAX_SEED_PAIRS = 200
# A vertex matches a partner within this fraction of the partner's nearest-neighbour distance.
MAX_MATCH_DISTANCE_RATIO = 0.45


def find_common_edges(
    query: LayoutGraph, hit: LayoutGraph, settings: LayoutSettings
) -> tuple[tuple[Edge, Edge], ...]:
    """Return the largest set of compatible edge pairs that coincide under one alignment."""
    if not query.labels or not hit.labels:
        return ()
    query_points, hit_points = (graph.vertices @ [1, 1j] for graph in (query, hit))
    max_distances = (
        MAX_MATCH_DISTANCE_RATIO * np.sort(abs(hit_points[:, None] - hit_points), axis=1)[:, 1]
    )
    hit_edges = {frozenset(edge.ends): edge for edge in hit.edges}
    query_keys, hit_keys = _get_match_keys(query, settings), _get_match_keys(hit, settings)
    seeds = (
        (edge.ends, ends)
        for edge in query_keys
        for other in hit_keys
        if query_keys[edge] & hit_keys[other]
        for ends in (other.ends, other.ends[::-1])
    )
    # `factor` is the scale and rotation that map one edge onto the other, as a complex number.
    alignments = (
        (query_points - query_points[a]) * factor + hit_points[c]
        for (a, b), (c, d) in seeds
        for factor in [(hit_points[d] - hit_points[c]) / (query_points[b] - query_points[a] or 1)]
        if settings.rotation_invariant or factor.real > 0
    )
    best: list[tuple[Edge, Edge]] = []
    for aligned_points in islice(alignments, MAX_SEED_PAIRS):
        distances = abs(aligned_points[:, None] - hit_points)
        partner = {
            vertex: other
            for other, vertex in enumerate(distances.argmin(axis=0).tolist())
            if distances[vertex, other] <= max_distances[other]
        }
        pairs = [
            (edge, other)
            for edge in query.edges
            if (other := hit_edges.get(frozenset(partner.get(end, -1) for end in edge.ends)))
            and query_keys[edge] & hit_keys[other]
        ]
        best = max(best, pairs, key=len)
        if len(best) == min(len(query.edges), len(hit.edges)):
            break
    return tuple(best)


def _get_match_keys(graph: LayoutGraph, settings: LayoutSettings) -> dict[Edge, set[str]]:
    """Return each edge's matching keys, with the edges between the largest shapes first."""
    return {
        edge: {edge.label, "any" if settings.rotation_invariant else graph.directions[edge.ends]}
        for edge in sorted(graph.edges, key=lambda edge: -graph.sizes[list(edge.ends)].prod())
    }
