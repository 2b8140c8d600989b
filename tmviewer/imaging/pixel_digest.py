"""A hash of an image's pixels that is independent of its file format and metadata."""

import hashlib
import io
from pathlib import Path

import numpy as np
from PIL import Image

from tmviewer.imaging.decoding import decode_page
from tmviewer.imaging.formats import MAX_IMAGE_PIXELS, RASTER_FORMATS
from tmviewer.imaging.paging.pages import is_pdf, split_page_data
from tmviewer.imaging.readers.svg import is_svg

VECTOR_RENDER_SIDE_PIXELS = 1024


def compute_pixel_digest(data: bytes) -> str:
    """Return the SHA-256 of the upright RGB pixels in `data`; raise `UnreadableImageError`.

    Work files store the result, so it must not change between versions.
    """
    # A side of MOST_PIXELS disables reduced JPEG decoding, which no lossless copy would match.
    is_vector = is_svg(data) or is_pdf(data)
    page = decode_page(data, VECTOR_RENDER_SIDE_PIXELS if is_vector else MAX_IMAGE_PIXELS)
    digest = hashlib.sha256(f"{page.size[0]}x{page.size[1]}".encode())
    digest.update(np.ascontiguousarray(page.pixels).data)
    return digest.hexdigest()


def read_dimensions(source: bytes | Path) -> str:
    """Return the sorted side lengths from the header of `source`, or "" if Pillow finds none."""
    if isinstance(source, bytes) and split_page_data(source)[1] > 1:
        return ""
    file = io.BytesIO(source) if isinstance(source, bytes) else source
    try:
        with Image.open(file, formats=RASTER_FORMATS) as image:
            return f"{min(image.size)}x{max(image.size)}"
    except Exception:  # Pillow's parsers raise many exception types.
        return ""
