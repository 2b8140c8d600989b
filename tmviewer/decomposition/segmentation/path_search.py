"""Saund's search for closed paths through a graph of segments (van Leuken et al., section 3).

Paths turn in one direction only, since every primitive is convex. A path with the ink inside is the
outer edge of a stroke; one with the ink outside is the inner edge.
"""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

import numpy as np

from tmviewer.decomposition.segmentation import arc_segments
from tmviewer.decomposition.segmentation.edge_points import EdgePoints
from tmviewer.decomposition.segmentation.segment_links import compute_links
from tmviewer.imaging.curves import compute_norms
from tmviewer.runtime.arrays import IntArray

# Search limits: segments, branches per junction, and steps per seed.
MAX_SEGMENTS = 240
MAX_BRANCHES = 3
MAX_SEARCH_STEPS = 90
# Subtracted from each link's cost, so the search extends a good path to its end first.
LINK_REWARD = 0.7


class JunctionPreference(Enum):
    """The criterion that ranks the branches at a junction."""

    SMOOTH_CONTINUATION = auto()
    TIGHTEST_TURN = auto()


@dataclass(frozen=True, eq=False)
class ClosedPath:
    points: IntArray
    """Indices into the boundary points."""
    side: int
    """1 if the ink is inside it, -1 if outside."""


type _Branch = tuple[float, float, int]
"""The cost and the turn of a link, and the segment at its other end."""


class SegmentGraph:
    """Directed straight or clockwise segments, linked where their endpoints are close."""

    def __init__(self, edges: EdgePoints) -> None:
        noise, rows = edges.ink.noise, []
        for start, stop in pairwise(edges.starts.tolist()):
            ring = slice(start, stop)
            cuts = arc_segments.split_ring(
                edges.points[ring], edges.normals[ring], 0.4 + 1.7 * noise
            )
            # Segments may run past the end of the ring.
            indices = np.concatenate([np.arange(start, stop)] * 2)
            for first, last, half_turn in zip(*(column.tolist() for column in cuts), strict=True):
                points = indices[first : last + 1]
                for side in (1, -1):
                    if side * half_turn > -0.06 - 2 * noise / len(points):
                        rows.append((len(points), side, side * half_turn, points[::side]))
        rows = sorted(rows, key=lambda row: -row[0])[:MAX_SEGMENTS]
        self.points: list[IntArray] = [row[3] for row in rows]
        self.sides, self._half_turns = [row[1] for row in rows], [row[2] for row in rows]
        end_indices = np.array([(points[0], points[-1]) for points in self.points], int)
        ends = edges.points[end_indices].reshape(-1, 4)
        chords = ends[:, 2:] - ends[:, :2]
        spans, bearings = compute_norms(chords) + 1, np.arctan2(chords[:, 1], chords[:, 0])
        segments = np.column_stack([ends, spans, bearings, self._half_turns, self.sides])
        self._turns, *costs = compute_links(segments, noise, edges.ink.labels, edges.region_classes)
        self._link_costs = dict(zip(JunctionPreference, costs, strict=True))
        self._branches: dict[tuple[JunctionPreference, int, bool], list[_Branch]] = {}

    def iter_closed_paths(self, seed: int, preference: JunctionPreference) -> Iterator[ClosedPath]:
        """Yield closed paths through segment `seed`, best first, extending both ends."""
        frontier: list[tuple[float, bool, float, tuple[int, ...]]]
        frontier = [(0.0, False, 2 * self._half_turns[seed], (seed,))]
        for _ in range(MAX_SEARCH_STEPS):
            if not frontier:
                return
            cost, is_closed, total_turn, path = heapq.heappop(frontier)
            if is_closed:
                yield ClosedPath(
                    np.concatenate([self.points[segment] for segment in path]), self.sides[seed]
                )
                continue
            last, first = path[-1], path[0]
            closing_cost = self._link_costs[preference].item(last, first)
            is_full_turn = abs(total_turn + self._turns.item(last, first) - math.tau) < 1
            if is_full_turn and closing_cost < math.inf:
                heapq.heappush(frontier, (cost + closing_cost - 2 * LINK_REWARD, True, 0, path))
            # Extend the end with the cheaper link first.
            successors = self._get_branches(preference, last, forwards=True)
            predecessors = self._get_branches(preference, first, forwards=False)
            forwards = successors[0][0] <= predecessors[0][0]
            for link_cost, turn, segment in successors if forwards else predecessors:
                next_turn = total_turn + turn + 2 * self._half_turns[segment]
                if link_cost < math.inf and next_turn < math.tau + 0.5 and segment not in path:
                    extended_path = (*path, segment) if forwards else (segment, *path)
                    heapq.heappush(
                        frontier, (cost + link_cost - LINK_REWARD, False, next_turn, extended_path)
                    )

    def _get_branches(
        self, preference: JunctionPreference, segment: int, *, forwards: bool
    ) -> list[_Branch]:
        """Return the `MAX_BRANCHES` cheapest links from or to `segment`, in ascending order."""
        if (key := (preference, segment, forwards)) not in self._branches:
            selector = np.s_[segment, :] if forwards else np.s_[:, segment]
            costs, turns = self._link_costs[preference][selector], self._turns[selector]
            self._branches[key] = [
                (costs.item(other), turns.item(other), other)
                for other in costs.argsort()[:MAX_BRANCHES].tolist()
            ]
        return self._branches[key]
