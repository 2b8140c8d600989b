"""Naming the transformation that made two views match."""

import numpy as np

from tmviewer.measures.protocol import MatchTag
from tmviewer.runtime.arrays import FloatArray, IntArray

# A smaller angle is a skewed scan, not a rotation.
MIN_ROTATION_RADIANS = np.radians(12)


def compute_transform_tags(transforms: FloatArray) -> IntArray:
    """Return the `MIRRORED` and `ROTATED` flags of each of the (n, 2, 2 or 3) `transforms`."""
    a, b, c, d = (transforms[:, row, column] for row in range(2) for column in range(2))
    is_mirrored = a * d < b * c
    angles = np.where(is_mirrored, np.arctan2(c + b, abs(a - d)), np.arctan2(c - b, a + d))
    is_rotated = abs(angles) > MIN_ROTATION_RADIANS
    tags = is_mirrored * MatchTag.MIRRORED.value + is_rotated * MatchTag.ROTATED.value
    return np.asarray(tags, np.uint8)
