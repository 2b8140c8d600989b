"""One query's access to the stored signatures of one extractor, through blocks of postings."""

import zlib

import numpy as np

from tmviewer.measures.layout.extractor import SignatureExtractor
from tmviewer.measures.layout.postings import MAX_MARKS_PER_BLOCK, Postings
from tmviewer.measures.layout.spectra import Signatures
from tmviewer.measures.protocol import SearchContext
from tmviewer.runtime.arrays import FloatArray, IntArray, NamedArrays


class SignatureIndex:
    def __init__(
        self, context: SearchContext, extractor: SignatureExtractor, query: Signatures
    ) -> None:
        self._context, self._extractor, self._query = context, extractor, query
        self.features = context.source.complete_features(extractor, context.job)
        # Postings of consecutive slots. Records are appended, so only the last block changes.
        first_slots = range(0, len(self.features.records) if query else 0, MAX_MARKS_PER_BLOCK)
        self._blocks = [self._load_block(first_slot) for first_slot in first_slots]

    def find_candidates(self, rows: IntArray, limit: int) -> tuple[IntArray, FloatArray]:
        """Return slots of `rows` and their scores; the best `limit` are probably among them."""
        if not self._blocks:
            return rows[:0], np.empty(0)
        is_eligible = np.zeros((len(self._blocks), MAX_MARKS_PER_BLOCK), bool)
        is_eligible.ravel()[self.features.slots[rows]] = True
        block_slots, block_scores = [], []
        for index, block in enumerate(self._blocks):
            marks, scores = block.find_candidates(self._query, is_eligible[index], limit)
            block_slots.append(marks + index * MAX_MARKS_PER_BLOCK)
            block_scores.append(scores)
        return np.concatenate(block_slots), np.concatenate(block_scores)

    def select_best_rows(
        self, rows: IntArray, slots: IntArray, scores: FloatArray, limit: int
    ) -> IntArray:
        """Return the `rows` of the `limit` `slots` with the highest `scores`."""
        best_slots = slots[np.lexsort((slots, -scores))[:limit]]
        return rows[np.isin(self.features.slots[rows], best_slots)]

    def score_rows(self, rows: IntArray) -> FloatArray:
        """Return the layout similarity of each of `rows`; NaN if either mark has no layout."""
        scores = np.full(len(rows), np.nan)
        block_indices, marks = np.divmod(self.features.slots[rows], MAX_MARKS_PER_BLOCK)
        for index in np.unique(block_indices) if self._blocks else ():
            in_block = block_indices == index
            scores[in_block] = self._blocks[index].score_marks(self._query, marks[in_block])
        return scores

    def _load_block(self, first_slot: int) -> Postings:
        self._context.job.raise_if_cancelled()
        records = self.features.records
        headers = records.headers[first_slot : first_slot + MAX_MARKS_PER_BLOCK]

        def build_arrays() -> NamedArrays:
            block_records = records.read_live_records(first_slot, first_slot + len(headers))
            signatures = [record[self._extractor.header_size :] for record in block_records]
            return vars(Postings.create_empty().with_signatures(signatures))

        name, key = f"{self._extractor.name}-postings-{first_slot}", str(zlib.crc32(headers.data))
        return Postings(**self._context.source.load_derived(name, key, build_arrays))
