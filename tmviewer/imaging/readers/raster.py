"""Open a raster file with the library that decodes it, at the page or frame to read."""

__lazy_modules__ = ["pillow_heif"]

import io
import re

import pillow_heif
from PIL import ExifTags, Image

from tmviewer.imaging.formats import HEIC_SIGNATURE, RASTER_FORMATS, check_pixel_count
from tmviewer.imaging.readers.animation import ANIMATED_FORMATS, choose_frame
from tmviewer.runtime.errors import BlankImageError

# The bits of TIFF's NewSubfileType for a thumbnail and a transparency mask.
_AUXILIARY_SUBFILE_BITS = 0b101


def open_raster(data: bytes, page_index: int) -> Image.Image:
    """Return the page `page_index` of `data`, which may not be loaded yet."""
    if re.match(HEIC_SIGNATURE, data, re.DOTALL):
        heif = pillow_heif.open_heif(io.BytesIO(data))
        check_pixel_count(*heif.size)
        return heif.to_pillow()
    image = Image.open(io.BytesIO(data), formats=RASTER_FORMATS)
    check_pixel_count(*image.size)
    if page_index:
        image.seek(page_index)
        check_pixel_count(*image.size)
        if image.getexif().get(ExifTags.Base.NewSubfileType, 0) & _AUXILIARY_SUBFILE_BITS:
            raise BlankImageError("the page is only a thumbnail or a mask of another")
    elif image.format in ANIMATED_FORMATS and getattr(image, "is_animated", False):
        image.seek(choose_frame(Image.open(io.BytesIO(data), formats=RASTER_FORMATS)))
    return image
