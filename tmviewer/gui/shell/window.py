"""The main window: menus, status bar, and the welcome page or an open collection."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QUndoGroup
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from tmviewer.gui.actions import ActionSpec, ActionTable
from tmviewer.gui.dialogs import choose_directory, confirm_action
from tmviewer.gui.preferences import open_preferences
from tmviewer.gui.search.image_source import create_mime_source, get_local_paths
from tmviewer.gui.search.tab import SearchTab
from tmviewer.gui.session import Session
from tmviewer.gui.shell.application_actions import build_help_actions, build_theme_actions
from tmviewer.gui.shell.collection_view import CollectionView
from tmviewer.gui.shell.error_reporting import show_error
from tmviewer.gui.shell.menus import Menus
from tmviewer.gui.shell.opener import CollectionOpener
from tmviewer.gui.shell.recent import (
    CollectionLocation,
    load_recent_locations,
    save_recent_locations,
)
from tmviewer.gui.shell.shortcuts import ShortcutsDialog
from tmviewer.gui.shell.status import JobStatus
from tmviewer.gui.shell.tabs import TABS
from tmviewer.gui.shell.welcome import WelcomePage
from tmviewer.gui.widgets.labels import escape_mnemonics
from tmviewer.gui.worker import Worker
from tmviewer.storage.record_log import CorruptIndexError
from tmviewer.workspace.work_file import CorruptWorkFileError

DEFAULT_SIZE = QSize(1500, 900)
MESSAGE_TIMEOUT_MS = 10_000
# Maximum wait for a cancelled job when closing. Saves always run to completion.
CLOSE_TIMEOUT_SECONDS = 1.0
_RECENT_MENU = "File/Open &recent"


class MainWindow(QMainWindow):
    collection_view_destroyed = Signal()
    """Emitted when the widgets of a closed collection have been deleted."""

    def __init__(self, *, refresh: bool = True) -> None:
        super().__init__()
        self._refresh = refresh
        self.collection_view: CollectionView | None = None
        self.opener = CollectionOpener(self)
        self.opener.opened.connect(self.show_session)
        self.welcome = WelcomePage()
        self.welcome.directory_requested.connect(self._choose_directory)
        self.welcome.sample_requested.connect(self.opener.open_sample)
        self.welcome.recent_chosen.connect(
            lambda index: self._open_recent(load_recent_locations()[index])
        )
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self.setCentralWidget(self._pages)
        self._undo_group = QUndoGroup(self)
        self.commands = ActionTable(self, self._build_open_actions() | self._build_undo_actions())
        self._trailing_commands = ActionTable(
            self, self._build_close_actions() | build_theme_actions() | self._build_help_actions()
        )
        self._update_undo_actions()
        self.menus = Menus(self.menuBar())
        self.menus.get_menu(_RECENT_MENU).aboutToShow.connect(self._populate_recent_menu)
        self._job_widgets: list[JobStatus] = []
        self.statusBar().addPermanentWidget(JobStatus(self.opener.worker))
        self.setAcceptDrops(True)
        self._set_collection_view(None)
        geometry = open_preferences().value("geometry")
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            available_size = self.screen().availableSize()
            self.resize((available_size * 0.9).boundedTo(DEFAULT_SIZE))
            if self.size() != DEFAULT_SIZE:
                self.setWindowState(Qt.WindowState.WindowMaximized)

    def show_session(self, session: Session) -> None:
        """Replace the open collection with that of `session`, unless the user declines."""
        if not self.close_collection():
            session.close()
            return
        session.status_message_posted.connect(
            lambda text: self.statusBar().showMessage(text, MESSAGE_TIMEOUT_MS)
        )
        session.failed.connect(self._on_session_error)
        session.undo_stack_changed.connect(self._undo_group.setActiveStack)
        session.worker_added.connect(self._on_worker_added)
        view = CollectionView(session, refresh=self._refresh)
        view.destroyed.connect(self.collection_view_destroyed)
        view.directory_relocated.connect(
            partial(
                self._on_directory_relocated, CollectionLocation.from_collection(session.collection)
            )
        )
        view.tabs.tab_shown.connect(self._on_tab_shown)
        self._pages.addWidget(view)
        self._set_collection_view(view)
        view.tabs.show_tab("search")

    def close_collection(self) -> bool:
        """Return to the welcome page. Return False if the user cancels because of unsaved work."""
        if may_close := self._confirm_close():
            self._close_collection_view()
        return may_close

    def closeEvent(self, event: QCloseEvent) -> None:
        open_preferences().setValue("geometry", self.saveGeometry())
        event.setAccepted(self._confirm_close())
        if event.isAccepted():
            self.hide()
            self.opener.worker.close()
            self._close_collection_view()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if get_local_paths(event.mimeData()) or (
            self.collection_view and event.mimeData().hasImage()
        ):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        event.acceptProposedAction()
        paths = get_local_paths(event.mimeData())
        if paths and paths[0].is_dir():
            self.opener.open_directory(paths[0])
        elif self.collection_view is None:
            self.statusBar().showMessage(
                "Open a folder first, then drop the image.", MESSAGE_TIMEOUT_MS
            )
        elif source := create_mime_source(event.mimeData(), "Dropped image"):
            self.collection_view.tabs.show_tab("search")
            search = self.collection_view.tabs.get_tab("search")
            assert isinstance(search, SearchTab)
            search.query.open_source(source)

    def _build_open_actions(self) -> dict[str, ActionSpec]:
        return {
            "open": ActionSpec(
                "&Open a folder…", self._choose_directory, "folder-open-outline", "Ctrl+O", "File"
            ),
            "forget": ActionSpec("&Clear this list", self._clear_recent, menu=_RECENT_MENU),
            "sample": ActionSpec(
                "Try the &sample", self.opener.open_sample, "image-multiple-outline", menu="File"
            ),
        }

    def _build_undo_actions(self) -> dict[str, ActionSpec]:
        undo = self._undo_group
        for signal in (
            undo.canUndoChanged,
            undo.canRedoChanged,
            undo.undoTextChanged,
            undo.redoTextChanged,
        ):
            signal.connect(self._update_undo_actions)
        return {
            "undo": ActionSpec("&Undo", undo.undo, "undo", "Ctrl+Z", "Edit", enabled=undo.canUndo),
            "redo": ActionSpec(
                "&Redo", undo.redo, "redo", "Ctrl+Shift+Z; Ctrl+Y", "Edit", enabled=undo.canRedo
            ),
        }

    def _build_close_actions(self) -> dict[str, ActionSpec]:
        return {
            "backups": ActionSpec(
                "&Backups…", self._show_backups, menu="File", enabled=lambda: self.collection_view
            ),
            "close": ActionSpec(
                "&Close the folder",
                self.close_collection,
                shortcut="Ctrl+W",
                menu="File",
                enabled=lambda: self.collection_view,
            ),
            "quit": ActionSpec("&Quit", self.close, shortcut="Ctrl+Q", menu="File"),
        }

    def _build_help_actions(self) -> dict[str, ActionSpec]:
        return build_help_actions(self, self._get_manual_page, self._show_shortcuts)

    def _confirm_close(self) -> bool:
        checks = self.collection_view.session.unsaved_checks if self.collection_view else []
        unsaved = "\n".join(filter(None, (check() for check in checks)))
        return not unsaved or confirm_action(self, "Unsaved work", unsaved, "Close anyway")

    def _close_collection_view(self) -> None:
        if (view := self.collection_view) is not None:
            self._set_collection_view(None)
            self.statusBar().clearMessage()
            view.session.close(CLOSE_TIMEOUT_SECONDS)
            for widget in (view, *self._job_widgets):
                widget.hide()
                widget.deleteLater()
            self._job_widgets = []

    def _set_collection_view(self, view: CollectionView | None) -> None:
        self.collection_view = view
        self._pages.setCurrentWidget(view or self.welcome)
        self.welcome.set_recent([each.directory for each in load_recent_locations()])
        directory = view.session.collection.directory if view else None
        self.setWindowTitle(
            f"{directory.name or directory} – tmviewer" if directory else "tmviewer"
        )
        self._trailing_commands.update_enabled()
        self._on_tab_shown(None)

    def _on_tab_shown(self, tab: QWidget | None) -> None:
        self._undo_group.setActiveStack(getattr(tab, "undo_stack", None))  # type: ignore[arg-type]
        shared = [self.collection_view.commands] if self.collection_view else []
        self.menus.populate_menus(
            [self.commands, *shared, *_find_action_tables(tab), self._trailing_commands]
        )

    def _on_session_error(self, error: Exception) -> None:
        view = self.collection_view
        if view and isinstance(error, CorruptIndexError):
            view.indexer.start_indexing()
        if view and isinstance(error, CorruptWorkFileError):
            location = CollectionLocation.from_collection(view.session.collection)
            view.notice.set_message(
                str(error), "Restore…", partial(self._restore_backup, location, error)
            )
        else:
            show_error(self, error)

    def _restore_backup(self, location: CollectionLocation, error: CorruptWorkFileError) -> None:
        if self.close_collection():
            self.opener.offer_backup(location, error)

    def _show_backups(self) -> None:
        if self.collection_view:
            self.opener.show_backups(self.collection_view.session.collection, self.close_collection)

    def _update_undo_actions(self) -> None:
        self.commands["undo"].setText(
            f"&Undo {escape_mnemonics(self._undo_group.undoText())}".strip()
        )
        self.commands["redo"].setText(
            f"&Redo {escape_mnemonics(self._undo_group.redoText())}".strip()
        )
        self.commands.update_enabled()

    def _on_worker_added(self, worker: Worker) -> None:
        if worker.title:
            self._job_widgets.append(JobStatus(worker))
            self.statusBar().addPermanentWidget(self._job_widgets[-1])

    def _choose_directory(self) -> None:
        if directory := choose_directory(self, "Open a folder"):
            self.opener.open_directory(directory)

    def _open_recent(self, location: CollectionLocation) -> None:
        self.opener.open_directory(location.directory, location.workspace)

    def _populate_recent_menu(self) -> None:
        menu, clear = self.menus.get_menu(_RECENT_MENU), self.commands["forget"]
        menu.clear()
        for location in load_recent_locations():
            menu.addAction(
                escape_mnemonics(str(location.directory)), partial(self._open_recent, location)
            )
        menu.addSeparator()
        menu.addAction(clear)
        clear.setEnabled(bool(load_recent_locations()))

    def _clear_recent(self) -> None:
        save_recent_locations([])
        self.welcome.set_recent([])

    def _on_directory_relocated(self, old_location: CollectionLocation, directory: Path) -> None:
        if self.close_collection():
            self.opener.open_moved(old_location, directory)

    def _get_manual_page(self) -> str:
        return (
            list(TABS.values())[self.collection_view.tabs.currentIndex()].manual_page
            if self.collection_view
            else "index"
        )

    def _show_shortcuts(self) -> None:
        sections = {"Everywhere": [self.commands, self._trailing_commands]}
        if self.collection_view:
            sections["Everywhere"].insert(1, self.collection_view.commands)
            for name, tab in TABS.items():
                sections[f"{tab.title} tab"] = _find_action_tables(
                    self.collection_view.tabs.get_tab(name)
                )
        ShortcutsDialog(self, sections).open()


def _find_action_tables(tab: QWidget | None) -> list[ActionTable]:
    """Return the action tables in `tab`, excluding those of its dialogs, in creation order."""
    if tab is None:
        return []
    tables = (each for each in tab.findChildren(ActionTable) if each.owner.window() is tab.window())
    return sorted(tables, key=lambda table: table.creation_index)
