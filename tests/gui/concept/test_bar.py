import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication

from tests.gui.interactions import (
    LEFT_BUTTON,
    activate_window,
    click_tile,
    find_message_box,
    get_tile_names,
    press_keys,
    wait_until,
    wait_until_idle,
)
from tests.support import marks
from tmviewer.gui.models import setup_dialog
from tmviewer.gui.models.setup_dialog import ModelSetupDialog
from tmviewer.index import model_pass
from tmviewer.measures.concept import extractor
from tmviewer.models import pretrained


@pytest.fixture
def tab(window):
    return window.collection_view.tabs.get_tab("search")


@pytest.fixture
def downloadable_model(fake_model, monkeypatch):
    """Simulate an installed extra, with a download that makes the fake model available."""
    model_directory, fake_model.directory = fake_model.directory, None
    monkeypatch.setattr(pretrained, "find_spec", lambda _: True)
    monkeypatch.setattr(
        model_pass, "download_model", lambda *_: setattr(fake_model, "directory", model_directory)
    )
    return fake_model


def find_visible_buttons(parent):
    all_buttons = parent.findChildren(QAbstractButton)
    return {button.text().replace("&", ""): button for button in all_buttons if button.isVisible()}


def open_setup_dialog(qtbot, tab):
    QTest.mouseClick(find_visible_buttons(tab.concept)["Search by concept"], LEFT_BUTTON)
    wait_until(qtbot, lambda: tab.findChild(ModelSetupDialog))
    return tab.findChild(ModelSetupDialog)


def enable_concept_search(qtbot, window, tab, button="Download 815 MB"):
    QTest.mouseClick(find_visible_buttons(open_setup_dialog(qtbot, tab))[button], LEFT_BUTTON)
    activate_window(qtbot, window)


def test_setup_dialog_shows_install_command_when_extra_is_missing(qtbot, tab, monkeypatch):
    monkeypatch.setattr(pretrained, "find_spec", lambda _: None)
    dialog = open_setup_dialog(qtbot, tab)
    assert "packaging/run.py concept" in dialog.requirement_label.text()
    assert list(find_visible_buttons(dialog)) == ["Close"]


def test_cancelling_setup_downloads_nothing(qtbot, window, tab, downloadable_model):
    enable_concept_search(qtbot, window, tab, "Cancel")
    wait_until_idle(qtbot, window.collection_view.session)
    assert downloadable_model.directory is None
    assert not tab.concept.field.isVisible()


def test_text_query_ranks_collection_until_field_is_cleared(qtbot, window, tab, downloadable_model):
    session = window.collection_view.session
    enable_concept_search(qtbot, window, tab)
    wait_until_idle(qtbot, session)
    click_tile(tab.collection.grid, "dots.png")
    wait_until_idle(qtbot, session)
    press_keys(tab, "Ctrl+K")
    QTest.keyClicks(QApplication.focusWidget(), "<b>a star")
    QTest.keyClick(tab.concept.field, Qt.Key.Key_Return)
    wait_until_idle(qtbot, session)
    assert tab.results.summary.text() == "“<b>a star”: 12 filings"
    press_keys(tab, "Ctrl+K")
    QTest.keyClick(tab.concept.field, Qt.Key.Key_Delete)
    wait_until_idle(qtbot, session)
    assert get_tile_names(tab.results.grid)[0] == "dots.png"
    assert session.results.query.name == "dots.png"


def test_particulars_list_codes_for_what_is_depicted(qtbot, window, tab, downloadable_model):
    session = window.collection_view.session
    enable_concept_search(qtbot, window, tab)
    wait_until_idle(qtbot, session)
    click_tile(tab.collection.grid, "dots.png")
    wait_until_idle(qtbot, session)
    codes = tab.particulars.toPlainText().partition("Vienna codes for what is depicted")[2]
    assert sum(line[:1].isdigit() for line in codes.splitlines()) == 5


