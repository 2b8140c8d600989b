"""Text detection on stylised lettering and on drawing details that resemble text."""

from random import Random

import numpy as np
import pytest
import shapely
from shapely import affinity

from tests.support.scenes import CJK_FONT, describe_figures
from tests.support.vector_shapes import (
    INK_COLOURS,
    WHITE,
    create_outline,
    create_regular_polygon,
    create_star,
    create_text_geometry,
    render_layers,
    rotate_geometry,
    translate_geometry,
)
from tmviewer.decomposition.detection import detect_decomposition
from tmviewer.decomposition.text_detection.context_rules import apply_context_rules
from tmviewer.decomposition.text_detection.region_features import compute_region_features
from tmviewer.imaging.ink import find_ink
from tmviewer.imaging.picture import extract_picture

BLACK = INK_COLOURS[0]


def describe_layers(layers):
    return describe_figures(
        detect_decomposition(find_ink(extract_picture(render_layers(layers, 400)))).decomposition
    )


def compute_context_logits(shapes, logit_function):
    """Apply the context rules to the logits from `logit_function` at each region's centre."""
    ink = find_ink(extract_picture(render_layers([(shape, BLACK) for shape in shapes], 400)))
    features = compute_region_features(ink)
    return apply_context_rules(
        np.array([logit_function(*centre) for centre in (features.low + features.high) / 2]),
        features,
        ink,
    )


@pytest.mark.parametrize("font", [None, "lobster.woff"])
def test_steeply_slanted_words_on_a_badge_are_words(font):
    words = rotate_geometry(create_text_geometry("Bakery", 45, font), -40)
    assert describe_layers(
        [(create_regular_polygon(120, 110), INK_COLOURS[1]), (words, WHITE)]
    ) == ["frame ellipse", "words"]


def test_outlined_shadowed_letters_are_words():
    words = create_text_geometry("福茶園", 80, CJK_FONT)
    border = words.buffer(5)
    assert describe_layers(
        [(border | translate_geometry(border, 5, 45), BLACK), (words, INK_COLOURS[4])]
    ) == ["words"]


def test_column_of_plain_characters_is_words():
    glyphs = (
        translate_geometry(create_text_geometry(c, 60, CJK_FONT), 85 * i, 90)
        for i, c in enumerate("山天水")
    )
    assert describe_layers([(glyph, BLACK) for glyph in glyphs]) == ["words"]


def test_ticks_of_a_dial_are_not_words():
    ticks = [
        rotate_geometry(shapely.box(-1.2, -92, 1.2, -78 - 5 * (i % 2)), 7.5 * i) for i in range(48)
    ]
    layers = [
        (create_regular_polygon(120, 100), INK_COLOURS[2]),
        *((tick, WHITE) for tick in ticks),
    ]
    assert "words" not in describe_layers(layers)


def test_words_inside_and_outside_frame_are_separate():
    box = create_outline(shapely.box(-75, -45, 75, 45), 4)
    shapes = (
        box,
        create_text_geometry("ARKO", 32),
        affinity.translate(create_text_geometry("Market", 50), 190),
    )
    assert describe_layers([(shape, BLACK) for shape in shapes]).count("frame rectangle") == 1


def test_typeset_row_is_text_but_row_of_copies_is_not():
    stars = [translate_geometry(create_star(30, Random(0)), 70 * i) for i in range(4)]
    assert (compute_context_logits([create_text_geometry("SENS", 60)], lambda x, y: -3.0) > 0).all()
    assert (compute_context_logits(stars, lambda x, y: -3.0) < 0).all()


def test_isolated_uncertain_shape_is_not_text():
    assert (compute_context_logits([create_star(60, Random(0))], lambda x, y: 2.0) < 0).all()


def test_uncertain_ends_of_text_arc_are_text():
    offset_letters = (
        translate_geometry(create_text_geometry(letter, 24), 100, -90) for letter in "KENSUMATEVHZ"
    )
    arc = [rotate_geometry(letter, 18 * (i - 5.5)) for i, letter in enumerate(offset_letters)]
    assert (compute_context_logits(arc, lambda x, y: 5.0 if y < 80 else -3.0) > 0).all()
