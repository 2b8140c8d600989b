"""Decode the bytes of an image file to an upright, opaque page."""

__lazy_modules__ = ["tmviewer.imaging.paging.pdf"]

import io
import math
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from tmviewer.imaging.background import MIN_BACKGROUND_FRACTION, WHITE, Colour, get_border_pixels
from tmviewer.imaging.formats import MAX_IMAGE_PIXELS, describe_unsupported_format
from tmviewer.imaging.paging.pages import MAX_PAGE_COUNT, count_pages, is_pdf, split_page_data
from tmviewer.imaging.paging.pdf import render_pdf_page
from tmviewer.imaging.readers.raster import open_raster
from tmviewer.imaging.readers.samples import decode_samples, is_misread
from tmviewer.imaging.readers.svg import is_svg, render_svg
from tmviewer.runtime.arrays import BoolArray, Pixels
from tmviewer.runtime.errors import BlankImageError, UnreadableImageError

# A larger page is downscaled; a mark 1/20 of its width still has working resolution.
MAX_PAGE_PIXELS = 40_000_000
# Colours closer than this to white or black are invisible on that background.
MIN_VISIBLE_CONTRAST = 40
# Maximum fraction of a transparent image's mark that may be invisible on the chosen background.
MAX_INVISIBLE_FRACTION = 0.02
_PREVIEW_SIDE_PX = 256
_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"
# Arbitrary scan data containing each of the eight possible restart markers.
_JPEG_PADDING = b"".join(b"\x55" * 16 + bytes([0xFF, 0xD0 + n]) for n in range(8))


@dataclass(frozen=True, eq=False)
class Page:
    pixels: Pixels
    """RGB, possibly at another size than the original."""
    size: tuple[int, int]
    """Width and height of the upright original."""
    scale: float
    """Pixels of the original per pixel of `pixels`."""
    is_full_resolution: bool
    """Whether decoding at a larger size would add no detail."""
    background: Colour | None
    """The colour composited behind a mark with a transparent background."""


def decode_page(data: bytes, side: int) -> Page:
    """Decode the page `data`, reduced to a longer side near `side` if that is faster.

    A whole file gives its first page that is not of one colour.
    """
    if not data:
        raise UnreadableImageError("the file is empty")
    data, page_number = split_page_data(data)
    if page_number > 1:
        if page_number > (page_count := count_pages(data)):
            raise UnreadableImageError(f"the file has no page after page {page_count}")
        if page_number > MAX_PAGE_COUNT:
            raise UnreadableImageError(f"only {MAX_PAGE_COUNT} pages are read; split the file")
        return _decode_checked(data, page_number - 1, side)
    first_page = _decode_checked(data, 0, side)
    if _is_uniform(first_page):
        for page_index in range(1, min(count_pages(data), MAX_PAGE_COUNT)):
            with suppress(BlankImageError):
                if not _is_uniform(page := _decode_checked(data, page_index, side)):
                    return page
    return first_page


def _is_uniform(page: Page) -> bool:
    return bool(page.pixels.min() == page.pixels.max())


