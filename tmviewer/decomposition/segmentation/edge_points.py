"""Boundary points sampled from a set of components of one colour."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tmviewer.decomposition.segmentation.component import InkComponent
from tmviewer.imaging.curves import (
    compute_norms,
    compute_outward_normals,
    compute_ring_tangents,
    get_pixels,
)
from tmviewer.imaging.ink import Ink
from tmviewer.runtime.arrays import BoolArray, FloatArray, IntArray, Points


@dataclass(frozen=True, eq=False)
class EdgePoints:
    """Points about two pixels apart on outlines and holes; each ring has the ink on its right."""

    ink: Ink
    points: Points
    normals: Points
    """Pointing away from the ink."""
    spans: FloatArray
    """The edge length that each point represents."""
    component_indices: IntArray
    """The index of each point's component."""
    occluded: BoolArray
    """Where ink of another colour adjoins the edge and may occlude the component."""
    starts: IntArray
    """Ring r is points[starts[r]:starts[r + 1]]."""
    region_classes: IntArray
    """Per region label: 2 for one of the components, 1 for a possible occluder, otherwise 0."""

    def get_region_classes(self, points: Points) -> IntArray:
        return self.region_classes.take(get_pixels(self.ink.labels, points))


def sample_edges(
    ink: Ink, components: Sequence[InkComponent], siblings: Sequence[InkComponent]
) -> EdgePoints:
    """Sample the edges of `components`, treating `siblings` as possible occluders."""
    region_classes = np.zeros(len(ink.regions) + 1, int)
    region_classes[[component.region.label for component in siblings]] = 1
    region_classes[[component.region.label for component in components]] = 2
    rings, adjacent_labels, component_indices = [], [], []
    for index, component in enumerate(components):
        rings += [component.region.outline[::2], *(hole.outline[::-2] for hole in component.holes)]
        adjacent_labels += [
            component.region.adjacent_labels[::2],
            *(0 * hole.adjacent_labels[::2] for hole in component.holes),
        ]
        component_indices += [index] * (1 + len(component.holes))
    tangents = compute_ring_tangents(rings, 2)
    counts = [len(ring) for ring in rings]
    return EdgePoints(
        ink,
        np.concatenate(rings),
        compute_outward_normals(tangents),
        compute_norms(tangents) / 4,
        np.array(component_indices).repeat(counts),
        region_classes.take(np.concatenate(adjacent_labels)) == 1,
        np.array([0, *counts]).cumsum(),
        region_classes,
    )
