"""Encoded variants of one mark (a circle, a triangle and a rectangle) in common formats."""

import gzip

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageOps, PngImagePlugin

from tests.support import marks
from tests.support.marks import encode_image

SIZE = (600, 400)
BOX = (60, 40, 540, 360)
CENTRES = {"ellipse": (150, 130), "triangle": (430, 160), "rectangle": (225, 315)}
SHAPES = """<clipPath id="c"><circle cx="150" cy="130" r="90"/></clipPath>
<rect width="600" height="400" clip-path="url(#c)"/>
<path d="M430 40 540 220H320z"/><rect x="60" y="270" width="330" height="90"/>"""

GREY = marks.render_image(
    marks.make_circle(150, 130, 90),
    marks.make_polygon([(430, 40), (540, 220), (320, 220)]),
    marks.make_rectangle(225, 315, 330, 90),
    size=SIZE,
).convert("L")
INK = ImageOps.invert(GREY)


def build_svg(content=SHAPES, attributes='viewBox="0 0 600 400"'):
    namespaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f"<svg {namespaces} {attributes}>{content}</svg>"


def create_coloured_image(colour="#c8102e", background="white"):
    return ImageOps.colorize(GREY, colour, background)


def make_transparent(colour):
    return Image.merge("RGBA", (*colour.split(), INK))


def apply_inverse_orientation(image, orientation=6):
    exif = Image.Exif()
    exif[0x0112] = orientation
    inverse = {2: "FLIP_LEFT_RIGHT", 3: "ROTATE_180", 6: "ROTATE_90", 8: "ROTATE_270"}[orientation]
    return image.transpose(Image.Transpose[inverse]), exif


def encode_with_orientation(image, format, orientation):
    stored_image, exif = apply_inverse_orientation(image, orientation)
    return encode_image(stored_image, format, exif=exif)


