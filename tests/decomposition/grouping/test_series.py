"""Patterns with unequal members, and similar fragments that are not patterns."""

from random import Random

import numpy as np
import shapely
from shapely import affinity

from tests.support.vector_shapes import create_regular_polygon, create_star
from tmviewer.decomposition.fitting.primitives import fit_best_shape
from tmviewer.decomposition.grouping.assembly import assemble_figures


def compute_figure_counts(outlines):
    shapes = [fit_best_shape([shapely.get_coordinates(polygon.exterior)]) for polygon in outlines]
    return sorted((figure.kind, figure.count) for figure in assemble_figures(shapes, []))


def test_dots_of_several_sizes_in_a_grid_are_one_pattern():
    radii = 18, 28, 23
    dots = (
        affinity.translate(create_regular_polygon(60, radii[(x + y) % 3]), 90 * x, 90 * y)
        for x, y in np.ndindex(3, 3)
    )
    assert compute_figure_counts(dots) == [("ellipse", 9)]


def test_bars_of_unequal_length_at_an_even_step_are_one_pattern():
    bars = (shapely.box(50 * i, -h, 50 * i + 24, 0) for i, h in enumerate((50, 220, 90, 140)))
    assert compute_figure_counts(bars) == [("rectangle", 4)]


def test_copies_that_grow_along_a_row_are_one_pattern():
    stars = (
        affinity.translate(create_star(r, Random(0)), x) for r, x in ((25, 0), (35, 80), (50, 185))
    )
    assert compute_figure_counts(stars) == [("polylines", 3)]


def test_three_unequal_non_collinear_discs_are_not_pattern():
    discs = ((20, 0, 0), (20, 120, 0), (30, 60, 110))
    face = (affinity.translate(create_regular_polygon(60, r), x, y) for r, x, y in discs)
    assert compute_figure_counts(face) == [("ellipse", 1)] * 3


def test_facets_of_a_mosaic_are_one_figure():
    vertices = [(100, 0), (70, 110), (10, 60), (-120, 70), (-60, -30), (-20, -130), (30, -50)]
    facets = (shapely.Polygon([(0, 0), vertices[i - 1], vertices[i]]) for i in range(len(vertices)))
    assert len(compute_figure_counts(facets)) == 1
