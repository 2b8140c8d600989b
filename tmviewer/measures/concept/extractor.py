"""The stored features of the concept measure."""

__lazy_modules__ = ["tmviewer.measures.concept.device", "tmviewer.measures.concept.model"]

from collections.abc import Sequence

import numpy as np

from tmviewer.measures.concept.device import extract_device
from tmviewer.measures.concept.model import EMBEDDING_DIMENSIONS, embed_pictures
from tmviewer.measures.concept.model_files import SIGLIP
from tmviewer.measures.features import MarkData, ModelExtractor
from tmviewer.models.pretrained import ModelPaths
from tmviewer.runtime.arrays import FloatArray

# Half the model's input size, which is a quarter of the work.
DEVICE_SIZE_PX = 112


class EmbeddingExtractor(ModelExtractor):
    """Stores the SigLIP embedding of a mark's picture, scaled to fill 8-bit integers."""

    name = "concept"
    follows_corrections = False
    model = SIGLIP
    stage = "Reading concepts"
    batch_size = 8  # About half a second on two cores.

    def get_version(self) -> str:
        return "1"

    def extract_records(self, marks: Sequence[MarkData], model_paths: ModelPaths) -> list[bytes]:
        return _pack_embeddings(embed_pictures(model_paths, [mark.picture for mark in marks]))

    def describe_incomplete(self, missing_count: int, filing_count: int) -> str:
        return (
            f"The concepts of {missing_count:,} of {filing_count:,} filings are not read yet. "
            "Until they are, only geometry can rank."
        )


class DeviceEmbeddingExtractor(EmbeddingExtractor):
    """Stores the embedding of a mark's device, or zeros if the mark has none."""

    name = "device-concept"
    follows_corrections = True
    stage = "Reading devices"

    def extract_records(self, marks: Sequence[MarkData], model_paths: ModelPaths) -> list[bytes]:
        devices = [extract_device(mark.picture, mark.decomposition) for mark in marks]
        vectors = np.zeros((len(marks), EMBEDDING_DIMENSIONS), np.float32)
        if pictures := [device for device in devices if device]:
            has_device = [device is not None for device in devices]
            vectors[has_device] = embed_pictures(model_paths, pictures, DEVICE_SIZE_PX)
        return _pack_embeddings(vectors)


def _pack_embeddings(vectors: FloatArray) -> list[bytes]:
    scaled = np.rint(127 * vectors / np.abs(vectors).max(axis=1, keepdims=True).clip(min=1e-9))
    return [row.tobytes() for row in scaled.astype(np.int8)]


EMBEDDINGS = EmbeddingExtractor()
DEVICE_EMBEDDINGS = DeviceEmbeddingExtractor()
