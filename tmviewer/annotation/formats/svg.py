"""Export corrections as SVG: the figures as vector outlines over the embedded picture."""

import base64
import math
import re
from collections.abc import Sequence

import numpy as np
from lxml import etree

from tmviewer.annotation.formats.annotated_mark import (
    COORDINATE_DECIMALS,
    AnnotatedMark,
    get_category_name,
)
from tmviewer.decomposition.model import Figure, Kind, Role, Shape
from tmviewer.imaging.curves import is_closed
from tmviewer.runtime.arrays import Points
from tmviewer.storage.outputs import OutputKind

SVG_FILE = OutputKind("an SVG export", rb"<\?xml[^>]*>\s*<!--tmviewer corrections-->")
NAMESPACE = "http://www.w3.org/2000/svg"
# The layout of a sheet of several marks.
CELL_SIZE_PX = 320
CELL_MARGIN_PX = 24
SHEET_COLUMN_COUNT = 4
# Relative to the longer side of the image.
STROKE_WIDTH_RATIO = 0.005
FONT_SIZE_RATIO = 0.05
_ROLE_COLOURS = {Role.FIGURE: "#d6247f", Role.FRAME: "#0b6fd6", Role.WORDS: "#7a6a00"}
_INVALID_XML_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def build_svg_document(marks: Sequence[AnnotatedMark]) -> bytes:
    """Return one mark at the size of its image, or a sheet with a nested `svg` for each."""
    root = etree.Element(f"{{{NAMESPACE}}}svg", nsmap={None: NAMESPACE})
    root.addprevious(etree.Comment("tmviewer corrections"))
    if len(marks) == 1:
        _draw_mark(root, marks[0])
    else:
        _draw_sheet(root, marks)
    return etree.tostring(
        root.getroottree(), encoding="UTF-8", xml_declaration=True, pretty_print=True
    )


def _draw_sheet(root: etree._Element, marks: Sequence[AnnotatedMark]) -> None:
    pitch = CELL_SIZE_PX + 2 * CELL_MARGIN_PX
    row_count = math.ceil(len(marks) / SHEET_COLUMN_COUNT)
    root.set("width", str(pitch * max(1, min(len(marks), SHEET_COLUMN_COUNT))))
    root.set("height", str(pitch * max(1, row_count)))
    for index, mark in enumerate(marks):
        y, x = (pitch * each + CELL_MARGIN_PX for each in divmod(index, SHEET_COLUMN_COUNT))
        _add_element(root, "text", mark.name, x=x, y=y - 6, font_size=12, font_family="sans-serif")
        scale = CELL_SIZE_PX / max(mark.picture.size)
        cell = _add_element(root, "g", transform=f"translate({x} {y}) scale({scale:.6g})")
        _draw_mark(_add_element(cell, "svg", overflow="visible"), mark)


def _draw_mark(svg: etree._Element, mark: AnnotatedMark) -> None:
    picture, correction = mark.picture, mark.correction
    width, height = picture.size
    _set_attributes(
        svg, width=width, height=height, viewBox=f"0 0 {width} {height}", data_sha256=mark.sha256
    )
    _add_element(svg, "title", mark.name)
    _add_element(svg, "desc", f"{correction.state} by {correction.author}, {correction.time}")
    _add_element(
        svg,
        "image",
        x=picture.origin[0],
        y=picture.origin[1],
        width=picture.pixels.shape[1] * picture.scale,
        height=picture.pixels.shape[0] * picture.scale,
        opacity=0.6,
        href=f"data:image/jpeg;base64,{base64.b64encode(mark.thumbnail).decode()}",
    )
    for figure in correction.decomposition.figures:
        _draw_figure(svg, figure, picture.size)


def _draw_figure(svg: etree._Element, figure: Figure, image_size: tuple[int, int]) -> None:
    colour, font_size = _ROLE_COLOURS[figure.role], FONT_SIZE_RATIO * max(image_size)
    group = _add_element(
        svg,
        "g",
        fill="none",
        stroke=colour,
        stroke_width=STROKE_WIDTH_RATIO * max(image_size),
        data_category=get_category_name(figure),
        data_role=figure.role.value,
        data_layers=figure.layers,
        data_count=figure.count,
    )
    for shape in figure.shapes:
        _draw_shape(group, shape)
    if figure.text:
        left, top = figure.points.min(axis=0)
        text = _add_element(group, "text", figure.text, x=left, y=max(top - 2, font_size))
        _set_attributes(
            text, fill=colour, stroke="none", font_size=font_size, font_family="sans-serif"
        )


def _draw_shape(group: etree._Element, shape: Shape) -> None:
    corners = shape.paths[0]
    if shape.kind is Kind.ELLIPSE:
        axes, (x, y) = (corners[[1, 3]] - corners[0]).T / 2, (corners[0] + corners[2]) / 2
        directions, (rx, ry), _ = np.linalg.svd(axes)
        degrees = math.degrees(math.atan2(directions[1, 0], directions[0, 0]))
        rotation = f"rotate({degrees:.2f} {x:.2f} {y:.2f})"
        _add_element(group, "ellipse", cx=x, cy=y, rx=rx, ry=ry, transform=rotation)
    elif shape.kind is Kind.POLYLINES:
        commands = (f"M {_format_points(path)}{' Z' * is_closed(path)}" for path in shape.paths)
        _add_element(group, "path", d=" ".join(commands))
    else:
        _add_element(group, "polygon", points=_format_points(corners))


def _format_points(points: Points) -> str:
    return " ".join(f"{x},{y}" for x, y in points.round(COORDINATE_DECIMALS).tolist())


def _add_element(
    parent: etree._Element, tag: str, text: str = "", **attributes: str | float
) -> etree._Element:
    element = etree.SubElement(parent, f"{{{NAMESPACE}}}{tag}")
    element.text = _INVALID_XML_CHARACTERS.sub("\ufffd", text) or None
    _set_attributes(element, **attributes)
    return element


def _set_attributes(element: etree._Element, **attributes: str | float) -> None:
    for name, value in attributes.items():
        text = value if isinstance(value, str) else str(round(value, COORDINATE_DECIMALS))
        element.set(name.replace("_", "-"), text)
