"""The special configurations of centroids: triangles, squares and circles (section 4)."""

from collections.abc import Iterable, Iterator
from itertools import combinations

import cv2
import numpy as np

from tmviewer.decomposition.model import Label
from tmviewer.runtime.arrays import FloatArray, IntArray, Points

VertexPair = tuple[int, int]
"""Two vertex indices in ascending order."""

# The ratio of the shortest to the longest side of a near-equilateral triangle or a square.
MIN_SIDE_RATIO = 0.8
# The ratio of a square's diagonals to its side: both √2 if perfect, 1 and √3 in a rhombus.
MIN_DIAGONAL_RATIO = 1.25
# A pattern is isolated when all other vertices are this many side lengths away.
MIN_ISOLATION_RATIO = 1.25
# 4πA/ρ² is 0.785 for a square and 0.865 for a regular pentagon.
MIN_PATTERN_CIRCULARITY = 0.84
MIN_CIRCLE_VERTICES = 5
# A circle's vertices have at least this fraction of the maximum radius; the rest are interior.
MIN_RADIUS_RATIO = 0.75
# The ratio of the longest to the shortest spacing around a circle.
MAX_SPACING_RATIO = 2.0


def find_pattern_labels(
    centroids: Points, distances: FloatArray, edges: Iterable[VertexPair]
) -> dict[VertexPair, Label]:
    """Label every pattern's sides, even those not in `edges`. Circles override triangles."""
    neighbours: list[set[int]] = [set() for _ in centroids]
    for first, second in edges:
        neighbours[first].add(second)
        neighbours[second].add(first)
    labels = dict.fromkeys(_find_triangle_sides(distances, neighbours), Label.TRIANGLE)
    labels |= dict.fromkeys(_find_square_sides(distances), Label.SQUARE)
    for group in {frozenset(range(len(centroids))), *_find_connected_components(neighbours)}:
        if len(group) >= MIN_CIRCLE_VERTICES:
            sides = _find_circle_sides(centroids, distances, np.array(sorted(group)))
            labels |= dict.fromkeys(sides, Label.CIRCLE)
    return labels


def _find_triangle_sides(distances: FloatArray, neighbours: list[set[int]]) -> Iterator[VertexPair]:
    for first, adjacent in enumerate(neighbours):
        for second, third in combinations(
            sorted(neighbour for neighbour in adjacent if neighbour > first), 2
        ):
            if third in neighbours[second]:
                sides = [(first, second), (first, third), (second, third)]
                lengths = [distances[side] for side in sides]
                if min(lengths) >= MIN_SIDE_RATIO * max(lengths):
                    yield from sides


def _find_square_sides(distances: FloatArray) -> Iterator[VertexPair]:
    if len(distances) < 4:
        return
    nearest_four = np.sort(np.argsort(distances, axis=1)[:, :4], axis=1).tolist()
    for vertex, corners in enumerate(nearest_four):
        if vertex != corners[0] or any(nearest_four[corner] != corners for corner in corners):
            continue
        pairs = sorted(combinations(corners, 2), key=distances.__getitem__)
        lengths = [distances[pair] for pair in pairs]
        side = sum(lengths[:4]) / 4
        others = np.delete(distances[corners], corners, axis=1)
        if (
            lengths[0] >= MIN_SIDE_RATIO * lengths[3]
            and lengths[4] >= MIN_DIAGONAL_RATIO * side
            and (others >= MIN_ISOLATION_RATIO * side).all()
        ):
            yield from pairs[:4]


def _find_circle_sides(
    centroids: Points, distances: FloatArray, group: IntArray
) -> list[VertexPair]:
    hull = cv2.convexHull(centroids[group].astype(np.float32))
    if (
        4 * np.pi * cv2.contourArea(hull)
        <= MIN_PATTERN_CIRCULARITY * cv2.arcLength(hull, True) ** 2
    ):
        return []
    x, y = (centroids[group] - hull.mean(axis=(0, 1))).T
    radii = np.hypot(x, y)
    outer = radii >= MIN_RADIUS_RATIO * radii.max()
    ring, inside = group[outer][np.argsort(np.arctan2(y, x)[outer])], group[~outer]
    previous = np.roll(ring, 1)
    spacings = distances[ring, previous]
    # Allow a central vertex, but reject a filled grid, whose interior has the spacing of its
    # boundary.
    filled = (
        len(inside) > 1
        and distances[np.ix_(ring, inside)].min() < MIN_ISOLATION_RATIO * spacings.mean()
    )
    if (
        len(ring) < MIN_CIRCLE_VERTICES
        or spacings.max() > MAX_SPACING_RATIO * spacings.min()
        or filled
    ):
        return []
    return [(min(pair), max(pair)) for pair in zip(ring.tolist(), previous.tolist(), strict=True)]


def _find_connected_components(neighbours: list[set[int]]) -> Iterator[frozenset[int]]:
    unvisited = set(range(len(neighbours)))
    while unvisited:
        group = [unvisited.pop()]
        for vertex in group:
            group += neighbours[vertex] & unvisited
            unvisited -= neighbours[vertex]
        yield frozenset(group)
