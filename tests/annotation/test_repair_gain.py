import pytest

from tests.support.drafts import create_box, create_disc, create_polylines, to_points
from tmviewer.annotation.repair_gain import estimate_repair_gain
from tmviewer.decomposition.edits.draft import create_figure
from tmviewer.decomposition.model import Decomposition, Kind, Role, Shape

LETTERS = [create_polylines(create_box(50 * i, 100, 50 * i + 20 + 3 * i, 150)) for i in range(6)]
DEVICE = create_disc(400, 100, 80)
HALVES = [
    Shape(Kind.POLYLINES, (to_points((0, y), (200, apex), (400, y), (200, y * 2), (0, y)),))
    for y, apex in ((-1, -150), (1, 150))
]


def estimate_gain(*figures):
    return estimate_repair_gain(Decomposition(figures))


def test_right_reading_has_no_gain():
    assert estimate_gain(create_figure(LETTERS, Role.WORDS), create_figure([DEVICE])) == 0


@pytest.mark.parametrize(
    "figures",
    [
        [create_figure([*LETTERS, DEVICE], Role.WORDS)],
        [create_figure([*LETTERS, DEVICE])],
        [create_figure(HALVES)],
        [create_figure([create_disc(60 * i, 45 * i, 20 + i)]) for i in range(6)],
    ],
    ids=["device in words", "letters in device", "primitive in pieces", "oversegmented"],
)
def test_short_repair_outranks_intricate_drawing(figures):
    drawing = [create_box(7 * i, 13 * i % 90, 7 * i + 30, 13 * i % 90 + i) for i in range(1, 300)]
    assert estimate_gain(*figures) > 0.3 > estimate_gain(create_figure(drawing))
