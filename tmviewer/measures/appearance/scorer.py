"""Scoring by appearance. One scan of the searched marks also preselects for the other measures."""

import numpy as np
from scipy.special import expit

from tmviewer.decomposition.model import Decomposition
from tmviewer.measures.appearance.scan import SCAN_DTYPE, build_scan_query, scan_marks
from tmviewer.measures.geometry.extractors import VECTORS, get_description
from tmviewer.measures.geometry.tags import compute_transform_tags
from tmviewer.measures.geometry.vectors import VECTOR_DIMENSIONS
from tmviewer.measures.protocol import Evidence, MatchDetails, Scorer, Scores, SearchContext
from tmviewer.measures.score_model import load_score_model
from tmviewer.runtime.arrays import IntArray, RecordArray
from tmviewer.runtime.parallel import map_chunks

# Marks per chunk: few enough for the similarity matrix to stay in the processor's cache.
SCAN_CHUNK_SIZE = 400
# Similarities minus costs lie in [-3, 1], mostly near 0. This spreads them over the logistic curve.
LOGIT_SCALE = 6


class AppearanceScorer(Scorer):
    def __init__(self, context: SearchContext) -> None:
        assert context.image
        super().__init__(context)
        self.query = build_scan_query(get_description(context.image), context.options.transforms)
        features = context.source.load_features(VECTORS)
        self._slots = features.slots
        self._vectors = features.records.get_array(np.int8).reshape(-1, VECTOR_DIMENSIONS)
        self._starts = features.records.offsets // VECTOR_DIMENSIONS
        self._column_tags = compute_transform_tags(self.query.transforms)
        # By slot. Only the marks that are asked for are scanned, once each.
        self._records = np.empty(len(features.records), SCAN_DTYPE)
        self._estimates = np.empty(len(features.records))
        self._is_scanned = np.zeros(len(features.records), bool)

    def scan_rows(self, rows: IntArray) -> RecordArray:
        """Return the `SCAN_DTYPE` record of each of `rows`."""
        return self._records[self._scan_missing(rows)]

    def screen_rows(self, rows: IntArray) -> Scores:
        """Estimate the combined score of `rows` from the scan alone."""
        slots = self._scan_missing(rows)
        return Scores(self._estimates[slots], self._column_tags[self._records["column"][slots]])

    def select_candidates(self, rows: IntArray, limit: int) -> IntArray:
        return self._context.select_best_rows(rows, self.screen_rows(rows).values, limit)

    def score_rows(self, rows: IntArray) -> Scores:
        records = self.scan_rows(rows)
        return Scores(
            expit(LOGIT_SCALE * records["appearance"]), self._column_tags[records["column"]]
        )

    def compute_evidence(self, rows: IntArray) -> Evidence:
        return _build_evidence(self.scan_rows(rows))

    def explain_match(self, row: int, hit: Decomposition) -> MatchDetails:
        return MatchDetails()

    def _scan_missing(self, rows: IntArray) -> IntArray:
        """Scan those of `rows` that have not been scanned yet; return the slots of all `rows`."""
        slots = self._slots[rows]
        missing = np.sort(slots[~self._is_scanned[slots]])
        if len(missing) > SCAN_CHUNK_SIZE:
            map_chunks(
                lambda chunk: self._scan_slots(missing[chunk]),
                len(missing),
                SCAN_CHUNK_SIZE,
                "Scanning",
                self._context.job,
            )
        elif len(missing):
            self._scan_slots(missing)
        else:
            return slots
        evidence = _build_evidence(self._records.take(missing))
        self._estimates[missing] = load_score_model("screen").compute_scores(evidence)
        self._is_scanned[missing] = True
        return slots

    def _scan_slots(self, slots: IntArray) -> None:
        counts = self._starts[slots + 1] - self._starts[slots]
        starts = np.concatenate([[0], counts.cumsum()])
        indices = np.arange(starts[-1]) + (self._starts[slots] - starts[:-1]).repeat(counts)
        self._records[slots] = scan_marks(self.query, self._vectors.take(indices, axis=0), starts)


def _build_evidence(records: RecordArray) -> Evidence:
    return {
        "appearance": records["appearance"],
        "whole": records["whole"],
        "lesser parts": np.minimum(records["own_parts"], records["other_parts"]),
        "greater parts": np.maximum(records["own_parts"], records["other_parts"]),
    }
