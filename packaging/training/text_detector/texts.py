"""Random lettering: lines, blocks and arcs of text."""

import math
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from packaging.training.text_detector.assets import (
    CJK_FONTS,
    LATIN_FONTS,
    list_common_characters,
    load_font_faces,
)
from packaging.training.text_detector.layers import (
    INK_COLOURS,
    Layer,
    compose_layers,
    create_mask_layer,
    stack_layers,
)
from packaging.training.text_detector.styles import FILL_COLOURS, apply_text_style, distort_text
from tmviewer.runtime.arrays import Pixels

_WEIGHTED_LETTERS = "aaabccddeeeefghiiijkllmmnnnooopqrrrssstttuuvwxyz"
# Characters with few strokes, which are common in names and easily misclassified as bars or boxes.
_SIMPLE_CJK_CHARACTERS = "一二三十人大小山川口日月中工上下力子心王田石之天木水"


def _generate_text(rng: Random, *, long: bool) -> tuple[str, ImageFont.FreeTypeFont, bool]:
    """Return a random text, a font for it, and whether it is East Asian."""
    if rng.random() < 0.33:
        name, subset, encoding = rng.choice(CJK_FONTS)
        length = rng.choice([2, 3, 3, 4, 5]) + 3 * long
        text = rng.choices(list_common_characters(name, subset, encoding), k=length)
        if subset != "korean":
            text = [rng.choice(_SIMPLE_CJK_CHARACTERS) if rng.random() < 0.15 else c for c in text]
        return "".join(text), rng.choice(load_font_faces(name, subset)), True
    words = [
        "".join(
            rng.choices(_WEIGHTED_LETTERS if rng.random() < 0.96 else "0123456789&-.", k=length)
        )
        for length in rng.choices([2, 3, *range(3, 10), 4, 5, 6], k=rng.choice([1, 1, 1, 2]) + long)
    ]
    case = rng.choice([str.upper, str.title, str.lower])
    return (
        case(" ".join(words)),
        rng.choice(load_font_faces(rng.choice(LATIN_FONTS), "latin")),
        False,
    )


def render_text_mask(text: str, font: ImageFont.FreeTypeFont, spacing: float, bold: int) -> Pixels:
    page = Image.new("L", (round(font.getlength(text) + abs(spacing) * len(text)) + 90, 150))
    draw, x = ImageDraw.Draw(page), 30.0
    for run in text if spacing else [text]:
        draw.text((x, 100), run, 255, font, "ls", stroke_width=bold)
        x += font.getlength(run) + spacing
    return np.asarray(page)


def render_initial(rng: Random, colour: str) -> Layer:
    font = rng.choice(load_font_faces(rng.choice(LATIN_FONTS), "latin"))
    return create_mask_layer(
        render_text_mask(rng.choice(_WEIGHTED_LETTERS).upper(), font, 0, 2), colour
    )


def _render_jittered_text(
    text: str, font: ImageFont.FreeTypeFont, rng: Random, colour: str
) -> Layer:
    """Render `text` with a random size, tilt, baseline or colour per letter."""
    jitter, tilt, is_multicoloured = (
        rng.choice([0, 0.07, 0.16]),
        rng.choice([0, 0, 9]),
        rng.random() < 0.35,
    )
    style, spacing, x, placements = rng.getrandbits(32), rng.uniform(-6, 8), 0.0, []
    for index, character in enumerate(text.replace(" ", "")[:9]):
        ink = rng.choice(FILL_COLOURS) if is_multicoloured else colour
        glyph = apply_text_style(render_text_mask(character, font, 0, 1), Random(style), ink)
        factor = math.exp(rng.gauss(0, jitter)) * (rng.choice([1, 1.3, 1.6]) if index == 0 else 1)
        glyph = glyph.scale_by(factor).rotate_by(rng.gauss(0, tilt))
        placements.append(
            (glyph, x + glyph.size[0] / 2, rng.gauss(0, 60 * jitter) - glyph.size[1] / 3)
        )
        x += glyph.size[0] + spacing - tilt / 2
    return compose_layers(placements)


