"""Prototypes of the primitives, whose precomputed similarities replace registration."""

from functools import cache

import numpy as np

from tmviewer.decomposition.model import Kind, Shape
from tmviewer.measures.geometry.alignment import register_samples, sample_segments
from tmviewer.measures.geometry.segments import sample_curve_segments
from tmviewer.measures.options import AllowedTransforms
from tmviewer.runtime.arrays import FloatArray, IntArray

FIGURE_SAMPLE_COUNT = 48
NO_PROTOTYPE = -1
"""The prototype index of a complex (non-primitive) figure."""


def _create_box(kind: Kind, aspect: float) -> Shape:
    return Shape(kind, (np.array([[0, 0], [aspect, 0], [aspect, 1], [0, 1]]) * 100.0,))


def _create_triangle(apex_x: float, apex_y: float) -> Shape:
    return Shape(Kind.TRIANGLE, (np.array([[0, 0], [1, 0], [apex_x, -apex_y]]) * 100.0,))


PROTOTYPES = (
    *(_create_box(Kind.ELLIPSE, aspect) for aspect in (1, 1.6, 3)),
    *(_create_box(Kind.RECTANGLE, aspect) for aspect in (1, 1.6, 3, 8)),
    *(_create_triangle(*apex) for apex in ((0.5, 0.866), (0.5, 0.45), (0.5, 2))),
)


@cache
def _sample_prototypes() -> IntArray:
    return np.stack(
        [
            sample_segments(sample_curve_segments(p.curves), FIGURE_SAMPLE_COUNT)[0]
            for p in PROTOTYPES
        ]
    )


def _compare_with_prototypes(samples: IntArray, prototypes: list[int]) -> FloatArray:
    pairs = np.column_stack([np.zeros(len(prototypes), int), prototypes])
    return register_samples(
        samples[None], _sample_prototypes(), pairs, AllowedTransforms()
    ).resemblance


@cache
def compute_prototype_similarities() -> FloatArray:
    """Return the pairwise similarity matrix of `PROTOTYPES`."""
    return np.stack(
        [
            _compare_with_prototypes(samples, list(range(len(PROTOTYPES))))
            for samples in _sample_prototypes()
        ]
    )


def classify_figure(kind: Kind, samples: IntArray) -> tuple[int, FloatArray]:
    """Return a figure's prototype index or `NO_PROTOTYPE`, and its similarity to each prototype."""
    candidates = [index for index, prototype in enumerate(PROTOTYPES) if prototype.kind is kind]
    if not candidates:
        return NO_PROTOTYPE, _compare_with_prototypes(samples, list(range(len(PROTOTYPES))))
    prototype = candidates[_compare_with_prototypes(samples, candidates).argmax()]
    return prototype, compute_prototype_similarities()[prototype]
