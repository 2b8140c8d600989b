"""An inverted index from distinct signatures to the marks that contain them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tmviewer.measures.layout.spectra import SIGNATURE_BYTES, SignatureRows, Signatures
from tmviewer.measures.layout.votes import cast_votes, compute_layout_similarities
from tmviewer.runtime.arrays import BoolArray, FloatArray, IntArray

MAX_MARKS_PER_BLOCK = 2**15
# Votes do not order marks with similar layouts, so a multiple of the requested candidate count is
# scored pairwise: the marks with the most votes.
SCORED_PER_CANDIDATE = 4
MIN_SCORED_MARKS = 1000
# Voting continues until this many marks per scored mark contain a query signature exactly.
EXACT_MATCHES_PER_SCORED = 4


@dataclass(frozen=True, eq=False)
class Postings:
    """Postings for at most `MAX_MARKS_PER_BLOCK` marks, indexed from 0."""

    rows: SignatureRows
    starts: IntArray
    """Mark m's `Signatures.rows` are rows[starts[m]:starts[m + 1]]."""
    unique_signatures: SignatureRows
    """Every signature once, in ascending order."""
    mark_indices: IntArray
    posting_starts: IntArray
    """The marks with signature s are mark_indices[posting_starts[s]:posting_starts[s + 1]]."""
    weights: IntArray
    """The signature's fraction of each mark's total weight, scaled to 255."""

    def __len__(self) -> int:
        return len(self.starts) - 1

    @classmethod
    def create_empty(cls) -> Postings:
        return _build_postings(np.empty((0, SIGNATURE_BYTES), np.uint8), np.zeros(1, np.int64))

    def with_signatures(self, signatures: Sequence[bytes]) -> Postings:
        """Return a copy with additional marks, each serialised by `Signatures.to_bytes`."""
        ends = self.starts[-1] + np.cumsum(
            [len(data) // SIGNATURE_BYTES for data in signatures], dtype=np.int64
        )
        added = Signatures.from_bytes(b"".join(signatures)).rows
        return _build_postings(
            np.concatenate([self.rows, added]), np.concatenate([self.starts, ends])
        )

    def score_marks(self, query: Signatures, marks: IntArray) -> FloatArray:
        return compute_layout_similarities(
            query.rows, self.rows, self.starts, marks.astype(np.int64)
        )

    def find_candidates(
        self, query: Signatures, is_eligible: BoolArray, limit: int
    ) -> tuple[IntArray, FloatArray]:
        """Return eligible marks and their scores; the best `limit` are probably among them."""
        scored_count = max(limit * SCORED_PER_CANDIDATE, MIN_SCORED_MARKS)
        match_limit = scored_count * EXACT_MATCHES_PER_SCORED
        marks, votes = cast_votes(
            query.rows,
            self.unique_signatures,
            self.posting_starts,
            self.mark_indices,
            self.weights,
            is_eligible,
            match_limit,
        )
        if len(marks) > scored_count:
            marks = marks[np.argpartition(-votes, scored_count)[:scored_count]]
        return marks, self.score_marks(query, marks)


def _build_postings(rows: SignatureRows, starts: IntArray) -> Postings:
    marks = np.repeat(np.arange(len(starts) - 1, dtype=np.uint16), np.diff(starts))
    is_signature = np.arange(len(rows)) != starts[marks]
    marks, signatures = marks[is_signature], rows[is_signature]
    weights = signatures[:, -1].astype(float)
    relative_weights = np.ceil(255 * weights / np.bincount(marks, weights)[marks]).astype(np.uint8)
    signatures[:, -1] = 0
    keys = signatures.view(">u8").ravel().astype(np.uint64)
    order = np.argsort(keys)
    _, first_indices = np.unique(keys[order], return_index=True)
    bounds = np.append(first_indices, len(keys)).astype(np.int32)
    return Postings(
        rows,
        starts,
        signatures[order[first_indices]],
        marks[order],
        bounds,
        relative_weights[order],
    )
