import math
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from tests.support import marks
from tmviewer.decomposition.detection import detect_decomposition
from tmviewer.decomposition.model import Decomposition
from tmviewer.decomposition.ocr import proposals
from tmviewer.decomposition.ocr.ctc import CtcDecoder
from tmviewer.decomposition.ocr.model_files import PP_OCR, get_networks
from tmviewer.decomposition.ocr.recognition import read_text_lines
from tmviewer.decomposition.ocr.regions import LineRegion
from tmviewer.decomposition.ocr.text_lines import pack_text_lines, unpack_text_lines
from tmviewer.imaging.ink import find_ink
from tmviewer.imaging.loading import read_picture
from tmviewer.models.pretrained import find_model

CJK_FONT_PATH = Path("/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc")
STAR = marks.make_star(200, 130, 100)


@pytest.fixture(scope="module")
def read_image(ocr_model_directory):
    networks = get_networks(find_model(PP_OCR, ocr_model_directory))

    def read_lines(image, use_figures=True):
        picture = read_picture(marks.encode_image(image))
        figures = detect_decomposition(find_ink(picture)).decomposition.figures
        return read_text_lines(networks, picture, Decomposition(figures if use_figures else ()))

    return read_lines


def get_texts(lines):
    return [line.text.upper().replace(" ", "") for line in lines]


def render_seal(top_text, bottom_text):
    image = marks.render_image(marks.make_star(200, 200, 60))
    for text, sign in (top_text, 1), (bottom_text, -1):
        for index, letter in enumerate(text):
            angle = 0.22 * (index - (len(text) - 1) / 2)
            tile = Image.new("L", (80, 80))
            ImageDraw.Draw(tile).text((40, 40), letter, 255, anchor="mm", font_size=46)
            position = round(160 + 145 * math.sin(angle)), round(160 - sign * 145 * math.cos(angle))
            rotated = tile.rotate(-sign * math.degrees(angle), Image.Resampling.BICUBIC)
            image.paste("black", position, rotated)
    return image


def test_lines_have_positions_and_prominences_that_survive_packing(read_image):
    name, slogan = (
        marks.make_text(200, 290, "ORBIS", 80),
        marks.make_text(200, 360, "fine teas", 28),
    )
    lines = read_image(marks.render_image(STAR, name, slogan))
    assert get_texts(lines) == ["ORBIS", "FINETEAS"]
    assert np.mean(lines[0].corners, axis=0) == pytest.approx([200, 290], abs=12)
    assert lines[0].prominence == 1 > 0.6 > lines[1].prominence > 0.1
    assert unpack_text_lines(pack_text_lines(lines)) == lines


def test_shapes_without_text_have_no_lines(read_image):
    for shape in (
        STAR,
        marks.make_circle(200, 200, 150, line=30),
        marks.make_triangle(200, 200, 150),
    ):
        assert read_image(marks.render_image(shape)) == ()


def test_reads_reversed_out_text(read_image):
    band = marks.make_rectangle(200, 200, 360, 140, colour="navy")
    image = marks.render_image(band, marks.make_text(200, 200, "Vantor", 70, "white"))
    assert get_texts(read_image(image)) == ["VANTOR"]


def test_reads_a_tiny_image(read_image):
    image = marks.render_image(marks.make_text(30, 10, "Melodia", 11), size=(60, 20))
    assert get_texts(read_image(image)) == ["MELODIA"]


def test_reads_a_monogram_that_fills_the_image(read_image):
    assert get_texts(read_image(marks.render_image(marks.make_text(200, 200, "KR", 260)))) == ["KR"]


@pytest.mark.parametrize("degrees", [25, 90, -90])
def test_reads_rotated_text(read_image, degrees):
    image = marks.render_image(marks.make_text(200, 200, "HARBOUR", 60))
    rotated = image.rotate(degrees, Image.Resampling.BICUBIC, fillcolor="white")
    assert get_texts(read_image(rotated)) == ["HARBOUR"]


