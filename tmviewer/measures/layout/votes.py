"""Voting between signatures, and the resulting similarity of two layouts (section 5)."""

import numpy as np

from tmviewer.measures.layout.spectra import (
    EIGENVALUE_COUNT,
    SIGNATURE_BYTES,
    STEPS_PER_UNIT,
    WHOLE_GRAPH_OFFSET,
    SignatureRows,
)
from tmviewer.runtime.arrays import (
    BoolArray,
    FloatArray,
    IntArray,
    compile_inner_kernel,
    compile_kernel,
    declare_signature,
)

# A vote decreases with the distance between two signatures and is zero at this distance.
SUBGRAPH_VOTE_RADIUS = 1.0 * STEPS_PER_UNIT
WHOLE_GRAPH_VOTE_RADIUS = 3.0 * STEPS_PER_UNIT
# The score of a hit that contains the query's entire layout, regardless of its other content.
CONTAINMENT_WEIGHT = 0.35
# The maximum penalties for differences in topology and in proportions.
MAX_TOPOLOGY_PENALTY = 0.06
MAX_PROPORTION_PENALTY = 0.1


@compile_inner_kernel
def compute_vote_fraction(
    first: SignatureRows, row_index: int, second: SignatureRows, other_index: int
) -> float:
    """Return the fraction of its vote that a signature gives to another of the same size."""
    squared_distance = 0
    for column in range(1, 1 + EIGENVALUE_COUNT):
        step = np.int32(first[row_index, column]) - np.int32(second[other_index, column])
        squared_distance += int(step * step)
    radius = (
        WHOLE_GRAPH_VOTE_RADIUS
        if first[row_index, 0] > WHOLE_GRAPH_OFFSET
        else SUBGRAPH_VOTE_RADIUS
    )
    return (
        0.0
        if squared_distance >= radius * radius
        else float(1 - np.sqrt(squared_distance) / radius) ** 2
    )


@compile_inner_kernel
def combine_votes(forward_votes: float, reverse_votes: float) -> float:
    """Combine the query's normalised votes for the hit with the hit's for the query."""
    return (1 - CONTAINMENT_WEIGHT) * min(
        forward_votes, reverse_votes
    ) + CONTAINMENT_WEIGHT * forward_votes


