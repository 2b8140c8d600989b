"""The image of a mark's device: its figures, cropped, with the words masked out."""

from dataclasses import replace

import cv2
import numpy as np

from tmviewer.decomposition.model import Decomposition, Role, Shape
from tmviewer.imaging.picture import Picture
from tmviewer.runtime.arrays import BoolArray, IntArray

# The margin around the device, as a fraction of its longer side.
MARGIN_FRACTION = 0.06
# Masks extend this far beyond a shape's curves, to cover anti-aliasing and fitting errors.
MASK_PADDING_PX = 3
# A figure that is smaller than this fraction of the mark is a dot, an accent or a ® sign.
MIN_FIGURE_FRACTION = 0.07


def extract_device(picture: Picture, decomposition: Decomposition) -> Picture | None:
    """Return the picture of the figures, or else of the frames; None if the mark has only words."""
    min_size = MIN_FIGURE_FRACTION * max(picture.pixels.shape) * picture.scale
    shapes = {
        role: [
            shape
            for figure in decomposition.figures
            if figure.role is role
            and (role is Role.WORDS or np.ptp(figure.points, axis=0).max() >= min_size)
            for shape in figure.shapes
        ]
        for role in Role
    }
    if not (device_shapes := shapes[Role.FIGURE] or shapes[Role.FRAME]):
        return None
    is_device = _compute_hull_mask(picture, device_shapes)
    x, y, width, height = cv2.boundingRect(is_device.astype(np.uint8))
    if not width:
        return None
    pixels, background = picture.pixels.copy(), picture.background
    if shapes[Role.FIGURE] and shapes[Role.FRAME]:
        red, green, blue = _compute_border_colour(picture, is_device).tolist()
        background = red, green, blue
    for figure in decomposition.figures:
        if figure.role is Role.WORDS:
            is_word = _compute_hull_mask(picture, list(figure.shapes))
            pixels[is_word] = _compute_border_colour(picture, is_word)
    pixels[~is_device] = background
    margin = round(MARGIN_FRACTION * max(width, height))
    crop = pixels[y : y + height, x : x + width]
    padded = cv2.copyMakeBorder(
        crop, margin, margin, margin, margin, cv2.BORDER_CONSTANT, value=background
    )
    left, top = np.array([x - margin, y - margin]) * picture.scale + picture.origin
    return replace(
        picture, pixels=np.asarray(padded, np.uint8), background=background, origin=(left, top)
    )


def _compute_hull_mask(picture: Picture, shapes: list[Shape]) -> BoolArray:
    """Return the union of the padded convex hulls of `shapes`."""
    mask = np.zeros(picture.pixels.shape[:2], np.uint8)
    for shape in shapes:
        hull = cv2.convexHull(np.rint(picture.to_working(shape.points)).astype(np.int32))
        cv2.fillConvexPoly(mask, hull, 1)
        cv2.polylines(mask, [hull], True, 1, 2 * MASK_PADDING_PX)
    return mask > 0


def _compute_border_colour(picture: Picture, mask: BoolArray) -> IntArray:
    """Return the median colour of the pixels adjacent to `mask`."""
    is_border = (cv2.dilate(mask.astype(np.uint8), np.ones((3, 3))) > 0) & ~mask
    colours = picture.pixels[is_border] if is_border.any() else np.array([picture.background])
    return np.asarray(np.median(colours, axis=0), int)
