"""Fit resources/fitted/appearance.npz: the whitening of views, and the reference views.

    PYTHONPATH=packaging python -m training.fit_appearance REGISTER

REGISTER is the benchmark's register, as tests/benchmarks/build.py writes it. Only its distractors
are used, never an image of a track. Indexes are rebuilt afterwards: run fit_score_models.py next.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from scipy.linalg import block_diag

from tmviewer.imaging.loading import read_picture
from tmviewer.measures.features import MarkData
from tmviewer.measures.geometry.appearance_features import compute_line_features, project_features
from tmviewer.measures.geometry.description import describe_mark
from tmviewer.measures.geometry.shape_encoder import encode_shapes
from tmviewer.measures.geometry.vectors import APPEARANCE_TABLES_PATH, FEATURE_COUNT, FEATURE_SCALE

IMAGE_COUNT = 2200
REFERENCE_COUNT = 4096
# Components are divided by their variance to this power; 0.5 would whiten them fully.
WHITENING_EXPONENT = 0.3
# The encoder features' fraction of the variance; the line features get the rest.
ENCODER_WEIGHT = 0.75


def list_distractors(register: Path) -> list[Path]:
    judged = {name for qrels in register.glob("*.qrels") for name in qrels.read_text().split()}
    return [file for file in sorted((register / "images").iterdir()) if file.name not in judged]


def compute_view_histograms(file: Path) -> np.ndarray:
    analysis = MarkData(partial(read_picture, file.read_bytes()))
    return describe_mark(analysis.ink, analysis.decomposition).histograms


def compute_pca_projection(features: np.ndarray, whitening: float) -> np.ndarray:
    """Return the projection onto the principal axes, scaled to a total variance of 1."""
    variances, axes = np.linalg.eigh(np.cov(features.T))
    variances, axes = variances[-FEATURE_COUNT:], axes[:, -FEATURE_COUNT:]
    total_variance = np.sum(variances ** (1 - 2 * whitening))
    return np.asarray(axes * variances**-whitening / np.sqrt(total_variance))


def fit_appearance_tables(views: np.ndarray) -> None:
    line_features, encoder_features = compute_line_features(views), encode_shapes(views)
    features = np.hstack([line_features, encoder_features])
    block_projection = block_diag(
        compute_pca_projection(line_features, WHITENING_EXPONENT) * (1 - ENCODER_WEIGHT) ** 0.5,
        compute_pca_projection(encoder_features, WHITENING_EXPONENT) * ENCODER_WEIGHT**0.5,
    )
    mean = features.mean(axis=0)
    projection = (block_projection @ compute_pca_projection(features @ block_projection, 0)).astype(
        np.float16
    )
    reference_features = np.random.default_rng(0).choice(features, REFERENCE_COUNT, replace=False)
    references = np.rint(
        project_features(reference_features, mean, projection) * FEATURE_SCALE
    ).clip(-127, 127)
    np.savez(
        APPEARANCE_TABLES_PATH,
        mean=mean,
        projection=projection,
        references=references.astype(np.int8),
    )


if __name__ == "__main__":
    files = list_distractors(Path(sys.argv[1]))[:IMAGE_COUNT]
    fit_appearance_tables(np.concatenate(list(map(compute_view_histograms, files))))