@declare_signature((np.uint8, 2), (np.uint8, 2), (np.int64, 1), (np.int64, 1))
@compile_kernel
def compute_layout_similarities(
    query: SignatureRows, rows: SignatureRows, starts: IntArray, marks: IntArray
) -> FloatArray:
    """Return the layout measure in [0, 1] for each mark m, with rows[starts[m]:starts[m + 1]].

    The score is NaN (an abstention) if either mark has no layout.
    """
    scores = np.empty(len(marks))
    for index, mark in enumerate(marks):
        hit = rows[starts[mark] : starts[mark + 1]]
        if len(query) == 0 or len(hit) == 0:
            scores[index] = np.nan
            continue
        best = np.zeros(len(hit))
        forward_votes, first = 0.0, 1
        for row_index in range(1, len(query)):
            while first < len(hit) and hit[first, 0] < query[row_index, 0]:
                first += 1
            nearest = 0.0
            for other_index in range(first, len(hit)):
                if hit[other_index, 0] != query[row_index, 0]:
                    break
                fraction = compute_vote_fraction(query, row_index, hit, other_index)
                nearest, best[other_index] = (
                    max(nearest, fraction),
                    max(best[other_index], fraction),
                )
            forward_votes += nearest * query[row_index, -1]
        reverse_votes = 0.0
        for other_index in range(1, len(hit)):
            reverse_votes += best[other_index] * hit[other_index, -1]
        forward_votes, reverse_votes = (
            forward_votes / _sum_votes(query),
            reverse_votes / _sum_votes(hit),
        )
        penalty = 0.0
        for feature in range(SIGNATURE_BYTES):
            difference = abs(float(query[0, feature]) - float(hit[0, feature])) / 255
            penalty += (
                difference
                * (
                    MAX_TOPOLOGY_PENALTY
                    if feature < SIGNATURE_BYTES // 2
                    else MAX_PROPORTION_PENALTY
                )
                / (SIGNATURE_BYTES // 2)
            )
        scores[index] = combine_votes(forward_votes, reverse_votes) * (1 - penalty)
    return scores


@declare_signature(
    (np.uint8, 2), (np.uint8, 2), (np.int32, 1), (np.uint16, 1), (np.uint8, 1), (np.bool_, 1), int
)
@compile_kernel
def cast_votes(
    query: SignatureRows,
    unique_signatures: SignatureRows,
    posting_starts: IntArray,
    mark_indices: IntArray,
    weights: IntArray,
    is_eligible: BoolArray,
    match_limit: int,
) -> tuple[IntArray, FloatArray]:
    """Return the eligible marks with a signature near one of `query`, and their votes.

    The arrays are those of `Postings`. Larger subgraphs vote first. Nearly every mark contains the
    smallest, so voting stops once more than `match_limit` marks contain a larger one exactly.
    """
    forward_votes, reverse_votes = np.zeros(len(is_eligible)), np.zeros(len(is_eligible))
    last_voting_row, best_fraction = (
        np.zeros(len(is_eligible), np.int32),
        np.zeros(len(is_eligible)),
    )
    candidates, count = np.empty(len(is_eligible), np.int64), 0
    has_exact_match, exact_match_count = np.zeros(len(is_eligible), np.bool_), 0
    counted_fractions = np.zeros(len(unique_signatures))
    total = _sum_votes(query)
    for row_index in range(len(query) - 1, 0, -1):
        size = query[row_index, 0]
        if exact_match_count > match_limit and size != query[row_index + 1, 0]:
            break
        # Signatures are sorted by size and largest eigenvalue, so the neighbours are contiguous.
        radius = WHOLE_GRAPH_VOTE_RADIUS if size > WHOLE_GRAPH_OFFSET else SUBGRAPH_VOTE_RADIUS
        first = _bisect_signatures(unique_signatures, size, query[row_index, 1] - radius)
        for neighbour in range(
            first, _bisect_signatures(unique_signatures, size, query[row_index, 1] + radius)
        ):
            fraction = compute_vote_fraction(query, row_index, unique_signatures, neighbour)
            if fraction == 0:
                continue
            gain = max(0.0, fraction - counted_fractions[neighbour])
            counted_fractions[neighbour] += gain
            for posting in range(posting_starts[neighbour], posting_starts[neighbour + 1]):
                mark = mark_indices[posting]
                if not is_eligible[mark]:
                    continue
                if last_voting_row[mark] == 0:
                    candidates[count] = mark
                    count += 1
                if fraction == 1 and not has_exact_match[mark]:
                    has_exact_match[mark] = True
                    exact_match_count += 1
                if last_voting_row[mark] != row_index:
                    last_voting_row[mark], best_fraction[mark] = row_index, 0
                # Only a mark's nearest signature counts.
                forward_votes[mark] += (
                    max(0.0, fraction - best_fraction[mark]) * query[row_index, -1] / total
                )
                best_fraction[mark] = max(best_fraction[mark], fraction)
                reverse_votes[mark] += gain * weights[posting] / 255
    votes = np.empty(count)
    for index in range(count):
        votes[index] = combine_votes(
            forward_votes[candidates[index]], reverse_votes[candidates[index]]
        )
    return candidates[:count], votes


@compile_inner_kernel
def _sum_votes(rows: SignatureRows) -> int:
    """Return the total vote weight of one mark's signatures. Row 0 is not a signature."""
    total = 0
    for row in range(1, len(rows)):
        total += int(np.int64(rows[row, -1]))
    return total


@compile_inner_kernel
def _bisect_signatures(rows: SignatureRows, size: int, eigenvalue: float) -> int:
    """Return the index of the first of the sorted `rows` not less than (`size`, `eigenvalue`)."""
    low, high = 0, len(rows)
    while low < high:
        middle = (low + high) // 2
        if rows[middle, 0] < size or (rows[middle, 0] == size and rows[middle, 1] < eigenvalue):
            low = middle + 1
        else:
            high = middle
    return low
