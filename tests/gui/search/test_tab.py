import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialogButtonBox

from tests.gui.interactions import (
    LEFT_BUTTON,
    NO_MODIFIER,
    activate_tile,
    click_checkbox,
    click_tile,
    drag_mouse,
    drop_file,
    find_message_box,
    get_tile_names,
    press_keys,
    wait_until,
    wait_until_idle,
)
from tests.support import marks
from tests.support.exports import import_text
from tmviewer.gui.search.comparison_view import ComparisonView
from tmviewer.gui.search.options import SettingsDialog
from tmviewer.gui.session import Mark
from tmviewer.register.filters import Filters
from tmviewer.rendering.overlay import OverlayLayer
from tmviewer.search import dispatch as search_module

TRIOS = {"trio.png", "trio-red.png", "trio-framed.png", "trio-words.png"}


@pytest.fixture
def session(window):
    return window.collection_view.session


@pytest.fixture
def tab(window):
    return window.collection_view.tabs.get_tab("search")


@pytest.fixture
def search(qtbot, tab, session):
    """Return a function that clicks a mark in the collection and returns the result names."""

    def rank_filings(name):
        click_tile(tab.collection.grid, name)
        wait_until_idle(qtbot, session)
        return get_tile_names(tab.results.grid)

    return rank_filings


def test_clicking_mark_shows_ranked_thumbnails(search, tab):
    result_names = search("trio.png")
    assert result_names[0] == "trio.png"
    assert set(result_names[:4]) == TRIOS
    tiles = [tab.results.grid.get_tile(index) for index in range(len(result_names))]
    assert [tile.rank for tile in tiles[:4]] == [1, 2, 3, 4]
    assert [tile.score for tile in tiles] == sorted((tile.score for tile in tiles), reverse=True)
    assert len(tab.query.canvas.decomposition.figures) == 3
    assert tab.results.summary.text() == "12 filings"


def test_filings_of_identical_image_share_tile(search, tab):
    assert len(search("star.png")) == 11
    assert tab.results.grid.get_tile(0).filings == ("more/star-copy.png", "star.png")
    assert tab.results.grid.get_tile(1).rank == 3


def test_second_search_cancels_first(qtbot, monkeypatch, tab, session):
    started, release, original_search, top_names = (
        threading.Event(),
        threading.Event(),
        search_module.rank_filings,
        [],
    )

    def search_with_blocking(collection, query, settings, job, **options):
        ranking = original_search(collection, query, settings, job)
        if query.name == "trio.png":
            started.set()
            release.wait()
        return ranking

    monkeypatch.setattr(search_module, "rank_filings", search_with_blocking)
    tab.searcher.ranked.connect(lambda tiles, _: top_names.append(tiles.get_hit(0).name))
    click_tile(tab.collection.grid, "trio.png")
    wait_until(qtbot, started.is_set)
    click_tile(tab.collection.grid, "rings.png")
    release.set()
    wait_until_idle(qtbot, session)
    assert top_names == ["rings.png"]
    assert session.results.query.name == "rings.png"


def test_provisional_results_precede_final_results(search, tab, session):
    pages = []
    tab.searcher.ranked.connect(lambda tiles, _: pages.append((len(tiles), bool(session.results))))
    search("trio.png")
    assert pages == [(11, False), (11, True)]


def test_selection_in_provisional_results_is_preserved(search, tab, session):
    grid = tab.results.grid
    tab.searcher.ranked.connect(lambda *_: session.results or click_tile(grid, "trio-red.png"))
    search("trio.png")
    assert session.hit.name == grid.get_tile(grid.current_index).name == "trio-red.png"
    assert tab.explanation.view.comparison is not None


def test_double_click_queries_hit_and_updates_history(qtbot, search, tab, session):
    search("trio.png")
    activate_tile(tab.results.grid, "trio-red.png")
    top_names = []
    for keys in ("", "Alt+Left", "Alt+Right"):
        press_keys(tab.results.grid, keys)
        wait_until_idle(qtbot, session)
        top_names.append(get_tile_names(tab.results.grid)[0])
        assert tab.collection.grid.get_selected_tiles()[0].name == top_names[-1]
    assert top_names == ["trio-red.png", "trio.png", "trio-red.png"]
    assert not tab.query.commands["forward"].isEnabled()


def test_clicking_hit_shows_explanation(qtbot, search, tab, session):
    search("trio.png")
    click_tile(tab.results.grid, "trio-framed.png")
    wait_until_idle(qtbot, session)
    assert "adds a frame" in tab.explanation.sentence.text()
    assert "primitives" in tab.explanation.view.accessibleDescription()
    assert len(tab.explanation.view.comparison.explanation.pairs) == 3
    press_keys(tab.results.grid, "Ctrl+E")
    enlarged = next(
        view
        for view in tab.explanation.findChildren(ComparisonView)
        if view != tab.explanation.view
    )
    assert enlarged.panel_side > 2 * tab.explanation.view.panel_side


def test_dragged_rectangle_restricts_query_until_escape(qtbot, search, tab, session):
    search("trio-words.png")
    canvas = tab.query.canvas
    start, end = (canvas.to_view(np.array(xy)).toPoint() for xy in ([32, 50], [190, 210]))
    drag_mouse(canvas, start, end)
    wait_until_idle(qtbot, session)
    assert session.part["box"] == pytest.approx([32, 50, 190, 210], abs=6)
    assert [
        figure.kind for figure in session.results.query.effective_query.decomposition.figures
    ] == ["ellipse"]
    assert canvas.decomposition == session.results.query.effective_query.decomposition
    press_keys(canvas, "Esc")
    wait_until_idle(qtbot, session)
    assert session.results.query.part is None
    assert canvas.decomposition == session.results.query.decomposition


