"""Imitations of a drawing, made from its pixels: other styles, details, shading, words, scans."""

from random import Random
from string import ascii_letters

import cv2
import numpy as np
from PIL import Image, ImageDraw

from tmviewer.runtime.arrays import BoolArray, Pixels
from training.text_detector.assets import LATIN_FONTS, load_font_faces
from training.text_detector.styles import generate_noise


def imitate_drawing(pixels: Pixels, rng: Random) -> Pixels:
    """Apply each alteration to the RGB `pixels` with its probability."""
    for alteration, probability in (
        (_change_details, 0.3),
        (_change_style, 0.55),
        (_add_shading, 0.25),
        (_overprint_word, 0.15),
        (_simulate_scan, 0.2),
    ):
        if rng.random() < probability:
            pixels = alteration(pixels, rng)
    return pixels


def _compute_ink_mask(pixels: Pixels, threshold: float = 225) -> BoolArray:
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) < threshold)


def _change_details(pixels: Pixels, rng: Random) -> Pixels:
    """Remove or shift some minor components, and draw a few short lines inside the others."""
    ink = _compute_ink_mask(pixels)
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(ink.astype(np.uint8))
    result = pixels.copy()
    minor = np.flatnonzero(statistics[:, cv2.CC_STAT_AREA] < 0.15 * ink.sum()).tolist()
    for label in rng.sample(minor, (len(minor) + 2) // 3):
        mask = cv2.dilate((labels == label).astype(np.uint8), np.ones((3, 3))) > 0
        result[mask] = 255
        if rng.random() < 0.6:
            shift = rng.randint(-8, 8), rng.randint(-8, 8)
            shifted = np.roll(np.where(mask[..., None], pixels, 255), shift, (0, 1))
            result = np.minimum(result, shifted)
    positions = np.argwhere(ink)[:, ::-1]
    for _ in range(rng.randint(0, 7) if len(positions) else 0):
        centre, axes = rng.choice(positions).tolist(), (rng.randint(2, 22), rng.randint(1, 8))
        colour = (255 * rng.randrange(2),) * 3
        cv2.ellipse(result, centre, axes, rng.uniform(0, 180), 0, rng.choice([150, 360]), colour, 2)
    return result


def _change_style(pixels: Pixels, rng: Random) -> Pixels:
    """Binarise `pixels` and outline, dilate, erode, simplify, fill or extrude the ink."""
    ink = _compute_ink_mask(pixels, rng.uniform(150, 235)).astype(np.uint8)
    element = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (rng.choice([3, 3, 5, 7, 9]),) * 2)
    match rng.randrange(8):
        case 0 | 1:
            styled = cv2.dilate(cv2.Canny(pixels, 60, 120) // 255, element)
        case 2:
            styled = cv2.dilate(ink, element)
        case 3:
            styled = cv2.erode(ink, np.ones((rng.choice([3, 4, 5]),) * 2))
        case 4:
            styled = cv2.GaussianBlur(ink, (0, 0), rng.uniform(2, 4))
        case 5 | 6:
            styled, fill_probability = ink, rng.choice([0.5, 1])
            for outline in cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
                if cv2.contourArea(outline, oriented=True) > 0 and rng.random() < fill_probability:
                    cv2.fillPoly(styled, [outline], 1)
        case _:
            shadow = np.roll(ink, (rng.randint(2, 8), rng.randint(-8, 8)), (0, 1))
            styled = np.maximum(shadow, cv2.dilate(ink, np.ones((4, 4)))) - ink
    grey = cv2.GaussianBlur((styled == 0) * np.uint8(255), (0, 0), 0.8)
    return np.asarray(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), np.uint8)


def _add_shading(pixels: Pixels, rng: Random) -> Pixels:
    """Lighten the ink with a gradient, a highlight, a bevel, hatching or a texture."""
    shape, angle = pixels.shape[:2], rng.uniform(0, 2 * np.pi)
    y, x = np.indices(shape) / max(shape) - 0.5
    ramp = x * np.cos(angle) + y * np.sin(angle)
    match rng.randrange(5):
        case 0:
            lightness = 0.5 + 1.3 * ramp
        case 1:
            lightness = 0.5 * (generate_noise(rng, shape, 70) > 0) + ramp / 2
        case 2:
            relief = cv2.GaussianBlur(_compute_ink_mask(pixels).astype(np.float32), (0, 0), 3)
            lightness = 0.4 + relief - np.roll(relief, 3, (0, 1))
        case 3:
            lightness = 0.5 + 2 * np.sin(ramp * rng.uniform(70, 200))
        case _:
            lightness = 0.3 + 0.25 * generate_noise(rng, shape, rng.uniform(3, 15))
    lightened = pixels + (255 - pixels) * lightness.clip(0, 0.88)[..., None]
    return np.asarray(lightened, np.uint8)


def _overprint_word(pixels: Pixels, rng: Random) -> Pixels:
    image = Image.fromarray(pixels)
    word = "".join(rng.choices(ascii_letters, k=rng.randint(2, 8)))
    font = rng.choice(load_font_faces(rng.choice(LATIN_FONTS), "latin"))
    position = image.width / 2, image.height * rng.choice([0.5, rng.uniform(0.2, 0.85)])
    fill, stroke = rng.sample(["black", "white"], 2)
    ImageDraw.Draw(image).text(
        position,
        rng.choice([word, word.upper()]),
        fill,
        font.font_variant(size=max(8, image.width * rng.uniform(0.6, 1.4) / max(len(word), 4))),
        "mm",
        stroke_width=rng.choice([0, 2, 5]),
        stroke_fill=stroke,
    )
    return np.asarray(image)


def _simulate_scan(pixels: Pixels, rng: Random) -> Pixels:
    ink = 1 - cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) / np.float32(255)
    noise = generate_noise(rng, ink.shape, rng.uniform(1.2, 4)) * rng.uniform(0.03, 0.16)
    blurred = cv2.GaussianBlur(ink / max(ink.max(), 0.1), (0, 0), rng.uniform(0.6, 1.8))
    is_paper = blurred + noise * (blurred > 0.01) < rng.uniform(0.25, 0.6)
    return np.asarray(cv2.cvtColor(is_paper * np.uint8(255), cv2.COLOR_GRAY2RGB), np.uint8)
