"""Paired comparison of two evaluations of the same queries."""

__lazy_modules__ = ["scipy.stats"]

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import ttest_rel

from tmviewer.evaluation.results import Evaluation

CONFIDENCE_LEVEL = 0.95
COMPARED_METRICS = ("mAP@100", "nDCG@10", "P@10", "bpref", "recall@100", "Rn", "Pn", "Ln")
# Differences that vary by less than this vary only by rounding errors.
_MIN_DIFFERENCE_RANGE = 1e-9


@dataclass(frozen=True)
class Comparison:
    """One metric of `system` minus that of `baseline`. Both are evaluation labels."""

    system: str
    baseline: str
    metric: str
    differences: dict[str, float]
    """By name, for the queries that both evaluations measured."""
    mean_difference: float
    confidence_interval: tuple[float, float] | None
    p_value: float | None
    """Of the two-sided paired t-test. None, like the interval, if the test is undefined."""

    def format_statistics(self) -> list[str]:
        """Return the mean difference, the confidence interval and the p-value."""
        mean_text = f"{self.mean_difference:+.3f}"
        if self.confidence_interval is None or self.p_value is None:
            return [mean_text, "undefined", "undefined"]
        low, high = self.confidence_interval
        p_text = "< 0.001" if self.p_value < 0.001 else f"{self.p_value:.3f}"
        return [mean_text, f"{low:+.3f} to {high:+.3f}", p_text]

    def to_record(self) -> dict[str, Any]:
        return {
            "system": self.system,
            "baseline": self.baseline,
            "metric": self.metric,
            "difference": self.mean_difference,
            "confidence interval": self.confidence_interval,
            "p": self.p_value,
            "queries": self.differences,
        }


def compare_with_baseline(evaluations: Sequence[Evaluation]) -> list[Comparison]:
    """Compare each evaluation with the first, for each of `COMPARED_METRICS`."""
    baseline, *systems = evaluations
    return [
        comparison
        for system in systems
        for metric in COMPARED_METRICS
        if (comparison := _compare_metric(system, baseline, metric))
    ]


def _compare_metric(system: Evaluation, baseline: Evaluation, metric: str) -> Comparison | None:
    """Return None if the evaluations have no query in common."""
    system_values, baseline_values = system.get_values(metric), baseline.get_values(metric)
    names = [name for name in baseline_values if name in system_values]
    if not names:
        return None
    samples = np.array([[system_values[name], baseline_values[name]] for name in names]).T
    differences = samples[0] - samples[1]
    interval, p_value = None, None
    if np.ptp(differences) > _MIN_DIFFERENCE_RANGE:
        test = ttest_rel(*samples)
        low, high = test.confidence_interval(CONFIDENCE_LEVEL)
        interval, p_value = (float(low), float(high)), float(test.pvalue)
    elif len(names) > 1 and abs(differences[0]) <= _MIN_DIFFERENCE_RANGE:
        interval, p_value = (0.0, 0.0), 1.0
    return Comparison(
        system.label,
        baseline.label,
        metric,
        dict(zip(names, differences.tolist(), strict=True)),
        float(differences.mean()),
        interval,
        p_value,
    )
