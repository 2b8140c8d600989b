"""Fitting a `ScoreModel` in two steps: each route alone, and then their levels together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from tmviewer.measures.score_model import ABSTENTION_LOGIT, Route, ScoreModel
from tmviewer.runtime.arrays import FloatArray
from training.combination.evidence import Candidates
from training.combination.routes import RouteSpec

# Each track's weight in the loss. Only `redrawn` and the real tracks were not generated.
TRACK_WEIGHTS = {
    "redrawn": 3.0,
    "altered": 1.0,
    "recomposed": 3.0,
    "layout": 0.5,
    "opposed": 3.0,
    "depicted": 2.0,
}
# Their irrelevant candidates are real marks, against which every route is calibrated.
REAL_TRACKS = ("opposed", "depicted")
# Their relevant pairs are conflicts, so their number sets the level of the scores.
CONFLICT_TRACKS = ("redrawn", "altered", "recomposed", "opposed")
# Below 1, the loss gives up on the relevant marks that no evidence speaks for.
LOSS_EXPONENT = 0.3
RIDGE = 2e-5
# The second step may rescale a route's weights within these factors.
SCALE_BOUNDS = 0.4, 3.0
INITIAL_AGREEMENT = 0.3


def compute_ranking_loss(logits: FloatArray, data: Candidates, extra_odds: float = 0) -> float:
    """Return how far each relevant mark is from outweighing its query's irrelevant marks."""
    odds = np.exp(np.minimum(logits, -ABSTENTION_LOGIT))
    against = (odds * (data.is_present & ~data.is_relevant)).sum(axis=1) + extra_odds
    queries = np.nonzero(data.is_relevant)[0]
    relevant_odds = odds[data.is_relevant]
    chances = relevant_odds / (relevant_odds + against[queries] + 1e-20)
    tracks, indices, counts = np.unique(data.tracks, return_inverse=True, return_counts=True)
    query_weights = (np.array([TRACK_WEIGHTS[track] for track in tracks]) / counts)[indices]
    weights = (query_weights / data.is_relevant.sum(axis=1).clip(1))[queries]
    return float(weights @ (1 - chances**LOSS_EXPONENT) / weights.sum() / LOSS_EXPONENT)


def build_route(spec: RouteSpec, weights: FloatArray, strong_logit: float) -> Route:
    """Return the route with `weights` that gives `strong_logit` to `spec.strong_evidence`."""
    bias = strong_logit - float(weights @ np.array(list(spec.strong_evidence.values())))
    named_weights = dict(zip(spec.strong_evidence, weights.tolist(), strict=True))
    return Route(spec.measure, spec.group, bias, named_weights, spec.modifiers)


def fit_route_weights(spec: RouteSpec, data: Candidates) -> FloatArray:
    """Fit a route to the positives of its own tracks, against their negatives and real marks."""
    has_evidence = np.isfinite(data.evidence[next(iter(spec.strong_evidence))]).any(axis=1)
    own = data.select_queries(np.isin(data.tracks, spec.tracks) & has_evidence)
    real = data.select_queries(np.isin(data.tracks, REAL_TRACKS))
    is_negative = real.is_present & ~real.is_relevant
    negatives = {name: values[is_negative] for name, values in real.evidence.items()}

    def compute_loss(weights: FloatArray) -> float:
        route = build_route(spec, weights, 0)
        real_odds = np.exp(route.compute_logits(negatives)).sum() / max(len(real.tracks), 1)
        loss = compute_ranking_loss(route.compute_logits(own.evidence), own, float(real_odds))
        return loss + RIDGE * float(weights @ weights)

    values = np.array(list(spec.strong_evidence.values()))
    initial = 8 / values / len(values)
    return np.asarray(minimize(compute_loss, initial, bounds=[(0, None)] * len(values)).x)


def fit_score_model(specs: Mapping[str, RouteSpec], variants: Sequence[Candidates]) -> ScoreModel:
    """Fit the routes of `specs` to `variants[0]`, and their levels to all `variants`.

    The variants are the same queries with and without the evidence of optional models.
    """
    weights = [fit_route_weights(spec, variants[0]) for spec in specs.values()]
    routes = {
        name: build_route(spec, route_weights, 0)
        for (name, spec), route_weights in zip(specs.items(), weights, strict=True)
    }
    unit_logits = [ScoreModel(routes).compute_route_logits(data.evidence) for data in variants]

    def compute_loss(parameters: FloatArray) -> float:
        levels, scales = parameters[1:].reshape(2, -1, 1, 1)
        model, loss = ScoreModel(routes, float(parameters[0])), 0.0
        for data, route_logits in zip(variants, unit_logits, strict=True):
            logits = model.combine_logits(
                np.maximum(levels + scales * route_logits, ABSTENTION_LOGIT)
            )
            # The probabilities must add up to the number of conflicts.
            is_counted = np.isin(data.tracks, CONFLICT_TRACKS)[:, None] & data.is_present
            ratio = expit(logits[is_counted]).sum() / data.is_relevant[is_counted].sum()
            loss += compute_ranking_loss(logits, data) + float(np.log(ratio)) ** 2
        return loss / len(variants)

    for route_logits in unit_logits:
        route_logits[route_logits == ABSTENTION_LOGIT] = -np.inf
    count, min_levels = len(routes), [spec.min_logit for spec in specs.values()]
    result = minimize(
        compute_loss,
        np.array([INITIAL_AGREEMENT, *(level + 1 for level in min_levels), *[1.0] * count]),
        bounds=[(0, 1), *((level, None) for level in min_levels), *[SCALE_BOUNDS] * count],
        options={"maxiter": 60},
    )
    levels, scales = result.x[1:].reshape(2, -1)
    scaled_weights = map(np.multiply, weights, scales, strict=True)
    fitted = map(build_route, specs.values(), scaled_weights, levels, strict=True)
    return ScoreModel(
        dict(zip(specs, map(round_route, fitted), strict=True)), round(float(result.x[0]), 2)
    )


def round_route(route: Route) -> Route:
    weights = {name: round(weight, 2) for name, weight in route.weights.items()}
    return replace(route, bias=round(float(route.bias), 2), weights=weights)
