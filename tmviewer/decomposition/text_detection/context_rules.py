"""Adjust each region's text logit using its neighbours."""

import numpy as np

from tmviewer.decomposition.fitting.primitives import fit_circle
from tmviewer.decomposition.grouping.patterns import find_connected_components
from tmviewer.decomposition.text_detection.region_features import RegionFeatures
from tmviewer.imaging.curves import compute_norms
from tmviewer.imaging.ink import Ink
from tmviewer.runtime.arrays import BoolArray, FloatArray, IntArray

# Some training icons contain lettering, so the network misclassifies a few real words as icons. The
# first bonus is added to the logits of a row of equal height, the second to those of a typeset row.
# Rows of dots and bars remain far below 0.
ALIGNED_ROW_BONUS = 2.0
TYPESET_ROW_BONUS = 5.0
MIN_REGIONS_PER_LINE = 3
# Minimum ratio of a letter's perimeter to its bounding box's; a convex shape is below it.
MIN_LETTER_PERIMETER_RATIO = 1.15
# Maximum differences in log stroke width and log size between letters of one word.
MAX_LOG_STROKE_DIFFERENCE = 0.3
MAX_LOG_SIZE_DIFFERENCE = 0.4
# A line is text if one region exceeds the first logit or its mean exceeds the second. An isolated
# region must exceed the third.
CONFIDENT_TEXT_LOGIT = 3.0
MIN_LINE_MEAN_LOGIT = 1.0
MIN_ISOLATED_LOGIT = 4.0
# A logit between this and `CONFIDENT_TEXT_LOGIT` is averaged with its line's mean.
MIN_SMOOTHED_LOGIT = -1.0
# Text on an arc scores lowest at its ends. In a chain of this many similar regions, some of them
# confident, all regions above `MIN_ARC_LOGIT` are letters.
MIN_REGIONS_PER_ARC = 7
MIN_ARC_LOGIT = -4.5
# Maximum RMS distance of their centres from a circle, relative to their size.
MAX_ARC_RESIDUAL_RATIO = 0.2
# A hole, island or halo is text if letters adjoin this fraction of its outline.
MIN_ENCLOSED_FRACTION = 0.5


def apply_context_rules(logits: FloatArray, features: RegionFeatures, ink: Ink) -> FloatArray:
    """Return the network's per-region `logits`, adjusted by row, line, arc and enclosure rules."""
    if logits.max() + TYPESET_ROW_BONUS < 0:
        return logits
    regions = list(ink.regions.values())
    parents = np.array([region.parent for region in regions])
    perimeters = np.array([len(region.outline) for region in regions])
    perimeters = perimeters + np.bincount(parents, perimeters, len(perimeters) + 1)[1:]
    areas = np.array([region.area for region in regions])
    siblings = parents[:, None] == parents
    same_stroke = siblings & _are_log_close(areas / perimeters, MAX_LOG_STROKE_DIFFERENCE)
    logits = logits + np.maximum(
        *(_compute_row_bonus(features, siblings, same_stroke, perimeters, axis) for axis in (0, 1))
    )
    logits = _smooth_by_line(logits, features, np.sqrt(areas))
    if logits.max() <= 0 or logits.min() > 0:
        return logits
    logits = np.where(
        _is_on_arc(logits, features, same_stroke), np.maximum(logits, CONFIDENT_TEXT_LOGIT), logits
    )
    logits_by_label = np.concatenate([[0], logits])
    for region in regions:
        adjacent_logits = logits_by_label[region.adjacent_labels]
        if (
            logits_by_label[region.label] <= 0
            and (adjacent_logits > 0).mean() > MIN_ENCLOSED_FRACTION
        ):
            logits_by_label[region.label] = adjacent_logits.max()
    return logits_by_label[1:]


def _are_log_close(values: FloatArray, tolerance: float) -> BoolArray:
    logarithms = np.log(values)
    return np.asarray(abs(logarithms[:, None] - logarithms) < tolerance)


