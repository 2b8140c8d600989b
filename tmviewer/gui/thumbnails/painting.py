"""Tile geometry and painting. Captions, tags and buttons are all below the picture."""

from functools import cache
from pathlib import PurePosixPath
from statistics import mode

from PySide6.QtCore import QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QImage,
    QPainter,
    QPalette,
    QPen,
    QPixmap,
    QPixmapCache,
)

from tmviewer.evaluation.grades import Grade
from tmviewer.gui.theme import ERROR_COLOUR, SUCCESS_COLOUR, get_icon
from tmviewer.gui.thumbnails.tile import Tile
from tmviewer.gui.widgets.labels import shrink_font
from tmviewer.register.values import normalize_number
from tmviewer.rendering.wording import paint_wording

PADDING = 5
TAG_ROW_HEIGHT = 18
# A file name that is at most this much too wide is condensed, and a longer one is wrapped.
MAX_NAME_CONDENSATION = 1.3
WHITE = QColor("white")
_MUTED_COLOUR = QColor(120, 128, 140, 150)
# The (icon name, colour) of each grade's button.
_GRADE_STYLES = {
    Grade.NOT_RELEVANT: ("close-thick", ERROR_COLOUR),
    Grade.SIMILAR: ("check-bold", SUCCESS_COLOUR),
    Grade.CONFUSINGLY_SIMILAR: ("check-all", QColor("#6f42c1")),
}
_ALIGN_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def get_grade_button_rect(cell: QRect, grade: int) -> QRect:
    """Return the rectangle of the button for `grade` in `cell`. The highest grade is leftmost."""
    pitch = TAG_ROW_HEIGHT + 2
    left = cell.right() - PADDING - (grade + 1) * pitch + 3
    return QRect(left, _get_tag_row_rect(cell).top(), TAG_ROW_HEIGHT, TAG_ROW_HEIGHT)


def get_picture_frame(cell: QRect) -> QRect:
    size = QSize(cell.width() - 2 * PADDING, _compute_picture_height(cell.width()))
    return QRect(cell.topLeft() + QPoint(PADDING, PADDING), size)


def compute_cell_height(width: int, font: QFont, has_scores: bool) -> int:
    """Without scores, a cell has one line of text, and its wording shares the row of the tags."""
    text_height = (3 if has_scores else 1) * QFontMetrics(shrink_font(font)).height()
    return PADDING + _compute_picture_height(width) + 2 + text_height + TAG_ROW_HEIGHT + 3


def _get_tag_row_rect(cell: QRect) -> QRect:
    top = cell.bottom() - TAG_ROW_HEIGHT - 2
    return QRect(cell.left() + PADDING, top, cell.width() - 2 * PADDING, TAG_ROW_HEIGHT)


