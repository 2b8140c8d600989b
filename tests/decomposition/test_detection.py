from random import Random

import cv2
import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import affinity

from tests.support.scenes import describe_figures, render_scene
from tests.support.vector_shapes import (
    INK_COLOURS,
    create_outline,
    create_regular_polygon,
    create_star,
    create_text_geometry,
    render_layers,
    translate_geometry,
)
from tmviewer.decomposition.detection import detect_decomposition
from tmviewer.decomposition.grouping.assembly import MAX_FIGURES
from tmviewer.decomposition.model import Kind, Role
from tmviewer.imaging.ink import find_ink
from tmviewer.imaging.loading import read_picture
from tmviewer.imaging.picture import MARGIN_PX, Picture, extract_picture

BLACK = INK_COLOURS[0]


def detect_page(page):
    return detect_decomposition(find_ink(extract_picture(page)))


def create_blank_page(side):
    return np.full((side, side, 3), 255, np.uint8)


def test_positions_are_pixels_of_the_original():
    page = cv2.circle(create_blank_page(900), (600, 300), 200, BLACK, -1)
    [shape] = detect_page(page).decomposition.shapes
    assert shape.kind is Kind.ELLIPSE
    assert shape.centre == pytest.approx((600.5, 300.5), abs=1.5)
    assert np.ptp(shape.points, axis=0) == pytest.approx((401, 401), abs=3)


def test_detection_is_deterministic():
    data, _ = render_scene("interlocked_rings", 1)
    first, second = (detect_decomposition(find_ink(read_picture(data))) for _ in range(2))
    assert first == second


def test_each_copy_of_a_pattern_is_a_shape():
    dots = [
        affinity.translate(create_regular_polygon(60, 30), 90 * x, 90 * y)
        for x, y in np.ndindex(3, 3)
    ]
    [figure] = detect_page(render_layers([(dot, BLACK) for dot in dots], 300)).decomposition.figures
    assert (figure.count, len(figure.shapes)) == (9, 9)


def test_irregular_copies_are_not_pattern():
    positions = (0, 0), (80, 10), (330, 150)
    dots = [
        (affinity.translate(create_regular_polygon(60, 30), *position), BLACK)
        for position in positions
    ]
    assert describe_figures(detect_page(render_layers(dots, 300)).decomposition) == ["ellipse"] * 3


def test_bars_of_a_chart_are_not_words():
    heights = 60, 110, 80, 140, 100
    bars = [(shapely.box(40 * i, -h, 40 * i + 24, 0), BLACK) for i, h in enumerate(heights)]
    assert "words" not in describe_figures(detect_page(render_layers(bars, 300)).decomposition)


def test_stars_that_touch_at_a_point_are_two_shapes():
    first_star = create_star(100, Random(0))
    tip = np.array(first_star.exterior.coords[0])
    pair = first_star | affinity.rotate(first_star, 180, origin=tuple(0.97 * tip))
    assert pair.geom_type == "Polygon"
    assert len(detect_page(render_layers([(pair, BLACK)], 300)).decomposition.shapes) == 2


def test_star_is_not_split_into_triangles():
    page = render_layers([(create_star(100, Random(0)), BLACK)], 300)
    assert describe_figures(detect_page(page).decomposition) == ["polylines"]


def test_half_discs_are_not_occluded_discs():
    disc = create_regular_polygon(120, 100)
    halves = disc & shapely.box(-100, -100, 0, 100), disc & shapely.box(0, -100, 100, 100)
    shapes = detect_page(
        render_layers(list(zip(halves, INK_COLOURS[1:3], strict=True)), 300)
    ).decomposition.shapes
    assert [shape.kind for shape in shapes] == [Kind.CONVEX_POLYGON] * 2


def test_words_reversed_out_of_a_frame_are_words():
    layers = [
        (shapely.box(-190, -60, 190, 60), INK_COLOURS[2]),
        (create_text_geometry("Marko", 60), (255, 255, 255)),
    ]
    assert describe_figures(detect_page(render_layers(layers, 300)).decomposition) == [
        "frame rectangle",
        "words",
    ]


