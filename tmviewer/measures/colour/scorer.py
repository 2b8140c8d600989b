"""Scoring by colour. It abstains if either mark is only black, white and grey."""

import numpy as np

from tmviewer.decomposition.model import Decomposition
from tmviewer.measures.colour.extractor import PALETTES
from tmviewer.measures.colour.palette import PALETTE_DTYPE, extract_palette
from tmviewer.measures.colour.transport import compute_palette_similarities
from tmviewer.measures.protocol import Evidence, MatchDetails, Scorer, Scores, SearchContext
from tmviewer.runtime.arrays import BoolArray, IntArray

# The explanation calls colours similar from the first score on, and different below the second.
MIN_SIMILAR_SCORE, MAX_DIFFERENT_SCORE = 0.7, 0.2


class ColourScorer(Scorer):
    def __init__(self, context: SearchContext) -> None:
        assert context.image
        super().__init__(context)
        self._query = extract_palette(context.image.picture)[0]
        features = context.source.load_features(PALETTES)
        self._slots = features.slots
        self._palettes = features.records.get_array(PALETTE_DTYPE)

    def select_candidates(self, rows: IntArray, limit: int) -> IntArray:
        """Propose colour-only marks for a colour-only query: no other pair conflicts by colour."""
        if not self._query["is_colour_only"]:
            return rows[:0]
        rows = rows[self._are_colour_only(rows)]
        return self._context.select_best_rows(rows, self.score_rows(rows).values, limit)

    def score_rows(self, rows: IntArray) -> Scores:
        entries = self._palettes["entries"][self._slots[rows]]
        return Scores(compute_palette_similarities(self._query["entries"].copy(), entries))

    def compute_evidence(self, rows: IntArray) -> Evidence:
        """Return "colour", and "colour only": the same, but NaN unless both are colour-only."""
        scores = self.score_rows(rows).values
        colour_only_scores = np.where(self._are_colour_only(rows), scores, np.nan)
        return {"colour": scores, "colour only": colour_only_scores}

    def explain_match(self, row: int, hit: Decomposition) -> MatchDetails:
        score = self.score_rows(np.array([row])).values[0]
        return MatchDetails(
            "the colours are alike" if score >= MIN_SIMILAR_SCORE else "",
            differences=("has other colours",) if score < MAX_DIFFERENT_SCORE else (),
        )

    def _are_colour_only(self, rows: IntArray) -> BoolArray:
        """Return whether the query and each of `rows` are both nothing but colour."""
        is_colour_only = self._palettes["is_colour_only"][self._slots[rows]]
        return np.asarray(is_colour_only & self._query["is_colour_only"])
