import numpy as np
import pytest

from tests.support import marks
from tmviewer.measures.subject.extractor import extract_profile
from tmviewer.measures.subject.titles import load_subjects
from tmviewer.runtime.job import Job
from tmviewer.search.explanation import explain_hit
from tmviewer.search.query import open_query
from tmviewer.search.retrieval import rank_filings
from tmviewer.search.settings import SearchSettings


def make_heart(x, y, radius, **style):
    angles = np.linspace(0, 2 * np.pi, 80)
    heights = np.cos(np.outer(angles, [1, 2, 3, 4])) @ [13, -5, -2, -1]
    points = np.column_stack([16 * np.sin(angles) ** 3, -heights]) * radius / 16 + (x, y)
    return marks.make_polygon(points.tolist(), **style)


def list_hits(collection, query, measure):
    ranking = rank_filings(collection, query, SearchSettings(measure=measure), Job())
    return ranking.get_top_hits(20)


@pytest.mark.parametrize(
    ("shape", "division"),
    [
        (make_heart(200, 150, 110), "2.9."),
        (marks.make_star(200, 170, 130, line=8), "1.1."),
    ],
)
def test_device_above_words_gets_code_of_its_subject(collection, shape, division):
    image = marks.render_png(shape, marks.make_text(200, 360, "ORBIS"))
    profile = extract_profile(open_query(collection, image, "query.png").whole_mark)
    assert load_subjects().codes[profile["indices"][0]].startswith(division)


def test_different_drawings_of_one_subject_match_and_name_it(collection):
    heart = marks.render_png(make_heart(200, 200, 100, line=8))
    marks.write_files(collection.directory, {"heart.png": heart})
    collection.refresh_index(Job())
    query = open_query(collection, marks.render_png(make_heart(200, 200, 150)), "query.png")
    first, second, *_ = list_hits(collection, query, "subject")
    assert first.name == "heart.png"
    assert first.score > 2 * second.score
    sentence = explain_hit(
        collection, query, first.sha256, SearchSettings(measure="subject")
    ).sentence
    assert sentence.startswith("Both evoke “A heart”")
