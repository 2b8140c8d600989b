"""Paints a row of the figure list: a picture of the figure, and its hide and lock buttons."""

from functools import lru_cache

from PySide6.QtCore import (
    QAbstractItemModel,
    QEvent,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QRectF,
    QSize,
    Qt,
)
from PySide6.QtGui import QColor, QIcon, QImage, QMouseEvent, QPainter, QPixmap
from PySide6.QtWidgets import QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from tmviewer.decomposition.model import Figure, Role
from tmviewer.gui.editor.controller import Editor
from tmviewer.gui.theme import get_icon
from tmviewer.imaging.picture import Picture
from tmviewer.rendering.images import (
    compute_bounding_rect,
    compute_fit_transform,
    create_blank_image,
    paint_picture,
)
from tmviewer.rendering.overlay import get_figure_colour, get_figure_curves
from tmviewer.rendering.overlay_painter import OverlayPainter

type ModelIndex = QModelIndex | QPersistentModelIndex

PICTURE_SIZE = QSize(44, 30)
BUTTON_WIDTH = 22
HIDE_BUTTON, LOCK_BUTTON = 0, 1
_MOUSE_BUTTON_EVENTS = (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick)


class FigureDelegate(QStyledItemDelegate):
    def __init__(self, editor: Editor, view: QListWidget) -> None:
        super().__init__(view)
        self._editor, self._view = editor, view

    def sizeHint(self, option: QStyleOptionViewItem, index: ModelIndex) -> QSize:
        return QSize(0, PICTURE_SIZE.height() + 4)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        target, figures = self._editor.target, self._editor.draft.decomposition.figures
        if target is None or index.row() >= len(figures):
            return
        figure, protection = figures[index.row()], self._editor.protection
        item_option = QStyleOptionViewItem(option)
        self.initStyleOption(item_option, index)
        image = render_figure(target.picture, figure, self._view.devicePixelRatioF())
        item_option.icon, item_option.decorationSize = QIcon(QPixmap.fromImage(image)), PICTURE_SIZE
        item_option.features |= QStyleOptionViewItem.ViewItemFeature.HasDecoration
        item_option.rect = option.rect.adjusted(0, 0, -2 * BUTTON_WIDTH, 0)
        self._view.style().drawControl(
            QStyle.ControlElement.CE_ItemViewItem, item_option, painter, self._view
        )
        for button, is_set, icon_names in (
            (HIDE_BUTTON, figure in protection.hidden, ("eye-outline", "eye-off")),
            (LOCK_BUTTON, figure in protection.locked, ("lock-open-variant-outline", "lock")),
        ):
            get_icon(icon_names[is_set]).paint(
                painter,
                get_button_rect(option.rect, button).adjusted(3, 9, -3, -9),
                mode=QIcon.Mode.Normal if is_set else QIcon.Mode.Disabled,
            )

    def editorEvent(
        self,
        event: QEvent,
        model: QAbstractItemModel,
        option: QStyleOptionViewItem,
        index: ModelIndex,
    ) -> bool:
        if not isinstance(event, QMouseEvent) or event.button() != Qt.MouseButton.LeftButton:
            return False
        protection = self._editor.protection
        for button, toggle in (
            (HIDE_BUTTON, protection.toggle_hidden),
            (LOCK_BUTTON, protection.toggle_locked),
        ):
            if get_button_rect(option.rect, button).contains(event.position().toPoint()):
                if event.type() in _MOUSE_BUTTON_EVENTS:
                    figure = self._editor.draft.decomposition.figures[index.row()]
                    self._editor.set_protection(toggle([figure]))
                return True
        return False


def get_button_rect(row_rect: QRect, button: int) -> QRect:
    left = row_rect.right() + 1 - (2 - button) * BUTTON_WIDTH
    return QRect(left, row_rect.top(), BUTTON_WIDTH, row_rect.height())


@lru_cache(maxsize=64)
def render_figure(picture: Picture, figure: Figure, pixel_ratio: float) -> QImage:
    """Render the part of `picture` that `figure` covers, outlined unless it is words."""
    size = PICTURE_SIZE * pixel_ratio
    image = create_blank_image(size.width(), size.height(), QColor(*picture.background))
    margin, is_words = picture.scale, figure.role is Role.WORDS
    bounds = compute_bounding_rect(figure.points).adjusted(-margin, -margin, margin, margin)
    with QPainter(image) as painter:
        painter.setTransform(
            compute_fit_transform(bounds, QRectF(image.rect()).adjusted(2, 2, -2, -2))
        )
        painter.setClipRect(bounds)
        paint_picture(painter, picture, 0 if is_words else 0.7)
        painter.setClipping(False)
        if not is_words:
            with OverlayPainter(painter) as overlay_painter:
                overlay_painter.draw_lines(
                    get_figure_curves(figure), get_figure_colour(figure), pixel_ratio, halo=False
                )
    image.setDevicePixelRatio(pixel_ratio)
    return image