def test_small_device_above_large_words_is_found():
    lines = (
        create_text_geometry("NORTHERN", 60),
        translate_geometry(create_text_geometry("LIGHTS", 60), 80, 90),
    )
    layers = [
        (shape, BLACK)
        for shape in (
            *lines,
            translate_geometry(create_text_geometry("§", 55, "lobster.woff"), 75, -90),
        )
    ]
    assert describe_figures(detect_page(render_layers(layers, 300)).decomposition) == [
        "polylines",
        "words",
    ]


def test_word_keeps_each_letter_as_a_shape():
    [figure] = detect_page(
        render_layers([(create_text_geometry("HOLA", 60), BLACK)], 300)
    ).decomposition.figures
    assert figure.role is Role.WORDS
    assert sorted(len(shape.paths) for shape in figure.shapes) == [1, 1, 2, 2]


def test_rejected_interpretation_is_listed_as_alternative():
    disc = create_regular_polygon(120, 100)
    detection = detect_page(render_layers([(disc | translate_geometry(disc, 170), BLACK)], 300))
    assert describe_figures(detection.decomposition) == ["ellipse", "ellipse"]
    assert ["polylines"] in [describe_figures(other) for other in detection.alternatives]


def test_close_alternative_lowers_confidence():
    thin, thick = (
        detect_page(
            render_layers([(create_outline(create_regular_polygon(120, 100), w), BLACK)], 300)
        )
        for w in (6, 34)
    )
    assert (
        describe_figures(thin.decomposition) == describe_figures(thick.decomposition) == ["ellipse"]
    )
    assert [describe_figures(other) for other in thick.alternatives] == [["ellipse L2"]]
    assert 0 < thick.confidence < thin.confidence <= 1


def test_dense_stippling_is_detected_as_disc():
    rng = np.random.default_rng(0)
    x, y = np.mgrid[20:1840:5, 20:1840:5].reshape(2, -1)
    inside = np.hypot(x - 930, y - 930) < 900
    assert inside.sum() > 100_000
    x, y = (axis[inside] + rng.integers(2, size=inside.sum()) for axis in (x, y))
    page = create_blank_page(1860)
    for dx, dy in np.ndindex(3, 3):
        page[y + dy, x + dx] = 0
    assert describe_figures(detect_page(page).decomposition) == ["ellipse"]


def test_complex_mark_falls_back_to_boundaries_with_zero_confidence():
    cells = np.random.default_rng(0).integers(0, 2, (36, 36, 3), np.uint8) * np.uint8(255)
    page = np.pad(np.kron(cells, np.ones((9, 9, 1), np.uint8)), 20, constant_values=255)
    detection = detect_page(np.ascontiguousarray(page[..., 20:23]))
    assert describe_figures(detection.decomposition) == ["polylines"]
    assert detection.confidence == 0


def test_figure_count_is_limited():
    rng = Random(0)
    shapes = (
        affinity.translate(
            create_regular_polygon(rng.choice([3, 4, 60]), rng.uniform(12, 45)), 100 * x, 100 * y
        )
        for x, y in np.ndindex(6, 6)
    )
    decomposition = detect_page(
        render_layers([(shape, BLACK) for shape in shapes], 500)
    ).decomposition
    assert len(decomposition.figures) <= MAX_FIGURES
    assert len(decomposition.shapes) == 36


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(1, 200), st.integers(1, 200))
def test_random_drawing_yields_valid_decomposition(seed, width, height):
    rng = np.random.default_rng(seed)
    canvas = np.full((height, width, 3), 255, np.uint8)
    for _ in range(rng.integers(20)):
        start, end = rng.integers((width, height), size=(2, 2)).tolist()
        colour, thickness = INK_COLOURS[rng.integers(len(INK_COLOURS))], int(rng.integers(1, 9))
        cv2.line(canvas, start, end, colour, thickness)
        cv2.circle(canvas, end, int(rng.integers(60)), colour, int(rng.choice([-1, thickness])))
    pixels = np.pad(
        canvas, [(MARGIN_PX, MARGIN_PX), (MARGIN_PX, MARGIN_PX), (0, 0)], constant_values=255
    )
    detection = detect_decomposition(
        find_ink(Picture(pixels, (255, 255, 255), (0, 0), 1, (width, height)))
    )
    assert 0 <= detection.confidence <= 1
    for decomposition in (detection.decomposition, *detection.alternatives):
        assert 1 <= len(decomposition.figures) <= MAX_FIGURES
        assert all(np.isfinite(shape.points).all() for shape in decomposition.shapes)
