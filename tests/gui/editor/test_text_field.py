from PySide6.QtTest import QTest

from tests.gui.interactions import press_keys


def test_typed_text_is_stored_and_undone(ocr_collection, driver):
    driver.open_mark("words.png")
    field = driver.tab.figures.text
    assert not field.isEnabled()
    driver.press_keys("Ctrl+A")
    assert field.text() == "Northern Mills"
    press_keys(field, "Ctrl+A")
    QTest.keyClicks(field, "Northern Hills\r")
    (figure,) = driver.stored_versions.applied.decomposition.figures
    assert figure.text == "Northern Hills"
    assert driver.tab.figures.list.item(0).text() == "Words “Northern Hills”"
    driver.press_keys("Ctrl+Z")
    assert not driver.stored_versions.applied
    assert field.text() == "Northern Mills"
