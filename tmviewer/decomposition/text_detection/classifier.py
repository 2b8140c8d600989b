"""Classify regions as text.

The classifier is a small message-passing network, trained on generated marks by
packaging/training/text_detector. Each region's state is initialised from its features and updated
from its neighbours, so that a bar among letters is an I and a bar among bars is not text.
"""

import numpy as np

from tmviewer.decomposition.text_detection.context_rules import apply_context_rules
from tmviewer.decomposition.text_detection.outliers import correct_text_outliers
from tmviewer.decomposition.text_detection.region_features import (
    RegionFeatures,
    compute_region_features,
)
from tmviewer.decomposition.text_detection.region_table import RegionTable
from tmviewer.imaging.ink import Ink
from tmviewer.runtime.arrays import FloatArray
from tmviewer.runtime.onnx_network import OnnxNetwork
from tmviewer.runtime.resource_paths import RESOURCES

TEXT_DETECTOR_PATH = RESOURCES / "fitted" / "text_detector.onnx"
_NETWORK = OnnxNetwork(TEXT_DETECTOR_PATH)


def compute_text_logits(ink: Ink, table: RegionTable) -> FloatArray:
    """Return the text logit of each region of `ink`, in label order."""
    features = compute_region_features(ink)
    logits = apply_context_rules(_predict_text_logits(features), features, ink)
    return correct_text_outliers(logits, table)


def _predict_text_logits(features: RegionFeatures) -> FloatArray:
    """Run the network on `features` and return one logit per region."""
    same_line = (features.line_ids == features.line_ids[:, None]).astype(np.float32)
    return _NETWORK.compute_output(
        unary=features.unary,
        pairwise=features.pairwise,
        neighbours=features.neighbours,
        line_pooling=same_line / same_line.sum(axis=1, keepdims=True),
    )[:, 0]
