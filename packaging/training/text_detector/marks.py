"""Synthetic marks of devices and text, with ground-truth text masks."""

import math
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageOps

from packaging.training.text_detector.assets import load_font_faces
from packaging.training.text_detector.devices import (
    add_carrier,
    render_arrangement,
    render_device,
    render_ornament,
    render_primitive,
)
from packaging.training.text_detector.layers import (
    INK_COLOURS,
    Layer,
    compose_layers,
    create_layer,
    create_mask_layer,
    stack_layers,
)
from packaging.training.text_detector.styles import (
    FILL_COLOURS,
    apply_shading,
    create_background,
    dilate_mask,
    simulate_scan,
)
from packaging.training.text_detector.texts import (
    render_text_arcs,
    render_text_block,
    render_text_line,
    render_text_mask,
)
from tmviewer.runtime.arrays import Pixels


def add_text_arc(centre: Layer, rng: Random, colour: str) -> Layer:
    """Add text on an arc around `centre`: alone, between rings, or in white on a band."""
    radius = math.hypot(*centre.size) / 2 * rng.uniform(0.95, 1.25)
    banded, placements = rng.random() < 0.3, []
    for ring in [50, -40] if banded else rng.choice([[], [], [50], [50, -40]]):
        ink, width = ("#fff" if ring < 0 else colour, 0) if banded else (colour, rng.randint(3, 9))
        placements.append((render_primitive(rng, 0, 2 * (radius + ring), ink, width), 0.0, 0.0))
    ink = "#fff" if banded else colour
    if rng.random() < 0.3:
        separator = render_primitive(rng, rng.choice([0, 1]), 30, ink, 0)
        placements += [(separator, side * radius, 0) for side in (-1, 1)]
    return compose_layers([*placements, (centre, 0, 0), *render_text_arcs(radius, rng, ink)])


def add_text_label(emblem: Layer, rng: Random, colour: str) -> Layer:
    """Add text on a white patch within `emblem`, or on a label joined to it."""
    text_layer = (
        render_text_block(rng, colour) if rng.random() < 0.4 else render_text_line(rng, colour)
    )
    text_layer = text_layer.scale_by(
        max(emblem.size) * rng.uniform(0.4, 0.95) / max(text_layer.size)
    )
    width, height = (side + rng.randint(10, 30) for side in text_layer.size)
    white_patch = create_mask_layer(np.full((height, width), 255, np.uint8), "#fff")
    label = add_carrier(text_layer, rng, colour) if rng.random() < 0.4 else text_layer
    y = rng.choice([0, rng.uniform(-0.2, 0.65)]) * emblem.size[1]
    return compose_layers([(emblem, 0, 0), (white_patch, 0, y), (label, 0, y)])


def overlay_text(emblem: Layer, rng: Random, colour: str) -> Layer:
    """Draw text over `emblem`, in another colour or with a halo."""
    halo = rng.random() < 0.4
    text_layer = render_text_line(rng, colour if halo else rng.choice(["#fff", *FILL_COLOURS]))
    text_layer = text_layer.scale_by(
        max(emblem.size) * rng.uniform(0.7, 1.7) / max(text_layer.size)
    )
    text_layer = text_layer.rotate_by(rng.choice([0, 0, rng.uniform(-10, 35)]))
    y = rng.choice([0, rng.uniform(-0.3, 0.5)]) * emblem.size[1]
    halo_layer = create_mask_layer(
        dilate_mask(np.asarray(text_layer.text_mask), rng.randint(3, 8)), "#fff"
    )
    return compose_layers([(emblem, 0, 0), *[(halo_layer, 0, y)] * halo, (text_layer, 0, y)])


