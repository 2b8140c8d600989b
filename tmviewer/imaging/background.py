"""Estimate a page's background colour and noise, and correct uneven illumination.

If the border has one colour, that is the background. Otherwise the mark is assumed to be tightly
cropped, most often from white.
"""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from tmviewer.imaging.checkerboard import remove_checkerboard
from tmviewer.imaging.sheet import find_sheet
from tmviewer.runtime.arrays import BoolArray, FloatArray, Pixels, RecordArray

Colour = tuple[int, int, int]
WHITE: Colour = (255, 255, 255)

# Minimum difference from the background, in any channel, that counts as ink.
MIN_INK_CONTRAST = 24
# On a noisy background, ink must also differ by this multiple of the median noise.
NOISE_TOLERANCE_FACTOR = 6
# The background colour covers more than this fraction of the border.
MIN_BACKGROUND_FRACTION = 0.02
# Every channel of a white, cream or grey background exceeds this level.
LIGHT_LEVEL_THRESHOLD = 200
# Maximum page fraction of a light mark cropped from a dark background; a disc's is just below.
MAX_REVERSED_FRACTION = 0.8
# Maximum width of a frame on the page border, relative to the shorter side.
MAX_FRAME_WIDTH_RATIO = 0.1
# Illumination is uniform if the background varies by fewer levels than this.
MAX_UNIFORM_VARIATION = 10
# Between adjacent preview pixels, illumination changes by less than this and an edge by more.
MAX_ILLUMINATION_GRADIENT = 14
# A smooth surface that explains less of the background is artwork, not illumination.
MIN_EXPLAINED_FRACTION = 0.92

_PREVIEW_SIDE_PX = 96


@dataclass(frozen=True)
class BackgroundModel:
    colour: Colour
    tolerance: int = MIN_INK_CONTRAST

    def compute_ink_mask(self, page: Pixels) -> Pixels:
        """Return a mask that is 255 where `page` differs from this background."""
        low, high = (np.add(self.colour, step) for step in (-self.tolerance, self.tolerance))
        return np.asarray(cv2.bitwise_not(cv2.inRange(page, low, high)), np.uint8)


def compute_colour_distance(pixels: Pixels, colour: Colour | Pixels) -> Pixels:
    """Return each pixel's maximum per-channel difference from `colour`."""
    # OpenCV subtracts a scalar from one channel several times faster than from three.
    red, green, blue = (
        cv2.absdiff(channel, np.array([float(level)]))
        for channel, level in zip(cv2.split(pixels), colour, strict=True)
    )
    return np.asarray(cv2.max(cv2.max(red, green), blue), np.uint8)


def get_border_pixels(page: RecordArray) -> RecordArray:
    """Return the outermost rows and columns of `page`, concatenated."""
    return np.concatenate([page[0], page[-1], page[:, 0], page[:, -1]])


def estimate_background(page: Pixels) -> tuple[Pixels, BackgroundModel]:
    """Return `page` with uniform illumination and background, and its background model."""
    border_colours = _sample_colours(get_border_pixels(page))
    if (
        _compute_colour_range(border_colours) > MAX_UNIFORM_VARIATION
        or border_colours.min() <= LIGHT_LEVEL_THRESHOLD
    ):
        page = _flatten_background(remove_checkerboard(page))
        border_colours = _sample_colours(get_border_pixels(page))
    background = _estimate_border_background(page, border_colours)
    return page, BackgroundModel(WHITE) if _is_antialiased_edge(page, background) else background


