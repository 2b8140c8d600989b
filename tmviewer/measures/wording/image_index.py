"""The n-gram index of the text that is recognised in the images."""

import zlib
from collections.abc import Iterable
from functools import partial

import numpy as np

from tmviewer.decomposition.ocr.text_lines import TextLine, pack_text_lines, unpack_text_lines
from tmviewer.measures.features import FeatureSource
from tmviewer.measures.wording.extractor import TEXT_LINES, RowTextLines
from tmviewer.measures.wording.ngram_index import INDEX_VERSION, NgramIndex
from tmviewer.measures.wording.terms import Line, MarkText, list_indexed_words
from tmviewer.runtime.arrays import BoolArray, FloatArray, IntArray, NamedArrays

# Records are appended, so while images are being read a search rebuilds only the last block.
SLOTS_PER_BLOCK = 16_384


class ImageTextIndex:
    def __init__(self, source: FeatureSource) -> None:
        self._source, self._lines = source, RowTextLines(source)
        self._records, self._slots = self._lines.features.records, self._lines.features.slots

    def mark_rows(self, has_text: BoolArray) -> None:
        """Set `has_text` for each row whose image has lines, or a correction that may add some."""
        has_lines = np.diff(self._records.offsets) > len(pack_text_lines([]))
        has_text |= np.append(has_lines, False)[self._slots]
        has_text[self._lines.corrected_rows] = True

    def screen_rows(self, query: list[tuple[str, float]], scores: FloatArray) -> None:
        """Raise `scores` to the n-gram overlap of each row's lines with `query`."""
        blocks = map(self._load_block, range(0, len(self._records), SLOTS_PER_BLOCK))
        slot_scores = [block.score_documents(query) for block in blocks]
        np.maximum(scores, np.concatenate([*slot_scores, [np.float32(0)]])[self._slots], out=scores)
        if len(rows := self._lines.corrected_rows):
            keys = self._source.keys[rows].tobytes() + self._slots[rows].tobytes()
            corrected = self._source.load_derived(
                "corrected-text",
                f"{INDEX_VERSION} {TEXT_LINES.get_version()} {zlib.crc32(keys)}",
                lambda: _build_arrays(self._lines.read_rows(rows)),
            )
            scores[rows] = np.maximum(
                scores[rows], NgramIndex.from_arrays(corrected).score_documents(query)
            )

    def read_rows(self, rows: IntArray) -> list[MarkText]:
        return [convert_text_lines(lines) for lines in self._lines.read_rows(rows)]

    def _load_block(self, first_slot: int) -> NgramIndex:
        headers = self._records.headers[first_slot : first_slot + SLOTS_PER_BLOCK]
        arrays = self._source.load_derived(
            f"image-text-{first_slot // SLOTS_PER_BLOCK}",
            f"{INDEX_VERSION} {len(headers)} {zlib.crc32(headers.tobytes())}",
            partial(self._build_block, first_slot, headers["key"] != 0),
        )
        return NgramIndex.from_arrays(arrays)

    def _build_block(self, first_slot: int, is_live: BoolArray) -> NamedArrays:
        records = iter(self._records.read_records(first_slot + np.flatnonzero(is_live)))
        return _build_arrays(unpack_text_lines(next(records)) if each else () for each in is_live)


def convert_text_lines(lines: Iterable[TextLine]) -> MarkText:
    return tuple(
        Line(tuple((each.text, each.confidence) for each in line.readings), line.prominence)
        for line in lines
    )


def _build_arrays(marks: Iterable[Iterable[TextLine]]) -> NamedArrays:
    documents = (list_indexed_words(convert_text_lines(lines)) for lines in marks)
    return NgramIndex.build(documents).to_arrays()
