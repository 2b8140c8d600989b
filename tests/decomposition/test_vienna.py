import numpy as np
import pytest

from tests.support.layouts import (
    create_box,
    create_disc,
    create_figure,
    create_mark,
    create_regular_polygon,
)
from tmviewer.decomposition.model import Decomposition, Figure, Kind, Role, Shape
from tmviewer.decomposition.vienna import (
    VIENNA_CODES,
    compute_code_mask,
    decode_code_mask,
    get_subtree_mask,
    suggest_codes,
)


def create_arc(degrees):
    angles = np.radians(np.linspace(0, degrees, 9))
    return 100 * np.column_stack([np.cos(angles), np.sin(angles)])


def create_convex_polygon(corners):
    return Shape(Kind.CONVEX_POLYGON, (np.array(corners, float),))


@pytest.mark.parametrize(
    ("shapes", "codes"),
    [
        ([], ""),
        ([create_disc(0, 0, 50)], "26.1.1 26.1.3"),
        ([create_disc(0, 0, 50, 30)], "26.1.2 26.1.3"),
        (
            [create_regular_polygon(0, 0, 100, 3), create_disc(0, 0, 30)],
            "26.1.1 26.1.3 26.3.1 26.3.10",
        ),
        (
            [create_disc(0, 0, 100), create_regular_polygon(0, 0, 60, 3)],
            "26.1.1 26.1.3 26.1.10 26.3.1",
        ),
        ([create_disc(0, 0, 100), create_disc(20, 0, 50)], "26.1.1 26.1.4"),
        ([create_disc(0, 0, radius) for radius in (30, 60, 90)], "26.1.1 26.1.5"),
        ([create_disc(0, 0, 50), create_disc(70, 0, 50)], "26.1.1 26.1.6"),
        ([create_regular_polygon(0, 0, 50, 3), create_regular_polygon(120, 0, 50, 3)], "26.3.4"),
        ([create_regular_polygon(0, 0, 100, 6), create_box(0, 0, 30)], "26.4.5 26.5.1 26.5.11"),
        ([create_regular_polygon(0, 0, 50, 3), create_box(110, 0, 40)], "26.3.1 26.4.5 26.7"),
        ([create_regular_polygon(0, 0, 50, 4)], "26.4.5"),
        ([create_box(0, 0, 100), create_disc(0, 0, 30)], "26.1.1 26.1.3 26.4.5 26.4.10"),
        ([create_box(0, 0, 100), create_regular_polygon(0, 0, 30, 3)], "26.3.1 26.4.5 26.4.11"),
        ([create_box(0, 0, 100), create_box(0, 0, 50)], "26.4.7"),
        ([create_box(0, 0, size) for size in (40, 70, 100)], "26.4.8"),
        ([create_box(0, 0, 40), create_box(110, 0, 40)], "26.4.9"),
        ([create_convex_polygon(create_arc(180))], "26.2"),
        ([create_convex_polygon([*create_arc(90), (0, 0)])], "26.2"),
        ([create_convex_polygon([(0, 0), (20, -18), (60, -30), (150, 0), (60, 30), (20, 18)])], ""),
        ([create_convex_polygon([(0, 0), (200, 0), (200, 10), (0, 10)])], ""),
        ([create_disc(0, 0, 100), create_regular_polygon(0, 0, 10, 3)], "26.1.1 26.1.3"),
    ],
)
def test_codes_follow_kind_nesting_juxtaposition_and_containment(shapes, codes):
    assert suggest_codes(create_mark(*shapes)) == tuple(codes.split())


def test_codes_include_frames_and_exclude_words():
    figures = (
        create_figure(create_regular_polygon(0, 0, 200, 6), Role.FRAME),
        create_figure(create_disc(0, 0, 30), Role.WORDS),
    )
    assert suggest_codes(Decomposition(figures)) == ("26.5.1",)


def test_primitive_that_is_part_of_a_drawing_is_not_coded():
    body = Shape(Kind.POLYLINES, create_regular_polygon(0, 0, 100, 7).curves)
    drawing = Figure(Kind.POLYLINES, (body, create_disc(0, 0, 40)))
    assert suggest_codes(Decomposition((drawing,))) == ()


def test_dot_beside_long_words_is_not_coded():
    words = create_figure(create_convex_polygon([(0, 0), (400, 0), (400, 50)]), Role.WORDS)
    assert suggest_codes(Decomposition((create_figure(create_disc(420, 40, 10)), words))) == ()


def test_subtree_mask_matches_only_descendants():
    mask = compute_code_mask(
        create_mark(create_regular_polygon(0, 0, 100, 3), create_disc(0, 0, 30))
    )
    assert all(mask & get_subtree_mask(code) for code in ("26", "26.3", "26.3.10"))
    assert not any(mask & get_subtree_mask(code) for code in ("2", "26.5", "26.3.4", "3.1.1"))
    assert decode_code_mask(get_subtree_mask("26.3.1")) == ("26.3.1",)


def test_code_table_fits_64_bit_mask():
    assert len(set(VIENNA_CODES)) == len(VIENNA_CODES) < 64