def apply_illumination(image, illumination, noise_sigma=0):
    """Multiply `image` by `illumination(x, y)`, with x and y in [-1, 1], and add Gaussian noise."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, n) for n in image.size[::-1]), indexing="ij")
    noise = np.random.default_rng(1).normal(0, noise_sigma, x.shape)[..., None]
    levels = np.asarray(image.convert("RGB")) * illumination(x, y)[..., None] + noise
    return Image.fromarray(levels.clip(0, 255).astype(np.uint8))


def create_scanned_page(*artefacts, size=(1654, 2339), dust_count=0):
    page = Image.new("L", size, 255)
    page.paste(GREY, (300, 500))
    for x, y in np.random.default_rng(2).uniform(0, size, (dust_count, 2)):
        ImageDraw.Draw(page).ellipse((x, y, x + 3, y + 3), 0)
    for artefact in artefacts:
        ImageDraw.Draw(page).rectangle(artefact, 25)
    return page


def create_framed_page():
    return ImageOps.expand(create_scanned_page(), 20, 10)


def create_two_tone_image():
    colour = Image.new("RGB", SIZE, "white")
    colour.paste("black", (0, 250, 600, 400))
    return make_transparent(colour)


def create_16_bit_image(factor, offset=0, order="<"):
    levels = (np.asarray(GREY).astype(np.uint16) * factor + offset).astype(f"{order}u2")
    return Image.frombytes("I;16B" if order == ">" else "I;16", SIZE, levels.tobytes())


def binarize_image(image):
    return image.point(lambda level: 255 * (level > 127)).convert("1")


def create_large_png_metadata():
    info = PngImagePlugin.PngInfo()
    info.add_text("XML:com.adobe.xmp", "ancestor " * 300_000, zip=True)
    return info


def create_noise_image():
    return Image.fromarray(np.random.default_rng(1).integers(0, 255, (400, 600, 3), np.uint8))


def create_checkerboard_image(side, light=255, dark=204):
    y, x = np.indices(SIZE[::-1]) // side
    background = Image.fromarray(np.where((x + y) % 2, light, dark).astype(np.uint8))
    return Image.composite(create_coloured_image(), background.convert("RGB"), INK)


def create_shadowed_image(shift=8, blur=6, colour="#c8102e"):
    """Return the mark with a drop shadow on a transparent background."""
    shadow = ImageChops.offset(INK, shift).filter(ImageFilter.GaussianBlur(blur))
    background = Image.merge("LA", (Image.new("L", SIZE), shadow.point(lambda level: level // 2)))
    return Image.alpha_composite(
        background.convert("RGBA"), make_transparent(create_coloured_image(colour, colour))
    )


def flatten_on_white(image):
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")


def create_sheet_photograph(corners, table="#785532"):
    """Return a photograph of a sheet with `corners`, unevenly illuminated."""
    sheet = marks.render_image(
        marks.make_polygon(corners, "#ebe6dc"), size=(1000, 800), paper=table
    )
    sheet.paste("#303030", (200, 200), INK)
    return apply_illumination(sheet, lambda x, y: 0.88 + 0.1 * x, 3)


SHEET_CORNERS = [(110, 90), (900, 120), (930, 730), (70, 700)]

IMAGE_VARIANTS = {
    "clean": lambda: encode_image(GREY),
    "poor-jpeg": lambda: encode_image(
        create_coloured_image(), "JPEG", progressive=True, quality=35
    ),
    "cmyk": lambda: encode_image(create_coloured_image().convert("CMYK"), "JPEG"),
    "cmyk-tiff": lambda: encode_image(
        create_coloured_image().convert("CMYK"), "TIFF", compression="tiff_lzw"
    ),
    "turned-jpeg": lambda: encode_with_orientation(create_coloured_image(), "JPEG", 6),
    "turned-tiff": lambda: encode_with_orientation(create_coloured_image(), "TIFF", 8),
    "upside-down-png": lambda: encode_with_orientation(create_coloured_image(), "PNG", 3),
    "mirrored-webp": lambda: encode_with_orientation(create_coloured_image(), "WEBP", 2),
    "huge-and-turned": lambda: encode_with_orientation(
        create_coloured_image().resize((3600, 2400)), "JPEG", 6
    ),
    "damaged-exif": lambda: encode_image(
        create_coloured_image(), "JPEG", exif=b"Exif\0\0II*\0\xff\xff\xff\x7f"
    ),
    "long-history": lambda: encode_image(GREY, pnginfo=create_large_png_metadata()),
    "png-without-its-last-bytes": lambda: encode_image(create_coloured_image())[:-12],
    "jpeg-without-its-end-marker": lambda: encode_image(create_coloured_image(), "JPEG")[:-2],
    "jpeg-without-its-last-byte": lambda: encode_image(
        create_coloured_image(), "JPEG", restart_marker_rows=1
    )[:-1],
    "progressive-without-its-end": lambda: encode_image(
        create_coloured_image(), "JPEG", progressive=True
    )[:-2],
    "palette": lambda: encode_image(create_coloured_image().quantize(16)),
    "bmp": lambda: encode_image(create_coloured_image(), "BMP"),
    "jpeg-2000": lambda: encode_image(GREY, "JPEG2000"),
    "two-pages": lambda: encode_image(
        create_coloured_image(), "TIFF", save_all=True, append_images=[create_noise_image()]
    ),
    "tiny": lambda: encode_image(
        create_coloured_image().resize((66, 44), Image.Resampling.LANCZOS)
    ),
    "group-4": lambda: encode_image(binarize_image(GREY), "TIFF", compression="group4"),
    "fax-lines": lambda: encode_image(
        binarize_image(GREY.resize((1200, 400))), "TIFF", dpi=(200, 100)
    ),
    "superfine-fax": lambda: encode_image(
        binarize_image(GREY.resize((600, 800))), "TIFF", dpi=(200, 400)
    ),
    "turned-fax": lambda: encode_image(
        apply_inverse_orientation(GREY)[0].resize((800, 600)),
        "TIFF",
        dpi=(200, 100),
        exif=apply_inverse_orientation(GREY)[1],
    ),
    "16-bit": lambda: encode_image(create_16_bit_image(200, 9000)),
    "12-of-16-bits": lambda: encode_image(create_16_bit_image(16, order=">"), "TIFF"),
    "floating-point": lambda: encode_image(
        Image.fromarray(np.asarray(GREY, np.float32) / 255), "TIFF"
    ),
    "black-on-transparent": lambda: encode_image(
        make_transparent(create_coloured_image("black", "black"))
    ),
    "white-on-transparent": lambda: encode_image(make_transparent(create_coloured_image("white"))),
    "both-on-transparent": lambda: encode_image(create_two_tone_image()),
    "transparent-gif": lambda: encode_image(
        binarize_image(INK).convert("P"), "GIF", transparency=0, optimize=False
    ),
    "hidden-colour": lambda: encode_image(
        make_transparent(
            Image.composite(
                create_coloured_image(), create_noise_image(), INK.point(lambda a: 255 * (a > 0))
            )
        )
    ),
    "white-on-navy": lambda: encode_image(create_coloured_image("white", "#101040")),
    "yellow-on-white": lambda: encode_image(create_coloured_image("#ffe600"), "JPEG"),
    "red-on-green": lambda: encode_image(create_coloured_image("#e00000", "#007200")),
    "faint": lambda: encode_image(create_coloured_image("#eeeeee")),
    "grainy": lambda: encode_image(
        apply_illumination(create_coloured_image("#303030", "#d8d0c0"), lambda x, y: 1 + 0 * x, 12)
    ),
    "light-from-one-side": lambda: encode_image(
        apply_illumination(GREY, lambda x, y: 0.72 + 0.25 * x, 3), "JPEG"
    ),
    "vignette": lambda: encode_image(
        apply_illumination(create_coloured_image("#404040"), lambda x, y: 1 - 0.3 * (x * x + y * y))
    ),
    "shadow-of-a-spine": lambda: encode_image(
        apply_illumination(GREY, lambda x, y: 1 - 0.5 * np.exp(-4 * (x + 1)), 2)
    ),
    "fading-ground": lambda: encode_image(
        apply_illumination(create_coloured_image("white", "#2050c0"), lambda x, y: 0.8 + 0.2 * y)
    ),
    "cropped": lambda: encode_image(GREY.crop(BOX)),
    "cropped-white-on-navy": lambda: encode_image(
        create_coloured_image("white", "#101040").crop(BOX)
    ),
    "cropped-red-on-green": lambda: encode_image(
        create_coloured_image("#e00000", "#007200").crop(BOX)
    ),
    "cropped-transparent": lambda: encode_image(
        make_transparent(create_coloured_image("white")).crop(BOX)
    ),
    "cropped-and-unevenly-lit": lambda: encode_image(
        apply_illumination(GREY.crop(BOX), lambda x, y: 0.8 + 0.2 * x)
    ),
    "on-a-page": lambda: encode_image(create_scanned_page(), "JPEG"),
    "dusty-page": lambda: encode_image(create_scanned_page(dust_count=60)),
    "scanner-edges": lambda: encode_image(
        create_scanned_page((0, 0, 30, 2339), (0, 2320, 1654, 2339), dust_count=9)
    ),
    "scanner-frame": lambda: encode_image(create_framed_page()),
    "screenshot-border": lambda: encode_image(
        ImageOps.expand(create_coloured_image(), 1, "#999999")
    ),
    "checkerboard": lambda: encode_image(create_checkerboard_image(10)),
    "resized-checkerboard": lambda: encode_image(
        create_checkerboard_image(16, dark=220).resize((750, 500)), "JPEG"
    ),
    "dark-checkerboard": lambda: encode_image(create_checkerboard_image(12, 153, 102)),
    "shadow": lambda: encode_image(flatten_on_white(create_shadowed_image()), "JPEG", quality=85),
    "shadow-of-black": lambda: encode_image(flatten_on_white(create_shadowed_image(5, 4, "black"))),
    "shadow-on-transparent": lambda: encode_image(create_shadowed_image(colour="#ffd000")),
    "sheet-on-a-table": lambda: encode_image(create_sheet_photograph(SHEET_CORNERS), "JPEG"),
    "sheet-on-a-pale-table": lambda: encode_image(
        create_sheet_photograph(SHEET_CORNERS, "#b4aa96"), "JPEG"
    ),
    "sheet-partly-in-view": lambda: encode_image(
        create_sheet_photograph([(-9, 90), *SHEET_CORNERS[1:3], (-9, 700)])
    ),
    "svg": lambda: build_svg().encode(),
    "svg-in-millimetres": lambda: build_svg(
        attributes='width="60mm" height="40mm" viewBox="0 0 600 400"'
    ).encode(),
    "svg-on-a-page": lambda: build_svg(attributes='viewBox="0 0 2100 2970"').encode(),
    "svg-in-white": lambda: build_svg(f'<g fill="#fff">{SHAPES}</g>').encode(),
    "svg-in-utf-16": lambda: build_svg().encode("utf-16"),
    "svg-from-a-web-page": lambda: f'\n<svg viewBox="0 0 600 400">{SHAPES}</svg>'.encode(),
    "svg-with-html-inside": lambda: build_svg(f"<metadata><html/></metadata>{SHAPES}").encode(),
    "svgz": lambda: gzip.compress(build_svg().encode()),
}
