import cv2
import numpy as np
import pytest

from tests.support.pages import BLACK, create_page
from tests.support.text_pages import apply_rule, draw_letters
from tmviewer.decomposition.grouping.words import reclassify_borders
from tmviewer.decomposition.model import Kind, Shape
from tmviewer.decomposition.segmentation.shape_extraction import ScoredShape
from tmviewer.decomposition.text_detection.outliers import (
    absorb_letter_fragments,
    correct_text_outliers,
)
from tmviewer.decomposition.text_detection.ring_text import complete_ring_text


def create_seal(bottom_text):
    page = cv2.circle(create_page(), (200, 200), 190, BLACK, 4)
    for text, start in ("MAKERS", -1.0), (bottom_text, 2.7):
        for index, character in enumerate(text):
            letter = draw_letters(create_page(), character, [200], y=50)
            matrix = cv2.getRotationMatrix2D((200, 200), -np.degrees(start + 0.32 * index), 1)
            page = np.minimum(page, cv2.warpAffine(letter, matrix, (400, 400), borderMode=1))
    return page


@pytest.mark.parametrize(("bottom_text", "device_count"), [("WEST", 1), ("XXXX", 5)])
def test_word_on_the_ring_of_a_seal_is_text_but_copies_are_not(bottom_text, device_count):
    page = create_seal(bottom_text)
    devices = apply_rule(complete_ring_text, page, lambda x, y: 6 if y < 180 else -6)
    assert len(devices) == device_count


@pytest.mark.parametrize(("y", "expected"), [(190, []), (150, [(150, 150)])])
def test_only_a_piece_within_the_row_is_absorbed(y, expected):
    page = cv2.circle(draw_letters(create_page(), "ALE", (100, 140, 190)), (150, y), 5, BLACK, -1)

    def get_logit(*centre):
        return -4 if np.allclose(centre, (150, y), atol=3) else 6

    assert apply_rule(absorb_letter_fragments, page, get_logit) == expected


def test_isolated_large_letter_is_a_device_with_its_hole():
    page = draw_letters(create_page(), "O", [200])
    assert apply_rule(correct_text_outliers, page, lambda x, y: 5) == [(200, 200)]


def test_open_box_around_letters_is_a_device():
    letter = np.array([(0.0, 0), (30, 0), (10, 20), (30, 40), (0, 40), (0, 0)])
    box = np.array([(20, -15), (-15, -15), (-15, 55), (125, 55), (125, -15), (50, -15)], float)
    paths = [box, *(np.add(letter, (x, 0)) for x in (0, 40, 80))]
    parts = [ScoredShape(Shape(Kind.POLYLINES, (path,)), 6) for path in paths]
    assert [part.text_logit for part in reclassify_borders(parts)] == [-6, 6, 6, 6]
