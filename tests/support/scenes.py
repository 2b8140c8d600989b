"""Seeded scenes with their expected figures.

A scene builder returns its layers and its figures. A figure is described by its role (omitted for
`figure`) and kind, with any layers or count: "frame ellipse", "rectangle L2", "ellipse x5". All
word figures together are described as "words".
"""

from random import Random

import cv2
import numpy as np
import shapely
from shapely import affinity

from tests.support.vector_shapes import (
    INK_COLOURS,
    KINDS,
    WHITE,
    create_outline,
    create_primitive,
    create_regular_polygon,
    create_star,
    create_text_geometry,
    create_wavy_stroke,
    encode_jpeg,
    render_layers,
    rotate_geometry,
    translate_geometry,
)
from tmviewer.decomposition.detection import detect_decomposition
from tmviewer.decomposition.model import Role
from tmviewer.imaging.ink import find_ink
from tmviewer.imaging.loading import read_picture

SCENES = {}
CJK_FONT = "noto-sans-cjk-subset.otf"
CHARACTERS = "山水天地金龍福康美華興達安泰和樂茶園香星光明春風雲海東寶家好味堂記源德信長新生"


def register_scene(function):
    SCENES[function.__name__.removeprefix("build_")] = function
    return function


def render_scene(name, seed):
    """Return scene `name` as a JPEG of random size and quality, and its expected figures."""
    rng = Random(f"{name} {seed}")
    layers, figures = SCENES[name](rng)
    page = render_layers(layers, rng.uniform(240, 520))
    if name == "scanned":
        noise = np.random.default_rng(seed).normal(0, 0.7, page.shape[:2])
        ink = cv2.GaussianBlur(np.float64(page.min(axis=2) < 128) + noise, (0, 0), 1.1)
        page = np.uint8(ink < 0.5) * np.uint8(255)
    return encode_jpeg(page, rng.randint(55, 95)), sorted(figures)


def describe_figures(decomposition):
    figures = [
        f"{'frame ' * (f.role is Role.FRAME)}{f.kind}{f' L{f.layers}' * (f.layers > 1)}"
        + f" x{f.count}" * (f.count > 1)
        for f in decomposition.figures
        if f.role is not Role.WORDS
    ]
    return sorted(figures + ["words"] * (len(figures) < len(decomposition.figures)))


def detect_figure_descriptions(data):
    return describe_figures(detect_decomposition(find_ink(read_picture(data))).decomposition)


def _create_random_primitive(rng, kinds=KINDS):
    kind = rng.choice(kinds)
    return kind, create_primitive(kind, 100, rng)


def _create_primitive_pair(rng, distance):
    kinds = rng.sample(KINDS[:3], 2)
    first, second = (
        create_primitive(kind, rng.uniform(85, 100), rng, isotropic=True) for kind in kinds
    )
    return kinds, first, translate_geometry(second, distance, rng.uniform(0, 360))


@register_scene
def build_apart(rng):
    kinds, angle = rng.sample(KINDS, rng.randint(1, 3)), rng.uniform(0, 360)
    shapes = (create_primitive(kind, rng.uniform(60, 100), rng) for kind in kinds)
    return [
        (translate_geometry(s, 130, angle + 120 * i), rng.choice(INK_COLOURS))
        for i, s in enumerate(shapes)
    ], kinds


@register_scene
def build_drawn_line(rng):
    kind, shape = _create_random_primitive(rng)
    return [(create_outline(shape, rng.uniform(1.5, 12)), rng.choice(INK_COLOURS))], [kind]


@register_scene
def build_rounded(rng):
    kind, shape = _create_random_primitive(rng, KINDS[1:3])
    radius = rng.uniform(0.15, 0.5) * shape.exterior.distance(shape.centroid)
    shape = shape.buffer(-radius).buffer(radius)
    return [(rng.choice([shape, create_outline(shape, 5)]), rng.choice(INK_COLOURS))], [kind]


