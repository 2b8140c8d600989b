"""Export a plot as SVG or PNG. pyqtgraph's SVG exporter fails on the paths that Qt 6 writes."""

import re
from pathlib import Path
from typing import Any
from xml.dom import minidom

from PySide6.QtCore import QBuffer, QPointF, QRectF
from PySide6.QtGui import QImage, QImageWriter, QPainter, QTransform
from PySide6.QtSvg import QSvgGenerator, QSvgRenderer

from tmviewer.storage.outputs import OutputKind, write_output

PNG_SCALE = 3
# Stored in the file's metadata. Qt compresses a PNG text of 40 characters or more.
_SOFTWARE_TAG = "tmviewer plot"
PLOT = OutputKind("a plot", b".*" + _SOFTWARE_TAG.encode())
_NUMBER_PATTERN = r"[-+.\de]+"


def save_plot(view: Any, description: str, path: Path) -> None:
    """Save the `PlotWidget` `view` at its current size: as SVG if `path` ends in .svg, else PNG."""
    svg = _flatten_stroke_transforms(_render_svg(view, description))
    with write_output(path, PLOT) as temporary_path:
        if path.suffix.lower() == ".svg":
            temporary_path.write_bytes(
                svg.replace(b"<svg", f"<!-- {_SOFTWARE_TAG} --><svg".encode(), 1)
            )
            return
        image = QImage(view.size() * PNG_SCALE, QImage.Format.Format_RGB32)
        image.fill("white")
        image.setText("Software", _SOFTWARE_TAG)
        with QPainter(image) as painter:
            QSvgRenderer(svg).render(painter)
        if not (writer := QImageWriter(str(temporary_path), b"png")).write(image):
            raise OSError(writer.errorString())
        writer.device().close()  # Windows cannot rename an open file.


def _render_svg(view: Any, description: str) -> bytes:
    buffer, generator = QBuffer(), QSvgGenerator()
    generator.setOutputDevice(buffer)
    generator.setSize(view.size())
    generator.setViewBox(view.rect())
    generator.setResolution(view.logicalDpiX())
    generator.setTitle(view.accessibleName())
    generator.setDescription(description)
    items = [item for item in view.scene().items() if hasattr(item, "setExportMode")]
    for item in items:  # Otherwise symbols are drawn from low-resolution cached pixmaps.
        item.setExportMode(True)
    with QPainter(generator) as painter:
        view.render(painter, QRectF(view.rect()))
    for item in items:
        item.setExportMode(False)
    return bytes(buffer.data().data())


def _flatten_stroke_transforms(svg: bytes) -> bytes:
    """Convert the lines of `svg` from data coordinates to page coordinates.

    Qt relies on `non-scaling-stroke`; many viewers ignore it and draw strokes that cover the page.
    """
    document = minidom.parseString(svg)
    for group in document.getElementsByTagName("g"):
        lines = [node for node in group.childNodes if isinstance(node, minidom.Element)]
        if {line.getAttribute("vector-effect") for line in lines} != {"non-scaling-stroke"}:
            continue
        if not {line.tagName for line in lines} <= {"path", "polyline"}:
            continue
        transform = QTransform(
            *map(float, re.findall(_NUMBER_PATTERN, group.getAttribute("transform")))
        )
        group.removeAttribute("transform")
        for line in lines:
            attribute_name = "d" if line.tagName == "path" else "points"
            line.setAttribute(
                attribute_name, _transform_points(line.getAttribute(attribute_name), transform)
            )
            line.removeAttribute("vector-effect")
    return document.toxml("utf-8")


def _transform_points(points: str, transform: QTransform) -> str:
    def transform_pair(pair: re.Match[str]) -> str:
        point = transform.map(QPointF(float(pair[1]), float(pair[2])))
        return f"{point.x():.2f},{point.y():.2f}"

    return re.sub(f"({_NUMBER_PATTERN}),({_NUMBER_PATTERN})", transform_pair, points)
