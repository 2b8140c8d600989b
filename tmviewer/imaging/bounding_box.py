"""Find a mark's bounding box on its page, excluding dust and scanner edge artefacts."""

import math

import cv2
import numpy as np

from tmviewer.imaging.background import get_border_pixels
from tmviewer.runtime.arrays import BoolArray, FloatArray, IntArray, Pixels, RecordArray

Box = tuple[int, int, int, int]
"""x, y, width and height."""

# A component with at least this ratio to the largest one's area is included at any distance.
MIN_MAJOR_AREA_RATIO = 0.02
# A smaller component is included within this multiple of its size (the square root of its area).
MAX_GAP_RATIO = 12
# A component whose size is below this ratio to the mark's is excluded as dust.
MIN_COMPONENT_SIZE_RATIO = 0.008
# A scanner edge stays within this fraction of the page from its sides.
EDGE_BAND_FRACTION = 0.05
# It differs from part of a tightly cropped mark in that the other ink fills little of the page.
MAX_FILL_WITH_OPEN_EDGE = 0.5
MAX_FILL_WITH_CLOSED_EDGE = 0.12
# An edge below both widths, absolute and relative to the page, is a screenshot border.
MAX_HAIRLINE_WIDTH_PX, MAX_HAIRLINE_WIDTH_RATIO = 2.5, 0.005

_PREVIEW_SIDE_PX = 200


def find_mark_box(ink: Pixels) -> Box | None:
    """Return the mark's bounding box in `ink`, a mask that is 255 for ink; None if it is empty."""
    cell = math.ceil(max(ink.shape) / _PREVIEW_SIDE_PX)
    height, width = ink.shape
    padded = cv2.copyMakeBorder(ink, 0, -height % cell, 0, -width % cell, cv2.BORDER_CONSTANT)
    preview = cv2.resize(padded, None, fx=1 / cell, fy=1 / cell, interpolation=cv2.INTER_AREA)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(preview)
    if count == 1:
        return None
    boxes = np.hstack([stats[1:, :2], stats[1:, :2] + stats[1:, 2:4]])
    areas = np.bincount(np.ravel(labels).astype(np.intp), preview.ravel())[1:] / 255
    box = _merge_boxes(boxes, areas)
    edges = _find_edge_artefacts(labels, boxes)
    if edges.any() and not edges.all():
        inner = _merge_boxes(boxes[~edges], areas[~edges])
        closed = np.count_nonzero(get_border_pixels(labels)) > 0.9 * len(get_border_pixels(labels))
        thickness = cell * areas[edges].sum() / np.count_nonzero(get_border_pixels(labels))
        hairline = thickness < min(
            MAX_HAIRLINE_WIDTH_PX, MAX_HAIRLINE_WIDTH_RATIO * max(height, width)
        )
        max_fill = (
            1 if hairline else MAX_FILL_WITH_CLOSED_EDGE if closed else MAX_FILL_WITH_OPEN_EDGE
        )
        has_margin = inner[:2].min() > 0 and (inner[2:] < labels.shape[::-1]).all()
        is_large = np.max(inner[2:] - inner[:2]) > EDGE_BAND_FRACTION * min(labels.shape)
        if has_margin and is_large and np.prod(inner[2:] - inner[:2]) < max_fill * labels.size:
            box = inner
    left, top, right, bottom = (int(side) * cell for side in box)
    x, y, width, height = cv2.boundingRect(ink[top:bottom, left:right])
    return left + x, top + y, width, height


def _merge_boxes(boxes: IntArray, areas: FloatArray) -> IntArray:
    """Return the bounding box of the major components and the minor ones near them."""
    sizes = np.sqrt(areas)
    included = areas >= MIN_MAJOR_AREA_RATIO * areas.max()
    while True:
        low, high = boxes[included, :2].min(axis=0), boxes[included, 2:].max(axis=0)
        gaps = np.maximum(low - boxes[:, 2:], boxes[:, :2] - high).max(axis=1)
        near = (
            ~included
            & (gaps <= MAX_GAP_RATIO * sizes)
            & (sizes >= MIN_COMPONENT_SIZE_RATIO * (high - low).max())
        )
        if not near.any():
            return np.concatenate([low, high])
        included |= near


def _find_edge_artefacts(labels: RecordArray, boxes: IntArray) -> BoolArray:
    """Return which components touch the page border, are long, and stay within the edge band."""
    height, width = labels.shape
    touching = (boxes[:, :2] == 0).any(axis=1) | (boxes[:, 2:] == (width, height)).any(axis=1)
    edges = touching & (
        (boxes[:, 2:] - boxes[:, :2]).max(axis=1) > 3 * EDGE_BAND_FRACTION * min(height, width)
    )
    if edges.any():
        band = math.ceil(EDGE_BAND_FRACTION * max(height, width))
        inside = np.bincount(labels[band:-band, band:-band].ravel(), minlength=len(boxes) + 1)
        edges &= inside[1:] == 0
    return np.asarray(edges)
