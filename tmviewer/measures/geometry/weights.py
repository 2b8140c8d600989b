"""The size and absolute weight of a figure (Scholz 2007, sections 2.2 and 2.4)."""

import cv2
import numpy as np

from tmviewer.runtime.arrays import FloatArray, Points

# Among boxes whose aspect ratio is within this factor of the maximum, the smallest is chosen.
ASPECT_TIE_RATIO = 1.1
# Text weighs less than a device of equal size, because an image search targets the device.
TEXT_WEIGHT_FACTOR = 0.4
# Figures with at least this congruence are copies.
MIN_COPY_CONGRUENCE = 0.85
# Each of n copies is weighted by n ** -COPY_DISCOUNT_EXPONENT.
COPY_DISCOUNT_EXPONENT = 0.3

_ANGLES = np.linspace(0, np.pi, 72, endpoint=False)
_AXES = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)])


def measure_bounding_box(points: FloatArray) -> tuple[float, Points]:
    """Return the perimeter (the figure's size) and centre of the box of maximum aspect ratio."""
    hull = cv2.convexHull(points.astype(np.float32))[:, 0]
    projections = hull @ _AXES
    low, high = projections.min(axis=0), projections.max(axis=0)
    sides = (high - low + 1).reshape(2, -1)
    aspects, perimeters = sides.max(axis=0) / sides.min(axis=0), 2 * sides.sum(axis=0)
    best = np.where(aspects * ASPECT_TIE_RATIO >= aspects.max(), perimeters, np.inf).argmin()
    axes = [best, best + len(aspects)]
    return float(perimeters[best]), _AXES[:, axes] @ (low + high)[axes] / 2


def compute_salience(
    sizes: FloatArray, frame_likeliness: FloatArray, text_part_counts: FloatArray
) -> FloatArray:
    """Return sqrt(`sizes`), divided by a factor in [1, 2] for frames and reduced for text.

    `text_part_counts` is the number of parts that a text figure is matched as; 0 for other figures.
    """
    word_factor = np.where(
        text_part_counts, TEXT_WEIGHT_FACTOR / np.sqrt(np.maximum(text_part_counts, 1)), 1
    )
    return np.asarray(np.sqrt(sizes) / (1 + frame_likeliness) * word_factor)


def compute_repetition_factor(congruences: FloatArray) -> FloatArray:
    """Return each figure's weight factor for its copies; `congruences` is (n, n, 3)."""
    return np.asarray(
        (congruences.max(axis=2) >= MIN_COPY_CONGRUENCE).sum(axis=1) ** -COPY_DISCOUNT_EXPONENT
    )
