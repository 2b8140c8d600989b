from random import Random

import pytest

from tests.support.vector_shapes import (
    INK_COLOURS,
    create_outline,
    create_primitive,
    create_regular_polygon,
    render_layers,
    translate_geometry,
)
from tmviewer.decomposition.fitting.primitives import recognise_primitive
from tmviewer.decomposition.model import Kind
from tmviewer.decomposition.segmentation.component import InkComponent
from tmviewer.decomposition.segmentation.edge_points import sample_edges
from tmviewer.decomposition.segmentation.path_search import JunctionPreference, SegmentGraph
from tmviewer.imaging.curves import compute_diameter
from tmviewer.imaging.ink import find_ink
from tmviewer.imaging.picture import extract_picture


def render_edges(*shapes):
    ink = find_ink(
        extract_picture(render_layers([(shape, INK_COLOURS[0]) for shape in shapes], 288))
    )
    line, *holes = ink.regions.values()
    return sample_edges(ink, [InkComponent(line, tuple(holes), ink.noise)], [])


def find_best_paths(edges, preference):
    graph = SegmentGraph(edges)
    first_paths = (
        next(graph.iter_closed_paths(seed, preference), None) for seed in range(len(graph.points))
    )
    return [edges.points[path.points] for path in first_paths if path]


@pytest.fixture(scope="module")
def two_rings():
    ring = create_outline(create_regular_polygon(120, 100), 6)
    return render_edges(ring, translate_geometry(ring, 130))


def test_rectangle_splits_into_four_segments():
    edges = render_edges(create_primitive("rectangle", 100, Random(1)))
    assert SegmentGraph(edges).sides.count(1) == 4


def test_smooth_continuation_follows_rings_through_their_crossings(two_rings):
    paths = find_best_paths(two_rings, JunctionPreference.SMOOTH_CONTINUATION)
    assert len(paths) > 4
    assert all(recognise_primitive(path, 0.4).kind is Kind.ELLIPSE for path in paths)


def test_tightest_turn_finds_ring_intersection(two_rings):
    ring = compute_diameter(find_best_paths(two_rings, JunctionPreference.SMOOTH_CONTINUATION)[0])
    assert (
        min(map(compute_diameter, find_best_paths(two_rings, JunctionPreference.TIGHTEST_TURN)))
        < 0.8 * ring
    )
