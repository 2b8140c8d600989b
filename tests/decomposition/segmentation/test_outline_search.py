import pytest
import shapely

from tests.support.vector_shapes import (
    INK_COLOURS,
    create_outline,
    create_regular_polygon,
    render_layers,
)
from tmviewer.decomposition.segmentation.component import InkComponent
from tmviewer.decomposition.segmentation.edge_points import sample_edges
from tmviewer.decomposition.segmentation.outline_search import find_outline_candidates
from tmviewer.imaging.ink import find_ink
from tmviewer.imaging.picture import extract_picture


@pytest.mark.parametrize(("width", "expected_count"), [(8, 1), (27, 0)])
def test_gap_is_bridged_only_in_thin_ring(width, expected_count):
    ring = create_outline(create_regular_polygon(120, 100), width) - shapely.box(0, -18, 120, 18)
    ink = find_ink(extract_picture(render_layers([(ring, INK_COLOURS[0])], 300)))
    components = [InkComponent(region, (), ink.noise) for region in ink.regions.values()]
    assert (
        len(find_outline_candidates(sample_edges(ink, components, components), search=False))
        == expected_count
    )
