from dataclasses import replace
from itertools import count

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage, QTextDocument
from PySide6.QtTest import QTest

from tests.gui.interactions import (
    click_tile,
    click_verdict,
    press_keys,
    scroll_to_tile,
    show_widget,
    wait_until,
    wait_until_idle,
)
from tmviewer.gui.thumbnails import grid as grid_module
from tmviewer.gui.thumbnails.cache import ThumbnailCache
from tmviewer.gui.thumbnails.grid import PAINT_BUDGET_SECONDS, ThumbnailGrid
from tmviewer.gui.thumbnails.painting import TilePainter, get_picture_frame, split_caption
from tmviewer.gui.thumbnails.tile import Badge, Tile
from tmviewer.gui.widgets.labels import escape_tooltip
from tmviewer.register.fields import Particulars

SHIFT, CTRL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def grid(qtbot, session):
    catalogue = session.catalogue
    grid = ThumbnailGrid(session, "Marks")
    qtbot.addWidget(grid)
    grid.set_tiles(
        len(catalogue), lambda row: Tile(catalogue.get_sha256(row), catalogue.names[row])
    )
    return show_widget(qtbot, grid, (480, 420))


def get_selected_names(grid):
    return [tile.name for tile in grid.get_selected_tiles()]


def test_thumbnail_is_loaded_and_painted(qtbot, session, grid):
    for _ in range(3):
        grid.grab()
        wait_until_idle(qtbot, session)
    centre = scroll_to_tile(grid, "more/hexagon.png").center()
    colour = grid.viewport().grab().toImage().pixelColor(centre)
    assert colour.green() > 80 > 30 > colour.red()


def test_thumbnails_avoid_deadlock_prone_qt_decoder(qtbot, session, grid, monkeypatch):
    monkeypatch.setattr(QImage, "fromData", None)
    cache = ThumbnailCache(session)
    wait_until(qtbot, lambda: all(cache.request_images([grid.get_tile(0)])))


def test_only_visible_tiles_are_requested(session, grid):
    requested = set()
    sha256 = session.catalogue.get_sha256(0)
    grid.set_tiles(10**6, lambda index: requested.add(index) or Tile(sha256, f"{index}.png"))
    press_keys(grid, "End")
    grid.grab()
    assert grid.current_index == 10**6 - 1
    assert grid.viewport().rect().contains(grid.get_cell_rect(grid.current_index))
    assert len(requested) < 50


def test_shift_selects_range_and_ctrl_toggles_tile(grid):
    click_tile(grid, "bars.png")
    click_tile(grid, "more/hexagon.png", SHIFT)
    click_tile(grid, "dots.png", CTRL)
    click_tile(grid, "rings.png", CTRL)
    assert get_selected_names(grid) == ["bars.png", "more/hexagon.png", "rings.png"]


def test_keyboard_navigates_extends_selection_and_activates(qtbot, grid):
    press_keys(grid, "Right")
    press_keys(grid, "Down")
    press_keys(grid, "Shift+Right")
    assert grid.get_selected_indices() == [4, 5]
    with qtbot.waitSignal(grid.activated) as activated:
        press_keys(grid, "Return")
    assert activated.args == [5]


def test_verdict_applies_to_selection_or_clicked_tile(grid):
    verdicts = []
    grid.judged.connect(
        lambda tiles, relevant: verdicts.append(([tile.name for tile in tiles], relevant))
    )
    click_tile(grid, "bars.png")
    press_keys(grid, "Y")
    assert not verdicts
    grid.set_judging(True)
    click_tile(grid, "dots.png", CTRL)
    click_verdict(grid, "dots.png", True)
    click_verdict(grid, "rings.png", False)
    press_keys(grid, "N")
    selected_names = ["bars.png", "dots.png"]
    assert verdicts == [(selected_names, True), (["rings.png"], False), (selected_names, False)]


def test_hover_repaints_only_affected_tiles(qtbot, session, grid, monkeypatch):
    cache, tiles = (
        session.get_shared(ThumbnailCache),
        [grid.get_tile(index) for index in grid.get_visible_indices()],
    )
    wait_until(qtbot, lambda: all(cache.request_images(tiles)))
    QTest.mouseMove(grid.viewport(), grid.get_cell_rect(0).center())
    qtbot.wait(1)
    painted = set()
    monkeypatch.setattr(
        TilePainter, "paint_tile", lambda _, __, tile, *___, **____: painted.add(tile)
    )
    QTest.mouseMove(grid.viewport(), grid.get_cell_rect(1).center())
    wait_until(qtbot, lambda: painted)
    assert painted == {grid.get_tile(0), grid.get_tile(1)}


def test_tooltip_escapes_markup(grid):
    grid.decorators.append(lambda tile: replace(tile, caption="<b>Bold</b> &amp; co"))
    grid.refresh_tiles()
    document = QTextDocument()
    document.setHtml(escape_tooltip(grid.get_tile(0).description))
    assert document.toPlainText().splitlines() == ["<b>Bold</b> &amp; co", "bars.png"]


def test_nothing_is_painted_over_the_picture(grid):
    def grab_regions():
        cell = grid.get_cell_rect(0)
        picture_rect = get_picture_frame(cell).adjusted(2, 2, -2, -2)
        return [grid.viewport().grab(rect).toImage() for rect in (picture_rect, cell)]

    tile = Tile("", "1", is_word_only=True, wording="Kelvix")
    grid.set_tiles(1, lambda _: tile)
    plain_picture, plain_cell = grab_regions()
    badges = (Badge("check", QColor("red"), "Cited"),)
    tile = replace(tile, tags=("mirrored", "rotated", "partial"), badges=badges, grade=1)
    grid.refresh_tiles()
    tagged_picture, tagged_cell = grab_regions()
    assert tagged_picture == plain_picture
    assert tagged_cell != plain_cell


def test_filing_number_is_never_elided(grid):
    number = "EM-2024/018000001-000123"
    tile = Tile("", "a.png", records=(Particulars(number=number),), wording="A long wording " * 3)
    first_line, second_line = split_caption(tile, grid.fontMetrics(), 62, True)
    assert (first_line, second_line[-1]) == (number, "…")
    assert (
        "".join(split_caption(Tile("", "tm_101006140_1.jpg"), grid.fontMetrics(), 70, True))
        == "tm_101006140_1"
    )


@pytest.mark.parametrize("is_busy", [True, False])
def test_busy_session_or_new_tiles_spread_painting(qtbot, session, grid, monkeypatch, is_busy):
    frames = []
    wait_until_idle(qtbot, session)
    # Each reading of the clock uses up 60% of the budget, so a frame paints one tile.
    monkeypatch.setattr(grid_module, "monotonic", count(0, 0.6 * PAINT_BUDGET_SECONDS).__next__)
    monkeypatch.setattr(type(session), "is_busy", is_busy)
    monkeypatch.setattr(
        TilePainter, "paint_tile", lambda frame, _, tile, *__, **___: frames.append((frame, tile))
    )
    (grid.viewport().update if is_busy else grid.refresh_tiles)()
    expected = {grid.get_tile(index).name for index in grid.get_visible_indices()}
    wait_until(qtbot, lambda: {tile.name for _, tile in frames} == expected)
    assert len({frame for frame, _ in frames}) == len(frames) > 1
