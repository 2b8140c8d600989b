from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from tests.gui.interactions import LEFT_BUTTON, press_keys, wait_until_idle
from tests.support.register_xml import ST66, USPTO_DAILY, write_archive
from tmviewer.gui import dialogs
from tmviewer.gui.particulars.import_dialog import ImportDialog
from tmviewer.gui.particulars.import_grid import FIRST_DATA_ROW


def open_dialog(qtbot, window, monkeypatch, *paths):
    monkeypatch.setattr(dialogs, "choose_input_files", lambda *_: list(paths))
    press_keys(window, "Ctrl+I")
    wait_until_idle(qtbot, window.collection_view.session)
    return window.findChild(ImportDialog)


def test_archive_is_previewed_imported_and_indexed(qtbot, window, tmp_path, monkeypatch):
    session = window.collection_view.session
    image = (session.collection.directory / "bars.png").read_bytes()
    archive = write_archive(tmp_path / "a.zip", {"a.xml": USPTO_DAILY, "87000001.png": image})
    (path := tmp_path / "b.xml").write_text(ST66, "utf-8")
    dialog = open_dialog(qtbot, window, monkeypatch, archive, path)
    assert dialog.summary_label.text() == (
        "2 records and 1 image. Read as USPTO daily XML, WIPO ST.66."
    )
    assert [dialog.grid.item(row, 1).text() for row in range(2)] == ["VELMOR", "ZORVAN"]
    assert not session.collection.workspace.imported_directory.exists()
    QTest.mouseClick(dialog.buttons.button(dialogs.Button.Ok), LEFT_BUTTON)
    wait_until_idle(qtbot, session)
    message = window.findChild(QMessageBox)
    assert "b.xml, line 4: no image matches" in message.detailedText()
    QTest.keyClick(message, Qt.Key.Key_Escape)
    catalogue = session.catalogue
    assert catalogue.names[0].startswith(".imported/87000001_")
    assert catalogue.register.load_particulars(0)[0].name == "VELMOR"


def test_unknown_xml_cannot_be_imported(qtbot, window, tmp_path, monkeypatch):
    (path := tmp_path / "feed.xml").write_text("<rss/>")
    dialog = open_dialog(qtbot, window, monkeypatch, path)
    assert "feed.xml: the <rss> document" in dialog.notice.label.text()
    assert not dialog.buttons.button(dialogs.Button.Ok).isEnabled()


def test_detected_encoding_is_shown_and_can_be_overridden(qtbot, window, tmp_path, monkeypatch):
    (path := tmp_path / "export.csv").write_text("Number,Name\n7,Café\n", "utf-8")
    dialog = open_dialog(qtbot, window, monkeypatch, path)
    assert dialog.encoding_combo.currentText() == "Detected: UTF-8"
    QTest.keyClick(dialog.encoding_combo, Qt.Key.Key_W)
    wait_until_idle(qtbot, window.collection_view.session)
    assert dialog.grid.item(FIRST_DATA_ROW, 1).text() == "CafÃ©"
