"""Render resources/sample from the artwork that sample.txt lists, and invent its particulars.

PYTHONPATH=. python packaging/make_sample.py [--keep-images]

Rendering needs npm, which fetches the artwork.
"""

import csv
import io
import random
import shutil
import sys
from pathlib import Path

from PIL import Image

from tests.benchmarks.artwork import render_png
from tests.support import marks
from tmviewer.index.sample import SAMPLE_DIRECTORY, SAMPLE_INBOX_DIRECTORY, SAMPLE_PARTICULARS_PATH

SUFFIXES = {"logos": "", "simple-icons": "-plain"}
# The geometric mean of a mark's sides, so that elongated marks are as legible as round ones.
MEAN_SIZE_PX = 340
HEADER = ("File", "Number", "Wording", "Owner", "Status", "Filing date", "Nice classes", "Goods")
GOODS_BY_CLASS = {
    9: "computer software, mobile applications, headphones",
    12: "cars, bicycles, tyres",
    25: "shirts, shoes, hats",
    30: "tea, coffee, biscuits",
    42: "software as a service, website hosting",
}
# The wording, the owner's number, the status and the class of each filing without an image.
WORD_MARKS = [
    ("Kelviks", 901, "Registered", 25),
    ("KELVIKS", 901, "Registered", 25),
    ("Kelvix", 902, "Expired", 25),
    ("Calvix", 903, "Registered", 30),
    ("Kelvix Sport", 912, "Registered", 25),
    ("Tripunto", 904, "Registered", 9),
]
# The image file, the wording, the applicant's number and the class of each application.
APPLICATIONS = [
    ("three-discs.png", "Tripunta", 911, 9),
    ("", "Kelvix", 912, 25),
    ("rings.png", "", 913, 42),
    ("", "Orbulan", 914, 30),
]


def write_image(artwork: str) -> None:
    def render_artwork(size: int) -> Image.Image:
        return Image.open(io.BytesIO(render_png(artwork, size, margin=0.04, background="white")))

    shorter, longer = sorted(render_artwork(MEAN_SIZE_PX).size)
    image = render_artwork(round(MEAN_SIZE_PX * (longer / shorter) ** 0.5)).convert("RGB")
    set_name, icon = artwork.split(":")
    palette = image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE)
    palette.save(SAMPLE_DIRECTORY / f"{icon}{SUFFIXES[set_name]}.png", optimize=True)


def build_row(
    file: str, number: int, wording: str, owner: int, status: str, date: str, nice_class: int
) -> list[object]:
    """Return a row of `HEADER` whose number, owner and goods each say that they are invented."""
    owner_name, goods = f"Invented Company {owner}", f"(Invented) {GOODS_BY_CLASS[nice_class]}"
    return [file, f"DEMO-{number}", wording, owner_name, status, date, nice_class, goods]


def write_table(path: Path, rows: list[list[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([HEADER, *rows])


def write_particulars() -> None:
    """Give the images of one brand one invented owner and class. They get no wording."""
    rows, owners = [], dict[str, int]()
    for number, path in enumerate(sorted(SAMPLE_DIRECTORY.iterdir()), 1001):
        brand = path.stem.removesuffix("-plain").removesuffix("-icon").replace("-", "")
        owner, generator = owners.setdefault(brand, len(owners) + 1), random.Random(brand)
        nice_class = generator.choice([9, 9, 42, 42, 12, 25, 30])
        status = generator.choice(["Registered"] * 6 + ["Expired"])
        date = f"{generator.randint(2005, 2024)}-{generator.randint(1, 12):02}-15"
        rows.append(build_row(path.name, number, "", owner, status, date, nice_class))
    for number, (wording, owner, status, nice_class) in enumerate(WORD_MARKS, 2001):
        rows.append(build_row("", number, wording, owner, status, "2018-03-15", nice_class))
    write_table(SAMPLE_PARTICULARS_PATH, rows)


def write_inbox() -> None:
    centres = (200, 110), (105, 275), (295, 275)
    discs = (marks.make_circle(x, y, 82, colour="#0b7285") for x, y in centres)
    rings = (marks.make_circle(200, 200, 150, line=52), marks.make_circle(200, 200, 62))
    files = {"three-discs.png": marks.render_png(*discs), "rings.png": marks.render_png(*rings)}
    marks.write_files(SAMPLE_INBOX_DIRECTORY, files)
    rows = [
        build_row(file, number, wording, applicant, "Filed", "2026-01-12", nice_class)
        for number, (file, wording, applicant, nice_class) in enumerate(APPLICATIONS, 3001)
    ]
    write_table(SAMPLE_INBOX_DIRECTORY / "applications.csv", rows)


def main() -> None:
    if "--keep-images" not in sys.argv:
        shutil.rmtree(SAMPLE_DIRECTORY, ignore_errors=True)
        SAMPLE_DIRECTORY.mkdir(parents=True)
        for line in Path(__file__).with_name("sample.txt").read_text().splitlines():
            for artwork in line.partition("#")[0].split():
                write_image(artwork)
    write_particulars()
    write_inbox()


if __name__ == "__main__":
    main()
