"""Drawings of one motif by different designers, in different typefaces or with other details."""

import csv
import io
import re
from collections import defaultdict
from functools import cache
from itertools import combinations
from pathlib import Path
from random import Random
from string import ascii_lowercase, digits

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from tests.benchmarks.artwork import render_svg_body
from tmviewer.runtime.arrays import Pixels
from training.drawings.geometric_devices import VIEW_BOX_SIZE, generate_device
from training.text_detector.assets import (
    LATIN_FONTS,
    list_common_characters,
    load_font_faces,
    load_icon_set,
)

MANIFEST = Path(__file__).resolve().parents[3] / "tests" / "benchmarks" / "register.csv"
# Pictograms and emoji. None of these packages is in the benchmark's register.
ICON_SETS = {
    "bi": "1.2.7",
    "bxs": "1.2.3",
    "carbon": "1.2.30",
    "emojione": "1.2.3",
    "emojione-monotone": "1.2.1",
    "emojione-v1": "1.2.3",
    "fa7-solid": "1.2.5",
    "flowbite": "1.2.7",
    "fluent": "1.2.60",
    "fluent-emoji-flat": "1.2.6",
    "fluent-emoji-high-contrast": "1.2.6",
    "fluent-mdl2": "1.2.1",
    "fxemoji": "1.2.2",
    "game-icons": "1.2.4",
    "healthicons": "1.2.13",
    "hugeicons": "1.2.35",
    "icon-park-outline": "1.2.4",
    "icon-park-solid": "1.2.4",
    "iconoir": "1.2.11",
    "ion": "1.2.7",
    "lucide": "1.2.164",
    "lucide-lab": "1.2.3",
    "mage": "1.2.4",
    "majesticons": "1.2.5",
    "material-symbols": "1.2.98",
    "mdi": "1.2.3",
    "mingcute": "1.2.8",
    "mynaui": "1.2.19",
    "noto": "1.2.9",
    "noto-v1": "1.2.5",
    "openmoji": "1.2.29",
    "pinhead": "1.2.28",
    "ri": "1.2.10",
    "solar": "1.2.15",
    "streamline": "1.2.5",
    "streamline-cyber": "1.2.2",
    "streamline-emojis": "1.2.4",
    "streamline-flex": "1.2.3",
    "streamline-freehand": "1.2.1",
    "streamline-plump": "1.2.0",
    "streamline-sharp": "1.2.0",
    "streamline-ultimate": "1.2.2",
    "teenyicons": "1.2.2",
    "temaki": "1.2.6",
    "twemoji": "1.2.5",
    "whh": "1.2.0",
}
STYLE_SUFFIX_PATTERN = re.compile(
    r"(-(24|outline|filled|fill|line|linear|regular|solid|bold|remix|sharp))+$"
)
# Near-duplicates of another icon in the set, and logos.
EXCLUDED_ICON_PATTERN = re.compile(
    r"^solar:.*outline$|^material-symbols:.*sharp$|:.*(rounded|broken|tone|flag|family|couple|kiss|"
    r"woman-|logo|brand|-off\b|-(light|dark|medium)$|-(10|12|16|20|28|32|48)-(reg|fil|lig|col))"
)
# Debian's package openclipart-png, less its user interface icons, flags, cards and patterns.
CLIP_ART_DIRECTORY = Path("/usr/share/openclipart/png")
EXCLUDED_CLIP_ART_PATTERN = re.compile(r"/(computer|shapes|special|logos|flags|led|cards)/")
MAX_CLIP_ART_BYTES = 500_000
CHINESE_FONTS = ["ma-shan-zheng", "zcool-kuaile", "zcool-qingke-huangyou"]
DRAWING_SIZE_PX = 160
MARGIN_PX = 12
DEVICE_COUNT = 5000
VARIANTS_PER_DEVICE = 2
TEXT_COUNT = 2000
TYPEFACES_PER_TEXT = 3

type Icon = tuple[str, float, float]
type Motif = list[Icon] | Path | str
"""The SVG drawings of one subject, a piece of clip art, or a text."""


