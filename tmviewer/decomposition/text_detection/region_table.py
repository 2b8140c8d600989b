"""The properties of a mark's regions that the rules for text need, as arrays in label order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tmviewer.imaging.curves import (
    compute_bounding_boxes,
    compute_nearest_distances,
    compute_norms,
    compute_solidity,
    sample_points,
)
from tmviewer.imaging.ink import Ink
from tmviewer.imaging.patches import MIN_PALETTE_DISTANCE
from tmviewer.runtime.arrays import BoolArray, FloatArray, IntArray, Points

OUTLINE_SAMPLE_COUNT = 96
# A device with a lower solidity is a drawing rather than a frame or a carrier of text.
MAX_DRAWING_SOLIDITY = 0.95


@dataclass(frozen=True, eq=False)
class RegionTable:
    outlines: list[Points]
    """Each region's outline, subsampled."""
    parents: IntArray
    """Row indices; -1 for the background."""
    colours: FloatArray
    areas: FloatArray
    perimeters: FloatArray
    """The length of each outer boundary, in pixel borders."""
    is_gap: BoolArray
    """Whether it has its parent's colour, and is therefore never a shape."""
    is_hole: BoolArray
    """An island in a hole is not a hole."""
    contacts: FloatArray
    """(regions, regions): the fraction of the first one's outline that adjoins the second."""
    low: Points
    high: Points

    @cached_property
    def sizes(self) -> FloatArray:
        return np.asarray((self.high - self.low).max(axis=1) + 1)

    @cached_property
    def gaps(self) -> FloatArray:
        """(regions, regions): the distance between their bounding boxes."""
        low, high = self.low, self.high
        return compute_norms(np.maximum(0, np.maximum(low[:, None] - high, low - high[:, None])))

    @cached_property
    def stroke_widths(self) -> FloatArray:
        return np.asarray(2 * self.areas / (self.perimeters + self.sum_children(self.perimeters)))

    @cached_property
    def solidities(self) -> FloatArray:
        return np.array([*map(compute_solidity, self.outlines)])

    def sum_children(self, values: FloatArray | BoolArray) -> FloatArray:
        return np.asarray(np.bincount(self.parents + 1, values, len(values) + 1)[1:], float)

    def match_colour(self, indices: IntArray) -> BoolArray:
        """Return which regions have the colour of one of `indices`."""
        distances = np.linalg.norm(self.colours[:, None] - self.colours[indices], axis=2)
        return np.asarray((distances < MIN_PALETTE_DISTANCE).any(axis=1))

    def select_shapes(self, is_text: BoolArray) -> IntArray:
        """Return the indices of the regions that are not gaps, holes or the contents of letters."""
        in_letter = (self.parents >= 0) & is_text[self.parents]
        return np.flatnonzero(~(self.is_gap | in_letter | (self.is_hole & ~is_text)))

    def measure_drawing_gap(self, members: IntArray, devices: IntArray) -> float:
        """Return the gap between `members` and the nearest of `devices` that is not their frame.

        A gap that exceeds the size of `members` may be returned as infinity.
        """
        low, high = self.low[members].min(axis=0), self.high[members].max(axis=0)
        surrounds = ((self.low[devices] < low) & (self.high[devices] > high)).all(axis=1)
        if surrounds.any():
            devices = devices[~surrounds | (self.solidities[devices] < MAX_DRAWING_SOLIDITY)]
        devices = devices[self.gaps[np.ix_(members, devices)].min(axis=0) < (high - low).max() + 1]
        if not len(devices):
            return np.inf
        first, second = (np.concatenate([self.outlines[i] for i in s]) for s in (members, devices))
        return float(compute_nearest_distances(first, second).min())

    def reclassify(self, logits: FloatArray, flipped: BoolArray, new: FloatArray) -> FloatArray:
        """Return `logits` with the `new` ones where `flipped`, and in those regions' holes."""
        logits, flipped = np.where(flipped, new, logits), flipped.copy()
        for index, parent in enumerate(self.parents.tolist() if flipped.any() else ()):
            if parent >= 0 and flipped[parent] and (logits[parent] > 0 or self.is_hole[index]):
                logits[index], flipped[index] = logits[parent], True
        return logits


def create_region_table(ink: Ink) -> RegionTable:
    regions = ink.regions.values()
    outlines = [sample_points(region.outline, OUTLINE_SAMPLE_COUNT) for region in regions]
    parent_labels = np.array([region.parent for region in regions])
    colours = np.array([region.colour for region in regions])
    perimeters = np.array([len(region.outline) for region in regions], float)
    counts = np.array([np.bincount(r.adjacent_labels, minlength=len(regions) + 1) for r in regions])
    contrasts = colours - np.vstack([ink.picture.background, colours])[parent_labels]
    touches_parent = counts[np.arange(len(regions)), parent_labels] > 0
    is_hole = {0: False}
    for region in regions:
        is_hole[region.label] = not is_hole[region.parent] and ink.is_hole(region)
    return RegionTable(
        outlines,
        parent_labels - 1,
        colours,
        np.array([region.area for region in regions]),
        perimeters,
        ~touches_parent & (np.linalg.norm(contrasts, axis=1) < MIN_PALETTE_DISTANCE),
        np.array([is_hole[region.label] for region in regions]),
        counts[:, 1:] / perimeters[:, None],
        *compute_bounding_boxes([region.outline for region in regions]),
    )
