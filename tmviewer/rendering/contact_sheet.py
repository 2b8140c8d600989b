"""A contact sheet of several marks with their overlays."""

import math
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter

from tmviewer.decomposition.layout_graph.graph import LayoutSettings
from tmviewer.decomposition.layout_graph.salience import find_salient_layout
from tmviewer.decomposition.model import Decomposition
from tmviewer.imaging.picture import Picture
from tmviewer.rendering.images import create_blank_image
from tmviewer.rendering.overlay import render_overlay

TILE_SIZE_PX = 640


def render_contact_sheet(marks: Sequence[tuple[Picture, Decomposition]]) -> QImage:
    """Render `marks` in row-major order on an approximately square grid."""
    column_count = math.ceil(math.sqrt(len(marks)))
    sheet = create_blank_image(
        column_count * TILE_SIZE_PX,
        math.ceil(len(marks) / column_count) * TILE_SIZE_PX,
        Qt.GlobalColor.white,
    )
    with QPainter(sheet) as painter:
        for index, (picture, decomposition) in enumerate(marks):
            graph = find_salient_layout(decomposition, LayoutSettings()).graph
            row, column = divmod(index, column_count)
            tile = render_overlay(picture, decomposition, graph, size_px=TILE_SIZE_PX)
            painter.drawImage(column * TILE_SIZE_PX, row * TILE_SIZE_PX, tile)
    return sheet
