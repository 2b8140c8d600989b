"""Detect hatching and stippling, and replace them with solid fills."""

from statistics import median

import cv2
import numpy as np

from tmviewer.imaging.background import compute_colour_distance
from tmviewer.imaging.curves import create_disc_kernel, dilate_mask, find_rings
from tmviewer.imaging.patches import Patches
from tmviewer.runtime.arrays import FloatArray, IntArray, Pixels

# A picture with fewer patches has no texture.
MIN_PATCH_COUNT = 10

# Lines with a longer period are perceived as separate stripes.
MAX_HATCHING_PERIOD_PX = 16.0
# Hatching produces a spectral peak. Minimum contrast with the adjacent frequencies, minimum
# fraction of the total ink, and minimum product of the two, which rejects the regular stems of
# text.
MIN_PEAK_CONTRAST = 4.2
MIN_PEAK_FRACTION = 0.035
MIN_PEAK_STRENGTH = 0.9
MAX_HATCHING_COUNT = 3
# Minimum local amplitude relative to the ink coverage; lines as wide as their gaps give 0.85.
MIN_MODULATION = 0.27

# Ink covers less than this fraction of a texture.
MAX_INK_COVERAGE = 0.9

# A patch up to this area is a grain: a stipple dot, a speckle or a pinhole.
MAX_GRAIN_AREA_PX = 30
MIN_GRAIN_CONTRAST = 70.0
# Grains with less than about this spacing are stippling.
MAX_STIPPLE_SPACING_PX = 11.0
MIN_GRAIN_COUNT = 40
# Minimum fraction of the area covered by stipple grains; scan speckles cover less.
MIN_GRAIN_COVERAGE = 0.045
# Minimum fraction of the local ink that consists of grains.
MIN_GRAIN_INK_FRACTION = 0.22
# Dots dense enough to merge leave pixels this many levels from their local mean.
MIN_ROUGHNESS = 48.0
# Minimum fraction of a stippled area in which one of these tests holds.
MIN_CORE_FRACTION = 0.33
# This many isolated speckles indicate a noisy scan, whose edges are noisy too.
MIN_SCAN_SPECKLE_COUNT = 20
# Minimum mean contrast of a hairline with the background, over 3 × 3 pixels.
MIN_HAIRLINE_CONTRAST = 14
# This many grains indicate a halftone or a grainy photograph, regardless of position.
MIN_HALFTONE_GRAIN_COUNT = 600

# The multiples of a peak's frequency at which the noise floor is measured.
_SIDEBAND_FACTORS = np.r_[0.6:0.85:8j, 1.15:1.4:8j]


