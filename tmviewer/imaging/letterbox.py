"""Remove the black bars that pad an image to the shape of a screen."""

import numpy as np

from tmviewer.imaging.background import MIN_INK_CONTRAST, get_border_pixels
from tmviewer.runtime.arrays import Pixels

# Every channel of a bar is below this level, which allows for JPEG noise.
MAX_BAR_LEVEL = 32
# The width of each bar relative to the page. A thinner one may be a rule of the mark.
BAR_WIDTH_RANGE = (0.04, 0.4)
# The padded page has the shape of a screen or a photograph.
MAX_ASPECT_RATIO = 2.4
# The rows or columns next to a bar that resampling and compression blur.
BLURRED_EDGE_PX = 2
# The fraction of the inner image's border that is background.
MIN_CLEAR_FRACTION = 0.98


def remove_letterbox(page: Pixels) -> Pixels:
    """Return `page` with a pair of opposite black bars filled with the background between them."""
    height, width = page.shape[:2]
    corners = page[:: max(1, height - 1), :: max(1, width - 1)]
    if corners.max() > MAX_BAR_LEVEL or max(height, width) > MAX_ASPECT_RATIO * min(height, width):
        return page
    for axes in (0, 1, 2), (1, 0, 2):
        if (filled := _fill_horizontal_bars(page.transpose(axes))) is not None:
            return np.ascontiguousarray(filled.transpose(axes))
    return page


def _fill_horizontal_bars(page: Pixels) -> Pixels | None:
    height = len(page)
    is_bar = page.max(axis=(1, 2)) <= MAX_BAR_LEVEL
    top, bottom = int(is_bar.argmin()), int(is_bar[::-1].argmin())
    if (
        not BAR_WIDTH_RANGE[0] <= top / height <= BAR_WIDTH_RANGE[1]
        or abs(top - bottom) > BLURRED_EDGE_PX + top // 20
    ):
        return None
    inside = slice(top + BLURRED_EDGE_PX, height - bottom - BLURRED_EDGE_PX)
    inner = page[inside]
    if not inner.size:
        return None
    border = get_border_pixels(inner)
    background = np.median(border, axis=0)
    is_clear = np.abs(border - background).max(axis=1) <= MIN_INK_CONTRAST
    # Bars with nothing between them, or that the rest touches, are part of the mark.
    if (
        background.max() <= 2 * MAX_BAR_LEVEL
        or is_clear.mean() < MIN_CLEAR_FRACTION
        or np.ptp(inner, axis=(0, 1)).max() <= 2 * MIN_INK_CONTRAST
    ):
        return None
    filled = np.full_like(page, background)
    filled[inside] = inner
    return filled
