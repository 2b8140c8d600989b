"""Render a page of a PDF file with PDFium, which runs no script and opens no link here."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import BinaryIO

import pypdfium2
from PIL import Image
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_PAGEOBJ_IMAGE

from tmviewer.runtime.errors import UnreadableImageError

# The resolution of a page's coordinates, which must not depend on the render size.
PIXELS_PER_POINT = 2
# A page with more characters of text is a form or a certificate, not a mark's artwork.
MAX_ARTWORK_CHARACTERS = 200
# A smaller image on a form is an icon or a bullet.
MIN_MARK_SIDE_POINTS = 36

# PDFium is not thread-safe.
_pdfium_lock = threading.Lock()


def count_pdf_pages(file: BinaryIO) -> int:
    with _open_document(file) as document:
        return len(document)


def render_pdf_page(data: bytes, page_index: int, side: int) -> tuple[Image.Image, tuple[int, int]]:
    """Return the page rendered with a longer side of `side` pixels, and its intrinsic size."""
    with _open_document(data) as document:
        document.init_forms()
        page = document[page_index]
        _crop_form_to_image(page)
        width, height = page.get_size()
        scale = side / max(width, height)
        image = _render_page(page, scale, background_alpha=255)
        if image.convert("L").getextrema() == (255, 255):  # The mark may be white.
            image = _render_page(page, scale, background_alpha=0)
    return image, (
        max(1, round(width * PIXELS_PER_POINT)),
        max(1, round(height * PIXELS_PER_POINT)),
    )


@contextmanager
def _open_document(source: bytes | BinaryIO) -> Iterator[pypdfium2.PdfDocument]:
    try:
        with _pdfium_lock, closing(pypdfium2.PdfDocument(source)) as document:
            yield document
    except pypdfium2.PdfiumError as error:
        if error.err_code == FPDF_ERR_PASSWORD:
            raise UnreadableImageError("the PDF file needs a password") from None
        raise UnreadableImageError("the PDF file is damaged or cut short") from error


def _crop_form_to_image(page: pypdfium2.PdfPage) -> None:
    """If `page` is a form with an embedded image, crop it to the largest one: that is the mark."""
    text = page.get_textpage().get_text_bounded()
    if "saved without PDF Content" in text:
        raise UnreadableImageError("the Illustrator file has no PDF content; save it as PDF or SVG")
    if len(text) <= MAX_ARTWORK_CHARACTERS:
        return
    boxes = [each.get_bounds() for each in page.get_objects([FPDF_PAGEOBJ_IMAGE], max_depth=1)]
    areas = {
        (left, bottom, right, top): (right - left) * (top - bottom)
        for left, bottom, right, top in boxes
        if max(right - left, top - bottom) >= MIN_MARK_SIDE_POINTS
    }
    if areas:
        page.set_cropbox(*max(areas, key=areas.__getitem__))


def _render_page(page: pypdfium2.PdfPage, scale: float, background_alpha: int) -> Image.Image:
    with closing(page.render(scale, fill_color=(255, 255, 255, background_alpha))) as bitmap:
        image: Image.Image = bitmap.to_pil()
        return image.convert("RGB" if background_alpha else "RGBA")
