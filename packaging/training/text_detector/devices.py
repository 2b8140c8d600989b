"""Random devices: the non-text elements of synthetic marks."""

import math
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageDraw

from packaging.training.text_detector.assets import render_random_icon
from packaging.training.text_detector.layers import (
    INK_COLOURS,
    Layer,
    compose_layers,
    compute_outline_mask,
    create_layer,
    create_mask_layer,
    stack_layers,
)
from packaging.training.text_detector.styles import FILL_COLOURS, apply_shading, generate_noise
from packaging.training.text_detector.texts import render_initial

_DILATION_ELEMENT = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (15, 15))


def render_primitive(rng: Random, sides: int, size: float, colour: str, width: int) -> Layer:
    """Render a disc (0), star (1), crescent (2) or polygon; an outline unless `width` is 0."""
    page = Image.new("L", (round(size),) * 2)
    draw, r = ImageDraw.Draw(page), size / 2 - 1
    fill = None if width else 255
    if sides in (0, 2):
        draw.ellipse((0, 0, 2 * r, 2 * r), 255 if sides else fill, 255, width)
        if sides:
            draw.ellipse((rng.uniform(0.6, 1) * r, 0.2 * r, 2.4 * r, 1.8 * r), 0)
    elif sides == 1:
        angles = np.arange(10) * np.pi / 5
        distance = r * np.tile([1, rng.uniform(0.38, 0.55)], 5)
        tips = np.column_stack([r + distance * np.sin(angles), r - distance * np.cos(angles)])
        draw.polygon(tips.ravel().tolist(), fill, 255, width)
    elif sides == 4 and rng.random() < 0.3:
        draw.rounded_rectangle((0, 0, 2 * r, 2 * r), rng.uniform(0.1, 0.5) * r, fill, 255, width)
    else:
        draw.regular_polygon((r, r, r), sides, 0, fill, 255, width)
    return create_mask_layer(np.asarray(page), colour)


def render_arrangement(rng: Random, colour: str) -> Layer:
    """Render shapes or bars in a row, grid or ring: hard negatives spaced like letters."""
    count, columns = rng.randint(2, 9), rng.choice([1, 2, 3, 9, 9])
    ring, bars, mixed = (rng.random() < probability for probability in (0.25, 0.25, 0.45))
    sides, width = rng.choice([0, 0, 1, 1, 2, 3, 4, 4, 5, 6]), rng.choice([0, rng.randint(3, 9)])
    spacing, spread = rng.uniform(60, 135), rng.choice([0, 0.08, 0.08, 0.4])
    shift, placements = rng.choice([0, 0, 0.5]), []
    for index in range(count * 2 if ring and bars else count):
        kind = 4 if bars else rng.randrange(7) if mixed else sides
        tint = rng.choice(INK_COLOURS) if shift and spread else colour
        element = render_primitive(
            rng, kind, 80 * (1 - spread * rng.random()), tint, 0 if bars else width
        )
        if bars:
            element = element.scale_by(1, rng.uniform(1, 5) if mixed else 3)
        row, column = divmod(index, 9 if bars else columns)
        x, y = (column + shift * (row % 2)) * spacing, row * spacing
        if ring:
            angle, radius = index / count * math.pi * (2 - bars), spacing * count / (5.5 - 3 * bars)
            x, y = radius * math.cos(angle), radius * math.sin(angle)
            element = element.scale_by(1, 0.45).rotate_by(-math.degrees(angle)) if bars else element
        elif bars:
            y = -shift * element.size[1]
        elif mixed and rng.random() < 0.7:
            element = element.rotate_by(rng.uniform(0, 360))
        placements.append((element, x + rng.gauss(0, 20 * spread), y + rng.gauss(0, 20 * spread)))
    result = compose_layers(placements)
    if not bars and rng.random() < 0.2:
        result = add_carrier(result.scale_by(0.5), rng, colour)
    return result.rotate_by(rng.choice([45, 90, 90])) if rng.random() < 0.2 else result


