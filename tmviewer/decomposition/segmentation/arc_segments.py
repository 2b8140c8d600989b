"""Split edges into segments of constant curvature (van Leuken et al., section 3)."""

import math

import numpy as np

from tmviewer.runtime.arrays import (
    FloatArray,
    IntArray,
    Points,
    compile_inner_kernel,
    compile_kernel,
    declare_signature,
)

# A larger turn within a few pixels is a corner.
MIN_CORNER_RADIANS = 0.6
# Limits a segment's turn so that its chord remains a good baseline.
MAX_HALF_TURN_RADIANS = 1.0
MIN_SEGMENT_POINTS = 4


@compile_inner_kernel
def _fit_arc(ring: Points, first: int, last: int) -> tuple[float, float, int]:
    """Fit a circular arc to the points of `ring` from index `first` to `last`.

    Returns half its turn (clockwise is positive), the maximum error, and that error's index. An arc
    longer than a semicircle returns π.
    """
    count = len(ring)
    x0, y0 = ring[first % count, 0], ring[first % count, 1]
    dx, dy = ring[last % count, 0] - x0, ring[last % count, 1] - y0
    chord = math.hypot(dx, dy) + 1e-9
    product = square = half_turn = max_error = 0.0
    max_error_index = (first + last) // 2
    for measuring in (False, True):
        for index in range(first + 1, last):
            x, y = ring[index % count, 0] - x0, ring[index % count, 1] - y0
            along, lateral = (x * dx + y * dy) / chord, (x * dy - y * dx) / chord
            if abs(lateral) > chord / 2:
                return math.pi, max_error, max_error_index
            arc_term = (along * chord - along * along - lateral * lateral) / chord
            product, square = product + arc_term * lateral, square + arc_term * arc_term
            if measuring:
                distance = abs(lateral * math.cos(half_turn) - arc_term * math.sin(half_turn))
                if distance > max_error:
                    max_error, max_error_index = distance, index
        half_turn = math.atan2(product, square + 1e-9) if not measuring else half_turn
    return half_turn, max_error, max_error_index


@declare_signature((np.float64, 2), (np.float64, 2), float)
@compile_kernel
def split_ring(
    ring: Points, normals: Points, tolerance: float
) -> tuple[IntArray, IntArray, FloatArray]:
    """Return the first index, last index and half turn of each segment of `ring`.

    Indices may exceed the ring's length. Short fragments at corners belong to no segment.
    """
    count = len(ring)
    sharpness = np.empty(count)
    for index in range(count):
        before, after = normals[(index - 2) % count], normals[(index + 2) % count]
        sharpness[index] = math.acos(
            max(-1.0, min(1.0, before[0] * after[0] + before[1] * after[1]))
        )
    cuts = np.zeros(2 * count + 1, np.bool_)
    origin = 0
    for index in range(count):
        origin = index if sharpness[index] > sharpness[origin] else origin
        cuts[index] = sharpness[index] > MIN_CORNER_RADIANS
        for other in range(index - 2, index + 3):
            cuts[index] &= sharpness[other % count] <= sharpness[index]
    cuts[origin] = True
    for index in range(count):
        cuts[index + count] = cuts[index]
    first_indices, last_indices, half_turns = (
        np.empty(count, np.int64),
        np.empty(count, np.int64),
        np.empty(count),
    )
    segment_count, first = 0, origin
    while first < origin + count:
        last = first + 1
        while not cuts[last]:
            last += 1
        if last - first > MIN_SEGMENT_POINTS:
            half_turn, max_error, max_error_index = _fit_arc(ring, first + 1, last - 1)
            if last - first == count or abs(half_turn) > MAX_HALF_TURN_RADIANS:
                cuts[(first + last) // 2] = True
                continue
            if max_error > tolerance:
                cuts[max_error_index] = True
                continue
            first_indices[segment_count], last_indices[segment_count], half_turns[segment_count] = (
                first + 1,
                last - 1,
                half_turn,
            )
            segment_count += 1
        first = last
    return first_indices[:segment_count], last_indices[:segment_count], half_turns[:segment_count]
