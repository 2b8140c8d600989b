"""Convert regions to shapes, with alternative interpretations where they are ambiguous."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import numpy as np

from tmviewer.decomposition.fitting.primitives import recognise_primitive
from tmviewer.decomposition.fitting.regularity import compute_complexity
from tmviewer.decomposition.model import Kind, Shape
from tmviewer.decomposition.segmentation.component import MAX_LINE_WIDTH_RATIO, InkComponent
from tmviewer.decomposition.segmentation.overlap_resolution import resolve_overlaps
from tmviewer.imaging.curves import (
    compute_diameter,
    compute_enclosed_area,
    find_rings,
    simplify_ring,
)
from tmviewer.imaging.ink import Ink, Region
from tmviewer.imaging.patches import MIN_PALETTE_DISTANCE
from tmviewer.runtime.arrays import Points

# Douglas-Peucker tolerance: added to the boundary noise for shapes, absolute for letters.
PATH_TOLERANCE_PX = 0.8
TEXT_PATH_TOLERANCE_PX = 1.8
# A stroke up to this ratio to its size is a single outline, even around another colour.
MAX_OUTLINE_WIDTH_RATIO = 0.07


@dataclass(frozen=True, eq=False)
class ScoredShape:
    """A shape in working pixels, with the logit that it is text."""

    shape: Shape
    text_logit: float


@dataclass(frozen=True, eq=False)
class InterpretationSet:
    """The alternative interpretations of one part of a mark."""

    interpretations: tuple[tuple[ScoredShape, ...], ...]

    @cached_property
    def ranked(self) -> list[tuple[float, tuple[ScoredShape, ...]]]:
        """Each interpretation with its complexity relative to the simplest, in ascending order."""
        if len(self.interpretations) == 1:
            return [(0.0, self.interpretations[0])]
        costs = [
            compute_complexity([part.shape for part in interpretation])
            for interpretation in self.interpretations
        ]
        return [
            (costs[i] - min(costs), self.interpretations[i])
            for i in np.argsort(costs, kind="stable")
        ]


def extract_shapes(ink: Ink, text_logits: dict[int, float]) -> list[InterpretationSet]:
    """Extract shapes from all of `ink`. `text_logits` is keyed by region label."""
    return _ShapeExtractor(ink, text_logits).extract_children(0)


def trace_polylines(rings: Sequence[Points], tolerance: float) -> Shape:
    """Simplify `rings` (outline and holes) to polylines; small rings use a lower tolerance."""
    paths = (simplify_ring(ring, min(tolerance, len(ring) / 24)) for ring in rings)
    return Shape(Kind.POLYLINES, tuple(paths))


class _ShapeExtractor:
    def __init__(self, ink: Ink, text_logits: dict[int, float]) -> None:
        self.ink, self.text_logits = ink, text_logits
        self.search_counter = count()
        self.children: dict[int, list[Region]] = defaultdict(list)
        for region in ink.regions.values():
            self.children[region.parent].append(region)
        self.outline_holes: dict[int, tuple[Region, ...]] = {}
        for region in reversed(ink.regions.values()):
            self._move_outline_children(region)

    def _move_outline_children(self, line: Region) -> None:
        """Move children that touch the closed `line` to its parent, as it may occlude them."""
        children = self.children[line.label]
        if not children or self.text_logits[line.label] > 0:
            return
        contact_lengths = {
            child: int(np.count_nonzero(child.adjacent_labels == line.label)) for child in children
        }
        touching = [
            child for child in children if 0 < contact_lengths[child] < len(child.adjacent_labels)
        ]
        if not any(map(self.ink.is_hole, touching)):
            return
        stroke_width = 2 * line.area / (len(line.outline) + sum(contact_lengths.values()))
        if (
            stroke_width < 0.7 * MAX_LINE_WIDTH_RATIO * compute_diameter(line.outline)
            and line.area < compute_enclosed_area(line.outline) / 2
        ):
            _, *holes = find_rings(np.asarray(self.ink.labels == line.label, np.uint8), 4)[0]
            self.outline_holes[line.label] = tuple(
                replace(touching[0], outline=hole, adjacent_labels=np.zeros(len(hole), int))
                for hole in holes
            )
            self.children[line.parent] += children
            self.children[line.label] = []

    def extract_children(
        self, parent_label: int, holes: Sequence[Region] = ()
    ) -> list[InterpretationSet]:
        """Extract the children of `parent_label`; of those in `holes`, only the contents."""
        colour = (
            self.ink.regions[parent_label].colour if parent_label else self.ink.picture.background
        )
        interpretation_sets, components = [], []
        for region in self.children[parent_label]:
            children = self.children[region.label]
            # Adjacent regions may enclose a gap that has the parent's colour.
            is_gap = (
                math.dist(region.colour, colour) < MIN_PALETTE_DISTANCE
                and parent_label not in region.adjacent_labels
            )
            if is_gap or region in holes:
                interpretation_sets += self.extract_children(region.label)
            elif self.text_logits[region.label] > 0:
                shape = trace_polylines(
                    [member.outline for member in (region, *children)], TEXT_PATH_TOLERANCE_PX
                )
                interpretation_sets += [
                    self._create_interpretation_set(region, [shape]),
                    *self.extract_children(region.label, children),
                ]
            else:
                components.append(self._build_component(region))
        components.sort(key=lambda component: -component.region.area)
        for resolution in resolve_overlaps(self.ink, components, self.search_counter):
            unsplit_shapes = [
                self._to_single_shape(component) for component in resolution.components
            ]
            shapes = [*resolution.primitives, *map(self._fit_remainder, resolution.remainders)]
            interpretations = [shapes] if resolution.is_certain else [shapes, unsplit_shapes]
            interpretation_sets.append(
                self._create_interpretation_set(resolution.components[0].region, *interpretations)
            )
            for component in resolution.components:
                interpretation_sets += self.extract_children(
                    component.region.label, component.holes
                )
            resolved_regions = [component.region for component in resolution.components]
            components = [
                component for component in components if component.region not in resolved_regions
            ]
        for component in components:
            interpretation_sets += self._extract_component(component)
        return interpretation_sets

    def _build_component(self, region: Region) -> InkComponent:
        """Return `region` with its holes, excluding reversed-out text."""
        if region.label in self.outline_holes:
            return InkComponent(region, self.outline_holes[region.label], self.ink.noise)
        children = self.children[region.label]
        holes = tuple(r for r in children if self.ink.is_hole(r) and self.text_logits[r.label] <= 0)
        if len(children) == 1 and not holes:
            outlined = InkComponent(region, tuple(children), self.ink.noise)
            thin = outlined.stroke_width < MAX_OUTLINE_WIDTH_RATIO * outlined.size
            if (thin or self.ink.is_hole(children[0])) and outlined.is_closed_line:
                return outlined
        return InkComponent(region, holes, self.ink.noise)

    def _extract_component(self, component: InkComponent) -> list[InterpretationSet]:
        region, holes = component.region, component.holes
        interpretations = [[self._to_single_shape(component)]]
        if component.is_closed_line:
            outer = (
                component.primitive.shape
                if component.primitive
                else self._to_single_shape(replace(component, holes=()))
            )
            interpretations = [[outer]]
            if component.stroke_width > MAX_OUTLINE_WIDTH_RATIO * component.size:
                interpretations.append(
                    [outer, self._to_single_shape(InkComponent(holes[0], (), component.noise))]
                )
        elif component.primitive and component.is_carrier:
            interpretations, holes = [[component.primitive.shape]], ()
        return [
            self._create_interpretation_set(region, *interpretations),
            *self.extract_children(region.label, holes),
        ]

    def _to_single_shape(self, component: InkComponent) -> Shape:
        """Return `component` as one shape."""
        if not component.holes and component.primitive:
            return component.primitive.shape
        return trace_polylines(
            [region.outline for region in (component.region, *component.holes)], self._tolerance
        )

    def _fit_remainder(self, rings: list[Points]) -> Shape:
        primitive = recognise_primitive(rings[0], self.ink.noise) if len(rings) == 1 else None
        return primitive.shape if primitive else trace_polylines(rings, self._tolerance)

    @property
    def _tolerance(self) -> float:
        return PATH_TOLERANCE_PX + self.ink.noise

    def _create_interpretation_set(
        self, region: Region, *interpretations: list[Shape]
    ) -> InterpretationSet:
        text_logit = self.text_logits[region.label]
        return InterpretationSet(
            tuple(
                tuple(ScoredShape(shape, text_logit) for shape in shapes)
                for shapes in interpretations
            )
        )
