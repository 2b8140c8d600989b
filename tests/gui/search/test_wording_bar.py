from dataclasses import replace

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton

from tests.gui.interactions import (
    LEFT_BUTTON,
    activate_tile,
    click_tile,
    get_tile_names,
    press_keys,
    wait_until_idle,
)
from tests.support.exports import WORD_MARKS_CSV, import_text
from tests.support.pdfs import extract_pdf_text
from tmviewer.gui import dialogs


@pytest.fixture
def session(qtbot, window):
    session = window.collection_view.session
    import_text(session.collection.work, WORD_MARKS_CSV)
    session.set_settings(replace(session.settings, measure="wording"))
    session.particulars_changed.emit()
    wait_until_idle(qtbot, session)
    return session


@pytest.fixture
def tab(window, session):
    return window.collection_view.tabs.get_tab("search")


@pytest.fixture
def wait_for_idle(qtbot, session):
    return lambda: wait_until_idle(qtbot, session)


@pytest.fixture
def type_wording(tab, wait_for_idle):
    def type_and_search(text):
        press_keys(tab.results.grid, "Ctrl+T")
        assert tab.query.wording_bar.field.hasFocus()
        QTest.keyClicks(tab.query.wording_bar.field, text + "\r")
        wait_for_idle()
        return get_tile_names(tab.results.grid)

    return type_and_search


def test_wording_alone_ranks_text_tiles_and_images(tab, type_wording, wait_for_idle):
    assert type_wording("Fotolux")[:2] == ["W 201", "trio.png"]
    grid = tab.results.grid
    grid.viewport().repaint()
    wait_for_idle()
    assert grid.get_tile(0).wording == "Photolux"
    picture = grid.viewport().grab(grid.get_cell_rect(0).adjusted(12, 12, -12, -50)).toImage()
    pixels = [(x, y) for x in range(picture.width()) for y in range(picture.height())]
    assert any(picture.pixelColor(*pixel).lightness() < 100 for pixel in pixels)


def test_explanation_highlights_letters_and_names_kind(tab, type_wording, wait_for_idle):
    type_wording("Fotolux")
    click_tile(tab.results.grid, "W 201")
    wait_for_idle()
    assert tab.explanation.sentence.text() == "“Fotolux” sounds like “Photolux”."
    assert ">Photolux</span>" in tab.explanation.wording.text()
    assert "Photolux" in tab.particulars.toPlainText()
    type_wording("Kelvix")
    click_tile(tab.results.grid, "W 202")
    wait_for_idle()
    markup = tab.explanation.wording.text()
    assert "&lt;b&gt;" in markup
    assert "by spelling" in markup


def test_wording_joins_image_until_another_mark_is_chosen(
    tab, session, type_wording, wait_for_idle
):
    click_tile(tab.collection.grid, "bars.png")
    assert type_wording("Kelvix")[:2] == ["bars.png", "W 202"]
    QTest.mouseClick(tab.query.wording_bar.findChildren(QAbstractButton)[-1], LEFT_BUTTON)
    wait_for_idle()
    assert get_tile_names(tab.results.grid)[0] == "W 202"
    press_keys(tab.results.grid, "Alt+Left")
    wait_for_idle()
    assert (session.results.query.name, session.results.request.wording) == ("bars.png", "Kelvix")
    click_tile(tab.collection.grid, "dots.png")
    wait_for_idle()
    assert session.results.request.wording == tab.query.wording_bar.field.text() == ""


def test_word_only_hit_becomes_query(tab, session, type_wording, wait_for_idle):
    type_wording("Fotolux")
    activate_tile(tab.results.grid, "W 201")
    wait_for_idle()
    assert (session.query.name, session.results.request.wording) == ("W 201", "Photolux")


@pytest.mark.parametrize("image", [None, "bars.png"])
def test_cited_word_only_filing_is_reported(
    tab, session, type_wording, wait_for_idle, tmp_path, monkeypatch, image
):
    if image:
        click_tile(tab.collection.grid, image)
    type_wording("Fotolux")
    click_tile(tab.results.grid, "W 201")
    press_keys(tab.results.grid, "C")
    wait_for_idle()
    controller = tab.cases.controller
    assert [citation.wording for citation in controller.details.citations] == ["Photolux"]
    case = controller.details.case
    click_tile(tab.collection.grid, "dots.png")
    controller.open_case(case)
    wait_for_idle()
    assert tab.query.wording_bar.field.text() == "Fotolux"
    path = tmp_path / "report.pdf"
    monkeypatch.setattr(dialogs, "choose_output_file", lambda *_: path)
    tab.cases.commands["pdf"].trigger()
    wait_for_idle()
    text = extract_pdf_text(path)
    assert "1. W 201" in text
    assert "“Fotolux” sounds like “Photolux”" in text