def add_inner_text(emblem: Layer, rng: Random, colour: str) -> Layer:
    """Add text in the largest uniform area of `emblem`, as on a shield, hat or bottle."""
    text_layer = (
        render_text_block(rng, colour) if rng.random() < 0.3 else render_text_line(rng, colour)
    )
    page = np.asarray(_flatten_on_white(emblem).convert("L"))
    plain_area = cv2.morphologyEx(page, cv2.MORPH_GRADIENT, np.ones((3, 3))) < 25
    hull_mask = np.zeros_like(page)
    cv2.fillConvexPoly(hull_mask, cv2.convexHull(np.argwhere(page < 250)[:, ::-1].copy()), 1)
    # Rescale so that the text is square, then find the largest free square.
    aspect = text_layer.size[0] / text_layer.size[1]
    size = max(3, round(len(page[0]) / aspect)), len(page)
    free = cv2.resize(np.float32(plain_area * hull_mask), size, interpolation=cv2.INTER_AREA) > 0.99
    distances = cv2.distanceTransform(np.pad(free, 1).astype(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1]
    _, half_side, _, (x, y) = cv2.minMaxLoc(distances)
    if half_side * min(1, aspect) < 7:
        return add_text_label(emblem, rng, colour)
    x = min(int((x + 0.5) * aspect), len(page[0]) - 1)
    text_layer = text_layer.scale_by(2 * half_side * rng.uniform(0.7, 1) / text_layer.size[1])
    text_layer = text_layer.to_white() if page[y, x] < 170 else text_layer
    return compose_layers([(emblem, emblem.size[0] / 2, emblem.size[1] / 2), (text_layer, x, y)])


def render_integrated_mark(rng: Random, colour: str, text_colour: str) -> Layer:
    """Render a device with integrated text."""
    choice = rng.random()
    emblem = render_ornament(rng, colour) if choice < 0.05 else render_device(rng, colour)
    join = add_text_label if choice < 0.3 else overlay_text if choice < 0.55 else add_inner_text
    result = (
        add_text_arc(emblem, rng, text_colour) if choice > 0.82 else join(emblem, rng, text_colour)
    )
    return result.scale_by(260 / math.prod(result.size) ** 0.5)


def render_adjacent_mark(rng: Random, colour: str, text_colour: str) -> Layer:
    """Render a device with text beside, below or above it."""
    emblem = (
        render_integrated_mark(rng, colour, text_colour)
        if rng.random() < 0.1
        else render_device(rng, colour)
    )
    text_layer, vertical = render_text_block(rng, text_colour), rng.random() < 0.42
    if rng.random() < 0.06:
        plain_area = render_primitive(rng, rng.choice([0, 1, 3, 4, 5, 6]), 240, colour, 0)
        emblem = create_layer(plain_area.rotate_by(rng.choice([0, rng.uniform(0, 360)])).image)
    if rng.random() < 0.06:
        text_layer = add_carrier(text_layer, rng, text_colour)
    if rng.random() < 0.06:
        emblem = add_carrier(render_text_block(rng, colour), rng, colour)
        emblem = emblem.scale_by(240 / max(emblem.size))
    if rng.random() < 0.05:
        text_layer, vertical = text_layer.rotate_by(rng.choice([90, -90])), False
    if vertical:
        size_ratio = rng.choice([rng.uniform(0.7, 2.4)] * 3 + [rng.uniform(2.4, 6)])
    else:
        size_ratio = rng.choice([rng.uniform(0.3, 1.05)] * 3 + [rng.uniform(0.85, 1.1)] * 2 + [1.6])
    text_layer = text_layer.scale_by(
        min(4, size_ratio * emblem.size[not vertical] / text_layer.size[not vertical])
    )
    layers = rng.choices(
        [[emblem, text_layer], [text_layer, emblem], [emblem, text_layer, emblem]], [16, 3, 1]
    )
    return stack_layers(layers[0], rng.uniform(-10, 60), rng, vertical=vertical)


def render_mark(rng: Random) -> Layer:
    colour, choice = rng.choice(INK_COLOURS), rng.random()
    text_colour = colour if rng.random() < 0.55 else rng.choice(INK_COLOURS)
    if choice < 0.08:
        result = render_arrangement(rng, colour)
    elif choice < 0.32:
        result = render_device(rng, colour)
        if rng.random() < 0.13:
            copies = [result.scale_by(rng.choice([1, rng.uniform(0.6, 1)])) for _ in range(3)]
            result = stack_layers(
                copies[rng.randrange(2) :], rng.uniform(20, 90), rng, vertical=choice < 0.16
            )
    elif choice < 0.5:
        result = render_text_block(rng, text_colour).rotate_by(
            rng.uniform(-25, 50) if rng.random() < 0.1 else 0
        )
    else:
        result = (render_integrated_mark if choice < 0.7 else render_adjacent_mark)(
            rng, colour, text_colour
        )
    if rng.random() < 0.07:
        font = rng.choice(load_font_faces(rng.choice(["arimo", "tinos", "inter"]), "latin"))
        symbol = create_mask_layer(
            render_text_mask(rng.choice(["®", "®", "TM", "©"]), font, 0, 0),
            text_colour,
            is_text=True,
        )
        symbol = symbol.scale_by(min(result.size) * rng.uniform(0.1, 0.25) / symbol.size[1])
        x, y = (
            result.size[0] + symbol.size[0] + 6,
            (result.size[1] - symbol.size[1]) * rng.choice([-1, -1, 1]),
        )
        result = compose_layers([(result, 0, 0), (symbol, x / 2, y / 2)])
    effect_choice = rng.random()
    if effect_choice < 0.15:
        result = add_carrier(result, rng, rng.choice(INK_COLOURS))
    elif effect_choice < 0.18:
        result = compose_layers(
            [
                (create_background((result.size[0] + 50, result.size[1] + 70), rng), 0, 0),
                (result, 0, 0),
            ]
        )
    return apply_shading(result, rng) if effect_choice < 0.02 else result


def _flatten_on_white(source_layer: Layer) -> Image.Image:
    return Image.alpha_composite(
        Image.new("RGBA", source_layer.size, "white"), source_layer.image
    ).convert("RGB")


def generate_filing(rng: Random) -> tuple[Pixels, Pixels]:
    """Return a random mark with simulated filing artefacts, and its text mask."""
    result = render_mark(rng)
    side = rng.uniform(90, 200) if rng.random() < 0.25 else rng.uniform(200, 320)
    result = result.scale_by(
        min(side / math.prod(result.size) ** 0.5, 2.2 * side / max(result.size))
    )
    page = np.asarray(ImageOps.expand(_flatten_on_white(result), 6, "white"))
    return simulate_scan(page, rng), np.pad(np.asarray(result.text_mask), 6)
