"""Plain-text labels and text formatting: a name such as `<b>` is displayed literally."""

from datetime import datetime
from html import escape

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFont, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QLabel, QSizePolicy


class Label(QLabel):
    def __init__(self, text: str = "", *, wrap: bool = False, muted: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(wrap)
        if muted:
            self.setForegroundRole(QPalette.ColorRole.PlaceholderText)
        self.setText(text)


class Heading(Label):
    """The title of a pane or a section."""

    def __init__(self, text: str = "", scale: float = 1) -> None:
        super().__init__(text)
        font = self.font()
        font.setBold(True)
        font.setPointSizeF(font.pointSizeF() * scale)
        self.setFont(font)


class ElidedLabel(Label):
    """A single line that is elided in the middle to fit its pane. The tooltip has the full text."""

    def __init__(self, text: str = "", *, muted: bool = False) -> None:
        super().__init__(text, muted=muted)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def setText(self, text: str) -> None:
        super().setText(text)
        self.setToolTip(escape_tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, _: QPaintEvent) -> None:
        elided_text = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideMiddle, self.width()
        )
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), elided_text)


def shrink_font(font: QFont) -> QFont:
    """Return a smaller copy of `font`, for captions and legends."""
    small_font = QFont(font)
    small_font.setPointSizeF(font.pointSizeF() * 0.9)
    return small_font


def escape_tooltip(text: str) -> str:
    """Escape `text` for `setToolTip`, which would otherwise detect and render markup."""
    return f"<p style='white-space: pre-wrap'>{escape(text)}</p>" if text else ""


def escape_mnemonics(text: str) -> str:
    """Escape ampersands in `text`, which a menu, button or tab would treat as mnemonics."""
    return text.replace("&", "&&")


def format_local_time(time: str) -> str:
    """Format the ISO 8601 `time` as local time. Return unparsable (imported) text unchanged."""
    try:
        return f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M}"
    except ValueError, OverflowError, OSError:
        return time


def format_count(count: int, noun: str, plural: str = "") -> str:
    """Return `count` with its noun, such as "1 filing" or "10,745 filings"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
