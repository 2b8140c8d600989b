from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tmviewer.measures.primitives import figure_matching


def create_random_mark(rng, count):
    sizes = np.sort(rng.uniform(20, 400, count))[::-1]
    congruences = rng.uniform(0, 1, (count, count, 3))
    figures = np.column_stack([np.sqrt(sizes), sizes, rng.uniform(0, 300, (count, 2))])
    return figures, (congruences + congruences.transpose(1, 0, 2)) / 2


def solve_brute_force(unary_gains, pairwise_gains):
    n, m = unary_gains.shape
    return max(
        sum(unary_gains[i, k] for i, k in enumerate(partners))
        + sum(pairwise_gains[i, j, partners[i], partners[j]] for i in range(n) for j in range(i))
        for partners in permutations(range(m), n)
    )


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(1, 6), st.integers(1, 6), st.integers(0, 2**32), st.sampled_from([0.01, 1]))
def test_branch_and_bound_equals_brute_force(n, m, seed, spread):
    rng, (n, m) = np.random.default_rng(seed), sorted((n, m))
    similarities = 1 - spread * rng.uniform(0, 1, (n, m))
    unary_gains, pairwise_gains = figure_matching.compute_gains(
        *create_random_mark(rng, n), *create_random_mark(rng, m), similarities
    )
    score, partners = figure_matching.solve_branch_and_bound(unary_gains, pairwise_gains)
    assert score == pytest.approx(solve_brute_force(unary_gains, pairwise_gains))
    assert len(set(partners)) == n
    assert 0 <= score <= 1


def test_matching_recovers_permutation_of_fourteen_figures():
    rng = np.random.default_rng(1)
    figures, congruences = create_random_mark(rng, 14)
    order = rng.permutation(14)
    terms = figure_matching.compute_gains(
        figures, congruences, figures[order], congruences[order][:, order].copy(), np.ones((14, 14))
    )
    score, partners = figure_matching.solve_branch_and_bound(*terms)
    assert score == pytest.approx(1)
    assert list(order[partners]) == list(range(14))


def test_weights_sum_to_one():
    figure, relation = figure_matching.compute_weights(
        *create_random_mark(np.random.default_rng(2), 5), 5
    )
    assert figure.sum() + relation.sum() == pytest.approx(1)


def test_matchable_relations_sum_to_relation_weight():
    figure, relation = figure_matching.compute_weights(
        *create_random_mark(np.random.default_rng(3), 5), 3
    )
    assert relation[:3, :3].sum() == pytest.approx(1 - figure.sum())


def test_relation_weights_are_zero_for_single_match():
    figure, relation = figure_matching.compute_weights(
        *create_random_mark(np.random.default_rng(4), 4), 1
    )
    assert figure.sum() == pytest.approx(1)
    assert not relation.any()


def test_congruence_increases_relation_weight():
    figures, _ = create_random_mark(np.random.default_rng(5), 4)
    congruent, incongruent = (
        figure_matching.compute_weights(figures, np.full((4, 4, 3), s), 4)[1] for s in (1.0, 0.3)
    )
    assert congruent.sum() > 2 * incongruent.sum()
