"""The cost of continuing a path from one directed segment to another."""

import math

import numpy as np

from tmviewer.runtime.arrays import (
    FloatArray,
    IntArray,
    compile_inner_kernel,
    compile_kernel,
    declare_signature,
)

# Endpoints within this distance are joined, excluding the length trimmed at a corner.
JOIN_DISTANCE_PX = 2.0
CORNER_TRIM_PX = 7.0
# Lowe's proximity: maximum ratio of a bridged gap to the longer segment; higher if occluded.
MAX_GAP_RATIO = 1.1
MAX_OCCLUDED_GAP_RATIO = 4.0
# A sharper turn would reverse along the other side of a stroke.
MAX_TURN_RADIANS = 2.7

# The columns of a segment: its first and last point; 1 + the length, and the direction, of its
# chord; half of its turn; and 1 if the ink is on its right, otherwise -1.
_X0, _Y0, _X1, _Y1, _SPAN, _BEARING, _HALF_TURN, _SIDE = range(8)


@declare_signature((np.float64, 2), float, (np.int32, 2), (np.int64, 1))
@compile_kernel
def compute_links(
    segments: FloatArray, noise: float, labels: IntArray, region_classes: IntArray
) -> FloatArray:
    """Return three matrices from segment (row) to segment: the turn and two costs.

    The costs prefer a smooth continuation and the tightest turn; they are infinite if there is no
    link. A gap is occluded where `region_classes[labels]` is positive.
    """
    links = np.empty((3, len(segments), len(segments)))
    for a in range(len(segments)):
        for b in range(len(segments)):
            links[0, a, b], links[1, a, b], links[2, a, b] = 0, np.inf, np.inf
            dx, dy = segments[b, _X0] - segments[a, _X1], segments[b, _Y0] - segments[a, _Y1]
            span_a, span_b = segments[a, _SPAN], segments[b, _SPAN]
            min_span, max_span = min(span_a, span_b), max(span_a, span_b)
            distance, side = math.sqrt(dx * dx + dy * dy), segments[a, _SIDE]
            if side != segments[b, _SIDE] or distance >= MAX_OCCLUDED_GAP_RATIO * max_span:
                continue
            leaving = segments[a, _BEARING] + segments[a, _HALF_TURN]
            entering = segments[b, _BEARING] - segments[b, _HALF_TURN]
            curvature_a = 2 * segments[a, _HALF_TURN] / span_a
            curvature_b = 2 * segments[b, _HALF_TURN] / span_b
            expected = (curvature_a + curvature_b) / 4 * distance
            is_near = distance < JOIN_DISTANCE_PX + CORNER_TRIM_PX
            if is_near:
                turn = min_angle = _wrap_angle(entering - leaving)
                angle_error = abs(turn - 2 * expected)
            else:
                heading = math.atan2(dy, dx)
                exit_angle = _wrap_angle(heading - leaving)
                entry_angle = _wrap_angle(entering - heading)
                turn = exit_angle + entry_angle
                min_angle = min(turn, min(exit_angle, entry_angle))
                angle_error = abs(exit_angle - expected) + abs(entry_angle - expected)
            links[0, a, b] = turn
            angle_tolerance = 0.15 + noise * (6 / min_span + 3 / (distance + 1))
            if min_angle <= -angle_tolerance or turn >= MAX_TURN_RADIANS:
                continue
            # The midpoint of the arc that bridges the gap, offset slightly into the ink.
            offset = (distance * turn / 8 - 2 * side) / max(distance, 1.0)
            x = _to_pixel(segments[a, _X1] + dx / 2 + dy * offset, labels.shape[1])
            y = _to_pixel(segments[a, _Y1] + dy / 2 - dx * offset, labels.shape[0])
            is_bridged = is_near or region_classes[labels[y, x]] > 0
            if is_bridged or distance < MAX_GAP_RATIO * max_span:
                gap_cost = distance / (max_span + distance) * (0.6 if is_bridged else 1.2)
                curvature_change = abs(curvature_a - curvature_b) * min_span
                links[1, a, b] = min(angle_error + curvature_change / 2, 1.5 - is_near) + gap_cost
                links[2, a, b] = 2 * gap_cost - turn / 10 + 0.3
    return links


@compile_inner_kernel
def _wrap_angle(radians: float) -> float:
    return radians - 2 * math.pi * math.floor((radians + math.pi) / (2 * math.pi))


@compile_inner_kernel
def _to_pixel(coordinate: float, length: int) -> int:
    return math.floor(min(max(coordinate + 0.5, 0.0), length - 1.0))
