import cv2
import numpy as np
import pytest

from tests.support.pages import BLACK, create_page, detect_page


def create_page_with_corner_squares():
    page = create_page()
    page[10:50, 10:50] = page[350:390, 350:390] = BLACK
    return page


def get_middle_width(decomposition):
    """Return the width of the shapes between the two corner squares."""
    points = [shape.points for shape in decomposition.shapes if 60 < shape.centre[1] < 340]
    return np.ptp(np.concatenate(points)[:, 0]) if points else 0


def test_pale_hairline_beside_dark_ink_is_retained():
    page = cv2.circle(create_page_with_corner_squares(), (200, 200), 120, (228,) * 3, 2)
    assert get_middle_width(detect_page(page)) == pytest.approx(244, abs=8)


def test_finely_dotted_line_is_retained():
    page = create_page_with_corner_squares()
    for x in range(140, 250, 6):
        page[200:202, x : x + 2] = BLACK
    assert get_middle_width(detect_page(page)) == pytest.approx(112, abs=8)


def test_short_smudge_is_ignored():
    page = cv2.line(create_page_with_corner_squares(), (190, 200), (215, 200), (228,) * 3, 2)
    assert get_middle_width(detect_page(page)) == 0
