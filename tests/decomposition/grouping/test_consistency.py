import numpy as np

from tests.support.layouts import create_box, create_disc
from tmviewer.decomposition.grouping.consistency import demote_fragments, unify_twins
from tmviewer.decomposition.model import Figure, Kind, Shape
from tmviewer.decomposition.segmentation.shape_extraction import ScoredShape

ZIGZAG = Shape(Kind.POLYLINES, (np.array([(0, 0), (200, 40), (30, 90), (90, 200), (0, 0)], float),))


def test_twins_get_the_simpler_kind():
    traced = Shape(Kind.POLYLINES, create_disc(100, 0, 30).curves)
    parts = unify_twins(
        [ScoredShape(shape, -5) for shape in (create_disc(0, 0, 30), traced, ZIGZAG)]
    )
    assert [part.shape.kind for part in parts] == [Kind.ELLIPSE, Kind.ELLIPSE, Kind.POLYLINES]


def test_small_box_in_a_drawing_becomes_polylines_with_the_same_outline():
    box, eye = create_box(50, 50, 10), create_disc(80, 60, 5)
    shapes = demote_fragments(Figure(Kind.POLYLINES, (ZIGZAG, box, eye))).shapes
    assert shapes == (ZIGZAG, Shape(Kind.POLYLINES, box.curves), eye)


def test_mosaic_of_primitives_is_unchanged():
    mosaic = Figure(Kind.POLYLINES, tuple(create_box(25 * i, 0, 10) for i in range(8)))
    assert demote_fragments(mosaic) == mosaic


def test_concave_twin_of_a_polygon_stays_concave():
    hull = np.array([(0, 0), (200, 0), (200, 20), (100, 34), (0, 20)], float)
    chevron = np.array([(0, 0), (100, 7), *hull[1:], (0, 0)], float)
    shapes = Shape(Kind.CONVEX_POLYGON, (hull,)), Shape(Kind.POLYLINES, (chevron,))
    assert unify_twins([ScoredShape(shape, -5) for shape in shapes])[1].shape == shapes[1]


def test_sliver_and_elongated_ellipse_in_a_drawing_become_polylines():
    shapes = ZIGZAG, create_box(100, 100, 70, 3), create_disc(80, 60, 15, 5)
    demoted = demote_fragments(Figure(Kind.POLYLINES, shapes)).shapes
    assert {shape.kind for shape in demoted} == {Kind.POLYLINES}
