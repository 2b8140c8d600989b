"""Compiled loops over region outlines for the text classifier's features."""

import math

import numpy as np

from tmviewer.runtime.arrays import FloatArray, IntArray, Points, compile_kernel, declare_signature

# Direction bins in 3 × 3 cells and overall, and curvature bins at two scales.
HISTOGRAM_BIN_COUNT = 72 + 16 + 9 + 9
# Cells per axis of the coverage grid.
GRID_SIZE = 7
# Number of directions in which the support function is sampled.
DIRECTION_COUNT = 16


@declare_signature((np.float64, 2), (np.int64, 1), (np.float64, 2), (np.float64, 2))
@compile_kernel
def compute_outline_histograms(
    points: Points, starts: IntArray, low: Points, sizes: Points
) -> FloatArray:
    """Return direction and curvature histograms per outline. `starts` includes the end index."""
    histograms = np.zeros((len(low), HISTOGRAM_BIN_COUNT), np.float32)
    angles = np.empty(len(points))
    for region in range(len(low)):
        start, length = starts[region], starts[region + 1] - starts[region]
        histogram = histograms[region]
        for offset in range(length):
            index, next_index = start + offset, start + (offset + 3) % length
            x, y = points[index, 0], points[index, 1]
            angle = (
                math.atan2(points[next_index, 1] - y, points[next_index, 0] - x) / (2 * math.pi) + 1
            )
            column = int((x - low[region, 0]) / sizes[region, 0] * 2.999)
            row = int((y - low[region, 1]) / sizes[region, 1] * 2.999)
            histogram[(row * 3 + column) * 8 + int(angle * 8 + 0.5) % 8] += 72
            histogram[72 + int(angle * 16 + 0.5) % 16] += 16
            angles[index] = angle
        for centre_bin, scale_ratio in ((92.5, 0.06), (101.5, 0.25)):
            stride = int(scale_ratio * min(sizes[region, 0], sizes[region, 1])) + 2
            for offset in range(length):
                curvature = (
                    angles[start + (offset + stride) % length] - angles[start + offset] + 1.5
                ) % 1
                histogram[
                    int(
                        centre_bin
                        + math.copysign(6.3 * abs(curvature - 0.5) ** 0.5, curvature - 0.5)
                    )
                ] += 9
        for bin_index in range(HISTOGRAM_BIN_COUNT):
            histogram[bin_index] = math.sqrt(histogram[bin_index] / length / 4)
    return histograms


@declare_signature((np.int32, 2), (np.float64, 2), (np.float64, 2))
@compile_kernel
def compute_grid_coverage(labels: IntArray, low: Points, sizes: Points) -> FloatArray:
    """Return the fraction of each grid cell of its bounding box that each region covers."""
    coverage = np.zeros((len(low), GRID_SIZE * GRID_SIZE), np.float32)
    sample_count = 3 * GRID_SIZE
    for region in range(len(low)):
        for sample_row in range(sample_count):
            y = int(low[region, 1] + sizes[region, 1] * (sample_row + 0.5) / sample_count + 0.5)
            for sample_column in range(sample_count):
                x = int(
                    low[region, 0] + sizes[region, 0] * (sample_column + 0.5) / sample_count + 0.5
                )
                if labels[y, x] == region + 1:
                    coverage[region, sample_row // 3 * GRID_SIZE + sample_column // 3] += 1 / 9
    return coverage


@declare_signature((np.float64, 2), (np.int64, 1), (np.float64, 2))
@compile_kernel
def compute_supports(points: Points, starts: IntArray, directions: Points) -> Points:
    """Return each outline's support function along the unit vectors `directions`."""
    supports = np.empty((len(starts) - 1, DIRECTION_COUNT))
    for region in range(len(starts) - 1):
        for direction in range(DIRECTION_COUNT):
            x, y, max_projection = directions[direction, 0], directions[direction, 1], -1e9
            for index in range(starts[region], starts[region + 1]):
                max_projection = max(max_projection, x * points[index, 0] + y * points[index, 1])
            supports[region, direction] = max_projection
    return supports