def list_motifs() -> list[tuple[str, Motif]]:
    """Return the motifs with their names in English. A generated motif has an empty name."""
    devices: list[Motif] = [
        [
            (generate_device(seed, variant), VIEW_BOX_SIZE, VIEW_BOX_SIZE)
            for variant in range(VARIANTS_PER_DEVICE)
        ]
        for seed in range(DEVICE_COUNT)
    ]
    rng = Random(0)
    texts = [_generate_text(rng) for _ in range(TEXT_COUNT)]
    return [
        *((name.replace("-", " "), icons) for name, icons in load_icons().items()),
        # Later words of a file name are mostly the artist's name.
        *((" ".join(re.findall("[a-z]{3,}", p.stem.lower())[:2]), p) for p in list_clip_art()),
        *(("", motif) for motif in (*devices, *texts)),
    ]


def list_clip_art() -> list[Path]:
    return [
        path
        for path in sorted(CLIP_ART_DIRECTORY.rglob("*.png"))
        if not (path.is_symlink() or EXCLUDED_CLIP_ART_PATTERN.search(path.as_posix()))
        and path.stat().st_size < MAX_CLIP_ART_BYTES
    ]


def render_motif(motif: Motif, rng: Random) -> list[Pixels]:
    """Return the non-blank drawings of `motif` in RGB, cropped, scaled and padded alike."""
    match motif:
        case str():
            pages = [_render_text(motif, rng) for _ in range(TYPEFACES_PER_TEXT)]
        case Path():
            pages = [_read_clip_art(motif)]
        case _:
            pages = [_render_icon(*icon, rng) for icon in motif]
    drawings = []
    for page in pages:
        if box := ImageOps.invert(page).getbbox():
            ink = page.crop(box)
            scale = min(DRAWING_SIZE_PX / np.sqrt(ink.width * ink.height), 400 / max(ink.size))
            size = max(1, round(ink.width * scale)), max(1, round(ink.height * scale))
            drawings.append(np.asarray(ImageOps.expand(ink.resize(size), MARGIN_PX, "white")))
    return drawings


def load_icons() -> dict[str, list[Icon]]:
    """Return each drawing's SVG body, width and height by name, without benchmark brands."""
    with MANIFEST.open(newline="") as file:
        brands = {filing["group"].replace("-", "") for filing in csv.DictReader(file)}
    icons_by_name = defaultdict(list)
    for name, version in ICON_SETS.items():
        for title, icon in load_icon_set(name, version).items():
            words = title.split("-")
            word_ngrams = {"".join(words[i:j]) for i, j in combinations(range(len(words) + 1), 2)}
            if (
                not (EXCLUDED_ICON_PATTERN.search(f"{name}:{title}") or word_ngrams & brands)
                and len(icon[0]) < 30_000
            ):
                icons_by_name[STYLE_SUFFIX_PATTERN.sub("", title)].append(icon)
    return icons_by_name


def _render_icon(body: str, width: float, height: float, rng: Random) -> Image.Image:
    stroke_scale = rng.uniform(0.4, 1.2)
    body = re.sub(
        r'stroke-width="([\d.]+)"', lambda m: f'stroke-width="{float(m[1]) * stroke_scale}"', body
    )
    scale = 1.5 * DRAWING_SIZE_PX / max(width, height)
    size = round(width * scale), round(height * scale)
    png = render_svg_body(body, (0, 0, width, height), size, background="white")
    return Image.open(io.BytesIO(png)).convert("RGB")


def _read_clip_art(path: Path) -> Image.Image:
    image = Image.open(path).convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")


def _generate_text(rng: Random) -> str:
    """Return a random text, usually a monogram."""
    length = rng.choice([1, 1, 2, 2, 2, 3, 3, 4, 5, 6, 8])
    if rng.random() < 0.12:
        return "".join(rng.choices(_list_chinese_characters(), k=min(length, 3)))
    case = rng.choice([str.upper, str.upper, str.title, str.lower])
    return case("".join(rng.choices(3 * ascii_lowercase + digits, k=length)))


def _render_text(text: str, rng: Random) -> Image.Image:
    faces = (
        load_font_faces(rng.choice(LATIN_FONTS), "latin")
        if text.isascii()
        else load_font_faces(rng.choice(CHINESE_FONTS), "chinese-simplified")
    )
    page = Image.new("RGB", (900, 150), "white")
    ImageDraw.Draw(page).text((30, 100), text, "black", rng.choice(faces), "ls")
    return page


@cache
def _list_chinese_characters() -> list[str]:
    character_sets = (
        set(list_common_characters(name, "chinese-simplified", "gb2312")) for name in CHINESE_FONTS
    )
    return sorted(set.intersection(*character_sets))
