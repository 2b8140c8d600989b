"""Remove a drop shadow: grey that starts at the mark's edges and fades smoothly into the
background.
"""

import cv2
import numpy as np

from tmviewer.imaging.background import LIGHT_LEVEL_THRESHOLD, MIN_INK_CONTRAST, BackgroundModel
from tmviewer.runtime.arrays import BoolArray, IntArray, Pixels

# A shadow darkens all channels equally, within this tolerance.
MAX_SHADOW_CHROMA = 20
# Minimum fraction of the mark's box that is very light grey, where the shadow fades.
MIN_FRINGE_FRACTION = 0.003
# The Laplacian is below this threshold in a shadow and above it at an edge.
EDGE_LAPLACIAN_THRESHOLD = 28
# Range of the fraction of a shadow's boundary that fades into the background. Grey artwork that
# fades at one end is below it, and a blurred grey figure is above it.
FADING_FRACTION_RANGE = (0.3, 0.8)
# Maximum fraction of a shadow with constant level. An adjoining grey figure exceeds it.
MAX_FLAT_FRACTION = 0.3
# Minimum shadow fraction of all grey that is connected to the background without an edge.
MIN_SHADOW_FRACTION = 0.6
# Next to a shadow, grey is ink if its brightness is below this ratio to the shadow's.
INK_BRIGHTNESS_RATIO = 0.5
# Maximum shadow offset and candidate blur sigmas, relative to the mark's size.
MAX_OFFSET_RATIO = 0.08
BLUR_SIGMA_RATIOS = (0.008, 0.016, 0.032)
# Minimum fraction of the surrounding darkness explained by a shifted, blurred copy of the mark.
MIN_EXPLAINED_FRACTION = 0.85
# Minimum fraction of the box in which the shadow exceeds the ink threshold.
MIN_DARK_FRACTION = 0.004

_PREVIEW_SIDE_PX = 360
_COARSE_SIDE_PX = 120
# An edge occludes this many preview pixels on each side.
_EDGE_RADIUS_PX = 5


