from dataclasses import replace
from random import Random

import numpy as np
import pytest
from PIL import Image, ImageOps

from tests.support import marks
from tests.support.marks import (
    make_circle,
    make_dot_grid,
    make_rectangle,
    make_regular_polygon,
    make_star,
    make_text,
    make_triangle,
    render_png,
)
from tmviewer.index.collection import Collection
from tmviewer.measures.registry import MEASURES
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import CancelledError, Job
from tmviewer.search.combination import SEARCH_MEASURES
from tmviewer.search.explanation import explain_hit
from tmviewer.search.feedback import rank_with_feedback
from tmviewer.search.query import load_file_query, open_query
from tmviewer.search.retrieval import rank_filings
from tmviewer.search.settings import SearchSettings

GEOMETRIC_MEASURES = [
    measure for measure in SEARCH_MEASURES if measure not in ("concept", "wording")
]
FLAG = marks.make_polygon(
    [(90, 40), (330, 110), (150, 170), (150, 280), (240, 280), (240, 360), (90, 360)]
)
TRIO = make_circle(130, 150, 55), make_triangle(265, 165, 70), make_star(200, 275, 60)
FIVE_CENTRES = [(70, 170), (200, 170), (330, 170), (135, 260), (265, 260)]


def rotate_flag(degrees):
    return marks.render_image(FLAG).rotate(
        degrees, Image.Resampling.BICUBIC, True, fillcolor="white"
    )


# A query and its expected hit, for each observation in the first paper and each transform.
OBSERVATIONS = {
    "frame": (render_png(*TRIO), render_png(*TRIO, make_rectangle(200, 200, 380, 380, line=8))),
    "gaps": (
        render_png(*TRIO),
        render_png(make_circle(65, 70, 55), make_triangle(330, 90, 70), make_star(200, 335, 60)),
    ),
    "proportions": (
        render_png(*TRIO),
        render_png(make_circle(130, 150, 28), make_triangle(275, 150, 95), make_star(190, 290, 45)),
    ),
    "count": (
        render_png(make_dot_grid(200, 200, 5, 5, 70, 24)),
        render_png(make_dot_grid(200, 200, 4, 4, 85, 29)),
    ),
    "twelve-gon": (
        render_png(make_circle(120, 200, 95), make_rectangle(300, 200, 70, 260)),
        render_png(make_regular_polygon(120, 200, 95, 12), make_rectangle(300, 200, 70, 260)),
    ),
    "rotation": (render_png(FLAG), marks.encode_image(rotate_flag(127))),
    "mirror": (render_png(FLAG), marks.encode_image(ImageOps.mirror(marks.render_image(FLAG)))),
}


def create_unrelated_mark(seed):
    rng = Random(seed)
    parts = []
    for x, y in rng.sample([(100, 100), (300, 100), (100, 300), (300, 300)], rng.randint(1, 4)):
        radii = [rng.uniform(20, 95) for _ in range(rng.randint(6, 14))]
        angles = np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
        parts.append(
            marks.make_polygon(np.array([np.cos(angles), np.sin(angles)]).T * np.c_[radii] + (x, y))
        )
    return render_png(*parts)


@pytest.fixture(scope="module")
def observation_collection(tmp_path_factory):
    files = {f"{name}.png": expected for name, (_, expected) in OBSERVATIONS.items()}
    files |= {f"unrelated-{seed}.png": create_unrelated_mark(seed) for seed in range(25)}
    files["five-arranged.png"] = render_png(
        *(make_circle(x + 3, y * 1.1, 42, colour="red") for x, y in FIVE_CENTRES)
    )
    files["five-in-a-row.png"] = render_png(make_dot_grid(200, 200, 1, 5, 78, 30))
    root = tmp_path_factory.mktemp("observed")
    with Collection.open(
        marks.write_files(root / "marks", files), root / "workspace"
    ) as collection:
        collection.refresh_index(Job())
        yield collection


def search_hits(collection, query, **settings):
    if isinstance(query, bytes):
        query = open_query(collection, query, "query")
    elif isinstance(query, str):
        query = load_file_query(collection, collection.directory / query)
    ranking = rank_filings(collection, query, SearchSettings(**settings), Job())
    return {hit.name: hit for hit in ranking.get_top_hits(len(ranking))}


