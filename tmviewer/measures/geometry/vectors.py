"""The format of the indexed vectors: one row for each view and figure of a mark."""

import hashlib
from enum import IntFlag
from functools import cache

import numpy as np

from tmviewer.runtime.arrays import FloatArray, IntArray
from tmviewer.runtime.resource_paths import RESOURCES

APPEARANCE_TABLES_PATH = RESOURCES / "fitted" / "appearance.npz"
SHAPE_ENCODER_WEIGHTS_PATH = RESOURCES / "fitted" / "redrawing.npz"
# Increment when the description of the same ink and decomposition changes.
DESCRIPTION_VERSION = 1

FEATURE_COUNT = 156
"""A row begins with this many components of a unit vector, multiplied by `FEATURE_SCALE`."""
FEATURE_SCALE = 250
EXCLUSION_COLUMN = FEATURE_COUNT
"""The column of the view's `Exclusion` flags."""
COMMONNESS_COLUMN, COVERAGE_COLUMN, WEIGHT_COLUMN = range(FEATURE_COUNT + 1, FEATURE_COUNT + 4)
"""Columns of fractions in [0, 1], multiplied by `FRACTION_SCALE`: the view's similarity to common
views, its coverage of the mark's device, and its weight as one of the mark's figures.
"""
FRACTION_SCALE = 127
VECTOR_DIMENSIONS = FEATURE_COUNT + 4


class Exclusion(IntFlag):
    """The parts of a mark that a view excludes."""

    NOTHING = 0
    WORDS = 1
    FRAME = 2
    DEVICES = 4
    """Other, spatially separate devices."""
    FIGURES = 8
    """All other figures."""


def normalise_rows(rows: FloatArray | IntArray) -> FloatArray:
    """Scale each of `rows` to unit length; zero rows stay zero."""
    vectors = np.asarray(rows, np.float32)
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12))


@cache
def compute_description_fingerprint() -> str:
    """Return an identifier that changes when stored descriptions become incompatible."""
    fitted = APPEARANCE_TABLES_PATH.read_bytes() + SHAPE_ENCODER_WEIGHTS_PATH.read_bytes()
    return f"{DESCRIPTION_VERSION}-{hashlib.sha256(fitted).hexdigest()[:16]}"
