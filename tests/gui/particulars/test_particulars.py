import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QInputDialog

from tests.gui.interactions import (
    LEFT_BUTTON,
    NO_MODIFIER,
    click_checkbox,
    click_tile,
    get_tile_names,
    press_keys,
    wait_until,
    wait_until_idle,
)
from tests.imaging.test_readers import PARTIAL, RED, encode_frames
from tests.support.exports import import_text
from tmviewer.gui import dialogs
from tmviewer.gui.particulars.code_dialog import CodeDialog
from tmviewer.gui.particulars.import_dialog import ImportDialog
from tmviewer.gui.search.image_source import create_file_source


@pytest.fixture
def tab(qtbot, window):
    import_text(window.collection_view.session.collection.work)
    window.collection_view.session.particulars_changed.emit()
    wait_until_idle(qtbot, window.collection_view.session)
    return window.collection_view.tabs.get_tab("search")


def click_facet_term(tree, name, term):
    item = tree.groups[name].items[term]
    tree.scrollToItem(item)
    item_rect = tree.visualItemRect(item)
    QTest.mouseClick(
        tree.viewport(),
        LEFT_BUTTON,
        NO_MODIFIER,
        QPoint(item_rect.left() + 10, item_rect.center().y()),
    )


def test_preview_maps_columns_and_resolves_date_order(qtbot, window, tmp_path, monkeypatch):
    path, session = tmp_path / "export.csv", window.collection_view.session
    path.write_text("Marks\nScan;Owner;Filed\nbars.png;<b>;01/02/2024\ngone.png;B;\n")
    monkeypatch.setattr(dialogs, "choose_input_files", lambda *_: [path])
    press_keys(window, "Ctrl+I")
    wait_until_idle(qtbot, session)
    dialog = window.findChild(ImportDialog)
    accept_button = dialog.buttons.button(dialogs.Button.Ok)
    assert "number or the image file" in dialog.notice.label.text()

    QTest.keyClick(dialog.grid.field_combos[0], Qt.Key.Key_Down)
    wait_until_idle(qtbot, session)
    assert "“Filed”" in dialog.notice.label.text()
    assert not accept_button.isEnabled()
    QTest.keyClick(dialog.grid.date_order_combos[2], Qt.Key.Key_Down)
    wait_until_idle(qtbot, session)
    assert dialog.warnings_view.toPlainText() == "line 4: no image matches gone.png"
    QTest.mouseClick(accept_button, LEFT_BUTTON)
    wait_until_idle(qtbot, session)

    tab = window.collection_view.tabs.get_tab("search")
    click_tile(tab.collection.grid, "bars.png")
    wait_until_idle(qtbot, session)
    assert {"<b>", "2024-02-01"} <= set(tab.particulars.toPlainText().split())


def test_filters_update_counts_tags_and_results(qtbot, window, tab):
    session, tree, grid = window.collection_view.session, tab.filters.tree, tab.results.grid
    click_tile(tab.collection.grid, "trio.png")
    wait_until_idle(qtbot, session)
    assert set(grid.get_tile(get_tile_names(grid).index("more/star-copy.png")).tags) >= {
        "live",
        "dead",
    }
    tab.sources.setCurrentIndex(1)
    assert tree.groups["nice"].items["25"].text(1) == "3"

    click_facet_term(tree, "status", "live")
    wait_until_idle(qtbot, session)
    assert tree.groups["nice"].items["25"].text(1) == "1"
    assert "trio-framed.png" not in get_tile_names(grid)
    assert "no status" in grid.get_tile(get_tile_names(grid).index("bars.png")).tags
    click_checkbox(tab.filters.exclude_missing_checkbox)
    wait_until_idle(qtbot, session)
    assert set(get_tile_names(grid)) == {
        "trio.png",
        "trio-red.png",
        "dots.png",
        "more/star-copy.png",
    }

    QTest.keyClicks(tab.filters.fields["filed_before"], "01/02/2020\r")
    assert "Not applied" in tab.filters.error_notice.label.text()
    QTest.mouseClick(tab.filters.active_filters_notice.button, LEFT_BUTTON)
    wait_until_idle(qtbot, session)
    assert grid.count == 11


def test_suggested_query_code_filters_results(qtbot, window, tab):
    click_tile(tab.collection.grid, "rings.png")
    wait_until_idle(qtbot, window.collection_view.session)
    tab.sources.setCurrentIndex(1)
    click_facet_term(tab.filters.tree, "suggested", "26.1")
    wait_until_idle(qtbot, window.collection_view.session)
    assert "rings.png" in get_tile_names(tab.results.grid)
    assert "bars.png" not in get_tile_names(tab.results.grid)


