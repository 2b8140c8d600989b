"""Detect a photographed sheet of paper and the surface around it."""

import cv2
import numpy as np

from tmviewer.runtime.arrays import BoolArray, Pixels

# Range of the fraction of the photograph that the sheet covers.
SHEET_FRACTION_RANGE = (0.2, 0.97)
# Minimum fraction of the sheet that is blank.
MIN_BLANK_FRACTION = 0.55
# Limits on the sheet's brightness and chroma, which allow for artificial light.
MIN_SHEET_BRIGHTNESS, MAX_SHEET_CHROMA = 120, 60
# Minimum brightness difference between the sheet and its surround.
MIN_SURROUND_CONTRAST = 25
# Levels in a photograph, on the sheet or around it, vary by more than this.
MAX_SYNTHETIC_VARIATION = 4
# A skew in this range indicates a physical sheet.
SKEW_RANGE_DEGREES = (0.5, 20)


def find_sheet(preview: Pixels, labels: cv2.typing.MatLike) -> tuple[BoolArray, BoolArray] | None:
    """Return the masks of a sheet and of its blank part, given the `labels` of smooth areas.

    A white label drawn on a coloured background is rejected: its illumination is uniform.
    """
    fractions = np.bincount(np.ravel(labels).astype(np.intp)) / labels.size
    for label in np.flatnonzero(fractions[1:] > SHEET_FRACTION_RANGE[0] * MIN_BLANK_FRACTION) + 1:
        blank = np.asarray(labels == label)
        [outline], _ = cv2.findContours(
            blank.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        filled = np.zeros(blank.shape, np.uint8)
        sheet = cv2.fillConvexPoly(filled, cv2.convexHull(outline), 1) > 0
        if _has_sheet_shape(outline, sheet, blank) and _is_photographed(
            preview, outline, sheet, blank
        ):
            return sheet, blank
    return None


def _has_sheet_shape(outline: cv2.typing.MatLike, sheet: BoolArray, blank: BoolArray) -> bool:
    """Return whether `outline` is a possibly clipped quadrilateral with content in its interior."""
    if (
        not SHEET_FRACTION_RANGE[0] < sheet.mean() < SHEET_FRACTION_RANGE[1]
        or blank.sum() < MIN_BLANK_FRACTION * sheet.sum()
    ):
        return False
    corners = cv2.approxPolyDP(outline, 1.5, closed=True)
    visible = ((corners > 0) & (corners < len(sheet) - 1)).all(axis=2)
    interior = cv2.erode(sheet.view(np.uint8), np.ones((7, 7), np.uint8)) > 0
    return bool(visible.sum() <= 4 and cv2.isContourConvex(corners) and (interior & ~blank).any())


def _is_photographed(
    preview: Pixels, outline: cv2.typing.MatLike, sheet: BoolArray, blank: BoolArray
) -> bool:
    outside = cv2.dilate(sheet.view(np.uint8), np.ones((5, 5), np.uint8)) == 0
    if not outside.any():
        return False
    sheet_levels, surround_levels = (
        np.percentile(preview[mask], (10, 50, 90), axis=0) for mask in (blank, outside)
    )
    if sheet_levels[1].min() < max(
        MIN_SHEET_BRIGHTNESS, surround_levels[1].min() + MIN_SURROUND_CONTRAST
    ):
        return False
    uneven, textured = (
        (levels[2] - levels[0]).max() > MAX_SYNTHETIC_VARIATION
        for levels in (sheet_levels, surround_levels)
    )
    angle = cv2.minAreaRect(outline)[2] % 90
    is_skewed = SKEW_RANGE_DEGREES[0] < min(angle, 90 - angle) < SKEW_RANGE_DEGREES[1]
    is_dim = sheet_levels[1].max() < 255 - MAX_SYNTHETIC_VARIATION
    return bool(
        np.ptp(sheet_levels[1]) <= MAX_SHEET_CHROMA
        and (uneven or (is_skewed and (textured or is_dim)))
    )
