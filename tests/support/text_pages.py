"""Pages of letters at known positions, and the lines that OCR would read in them."""

import cv2
import numpy as np

from tests.support.pages import BLACK
from tmviewer.decomposition.ocr.text_lines import Band, Reading, TextLine
from tmviewer.decomposition.text_detection.line_alignment import to_recognised_lines
from tmviewer.decomposition.text_detection.region_table import create_region_table
from tmviewer.imaging.ink import find_ink
from tmviewer.imaging.picture import extract_picture

ROW_Y = 200


def draw_letters(page, text, positions, y=ROW_Y, colour=BLACK):
    """Draw each character of `text`, about 40 pixels high, centred on its x in `positions`."""
    for character, x in zip(text, positions, strict=True):
        glyph = cv2.putText(np.zeros((99, 99), np.uint8), character, (20, 70), 0, 2, 255, 2)
        offsets = np.argwhere(glyph > 127)
        rows, columns = (offsets - (offsets.min(axis=0) + offsets.max(axis=0)) // 2 + (y, x)).T
        page[rows, columns] = colour
    return page


def create_line(text, positions, confidence=0.99, height=90):
    """Return a line along `ROW_Y` that spans the page."""
    top, bottom = ROW_Y - height / 2, ROW_Y + height / 2
    band = Band((200, ROW_Y), 0, 400, height, 0, tuple((x, ROW_Y) for x in positions))
    corners = (0, top), (400, top), (400, bottom), (0, bottom)
    return TextLine((Reading(text, confidence),), corners, 1.0, band)


def apply_rule(rule, page, logit_function, lines=None):
    """Return the rounded centre, on `page`, of each shape that `rule` classifies as a device."""
    ink = find_ink(extract_picture(page))
    table = create_region_table(ink)
    centres = ink.picture.to_original((table.low + table.high) / 2)
    logits = np.array([float(logit_function(*centre)) for centre in centres])
    arguments = () if lines is None else (to_recognised_lines(lines, ink.picture),)
    logits = rule(logits, table, *arguments)
    devices = (index for index in table.select_shapes(logits > 0) if logits[index] <= 0)
    return sorted((round(x, -1), round(y, -1)) for x, y in centres[list(devices)].tolist())
