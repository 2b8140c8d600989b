"""The text in each image: its stored feature, and its lines once corrections are applied."""

__lazy_modules__ = [
    "tmviewer.decomposition.ocr.recognition",
    "tmviewer.decomposition.ocr.transcriptions",
]

from collections.abc import Sequence

import numpy as np

from tmviewer.decomposition.ocr.model_files import PP_OCR, get_networks
from tmviewer.decomposition.ocr.recognition import read_text_lines
from tmviewer.decomposition.ocr.text_lines import TextLine, pack_text_lines, unpack_text_lines
from tmviewer.decomposition.ocr.transcriptions import apply_correction
from tmviewer.measures.features import FeatureSource, MarkData, ModelExtractor
from tmviewer.measures.protocol import SearchContext
from tmviewer.models.pretrained import ModelPaths
from tmviewer.runtime.arrays import IntArray
from tmviewer.storage.record_log import MISSING_SLOT

type TextLines = tuple[TextLine, ...]


class TextLineExtractor(ModelExtractor):
    """Stores the lines that OCR reads in an image.

    The detected word figures only propose regions to read, so the records remain valid when the
    detector changes.
    """

    name = "text-lines"
    follows_corrections = False
    model = PP_OCR
    stage = "Reading words"
    batch_size = 32
    runs_in_workers = True

    def get_version(self) -> str:
        return "2"

    def extract_records(self, marks: Sequence[MarkData], model_paths: ModelPaths) -> list[bytes]:
        networks = get_networks(model_paths)
        return [
            pack_text_lines(read_text_lines(networks, mark.picture, mark.decomposition))
            for mark in marks
        ]

    def describe_incomplete(self, missing_count: int, filing_count: int) -> str:
        return (
            f"The words in {filing_count - missing_count:,} of {filing_count:,} images have been "
            "read. The others are not yet found by the words that they show."
        )


TEXT_LINES = TextLineExtractor()


def get_query_text_lines(context: SearchContext) -> TextLines:
    """Return the lines of the searched part of the query's image, with its correction applied."""
    if (mark := context.image) is None:
        return ()
    if (lines := mark.text_lines) is None:
        record = context.source.find_or_extract_record(TEXT_LINES, mark, context.sha256)
        lines = unpack_text_lines(record) if record else ()
    return apply_correction(lines, mark.decomposition) if mark.is_corrected else lines


class RowTextLines:
    """The lines of every row of a catalogue, with corrections applied."""

    def __init__(self, source: FeatureSource) -> None:
        self._source = source
        self.features = source.load_features(TEXT_LINES)
        """The uncorrected records. With `source.keys`, its `slots` determine every row's lines."""
        self.corrected_rows = source.find_corrected_rows()
        """The rows whose lines may differ from their records."""

    def read_rows(self, rows: IntArray) -> list[TextLines]:
        """Return the lines of each of `rows`: none for a row without an image, or not yet read."""
        lines: list[TextLines] = [()] * len(rows)
        stored = np.flatnonzero(self.features.slots[rows] != MISSING_SLOT)
        for index, record in zip(
            stored.tolist(), self.features.read_rows(rows[stored]), strict=True
        ):
            lines[index] = unpack_text_lines(record)
        for index in np.flatnonzero(np.isin(rows, self.corrected_rows)).tolist():
            correction = self._source.load_decomposition(rows[index])
            lines[index] = apply_correction(lines[index], correction)
        return lines
