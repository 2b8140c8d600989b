"""Image file detection, supported formats and size limits."""

import mimetypes
import os
import re
import warnings
from pathlib import Path

from PIL import Image, PngImagePlugin

from tmviewer.imaging.paging.pages import (
    HEADER_BYTES,
    count_pages,
    format_page_path,
    is_pdf,
    is_tiff,
    select_page,
    split_page_path,
)
from tmviewer.runtime.errors import UnreadableImageError

MAX_IMAGE_PIXELS = 200_000_000
# The size of an uncompressed RGB scan with `MAX_IMAGE_PIXELS`.
MAX_FILE_BYTES = 650_000_000

# Pillow's names. Its other decoders are for formats that no office accepts, or run other programs.
# TGA has no signature, so it is tried last.
RASTER_FORMATS = (
    *("JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "JPEG2000", "ICO", "PPM", "PCX", "TGA"),
)
PNG_SIGNATURE = b"\x89PNG"
HEIC_SIGNATURE = rb"....ftyp(?!.{0,24}avi[fs])(he[iv][cmsx]|m[is]f1)"
_PAGED_SUFFIXES = (".tif", ".tiff", ".tfx", ".pdf", ".ai")
_SINGLE_PAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".apng", ".gif", ".bmp", ".webp", ".avif", ".ico"),
    *(".jp2", ".j2k", ".j2c", ".jpc", ".jpf", ".jpx", ".pbm", ".pgm", ".ppm", ".pnm", ".pcx"),
    *(".tga", ".heic", ".heif", ".hif", ".svg", ".svgz"),
)
SUPPORTED_SUFFIXES = _SINGLE_PAGE_SUFFIXES + _PAGED_SUFFIXES
# Unsupported mark formats. They are reported as problems, so that users know they are not searched.
_UNSUPPORTED_SUFFIXES = (
    *(".eps", ".ps", ".cdr", ".psd", ".psb", ".xcf", ".wmf", ".emf", ".wmz", ".emz", ".cgm"),
    *(".jxl", ".jxr", ".wdp", ".jbig", ".jb2", ".pct", ".pict", ".dib", ".dcx", ".dds", ".exr"),
    *(".icns", ".qoi", ".sgi", ".djvu", ".dng", ".cr2", ".cr3", ".nef", ".arw", ".odg", ".xps"),
)

_UNSUPPORTED_SIGNATURES = {
    rb"%!PS|\xc5\xd0\xd3\xc6": "PostScript",
    rb"8BPS": "Photoshop",
    rb"\xd7\xcd\xc6\x9a|.{40} EMF": "Windows metafile",
    rb"\xff\x0a|....JXL ": "JPEG XL",
}
_RASTER_SIGNATURES = (
    rb"\x89PNG|\xff\xd8|GIF8|BM....\0{4}|RIFF....WEBP|....ftypavi|....jP  |\xff\x4f\xff\x51|"
    + HEIC_SIGNATURE
)
_IMAGE_SIGNATURES = b"|".join([_RASTER_SIGNATURES, *_UNSUPPORTED_SIGNATURES, rb"\s*<svg"])

Image.MAX_IMAGE_PIXELS = MAX_IMAGE_PIXELS
# Photoshop can leave many megabytes of history in a file.
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY
# Pillow warns about malformed metadata, which does not affect the pixels.
warnings.filterwarnings("ignore", module="PIL")


def has_image_suffix(name: str) -> bool:
    return name.lower().endswith(SUPPORTED_SUFFIXES + _UNSUPPORTED_SUFFIXES)


def is_image_file(path: str) -> bool:
    """Return whether `path` may be an image, by its suffix or else its header, as in `0123456.001`.

    Raises `OSError` if the header is needed and cannot be read.
    """
    if has_image_suffix(path):
        return True
    media_type = mimetypes.types_map.get(os.path.splitext(path)[1].lower())  # noqa: PTH122
    if media_type and media_type != "application/octet-stream":
        return media_type.startswith("image/")
    with Path(path).open("rb") as file:
        header = file.read(HEADER_BYTES)
    return is_pdf(header) or is_tiff(header) or bool(re.match(_IMAGE_SIGNATURES, header, re.DOTALL))


def count_file_pages(path: Path) -> int:
    """Like `count_pages`, without opening a file whose suffix rules out pages."""
    return 1 if path.name.lower().endswith(_SINGLE_PAGE_SUFFIXES) else count_pages(path)


def list_page_paths(path: Path) -> list[Path]:
    """Return the path of each page of the file `path`; only `path` if it cannot be opened."""
    try:
        page_count = count_file_pages(path)
    except OSError:
        return [path]
    return [Path(format_page_path(str(path), number)) for number in range(1, page_count + 1)]


def check_pixel_count(width: int, height: int) -> None:
    if width * height > MAX_IMAGE_PIXELS:
        raise Image.DecompressionBombError


def describe_unsupported_format(data: bytes) -> str:
    """Return the error message for `data` that no decoder recognises."""
    for signature, name in _UNSUPPORTED_SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            return f"{name} files are not read; save it as PNG, JPEG or SVG"
    if is_tiff(data) or re.match(_RASTER_SIGNATURES, data, re.DOTALL):
        return "the file is damaged or cut short"
    if re.search(rb"<(!doctype )?html", data[:1024], re.IGNORECASE):
        return "it is a web page, not an image"
    return "it is not an image in a format that tmviewer reads"


def read_file(path: Path) -> bytes:
    """Read the file or page `path`. Raises `UnreadableImageError` if too large, or `OSError`."""
    file_path, page_number = split_page_path(str(path))
    if file_path != str(path) and not path.exists():
        return select_page(read_file(Path(file_path)), page_number)
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size > MAX_FILE_BYTES:
            raise UnreadableImageError(
                f"the file has {size // 10**6} MB; the limit is {MAX_FILE_BYTES // 10**6} MB"
            )
        return file.read()
