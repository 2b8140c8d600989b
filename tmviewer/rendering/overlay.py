"""A mark's figures and layout graph, drawn over its picture."""

__lazy_modules__ = ["shapely"]

from collections.abc import Iterable, Mapping, Sequence
from enum import Flag, auto

import numpy as np
import shapely
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QImage, QPainter

from tmviewer.decomposition.layout_graph.graph import DIRECTION_LABELS, Edge, LayoutGraph
from tmviewer.decomposition.model import Decomposition, Figure, Kind, Label, Role
from tmviewer.decomposition.ocr.text_lines import TextLine
from tmviewer.decomposition.ocr.transcriptions import apply_correction
from tmviewer.imaging.picture import Picture
from tmviewer.rendering.images import (
    compute_fit_transform,
    create_blank_image,
    get_picture_rect,
    paint_picture,
)
from tmviewer.rendering.overlay_painter import OverlayPainter
from tmviewer.runtime.arrays import Points


class OverlayLayer(Flag):
    FIGURES = auto()
    FRAMES = auto()
    WORDS = auto()
    LAYOUT = auto()
    LABELS = auto()
    TOPOLOGY = auto()


ALL_LAYERS = ~OverlayLayer(0)
OUTLINE_LAYERS = OverlayLayer.FIGURES | OverlayLayer.FRAMES | OverlayLayer.WORDS
ROLE_LAYERS = {
    Role.FIGURE: OverlayLayer.FIGURES,
    Role.FRAME: OverlayLayer.FRAMES,
    Role.WORDS: OverlayLayer.WORDS,
}

# Dark enough for white text. The abbreviations convey the kind without relying on colour.
KIND_COLOURS = {
    Kind.ELLIPSE: QColor("#0b6fd6"),
    Kind.RECTANGLE: QColor("#00875a"),
    Kind.TRIANGLE: QColor("#d95700"),
    Kind.CONVEX_POLYGON: QColor("#8e44d6"),
    Kind.POLYLINES: QColor("#d6247f"),
}
KIND_ABBREVIATIONS = {
    Kind.ELLIPSE: "E",
    Kind.RECTANGLE: "R",
    Kind.TRIANGLE: "T",
    Kind.CONVEX_POLYGON: "P",
    Kind.POLYLINES: "L",
}
KIND_NAMES = {
    Kind.ELLIPSE: "Ellipse",
    Kind.RECTANGLE: "Rectangle",
    Kind.TRIANGLE: "Triangle",
    Kind.CONVEX_POLYGON: "Polygon",
    Kind.POLYLINES: "Lines",
}
LABEL_NAMES = {
    Label.EAST_WEST: "E–W",
    Label.NORTH_SOUTH: "N–S",
    Label.NORTHEAST_SOUTHWEST: "NE–SW",
    Label.NORTHWEST_SOUTHEAST: "NW–SE",
    Label.SQUARE: "square",
    Label.TRIANGLE: "triangle",
    Label.CIRCLE: "circle",
}
WORDS_COLOUR = QColor("#7a6a00")
LAYOUT_COLOUR = QColor("#2f3a4a")
ROLE_DASHES: dict[Role, tuple[float, ...]] = {
    Role.FIGURE: (),
    Role.FRAME: (4, 3),
    Role.WORDS: (0.2, 2),
}
# The transparency of the picture under an overlay.
OVERLAY_FADE = 0.3
# In screen pixels. A shorter edge has no direction caption until the user zooms in, and a caption
# wider than its edge is drawn above it.
MIN_CAPTIONED_EDGE_PX = 56
CHARACTER_WIDTH_PX = 7
MAX_CAPTION_LENGTH = 40
# With more edges than this, short ones get no caption, because captions would obscure the mark.
MAX_FULLY_CAPTIONED_EDGES = 12
# With hover captions, an edge keeps its caption only if it is this many times as long.
MIN_EDGE_TO_CAPTION_RATIO = 2.5
HOVER_DISTANCE_PX = 12
_CAPTION_DIRECTIONS = np.array([[-0.6, -1], [0.6, -1], [-0.6, 1], [0.6, 1], [-1, 0.1], [1, 0.1]])


