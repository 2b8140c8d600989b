"""Split merged filled shapes of one colour at their necks."""

from itertools import pairwise

import cv2
import numpy as np

from tmviewer.decomposition.fitting.primitives import create_circle, fit_circle
from tmviewer.decomposition.fitting.regularity import match_copies
from tmviewer.decomposition.model import Kind
from tmviewer.decomposition.segmentation.component import InkComponent
from tmviewer.decomposition.segmentation.edge_points import EdgePoints
from tmviewer.decomposition.segmentation.primitive_candidates import (
    PrimitiveCandidate,
    compute_explained_mask,
    fit_filled_candidate,
)
from tmviewer.imaging.curves import (
    compute_norms,
    create_disc_kernel,
    dilate_mask,
    find_rings,
    sample_points,
    shift_ring,
)
from tmviewer.imaging.ink import Ink
from tmviewer.runtime.arrays import FloatArray, IntArray, Points

# Maximum width of a neck, relative to the smaller of its two lobes.
MAX_NECK_WIDTH_RATIO = 0.86
# Minimum lobe width, relative to the widest lobe and absolute.
MIN_LOBE_WIDTH_RATIO = 0.3
MIN_LOBE_WIDTH_PX = 14
MAX_LOBES = 30
# Little of the edge of a lobe surrounded by others is visible.
MIN_VISIBLE_LOBE_FRACTION = 0.1
# Where two shapes meet, the edge turns inwards by more than this angle.
MIN_NOTCH_RADIANS = 0.6
# An edge that turns inwards by more than this between two notches belongs to no convex shape.
MAX_CONCAVITY_RADIANS = 0.5
# A shorter contact between shapes is a point contact.
MAX_POINT_CONTACT_PX = 5
# The large parts keep this fraction of the area when their point contacts are eroded.
MIN_CORE_FRACTION = 0.6
# Edge points are assigned to lobes in chunks of this size.
POINTS_PER_CHUNK = 8
# The cell size of the distance transform.
_GRID_CELL_PX = 2
_PROFILE_STEPS = np.linspace(0, 1, 16)[:, None, None]