def _compute_row_bonus(
    features: RegionFeatures,
    siblings: BoolArray,
    same_stroke: BoolArray,
    perimeters: FloatArray,
    axis: int,
) -> FloatArray:
    """Return each region's logit bonus for being in a row along `axis`."""
    low, high, cross_axis = features.low, features.high, 1 - axis
    heights = (high - low)[:, cross_axis, None] + 1e-9
    gaps = np.maximum(low[:, axis, None] - high[:, axis], low[:, axis] - high[:, axis, None])
    top_offsets, baseline_offsets = (
        abs(side[:, cross_axis, None] - side[:, cross_axis]) / heights for side in (low, high)
    )
    same_baseline = siblings & (baseline_offsets < 0.12) & (abs(gaps / heights - 0.35) < 0.45)
    bonus = np.zeros(len(perimeters))
    for row in (
        _find_rows(same_baseline & (top_offsets < 0.12), MIN_REGIONS_PER_LINE) if axis == 0 else ()
    ):
        bonus[row] = ALIGNED_ROW_BONUS
    for row in _find_rows(same_baseline & same_stroke & (top_offsets < 0.35), MIN_REGIONS_PER_LINE):
        complex_regions = row[
            perimeters[row] > MIN_LETTER_PERIMETER_RATIO * 2 * (high - low + 1)[row].sum(axis=1)
        ]
        # Letters differ from each other, unlike the copies in a pattern.
        if (
            len(complex_regions) >= max(2, 0.4 * len(row))
            and np.ptp(np.log(perimeters[complex_regions])) > 0.06
        ):
            bonus[row] = TYPESET_ROW_BONUS
    return bonus


def _find_rows(adjacency: BoolArray, min_size: int) -> list[IntArray]:
    groups = (
        find_connected_components(adjacency | adjacency.T)
        if adjacency.sum() >= min_size - 1
        else []
    )
    return [group for group in groups if len(group) >= min_size]


def _smooth_by_line(
    logits: FloatArray, features: RegionFeatures, weights: FloatArray
) -> FloatArray:
    """Average uncertain `logits` with their line's or column's mean; suppress uncertain lines."""
    isolated = np.bincount(features.line_ids)[features.line_ids] == 1
    line_ids = np.where(isolated, features.column_ids + len(logits), features.line_ids)
    means = (
        np.bincount(line_ids, weights * logits)[line_ids] / np.bincount(line_ids, weights)[line_ids]
    )
    supported = (np.bincount(line_ids, logits > CONFIDENT_TEXT_LOGIT)[line_ids] > 0) | (
        means > MIN_LINE_MEAN_LOGIT
    )
    supported = np.where(
        np.bincount(line_ids)[line_ids] > 1, supported, logits > MIN_ISOLATED_LOGIT
    )
    logits = np.where(
        (logits > MIN_SMOOTHED_LOGIT) & (logits < CONFIDENT_TEXT_LOGIT),
        (logits + means) / 2,
        logits,
    )
    return np.where(supported | (logits < 0), logits, (logits - MIN_ISOLATED_LOGIT) / 2)


def _is_on_arc(logits: FloatArray, features: RegionFeatures, same_stroke: BoolArray) -> BoolArray:
    """Return which regions are in a circular chain that contains confident letters."""
    sizes, centres = (
        (features.high - features.low).max(axis=1) + 1,
        (features.low + features.high) / 2,
    )
    eligible = logits > MIN_ARC_LOGIT
    adjacency = (
        same_stroke & _are_log_close(sizes, MAX_LOG_SIZE_DIFFERENCE) & eligible & eligible[:, None]
    )
    adjacency &= compute_norms(centres[:, None] - centres) < 1.7 * sizes
    on_arc = np.zeros(len(logits), bool)
    for chain in _find_rows(adjacency, MIN_REGIONS_PER_ARC):
        chain_centres, size = centres[chain], sizes[chain].mean()
        if (
            np.ptp(chain_centres, axis=0).min() > 2 * size
            and (logits[chain] >= CONFIDENT_TEXT_LOGIT).sum() >= MIN_REGIONS_PER_LINE
        ):
            on_arc[chain] = (
                fit_circle(chain_centres).compute_residual(chain_centres)
                < MAX_ARC_RESIDUAL_RATIO * size
            )
    return on_arc
