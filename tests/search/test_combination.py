"""Every measure counts in `combined`."""

import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageOps
from scipy.special import logit

from tests.support import marks
from tests.support.analysis import analyse_image
from tests.support.exports import import_text
from tmviewer.index.collection import update_indexes
from tmviewer.measures.registry import MEASURES
from tmviewer.measures.score_model import load_score_model
from tmviewer.runtime.job import Job
from tmviewer.search import combined_scorer
from tmviewer.search.bands import Band, get_band
from tmviewer.search.explanation import explain_hit
from tmviewer.search.query import load_file_query, open_query
from tmviewer.search.retrieval import rank_filings
from tmviewer.search.settings import SearchSettings
from tmviewer.workspace import corrections
from tmviewer.workspace.versions import Correction, CorrectionStatus, ReviewState

RARE_ARRANGEMENT = [(-1, -0.7), (-1, 0.3), (0, 0.3), (1, 1.2), (1, -0.5)]


def add_images(collection, files):
    marks.write_files(collection.directory, files)
    collection.refresh_index(Job())


def search_hits(collection, query, wording=""):
    """Return the hits of `query` other than itself, by name."""
    ranking = rank_filings(collection, query, SearchSettings(), Job(), wording=wording)
    return {hit.name: hit for hit in ranking.get_top_hits(50) if hit.name != query.name}


def keep_only_measure(monkeypatch, name):
    monkeypatch.setattr(combined_scorer, "MEASURES", [m for m in MEASURES if m.name == name])


def draw_arrangement(shape, colour="black"):
    shapes = (shape(200 + 120 * x, 160 + 120 * y, 42, colour=colour) for x, y in RARE_ARRANGEMENT)
    return marks.render_png(*shapes)


def draw_triangle_in_ellipse(triangle_radius):
    return marks.render_png(
        marks.make_circle(200, 200, 170, line=10), marks.make_triangle(200, 200, triangle_radius)
    )


def save_correction(collection, name, decomposition):
    correction = Correction(decomposition, ReviewState.CORRECTED, "annotator-a", "2020-01-01", name)
    sha256 = marks.compute_sha256((collection.directory / name).read_bytes())
    corrections.update_versions(
        collection.work,
        [(sha256, lambda versions: versions.add_correction(correction, CorrectionStatus.APPLIED))],
    )


@pytest.mark.parametrize("measure", ["appearance", "primitives", "registration"])
def test_shape_measure_alone_finds_rescaled_copy(collection, monkeypatch, measure):
    image = Image.open(collection.directory / "trio.png").resize((300, 300))
    query = open_query(collection, marks.encode_image(image), "query.png")
    keep_only_measure(monkeypatch, measure)
    hit = search_hits(collection, query)["trio.png"]
    assert hit.matched_by == measure
    assert get_band(hit.score) is not Band.WEAK


def test_layout_finds_same_arrangement_of_other_shapes(collection):
    add_images(collection, {"triangles.png": draw_arrangement(marks.make_triangle)})
    query = open_query(collection, draw_arrangement(marks.make_circle), "query.png")
    hit = next(iter(search_hits(collection, query).values()))
    assert (hit.name, hit.matched_by) == ("triangles.png", "layout")
    sentence = explain_hit(collection, query, hit.sha256, SearchSettings()).sentence
    assert sentence.startswith("The shapes are arranged alike")


def test_wording_finds_filing_without_image(collection):
    import_text(collection.work, "Application number,Mark name\n555,Fotovex\n556,Garden Gate\n")
    query = load_file_query(collection, collection.directory / "dots.png")
    hit = next(iter(search_hits(collection, query, "PHOTOVEX").values()))
    assert (hit.name, hit.matched_by, get_band(hit.score)) == ("555", "wording", Band.STRONG)


def test_concept_alone_finds_mark_with_same_embedding(collection, fake_model, monkeypatch):
    collection.model_passes["concept"].enable_model(Job())
    update_indexes(collection, Job())
    keep_only_measure(monkeypatch, "concept")
    hits = search_hits(collection, load_file_query(collection, collection.directory / "star.png"))
    assert {hit.matched_by for hit in hits.values()} == {"concept"}
    assert len({hit.score for hit in hits.values()}) > 2


