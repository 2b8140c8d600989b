from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from tests.support.layouts import (
    DEFAULT_SETTINGS,
    create_box,
    create_disc,
    create_dot_mark,
    create_figure,
    create_mark,
    create_regular_polygon,
    generate_grid,
    generate_ring,
)
from tmviewer.decomposition.layout_graph.graph import (
    MAX_VERTICES,
    LayoutSettings,
    build_layout_graph,
)
from tmviewer.decomposition.layout_graph.topology import Topology, compute_topologies
from tmviewer.decomposition.model import Decomposition, EdgeEdit, Kind, Label, Role, Shape

HONEYCOMB = [(x + y / 2, y * 0.866) for x in range(-2, 3) for y in range(-2, 3) if abs(x + y) < 3]


def count_labels(positions, settings=DEFAULT_SETTINGS):
    return Counter(build_layout_graph(create_dot_mark(positions), settings).labels.values())


@pytest.mark.parametrize(
    ("position", "label"),
    [
        ((1, 0.3), Label.EAST_WEST),
        ((-1, 0.1), Label.EAST_WEST),
        ((0.2, 1), Label.NORTH_SOUTH),
        ((1, -1), Label.NORTHEAST_SOUTHWEST),
        ((-1, 1), Label.NORTHEAST_SOUTHWEST),
        ((1, 1), Label.NORTHWEST_SOUTHEAST),
    ],
)
def test_edge_direction_label_has_north_at_top(position, label):
    assert count_labels([(0, 0), position]) == {label: 1}


@pytest.mark.parametrize(("neighbours", "edges"), [(1, 3), (2, 5), (3, 6), (8, 6)])
def test_vertex_connects_to_n_nearest_neighbours(neighbours, edges):
    assert (
        count_labels([(0, 0), (2, 0), (5, 0), (9, 0)], LayoutSettings(neighbours)).total() == edges
    )


def test_near_tie_keeps_both_neighbours():
    jittered = np.array(generate_grid(3, 3)) + np.random.default_rng(0).uniform(-0.03, 0.03, (9, 2))
    assert count_labels(jittered) == {Label.EAST_WEST: 6, Label.NORTH_SOUTH: 6}


@pytest.mark.parametrize(
    ("positions", "label", "count"),
    [
        (generate_ring(3), Label.TRIANGLE, 3),
        (generate_ring(3, 0.3), Label.TRIANGLE, 3),
        (generate_grid(2, 2), Label.SQUARE, 4),
        ([*generate_grid(2, 2), (4, 0)], Label.SQUARE, 4),
        (generate_ring(5), Label.CIRCLE, 5),
        (generate_ring(24), Label.CIRCLE, 24),
        ([*generate_ring(6), (0, 0)], Label.CIRCLE, 6),
        ([*generate_ring(8), (9, 0), (9, 1), (9, 2)], Label.CIRCLE, 8),
    ],
)
def test_pattern_sides_get_pattern_label(positions, label, count):
    assert count_labels(positions)[label] == count


@pytest.mark.parametrize(
    ("positions", "label"),
    [
        ([(0, 0), (1, 0), (0, 1)], Label.TRIANGLE),
        (generate_grid(3, 1), Label.TRIANGLE),
        (generate_grid(3, 2), Label.SQUARE),
        (generate_grid(4, 4), Label.SQUARE),
        ([*generate_ring(4), (0, 0)], Label.SQUARE),
        ([(0, 0), (2, 0), (0, 1), (2, 1)], Label.SQUARE),
        ([(0, 0), (1, 0), (0.5, 0.87), (1.5, 0.87)], Label.SQUARE),
        (generate_grid(2, 2), Label.CIRCLE),
        (generate_grid(3, 3), Label.CIRCLE),
        ([(x, y) for x, y in generate_grid(4, 4) if x % 3 or y % 3], Label.CIRCLE),
        (HONEYCOMB, Label.CIRCLE),
    ],
)
def test_non_pattern_gets_no_pattern_label(positions, label):
    assert label not in count_labels(positions)


