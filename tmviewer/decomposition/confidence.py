"""Estimate the probability that a person would accept a detected decomposition."""

import math

import numpy as np

from tmviewer.decomposition.text_detection.region_table import RegionTable
from tmviewer.runtime.arrays import FloatArray

# A region with a lower absolute text logit is uncertain.
CERTAIN_TEXT_LOGIT = 4.0
# A letter adjoins a device if their boxes are within this gap.
MAX_ADJACENT_GAP_PX = 2.0
LENGTH_SCALE_PX = 100.0
# A logistic model over `compute_confidence_features`, fitted to 476 model-labelled real marks.
INTERCEPT = 2.0
WEIGHTS = (-0.8, -0.94, -0.3, -0.47, 0.5, -1.8)
# Set by hand: the weight of an alternative interpretation of equal cost.
ALTERNATIVE_WEIGHT = -0.3


def compute_confidence_features(
    table: RegionTable,
    classified: FloatArray,
    corrected: FloatArray,
    *,
    has_ocr: bool,
    is_denoised: bool,
) -> FloatArray:
    """Return the model's inputs, from the classifier's text logits and their `corrected` values.

    They are the size of uncertain regions, the size of reclassified regions, the length of the
    borders between colours, the number of letters that adjoin a device, and the two flags.
    """
    shapes = table.select_shapes(corrected > 0)
    is_letter, sizes = corrected[shapes] > 0, table.sizes[shapes]
    is_sibling = table.parents[:, None] == table.parents
    lengths = [
        sizes[abs(corrected[shapes]) < CERTAIN_TEXT_LOGIT].sum(),
        sizes[is_letter != (classified[shapes] > 0)].sum(),
        (table.contacts * is_sibling).sum(axis=1) @ table.perimeters,
    ]
    is_adjacent = is_sibling & (table.gaps < MAX_ADJACENT_GAP_PX)
    adjacent_count = is_adjacent[shapes[is_letter]][:, shapes[~is_letter]].any(axis=1).sum()
    measures = np.log1p([*np.divide(lengths, LENGTH_SCALE_PX), adjacent_count])
    return np.array([*measures, has_ocr, is_denoised])


def compute_confidence(features: FloatArray, margin: float) -> float:
    """Return a probability. `margin` is the excess cost of the best alternative interpretation."""
    logit = INTERCEPT + features @ WEIGHTS + ALTERNATIVE_WEIGHT * math.exp(-margin)
    return 1 / (1 + math.exp(-logit))