def test_explanation_names_common_subject(collection, real_model):
    stars = (marks.make_star(80 + 120 * index, 200, 50, colour="#c09010") for index in range(3))
    add_images(collection, {"three-stars.png": marks.render_png(*stars)})
    collection.model_passes["concept"].enable_model(Job(), real_model)
    update_indexes(collection, Job())
    query = load_file_query(collection, collection.directory / "star.png")
    hit = search_hits(collection, query)["three-stars.png"]
    sentence = explain_hit(collection, query, hit.sha256, SearchSettings()).sentence
    assert re.search("both evoke “[^”]*[Ss]tar", sentence)


def compute_combined_score(evidence):
    arrays = {name: np.array([value]) for name, value in evidence.items()}
    return load_score_model("combined").compute_scores(arrays)[0]


def test_common_subject_raises_score_but_is_not_strong_alone():
    unrelated, related = (
        compute_combined_score({"concept": 0.1, "concept subject": s}) for s in (0, 0.8)
    )
    assert related > unrelated + 0.1
    assert get_band(related) is not Band.STRONG


@pytest.mark.parametrize("evidence", [{"wording odds": -2}, {"appearance": 0.2, "whole": 0.3}])
def test_concept_shortfall_lowers_weak_match(evidence):
    lowered = compute_combined_score(evidence | {"concept shortfall": 0.3})
    assert lowered < compute_combined_score(evidence) - 0.05


def test_colour_finds_mark_that_is_only_colour(collection):
    colours = {"query": "#7a2db0", "violet": "#7530b5", "yellow": "#f2d000"}
    images = {
        f"{name}.png": ImageOps.expand(Image.new("RGB", (300, 200), colour), 40, "white")
        for name, colour in colours.items()
    }
    add_images(collection, {name: marks.encode_image(image) for name, image in images.items()})
    hits = search_hits(collection, load_file_query(collection, collection.directory / "query.png"))
    assert next(iter(hits.values())).name == "violet.png"
    assert hits["violet.png"].matched_by == "colour"
    assert hits["violet.png"].score > hits["yellow.png"].score + 0.15


def test_colour_orders_equal_shapes_and_never_penalises_black(collection):
    colours = {"query": "#d01010", "red": "#d21212", "blue": "#1010d0", "black": "black"}
    add_images(
        collection,
        {f"{name}.png": draw_arrangement(marks.make_star, c) for name, c in colours.items()},
    )
    hits = search_hits(collection, load_file_query(collection, collection.directory / "query.png"))
    assert logit(hits["red.png"].score) > logit(hits["blue.png"].score) + 0.05
    assert hits["black.png"].score > hits["red.png"].score - 0.005


@pytest.mark.parametrize("role", ["query", "hit"])
def test_correction_decides_ranking_whatever_the_pixels(collection, role):
    add_images(collection, {"badge.png": draw_triangle_in_ellipse(100)})
    names = ("dots.png", "badge.png") if role == "query" else ("badge.png", "dots.png")

    def find_hit():
        query = load_file_query(collection, collection.directory / names[0])
        hits = search_hits(collection, query)
        return list(hits).index(names[1]), hits[names[1]]

    assert get_band(find_hit()[1].score) is Band.WEAK
    save_correction(
        collection, "dots.png", analyse_image(draw_triangle_in_ellipse(90)).decomposition
    )
    position, hit = find_hit()
    assert (position, get_band(hit.score)) == (0, Band.STRONG)


def test_perfect_figures_are_strong_without_appearance():
    evidence = {"figures": 1, "figure count": np.log(4), "device share": 1}
    evidence |= {"appearance": -0.5, "whole": 0, "lesser parts": 0, "greater parts": 0}
    assert round(compute_combined_score(evidence), 2) >= 0.6


def test_agreement_of_independent_measures_raises_score():
    model = load_score_model("combined")
    evidence = {"wording odds": np.array([0.0]), "concept": np.array([0.6])}
    without_agreement = replace(model, agreement=0).compute_scores(evidence)
    assert model.compute_scores(evidence) > without_agreement
    assert all(model.compute_scores({k: v}) < without_agreement for k, v in evidence.items())


def test_subject_orders_weak_hits_without_concept_model():
    evidence = {"appearance": -0.1, "whole": 0.1}
    unrelated, related = (compute_combined_score(evidence | {"subject": s}) for s in (0, 0.5))
    assert related > unrelated + 0.1
    assert get_band(related) is Band.WEAK
