"""S, the best one-to-one matching of weighted figures and relations (Scholz 2007, section 2.3).

A mark's `figures` are (n, 4) rows by descending weight: absolute weight, size, and the x and y of
the bounding box's centre. Its `congruences` are (n, n, 3), from `compute_congruences`.
"""

import numpy as np

from tmviewer.runtime.arrays import (
    FloatArray,
    IntArray,
    compile_inner_kernel,
    compile_kernel,
    declare_signature,
)

# w_R for a mark of entirely different figures, and for one of congruent figures.
MIN_RELATION_WEIGHT = 0.1
MAX_RELATION_WEIGHT = 0.45
# The similarity of two relations is 0.5 at these differences in their logarithms. Both tolerances
# are wide because gaps and proportions play a minor role.
SIZE_TOLERANCE = 0.8
DISTANCE_TOLERANCE = 0.8
# Added to relative distances, so that noise does not distinguish near-concentric figures.
DISTANCE_FLOOR = 0.1
# The search returns its best matching after this many steps. Six figures need fewer than 2,000.
MAX_SEARCH_STEPS = 4000


@compile_inner_kernel
def compute_relations(figures: FloatArray, congruences: FloatArray) -> FloatArray:
    """Return r[i, j], (n, n, 5): log relative size and distance, and the qualitative relation."""
    result = np.empty((len(figures), len(figures), 5))
    for i in range(len(figures)):
        for j in range(len(figures)):
            distance = np.hypot(figures[j, 2] - figures[i, 2], figures[j, 3] - figures[i, 3])
            result[i, j, 0] = np.log(figures[j, 1] / figures[i, 1])
            result[i, j, 1] = np.log(distance / figures[i, 1] + DISTANCE_FLOOR)
            for motion in range(3):
                result[i, j, 2 + motion] = congruences[i, j, motion]
    return result


@compile_inner_kernel
def compute_weights(
    figures: FloatArray, congruences: FloatArray, matched_count: int
) -> tuple[FloatArray, FloatArray]:
    """Return w(f) and w(r) for a mark of which `matched_count` figures can be matched.

    A relation's weight is the product of its figures' weights. The relations among the first
    `matched_count` figures sum to w_R: the paper's adjustment for unequal figure counts.
    """
    count = len(figures)
    relation = np.zeros((count, count))
    total = matchable = congruent_weight = 0.0
    for i in range(count):
        for j in range(count):
            if i != j:
                relation[i, j] = figures[i, 0] * figures[j, 0]
                total += relation[i, j]
                matchable += relation[i, j] if max(i, j) < matched_count else 0.0
                congruence = max(congruences[i, j, 0], congruences[i, j, 1], congruences[i, j, 2])
                congruent_weight += relation[i, j] * congruence**4
    relation_weight = 0.0
    if matched_count > 1:
        relation_weight = (
            MIN_RELATION_WEIGHT
            + (MAX_RELATION_WEIGHT - MIN_RELATION_WEIGHT) * congruent_weight / total
        )
    figure, figure_scale = np.empty(count), (1 - relation_weight) / figures[:, 0].sum()
    for i in range(count):
        figure[i] = figures[i, 0] * figure_scale
        for j in range(count):
            relation[i, j] *= relation_weight / max(matchable, 1e-12)
    return figure, relation


@compile_inner_kernel
def compute_gains(
    first: FloatArray,
    first_congruences: FloatArray,
    second: FloatArray,
    second_congruences: FloatArray,
    s: FloatArray,
) -> tuple[FloatArray, FloatArray]:
    """Return the terms of S for figure similarities `s`, (n, m).

    The unary gains, (n, m), are for matching i with k. The pairwise gains, (n, n, m, m), are for
    matching both i with k and j with l, and count the relations in both directions.
    """
    n, m = s.shape
    figure_1, relation_1 = compute_weights(first, first_congruences, min(n, m))
    figure_2, relation_2 = compute_weights(second, second_congruences, min(n, m))
    r_1, r_2 = (
        compute_relations(first, first_congruences),
        compute_relations(second, second_congruences),
    )
    unary_gains, pairwise_gains = np.empty((n, m)), np.zeros((n, n, m, m))
    for i in range(n):
        for k in range(m):
            unary_gains[i, k] = s[i, k] * (figure_1[i] + figure_2[k]) / 2
            for j in range(n):
                for h in range(m):
                    if i == j or k == h:
                        continue
                    size = (r_1[i, j, 0] - r_2[k, h, 0]) / SIZE_TOLERANCE
                    distance = (r_1[i, j, 1] - r_2[k, h, 1]) / DISTANCE_TOLERANCE
                    quality = 1.0
                    for motion in range(2, 5):
                        quality -= abs(r_1[i, j, motion] - r_2[k, h, motion]) / 3
                    similarity = quality / (1 + size * size + distance * distance)
                    gain = similarity * (relation_1[i, j] + relation_2[k, h]) / 2
                    pairwise_gains[i, j, k, h] += gain
                    pairwise_gains[j, i, h, k] += gain
    return unary_gains, pairwise_gains


