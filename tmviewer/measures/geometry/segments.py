"""Short line segments, the input of the appearance and registration measures.

Segments are (n, 4) float32 rows: x, y, direction in radians, and weight.
"""

from collections.abc import Sequence
from itertools import accumulate

import cv2
import numpy as np

from tmviewer.runtime.arrays import FloatArray, Pixels, Points, compile_kernel, declare_signature

# The distance between consecutive segments of a curve.
SEGMENT_SPACING_PX = 1.5
# Edge weights saturate at this fraction of the maximum contrast, so that pale parts still count.
SATURATION_CONTRAST = 0.35
# Gradients below this fraction of the maximum are JPEG ringing or shading.
MIN_EDGE_CONTRAST = 0.07


def extract_edge_segments(pixels: Pixels) -> FloatArray:
    """Return the colour gradient's local maxima, weighted by contrast and inversion-invariant."""
    smooth = cv2.GaussianBlur(pixels, (3, 3), 0)
    gradient_x, gradient_y = (
        cv2.Sobel(smooth, cv2.CV_16S, 1, 0),
        cv2.Sobel(smooth, cv2.CV_16S, 0, 1),
    )
    return _find_gradient_maxima(gradient_x.ravel(), gradient_y.ravel(), *pixels.shape[:2]).copy()


def sample_curve_segments(curves: Sequence[Points]) -> FloatArray:
    """Return evenly spaced segments along `curves`, in order; at least one per curve."""
    ends = np.array(list(accumulate(map(len, curves))))
    return _resample_curves(np.concatenate(curves), ends)


@declare_signature((np.int16, 1), (np.int16, 1), int, int)
@compile_kernel
def _find_gradient_maxima(
    flat_x: np.ndarray, flat_y: np.ndarray, height: int, width: int
) -> FloatArray:
    # The energies are integers, whose maximum vectorises; float32 holds them exactly.
    flat, max_total = np.empty(height * width, np.float32), np.int32(0)
    for i in range(len(flat)):
        total = np.int32(0)
        for channel in range(3):
            dx, dy = np.int32(flat_x[3 * i + channel]), np.int32(flat_y[3 * i + channel])
            total = np.int32(total + dx * dx + dy * dy)
        flat[i], max_total = total, max(max_total, total)
    max_energy = np.float32(max_total)
    min_energy = max_energy * MIN_EDGE_CONTRAST**2
    segments, count = np.empty((height * width, 4), np.float32), 0
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            at = y * width + x
            pixel_energy = flat[at]
            if pixel_energy <= min_energy:
                continue
            xx = xy = 0.0
            for channel in range(3):
                xx += float(flat_x[3 * at + channel]) ** 2
                xy += float(flat_x[3 * at + channel]) * float(flat_y[3 * at + channel])
            # Suppression along one axis leaves one maximum per row or column, which preserves
            # lengths.
            stride = 1 if 2 * xx >= pixel_energy else width
            if pixel_energy > flat[at - stride] and pixel_energy >= flat[at + stride]:
                length = np.sqrt(pixel_energy / max(xx, pixel_energy - xx))
                contrast = min(1.0, np.sqrt(pixel_energy / max_energy) / SATURATION_CONTRAST)
                segments[count, 0], segments[count, 1] = x, y
                segments[count, 2] = (np.arctan2(2 * xy, 2 * xx - pixel_energy) + np.pi) / 2
                segments[count, 3] = length * contrast
                count += 1
    return segments[:count]


@declare_signature((np.float64, 2), (np.int64, 1))
@compile_kernel
def _resample_curves(points: Points, ends: np.ndarray) -> FloatArray:
    arc_lengths = np.empty(len(points))
    counts, start, piece_count = np.empty(len(ends), np.int64), 0, 0
    for curve, end in enumerate(ends):
        arc_lengths[start] = 0
        for i in range(start + 1, end):
            step = np.hypot(points[i, 0] - points[i - 1, 0], points[i, 1] - points[i - 1, 1])
            arc_lengths[i] = arc_lengths[i - 1] + step
        counts[curve], start = int(arc_lengths[end - 1] / SEGMENT_SPACING_PX) + 1, end
        piece_count += counts[curve]
    segments, row, start = np.empty((piece_count, 4), np.float32), 0, 0
    for curve, end in enumerate(ends):
        before, after = start, min(start + 1, end - 1)
        for segment in range(counts[curve]):
            target_length = (segment + 0.5) * arc_lengths[end - 1] / counts[curve]
            while arc_lengths[after] < target_length:
                before, after = after, after + 1
            fraction = (target_length - arc_lengths[before]) / max(
                arc_lengths[after] - arc_lengths[before], 1e-9
            )
            dx, dy = points[after, 0] - points[before, 0], points[after, 1] - points[before, 1]
            segments[row, 0] = points[before, 0] + fraction * dx
            segments[row, 1] = points[before, 1] + fraction * dy
            segments[row, 2], segments[row, 3] = np.arctan2(dy, dx), SEGMENT_SPACING_PX
            row += 1
        start = end
    return segments
