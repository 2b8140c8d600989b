"""The appearance vector of a view: pooled line histograms and the shape encoder's embedding."""

from functools import cache
from typing import NamedTuple

import numpy as np

from tmviewer.measures.geometry.histograms import DIRECTION_BIN_COUNT, GRID_MARGIN, GRID_SIZE
from tmviewer.measures.geometry.shape_encoder import encode_shapes
from tmviewer.measures.geometry.vectors import APPEARANCE_TABLES_PATH, FEATURE_SCALE, normalise_rows
from tmviewer.runtime.arrays import FloatArray

# Lines are pooled on a coarse grid to tolerate small shifts.
COARSE_GRID_SIZE = 8
# Ink amounts are raised to this power, so that a stroke's two edges weigh little more than one.
SATURATION_EXPONENT = 0.4
# Isotropic ink in a cell is fine detail; this fraction of it is subtracted.
CLUTTER_DISCOUNT = 0.6
# A view's commonness is its mean similarity to this many of the nearest reference views.
COMMONNESS_NEIGHBOUR_COUNT = 16

_COARSE_CENTRES = np.linspace(GRID_MARGIN, GRID_SIZE - 1 - GRID_MARGIN, COARSE_GRID_SIZE)
# (COARSE_GRID_SIZE, GRID_SIZE): the pooling weights from fine to coarse rows or columns.
_POOLING = np.array(
    [np.interp(range(GRID_SIZE), _COARSE_CENTRES, peak) for peak in np.eye(COARSE_GRID_SIZE)],
    np.float32,
)


class AppearanceTables(NamedTuple):
    """Fitted by packaging/training/fit_appearance.py."""

    mean: FloatArray
    projection: FloatArray
    references: FloatArray


@cache
def load_appearance_tables() -> AppearanceTables:
    with np.load(APPEARANCE_TABLES_PATH) as stored:
        mean, projection, references = (
            stored[name].astype(np.float32) for name in AppearanceTables._fields
        )
    return AppearanceTables(mean, projection, references / FEATURE_SCALE)


def compute_line_features(histograms: FloatArray) -> FloatArray:
    """Return a unit vector of the ink per coarse cell and direction, for each of `histograms`."""
    rows = _POOLING @ histograms.reshape(-1, GRID_SIZE, GRID_SIZE * DIRECTION_BIN_COUNT)
    cells = (_POOLING @ rows.reshape(-1, GRID_SIZE, DIRECTION_BIN_COUNT)) ** np.float32(
        SATURATION_EXPONENT
    )
    cells -= CLUTTER_DISCOUNT * cells.mean(axis=2, keepdims=True)
    return normalise_rows(cells.reshape(len(histograms), COARSE_GRID_SIZE**2 * DIRECTION_BIN_COUNT))


def project_features(features: FloatArray, mean: FloatArray, projection: FloatArray) -> FloatArray:
    """Return the whitened unit vectors of (n, …) `features`."""
    return normalise_rows((features - mean) @ projection)


def compute_appearance(histograms: FloatArray) -> FloatArray:
    features = np.hstack([compute_line_features(histograms), encode_shapes(histograms)])
    return project_features(
        features, load_appearance_tables().mean, load_appearance_tables().projection
    )


def compute_commonness(vectors: FloatArray, references: FloatArray) -> FloatArray:
    """Return each vector's mean similarity to its nearest `references`: high for a plain disc."""
    nearest = np.partition(vectors @ references.T, -COMMONNESS_NEIGHBOUR_COUNT, axis=1)[
        :, -COMMONNESS_NEIGHBOUR_COUNT:
    ]
    return np.asarray(nearest.mean(axis=1))
