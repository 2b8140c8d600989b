"""Decode the PNG and TIFF files that Pillow rejects or misreads, from their raw samples."""

__lazy_modules__ = ["imagecodecs", "tifffile"]

import io
import logging
import struct
from typing import Any

import imagecodecs
import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import ExifTags, Image

from tmviewer.imaging.formats import PNG_SIGNATURE, check_pixel_count
from tmviewer.imaging.paging.pages import is_tiff

# Scanners often fill only 10 to 14 bits of a 16-bit sample.
_BIT_DEPTHS = (8, 10, 12, 14, 16, 24, 32, 64)
# With at most 14 of 16 bits in use, every high byte is below this level.
_MAX_UNDERFILLED_LEVEL = 64
_PNG_BIT_DEPTH_OFFSET = 24
# CMYK and alpha.
_MAX_BAND_COUNT = 5
# The mode of each supported TIFF photometric interpretation.
_TIFF_MODES = {0: "L", 1: "L", 2: "RGB", 5: "CMYK"}
_WHITE_IS_ZERO, _ASSOCIATED_ALPHA, _UNASSOCIATED_ALPHA = 0, 1, 2

# Both log malformed metadata, which does not affect the pixels.
for _name in "imagecodecs", "tifffile":
    logging.getLogger(_name).setLevel(logging.CRITICAL)


def is_misread(image: Image.Image, data: bytes) -> bool:
    """Return whether Pillow has lost part of the samples of `data` in loading it as `image`."""
    if image.format == "PNG":
        bit_depth = data[_PNG_BIT_DEPTH_OFFSET]
    elif image.format == "TIFF":
        bit_depth = np.max(image.getexif().get(ExifTags.Base.BitsPerSample, 1))
    else:
        return False
    if bit_depth <= 8:
        return False
    if image.mode == "I":  # Unsigned 32-bit samples are read as signed.
        return bool(np.asarray(image).min() < 0)
    return "transparency" in image.info or (
        image.mode in ("RGB", "RGBA") and np.asarray(image)[..., :3].max() < _MAX_UNDERFILLED_LEVEL
    )


def decode_samples(data: bytes, page_index: int) -> Image.Image | None:
    """Return the page in 8 bits, or None for a format or a colour space that is not supported."""
    if data.startswith(PNG_SIGNATURE):
        check_pixel_count(*struct.unpack_from(">II", data, 16))
        samples = np.atleast_3d(imagecodecs.png_decode(data))
        band_count = samples.shape[2]
        return _create_image(samples, "L" if band_count < 3 else "RGB", band_count % 2 == 0)
    return _decode_tiff_page(data, page_index) if is_tiff(data) else None


def _decode_tiff_page(data: bytes, page_index: int) -> Image.Image | None:
    with tifffile.TiffFile(io.BytesIO(data)) as tiff:
        page = tiff.pages[page_index].aspage()
        check_pixel_count(page.size // _MAX_BAND_COUNT, 1)
        check_pixel_count(page.imagewidth, page.imagelength)
        end = max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True)))
        if page.photometric not in _TIFF_MODES or end > len(data):
            return None
        samples = page.asarray()
        samples = np.moveaxis(samples, 0, -1) if page.axes == "SYX" else np.atleast_3d(samples)
        alpha_type = next(iter(page.extrasamples), None)
        image = _create_image(
            samples,
            _TIFF_MODES[page.photometric],
            has_alpha=alpha_type in (_ASSOCIATED_ALPHA, _UNASSOCIATED_ALPHA),
            is_premultiplied=alpha_type == _ASSOCIATED_ALPHA,
            is_inverted=page.photometric == _WHITE_IS_ZERO,
        )
        image.getexif()[ExifTags.Base.Orientation] = int(page.tags.valueof("Orientation", 1))
    return image


def _create_image(
    samples: NDArray[Any],
    mode: str,
    has_alpha: bool,
    *,
    is_premultiplied: bool = False,
    is_inverted: bool = False,
) -> Image.Image:
    """Convert `samples` (height, width, bands), the bands of `mode` and then any alpha."""
    band_count = Image.getmodebands(mode)
    colours = _normalize_levels(samples[..., :band_count])
    alpha = _normalize_levels(samples[..., band_count]) if has_alpha else None
    if alpha is not None and is_premultiplied:
        colours /= np.maximum(alpha, 1 / 255)[..., None]
    colours = 1 - colours if is_inverted else colours
    bands = [_to_band(colours[..., band]) for band in range(band_count)]
    image = Image.merge(mode, bands).convert("RGB")
    if alpha is not None:
        image.putalpha(_to_band(alpha))
    return image


def _normalize_levels(samples: NDArray[Any]) -> NDArray[np.float32]:
    """Scale `samples` to [0, 1] by the smallest common range that holds them."""
    levels = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=0)
    peak = float(levels.max())
    # Floating-point white is 1, which highlights may exceed.
    if samples.dtype.kind != "f" or peak > 16:
        full_scales = (np.float32(2**depth - 1) for depth in _BIT_DEPTHS)
        levels /= next((scale for scale in full_scales if scale >= peak), peak)
    return levels


def _to_band(levels: NDArray[np.float32]) -> Image.Image:
    return Image.fromarray(np.rint(levels.clip(0, 1) * 255).astype(np.uint8))
