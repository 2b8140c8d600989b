import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from tests.support import marks
from tmviewer.annotation.near_duplicates import align_pictures
from tmviewer.imaging.loading import read_picture


def render_logo(text="ORBIS", colour="black", scale=1.0, offset=(0, 0)):
    logo = Image.new("RGB", (400, 400), "white")
    draw = ImageDraw.Draw(logo)
    draw.ellipse((60, 30, 340, 270), outline=colour, width=16)
    draw.text((200, 330), text, colour, ImageFont.load_default(70), "mm")
    page = Image.new("RGB", (900, 900), "white")
    page.paste(logo.resize((round(400 * scale),) * 2), offset)
    return read_picture(marks.encode_image(page))


@pytest.mark.parametrize("scale", [0.4, 1.7])
def test_rescaled_and_recoloured_copy_is_aligned(scale):
    matrix = align_pictures(render_logo(), render_logo("ORBIS", "red", scale, (90, 40)))
    assert matrix @ [340, 270, 1] == pytest.approx(np.array([340, 270]) * scale + (90, 40), abs=1)


@pytest.mark.parametrize("text", ["ORBIT", "ORRIS", "OBRIS"])
def test_changed_letter_is_no_duplicate(text):
    assert align_pictures(render_logo(), render_logo(text)) is None
