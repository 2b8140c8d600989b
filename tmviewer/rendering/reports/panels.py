"""The square pictures of marks in reports."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from tmviewer.imaging.picture import Picture
from tmviewer.rendering.images import (
    compute_fit_transform,
    create_blank_image,
    get_picture_rect,
    paint_picture,
)
from tmviewer.rendering.wording import paint_wording

QUERY_SIZE_PX = 190
PANEL_SIZE_PX = 150
# Image pixels per page pixel, which gives about 200 dpi.
PIXEL_RATIO = 2
PART_COLOUR = QColor("#1f66d1")
BORDER_COLOUR = "#c5cad3"


def render_mark(picture: Picture | None, wording: str, size_px: int) -> QImage | None:
    """Render `picture`, or else `wording`. Return None if there is neither."""
    if picture:
        return render_picture(picture, size_px)
    if not wording:
        return None
    image = create_blank_image(size_px * PIXEL_RATIO, size_px * PIXEL_RATIO, QColor(BORDER_COLOUR))
    with QPainter(image) as painter:
        paint_wording(painter, image.rect().adjusted(1, 1, -1, -1), wording)
    return image


def render_picture(picture: Picture, size_px: int, outlines: Sequence[QRectF] = ()) -> QImage:
    image = create_blank_image(
        size_px * PIXEL_RATIO, size_px * PIXEL_RATIO, QColor(*picture.background)
    )
    with QPainter(image) as painter:
        painter.setPen(BORDER_COLOUR)
        painter.drawRect(image.rect().adjusted(0, 0, -1, -1))
        content_rect = QRectF(image.rect()).adjusted(8, 8, -8, -8)
        transform = compute_fit_transform(get_picture_rect(picture), content_rect)
        painter.setTransform(transform)
        paint_picture(painter, picture)
        painter.resetTransform()
        painter.setPen(QPen(PART_COLOUR, 2 * PIXEL_RATIO))
        for outline in outlines:
            painter.drawRect(transform.mapRect(outline) & content_rect)
    return image