class TilePainter:
    """Paints the tiles of one frame."""

    def __init__(self, painter: QPainter, palette: QPalette) -> None:
        self._painter = painter
        self._palette = palette
        self._font = shrink_font(painter.font())
        self._tag_font = shrink_font(self._font)
        self._bold_font = QFont(self._font)
        self._bold_font.setBold(True)
        self._metrics = QFontMetrics(self._font)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)

    def paint_highlight(self, cell: QRect, *, selected: bool, focused: bool, hovered: bool) -> None:
        if not (selected or focused or hovered):
            return
        accent = self._palette.highlight().color()
        fill_colour = QColor(accent)
        fill_colour.setAlpha(70 if selected else 22)
        self._painter.setBrush(fill_colour)
        self._painter.setPen(QPen(accent, 1.5) if focused else QPen(Qt.PenStyle.NoPen))
        self._painter.drawRoundedRect(QRectF(cell).adjusted(1, 1, -1, -1), 5, 5)

    def paint_tile(
        self, cell: QRect, tile: Tile, image: QImage | None, *, show_buttons: bool
    ) -> None:
        frame, tag_row = get_picture_frame(cell), _get_tag_row_rect(cell)
        self.paint_picture(frame, image, tile)
        has_buttons = False
        for grade, (icon_name, colour) in _GRADE_STYLES.items():
            is_assigned = tile.grade is not None and _clamp_grade(tile.grade) == grade
            if is_assigned or show_buttons:
                rect, has_buttons = get_grade_button_rect(cell, grade), True
                self._paint_round_icon(rect, icon_name, colour if is_assigned else _MUTED_COLOUR)
                tag_row.setRight(min(tag_row.right(), rect.left() - 2))
        for badge in tile.badges:
            rect = QRect(tag_row.topLeft(), QSize(TAG_ROW_HEIGHT, TAG_ROW_HEIGHT))
            self._paint_round_icon(rect, badge.icon, badge.colour)
            tag_row.setLeft(rect.right() + 2)
        tags = [f"×{len(tile.filings)}"] * bool(tile.filings) + [*tile.tags]
        self._paint_tags(tag_row, tags)
        line_rect = QRect(frame.x(), frame.bottom() + 3, frame.width(), self._metrics.height())
        if tile.score is not None:
            self._paint_score(line_rect, tile)
            line_rect.translate(0, line_rect.height())
        is_tag_row_free = not (tags or tile.badges or has_buttons)
        self._paint_caption(line_rect, tile, tile.score is not None or is_tag_row_free)

    def paint_picture(self, frame: QRect, image: QImage | None, tile: Tile) -> None:
        painter = self._painter
        if tile.is_word_only:
            paint_wording(painter, frame, tile.wording)
        elif image is None or image.isNull():
            painter.fillRect(frame, self._palette.midlight())
            return
        else:
            painter.fillRect(frame, _estimate_background_colour(image))
            scaled = _get_scaled_pixmap(
                image, frame.size() - QSize(8, 8), painter.device().devicePixelRatio()
            )
            rect = QRect(QPoint(), scaled.deviceIndependentSize().toSize())
            rect.moveCenter(frame.center())
            painter.drawPixmap(rect.topLeft(), scaled)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if tile.grade is None:
            painter.setPen(self._palette.mid().color())
        else:
            painter.setPen(QPen(_GRADE_STYLES[_clamp_grade(tile.grade)][1], 2))
        painter.drawRect(QRectF(frame).adjusted(0.5, 0.5, -0.5, -0.5))

    def _paint_tags(self, row_rect: QRect, tags: list[str]) -> None:
        """Paint the leading `tags` that fit in `row_rect`, then the number of the others."""
        painter, metrics = self._painter, QFontMetrics(self._tag_font)
        painter.setFont(self._tag_font)
        for count in range(len(tags), -1, -1):
            texts = tags[:count] + [f"+{len(tags) - count}"] * (count < len(tags))
            widths = [metrics.horizontalAdvance(text) + 5 for text in texts]
            if sum(widths) + len(widths) <= row_rect.width() + PADDING:
                break
        left = row_rect.left()
        for text, width in zip(texts, widths, strict=True):
            tag_rect = QRect(left, row_rect.top() + 1, width, row_rect.height() - 2)
            painter.setPen(_MUTED_COLOUR)
            painter.setBrush(self._palette.window())
            painter.drawRoundedRect(QRectF(tag_rect).adjusted(0.5, 0.5, -0.5, -0.5), 3, 3)
            painter.setPen(self._palette.text().color())
            painter.drawText(tag_rect, Qt.AlignmentFlag.AlignCenter, text)
            left += width + 1

    def _paint_round_icon(self, rect: QRect, icon_name: str, colour: QColor) -> None:
        painter = self._painter
        painter.setPen(WHITE)
        painter.setBrush(colour)
        painter.drawEllipse(rect)
        inner = rect.adjusted(3, 3, -3, -3)
        painter.drawPixmap(
            inner, _get_icon_pixmap(icon_name, inner.width(), painter.device().devicePixelRatio())
        )

    def _paint_score(self, line_rect: QRect, tile: Tile) -> None:
        painter = self._painter
        rank, score = f"{tile.rank:,}" if tile.rank else "", f"{tile.score:.2f}"
        # A small tile has room for the band's name or for the score, and shows the name.
        full_width = self._metrics.horizontalAdvance(f"{rank}   {tile.band} {score}")
        text = f"{tile.band} {score}" if full_width <= line_rect.width() else tile.band or score
        painter.setPen(self._palette.text().color())
        painter.setFont(self._font)
        painter.drawText(line_rect, _ALIGN_RIGHT, text)
        painter.setFont(self._bold_font)
        painter.drawText(line_rect, _ALIGN_LEFT, rank)

    def _paint_caption(self, line_rect: QRect, tile: Tile, has_second_line: bool) -> None:
        painter, width = self._painter, line_rect.width()
        first_line, second_line = split_caption(tile, self._metrics, width, has_second_line)
        alignment = Qt.AlignmentFlag.AlignCenter if tile.score is None else _ALIGN_LEFT
        painter.setFont(self._font)
        painter.setPen(self._palette.placeholderText().color())
        painter.drawText(line_rect.translated(0, line_rect.height()), alignment, second_line)
        painter.setPen(self._palette.text().color())
        scale = min(1, width / (self._metrics.horizontalAdvance(first_line) + 1))
        painter.save()
        painter.translate(line_rect.topLeft())
        painter.scale(scale, 1)
        painter.drawText(QRectF(0, 0, width / scale, line_rect.height()), alignment, first_line)
        painter.restore()


