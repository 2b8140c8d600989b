"""Whitening of concept embeddings, which removes the components common to all logos."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from tmviewer.measures.features import Extractor
from tmviewer.measures.geometry.vectors import normalise_rows
from tmviewer.runtime.arrays import FloatArray, IntArray
from tmviewer.runtime.resource_paths import RESOURCES

CONCEPT_TABLES_PATH = RESOURCES / "fitted" / "concept.npz"


@dataclass(frozen=True, eq=False)
class Whitening:
    """Fitted by packaging/training/fit_concept.py, so that scores depend on no collection."""

    mean: FloatArray
    projection: FloatArray

    def whiten_embeddings(self, rows: FloatArray | IntArray) -> FloatArray:
        """Return whitened unit vectors; NaN for a zero row, which stands for no embedding."""
        vectors = normalise_rows((normalise_rows(rows) - self.mean) @ self.projection)
        return np.where(rows.any(axis=-1, keepdims=True), vectors, np.float32("nan"))


@cache
def load_whitening(extractor: Extractor) -> Whitening:
    with np.load(CONCEPT_TABLES_PATH) as stored:
        mean, projection = (stored[f"{extractor.name} {part}"] for part in ("mean", "projection"))
    return Whitening(mean.astype(np.float32), projection.astype(np.float32))