def test_graph_excludes_frames_and_words():
    device = create_dot_mark(generate_ring(3))
    extras = (
        create_figure(create_box(0, 40, 300), Role.FRAME),
        create_figure(create_box(0, 180, 90, 20), Role.WORDS),
    )
    graph = build_layout_graph(Decomposition(extras + device.figures), DEFAULT_SETTINGS)
    assert graph.shapes == ((2,), (3,), (4,))
    assert graph.labels == build_layout_graph(device, DEFAULT_SETTINGS).labels


def test_concentric_shapes_share_a_vertex():
    graph = build_layout_graph(
        create_mark(create_disc(1, 0, 20), create_box(0, 0, 50), create_disc(200, 0, 50)),
        DEFAULT_SETTINGS,
    )
    assert graph.shapes == ((1, 0), (2,))
    assert graph.vertices.tolist() == [[0, 0], [200, 0]]


def test_manual_edits_add_remove_and_relabel_edges():
    edits = EdgeEdit((0, 3), Label.CIRCLE), EdgeEdit((0, 1), None), EdgeEdit((2, 3), Label.TRIANGLE)
    graph = build_layout_graph(
        replace(create_dot_mark(generate_grid(2, 2)), edge_edits=edits), DEFAULT_SETTINGS
    )
    assert graph.labels == {
        (0, 2): Label.SQUARE,
        (1, 3): Label.SQUARE,
        (0, 3): Label.CIRCLE,
        (2, 3): Label.TRIANGLE,
    }


def test_edge_edit_on_text_shape_is_ignored():
    figures = (
        *create_dot_mark(generate_grid(2, 1)).figures,
        create_figure(create_disc(50, 90, 30), Role.WORDS),
    )
    graph = build_layout_graph(
        Decomposition(figures, (EdgeEdit((0, 2), Label.CIRCLE),)), DEFAULT_SETTINGS
    )
    assert graph.labels == {(0, 1): Label.EAST_WEST}


def test_vertex_limit_keeps_largest_shapes():
    graph = build_layout_graph(
        create_mark(*create_dot_mark(generate_grid(20, 15), 5).shapes, create_disc(-200, 0, 50)),
        DEFAULT_SETTINGS,
    )
    assert len(graph.vertices) == MAX_VERTICES
    assert 300 in graph.vertex_by_shape


@pytest.mark.parametrize(
    ("other", "forwards", "backwards"),
    [
        (create_disc(160, 0, 50), Topology.DISJOINT, Topology.DISJOINT),
        (create_disc(151, 0, 50), Topology.MEET, Topology.MEET),
        (create_disc(148, 0, 50), Topology.MEET, Topology.MEET),
        (create_disc(130, 0, 50), Topology.OVERLAP, Topology.OVERLAP),
        (create_disc(51, 0, 50), Topology.COVERS, Topology.COVERED_BY),
        (create_disc(49, 0, 50), Topology.COVERS, Topology.COVERED_BY),
        (create_regular_polygon(20, 0, 50, 3), Topology.CONTAINS, Topology.INSIDE),
        (create_disc(1, 0, 100), Topology.EQUAL, Topology.EQUAL),
        (Shape(Kind.POLYLINES, (np.array([[0.0, 0], [200, 0]]),)), "overlap", "overlap"),
    ],
)
def test_topology_tolerates_one_pixel_error(other, forwards, backwards):
    assert compute_topologies([create_disc(0, 0, 100), other], [(0, 1), (1, 0)]) == [
        forwards,
        backwards,
    ]


def test_topology_is_directed_from_first_end():
    (edge,) = build_layout_graph(
        create_mark(create_disc(40, 0, 20), create_disc(0, 0, 100)), DEFAULT_SETTINGS
    ).edges
    assert (edge.ends, edge.topology) == ((0, 1), Topology.INSIDE)


@pytest.mark.parametrize(
    "points",
    [
        [[9, 9]],
        [[9, 9]] * 4,
        [[0, 0], [9, 9], [5, 5], [0, 0]],
        [[0, 0], [9, 9], [9, 0], [0, 9], [0, 0]],
    ],
)
def test_degenerate_shape_has_topology(points):
    shape = Shape(Kind.POLYLINES, (np.array(points, float),))
    assert compute_topologies([create_disc(0, 0, 100), shape], [(0, 1)]) == [Topology.CONTAINS]
