"""Logo artwork and fonts from pinned npm packages (licences: resources/manual/credits.md)."""

import io
import json
from functools import cache
from typing import Any

import resvg_py
from PIL import Image, ImageFont

from tests.benchmarks.npm import read_package_files

ICON_SETS = {
    "arcticons": "1.2.58",
    "bxl": "1.2.4",
    "cib": "1.2.3",
    "devicon": "1.2.68",
    "entypo-social": "1.2.3",
    "fa7-brands": "1.2.4",
    "logos": "1.2.21",
    "ph": "1.2.2",
    "simple-icons": "1.2.106",
    "skill-icons": "1.2.4",
    "streamline-logos": "1.2.0",
    "tabler": "1.2.46",
    "token-branded": "1.2.45",
}
# Pictograms that pad the large collection.
PICTOGRAM_SETS = {
    "game-icons": "1.2.4",
    "hugeicons": "1.2.35",
    "icon-park": "1.2.4",
    "mdi": "1.2.3",
    "mingcute": "1.2.8",
    "openmoji": "1.2.29",
    "ri": "1.2.10",
    "solar": "1.2.13",
    "streamline": "1.2.5",
    "material-symbols": "1.2.93",
    "fluent": "1.2.60",
}
FONTS = {
    "lobster": "5.3.0",
    "montserrat": "5.3.0",
    "oswald": "5.3.0",
    "playfair-display": "5.3.0",
    "roboto": "5.3.1",
    "roboto-slab": "5.3.0",
}


@cache
def load_icon_set(name: str) -> Any:
    version = (ICON_SETS | PICTOGRAM_SETS)[name]
    [data] = read_package_files(f"@iconify-json/{name}", version, "package/icons.json")
    return json.loads(data)


@cache
def load_font(name: str) -> ImageFont.FreeTypeFont:
    [data] = read_package_files(f"@fontsource/{name}", FONTS[name], r"-latin-400-normal\.woff$")
    return ImageFont.truetype(io.BytesIO(data), 120)


def download_all() -> None:
    """Fetch every package up front, so that parallel renderers do not race for them."""
    for name in ICON_SETS:
        load_icon_set(name)
    for name in FONTS:
        load_font(name)


def render_png(
    artwork: str, size: int, colour: str = "#000", margin: float = 0, background: str | None = None
) -> bytes:
    """Render `artwork` ("set:icon") with a longer side of `size` pixels; `margin` is a fraction."""
    set_name, icon_name = artwork.split(":")
    icon: dict[str, Any] = {"left": 0, "top": 0, "width": 16, "height": 16}
    icon |= load_icon_set(set_name) | load_icon_set(set_name)["icons"][icon_name]
    border = margin * max(icon["width"], icon["height"])
    width, height = icon["width"] + 2 * border, icon["height"] + 2 * border
    scale = size / max(width, height)
    view_box = icon["left"] - border, icon["top"] - border, width, height
    pixel_size = max(1, round(width * scale)), max(1, round(height * scale))
    return render_svg_body(icon["body"], view_box, pixel_size, colour, background)


def render_svg_body(
    body: str,
    view_box: tuple[float, float, float, float],
    size: tuple[float, float],
    colour: str = "#000",
    background: str | None = None,
) -> bytes:
    """Render the SVG elements `body` as a PNG of `size`, (width, height), in pixels."""
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{size[0]}" height="{size[1]}" viewBox="{" ".join(map(str, view_box))}" '
        f'color="{colour}">{body}</svg>'
    )
    return bytes(
        resvg_py.svg_to_bytes(svg_string=svg, background=background, skip_system_fonts=True)
    )


def render_rgba(artwork: str, size: int, colour: str = "#000") -> Image.Image:
    """Render `artwork` as an RGBA image."""
    return Image.open(io.BytesIO(render_png(artwork, size, colour))).convert("RGBA")
