"""Image layers with a per-pixel text mask, and their composition."""

from dataclasses import dataclass
from random import Random

import cv2
import numpy as np
from PIL import Image

from tmviewer.runtime.arrays import Pixels

INK_COLOURS = [
    "#000",
    "#000",
    "#000",
    "#222",
    "#555",
    "#888",
    "#c8102e",
    "#003da5",
    "#007a33",
    "#f80",
]


@dataclass(frozen=True)
class Layer:
    image: Image.Image
    """RGBA."""
    text_mask: Image.Image
    """Non-zero where the image is text."""

    @property
    def size(self) -> tuple[int, int]:
        return self.image.size

    def scale_by(self, scale_x: float, scale_y: float | None = None) -> Layer:
        width, height = self.size
        size = max(1, round(width * scale_x)), max(1, round(height * (scale_y or scale_x)))
        resampling = Image.Resampling.BILINEAR
        return Layer(self.image.resize(size, resampling), self.text_mask.resize(size, resampling))

    def rotate_by(self, degrees: float) -> Layer:
        resampling = Image.Resampling.BILINEAR
        return Layer(
            *(part.rotate(degrees, resampling, True) for part in (self.image, self.text_mask))
        )

    @property
    def mask(self) -> Pixels:
        pixels = np.asarray(self.image)
        darkest = np.minimum(np.minimum(pixels[..., 0], pixels[..., 1]), pixels[..., 2])
        return np.asarray((pixels[..., 3] > 127) & (darkest < 215), np.uint8) * np.uint8(255)

    def to_white(self) -> Layer:
        return Layer(_fill_mask(self.mask, "#fff"), self.text_mask)


def create_layer(image: Image.Image, *, is_text: bool = False) -> Layer:
    image = image.crop(image.getchannel("A").getbbox())
    return Layer(image, image.getchannel("A") if is_text else Image.new("L", image.size))


def create_mask_layer(mask: Pixels, colour: str, *, is_text: bool = False) -> Layer:
    return create_layer(_fill_mask(mask, colour), is_text=is_text)


def _fill_mask(mask: Pixels, colour: str) -> Image.Image:
    image = Image.new("RGBA", mask.shape[::-1], colour)
    image.putalpha(Image.fromarray(mask))
    return image


def compute_outline_mask(mask: Pixels, width: int) -> Pixels:
    structuring_element = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
    return np.asarray(
        cv2.morphologyEx(np.pad(mask, width), cv2.MORPH_GRADIENT, structuring_element), np.uint8
    )


def compose_layers(placements: list[tuple[Layer, float, float]]) -> Layer:
    """Composite `placements`, each a (layer, centre x, centre y), in order."""
    sizes = np.array([layer_item.size for layer_item, _, _ in placements])
    corners = np.array([(x, y) for _, x, y in placements]) - sizes / 2
    corners = (corners - corners.min(axis=0)).round().astype(int)
    width, height = (corners + sizes).max(axis=0).tolist()
    image, text_mask = Image.new("RGBA", (width, height)), Image.new("L", (width, height))
    for (layer_item, _, _), (x, y) in zip(placements, corners.tolist(), strict=True):
        image.alpha_composite(layer_item.image, (x, y))
        text_mask.paste(layer_item.text_mask, (x, y), layer_item.image.getchannel("A"))
    return Layer(image, text_mask)


def stack_layers(layers: list[Layer], gap: float, rng: Random, *, vertical: bool) -> Layer:
    """Stack `layers` along one axis, `gap` pixels apart, with a random alignment."""
    alignment = rng.choice([0, 0, 0, 0.5 if vertical else -0.5, rng.uniform(-0.5, 0.5)])
    placements, start = [], 0.0
    for layer_item in layers:
        breadth, length = layer_item.size if vertical else layer_item.size[::-1]
        centre = (alignment * breadth, start + length / 2)
        placements.append((layer_item, *(centre if vertical else centre[::-1])))
        start += length + gap
    return compose_layers(placements)  # type: ignore[arg-type]
