"""The appearance measure: every view of every mark against the query's, by matrix products."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from tmviewer.measures.geometry.appearance_features import compute_appearance
from tmviewer.measures.geometry.description import Description
from tmviewer.measures.geometry.histograms import IDENTITY_TRANSFORMS, compute_histograms
from tmviewer.measures.geometry.vectors import (
    COMMONNESS_COLUMN,
    COVERAGE_COLUMN,
    EXCLUSION_COLUMN,
    FEATURE_COUNT,
    FEATURE_SCALE,
    FRACTION_SCALE,
    WEIGHT_COLUMN,
    Exclusion,
)
from tmviewer.measures.options import AllowedTransforms
from tmviewer.runtime.arrays import (
    FloatArray,
    IntArray,
    RecordArray,
    compile_inner_kernel,
    compile_kernel,
    declare_signature,
)

# The query is rotated in this many steps, so any angle is within the vector's tolerance.
ROTATION_COUNT = 20
# Transformed views are subsampled to about this many segments.
MAX_TRANSFORMED_SEGMENTS = 700
# Only views with at least this coverage of the device are transformed.
MIN_TRANSFORMED_COVERAGE = 0.6
# Costs subtracted from a pair's similarity. For mirroring and for rotation:
MIRROR_COST = 0.09
ROTATION_COST = 0.13
# Per unit of a view's commonness, and of the fraction of its device that it excludes:
COMMONNESS_COST = 0.55
COVERAGE_COST = 0.11
# For a view of one device among several, and of a single figure:
DEVICE_COST = 0.04
FIGURE_COST = 0.08
# For including the words, and the frame, around the device; unrelated marks share those:
CONTEXT_COST = 0.045

SCAN_DTYPE = np.dtype(
    [
        ("appearance", "f4"),  # The best pair of views, minus its costs.
        ("column", "i2"),  # That pair's column in the `ScanQuery`.
        ("row", "i2"),  # That pair's row among the mark's vectors.
        ("whole", "f4"),  # The two whole marks, as filed.
        ("own_parts", "f4"),  # How well the mark matches the query's figures.
        ("other_parts", "f4"),  # The converse. Rare figures weigh more in both.
    ]
)

_WORDS, _FRAME = Exclusion.WORDS.value, Exclusion.FRAME.value
_DEVICES, _FIGURES = Exclusion.DEVICES.value, Exclusion.FIGURES.value


@dataclass(frozen=True)
class ScanQuery:
    """The query's views as columns: all as filed, then the main views under every transform."""

    vectors: IntArray
    """The description's rows."""
    upright: FloatArray
    transformed: FloatArray
    """Both (FEATURES, columns)."""
    rows: IntArray
    """The index in `vectors` of each column."""
    transforms: FloatArray
    """(columns, 2, 2)."""
    costs: FloatArray


