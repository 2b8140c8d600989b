"""The similarity of two palettes: a greedy solution of the earth mover's transport problem."""

import numpy as np

from tmviewer.measures.colour.palette import (
    COLOUR_COLUMNS,
    PALETTE_SIZE,
    POSITION_COLUMNS,
    STEPS_PER_UNIT,
    WEIGHT_COLUMN,
)
from tmviewer.runtime.arrays import (
    FloatArray,
    IntArray,
    compile_inner_kernel,
    compile_kernel,
    declare_signature,
)

# Two colours at this Oklab distance, such as red and orange-red, have a similarity of 0.61.
COLOUR_SIGMA = 0.06
# Equal colours lose up to this fraction of their similarity when their positions differ.
MAX_POSITION_PENALTY = 0.4
# The distance between positions, in sides of the mark, that incurs half of that penalty.
HALF_PENALTY_DISTANCE = 0.25


@declare_signature((np.int8, 2), (np.int8, 3))
@compile_kernel
def compute_palette_similarities(query: IntArray, palettes: IntArray) -> FloatArray:
    """Return the similarity in [0, 1] of the entries `query` to each of `palettes`.

    The most similar colours are paired first. The result is NaN if either palette is empty.
    """
    scores = np.empty(len(palettes))
    similarities = np.empty((PALETTE_SIZE, PALETTE_SIZE))
    supply, demand = np.empty(PALETTE_SIZE), np.empty(PALETTE_SIZE)
    for index in range(len(palettes)):
        hit = palettes[index]
        for first in range(PALETTE_SIZE):
            supply[first], demand[first] = query[first, WEIGHT_COLUMN], hit[first, WEIGHT_COLUMN]
            for second in range(PALETTE_SIZE):
                if query[first, WEIGHT_COLUMN] and hit[second, WEIGHT_COLUMN]:
                    similarities[first, second] = _compare_entries(query, first, hit, second)
        total_similarity, total_flow = 0.0, 0.0
        while True:
            best, source, target = -1.0, 0, 0
            for first in range(PALETTE_SIZE):
                for second in range(PALETTE_SIZE):
                    if supply[first] and demand[second] and similarities[first, second] > best:
                        best, source, target = similarities[first, second], first, second
            if best < 0:
                break
            flow = min(supply[source], demand[target])
            supply[source] -= flow
            demand[target] -= flow
            total_similarity += flow * best
            total_flow += flow
        scores[index] = min(1.0, total_similarity / total_flow) if total_flow else np.nan
    return scores


@compile_inner_kernel
def _compare_entries(query: IntArray, first: int, hit: IntArray, second: int) -> float:
    colour_distance = _compute_squared_distance(query[first], hit[second], COLOUR_COLUMNS)
    offset = _compute_squared_distance(query[first], hit[second], POSITION_COLUMNS)
    penalty = MAX_POSITION_PENALTY * offset / (offset + HALF_PENALTY_DISTANCE**2)
    return float(np.exp(-colour_distance / (2 * COLOUR_SIGMA**2)) * (1 - penalty))


@compile_inner_kernel
def _compute_squared_distance(first: IntArray, second: IntArray, columns: tuple[int, int]) -> float:
    total = 0.0
    for column in range(columns[0], columns[1]):
        total += (float(first[column]) - float(second[column])) ** 2
    return total / STEPS_PER_UNIT**2