def _find_lobes(component: InkComponent) -> tuple[Points, FloatArray]:
    """Return the centres and radii of the largest inscribed discs that are separated by necks."""
    origin = component.region.outline.min(axis=0) - 2 * _GRID_CELL_PX
    rings = [component.region.outline, *(hole.outline for hole in component.holes)]
    cells = [np.round((ring - origin) / _GRID_CELL_PX * 16).astype(np.int32) for ring in rings]
    mask = np.zeros(cells[0].max(axis=0)[::-1] // 16 + 3, np.uint8)
    cv2.fillPoly(mask, cells, 1, shift=4)
    distances = cv2.distanceTransform(mask, cv2.DIST_L2, 5)
    min_radius = max(
        MIN_LOBE_WIDTH_PX / 2 / _GRID_CELL_PX, MIN_LOBE_WIDTH_RATIO * float(distances.max())
    )
    rows, columns = np.nonzero(
        (distances >= cv2.dilate(distances, np.ones((5, 5)))) & (distances > min_radius)
    )
    order = np.argsort(-distances[rows, columns], kind="stable")
    peaks, radii = np.column_stack([columns, rows])[order], distances[rows, columns][order]
    selected: list[int] = []
    remaining = np.arange(len(peaks))
    while len(remaining) and len(selected) <= MAX_LOBES:
        selected.append(remaining[0])
        offsets = peaks[remaining] - peaks[remaining[0]]
        profiles = np.rint(peaks[remaining[0]] + _PROFILE_STEPS * offsets).astype(int)
        neck_radii = distances[profiles[..., 1], profiles[..., 0]].min(axis=0)
        remaining = remaining[neck_radii < MAX_NECK_WIDTH_RATIO * radii[remaining]]
    return peaks[selected] * _GRID_CELL_PX + origin, np.asarray(
        radii[selected], float
    ) * _GRID_CELL_PX


def find_lobe_candidates(
    edges: EdgePoints, runs: list[IntArray], component: InkComponent
) -> list[PrimitiveCandidate]:
    """Return a primitive candidate per lobe; an empty list if any lobe is not a primitive."""
    centres, radii = _find_lobes(component)
    if not 2 <= len(centres) <= MAX_LOBES:
        return []
    offsets = edges.points[:, None] - centres
    distances = np.maximum(compute_norms(offsets), 1e-9)
    cosines = np.einsum("ijk,ik->ij", offsets, edges.normals) / distances
    # Assign an edge to the lobe whose radius matches its distance and whose centre is behind it.
    costs = distances / radii + abs(cosines * distances / radii - 1) + 2 * (cosines < 0.3)
    lobe_indices = np.full(len(edges.points), -1)
    points = np.concatenate(runs)
    chunk_starts = np.flatnonzero(
        np.concatenate([np.arange(len(run)) % POINTS_PER_CHUNK == 0 for run in runs])
    )
    nearest = np.add.reduceat(costs[points], chunk_starts).argmin(axis=1)
    lobe_indices[points] = np.repeat(nearest, np.diff(chunk_starts, append=len(points)))
    candidates = []
    for lobe, (centre, radius) in enumerate(zip(centres, radii, strict=True)):
        point_indices = np.flatnonzero(lobe_indices == lobe)
        candidate = fit_filled_candidate(edges, point_indices, MIN_VISIBLE_LOBE_FRACTION)
        if candidate is None and edges.spans[point_indices].sum() > 2 * radius:
            return []
        # A lobe with almost no edge is a bulge in a neck, unless it is as wide as the others.
        if candidate is None and len(centres) > 3 and radius > 0.75 * np.median(radii):
            candidate = PrimitiveCandidate(create_circle(centre, radius), lobe_indices == lobe)
        candidates += [candidate] if candidate else []
    return candidates if len(candidates) > 1 else []


def find_disc_candidates(edges: EdgePoints, runs: list[IntArray]) -> list[PrimitiveCandidate]:
    """Detect equal discs from their arcs, since a tight cluster has no necks."""
    candidates: list[PrimitiveCandidate] = []
    for run in sorted(runs, key=len, reverse=True)[:MAX_LOBES]:
        if len(run) > 8 and compute_explained_mask(candidates, edges)[run].mean() < 0.5:
            points = edges.points[run]
            is_circular = fit_circle(points).compute_residual(points) < 0.3 + 1.5 * edges.ink.noise
            candidate = (
                fit_filled_candidate(edges, run, MIN_VISIBLE_LOBE_FRACTION) if is_circular else None
            )
            if candidate is None or candidate.primitive.kind is not Kind.ELLIPSE:
                return []
            candidates.append(candidate)
    if (
        len(candidates) < 3
        or not match_copies([candidate.primitive.shape for candidate in candidates]).all()
    ):
        return []
    return candidates


def split_at_point_contacts(ink: Ink, component: InkComponent) -> list[list[Points]]:
    """Return the rings of each large part of `component`, if the parts touch only at points."""
    if not component.holes and not _is_pinched(component.region.outline):
        return []
    mask = np.asarray(ink.labels == component.region.label, np.uint8)
    eroded = cv2.erode(mask, create_disc_kernel(MAX_POINT_CONTACT_PX))
    if np.count_nonzero(eroded) < MIN_CORE_FRACTION * component.region.area:
        return []
    cores = np.asarray(cv2.connectedComponents(eroded)[1], np.int32)
    areas = np.bincount(cores[eroded > 0])[1:]
    large_labels = np.flatnonzero(areas > 0.2 * areas.max(initial=0)) + 1
    if (
        not 2 <= len(large_labels) <= MAX_LOBES
        or areas[large_labels - 1].sum() < MIN_CORE_FRACTION * component.region.area
    ):
        return []
    masks = (
        dilate_mask(np.asarray(cores == core, np.uint8), MAX_POINT_CONTACT_PX) & mask
        for core in large_labels
    )
    return [max(find_rings(part_mask, 0), key=lambda rings: len(rings[0])) for part_mask in masks]


def _is_pinched(outline: Points) -> bool:
    """Return whether two points far apart along `outline` are spatially close."""
    points = sample_points(outline, 120)
    steps = np.arange(len(points) // 10 + 1, len(points) // 2 + 1)
    distant_indices = (np.arange(len(points)) + steps[:, None]) % len(points)
    return bool(
        (
            compute_norms(points[distant_indices] - points)
            < MAX_POINT_CONTACT_PX + len(outline) / len(points)
        ).any()
    )


def find_convex_runs(edges: EdgePoints) -> list[IntArray]:
    """Return the point indices between adjacent notches; none if `edges` is concave elsewhere."""
    runs = []
    concave_length = 0.0
    for start, stop in pairwise(edges.starts):
        normals = edges.normals[start:stop]
        before, after = shift_ring(normals, -2), shift_ring(normals, 2)
        sines = before[:, 0] * after[:, 1] - before[:, 1] * after[:, 0]
        angles = np.arctan2(sines, np.einsum("ij,ij->i", before, after))
        cut = (angles < -MIN_NOTCH_RADIANS) | edges.occluded[start:stop]
        notches = np.flatnonzero(cut) if cut.any() else np.zeros(1, int)
        for first, last in pairwise([*notches.tolist(), notches[0] + len(cut)]):
            if last - first > 2:
                run = np.arange(first + 1, last) % len(cut)
                runs.append(start + run)
                if angles.take(run[2:-2]).sum() / 4 < -MAX_CONCAVITY_RADIANS:
                    concave_length += len(run)
                if concave_length >= 0.08 * len(edges.points):
                    return []
    return runs if len(runs) > 1 else []
