import pytest

from tests.support.drafts import compute_bounds, create_disc, create_draft, to_points
from tmviewer.decomposition.edits import grouping, transforms
from tmviewer.runtime.errors import UserError


def test_second_merge_completes_interrupted_diamond():
    pieces = (
        to_points((0, 100), (50, 75), (50, 125)),
        to_points((80, 60), (200, 0), (320, 60), (320, 140), (200, 200), (80, 140)),
        to_points((400, 100), (350, 75), (350, 125)),
    )
    grouped = grouping.merge_selection(create_draft(*map(transforms.create_polygon, pieces)))
    (diamond,) = grouping.merge_selection(grouped).decomposition.shapes
    assert len(diamond.paths[0]) == 4
    assert compute_bounds(diamond) == pytest.approx([0, 0, 400, 200], abs=3)


def test_merge_without_effect_raises_reason():
    grouped = grouping.merge_selection(create_draft(create_disc(0, 0), create_disc(200, 90)))
    with pytest.raises(UserError, match="one figure already"):
        grouping.merge_selection(grouped)
