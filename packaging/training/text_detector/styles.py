"""Augmentations that simulate lettering styles, printing and scanning."""

import io
from random import Random

import cv2
import numpy as np
from PIL import Image

from packaging.training.text_detector.layers import (
    INK_COLOURS,
    Layer,
    compose_layers,
    compute_outline_mask,
    create_layer,
    create_mask_layer,
)
from tmviewer.runtime.arrays import FloatArray, Pixels

PALE_COLOURS = ["#fc0", "#8cd", "#e58", "#bbb", "#9c4"]
FILL_COLOURS = [*INK_COLOURS[2:], *PALE_COLOURS, "#631"]


def generate_noise(rng: Random, shape: tuple[int, ...], grain: float) -> FloatArray:
    """Return a random field of about unit variance with a correlation length of `grain` pixels."""
    coarse = [int(side / grain) + 2 for side in shape[:2]]
    field = np.random.default_rng(rng.getrandbits(32)).standard_normal(coarse, np.float32)
    return np.asarray(cv2.resize(field, shape[1::-1], interpolation=cv2.INTER_CUBIC), np.float32)


def dilate_mask(mask: Pixels, radius: int) -> Pixels:
    structuring_element = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
    return np.asarray(cv2.dilate(np.pad(mask, radius), structuring_element), np.uint8)


def distort_text(mask: Pixels, rng: Random) -> Pixels:
    """Randomly slant, bend, taper, roughen, round, cut or underline the text in `mask`."""
    x, y, width, height = cv2.boundingRect(mask)
    mask = np.pad(mask[y : y + height, x : x + width], 24)
    if rng.random() < 0.25:
        map_y, map_x = np.indices(mask.shape, np.float32)
        relative_x, middle = map_x / mask.shape[1] * 2 - 1, len(mask) / 2
        choice = rng.random()
        if choice < 0.45:
            map_x += (map_y - middle) * rng.uniform(0.15, 0.5)
        elif choice < 0.65:
            map_y += rng.uniform(8, 22) * np.sin(
                relative_x * rng.uniform(1.5, 4) + rng.uniform(0, 6)
            )
        elif choice < 0.8:
            map_y = middle + (map_y - middle) * (1 + rng.uniform(-0.4, 0.4) * relative_x)
        else:
            grain = rng.choice([4, 25, 25])
            map_x += generate_noise(rng, mask.shape, grain) * (0.6 + grain / 12)
            map_y += generate_noise(rng, mask.shape, grain) * (0.6 + grain / 12)
        mask = np.asarray(cv2.remap(mask, map_x, map_y, cv2.INTER_LINEAR), np.uint8)
    choice, modified = rng.random(), mask.copy()
    if choice < 0.07:
        modified = (cv2.GaussianBlur(mask, (0, 0), 2) > rng.uniform(70, 130)) * np.uint8(255)
    elif choice < 0.09:
        modified[np.arange(len(mask)) % rng.randint(9, 16) < 3] = 0
    elif choice < 0.15:
        # A slit through the letters, or a bar that joins them.
        joins = choice > 0.125
        level = 24 + round(height * (rng.choice([0, 1, 1]) if joins else rng.uniform(0.2, 0.8)))
        cv2.line(modified, (20, level), (width + 28, level), 255 * joins, rng.randint(2, 6))
    return modified if modified.max() > 200 else mask


def apply_text_style(mask: Pixels, rng: Random, colour: str) -> Layer:
    """Return the text `mask` as a layer, randomly hollow, shaded, bordered or with a shadow."""
    text_layer, choice = create_mask_layer(mask, colour, is_text=True), rng.random()
    if choice < 0.07:
        hollow = compute_outline_mask(dilate_mask(mask, rng.randint(1, 3)), rng.choice([3, 3, 5]))
        return create_mask_layer(hollow, colour, is_text=True)
    if choice < 0.2:
        fill_layer = create_mask_layer(
            mask, rng.choice(["#fff"] * 6 + ["#f33", *PALE_COLOURS]), is_text=True
        )
        width, shadow_offset = rng.randint(1, 5), rng.choice([0, 0, rng.randint(1, 4)])
        placements = [
            (
                create_mask_layer(dilate_mask(mask, width), colour, is_text=True),
                shadow_offset,
                shadow_offset,
            ),
            (fill_layer, 0, 0),
        ]
        if rng.random() < 0.25:
            border_layer = create_mask_layer(
                dilate_mask(mask, width + rng.randint(2, 5)), rng.choice(FILL_COLOURS), is_text=True
            )
            placements.insert(0, (border_layer, shadow_offset, shadow_offset))
        text_layer = compose_layers(placements)  # type: ignore[arg-type]
    return apply_shading(text_layer, rng) if rng.random() < 0.07 else text_layer


def apply_shading(source_layer: Layer, rng: Random) -> Layer:
    """Return `source_layer` with simulated highlights and shadows."""
    pixels = np.asarray(source_layer.image, np.float32).copy()
    light = generate_noise(
        rng, pixels.shape, max(source_layer.size) / rng.uniform(1.5, 6)
    ) * rng.uniform(25, 60)
    relief = cv2.GaussianBlur(source_layer.mask.astype(np.float32), (0, 0), rng.uniform(1.5, 3))
    light += (relief - np.roll(relief, (3, 2), (0, 1))) * rng.choice([0, 1.2])
    pixels[..., :3] += light[..., None] + 30
    return Layer(Image.fromarray(pixels.clip(0, 255).astype(np.uint8)), source_layer.text_mask)


def create_background(size: tuple[int, int], rng: Random) -> Layer:
    """Return a textured panel, like a label or a photograph's background."""
    pixels = np.array(Image.new("RGB", size, rng.choice(FILL_COLOURS)), np.float32) * 0.5 + 110
    grain = generate_noise(rng, pixels.shape, rng.uniform(3, 30)) * rng.uniform(0, 22)
    pixels += (grain + 20 * generate_noise(rng, pixels.shape, max(size) / 2))[..., None]
    return create_layer(Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).convert("RGBA"))


def simulate_scan(page: Pixels, rng: Random) -> Pixels:
    """Return `page` after JPEG compression and, at random, photocopier or scanner noise."""
    choice = rng.random()
    if choice < 0.1 and page.size > 3 * 200**2:
        ink = (page.min(axis=2) < 215) + 0.7 * generate_noise(rng, page.shape, 1)
        page = np.dstack([(cv2.GaussianBlur(ink, (0, 0), 1.1) < 0.5) * np.uint8(255)] * 3)
    elif choice < 0.3:
        blurred = cv2.GaussianBlur(page, (0, 0), rng.uniform(0.4, 1.1)).astype(np.float32)
        grain = generate_noise(rng, page.shape, rng.uniform(1, 3))[..., None] * rng.uniform(0, 0.07)
        page = (255 - (255 - blurred) * (rng.uniform(0.6, 1) + grain)).clip(0, 255).astype(np.uint8)
    file = io.BytesIO()
    Image.fromarray(page).convert("L" if rng.random() < 0.15 else "RGB").save(
        file, "JPEG", quality=rng.randint(55, 95)
    )
    return np.asarray(Image.open(file).convert("RGB"))