def get_figure_colour(figure: Figure) -> QColor:
    return WORDS_COLOUR if figure.role is Role.WORDS else KIND_COLOURS[figure.kind]


def format_figure_name(figure: Figure, kind_names: Mapping[Kind, str] = KIND_NAMES) -> str:
    """Return a name such as "Ellipse ×9" or "Rectangle, 2 layers, frame"."""
    if figure.role is Role.WORDS:
        return f"Words “{_truncate_text(figure.text)}”" if figure.text else "Words"
    text = kind_names[figure.kind]
    if figure.count > 1:
        text += f" ×{figure.count}"
    if figure.layers > 1:
        text += f", {figure.layers} layers"
    return f"{text}, frame" if figure.role is Role.FRAME else text


def get_figure_curves(figure: Figure) -> list[Points]:
    """Return the curves of the shapes of `figure`, or its bounding box if it is text."""
    if figure.role is not Role.WORDS:
        return [curve for shape in figure.shapes for curve in shape.curves]
    (left, top), (right, bottom) = figure.points.min(axis=0), figure.points.max(axis=0)
    return [np.array([[left, top], [right, top], [right, bottom], [left, bottom], [left, top]])]


def draw_figure_caption(
    overlay_painter: OverlayPainter, figure: Figure, text: str, colour: QColor
) -> None:
    """Draw `text` on the outline of `figure`: at the upper left, or else at the first free
    position.
    """
    points = np.concatenate(get_figure_curves(figure))
    if figure.role is Role.WORDS:  # Below the text, so that no letter is hidden.
        points = points[[3, 2]] + [0, 8 * overlay_painter.pixel_size]
    for corner in points[(points @ _CAPTION_DIRECTIONS.T).argmax(axis=0)]:
        if overlay_painter.draw_caption(corner, text, colour):
            return


def paint_overlay(
    painter: QPainter,
    decomposition: Decomposition,
    graph: LayoutGraph | None = None,
    layers: OverlayLayer = ALL_LAYERS,
    text_lines: Sequence[TextLine] = (),
    *,
    hover_captions: bool = False,
) -> None:
    """Paint in the original's coordinates; lines and captions keep their size at any zoom.

    With `hover_captions`, edge captions that lack room are left to `paint_hovered_edge`.
    """
    figures = [figure for figure in decomposition.figures if ROLE_LAYERS[figure.role] in layers]
    with OverlayPainter(painter) as overlay_painter:
        for figure in figures:
            overlay_painter.draw_lines(
                get_figure_curves(figure), get_figure_colour(figure), 2, ROLE_DASHES[figure.role]
            )
        if OverlayLayer.WORDS in layers:
            _paint_text_lines(overlay_painter, apply_correction(text_lines, decomposition))
        if graph is not None and OverlayLayer.LAYOUT in layers:
            paint_edges(overlay_painter, graph, graph.edges, LAYOUT_COLOUR, layers, hover_captions)
        if OverlayLayer.LABELS in layers:
            # A transcription is captioned as a line of text.
            for figure in (figure for figure in figures if not figure.text):
                draw_figure_caption(
                    overlay_painter,
                    figure,
                    format_figure_name(figure, KIND_ABBREVIATIONS),
                    get_figure_colour(figure),
                )


def _paint_text_lines(overlay_painter: OverlayPainter, lines: Sequence[TextLine]) -> None:
    """Caption each line with its text: above it, or else at the first free position."""
    for line in sorted(lines, key=lambda line: -line.prominence):
        corners = np.array(line.corners)
        (left, top), (right, bottom) = corners.min(axis=0), corners.max(axis=0)
        for position in np.array([[(left + right) / 2, top], [left, top], [right, bottom]]):
            caption = f"“{_truncate_text(line.text)}”"
            if overlay_painter.draw_caption(position, caption, WORDS_COLOUR, inverted=True):
                break


