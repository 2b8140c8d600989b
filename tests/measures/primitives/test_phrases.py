import numpy as np

from tmviewer.decomposition.model import Decomposition, Figure, Kind, Role, Shape
from tmviewer.measures.primitives.phrases import (
    describe_differences,
    describe_similarities,
)
from tmviewer.measures.protocol import FigurePair


def create_figure(kind, role=Role.FIGURE):
    return Figure(kind, (Shape(kind, (np.array([[0.0, 0], [9, 0], [9, 9], [0, 9]]),)),), role)


ELLIPSE, TRIANGLE, DRAWING = (
    create_figure(k) for k in (Kind.ELLIPSE, Kind.TRIANGLE, Kind.POLYLINES)
)


def test_description_counts_same_and_similar_figures():
    mark = Decomposition((ELLIPSE, TRIANGLE, DRAWING, DRAWING))
    pairs = [FigurePair(i, i, similarity, 0.25) for i, similarity in enumerate([1, 0.9, 0.7, 0.7])]
    assert (
        describe_similarities(mark, mark, pairs)
        == "the same ellipse and triangle, and 2 similar drawings"
    )
    assert describe_differences(mark, mark, pairs) == []


def test_differences_list_added_and_missing_figures():
    query = Decomposition((ELLIPSE, TRIANGLE, create_figure(Kind.POLYLINES, Role.WORDS)))
    hit = Decomposition((ELLIPSE, create_figure(Kind.RECTANGLE, Role.FRAME)))
    assert describe_differences(query, hit, [FigurePair(0, 0, 1, 1)]) == [
        "adds a frame",
        "lacks words and a figure",
    ]


def test_description_is_empty_without_matched_figures():
    assert describe_similarities(Decomposition((ELLIPSE,)), Decomposition((DRAWING,)), []) == ""
