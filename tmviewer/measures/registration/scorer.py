"""Scoring by the registration of whole marks, or of their most similar views."""

from dataclasses import dataclass

import numpy as np

from tmviewer.decomposition.model import Decomposition
from tmviewer.measures.appearance.scorer import AppearanceScorer
from tmviewer.measures.geometry.alignment import register_samples
from tmviewer.measures.geometry.extractors import DetailsReader
from tmviewer.measures.geometry.records import get_view_records, select_whole_views
from tmviewer.measures.geometry.tags import compute_transform_tags
from tmviewer.measures.geometry.vectors import COMMONNESS_COLUMN, FRACTION_SCALE, Exclusion
from tmviewer.measures.options import AllowedTransforms
from tmviewer.measures.protocol import (
    Evidence,
    MatchDetails,
    MatchTag,
    Scorer,
    Scores,
    SearchContext,
)
from tmviewer.runtime.arrays import FloatArray, IntArray, RecordArray

# The explanation calls two outlines similar from this resemblance on.
MIN_REPORTED_RESEMBLANCE = 0.6


@dataclass(frozen=True)
class ViewAlignments:
    """For each of several marks, one of its views registered with a view of the query."""

    query_views: RecordArray
    mark_views: RecordArray
    resemblance: FloatArray
    transforms: FloatArray
    """(marks, 2, 3), from the samples of `query_views` to those of `mark_views`."""

    def to_scores(self) -> Scores:
        excluded = self.query_views["left_out"] | self.mark_views["left_out"]
        is_partial = excluded & int(Exclusion.DEVICES | Exclusion.FIGURES) > 0
        tags = compute_transform_tags(self.transforms) + is_partial * MatchTag.PARTIAL.value
        return Scores(self.resemblance, tags)

    def compute_transform_to_query(self, index: int) -> FloatArray:
        """Return the (2, 3) map from the original pixels of mark `index` to the query's."""
        query, mark = self.query_views[index], self.mark_views[index]
        linear = np.linalg.pinv(self.transforms[index, :, :2]) * query["radius"] / mark["radius"]
        anchor = mark["centre"] + self.transforms[index, :, 2] * mark["radius"]
        return np.column_stack([linear, query["centre"] - linear @ anchor])


def register_views(
    query_views: RecordArray,
    mark_views: RecordArray,
    allowed: AllowedTransforms,
    initial_transforms: FloatArray | None = None,
) -> ViewAlignments:
    """Register each of `query_views` with the view at the same index of `mark_views`."""
    pairs = np.arange(len(query_views)).repeat(2).reshape(-1, 2)
    result = register_samples(
        query_views["samples"], mark_views["samples"], pairs, allowed, initial_transforms
    )
    return ViewAlignments(query_views, mark_views, result.resemblance, result.transforms)


class RegistrationScorer(Scorer):
    def __init__(self, context: SearchContext) -> None:
        super().__init__(context)
        self._transforms = context.options.transforms
        self._details = DetailsReader(context)
        self._appearance = context.get_scorer(AppearanceScorer)

    def select_candidates(self, rows: IntArray, limit: int) -> IntArray:
        return self._appearance.select_candidates(rows, limit)

    def score_rows(self, rows: IntArray) -> Scores:
        details = self._details
        query_views = select_whole_views(details.query, details.ignored).repeat(len(rows))
        mark_views = select_whole_views(details.read_rows(rows), details.ignored)
        return register_views(query_views, mark_views, self._transforms).to_scores()

    def register_best_views(self, rows: IntArray) -> ViewAlignments:
        """Register the pair of views that the scan found most similar, from its transform."""
        scanned, query = self._appearance.scan_rows(rows), self._appearance.query
        columns, indices = scanned["column"], np.arange(len(rows))
        return register_views(
            get_view_records(self._details.query, np.zeros_like(indices), query.rows[columns]),
            get_view_records(self._details.read_rows(rows), indices, scanned["row"]),
            self._transforms,
            query.transforms[columns],
        )

    def compute_evidence(self, rows: IntArray) -> Evidence:
        scores = self.register_best_views(rows).to_scores()
        query = self._appearance.query
        query_vectors = query.vectors[query.rows[self._appearance.scan_rows(rows)["column"]]]
        return {
            "registration": scores.values,
            "view rarity": 1 - query_vectors[:, COMMONNESS_COLUMN] / FRACTION_SCALE,
            "whole views": np.equal(scores.tags & MatchTag.PARTIAL.value, 0).astype(float),
            "registration tags": np.asarray(scores.tags, float),
        }

    def explain_match(self, row: int, hit: Decomposition) -> MatchDetails:
        alignments = self.register_best_views(np.array([row]))
        is_similar = alignments.resemblance[0] >= MIN_REPORTED_RESEMBLANCE
        return MatchDetails(
            leading_similarity="a similar overall shape" if is_similar else "",
            transform=alignments.compute_transform_to_query(0),
        )
