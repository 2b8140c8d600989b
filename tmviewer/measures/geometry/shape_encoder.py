"""A view embedding that is invariant to drawing style.

A small convolutional network, trained by packaging/training/shape_encoder to give similar vectors
to drawings of one motif: filled or outlined, detailed or simplified, in any typeface.
"""

import numpy as np

from tmviewer.measures.geometry.vectors import FEATURE_COUNT, SHAPE_ENCODER_PATH, normalise_rows
from tmviewer.runtime.arrays import FloatArray
from tmviewer.runtime.onnx_network import OnnxNetwork

_NETWORK = OnnxNetwork(SHAPE_ENCODER_PATH)


def encode_shapes(histograms: FloatArray) -> FloatArray:
    """Return a unit vector for each of `histograms`, from `compute_histograms`."""
    if not len(histograms):
        return np.empty((0, FEATURE_COUNT), np.float32)
    return normalise_rows(_NETWORK.compute_output(histograms=histograms))
