"""The model that turns the evidence on a pair of marks into one calibrated score.

Two marks can conflict by several routes: a common device, common parts, a common arrangement, and
so on. A route is a linear model of the log odds, and abstains if its evidence is missing. The odds
of all routes are summed, so any one of them is enough. Routes of different groups err
independently, so their agreement raises the log odds further.
"""

from dataclasses import dataclass, field
from functools import cache

import msgspec
import numpy as np
from scipy.special import expit

from tmviewer.measures.protocol import Evidence
from tmviewer.runtime.arrays import FloatArray
from tmviewer.runtime.resource_paths import RESOURCES

SCORE_MODELS_PATH = RESOURCES / "fitted" / "combination.json"
# Scores are expit(log odds / TEMPERATURE), which keeps high scores from saturating.
TEMPERATURE = 4.0
# The log odds of a route that abstains.
ABSTENTION_LOGIT = -60.0
# A group's log odds count as agreement above this level, which few unrelated pairs exceed.
AGREEMENT_THRESHOLD_LOGIT = -7.0


@dataclass(frozen=True)
class Route:
    measure: str
    """The measure that a hit by this route is attributed to."""
    group: str
    """Routes that read the same cue, such as shape, share a group."""
    bias: float
    weights: dict[str, float]
    """For the evidence that the route needs."""
    modifiers: dict[str, float] = field(default_factory=dict)
    """Weights for optional evidence, which counts as 0 where it does not apply."""

    def compute_logits(self, evidence: Evidence) -> FloatArray:
        logits = np.full(np.shape(next(iter(evidence.values()))), self.bias)
        for name, weight in self.weights.items():
            logits += weight * evidence.get(name, np.nan)
        for name, weight in self.modifiers.items():
            logits += weight * np.nan_to_num(evidence.get(name, 0))
        return np.where(np.isnan(logits), ABSTENTION_LOGIT, logits)


@dataclass(frozen=True)
class ScoreModel:
    routes: dict[str, Route]
    agreement: float = 0
    """The weight of the log odds of each group but the strongest."""

    def compute_route_logits(self, evidence: Evidence) -> FloatArray:
        """Return the log odds, (routes, marks)."""
        return np.array([route.compute_logits(evidence) for route in self.routes.values()])

    def combine_logits(self, route_logits: FloatArray) -> FloatArray:
        """Return the log odds of a conflict, given the result of `compute_route_logits`."""
        odds = np.exp(route_logits)
        logits = np.log(odds.sum(axis=0))
        if self.agreement:
            groups = np.array([route.group for route in self.routes.values()])
            group_odds = np.array([odds[groups == group].sum(axis=0) for group in set(groups)])
            support = np.log1p(group_odds * np.exp(-AGREEMENT_THRESHOLD_LOGIT))
            logits += self.agreement * (support.sum(axis=0) - support.max(axis=0))
        return np.asarray(logits)

    def compute_scores(self, evidence: Evidence) -> FloatArray:
        """Return scores in (0, 1). A score of 0.5 stands for even odds."""
        logits = self.combine_logits(self.compute_route_logits(evidence))
        return np.asarray(expit(logits / TEMPERATURE))


def read_score_models() -> dict[str, ScoreModel]:
    return msgspec.json.decode(SCORE_MODELS_PATH.read_bytes(), type=dict[str, ScoreModel])


@cache
def load_score_model(name: str) -> ScoreModel:
    """Load "combined", or "screen", which needs only the appearance scan.

    Both are fitted by packaging/training/fit_score_models.py.
    """
    return read_score_models()[name]
