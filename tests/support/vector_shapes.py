"""Build shapely geometries and rasterize them for tests."""

import io
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import shapely
from PIL import Image, ImageDraw, ImageFont
from shapely import affinity

FONT_DIRECTORY = Path(__file__).parents[1] / "fixtures" / "fonts"
INK_COLOURS = [(0, 0, 0), (200, 16, 46), (0, 61, 165), (0, 122, 51), (255, 130, 0), (150, 60, 190)]
WHITE = (255, 255, 255)
KINDS = ["ellipse", "rectangle", "triangle", "convex-polygon"]


def create_regular_polygon(sides, radius):
    angles = 2 * np.pi * np.arange(sides) / sides
    return shapely.Polygon(np.column_stack([np.sin(angles), -np.cos(angles)]) * radius)


def create_primitive(kind, radius, rng, *, isotropic=False):
    """Return a randomly rotated primitive at the origin, stretched a little unless `isotropic`."""
    side_count = rng.choice([5, 6])
    shape = create_regular_polygon(
        {"ellipse": 120, "rectangle": 4, "triangle": 3}.get(kind, side_count), radius
    )
    if kind == "rectangle":
        shape = rotate_geometry(shape, 45)
    if not isotropic and kind != "convex-polygon":
        shape = affinity.scale(shape, 1, rng.uniform(0.65, 1), origin=(0, 0))
    return rotate_geometry(shape, rng.uniform(0, 360))


def create_star(radius, rng):
    vertices = (
        shapely.get_coordinates(create_regular_polygon(10, radius))[:10]
        * np.tile([1, 0.45], 5)[:, None]
    )
    return rotate_geometry(shapely.Polygon(vertices), rng.uniform(0, 72))


def create_wavy_stroke(radius, rng):
    """Return a sinusoidal stroke that fits no primitive."""
    x = np.linspace(-1, 1, 40)
    y = 0.3 * np.sin(x * rng.uniform(3.5, 6) + rng.uniform(0, 6))
    return shapely.LineString(np.column_stack([x, y]) * radius).buffer(
        radius * rng.uniform(0.04, 0.08)
    )


def rotate_geometry(shape, degrees):
    return affinity.rotate(shape, degrees, origin=(0, 0))


def translate_geometry(shape, distance, degrees=0.0):
    return affinity.translate(
        shape, *distance * np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    )


def create_outline(shape, width):
    return shape.difference(shape.buffer(-width, join_style="mitre"))


@cache
def _load_font(name):
    return ImageFont.truetype(FONT_DIRECTORY / name, 100) if name else ImageFont.load_default(100)


def create_text_geometry(text, height, font=None):
    """Return `text` as a geometry of `height`, centred on the origin."""
    page = Image.new("L", (110 * len(text) + 60, 190))
    ImageDraw.Draw(page).text((20, 20), text, 255, _load_font(font))
    rings, _ = cv2.findContours(
        np.uint8(np.asarray(page) > 110), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
    )
    shape = shapely.Polygon()
    for ring in rings:
        if len(ring) > 2:
            shape = shape.symmetric_difference(shapely.Polygon(ring[:, 0]).buffer(0))
    shape = shape.buffer(0.5, quad_segs=1)
    left, top, right, bottom = shape.bounds
    shape = affinity.translate(shape, -(left + right) / 2, -(top + bottom) / 2)
    return affinity.scale(shape, *[height / (bottom - top)] * 2, origin=(0, 0))


def render_layers(layers, side):
    """Render (geometry, fill) `layers` on white, with an area of about `side` squared pixels.

    A fill is a colour, or a function from the x and y of all pixels to their colours.
    """
    bounds = np.array([shape.bounds for shape, _ in layers])
    low, high = bounds[:, :2].min(axis=0), bounds[:, 2:].max(axis=0)
    scale = side / np.prod(high - low) ** 0.5
    width, height = ((high - low) * scale + 24).astype(int)
    page = np.full((height, width, 3), 255, np.uint8)
    for shape, colour in layers:
        mask = np.zeros((2 * height, 2 * width), np.uint8)
        rings = shapely.get_rings(shapely.get_parts(shape))
        corners = [np.int32(((shapely.get_coordinates(r) - low) * scale + 12) * 32) for r in rings]
        cv2.fillPoly(mask, corners, 255, shift=4)
        coverage = cv2.resize(mask, (width, height), interpolation=cv2.INTER_AREA) / np.float32(255)
        ink = colour(*np.indices(coverage.shape)[::-1] / side) if callable(colour) else colour
        page = cv2.blendLinear(
            np.broadcast_to(np.uint8(ink), page.shape).copy(), page, coverage, 1 - coverage
        )
    return page


def encode_jpeg(page, quality):
    file = io.BytesIO()
    Image.fromarray(page).save(file, "JPEG", quality=quality)
    return file.getvalue()
