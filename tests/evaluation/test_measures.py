import math

import ir_measures
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ir_measures import AP, RR, Bpref, IPrec, P, R, Rprec, nDCG

from tests.benchmarks import score
from tmviewer.evaluation import measures
from tmviewer.evaluation.measures import RelevantRanks, compute_query_metrics

deterministic = settings(derandomize=True, database=None, deadline=None, max_examples=60)


def compute_metrics(ranks, ranking_length):
    ranks = np.array(ranks)
    return compute_query_metrics(
        RelevantRanks(ranks, np.ones_like(ranks), ranking_length, ranking_length, ranks[:0], 0)
    )


@st.composite
def rankings(draw):
    """Generate (ranks of the relevant marks, ranking length)."""
    ranking_length = draw(st.integers(2, 400))
    ranks = st.sets(
        st.integers(1, ranking_length), min_size=1, max_size=min(ranking_length - 1, 25)
    )
    return sorted(draw(ranks)), ranking_length


def test_primitives_paper_metrics_match_worked_example():
    # N = 200 with the query; n = 4 relevant images at the ranks 1 (the query), 2, 5 and 10.
    metrics = compute_metrics([1, 4, 9], 199)
    assert metrics["Rn"] == pytest.approx(1 - (18 - 10) / (4 * 196))
    assert metrics["Pn"] == pytest.approx(1 - math.log(100 / 24) / math.log(64_684_950))
    assert metrics["Ln"] == pytest.approx(1 - (10 - 4) / 196)
    assert (metrics["number in top 1 %"], metrics["top 1 %"]) == (2, 0.5)


def test_layout_paper_metrics_match_worked_example():
    # A class of K = 5: the tiers are the first 4 and the first 9 hits.
    metrics = compute_metrics([2, 4, 9, 10], 50)
    assert (metrics["nearest"], metrics["first tier"], metrics["second tier"]) == (0, 0.5, 0.75)
    assert (metrics["closest match"], metrics["scope"]) == (2, 10)
    assert metrics["normalised average rank"] == pytest.approx((25 - 10) / (50 * 4))


def test_metrics_reach_bounds_for_best_and_worst_rankings():
    best, all_relevant = compute_metrics([1, 2, 3], 500), compute_metrics([1, 2, 3], 3)
    for name in ("mAP@100", "recall@100", "Rn", "Pn", "Ln", "first tier"):
        assert best[name] == all_relevant[name] == 1
    assert best["normalised average rank"] == 0
    assert compute_metrics([1, 500], 500)["Ln"] == 0
    worst_ranks = np.array([498, 499, 500])
    assert (
        measures.compute_normalised_recall(worst_ranks, 500)
        == measures.compute_normalised_precision(worst_ranks, 500)
        == 0
    )


@deterministic
@given(rankings())
def test_metrics_match_benchmark_scorer(ranking):
    ranks, ranking_length = ranking
    expected, metrics = (
        score.compute_metrics(ranks, len(ranks), ranking_length + 1),
        compute_metrics(ranks, ranking_length),
    )
    assert len(expected) == 9
    assert {name: metrics[name] for name in expected} == pytest.approx(expected)


@deterministic
@given(rankings())
def test_metrics_match_ir_measures(ranking):
    ranks, ranking_length = ranking
    metrics = compute_metrics(ranks, ranking_length)
    actual = {
        AP @ 100: metrics["mAP@100"],
        R @ 100: metrics["recall@100"],
        P @ 1: metrics["nearest"],
        Rprec: metrics["first tier"],
        R @ (2 * len(ranks) + 1): metrics["second tier"],
        RR: 1 / metrics["closest match"],
    }
    # Between these levels, trec_eval rounds the number of marks that a level of recall needs.
    precision = measures.compute_interpolated_precision(np.array(ranks))
    actual |= {IPrec @ 0.0: precision[0], IPrec @ 0.5: precision[5], IPrec @ 1.0: precision[10]}
    qrels = {"q": {str(rank): 1 for rank in ranks}}
    run = {"q": {str(rank): float(-rank) for rank in range(1, ranking_length + 1)}}
    assert ir_measures.calc_aggregate(actual, qrels, run) == pytest.approx(actual)


@deterministic
@given(
    st.dictionaries(st.integers(1, 30), st.integers(0, 3)), st.integers(1, 30), st.integers(1, 30)
)
def test_graded_metrics_match_ir_measures(grades_by_rank, relevant_rank, retrieved_count):
    grades_by_rank = dict(sorted((grades_by_rank | {relevant_rank: 2}).items()))
    ranks, grades = np.array(list(grades_by_rank.items())).T
    nonrelevant_ranks = ranks[grades == 0]
    metrics = compute_query_metrics(
        RelevantRanks(
            ranks[grades > 0],
            grades[grades > 0],
            30,
            retrieved_count,
            nonrelevant_ranks[nonrelevant_ranks <= retrieved_count],
            len(nonrelevant_ranks),
        )
    )
    actual = {
        P @ 10: metrics["P@10"],
        nDCG @ 10: metrics["nDCG@10"],
        Bpref: metrics["bpref"],
        AP @ 100: metrics["mAP@100"],
    }
    qrels = {"q": {str(rank): grade for rank, grade in grades_by_rank.items()}}
    run = {"q": {str(rank): float(-rank) for rank in range(1, retrieved_count + 1)}}
    assert ir_measures.calc_aggregate(actual, qrels, run) == pytest.approx(actual)


def test_metrics_are_aggregated_over_queries():
    query_metrics = [
        compute_metrics([1, 2], 999),
        compute_metrics([7, 40], 999),
        compute_metrics([3], 999),
    ]
    assert measures.compute_means(query_metrics)["nearest"] == pytest.approx(1 / 3)
    assert measures.compute_standard_deviations(query_metrics)["closest match"] == pytest.approx(
        np.std([1, 7, 3], ddof=1)
    )
    assert set(measures.compute_standard_deviations(query_metrics[:1]).values()) == {0}
    assert measures.compute_overall_metrics(query_metrics) == {
        "sum in top 1 %": 3 + 2 + 2,
        "worst rank of the closest match": 7,
        "maximum scope": 40,
    }
    assert list(query_metrics[0]) == list(measures.METRIC_DESCRIPTIONS)
