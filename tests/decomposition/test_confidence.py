import cv2

from tests.support.pages import create_page
from tests.support.text_pages import draw_letters
from tmviewer.decomposition.detection import detect_decomposition
from tmviewer.imaging.ink import find_ink
from tmviewer.imaging.picture import extract_picture


def compute_page_confidence(device_y):
    page = cv2.circle(create_page(), (220, device_y), 70, (240, 150, 0), -1)
    draw_letters(page, "MAKER", (130, 175, 220, 265, 310))
    return detect_decomposition(find_ink(extract_picture(page))).confidence


def test_letters_that_overlap_a_device_lower_confidence():
    assert compute_page_confidence(140) < compute_page_confidence(80) - 0.1
