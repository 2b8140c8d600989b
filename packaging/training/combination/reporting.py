"""The tables of the benchmark page, from the held-out half of the queries."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tmviewer.measures.score_model import ScoreModel
from tmviewer.runtime.arrays import FloatArray
from tmviewer.search.bands import Band, get_band
from training.combination.evidence import Candidates

CUTOFF_RANK = 100


def compute_query_metrics(model: ScoreModel, data: Candidates) -> FloatArray:
    """Return each query's AP@100 or, on the layout track, its first tier."""
    scores = model.compute_scores(data.evidence) * data.is_candidate
    order = np.argsort(-scores, axis=1, kind="stable")[:, :CUTOFF_RANK]
    is_hit = np.take_along_axis(data.is_relevant & data.is_candidate, order, axis=1)
    ranks, relevant_counts = np.arange(1, is_hit.shape[1] + 1), data.is_relevant.sum(axis=1)
    precisions = (is_hit * is_hit.cumsum(axis=1) / ranks).sum(axis=1)
    first_tiers = (is_hit & (ranks <= relevant_counts[:, None])).sum(axis=1)
    return np.where(data.tracks == "layout", first_tiers, precisions) / relevant_counts


def iter_ablation_lines(model: ScoreModel, data: Candidates) -> Iterator[str]:
    """Yield a Markdown table of `model` with all measures, without each, and with each alone."""
    tracks = list(dict.fromkeys(data.tracks.tolist()))
    routes = model.routes
    measures = dict.fromkeys(
        route.measure for route in routes.values() if route.weights.keys() <= data.evidence.keys()
    )
    variants = {"All": routes}
    for measure in measures:
        variants[f"Without {measure}"] = {n: r for n, r in routes.items() if r.measure != measure}
    for measure in measures:
        variants[f"Only {measure}"] = {n: r for n, r in routes.items() if r.measure == measure}
    yield f"| Routes | {' | '.join(tracks)} |\n|{'---|' * (len(tracks) + 1)}"
    for title, variant in variants.items():
        metrics = compute_query_metrics(replace(model, routes=variant), data)
        means = (f"{metrics[data.tracks == track].mean():.3f}" for track in tracks)
        yield f"| {title} | {' | '.join(means)} |"


def iter_band_lines(model: ScoreModel, data: Candidates) -> Iterator[str]:
    """Yield a Markdown table of the candidates in each band, and their precision."""
    scores = model.compute_scores(data.evidence)[data.is_candidate]
    bands, is_relevant = np.array(list(map(get_band, scores))), data.is_relevant[data.is_candidate]
    yield "| Band | Hits | Relevant | Precision |\n|---|---|---|---|"
    for band in Band:
        count, relevant_count = np.sum(bands == band), np.sum(is_relevant[bands == band])
        yield f"| {band} | {count} | {relevant_count} | {relevant_count / max(count, 1):.3f} |"
