from dataclasses import replace

import numpy as np

from tests.support import marks
from tmviewer.decomposition.model import Decomposition, Figure, Kind, Role, Shape
from tmviewer.imaging.loading import read_picture
from tmviewer.measures.concept.device import extract_device


def make_figure(x, y, width, height, role=Role.FIGURE):
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * [width / 2, height / 2] + [x, y]
    return Figure(Kind.RECTANGLE, (Shape(Kind.RECTANGLE, (corners,)),), role)


def extract_pixels(parts, *figures):
    device = extract_device(read_picture(marks.render_png(*parts)), Decomposition(figures))
    return device and device.pixels.astype(int)


def count_red_pixels(pixels):
    return np.count_nonzero(pixels[..., 0] - pixels[..., 1] > 60)


SQUARE = marks.make_rectangle(200, 150, 200, 200, colour="blue")
SQUARE_FIGURE = make_figure(200, 150, 200, 200)


def test_device_is_cropped_without_adjacent_words():
    word = marks.make_text(200, 330, "ORBIS ORBIS", colour="red")
    pixels = extract_pixels(
        [SQUARE, word], SQUARE_FIGURE, make_figure(200, 330, 290, 44, Role.WORDS)
    )
    assert abs(pixels.shape[0] - pixels.shape[1]) <= 2
    assert count_red_pixels(pixels) == 0
    assert (pixels[..., 0] < 50).mean() > 0.7


def test_overprinted_words_are_filled_with_surrounding_colour():
    parts = [SQUARE, marks.make_text(200, 150, "ORBIS", colour="red")]
    assert count_red_pixels(extract_pixels(parts, SQUARE_FIGURE)) > 500
    pixels = extract_pixels(parts, SQUARE_FIGURE, make_figure(200, 150, 150, 44, Role.WORDS))
    assert count_red_pixels(pixels) == 0
    assert pixels[len(pixels) // 2, len(pixels) // 2].tolist() == [0, 0, 255]


def test_figure_on_carrier_keeps_carrier_colour_as_background():
    parts = [SQUARE, marks.make_rectangle(200, 150, 80, 80, colour="white")]
    carrier = replace(SQUARE_FIGURE, role=Role.FRAME)
    pixels = extract_pixels(parts, carrier, make_figure(200, 150, 80, 80))
    assert pixels[0, 0].tolist() == [0, 0, 255]
    assert (pixels[..., 0] > 200).mean() > 0.6


def test_words_with_a_dot_have_no_device():
    parts = [marks.make_text(200, 200, "ORBIS ORBIS"), marks.make_rectangle(360, 200, 8, 8)]
    words = make_figure(200, 200, 290, 44, Role.WORDS)
    assert extract_pixels(parts, words, make_figure(360, 200, 8, 8)) is None
