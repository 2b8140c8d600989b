import cv2
import numpy as np
import pytest

from tests.support.pages import BLACK, WHITE, create_page, detect_page
from tests.support.text_pages import apply_rule, create_line, draw_letters
from tmviewer.decomposition.model import Role
from tmviewer.decomposition.text_detection.ocr_rules import apply_ocr_rules

POSITIONS = (120, 170, 220, 270, 320)
LINE = create_line("MAKER", POSITIONS)


def create_word_page():
    return draw_letters(create_page(), "MAKER", POSITIONS)


def list_roles(page, lines):
    return [figure.role for figure in detect_page(page, lines).figures]


@pytest.mark.parametrize(
    ("text", "confidence", "role"),
    [("eco", 0.99, Role.WORDS), ("ooo", 0.99, Role.FIGURE), ("eco", 0.6, Role.FIGURE)],
)
def test_only_a_reliable_reading_turns_devices_into_words(text, confidence, role):
    page = create_page()
    for x in 80, 200, 320:
        cv2.circle(page, (x, 200), 40, BLACK, -1)
    assert list_roles(page, [create_line(text, (80, 200, 320), confidence)]) == [role]


def test_shape_in_the_band_without_a_character_becomes_a_device():
    page = cv2.circle(create_word_page(), (50, 200), 28, BLACK, -1)
    assert apply_rule(apply_ocr_rules, page, lambda x, y: 5, [LINE]) == [(50, 200)]
    longer_line = create_line("OMAKER", (50, *POSITIONS))
    assert apply_rule(apply_ocr_rules, page, lambda x, y: 5, [longer_line]) == []


def test_confident_letter_that_the_recogniser_dropped_stays_a_letter():
    line = create_line("MAKE", POSITIONS[:-1])
    assert apply_rule(apply_ocr_rules, create_word_page(), lambda x, y: 6.5, [line]) == []


@pytest.mark.parametrize(("logit", "expected"), [(-5, []), (-7, [(320, 200)])])
def test_character_becomes_a_letter_unless_it_is_clearly_a_device(logit, expected):
    def get_logit(x, y):
        return logit if x > 300 else 6

    assert apply_rule(apply_ocr_rules, create_word_page(), get_logit, [LINE]) == expected


def test_underline_in_a_recognised_line_stays_a_device():
    page = create_word_page()
    page[230:238, 100:340] = BLACK
    assert Role.FIGURE in list_roles(page, [LINE])


def test_label_of_a_missed_line_stays_a_device():
    page = cv2.rectangle(create_page(), (90, 165), (350, 235), BLACK, -1)
    draw_letters(page, "MAKER", POSITIONS, colour=WHITE)
    assert apply_rule(apply_ocr_rules, page, lambda x, y: -3, [LINE]) == [(220, 200)]


@pytest.mark.parametrize(
    ("radius", "logit", "expected"), [(30, 3, [(200, 60)]), (30, 6, []), (5, 3, [])]
)
def test_only_a_large_uncertain_shape_outside_the_lines_becomes_a_device(radius, logit, expected):
    page = cv2.circle(create_word_page(), (200, 60), radius, BLACK, -1)
    assert apply_rule(apply_ocr_rules, page, lambda x, y: logit, [LINE]) == expected


def test_letter_that_touches_a_drawing_is_cut_out():
    page = create_word_page()
    drawing = [(20, 20), (150, 60), (250, 10), (200, 120), (135, 130), (135, 185), (128, 185)]
    cv2.fillPoly(page, [np.array([*drawing, (128, 130), (30, 150), (70, 90)])], BLACK)
    for lines, is_cut in (None, False), ([LINE], True):
        device, *words = detect_page(page, lines).figures
        assert (device.points[:, 1].max() < 190) == is_cut
        assert (min(word.points[:, 0].min() for word in words) < 115) == is_cut
