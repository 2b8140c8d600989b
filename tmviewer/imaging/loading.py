"""Load a `Picture` from the bytes of an image file."""

import math
from dataclasses import replace

from tmviewer.imaging.decoding import Page, decode_page
from tmviewer.imaging.letterbox import remove_letterbox
from tmviewer.imaging.picture import WORKING_SIDE_PX, Picture, extract_picture

# Large JPEG, SVG and PDF files are first decoded at this multiple of the working size.
INITIAL_DECODE_FACTOR = 2
# They are decoded again if the mark would be upscaled by more than this factor.
MAX_UPSCALE_FACTOR = 1.15


def read_picture(data: bytes, side: int = WORKING_SIDE_PX) -> Picture:
    """Return the mark in the image file `data`, with an area of about `side` squared pixels.

    Raises `UnreadableImageError`, whose message is the cause.
    """
    page = decode_page(data, INITIAL_DECODE_FACTOR * side)
    picture = _extract_page_picture(page, side)
    upscale_factor = page.scale / picture.scale
    if upscale_factor > MAX_UPSCALE_FACTOR and not page.is_full_resolution:
        return _extract_page_picture(
            decode_page(data, math.ceil(max(page.pixels.shape) * upscale_factor)), side
        )
    return picture


def _extract_page_picture(page: Page, side: int) -> Picture:
    pixels = page.pixels if page.background else remove_letterbox(page.pixels)
    picture = extract_picture(pixels, side, page.background)
    origin = picture.origin[0] * page.scale, picture.origin[1] * page.scale
    return replace(picture, origin=origin, scale=picture.scale * page.scale, size=page.size)