@compile_inner_kernel
def solve_branch_and_bound(
    unary_gains: FloatArray, pairwise_gains: FloatArray
) -> tuple[float, IntArray]:
    """Return the maximum sum of gains for n ≤ m, and the partner of each of the n figures.

    Gains are non-negative, so an optimal matching includes all n figures.
    """
    n, m = unary_gains.shape
    # Upper bound on the gain of matching i with k from relations to later figures.
    future_gain_bound = np.zeros((n, m))
    for i in range(n):
        for k in range(m):
            for j in range(i + 1, n):
                max_gain = 0.0
                for h in range(m):
                    max_gain = max(max_gain, pairwise_gains[i, j, k, h])
                future_gain_bound[i, k] += max_gain
    # gain[d, i, k]: what matching i with k adds, given the partners of the first d figures.
    gain = np.empty((n + 1, n, m))
    for i in range(n):
        for k in range(m):
            gain[0, i, k] = unary_gains[i, k]
    value, partner = np.zeros(n + 1), np.full(n, -1)
    is_matched, tried = np.zeros(m, np.bool_), np.zeros((n, m), np.bool_)
    best, best_partner, depth = -1.0, partner.copy(), 0
    for _ in range(2 * MAX_SEARCH_STEPS):
        if partner[depth] >= 0:
            is_matched[partner[depth]] = False
        choice, best_estimate = -1, -1.0
        for k in range(m):
            if (
                not (is_matched[k] or tried[depth, k])
                and gain[depth, depth, k] + future_gain_bound[depth, k] > best_estimate
            ):
                choice, best_estimate = k, gain[depth, depth, k] + future_gain_bound[depth, k]
        partner[depth] = choice
        if choice < 0:
            tried[depth] = False
            depth -= 1
            if depth < 0:
                break
            continue
        is_matched[choice] = tried[depth, choice] = True
        bound = value[depth + 1] = value[depth] + gain[depth, depth, choice]
        for i in range(depth + 1, n):
            max_gain = 0.0
            for k in range(m):
                gain[depth + 1, i, k] = gain[depth, i, k] + pairwise_gains[depth, i, choice, k]
                max_gain = (
                    max_gain
                    if is_matched[k]
                    else max(max_gain, gain[depth + 1, i, k] + future_gain_bound[i, k])
                )
            bound += max_gain
        if bound > best and depth == n - 1:
            best, best_partner = bound, partner.copy()
        elif bound > best:
            depth += 1
    return best, best_partner


@declare_signature(
    (np.float64, 2),
    (np.float64, 3),
    (np.float64, 2),
    (np.float64, 3),
    (np.int64, 1),
    (np.float64, 2),
)
@compile_kernel
def find_best_matchings(
    first: FloatArray,
    first_congruences: FloatArray,
    others: FloatArray,
    other_congruences: FloatArray,
    starts: IntArray,
    s: FloatArray,
) -> tuple[FloatArray, IntArray, FloatArray]:
    """Compute S against each mark, whose figures are `others[starts[mark]:starts[mark + 1]]`.

    `s` is (all other figures, n). Also return, as (marks, n) arrays, each figure's partner row in
    `others` (or -1) and its contribution to S, including half of each of its relations.
    """
    mark_count, n = len(starts) - 1, len(first)
    scores, partners, contributions = (
        np.zeros(mark_count),
        np.full((mark_count, n), -1),
        np.zeros((mark_count, n)),
    )
    for mark in range(mark_count):
        start, end = starts[mark], starts[mark + 1]
        a, b = (first, first_congruences), (others[start:end], other_congruences[start:end])
        # The mark with fewer figures comes first; ties are broken by content, for symmetry.
        swapped = (n, a[0].sum()) > (end - start, b[0].sum())
        if swapped:
            a, b = b, a
        similarities = np.empty((len(a[0]), len(b[0])))
        for i in range(len(a[0])):
            for k in range(len(b[0])):
                similarities[i, k] = s[start + i, k] if swapped else s[start + k, i]
        unary_gains, pairwise_gains = compute_gains(a[0], a[1], b[0], b[1], similarities)
        scores[mark], partner = solve_branch_and_bound(unary_gains, pairwise_gains)
        for i, k in enumerate(partner):
            query_index, other_index = (k, i) if swapped else (i, k)
            partners[mark, query_index], contributions[mark, query_index] = (
                start + other_index,
                unary_gains[i, k],
            )
            for j, h in enumerate(partner):
                contributions[mark, query_index] += pairwise_gains[i, j, k, h] / 2
    return scores, partners, contributions
