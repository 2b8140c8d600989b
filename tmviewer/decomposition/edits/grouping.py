"""Merge figures, group them as layers or a pattern, ungroup them, and set roles."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import mode

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from tmviewer.decomposition.edits.completion import complete_primitive
from tmviewer.decomposition.edits.draft import Draft, create_figure, split_copies
from tmviewer.decomposition.edits.geometry import (
    compute_silhouette,
    create_shape_from_paths,
    extract_paths,
    sort_outermost_first,
    to_hull_geometry,
)
from tmviewer.decomposition.fitting.primitives import fit_shape
from tmviewer.decomposition.model import Kind, Role, Shape
from tmviewer.imaging.curves import compute_diameter, is_closed
from tmviewer.runtime.errors import UserError

# Shapes touch if their gap is below this fraction of their combined diameter.
MAX_CONTACT_GAP_RATIO = 0.015
# More shapes than this are a drawing, not fragments of one primitive.
MAX_FRAGMENTS = 12


def set_role(draft: Draft, role: Role) -> Draft:
    """Set `role` on the selection. Several figures set to words are merged into one word."""
    if role is Role.WORDS and len(draft.figures) > 1:
        word = create_figure(list(draft.shapes.values()), role)
        texts = [part.text for part in draft.figures if part.text]
        return draft.replace_selection(replace(word, text=" ".join(texts) or None))
    return draft.map_selected_figures(
        lambda part: [replace(part, role=role, text=part.text if role is Role.WORDS else None)]
    )


def set_text(draft: Draft, text: str) -> Draft:
    """Make the selection one words figure that reads `text`."""
    words = set_role(draft, Role.WORDS)
    return words.map_selected_figures(lambda part: [replace(part, text=text)])


def merge_selection(draft: Draft) -> Draft:
    """Merge the selection into one figure, in which touching shapes become one shape.

    Separate pieces that are one figure already become the primitive that they outline.
    """
    shapes = _require_multiple_shapes(draft, "merge")
    gap = MAX_CONTACT_GAP_RATIO * compute_diameter(
        np.concatenate([shape.points for shape in shapes])
    )
    areas = np.array([compute_silhouette(shape) for shape in shapes])
    clusters = shapely.get_parts(shapely.union_all(shapely.buffer(areas, gap / 2, quad_segs=2)))
    cluster_indices = shapely.distance(shapely.point_on_surface(areas)[:, None], clusters).argmin(
        axis=1
    )
    members = [
        np.flatnonzero(cluster_indices == cluster) for cluster in dict.fromkeys(cluster_indices)
    ]
    merged_shapes = [
        _merge_shapes([shapes[i] for i in indices], areas[indices].tolist(), gap)
        for indices in members
    ]
    role = _get_dominant_role(draft)
    merged = draft.replace_selection(create_figure(merged_shapes, role))
    if merged.decomposition != draft.decomposition:
        return merged
    if primitive := complete_primitive(shapes):
        return draft.replace_selection(create_figure([primitive], role))
    raise UserError(
        "These shapes are one figure already. They neither touch nor outline a primitive;"
        " press 1 to 4 to fit one around them."
    )


def group_as_layers(draft: Draft) -> Draft:
    _require_multiple_shapes(draft, "group")
    draft = _refit_to_common_kind(draft)
    shapes = sorted(draft.shapes.values(), key=_compute_hull_area, reverse=True)
    return draft.replace_selection(
        create_figure(shapes, _get_dominant_role(draft), layers=len(shapes))
    )


def group_as_pattern(draft: Draft) -> Draft:
    """Make a pattern of the selected figures if their structures match, else of their shapes."""
    shapes = _require_multiple_shapes(draft, "group")
    copies = [copy for part in draft.figures for copy in split_copies(part)]
    structures = {(len(copy.shapes), copy.layers) for copy in copies}
    if len(copies) > 1 and len(structures) == 1 and len(copies) < len(shapes):
        return draft.replace_selection(
            create_figure(shapes, _get_dominant_role(draft), copies[0].layers, len(copies))
        )
    draft = _refit_to_common_kind(draft)
    shapes = list(draft.shapes.values())
    return draft.replace_selection(
        create_figure(shapes, _get_dominant_role(draft), count=len(shapes))
    )


def ungroup_selection(draft: Draft) -> Draft:
    """Split a pattern into its copies, and any other figure into single shapes."""
    return draft.map_selected_figures(
        lambda part: (
            split_copies(part)
            if part.count > 1
            else [create_figure([shape], part.role) for shape in part.shapes]
        )
    )


def _require_multiple_shapes(draft: Draft, verb: str) -> list[Shape]:
    if len(draft.selection) < 2:
        raise UserError(f"Select at least two shapes to {verb}.")
    return list(draft.shapes.values())


def _compute_hull_area(shape: Shape) -> float:
    return float(shapely.area(to_hull_geometry(shape.points)))


def _get_dominant_role(draft: Draft) -> Role:
    """Return the largest figure's role; `Role.FIGURE` if it is a frame and the roles are mixed."""
    role = max(draft.figures, key=lambda part: shapely.area(to_hull_geometry(part.points))).role
    mixed = len({part.role for part in draft.figures}) > 1
    return Role.FIGURE if role is Role.FRAME and mixed else role


def _refit_to_common_kind(draft: Draft) -> Draft:
    """Refit the selection to its most frequent kind: a small dot is often detected as a polygon."""
    kind = mode(
        shape.kind for shape in sorted(draft.shapes.values(), key=_compute_hull_area, reverse=True)
    )
    return draft.with_shapes(
        {
            index: Shape(kind, shape.curves)
            if kind is Kind.POLYLINES
            else fit_shape(kind, shape.points)
            for index, shape in draft.shapes.items()
            if shape.kind is not kind
        }
    )


def _merge_shapes(shapes: Sequence[Shape], areas: Sequence[BaseGeometry], gap: float) -> Shape:
    """Merge touching `shapes`. The result is a primitive only if no shape is interior to it."""
    curves = [curve for shape in shapes for curve in shape.curves]
    if len(shapes) == 1:
        return shapes[0]
    if len(curves) == len(shapes) <= MAX_FRAGMENTS and all(map(is_closed, curves)):
        dilated = shapely.union_all(shapely.buffer(areas, gap, join_style="mitre"))
        union = shapely.buffer(dilated, -gap, join_style="mitre")
        rings = extract_paths(union)
        if len(rings) == 1 and shapely.distance(areas, union.boundary).max() <= gap:
            merged_shape = create_shape_from_paths(rings)
            if merged_shape.kind is not Kind.POLYLINES:
                return merged_shape
    return Shape(Kind.POLYLINES, tuple(sort_outermost_first(curves)))
