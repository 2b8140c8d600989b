"""Edits that fit shapes to the ink."""

import numpy as np

from tmviewer.decomposition.edits.draft import Draft, create_figure, split_copies
from tmviewer.decomposition.edits.geometry import create_shape_from_paths, fit_outline
from tmviewer.decomposition.edits.snapping import Boundaries
from tmviewer.decomposition.fitting.primitives import fit_shape
from tmviewer.decomposition.model import Decomposition, Figure, Kind, Role, Shape
from tmviewer.imaging.ink import Ink
from tmviewer.runtime.arrays import Points
from tmviewer.runtime.errors import UserError


def trace_region_at(ink: Ink, point: Points) -> Shape:
    """Return the shape of the region that contains `point`."""
    max_index = np.array(ink.labels.shape[::-1]) - 1
    x, y = ink.picture.to_working(point).round().astype(int).clip(0, max_index)
    label = int(ink.labels[y, x])
    curves = dict(zip(ink.regions, map(ink.picture.to_original, ink.curves), strict=True))
    if label not in curves:
        raise UserError("There is no closed area here. Click inside one.")
    shape = create_shape_from_paths([curves[label]])
    if shape.kind is not Kind.POLYLINES:
        return shape
    holes = [curves[other] for other, region in ink.regions.items() if region.parent == label]
    return Shape(Kind.POLYLINES, (curves[label], *holes))


def snap_selection(draft: Draft, boundaries: Boundaries) -> Draft:
    return draft.with_shapes({i: boundaries.snap_shape(shape) for i, shape in draft.shapes.items()})


def change_kind(draft: Draft, kind: Kind, boundaries: Boundaries) -> Draft:
    """Refit the selection to its ink as `kind`. Disjoint parts (e.g. dashes) become one shape."""

    def refit_figure(part: Figure) -> list[Figure]:
        if len(part.shapes) == part.layers * part.count:
            shapes = [_refit_shape(shape, kind, boundaries) for shape in part.shapes]
            return [create_figure(shapes, part.role, part.layers, part.count)]
        if kind is Kind.POLYLINES:
            return [part]
        shapes = [fit_shape(kind, copy.points) for copy in split_copies(part)]
        return [create_figure(shapes, part.role, count=len(shapes))]

    return draft.map_selected_figures(refit_figure)


def create_single_figure(boundaries: Boundaries, role: Role) -> Draft:
    """Return a draft with all the ink as one figure of `role`."""
    shape = Shape(Kind.POLYLINES, tuple(boundaries.curves))
    return Draft(Decomposition((create_figure([shape], role),)))


def _refit_shape(shape: Shape, kind: Kind, boundaries: Boundaries) -> Shape:
    outline = boundaries.find_outline(shape)
    if kind is not Kind.POLYLINES:
        return fit_shape(kind, shape.points) if outline is None else fit_outline(kind, outline)
    if shape.kind is Kind.POLYLINES:
        return shape
    return Shape(kind, shape.curves if outline is None else (outline,))
