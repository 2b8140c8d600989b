"""Render an SVG file without resolving references to other files or URLs."""

import gzip
import io
import re
import sys
from xml.etree import ElementTree

import resvg_py
from PIL import Image

from tmviewer.imaging.readers.css import resolve_css_functions
from tmviewer.runtime.errors import UnreadableImageError

MAX_SVG_BYTES = 50_000_000
# Longer side of an SVG without an intrinsic size. Coordinates must not depend on the render size.
DEFAULT_SIDE_PX = 576

_DRAWN_REFERENCE_TAGS = ("image", "use", "feImage")
_GZIP_MAGIC = b"\x1f\x8b"
# A fragment identifier or a data URL. resvg treats anything else as a path.
_INTERNAL_REFERENCE = re.compile(r"\s*(#[^/\\]*$|data:[\w/+;=. -]*,)")
# Photoshop writes the MIME type "img/png". Without a type, resvg sniffs the content.
_EMBEDDED_TYPE = re.compile(r"^\s*data:[^,]*;base64,")
_LENGTH = re.compile(r"\s*(\d*\.?\d+(?:e[+-]?\d+)?)\s*(px|pt|pc|mm|cm|in|)\s*", re.IGNORECASE)
_PIXELS_PER_UNIT = {
    "": 1,
    "px": 1,
    "pt": 96 / 72,
    "pc": 16,
    "mm": 96 / 25.4,
    "cm": 96 / 2.54,
    "in": 96,
}
# Text in a font that is not installed would otherwise be omitted.
_FALLBACK_FONT = "DejaVu Sans" if sys.platform == "linux" else "Arial"


def is_svg(data: bytes) -> bool:
    start = data[:4096].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").lower()
    xml = start.startswith(b"<") and not re.search(rb"<(!doctype )?html", start.split(b"<svg")[0])
    return xml or data.startswith(_GZIP_MAGIC)


def render_svg(data: bytes, side: int) -> tuple[Image.Image, tuple[int, int]]:
    """Return `data` rendered with a longer side of `side` pixels, and its intrinsic size."""
    root = _parse_svg(data)
    _remove_external_references(root)
    resolve_css_functions(root)
    png = resvg_py.svg_to_bytes(
        ElementTree.tostring(root, "unicode"),
        width=side,
        height=side,
        dpi=96,
        skip_system_fonts=root.find(".//{*}text") is None,
        font_family=_FALLBACK_FONT,
        serif_family=_FALLBACK_FONT,
        sans_serif_family=_FALLBACK_FONT,
    )
    image = Image.open(io.BytesIO(bytes(png)), formats=["PNG"]).convert("RGBA")
    width = max(
        1, round(_get_intrinsic_width(root) or DEFAULT_SIDE_PX * image.width / max(image.size))
    )
    return image, (width, max(1, round(width * image.height / image.width)))


def _parse_svg(data: bytes) -> ElementTree.Element:
    if data.startswith(_GZIP_MAGIC):
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_SVG_BYTES + 1)
    if len(data) > MAX_SVG_BYTES:
        raise UnreadableImageError(f"the limit for an SVG file is {MAX_SVG_BYTES // 10**6} MB")
    # This parser loads no external entities, and limits the expansion of internal ones.
    try:
        root = ElementTree.fromstring(data.lstrip(b" \t\r\n"))
    except ValueError, LookupError:
        raise UnreadableImageError(
            "its text encoding is not read; save the SVG file as UTF-8"
        ) from None
    if root.tag == "svg":  # Inline SVG copied from HTML has no namespace.
        root.set("xmlns", "http://www.w3.org/2000/svg")
    elif not root.tag.endswith("}svg"):
        raise UnreadableImageError("it is an XML file, not an image")
    return root


def _remove_external_references(root: ElementTree.Element) -> None:
    """Remove external references from `root` in place. Raise if one would have been drawn."""
    for element in root.iter():
        for key, value in element.items():
            if key.endswith("href") and _INTERNAL_REFERENCE.match(value):
                element.set(key, _EMBEDDED_TYPE.sub("data:;base64,", value))
            elif key.endswith("href"):
                if value and element.tag.rpartition("}")[2] in _DRAWN_REFERENCE_TAGS:
                    raise UnreadableImageError(
                        "it links to another file; save it with the image embedded"
                    )
                del element.attrib[key]


def _get_intrinsic_width(root: ElementTree.Element) -> float | None:
    view_box = root.get("viewBox", "").replace(",", " ").split()
    for length in root.get("width", ""), *view_box[2:3]:
        if match := _LENGTH.fullmatch(length):
            return float(match[1]) * _PIXELS_PER_UNIT[match[2].lower()]
    return None
