from PySide6.QtTest import QTest

from tests.gui.interactions import LEFT_BUTTON, press_keys, wait_until, wait_until_idle
from tmviewer.gui.dialogs import Button
from tmviewer.gui.shell.backups_dialog import BackupsDialog
from tmviewer.index.collection import Collection
from tmviewer.workspace.backups import RETAINED_BACKUP_COUNT, list_backups


def test_file_menu_lists_backups_and_restores_the_oldest(
    qtbot, window_factory, collection_directory
):
    for number in range(RETAINED_BACKUP_COUNT):
        with (
            Collection.open(collection_directory) as collection,
            collection.work.begin_write() as db,
        ):
            db.execute("INSERT INTO particulars (key) VALUES (?)", (number,))
            collection.work.set_setting("edit", number)
    list_backups(collection.workspace.work_path)[1].write_bytes(b"junk")
    window = window_factory(collection_directory)
    session = window.collection_view.session
    wait_until_idle(qtbot, session)
    session.collection.work.set_setting("edit", "latest")  # Closing will rotate the backups.

    press_keys(window, "Alt+F")
    QTest.keyClick(window.menus.get_menu("File"), "b")
    wait_until(qtbot, lambda: window.findChild(BackupsDialog))
    dialog = window.findChild(BackupsDialog)
    newest, damaged, oldest = map(dialog.table.topLevelItem, range(RETAINED_BACKUP_COUNT))
    assert (newest.text(6), damaged.text(1), oldest.text(6)) == ("3", "damaged", "1")
    for item in damaged, oldest:
        position = dialog.table.visualItemRect(item).center()
        QTest.mouseClick(dialog.table.viewport(), LEFT_BUTTON, pos=position)
        assert dialog.buttons.button(Button.Ok).isEnabled() == (item is oldest)
    QTest.mouseClick(dialog.buttons.button(Button.Ok), LEFT_BUTTON)

    wait_until(
        qtbot, lambda: window.collection_view and window.collection_view.session is not session
    )
    assert window.collection_view.session.collection.work.get_setting("edit") == 0
    assert len(list(collection.workspace.path.glob("replaced-*.sqlite"))) == 1
