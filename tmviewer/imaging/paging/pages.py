"""The pages of PDF and TIFF files.

The second page of `scan.tif` has the path `scan.tif#page=2`. Its data is the file's bytes followed
by a trailer with the page number, so each page has its own SHA-256 and passes through the index and
the work file like any image. The first page is the file itself.
"""

__lazy_modules__ = ["tifffile", "tmviewer.imaging.paging.pdf"]

import io
import re
from pathlib import Path
from typing import BinaryIO

import tifffile

from tmviewer.imaging.paging.pdf import count_pdf_pages
from tmviewer.runtime.errors import BlankImageError

# Each page costs a read of the whole file.
MAX_PAGE_COUNT = 200
# A PDF's header may follow other data within this many bytes.
HEADER_BYTES = 1024

_PAGE_PATH = re.compile(r"(.+)#page=([1-9]\d{0,5})", re.DOTALL)
# Work files store the hashes of data with this trailer, so it must not change.
_TRAILER = b"\n%tmviewer-page="
_TRAILER_DIGITS = 6


def is_pdf(data: bytes) -> bool:
    return bool(re.match(rb"[\s\0\xef\xbb\xbf]*%PDF-", data[:HEADER_BYTES]))


def is_tiff(data: bytes) -> bool:
    return data.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"))


def format_page_path(path: str, page_number: int) -> str:
    return path if page_number == 1 else f"{path}#page={page_number}"


def split_page_path(path: str) -> tuple[str, int]:
    """Return the path of the file that holds the page `path`, and the 1-based page number."""
    match = "#page=" in path and _PAGE_PATH.fullmatch(path)
    return (match[1], int(match[2])) if match else (path, 1)


def is_blank_page(error: BaseException | None, path: str) -> bool:
    """Return whether `error` only says that a further page, `path`, is blank: nothing is missed."""
    return isinstance(error, BlankImageError) and split_page_path(path)[1] > 1


def select_page(data: bytes, page_number: int) -> bytes:
    """Return the data of the page `page_number` of the file `data`."""
    return (
        data if page_number == 1 else b"%b%b%0*d" % (data, _TRAILER, _TRAILER_DIGITS, page_number)
    )


def split_page_data(data: bytes) -> tuple[bytes, int]:
    """Return the arguments from which `select_page` made `data`."""
    digits = data[-_TRAILER_DIGITS:]
    if digits.isdigit() and data.endswith(_TRAILER + digits):
        return data[: -len(_TRAILER + digits)], int(digits)
    return data, 1


def count_pages(source: bytes | Path) -> int:
    """Return the page count of `source`, up to `MAX_PAGE_COUNT` + 1. Raises only `OSError`."""
    with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
        header = file.read(HEADER_BYTES)
        file.seek(0)
        try:
            page_count = _count_file_pages(file, header)
        except Exception:  # Decoding the first page reports the cause.
            return 1
    return max(1, min(page_count, MAX_PAGE_COUNT + 1))


def _count_file_pages(file: BinaryIO, header: bytes) -> int:
    if is_tiff(header):
        with tifffile.TiffFile(file) as tiff:
            return len(tiff.pages)
    return count_pdf_pages(file) if is_pdf(header) else 1
