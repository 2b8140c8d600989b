from collections import Counter

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.gui.interactions import click_tile, get_tile_names, wait_until_idle
from tmviewer.search.bands import get_band


@pytest.fixture
def session(window):
    return window.collection_view.session


@pytest.fixture
def tab(qtbot, window, session):
    """The Search tab, showing the results for trio.png."""
    tab = window.collection_view.tabs.get_tab("search")
    click_tile(tab.collection.grid, "trio.png")
    wait_until_idle(qtbot, session)
    return tab


def get_tiles(tab):
    return [tab.results.grid.get_tile(index) for index in range(tab.results.grid.count)]


def choose_item(combo_box, index):
    while combo_box.currentIndex() != index:
        is_below = combo_box.currentIndex() < index
        QTest.keyClick(combo_box, Qt.Key.Key_Down if is_below else Qt.Key.Key_Up)


def test_filter_counts_and_shows_hits_of_each_measure(qtbot, tab, session):
    measure_filter, all_tiles = tab.results.measure_filter, get_tiles(tab)
    counts = Counter(tile.matched_by for tile in all_tiles)
    assert measure_filter.isVisible()
    assert measure_filter.count() - 1 == len(counts) > 1
    for measure, count in counts.items():
        choose_item(measure_filter, measure_filter.findData(measure))
        assert measure_filter.currentText() == f"{measure.capitalize()} ({count})"
        expected = [(tile.name, tile.rank) for tile in all_tiles if tile.matched_by == measure]
        assert [(tile.name, tile.rank) for tile in get_tiles(tab)] == expected
        click_tile(tab.results.grid, expected[-1][0])
        assert (session.hit.name, session.hit.matched_by) == (expected[-1][0], measure)
    choose_item(measure_filter, 1)
    click_tile(tab.results.grid, get_tile_names(tab.results.grid)[-1])
    choose_item(measure_filter, 0)
    assert get_tile_names(tab.results.grid) == [tile.name for tile in all_tiles]
    assert tab.results.grid.get_tile(tab.results.grid.current_index).name == session.hit.name
    wait_until_idle(qtbot, session)


def test_filter_deselects_hidden_hit_and_new_search_resets_it(qtbot, tab, session):
    measure_filter, all_tiles = tab.results.measure_filter, get_tiles(tab)
    hidden = next(tile for tile in all_tiles if tile.matched_by != measure_filter.itemData(1))
    click_tile(tab.results.grid, hidden.name)
    choose_item(measure_filter, 1)
    assert session.hit is None
    click_tile(tab.collection.grid, "trio-red.png")
    wait_until_idle(qtbot, session)
    assert (measure_filter.currentIndex(), tab.results.grid.count) == (0, len(all_tiles))


def test_tiles_and_explanation_name_band(qtbot, tab, session):
    tiles = get_tiles(tab)
    assert [tile.band for tile in tiles] == [get_band(tile.score) for tile in tiles]
    for tile, band in (tiles[1], "Strong"), (tiles[-1], "Weak"):
        click_tile(tab.results.grid, tile.name)
        wait_until_idle(qtbot, session)
        assert tab.explanation.band.isVisible()
        assert tab.explanation.band.text() == f"{band} match by {tile.matched_by}"
        assert tab.explanation.band.text() in tile.description


def test_single_measure_has_no_bands_and_no_filter(qtbot, tab, session):
    measure = tab.results.options.measure
    choose_item(measure, measure.findText("Layout"))
    wait_until_idle(qtbot, session)
    click_tile(tab.results.grid, "trio-red.png")
    wait_until_idle(qtbot, session)
    assert {tile.band for tile in get_tiles(tab)} == {""}
    assert tab.explanation.sentence.isVisible()
    assert not tab.explanation.band.isVisible()
    assert not tab.results.measure_filter.isVisible()
