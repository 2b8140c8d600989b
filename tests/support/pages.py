"""Small pages drawn with OpenCV, and their decompositions."""

import cv2
import numpy as np

from tmviewer.decomposition.detection import detect_decomposition
from tmviewer.decomposition.model import Role
from tmviewer.imaging.ink import find_ink
from tmviewer.imaging.picture import extract_picture

BLACK, WHITE = (0, 0, 0), (255, 255, 255)


def create_page():
    return np.full((400, 400, 3), 255, np.uint8)


def draw_text(page, text, origin):
    return cv2.putText(page, text, origin, cv2.FONT_HERSHEY_SIMPLEX, 2, BLACK, 2, cv2.LINE_AA)


def detect_page(page, text_lines=None):
    return detect_decomposition(find_ink(extract_picture(page)), text_lines).decomposition


def list_frame_kinds(decomposition):
    return [figure.kind for figure in decomposition.figures if figure.role is Role.FRAME]