@pytest.mark.parametrize("measure", ["primitives", "combined"])
@pytest.mark.parametrize("change", OBSERVATIONS)
def test_modified_mark_outranks_unrelated_marks(observation_collection, change, measure):
    hits_by_name = search_hits(observation_collection, OBSERVATIONS[change][0], measure=measure)
    best_unrelated = max(
        hit.score for name, hit in hits_by_name.items() if name.startswith("unrelated")
    )
    assert hits_by_name[f"{change}.png"].score > best_unrelated


def test_similar_arrangement_of_same_shapes_ranks_higher(observation_collection):
    hits_by_name = search_hits(
        observation_collection, render_png(*(make_circle(x, y, 48) for x, y in FIVE_CENTRES))
    )
    assert next(iter(hits_by_name)) == "five-arranged.png"
    assert hits_by_name["five-arranged.png"].score > hits_by_name["five-in-a-row.png"].score + 0.05


def test_hit_reports_transform_and_transforms_can_be_disabled(observation_collection):
    hits_by_name = search_hits(observation_collection, render_png(FLAG))
    assert (hits_by_name["mirror.png"].mirrored, hits_by_name["mirror.png"].rotated) == (
        True,
        False,
    )
    assert (hits_by_name["rotation.png"].mirrored, hits_by_name["rotation.png"].rotated) == (
        False,
        True,
    )
    upright = search_hits(observation_collection, render_png(FLAG), mirrored=False, rotated=False)
    for name in "mirror.png", "rotation.png":
        assert upright[name].score < hits_by_name[name].score - 0.2
    assert not any(hit.mirrored for hit in upright.values())


@pytest.mark.parametrize("measure", GEOMETRIC_MEASURES)
def test_every_measure_ranks_all_filings_with_identical_first(collection, measure):
    hits_by_name = search_hits(collection, "star.png", measure=measure)
    scores = [hit.score for hit in hits_by_name.values()]
    assert list(hits_by_name)[:2] == ["more/star-copy.png", "star.png"]
    assert len(hits_by_name) == 12
    assert scores == sorted(scores, reverse=True)
    assert scores[:2] == [1, 1]
    assert scores[-1] >= 0


def test_similar_marks_rank_first(collection):
    assert all(name.startswith("trio") for name in list(search_hits(collection, "trio.png"))[:4])


def test_score_is_independent_of_other_marks(collection):
    before = search_hits(collection, "trio.png")
    for name in "trio-framed.png", "trio-words.png", "dots.png":
        (collection.directory / name).unlink()
    collection.refresh_index(Job())
    after = search_hits(collection, "trio.png")
    assert {name: before[name].score for name in after} == pytest.approx(
        {name: hit.score for name, hit in after.items()}
    )


def limit_candidates(monkeypatch, count):
    for measure in MEASURES:
        monkeypatch.setattr(measure, "candidate_count", count)


def test_marks_outside_shortlist_rank_below_it(observation_collection, monkeypatch):
    exhaustive = search_hits(observation_collection, render_png(*TRIO), exhaustive=True)
    limit_candidates(monkeypatch, 5)
    hits_by_name = search_hits(observation_collection, render_png(*TRIO))
    assert list(hits_by_name.values())[:3] == list(exhaustive.values())[:3]
    assert hits_by_name.keys() == exhaustive.keys()
    assert list(hits_by_name.values()) != list(exhaustive.values())


def test_filter_applies_before_shortlist_truncation(observation_collection, monkeypatch):
    query = open_query(observation_collection, render_png(*TRIO), "query")
    expected = search_hits(observation_collection, query, exhaustive=True)["unrelated-3.png"]
    limit_candidates(monkeypatch, 1)
    ranking = rank_filings(
        observation_collection,
        query,
        SearchSettings(),
        Job(),
        allowed=lambda c: c.names == expected.name,
    )
    assert [hit.score for hit in ranking.get_top_hits(5)] == pytest.approx([expected.score])


def test_filter_without_matches_returns_no_hits(collection):
    query = load_file_query(collection, collection.directory / "trio.png")
    ranking = rank_filings(
        collection, query, SearchSettings(), Job(), allowed=lambda c: c.names == ""
    )
    assert (len(ranking), ranking.searchable_count) == (0, 12)