def threshold_ink(pixels: Pixels) -> Pixels:
    """Return a mask that is 1 where `pixels` differs clearly from the background."""
    distance = compute_background_distance(pixels)
    return np.asarray(distance > min(90, int(distance.max()) * 2 // 5)).view(np.uint8)


def compute_background_distance(pixels: Pixels) -> Pixels:
    """Return each pixel's maximum per-channel difference from the background."""
    return compute_colour_distance(pixels, pixels[0, 0])


def find_grains(patches: Patches) -> IntArray:
    """Return the small, isolated, high-contrast patches as rows of x, y and area."""
    borders, count = patches.borders, len(patches.areas)
    # A fringe remnant has two large neighbours; a grain has one.
    large_neighbour_counts = np.bincount(
        borders.sources, patches.areas[borders.targets] > MAX_GRAIN_AREA_PX, count
    )
    strong_border_counts = np.bincount(
        borders.sources, borders.gradients > MIN_GRAIN_CONTRAST, count
    )
    is_grain = (
        (patches.areas <= MAX_GRAIN_AREA_PX)
        & (large_neighbour_counts <= 1)
        & (strong_border_counts > 0)
    )
    rows, columns = np.divmod(patches.first_pixels[is_grain], patches.labels.shape[1])
    return np.column_stack([columns, rows, patches.areas[is_grain].astype(int)])


def is_speckled(pixels: Pixels, ink: Pixels, grains: IntArray) -> bool:
    """Return whether `grains` are scattered and far from edges, like the speckles of a scan."""
    if not MIN_SCAN_SPECKLE_COUNT <= len(grains) < MIN_HALFTONE_GRAIN_COUNT:
        return len(grains) >= MIN_HALFTONE_GRAIN_COUNT
    small = grains[grains[:, 2] <= MAX_GRAIN_AREA_PX / 2, :2]
    coverage = cv2.blur(ink * 255, (15, 15))[small[:, 1], small[:, 0]] / 255
    speckles = small[(abs(coverage - 0.5) > 0.4) & (abs(coverage - 0.5) < 0.5)]
    cells = np.unique(speckles * 6 // ink.shape[::-1] @ (1, 6))
    scattered = len(speckles) >= MIN_SCAN_SPECKLE_COUNT and len(cells) >= 12
    return scattered and not _are_hairlines(pixels, small[coverage < 0.1])


def _are_hairlines(pixels: Pixels, positions: IntArray) -> bool:
    """Return whether many grains at `positions` are dark parts of long, low-contrast lines."""
    pale = np.asarray(
        cv2.blur(compute_background_distance(pixels), (3, 3)) > MIN_HAIRLINE_CONTRAST, np.uint8
    )
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(pale)
    long = np.maximum(boxes[:, cv2.CC_STAT_WIDTH], boxes[:, cv2.CC_STAT_HEIGHT]) > 20
    long[0] = False
    lines = np.asarray(labels, np.int32)[positions[:, 1], positions[:, 0]]
    return bool(long[lines].sum() > 0.3 * len(positions) + 2)


def smooth_scan(pixels: Pixels) -> Pixels:
    """Remove grain from a noisy scan. A two-colour image keeps its two colours."""
    blurred = np.asarray(cv2.GaussianBlur(pixels, (0, 0), 1.1), np.uint8)
    distance = compute_background_distance(blurred)
    max_distance = max(1, int(np.percentile(distance[::3, ::3], 99.5)))
    ink = blurred.reshape(-1, 3)[np.argmax(distance >= max_distance)]
    levels = np.clip((np.arange(256) / max_distance - 0.45) * 8 + 0.5, 0, 1)[:, None]
    blends = (pixels[0, 0] * (1 - levels) + ink * levels).astype(np.uint8)
    two_colour = blends.take(distance, axis=0)
    # A difference only along edges is blur; a difference over an area is a third colour.
    differs = np.asarray(cv2.absdiff(two_colour, blurred) > 60).view(np.uint8)
    return (
        blurred
        if cv2.erode(differs, np.ones((4, 4), np.uint8)).sum() > MAX_GRAIN_AREA_PX
        else two_colour
    )


def find_stippled_area(pixels: Pixels, ink: Pixels, grains: IntArray) -> Pixels:
    """Return the mask of the area densely filled by `grains`, including the ink between them."""
    # The window is taller than a line of small text, which is equally dense along its length.
    window = (round(3.5 * MAX_STIPPLE_SPACING_PX),) * 2
    impulses = np.zeros((*ink.shape, 2), np.float32)
    impulses[grains[:, 1], grains[:, 0]] = np.column_stack([np.ones(len(grains)), grains[:, 2]])
    density, coverage = cv2.split(cv2.blur(impulses, window))
    distance = compute_background_distance(pixels)
    detail = cv2.absdiff(distance, cv2.blur(distance, (5, 5))).astype(np.float32)
    roughness, ink_fraction = (
        cv2.blur(image, window) for image in (detail, ink.astype(np.float32))
    )
    # A detailed drawing has equally dense holes and fragments, but its ink is mostly lines.
    dotted = (coverage > MIN_GRAIN_COVERAGE) & (coverage > MIN_GRAIN_INK_FRACTION * ink_fraction)
    core = (dotted & (density > MAX_STIPPLE_SPACING_PX**-2)) | (roughness > MIN_ROUGHNESS)
    core |= density > 2 * MAX_STIPPLE_SPACING_PX**-2
    if core.sum() < 2 * window[0] ** 2:
        return np.zeros_like(ink)
    spacing = min(MAX_STIPPLE_SPACING_PX, (float(np.median(density[core])) + 1e-9) ** -0.5)
    spacing = min(spacing, 2.5 / (float(np.median(ink_fraction[core])) + 1e-9) ** 0.5)
    rough = np.asarray(roughness > 0.3 * np.median(roughness[core]), np.uint8)
    zones = np.asarray(cv2.connectedComponents(rough)[1], np.int32)
    # A dense line drawing also has core pixels, but only sparsely.
    has_core = np.bincount(zones.ravel(), core.ravel()) > MIN_CORE_FRACTION * np.bincount(
        zones.ravel()
    )
    candidate_mask = (has_core.take(zones) & rough).astype(np.uint8)
    area = _close_mask(ink, create_disc_kernel(2.6 * spacing)) & dilate_mask(
        candidate_mask, MAX_STIPPLE_SPACING_PX / 2
    )
    # Fill the voids left by randomly positioned dots.
    for _, *holes in find_rings(area, 0):
        cv2.fillPoly(area, [h.astype(np.int32) for h in holes if len(h) < 16 * spacing], 1)
    return _smooth_mask(area, spacing / 2)


def find_hatched_area(ink: Pixels) -> Pixels:
    """Return the mask of the area filled by fine, evenly spaced lines."""
    area = np.zeros_like(ink)
    for frequency in _find_hatching_frequencies(ink):
        period = 1 / float(np.hypot(*frequency))
        rows, columns = (np.exp(2j * np.pi * f * np.arange(n)).astype(np.complex64)
                         for f, n in zip(frequency[::-1], ink.shape, strict=True))  # fmt: skip
        demodulated = (ink * np.outer(rows, columns)).view(np.float32).reshape(*ink.shape, 2)
        window = (round(3 * period),) * 2
        amplitude = cv2.magnitude(*cv2.split(cv2.blur(demodulated, window)))
        coverage = cv2.blur(ink.astype(np.float32), window)
        hatched = amplitude > MIN_MODULATION * coverage * (1 - coverage / 2) + 0.01
        candidate_mask = np.asarray(
            cv2.dilate(np.uint8(1) * hatched, np.ones((round(2.5 * period),) * 2)), np.uint8
        )
        closed = _close_mask(
            _close_mask(ink, _create_line_kernel(frequency * period**2)),
            create_disc_kernel(0.8 * period),
        )
        area |= (closed | _smooth_mask(closed, period / 3)) & candidate_mask
    return area


def _find_hatching_frequencies(ink: Pixels) -> list[FloatArray]:
    """Return the frequency (x, y), in cycles per pixel, of each hatching in `ink`."""
    height, width = (cv2.getOptimalDFTSize(side) for side in ink.shape)
    padded = np.zeros((height, width), np.float32)
    padded[: ink.shape[0], : ink.shape[1]] = ink
    spectrum = cv2.magnitude(*cv2.split(cv2.dft(padded, flags=cv2.DFT_COMPLEX_OUTPUT)))
    total = float(spectrum[0, 0])
    frequencies_y, frequencies_x = np.fft.fftfreq(height), np.fft.fftfreq(width)
    high_pass = spectrum[: height // 2 + 1].copy()
    high_pass[
        np.ix_(
            abs(frequencies_y[: len(high_pass)]) < 0.7 / MAX_HATCHING_PERIOD_PX,
            abs(frequencies_x) < 0.7 / MAX_HATCHING_PERIOD_PX,
        )
    ] = 0
    frequencies = []
    for _ in range(MAX_HATCHING_COUNT):
        _, peak, _, (column, row) = cv2.minMaxLoc(high_pass)
        if peak <= MIN_PEAK_FRACTION * total:
            break
        frequency = np.array([frequencies_x[column], frequencies_y[row]])
        sidebands = np.outer(_SIDEBAND_FACTORS, frequency * (width, height)).round().astype(int)
        noise_floor = median(spectrum[sidebands[:, 1] % height, sidebands[:, 0] % width].tolist())
        contrast = max(MIN_PEAK_CONTRAST, MIN_PEAK_STRENGTH * total / peak)
        if peak > contrast * noise_floor and np.hypot(*frequency) * MAX_HATCHING_PERIOD_PX > 1:
            frequencies.append(frequency)
        for x, y in (frequency, -frequency):
            high_pass[
                np.ix_(
                    abs(frequencies_y[: len(high_pass)] - y) < 0.04, abs(frequencies_x - x) < 0.04
                )
            ] = 0
    return frequencies


def fill_texture(pixels: Pixels, ink: Pixels, area: Pixels) -> Pixels:
    """Return `pixels` with each connected component of `area` filled with its ink colour.

    A component with almost no visible background is artwork, not texture, and is unchanged.
    """
    count, labels = cv2.connectedComponents(area)
    components = np.asarray(labels, np.int32)
    ink_mask = (ink & area).astype(bool)
    ink_labels, colours = components[ink_mask], pixels[ink_mask].astype(float)
    is_texture = np.bincount(ink_labels, minlength=count) < MAX_INK_COVERAGE * np.bincount(
        components.ravel()
    )
    is_texture[0] = False
    if not is_texture.any():
        return pixels
    # Edge pixels are lighter than the ink, so weight by contrast.
    weights = ((colours - pixels[0, 0]) ** 2).sum(axis=1) ** 2
    sums = np.column_stack([np.bincount(ink_labels, weights * c, count) for c in colours.T])
    fill_colours = sums / np.maximum(np.bincount(ink_labels, weights, count), 1e-9)[:, None]
    fill = fill_colours.astype(np.uint8).take(components, axis=0)
    return np.asarray(
        cv2.copyTo(fill, is_texture.view(np.uint8).take(components), pixels.copy()), np.uint8
    )


def _close_mask(ink: Pixels, element: Pixels) -> Pixels:
    pad = len(element)
    padded = cv2.morphologyEx(np.pad(ink, pad), cv2.MORPH_CLOSE, element)
    return np.asarray(padded[pad:-pad, pad:-pad], np.uint8)


def _smooth_mask(area: Pixels, sigma: float) -> Pixels:
    """Smooth the boundary ripples that line ends and outer dots leave in `area`."""
    return np.asarray(cv2.GaussianBlur(area * 255, (0, 0), sigma) > 100, np.uint8)


def _create_line_kernel(span: FloatArray) -> Pixels:
    x, y = (round(half) for half in span / 2)
    radius = max(abs(x), abs(y), 1)
    element = np.zeros((2 * radius + 1,) * 2, np.uint8)
    cv2.line(element, (radius - x, radius - y), (radius + x, radius + y), 1)
    return element | element[::-1, ::-1]
