"""Factories for decompositions with shapes at given positions."""

import math

import numpy as np

from tmviewer.decomposition.layout_graph.graph import LayoutSettings, build_layout_graph
from tmviewer.decomposition.model import Decomposition, Figure, Kind, Role, Shape
from tmviewer.measures.layout.postings import Postings
from tmviewer.measures.layout.spectra import compute_signatures

DEFAULT_SETTINGS = LayoutSettings()
GRID_SPACING_PX = 100


def create_box(x, y, half_width, half_height=None, kind=Kind.RECTANGLE):
    signs = np.array([[-1.0, -1], [1, -1], [1, 1], [-1, 1]])
    return Shape(kind, (signs * (half_width, half_height or half_width) + (x, y),))


def create_disc(x, y, half_width, half_height=None):
    return create_box(x, y, half_width, half_height, Kind.ELLIPSE)


def create_regular_polygon(x, y, radius, corner_count):
    points = np.array(
        [(math.sin(a), -math.cos(a)) for a in np.arange(corner_count) * math.tau / corner_count]
    )
    return Shape(
        Kind.TRIANGLE if corner_count == 3 else Kind.CONVEX_POLYGON, (points * radius + (x, y),)
    )


def create_figure(shape, role=Role.FIGURE):
    return Figure(shape.kind, (shape,), role)


def create_mark(*shapes):
    return Decomposition(tuple(map(create_figure, shapes)))


def create_dot_mark(positions, radius=30):
    return create_mark(
        *(create_disc(x * GRID_SPACING_PX, y * GRID_SPACING_PX, radius) for x, y in positions)
    )


def generate_grid(columns, rows):
    return [(x, y) for x in range(columns) for y in range(rows)]


def generate_ring(count, phase=0.0):
    """Return `count` positions on a circle, with neighbours 1 apart."""
    radius = 0.5 / math.sin(math.pi / count)
    angles = (math.tau * (step + phase) / count for step in range(count))
    return [(radius * math.sin(angle), -radius * math.cos(angle)) for angle in angles]


def create_random_mark(rng, count):
    return create_dot_mark(rng.uniform(0, 4, (count, 2)), radius=10)


def compute_mark_signatures(decomposition, settings=DEFAULT_SETTINGS):
    return compute_signatures(build_layout_graph(decomposition, settings), settings)


def compute_layout_similarity(query, hit):
    return (
        Postings.create_empty()
        .with_signatures([hit.to_bytes()])
        .score_marks(query, np.array([0]))[0]
    )
