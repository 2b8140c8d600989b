"""Fonts and icons for training the text detector, from packages that the register does not use."""

import io
import json
import re
from functools import cache
from random import Random

from PIL import Image, ImageFont

from tests.benchmarks.artwork import render_svg_body
from tests.benchmarks.npm import read_package_files

FONT_VERSION = "5.3.0"
LATIN_FONTS = """
    abril-fatface alex-brush alfa-slab-one allura amatic-sc anton archivo-black arimo audiowide
    baloo-2 bangers barlow-condensed bebas-neue berkshire-swash black-ops-one bodoni-moda bungee
    chewy cinzel cinzel-decorative comfortaa cookie courgette courier-prime damion dancing-script
    eb-garamond exo-2 fredoka goldman grand-hotel great-vibes inter josefin-sans jost kanit
    kaushan-script knewave krona-one lato league-spartan lilita-one luckiest-guy marcellus michroma
    modak monoton museomoderno nunito orbitron oxanium pacifico parisienne permanent-marker
    poiret-one poppins quicksand rajdhani rammetto-one righteous rock-salt rubik-mono-one russo-one
    sacramento saira-stencil-one satisfy shrikhand silkscreen syncopate teko tinos titan-one ubuntu
    unbounded unifrakturcook yellowtail zen-dots zilla-slab arimo inter poppins tinos jost
""".split()  # noqa: SIM905
# Each with its subset of characters, and the encoding whose first block holds the common ones.
CJK_FONTS = [
    *[(name, "chinese-simplified", "gb2312") for name in (
        "ma-shan-zheng", "zhi-mang-xing", "long-cang", "zcool-kuaile", "zcool-xiaowei",
        "zcool-qingke-huangyou", "liu-jian-mao-cao",
    )],
    *[("noto-sans-tc", "chinese-traditional", "big5")] * 3,
    *[("noto-serif-tc", "chinese-traditional", "big5")] * 2,
    *[("lxgw-wenkai", "latin", "big5")] * 3,
    *[(name, "japanese", "shift_jis") for name in (
        "dela-gothic-one", "kosugi-maru", "mochiy-pop-one", "yusei-magic", "zen-maru-gothic",
    )],
    *[(name, "korean", "euc_kr") for name in ("black-han-sans", "gugi")],
]  # fmt: skip
COMMON_LEAD_BYTE_RANGES = {
    "gb2312": (0xB0, 0xD6),
    "big5": (0xA4, 0xC5),
    "shift_jis": (0x89, 0x97),
    "euc_kr": (0xB0, 0xC8),
}
# Each set's version and sampling weight.
ICON_SETS = {
    "cryptocurrency-color": ("1.2.4", 1),
    "file-icons": ("1.2.2", 1),
    "fluent-emoji-flat": ("1.2.6", 2),
    "fluent-emoji-high-contrast": ("1.2.6", 2),
    "game-icons": ("1.2.4", 3),
    "hugeicons": ("1.2.35", 3),
    "mdi": ("1.2.3", 2),
    "openmoji": ("1.2.29", 1),
    "token": ("1.2.40", 4),
}
# Icons that contain text or duplicate another icon.
EXCLUDED_ICON_PATTERN = re.compile(
    "button|keycap|alpha|numer|format|text|letter|flag|folder|tone|light|dark|medium|"
    "arrow$|abc|sort|^file-(?!type)|size|signal-|japanese|input|[0-9]"
)


@cache
def load_font_faces(name: str, subset: str) -> list[ImageFont.FreeTypeFont]:
    pattern = rf"-{subset}-[34579]00-\w+\.woff$"
    files = read_package_files(f"@fontsource/{name}", FONT_VERSION, pattern)
    return [ImageFont.truetype(io.BytesIO(data), 72) for data in files]


@cache
def list_common_characters(name: str, subset: str, encoding: str) -> str:
    """Return the common characters of `encoding` that the font `name` supports."""
    font = load_font_faces(name, subset)[0]
    missing = font.getbbox("\U0010fffd")
    first, last = COMMON_LEAD_BYTE_RANGES[encoding]
    pairs = (bytes([row, cell]) for row in range(first, last) for cell in range(0xA1, 0xFD))
    common = "".join(pair.decode(encoding, "ignore") for pair in pairs)
    return "".join(character for character in common if font.getbbox(character) != missing)


def load_icon_set(name: str, version: str) -> dict[str, tuple[str, float, float]]:
    """Return each icon's SVG body, width and height by title."""
    [data] = read_package_files(f"@iconify-json/{name}", version, "package/icons.json")
    icons = json.loads(data)
    return {
        title: (
            icon["body"],
            *(icon.get(side, icons.get(side, 16)) for side in ("width", "height")),
        )
        for title, icon in icons["icons"].items()
    }


@cache
def _load_training_icons(name: str) -> list[tuple[str, float, float]]:
    icons = load_icon_set(name, ICON_SETS[name][0]).items()
    return [
        icon
        for title, icon in icons
        if not EXCLUDED_ICON_PATTERN.search(title) and len(icon[0]) < 20_000
    ]


def render_random_icon(rng: Random, colour: str) -> Image.Image:
    [name] = rng.choices(list(ICON_SETS), [weight for _, weight in ICON_SETS.values()])
    body, width, height = rng.choice(_load_training_icons(name))
    body = body.replace('stroke-width="1.5"', f'stroke-width="{rng.uniform(0.4, 2.4):.1f}"')
    png = render_svg_body(body, (0, 0, width, height), (240 * width // height, 240), colour)
    return Image.open(io.BytesIO(png)).convert("RGBA")
