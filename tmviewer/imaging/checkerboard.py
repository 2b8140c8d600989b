"""Remove a transparency checkerboard that was saved into the image."""

import cv2
import numpy as np

from tmviewer.runtime.arrays import BoolArray, Pixels

# Difference between the two grey levels. Black and white squares are artwork.
CONTRAST_RANGE = range(10, 90)
# Maximum level and chroma error from JPEG compression.
JPEG_TOLERANCE = 14
# Minimum number of squares along a side of the page.
MIN_SQUARE_COUNT = 6
# Minimum fraction of that side covered by squares; the mark may touch the edge too.
MIN_CHECKERBOARD_FRACTION = 0.5


def remove_checkerboard(page: Pixels) -> Pixels:
    """Fill the checkerboard in `page` with one colour; return `page` itself if there is none."""
    horizontal = _detect_squares(page[0]) or _detect_squares(page[-1])
    vertical = horizontal and (_detect_squares(page[:, 0]) or _detect_squares(page[:, -1]))
    if not (horizontal and vertical and np.allclose(horizontal, vertical, rtol=0.1, atol=1)):
        return page
    side, dark, light = horizontal
    red, green, blue = cv2.split(page)
    chroma = cv2.max(cv2.absdiff(red, green), cv2.absdiff(blue, green))
    # JPEG also bleeds a colour over the block that contains its edge.
    chroma_bleed = cv2.dilate(chroma, np.ones((17, 17), np.uint8)) // 3
    tolerance = np.maximum(chroma_bleed, JPEG_TOLERANCE)
    grey = (
        (chroma <= tolerance)
        & (cv2.add(green, tolerance) >= dark - JPEG_TOLERANCE)
        & (green <= light + JPEG_TOLERANCE)
    )
    # A grey area that is wider than a square belongs to the mark.
    dark_mask = (grey & (green < (dark + light) / 2)).view(np.uint8)
    kernel = np.ones((round(0.7 * side) * 2 + 1,) * 2, np.uint8)
    solid = cv2.morphologyEx(dark_mask, cv2.MORPH_OPEN, kernel, borderValue=(0,))
    output = page.copy()
    output[grey & (solid == 0)] = round(light)
    return output


def _detect_squares(line: Pixels) -> tuple[float, float, float] | None:
    """Return the side and the dark and light levels of the squares that `line` crosses, or None."""
    levels = line[:, 1]
    if int(levels.max()) - int(levels.min()) < CONTRAST_RANGE.start:
        return None
    grey = np.ptp(line, axis=1) <= JPEG_TOLERANCE
    if grey.mean() < MIN_CHECKERBOARD_FRACTION:
        return None
    dark, light = np.sort(levels[grey])[[grey.sum() // 4, grey.sum() * 3 // 4]].tolist()
    side = light - dark in CONTRAST_RANGE and _estimate_run_length(levels > (dark + light) / 2)
    return (side, dark, light) if side else None


def _estimate_run_length(bright: BoolArray) -> float | None:
    """Return the mean run length of `bright` if its runs are numerous and uniform, else None."""
    runs = np.diff(np.flatnonzero(bright[1:] != bright[:-1]))
    if len(runs) < MIN_SQUARE_COUNT:
        return None
    typical_runs = runs[np.abs(runs - np.median(runs)) <= 1]
    is_uniform = len(
        typical_runs
    ) >= MIN_SQUARE_COUNT and typical_runs.sum() > MIN_CHECKERBOARD_FRACTION * len(bright)
    return float(typical_runs.mean()) if is_uniform and typical_runs.mean() >= 3 else None