def test_clicked_figures_restrict_query(qtbot, search, tab, session):
    search("trio.png")
    canvas = tab.query.canvas
    for centre in ([110, 130], [170, 300], [290, 150], [170, 300]):
        QTest.mouseClick(
            canvas, LEFT_BUTTON, NO_MODIFIER, canvas.to_view(np.array(centre)).toPoint()
        )
    wait_until_idle(qtbot, session)
    kinds = {figure.kind for figure in session.results.query.effective_query.decomposition.figures}
    assert kinds == {"ellipse", "triangle"}
    assert "2 of 3 figures" in tab.query.hint.text()


def test_blank_part_shows_error_in_results_grid(qtbot, search, tab, session):
    search("trio.png")
    session.select_mark(session.mark, {"box": [310, 240, 360, 330]})
    wait_until_idle(qtbot, session)
    assert tab.results.grid.count == 0
    assert "blank" in tab.results.grid.empty_text


def test_measure_and_checkboxes_update_search_settings(qtbot, search, tab, session):
    search("trio.png")
    options = tab.results.options
    QTest.keyClicks(options.measure, "Layout")
    for checkbox in options.checkboxes.values():
        click_checkbox(checkbox)
    wait_until_idle(qtbot, session)
    settings = session.results.request.settings
    assert (settings.measure, settings.ignore_words, settings.ignore_frames) == (
        "layout",
        True,
        True,
    )
    assert (settings.mirrored, settings.rotated) == (False, False)


def test_layout_settings_update_overlay_graph(qtbot, search, tab, session):
    search("dots.png")
    before = len(tab.query.canvas.graph.edges)
    press_keys(tab.results.grid, "Ctrl+,")
    dialog = tab.findChild(SettingsDialog)
    QTest.keyClick(dialog.neighbours, Qt.Key.Key_PageUp)
    click_checkbox(dialog.rotation_invariant)
    QTest.mouseClick(dialog.buttons.button(QDialogButtonBox.StandardButton.Ok), LEFT_BUTTON)
    wait_until_idle(qtbot, session)
    assert session.results.request.settings.layout.rotation_invariant
    assert len(tab.query.canvas.graph.edges) > before


def test_overlay_layers_can_be_hidden(search, tab):
    search("trio.png")
    canvas = tab.query.canvas
    for layer in (OverlayLayer.LABELS, OverlayLayer.LAYOUT, OverlayLayer.FIGURES):
        before = canvas.grab().toImage()
        click_checkbox(tab.query.legend.checkboxes[layer])
        assert layer not in canvas.layers
        assert canvas.grab().toImage() != before


def test_text_only_query_shows_notice(search, tab):
    search("words.png")
    assert tab.results.words_notice.isVisible()
    assert "spelling" in tab.results.words_notice.label.text()
    search("trio.png")
    assert not tab.results.words_notice.isVisible()


def test_pasted_image_becomes_query(qtbot, tab, session):
    dots = marks.render_png(marks.make_dot_grid(200, 200, 3, 3, 100, 30))
    QGuiApplication.clipboard().setImage(QImage.fromData(dots))
    press_keys(tab.results.grid, "Ctrl+V")
    wait_until_idle(qtbot, session)
    QGuiApplication.clipboard().clear()
    assert tab.query.name.text() == "Pasted image"
    assert get_tile_names(tab.results.grid)[0] == "dots.png"


def test_dropped_file_becomes_query_only_if_image(qtbot, window, tab, session, tmp_path):
    files = {
        "<b>new.png": marks.render_png(marks.make_star(200, 200, 150)),
        "notes.png": b"no image",
    }
    marks.write_files(tmp_path, files)
    drop_file(window, tmp_path / "<b>new.png")
    wait_until_idle(qtbot, session)
    assert "star" in get_tile_names(tab.results.grid)[0]
    drop_file(window, tmp_path / "notes.png")
    wait_until_idle(qtbot, session)
    assert find_message_box(window).text().startswith("notes.png: ")
    find_message_box(window).accept()
    assert tab.query.name.text() == session.mark.name == "<b>new.png"


def test_search_is_deferred_until_tab_is_shown(qtbot, window, tab, session):
    press_keys(window, "Ctrl+3")
    session.select_mark(Mark(session.catalogue.get_sha256(0), "bars.png"))
    wait_until_idle(qtbot, session)
    assert session.results is None
    press_keys(window, "Ctrl+1")
    wait_until_idle(qtbot, session)
    assert get_tile_names(tab.results.grid)[0] == "bars.png"


def test_canvas_matches_query_after_tab_switch_during_search(qtbot, window, tab, session):
    click_tile(tab.collection.grid, "trio.png")
    wait_until(qtbot, lambda: tab.searcher.worker.busy or session.results)
    window.collection_view.tabs.show_tab("truth")
    session.select_mark(Mark(session.catalogue.get_sha256(0), "bars.png"))
    wait_until_idle(qtbot, session)
    window.collection_view.tabs.show_tab("search")
    wait_until_idle(qtbot, session)
    assert np.array_equal(tab.query.canvas.picture.pixels, session.results.query.ink.picture.pixels)


def test_filter_applies_to_collection_and_results(qtbot, search, tab, session):
    search("rings.png")
    import_text(
        session.collection.work, "File,Status\n" + "".join(f"{name},Live\n" for name in TRIOS)
    )
    session.particulars_changed.emit()
    session.set_filters(Filters(status=("live",), exclude_lacking=True))
    wait_until_idle(qtbot, session)
    assert (
        set(get_tile_names(tab.collection.grid)) == set(get_tile_names(tab.results.grid)) == TRIOS
    )
    assert tab.collection.summary.text() == "4 filings match the filters"
