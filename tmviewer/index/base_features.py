"""The features that the index stores for every mark, whatever the measures need."""

__lazy_modules__ = [
    "tmviewer.decomposition.record",
    "tmviewer.decomposition.vienna",
    "tmviewer.imaging.thumbnail",
]

import hashlib
from functools import cache

import numpy as np

from tmviewer.decomposition.record import pack_decomposition
from tmviewer.decomposition.vienna import compute_code_mask
from tmviewer.imaging.thumbnail import encode_thumbnail
from tmviewer.measures.features import Extractor, MarkData, MarkExtractor
from tmviewer.measures.registry import list_extractors
from tmviewer.measures.wording.extractor import TEXT_LINES
from tmviewer.runtime.resource_paths import RESOURCES

# Increment this when a change to image reading or detection alters a mark's decomposition.
DETECTOR_VERSION = 3

SUMMARY_DTYPE = np.dtype([("vienna", "<i8"), ("confidence", "<f4")])


@cache
def get_detector_version() -> str:
    return f"{DETECTOR_VERSION}-{_hash_resource('fitted/text_detector.onnx')}"


@cache
def _hash_resource(name: str) -> str:
    return hashlib.sha256((RESOURCES / name).read_bytes()).hexdigest()[:8]


class DecompositionExtractor(MarkExtractor):
    name = "decomposition"

    def get_version(self) -> str:
        return "1"

    def extract_record(self, mark: MarkData) -> bytes:
        return pack_decomposition(mark.decomposition)


class SummaryExtractor(MarkExtractor):
    """Stores the values that a catalogue loads for every row, as one `SUMMARY_DTYPE` item."""

    name = "summary"

    def get_version(self) -> str:
        return f"1-{_hash_resource('vienna.csv')}"

    def extract_record(self, mark: MarkData) -> bytes:
        confidence = 1.0 if mark.is_corrected else mark.best_detection.confidence
        values = compute_code_mask(mark.decomposition), confidence
        return np.array(values, SUMMARY_DTYPE).tobytes()


class ThumbnailExtractor(MarkExtractor):
    name = "thumbnail"
    follows_corrections = False

    def get_version(self) -> str:
        return "1"

    def extract_record(self, mark: MarkData) -> bytes:
        return encode_thumbnail(mark.picture)


class TextVariantFlag(Extractor):
    """Per image that was decomposed with its OCR text, one byte: whether that changed anything."""

    name = "text-variant"
    follows_corrections = False

    def get_version(self) -> str:
        return f"1-{get_detector_version()}-{TEXT_LINES.get_version()}"


DECOMPOSITIONS = DecompositionExtractor()
SUMMARIES = SummaryExtractor()
THUMBNAILS = ThumbnailExtractor()
TEXT_VARIANTS = TextVariantFlag()


def list_all_extractors() -> list[Extractor]:
    return [DECOMPOSITIONS, SUMMARIES, THUMBNAILS, TEXT_VARIANTS, *list_extractors()]


def list_mark_extractors(*, corrected: bool = False) -> list[MarkExtractor]:
    """Return the extractors whose records an image, or a `corrected` mark, needs to be indexed."""
    return [
        each
        for each in list_all_extractors()
        if isinstance(each, MarkExtractor) and (each.follows_corrections or not corrected)
    ]
