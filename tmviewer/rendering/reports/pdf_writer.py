"""Pagination of rich-text blocks into a PDF. A block that fits on one page is not split."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSizeF, Qt, QUrl
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QFont,
    QFontMetricsF,
    QImage,
    QPageLayout,
    QPageSize,
    QPainter,
    QPalette,
    QPdfWriter,
    QTextDocument,
    QTextOption,
)

from tmviewer.rendering.reports.document import uses_letter_paper
from tmviewer.runtime.resource_paths import VERSION
from tmviewer.storage.outputs import OutputKind, write_output

PDF_REPORT = OutputKind(
    "a PDF report", rb"%PDF.*/Creator \(\xfe\xff" + "tmviewer".encode("utf-16-be")
)
# Sizes in a block's markup are pixels at this resolution.
DOTS_PER_INCH = 96
MARGINS_MM = QMarginsF(20, 16, 18, 12)
FOOTER_HEIGHT_PX = 28
BLOCK_GAP_PX = 14
MUTED_COLOUR = "#555d68"


@dataclass(frozen=True)
class Block:
    markup: str
    images: Sequence[QImage] = ()
    """The markup references each image by index: `<img src="0">`."""


def escape_text(text: str) -> str:
    """Escape `text` for literal display in markup."""
    return escape(text).replace("\n", "<br>")


def write_pdf(path: Path, title: str, blocks: Sequence[Block]) -> None:
    # Qt does not report write errors, so render to a buffer first.
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setTitle(title)
    writer.setCreator(f"tmviewer {VERSION}")
    writer.setResolution(DOTS_PER_INCH)
    writer.setPageSize(
        QPageSize.PageSizeId.Letter if uses_letter_paper() else QPageSize.PageSizeId.A4
    )
    writer.setPageMargins(MARGINS_MM, QPageLayout.Unit.Millimeter)
    content_size = QSizeF(writer.width(), writer.height() - FOOTER_HEIGHT_PX)
    pages = _split_into_pages(
        [_create_document(block, writer, content_size) for block in blocks], content_size.height()
    )
    with QPainter(writer) as painter:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        for number, page in enumerate(pages, 1):
            if number > 1:
                writer.newPage()
            for document, top in page:
                _paint_document(painter, document, top, content_size)
            _paint_footer(painter, content_size, title, f"Page {number} of {len(pages)}")
    with write_output(path, PDF_REPORT) as temporary_path:
        temporary_path.write_bytes(_repair_unicode_map(bytes(buffer.data().data())))


def _repair_unicode_map(pdf: bytes) -> bytes:
    """Repair the ToUnicode map of `pdf`, which text search and copying use.

    Qt maps each glyph to the first character that uses it, which turns spaces into tabs and many
    Chinese characters into radicals.
    """

    def normalise_code_point(code: re.Match[bytes]) -> bytes:
        character = unicodedata.normalize("NFKC", chr(int(code[1], 16))).replace("\t", " ")
        return b"<%04X>" % ord(character)

    return re.sub(
        rb"(?m)^(<\w{4}> <\w{4}> )(\[[<>\w ]+\])$",
        lambda line: line[1] + re.sub(rb"<(0009|2F[0-9A-D]\w)>", normalise_code_point, line[2]),
        pdf,
    )


def _create_font(size_px: int) -> QFont:
    font = QFont()
    font.setPixelSize(size_px)
    # Ligatures would leave the text unsearchable: "filings" must not become "ﬁlings".
    font.setFeature(QFont.Tag("liga"), 0)
    return font


def _create_document(block: Block, writer: QPdfWriter, content_size: QSizeF) -> QTextDocument:
    document = QTextDocument()
    document.documentLayout().setPaintDevice(writer)
    document.setDefaultFont(_create_font(11))
    document.setDocumentMargin(0)
    option = QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    option.setUseDesignMetrics(True)
    document.setDefaultTextOption(option)
    for index, image in enumerate(block.images):
        document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(str(index)), image)
    document.setHtml(block.markup)
    document.setTextWidth(content_size.width())
    if document.size().height() > content_size.height():
        document.setPageSize(content_size)
    return document


def _split_into_pages(
    documents: list[QTextDocument], height: float
) -> list[list[tuple[QTextDocument, float]]]:
    """Return each page's documents and their top offsets, negative for continued documents."""
    pages: list[list[tuple[QTextDocument, float]]] = [[]]
    top = 0.0
    for document in documents:
        if top and top + document.size().height() > height:
            pages.append([])
            top = 0
        pages[-1].append((document, top))
        pages += (
            [(document, -height * page_offset)] for page_offset in range(1, document.pageCount())
        )
        top += document.size().height() + BLOCK_GAP_PX
    return pages


def _paint_document(
    painter: QPainter, document: QTextDocument, top: float, content_size: QSizeF
) -> None:
    context = QAbstractTextDocumentLayout.PaintContext()
    # The page is white regardless of the theme.
    context.palette = QPalette(Qt.GlobalColor.white)
    context.clip = QRectF(0, -top, content_size.width(), content_size.height())
    painter.save()
    painter.translate(0, top)
    painter.setClipRect(context.clip)
    document.documentLayout().draw(painter, context)
    painter.restore()


def _paint_footer(painter: QPainter, content_size: QSizeF, title: str, page: str) -> None:
    footer = QRectF(0, content_size.height(), content_size.width(), FOOTER_HEIGHT_PX)
    painter.setFont(_create_font(9))
    painter.setPen(MUTED_COLOUR)
    metrics = QFontMetricsF(painter.font(), painter.device())
    elided_title = metrics.elidedText(
        title, Qt.TextElideMode.ElideRight, 0.75 * content_size.width()
    )
    bottom = Qt.AlignmentFlag.AlignBottom
    painter.drawText(footer, bottom | Qt.AlignmentFlag.AlignLeft, elided_title)
    painter.drawText(footer, bottom | Qt.AlignmentFlag.AlignRight, page)
