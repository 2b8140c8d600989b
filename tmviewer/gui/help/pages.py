"""Load the manual's Markdown pages and format them as Qt documents."""

import re
from collections.abc import Iterator

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QImage,
    QPalette,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFrameFormat,
    QTextLength,
    QTextTable,
)
from PySide6.QtWidgets import QTextBrowser

from tmviewer.runtime.resource_paths import RESOURCES

MANUAL_DIRECTORY = RESOURCES / "manual"
MARGIN = 20


def load_pages() -> dict[str, str]:
    """Return each page's text by name: the index first, then the others in the index's order."""
    texts = {path.stem: path.read_text("utf-8") for path in sorted(MANUAL_DIRECTORY.glob("*.md"))}
    ordered_names = ["index", *re.findall(r"\]\(([\w-]+)\.md", texts.get("index", "")), *texts]
    return {name: texts[name] for name in ordered_names if name in texts}


def get_page_title(text: str) -> str:
    return text.partition("\n")[0].lstrip("# ")


def to_anchor(heading: str) -> str:
    """Return the URL fragment of `heading`, following the convention of code hosts."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def iter_blocks(document: QTextDocument) -> Iterator[QTextBlock]:
    return map(document.findBlockByNumber, range(document.blockCount()))


def format_page(browser: QTextBrowser) -> None:
    """Set the margins, table borders and image sizes of the Markdown page in `browser`."""
    document, palette = browser.document(), browser.palette()
    document.setDocumentMargin(MARGIN)
    document.setIndentWidth(22)
    for block in iter_blocks(document):
        cursor, style = QTextCursor(block), block.blockFormat()
        if style.headingLevel():
            style.setTopMargin(18 if block.blockNumber() else 0)
            style.setBottomMargin(8)
        elif style.hasProperty(QTextFormat.Property.BlockCodeLanguage):
            style.setBackground(palette.midlight())
            style.setNonBreakableLines(False)
        elif not cursor.currentTable():
            style.setTopMargin(2 if block.textList() else 8)
            style.setBottomMargin(2 if block.textList() else 8)
        cursor.setBlockFormat(style)
        _fit_pictures(block, browser)
    for table in document.rootFrame().childFrames():
        if isinstance(table, QTextTable):
            _format_table(table, palette)


def _fit_pictures(block: QTextBlock, browser: QTextBrowser) -> None:
    for span in block.textFormats():
        if span.format.isImageFormat():
            picture = span.format.toImageFormat()
            image = QImage(str(MANUAL_DIRECTORY / picture.name()))
            # Qt would downscale it without smoothing, making screenshot text illegible.
            picture.setWidth(min(image.width(), browser.width() - 4 * MARGIN))
            pixels = round(picture.width() * browser.devicePixelRatio())
            image = image.scaledToWidth(pixels, Qt.TransformationMode.SmoothTransformation)
            picture.setName(f"fitted:{picture.name()}")
            resource_type = QTextDocument.ResourceType.ImageResource
            browser.document().addResource(resource_type, QUrl(picture.name()), image)
            picture.setMaximumWidth(QTextLength(QTextLength.Type.PercentageLength, 100))
            cursor = QTextCursor(block)
            cursor.setPosition(block.position() + span.start)
            cursor.setPosition(cursor.position() + span.length, QTextCursor.MoveMode.KeepAnchor)
            cursor.setCharFormat(picture)


def _format_table(table: QTextTable, palette: QPalette) -> None:
    style = table.format()
    style.setBorderCollapse(True)
    style.setBorder(1)
    style.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
    style.setBorderBrush(palette.mid())
    style.setCellPadding(5)
    style.setTopMargin(6)
    style.setBottomMargin(6)
    table.setFormat(style)
