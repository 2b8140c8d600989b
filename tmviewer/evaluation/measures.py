"""Retrieval metrics, computed from the ranks of one query's relevant filings.

Rn, Pn, Ln and the top 1 % follow the paper on primitives, which counts the query as a relevant
image at rank 1. All other metrics exclude the query, as the paper on layout does.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from tmviewer.runtime.arrays import FloatArray, IntArray

CUTOFF_RANK = 100
"""The cutoff rank of mAP and recall."""

TOP_RANK = 10
"""The cutoff rank of precision and nDCG."""

RECALL_LEVELS = np.linspace(0, 1, 11)

METRIC_DESCRIPTIONS = {
    "mAP@100": "Average precision, where a relevant mark beyond rank 100 counts as 0",
    "recall@100": "The share of the relevant marks within the first 100",
    "P@10": "Precision: the share of the first 10 hits that is relevant",
    "nDCG@10": "The grades of the first 10 hits, discounted by rank, relative to the best order",
    "bpref": "How rarely marks judged not relevant precede relevant ones; ignores unjudged marks",
    "Rn": "Normalised recall: 1 when the relevant marks come first, 0 when they come last",
    "Pn": "Normalised precision: like Rn, but the first ranks count most",
    "Ln": "Normalised last-place ranking: 0 when a relevant mark comes last",
    "top 1 %": "The share of the relevant marks, with the query, in the first 1 % of the ranking",
    "number in top 1 %": "The relevant marks, with the query, in the first 1 % of the ranking",
    "nearest": "Nearest neighbour: 1 when the first hit is relevant",
    "first tier": "The share of a class's other K - 1 members within the first K - 1 hits",
    "second tier": "The share of a class's other K - 1 members within the first 2K - 1 hits",
    "closest match": "The rank of the first relevant mark",
    "scope": "The rank of the last relevant mark",
    "normalised average rank": "0 when the relevant marks come first, about 0.5 in a random order",
    "judged@100": "The share of the first 100 hits that has been judged either way",
    "relevant": "How many filings are relevant, without the query",
}
LOWER_IS_BETTER = ("closest match", "scope", "normalised average rank")

MetricValues = dict[str, float]


@dataclass(frozen=True)
class RelevantRanks:
    """The ranks of the judged filings in a ranking that excludes the query."""

    ranks: IntArray
    """Of the relevant filings: 1-based, ascending and non-empty."""
    grades: IntArray
    """For each of `ranks`."""
    ranking_length: int
    """The number of filings, including the relevant ones that were not retrieved."""
    retrieved_count: int
    """The number of filings retrieved. The other relevant ones have the last ranks."""
    nonrelevant_ranks: IntArray
    """Of the retrieved filings that are judged not relevant, ascending."""
    nonrelevant_count: int
    """The number of filings judged not relevant, retrieved or not."""

    @property
    def retrieved_ranks(self) -> FloatArray:
        """`ranks`, with infinity for the filings that were not retrieved."""
        return np.where(self.ranks <= self.retrieved_count, self.ranks, np.inf)


def compute_normalised_recall(ranks: IntArray, collection_size: int) -> float:
    """Return Rn: 1 if the relevant marks rank first, 0 if they rank last."""
    relevant_count = len(ranks)
    return _normalise_excess(
        (ranks - _compute_ideal_ranks(ranks)).sum(),
        relevant_count * (collection_size - relevant_count),
    )


def compute_normalised_precision(ranks: IntArray, collection_size: int) -> float:
    """Return Pn, which is Rn on the logarithms of `ranks` and so weights the top ranks most."""
    ideal_ranks = _compute_ideal_ranks(ranks)
    worst_ranks = ideal_ranks + collection_size - len(ranks)  # Log sum: log(N! / ((N - n)! n!)).
    return _normalise_excess(
        np.log(ranks / ideal_ranks).sum(), np.log(worst_ranks / ideal_ranks).sum()
    )


def compute_last_place_ranking(ranks: IntArray, collection_size: int) -> float:
    """Return Ln: 1 if the relevant marks rank first, 0 if one of them ranks last."""
    relevant_count = len(ranks)
    return _normalise_excess(ranks[-1] - relevant_count, collection_size - relevant_count)


def compute_normalised_average_rank(ranks: IntArray, ranking_length: int) -> float:
    """Return 0 if the relevant marks rank first, and about 0.5 for a random order."""
    return float((ranks - _compute_ideal_ranks(ranks)).mean() / ranking_length)


def compute_average_precision(ranks: FloatArray, cutoff_rank: int) -> float:
    """Return the mean precision at `ranks`; a rank beyond `cutoff_rank` contributes 0."""
    return float(np.where(ranks <= cutoff_rank, _compute_ideal_ranks(ranks) / ranks, 0).mean())


def compute_recall(ranks: FloatArray, cutoff_rank: float) -> float:
    return float((ranks <= cutoff_rank).mean())


def compute_ndcg(ranks: FloatArray, grades: IntArray, cutoff_rank: int) -> float:
    """Return nDCG as trec_eval does: the gain is the grade, and the discount log2(rank + 1)."""

    def compute_dcg(ranks: FloatArray | IntArray, gains: IntArray) -> float:
        return float((gains / np.log2(ranks + 1))[ranks <= cutoff_rank].sum())

    ideal_dcg = compute_dcg(_compute_ideal_ranks(ranks), np.sort(grades)[::-1])
    return compute_dcg(ranks, grades) / ideal_dcg


def compute_bpref(ranks: FloatArray, nonrelevant_ranks: IntArray, nonrelevant_count: int) -> float:
    """Return Buckley and Voorhees's bpref as trec_eval does."""
    relevant_count = len(ranks)
    preceding_counts = np.minimum(nonrelevant_ranks.searchsorted(ranks), relevant_count)
    preferences = 1 - preceding_counts / max(min(relevant_count, nonrelevant_count), 1)
    return float(preferences[np.isfinite(ranks)].sum() / relevant_count)


