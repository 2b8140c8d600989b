"""Scoring by layout: of all shapes for the measure itself, and of salient ones for `combined`."""

import numpy as np

from tmviewer.decomposition.layout_graph.graph import build_layout_graph
from tmviewer.decomposition.layout_graph.salience import find_salient_layout
from tmviewer.decomposition.model import Decomposition
from tmviewer.measures.layout.edge_matching import find_common_edges
from tmviewer.measures.layout.extractor import (
    CONFIDENCE_STEPS,
    SalientSignatureExtractor,
    SignatureExtractor,
    compute_confidence,
)
from tmviewer.measures.layout.rarity import compute_rarity
from tmviewer.measures.layout.signature_index import SignatureIndex
from tmviewer.measures.layout.spectra import compute_signatures
from tmviewer.measures.protocol import Evidence, MatchDetails, Scorer, Scores, SearchContext
from tmviewer.runtime.arrays import FloatArray, IntArray

# The explanation mentions the layout from this score, or from this salient score, on.
MIN_REPORTED_SCORE, MIN_REPORTED_SALIENT_SCORE = 0.8, 0.3
# Two arrangements differ up to the first similarity, and are the same from the second.
SIMILARITY_RANGE = (0.3, 0.95)


class LayoutScorer(Scorer):
    def __init__(self, context: SearchContext) -> None:
        assert context.image
        super().__init__(context)
        self._settings = settings = context.options.layout
        self._graph = build_layout_graph(context.image.decomposition, settings)
        signatures = compute_signatures(self._graph, settings)
        self._index = SignatureIndex(context, SignatureExtractor(settings), signatures)
        self._salient = find_salient_layout(context.image.decomposition, settings)
        self._salient_index = None
        if self._salient.salience:
            signatures = compute_signatures(self._salient.graph, settings)
            extractor = SalientSignatureExtractor(settings)
            self._salient_index = SignatureIndex(context, extractor, signatures)
            confidence = compute_confidence(self._salient, context.image)
            self._query_weight = confidence * compute_rarity(self._salient.graph, settings)

    def select_candidates(self, rows: IntArray, limit: int) -> IntArray:
        """Return the best `limit` by the plain score, and the best `limit` by the salient score."""
        slots, scores = self._index.find_candidates(rows, limit)
        candidates = self._index.select_best_rows(rows, slots, scores, limit)
        if not (index := self._salient_index):
            return candidates
        slots, similarities = index.find_candidates(rows, limit)
        scores = self._compute_salient_scores(index, slots, similarities)
        salient_rows = index.select_best_rows(rows, slots[scores > 0], scores[scores > 0], limit)
        return np.union1d(candidates, salient_rows)

    def score_rows(self, rows: IntArray) -> Scores:
        return Scores(self._index.score_rows(rows))

    def compute_evidence(self, rows: IntArray) -> Evidence:
        """Return "layout", and "salient layout", which is NaN unless both layouts are salient."""
        salient_scores: FloatArray = np.full(len(rows), np.nan)
        if index := self._salient_index:
            slots, similarities = index.features.slots[rows], index.score_rows(rows)
            salient_scores = self._compute_salient_scores(index, slots, similarities)
        return {"layout": self._index.score_rows(rows), "salient layout": salient_scores}

    def explain_match(self, row: int, hit: Decomposition) -> MatchDetails:
        evidence = self.compute_evidence(np.array([row]))
        is_similar = (
            evidence["layout"][0] >= MIN_REPORTED_SCORE
            or evidence["salient layout"][0] >= MIN_REPORTED_SALIENT_SCORE
        )
        hit_graph = build_layout_graph(hit, self._settings)
        query_part, hit_part = self._salient.graph, find_salient_layout(hit, self._settings).graph
        common_edges = tuple(
            (self._graph.convert_edge(edge, query_part), hit_graph.convert_edge(other, hit_part))
            for edge, other in find_common_edges(query_part, hit_part, self._settings)
        )
        similarity = "the shapes are arranged alike" if is_similar else ""
        return MatchDetails(similarity, common_edges=common_edges)

    def _compute_salient_scores(
        self, index: SignatureIndex, slots: IntArray, similarities: FloatArray
    ) -> FloatArray:
        """Weigh the `similarities` of `slots` by the rarity and by both marks' confidences."""
        records = index.features.records
        confidences = records.get_array(np.uint8)[records.offsets[slots]] / CONFIDENCE_STEPS
        matches = np.interp(similarities, SIMILARITY_RANGE, (0, 1))
        return np.asarray(self._query_weight * confidences * matches)
