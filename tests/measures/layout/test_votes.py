from dataclasses import replace

import numpy as np
import pytest

from tests.support.layouts import (
    DEFAULT_SETTINGS,
    compute_layout_similarity,
    compute_mark_signatures,
    create_box,
    create_dot_mark,
    create_mark,
    create_random_mark,
    generate_grid,
    generate_ring,
)
from tmviewer.decomposition.layout_graph.graph import LayoutSettings, build_layout_graph
from tmviewer.decomposition.model import EdgeEdit, Label
from tmviewer.measures.layout import votes
from tmviewer.measures.layout.edge_matching import find_common_edges
from tmviewer.measures.layout.postings import Postings
from tmviewer.measures.layout.spectra import WHOLE_GRAPH_OFFSET

OLYMPIC = [(0, 0), (1, 0), (2, 0), (0.5, 0.5), (1.5, 0.5)]
PYRAMID = [(0, 0), (-0.5, 0.87), (0.5, 0.87), (-1, 1.73), (0, 1.73), (1, 1.73)]
INVARIANT_SETTINGS = LayoutSettings(rotation_invariant=True)


def compare_layouts(query, hit, settings=DEFAULT_SETTINGS):
    return compute_layout_similarity(
        compute_mark_signatures(query, settings), compute_mark_signatures(hit, settings)
    )


def test_similarity_is_invariant_to_position_scale_and_kind():
    squares = create_mark(*(create_box(500 + 300 * x, 70 + 300 * y, 50) for x, y in OLYMPIC))
    assert compare_layouts(create_dot_mark(OLYMPIC), squares) == pytest.approx(1, abs=0.01)


def test_rotation_affects_score_unless_invariant():
    row, column = create_dot_mark(generate_grid(3, 1)), create_dot_mark(generate_grid(1, 3))
    assert compare_layouts(row, column) < 0.1
    assert compare_layouts(row, column, INVARIANT_SETTINGS) == pytest.approx(1)
    assert compare_layouts(row, create_dot_mark(generate_ring(3)), INVARIANT_SETTINGS) < 0.5


def test_topology_weighs_less_than_arrangement():
    linked = create_dot_mark(OLYMPIC, radius=45)
    other_arrangement = create_dot_mark([*OLYMPIC[:4], (2.5, 0.5)], radius=45)
    hits = (
        create_dot_mark(OLYMPIC, radius=42),
        create_dot_mark(OLYMPIC, radius=20),
        other_arrangement,
    )
    same, disjoint, other = (compare_layouts(linked, hit) for hit in hits)
    assert same > disjoint > other


@pytest.mark.parametrize(
    ("part", "whole", "unrelated"),
    [
        (generate_grid(3, 1), generate_grid(3, 3), generate_ring(6)),
        (generate_grid(3, 1), generate_grid(5, 1), generate_grid(1, 3)),
        (generate_ring(3), PYRAMID, generate_grid(3, 2)),
        (generate_ring(3), [*generate_ring(3), (3, 0), (3, 1), (3, 2)], generate_grid(3, 1)),
        (generate_grid(2, 2), generate_grid(3, 2), PYRAMID),
        (generate_ring(6), [*generate_ring(6), (4, 0), (5, 0), (6, 0)], generate_grid(3, 2)),
    ],
)
def test_partial_match_ranks_between_full_match_and_unrelated(part, whole, unrelated):
    full, partial, other = (
        compare_layouts(create_dot_mark(part), create_dot_mark(hit, 55))
        for hit in (part, whole, unrelated)
    )
    assert full > partial > other + 0.1


def test_ring_is_more_similar_to_ring_than_grid():
    eight = create_dot_mark(generate_ring(8))
    assert (
        compare_layouts(eight, create_dot_mark(generate_ring(11)))
        > compare_layouts(eight, create_dot_mark(generate_grid(4, 2))) + 0.2
    )


@pytest.mark.parametrize("label", [None, Label.NORTH_SOUTH, Label.CIRCLE])
def test_manual_edge_edit_changes_score(label):
    row = create_dot_mark(generate_grid(3, 1))
    assert compare_layouts(row, replace(row, edge_edits=(EdgeEdit((0, 1), label),))) < 0.9