def _estimate_border_background(page: Pixels, border_colours: Pixels) -> BackgroundModel:
    dominant, is_dominant = _find_dominant_colour(border_colours)
    corners = page[:: max(1, len(page) - 1), :: max(1, page.shape[1] - 1)]
    midpoints = page[[0, -1], page.shape[1] // 2], page[len(page) // 2, [0, -1]]
    is_lighter = corners.min(axis=2) > max(
        LIGHT_LEVEL_THRESHOLD, min(dominant.colour) + dominant.tolerance
    )
    if is_lighter.all() and not dominant.compute_ink_mask(np.stack(midpoints)).any():
        # A carrier with rounded corners leaves almost no background on the border.
        return BackgroundModel(WHITE)
    is_light = border_colours.min(axis=1) > LIGHT_LEVEL_THRESHOLD
    if min(dominant.colour) > LIGHT_LEVEL_THRESHOLD:
        return dominant
    if is_light.mean() > MIN_BACKGROUND_FRACTION:
        light_model, _ = _find_dominant_colour(border_colours[is_light])
        is_reversed = is_dominant.mean() > 0.5 and _is_mark_on(page, light_model, dominant)
        return dominant if is_reversed else light_model
    if is_dominant.mean() > 1 - MIN_BACKGROUND_FRACTION:
        return _find_background_inside_frame(page, dominant) or dominant
    secondary, _ = _find_dominant_colour(border_colours[~is_dominant])
    for background in secondary, dominant:
        if (background.compute_ink_mask(corners) == 0).sum() >= 3 or (
            background is dominant and is_dominant.mean() > 2 / 3
        ):
            return background
    return BackgroundModel(WHITE)


def _is_antialiased_edge(page: Pixels, background: BackgroundModel) -> bool:
    """Return whether `background` is only the anti-aliased edge of a darker mark cropped from
    white.
    """
    if min(background.colour) > 255 - MIN_INK_CONTRAST or min(page.shape[:2]) < _PREVIEW_SIDE_PX:
        return False
    step = max(page.shape) // _PREVIEW_SIDE_PX
    inside = page[2:-2:step, 2:-2:step]
    darker = get_border_pixels(inside).min(axis=1) < min(background.colour) - MIN_INK_CONTRAST
    return bool(
        darker.mean() > 0.5
        and (background.compute_ink_mask(inside) == 0).mean() < MIN_BACKGROUND_FRACTION
    )


def _sample_colours(colours: Pixels) -> Pixels:
    return colours[:: max(1, len(colours) // 400)]


def _compute_colour_range(colours: Pixels) -> int:
    """Return the largest per-channel range of `colours`, excluding outliers."""
    ordered, outlier_count = np.sort(colours, axis=0), len(colours) // 30
    return int((ordered[-1 - outlier_count] - ordered[outlier_count]).max())


def _find_dominant_colour(colours: Pixels) -> tuple[BackgroundModel, BoolArray]:
    """Return the model of the dominant colour in `colours`, and the mask of its inliers."""
    if np.ptp(colours, axis=0).max() <= MIN_INK_CONTRAST:
        inliers = np.ones(len(colours), np.bool_)
    else:
        levels = colours.T.astype(np.int16, order="C")
        probes = levels[:, :: max(1, len(colours) // 32), None]
        pair_distances = np.abs(probes - levels[:, None]).max(axis=0)
        inliers = (
            pair_distances[(pair_distances <= MIN_INK_CONTRAST).sum(axis=1).argmax()]
            <= 2 * MIN_INK_CONTRAST
        )
    median = np.sort(colours[inliers], axis=0)[inliers.sum() // 2].astype(np.int16)
    distances = np.abs(colours - median).max(axis=1)
    noise = int(np.sort(distances[inliers])[inliers.sum() // 2])
    tolerance = min(max(MIN_INK_CONTRAST, NOISE_TOLERANCE_FACTOR * noise), 3 * MIN_INK_CONTRAST)
    return BackgroundModel(
        (int(median[0]), int(median[1]), int(median[2])), tolerance
    ), distances <= tolerance


def _is_mark_on(page: Pixels, mark: BackgroundModel, background: BackgroundModel) -> bool:
    """Return whether `page` is cropped to its light parts: they touch each side and are more
    convex.
    """
    mark_mask = cv2.bitwise_not(mark.compute_ink_mask(page))
    _, _, width, height = cv2.boundingRect(mark_mask)
    if (
        width * height < 0.95 * mark_mask.size
        or np.count_nonzero(mark_mask) > MAX_REVERSED_FRACTION * mark_mask.size
    ):
        return False
    return (
        _compute_solidity(background.compute_ink_mask(page))
        > _compute_solidity(mark.compute_ink_mask(page)) + 0.1
    )


def _compute_solidity(mask: Pixels) -> float:
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    hulls = sum(cv2.contourArea(cv2.convexHull(outline)) for outline in outlines)
    return sum(map(cv2.contourArea, outlines)) / max(hulls, 1)


def _find_background_inside_frame(page: Pixels, frame: BackgroundModel) -> BackgroundModel | None:
    """Return the light background just inside a frame along the page border, or None."""
    for depth in np.linspace(0, MAX_FRAME_WIDTH_RATIO, 6)[1:] * min(page.shape[:2]):
        inset = max(1, round(depth))
        ring = _sample_colours(get_border_pixels(page[inset:-inset, inset:-inset]))
        if (ring.min(axis=1) > LIGHT_LEVEL_THRESHOLD).mean() > 0.8:
            background, _ = _find_dominant_colour(ring)
            return (
                background
                if np.abs(np.subtract(background.colour, frame.colour)).max() > 64
                else None
            )
    return None


def _flatten_background(page: Pixels) -> Pixels:
    """Correct the illumination of `page` and fill any surface around a sheet with the sheet's
    colour.
    """
    step = max(1, max(page.shape[:2]) // (3 * _PREVIEW_SIDE_PX))
    side = (_PREVIEW_SIDE_PX, _PREVIEW_SIDE_PX)
    coarse = cv2.resize(page[::step, ::step], (3 * _PREVIEW_SIDE_PX,) * 2)
    preview = np.asarray(cv2.resize(coarse, side, interpolation=cv2.INTER_AREA), np.uint8)
    gradient = cv2.morphologyEx(preview, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    smooth = cv2.inRange(gradient, np.full(3, 0), np.full(3, 2 * MAX_ILLUMINATION_GRADIENT))
    _, labels = cv2.connectedComponents(smooth, connectivity=4)
    if not (sheet_masks := find_sheet(preview, labels)):
        background_mask = (
            _find_smooth_background(preview, labels)
            if _compute_colour_range(_sample_colours(get_border_pixels(page)))
            > MAX_UNIFORM_VARIATION
            else None
        )
        return (
            page
            if background_mask is None
            else _correct_illumination(page, preview, background_mask)
        )
    sheet, blank = sheet_masks
    page, size = _correct_illumination(page, preview, blank).copy(), page.shape[1::-1]
    sheet_colour = np.median(cv2.resize(page, side, interpolation=cv2.INTER_NEAREST)[blank], axis=0)
    interior = cv2.erode(sheet.view(np.uint8), np.ones((3, 3), np.uint8))
    page[cv2.resize(interior, size, interpolation=cv2.INTER_NEAREST) == 0] = sheet_colour
    # Normalise the sheet to white regardless of exposure.
    return np.asarray(cv2.transform(page, np.diag(255 / sheet_colour)), np.uint8)


def _correct_illumination(page: Pixels, preview: Pixels, background_mask: BoolArray) -> Pixels:
    """Fit a smooth surface to `preview` under `background_mask` and remove it unless it is flat."""
    if _compute_colour_range(_sample_colours(preview[background_mask])) <= MAX_UNIFORM_VARIATION:
        return page
    inliers = background_mask
    for degree in 3, 5, 5:
        illumination = _fit_illumination_surface(preview, inliers, degree)
        inliers = np.abs(preview - illumination).max(axis=2) < MAX_UNIFORM_VARIATION
        if not inliers.any():
            return page
    if inliers[background_mask].mean() < MIN_EXPLAINED_FRACTION:
        return page
    brightest = np.percentile(illumination[inliers], 95, axis=0).astype(np.float32)
    size = page.shape[1::-1]
    illumination_map = cv2.resize(np.clip(illumination, 1, 255).astype(np.uint8), size)
    target = cv2.resize(np.clip(brightest, 0, 255).astype(np.uint8).reshape(1, 1, 3), size)
    # Illumination is multiplicative on a light background; a gradient on a dark one is additive.
    if brightest.min() > LIGHT_LEVEL_THRESHOLD * 0.75:
        return np.asarray(
            cv2.multiply(
                page, cv2.divide(target, illumination_map, dtype=cv2.CV_32F), dtype=cv2.CV_8U
            ),
            np.uint8,
        )
    return np.asarray(
        cv2.add(cv2.subtract(page, illumination_map, dtype=cv2.CV_16S), target, dtype=cv2.CV_8U),
        np.uint8,
    )


def _find_smooth_background(preview: Pixels, labels: RecordArray) -> BoolArray | None:
    """Return the smooth area with most border pixels; None if lighter background is on the border
    too.
    """
    border_labels = get_border_pixels(labels)
    fractions = np.bincount(border_labels, minlength=2)[1:] / len(border_labels)
    background_label = int(fractions.argmax()) + 1
    if fractions.max() < 0.25:
        return None
    levels = get_border_pixels(preview).min(axis=1)
    is_lighter = levels > max(
        LIGHT_LEVEL_THRESHOLD,
        int(levels[border_labels == background_label].max()) + MIN_INK_CONTRAST,
    )
    return (
        None
        if is_lighter.mean() > MIN_BACKGROUND_FRACTION
        else np.asarray(labels == background_label)
    )


@cache
def _compute_monomials(degree: int) -> FloatArray:
    """Return each monomial in x and y up to `degree` at each pixel of a preview."""
    y, x = np.meshgrid(*[np.linspace(-1, 1, _PREVIEW_SIDE_PX)] * 2, indexing="ij")
    return np.stack([x**i * y**j for i in range(degree + 1) for j in range(degree + 1 - i)], -1)


def _fit_illumination_surface(
    preview: Pixels, background_mask: BoolArray, degree: int
) -> FloatArray:
    """Fit a polynomial of `degree` in x and y to `preview` under `background_mask`."""
    terms = _compute_monomials(degree)
    design_matrix = terms[background_mask]
    # Ridge regularisation bounds the surface where the mark occludes much of the background.
    damping = np.diag([0] + [1e-2] * (design_matrix.shape[1] - 1))
    return np.asarray(
        terms
        @ np.linalg.solve(
            design_matrix.T @ design_matrix + damping, design_matrix.T @ preview[background_mask]
        )
    )
