import base64
import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from tests.imaging.image_variants import (
    BOX,
    CENTRES,
    GREY,
    IMAGE_VARIANTS,
    INK,
    SHAPES,
    apply_illumination,
    build_svg,
    create_coloured_image,
)
from tests.support import marks
from tests.support.analysis import analyse_image
from tests.support.marks import encode_image
from tmviewer.imaging import formats
from tmviewer.imaging.loading import read_picture
from tmviewer.imaging.picture import MARGIN_PX
from tmviewer.imaging.thumbnail import decode_thumbnail, encode_thumbnail
from tmviewer.runtime.errors import UnreadableImageError

pytestmark = pytest.mark.filterwarnings("ignore:Corrupt EXIF")


def compute_ink_mask(picture):
    distances = np.abs(picture.pixels.astype(int) - picture.background).max(axis=2)
    return (distances > np.percentile(distances, 90) / 2)[
        MARGIN_PX:-MARGIN_PX, MARGIN_PX:-MARGIN_PX
    ]


def compute_mark_iou(picture):
    ink = compute_ink_mask(picture)
    x, y, width, height = cv2.boundingRect(ink.astype(np.uint8))
    ink = ink[y : y + height, x : x + width]
    expected = np.asarray(INK.crop(BOX).resize(ink.shape[::-1])) > 127
    return (ink & expected).sum() / (ink | expected).sum()


@pytest.mark.parametrize("variant", IMAGE_VARIANTS)
def test_every_variant_yields_same_figures_and_thumbnail(variant):
    analysis = analyse_image(IMAGE_VARIANTS[variant]())
    picture = analysis.ink.picture
    assert compute_mark_iou(decode_thumbnail(encode_thumbnail(picture))) > 0.85
    height, width = compute_ink_mask(picture).shape
    assert width / height == pytest.approx(1.5, abs=0.08)
    assert sorted(f.kind for f in analysis.detection.decomposition.figures) == sorted(CENTRES)


@pytest.mark.parametrize(
    ("variant", "size", "scale", "shift"),
    [
        ("turned-jpeg", (600, 400), 1, (0, 0)),
        ("turned-tiff", (600, 400), 1, (0, 0)),
        ("huge-and-turned", (3600, 2400), 6, (0, 0)),
        ("on-a-page", (1654, 2339), 1, (300, 500)),
        ("svg", (600, 400), 1, (0, 0)),
    ],
)
def test_positions_are_pixels_of_the_upright_original(variant, size, scale, shift):
    picture = read_picture(IMAGE_VARIANTS[variant]())
    _, _, _, centroids = cv2.connectedComponentsWithStats(
        compute_ink_mask(picture).astype(np.uint8)
    )
    actual = (picture.to_original(centroids[1:] + MARGIN_PX) - shift) / scale
    assert picture.size == size
    assert np.allclose(sorted(actual.tolist()), sorted(CENTRES.values()), atol=1.5)


def test_small_mark_on_a_large_jpeg_page_keeps_its_detail():
    page = Image.new("L", (4000, 4000), 255)
    page.paste(marks.render_image(marks.make_dot_grid(200, 200, 20, 20, 12, 3)), (900, 900))
    ink = compute_ink_mask(read_picture(encode_image(page, "JPEG", quality=90)))
    assert cv2.connectedComponents(ink.astype(np.uint8))[0] - 1 == 400


CROPPED_MARKS = {
    "disc": [marks.make_circle(200, 200, 200)],
    "square": [marks.make_rectangle(200, 200, 400, 400)],
    "octagon": [marks.make_regular_polygon(200, 200, 250, 8, 22.5)],
    "four squares": [marks.make_rectangle(x, y, 180, 180) for x in (90, 310) for y in (90, 310)],
    "letter H": [
        marks.make_rectangle(x, 200, *size)
        for x, size in [(60, (120, 400)), (200, (400, 90)), (340, (120, 400))]
    ],
    "frame": [marks.make_rectangle(200, 200, 390, 390, line=14), marks.make_star(200, 200, 120)],
    "pale octagon": [
        marks.make_regular_polygon(200, 200, 262, 8, 22.5, colour="#d0e4ff"),
        marks.make_star(200, 200, 99),
    ],
    "clipped corners": [
        marks.make_regular_polygon(200, 200, 396, 4, colour="navy"),
        marks.make_circle(200, 200, 90, colour="white"),
    ],
    "two colours": [
        marks.make_rectangle(x, 200, 200, 400, colour=c) for x, c in [(100, "red"), (300, "blue")]
    ],
}


