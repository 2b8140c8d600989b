"""The area of one line of text, straight or along a circular arc, and its rectification."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from tmviewer.imaging.picture import Picture
from tmviewer.runtime.arrays import BoolArray, FloatArray, Pixels, Points

# A band is curved if it is this much thinner around a circle than around a straight line.
MAX_ARC_THICKNESS_RATIO = 0.62
MIN_ARC_ASPECT_RATIO = 3.0
# An upright band with this aspect ratio is a vertical line rather than one narrow letter.
MIN_VERTICAL_ASPECT_RATIO = 1.9
# Smaller slopes come from ascenders and descenders, not from a rotated baseline.
MIN_SLOPE_DEGREES = 4.0


@dataclass(frozen=True, eq=False)
class LineRegion:
    """A band around a centre line of constant curvature, in working pixels.

    Its local coordinates are (distance along the centre line from `centre`, distance below it).
    """

    centre: Points
    angle: float
    """The reading direction at `centre`, in radians clockwise from the x axis."""
    length: float
    height: float
    curvature: float = 0.0
    """The inverse of the radius; positive if the line bends clockwise, as at the top of a seal."""

    @property
    def is_vertical(self) -> bool:
        return not self.curvature and abs(math.sin(self.angle)) > 0.8

    @cached_property
    def corners(self) -> Points:
        """The top left, top right, bottom right and bottom left corners of its bounding box."""
        points, axes = self.outline, self._axes
        local = (points - self.centre) @ axes.T
        (left, top), (right, bottom) = local.min(axis=0), local.max(axis=0)
        box = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
        return np.asarray(box @ axes + self.centre)

    @cached_property
    def outline(self) -> Points:
        along = np.linspace(-0.5, 0.5, 17 if self.curvature else 2) * self.length
        top, bottom = self.to_picture(along, np.array([[-0.5], [0.5]]) * self.height)
        return np.concatenate([top, bottom[::-1]])

    @cached_property
    def _axes(self) -> FloatArray:
        cosine, sine = math.cos(self.angle), math.sin(self.angle)
        return np.array([[cosine, sine], [-sine, cosine]])

    def to_picture(self, along: FloatArray, below: FloatArray) -> Points:
        """Convert local coordinates, which are broadcast together, to an array of (..., 2)."""
        if self.curvature:
            radius, turn = 1 / self.curvature - below, along * self.curvature
            along, below = radius * np.sin(turn), 1 / self.curvature - radius * np.cos(turn)
        local = np.stack(np.broadcast_arrays(along, below), axis=-1)
        return np.asarray(local @ self._axes + self.centre)

    def to_local(self, points: Points) -> Points:
        """Convert `points` of the picture, (n, 2), to local coordinates."""
        local = (points - self.centre) @ self._axes.T
        if not self.curvature:
            return np.asarray(local)
        x, y = local[:, 0] * self.curvature, 1 - local[:, 1] * self.curvature
        return np.asarray(np.column_stack([np.arctan2(x, y), 1 - np.hypot(x, y)]) / self.curvature)

    def contains_points(self, points: Points) -> BoolArray:
        is_within = abs(self.to_local(points)) <= (self.length / 2, self.height / 2)
        return np.asarray(is_within.all(axis=1))

    def compute_coverage(self, others: Sequence[LineRegion]) -> float:
        """Return the fraction of this region that lies in any of `others`."""
        along, below = np.linspace(-0.45, 0.45, 10), np.linspace(-0.375, 0.375, 4)[:, None]
        samples = self.to_picture(along * self.length, below * self.height).reshape(-1, 2)
        return float(find_covered_points(samples, others).mean())

    def is_same_text(self, other: LineRegion) -> bool:
        """Return whether the regions have similar heights, and one lies mostly in the other."""
        coverage = max(self.compute_coverage([other]), other.compute_coverage([self]))
        return coverage > 0.6 and 0.5 < self.height / other.height < 2

    def add_margins(self, end_margin: float, side_margin: float) -> LineRegion:
        """Return the region grown at both ends and both sides, by fractions of its height."""
        return replace(
            self,
            length=self.length + 2 * end_margin * self.height,
            height=self.height * (1 + 2 * side_margin),
        )

    def reverse_direction(self) -> LineRegion:
        return replace(self, angle=self.angle + math.pi, curvature=-self.curvature)

    def rectify_pixels(self, picture: Picture) -> Pixels:
        """Return the band of `picture` as a horizontal strip, at the picture's resolution."""
        along, below = (
            np.arange(count) - (count - 1) / 2
            for count in (max(2, round(self.length)), max(2, round(self.height)))
        )
        x, y = np.moveaxis(self.to_picture(along, below[:, None]), 2, 0).astype(np.float32, "C")
        strip = cv2.remap(
            picture.pixels,
            x,
            y,
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_CONSTANT,
            borderValue=picture.background,
        )
        return np.asarray(strip, np.uint8)


def find_covered_points(points: Points, regions: Sequence[LineRegion]) -> BoolArray:
    """Return which of `points` lie in any of `regions`."""
    masks = [region.contains_points(points) for region in regions]
    return np.asarray(np.any([np.zeros(len(points), bool), *masks], axis=0))


def fit_line_region(points: Points) -> LineRegion:
    """Return the thinnest band around `points`: an arc if that is much thinner than a rectangle."""
    straight = fit_straight_region(points)
    arc = _fit_arc_region(points)
    is_curved = (
        arc.height < MAX_ARC_THICKNESS_RATIO * straight.height
        and arc.length > MIN_ARC_ASPECT_RATIO * arc.height
        and arc.height * abs(arc.curvature) < 1
    )
    return arc if is_curved else straight


def fit_straight_region(points: Points) -> LineRegion:
    """Return the rectangle around `points`, read from left to right or from top to bottom."""
    degrees = (cv2.minAreaRect(points.astype(np.float32))[2] + 45) % 90 - 45
    region = _fit_rectangle(points, math.radians(degrees) * (abs(degrees) > MIN_SLOPE_DEGREES))
    if region.height > MIN_VERTICAL_ASPECT_RATIO * region.length:
        return _fit_rectangle(points, region.angle + math.pi / 2)
    upright = _fit_rectangle(points, 0.0)
    is_rotated = region.length * region.height < 0.85 * upright.length * upright.height
    return region if is_rotated else upright


def _fit_rectangle(points: Points, angle: float) -> LineRegion:
    axes = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    local = points @ axes.T
    low, high = local.min(axis=0), local.max(axis=0)
    length, height = high - low + 1
    return LineRegion((low + high) / 2 @ axes, angle, float(length), float(height))


def _fit_arc_region(points: Points) -> LineRegion:
    """Return the annular sector around `points`, about the centre of Kåsa's circle fit."""
    design = np.column_stack([2 * points, np.ones(len(points))])
    origin = np.linalg.lstsq(design, (points**2).sum(axis=1))[0][:2]
    x, y = (points - origin).T
    inner, outer = np.percentile(np.hypot(x, y), [1, 99])
    radius = (inner + outer) / 2 + 1e-6
    angles = np.sort(np.arctan2(y, x))
    gaps = np.diff(angles, append=angles[0] + math.tau)
    span = math.tau - gaps.max()
    middle = angles[gaps.argmax()] - span / 2
    centre = origin + radius * np.array([math.cos(middle), math.sin(middle)])
    arc = LineRegion(centre, middle + math.pi / 2, span * radius, outer - inner + 1, 1 / radius)
    # Text along the bottom of a seal runs anticlockwise.
    return arc.reverse_direction() if math.sin(middle) > 0 else arc