def test_wording_filters_collection_and_enter_ranks_matches(qtbot, window, tab):
    click_tile(tab.collection.grid, "dots.png")
    press_keys(window, "Ctrl+F")
    tab.find_bar.commands["NEAR"].trigger()
    QTest.keyClicks(window.focusWidget(), "tryo")
    wait_until(
        qtbot, lambda: get_tile_names(tab.collection.grid) == ["trio-framed.png", "trio.png"]
    )
    QTest.keyClick(window.focusWidget(), Qt.Key.Key_Return)
    wait_until_idle(qtbot, window.collection_view.session)
    assert get_tile_names(tab.results.grid) == ["trio-framed.png", "trio.png"]
    tab.find_bar.field.clear()
    wait_until(qtbot, lambda: tab.results.grid.count == 11)


def test_wording_without_matches_shows_empty_message(qtbot, window, tab):
    press_keys(window, "Ctrl+F")
    QTest.keyClicks(window.focusWidget(), "zzzz\r")
    wait_until(qtbot, lambda: tab.results.grid.empty_text == "No filing was found.")
    wait_until(qtbot, lambda: "this wording" in tab.collection.grid.empty_text)


def test_collection_tiles_are_captioned_with_numbers(qtbot, tab):
    grid = tab.collection.grid
    wait_until(
        qtbot,
        lambda: grid.get_tile(get_tile_names(grid).index("trio-red.png")).caption == "000102 <b>",
    )


def test_hit_is_captioned_with_its_number_and_name_as_plain_text(qtbot, window, tab):
    session, grid = window.collection_view.session, tab.results.grid
    click_tile(tab.collection.grid, "trio.png")
    wait_until_idle(qtbot, session)
    click_tile(grid, "trio-red.png")
    wait_until(qtbot, lambda: grid.get_tile(grid.current_index).caption == "000102 <b>")
    assert "Owner: =1+1" in grid.get_tile(grid.current_index).description
    assert not grid.get_tile(get_tile_names(grid).index("bars.png")).caption
    wait_until_idle(qtbot, session)
    assert {"<b>", "=1+1", "<i>Cables</i>"} <= set(tab.particulars.toPlainText().split())

    import_text(session.collection.work, "Number,Name\n102,=1+1\n")
    session.particulars_changed.emit()
    wait_until(qtbot, lambda: grid.get_tile(grid.current_index).caption == "000102 =1+1")


def test_code_dialog_builds_a_filter_that_lists_filings(qtbot, window, tab, tmp_path, monkeypatch):
    session, path = window.collection_view.session, tmp_path / "titles.csv"
    path.write_text("Code,Title\n26.1.4,Bullseyes\n")
    monkeypatch.setattr(dialogs, "choose_input_file", lambda *_: path)
    tab.filters.commands["codes"].trigger()
    dialog = window.findChild(CodeDialog)
    QTest.mouseClick(dialog.import_button, LEFT_BUTTON)
    wait_until_idle(qtbot, session)
    for keyword, button in ("bullseye", dialog.or_button), ("26.1", dialog.and_button):
        dialog.keyword_field.selectAll()
        QTest.keyClicks(dialog.keyword_field, keyword)
        position = dialog.code_list.visualItemRect(dialog.code_list.topLevelItem(0)).center()
        QTest.mouseClick(dialog.code_list.viewport(), LEFT_BUTTON, NO_MODIFIER, position)
        QTest.mouseClick(button, LEFT_BUTTON)
        wait_until_idle(qtbot, session)
    QTest.keyClick(dialog, Qt.Key.Key_Escape)
    assert tab.filters.fields["vienna"].text() == "26.1.4 AND 26.1"
    assert "26.1.4 Bullseyes" in tab.filters.active_filters_notice.label.text()
    for grid in tab.results.grid, tab.collection.grid:
        assert get_tile_names(grid)[0] == "trio.png"
        assert "no Vienna code" in grid.get_tile(get_tile_names(grid).index("bars.png")).tags
    assert session.results.filter_counts.startswith("1 filing matches the filters; ")
    QTest.mouseClick(tab.filters.active_filters_notice.button, LEFT_BUTTON)
    wait_until(qtbot, lambda: tab.results.grid.count == 0)


def test_query_file_with_pages_asks_for_the_page(qtbot, window, tab, tmp_path, monkeypatch):
    path = tmp_path / "application.pdf"
    path.write_bytes(encode_frames("PDF", PARTIAL, RED))
    monkeypatch.setattr(QInputDialog, "getInt", lambda *_: (2, True))
    tab.query.open_source(create_file_source(path))
    wait_until_idle(qtbot, window.collection_view.session)
    assert window.collection_view.session.mark.name == "application.pdf#page=2"
