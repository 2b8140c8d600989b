"""Compiled loops of `curves`, whose arrays are too short to repay NumPy's cost per call."""

import math

import numpy as np

from tmviewer.runtime.arrays import FloatArray, IntArray, Points, compile_kernel, declare_signature


@declare_signature((np.float64, 2))
@compile_kernel
def compute_outward_normals(tangents: Points) -> Points:
    normals = np.empty((len(tangents), 2))
    for index in range(len(tangents)):
        x, y = tangents[index, 0], tangents[index, 1]
        length = max(math.sqrt(x * x + y * y), 1e-12)
        normals[index, 0], normals[index, 1] = y / length, -x / length
    return normals


@declare_signature((np.float64, 2), (np.int64, 1), int)
@compile_kernel
def compute_ring_tangents(points: Points, ends: IntArray, steps: int) -> Points:
    tangents, start = np.empty((len(points), 2)), 0
    for end in ends:
        for index in range(end - start):
            before, after = index - steps, index + steps
            if before < 0 or after >= end - start:
                before, after = before % (end - start), after % (end - start)
            for axis in range(2):
                difference = points[start + after, axis] - points[start + before, axis]
                tangents[start + index, axis] = difference
        start = end
    return tangents


@declare_signature((np.float64, 2), int)
@compile_kernel
def resample_ring(ring: Points, count: int) -> Points:
    lengths, perimeter = np.empty(len(ring)), 0.0
    # Side i ends at point i + 1, whose negative index needs no modulo.
    for side in range(len(ring)):
        end = side + 1 - len(ring)
        lengths[side] = math.hypot(ring[end, 0] - ring[side, 0], ring[end, 1] - ring[side, 1])
        perimeter += lengths[side]
    samples, side, side_position = np.empty((count, 2)), 0, 0.0
    for index in range(count):
        position = index * perimeter / count
        while side + 1 < len(ring) and side_position + lengths[side] <= position:
            side, side_position = side + 1, side_position + lengths[side]
        fraction = (position - side_position) / max(lengths[side], 1e-12)
        for axis in range(2):
            step = ring[side + 1 - len(ring), axis] - ring[side, axis]
            samples[index, axis] = ring[side, axis] + fraction * step
    return samples


@declare_signature((np.float64, 2), (np.float64, 2))
@compile_kernel
def compute_nearest_distances(points: Points, others: Points) -> FloatArray:
    distances = np.empty(len(points))
    for index in range(len(points)):
        x, y, min_square = points[index, 0], points[index, 1], np.inf
        for other in range(len(others)):
            square = (others[other, 0] - x) ** 2 + (others[other, 1] - y) ** 2
            if square < min_square:
                min_square = square
        distances[index] = math.sqrt(min_square)
    return distances
