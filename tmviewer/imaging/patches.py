"""Segment an image into connected patches of one colour and merge indistinguishable ones."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from tmviewer.imaging import pixel_kernels
from tmviewer.runtime.arrays import (
    BoolArray,
    FloatArray,
    IntArray,
    Pixels,
    compile_inner_kernel,
    compile_kernel,
    declare_signature,
)

# Colour distances are Euclidean in RGB, so colours of equal luminance still differ. Minimum
# distance between palette entries; scaled down for a low-contrast mark.
MIN_PALETTE_DISTANCE = 46.0
MAX_PALETTE_SIZE = 14
# Patches merge below this mean colour difference along their border (gradients, JPEG ringing).
MIN_BORDER_GRADIENT = 30.0
# A narrower patch may be a fringe or a hairline, lightened by anti-aliasing.
THIN_PATCH_WIDTH_PX = 2.6
# A narrower patch between two other colours is a fringe regardless of its colour.
MAX_FRINGE_WIDTH_PX = 2.1
# The speckle area threshold is multiplied by this factor for a patch attached to other ink.
ATTACHED_SPECKLE_AREA_FACTOR = 4
MAX_MERGE_ITERATIONS = 8
# It ranks a merge of unlike patches after any merge of equivalent ones.
_SPECKLE_COST_FACTOR = 2.0**20


# The types of the fields of `Borders`.
_BORDER_TYPES = (np.int32, 1), (np.int32, 1), (np.float64, 1), (np.float64, 1)


class Borders(NamedTuple):
    """Patch adjacency: one row per ordered pair of neighbours."""

    sources: IntArray
    targets: IntArray
    lengths: FloatArray
    gradients: FloatArray
    """The mean colour difference across each border."""


@dataclass(frozen=True, eq=False)
class Patches:
    """Connected areas of one colour, labelled in raster order. Label 0 is the background."""

    labels: IntArray
    """(height, width)."""
    first_pixels: IntArray
    """Each patch's first pixel, as an index into the flattened image."""
    sums: FloatArray
    """Per patch, the sums of red, green, blue and 1."""
    borders: Borders

    @property
    def areas(self) -> FloatArray:
        return self.sums[:, 3]

    @property
    def colours(self) -> FloatArray:
        return self.sums[:, :3] / self.sums[:, 3:]


def segment_patches(pixels: Pixels) -> Patches:
    """Segment `pixels`, which has a uniform margin, into distinguishable patches of any size."""
    width = pixels.shape[1]
    packed = cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA).view(np.int32).ravel()
    colours = pixel_kernels.sharpen_edges(packed, width)
    bins = pixel_kernels.compute_bin_indices(colours)
    palette_index_of_bin, contrast_scale = _build_palette(
        _sum_colours(bins, colours, pixel_kernels.BIN_COUNT), pixels[0, 0]
    )
    labels, first_pixels, pixel_borders = pixel_kernels.label_components(
        pixel_kernels.map_indices(bins, palette_index_of_bin), colours, width
    )
    count = len(first_pixels)
    sources, targets, squared_distances = pixel_borders.T.copy()
    gradients = np.sqrt(squared_distances) / contrast_scale
    borders = Borders(
        *_aggregate_borders(sources, targets, np.ones(len(sources)), gradients, count)
    )
    sums = _sum_colours(labels, colours, count).astype(float)
    return merge_patches(
        Patches(labels.reshape(-1, width), first_pixels, sums, borders), speckle_area=0
    )


def draw_labels(labels: IntArray, is_selected: BoolArray) -> Pixels:
    """Return a mask that is 1 where `is_selected` flags the label in the image `labels`."""
    mask = pixel_kernels.map_indices(labels.ravel(), is_selected.astype(np.int32))
    return mask.astype(np.uint8).reshape(labels.shape)


def _sum_colours(labels: IntArray, colours: IntArray, label_count: int) -> IntArray:
    sums = np.zeros((label_count, 4), np.int64)
    pixel_kernels.accumulate_colours(labels, colours, sums)
    return sums