def build_scan_query(description: Description, allowed_transforms: AllowedTransforms) -> ScanQuery:
    vectors = description.vectors.copy()
    matrices, transform_costs = _enumerate_transforms(allowed_transforms)
    covering = (vectors[:, COVERAGE_COLUMN] > MIN_TRANSFORMED_COVERAGE * FRACTION_SCALE) & (
        vectors[:, EXCLUSION_COLUMN] < _DEVICES
    )
    # The whole mark, and the view that excludes the most context around the device.
    main_rows = np.unique([0, np.where(covering, vectors[:, EXCLUSION_COLUMN], 0).argmax()])
    view_segments = (description.segments[row] for row in main_rows)
    transformed = [
        compute_histograms(p[:: len(p) // MAX_TRANSFORMED_SEGMENTS + 1].copy(), matrices)
        for p in view_segments
    ]
    rows = np.concatenate([np.arange(len(vectors)), main_rows.repeat(len(matrices))])
    context_flags = _get_context_flags(vectors, 0, len(vectors))
    costs = np.array(
        [_compute_view_cost(vectors, row, context_flags) for row in range(len(vectors))]
    )[rows]
    costs[len(vectors) :] += np.tile(transform_costs, len(main_rows))
    return ScanQuery(
        vectors,
        vectors[:, :FEATURE_COUNT].T / np.float32(FEATURE_SCALE**2),
        compute_appearance(np.concatenate(transformed)).T / np.float32(FEATURE_SCALE),
        rows,
        np.concatenate(
            [
                IDENTITY_TRANSFORMS.repeat(len(vectors), axis=0),
                np.tile(matrices, (len(main_rows), 1, 1)),
            ]
        ),
        costs.astype(np.float32),
    )


@cache
def _enumerate_transforms(allowed_transforms: AllowedTransforms) -> tuple[FloatArray, FloatArray]:
    """Return the allowed non-identity matrices, (n, 2, 2), and their costs."""
    matrices, costs = [], []
    for mirrored in (False, True)[: 1 + allowed_transforms.mirrored]:
        for step in range(ROTATION_COUNT):
            rotated = step % (ROTATION_COUNT // 2 if mirrored else ROTATION_COUNT) > 0
            if (mirrored or rotated) and (allowed_transforms.rotated or not rotated):
                angle = 2 * np.pi * step / ROTATION_COUNT
                cos, sin = np.cos(angle), np.sin(angle)
                matrices.append(np.array([[cos, -sin], [sin, cos]]) * [1, 1 - 2 * mirrored])
                costs.append(mirrored * MIRROR_COST + rotated * ROTATION_COST)
    return np.reshape(matrices, (-1, 2, 2)), np.array(costs)


def scan_marks(query: ScanQuery, vectors: IntArray, starts: IntArray) -> RecordArray:
    """Return a `SCAN_DTYPE` record per mark, whose rows are `vectors[starts[i]:starts[i + 1]]`."""
    rows = np.array(vectors[starts[0] : starts[-1]])
    features, feature_indices, view_count = _partition_features(rows)
    results = np.empty(len(starts) - 1, SCAN_DTYPE)
    _reduce_similarities(
        features @ query.upright,
        features[:view_count] @ query.transformed,
        rows,
        feature_indices,
        (starts - starts[0]).astype(np.int64),
        query.vectors,
        query.costs,
        results,
    )
    return results


@declare_signature((np.int8, 2))
@compile_kernel
def _partition_features(rows: IntArray) -> tuple[FloatArray, IntArray, int]:
    """Return the features with views before figures, each row's index in them, and the view count.

    Single figures are most of the rows, and are not compared with the transformed query.
    """
    features, feature_indices = (
        np.empty((len(rows), FEATURE_COUNT), np.float32),
        np.empty(len(rows), np.int64),
    )
    view_count = figure_count = 0
    for row in range(len(rows)):
        is_figure = rows[row, EXCLUSION_COLUMN] == _FIGURES
        figure_count, view_count = figure_count + is_figure, view_count + (not is_figure)
        feature_indices[row] = len(rows) - figure_count if is_figure else view_count - 1
        source, target = rows[row], features[feature_indices[row]]
        for column in range(FEATURE_COUNT):
            target[column] = source[column]
    return features, feature_indices, view_count


@declare_signature((np.int8, 2), int, int)
@compile_kernel
def _get_context_flags(rows: IntArray, start: int, end: int) -> int:
    """Return the `Exclusion` flags of the words and frames around the device in rows[start:end]."""
    context_flags = 0
    for row in range(start, end):
        context_flags |= rows[row, EXCLUSION_COLUMN] & (_WORDS | _FRAME)
    return context_flags


@declare_signature((np.int8, 2), int, int)
@compile_kernel
def _compute_view_cost(rows: IntArray, row: int, context_flags: int) -> float:
    visible_flags = (
        context_flags & ~rows[row, EXCLUSION_COLUMN]
        if rows[row, EXCLUSION_COLUMN] < _DEVICES
        else 0
    )
    return float(
        COMMONNESS_COST / FRACTION_SCALE * rows[row, COMMONNESS_COLUMN]
        + COVERAGE_COST / FRACTION_SCALE * (FRACTION_SCALE - rows[row, COVERAGE_COLUMN])
        + DEVICE_COST * (rows[row, EXCLUSION_COLUMN] & _DEVICES > 0)
        + FIGURE_COST * (rows[row, EXCLUSION_COLUMN] == _FIGURES)
        + CONTEXT_COST * (int(visible_flags & _WORDS > 0) + int(visible_flags & _FRAME > 0))
    )


@compile_inner_kernel
def _find_best_column(products: FloatArray, costs: FloatArray) -> int:
    """Return the maximum of `products - costs`, with its column in the low byte.

    Both are packed in one integer, so that the loop vectorises as a maximum.
    """
    key = np.int32(0)
    for column in range(len(costs)):
        level = np.int32((products[column] - costs[column] + np.float32(4)) * np.float32(2**19))
        key = max(key, np.int32(np.int32(level << 8) | column))
    return int(key)


@declare_signature(
    (np.float32, 2),
    (np.float32, 2),
    (np.int8, 2),
    (np.int64, 1),
    (np.int64, 1),
    (np.int8, 2),
    (np.float32, 1),
    (SCAN_DTYPE, 1),
)
@compile_kernel
def _reduce_similarities(
    upright: FloatArray,
    transformed: FloatArray,
    rows: IntArray,
    feature_indices: IntArray,
    starts: IntArray,
    query_vectors: IntArray,
    costs: FloatArray,
    results: RecordArray,
) -> None:
    parts, part_count = np.empty(len(query_vectors), np.int64), 0
    for row in range(len(query_vectors)):
        parts[part_count] = row
        part_count += query_vectors[row, WEIGHT_COLUMN] != 0
    parts = parts[:part_count]
    query_best, transform_costs = np.empty(len(parts)), costs[len(query_vectors) :]
    for mark in range(len(results)):
        best, best_column, best_row, mark_parts_score = -9.0, 0, 0, 0.0
        query_best[:] = -1
        context_flags = _get_context_flags(rows, starts[mark], starts[mark + 1])
        for row in range(starts[mark], starts[mark + 1]):
            feature_index, score, column = feature_indices[row], -9.0, 0
            for view in range(len(query_vectors)):
                if upright[feature_index, view] - costs[view] > score:
                    score, column = upright[feature_index, view] - costs[view], view
            if feature_index < len(transformed):
                key = _find_best_column(transformed[feature_index], transform_costs)
                if (key >> 8) / 2**19 - 4 > score:
                    score, column = (key >> 8) / 2**19 - 4, len(query_vectors) + (key & 255)
            score -= _compute_view_cost(rows, row, context_flags)
            if score > best:
                best, best_column, best_row = score, column, row - starts[mark]
            mark_best = -1.0
            for part in range(len(parts) if rows[row, WEIGHT_COLUMN] else 0):
                common = float(query_vectors[parts[part], COMMONNESS_COLUMN]) + float(
                    rows[row, COMMONNESS_COLUMN]
                )
                similarity = (
                    upright[feature_index, parts[part]]
                    - COMMONNESS_COST / FRACTION_SCALE / 2 * common
                )
                mark_best, query_best[part] = (
                    max(mark_best, similarity),
                    max(query_best[part], similarity),
                )
            mark_parts_score += rows[row, WEIGHT_COLUMN] / FRACTION_SCALE * mark_best
        query_parts_score = 0.0
        for part in range(len(parts)):
            query_parts_score += (
                query_vectors[parts[part], WEIGHT_COLUMN] / FRACTION_SCALE * query_best[part]
            )
        record = results[mark]
        record["appearance"], record["column"], record["row"] = best, best_column, best_row
        record["whole"] = upright[feature_indices[starts[mark]], 0]
        record["own_parts"], record["other_parts"] = query_parts_score, mark_parts_score
