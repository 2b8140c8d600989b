import re

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from tests.gui.interactions import LEFT_BUTTON, NO_MODIFIER, activate_window, press_keys
from tmviewer.gui.help.pages import MANUAL_DIRECTORY, load_pages, to_anchor
from tmviewer.gui.help.viewer import ManualWindow


def strip_code(text):
    return re.sub(r"```.*?```|`[^`\n]*`", "code", text, flags=re.DOTALL)


@pytest.fixture
def manual(qtbot, window_factory):
    window = window_factory()
    press_keys(window, "F1")
    manual = window.findChild(ManualWindow)
    activate_window(qtbot, manual)
    return manual


def click_text(browser, text):
    assert browser.find(text)
    end = browser.cursorRect().center()
    browser.moveCursor(browser.textCursor().MoveOperation.NoMove)
    QTest.mouseClick(browser.viewport(), LEFT_BUTTON, NO_MODIFIER, end - QPoint(6, 0))


@pytest.mark.parametrize("name", load_pages())
def test_page_links_and_images_resolve(name):
    for link in re.findall(r"\]\((?!https:)([^)]+)\)", strip_code(load_pages()[name])):
        file, _, fragment = link.partition("#")
        target = (MANUAL_DIRECTORY / (file or f"{name}.md")).resolve()
        assert target.is_file() and MANUAL_DIRECTORY.resolve() in target.parents, link
        if fragment:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert fragment in map(to_anchor, headings), link


def test_index_lists_every_page():
    assert [name for name in load_pages() if f"({name}.md" not in load_pages()["index"]] == [
        "index"
    ]


def test_link_scrolls_to_heading_and_back_returns(manual):
    row = manual.contents.findItems("Search by concept", Qt.MatchFlag.MatchExactly)[0]
    QTest.mouseClick(
        manual.contents.viewport(),
        LEFT_BUTTON,
        NO_MODIFIER,
        manual.contents.visualItemRect(row).center(),
    )
    click_text(manual.browser, "see Installing")
    assert manual.contents.currentItem().text() == "Installing"
    assert manual.browser.cursorForPosition(QPoint(30, 8)).block().text() == "The desktop bundle"
    press_keys(manual.browser, "Alt+Left")
    assert manual.page == "concept"


def test_find_continues_across_pages(manual):
    press_keys(manual.browser, "Ctrl+F")
    QTest.keyClicks(manual.focusWidget(), "gil barbara")
    QTest.keyClick(manual.search_field, Qt.Key.Key_Return)
    assert manual.browser.textCursor().selectedText() == "Gil Barbara"
    assert manual.contents.isRowHidden(list(load_pages()).index("install"))