def _build_palette(sums: IntArray, background: Pixels) -> tuple[IntArray, float]:
    """Return each colour bin's palette index, and the contrast scale.

    The palette is `background`, then the most frequent colours distinct from earlier entries.
    """
    occupied_bins = np.flatnonzero(sums[:, 3])
    occupied_bins = occupied_bins[np.argsort(-sums[occupied_bins, 3], kind="stable")]
    colours = sums[occupied_bins, :3] / sums[occupied_bins, 3:]
    min_distances = np.linalg.norm(colours - background, axis=1)
    contrast_scale = min(1.0, float(min_distances.max()) / (3 * MIN_PALETTE_DISTANCE))
    palette_indices = np.zeros(len(occupied_bins), np.uint8)
    for palette_index in range(1, MAX_PALETTE_SIZE):
        is_distinct = min_distances > MIN_PALETTE_DISTANCE * contrast_scale
        if not is_distinct.any():
            break
        distances = np.linalg.norm(colours - colours[is_distinct.argmax()], axis=1)
        palette_indices[distances < min_distances] = palette_index
        min_distances = np.minimum(min_distances, distances)
    palette_index_of_bin = np.zeros(pixel_kernels.BIN_COUNT, np.int32)
    palette_index_of_bin[occupied_bins] = palette_indices
    return palette_index_of_bin, contrast_scale


def merge_patches(patches: Patches, speckle_area: float) -> Patches:
    """Merge indistinguishable patches, and those below `speckle_area` pixels into a neighbour."""
    borders, sums, patch_count = patches.borders, patches.sums, len(patches.sums)
    if speckle_area and patches.areas.min() >= ATTACHED_SPECKLE_AREA_FACTOR * speckle_area:
        return patches
    roots: IntArray = np.arange(patch_count)
    for _ in range(MAX_MERGE_ITERATIONS):
        merge_targets = _find_merge_targets(borders, sums, speckle_area)
        if (merge_targets == np.arange(patch_count)).all():
            break
        while ((next_targets := merge_targets[merge_targets]) != merge_targets).any():
            merge_targets = next_targets
        sums = np.column_stack(
            [np.bincount(merge_targets, column, patch_count) for column in sums.T]
        )
        borders = Borders(
            *_aggregate_borders(*_relabel_borders(borders, merge_targets), patch_count)
        )
        roots = merge_targets[roots]
    if sums is patches.sums:
        return patches
    first_members = np.sort(np.unique(roots, return_index=True)[1])
    surviving_labels = roots[first_members]
    new_labels = np.zeros(patch_count, np.int32)
    new_labels[surviving_labels] = np.arange(len(surviving_labels))
    labels = pixel_kernels.map_indices(patches.labels.ravel(), new_labels[roots])
    return Patches(
        labels.reshape(patches.labels.shape),
        patches.first_pixels[first_members],
        sums[surviving_labels],
        _relabel_borders(borders, new_labels),
    )


def _relabel_borders(borders: Borders, new_labels: IntArray) -> Borders:
    return Borders(
        new_labels[borders.sources], new_labels[borders.targets], borders.lengths, borders.gradients
    )


@declare_signature(*_BORDER_TYPES, int)
@compile_kernel
def _aggregate_borders(
    sources: IntArray, targets: IntArray, lengths: FloatArray, gradients: FloatArray, count: int
) -> tuple[IntArray, IntArray, FloatArray, FloatArray]:
    """Return the columns with one row per ordered pair of distinct patches, sorted by target."""
    # Chain the rows of each target, starting from its first row.
    first_rows, next_rows = np.empty(count, np.int32), np.empty(len(sources), np.int32)
    pair_of_source = np.empty(count, np.int32)
    for patch in range(count):
        first_rows[patch] = pair_of_source[patch] = -1
    for row in range(len(sources) - 1, -1, -1):
        next_rows[row], first_rows[targets[row]] = first_rows[targets[row]], row
    new_sources, new_targets = np.empty(len(sources), np.int32), np.empty(len(sources), np.int32)
    new_lengths, new_gradients, pair_count = np.empty(len(sources)), np.empty(len(sources)), 0
    for target in range(count):
        row, first_pair = first_rows[target], pair_count
        while row >= 0:
            source = sources[row]
            if source != target:
                pair = pair_of_source[source]
                if pair < first_pair:
                    pair = pair_of_source[source] = pair_count
                    new_sources[pair], new_targets[pair] = source, target
                    new_lengths[pair] = new_gradients[pair] = 0
                    pair_count += 1
                new_lengths[pair] += lengths[row]
                new_gradients[pair] += lengths[row] * gradients[row]
            row = next_rows[row]
    for pair in range(pair_count):
        new_gradients[pair] /= new_lengths[pair]
    pairs = slice(pair_count)
    return new_sources[pairs], new_targets[pairs], new_lengths[pairs], new_gradients[pairs]


