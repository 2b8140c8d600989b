from dataclasses import replace

import pytest

from tests.support.drafts import create_box, create_decomposition, create_disc, create_draft
from tmviewer.decomposition.edits import edges, grouping
from tmviewer.decomposition.edits.differences import are_equivalent, find_differences
from tmviewer.decomposition.model import Label, Role

DRAFT = create_draft(create_disc(50, 50), create_box(100, 30, 140, 70), selected=[0])


@pytest.mark.parametrize(
    "other",
    [
        create_decomposition(create_box(30, 30, 70, 70), create_box(100, 30, 140, 70)),
        create_decomposition(create_disc(58, 50), create_box(100, 30, 140, 70)),
        grouping.set_role(DRAFT, Role.FRAME).decomposition,
    ],
)
def test_only_changed_figure_differs(other):
    assert find_differences(DRAFT.decomposition, other).figures == DRAFT.decomposition.figures[:1]


def test_texts_and_edges_are_compared_in_any_order_of_figures():
    first, second = (grouping.set_text(DRAFT, text).decomposition for text in "AB")
    assert not are_equivalent(first, second)
    edited = edges.set_edge(DRAFT, [0], [1], Label.CIRCLE).decomposition
    assert not are_equivalent(DRAFT.decomposition, edited)
    assert are_equivalent(edited, replace(edited, figures=edited.figures[::-1]))
