"""Conversion of pictures and coordinates to Qt types."""

import math
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPolygonF, QTransform

from tmviewer.imaging.picture import Picture
from tmviewer.runtime.arrays import FloatArray, Points


def get_picture_rect(picture: Picture) -> QRectF:
    """Return the rectangle of `picture` in the original image's coordinates."""
    height, width = picture.pixels.shape[:2]
    return QRectF(*picture.origin, width * picture.scale, height * picture.scale)


def to_image(picture: Picture) -> QImage:
    pixels = np.ascontiguousarray(picture.pixels)
    height, width = pixels.shape[:2]
    borrowed = QImage(pixels.data, width, height, pixels.strides[0], QImage.Format.Format_RGB888)
    return borrowed.convertToFormat(QImage.Format.Format_RGB32)


def to_polygon(points: Points) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in points.tolist()])


def to_transform(matrix: FloatArray) -> QTransform:
    """Convert the (2, 3) affine `matrix` to a `QTransform`."""
    return QTransform(*matrix.T.ravel().tolist())


def compute_bounding_rect(points: Points) -> QRectF:
    return QRectF(QPointF(*points.min(axis=0)), QPointF(*points.max(axis=0)))


def compute_fit_transform(source: QRectF, target: QRectF) -> QTransform:
    """Return the transform that fits and centres `source` in `target` at the same aspect ratio."""
    scale = min(target.width() / source.width(), target.height() / source.height())
    shift = target.center() - source.center() * scale
    return QTransform(scale, 0, 0, scale, shift.x(), shift.y())


def paint_picture(painter: QPainter, picture: Picture, fade: float = 0) -> None:
    """Paint `picture` in the original's coordinates with opacity 1 - `fade`."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.setOpacity(1 - fade)
    device_scale = abs(painter.deviceTransform().determinant()) ** 0.5 * picture.scale
    mipmap_level = max(0, int(-math.log2(device_scale)))
    painter.drawImage(get_picture_rect(picture), _create_mipmap(picture, mipmap_level))
    painter.restore()


def create_blank_image(width: int, height: int, colour: QColor | Qt.GlobalColor) -> QImage:
    image = QImage(width, height, QImage.Format.Format_RGB32)
    image.fill(colour)
    return image


@lru_cache(maxsize=4)
def _create_mipmap(picture: Picture, level: int) -> QImage:
    """Downscale `picture` by 2 ** `level`; bilinear sampling alone loses thin lines below half
    size.
    """
    image = to_image(picture)
    width = max(1, image.width() >> level)
    return image.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
