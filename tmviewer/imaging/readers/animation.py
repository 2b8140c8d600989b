"""Choose the frame of an animation that shows the mark."""

from contextlib import suppress
from itertools import islice

import numpy as np
from PIL import Image, ImageSequence

ANIMATED_FORMATS = ("GIF", "PNG", "WEBP", "AVIF")
# Every frame up to the chosen one is decoded, so their pixels bound the time.
MAX_DECODED_PIXELS = 500_000_000
# The first frame with this fraction of the most edge strength counts as complete.
MIN_EDGE_FRACTION = 0.97
_PREVIEW_SIDE_PX = 128


def choose_frame(image: Image.Image) -> int:
    """Return the index of the first frame in which the mark is complete and not faded."""
    frames = islice(
        ImageSequence.Iterator(image), MAX_DECODED_PIXELS // image.width // image.height
    )
    strengths = []
    with suppress(OSError):  # The frames before a damaged one are usable.
        for frame in frames:
            strengths.append(_compute_edge_strength(frame))
    threshold = MIN_EDGE_FRACTION * max(strengths, default=0)
    return next((index for index, strength in enumerate(strengths) if strength >= threshold), 0)


def _compute_edge_strength(frame: Image.Image) -> int:
    preview = frame.convert("RGBA").convert("RGBa")
    levels = np.asarray(preview.resize((_PREVIEW_SIDE_PX,) * 2, Image.Resampling.BOX), np.int32)
    return int(sum(np.abs(np.diff(levels, axis=axis)).max(axis=2).sum() for axis in (0, 1)))
