"""Painting a wording in place of an image, and marking up the letters that match."""

from collections.abc import Iterable
from html import escape

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter

from tmviewer.measures.wording_comparison import MatchKind, Segment, WordingComparison

TEXT_COLOUR = QColor("#1c2330")
# Sound is also in italics, so that the two differ without colour.
_MATCH_STYLE = f"color: {TEXT_COLOUR.name()}; font-weight: bold"
MATCH_STYLES = {
    MatchKind.SPELLING: f"{_MATCH_STYLE}; background-color: #ffe08a",
    MatchKind.SOUND: f"{_MATCH_STYLE}; background-color: #b5dcff; font-style: italic",
}
# The font's size as a fraction of the frame's height: the largest at which the text fits is used.
FONT_SIZE_FRACTIONS = (0.26, 0.21, 0.17, 0.14, 0.12)
MAX_FONT_SIZE_PX = 64
MAX_PAINTED_CHARACTERS = 200
# Of a long unmatched passage, this many characters are shown at each end.
CONTEXT_CHARACTERS = 20


def paint_wording(painter: QPainter, frame: QRect, wording: str) -> None:
    """Paint `wording` as plain text on white, centred in `frame` and clipped to it."""
    text, area = wording[:MAX_PAINTED_CHARACTERS], frame.adjusted(4, 4, -4, -4)
    centred = Qt.AlignmentFlag.AlignCenter.value
    font, flags = QFont(painter.font()), centred | Qt.TextFlag.TextWordWrap.value
    font.setBold(True)
    for fraction in FONT_SIZE_FRACTIONS:
        font.setPixelSize(max(min(round(frame.height() * fraction), MAX_FONT_SIZE_PX), 1))
        if area.contains(QFontMetrics(font).boundingRect(area, flags, text)):
            break
    else:
        flags = centred | Qt.TextFlag.TextWrapAnywhere.value
    painter.save()
    painter.fillRect(frame, Qt.GlobalColor.white)
    painter.setFont(font)
    painter.setPen(TEXT_COLOUR)
    painter.drawText(area, flags, text)
    painter.restore()


def format_comparison_html(comparison: WordingComparison, label_colour: str) -> str:
    """Return a table of both wordings with the matching letters highlighted, and a key."""
    kinds = [kind for kind in MatchKind if any(each.kind is kind for each in comparison.query)]
    key = " ".join(_format_segments([Segment(f"by {kind}", kind)]) for kind in kinds)
    cells = {
        "Query": _format_segments(comparison.query),
        "Hit": _format_segments(comparison.hit),
        "Matched": key,
    }
    rows = "".join(
        f"<tr><td style='color: {label_colour}; padding-right: 8px'>{label}</td>"
        f"<td>{cell}</td></tr>"
        for label, cell in cells.items()
        if cell
    )
    return f"<table cellspacing='0' cellpadding='1'>{rows}</table>"


def _shorten_text(text: str) -> str:
    if len(text) <= 3 * CONTEXT_CHARACTERS:
        return text
    return f"{text[:CONTEXT_CHARACTERS]} … {text[-CONTEXT_CHARACTERS:]}"


def _format_segments(segments: Iterable[Segment]) -> str:
    return "".join(
        f"<span style='{MATCH_STYLES[each.kind]}'>{escape(each.text)}</span>"
        if each.kind
        else escape(_shorten_text(each.text))
        for each in segments
    )
