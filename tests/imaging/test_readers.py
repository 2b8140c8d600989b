import io
import struct

import imagecodecs
import numpy as np
import pillow_heif
import pypdf
import pytest
import tifffile
from PIL import Image, ImageDraw, ImageOps
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from tests.imaging.image_variants import GREY, INK, SHAPES, build_svg, create_coloured_image
from tests.imaging.test_loading import compute_mark_iou
from tests.support.marks import encode_image
from tmviewer.imaging.formats import is_image_file, list_page_paths, read_file
from tmviewer.imaging.letterbox import remove_letterbox
from tmviewer.imaging.loading import read_picture
from tmviewer.imaging.paging.pages import MAX_PAGE_COUNT, select_page
from tmviewer.runtime.errors import BlankImageError, UnreadableImageError

RED = create_coloured_image()
RGB, ALPHA = np.asarray(RED), np.asarray(INK)
BLANK = Image.new("RGB", RED.size, "white")
PARTIAL = BLANK.copy()
PARTIAL.paste(RED.crop((0, 0, 300, 240)))
PDF_SHAPES = b"""60 40 330 90 re f 430 360 m 540 180 l 320 180 l f 60 270 m 60 320 100 360 150 360 c
200 360 240 320 240 270 c 240 220 200 180 150 180 c 100 180 60 220 60 270 c f"""


def encode_tiff(samples, photometric="rgb", **options):
    file = io.BytesIO()
    tifffile.imwrite(file, samples, photometric=photometric, **options)
    return file.getvalue()


def encode_frames(format, *frames, **options):
    if format == "TIFF":
        return encode_tiff(np.stack([np.asarray(frame) for frame in frames]))
    return encode_image(frames[0], format, save_all=True, append_images=frames[1:], **options)


def encode_heic(image, orientation=1):
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x0112] = orientation
    pillow_heif.from_pillow(image).save(file, exif=exif.tobytes(), enc_params={"preset": "fast"})
    return file.getvalue()


def encode_vector_pdf(content, password=None):
    writer, file = pypdf.PdfWriter(), io.BytesIO()
    page, stream = writer.add_blank_page(600, 400), ContentStream(None, None)
    stream.set_data(content)
    page.replace_contents(stream)
    if password:
        writer.encrypt(password)
    writer.write(file)
    return file.getvalue()


def encode_form_pdf():
    """Return a page of text, with the mark as an embedded image."""
    lines = b"(Name and address of the applicant) ' " * 12
    text = encode_vector_pdf(b"BT /F1 12 Tf 16 TL 30 380 Td %b ET" % lines)
    writer, file = pypdf.PdfWriter(clone_from=io.BytesIO(text)), io.BytesIO()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    fonts = {
        NameObject("/F1"): DictionaryObject({NameObject(k): NameObject(v) for k, v in font.items()})
    }
    writer.pages[0]["/Resources"][NameObject("/Font")] = DictionaryObject(fonts)
    mark = pypdf.PdfReader(io.BytesIO(encode_image(RED, "PDF"))).pages[0]
    writer.pages[0].merge_transformed_page(mark, (0.4, 0, 0, 0.4, 320, 40))
    writer.write(file)
    return file.getvalue()


def encode_png_with_bad_checksum():
    data = encode_image(RED, icc_profile=b"profile")
    start = data.index(b"iCCP") + 4
    end = start + struct.unpack_from(">I", data, start - 8)[0]
    return data[:end] + bytes(4) + data[end + 4 :]


def encode_grey_with_transparent_level():
    levels = np.where(ALPHA > 127, 0, 257).astype(np.uint16)
    levels[250:][ALPHA[250:] > 127] = 30000
    return encode_image(Image.fromarray(levels), transparency=257)


def add_bars(image, x=0, y=0):
    return ImageOps.expand(image, (x, y), "black")


def fill_shapes(fill, sheet=""):
    style = f"<style>{sheet}</style>"
    return build_svg(f'{style}<rect width="600" height="400"/><g {fill}>{SHAPES}</g>').encode()


