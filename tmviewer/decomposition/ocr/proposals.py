"""Propose the regions that may hold a line of text."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from tmviewer.decomposition.grouping.patterns import find_connected_components
from tmviewer.decomposition.model import Decomposition, Role
from tmviewer.decomposition.ocr.networks import DETECTOR_STRIDE_PX, OcrNetworks
from tmviewer.decomposition.ocr.regions import (
    LineRegion,
    find_covered_points,
    fit_line_region,
    fit_straight_region,
)
from tmviewer.imaging.background import BackgroundModel
from tmviewer.imaging.curves import compute_bounding_boxes, compute_norms
from tmviewer.imaging.picture import Picture
from tmviewer.runtime.arrays import Points

# Background around the mark, relative to its shorter side. The detector misses text without any.
DETECTOR_PADDING_RATIO = 0.1
MIN_TEXT_PROBABILITY = 0.2
MIN_KERNEL_AREA_PX = 6
# DBNet predicts a shrunken kernel of each line, and grows it by this times area over perimeter.
UNCLIP_RATIO = 1.2
# Neighbours in a line: their maximum gap relative to their size, and maximum ratio of sizes.
MAX_GAP_RATIO = 0.9
MAX_SIZE_RATIO = 1.9
# The margins around tightly bounded letters, relative to their height.
END_MARGIN, SIDE_MARGIN = 0.2, 0.15
MIN_SOLE_WORD_AREA_FRACTION = 0.97
MIN_UNREAD_INK_FRACTION = 0.55
MIN_ROW_HEIGHT_FRACTION = 0.2


def detect_regions(networks: OcrNetworks, picture: Picture, side: int) -> list[LineRegion]:
    """Return the lines that the detector finds in `picture`, scaled to about `side`² pixels."""
    padding = round(DETECTOR_PADDING_RATIO * min(picture.pixels.shape[:2]))
    padded = cv2.copyMakeBorder(
        picture.pixels, *(padding,) * 4, cv2.BORDER_CONSTANT, value=picture.background
    )
    size = np.array(padded.shape[1::-1])
    cell_count = (side / DETECTOR_STRIDE_PX) ** 2
    short_cells = max(2, round(math.sqrt(cell_count * size.min() / size.max())))
    long_cells = max(short_cells, round(cell_count / short_cells))
    cells = [long_cells, short_cells] if size[0] > size[1] else [short_cells, long_cells]
    input_size = DETECTOR_STRIDE_PX * np.array(cells)
    resized = cv2.resize(padded, input_size.tolist(), interpolation=cv2.INTER_AREA)
    text_mask = networks.predict_text_map(np.asarray(resized, np.uint8)) > MIN_TEXT_PROBABILITY
    count, labels = cv2.connectedComponents(text_mask.view(np.uint8))
    scale, regions = size / input_size, []
    for label in range(1, count):
        indices = np.argwhere(labels == label)[:, ::-1]
        if len(indices) >= MIN_KERNEL_AREA_PX:
            kernel = fit_line_region((indices + 0.5) * scale - 0.5 - padding)
            regions.append(_unclip_kernel(kernel, float(scale.mean()) - 1))
    return _merge_collinear_regions(regions)


def _unclip_kernel(kernel: LineRegion, pixel_extent: float) -> LineRegion:
    length, height = kernel.length + pixel_extent, kernel.height + pixel_extent
    growth = UNCLIP_RATIO * length * height / (length + height)
    return replace(kernel, length=length + growth, height=height + growth)


def _merge_collinear_regions(regions: Sequence[LineRegion]) -> list[LineRegion]:
    """Join horizontal regions of one row that touch, since the detector splits large words."""
    rows = [region for region in regions if not region.angle and not region.curvature]
    if len(rows) < 2:
        return list(regions)
    low, high = compute_bounding_boxes([region.corners for region in rows])
    overlaps = np.minimum(high[:, None], high) - np.maximum(low[:, None], low)
    heights = (high - low)[:, 1]
    is_adjacent = (overlaps[..., 1] > 0.6 * np.maximum(heights[:, None], heights)) & (
        overlaps[..., 0] > -0.2 * np.minimum(heights[:, None], heights)
    )
    merged = [
        _create_upright_region(low[group].min(axis=0), high[group].max(axis=0))
        for group in find_connected_components(is_adjacent)
    ]
    return merged + [region for region in regions if region not in rows]


def propose_word_regions(
    decomposition: Decomposition, picture: Picture, settled: Sequence[LineRegion]
) -> list[LineRegion]:
    """Return the lines of the word figures that have a letter outside the `settled` regions."""
    words = (figure for figure in decomposition.figures if figure.role is Role.WORDS)
    letters = [picture.to_working(shape.points) for word in words for shape in word.shapes]
    if not letters:
        return []
    centres = np.mean(compute_bounding_boxes(letters), axis=0)
    unread_centres = centres[~find_covered_points(centres, settled)]
    if not len(unread_centres):
        return []
    return [r for r in _group_letters(letters) if r.contains_points(unread_centres).any()]


def find_sole_word(decomposition: Decomposition, picture: Picture) -> LineRegion | None:
    """Return the region of a mark that is one line of words, which needs no detector."""
    if any(figure.role is not Role.WORDS for figure in decomposition.figures):
        return None
    regions = propose_word_regions(decomposition, picture, [])
    areas = np.array([region.length * region.height for region in regions])
    # Dots, accents and the sign ® form small regions of their own.
    if not regions or areas.max() < MIN_SOLE_WORD_AREA_FRACTION * areas.sum():
        return None
    word = regions[areas.argmax()]
    return word if word.length > 2 * word.height else None


def _group_letters(letters: Sequence[Points]) -> list[LineRegion]:
    """Return a region for each run of neighbouring `letters` of similar size."""
    low, high = compute_bounding_boxes(letters)
    extents = high - low + 1
    sizes = np.minimum(extents.max(axis=1), 2 * extents[:, 1])
    gaps = np.maximum(low[:, None] - high, low - high[:, None])
    larger, smaller = np.maximum(sizes[:, None], sizes), np.minimum(sizes[:, None], sizes)
    is_near = (compute_norms(np.maximum(gaps, 0)) < MAX_GAP_RATIO * larger) & (
        larger < MAX_SIZE_RATIO * smaller
    )
    is_in_row = -gaps[..., 1] > 0.4 * np.minimum(extents[:, None, 1], extents[:, 1])
    regions = []
    for run in find_connected_components(is_near | np.eye(len(letters), dtype=bool)):
        region = fit_line_region(np.concatenate([letters[index] for index in run]))
        if region.height < 1.5 * np.median(sizes[run]):
            regions.append(region)
            continue
        for row in find_connected_components((is_near & is_in_row)[np.ix_(run, run)]):
            regions.append(fit_straight_region(np.concatenate([letters[i] for i in run[row]])))
    return [region.add_margins(END_MARGIN, SIDE_MARGIN) for region in regions]


def propose_ink_rows(picture: Picture, settled: Sequence[LineRegion]) -> list[LineRegion]:
    """Return each horizontal band of ink that lies mostly outside the `settled` regions.

    The detector misses letters that fill the picture, such as a monogram or one styled word.
    """
    ink = BackgroundModel(picture.background).compute_ink_mask(picture.pixels).astype(np.uint8)
    unread_ink = ink.copy()
    for region in settled:
        cv2.fillPoly(unread_ink, [region.outline.round().astype(np.int32)], 0)
    row_counts = unread_ink.sum(axis=1)
    edges = np.diff(row_counts > 0.05 * row_counts.max(), prepend=False, append=False)
    regions = []
    for top, bottom in np.flatnonzero(edges).reshape(-1, 2):
        band = ink[top:bottom]
        columns = np.flatnonzero(band.any(axis=0))
        is_unread = row_counts[top:bottom].sum() > MIN_UNREAD_INK_FRACTION * band.sum()
        if is_unread and bottom - top > MIN_ROW_HEIGHT_FRACTION * len(ink):
            low, high = np.array([[columns[0], top], [columns[-1] + 1, bottom]]) - 0.5
            regions.append(_create_upright_region(low, high).add_margins(END_MARGIN, SIDE_MARGIN))
    return regions


def _create_upright_region(low: Points, high: Points) -> LineRegion:
    length, height = high - low
    return LineRegion((low + high) / 2, 0.0, float(length), float(height))