def compute_brute_force_vote(query, hit):
    """Return the normalised vote of all signatures of `query` against all of `hit`."""
    query_rows, hit_rows = query.rows[1:].astype(float), hit.rows[1:].astype(float)
    distances = np.linalg.norm(query_rows[:, None, 1:-1] - hit_rows[:, 1:-1], axis=2)
    radii = np.where(
        query_rows[:, :1] > WHOLE_GRAPH_OFFSET,
        votes.WHOLE_GRAPH_VOTE_RADIUS,
        votes.SUBGRAPH_VOTE_RADIUS,
    )
    fractions = np.maximum(1 - distances / radii, 0) ** 2 * (query_rows[:, :1] == hit_rows[:, 0])
    return np.average(fractions.max(axis=1), weights=query_rows[:, -1])


@pytest.fixture(scope="module")
def mark_signatures():
    rng = np.random.default_rng(1)
    return [
        compute_mark_signatures(create_random_mark(rng, rng.integers(2, 10))) for _ in range(200)
    ]


@pytest.fixture(scope="module")
def postings(mark_signatures):
    data = [signatures.to_bytes() for signatures in mark_signatures]
    return Postings.create_empty().with_signatures(data[:50]).with_signatures([*data[50:], b""])


def test_index_votes_match_brute_force(mark_signatures, postings):
    arrays = (
        postings.unique_signatures,
        postings.posting_starts,
        postings.mark_indices,
        postings.weights,
    )
    for query in mark_signatures[:20]:
        forward_votes = np.array([compute_brute_force_vote(query, hit) for hit in mark_signatures])
        reverse_votes = np.array([compute_brute_force_vote(hit, query) for hit in mark_signatures])
        expected = (1 - votes.CONTAINMENT_WEIGHT) * np.minimum(
            forward_votes, reverse_votes
        ) + votes.CONTAINMENT_WEIGHT * forward_votes
        candidates, actual_votes = votes.cast_votes(query.rows, *arrays, np.ones(201, bool), 1000)
        assert sorted(candidates) == np.flatnonzero(expected).tolist()
        assert actual_votes == pytest.approx(expected[candidates], abs=0.06)
        scores = postings.score_marks(query, np.arange(200))
        assert (scores <= expected + 1e-9).all()
        assert (
            scores >= expected * (1 - votes.MAX_TOPOLOGY_PENALTY - votes.MAX_PROPORTION_PENALTY)
        ).all()


def test_candidates_include_top_marks(mark_signatures, postings, monkeypatch):
    monkeypatch.setattr("tmviewer.measures.layout.postings.MIN_SCORED_MARKS", 0)
    for query in mark_signatures[:40]:
        _, scores = postings.find_candidates(query, np.ones(201, bool), 5)
        assert len(scores) <= 20
        assert sorted(scores)[-3:] == sorted(postings.score_marks(query, np.arange(200)))[-3:]


def test_voting_stops_at_match_limit():
    square, pair = (
        compute_mark_signatures(create_dot_mark(positions))
        for positions in (generate_grid(2, 2), generate_grid(2, 1))
    )
    block = Postings.create_empty().with_signatures(
        [square.to_bytes()] * 10 + [pair.to_bytes()] * 100
    )
    arrays = (
        square.rows,
        block.unique_signatures,
        block.posting_starts,
        block.mark_indices,
        block.weights,
    )
    assert len(votes.cast_votes(*arrays, np.ones(110, bool), 5)[0]) == 10
    assert len(votes.cast_votes(*arrays, np.ones(110, bool), 50)[0]) == 110


def test_common_edges_locate_subgraph():
    part = build_layout_graph(
        create_dot_mark([(2 * x, 2 * y) for x, y in generate_grid(2, 2)]), DEFAULT_SETTINGS
    )
    whole = build_layout_graph(create_dot_mark(generate_grid(3, 2)), DEFAULT_SETTINGS)
    pairs = find_common_edges(part, whole, DEFAULT_SETTINGS)
    assert len(pairs) == 4
    assert len({end for _, edge in pairs for end in edge.ends}) == 4
    assert all(part.directions[query_edge.ends] == hit_edge.label for query_edge, hit_edge in pairs)


def test_row_and_column_share_edges_only_if_rotation_invariant():
    row, column, dot = (
        build_layout_graph(create_dot_mark(generate_grid(*n)), DEFAULT_SETTINGS)
        for n in [(3, 1), (1, 3), (1, 1)]
    )
    assert find_common_edges(row, column, DEFAULT_SETTINGS) == ()
    assert len(find_common_edges(row, column, INVARIANT_SETTINGS)) == 3
    assert find_common_edges(row, dot, INVARIANT_SETTINGS) == ()
