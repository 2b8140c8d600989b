from PIL import Image
from PySide6.QtTest import QTest

from tests.gui.interactions import (
    LEFT_BUTTON,
    click_tile,
    click_verdict,
    find_message_box,
    press_keys,
    wait_until_idle,
)
from tests.support import marks
from tmviewer.gui.widgets.notice import Notice
from tmviewer.index.tracking.records import list_detached_work


def test_judgement_follows_resaved_query_and_detached_work_is_shown(
    qtbot, window, collection_directory
):
    session, tab = window.collection_view.session, window.collection_view.tabs.get_tab("search")
    click_tile(tab.collection.grid, "trio.png")
    wait_until_idle(qtbot, session)
    press_keys(window, "Ctrl+G")
    click_verdict(tab.results.grid, "dots.png", 1)
    wait_until_idle(qtbot, session)
    with Image.open(collection_directory / "trio.png") as image:
        image.save(collection_directory / "more/renamed.bmp")
    (collection_directory / "trio.png").unlink()
    press_keys(window, "F5")
    wait_until_idle(qtbot, session)
    assert session.mark.name == "more/renamed.bmp"
    click_tile(tab.results.grid, "dots.png")
    assert tab.results.grid.get_selected_tiles()[0].grade == 1

    (collection_directory / "dots.png").write_bytes(
        marks.render_png(marks.make_circle(200, 200, 90))
    )
    press_keys(window, "F5")
    wait_until_idle(qtbot, session)
    (notice,) = (each for each in window.findChildren(Notice) if "detached" in each.label.text())
    assert notice.isVisible()
    assert notice.label.text() == "dots.png has changed; detached from it: judgement."
    QTest.mouseClick(notice.button, LEFT_BUTTON)
    assert "dots.png" in find_message_box(window).detailedText()
    find_message_box(window).close()
    wait_until_idle(qtbot, session)
    assert not list_detached_work(session.collection.work)
