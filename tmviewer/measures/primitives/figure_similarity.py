"""The similarity s(f, f') of two figures, and the matching of two marks' figures."""

from dataclasses import dataclass

import numpy as np

from tmviewer.measures.geometry.alignment import register_samples
from tmviewer.measures.geometry.prototypes import NO_PROTOTYPE
from tmviewer.measures.geometry.records import UINT8_MAX, MarkDetails, compute_mark_indices
from tmviewer.measures.geometry.vectors import Exclusion
from tmviewer.measures.options import AllowedTransforms
from tmviewer.measures.primitives.figure_matching import find_best_matchings
from tmviewer.runtime.arrays import FloatArray, IntArray, RecordArray

# Figure similarity is scaled by the ratios of the counts and of the layers, raised to these
# exponents, so that 16 dots against 25 incur a small penalty.
COUNT_EXPONENT = 0.15
LAYERS_EXPONENT = 0.1


@dataclass(frozen=True)
class FigureMatchings:
    """The best matching of one query with each of several marks."""

    scores: FloatArray
    """S, (marks,)."""
    query_figures: RecordArray
    """The query's n figures."""
    mark_figures: RecordArray
    """The figures of all the marks."""
    partners: IntArray
    """(marks, n): the index in `mark_figures` of each query figure's partner, or -1."""
    contributions: FloatArray
    """(marks, n): each query figure's contribution to S."""
    similarities: FloatArray
    """(mark_figures, n)."""


def match_figures(
    query: MarkDetails,
    marks: MarkDetails,
    allowed_transforms: AllowedTransforms,
    ignored: Exclusion,
) -> FigureMatchings:
    query_figures, _, query_congruences = _filter_ignored_figures(query, ignored)
    mark_figures, starts, mark_congruences = _filter_ignored_figures(marks, ignored)
    similarities = compute_figure_similarities(query_figures, mark_figures, allowed_transforms)
    scores, partners, contributions = find_best_matchings(
        query_figures["geometry"].astype(np.float64),
        query_congruences,
        mark_figures["geometry"].astype(np.float64),
        mark_congruences,
        starts,
        similarities,
    )
    return FigureMatchings(
        np.minimum(scores, 1), query_figures, mark_figures, partners, contributions, similarities
    )


def compute_figure_similarities(
    query_figures: RecordArray, mark_figures: RecordArray, allowed_transforms: AllowedTransforms
) -> FloatArray:
    """Return s(f, f'), (mark_figures, query_figures). Only complex pairs are registered."""
    similarities = np.where(
        query_figures["prototype"] != NO_PROTOTYPE,
        mark_figures["to_prototypes"][:, query_figures["prototype"]],
        query_figures["to_prototypes"][:, mark_figures["prototype"]].T,
    ) / float(UINT8_MAX)
    figure_indices, query_indices = np.nonzero(
        np.outer(
            mark_figures["prototype"] == NO_PROTOTYPE, query_figures["prototype"] == NO_PROTOTYPE
        )
    )
    pairs = np.column_stack([query_indices, figure_indices])
    similarities[figure_indices, query_indices] = register_samples(
        query_figures["samples"], mark_figures["samples"], pairs, allowed_transforms
    ).resemblance
    for field, exponent in ("count", COUNT_EXPONENT), ("layers", LAYERS_EXPONENT):
        a, b = mark_figures[field][:, None], query_figures[field]
        similarities *= (np.minimum(a, b) / np.maximum(a, b)) ** exponent
    return np.ascontiguousarray(similarities)


def _filter_ignored_figures(
    marks: MarkDetails, ignored: Exclusion
) -> tuple[RecordArray, IntArray, FloatArray]:
    """Return the figures not `ignored`, their offsets and congruences; all if none remains."""
    mark = compute_mark_indices(marks.figure_starts)
    is_included = (marks.figures["ignored_as"] & int(ignored)) == 0
    is_included |= (np.bincount(mark, is_included) == 0)[mark]
    figures = marks.figures[is_included]
    starts = np.searchsorted(mark[is_included], np.arange(len(marks) + 1))
    width = figures["congruences"].shape[1]
    sibling_indices = np.minimum(
        starts[mark[is_included], None] + np.arange(width), len(figures) - 1
    )
    columns = figures["rank"][sibling_indices][:, :, None]
    return figures, starts, np.take_along_axis(figures["congruences"], columns, axis=1) / UINT8_MAX
