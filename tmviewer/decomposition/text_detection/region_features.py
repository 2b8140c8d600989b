"""Input features of the text classifier, per region and per pair of neighbours."""

from dataclasses import dataclass

import numpy as np

from tmviewer.decomposition.grouping.patterns import find_component_roots
from tmviewer.decomposition.text_detection import feature_kernels
from tmviewer.decomposition.text_detection.feature_kernels import DIRECTION_COUNT
from tmviewer.imaging.curves import compute_norms
from tmviewer.imaging.ink import Ink
from tmviewer.imaging.picture import WORKING_SIDE_PX
from tmviewer.runtime.arrays import BoolArray, FloatArray, IntArray, Points

NEIGHBOUR_COUNT = 8
# Maximum colour distance between regions of one line or column.
MAX_LINE_COLOUR_DISTANCE = 90.0

_ANGLES = np.arange(DIRECTION_COUNT) * 2 * np.pi / DIRECTION_COUNT
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_AXIS_DIRECTION_INDICES = np.arange(4) * DIRECTION_COUNT // 4


@dataclass(frozen=True, eq=False)
class RegionFeatures:
    """One row per region, in label order."""

    unary: FloatArray
    """(regions, features)."""
    neighbours: IntArray
    """(regions, NEIGHBOUR_COUNT) row indices; repeated cyclically if there are too few regions."""
    pairwise: FloatArray
    """(regions, NEIGHBOUR_COUNT, features): each neighbour's relative position and appearance."""
    line_ids: IntArray
    """For each region, the lowest row index in its horizontal line."""
    column_ids: IntArray
    """For each region, the lowest row index in its vertical column."""
    low: Points
    high: Points
    """The top left and the bottom right corner of each region's box."""


def compute_region_features(ink: Ink) -> RegionFeatures:
    regions = list(ink.regions.values())
    region_count = len(regions)
    perimeters = np.array([len(region.outline) for region in regions])
    starts = np.concatenate([[0], perimeters.cumsum()])
    points = np.concatenate([region.outline for region in regions])
    supports = feature_kernels.compute_supports(points, starts, _DIRECTIONS)
    low = np.ascontiguousarray(-supports[:, _AXIS_DIRECTION_INDICES[2:]])
    high = np.ascontiguousarray(supports[:, _AXIS_DIRECTION_INDICES[:2]])
    sizes = np.maximum(high - low, 1)
    areas = np.array([region.area for region in regions])
    parents = np.array([region.parent for region in regions])
    colours = np.array([region.colour for region in regions])
    contrasts = colours - np.vstack([ink.picture.background, colours])[parents]
    stroke_widths = (
        2 * areas / (perimeters + np.bincount(parents, perimeters, region_count + 1)[1:])
    )
    # The fraction of each region's outline that adjoins the background and each other region.
    adjacent_labels = np.concatenate([region.adjacent_labels for region in regions])
    row_offsets = np.repeat(np.arange(region_count) * (region_count + 1), perimeters)
    counts = np.bincount(row_offsets + adjacent_labels, minlength=region_count * (region_count + 1))
    contacts = counts.reshape(region_count, -1) / perimeters[:, None]
    mark_size = high.max(axis=0) - low.min(axis=0) + 1
    gaps = np.maximum(low - high[:, None], low[:, None] - high)
    colour_distances = np.linalg.norm(colours - colours[:, None], axis=2)
    compatible = (parents == parents[:, None]) & (colour_distances < MAX_LINE_COLOUR_DISTANCE)
    line_ids, column_ids = (_group_along_axis(compatible, gaps, sizes, axis) for axis in (0, 1))

    histograms = feature_kernels.compute_outline_histograms(points, starts, low, sizes)
    measures = np.column_stack([
        sizes / WORKING_SIDE_PX * 4,
        sizes[:, 0] / sizes[:, 1],
        sizes / mark_size * 2,
        areas / sizes.prod(axis=1) * 2,
        1 + np.bincount(parents, areas, region_count + 1)[1:] / areas,
        perimeters / sizes.sum(axis=1) / 2,
        stroke_widths / 6,
        stroke_widths[:, None] / sizes * 6,
        1 + np.bincount(parents, minlength=region_count + 1)[1:],
        np.tile([mark_size[0] / mark_size[1], region_count**0.5 / 4], (region_count, 1)),
    ])  # fmt: skip
    # Used to measure the gap between the convex hull and the bounding box.
    box_supports = sizes @ abs(_DIRECTIONS.T) / 2
    unary = np.column_stack([
        histograms,
        feature_kernels.compute_grid_coverage(ink.labels, low, sizes),
        np.log(measures),
        4 * (1 - (supports - (low + high) @ _DIRECTIONS.T / 2) / box_supports)[:, 2::4],
        np.sqrt((low - low.min(axis=0)) / mark_size),
        np.sqrt((high.max(axis=0) - high) / mark_size),
        *_compute_group_features(line_ids, low, high),
        *_compute_group_features(column_ids, low, high),
        np.linalg.norm(contrasts, axis=1) / 300,
        contacts[np.arange(region_count), parents],
        [ink.is_hole(region) for region in regions],
        parents == 0,
    ])  # fmt: skip

    rows, neighbours = (
        np.arange(region_count)[:, None],
        _find_neighbours(gaps, (low + high) / 2, sizes),
    )
    scale = np.minimum(sizes[rows], sizes[neighbours]) + sizes[rows].max(axis=2, keepdims=True) / 8
    offsets = np.dstack([low[neighbours] - low[rows], high[neighbours] - high[rows]]) / np.tile(
        scale, 2
    )
    log_sizes = np.log(np.column_stack([sizes, stroke_widths, areas**0.5]))
    ratios = log_sizes[neighbours] - log_sizes[rows]
    pairwise = np.dstack([
        np.arcsinh(offsets),
        np.exp(-10 * abs(offsets)),
        np.arcsinh(3 * gaps[rows, neighbours] / scale[..., ::-1]),
        *_compute_pair_axis_features(supports, (low + high) / 2, neighbours),
        ratios,
        np.exp(-5 * abs(ratios)),
        np.exp(-colour_distances[rows, neighbours] / 40),
        np.exp(-np.linalg.norm(histograms[neighbours] - histograms[rows], axis=2) / 2),
        np.sqrt(contacts[rows, neighbours + 1]),
        np.sqrt(contacts[neighbours, rows + 1]),
        line_ids[neighbours] == line_ids[rows],
        parents[neighbours] == parents[rows],
        parents[neighbours] == rows + 1,
        parents[rows] == neighbours + 1,
        neighbours == rows,
    ])  # fmt: skip
    return RegionFeatures(
        unary.astype(np.float32),
        neighbours,
        pairwise.astype(np.float32),
        line_ids,
        column_ids,
        low,
        high,
    )


