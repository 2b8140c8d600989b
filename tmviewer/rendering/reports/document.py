"""A document as sections, which the PDF and DOCX writers both lay out."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QLocale
from PySide6.QtGui import QImage


@dataclass(frozen=True)
class Section:
    """All text is plain. Every part is optional, and they follow in this order."""

    heading: str = ""
    subheading: str = ""
    text: str = ""
    image: QImage | None = None
    """A square, to the left of `fields`."""
    fields: Sequence[tuple[str, str]] = ()
    """(label, text) pairs. One without text is left out."""
    footer_markup: str = ""
    """Rich text below the fields, in PDF only."""
    strip: Sequence[tuple[str, QImage]] = ()
    """Captioned images in a row above the fields, in PDF only."""


@dataclass(frozen=True)
class Document:
    title: str
    sections: Sequence[Section]
    letterhead: str = ""
    """Its first line is printed larger than the others."""


def uses_letter_paper() -> bool:
    """Return whether the user's locale has Letter paper, and not A4."""
    return QLocale().measurementSystem() == QLocale.MeasurementSystem.ImperialUSSystem
