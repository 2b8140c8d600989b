import numpy as np
import pytest

from tests.support.drafts import (
    compute_bounds,
    create_box,
    create_disc,
    create_draft,
    create_polylines,
    summarise_figures,
    to_points,
)
from tmviewer.decomposition.edits import (
    edges,
    grouping,
    hit_testing,
    splitting,
    transforms,
    vertices,
)
from tmviewer.decomposition.model import Kind, Label, Role
from tmviewer.runtime.errors import UserError

approx = pytest.approx


def create_ring_pattern():
    """Return a pattern of three copies with two layers each."""
    initial = create_draft(
        *(create_disc(x, 50, radius) for x in (50, 150, 250) for radius in (20, 40))
    )
    for first in (0, 2, 4):
        initial = grouping.group_as_layers(initial.with_selection(frozenset({first, first + 1})))
    return grouping.group_as_pattern(initial.with_all_selected())


def test_layers_are_sorted_and_preserved_in_pattern_copies():
    pattern = create_ring_pattern()
    assert summarise_figures(pattern.decomposition) == [("ellipse", 2, 3)]
    assert compute_bounds(pattern.decomposition.shapes[0]) == approx([10, 10, 90, 90])
    copies = grouping.ungroup_selection(pattern)
    assert summarise_figures(copies.decomposition) == [("ellipse", 2, 1)] * 3
    assert (
        summarise_figures(grouping.ungroup_selection(copies).decomposition)
        == [("ellipse", 1, 1)] * 6
    )


@pytest.mark.parametrize(
    ("deleted", "expected"),
    [({0, 1}, ("ellipse", 2, 2)), ({1, 3, 5}, ("ellipse", 1, 3)), ({0}, ("polylines", 1, 1))],
)
def test_deleting_shapes_updates_pattern_counts(deleted, expected):
    remaining = transforms.delete_selection(
        create_ring_pattern().with_selection(frozenset(deleted))
    )
    assert summarise_figures(remaining.decomposition) == [expected]


def test_pattern_outlier_is_refitted():
    octagon = transforms.create_polygon(create_disc(150, 50).points[:-1:6])
    grouped = grouping.group_as_pattern(
        create_draft(create_disc(50, 50), create_disc(100, 50), octagon)
    )
    assert summarise_figures(grouped.decomposition) == [("ellipse", 1, 3)]


def test_pieces_merge_into_their_primitive():
    merged = grouping.merge_selection(
        create_draft(create_box(0, 0, 50, 60), create_box(51, 0, 100, 60))
    ).decomposition
    assert summarise_figures(merged) == [("rectangle", 1, 1)]
    assert compute_bounds(merged.shapes[0]) == approx([0, 0, 100, 60], abs=1)


def test_merge_combines_only_touching_shapes():
    merged = grouping.merge_selection(
        create_draft(create_disc(50, 50), create_box(0, 0, 100, 100), create_disc(200, 50))
    ).decomposition
    assert summarise_figures(merged) == [("polylines", 1, 1)]
    assert merged.shapes == (
        create_polylines(create_box(0, 0, 100, 100), create_disc(50, 50)),
        create_disc(200, 50),
    )


def test_setting_role_on_subset_splits_figure():
    merged = grouping.merge_selection(
        create_draft(create_disc(50, 50), create_box(100, 0, 120, 40), create_box(140, 0, 160, 40))
    )
    result = grouping.set_role(merged.with_selection(frozenset({1, 2})), Role.WORDS).decomposition
    assert [(f.kind, f.role) for f in result.figures] == [
        (Kind.ELLIPSE, Role.FIGURE),
        (Kind.POLYLINES, Role.WORDS),
    ]


def test_stroke_splits_shape_but_not_enclosing_frame():
    initial = create_draft(create_box(-100, -100, 300, 200), create_box(0, 0, 200, 60))
    frame, *halves = splitting.split_along(
        initial, to_points((80, -10), (80, 70))
    ).decomposition.shapes
    assert frame == create_box(-100, -100, 300, 200)
    assert [half.kind for half in halves] == [Kind.RECTANGLE] * 2
    assert sorted(compute_bounds(half)[2] for half in halves) == approx([80, 200], abs=1)


