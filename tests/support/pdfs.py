"""Text extraction from PDF reports."""

from pypdf import PdfReader


def extract_pdf_text(path):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(path).pages).split())