READABLE_FILES = {
    "png-bad-checksum": encode_png_with_bad_checksum,
    "png-grey-16-transparent-level": encode_grey_with_transparent_level,
    "png-rgb-12-in-16": lambda: bytes(imagecodecs.png_encode(RGB.astype(np.uint16) * 16)),
    "tiff-cmyk-with-alpha": lambda: encode_tiff(
        np.dstack([np.asarray(RED.convert("CMYK")), ALPHA]),
        "separated",
        extrasamples=["assocalpha"],
        compression="lzw",
    ),
    "tiff-float-rgb": lambda: encode_tiff(RGB.astype(np.float32) / 255),
    "tiff-half-float-planar": lambda: encode_tiff(
        RGB.transpose(2, 0, 1).astype(np.float16) / 255, planarconfig="separate"
    ),
    "tiff-double-turned": lambda: encode_tiff(
        np.rot90(RGB).astype(np.float64), extratags=[(274, "H", 1, 6)]
    ),
    "tiff-uint32": lambda: encode_tiff(np.asarray(GREY, np.uint32) * 0x01010101, "minisblack"),
    "tiff-rgb-12-in-16": lambda: encode_tiff(RGB.astype(np.uint16) * 16),
    "tiff-rgb-10-in-16": lambda: encode_tiff(RGB.astype(np.uint16) * 4),
    "pcx": lambda: encode_image(RED, "PCX"),
    "tga": lambda: encode_image(RED, "TGA"),
    "heic": lambda: encode_heic(RED),
    "heic-turned": lambda: encode_heic(RED.rotate(90, expand=True), 6),
    "pdf-scan": lambda: encode_image(RED, "PDF"),
    "pdf-vector": lambda: encode_vector_pdf(PDF_SHAPES),
    "pdf-white": lambda: encode_vector_pdf(b"1 g " + PDF_SHAPES),
    "pdf-form": encode_form_pdf,
    "pdf-blank-first-page": lambda: encode_frames("PDF", BLANK, RED),
    "pdf-third-page": lambda: select_page(encode_frames("PDF", PARTIAL, BLANK, RED), 3),
    "tiff-second-page": lambda: select_page(encode_frames("TIFF", PARTIAL, RED), 2),
    "gif-built-up": lambda: encode_frames("GIF", BLANK, PARTIAL, RED, BLANK),
    "webp-built-up": lambda: encode_frames("WEBP", PARTIAL, RED, PARTIAL),
    "apng-faded-in": lambda: encode_frames("PNG", BLANK, Image.blend(BLANK, PARTIAL, 0.3), RED),
    "side-bars": lambda: encode_image(add_bars(RED, x=60)),
    "bars-above-and-below": lambda: encode_image(add_bars(RED, y=100), "JPEG"),
    "bars-on-navy": lambda: encode_image(add_bars(create_coloured_image("white", "#202080"), x=60)),
    "svg-variable": lambda: fill_shapes(
        'class="a"',
        ":root{--p:var(--q);--q:#fff}.a{fill:var(--p)}"
        "@media (prefers-color-scheme: dark){:root{--q:#000}}",
    ),
    "svg-variable-fallback": lambda: fill_shapes('fill="var(--p, rgb(255, 255, 255))"'),
    "svg-light-dark": lambda: fill_shapes('style="fill: light-dark(rgb(255, 255, 255), #000)"'),
}


@pytest.mark.parametrize("name", READABLE_FILES)
def test_file_yields_the_whole_mark(name):
    assert compute_mark_iou(read_picture(READABLE_FILES[name]())) > 0.9


def test_underfilled_samples_keep_their_colours():
    picture = read_picture(READABLE_FILES["tiff-rgb-12-in-16"]())
    assert min(picture.background) > 250


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (build_svg(f'{SHAPES}<image href="part.png"/>').encode(), "links to another file"),
        (fill_shapes('class="a"', ".a{--p:red;fill:var(--p)}.b{--p:blue}"), "variable --p"),
        (fill_shapes('fill="oklch(0.9 0.1 90)"'), "oklch"),
        (encode_vector_pdf(PDF_SHAPES, "secret"), "password"),
        (encode_vector_pdf(PDF_SHAPES)[:200], "damaged"),
        (encode_tiff(RGB.astype(np.float32))[:100_000], "cut short"),
        (select_page(encode_frames("TIFF", RED, RED), 3), "no page after page 2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_file_names_the_cause(data, cause):
    with pytest.raises(UnreadableImageError, match=cause):
        read_picture(data)


def test_pages_beyond_the_limit_are_reported_once(tmp_path):
    path = tmp_path / "gazette.tif"
    path.write_bytes(encode_frames("TIFF", *[Image.new("RGB", (8, 8))] * (MAX_PAGE_COUNT + 9)))
    *pages, last_page = list_page_paths(path)
    assert len(pages) == MAX_PAGE_COUNT
    with pytest.raises(UnreadableImageError, match="split the file"):
        read_picture(read_file(last_page))


def test_embedded_thumbnail_is_not_a_page():
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(RGB)
        writer.write(RGB[::4, ::4], subfiletype=1)
    with pytest.raises(BlankImageError):
        read_picture(select_page(file.getvalue(), 2))


def test_bars_that_belong_to_the_mark_are_kept():
    two_bars = add_bars(BLANK, x=60)
    joined_bars = two_bars.copy()
    ImageDraw.Draw(joined_bars).rectangle((0, 170, 720, 230), "black")
    for image in two_bars, joined_bars, add_bars(RED, y=8):
        assert np.array_equal(remove_letterbox(np.asarray(image)), np.asarray(image))


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        *((f"a.{suffix}", b"", True) for suffix in ("JPF", "jpx", "tfx", "pcx", "tga", "ras")),
        ("0123456.001", b"II*\0damaged", True),
        ("scan.bin", b"%PDF-1.7", True),
        ("scan", b"8BPS", True),
        ("notes", b"BMW and others", False),
        ("register.csv", b"GIF8", False),
    ],
)
def test_file_that_may_be_an_image_is_listed(tmp_path, name, data, expected):
    (tmp_path / name).write_bytes(data)
    assert is_image_file(str(tmp_path / name)) is expected
