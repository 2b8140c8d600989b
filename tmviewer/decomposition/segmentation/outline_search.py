"""Recover outlines from strokes that cross, touch or have gaps."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from tmviewer.decomposition.fitting.convex import ConvexPrimitive
from tmviewer.decomposition.fitting.regularity import is_simple_primitive
from tmviewer.decomposition.model import Kind
from tmviewer.decomposition.segmentation.edge_points import EdgePoints
from tmviewer.decomposition.segmentation.path_search import JunctionPreference, SegmentGraph
from tmviewer.decomposition.segmentation.primitive_candidates import (
    PrimitiveCandidate,
    fit_outline_candidate,
    remove_subsumed,
)
from tmviewer.imaging.curves import compute_convex_hull, compute_perimeter, has_diameter
from tmviewer.runtime.arrays import IntArray

# The search stops after this many consecutive failed seeds, or this many outlines.
MAX_CONSECUTIVE_FAILURES = 3
MAX_OUTLINES = 24
PATHS_PER_SEED = 2
MIN_OUTLINE_SIZE_PX = 20.0
MIN_POINT_COUNT = 12


def find_outline_candidates(edges: EdgePoints, *, search: bool) -> list[PrimitiveCandidate]:
    """Return the outlines in `edges`. Without `search`, only those that one ring nearly closes."""
    collector = _CandidateCollector(edges)
    collector.try_hull(np.arange(len(edges.points)), 1)
    if search and collector.explained.mean() < 0.97:
        graph = SegmentGraph(edges)
        for preference in JunctionPreference:
            # The hole hulls tested below find most of the tightest-turn paths.
            failures = (
                0
                if preference is JunctionPreference.SMOOTH_CONTINUATION
                else MAX_CONSECUTIVE_FAILURES - 1
            )
            for seed, points in enumerate(graph.points):
                if failures < MAX_CONSECUTIVE_FAILURES and collector.is_unexplained(points):
                    paths = islice(graph.iter_closed_paths(seed, preference), PATHS_PER_SEED)
                    success = any(collector.try_outline(path.points, path.side) for path in paths)
                    failures = 0 if success else failures + 1
    failures = 0
    for points, side in _iter_rings(edges):
        unexplained = points[~collector.explained[points]]
        if MIN_POINT_COUNT < len(unexplained) < len(edges.points):
            failures = 0 if collector.try_hull(unexplained, side) else failures + 1
        if failures == MAX_CONSECUTIVE_FAILURES:
            break
    return remove_subsumed(collector.candidates, edges)


class _CandidateCollector:
    def __init__(self, edges: EdgePoints) -> None:
        self.edges = edges
        self.candidates: list[PrimitiveCandidate] = []
        self.explained = np.zeros(len(edges.points), bool)
        self._tried: set[bytes] = set()

    def is_unexplained(self, points: IntArray) -> bool:
        return bool(np.count_nonzero(self.explained.take(points)) < 0.6 * len(points))

    def try_outline(self, points: IntArray, side: int) -> bool:
        """Add the outline through `points` if it is new. Return whether a regular one was added."""
        key = np.sort(points).tobytes()
        if (
            key in self._tried
            or len(self.candidates) == MAX_OUTLINES
            or not has_diameter(self.edges.points.take(points, axis=0), MIN_OUTLINE_SIZE_PX)
        ):
            return False
        self._tried.add(key)
        candidate = fit_outline_candidate(self.edges, points, side)
        if candidate is None or (
            candidate.has_gaps and not is_simple_primitive(candidate.primitive.shape)
        ):
            return False
        if (candidate.explained & ~self.explained).sum() < 0.2 * candidate.explained.sum():
            return False
        self.candidates.append(candidate)
        # Points of an irregular outline remain available to a regular one.
        if candidate.is_regular:
            self.explained |= candidate.explained
        return candidate.is_regular

    def try_hull(self, points: IntArray, side: int) -> bool:
        """Call `try_outline` with the subset of `points` on their convex hull."""
        edges = self.edges
        positions, normals = edges.points.take(points, axis=0), edges.normals.take(points, axis=0)
        hull_polygon = ConvexPrimitive(Kind.CONVEX_POLYGON, compute_convex_hull(positions))
        distances, cosines = hull_polygon.measure_edges(positions, normals)
        inliers = points[(side * cosines > 0.9) & (distances > -0.5 - 2.5 * edges.ink.noise)]
        has_support = edges.spans[inliers].sum() > (0.2 if side < 0 else 0.45) * compute_perimeter(
            hull_polygon.corners
        )
        return bool(has_support) and self.try_outline(inliers, side)


def _iter_rings(edges: EdgePoints) -> Iterator[tuple[IntArray, int]]:
    """Yield each ring's point indices, longest first, with 1 for an outline and -1 for a hole."""
    for ring in np.argsort(-np.diff(edges.starts), kind="stable"):
        start, stop = edges.starts[ring : ring + 2]
        is_hole = start > 0 and edges.component_indices[start - 1] == edges.component_indices[start]
        yield np.arange(start, stop), -1 if is_hole else 1
