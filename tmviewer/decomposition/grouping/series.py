"""Patterns whose members are not exact copies, such as growing dots or bars of unequal length."""

from collections.abc import Sequence

import cv2
import numpy as np

from tmviewer.decomposition.fitting.regularity import match_copies
from tmviewer.decomposition.grouping.patterns import (
    MIN_COPIES,
    create_pattern,
    find_connected_components,
)
from tmviewer.decomposition.model import Figure, Kind, Shape
from tmviewer.imaging.curves import compute_diameter, compute_enclosed_area, compute_norms
from tmviewer.runtime.arrays import BoolArray, FloatArray, Points

# Maximum difference in log size between consecutive members.
MAX_LOG_SIZE_STEP = 0.55
# A bar's minimum ratio of length to width, and minimum filled fraction of its box.
MIN_BAR_ASPECT_RATIO = 1.4
MIN_BAR_FILL_FRACTION = 0.7
# Maximum width ratio, and maximum sine of the angle, between bars of a series.
MAX_BAR_WIDTH_RATIO = 1.35
MAX_PARALLEL_SINE = 0.08
# Maximum distance between neighbouring centres, relative to their size.
MAX_STEP_SIZE_RATIO = 3.0
# A series with fewer members must be a straight row, with steps equal within the ratio.
MIN_CLUSTER_SIZE = 5
MAX_STEP_RATIO = 1.6
# Fragments of a drawing can form chains of similar pairs. A series needs this fraction of its
# members to be dots or boxes, or this fraction of all pairs to be similar.
MIN_MAJORITY_FRACTION = 0.75
SERIES_KINDS = (Kind.ELLIPSE, Kind.RECTANGLE)


def group_series(figures: Sequence[Figure]) -> list[Figure]:
    """Replace each regular series in `figures` with one figure, absorbing patterns of its kind."""
    if len(figures) < 2 or sum(figure.count for figure in figures) < MIN_COPIES:
        return list(figures)
    motifs = [figure.shapes[0] for figure in figures]
    layers = np.array([figure.layers for figure in figures])
    bars, normals = _match_bars(motifs)
    similar = (match_copies(motifs, MAX_LOG_SIZE_STEP) | bars) & (layers[:, None] == layers)
    grouped = []
    for cluster in find_connected_components(similar):
        members = [copy for index in cluster for copy in _split_copies(figures[index])]
        if len(cluster) > 1 and len(members) >= MIN_COPIES:
            centres = np.array([member.centre for member in members])
            sizes = np.array([compute_diameter(member.points) for member in members])
            pairs = np.ix_(cluster, cluster)
            is_bar_row = bars[pairs].all() and _is_evenly_spaced(centres @ normals[cluster[0]])
            has_series_kinds = (
                np.mean([member.kind in SERIES_KINDS for member in members])
                >= MIN_MAJORITY_FRACTION
            )
            if is_bar_row or (
                (has_series_kinds or similar[pairs].mean() >= MIN_MAJORITY_FRACTION)
                and _is_regular_arrangement(centres, sizes)
            ):
                grouped.append(create_pattern(members))
                continue
        grouped += [figures[index] for index in cluster]
    return grouped


def _split_copies(figure: Figure) -> list[Figure]:
    step = figure.layers
    starts = range(0, len(figure.shapes), step)
    return [Figure(figure.kind, figure.shapes[i : i + step], layers=step) for i in starts]


def _match_bars(shapes: Sequence[Shape]) -> tuple[BoolArray, Points]:
    """Return which pairs of `shapes` are parallel bars of equal width, and each shape's normal."""
    boxes = [cv2.minAreaRect(shape.curves[0].astype(np.float32)) for shape in shapes]
    sides = np.array([sides for _, sides, _ in boxes]) + 0.5
    angles = np.radians([angle for *_, angle in boxes]) + np.pi / 2 * sides.argmin(axis=1)
    widths, areas = sides.min(axis=1), [compute_enclosed_area(shape.curves[0]) for shape in shapes]
    bar = (sides.max(axis=1) > MIN_BAR_ASPECT_RATIO * widths) & (
        areas > MIN_BAR_FILL_FRACTION * (sides - 0.5).prod(axis=1)
    )
    bar &= [len(shape.paths) == 1 for shape in shapes]
    wider = widths[:, None] > MAX_BAR_WIDTH_RATIO * widths + 1
    parallel = abs(np.sin(angles[:, None] - angles)) < MAX_PARALLEL_SINE
    similar = bar[:, None] & bar & parallel & ~wider & ~wider.T
    return similar, np.column_stack([np.cos(angles), np.sin(angles)])


def _is_evenly_spaced(positions: FloatArray) -> bool:
    steps = np.diff(np.sort(positions))
    return bool(steps.max() < MAX_STEP_RATIO * steps.min())


def _is_regular_arrangement(centres: Points, sizes: FloatArray) -> bool:
    """Return whether `centres` form an evenly spaced row, or one cluster if there are many."""
    distances = compute_norms(centres[:, None] - centres) / np.maximum(sizes[:, None], sizes)
    np.fill_diagonal(distances, 1)
    if (
        distances.min() < 0.08
        or len(find_connected_components(distances < MAX_STEP_SIZE_RATIO)) > 1
    ):
        return False
    if len(centres) >= MIN_CLUSTER_SIZE:
        return True
    offsets = centres - centres.mean(axis=0)
    _, (major_spread, minor_spread), (major_axis, _) = np.linalg.svd(offsets, full_matrices=False)
    return bool(minor_spread < 0.12 * major_spread) and _is_evenly_spaced(offsets @ major_axis)
