"""Histograms of a view's ink by grid cell and line direction."""

import numpy as np

from tmviewer.runtime.arrays import (
    FloatArray,
    compile_inner_kernel,
    compile_kernel,
    declare_signature,
)

GRID_SIZE = 16
DIRECTION_BIN_COUNT = 8
# The ink spans from the first cell's centre to the last one's, inset by this many cells at each
# end.
GRID_MARGIN = 0.25
# The shorter side is scaled by (long / short) to this power, to tolerate changes in aspect ratio.
ASPECT_NORMALISATION_EXPONENT = 0.5

IDENTITY_TRANSFORMS = np.eye(2)[None]


@declare_signature((np.float32, 2), (np.float64, 3))
@compile_kernel
def compute_histograms(segments: FloatArray, transforms: FloatArray) -> FloatArray:
    """Return (n, GRID_SIZE, GRID_SIZE, DIRECTION_BIN_COUNT) histograms of mean 1 for (n, 2, 2)
    `transforms`.
    """
    result = np.zeros((len(transforms), GRID_SIZE, GRID_SIZE, DIRECTION_BIN_COUNT), np.float32)
    xs, ys, bins = np.empty(len(segments)), np.empty(len(segments)), np.empty(64)
    weight_scale = GRID_SIZE**2 * DIRECTION_BIN_COUNT / (segments[:, 3].sum() + 1e-9)
    for matrix, cells in zip(transforms, result):  # noqa: B905 (numba's zip takes no keywords)
        for i in range(len(segments)):
            xs[i] = matrix[0, 0] * segments[i, 0] + matrix[0, 1] * segments[i, 1]
            ys[i] = matrix[1, 0] * segments[i, 0] + matrix[1, 1] * segments[i, 1]
        (centre_x, width), (centre_y, height) = (
            _measure_axis_extent(xs, segments),
            _measure_axis_extent(ys, segments),
        )
        span = (GRID_SIZE - 1 - 2 * GRID_MARGIN) * max(width, height) ** (
            ASPECT_NORMALISATION_EXPONENT - 1
        )
        scale_x, scale_y = (
            span * width**-ASPECT_NORMALISATION_EXPONENT,
            span * height**-ASPECT_NORMALISATION_EXPONENT,
        )
        for step in range(64):
            u, v = np.cos(step * np.pi / 64), np.sin(step * np.pi / 64)
            tangent_x = scale_x * (matrix[0, 0] * u + matrix[0, 1] * v)
            tangent_y = scale_y * (matrix[1, 0] * u + matrix[1, 1] * v)
            bins[step] = (np.arctan2(tangent_y, tangent_x) / np.pi + 1) * DIRECTION_BIN_COUNT
        for i in range(len(segments)):
            x = min(max((xs[i] - centre_x) * scale_x + (GRID_SIZE - 1) / 2, 0), GRID_SIZE - 1.001)
            y = min(max((ys[i] - centre_y) * scale_y + (GRID_SIZE - 1) / 2, 0), GRID_SIZE - 1.001)
            z = max(bins[int(segments[i, 2] * 64 / np.pi + 128.5) % 64], 0)
            column, row, direction = np.uint32(x), np.uint32(y), np.uint32(z)
            for dy in range(2):
                for dx in range(2):
                    weight = (
                        weight_scale
                        * segments[i, 3]
                        * abs(1 - dx - x + column)
                        * abs(1 - dy - y + row)
                    )
                    cell = cells[row + dy, column + dx]
                    cell[direction % DIRECTION_BIN_COUNT] += weight * abs(1 - z + direction)
                    cell[(direction + 1) % DIRECTION_BIN_COUNT] += weight * (z - direction)
    return result


@compile_inner_kernel
def _measure_axis_extent(positions: FloatArray, segments: FloatArray) -> tuple[float, float]:
    """Return the centre and length of the ink along one axis.

    Each averages the bounding-box estimate, which is sensitive to specks, and the moment estimate,
    which is sensitive to outlining.
    """
    low, high, total, first_moment, second_moment = np.inf, -np.inf, 1e-9, 0.0, 0.0
    for i, position in enumerate(positions):
        low, high, total = min(low, position), max(high, position), total + segments[i, 3]
        first_moment, second_moment = (
            first_moment + segments[i, 3] * position,
            second_moment + segments[i, 3] * position**2,
        )
    deviation = np.sqrt(max(second_moment / total - (first_moment / total) ** 2, 0))
    return (low + high) / 4 + first_moment / total / 2, (high - low) / 2 + 1.8 * deviation + 1
