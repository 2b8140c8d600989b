"""Small decompositions for tests of corrections: `create_draft(create_disc(50, 50))`."""

import numpy as np

from tmviewer.decomposition.edits import transforms
from tmviewer.decomposition.edits.draft import Draft, create_figure
from tmviewer.decomposition.model import Decomposition, Kind, Shape


def to_points(*pairs):
    return np.array(pairs, float)


def create_disc(x, y, radius=20):
    return transforms.create_shape_in_box(
        Kind.ELLIPSE, *to_points((x - radius, y - radius), (x + radius, y + radius))
    )


def create_box(left, top, right, bottom):
    return transforms.create_shape_in_box(Kind.RECTANGLE, *to_points((left, top), (right, bottom)))


def create_polylines(*shapes):
    """Return one polylines shape with the outlines of all `shapes`."""
    return Shape(Kind.POLYLINES, tuple(shape.curves[0] for shape in shapes))


def create_draft(*shapes, selected=None):
    """Return a draft with one figure per shape; `selected` defaults to all figures."""
    unselected = Draft(Decomposition(tuple(create_figure([shape]) for shape in shapes)))
    return (
        unselected.with_all_selected()
        if selected is None
        else unselected.with_selection(frozenset(selected))
    )


def create_decomposition(*shapes):
    return create_draft(*shapes).decomposition


def summarise_figures(decomposition):
    """Return the kind, layers and count of each figure."""
    return [(figure.kind.value, figure.layers, figure.count) for figure in decomposition.figures]


def compute_bounds(shape):
    """Return the left, top, right and bottom of `shape`."""
    return [*shape.points.min(axis=0), *shape.points.max(axis=0)]
