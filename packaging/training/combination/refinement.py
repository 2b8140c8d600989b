"""The last step of fitting: a coordinate search on the ranking metric itself."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tmviewer.measures.score_model import Route, ScoreModel
from training.combination.evidence import Candidates
from training.combination.fitting import build_route, round_route
from training.combination.reporting import compute_query_metrics
from training.combination.routes import RouteSpec

METRIC_WEIGHTS = {
    "redrawn": 8.0,
    "altered": 2.0,
    "recomposed": 2.0,
    "layout": 3.0,
    "opposed": 2.0,
    "depicted": 3.0,
}
# Beyond this, the generated layouts would gain only at the cost of real logos.
SUFFICIENT_METRICS = {"layout": 0.86}
# Small steps and few rounds keep the calibration of the fit that precedes this search.
ROUND_COUNT = 4
LEVEL_STEP, WEIGHT_FACTOR = 0.8, 1.25
MIN_GAIN = 1e-3


def refine_score_model(
    model: ScoreModel, specs: Mapping[str, RouteSpec], variants: Sequence[Candidates]
) -> ScoreModel:
    """Return `model` after every step of a route that improves the metrics on `variants`."""
    best_value = _compute_objective(model, variants)
    for _ in range(ROUND_COUNT):
        for name, spec in specs.items():
            for route in _iter_neighbours(model.routes[name], spec):
                candidate = replace(model, routes=model.routes | {name: route})
                if (value := _compute_objective(candidate, variants)) > best_value + MIN_GAIN:
                    model, best_value = candidate, value
    return model


def _compute_objective(model: ScoreModel, variants: Sequence[Candidates]) -> float:
    value = 0.0
    for data in variants:
        metrics = compute_query_metrics(model, data)
        for track in np.unique(data.tracks).tolist():
            mean = float(metrics[data.tracks == track].mean())
            value += METRIC_WEIGHTS[track] * min(mean, SUFFICIENT_METRICS.get(track, 1))
    return value


def _iter_neighbours(route: Route, spec: RouteSpec) -> Iterator[Route]:
    """Yield `route` with another level, with all weights scaled, and with each weight scaled."""
    weights = np.array([route.weights[name] for name in spec.strong_evidence])
    level = route.bias + float(weights @ np.array(list(spec.strong_evidence.values())))
    for sign in -1, 1:
        new_level = max(level + sign * LEVEL_STEP, spec.min_logit)
        yield round_route(build_route(spec, weights, new_level))
        for exponents in np.unique([np.ones(len(weights)), *np.eye(len(weights))], axis=0):
            scaled_weights = weights * WEIGHT_FACTOR ** (sign * exponents)
            for each_level in level, new_level:
                yield round_route(build_route(spec, scaled_weights, each_level))
