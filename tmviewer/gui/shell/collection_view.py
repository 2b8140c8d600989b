"""The widget that displays one open collection."""

from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget

from tmviewer.gui.actions import ActionSpec, ActionTable
from tmviewer.gui.dialogs import choose_directory, confirm_action, prompt_text
from tmviewer.gui.editor.import_export import build_transfer_actions
from tmviewer.gui.session import Session
from tmviewer.gui.shell.indexer import Indexer
from tmviewer.gui.shell.problems import ProblemsDialog
from tmviewer.gui.shell.tabs import TABS, Tabs
from tmviewer.gui.shell.warm_up import prepare_kernels, warm_up_search
from tmviewer.gui.widgets.labels import format_count
from tmviewer.gui.widgets.layouts import SPACING, create_column, create_pane, create_row
from tmviewer.gui.widgets.notice import Notice
from tmviewer.index.decoder import start_decoder
from tmviewer.index.relocation import contains_collection

# Lets the first thumbnails load before other background tasks start.
STARTUP_DELAY_MS = 150


class CollectionView(QWidget):
    directory_relocated = Signal(object)
    """Emitted with the new path of the collection's directory, as chosen by the user."""

    def __init__(self, session: Session, *, refresh: bool) -> None:
        super().__init__()
        self.session = session
        self.started = self._warm_up_started = False
        session.setParent(self)
        self._worker = session.create_worker(self)
        self.notice = Notice()
        self.indexer = Indexer(session, self.notice, self._locate_directory)
        self.tabs = Tabs(session)
        self.commands = ActionTable(
            self, self._build_actions() | build_transfer_actions(session, self)
        )
        self.problems_button = self.commands.create_button("problems")
        self.problems_button.setAutoRaise(True)
        corner_layout = create_row(self.problems_button)
        corner_layout.setContentsMargins(0, 0, SPACING, 2)
        self.tabs.setCornerWidget(create_pane(corner_layout), Qt.Corner.TopRightCorner)
        self.setLayout(create_column(self.notice, self.tabs, stretch=self.tabs))
        session.catalogue_changed.connect(self._update_problem_count)
        self._update_problem_count()
        QTimer.singleShot(STARTUP_DELAY_MS, self, partial(self._start_background_tasks, refresh))

    def _build_actions(self) -> dict[str, ActionSpec]:
        tabs = {
            name: ActionSpec(
                f"&{tab.title}",
                partial(self.tabs.show_tab, name),
                tab.icon,
                f"Ctrl+{number}",
                "View",
            )
            for number, (name, tab) in enumerate(TABS.items(), 1)
        }
        return tabs | {
            "refresh": ActionSpec(
                "Look for c&hanges",
                self.indexer.start_indexing,
                "folder-sync-outline",
                "F5",
                "File",
            ),
            "problems": ActionSpec(
                "&Problems…",
                self._show_problems,
                "alert-outline",
                menu="File",
                tip="The files that could not be read",
            ),
            "author": ActionSpec(
                "Your &name…",
                self._edit_author,
                "account-outline",
                menu="Edit",
                tip="It signs your corrections, judgements and cases",
            ),
        }

    def _start_background_tasks(self, refresh: bool) -> None:
        self.started = True
        self._worker.enqueue_task(lambda _: start_decoder())
        self.session.reload_catalogue()
        if refresh:
            self.indexer.start_indexing()
        self._preparer = self.session.create_worker(self, "Preparing the search")
        self.session.catalogue_changed.connect(self._warm_up)
        self._warm_up()
        if not self._warm_up_started:
            self._preparer.submit_task(prepare_kernels)

    def _warm_up(self) -> None:
        if not self._warm_up_started and len(self.session.catalogue):
            self._warm_up_started = True
            self._preparer.submit_task(
                partial(warm_up_search, self.session.collection),
                lambda _: self.tabs.prepare_tabs(),
            )

    def _locate_directory(self) -> None:
        collection = self.session.collection
        if (directory := choose_directory(self, "Locate the folder")) is None:
            return

        def on_checked(recognised: bool) -> None:
            warning = f"{directory} does not hold the images that were in {collection.directory}."
            if recognised or confirm_action(
                self, "Locate the folder", warning, "Use it all the same"
            ):
                self.directory_relocated.emit(directory)

        self._worker.submit_task(lambda _: contains_collection(collection, directory), on_checked)

    def _update_problem_count(self) -> None:
        count = self.session.catalogue.unreadable_count
        self.commands["problems"].setIconText(format_count(count, "problem"))
        self.problems_button.setVisible(bool(count))

    def _show_problems(self) -> None:
        self._worker.submit_task(
            lambda _: self.session.collection.list_problems(),
            lambda problems: ProblemsDialog(self, self.session, problems).open(),
        )

    def _edit_author(self) -> None:
        work = self.session.collection.work

        def prompt_author(author: str) -> None:
            prompt = "The name that signs your corrections, judgements and cases"
            if name := prompt_text(self, "Your name", prompt, author):
                self._worker.enqueue_task(
                    lambda _: work.set_setting("author", name),
                    lambda _: self.session.author_changed.emit(),
                )

        self._worker.submit_task(lambda _: work.get_attribution()[0], prompt_author)
