import numpy as np

from tmviewer.decomposition.model import Decomposition, Figure, Kind, Role, Shape
from tmviewer.measures.geometry.vectors import Exclusion
from tmviewer.measures.geometry.views import build_views, split_into_parts


def create_box(x, y, width=40, height=40):
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], float)
    return Shape(Kind.RECTANGLE, (corners + np.array([x, y]),))


def create_figure(*shapes, **fields):
    return Figure(Kind.RECTANGLE, shapes, **fields)


def compute_view_exclusions(*figures):
    """Map each view's shape indices to its `Exclusion` flags."""
    mark = Decomposition(figures)
    boxes = np.array([[*s.points.min(axis=0), *s.points.max(axis=0)] for s in mark.shapes])
    return {tuple(np.flatnonzero(view.shapes)): view.excluded for view in build_views(mark, boxes)}


def create_letters(y):
    return [create_box(12 * index, y, 10, 14) for index in range(5)]


def test_views_exclude_words_and_frame():
    frame = create_figure(create_box(-20, -20, 100, 110), role=Role.FRAME)
    exclusions = compute_view_exclusions(
        frame, create_figure(create_box(10, 0)), create_figure(*create_letters(55), role=Role.WORDS)
    )
    assert next(iter(exclusions)) == tuple(range(7))
    assert exclusions[0, 1] == Exclusion.WORDS
    assert exclusions[(1,)] == Exclusion.WORDS | Exclusion.FRAME
    assert exclusions[2, 3, 4, 5, 6] == Exclusion.DEVICES


def test_each_separate_device_has_complete_view():
    devices = [
        create_figure(create_box(x, 0, 40, 19), create_box(x, 20, 40, 20)) for x in (0, 55, 107)
    ]
    assert compute_view_exclusions(*devices).keys() >= {(0, 1), (2, 3), (4, 5)}


def test_device_misclassified_as_text_has_view_but_letters_do_not():
    exclusions = compute_view_exclusions(
        create_figure(create_box(10, 0), *create_letters(55), role=Role.WORDS)
    )
    assert exclusions.keys() == {tuple(range(6)), (0,), (1, 2, 3, 4, 5)}


def test_only_small_patterns_expand_into_parts():
    small, large = (
        create_figure(*(create_box(50 * i, 0) for i in range(n)), count=n) for n in (3, 16)
    )
    assert [part.count for part in split_into_parts(Decomposition((small,)))] == [1, 1, 1]
    [whole] = split_into_parts(Decomposition((large,)))
    assert (whole.count, len(whole.shapes), len(whole.motif)) == (16, 16, 1)


def test_view_excludes_only_frame():
    frame = create_figure(create_box(-20, -20, 100, 110), role=Role.FRAME)
    exclusions = compute_view_exclusions(
        frame, create_figure(create_box(10, 0)), create_figure(*create_letters(55), role=Role.WORDS)
    )
    assert exclusions[1, 2, 3, 4, 5, 6] == Exclusion.FRAME


def test_device_misclassified_as_first_letter_has_view():
    exclusions = compute_view_exclusions(
        create_figure(create_box(-18, 0, 16, 14), *create_letters(0), role=Role.WORDS)
    )
    assert exclusions[(0,)] == Exclusion.DEVICES
    assert len(compute_view_exclusions(create_figure(*create_letters(0), role=Role.WORDS))) == 1
