"""Recover complete primitives from overlapping, merged, occluded or dashed ink."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import cv2
import numpy as np

from tmviewer.decomposition.fitting.regularity import is_simple_primitive
from tmviewer.decomposition.model import Kind, Shape
from tmviewer.decomposition.segmentation import neck_splitting
from tmviewer.decomposition.segmentation.component import InkComponent
from tmviewer.decomposition.segmentation.edge_points import EdgePoints, sample_edges
from tmviewer.decomposition.segmentation.outline_search import find_outline_candidates
from tmviewer.decomposition.segmentation.primitive_candidates import (
    PrimitiveCandidate,
    compute_explained_mask,
    fit_filled_candidate,
)
from tmviewer.imaging.curves import (
    compute_diameter,
    compute_nearest_distances,
    dilate_mask,
    find_rings,
    has_diameter,
    resample_ring,
    sample_points,
)
from tmviewer.imaging.ink import Ink
from tmviewer.imaging.patches import MIN_PALETTE_DISTANCE
from tmviewer.runtime.arrays import BoolArray, Points

# Primitives replace a component if they explain this fraction of its edge points.
MIN_EXPLAINED_FRACTION = 0.88
# Limits on searches per mark and edge points per search.
MAX_SEARCHES = 16
MAX_EDGE_POINTS = 8000
# Smaller components are not split.
MIN_COMPONENT_SIZE_PX = 40.0
# Maximum width of a dash, relative to its size and absolute.
MAX_DASH_WIDTH_RATIO = 0.33
MAX_DASH_WIDTH_PX = 18.0
# A frame is separated from a touching drawing if it has this ratio to their combined size.
MIN_FRAME_SIZE_RATIO = 0.75


@dataclass(frozen=True, eq=False)
class OverlapResolution:
    """An alternative interpretation of `components`: primitives and the remaining ink."""

    components: tuple[InkComponent, ...]
    primitives: tuple[Shape, ...]
    remainders: tuple[list[Points], ...] = ()
    """For each remaining fragment, its outline and its holes."""
    is_certain: bool = False
    """Whether the unsplit components are excluded as an interpretation."""


_Search = Callable[[EdgePoints, Sequence[InkComponent]], OverlapResolution | None]


def resolve_overlaps(
    ink: Ink, components: Sequence[InkComponent], search_counter: Iterator[int]
) -> list[OverlapResolution]:
    """Resolve sibling `components` into primitives. `search_counter` counts searches per mark."""
    if not components:
        return []
    results: list[OverlapResolution] = []
    resolved_labels: set[int] = set()
    for search, group in _iter_searches(components):
        group = [component for component in group if component.region.label not in resolved_labels]
        outlines = [component.region.outline for component in group]
        if not group or not has_diameter(np.concatenate(outlines), MIN_COMPONENT_SIZE_PX):
            continue
        if next(search_counter) >= MAX_SEARCHES:
            break
        edges = sample_edges(ink, group, components)
        if len(edges.points) <= MAX_EDGE_POINTS and (resolution := search(edges, group)):
            results.append(resolution)
            resolved_labels.update(component.region.label for component in resolution.components)
    if outlines := [resample_ring(shape.points, 400) for r in results for shape in r.primitives]:
        remaining = [
            component for component in components if component.region.label not in resolved_labels
        ]
        overlaps = tuple(component for component in remaining if _is_overlap(component, outlines))
        results[-1] = replace(results[-1], components=results[-1].components + overlaps)
    return results


def _iter_searches(
    components: Sequence[InkComponent],
) -> Iterator[tuple[_Search, list[InkComponent]]]:
    """Yield (search function, components). A closed line without junctions needs no search."""
    ambiguous = [component for component in components if not component.is_closed_line]
    thin = [
        component
        for component in ambiguous
        if not component.holes and component.stroke_width < MAX_DASH_WIDTH_PX
    ]
    strokes = [
        component
        for component in thin
        if component.stroke_width < MAX_DASH_WIDTH_RATIO * component.size
        or component.has_adjacent_ink
    ]
    for component in ambiguous:
        if component.holes and component.is_line and not component.is_carrier:
            fragments = [
                other
                for other in strokes
                if other.has_adjacent_ink and _has_same_colour(component, other)
            ]
            yield _resolve_outlines, [component, *fragments]
        if not component.primitive and (
            len(component.holes) != 1
            or not component.is_line
            or component.stroke_width > MAX_DASH_WIDTH_PX
        ):
            yield _resolve_merged_shapes, [component]
    for group in _group_by_colour(strokes):
        if len(group) > 2 or not all(component.primitive for component in group):
            yield _resolve_outlines, group
            yield _resolve_gapped_strokes, group
    # Holes in a filled shape are extracted separately.
    partial = [
        replace(component, holes=())
        for component in ambiguous
        if component.has_adjacent_ink
        and (not component.primitive or component.primitive.kind is Kind.CONVEX_POLYGON)
    ]
    for group in _group_by_colour(partial):
        yield _resolve_occluded_shape, group
        yield from ((_resolve_occluded_shape, [component]) for component in group if len(group) > 1)


def _has_same_colour(first: InkComponent, second: InkComponent) -> bool:
    return math.dist(first.region.colour, second.region.colour) < 1.5 * MIN_PALETTE_DISTANCE


def _group_by_colour(components: Sequence[InkComponent]) -> list[list[InkComponent]]:
    groups: list[list[InkComponent]] = []
    for component in components:
        for group in groups:
            if _has_same_colour(component, group[0]):
                group.append(component)
                break
        else:
            groups.append([component])
    return groups


def _resolve_outlines(
    edges: EdgePoints, components: Sequence[InkComponent]
) -> OverlapResolution | None:
    """Find the outlines formed by strokes of one colour."""
    first = components[0]
    candidates = find_outline_candidates(
        edges, search=len(components) > 3 or bool(first.holes) or first.has_adjacent_ink
    )
    while candidates:
        fully_explained = _find_explained_components(candidates, edges)[edges.component_indices]
        valid = [
            candidate
            for candidate in candidates
            if fully_explained[candidate.explained].mean() > 0.9
        ]
        if len(valid) == len(candidates):
            return _create_resolution(edges, components, candidates)
        if first.holes and len(components) == 1:
            return _extract_frame(edges.ink, first, candidates)
        candidates = valid
    return None


def _resolve_merged_shapes(
    edges: EdgePoints, components: Sequence[InkComponent]
) -> OverlapResolution | None:
    """Find the filled shapes that are merged into one component."""
    if runs := neck_splitting.find_convex_runs(edges):
        resolution = _create_resolution(
            edges, components, neck_splitting.find_disc_candidates(edges, runs)
        )
        if resolution := resolution or _create_resolution(
            edges, components, neck_splitting.find_lobe_candidates(edges, runs, components[0])
        ):
            return resolution
    fragments = (
        neck_splitting.split_at_point_contacts(edges.ink, components[0])
        if components[0].stroke_width > neck_splitting.MIN_LOBE_WIDTH_PX
        else []
    )
    return (
        OverlapResolution(tuple(components), (), tuple(fragments), is_certain=True)
        if fragments
        else None
    )


def _resolve_gapped_strokes(
    edges: EdgePoints, components: Sequence[InkComponent]
) -> OverlapResolution | None:
    """Find the closed curves that strokes form after their smallest gaps are bridged."""
    strokes = edges.ink.draw_regions(edges.region_classes == 2)
    joined: list[InkComponent] = []
    outlines = []
    radius = round(1.1 + 1.5 * edges.ink.noise)
    for outline, *holes in find_rings(dilate_mask(strokes, radius), MIN_COMPONENT_SIZE_PX):
        if len(holes) != 1:
            continue
        first_points = np.array([component.region.outline[0] for component in components])
        near = (
            compute_nearest_distances(first_points, np.vstack([outline, *holes])) < 2 + 2 * radius
        )
        members = list(compress(components, near))
        max_width = (
            1.4 * max((component.stroke_width for component in members), default=0)
            + 1
            + 2.5 * radius
        )
        if (
            members
            and compute_nearest_distances(sample_points(outline, 60), holes[0]).mean() < max_width
        ):
            joined += members
            outlines.append([outline])
    return OverlapResolution(tuple(joined), (), tuple(outlines)) if joined else None


def _resolve_occluded_shape(
    edges: EdgePoints, components: Sequence[InkComponent]
) -> OverlapResolution | None:
    """Find the filled primitive of which `components` are the unoccluded parts."""
    candidate = fit_filled_candidate(edges, np.flatnonzero(~edges.occluded))
    return (
        _create_resolution(edges, components, [candidate])
        if candidate and is_simple_primitive(candidate.primitive.shape)
        else None
    )


def _is_overlap(component: InkComponent, outlines: list[Points]) -> bool:
    """Return whether `component` is the intersection of translucent primitives with `outlines`."""
    if (component.region.adjacent_labels == component.region.parent).mean() > 0.1:
        return False
    points = sample_points(component.region.outline, 40)
    inliers = np.array([compute_nearest_distances(points, outline) < 3 for outline in outlines])
    return bool(inliers.any(axis=0).mean() > MIN_EXPLAINED_FRACTION)


def _find_explained_components(
    candidates: list[PrimitiveCandidate], edges: EdgePoints
) -> BoolArray:
    explained = np.bincount(edges.component_indices, compute_explained_mask(candidates, edges))
    return explained >= MIN_EXPLAINED_FRACTION * np.bincount(edges.component_indices)


def _create_resolution(
    edges: EdgePoints, components: Sequence[InkComponent], candidates: list[PrimitiveCandidate]
) -> OverlapResolution | None:
    fully_explained = tuple(compress(components, _find_explained_components(candidates, edges)))
    return (
        OverlapResolution(
            fully_explained, tuple(candidate.primitive.shape for candidate in candidates)
        )
        if fully_explained
        else None
    )


def _extract_frame(
    ink: Ink, component: InkComponent, candidates: list[PrimitiveCandidate]
) -> OverlapResolution | None:
    """Separate the large outlines among `candidates` from the remaining ink of `component`."""
    frames = [
        candidate
        for candidate in candidates
        if compute_diameter(candidate.primitive.outline) > MIN_FRAME_SIZE_RATIO * component.size
        and is_simple_primitive(candidate.primitive.shape)
        and not candidate.has_gaps
    ]
    if not frames:
        return None
    remaining = np.asarray(ink.labels == component.region.label, np.uint8)
    margin = 1 + 2 * ink.noise
    for frame in frames:
        band = (
            frame.primitive.sample_outline(192, offset)
            for offset in (margin, -frame.stroke_width - margin)
        )
        cv2.fillPoly(remaining, [np.round(edge * 16).astype(np.int32) for edge in band], 0, shift=4)
    fragments = find_rings(remaining, 1.5 * component.stroke_width**2)
    return OverlapResolution(
        (component,), tuple(frame.primitive.shape for frame in frames), tuple(fragments)
    )