def _decode_checked(data: bytes, page_index: int, side: int) -> Page:
    """Decode a page, and translate every failure to an `UnreadableImageError`."""
    try:
        if is_svg(data) or is_pdf(data):
            side = min(side, math.isqrt(MAX_PAGE_PIXELS) // 2)
            image, size = (
                render_pdf_page(data, page_index, side) if is_pdf(data) else render_svg(data, side)
            )
            return _create_page(image, size, size[0] / image.width, is_full_resolution=False)
        try:
            return _decode_raster(open_raster(data, page_index), data, page_index, side)
        except OSError, SyntaxError, ValueError:
            if (fallback := _open_rejected_file(data, page_index)) is None:
                raise
            return _decode_raster(fallback, data, page_index, side)
    except UnreadableImageError, MemoryError:
        raise
    except UnidentifiedImageError:
        raise UnreadableImageError(describe_unsupported_format(data)) from None
    except Image.DecompressionBombError, Image.DecompressionBombWarning:
        raise UnreadableImageError(
            f"it has too many pixels; the limit is {MAX_IMAGE_PIXELS // 10**6} megapixels"
        ) from None
    except Exception as error:  # Decoders raise errors of every kind for a damaged file.
        cause = "cut short" if "truncated" in str(error).lower() else f"damaged ({error})"
        raise UnreadableImageError(f"the file is {cause}") from error


def _open_rejected_file(data: bytes, page_index: int) -> Image.Image | None:
    """Return the page that Pillow has rejected, or None if it is really damaged."""
    if _is_jpeg_missing_only_end_marker(data):
        return open_raster(data + _JPEG_END, page_index)
    try:
        return decode_samples(data, page_index)
    except Image.DecompressionBombError, MemoryError:
        raise
    except Exception:  # The caller reports Pillow's error.
        return None


def _is_jpeg_missing_only_end_marker(data: bytes) -> bool:
    """Return whether `data` is a JPEG with complete scan data: appending bytes changes no pixel."""
    if not data.startswith(_JPEG_START):
        return False
    with suppress(OSError):
        terminated, padded = (
            Image.open(io.BytesIO(data.removesuffix(b"\xff") + padding + _JPEG_END)).tobytes()
            for padding in (b"", _JPEG_PADDING)
        )
        return terminated == padded
    return False


def _decode_raster(image: Image.Image, data: bytes, page_index: int, side: int) -> Page:
    width, height = image.size
    aspect_ratio = _get_pixel_aspect_ratio(image)
    downscale_factor = max(width, height) / side
    draft = downscale_factor >= 2 and image.draft(
        None, (max(1, int(width / downscale_factor)), max(1, int(height / downscale_factor)))
    )
    scale = round(width / draft[1][2]) if draft else 1
    image.load()
    if is_misread(image, data):
        image = decode_samples(data, page_index) or image
    stored_size = image.size
    with suppress(Exception):  # Ignore a damaged EXIF block.
        ImageOps.exif_transpose(image, in_place=True)
    if scale == 1:
        width, height = image.size
    elif image.size != stored_size:
        width, height = height, width
    image = _convert_to_8_bit(image)
    if aspect_ratio != 1:
        width, height = (
            round(width * max(1, 1 / aspect_ratio)),
            round(height * max(1, aspect_ratio)),
        )
        image = image.resize((width, height), Image.Resampling.BILINEAR)
    reduction = math.ceil(math.sqrt(image.width * image.height / MAX_PAGE_PIXELS))
    if reduction > 1:
        image = image.reduce(reduction)
    return _create_page(image, (width, height), scale * reduction, is_full_resolution=scale == 1)


def _get_pixel_aspect_ratio(image: Image.Image) -> float:
    """Return pixel height / width after orientation: about 2 or 0.5 for a fax, otherwise 1."""
    if image.format != "TIFF":
        return 1
    dpi_x, dpi_y = map(float, image.info.get("dpi", (1, 1)))
    if image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8):
        dpi_x, dpi_y = dpi_y, dpi_x
    min_dpi, max_dpi = sorted((dpi_x, dpi_y))
    return dpi_x / dpi_y if 1.5 * min_dpi < max_dpi < 2.5 * min_dpi else 1


def _convert_to_8_bit(image: Image.Image) -> Image.Image:
    """Convert `image` to mode L, RGB or RGBA."""
    if image.mode.startswith(("I", "F")):
        # Scanners often fill only 12 or 14 of the 16 bits, and Pillow would clip them to 8.
        levels = np.nan_to_num(np.asarray(image, np.float32))
        return Image.fromarray(cv2.convertScaleAbs(levels, alpha=255 / float(levels.max() or 1)))
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _create_page(
    image: Image.Image, size: tuple[int, int], scale: float, *, is_full_resolution: bool
) -> Page:
    background = None
    if image.mode == "RGBA":
        alpha = image.getchannel("A")
        matte_colour = _choose_background(image) if alpha.getextrema()[0] != 255 else WHITE
        if (
            matte_colour != WHITE
            or (get_border_pixels(np.asarray(alpha)) < 128).mean() > MIN_BACKGROUND_FRACTION
        ):
            background = matte_colour
        page = Image.new("RGB", image.size, matte_colour)
        page.paste(image, mask=alpha)
        image = page
    pixels = np.asarray(image)
    if image.mode == "L":
        pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
    return Page(pixels, size, scale, is_full_resolution, background)


def _choose_background(image: Image.Image) -> Colour:
    """Return the first of white, black and grey on which the components of `image` stay visible."""
    preview = np.asarray(image.reduce(math.ceil(max(image.size) / _PREVIEW_SIDE_PX)))
    opaque = preview[..., 3] > preview[..., 3].max() // 2
    _, labels = cv2.connectedComponents(opaque.astype(np.uint8))
    component_labels, colours = labels[opaque], preview[opaque][:, :3]
    areas = np.bincount(component_labels)

    def is_invisible(matches_background: BoolArray) -> bool:
        invisible = (
            np.bincount(component_labels, matches_background) > (1 - MAX_INVISIBLE_FRACTION) * areas
        )
        return bool(areas[invisible].sum() > MAX_INVISIBLE_FRACTION * areas.sum())

    if not is_invisible(colours.min(axis=1) > 255 - MIN_VISIBLE_CONTRAST):
        return WHITE
    return (
        (128, 128, 128) if is_invisible(colours.max(axis=1) < MIN_VISIBLE_CONTRAST) else (0, 0, 0)
    )
