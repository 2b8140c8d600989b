"""Split figures along a stroke or into their disjoint parts."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry
from shapely.ops import polygonize

from tmviewer.decomposition.edits.draft import Draft, Selection, create_figure, iter_figure_spans
from tmviewer.decomposition.edits.geometry import (
    create_shape_from_paths,
    extract_paths,
    sort_outermost_first,
    to_area_geometry,
    to_hull_geometry,
    to_line_geometry,
)
from tmviewer.decomposition.model import Figure, Shape
from tmviewer.imaging.curves import close_ring
from tmviewer.runtime.arrays import Points
from tmviewer.runtime.errors import UserError

# A stroke that cuts a smaller fraction off a path leaves it intact.
MIN_CUT_FRACTION = 0.04
# A stroke is a loop if its endpoints are closer than this fraction of its length.
MAX_LOOP_GAP_RATIO = 0.2
# A stroke is extended at both ends by this fraction of its length.
STROKE_EXTENSION_RATIO = 0.1


def split_into_parts(draft: Draft) -> Draft:
    """Make each disjoint part a figure. A single part is split into outline and contents."""

    def split_figure(figure: Figure) -> list[Figure]:
        shapes = [part for shape in figure.shapes for part in _split_disjoint_paths(shape)]
        if len(shapes) == 1 and len(shapes[0].curves) > 1:
            outline, *inside = sort_outermost_first(list(shapes[0].curves))
            shapes = [
                create_shape_from_paths(paths)
                for paths in ([outline], *_group_nested_paths(inside))
            ]
        return [create_figure([shape], figure.role) for shape in shapes]

    split = draft.map_selected_figures(split_figure)
    if split.decomposition == draft.decomposition:
        raise UserError("This is one piece. Split it with a stroke instead.")
    return split


def split_along(draft: Draft, stroke: Points, excluded: Selection = frozenset()) -> Draft:
    """Split every figure that `stroke` crosses into one figure per side.

    A stroke separates words from a device through their gap, or cuts both where they touch. A loop
    splits off and selects what it encloses. Figures with shapes in `excluded` stay whole.
    """
    length = shapely.length(to_line_geometry(stroke))
    is_loop = (
        len(stroke) > 3 and np.linalg.norm(stroke[-1] - stroke[0]) < MAX_LOOP_GAP_RATIO * length
    )
    cut_line = to_line_geometry(
        close_ring(stroke) if is_loop else _extend_stroke(stroke, STROKE_EXTENSION_RATIO * length)
    )
    all_points = np.concatenate([stroke, *(shape.points for shape in draft.decomposition.shapes)])
    extent = np.ptp(all_points, axis=0).max()
    page = shapely.box(*(all_points.min(axis=0) - extent), *(all_points.max(axis=0) + extent))
    if is_loop:
        inside = to_area_geometry(close_ring(stroke))
        sides = [inside, shapely.difference(page, inside)]
    else:
        extended_line = to_line_geometry(_extend_stroke(stroke, 5 * extent))
        sides = list(polygonize(shapely.union(page.exterior, extended_line)))

    splits: dict[Figure, dict[int, Figure]] = {}
    affected_indices: set[int] = set()
    for figure, span in iter_figure_spans(draft.decomposition):
        hull = to_hull_geometry(figure.points)
        if excluded.isdisjoint(span) and shapely.intersects(cut_line, hull):
            halves = _split_figure(figure, cut_line, sides)
            if len(halves) > 1:
                splits[figure] = halves
                affected_indices.update(span)
    if not splits:
        raise UserError("The stroke divides no figure. Draw it right across one, or round a part.")
    split = draft.with_selection(frozenset(affected_indices)).map_selected_figures(
        lambda original: list(splits[original].values())
    )
    if not is_loop:
        return split.with_selection(frozenset())
    enclosed_figures = [halves[0] for halves in splits.values()]
    return split.with_selection(
        frozenset(
            i
            for part, span in iter_figure_spans(split.decomposition)
            if part in enclosed_figures
            for i in span
        )
    )


def _split_figure(
    figure: Figure, cut_line: BaseGeometry, sides: Sequence[BaseGeometry]
) -> dict[int, Figure]:
    """Return the part of `figure` on each of `sides`, keyed by index, omitting empty parts."""
    shapes: dict[int, list[Shape]] = defaultdict(list)
    for shape in figure.shapes:
        paths: dict[int, list[Points]] = defaultdict(list)
        for curve in shape.curves:
            for side, pieces in _split_path(curve, cut_line, sides).items():
                paths[side] += pieces
        for side, pieces in paths.items():
            shapes[side] += (
                [shape]
                if len(paths) == 1
                else map(create_shape_from_paths, _group_nested_paths(pieces))
            )
    return {
        side: create_figure(side_shapes, figure.role)
        for side, side_shapes in sorted(shapes.items())
    }


def _split_path(
    path: Points, cut_line: BaseGeometry, sides: Sequence[BaseGeometry]
) -> dict[int, list[Points]]:
    """Return the pieces of `path` per side. A path that `cut_line` does not cross is not split."""
    line, area = to_line_geometry(path), to_area_geometry(path)
    if shapely.contains(area, cut_line):  # An enclosing frame; a loop's exterior is last.
        return {len(sides) - 1: [path]}
    pieces = shapely.intersection(line if area.is_empty else area, sides)
    sizes = shapely.length(pieces) if area.is_empty else shapely.area(pieces)
    if (
        not shapely.intersects(cut_line, line)
        or sizes.max() >= (1 - MIN_CUT_FRACTION) * sizes.sum()
    ):
        return {int(sizes.argmax()): [path]}
    return {side: extract_paths(piece) for side, piece in enumerate(pieces) if sizes[side]}


def _extend_stroke(stroke: Points, length: float) -> Points:
    """Extend `stroke` by `length` at both ends, along the direction from its start to its end."""
    direction = stroke[-1] - stroke[0]
    step = direction * length / (np.linalg.norm(direction) or 1)
    return np.vstack([stroke[0] - step, stroke, stroke[-1] + step])


def _split_disjoint_paths(shape: Shape) -> list[Shape]:
    groups = _group_nested_paths(list(shape.curves))
    return [shape] if len(groups) == 1 else [create_shape_from_paths(paths) for paths in groups]


def _group_nested_paths(paths: list[Points]) -> list[list[Points]]:
    """Group each outermost path with the `paths` inside it."""
    groups: list[list[Points]] = []
    areas: list[BaseGeometry] = []
    for path in sort_outermost_first(paths):
        container_indices = np.flatnonzero(shapely.intersects(areas, _find_interior_point(path)))
        if len(container_indices):
            groups[container_indices[0]].append(path)
        else:
            groups.append([path])
            areas.append(to_area_geometry(path))
    return groups


def _find_interior_point(path: Points) -> BaseGeometry:
    area = to_area_geometry(path)
    return shapely.point_on_surface(to_line_geometry(path) if area.is_empty else area)
