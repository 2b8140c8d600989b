from random import Random

import numpy as np
import pytest
import shapely
from shapely import affinity

from tests.support.vector_shapes import KINDS, create_primitive, create_regular_polygon, create_star
from tmviewer.decomposition.fitting.primitives import fit_best_shape, fit_shape, recognise_primitive
from tmviewer.decomposition.model import Kind, Shape


def get_exterior_points(shape):
    return shapely.get_coordinates(shape.exterior)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [3, 100, 4000])
def test_primitive_is_recognised_at_any_size(kind, size):
    expected = create_primitive(kind, size, Random(size))
    actual = fit_best_shape([get_exterior_points(expected)])
    assert actual.kind == kind
    assert shapely.Polygon(actual.points).hausdorff_distance(expected) < 0.03 * size


def test_star_fits_no_primitive():
    curve = get_exterior_points(create_star(100, Random(0)))
    assert fit_best_shape([curve]) == Shape(Kind.POLYLINES, (curve,))


def test_circle_is_recovered_from_partial_arc():
    actual = recognise_primitive(get_exterior_points(create_regular_polygon(120, 80))[:40], 0.4)
    assert actual.kind is Kind.ELLIPSE
    assert actual.shape.centre == pytest.approx((0, 0), abs=0.5)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "points",
    [
        [(45, 265), (295, 265.3), (295, 335), (45, 335.31)],
        [(0, 0), (100, 0), (100, 50), (0, 50)],
        [(0, 0), (50, 50), (100, 100)],
        [(7, 7)],
    ],
)
def test_fit_is_bounded_for_degenerate_points(kind, points):
    points = np.array(points, float)
    shape = fit_shape(Kind(kind), points)
    assert shape.kind == kind
    assert abs(shape.points - points.mean(axis=0)).max() <= 2 * np.ptp(points, axis=0).max() + 1e-6


def test_self_intersecting_curve_centre_is_within_bounds():
    eight = np.array([(0, 0), (10, 10), (10, 0), (0, 10.001), (0, 0)])
    assert Shape(Kind.POLYLINES, (eight,)).centre == pytest.approx((5, 5), abs=2)


def test_notched_outline_is_not_convex_polygon():
    battery = shapely.box(-80, -130, 80, 130) | shapely.box(-45, -145, 45, 0)
    assert recognise_primitive(get_exterior_points(battery.segmentize(1)), noise=0.4) is None


def test_tapered_hairline_is_not_ellipse():
    line = affinity.scale(create_regular_polygon(200, 100), 1, 0.025) & shapely.box(-90, -9, 90, 9)
    assert recognise_primitive(get_exterior_points(line), noise=0.4).kind is not Kind.ELLIPSE
