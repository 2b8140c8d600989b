import pytest
from PIL import ImageOps

from tests.rendering.test_overlay import count_pixels
from tests.support import marks
from tmviewer.measures.primitives.phrases import FigurePair
from tmviewer.rendering.comparison import (
    HIT_COLOUR,
    PAIR_COLOURS,
    QUERY_COLOUR,
    ComparisonRenderer,
    _build_figure_captions,
)
from tmviewer.search.explanation import explain_hit
from tmviewer.search.query import open_query
from tmviewer.search.settings import SearchSettings


@pytest.fixture
def render_panels(qapp, collection):
    def render_comparison(image, name):
        query = open_query(collection, marks.encode_image(image), "query.png")
        sha256 = collection.get_catalogue().get_sha256(collection.get_catalogue().find_row(name))
        explanation = explain_hit(collection, query, sha256, SearchSettings())
        return ComparisonRenderer(
            query.ink.picture, collection.load_picture(sha256), explanation
        ).render_panels(300)

    return render_comparison


def draw_trio(*extra_parts):
    parts = marks.make_circle(110, 130, 70), marks.make_triangle(290, 150, 85)
    return marks.render_image(*parts, marks.make_rectangle(170, 300, 250, 70), *extra_parts)


def test_matched_figures_have_same_colour_in_both_panels(render_panels):
    query, hit, _ = render_panels(draw_trio(), "trio-red.png")
    for panel in query, hit:
        assert [count_pixels(panel, colour) > 100 for colour in PAIR_COLOURS[:4]] == [True] * 3 + [
            False
        ]


def test_figures_matching_one_group_share_colour_and_sum_contributions():
    pairs = [FigurePair(0, 5, 1, 0.4), FigurePair(1, 5, 1, 0.35), FigurePair(2, 0, 1, 0.25)]
    query_captions, hit_captions = _build_figure_captions(pairs)
    first, second = PAIR_COLOURS[:2]
    assert query_captions == {0: ("1", first), 1: ("2", first), 2: ("3", second)}
    assert hit_captions == {5: ("1+2: 75%", first), 0: ("3: 25%", second)}


def test_superimposed_panel_applies_registration_transform(render_panels):
    *_, superimposed = render_panels(ImageOps.mirror(draw_trio()).resize((700, 700)), "trio.png")
    assert count_pixels(superimposed, QUERY_COLOUR) + count_pixels(superimposed, HIT_COLOUR) < 1500
    *_, superimposed = render_panels(draw_trio(), "rings.png")
    assert count_pixels(superimposed, QUERY_COLOUR) + count_pixels(superimposed, HIT_COLOUR) > 10000
