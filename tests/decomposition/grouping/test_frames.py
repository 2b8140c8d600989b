"""The first paper's four propositions."""

from random import Random

import shapely

from tests.support.vector_shapes import create_regular_polygon, create_star, translate_geometry
from tmviewer.decomposition.fitting.primitives import fit_best_shape
from tmviewer.decomposition.grouping.frames import compute_frame_likeliness
from tmviewer.decomposition.model import Figure

STAR = create_star(20, Random(0))


def compute_likeliness(*outlines):
    shapes = [fit_best_shape([shapely.get_coordinates(polygon.exterior)]) for polygon in outlines]
    return compute_frame_likeliness([Figure(shape.kind, (shape,)) for shape in shapes]).tolist()


def test_frames_are_convex_and_symmetric():
    asymmetric = shapely.Polygon([(-60, -40), (150, -90), (70, 40), (-30, 100)])
    assert compute_likeliness(create_regular_polygon(6, 100), STAR) == [1, 0]
    assert compute_likeliness(create_star(100, Random(0)), STAR) == [0, 0]
    assert compute_likeliness(asymmetric, STAR)[0] < 0.5


def test_frame_contains_complex_figure_or_two_primitives():
    box, dot = create_regular_polygon(4, 100), create_regular_polygon(60, 15)
    assert compute_likeliness(box, dot) == [0, 0]
    assert compute_likeliness(box, dot, translate_geometry(create_regular_polygon(3, 15), 40)) == [
        1,
        0,
        0,
    ]


def test_frames_are_not_too_small_for_the_frame_around_them():
    assert compute_likeliness(
        create_regular_polygon(4, 100), create_regular_polygon(60, 60), STAR
    ) == [1, 1, 0]
    assert compute_likeliness(
        create_regular_polygon(4, 300), create_regular_polygon(60, 60), STAR
    ) == [1, 0, 0]


def test_part_of_larger_device_is_not_frame():
    assert (
        compute_likeliness(
            create_regular_polygon(60, 60),
            STAR,
            translate_geometry(create_star(70, Random(0)), 110),
        )[0]
        == 0
    )


def test_figure_inside_non_frame_is_not_frame():
    assert compute_likeliness(
        create_star(110, Random(0)), create_regular_polygon(60, 48), STAR
    ) == [0, 0, 0]


def test_overlapped_ring_is_frame_but_overlapped_polygon_is_not():
    rhombus = shapely.Polygon([(-100, 0), (0, -55), (100, 0), (0, 55)])
    assert (
        compute_likeliness(
            create_regular_polygon(60, 100),
            STAR,
            translate_geometry(create_star(40, Random(0)), 105, -90),
        )[0]
        == 1
    )
    assert compute_likeliness(rhombus, STAR, shapely.box(-100, 0, 100, 125))[0] < 0.5
