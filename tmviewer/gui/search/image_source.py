"""External query images: files, drag and drop, and the clipboard."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QMimeData
from PySide6.QtGui import QImage, QImageWriter
from PySide6.QtWidgets import QInputDialog, QWidget

from tmviewer.imaging.formats import list_page_paths, read_file


@dataclass(frozen=True)
class ImageSource:
    name: str
    read: Callable[[], bytes]
    """Returns the encoded image. May be slow, so call it in a worker thread."""
    path: Path | None = None


def create_file_source(path: Path) -> ImageSource:
    return ImageSource(path.name, partial(read_file, path), path)


def choose_page(parent: QWidget, source: ImageSource) -> ImageSource | None:
    """Ask which page to use if `source` has several. Return None on cancellation."""
    page_paths = list_page_paths(source.path) if source.path else []
    if len(page_paths) < 2:
        return source
    prompt = f"The file has {len(page_paths)} pages. The mark is on page:"
    number, is_accepted = QInputDialog.getInt(parent, source.name, prompt, 1, 1, len(page_paths))
    return create_file_source(page_paths[number - 1]) if is_accepted else None


def create_mime_source(mime: QMimeData, name: str) -> ImageSource | None:
    """Return the local file in `mime`, or else its image data as `name`. Never fetch a URL."""
    if paths := get_local_paths(mime):
        return create_file_source(paths[0])
    if mime.hasImage():
        return ImageSource(name, partial(_encode_png, QImage(mime.imageData())))
    return None


def get_local_paths(mime: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in mime.urls() if url.isLocalFile()]


def _encode_png(image: QImage) -> bytes:
    buffer = QBuffer()
    QImageWriter(buffer, b"png").write(image)
    return bytes(buffer.data().data())