def _render_dashed_outline(rng: Random, colour: str) -> Layer:
    """Render a dashed outline, sometimes around an icon."""
    ring = render_primitive(rng, rng.choice([0, 0, 3, 4, 4, 6]), 260, colour, rng.randint(3, 12))
    y, x = np.indices(ring.mask.shape)
    angles = np.arctan2(y - y.mean(), x - x.mean()) / (2 * np.pi)
    ring = create_mask_layer(
        ring.mask * (angles * rng.randint(3, 36) % 1 < rng.uniform(0.55, 0.92)), colour
    )
    if rng.random() < 0.5:
        return ring
    return compose_layers(
        [(ring, 0, 0), (create_layer(render_random_icon(rng, colour)).scale_by(0.45), 0, 0)]
    )


def render_ornament(rng: Random, colour: str) -> Layer:
    """Render a wreath, rosette or dial."""
    motif = (
        create_layer(render_random_icon(rng, colour))
        if rng.random() < 0.7
        else render_primitive(rng, 4, 240, colour, 0)
    )
    count = rng.randint(5, 36 if rng.random() < 0.7 else 60)
    motif = motif.scale_by(rng.uniform(1.2, 3.5) / count, rng.uniform(0.06, 0.35))
    angles = np.linspace(0, rng.choice([np.pi, 2 * np.pi]), count, endpoint=False)
    return compose_layers(
        [(motif.rotate_by(-np.degrees(t)), 120 * np.sin(t), -120 * np.cos(t)) for t in angles]
    )


def _render_illustration(rng: Random, colour: str) -> Layer:
    """Render overlapping icons as a dense line drawing or a grainy photograph."""
    icons = (
        create_layer(render_random_icon(rng, colour)).scale_by(rng.uniform(0.4, 1))
        for _ in range(rng.randint(2, 4))
    )
    composite = compose_layers([(each, rng.gauss(0, 35), rng.gauss(0, 60)) for each in icons])
    pixels = np.asarray(composite.image, np.float32).copy()
    grain = generate_noise(rng, pixels.shape, rng.uniform(3, 14)) * rng.choice([0, 25, 60])
    if rng.random() < 0.6:
        pixels[..., :3] += grain[..., None]
    else:
        edges = cv2.Canny(np.asarray(composite.image.convert("RGBa")), 80, 160)
        return create_mask_layer(
            np.asarray(cv2.dilate(edges, np.ones((2, 2)))) * (grain < 30), colour
        )
    return create_layer(Image.fromarray(pixels.clip(0, 255).astype(np.uint8)))


def _render_abstract_device(rng: Random, colour: str) -> Layer:
    """Render strokes or wedges in a circle or row, or a sliced shape."""
    if rng.random() < 0.35:
        mask = render_primitive(rng, rng.choice([0, 0, 3, 4, 6]), 240, colour, 0).mask
        y, x = np.indices(mask.shape, np.float32)
        angle, spacing = rng.choice([0, 1.57, rng.uniform(0, 3)]), rng.uniform(25, 90)
        along = x * math.cos(angle) + y * math.sin(angle)
        along += generate_noise(rng, mask.shape, 150) * rng.choice([0, 25])
        return create_mask_layer(mask * (along / spacing % 1 > rng.uniform(0.12, 0.4)), colour)
    mask = np.zeros((130, 130), np.uint8)
    path = np.array([(rng.uniform(15, 115), rng.uniform(15, 115)) for _ in range(4)])
    if rng.random() < 0.6:
        t = np.linspace(0, 1, 24)[:, None]
        path = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3]) @ path
    if rng.random() < 0.5:
        cv2.fillPoly(mask, [path.astype(np.int32)], 255)
    cv2.polylines(mask, [path.astype(np.int32)], False, 255, rng.randint(3, 26))
    count, radius, is_multicoloured = rng.randint(2, 6), rng.uniform(25, 75), rng.random() < 0.35
    is_radial, direction, placements = rng.random() < 0.7, rng.choice([0, math.pi / 2]), []
    for index in range(count):
        element = create_mask_layer(mask, rng.choice(FILL_COLOURS) if is_multicoloured else colour)
        angle, distance = (
            (index / count * math.tau, radius) if is_radial else (direction, index * radius)
        )
        element = element.rotate_by(-math.degrees(angle))
        placements.append((element, distance * math.cos(angle), distance * math.sin(angle)))
    return compose_layers(placements)