def render_text_line(rng: Random, colour: str, *, long: bool = False) -> Layer:
    """Render a random line of text."""
    text, font, is_cjk = _generate_text(rng, long=long)
    bold = rng.choice([0, 0, 0, 0, 1, 2])
    if rng.random() < (0.15 if is_cjk else 0.015):
        glyphs = [
            create_mask_layer(render_text_mask(c, font, 0, bold), colour, is_text=True)
            for c in text[:5].strip()
        ]
        return stack_layers(glyphs, rng.uniform(5, 35), rng, vertical=True)
    if not long and rng.random() < 0.12:
        return _render_jittered_text(text, font, rng, colour)
    spacing = rng.choice([0, 0, 0, -3, rng.uniform(-7, 8), 40 * rng.random()])
    text_layer = apply_text_style(
        distort_text(render_text_mask(text, font, spacing, bold), rng), rng, colour
    )
    if is_cjk and rng.random() < 0.15:
        letters = "".join(rng.choices(_WEIGHTED_LETTERS, k=rng.randint(1, 4))).upper()
        latin = create_mask_layer(render_text_mask(letters, font, 0, bold), colour, is_text=True)
        text_layer = stack_layers([latin, text_layer], rng.uniform(5, 25), rng, vertical=False)
    if rng.random() < 0.14:
        if not is_cjk and rng.random() < 0.4:
            font = rng.choice(load_font_faces(rng.choice(LATIN_FONTS), "latin"))
        part = rng.choice([str.title, str.lower, str.upper])(text[::-1][: rng.randint(2, 6)])
        extra_layer = create_mask_layer(
            render_text_mask(part, font, 0, 0), rng.choice(INK_COLOURS), is_text=True
        )
        text_layer = stack_layers(
            rng.sample([text_layer, extra_layer], 2), rng.uniform(2, 20), rng, vertical=False
        )
    return text_layer.scale_by(math.exp(rng.gauss(0, 0.16)), 1)


def render_text_block(rng: Random, colour: str) -> Layer:
    """Render one to three random lines of text."""
    lines = [render_text_line(rng, colour)]
    vertical = lines[0].size[0] > lines[0].size[1]
    for _ in range(rng.choice([0, 0, 0, 0, 1, 1, 2])):
        extra_layer = render_text_line(
            rng, rng.choice([colour, colour, *INK_COLOURS[3:7]]), long=rng.random() < 0.5
        )
        fit = max(lines[0].size) * rng.uniform(0.5, 1.1) / max(extra_layer.size)
        lines.append(extra_layer.scale_by(min(fit, 1.2)))
    if rng.random() < 0.06:
        rule = np.full((rng.randint(3, 9), max(lines[0].size)), 255, np.uint8)
        lines.insert(1, create_mask_layer(rule if vertical else rule.T, colour))
    return stack_layers(lines, rng.uniform(4, 24), rng, vertical=vertical)


def render_text_arcs(radius: float, rng: Random, colour: str) -> list[tuple[Layer, float, float]]:
    """Return glyph placements on a circle of `radius` about the origin: above, below or both."""
    placements = []
    for side in rng.choice([[1], [-1], [1, -1], [1, -1]]):
        text, font, _ = _generate_text(rng, long=rng.random() < 0.6)
        advances = np.array([font.getlength(character) for character in text]) + rng.uniform(0, 14)
        scale = min(rng.uniform(0.6, 1.1), 2.7 * radius / advances.sum())
        angles = (advances.cumsum() - advances / 2 - advances.sum() / 2) * scale / radius
        for character, angle in zip(text, angles, strict=True):
            if character != " ":
                glyph = create_mask_layer(
                    render_text_mask(character, font, 0, 0), colour, is_text=True
                )
                glyph = glyph.scale_by(scale).rotate_by(-side * math.degrees(angle))
                placements.append(
                    (glyph, radius * math.sin(angle), -side * radius * math.cos(angle))
                )
    return placements