def _group_along_axis(
    compatible: BoolArray, gaps: FloatArray, sizes: Points, axis: int
) -> IntArray:
    """Return each region's lowest index in its chain of `compatible` neighbours along `axis`."""
    widths = sizes[:, 1 - axis]
    min_widths, max_widths = (
        np.minimum(widths, widths[:, None]),
        np.maximum(widths, widths[:, None]),
    )
    close = gaps[..., axis] < np.minimum(0.7 * max_widths, 3 * min_widths)
    return find_component_roots(compatible & close & (gaps[..., 1 - axis] < -0.5 * min_widths))


def _compute_group_features(group_ids: IntArray, low: Points, high: Points) -> list[FloatArray]:
    """Return the size and aspect ratio of each region's group, and the region's position in it."""
    group_low, group_high = low.copy(), high.copy()
    np.minimum.at(group_low, group_ids, low)
    np.maximum.at(group_high, group_ids, high)
    group_low, group_high = group_low[group_ids], group_high[group_ids]
    sizes = group_high - group_low + 1
    return [
        np.log(np.bincount(group_ids)[group_ids]) / 2,
        np.log(sizes[:, 0] / sizes[:, 1]),
        np.sqrt((low - group_low) / sizes),
        np.sqrt((group_high - high) / sizes),
    ]


def _compute_pair_axis_features(
    supports: FloatArray, centres: Points, neighbours: IntArray
) -> list[FloatArray]:
    """Return pair features along the axis between the centres, invariant to the text's rotation."""
    offsets = centres[neighbours] - centres[:, None]
    angles = np.arctan2(offsets[..., 1], offsets[..., 0])
    direction_indices = (
        np.round(angles * DIRECTION_COUNT / (2 * np.pi)).astype(int)[..., None]
        + _AXIS_DIRECTION_INDICES
    ) % DIRECTION_COUNT
    region_supports = supports[np.arange(len(supports))[:, None, None], direction_indices]
    neighbour_supports = supports[neighbours[..., None], direction_indices]
    height, other_height = (
        region_supports[..., 1] + region_supports[..., 3] + 1,
        neighbour_supports[..., 1] + neighbour_supports[..., 3] + 1,
    )
    separation = np.minimum(1, compute_norms(offsets) / height)
    return [
        np.exp(-5 * abs(np.log(other_height / height))),
        np.arcsinh(-3 * (region_supports[..., 0] + neighbour_supports[..., 2]) / height),
        np.log((region_supports[..., 0] + region_supports[..., 2] + 1) / height),
        separation * np.cos(2 * angles),
        separation * np.sin(2 * angles),
    ]


def _find_neighbours(gaps: FloatArray, centres: Points, sizes: Points) -> IntArray:
    """Return each region's nearest neighbours, penalising small ones so they do not displace
    letters.
    """
    size = sizes.max(axis=1)
    distances = (np.maximum(gaps, 0) + 0.25 * abs(centres - centres[:, None])).sum(axis=2)
    distances += 0.5 * np.maximum(size[:, None] - size, 0)
    np.fill_diagonal(distances, np.inf)
    order = np.argsort(distances, axis=1, kind="stable")
    return order[:, np.arange(NEIGHBOUR_COUNT) % max(len(size) - 1, 1)]
