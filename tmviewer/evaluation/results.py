"""Evaluation results, and their export as JSON and CSV."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from tmviewer.evaluation.lists import NamedMark
from tmviewer.evaluation.measures import (
    RECALL_LEVELS,
    MetricValues,
    RelevantRanks,
    compute_interpolated_precision,
    compute_means,
    compute_overall_metrics,
    compute_query_metrics,
    compute_standard_deviations,
)
from tmviewer.evaluation.name_resolution import get_row_mark
from tmviewer.evaluation.topics import Topic
from tmviewer.index.catalogue import Catalogue
from tmviewer.runtime.arrays import FloatArray
from tmviewer.search.settings import SearchSettings
from tmviewer.storage.spreadsheet import Cell, get_csv_kind, write_csv

# The approximate number of log-spaced ranks at which the recall curve is sampled.
RECALL_CURVE_POINT_COUNT = 24

_LEADING_HEADINGS = ("measure", "corrections", "query")
EVALUATION_TABLE = get_csv_kind(_LEADING_HEADINGS)


@dataclass(frozen=True)
class QueryResult:
    topic: Topic
    relevant_marks: list[NamedMark]
    """In rank order. A mark that is not in the catalogue has an empty SHA-256."""
    relevant_ranks: RelevantRanks
    metrics: MetricValues

    @property
    def query(self) -> NamedMark:
        return self.topic.query

    @property
    def unretrieved_names(self) -> list[str]:
        ranks = self.relevant_ranks
        first_index = int((ranks.ranks <= ranks.retrieved_count).sum())
        return [mark.name for mark in self.relevant_marks[first_index:]]


def score_topic(
    topic: Topic, catalogue: Catalogue, judged_ranks: Mapping[str, int], retrieved_count: int
) -> QueryResult:
    """Compute the metrics of a ranking of `retrieved_count` filings, without the query.

    `judged_ranks` has the rank of each retrieved filing that `topic` judges, by name. `topic` has
    at least one relevant filing; those that were not retrieved rank after the whole catalogue.
    """
    grades = topic.judgements
    names = sorted(
        (name for name in judged_ranks if grades[name] > 0), key=judged_ranks.__getitem__
    )
    unretrieved_names = sorted(set(topic.relevant_names).difference(names))
    absent_count = sum(catalogue.find_row(name) is None for name in unretrieved_names)
    filing_count = len(catalogue) - (catalogue.find_row(topic.query.name) is not None)
    length = max(filing_count + absent_count, retrieved_count + len(unretrieved_names))
    last_ranks = range(length - len(unretrieved_names) + 1, length + 1)
    relevant_ranks = RelevantRanks(
        np.array([*(judged_ranks[name] for name in names), *last_ranks]),
        np.array([grades[name] for name in names + unretrieved_names]),
        length,
        retrieved_count,
        np.array(sorted(rank for name, rank in judged_ranks.items() if not grades[name]), int),
        len(grades) - len(topic.relevant_names),
    )
    marks = [
        NamedMark("", name) if row is None else get_row_mark(catalogue, row)
        for name in names + unretrieved_names
        for row in [catalogue.find_row(name)]
    ]
    return QueryResult(topic, marks, relevant_ranks, compute_query_metrics(relevant_ranks))


@dataclass(frozen=True)
class Evaluation:
    """The results of one list under one set of settings, with the data needed to reproduce them."""

    version: str
    time: str
    settings: SearchSettings | None
    """None for an imported run."""
    correction_count: int
    """The number of corrections applied."""
    filing_count: int
    """The number of filings ranked."""
    uncovered_count: int
    """The number of filings that were unreadable or not yet indexed."""
    queries: list[QueryResult]
    """Non-empty."""
    skipped_queries: dict[str, str]
    """The reason why each remaining query was skipped, by query name."""
    run_name: str = ""
    """The name of an imported run."""

    def __post_init__(self) -> None:
        # Fill the cached properties in the creating thread, so that they do not block the GUI
        # thread.
        _ = (
            self.mean,
            self.standard_deviation,
            self.precision_curve,
            self.recall_curve,
            self.ranked_last,
        )

    @cached_property
    def mean(self) -> MetricValues:
        return compute_means(self._query_metrics)

    @cached_property
    def standard_deviation(self) -> MetricValues:
        return compute_standard_deviations(self._query_metrics)

    @cached_property
    def overall(self) -> MetricValues:
        return compute_overall_metrics(self._query_metrics)

    @cached_property
    def precision_curve(self) -> tuple[FloatArray, FloatArray]:
        """Eleven recall levels, and the mean interpolated precision at each."""
        curves = [
            compute_interpolated_precision(result.relevant_ranks.retrieved_ranks)
            for result in self.queries
        ]
        return RECALL_LEVELS, np.mean(curves, axis=0)

    @cached_property
    def recall_curve(self) -> tuple[FloatArray, FloatArray]:
        """Log-spaced cutoff ranks up to the ranking's length, and the mean recall at each."""
        max_rank = max(result.relevant_ranks.ranking_length for result in self.queries)
        cutoff_ranks = np.unique(np.geomspace(1, max_rank, RECALL_CURVE_POINT_COUNT).round())
        curves = [
            (result.relevant_ranks.retrieved_ranks[:, None] <= cutoff_ranks).mean(axis=0)
            for result in self.queries
        ]
        return cutoff_ranks, np.mean(curves, axis=0)

    @property
    def system_name(self) -> str:
        """The name of the measure or of the imported run."""
        return self.settings.measure if self.settings else self.run_name

    @property
    def is_uncorrected(self) -> bool:
        return self.settings is not None and not self.settings.corrections

    @property
    def label(self) -> str:
        return self.system_name + ", uncorrected" * self.is_uncorrected

    @property
    def provenance(self) -> str:
        """A one-line summary of the inputs, including the non-default settings."""
        if self.settings is None:
            return f"{self.label}; imported run, queries {len(self.queries)}"
        default_settings = SearchSettings(
            self.settings.measure, corrections=self.settings.corrections
        ).to_record()
        details = {
            "queries": len(self.queries),
            "filings": self.filing_count,
            "corrections used": self.correction_count,
        }
        details |= {
            key: v for key, v in self.settings.to_record().items() if v != default_settings[key]
        }
        details_text = ", ".join(f"{name} {json.dumps(value)}" for name, value in details.items())
        return f"{self.label}; {details_text}; tmviewer {self.version}"

    @cached_property
    def ranked_last(self) -> list[str]:
        """The names of the relevant marks that were not retrieved."""
        return sorted({name for result in self.queries for name in result.unretrieved_names})

    @property
    def warnings(self) -> list[str]:
        if self.settings is None:
            return [
                f"{self.run_name} has no hit for the query {result.query.name}: it scores 0"
                for result in self.queries
                if not result.relevant_ranks.retrieved_count
            ]
        lines = [
            f"The query {name} is left out: {reason}"
            for name, reason in self.skipped_queries.items()
        ]
        absent_names = {
            name for result in self.queries for sha256, name in result.relevant_marks if not sha256
        }
        for name in self.ranked_last:
            reason = "is absent or unreadable"
            if name not in absent_names:
                reason = f"cannot be compared with its query by the {self.system_name} measure"
            lines.append(f"{name} {reason}: it is ranked last")
        if self.uncovered_count:
            lines.append(f"Filings that are unreadable or not indexed yet: {self.uncovered_count}")
        return lines

    @property
    def _query_metrics(self) -> list[MetricValues]:
        return [result.metrics for result in self.queries]

    def get_values(self, metric: str) -> dict[str, float]:
        """Return the value of `metric` by query name."""
        return {result.query.name: result.metrics[metric] for result in self.queries}

    def to_record(self) -> dict[str, Any]:
        return {
            "mean": self.mean,
            "sd": self.standard_deviation,
            "overall": self.overall,
            "queries": {result.query.name: result.metrics for result in self.queries},
            "left out": self.skipped_queries,
            "ranked last": self.ranked_last,
            "version": self.version,
            "time": self.time,
            "settings": self.settings.to_record() if self.settings else None,
            "corrections": self.correction_count,
            "filings": self.filing_count,
            "not covered": self.uncovered_count,
        }


