"""The layout of a `Document` as rich-text blocks for the PDF writer."""

from pathlib import Path

from tmviewer.rendering.reports.document import Document, Section
from tmviewer.rendering.reports.panels import BORDER_COLOUR, PIXEL_RATIO
from tmviewer.rendering.reports.pdf_writer import MUTED_COLOUR, Block, escape_text, write_pdf

_RULE = f"<hr style='background-color: {BORDER_COLOUR}'>"


def save_pdf(document: Document, path: Path) -> None:
    office, _, address = document.letterhead.partition("\n")
    letterhead = _format_heading(office, 15) + _format_paragraph(address) + _RULE if office else ""
    title = Block(letterhead + _format_heading(document.title, 20))
    write_pdf(path, document.title, [title, *map(_build_block, document.sections)])


def _build_block(section: Section) -> Block:
    markup = _format_heading(section.heading, 15)
    if section.subheading:
        markup += _RULE + _format_heading(section.subheading, 12)
    markup += _format_paragraph(section.text)
    images = [image for _, image in section.strip]
    if section.strip:
        cells = "".join(
            f"<td align='center'>{_format_image_tag(index, image.width())}<br>"
            f"<font color='{MUTED_COLOUR}'>{caption}</font></td>"
            for index, (caption, image) in enumerate(section.strip)
        )
        markup += f"<table width='100%' style='margin-bottom: 4px'><tr>{cells}</tr></table>"
    rows = "".join(
        f"<tr><td width='105' style='color: {MUTED_COLOUR}; padding-right: 8px'>{label}</td>"
        f"<td>{escape_text(text)}</td></tr>"
        for label, text in section.fields
        if text
    )
    body = f"<table width='100%' cellspacing='0' cellpadding='1'>{rows}</table>" if rows else ""
    body += section.footer_markup
    if section.image is None:
        return Block(markup + body, images)
    width = section.image.width()
    cells = (
        f"<td width='{width // PIXEL_RATIO + 14}'>{_format_image_tag(len(images), width)}</td>"
        f"<td>{body}</td>"
    )
    markup += (
        f"<table width='100%' cellspacing='0' style='margin-top: 4px'><tr>{cells}</tr></table>"
    )
    return Block(markup, [*images, section.image])


def _format_heading(text: str, size_px: int) -> str:
    style = f"font-size: {size_px}px; font-weight: bold; margin: 0 0 {size_px // 2}px 0"
    return f"<p style='{style}'>{escape_text(text)}</p>" if text else ""


def _format_paragraph(text: str) -> str:
    return f"<p style='margin: 0 0 4px 0'>{escape_text(text)}</p>" if text else ""


def _format_image_tag(index: int, image_width: int) -> str:
    size_px = image_width // PIXEL_RATIO
    return f"<img src='{index}' width='{size_px}' height='{size_px}'>"
