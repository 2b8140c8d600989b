import numpy as np
import pytest
from PySide6.QtGui import QImage

from tests.support import marks
from tests.support.analysis import analyse_image
from tmviewer.decomposition.layout_graph.graph import LayoutSettings, build_layout_graph
from tmviewer.decomposition.model import Decomposition, Figure, Kind, Role, Shape
from tmviewer.rendering.overlay import (
    KIND_COLOURS,
    LAYOUT_COLOUR,
    OverlayLayer,
    format_figure_name,
    render_overlay,
)

pytestmark = pytest.mark.usefixtures("qapp")


def create_box_figure(kind, left, top, side, role=Role.FIGURE, **fields):
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float) * side + (left, top)
    return Figure(kind, (Shape(kind, (corners,)),), role, **fields)


def render_figures(figures, layers):
    picture = analyse_image(
        marks.render_png(marks.make_rectangle(200, 200, 380, 380, line=2))
    ).ink.picture
    decomposition = Decomposition(tuple(figures))
    graph = build_layout_graph(decomposition, LayoutSettings())
    return render_overlay(picture, decomposition, graph, layers, size_px=400)


def count_pixels(image, colour):
    image = image.convertToFormat(QImage.Format.Format_RGB32)
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(-1, 4)[:, 2::-1].astype(int)
    return int((np.abs(pixels - colour.getRgb()[:3]).max(axis=1) < 40).sum())


def test_figure_colour_depends_on_kind():
    image = render_figures([create_box_figure(Kind.ELLIPSE, 50, 50, 200)], OverlayLayer.FIGURES)
    assert count_pixels(image, KIND_COLOURS[Kind.ELLIPSE]) > 400
    assert count_pixels(image, KIND_COLOURS[Kind.RECTANGLE]) == 0


def test_frame_is_dashed_on_separate_layer():
    green = KIND_COLOURS[Kind.RECTANGLE]
    frame = [create_box_figure(Kind.RECTANGLE, 50, 50, 300, Role.FRAME)]
    solid = count_pixels(
        render_figures([create_box_figure(Kind.RECTANGLE, 50, 50, 300)], OverlayLayer.FIGURES),
        green,
    )
    assert (
        0.3 * solid < count_pixels(render_figures(frame, OverlayLayer.FRAMES), green) < 0.8 * solid
    )
    assert count_pixels(render_figures(frame, OverlayLayer.FIGURES), green) == 0


@pytest.mark.parametrize(("second_left", "captioned"), [(120, True), (230, False)])
def test_edge_has_topology_caption_unless_disjoint(second_left, captioned):
    figures = [
        create_box_figure(Kind.ELLIPSE, 30, 120, 140),
        create_box_figure(Kind.ELLIPSE, second_left, 120, 140),
    ]
    uncaptioned_count = count_pixels(render_figures(figures, OverlayLayer.LAYOUT), LAYOUT_COLOUR)
    assert uncaptioned_count > 50
    assert (
        count_pixels(
            render_figures(figures, OverlayLayer.LAYOUT | OverlayLayer.TOPOLOGY), LAYOUT_COLOUR
        )
        > uncaptioned_count
    ) is captioned


def test_dense_graph_omits_short_edge_captions():
    figures = [create_box_figure(Kind.ELLIPSE, 20 + 20 * step, 200, 26) for step in range(16)]
    assert render_figures(figures, OverlayLayer.LAYOUT | OverlayLayer.TOPOLOGY) == render_figures(
        figures, OverlayLayer.LAYOUT
    )


def test_figure_name_includes_count_layers_and_role():
    assert format_figure_name(create_box_figure(Kind.ELLIPSE, 0, 0, 1, count=9)) == "Ellipse ×9"
    frame_figure = create_box_figure(Kind.RECTANGLE, 0, 0, 1, Role.FRAME, layers=2)
    assert format_figure_name(frame_figure) == "Rectangle, 2 layers, frame"