def _shuffle_components(device: Layer, rng: Random, colour: str) -> Layer:
    _, labels, boxes, centres = cv2.connectedComponentsWithStats(device.mask)
    largest = np.argsort(-boxes[1:, 4])[:12] + 1
    parts = [
        create_mask_layer((labels == part).astype(np.uint8) * np.uint8(255), colour)
        for part in largest
    ]
    if rng.random() < 0.5:
        positions = centres[largest] * rng.uniform(1.2, 1.8)
        return compose_layers([(part, x, y) for part, (x, y) in zip(parts, positions, strict=True)])
    rng.shuffle(parts)
    rows = [
        stack_layers(parts[i : i + 3], 14, rng, vertical=False) for i in range(0, len(parts), 3)
    ]
    return stack_layers(rows, 14, rng, vertical=True)


def add_carrier(inner: Layer, rng: Random, colour: str) -> Layer:
    """Return `inner` in an outline frame, or in white on a filled one."""
    filled, sides = rng.random() < 0.55, rng.choice([0, 0, 4, 4, 4, 6])
    frame = render_primitive(rng, sides, 240, colour, 0 if filled else rng.randint(3, 14))
    padding_factor = rng.uniform(1.15, 1.5) * (1 if sides == 4 else 1.3)
    if filled and rng.random() < 0.3:
        silhouette = np.pad(np.asarray(render_random_icon(rng, colour))[..., 3], 30)
        frame = create_mask_layer(
            np.asarray(cv2.dilate(silhouette, _DILATION_ELEMENT, iterations=4)), colour
        )
        padding_factor = rng.uniform(1.4, 1.9)
    width, height = (side * padding_factor + 12 for side in inner.size)
    if max(width, height) < 2.5 * min(width, height) and rng.random() < 0.8:
        width = height = max(width, height)
    frame = frame.scale_by(width / frame.size[0], height / frame.size[1])
    return compose_layers([(frame, 0, 0), (inner.to_white() if filled else inner, 0, 0)])


def render_device(rng: Random, colour: str) -> Layer:
    """Render a random device about 240 pixels wide. A single letter counts as a device."""
    choice = rng.random()
    if choice < 0.02:
        result = _render_dashed_outline(rng, colour)
    elif choice < 0.06:
        result = render_ornament(rng, colour)
    elif choice > 0.88:
        result = _render_illustration(rng, colour)
    elif choice < 0.17:
        result = render_arrangement(rng, colour)
    elif choice < 0.2:
        result = render_primitive(
            rng, rng.choice([1, 2, 3, 4, 5, 6]), 200, colour, rng.choice([0, 16])
        )
    elif choice < 0.26:
        result = render_initial(rng, colour)
    elif choice < 0.32:
        result = _render_abstract_device(rng, colour)
    else:
        result = create_layer(render_random_icon(rng, colour))
        change = rng.random() if result.mask.any() else 1
        if change < 0.1:
            result = _shuffle_components(result, rng, colour)
        elif change < 0.15:
            result = create_mask_layer(
                compute_outline_mask(result.mask, rng.choice([3, 5, 7])), colour
            )
        elif change < 0.21:
            result = result.rotate_by(rng.uniform(0, 360))
        elif change < 0.27:
            result = result.scale_by(math.exp(rng.uniform(-0.5, 0.7)), 1)
    result = create_layer(result.image)
    if rng.random() < 0.07:
        result = apply_shading(result, rng)
    if rng.random() < (0.4 if 0.2 <= choice < 0.26 else 0.12):
        result = add_carrier(result, rng, colour)
    return result.scale_by(240 / math.prod(result.size) ** 0.5)
