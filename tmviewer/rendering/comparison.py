"""Panels that explain a hit: the two marks side by side, and superimposed."""

__lazy_modules__ = ["tmviewer.measures.protocol", "tmviewer.search.explanation"]

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from tmviewer.decomposition.layout_graph.graph import Edge, LayoutGraph
from tmviewer.decomposition.model import Decomposition
from tmviewer.imaging.picture import Picture
from tmviewer.measures.protocol import FigurePair
from tmviewer.rendering.images import (
    compute_fit_transform,
    create_blank_image,
    get_picture_rect,
    paint_picture,
    to_transform,
)
from tmviewer.rendering.overlay import (
    LAYOUT_COLOUR,
    ROLE_DASHES,
    OverlayLayer,
    draw_figure_caption,
    get_figure_curves,
    paint_edges,
)
from tmviewer.rendering.overlay_painter import OverlayPainter
from tmviewer.search.explanation import Explanation

PAIR_COLOURS = [
    QColor(name)
    for name in ("#0b6fd6", "#d95700", "#00875a", "#d6247f", "#8e44d6", "#0a7f94", "#8a6d00")
]
UNMATCHED_COLOUR = QColor("#6b7482")
# Multiplied, the two colours give dark grey where the marks overlap.
QUERY_COLOUR = QColor("#4096ff")
HIT_COLOUR = QColor("#ff7a3c")
PANEL_TITLES = ("Query", "Hit", "Query blue, hit orange")
COMPARISON_FADE = 0.5

FigureCaptions = dict[int, tuple[str, QColor]]
"""The caption and colour of each matched figure."""


@dataclass(frozen=True)
class ComparisonRenderer:
    query: Picture
    hit: Picture
    explanation: Explanation

    def render_panels(self, size_px: int, pixel_ratio: float = 1) -> list[QImage]:
        """Render the three panels of `PANEL_TITLES`, each `size_px` logical pixels square."""
        explanation = self.explanation
        query_captions, hit_captions = _build_figure_captions(explanation.pairs)
        query_edges = [edge for edge, _ in explanation.common_edges]
        hit_edges = [edge for _, edge in explanation.common_edges]
        panels = [
            _create_panel(size_px, pixel_ratio, QColor(*background))
            for background in (self.query.background, self.hit.background, (255, 255, 255))
        ]
        _paint_mark(
            panels[0],
            self.query,
            explanation.query,
            query_captions,
            explanation.query_layout,
            query_edges,
        )
        _paint_mark(
            panels[1], self.hit, explanation.hit, hit_captions, explanation.hit_layout, hit_edges
        )
        self._paint_superimposed(panels[2])
        return panels

    def _paint_superimposed(self, panel: QImage) -> None:
        hit_to_query = to_transform(self.explanation.transform)
        union_rect = get_picture_rect(self.query) | hit_to_query.mapRect(get_picture_rect(self.hit))
        with QPainter(panel) as painter:
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Multiply)
            painter.setTransform(compute_fit_transform(union_rect, _get_content_rect(panel)))
            paint_picture(painter, _convert_to_monochrome(self.query, QUERY_COLOUR))
            painter.setTransform(hit_to_query, combine=True)
            paint_picture(painter, _convert_to_monochrome(self.hit, HIT_COLOUR))


def _build_figure_captions(pairs: Sequence[FigurePair]) -> tuple[FigureCaptions, FigureCaptions]:
    """Return the captions of the matched query and hit figures. A group can match several."""
    pairs_by_query_figure: dict[int, list[int]] = defaultdict(list)
    pairs_by_hit_figure: dict[int, list[int]] = defaultdict(list)
    colours: list[QColor] = []
    colour_cycle = cycle(PAIR_COLOURS)
    for index, pair in enumerate(pairs):
        related = pairs_by_query_figure[pair.query_figure] + pairs_by_hit_figure[pair.hit_figure]
        colours.append(colours[related[0]] if related else next(colour_cycle))
        pairs_by_query_figure[pair.query_figure].append(index)
        pairs_by_hit_figure[pair.hit_figure].append(index)

    def build_caption(pair_indices: list[int], *, with_contribution: bool) -> tuple[str, QColor]:
        numbers = "+".join(str(index + 1) for index in pair_indices[:3]) + "…" * (
            len(pair_indices) > 3
        )
        contribution = (
            f": {sum(pairs[index].contribution for index in pair_indices):.0%}"
            if with_contribution
            else ""
        )
        return numbers + contribution, colours[pair_indices[0]]

    return (
        {
            figure: build_caption(pair_indices, with_contribution=False)
            for figure, pair_indices in pairs_by_query_figure.items()
        },
        {
            figure: build_caption(pair_indices, with_contribution=True)
            for figure, pair_indices in pairs_by_hit_figure.items()
        },
    )


def _paint_mark(
    panel: QImage,
    picture: Picture,
    decomposition: Decomposition,
    captions: FigureCaptions,
    graph: LayoutGraph,
    shared_edges: list[Edge],
) -> None:
    with QPainter(panel) as painter:
        painter.setTransform(
            compute_fit_transform(get_picture_rect(picture), _get_content_rect(panel))
        )
        paint_picture(painter, picture, COMPARISON_FADE)
        with OverlayPainter(painter) as overlay_painter:
            for index, figure in enumerate(decomposition.figures):
                if index not in captions:
                    overlay_painter.draw_lines(
                        get_figure_curves(figure),
                        UNMATCHED_COLOUR,
                        1,
                        ROLE_DASHES[figure.role],
                        halo=False,
                    )
            for index, (_, colour) in captions.items():
                figure = decomposition.figures[index]
                overlay_painter.draw_lines(
                    get_figure_curves(figure), colour, 2, ROLE_DASHES[figure.role]
                )
            paint_edges(overlay_painter, graph, shared_edges, LAYOUT_COLOUR, OverlayLayer.LAYOUT)
            for index, (text, colour) in captions.items():
                draw_figure_caption(overlay_painter, decomposition.figures[index], text, colour)


def _convert_to_monochrome(picture: Picture, colour: QColor) -> Picture:
    """Return `picture` rendered in `colour` on white."""
    difference = np.abs(picture.pixels - np.array(picture.background, np.int16))
    contrast = np.maximum.reduce(np.moveaxis(difference, 2, 0).copy())
    strengths = np.minimum(1, 2 * np.arange(256) / max(1, contrast.max()))
    absorbed = 255 - np.array([colour.red(), colour.green(), colour.blue()])
    pixels = (255 - strengths[:, None] * absorbed).astype(np.uint8).take(contrast, axis=0)
    return Picture(pixels, (255, 255, 255), picture.origin, picture.scale, picture.size)


def _create_panel(size_px: int, pixel_ratio: float, background: QColor | Qt.GlobalColor) -> QImage:
    panel = create_blank_image(
        round(size_px * pixel_ratio), round(size_px * pixel_ratio), background
    )
    panel.setDevicePixelRatio(pixel_ratio)
    return panel


def _get_content_rect(panel: QImage) -> QRectF:
    size_px = panel.deviceIndependentSize().width()
    return QRectF(0, 0, size_px, size_px).adjusted(8, 8, -8, -8)