def split_caption(
    tile: Tile, metrics: QFontMetrics, width: int, has_second_line: bool
) -> tuple[str, str]:
    """Return the lines of the caption of `tile`. The first is condensed if it exceeds `width`.

    The first line is the filing's number, which is never elided, or else its file name.
    """
    stem = tile.name if tile.is_word_only else PurePosixPath(tile.name).stem
    number = next((record.number for record in tile.records if record.number), "")
    first_line = number or stem
    is_named_by_number = normalize_number(number) in normalize_number(stem)
    second_line = tile.wording or ("" if is_named_by_number else stem)
    full_width, can_wrap = (
        metrics.horizontalAdvance(first_line),
        has_second_line and not second_line,
    )
    if full_width > MAX_NAME_CONDENSATION * width:
        length = len(first_line) * width // full_width
        if can_wrap and metrics.horizontalAdvance(first_line[length:]) <= width:
            return first_line[:length], first_line[length:]
        # File names tend to differ at their ends.
        if not (number or stem.isdecimal()):
            length *= can_wrap
            remainder = metrics.elidedText(stem[length:], Qt.TextElideMode.ElideMiddle, width)
            if can_wrap:
                return stem[:length], remainder
            first_line = remainder
    second_line = metrics.elidedText(second_line, Qt.TextElideMode.ElideRight, width)
    return first_line, second_line if has_second_line else ""


def _clamp_grade(grade: int) -> Grade:
    """Map an imported grade outside the scale to the nearest button."""
    return Grade(min(max(grade, min(Grade)), max(Grade)))


def _compute_picture_height(cell_width: int) -> int:
    """Return a height less than the width, because most marks are wider than tall."""
    return round((cell_width - 2 * PADDING) * 0.85)


def _estimate_background_colour(image: QImage) -> QColor:
    """Return the modal border colour of `image`; JPEG artefacts make one pixel unreliable."""
    sample_xs = 0, image.width() // 2, image.width() - 1
    return QColor(mode(image.pixel(x, y) for x in sample_xs for y in (0, image.height() - 1)))


def _get_scaled_pixmap(image: QImage, max_size: QSize, pixel_ratio: float) -> QPixmap:
    key = f"tile {image.cacheKey()} {max_size.width()} {pixel_ratio}"
    pixmap = QPixmap()
    if not QPixmapCache.find(key, pixmap):
        aspect_mode, transform_mode = (
            Qt.AspectRatioMode.KeepAspectRatio,
            Qt.TransformationMode.SmoothTransformation,
        )
        pixmap = QPixmap.fromImage(
            image.scaled(max_size * pixel_ratio, aspect_mode, transform_mode)
        )
        pixmap.setDevicePixelRatio(pixel_ratio)
        QPixmapCache.insert(key, pixmap)
    return pixmap


@cache
def _get_icon_pixmap(name: str, side: int, pixel_ratio: float) -> QPixmap:
    return get_icon(name, WHITE).pixmap(QSize(side, side) * pixel_ratio)
