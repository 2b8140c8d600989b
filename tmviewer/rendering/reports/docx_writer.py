"""The layout of a `Document` as a Word file."""

import io
import re
import zipfile
from pathlib import Path

import docx
from docx.document import Document as WordDocument
from docx.shared import Emu, Inches, Mm
from PySide6.QtCore import QBuffer
from PySide6.QtGui import QImage

from tmviewer.rendering.reports.document import Document, Section, uses_letter_paper
from tmviewer.rendering.reports.panels import PIXEL_RATIO
from tmviewer.rendering.reports.pdf_writer import DOTS_PER_INCH
from tmviewer.runtime.resource_paths import VERSION
from tmviewer.storage.outputs import OutputKind, write_output

# A word processor compresses the properties, so a report that was edited there is not replaced.
DOCX_REPORT = OutputKind("an unedited DOCX report", rb"PK.*<dc:description>tmviewer ")
_UNCOMPRESSED_PARTS = ("[Content_Types].xml", "docProps/core.xml")
_NON_XML_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
MARGIN = Mm(20)


def save_docx(document: Document, path: Path) -> None:
    file = docx.Document()
    properties, page = file.core_properties, file.sections[0]
    properties.title, properties.author = _clean_text(document.title)[:255], ""
    properties.comments = f"tmviewer {VERSION}"
    if not uses_letter_paper():
        page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = MARGIN
    office, _, address = _clean_text(document.letterhead).partition("\n")
    letterhead = file.add_paragraph()
    letterhead.add_run(office).bold = True
    letterhead.add_run(f"\n{address}" if address else "")
    file.add_heading(_clean_text(document.title), 0)
    for section in document.sections:
        _add_section(file, section, (page.page_width or 0) - 2 * MARGIN)
    file.save(buffer := io.BytesIO())
    with (
        write_output(path, DOCX_REPORT) as temporary_path,
        zipfile.ZipFile(buffer) as source,
        zipfile.ZipFile(temporary_path, "w", zipfile.ZIP_DEFLATED) as target,
    ):
        for name in dict.fromkeys([*_UNCOMPRESSED_PARTS, *source.namelist()]):
            compression = zipfile.ZIP_STORED if name in _UNCOMPRESSED_PARTS else None
            target.writestr(name, source.read(name), compression)


def _add_section(file: WordDocument, section: Section, text_width: int) -> None:
    for level, heading in enumerate((section.heading, section.subheading), 1):
        if heading:
            file.add_heading(_clean_text(heading), level)
    if section.text:
        file.add_paragraph(_clean_text(section.text))
    fields = [(label, _clean_text(text)) for label, text in section.fields if text]
    paragraphs = []
    if section.image:
        table = file.add_table(1, 2)
        table.autofit = False
        image_width = Inches(section.image.width() / PIXEL_RATIO / DOTS_PER_INCH)
        widths = image_width + Mm(6), text_width - image_width - Mm(6)
        for column, width in zip(table.columns, widths, strict=True):
            column.width = column.cells[0].width = Emu(width)
        image_cell, text_cell = table.rows[0].cells
        image_cell.paragraphs[0].add_run().add_picture(_encode_png(section.image), image_width)
        paragraphs = [*text_cell.paragraphs, *(text_cell.add_paragraph() for _ in fields[1:])]
    paragraphs = paragraphs or [file.add_paragraph() for _ in fields]
    for paragraph, (label, text) in zip(paragraphs, fields, strict=False):
        paragraph.paragraph_format.space_after = Mm(1)
        paragraph.add_run(f"{label}: ").bold = True
        paragraph.add_run(text)


def _clean_text(text: str) -> str:
    return _NON_XML_CHARACTERS.sub(" ", text)


def _encode_png(image: QImage) -> io.BytesIO:
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return io.BytesIO(buffer.data().data())
