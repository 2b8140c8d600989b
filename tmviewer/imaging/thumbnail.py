"""JPEG thumbnails, used as a fallback when the original file is unavailable."""

import io
import json

import numpy as np
from PIL import Image

from tmviewer.imaging.picture import Picture

JPEG_QUALITY = 75


def encode_thumbnail(picture: Picture) -> bytes:
    """Encode `picture` at working size, with its transform to the original in the JPEG comment."""
    metadata = json.dumps([picture.background, picture.origin, picture.scale, picture.size])
    file = io.BytesIO()
    Image.fromarray(picture.pixels).save(file, "JPEG", quality=JPEG_QUALITY, comment=metadata)
    return file.getvalue()


def decode_thumbnail(data: bytes) -> Picture:
    """Decode `data` from `encode_thumbnail`; the pixels have JPEG loss."""
    with Image.open(io.BytesIO(data), formats=["JPEG"]) as image:
        background, origin, scale, size = json.loads(image.info["comment"])
        return Picture(np.array(image), tuple(background), tuple(origin), scale, tuple(size))