def _truncate_text(text: str) -> str:
    return text if len(text) <= MAX_CAPTION_LENGTH else f"{text[: MAX_CAPTION_LENGTH - 1]}…"


def paint_edges(
    overlay_painter: OverlayPainter,
    graph: LayoutGraph,
    edges: Iterable[Edge],
    colour: QColor,
    layers: OverlayLayer,
    hover_captions: bool = False,
) -> None:
    """Paint `edges` of `graph`, their vertices and the captions enabled in `layers`."""
    spans = [(edge, graph.vertices[list(edge.ends)]) for edge in edges]
    overlay_painter.draw_lines([span for _, span in spans], colour, 1.5)
    for vertex in {end for edge, _ in spans for end in edge.ends}:
        overlay_painter.draw_dot(graph.vertices[vertex], colour)
    for edge, span in spans:
        length = np.linalg.norm(span[1] - span[0]) / overlay_painter.pixel_size
        if length <= MIN_CAPTIONED_EDGE_PX and len(spans) > MAX_FULLY_CAPTIONED_EDGES:
            continue
        has_label = length > MIN_CAPTIONED_EDGE_PX or edge.label not in DIRECTION_LABELS
        text = _format_edge_caption(edge, layers if has_label else layers & ~OverlayLayer.LABELS)
        width = CHARACTER_WIDTH_PX * (len(text) + 2)
        if text and not (hover_captions and length < MIN_EDGE_TO_CAPTION_RATIO * width):
            offset = 14 * overlay_painter.pixel_size if length < width else 0
            overlay_painter.draw_caption(
                span.mean(axis=0) - [0, offset], text, colour, inverted=True
            )


def paint_hovered_edge(
    painter: QPainter, graph: LayoutGraph, pointer: Points, layers: OverlayLayer
) -> None:
    """Emphasise and caption the edge nearest to `pointer`, if it is within `HOVER_DISTANCE_PX`."""
    if not (graph.edges and OverlayLayer.LAYOUT in layers):
        return
    spans = graph.vertices[[list(edge.ends) for edge in graph.edges]]
    distances = np.asarray(shapely.distance(shapely.linestrings(spans), shapely.Point(pointer)))
    index = int(distances.argmin())
    with OverlayPainter(painter) as overlay_painter:
        if distances[index] <= HOVER_DISTANCE_PX * overlay_painter.pixel_size:
            overlay_painter.draw_lines([spans[index]], LAYOUT_COLOUR, 3)
            if text := _format_edge_caption(graph.edges[index], layers):
                position = pointer - [0, 18 * overlay_painter.pixel_size]
                overlay_painter.draw_caption(position, text, LAYOUT_COLOUR)


def _format_edge_caption(edge: Edge, layers: OverlayLayer) -> str:
    parts = [LABEL_NAMES[edge.label]] if OverlayLayer.LABELS in layers else []
    if OverlayLayer.TOPOLOGY in layers and edge.topology != "disjoint":
        parts.append(edge.topology.replace("-", " "))
    return " · ".join(parts)


def render_overlay(
    picture: Picture,
    decomposition: Decomposition,
    graph: LayoutGraph | None = None,
    layers: OverlayLayer = ALL_LAYERS,
    size_px: int = 640,
) -> QImage:
    """Render the mark with its overlay, `size_px` pixels square. Thread-safe."""
    image = create_blank_image(size_px, size_px, QColor(*picture.background))
    margin = size_px / 25
    with QPainter(image) as painter:
        content_rect = QRectF(image.rect()).adjusted(margin, margin, -margin, -margin)
        painter.setTransform(compute_fit_transform(get_picture_rect(picture), content_rect))
        paint_picture(painter, picture, OVERLAY_FADE)
        paint_overlay(painter, decomposition, graph, layers)
    return image
