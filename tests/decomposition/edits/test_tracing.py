import numpy as np
import pytest

from tests.support import marks
from tests.support.drafts import (
    compute_bounds,
    create_box,
    create_disc,
    create_draft,
    summarise_figures,
    to_points,
)
from tmviewer.decomposition.edits import grouping, tracing, transforms
from tmviewer.decomposition.edits.snapping import Boundaries
from tmviewer.decomposition.model import Kind
from tmviewer.imaging.ink import find_ink
from tmviewer.imaging.loading import read_picture
from tmviewer.runtime.errors import UserError

approx = pytest.approx


def create_ink(*parts):
    return find_ink(read_picture(marks.render_png(*parts)))


@pytest.mark.parametrize("seed", range(4))
def test_approximate_shapes_snap_to_overlapping_shapes(seed):
    ink = create_ink(marks.make_circle(140, 200, 90), marks.make_rectangle(280, 200, 160, 100))
    boundaries, rng = Boundaries(ink), np.random.default_rng(seed)
    for kind, expected in {
        Kind.ELLIPSE: [50, 110, 230, 290],
        Kind.RECTANGLE: [200, 150, 360, 250],
    }.items():
        approximate = transforms.create_shape_in_box(
            kind, *(expected + rng.uniform(-12, 12, 4)).reshape(2, 2)
        )
        # The circle occludes the rectangle's left side, so that coordinate is unconstrained.
        visible = slice(kind is Kind.RECTANGLE, None)
        assert compute_bounds(boundaries.snap_shape(approximate))[visible] == approx(
            expected[visible], abs=3
        )


def test_axis_aligned_drag_snaps_to_rotated_triangle():
    boundaries = Boundaries(create_ink(marks.make_triangle(200, 200, 150, rotation=12)))
    approximate = transforms.create_shape_in_box(Kind.TRIANGLE, *to_points((70, 50), (330, 280)))
    corners = boundaries.snap_shape(approximate).paths[0]
    assert np.linalg.norm(corners - 200, axis=1) == approx([150] * 3, abs=5)


def test_shape_far_from_ink_is_unchanged():
    boundaries = Boundaries(
        create_ink(marks.make_circle(60, 60, 40), marks.make_circle(340, 340, 40))
    )
    assert boundaries.snap_shape(create_disc(300, 100, 50)) == create_disc(300, 100, 50)


def test_click_traces_single_colour_region():
    ink = create_ink(
        marks.make_rectangle(200, 200, 300, 200), marks.make_circle(150, 200, 60, colour="red")
    )
    inner, outer = (
        tracing.trace_region_at(ink, point) for point in to_points((150, 200), (320, 200))
    )
    assert (inner.kind, outer.kind) == (Kind.ELLIPSE, Kind.RECTANGLE)
    assert compute_bounds(inner) == approx([90, 140, 210, 260], abs=2)
    with pytest.raises(UserError, match="no closed area"):
        tracing.trace_region_at(ink, np.array([-500.0, 5]))


def test_change_kind_fits_ink_not_previous_shape():
    boundaries = Boundaries(create_ink(marks.make_rectangle(200, 200, 300, 160)))
    ellipse = transforms.create_shape_in_box(Kind.ELLIPSE, *to_points((60, 125), (340, 275)))
    (refitted,) = tracing.change_kind(
        create_draft(ellipse), Kind.RECTANGLE, boundaries
    ).decomposition.shapes
    assert compute_bounds(refitted) == approx([50, 120, 350, 280], abs=2)


def test_disjoint_parts_are_refitted_as_one_shape():
    dashes = [
        create_box(x - 3, y - 3, x + 3, y + 3) for x, y in create_disc(200, 200, 100).points[:-1:3]
    ]
    boundaries = Boundaries(create_ink(marks.make_circle(200, 200, 100, line=6)))
    ring = tracing.change_kind(
        grouping.merge_selection(create_draft(*dashes)), Kind.ELLIPSE, boundaries
    )
    assert summarise_figures(ring.decomposition) == [("ellipse", 1, 1)]
    assert compute_bounds(ring.decomposition.shapes[0]) == approx([100, 100, 300, 300], abs=6)
