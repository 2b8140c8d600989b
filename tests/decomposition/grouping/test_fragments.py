import numpy as np
import pytest

from tests.support.layouts import create_box, create_disc
from tmviewer.decomposition.grouping.assembly import assemble_figures
from tmviewer.decomposition.model import Kind, Shape

ZIGZAG = Shape(Kind.POLYLINES, (np.array([(0, 0), (200, 0), (30, 90), (90, 200), (0, 0)], float),))
LEAF = np.array([(0, 0), (18, 8), (14, 16), (24, 30), (0, 50), (-14, 22), (0, 0)], float)


@pytest.mark.parametrize(
    ("shape", "is_demoted"),
    [
        (create_box(100, -3, 90, 3), True),
        (create_box(100, -23, 90, 3), False),
        (create_disc(100, -15, 40, 15), True),
        (create_disc(100, -40, 40), False),
        (create_box(100, -70, 70), False),
    ],
)
def test_only_a_sliver_or_detail_that_touches_a_drawing_is_demoted(shape, is_demoted):
    kinds = {
        each.kind for figure in assemble_figures([ZIGZAG, shape], []) for each in figure.shapes
    }
    assert (shape.kind not in kinds) == is_demoted


def test_pattern_absorbs_a_near_copy_but_not_another_shape():
    leaves = [Shape(Kind.POLYLINES, (np.add(LEAF, (90 * i, 0)),)) for i in range(4)]
    near_copy = Shape(Kind.POLYLINES, (LEAF * (1.45, 1.25) + (140, 70),))
    for shape, expected in (near_copy, [5]), (create_disc(140, 90, 25), [4, 1]):
        figures = assemble_figures([*leaves, shape], [])
        assert [len(figure.shapes) for figure in figures] == expected


def test_twin_of_an_attached_detail_is_demoted_with_it():
    shapes = [ZIGZAG, create_box(100, -20, 20), create_box(300, 200, 20)]
    assert {figure.kind for figure in assemble_figures(shapes, [])} == {Kind.POLYLINES}
