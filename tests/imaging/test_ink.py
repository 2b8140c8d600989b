import cv2
import numpy as np
import pytest

from tests.support.scenes import render_scene
from tests.support.vector_shapes import (
    INK_COLOURS,
    create_outline,
    create_regular_polygon,
    create_text_geometry,
    encode_jpeg,
    render_layers,
    translate_geometry,
)
from tmviewer.imaging.ink import find_ink
from tmviewer.imaging.loading import read_picture
from tmviewer.imaging.picture import extract_picture


def test_region_parent_is_enclosing_region():
    layers = [
        (create_regular_polygon(4, 100), INK_COLOURS[1]),
        (create_outline(create_regular_polygon(60, 50), 15), INK_COLOURS[2]),
    ]
    ink = find_ink(extract_picture(render_layers(layers, 300)))
    square, ring, hole = ink.regions.values()
    assert [square.parent, ring.parent, hole.parent] == [0, square.label, ring.label]
    assert [ink.is_hole(region) for region in (square, ring, hole)] == [False, False, True]


def test_curves_are_closed_and_simplified():
    [curve] = find_ink(
        extract_picture(render_layers([(create_regular_polygon(3, 100), INK_COLOURS[0])], 300))
    ).curves
    assert (curve[0] == curve[-1]).all()
    assert len(curve) <= 8


@pytest.mark.parametrize("colour", INK_COLOURS)
def test_thin_line_stays_connected_in_low_quality_jpeg(colour):
    data = encode_jpeg(
        render_layers([(create_outline(create_regular_polygon(6, 100), 1.5), colour)], 300),
        quality=50,
    )
    assert len(find_ink(read_picture(data)).regions) == 2


def test_low_contrast_mark_is_segmented():
    page = render_layers([(create_regular_polygon(3, 100), (228, 228, 228))], 300)
    ink = find_ink(extract_picture(page))
    assert len(ink.regions) == 1
    assert not ink.is_too_complex


@pytest.mark.parametrize("name", ["hatched", "stippled"])
def test_texture_is_filled_in_the_pixels(name):
    ink = find_ink(read_picture(render_scene(name, 0)[0]))
    inside = cv2.erode(np.uint8(ink.labels > 0), np.ones((9, 9))).astype(bool)
    assert ink.picture.pixels[inside].std() > 40
    assert ink.pixels[inside].std() < 5


def test_speckles_are_removed():
    ink = find_ink(read_picture(render_scene("scanned", 0)[0]))
    background = cv2.erode(np.uint8(ink.labels == 0), np.ones((9, 9))).astype(bool)
    assert ink.picture.pixels[background].min() < 100
    assert ink.pixels[background].min() > 200


def test_pale_hairlines_are_not_removed_as_speckles():
    page = np.full((300, 300, 3), 255, np.uint8)
    for radius in range(30, 150, 55):
        cv2.circle(page, (150, 150), radius, (0, 0, 0), 1)
    rows, columns = np.nonzero(page[..., 0] == 0)
    page[rows, columns] = np.where((rows // 3 + columns // 3) % 5, 200, 90)[:, None]
    cv2.circle(page, (150, 150), 15, (0, 0, 0), -1)
    ink = find_ink(extract_picture(page))
    assert (ink.pixels == ink.picture.pixels).all()


def test_small_text_on_carrier_is_not_texture():
    layers = [
        (create_regular_polygon(4, 300), (30, 35, 55)),
        (create_text_geometry("minimum illumination", 30), INK_COLOURS[4]),
    ]
    ink = find_ink(extract_picture(render_layers(layers, 400)))
    assert (ink.pixels == ink.picture.pixels).all()


def test_pale_ink_between_dark_ink_is_found():
    dark = [
        (translate_geometry(create_regular_polygon(3, 40), 130, angle), INK_COLOURS[0])
        for angle in (45, 225)
    ]
    page = render_layers([*dark, (create_regular_polygon(60, 70), (234, 238, 246))], 300)
    assert len(find_ink(extract_picture(page)).regions) == 3


def test_soft_shadow_is_not_ink():
    page = np.full((300, 400, 3), 255, np.uint8)
    page = cv2.GaussianBlur(cv2.circle(page, (200, 150), 70, (215,) * 3, -1), (0, 0), 25)
    for centre in ((30, 30), (370, 270)):
        cv2.circle(page, centre, 25, INK_COLOURS[0], -1)
    assert len(find_ink(extract_picture(page)).regions) == 2
