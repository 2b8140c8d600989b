"""Make a shape's kind consistent with its twins and with the drawing that it is part of."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tmviewer.decomposition.fitting.primitives import fit_shape
from tmviewer.decomposition.fitting.regularity import BASE_COST, is_simple_primitive, match_copies
from tmviewer.decomposition.grouping.fragments import (
    MAX_ELONGATED_AREA_RATIO,
    MAX_SLIVER_AREA_RATIO,
    compute_area_ratio,
    to_polylines,
)
from tmviewer.decomposition.model import Figure, Kind, Role, Shape
from tmviewer.decomposition.segmentation.shape_extraction import ScoredShape
from tmviewer.imaging.curves import compute_diameter, compute_solidity, is_closed

# The descriptors of smaller shapes do not identify twins reliably.
MIN_TWIN_SIZE_PX = 20.0
# A twin with a lower solidity is visibly concave, and therefore no primitive.
MIN_TWIN_SOLIDITY = 0.93
# A group is a drawing if freeform shapes make up this fraction of the sum of its shapes' sizes.
MIN_FREEFORM_FRACTION = 0.5
# Among this many shapes, irregular polygons count as freeform.
MIN_DRAWING_SHAPES = 10
# A polygon below this ratio to its drawing's size is a fragment, however regular.
MAX_FRAGMENT_SIZE_RATIO = 0.3


def unify_twins(parts: Sequence[ScoredShape]) -> list[ScoredShape]:
    """Give congruent device shapes the simplest of their kinds."""
    candidates = [
        part
        for part in parts
        if part.text_logit <= 0
        and len(part.shape.curves) == 1
        and is_closed(part.shape.curves[0])
        and compute_diameter(part.shape.points) >= MIN_TWIN_SIZE_PX
    ]
    if len(candidates) < 2:
        return list(parts)
    unified = {}
    for part, row in zip(candidates, match_copies([p.shape for p in candidates]), strict=True):
        twins = [candidates[index] for index in np.flatnonzero(row)]
        kind = min(
            (part.shape.kind, *(twin.shape.kind for twin in twins)), key=BASE_COST.__getitem__
        )
        if kind is not part.shape.kind and compute_solidity(part.shape.points) > MIN_TWIN_SOLIDITY:
            unified[part] = replace(part, shape=fit_shape(kind, part.shape.points))
    return [unified.get(part, part) for part in parts]


def demote_fragments(figure: Figure) -> Figure:
    """Return `figure` with the incidental primitives of a drawing converted to polylines."""
    if figure.kind is not Kind.POLYLINES or figure.role is not Role.FIGURE or figure.count > 1:
        return figure
    sizes = np.array([compute_diameter(shape.points) for shape in figure.shapes])
    is_freeform = np.array([shape.kind is Kind.POLYLINES for shape in figure.shapes])
    if len(sizes) >= MIN_DRAWING_SHAPES and is_freeform.any():
        is_freeform = np.array([not is_simple_primitive(shape) for shape in figure.shapes])
    if sizes[is_freeform].sum() < MIN_FREEFORM_FRACTION * sizes.sum():
        return figure
    max_size = MAX_FRAGMENT_SIZE_RATIO * compute_diameter(figure.points)
    shapes = (to_polylines(s) if _is_fragment(s, max_size) else s for s in figure.shapes)
    return replace(figure, shapes=tuple(shapes))


def _is_fragment(shape: Shape, max_size: float) -> bool:
    """Return whether `shape` is irregular, a sliver, or below `max_size` and not round."""
    if not is_simple_primitive(shape):
        return True
    area_ratio = compute_area_ratio(shape)
    is_round = shape.kind is Kind.ELLIPSE and area_ratio > MAX_ELONGATED_AREA_RATIO
    is_small = compute_diameter(shape.points) <= max_size
    return area_ratio < MAX_SLIVER_AREA_RATIO or (is_small and not is_round)
