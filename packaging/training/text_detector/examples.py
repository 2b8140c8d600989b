"""Training data for the text detector: region features and text labels of synthetic marks."""

import math
from dataclasses import replace
from pathlib import Path
from random import Random

import cv2
import numpy as np

from packaging.training.text_detector.marks import generate_filing
from tmviewer.decomposition.text_detection.region_features import compute_region_features
from tmviewer.imaging.ink import Ink, find_ink
from tmviewer.imaging.picture import MARGIN_PX, extract_picture
from tmviewer.runtime.arrays import FloatArray, Pixels
from tmviewer.runtime.errors import UnreadableImageError

MARKS_PER_BATCH = 1000
VARIANTS_PER_MARK = 3
MAX_REGIONS = 160


def _compute_text_fractions(ink: Ink, text_mask: Pixels) -> FloatArray:
    """Return the fraction of each region that is text. A hole inherits its letter's label."""
    picture = ink.picture
    x, y = picture.to_original(np.zeros(2)) - 0.5
    to_original = np.array([[picture.scale, 0, x], [0, picture.scale, y]])
    dilated = cv2.dilate(np.asarray(text_mask > 40, np.uint8), None)
    mask = cv2.warpAffine(dilated, to_original, ink.labels.shape[::-1], flags=cv2.WARP_INVERSE_MAP)
    fractions = np.bincount(ink.labels.ravel(), mask.ravel()) / np.bincount(ink.labels.ravel())
    for label, region in ink.regions.items():
        if region.parent and fractions[region.parent] > 0.7:
            fractions[label] = 1
    return np.asarray(fractions[1:])


def _sample_distortion(rng: Random, *, has_text: bool) -> FloatArray:
    """Return a random linear map that preserves the text and device labels."""
    stretch = math.exp(rng.gauss(0, 0.17))
    matrix = np.array([[stretch, rng.choice([0, 0, rng.gauss(-0.08, 0.14)])], [0, 1 / stretch]])
    if has_text:
        angle = rng.gauss(0, 0.15) if rng.random() < 0.12 else 0
    else:
        angle = rng.choice([0, 0, 0, math.pi / 2, math.pi, -math.pi / 2, rng.uniform(0, math.tau)])
        matrix[0] *= rng.choice([1, -1])
    cosine, sine = math.cos(angle), math.sin(angle)
    return np.asarray(np.array([[cosine, -sine], [sine, cosine]]) @ matrix)


def _transform_ink(ink: Ink, matrix: FloatArray) -> Ink:
    """Apply `matrix` to the regions of `ink`, at a twentieth of the cost of generating a mark."""
    points = np.concatenate([region.outline for region in ink.regions.values()])
    matrix = matrix * math.sqrt(np.ptp(points, 0).prod() / np.ptp(points @ matrix.T, 0).prod())
    points, factor = points @ matrix.T, float(np.linalg.det(matrix))
    shift, orientation = MARGIN_PX - points.min(axis=0), 1 if factor > 0 else -1
    size = (points.max(axis=0) + shift + MARGIN_PX).astype(int).tolist()
    warp = np.column_stack([matrix, shift])
    labels = cv2.warpAffine(ink.labels.astype(np.uint8), warp, size, flags=cv2.INTER_NEAREST)
    regions = {
        number: replace(
            region,
            outline=region.outline[::orientation] @ matrix.T + shift,
            adjacent_labels=region.adjacent_labels[::orientation],
            area=region.area * abs(factor),
        )
        for number, region in ink.regions.items()
    }
    return replace(ink, labels=labels.astype(np.int32), regions=regions)


def write_batch(batch_index: int, path: Path) -> None:
    """Write `VARIANTS_PER_MARK` consecutive examples per mark, the undistorted one first."""
    rows = []
    for seed in range(batch_index * MARKS_PER_BATCH, (batch_index + 1) * MARKS_PER_BATCH):
        rng = Random(seed)
        page, mask = generate_filing(rng)
        try:
            ink = find_ink(extract_picture(page))
        except UnreadableImageError:
            continue
        if len(ink.regions) > MAX_REGIONS:
            continue
        is_text = _compute_text_fractions(ink, mask) > 0.6
        areas = [region.area for region in ink.regions.values()]
        matrices = (
            _sample_distortion(rng, has_text=bool(mask.any())) for _ in range(VARIANTS_PER_MARK - 1)
        )
        for features in map(
            compute_region_features, [ink, *(_transform_ink(ink, matrix) for matrix in matrices)]
        ):
            rows.append(
                (
                    features.unary,
                    features.neighbours,
                    features.pairwise,
                    features.line_ids,
                    is_text,
                    areas,
                )
            )
    node_features, neighbours, edge_features, lines, targets, sizes = map(
        np.concatenate, zip(*rows, strict=True)
    )
    np.savez(
        path,
        own=node_features.astype(np.float16),
        neighbours=neighbours.astype(np.int16),
        mutual=edge_features.astype(np.float16),
        lines=lines.astype(np.int16),
        words=targets,
        areas=sizes.astype(np.float32),
        counts=[len(row[0]) for row in rows],
    )