def test_reads_a_column_of_upright_letters(read_image):
    letters = (marks.make_text(200, 50 + 60 * i, letter, 60) for i, letter in enumerate("BAKERY"))
    assert get_texts(read_image(marks.render_image(*letters))) == ["BAKERY"]


def test_reads_both_arcs_of_a_seal(read_image):
    assert get_texts(read_image(render_seal("NORTHERN", "BAKERY"))) == ["NORTHERN", "BAKERY"]


@pytest.mark.skipif(not CJK_FONT_PATH.exists(), reason="needs the font Noto Sans CJK")
@pytest.mark.parametrize("separator", ["", "\n"])
def test_reads_chinese_in_rows_and_columns(read_image, separator):
    image, font = marks.render_image(), ImageFont.truetype(CJK_FONT_PATH, 64)
    ImageDraw.Draw(image).text((30, 10), separator.join("龍鳳茶莊"), "black", font, spacing=0)
    assert get_texts(read_image(image)) == ["龍鳳茶莊"]


def test_word_figures_and_ink_rows_propose_what_the_detector_misses(read_image, monkeypatch):
    monkeypatch.setattr(proposals, "detect_regions", lambda *_: [])
    ring = marks.make_circle(200, 200, 190, line=8)
    framed = marks.render_image(ring, marks.make_text(200, 200, "Northern Mills", 36))
    assert get_texts(read_image(framed)) == ["NORTHERNMILLS"]
    assert get_texts(read_image(framed, use_figures=False)) != ["NORTHERNMILLS"]
    plain = marks.render_image(marks.make_text(200, 200, "ORBIS", 80))
    assert get_texts(read_image(plain, use_figures=False)) == ["ORBIS"]


def decode_frames(*frames):
    characters = ["", *"ABEORS3∧", " "]
    rows = [[frame.get(character, 0) for character in characters] for frame in frames]
    return CtcDecoder(characters).decode_readings(np.array(rows, np.float32))


def test_decoder_collapses_repeats_and_keeps_a_runner_up():
    readings = decode_frames({"B": 1}, {"B": 1}, {"": 1}, {"B": 1}, {"A": 0.6, "O": 0.4})
    confidences = {reading.text: reading.confidence for reading in reversed(readings)}
    assert readings[0].text == "BBA"
    assert 1 > confidences["BBA"] > confidences["BBO"] > 0.5


def test_decoder_reads_symbols_and_digits_among_letters_as_letters():
    assert decode_frames({"B": 1}, {"∧": 0.99, "A": 0.01}, {"R": 1})[0].text == "BAR"
    readings = decode_frames({"R": 1}, {"3": 0.99, "E": 0.01}, {"S": 1})
    assert [reading.text for reading in readings] == ["R3S", "RES"]


def test_band_locates_each_character(read_image):
    letters = [marks.make_text(80 + 60 * i, 200, letter, 70) for i, letter in enumerate("BRAND")]
    [line] = read_image(marks.render_image(*letters))
    steps = np.diff([x for x, _ in line.band.character_centres])
    assert steps / steps.mean() == pytest.approx([1] * 4, abs=0.3)
    assert line.corners[0][0] < line.band.character_centres[0][0] < line.band.centre[0]


def test_device_that_is_read_as_a_foreign_character_is_not_located():
    frames = np.eye(5, dtype=np.float32)[[4, 0, 1, 2, 3]]
    assert CtcDecoder(["", *"ABC山"]).locate_characters(frames) == pytest.approx([0.5, 0.7, 0.9])


def test_local_coordinates_of_an_arc_round_trip():
    for curvature in 0.01, -0.01, 0:
        region = LineRegion(np.array([50.0, 20]), 0.4, 400, 30, curvature)
        local = np.array([(-190.0, 12), (70, -9)])
        assert region.to_local(region.to_picture(*local.T)) == pytest.approx(local)
