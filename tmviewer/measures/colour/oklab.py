"""Ottosson's Oklab, a perceptual colour space that separates blue from violet, unlike CIELAB."""

import numpy as np
from numpy.typing import ArrayLike

from tmviewer.runtime.arrays import BoolArray, FloatArray

# Printing and scanning change lightness more than hue, so lightness differences count less.
LIGHTNESS_WEIGHT = 0.5
# A colour with less chroma is black, white or grey.
MIN_CHROMA = 0.04

_LEVELS = np.arange(256) / 255
_LINEAR_LEVELS = np.where(_LEVELS > 0.04045, ((_LEVELS + 0.055) / 1.055) ** 2.4, _LEVELS / 12.92)
_LINEAR_TO_CONES = np.array(
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ]
)
_CONES_TO_OKLAB = np.array(
    [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ]
)


def convert_to_oklab(rgb: ArrayLike) -> FloatArray:
    """Convert 8-bit sRGB, (..., 3), to Oklab's L, a and b, with L times `LIGHTNESS_WEIGHT`."""
    cones = np.cbrt(_LINEAR_LEVELS[np.asarray(rgb)] @ _LINEAR_TO_CONES.T)
    return np.asarray(cones @ _CONES_TO_OKLAB.T * (LIGHTNESS_WEIGHT, 1, 1))


def is_chromatic(colours: FloatArray) -> BoolArray:
    """Return whether each of the Oklab `colours`, (..., 3), has a visible hue."""
    return np.asarray(np.hypot(colours[..., 1], colours[..., 2]) >= MIN_CHROMA)