def test_logged_text_search_repeats(qtbot, window, tab, downloadable_model):
    session = window.collection_view.session
    enable_concept_search(qtbot, window, tab)
    wait_until_idle(qtbot, session)
    click_tile(tab.collection.grid, "dots.png")
    press_keys(tab, "Ctrl+B")
    QTest.keyClicks(tab.concept.field, '"a" star\r')
    wait_until_idle(qtbot, session)
    text_search = tab.cases.controller.details.search_log[-1]
    session.select_mark(session.mark)
    wait_until_idle(qtbot, session)
    tab.cases.searches_page.list.setCurrentRow(
        tab.cases.controller.details.search_log.index(text_search)
    )
    tab.cases.searches_page.commands["again"].trigger()
    wait_until_idle(qtbot, session)
    assert tab.concept.field.text() == '"a" star'
    assert tab.cases.controller.displayed_search == text_search


def test_cancelled_embedding_pass_is_reported_and_resumes(
    qtbot, window, tab, downloadable_model, monkeypatch
):
    session, started, released = (
        window.collection_view.session,
        threading.Event(),
        threading.Event(),
    )

    def embed_after_release(*arguments):
        started.set()
        released.wait(60)
        return downloadable_model.embed_pictures(*arguments)

    monkeypatch.setattr(extractor, "embed_pictures", embed_after_release)
    enable_concept_search(qtbot, window, tab)
    click_tile(tab.collection.grid, "dots.png")
    wait_until(
        qtbot, lambda: started.is_set() and session.results and tab.concept.notice.isVisible()
    )
    assert "being read" in tab.concept.notice.label.text()
    window.collection_view.indexer.worker.cancel_tasks()
    released.set()
    wait_until_idle(qtbot, session)
    QTest.mouseClick(find_visible_buttons(tab.concept.notice)["Read them"], LEFT_BUTTON)
    wait_until_idle(qtbot, session)
    assert downloadable_model.embedded_count == 11
    geometric_scores = session.results.ranking.scores.tolist()
    QTest.mouseClick(find_visible_buttons(tab.concept.notice)["Search again"], LEFT_BUTTON)
    wait_until_idle(qtbot, session)
    assert session.results.ranking.scores.tolist() != geometric_scores
    assert not tab.concept.notice.isVisible()


def test_new_files_are_embedded_after_indexing(
    qtbot, window, tab, collection_directory, downloadable_model
):
    enable_concept_search(qtbot, window, tab)
    wait_until_idle(qtbot, window.collection_view.session)
    marks.write_files(
        collection_directory, {"new.png": marks.render_png(marks.make_star(200, 200, 150, 7))}
    )
    press_keys(tab, "F5")
    wait_until(qtbot, lambda: downloadable_model.embedded_count == 12)
    wait_until_idle(qtbot, window.collection_view.session)
    assert not tab.concept.notice.isVisible()


def test_invalid_model_directory_is_rejected_and_valid_one_is_used(
    qtbot, window, tab, real_model, tmp_path, monkeypatch
):
    monkeypatch.setattr(setup_dialog, "choose_directory", lambda *_: tmp_path)
    QTest.mouseClick(
        find_visible_buttons(open_setup_dialog(qtbot, tab))["Choose a folder…"], LEFT_BUTTON
    )
    wait_until(qtbot, lambda: find_message_box(window))
    assert "it lacks" in find_message_box(window).text()
    find_message_box(window).accept()
    monkeypatch.setattr(setup_dialog, "choose_directory", lambda *_: real_model)
    enable_concept_search(qtbot, window, tab, "Choose a folder…")
    wait_until_idle(qtbot, window.collection_view.session)
    QTest.keyClicks(tab.concept.field, "a green hexagon")
    QTest.keyClick(tab.concept.field, Qt.Key.Key_Return)
    wait_until_idle(qtbot, window.collection_view.session)
    assert get_tile_names(tab.results.grid)[0] == "more/hexagon.png"
