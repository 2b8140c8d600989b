"""The layout that a person sees: that of a few distinct shapes of comparable size.

Letters and the fragments of a drawing have a layout graph too, but it is not perceived.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import cv2
import numpy as np

from tmviewer.decomposition.layout_graph.graph import (
    MAX_VERTICES,
    LayoutGraph,
    LayoutSettings,
    build_shape_graph,
)
from tmviewer.decomposition.model import Decomposition, Role, Shape
from tmviewer.imaging.curves import compute_diameter
from tmviewer.runtime.arrays import FloatArray

# Shapes with a smaller relative size are details, and are left out.
MIN_SIZE_RATIO = 0.5
# A layout with less salience is neither drawn nor weighed.
MIN_SALIENCE = 0.3
# The least salience of a layout in which an annotator has drawn or relabelled an edge.
MIN_EDITED_SALIENCE = 0.6
# For each cue, the value at which the layout is not seen, and the value at which it is evident.
CUE_RANGES = {
    "shape count": (20, 12),
    "size ratio": (0.45, 0.75),
    "area fraction of figures": (0.6, 0.9),
    "area fraction with words": (0.03, 0.25),
    "separation": (0.35, 0.65),
    "spacing ratio": (0.3, 0.7),
    "roundness": (0.2, 0.4),
    "convexity": (0.55, 0.8),
    "solidity": (0.45, 0.65),
    "simplicity of a pair": (0.15, 0.4),
}


@dataclass(frozen=True)
class SalientLayout:
    graph: LayoutGraph
    """The graph of the main shapes; it has no vertices if `salience` is 0."""
    salience: float
    """0, or in [`MIN_SALIENCE`, 1]."""


def find_salient_layout(decomposition: Decomposition, settings: LayoutSettings) -> SalientLayout:
    """Return the layout of the largest shapes and of those joined by manual edges."""
    roles = [figure.role for figure in decomposition.figures for _ in figure.shapes]
    diameters = np.array([compute_diameter(shape.points) for shape in decomposition.shapes])
    is_figure = np.array([role is Role.FIGURE for role in roles], np.bool_)
    is_word = np.array([role is Role.WORDS for role in roles], np.bool_)
    # Like `build_layout_graph`, ignore all but the largest figures.
    is_figure[np.argsort(-diameters * is_figure, stable=True)[MAX_VERTICES:]] = False
    is_main = is_figure.copy()
    figures = list(compress(decomposition.shapes, is_figure))
    is_main[is_figure] = _compute_relative_sizes(figures) >= MIN_SIZE_RATIO
    edited = [
        end
        for edit in decomposition.edge_edits
        if edit.label and is_figure[list(edit.ends)].all()
        for end in edit.ends
    ]
    is_main[edited] = True
    graph = build_shape_graph(decomposition, np.flatnonzero(is_main).tolist(), settings)
    salience = MIN_EDITED_SALIENCE if edited else 0.0
    if graph.labels and graph.sizes.min() > 0:
        main_area, figure_area, word_area = (
            np.sum(diameters[mask] ** 2) for mask in (is_main, is_figure, is_word)
        )
        cues = _compute_shape_cues(graph) | {
            "area fraction of figures": main_area / figure_area,
            "area fraction with words": main_area / (main_area + word_area),
        }
        factors = (
            min(1.0, max(0.0, (cues[name] - unseen) / (evident - unseen)))
            for name, (unseen, evident) in CUE_RANGES.items()
        )
        salience = max(salience, float(math.prod(factors)))
    if salience < MIN_SALIENCE or not graph.labels:
        return SalientLayout(build_shape_graph(decomposition, (), settings), 0.0)
    return SalientLayout(graph, salience)


def _compute_relative_sizes(shapes: Sequence[Shape]) -> FloatArray:
    """Return each size as a fraction of the largest, by diameter or by area, whichever is greater.

    A bar is as large as a disc of the same area, and a triangle as a disc of the same diameter.
    """
    hulls = (cv2.convexHull(shape.points.astype(np.float32)) for shape in shapes)
    diameters = [compute_diameter(shape.points) for shape in shapes]
    sizes = np.column_stack([diameters, np.sqrt([cv2.contourArea(hull) for hull in hulls])])
    return np.asarray((sizes / sizes.max(axis=0, initial=1e-9)).max(axis=1))


def _compute_shape_cues(graph: LayoutGraph) -> dict[str, float]:
    """Return the cues that depend on the vertices of `graph` alone.

    Fragments of a drawing interlock, so their separation and roundness are low. Letters consist of
    strokes, so their convexity and solidity are low.
    """
    distances = np.linalg.norm(graph.vertices[:, None] - graph.vertices, axis=2)
    np.fill_diagonal(distances, np.inf)
    spacings, radii = distances.min(axis=1), graph.sizes / 2
    outlines = [shape.curves[0].astype(np.float32) for shape in graph.outlines]
    hulls = [cv2.convexHull(outline) for outline in outlines]
    hull_areas = np.array([cv2.contourArea(hull) for hull in hulls]) + 1e-9
    hull_lengths = np.array([cv2.arcLength(hull, True) for hull in hulls])
    curve_lengths = [
        1e-9 + sum(cv2.arcLength(curve.astype(np.float32), False) for curve in shape.curves)
        for shape in graph.outlines
    ]
    roundness, convexity = hull_areas / (np.pi * radii**2), hull_lengths / curve_lengths
    solidity = [cv2.contourArea(outline) for outline in outlines] / hull_areas
    return {
        "shape count": len(outlines),
        "size ratio": _compute_relative_sizes(graph.outlines).min(),
        "separation": (distances / (radii[:, None] + radii)).min(),
        "spacing ratio": spacings.min() / spacings.max(),
        "roundness": roundness.mean(),
        "convexity": convexity.mean(),
        "solidity": solidity.mean(),
        # Two shapes are most often a monogram or the halves of one shape, so both must be simple.
        "simplicity of a pair": (roundness * convexity * solidity).min() if len(radii) == 2 else 1,
    }
