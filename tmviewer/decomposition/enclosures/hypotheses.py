"""Propose large ellipses and polygons from arcs and straight edges."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from tmviewer.decomposition.enclosures.evidence import BoundaryEvidence, sample_with_normals
from tmviewer.decomposition.fitting.convex import (
    UNIT_DIRECTIONS,
    ConvexPrimitive,
    intersect_half_planes,
)
from tmviewer.decomposition.fitting.primitives import (
    create_circle,
    fit_circle,
    fit_ellipse,
    fit_regular_polygon,
    fit_shape,
)
from tmviewer.decomposition.model import Kind, Shape
from tmviewer.imaging.curves import (
    compute_convex_hull,
    compute_diameter,
    compute_norms,
    compute_outward_normals,
    compute_perimeter,
)
from tmviewer.runtime.arrays import FloatArray, Points

# A circle is proposed through the ends and the middle of boundary stretches of these lengths.
ARC_POINT_COUNTS = (50, 110, 240)
# The best supported circles are refined, if they have this fraction of support.
MAX_REFINED_ELLIPSES = 3
MIN_INITIAL_SUPPORT = 0.33
# The inlier tolerance of each refinement iteration, in pixels.
REFINEMENT_TOLERANCES_PX = (4.0, 3.0, 2.0)
MIN_INLIER_COUNT = 16
# An ellipse replaces a circle if it reduces the residual by this factor.
ELLIPSE_RESIDUAL_FACTOR = 0.7
# Straight segments of this length, relative to the minimum size, may be part of a side.
MIN_SEGMENT_LENGTH_RATIO = 0.2
MAX_LINES = 7
# Segments are collinear within this distance.
MAX_LINE_OFFSET_PX = 2.0
# The sides of a polygon must have segments along this fraction of its perimeter.
MIN_SEGMENT_FRACTION = 0.5
# Maximum sine between parallel lines, and maximum cosine between perpendicular lines.
MAX_ANGLE_ERROR = 0.05


def iter_ellipses(evidence: BoundaryEvidence, min_size: float) -> Iterator[ConvexPrimitive]:
    """Yield ellipses of about `min_size` or more, refined from circles through boundary arcs."""
    centres, radii = _fit_arc_circles(evidence.points)
    plausible = (radii > 0.4 * min_size) & (radii < 0.7 * compute_diameter(evidence.hull))
    centres, radii, directions = centres[plausible], radii[plausible], UNIT_DIRECTIONS[::2]
    samples = centres[:, None] + radii[:, None, None] * directions
    supports = evidence.is_supported(samples, directions).mean(axis=1)
    seeds = [ConvexPrimitive(Kind.ELLIPSE, fit_shape(Kind.ELLIPSE, evidence.hull).paths[0])]
    if evidence.is_supported(*sample_with_normals(seeds[0])).mean() < MIN_INITIAL_SUPPORT / 2:
        seeds = []
    while len(seeds) < MAX_REFINED_ELLIPSES and supports.max(initial=0) >= MIN_INITIAL_SUPPORT:
        best = supports.argmax()
        seeds.append(create_circle(centres[best], radii[best]))
        supports[compute_norms(centres - centres[best]) + abs(radii - radii[best]) < 4] = 0
    return filter(None, (_refine_ellipse(evidence, seed) for seed in seeds))


def _fit_arc_circles(points: Points) -> tuple[Points, FloatArray]:
    """Return the centres and radii of the circles through triples of nearby `points`."""
    indices = np.concatenate(
        [
            np.arange(0, len(points) - count, count // 3)[:, None] + (0, count // 2, count)
            for count in ARC_POINT_COUNTS
        ]
    )
    first, middle, last = points[indices].transpose(1, 0, 2)
    before, after = first - middle, last - middle
    determinants = 2 * (before[:, :1] * after[:, 1:] - before[:, 1:] * after[:, :1])
    numerators = (before**2).sum(axis=1)[:, None] * after - (after**2).sum(axis=1)[:, None] * before
    offsets = numerators[:, ::-1] * (1, -1) / np.where(determinants == 0, 1e-9, determinants)
    return middle + offsets, compute_norms(offsets)


def _refine_ellipse(evidence: BoundaryEvidence, ellipse: ConvexPrimitive) -> ConvexPrimitive | None:
    for tolerance in REFINEMENT_TOLERANCES_PX:
        inliers = evidence.find_inliers(ellipse, tolerance)
        if len(inliers) < MIN_INLIER_COUNT:
            return None
        ellipse = fit_circle(inliers)
        general = fit_ellipse(inliers)
        max_residual = ELLIPSE_RESIDUAL_FACTOR * ellipse.compute_residual(inliers)
        if general and general.compute_residual(inliers) < max_residual:
            ellipse = general
    return ellipse


def iter_polygons(
    evidence: BoundaryEvidence, shapes: Sequence[Shape], min_size: float
) -> Iterator[ConvexPrimitive]:
    """Yield triangles, parallelograms and regular polygons along the longest edges of `shapes`."""
    normals, offsets, lengths = _find_lines(shapes, MIN_SEGMENT_LENGTH_RATIO * min_size)
    if lengths.sum() < 1.2 * min_size:
        return
    sines = abs(normals @ (normals[:, ::-1] * (1, -1)).T).tolist()
    pairs = [(a, b) for a, b in combinations(range(len(sines)), 2) if sines[a][b] < MAX_ANGLE_ERROR]
    quadruples = [(*a, *b) for a, b in combinations(pairs, 2) if sines[a[0]][b[0]] > 0.5]
    triples = [
        (a, b, c)
        for a, b, c in combinations(range(len(normals)), 3)
        if min(sines[a][b], sines[a][c], sines[b][c]) > 0.5
    ]
    for indices in map(list, [*quadruples, *triples]):
        if (total_length := sum(map(lengths.item, indices))) < 1.2 * min_size:
            continue
        kind = Kind.TRIANGLE if len(indices) == 3 else Kind.CONVEX_POLYGON
        if len(indices) == 4 and abs(normals[indices[0]] @ normals[indices[2]]) < MAX_ANGLE_ERROR:
            kind = Kind.RECTANGLE
        polygon = _intersect_lines(kind, normals[indices], offsets[indices])
        if polygon and total_length > MIN_SEGMENT_FRACTION * compute_perimeter(polygon.corners):
            yield polygon
    if len(normals) < 5:
        return
    radial_offsets = evidence.points - evidence.points.mean(axis=0)
    outward = np.einsum("ij,ij->i", radial_offsets, evidence.normals) > 0
    if outward.any():
        points, noise = evidence.points[outward], MAX_LINE_OFFSET_PX / 3
        if regular := fit_regular_polygon(points, evidence.normals[outward], noise):
            yield regular


def _find_lines(
    shapes: Sequence[Shape], min_length: float
) -> tuple[Points, FloatArray, FloatArray]:
    """Return the normals, offsets and total segment lengths of the best supported lines."""
    curves = [curve for shape in shapes for curve in shape.curves]
    starts = np.concatenate([curve[:-1] for curve in curves])
    ends = np.concatenate([curve[1:] for curve in curves])
    lengths = compute_norms(ends - starts)
    order = np.argsort(-lengths, kind="stable")[: min(60, (lengths > min_length).sum())]
    starts, ends, lengths = starts[order], ends[order], lengths[order]
    normals = compute_outward_normals(ends - starts)
    offsets = np.einsum("ij,ij->i", normals, starts)
    distances = np.maximum(*(abs(normals @ p.T - offsets[:, None]) for p in (starts, ends)))
    collinear = distances < MAX_LINE_OFFSET_PX
    unassigned, totals = lengths.copy(), []
    selected: list[int] = []
    while len(selected) < MAX_LINES and unassigned.any():
        selected.append(int((collinear @ unassigned).argmax()))
        totals.append(collinear[selected[-1]] @ unassigned)
        unassigned[collinear[selected[-1]]] = 0
    return normals[selected], offsets[selected], np.array(totals)


def _intersect_lines(kind: Kind, normals: Points, offsets: FloatArray) -> ConvexPrimitive | None:
    """Return the bounded polygon between three lines or two pairs of parallel lines."""
    # The least-squares point is inside both a triangle and a parallelogram.
    centre = np.linalg.solve(normals.T @ normals, normals.T @ offsets)
    signs = np.sign(offsets - normals @ centre)
    normals, offsets = normals * signs[:, None], offsets * signs
    order = np.argsort(np.arctan2(normals[:, 1], normals[:, 0]))
    polygon = intersect_half_planes(kind, normals[order], offsets[order])
    if polygon and kind is Kind.RECTANGLE:
        return ConvexPrimitive(kind, compute_convex_hull(fit_shape(kind, polygon.corners).paths[0]))
    return polygon