def format_metric(value: float) -> str:
    """Format an int exactly, a float above 1 to one decimal and any other float to three."""
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:,.1f}" if value > 1 else f"{value:.3f}"


def export_table(evaluations: Sequence[Evaluation], path: Path) -> None:
    """Write the papers' table as CSV: a row per query, then the mean and standard deviation."""
    first_evaluation = evaluations[0]
    header = [*_LEADING_HEADINGS, *first_evaluation.mean, *first_evaluation.overall, "note"]
    rows = (row for evaluation in evaluations for row in _iter_table_rows(evaluation))
    write_csv(path, [*header, "filings", "version", "time", "settings"], rows)


def _iter_table_rows(evaluation: Evaluation) -> Iterator[list[Cell]]:
    settings = json.dumps(evaluation.settings.to_record()) if evaluation.settings else ""
    provenance: list[Cell] = [
        evaluation.filing_count,
        evaluation.version,
        evaluation.time,
        settings,
    ]

    def build_row(label: str, metrics: MetricValues, note: str = "") -> list[Cell]:
        metric_values = [metrics.get(name) for name in (*evaluation.mean, *evaluation.overall)]
        rounded_values = [value and round(value, 6) for value in metric_values]
        return [
            evaluation.system_name,
            evaluation.correction_count,
            label,
            *rounded_values,
            note,
            *provenance,
        ]

    for result in evaluation.queries:
        uncovered_names = ", ".join(result.unretrieved_names)
        yield build_row(
            result.query.name, result.metrics, uncovered_names and f"ranked last: {uncovered_names}"
        )
    for name, reason in evaluation.skipped_queries.items():
        yield build_row(name, {}, f"left out: {reason}")
    yield build_row("mean", evaluation.mean | evaluation.overall)
    yield build_row("standard deviation", evaluation.standard_deviation)