def compute_interpolated_precision(ranks: FloatArray) -> FloatArray:
    """Return, for each of `RECALL_LEVELS`, the maximum precision at that recall or higher."""
    suffix_max_precision = np.maximum.accumulate((_compute_ideal_ranks(ranks) / ranks)[::-1])[::-1]
    required_counts = np.ceil((RECALL_LEVELS * len(ranks)).round(9)).astype(int)
    return np.asarray(suffix_max_precision[np.maximum(required_counts, 1) - 1])


def compute_query_metrics(relevant_ranks: RelevantRanks) -> MetricValues:
    """Return every metric for one query, keyed by its name in tables and in JSON."""
    ranks, relevant_count = relevant_ranks.ranks, len(relevant_ranks.ranks)
    ranks_with_query, size = np.append(1, ranks + 1), relevant_ranks.ranking_length + 1
    retrieved_ranks, nonrelevant_ranks = (
        relevant_ranks.retrieved_ranks,
        relevant_ranks.nonrelevant_ranks,
    )
    top_percent_count = int((ranks_with_query <= size / 100).sum())
    judged_count = int((np.append(retrieved_ranks, nonrelevant_ranks) <= CUTOFF_RANK).sum())
    return {
        "mAP@100": compute_average_precision(retrieved_ranks, CUTOFF_RANK),
        "recall@100": compute_recall(retrieved_ranks, CUTOFF_RANK),
        "P@10": int((retrieved_ranks <= TOP_RANK).sum()) / TOP_RANK,
        "nDCG@10": compute_ndcg(retrieved_ranks, relevant_ranks.grades, TOP_RANK),
        "bpref": compute_bpref(
            retrieved_ranks, nonrelevant_ranks, relevant_ranks.nonrelevant_count
        ),
        "Rn": compute_normalised_recall(ranks_with_query, size),
        "Pn": compute_normalised_precision(ranks_with_query, size),
        "Ln": compute_last_place_ranking(ranks_with_query, size),
        "top 1 %": top_percent_count / len(ranks_with_query),
        "number in top 1 %": top_percent_count,
        "nearest": float(retrieved_ranks[0] == 1),
        # With the query, the class has K members; the tiers are the first K - 1 and 2K - 1 hits.
        "first tier": compute_recall(retrieved_ranks, relevant_count),
        "second tier": compute_recall(retrieved_ranks, 2 * relevant_count + 1),
        "closest match": int(ranks[0]),
        "scope": int(ranks[-1]),
        "normalised average rank": compute_normalised_average_rank(
            ranks, relevant_ranks.ranking_length
        ),
        "judged@100": judged_count / max(min(relevant_ranks.retrieved_count, CUTOFF_RANK), 1),
        "relevant": relevant_count,
    }


def compute_means(query_metrics: Sequence[MetricValues]) -> MetricValues:
    return {name: fmean(metrics[name] for metrics in query_metrics) for name in query_metrics[0]}


def compute_standard_deviations(query_metrics: Sequence[MetricValues]) -> MetricValues:
    """Return the sample standard deviation of each metric, or 0 for a single query."""
    if len(query_metrics) == 1:
        return dict.fromkeys(query_metrics[0], 0.0)
    return {
        name: float(np.std([metrics[name] for metrics in query_metrics], ddof=1))
        for name in query_metrics[0]
    }


def compute_overall_metrics(query_metrics: Sequence[MetricValues]) -> MetricValues:
    """Return the metrics that the papers report as a sum or a maximum over all queries."""
    return {
        "sum in top 1 %": sum(metrics["number in top 1 %"] for metrics in query_metrics),
        "worst rank of the closest match": max(
            metrics["closest match"] for metrics in query_metrics
        ),
        "maximum scope": max(metrics["scope"] for metrics in query_metrics),
    }


def _compute_ideal_ranks(ranks: FloatArray | IntArray) -> IntArray:
    return np.arange(1, len(ranks) + 1)


def _normalise_excess(excess: float, worst_excess: float) -> float:
    """Return 1 - `excess` / `worst_excess`, or 1 if every mark is relevant."""
    return float(1 - excess / worst_excess) if worst_excess else 1.0