@pytest.mark.parametrize("name", CROPPED_MARKS)
def test_tight_crop_equals_padded_image(name):
    cropped = marks.render_image(*CROPPED_MARKS[name])
    page = Image.new("RGB", (500, 500), "white")
    page.paste(cropped, (50, 50))
    tight, padded = read_picture(encode_image(cropped)), read_picture(encode_image(page))
    assert tight.background == padded.background
    assert np.array_equal(tight.pixels, padded.pixels)


@pytest.mark.parametrize("colour", ["black", "#e0105a"])
def test_antialiased_edge_is_not_background(colour):
    device = marks.make_circle(200, 200, 90, colour="white")
    trimmed = marks.render_png(
        marks.make_rectangle(199.9, 199.9, 398.5, 398.5, colour=colour), device
    )
    figures = analyse_image(trimmed).detection.decomposition.figures
    assert read_picture(trimmed).background == (255, 255, 255)
    assert sorted(figure.kind for figure in figures) == ["ellipse", "rectangle"]


def test_white_label_is_not_photographed_sheet():
    label = marks.make_polygon([(70, 90), (350, 70), (330, 310), (50, 330)], "white")
    picture = read_picture(marks.render_png(label, marks.make_star(200, 200, 70), paper="navy"))
    assert picture.background == (0, 0, 128)


def test_chequered_flag_is_not_transparency_checkerboard():
    y, x = np.indices((400, 400)) // 40
    flag = Image.fromarray(((x + y) % 2 * 255).astype(np.uint8))
    assert compute_ink_mask(read_picture(encode_image(flag))).mean() == pytest.approx(0.5, abs=0.05)


def test_gradient_artwork_is_not_shadow():
    page = marks.render_image(marks.make_rectangle(70, 200, 60, 300))
    page.paste(Image.linear_gradient("L").rotate(90).crop((110, 0, 256, 256)), (100, 70))
    assert read_picture(encode_image(page)).pixels.shape[1] > 200


def test_small_nearby_component_is_included():
    picture = read_picture(
        marks.render_png(marks.make_circle(150, 200, 130), marks.make_circle(340, 200, 7))
    )
    assert compute_ink_mask(picture).shape[1] * picture.scale == pytest.approx(327, abs=3)


def test_outlined_white_fill_gets_white_background():
    page = Image.new("RGBA", (400, 400))
    ring = marks.render_image(
        marks.make_circle(200, 200, 150), marks.make_circle(200, 200, 130, colour="white")
    )
    page.paste(
        ring,
        mask=marks.render_image(marks.make_circle(200, 200, 150, colour="white"), paper=0).convert(
            "L"
        ),
    )
    assert read_picture(encode_image(page)).background == (255, 255, 255)


def test_default_svg_size_is_independent_of_render_size():
    small, large = (read_picture(build_svg(attributes="").encode(), side) for side in (288, 900))
    assert small.size == large.size


def test_larger_side_preserves_crop():
    small, large = (read_picture(encode_image(GREY), side) for side in (288, 900))
    assert large.pixels.shape[1] > 2.9 * small.pixels.shape[1]
    assert compute_mark_iou(large) > 0.95


