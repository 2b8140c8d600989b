from tests.support import marks
from tests.support.drafts import create_box
from tmviewer.decomposition.edits.coverage import find_unassigned_regions
from tmviewer.decomposition.edits.draft import create_figure
from tmviewer.decomposition.model import Decomposition, Role
from tmviewer.imaging.ink import find_ink
from tmviewer.imaging.loading import read_picture


def test_region_that_borders_on_words_is_unassigned():
    data = marks.render_png(
        marks.make_rectangle(200, 150, 300, 100, colour="#e0c000"),
        marks.make_rectangle(200, 250, 300, 100),
    )
    ink = find_ink(read_picture(data))
    words = create_figure([create_box(50, 200, 350, 300)], Role.WORDS)
    ((outline,),) = find_unassigned_regions(ink, Decomposition((words,)))
    assert outline[:, 1].max() < 205
    carrier = create_figure([create_box(50, 100, 350, 200)])
    assert not find_unassigned_regions(ink, Decomposition((words, carrier)))
