"""Compare two decompositions of one image, ignoring displacements of a few pixels."""

from dataclasses import dataclass

import numpy as np
import shapely

from tmviewer.decomposition.edits.geometry import to_line_geometry
from tmviewer.decomposition.model import Decomposition, EdgeEdit, Figure, Role
from tmviewer.imaging.curves import compute_diameter

# Outlines are equal within the larger of this distance and this fraction of the mark's diameter.
MIN_TOLERANCE_PX = 4.5
TOLERANCE_RATIO = 0.01


@dataclass(frozen=True)
class Differences:
    """The parts of a decomposition that have no counterpart in another."""

    figures: tuple[Figure, ...]
    edge_edits: tuple[EdgeEdit, ...]

    def __bool__(self) -> bool:
        return bool(self.figures or self.edge_edits)


def are_equivalent(
    first: Decomposition, second: Decomposition, tolerance: float | None = None
) -> bool:
    return first == second or (
        len(first.figures) == len(second.figures)
        and not find_differences(first, second, tolerance)
        and not find_differences(second, first, tolerance)
    )


def find_differences(
    decomposition: Decomposition, other: Decomposition, tolerance: float | None = None
) -> Differences:
    """Return what `decomposition` has and `other` lacks, in any order of figures.

    `tolerance` is in pixels of the original; by default it depends on the size of the mark.
    """
    if tolerance is None:
        points = [shape.points for shape in (*decomposition.shapes, *other.shapes)]
        diameter = compute_diameter(np.concatenate(points)) if points else 0
        tolerance = max(MIN_TOLERANCE_PX, TOLERANCE_RATIO * diameter)
    candidates, figures = list(other.figures), []
    for figure in decomposition.figures:
        match = next((each for each in candidates if _match_figures(figure, each, tolerance)), None)
        if match is None:
            figures.append(figure)
        else:
            candidates.remove(match)

    def has_counterpart(edit: EdgeEdit) -> bool:
        ends = np.array([decomposition.shapes[end].centre for end in edit.ends])
        return any(
            np.linalg.norm(ends - [other.shapes[end].centre for end in order], axis=1).max()
            <= tolerance
            for each in other.edge_edits
            if each.label is edit.label
            for order in (each.ends, each.ends[::-1])
        )

    edits = tuple(edit for edit in decomposition.edge_edits if not has_counterpart(edit))
    return Differences(tuple(figures), edits)


def _match_figures(first: Figure, second: Figure, tolerance: float) -> bool:
    if _get_structure(first) != _get_structure(second):
        return False
    if first == second:
        return True
    # The bounding boxes reject most pairs before the quadratic Hausdorff distance.
    bounds = [(each.points.min(axis=0), each.points.max(axis=0)) for each in (first, second)]
    if np.abs(np.subtract(bounds[0], bounds[1])).max() > tolerance:
        return False
    outline, other_outline = (
        shapely.GeometryCollection(
            [to_line_geometry(curve) for shape in each.shapes for curve in shape.curves]
        )
        for each in (first, second)
    )
    return bool(shapely.hausdorff_distance(outline, other_outline) <= tolerance)


def _get_structure(figure: Figure) -> tuple[object, ...]:
    if figure.role is Role.WORDS:
        return figure.role, figure.text
    kinds = sorted(shape.kind for shape in figure.shapes)
    return figure.role, figure.layers, figure.count, kinds
