"""The probability that a mark's device depicts each subject.

A small convolutional network, trained by packaging/training/train_subject_classifier.py, classifies
each view.
"""

import numpy as np
from scipy.special import softmax

from tmviewer.measures.geometry.description import Description
from tmviewer.measures.geometry.vectors import COVERAGE_COLUMN, FRACTION_SCALE
from tmviewer.measures.subject.titles import SUBJECT_CLASSIFIER_PATH
from tmviewer.runtime.arrays import FloatArray
from tmviewer.runtime.onnx_network import OnnxNetwork

# A view's weight is its coverage of the device plus this, because a small detail is a subject too.
BASE_VIEW_WEIGHT = 0.02
# The network is overconfident on real marks, which differ from its training drawings.
TEMPERATURE = 1.3

_NETWORK = OnnxNetwork(SUBJECT_CLASSIFIER_PATH)


def classify_mark(description: Description) -> FloatArray:
    """Return the probability of each of `load_subjects().codes`; the rest is for no subject."""
    logits = _NETWORK.compute_output(histograms=description.histograms)
    probabilities = softmax(logits / TEMPERATURE, axis=1)
    weights = description.vectors[:, COVERAGE_COLUMN] / FRACTION_SCALE + BASE_VIEW_WEIGHT
    return np.asarray(np.average(probabilities[:, :-1], axis=0, weights=weights))
