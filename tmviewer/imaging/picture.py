"""A mark's pixels at working size, and their transform to the original image."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from tmviewer.imaging.background import (
    LIGHT_LEVEL_THRESHOLD,
    MIN_INK_CONTRAST,
    WHITE,
    BackgroundModel,
    Colour,
    estimate_background,
)
from tmviewer.imaging.bounding_box import Box, find_mark_box
from tmviewer.imaging.shadow import remove_shadow
from tmviewer.runtime.arrays import Pixels, Points
from tmviewer.runtime.errors import BlankImageError, UnreadableImageError

# Every mark is resized to an area of about this side squared, so pixel tolerances apply to all.
WORKING_SIDE_PX = 288
# Maximum length of an elongated mark.
MAX_SIDE_PX = 640
# Background padding, so that no boundary touches the edge of the array.
MARGIN_PX = 8
# Minimum size of a mark, in pixels of its page.
MIN_SIDE_PX = 4
# Contrast gain for a mark that is entirely below the ink threshold.
LOW_CONTRAST_GAIN = 4


@dataclass(frozen=True, eq=False)
class Picture:
    """An upright, opaque mark, cropped with a background margin and resized to working size."""

    pixels: Pixels
    background: Colour
    origin: tuple[float, float]
    """The top left corner of `pixels` in the upright original."""
    scale: float
    """Pixels of the original per working pixel."""
    size: tuple[int, int]
    """Width and height of the upright original."""

    def to_original(self, points: Points) -> Points:
        """Convert `points` from working (integers are pixel centres) to original coordinates."""
        return (points + 0.5) * self.scale + self.origin

    def to_working(self, points: Points) -> Points:
        return (points - self.origin) / self.scale - 0.5


def extract_picture(
    page: Pixels, side: int = WORKING_SIDE_PX, background: Colour | None = None
) -> Picture:
    """Crop and resize the mark on an upright RGB `page`; estimate `background` if it is None."""
    pixels, background_model, (x, y, width, height) = _locate_mark(page, background)
    scale = max(
        math.sqrt(width * height) / side, max(width, height) / MAX_SIDE_PX * WORKING_SIDE_PX / side
    )
    if scale < 1:  # Upscaling needs the anti-aliased border pixels too.
        left, top = max(0, x - 1), max(0, y - 1)
        x, y, width, height = left, top, x + width + 1 - left, y + height + 1 - top
    mark = _resize_mark(pixels[y : y + height, x : x + width], scale)
    padded = cv2.copyMakeBorder(
        mark,
        MARGIN_PX,
        MARGIN_PX,
        MARGIN_PX,
        MARGIN_PX,
        cv2.BORDER_CONSTANT,
        value=background_model.colour,
    )
    origin = (x - MARGIN_PX * scale, y - MARGIN_PX * scale)
    return Picture(
        np.asarray(padded, np.uint8),
        background_model.colour,
        origin,
        scale,
        (page.shape[1], page.shape[0]),
    )


def _locate_mark(page: Pixels, background: Colour | None) -> tuple[Pixels, BackgroundModel, Box]:
    height, width = page.shape[:2]
    if min(width, height) < MIN_SIDE_PX:
        raise UnreadableImageError(f"it is too small: {width} × {height} pixels")
    pixels, background_model = (
        (page, BackgroundModel(background)) if background else estimate_background(page)
    )
    box = find_mark_box(background_model.compute_ink_mask(pixels))
    if not box and background_model.tolerance == MIN_INK_CONTRAST:
        canvas = np.full_like(pixels, background_model.colour)
        denoised = cv2.medianBlur(pixels, 5)
        pixels = np.asarray(
            cv2.addWeighted(denoised, LOW_CONTRAST_GAIN, canvas, 1 - LOW_CONTRAST_GAIN, 0), np.uint8
        )
        box = find_mark_box(background_model.compute_ink_mask(pixels))
    elif box:
        pixels, box = _remove_mark_shadow(pixels, background_model, box)
    if box and max(box[2:]) >= MIN_SIDE_PX:
        return pixels, background_model, box
    if min(background_model.colour) > LIGHT_LEVEL_THRESHOLD:
        raise BlankImageError("the image is blank")
    # A page of one colour is a filled rectangle.
    return page, BackgroundModel(WHITE), (0, 0, width, height)


def _remove_mark_shadow(
    page: Pixels, background_model: BackgroundModel, box: Box
) -> tuple[Pixels, Box]:
    """Return `page` without the mark's drop shadow, and the bounding box of the remaining ink."""
    x, y, width, height = box
    padding = max(width, height) // 16 + 2
    window = np.s_[
        max(0, y - padding) : y + height + padding, max(0, x - padding) : x + width + padding
    ]
    if (deshadowed := remove_shadow(page[window], background_model)) is None:
        return page, box
    canvas = np.full_like(page, background_model.colour)
    canvas[window] = deshadowed
    remaining_box = find_mark_box(background_model.compute_ink_mask(canvas))
    return (canvas, remaining_box) if remaining_box else (page, box)


def _resize_mark(mark: Pixels, scale: float) -> Pixels:
    scale_y, scale_x = (max(1 / scale, 1 / length) for length in mark.shape[:2])
    interpolation = (
        cv2.INTER_AREA if scale > 1.5 else cv2.INTER_LINEAR if scale > 0.5 else cv2.INTER_CUBIC
    )
    return np.asarray(
        cv2.resize(mark, None, fx=scale_x, fy=scale_y, interpolation=interpolation), np.uint8
    )
