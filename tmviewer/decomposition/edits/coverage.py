"""Find the regions of a mark's ink that belong to no figure."""

from collections.abc import Sequence

import cv2
import numpy as np

from tmviewer.decomposition.model import Decomposition, Figure, Role
from tmviewer.imaging.curves import compute_convex_hull
from tmviewer.imaging.ink import Ink, Region
from tmviewer.runtime.arrays import Points

# A region belongs to a figure if this fraction of its outline is near the lines of devices, or
# of all figures. A primitive may bridge a gap in the ink, while a carrier borders on its words.
MIN_DEVICE_COVERAGE = 0.4
MIN_TOTAL_COVERAGE = 0.8
# In working pixels. Half of a stroke's width is added, because a shape may follow its centre line.
MAX_DISTANCE_PX = 3
MAX_HALF_STROKE_WIDTH_PX = 8
MIN_REGION_AREA_PX = 20


def find_unassigned_regions(ink: Ink, decomposition: Decomposition) -> list[list[Points]]:
    """Return the outline and the holes of each such region, in pixels of the original."""
    devices = [figure for figure in decomposition.figures if figure.role is not Role.WORDS]
    distance_maps = (
        (_compute_distance_map(ink, devices), MIN_DEVICE_COVERAGE),
        (_compute_distance_map(ink, decomposition.figures), MIN_TOTAL_COVERAGE),
    )

    def is_unassigned(region: Region) -> bool:
        # The hole of a ring is only the inner edge of its stroke.
        is_inner_edge = ink.is_hole(region) and region.area > ink.regions[region.parent].area / 2
        if region.area < MIN_REGION_AREA_PX or is_inner_edge:
            return False
        x, y = region.outline.astype(int).clip(0, np.array(ink.labels.shape[::-1]) - 1).T
        half_width = min(region.area / len(region.outline) / 2, MAX_HALF_STROKE_WIDTH_PX)
        return all(
            np.mean(distances[y, x] <= MAX_DISTANCE_PX + half_width) < min_coverage
            for distances, min_coverage in distance_maps
        )

    curves = dict(zip(ink.regions, ink.curves, strict=True))
    paths = {label: [curves[label]] for label, each in ink.regions.items() if is_unassigned(each)}
    for label, region in ink.regions.items():
        if region.parent in paths:
            paths[region.parent].append(curves[label])
    return [
        list(map(ink.picture.to_original, each))
        for label, each in paths.items()
        if not (ink.regions[label].parent in paths and ink.is_hole(ink.regions[label]))
    ]


def _compute_distance_map(ink: Ink, figures: Sequence[Figure]) -> np.ndarray:
    """Return the distance of each working pixel from the lines of `figures`."""
    mask = np.ones(ink.labels.shape, np.uint8)

    def to_pixels(points: Points) -> np.ndarray:
        return ink.picture.to_working(points).round().astype(np.int32)

    for figure in figures:
        for shape in figure.shapes:
            cv2.polylines(mask, list(map(to_pixels, shape.curves)), isClosed=False, color=0)
            # A word's letters may be stored without their counters, or as a box.
            if figure.role is Role.WORDS:
                cv2.fillConvexPoly(mask, to_pixels(compute_convex_hull(shape.points)), color=0)
    return cv2.distanceTransform(mask, cv2.DIST_L2, cv2.DIST_MASK_3)