def _create_dashed_outline(shape, count, gap, rng):
    ring, start = shape.exterior, rng.random()
    spans = ((start + i + np.linspace(0, 1 - gap, 200 // count)) / count % 1 for i in range(count))
    lines = [shapely.LineString(ring.interpolate(span, normalized=True)) for span in spans]
    return shapely.union_all(shapely.buffer(lines, rng.uniform(1, 3), cap_style="flat"))


@register_scene
def build_dashed(rng):
    kind, shape = _create_random_primitive(rng, KINDS[:3])
    return [
        (
            _create_dashed_outline(shape, rng.randint(12, 26), rng.uniform(0.2, 0.42), rng),
            rng.choice(INK_COLOURS),
        )
    ], [kind]


@register_scene
def build_broken(rng):
    (kind, shape), count = _create_random_primitive(rng, KINDS[:3]), rng.randint(1, 4)
    return [
        (
            _create_dashed_outline(shape, count, rng.uniform(0.005, 0.04) * count, rng),
            rng.choice(INK_COLOURS),
        )
    ], [kind]


@register_scene
def build_interlocked_rings(rng):
    ring, angle = (
        create_outline(create_regular_polygon(120, 100), rng.uniform(7, 18)),
        rng.uniform(0, 360),
    )
    positions = [(-224, 0), (0, 0), (224, 0), (-112, 100), (112, 100)]
    if rng.random() < 0.5:
        positions = [(145 * i, 0) for i in range(rng.randint(3, 5))]
    inks = INK_COLOURS if rng.random() < 0.4 else [rng.choice(INK_COLOURS)] * 5
    rings = [rotate_geometry(affinity.translate(ring, *position), angle) for position in positions]
    return list(zip(rings, inks, strict=False)), [f"ellipse x{len(rings)}"]


@register_scene
def build_crossing_outlines(rng):
    kinds, *shapes = _create_primitive_pair(rng, rng.uniform(55, 100))
    ink, width = rng.choice(INK_COLOURS), rng.uniform(3, 8)
    return [(create_outline(shape, width), ink) for shape in shapes], kinds


@register_scene
def build_hexagram(rng):
    shape, ink = (
        create_outline(create_primitive("triangle", 100, rng, isotropic=True), rng.uniform(3, 8)),
        rng.choice(INK_COLOURS),
    )
    return [(shape, ink), (rotate_geometry(shape, 60), ink)], ["triangle"] * 2


@register_scene
def build_partly_hidden(rng):
    kinds, below, above = _create_primitive_pair(rng, rng.uniform(95, 125))
    return list(zip((below, above), rng.sample(INK_COLOURS, 2), strict=True)), kinds


@register_scene
def build_translucent(rng):
    first = create_regular_polygon(120, 100)
    second, inks = (
        translate_geometry(first, rng.uniform(100, 160), rng.uniform(0, 360)),
        rng.sample(INK_COLOURS, 3),
    )
    return list(zip((first, second, first & second), inks, strict=True)), ["ellipse"] * 2


@register_scene
def build_merged(rng):
    count, angle, step = rng.randint(2, 5), rng.uniform(0, 360), rng.uniform(150, 192)
    discs = shapely.union_all(
        [
            translate_geometry(create_regular_polygon(120, 100), step * i, angle)
            for i in range(count)
        ]
    )
    return [(discs, rng.choice(INK_COLOURS))], ["ellipse"] * 2 if count == 2 else [
        f"ellipse x{count}"
    ]


@register_scene
def build_equally_bright(rng):
    angle, width = rng.uniform(0, 360), rng.uniform(60, 140)
    box, roof = shapely.box(-80, 0, 80, width), shapely.Polygon([(-100, 0), (0, -110), (100, 0)])
    inks = rng.sample([(220, 70, 70), (40, 160, 70), (80, 115, 230)], 2)
    return [(rotate_geometry(box, angle), inks[0]), (rotate_geometry(roof, angle), inks[1])], [
        "rectangle",
        "triangle",
    ]


@register_scene
def build_gradient(rng):
    (kind, shape), (first, second) = (
        _create_random_primitive(rng),
        np.array(rng.sample(INK_COLOURS, 2)),
    )
    x_weight = rng.random()

    def compute_gradient(x, y):
        return (
            first + (second - first) * np.clip(x_weight * x + (1 - x_weight) * y, 0, 1)[..., None]
        )

    return [(shape, compute_gradient)], [kind]


def _create_hatching_fill(rng):
    angle, period, duty = rng.uniform(0, np.pi), rng.uniform(0.018, 0.04), rng.uniform(0.3, 0.55)
    angles = [angle, angle + np.pi / 2][: rng.choice([1, 1, 2])]

    def compute_hatching(x, y):
        inked = np.any(
            [(x * np.cos(t) + y * np.sin(t)) / period % 1 < duty for t in angles], axis=0
        )
        return np.where(inked[..., None], 0, WHITE)

    return compute_hatching


@register_scene
def build_hatched(rng):
    kind, shape = _create_random_primitive(rng, KINDS[:3])
    return [(shape, _create_hatching_fill(rng)), (create_outline(shape, 2), INK_COLOURS[0])][
        : rng.randint(1, 2)
    ], [kind]


@register_scene
def build_stippled(rng):
    kind, shape = _create_random_primitive(rng, KINDS[:3])
    step, radius = rng.uniform(2.5, 4.2), rng.uniform(0.22, 0.35)
    grid = np.mgrid[-100:100:step, -100:100:step].reshape(2, -1).T
    grid += (
        np.random.default_rng(rng.getrandbits(32)).uniform(-1, 1, grid.shape)
        * step
        * (0.5 - radius)
    )
    dots = shapely.points(grid[shapely.contains_xy(shape, *grid.T)])
    return [
        (shapely.multipolygons(shapely.buffer(dots, radius * step, quad_segs=2)), INK_COLOURS[0])
    ], [kind]


@register_scene
def build_scanned(rng):
    kinds, *shapes = _create_primitive_pair(rng, 230)
    return [
        (rng.choice([shape, create_outline(shape, 12)]), INK_COLOURS[0]) for shape in shapes
    ], kinds


@register_scene
def build_pattern(rng):
    kind = rng.choice([*KINDS, "polylines"])
    copy = (
        create_star(40, rng)
        if kind == "polylines"
        else create_primitive(kind, 40, rng, isotropic=True)
    )
    step, columns, count = rng.uniform(90, 130), rng.randint(3, 5), rng.randint(5, 12)
    if rng.random() < 0.4:
        copies = [
            rotate_geometry(translate_geometry(copy, step * count / 5.8), 360 * i / count)
            for i in range(count)
        ]
    else:
        positions = np.ndindex(columns, rng.randint(1, columns))
        copies = [affinity.translate(copy, step * x, step * y) for x, y in positions]
    geometry = rotate_geometry(shapely.union_all(copies), rng.choice([0, rng.uniform(0, 360)]))
    return [(geometry, rng.choice(INK_COLOURS))], [f"{kind} x{len(copies)}"]


@register_scene
def build_layers(rng):
    (kind, shape), count, ink = (
        _create_random_primitive(rng, KINDS[:3]),
        rng.randint(2, 3),
        rng.choice(INK_COLOURS),
    )
    nested = (affinity.scale(shape, s, s, origin=(0, 0)) for s in (1, 0.7, 0.4)[:count])
    return [(create_outline(layer, 4), ink) for layer in nested], [f"{kind} L{count}"]


@register_scene
def build_loose_parts(rng):
    angle, ink = rng.uniform(0, 360), rng.choice(INK_COLOURS)
    strokes = create_wavy_stroke(100, rng), create_wavy_stroke(60, rng)
    lower = translate_geometry(strokes[1], 100, 90)
    while strokes[0].distance(lower) > 14:
        lower = translate_geometry(lower, 3, -90)
    disc = translate_geometry(create_regular_polygon(120, 50), 200)
    return [(rotate_geometry(s, angle), ink) for s in (strokes[0], lower, disc)], [
        "ellipse",
        "polylines",
    ]


@register_scene
def build_framed(rng):
    kind, ink = rng.choice(KINDS[:2]), rng.choice(INK_COLOURS)
    frame, inner = (
        create_primitive(kind, 100, rng, isotropic=True),
        create_star(rng.uniform(35, 55), rng),
    )
    layers = rng.choice(
        [[(create_outline(frame, 5), ink), (inner, ink)], [(frame, ink), (inner, WHITE)]]
    )
    return layers, [f"frame {kind}", "polylines"]


@register_scene
def build_nested_frames(rng):
    (outer, ink), square = (
        rng.sample(INK_COLOURS, 2),
        create_primitive("rectangle", 170, rng, isotropic=True),
    )
    disc, inner = create_regular_polygon(120, rng.uniform(80, 100)), create_star(55, rng)
    layers = rng.choice([
        [(create_outline(square, 6), outer), (disc, ink), (inner, WHITE)],
        [(square, outer), (disc, WHITE), (inner, ink)],
        [(create_outline(square, 6), ink), (create_outline(disc, 5), ink), (inner, ink)],
    ])  # fmt: skip
    return layers, ["frame rectangle", "frame ellipse", "polylines"]


@register_scene
def build_touching_frame(rng):
    kind, ink = rng.choice(KINDS[:2]), rng.choice(INK_COLOURS)
    frame = create_primitive(kind, 100, rng, isotropic=True)
    stroke = rotate_geometry(create_wavy_stroke(115, rng), rng.uniform(0, 180)) & frame
    return [(create_outline(frame, 6), ink), (stroke, ink)], [f"frame {kind}", "polylines"]


@register_scene
def build_one_in_another(rng):
    ink, triangle = rng.choice(INK_COLOURS), create_primitive("triangle", 100, rng, isotropic=True)
    disc = create_regular_polygon(120, rng.uniform(20, 36))
    layers = rng.choice(
        [[(create_outline(triangle, 5), ink), (disc, ink)], [(triangle, ink), (disc, WHITE)]]
    )
    return layers, ["triangle", "ellipse"]


def _generate_word(rng):
    syllables = (
        rng.choice("bcdfghklmnprstv") + rng.choice("aeiou") for _ in range(rng.randint(2, 4))
    )
    return rng.choice([str.upper, str.title, str.lower])("".join(syllables))


def _add_device(rng, words, degrees, radius=60.0):
    """Return a scene of a device with `words` to its right (`degrees` 0) or below it (90)."""
    kind = rng.choice([*KINDS, "polylines"])
    device = (
        create_star(radius, rng)
        if kind == "polylines"
        else create_primitive(kind, radius, rng, isotropic=True)
    )
    axis, ink = degrees // 90, rng.choice(INK_COLOURS)
    words = translate_geometry(
        words, device.bounds[2 + axis] - words.bounds[axis] + rng.uniform(12, 30), degrees
    )
    return [(device, ink), (words, rng.choice([ink, INK_COLOURS[0]]))], [kind, "words"]


@register_scene
def build_words_beside_or_below(rng):
    words = create_text_geometry(
        _generate_word(rng), rng.uniform(30, 60), rng.choice([None, CJK_FONT])
    )
    return _add_device(rng, words, rng.choice([0, 90]))


@register_scene
def build_device_at_letter_height(rng):
    return _add_device(rng, create_text_geometry(_generate_word(rng).upper(), 70), 0, radius=38)


@register_scene
def build_joined_script(rng):
    words = create_text_geometry(_generate_word(rng).title(), rng.uniform(45, 80), "lobster.woff")
    return _add_device(rng, words, rng.choice([0, 90]))


@register_scene
def build_chinese(rng):
    text = "".join(rng.sample(CHARACTERS, rng.randint(2, 5)))
    return _add_device(
        rng, create_text_geometry(text, rng.uniform(40, 90), CJK_FONT), rng.choice([0, 90])
    )


@register_scene
def build_vertical_words(rng):
    glyphs = enumerate(rng.sample(CHARACTERS, rng.randint(3, 4)))
    column = shapely.union_all(
        [
            translate_geometry(create_text_geometry(c, 40, CJK_FONT), 48 * i - 60, 90)
            for i, c in glyphs
        ]
    )
    return _add_device(
        rng,
        rng.choice([column, rotate_geometry(create_text_geometry(_generate_word(rng), 36), -90)]),
        0,
    )


@register_scene
def build_words_around(rng):
    text, ink = (_generate_word(rng) + _generate_word(rng)).upper(), rng.choice(INK_COLOURS)
    step, kind = rng.uniform(15, 19), rng.choice(KINDS)
    offset_letters = (
        translate_geometry(create_text_geometry(letter, 24), 100, -90) for letter in text
    )
    arc = [
        rotate_geometry(letter, step * (i - len(text) / 2))
        for i, letter in enumerate(offset_letters)
    ]
    return [(create_primitive(kind, 70, rng), ink), (shapely.union_all(arc), ink)], [kind, "words"]


@register_scene
def build_registered_sign(rng):
    (kind, shape), ink = _create_random_primitive(rng), rng.choice(INK_COLOURS)
    sign = create_text_geometry(*rng.choice([("®", 30), ("™", 18)]), CJK_FONT)
    corner = shape.bounds[2] + rng.uniform(16, 26), shape.bounds[1] + 10
    return [(shape, ink), (affinity.translate(sign, *corner), ink)], [kind, "words"]


@register_scene
def build_only_words(rng):
    text, font = rng.choice([
        (_generate_word(rng), None),
        (_generate_word(rng).title(), "lobster.woff"),
        ("".join(rng.sample(CHARACTERS, 3)), CJK_FONT),
    ])  # fmt: skip
    return [(create_text_geometry(text, 60, font), rng.choice(INK_COLOURS))], ["words"]


@register_scene
def build_drawing(rng):
    strokes = [
        rotate_geometry(create_wavy_stroke(rng.uniform(60, 100), rng), 60 * i + rng.uniform(0, 30))
        for i in range(3)
    ]
    return [(shapely.union_all(strokes), rng.choice(INK_COLOURS))], ["polylines"]