def remove_shadow(mark: Pixels, background: BackgroundModel) -> Pixels | None:
    """Return `mark` with its shadow replaced by the background colour; None if it has no shadow."""
    if min(background.colour) <= LIGHT_LEVEL_THRESHOLD or not _has_fringe(mark, background):
        return None
    size = _compute_reduced_size(mark, _PREVIEW_SIDE_PX)
    preview = np.asarray(cv2.resize(mark, size, interpolation=cv2.INTER_AREA), np.uint8)
    shadow = _find_shadow_mask(preview, background)
    if shadow is None:
        return None
    # Near the mark's edges, assign each pixel to the more similar of ink and background.
    kernel = np.ones((2 * _EDGE_RADIUS_PX + 1,) * 2, np.uint8)
    previews = (
        cv2.erode(np.where(shadow, preview[..., 1], np.uint8(255)), kernel),
        cv2.dilate(_compute_chroma(preview, background), kernel),
    )
    min_levels, max_chroma = (cv2.resize(image, mark.shape[1::-1]) for image in previews)
    grey = _compute_chroma(mark, background) <= np.maximum(max_chroma // 2, MAX_SHADOW_CHROMA)
    shadow_mask = (
        (min_levels < 255) & grey & (mark[..., 1] >= np.float32(INK_BRIGHTNESS_RATIO) * min_levels)
    )
    output = mark.copy()
    output[shadow_mask] = background.colour
    return output if _is_shadow_of(background.compute_ink_mask(output), mark, background) else None


def _is_shadow_of(ink: Pixels, mark: Pixels, background: BackgroundModel) -> bool:
    """Return whether the dark area around `ink` is a shifted, blurred copy of it."""
    size = _compute_reduced_size(mark, _COARSE_SIDE_PX)
    silhouette, levels = (
        cv2.resize(image, size, interpolation=cv2.INTER_AREA).astype(np.float32)
        for image in (ink, mark[..., 1])
    )
    outlines, _ = cv2.findContours(
        (silhouette > 0).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    outside = cv2.drawContours(np.ones_like(silhouette), outlines, -1, (0,), cv2.FILLED)
    darkness = (background.colour[1] - levels) * outside
    if np.count_nonzero(darkness > background.tolerance) < MIN_DARK_FRACTION * darkness.size:
        return False
    padded = np.pad(silhouette / 255, round(MAX_OFFSET_RATIO * _COARSE_SIDE_PX))
    for sigma_ratio in BLUR_SIGMA_RATIOS:
        blurred = cv2.GaussianBlur(padded, (0, 0), sigma_ratio * _COARSE_SIDE_PX)
        correlation = cv2.matchTemplate(blurred, darkness, cv2.TM_CCORR)
        energy = cv2.matchTemplate(blurred**2, outside, cv2.TM_CCORR)
        if (correlation**2 / np.maximum(energy, 1)).max() > MIN_EXPLAINED_FRACTION * (
            darkness**2
        ).sum():
            return True
    return False


def _compute_reduced_size(mark: Pixels, side: int) -> list[int]:
    """Return the width and height of `mark`, scaled so that the longer is at most `side`."""
    scale = min(1, side / max(mark.shape))
    return [max(1, round(scale * length)) for length in mark.shape[1::-1]]


def _has_fringe(mark: Pixels, background: BackgroundModel) -> bool:
    """Test quickly for very light grey that is too wide to be edge anti-aliasing."""
    step = max(1, max(mark.shape) // _COARSE_SIDE_PX)
    low, high = (np.subtract(background.colour, depth) for depth in (3 * MIN_INK_CONTRAST, 4))
    fringe = cv2.inRange(mark[::step, ::step], low, high)
    eroded = cv2.erode(fringe, np.ones((2, 2), np.uint8))
    return cv2.countNonZero(eroded) > MIN_FRINGE_FRACTION * eroded.size


def _find_shadow_mask(preview: Pixels, background: BackgroundModel) -> BoolArray | None:
    """Return the mask of shadows above the ink threshold, excluding the mark's edges, or None."""
    kernel = np.ones((3, 3), np.uint8)
    laplacian = cv2.convertScaleAbs(cv2.Laplacian(preview[..., 1], cv2.CV_16S))
    edges = cv2.morphologyEx(
        (laplacian > EDGE_LAPLACIAN_THRESHOLD).view(np.uint8), cv2.MORPH_CLOSE, kernel
    )
    smooth = (_compute_chroma(preview, background) <= MAX_SHADOW_CHROMA) & (edges == 0)
    count, smooth_labels = cv2.connectedComponents(smooth.view(np.uint8), connectivity=4)
    ink_mask = background.compute_ink_mask(preview) > 0
    connected = smooth & (np.bincount(smooth_labels[~ink_mask], minlength=count) > 0)[smooth_labels]
    count, labels = cv2.connectedComponents((connected & ink_mask).view(np.uint8))

    def count_pixels(mask: BoolArray) -> IntArray:
        return np.bincount(labels[mask], minlength=count)

    background_contacts, edge_contacts = (
        count_pixels(cv2.dilate(other.view(np.uint8), kernel) > 0)
        for other in (connected & ~ink_mask, ~connected)
    )
    fading = background_contacts / np.maximum(background_contacts + edge_contacts, 1)
    flat_counts = count_pixels(cv2.morphologyEx(preview[..., 1], cv2.MORPH_GRADIENT, kernel) <= 2)
    sizes = count_pixels(labels > 0)
    shadows = (
        (fading > FADING_FRACTION_RANGE[0])
        & (fading < FADING_FRACTION_RANGE[1])
        & (flat_counts < MAX_FLAT_FRACTION * sizes)
    )
    is_sufficient = sizes[shadows].sum() > max(
        MIN_SHADOW_FRACTION * sizes.sum(), MIN_FRINGE_FRACTION * labels.size
    )
    return (
        (sizes > 0)[labels] & (flat_counts < MAX_FLAT_FRACTION * sizes)[labels]
        if is_sufficient
        else None
    )


def _compute_chroma(pixels: Pixels, background: BackgroundModel) -> Pixels:
    """Return the per-pixel range, over channels, of the darkening relative to `background`."""
    red, green, blue = (
        cv2.subtract(cv2.bitwise_not(channel), np.array([255.0 - level]))
        for channel, level in zip(cv2.split(pixels), background.colour, strict=True)
    )
    return np.asarray(
        cv2.max(cv2.max(red, green), blue) - cv2.min(cv2.min(red, green), blue), np.uint8
    )