def test_stroke_through_a_gap_divides_without_cutting():
    initial = create_draft(
        create_polylines(
            create_disc(50, 50), create_box(100, 0, 140, 40), create_box(100, 60, 140, 100)
        )
    )
    split = splitting.split_along(initial, to_points((85, 0), (85, 100))).decomposition
    assert sorted(len(figure.shapes) for figure in split.figures) == [1, 2]


def test_loop_splits_and_selects_enclosed_shapes():
    initial = create_draft(
        create_polylines(create_box(0, 0, 200, 100), create_disc(50, 50), create_disc(150, 50))
    )
    split = splitting.split_along(initial, create_disc(150, 50, 35).points[:-2])
    assert [(item.kind, *item.centre.round()) for item in split.figures] == [("ellipse", 150, 50)]
    assert len(split.decomposition.figures) == 2


def test_stroke_cutting_negligible_area_is_rejected():
    with pytest.raises(UserError, match="divides no figure"):
        splitting.split_along(
            create_draft(create_box(0, 0, 100, 100)), to_points((1, -10), (1, 110))
        )


def test_splitting_finds_the_primitives_of_a_drawing():
    disjoint = splitting.split_into_parts(
        create_draft(create_polylines(create_box(100, 0, 200, 60), create_disc(50, 50)))
    )
    nested = splitting.split_into_parts(
        create_draft(create_polylines(create_box(0, 0, 200, 100), create_disc(50, 50)))
    )
    for split in (disjoint, nested):
        assert summarise_figures(split.decomposition) == [("rectangle", 1, 1), ("ellipse", 1, 1)]


def test_edge_edits_are_reindexed_or_deleted_with_shapes():
    row = edges.set_edge(
        create_draft(*(create_disc(x, 0) for x in (0, 99, 199))), [2], [1], Label.CIRCLE
    )
    (moved,) = transforms.delete_selection(
        row.with_selection(frozenset({0}))
    ).decomposition.edge_edits
    assert (moved.ends, moved.label) == ((0, 1), Label.CIRCLE)
    assert not transforms.delete_selection(
        row.with_selection(frozenset({1}))
    ).decomposition.edge_edits
    assert [
        edit.label for edit in edges.set_edge(row, [1], [2], None).decomposition.edge_edits
    ] == [None]


def test_rotated_rectangle_resizes_along_local_axes():
    centre, east, north_east = to_points((50, 20), (60, 20), (60, 10))
    rotated = transforms.transform_selection(
        create_draft(create_box(0, 0, 100, 40)),
        transforms.create_rotation(centre, east, north_east),
    )
    frame = transforms.compute_selection_box(list(rotated.shapes.values()), 1)
    target = transforms.compute_handle_positions(frame)[3] + np.array([1, -1]) * 50 / np.sqrt(2)
    matrix = transforms.create_resize_matrix(
        frame, 3, target, keep_aspect_ratio=False, centred=False
    )
    corners = transforms.transform_selection(rotated, matrix).decomposition.shapes[0].paths[0]
    assert np.linalg.norm(corners[[1, 3]] - corners[0], axis=1) == approx([150, 40])


def test_vertex_edit_updates_kind():
    square, corner = create_draft(create_box(0, 0, 100, 100)), vertices.Vertex(0, 0, 2)
    kinds = [
        vertices.remove_vertex(square, corner),
        vertices.move_vertex(square, corner, np.array([120.0, 130])),
        vertices.move_vertex(square, corner, np.array([20.0, 20])),
    ]
    assert [item.decomposition.figures[0].kind for item in kinds] == [
        Kind.TRIANGLE,
        Kind.CONVEX_POLYGON,
        Kind.POLYLINES,
    ]
    with pytest.raises(UserError):
        vertices.remove_vertex(kinds[0], corner)


def test_hits_are_ordered_by_line_distance_then_area():
    nested = create_draft(
        create_box(0, 0, 100, 100), create_disc(50, 50, 48), create_disc(50, 50)
    ).decomposition
    assert hit_testing.find_shapes_at(nested, np.array([50, 50]), 1) == [2, 1, 0]
    assert hit_testing.find_shapes_at(nested, np.array([0.5, 50]), 3) == [0, 1]
    assert hit_testing.find_shapes_at(nested, np.array([150, 50]), 3) == []
