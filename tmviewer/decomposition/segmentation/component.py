"""A region with its holes, classified as a line, a carrier or a primitive."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tmviewer.decomposition.fitting.convex import ConvexPrimitive
from tmviewer.decomposition.fitting.primitives import recognise_primitive
from tmviewer.imaging.curves import (
    compute_diameter,
    compute_enclosed_area,
    compute_nearest_distances,
    compute_perimeter,
    sample_points,
)
from tmviewer.imaging.ink import Region
from tmviewer.runtime.arrays import FloatArray, Points

# Maximum ratio of stroke width to size for a line, and for a closed line of uniform width.
MAX_LINE_WIDTH_RATIO = 0.13
MAX_CLOSED_LINE_WIDTH_RATIO = 0.22
# Ink that covers this fraction of its outline's area is filled, however fine its holes.
MIN_FILL_FRACTION = 0.62
# A component is a line only if its border width is uniform along this fraction of its outline.
MIN_UNIFORM_BORDER_FRACTION = 0.6
# A component with several holes is a line only up to this ratio of border width to size.
MAX_BORDER_WIDTH_RATIO = 0.105


@dataclass(frozen=True, eq=False)
class InkComponent:
    region: Region
    holes: tuple[Region, ...]
    noise: float

    @cached_property
    def stroke_width(self) -> float:
        """The mean width of the ink, modelled as a stroke."""
        rings = (self.region, *self.holes)
        return 2 * self.region.area / sum(compute_perimeter(ring.outline) for ring in rings)

    @cached_property
    def size(self) -> float:
        return compute_diameter(self.region.outline)

    @cached_property
    def primitive(self) -> ConvexPrimitive | None:
        """The primitive that fits the outline, if any."""
        return recognise_primitive(self.region.outline, self.noise)

    @cached_property
    def has_adjacent_ink(self) -> bool:
        """Whether a significant fraction of the outline adjoins a region other than the parent."""
        labels = self.region.adjacent_labels
        return bool(np.count_nonzero(labels != self.region.parent) > 0.02 * len(labels))

    @property
    def is_line(self) -> bool:
        return self.stroke_width < MAX_LINE_WIDTH_RATIO * self.size

    @cached_property
    def is_closed_line(self) -> bool:
        """Whether it is a single closed stroke of uniform width."""
        if len(self.holes) != 1 or self.stroke_width > MAX_CLOSED_LINE_WIDTH_RATIO * self.size:
            return False
        inner_widths = compute_nearest_distances(
            sample_points(self._hole_points, 60), self.region.outline
        )
        widths = np.concatenate([self._border_widths, inner_widths])
        # The width is larger at sharp corners, but only locally.
        is_uniform = abs(widths - np.median(widths)) < 0.13 * self.stroke_width + 2.2 * self.noise
        return bool(
            is_uniform.mean() > 0.75
            and inner_widths.max() < 1.7 * self.stroke_width + 4 * self.noise
        )

    @cached_property
    def is_carrier(self) -> bool:
        """Whether it is a filled primitive whose holes are reversed-out shapes."""
        if self.primitive is None or self.is_closed_line:
            return False
        solid = self.region.area > MIN_FILL_FRACTION * compute_enclosed_area(self.region.outline)
        if solid or not self.holes or not self.is_line:
            return True
        lower_quartile = np.sort(self._border_widths)[len(self._border_widths) // 4]
        if len(self.holes) > 1 and lower_quartile > MAX_BORDER_WIDTH_RATIO * self.size:
            return True
        return bool(
            (
                abs(self._border_widths - lower_quartile) < 0.12 * lower_quartile + 2 * self.noise
            ).mean()
            < MIN_UNIFORM_BORDER_FRACTION
        )

    @cached_property
    def _hole_points(self) -> Points:
        return np.concatenate([hole.outline for hole in self.holes])

    @cached_property
    def _border_widths(self) -> FloatArray:
        """The distance to the nearest hole, sampled along the outline."""
        return compute_nearest_distances(
            sample_points(self.region.outline, 60), sample_points(self._hole_points, 600)
        )
