from PySide6.QtTest import QTest

from tests.gui.interactions import LEFT_BUTTON, click_tile, wait_until, wait_until_idle
from tmviewer.gui.models import ocr_bar
from tmviewer.rendering.overlay_painter import OverlayPainter


def get_search_tab(qtbot, window):
    wait_until_idle(qtbot, window.collection_view.session)
    return window.collection_view.tabs.get_tab("search")


def list_captions(canvas, monkeypatch):
    captions = []
    monkeypatch.setattr(
        OverlayPainter, "draw_caption", lambda _, __, text, *___, **____: captions.append(text)
    )
    canvas.grab()
    return captions


def test_one_click_downloads_reads_and_shows_the_text(qtbot, model_hub, window, monkeypatch):
    tab = get_search_tab(qtbot, window)
    assert tab.ocr.offer.isVisible()
    assert tab.ocr.offer.button.text() == "Download 31 MB"
    assert not model_hub.downloaded_paths
    QTest.mouseClick(tab.ocr.offer.button, LEFT_BUTTON)
    wait_until(qtbot, lambda: not tab.ocr.offer.isVisible())
    wait_until_idle(qtbot, window.collection_view.session)
    assert not tab.ocr.isVisible()
    click_tile(tab.collection.grid, "words.png")
    wait_until_idle(qtbot, window.collection_view.session)
    assert "“Northern Mills”" in list_captions(tab.query.canvas, monkeypatch)


def test_chosen_directory_is_used(qtbot, window, ocr_model_directory, monkeypatch):
    monkeypatch.setattr(ocr_bar, "choose_model_directory", lambda *_: ocr_model_directory)
    bar, session = get_search_tab(qtbot, window).ocr, window.collection_view.session
    messages = []
    bar._controller.status_changed.connect(lambda _: messages.append(bar.notice.label.text()))
    QTest.mouseClick(bar.directory_button, LEFT_BUTTON)
    wait_until(qtbot, lambda: not bar.offer.isVisible())
    wait_until_idle(qtbot, session)
    assert any("of 12 images have been read" in message for message in messages)
    model_pass = session.collection.model_passes["ocr"]
    assert model_pass.get_unavailable_reason(session.catalogue) is None


def test_declined_offer_does_not_return(qtbot, window_factory, collection_directory):
    window = window_factory(collection_directory)
    QTest.mouseClick(get_search_tab(qtbot, window).ocr.decline_button, LEFT_BUTTON)
    assert not get_search_tab(qtbot, window).ocr.isVisible()
    window.close()
    assert not get_search_tab(qtbot, window_factory(collection_directory)).ocr.isVisible()
