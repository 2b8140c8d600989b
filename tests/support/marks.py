"""Small synthetic marks for tests: `render_png(make_circle(100, 100, 60))`."""

import hashlib
import io
import math

from PIL import Image, ImageDraw

IMAGE_SIZE = (400, 400)
_OVERSAMPLING = 3


def make_polygon(points, colour="black", line=0):
    """Return a painter of a filled polygon, or of its outline if the width `line` is non-zero."""

    def draw_shape(draw):
        corners = [(x * _OVERSAMPLING, y * _OVERSAMPLING) for x, y in points]
        if line:
            draw.line(corners + corners[:2], colour, line * _OVERSAMPLING, joint="curve")
        else:
            draw.polygon(corners, colour)

    return draw_shape


def make_regular_polygon(x, y, radius, corners, rotation=0, **style):
    """Return a painter of a regular polygon, corner up, rotated clockwise by `rotation` degrees."""
    angles = [math.radians(rotation + 360 * i / corners) for i in range(corners)]
    return make_polygon(
        [(x + radius * math.sin(a), y - radius * math.cos(a)) for a in angles], **style
    )


def make_circle(x, y, radius, **style):
    return make_regular_polygon(x, y, radius, 120, **style)


def make_triangle(x, y, radius, rotation=0, **style):
    return make_regular_polygon(x, y, radius, 3, rotation, **style)


def make_rectangle(x, y, width, height, **style):
    """Return a painter of a rectangle centred on (x, y)."""
    signs = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    return make_polygon([(x + i * width / 2, y + j * height / 2) for i, j in signs], **style)


def make_star(x, y, radius, points=5, **style):
    spokes = [(math.pi * i / points, radius * (0.42 if i % 2 else 1)) for i in range(2 * points)]
    return make_polygon([(x + r * math.sin(a), y - r * math.cos(a)) for a, r in spokes], **style)


def make_dot_grid(x, y, rows, columns, step, radius, **style):
    """Return a painter of a grid of circles centred on (x, y)."""

    def draw_shape(draw):
        for row in range(rows):
            for column in range(columns):
                dx, dy = column - (columns - 1) / 2, row - (rows - 1) / 2
                make_circle(x + dx * step, y + dy * step, radius, **style)(draw)

    return draw_shape


def make_text(x, y, text, height=44, colour="black"):
    def draw_shape(draw):
        centre = x * _OVERSAMPLING, y * _OVERSAMPLING
        draw.text(centre, text, colour, anchor="mm", font_size=height * _OVERSAMPLING)

    return draw_shape


def render_image(*parts, size=IMAGE_SIZE, paper="white"):
    """Render `parts` as a Pillow image."""
    oversampled = Image.new("RGB", (size[0] * _OVERSAMPLING, size[1] * _OVERSAMPLING), paper)
    for part in parts:
        part(ImageDraw.Draw(oversampled))
    return oversampled.reduce(_OVERSAMPLING)


def encode_image(picture, format="PNG", **options):
    file = io.BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()


def render_png(*parts, **options):
    """Render `parts` as PNG bytes."""
    return encode_image(render_image(*parts, **options))


def compute_sha256(data):
    return hashlib.sha256(data).hexdigest()


def write_files(directory, files):
    """Write `{name: bytes}` under `directory` and return `directory`."""
    for name, data in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(data)
    return directory


def build_small_collection():
    """Return twelve filings of eleven marks. The four named trio* are similar."""
    trio = make_circle(110, 130, 70), make_triangle(290, 150, 85), make_rectangle(170, 300, 250, 70)
    red = {"colour": "#c8102e"}
    files = {
        "trio.png": render_png(*trio),
        "trio-red.png": render_png(
            make_circle(105, 130, 74, **red),
            make_triangle(295, 150, 82, **red),
            make_rectangle(170, 304, 240, 72, **red),
        ),
        "trio-framed.png": render_png(*trio, make_rectangle(200, 200, 384, 384, line=6)),
        "trio-words.png": render_png(*trio, make_text(200, 420, "TRIO WORKS"), size=(400, 480)),
        "dots.png": render_png(make_dot_grid(200, 200, 3, 3, 110, 36)),
        "rings.png": render_png(
            *(make_circle(200, 200, radius, line=14) for radius in (160, 110, 60))
        ),
        "star.png": render_png(make_star(200, 210, 170, colour="navy")),
        "bars.png": render_png(*(make_rectangle(x, 200, 50, 300) for x in (90, 200, 310))),
        "words.png": render_png(make_text(200, 200, "Northern Mills")),
        "more/hexagon.png": render_png(make_regular_polygon(200, 200, 160, 6, colour="darkgreen")),
        "more/sun.png": render_png(
            make_circle(200, 120, 70, colour="orange"), make_triangle(200, 310, 100)
        ),
    }
    return files | {"more/star-copy.png": files["star.png"]}
