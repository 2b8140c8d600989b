import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.gui.interactions import (
    LEFT_BUTTON,
    activate_window,
    click_tile,
    get_tile_names,
    press_keys,
)
from tmviewer.gui.cases.side_by_side import SideBySideDialog
from tmviewer.gui.search.results_table import COLUMNS


@pytest.fixture
def grid(tab, examine_inbox, open_case):
    """The results of application 902, with the first one selected."""
    examine_inbox()
    open_case("902")
    return tab.results.grid


def get_decisions(tab):
    return [(each.name, each.verdict) for each in tab.cases.controller.details.decisions]


def test_keys_decide_advance_and_undo(tab, session, grid, wait_for_idle):
    names = get_tile_names(grid)
    for key in "CD":  # The second key does not wait for the first to be saved.
        press_keys(grid, key)
    assert (get_tile_names(grid), session.hit.name) == (names[2:], names[2])
    wait_for_idle()
    decisions = [(names[0], "cited"), (names[1], "dismissed")]
    assert get_decisions(tab) == decisions
    press_keys(grid, "Ctrl+Z")
    wait_for_idle()
    assert (get_decisions(tab), session.hit.name) == (decisions[:1], names[1])
    press_keys(grid, "Ctrl+Y")
    press_keys(grid, "Ctrl+R")
    wait_for_idle()
    assert (get_decisions(tab), get_tile_names(grid)) == (decisions, names[2:])
    press_keys(grid, "H")
    assert [grid.get_tile(index).badges[0].text for index in (0, 1)] == ["Cited", "Dismissed"]


def test_undo_returns_to_the_case_that_it_changes(tab, grid, open_case, wait_for_idle):
    press_keys(grid, "C")
    open_case("903")
    press_keys(grid, "Ctrl+Z")
    wait_for_idle()
    assert (tab.cases.title.text(), get_decisions(tab)) == ("Case: 902 Kelvix", [])


def test_first_decision_creates_the_case_and_keeps_the_selection(
    tab, session, decide_hit, wait_for_idle
):
    click_tile(tab.collection.grid, "trio.png")
    wait_for_idle()
    names = get_tile_names(tab.results.grid)
    decide_hit(names[1], "D")
    assert (get_tile_names(tab.results.grid)[:2], session.hit.name) == (names[2:4], names[2])


@pytest.mark.parametrize("earlier_keys", [[], ["H", "D", "Home"]])
def test_dismissal_takes_a_reason(qtbot, tab, grid, wait_for_idle, earlier_keys):
    for key in earlier_keys:
        press_keys(grid, key)
    press_keys(grid, "Shift+D")
    dialog = QApplication.activeModalWidget()
    activate_window(qtbot, dialog)
    QTest.keyClicks(dialog.focusWidget(), "Cancelled; different goods\r")
    wait_for_idle()
    (decision,) = tab.cases.controller.details.decisions
    assert (decision.verdict, decision.note) == ("dismissed", "Cancelled; different goods")


def test_hits_are_labelled_and_cases_show_their_risk(tab, grid, wait_for_idle):
    wait_for_idle()
    tags = {tile.name: tile.tags for tile in map(grid.get_tile, range(4))}
    assert tags == {"201": ("other class",), "202": (), "203": ("dead",), "204": ("own mark",)}
    model = tab.cases.list.model()
    rows = [[model.index(row, column).data() for column in (0, 1)] for row in range(2)]
    assert [title for title, _ in rows] == ["902 Kelvix", "903 Orbulan"]
    assert [risk.endswith("no strong hit") for _, risk in rows] == [False, True]


def test_marks_of_one_owner_are_cited_as_one_tile(
    tab, grid, update_register, decide_hit, wait_for_idle
):
    update_register("Number,Wording,Owner\n206,KELVIKS,Bag Co.\n207,Kelviks,Other Co\n")
    press_keys(grid, "Ctrl+R")
    wait_for_idle()
    decide_hit("202", "C")
    assert get_decisions(tab) == [("202", "cited"), ("206", "cited")]
    assert "207" in get_tile_names(grid)


def test_side_by_side_highlights_shared_terms_and_follows_the_review(
    qtbot, window, tab, grid, update_register, wait_for_idle
):
    update_register('Number,Nice classes,Goods\n204,"18, 25","<i>Shoes</i> and a shirt"\n')
    press_keys(grid, "H")
    click_tile(grid, "204")
    press_keys(grid, "V")
    dialog = window.findChild(SideBySideDialog)
    activate_window(qtbot, dialog)
    wait_for_idle()
    browser = dialog.hit_pane.particulars
    assert "<i>Shoes</i> and a shirt" in browser.toPlainText()
    colours = {
        text: browser.document().find(text).charFormat().background().color().name()
        for text in ("shirt", "25", "Shoes", "Kelvix")
    }
    assert colours["shirt"] == colours["25"] == colours["Kelvix"] != colours["Shoes"]
    heading = dialog.hit_pane.heading.text()
    QTest.keyClick(dialog.focusWidget(), "d")
    wait_for_idle()
    assert get_decisions(tab) == [("204", "dismissed")]
    assert "Hit" in dialog.hit_pane.heading.text() != heading


def test_table_sorts_and_advances_in_its_order(tab, session, grid, wait_for_idle):
    press_keys(grid, "Ctrl+L")
    table, column = tab.results.table, list(COLUMNS).index("Classes")
    header = table.horizontalHeader()
    position = QPoint(header.sectionViewportPosition(column) + 20, 10)
    QTest.mouseClick(header.viewport(), LEFT_BUTTON, pos=position)
    wait_for_idle()
    classes = [table.model().index(row, column).data() for row in range(4)]
    assert classes == ["2", "18", "25", "25"]
    QTest.mouseClick(
        table.viewport(), LEFT_BUTTON, pos=table.visualRect(table.model().index(0, 0)).center()
    )
    press_keys(table, "C")
    wait_for_idle()
    assert (get_decisions(tab), session.hit.name) == ([("201", "cited")], "202")
    assert [index.row() for index in table.selectionModel().selectedRows()] == [0]