def create_png_with_declared_size(width, height):
    png = encode_image(GREY)
    header = b"IHDR" + struct.pack(">II", width, height) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (encode_image(GREY)[:900], "cut short"),
        (encode_image(GREY, "JPEG")[:3000], "cut short"),
        (encode_image(GREY, "TIFF", compression="tiff_lzw")[:900], "cut short"),
        (encode_image(GREY, "JPEG", progressive=True)[:3000], "cut short"),
        (encode_image(GREY, "JPEG", restart_marker_rows=1).split(b"\xff\xd6")[0], "cut short"),
        (
            build_svg('<image width="600" height="400" href="mark.png"/>').encode(),
            "links to another",
        ),
        (b"<!doctype html><title>404</title>", "web page"),
        (f'<?xml version="1.0" encoding="Shift_JIS"?>{build_svg()}'.encode(), "as UTF-8"),
        (b"%PDF-1.7\n", "PDF"),
        (b"<?xml version='1.0'?><marks/>", "XML"),
        (b"number,owner\n", "not an image"),
        (build_svg().encode()[:-20], "damaged"),
        (create_png_with_declared_size(60_000, 60_000), "200 megapixels"),
        (create_png_with_declared_size(15_000, 15_000), "200 megapixels"),
        (encode_image(Image.new("RGB", (300, 300), "white")), "blank"),
        (
            encode_image(
                apply_illumination(Image.new("L", (600, 600), 240), lambda x, y: 0.9 + x / 10, 3)
            ),
            "blank",
        ),
        (encode_image(Image.new("RGBA", (300, 300))), "blank"),
        (encode_image(Image.new("RGB", (1, 1))), "too small"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_image_error_states_cause(data, cause):
    with pytest.raises(UnreadableImageError, match=cause):
        read_picture(data)


def test_oversized_file_is_rejected_before_reading(tmp_path):
    path = tmp_path / "scan.tif"
    with path.open("wb") as file:
        file.truncate(formats.MAX_FILE_BYTES + 1)
    with pytest.raises(UnreadableImageError, match="limit is 650 MB"):
        formats.read_file(path)


@pytest.mark.parametrize(
    "reference",
    [
        '<image width="600" height="400" href="{}"/>',
        '<image width="600" height="400" xlink:href="{}"/>',
        '<filter id="f"><feImage href="{}"/></filter><path d="M0 0H600V400z" filter="url(#f)"/>',
        '<image width="600" height="400" href="data:image/svg+xml;base64,{nested}"/>',
    ],
)
def test_svg_external_references_are_never_read(tmp_path, reference):
    other = tmp_path / "other.png"
    Image.new("RGB", (600, 400), "red").save(other)
    nested = build_svg(f'<image width="600" height="400" href="{other}"/>').encode()
    content = reference.format(other, nested=base64.b64encode(nested).decode())
    data = build_svg(content + SHAPES).encode()
    if "base64" in reference:
        assert np.array_equal(read_picture(data).pixels, read_picture(build_svg().encode()).pixels)
    else:
        with pytest.raises(UnreadableImageError, match="links to another file"):
            read_picture(data)


@pytest.mark.parametrize(
    ("mime_type", "variant"),
    [("image/png", "clean"), ("img/png", "clean"), ("image/png", "poor-jpeg"), ("", "svg")],
)
def test_svg_embedded_image_renders_with_any_mime_type(mime_type, variant):
    data = base64.encodebytes(IMAGE_VARIANTS[variant]()).decode()
    content = f'<image width="600" height="400" xlink:href="data:{mime_type};base64,{data}"/>'
    assert compute_mark_iou(read_picture(build_svg(content).encode())) > 0.95


SMALL_FILES = [
    encode_image(create_coloured_image().reduce(8), name)
    for name in ("PNG", "JPEG", "GIF", "BMP", "WEBP")
]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(SMALL_FILES), st.integers(30, 900), st.binary(min_size=1, max_size=8))
def test_corrupt_file_loads_or_raises_unreadable_error(data, offset, corrupt_bytes):
    try:
        picture = read_picture(data[:offset] + corrupt_bytes + data[offset + len(corrupt_bytes) :])
    except UnreadableImageError as error:
        assert str(error)
    else:
        assert picture.pixels.shape[2] == 3


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.integers(4, 900), st.integers(4, 40), st.integers(1, 6), st.integers(0, 99))
def test_random_image_gets_uniform_margin(width, height, blocks, seed):
    colours = np.random.default_rng(seed).integers(0, 200, (blocks, blocks, 3), np.uint8)
    page = Image.fromarray(colours).resize((width, height), seed % 3 and Image.Resampling.BILINEAR)
    picture = read_picture(encode_image(page, "BMP"))
    assert (picture.pixels[:MARGIN_PX] == picture.background).all()