def _find_merge_targets(borders: Borders, sums: FloatArray, speckle_area: float) -> IntArray:
    """Return, for each patch, the label of the larger neighbour to merge into, or its own label."""
    areas = np.concatenate([[np.inf], sums[1:, 3]])
    colours = sums[:, :3] / np.maximum(sums[:, 3:], 1)
    perimeters = np.maximum(np.bincount(borders.sources, borders.lengths, len(sums)), 1.0)
    return _select_neighbours(*borders, colours, areas, perimeters, float(speckle_area))


@declare_signature(*_BORDER_TYPES, (np.float64, 2), (np.float64, 1), (np.float64, 1), float)
@compile_kernel
def _select_neighbours(
    sources: IntArray,
    targets: IntArray,
    lengths: FloatArray,
    gradients: FloatArray,
    colours: FloatArray,
    areas: FloatArray,
    perimeters: FloatArray,
    speckle_area: float,
) -> IntArray:
    """Return each patch's merge target: an equivalent one first, then by the weakest gradient."""
    count = len(areas)
    merge_targets, backgrounds = np.empty(count, np.int32), np.empty(count, np.int32)
    widths, max_scores, min_costs = np.empty(count), np.empty(count), np.empty(count)
    is_between = np.empty(count, np.bool_)
    for patch in range(count):
        merge_targets[patch], widths[patch] = patch, 2 * areas[patch] / perimeters[patch]
        max_scores[patch], min_costs[patch], is_between[patch] = 0, np.inf, False
    # A patch's background is the wide neighbour with which it shares the longest border.
    for row, source in enumerate(sources):
        score = lengths[row] * min(widths[targets[row]], 20.0)
        if score >= max_scores[source]:
            max_scores[source], backgrounds[source] = score, targets[row]
    # The first pass completes `is_between`, which can only add equivalences in the second.
    for _ in range(2):
        for row, source in enumerate(sources):
            target, width, gradient = targets[row], widths[source], gradients[row]
            if areas[source] > areas[target] or (
                areas[source] == areas[target] and source < target
            ):
                continue
            distance = _compute_distance(colours, source, target)
            contrast = _compute_distance(colours, backgrounds[source], target)
            is_attached = contrast > MIN_PALETTE_DISTANCE
            is_thin = width < THIN_PATCH_WIDTH_PX
            has_long_border = lengths[row] > 0.2 * perimeters[source]
            # A hairline or a fringe is a blend of its background and the adjacent ink.
            thin, ink = (source, target) if is_thin else (target, source)
            is_blend = (width < MAX_FRINGE_WIDTH_PX and has_long_border and is_attached) or (
                widths[thin] < THIN_PATCH_WIDTH_PX
                and _is_blend(colours, thin, backgrounds[thin], ink)
            )
            # A fringe between two wide patches merges into the more similar one.
            is_wide = widths[target] > 2 * THIN_PATCH_WIDTH_PX
            is_between[source] |= is_blend & is_attached & has_long_border & is_wide
            is_equivalent = is_blend | (is_between[source] & is_thin & has_long_border)
            # Ringing creates thin patches with gradients that would separate wide patches.
            thinness = min(max(THIN_PATCH_WIDTH_PX - width, 0.0), 1.0)
            is_equivalent |= gradient < MIN_BORDER_GRADIENT * (1 + thinness)
            is_equivalent |= distance < MIN_BORDER_GRADIENT / 2
            # Two segments of one line that meet where its contrast is low.
            is_line = width + widths[target] < 6 * THIN_PATCH_WIDTH_PX
            is_equivalent |= is_line & (distance < 0.26 * contrast)
            max_area = speckle_area * (ATTACHED_SPECKLE_AREA_FACTOR if is_attached else 1)
            cost = gradient if is_equivalent else gradient * _SPECKLE_COST_FACTOR
            if (is_equivalent or areas[source] < max_area) and cost <= min_costs[source]:
                min_costs[source], merge_targets[source] = cost, target
    return merge_targets


@compile_inner_kernel
def _compute_distance(colours: FloatArray, first: int, second: int) -> float:
    total = 0.0
    for channel in range(3):
        total += (colours[first, channel] - colours[second, channel]) ** 2
    return math.sqrt(total)


@compile_inner_kernel
def _is_blend(colours: FloatArray, patch: int, background: int, ink: int) -> bool:
    """Return whether the colour offsets of `patch` and `ink` from `background` are similar."""
    norm = _compute_distance(colours, patch, background)
    ink_norm = _compute_distance(colours, ink, background)
    # The law of cosines gives the offsets' dot product.
    product = (norm**2 + ink_norm**2 - _compute_distance(colours, patch, ink) ** 2) / 2
    return product > 0.9 * norm * ink_norm and 0.2 * ink_norm < norm < 2 * ink_norm
