import numpy as np
import pytest
from PIL import Image, ImageDraw

from tests.support.marks import (
    encode_image,
    make_circle,
    make_rectangle,
    make_star,
    make_text,
    render_image,
    render_png,
    write_files,
)
from tmviewer.imaging.loading import read_picture
from tmviewer.index.collection import Collection
from tmviewer.measures.colour.measure import ColourMeasure
from tmviewer.measures.colour.palette import extract_palette
from tmviewer.measures.colour.transport import compute_palette_similarities
from tmviewer.runtime.job import Job
from tmviewer.search.query import load_file_query
from tmviewer.search.retrieval import create_search_context, rank_filings
from tmviewer.search.settings import SearchSettings

VIOLET, RED, BLUE, YELLOW = "#6e28a0", "#d02020", "#1850c8", "#fad200"


def render_bands(*colours):
    image = Image.new("RGB", (240, 240))
    for index, colour in enumerate(colours):
        image.paste(colour, (0, index * 240 // len(colours), 240, 240))
    return encode_image(image)


def render_pair(left_colour, right_colour, make_shape=make_circle):
    return render_png(
        make_shape(110, 200, 70, colour=left_colour), make_shape(290, 200, 70, colour=right_colour)
    )


def render_subpixel_text():
    """Render black text with each channel sampled a third of a pixel apart, as a screen does."""
    text = Image.new("L", (120, 30), "white")
    ImageDraw.Draw(text).text((4, 2), "Illuminati", "black", font_size=22)
    subpixels = np.array(text.resize((360, 30), Image.Resampling.BICUBIC))
    return encode_image(Image.fromarray(subpixels.reshape(30, 120, 3)))


def compute_similarity(query, hit):
    query_entries, hit_entries = (
        extract_palette(read_picture(data))["entries"].copy() for data in (query, hit)
    )
    return compute_palette_similarities(query_entries[0], hit_entries)[0]


def test_same_colours_match_regardless_of_shape():
    query = render_pair(RED, BLUE)
    assert compute_similarity(query, query) == pytest.approx(1)
    assert compute_similarity(query, render_pair(RED, BLUE, make_star)) > 0.9
    assert 0.4 < compute_similarity(query, render_pair(RED, YELLOW)) < 0.6
    assert compute_similarity(query, render_pair("green", YELLOW)) < 0.1


def test_swapped_positions_lower_similarity():
    assert 0.55 < compute_similarity(render_pair(RED, BLUE), render_pair(BLUE, RED)) < 0.75


def test_jpeg_compression_and_margins_preserve_palette():
    image = render_image(make_star(200, 150, 90, colour=RED), make_text(200, 300, "ORBIS"))
    page = Image.new("RGB", (700, 500), "white")
    page.paste(image.reduce(2), (30, 200))
    assert compute_similarity(encode_image(image), encode_image(page, "JPEG", quality=60)) > 0.85


def test_coloured_page_is_part_of_palette():
    on_red, on_blue = (render_png(make_star(200, 200, 90), paper=paper) for paper in (RED, BLUE))
    assert compute_similarity(on_red, render_bands(RED)) > 0.9
    assert compute_similarity(on_red, on_blue) < 0.1


@pytest.mark.parametrize(
    "achromatic",
    [
        render_pair("black", "grey"),
        render_png(make_star(200, 200, 90, colour="white"), paper="black"),
        render_png(make_star(200, 200, 90), paper="#f4e8c8"),
        render_subpixel_text(),
    ],
    ids=["grey", "reversed", "yellowed paper", "subpixel text"],
)
def test_measure_abstains_for_achromatic_mark(achromatic):
    coloured = render_pair(RED, BLUE)
    assert np.isnan(compute_similarity(coloured, achromatic))
    assert np.isnan(compute_similarity(achromatic, coloured))


COLOUR_ONLY_CASES = {
    "page": (render_bands(VIOLET), True),
    "swatch": (render_png(make_rectangle(200, 200, 300, 160, colour=VIOLET)), True),
    "two bands": (render_bands(BLUE, YELLOW), True),
    "unequal bands": (render_bands(BLUE, BLUE, BLUE, YELLOW), True),
    "three bands": (render_bands(RED, YELLOW, BLUE), True),
    "stripes": (render_bands(*[RED, YELLOW, BLUE] * 3), False),
    "disc": (render_png(make_circle(200, 200, 150, colour=VIOLET)), False),
    "word on page": (render_png(make_text(200, 200, "ok", 16, "white"), paper=VIOLET), False),
    "square on page": (render_png(make_rectangle(200, 200, 99, 99), paper=YELLOW), False),
}


@pytest.mark.parametrize("name", COLOUR_ONLY_CASES)
def test_only_plain_bands_are_colour_only(name):
    data, expected = COLOUR_ONLY_CASES[name]
    assert extract_palette(read_picture(data))["is_colour_only"][0] == expected


def test_search_ranks_by_colour_and_reports_evidence(tmp_path):
    files = {
        "black.png": render_bands("black"),
        "disc.png": render_png(make_circle(200, 200, 150, colour=VIOLET)),
        "query.png": render_bands(VIOLET),
        "violet.png": render_bands("#702a9e"),
        "yellow.png": render_bands(YELLOW),
    }
    directory, settings = write_files(tmp_path / "marks", files), SearchSettings(measure="colour")
    with Collection.open(directory) as collection:
        collection.refresh_index(Job())
        query = load_file_query(collection, directory / "query.png")
        hits = rank_filings(collection, query, settings, Job()).get_top_hits(3)
        assert [hit.name for hit in hits] == ["query.png", "violet.png", "disc.png"]
        catalogue = collection.get_catalogue()
        context = create_search_context(collection, catalogue, query, "", settings, Job())
        scorer = ColourMeasure().create_scorer(context)
        rows = np.array([catalogue.find_row(name) for name in files])
        evidence = scorer.compute_evidence(rows)
        expected = pytest.approx([np.nan, 1, 1, 1, 0], abs=0.05, nan_ok=True)
        assert evidence["colour"] == expected
        expected = pytest.approx([np.nan, np.nan, 1, 1, 0], abs=0.05, nan_ok=True)
        assert evidence["colour only"] == expected
        candidates = scorer.select_candidates(np.sort(rows), 2)
        assert {catalogue.names[row] for row in candidates} == {"query.png", "violet.png"}