def test_partial_query_retrieves_mark_equal_to_part(collection):
    query = open_query(
        collection,
        render_png(make_star(110, 200, 90), make_dot_grid(310, 200, 3, 2, 70, 24)),
        "query",
    )
    figures = query.decomposition.figures
    selected_indices = [index for index, figure in enumerate(figures) if figure.centre[0] < 200]
    for part in (
        query.with_part({"box": [10, 90, 210, 300]}),
        query.select_figures(selected_indices),
    ):
        hits_by_name = search_hits(collection, part)
        assert next(iter(hits_by_name)) == "more/star-copy.png"
        assert hits_by_name["star.png"].score > search_hits(collection, query)["star.png"].score


def test_box_inside_filled_carrier_is_not_a_figure(collection):
    badge = render_png(
        make_circle(200, 200, 190, colour="navy"), make_triangle(200, 210, 80, colour="white")
    )
    part = open_query(collection, badge, "badge").with_part({"box": [110, 110, 290, 270]})
    assert [figure.kind for figure in part.effective_query.decomposition.figures] == ["triangle"]


def test_blank_part_is_rejected(collection):
    query = load_file_query(collection, collection.directory / "trio.png")
    with pytest.raises(UserError, match="blank"):
        search_hits(collection, query.with_part({"box": [900, 900, 950, 950]}))


@pytest.mark.parametrize(
    ("switch", "name"), [("ignore_words", "trio-words.png"), ("ignore_frames", "trio-framed.png")]
)
@pytest.mark.parametrize("measure", ["combined", "primitives", "registration"])
def test_ignored_roles_do_not_lower_score_in_query_or_hit(collection, switch, name, measure):
    for query, hit in ("trio.png", name), (name, "trio.png"):
        filtered_hit = search_hits(collection, query, measure=measure, **{switch: True})[hit]
        assert filtered_hit.score >= max(
            0.8, search_hits(collection, query, measure=measure)[hit].score
        )


def test_words_only_query_is_detected(collection):
    assert open_query(
        collection, render_png(make_text(200, 200, "Eastern Mills")), "query"
    ).words_only
    assert not load_file_query(collection, collection.directory / "trio-words.png").words_only


def test_scan_emits_provisional_ranking(collection):
    query, provisional = load_file_query(collection, collection.directory / "trio.png"), []
    rank_filings(collection, query, SearchSettings(), Job(), on_provisional=provisional.append)
    assert [ranking[0].name for ranking in provisional] == ["trio.png"]


def test_cancelled_search_raises(collection):
    job = Job()
    job.cancel()
    with pytest.raises(CancelledError):
        rank_filings(
            collection,
            load_file_query(collection, collection.directory / "trio.png"),
            SearchSettings(),
            job,
        )


def test_positive_feedback_promotes_similar_marks(collection):
    query, trio = (
        load_file_query(collection, collection.directory / n) for n in ("star.png", "trio.png")
    )
    ranking = rank_with_feedback(collection, query, {trio.sha256: True}, SearchSettings(), Job())
    assert {hit.name for hit in ranking.get_top_hits(6)} >= {
        "trio-red.png",
        "trio-framed.png",
        "star.png",
    }


def test_explanation_matches_search_score_and_describes_match(collection):
    image = ImageOps.mirror(Image.open(collection.directory / "trio.png"))
    query = open_query(collection, marks.encode_image(image), "query")
    hit = search_hits(collection, query)["trio-framed.png"]
    explanation = explain_hit(collection, query, hit.sha256, SearchSettings())
    assert explanation.score == pytest.approx(hit.score)
    assert "the same " in explanation.sentence.lower()
    assert all(kind in explanation.sentence for kind in ("ellipse", "triangle", "rectangle"))
    assert explanation.sentence.endswith("the hit adds a frame and is mirrored.")
    assert [explanation.query.figures[p.query_figure].kind for p in explanation.pairs] == [
        explanation.hit.figures[p.hit_figure].kind for p in explanation.pairs
    ]
    assert sum(pair.contribution for pair in explanation.pairs) == pytest.approx(1)
    assert explanation.transform @ [110, 130, 1] == pytest.approx([290, 130], abs=10)


def test_settings_record_round_trips():
    settings = replace(SearchSettings(), measure="layout", rotated=False)
    assert SearchSettings.from_record(settings.to_record()) == settings
