"""Egenhofer's eight relations between two shapes, with a tolerance for rasterisation error."""

# Keeps shapely out of GUI startup.
__lazy_modules__ = ["shapely"]

from collections.abc import Sequence
from enum import StrEnum
from functools import cached_property

import numpy as np
import shapely

from tmviewer.decomposition.model import Shape
from tmviewer.imaging.curves import compute_diameter, is_closed

# Gaps and overlaps within this fraction of the shapes' joint extent count as contact: about three
# working pixels, the error of tracing and fitting.
CONTACT_TOLERANCE_RATIO = 0.01


class Topology(StrEnum):
    """The relation of the first shape to the second."""

    DISJOINT = "disjoint"
    MEET = "meet"
    OVERLAP = "overlap"
    EQUAL = "equal"
    CONTAINS = "contains"
    INSIDE = "inside"
    COVERS = "covers"
    COVERED_BY = "covered-by"


def compute_topologies(shapes: Sequence[Shape], pairs: Sequence[tuple[int, int]]) -> list[Topology]:
    """Return the relation of the first shape to the second for each of the index `pairs`."""
    if not pairs:
        return []
    tolerance = CONTACT_TOLERANCE_RATIO * compute_diameter(
        np.concatenate([shape.points for shape in shapes])
    )
    regions = [_Region(shape, tolerance) for shape in shapes]
    return [regions[first].compute_relation(regions[second]) for first, second in pairs]


class _Region:
    """The area inside a shape's outermost curve, or its lines if that curve is open."""

    def __init__(self, shape: Shape, tolerance: float) -> None:
        self._shape, self._tolerance = shape, tolerance

    @cached_property
    def _geometry(self) -> shapely.Geometry:
        outline = self._shape.curves[0]
        if is_closed(outline):
            area = shapely.Polygon(outline)
            return area if area.is_valid else shapely.make_valid(area, method="structure")
        lines = [curve for curve in self._shape.curves if len(curve) > 1]
        return shapely.MultiLineString(lines) if lines else shapely.Point(outline[0])

    @cached_property
    def _eroded(self) -> shapely.Geometry:
        """The geometry eroded by the tolerance, or the full geometry if erosion leaves nothing."""
        eroded = shapely.buffer(self._geometry, -self._tolerance, join_style="bevel")
        return self._geometry if eroded.is_empty else eroded

    def compute_relation(self, other: _Region) -> Topology:
        if not shapely.dwithin(self._geometry, other._geometry, self._tolerance):
            return Topology.DISJOINT
        covers_other = shapely.covers(self._geometry, other._eroded)
        is_covered = shapely.covers(other._geometry, self._eroded)
        if covers_other and is_covered:
            return Topology.EQUAL
        if covers_other:
            is_strict = shapely.covers(self._eroded, other._geometry)
            return Topology.CONTAINS if is_strict else Topology.COVERS
        if is_covered:
            is_strict = shapely.covers(other._eroded, self._geometry)
            return Topology.INSIDE if is_strict else Topology.COVERED_BY
        return (
            Topology.OVERLAP if shapely.intersects(self._eroded, other._eroded) else Topology.MEET
        )
