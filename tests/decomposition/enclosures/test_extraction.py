import cv2
import numpy as np
import pytest

from tests.support.pages import BLACK, WHITE, create_page, detect_page, draw_text, list_frame_kinds
from tmviewer.decomposition.model import Kind, Role

BRANCHES = np.array(
    [(200, 395), (200, 250), (120, 180), (200, 220), (210, 90), (225, 230), (290, 170)]
)


def draw_branches(page, colour):
    return cv2.polylines(page, [BRANCHES], False, colour, 12, cv2.LINE_AA)


def test_disc_with_a_drawing_cut_into_its_edge_is_a_frame():
    page = draw_branches(cv2.circle(create_page(), (200, 200), 170, BLACK, -1, cv2.LINE_AA), WHITE)
    frame, drawing = detect_page(page).figures
    assert (frame.role, frame.kind, drawing.kind) == (Role.FRAME, Kind.ELLIPSE, Kind.POLYLINES)
    assert np.ptp(frame.points, axis=0) == pytest.approx((341, 341), abs=4)
    assert np.ptp(drawing.points[:, 0]) < 200


def test_diamond_with_a_drawing_cut_into_its_edge_is_a_frame():
    corners = np.array([(230, 10), (390, 200), (230, 390), (70, 200)])
    page = cv2.fillPoly(create_page(), [corners], BLACK, cv2.LINE_AA)
    cv2.polylines(
        page, [np.array([(140, 310), (230, 230), (190, 170), (280, 180)])], False, WHITE, 12
    )
    frame = detect_page(page).figures[0]
    assert (frame.role, len(frame.shapes[0].paths[0])) == (Role.FRAME, 4)
    assert frame.centre == pytest.approx((230, 200), abs=3)


def test_ring_of_coloured_sectors_is_a_frame():
    page = create_page()
    for start, stop, colour in (0, 100, (200, 0, 0)), (100, 230, (0, 0, 200)), (230, 360, BLACK):
        cv2.ellipse(page, (200, 200), (170, 170), 0, start, stop, colour, -1)
    cv2.circle(page, (215, 190), 125, WHITE, -1)
    decomposition = detect_page(draw_text(page, "Seal", (135, 210)))
    assert list_frame_kinds(decomposition)[0] is Kind.ELLIPSE
    assert np.ptp(decomposition.figures[0].points, axis=0) == pytest.approx((341, 341), abs=4)


def test_open_arc_is_not_completed():
    page = cv2.ellipse(create_page(), (200, 200), (150, 150), 0, 60, 300, BLACK, 50)
    assert [shape.kind for shape in detect_page(page).shapes] == [Kind.POLYLINES]


def test_block_letter_is_not_a_rectangle():
    page = cv2.rectangle(create_page(), (50, 50), (350, 350), BLACK, -1)
    page[:170, 130:270] = page[230:, 130:270] = WHITE
    assert [shape.kind for shape in detect_page(page).shapes] == [Kind.POLYLINES]


def test_shield_around_words_is_a_frame():
    outline = [(200, 50), (360, 20), (360, 250), (200, 385), (40, 250), (40, 20)]
    page = cv2.polylines(create_page(), [np.array(outline)], True, BLACK, 7, cv2.LINE_AA)
    assert list_frame_kinds(detect_page(draw_text(page, "Guard", (90, 200)))) == [Kind.POLYLINES]


def test_crescent_around_a_dot_is_not_completed():
    page = cv2.circle(create_page(), (200, 200), 170, BLACK, -1, cv2.LINE_AA)
    cv2.circle(page, (235, 200), 138, WHITE, -1, cv2.LINE_AA)
    cv2.circle(page, (240, 200), 40, BLACK, -1, cv2.LINE_AA)
    assert [shape.kind for shape in detect_page(page).shapes] == [Kind.POLYLINES, Kind.ELLIPSE]


def test_lone_fruit_with_a_stalk_is_one_outline():
    page = cv2.circle(create_page(), (200, 220), 150, BLACK, -1, cv2.LINE_AA)
    cv2.fillPoly(page, [np.array([(150, 90), (230, 30), (215, 60), (240, 90)])], BLACK)
    assert [shape.kind for shape in detect_page(page).shapes] == [Kind.POLYLINES]
