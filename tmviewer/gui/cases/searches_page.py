"""The log of the current case's searches."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from tmviewer.examination.search_log import SearchRecord, delete_search, set_search_in_report
from tmviewer.gui import dialogs
from tmviewer.gui.actions import ActionSpec, ActionTable
from tmviewer.gui.cases.controller import CaseController
from tmviewer.gui.cases.review_bar import ReviewActions
from tmviewer.gui.dialogs import Dialog
from tmviewer.gui.particulars.captions import CaptionLoader
from tmviewer.gui.thumbnails.grid import ThumbnailGrid
from tmviewer.gui.thumbnails.tile import Tile
from tmviewer.gui.widgets.labels import Label, escape_tooltip, format_count
from tmviewer.gui.widgets.layouts import create_column, create_row


class SearchesPage(QWidget):
    def __init__(self, controller: CaseController, run_batch: Callable[[Path], None]) -> None:
        super().__init__()
        self._controller, self._run_batch = controller, run_batch
        self._search_log: list[SearchRecord] = []
        self._reported_ids: set[int | None] = set()
        self.list = QListWidget()
        self.list.setWordWrap(True)
        self.list.setSpacing(3)
        self.list.setAccessibleName("Searches of the case")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.commands = ActionTable(
            self,
            {
                "seen": ActionSpec(
                    "Hits as seen",
                    self._show_logged_hits,
                    "history",
                    enabled=self._get_selected_search,
                ),
                "again": ActionSpec(
                    "Run again", self._repeat_search, "refresh", enabled=self._get_selected_search
                ),
                "report": ActionSpec(
                    "In report",
                    self._toggle_reported,
                    "file-document-outline",
                    tip="Include the selected search in the report, or exclude it",
                    enabled=self._get_selected_search,
                ),
                "remove": ActionSpec(
                    "Remove",
                    self._remove_search,
                    "delete-outline",
                    enabled=self._get_selected_search,
                ),
            },
        )
        self.list.currentRowChanged.connect(self.commands.update_enabled)
        self.list.activated.connect(self._show_logged_hits)
        buttons = create_row(
            self.commands.create_button("seen"), None, self.commands.create_button("again")
        )
        self.report_button, self.remove_button = map(
            self.commands.create_button, ("report", "remove")
        )
        editing = create_row(self.report_button, None, self.remove_button)
        self.setLayout(create_column(self.list, buttons, editing, stretch=self.list))
        controller.changed.connect(self._refresh_log)
        self.commands.update_enabled()

    def _get_selected_search(self) -> SearchRecord | None:
        return self._search_log[self.list.currentRow()] if self.list.currentRow() >= 0 else None

    def _refresh_log(self) -> None:
        search_log, reported_ids = (
            self._controller.details.search_log,
            self._controller.details.reported_ids,
        )
        same_searches = [search.id for search in search_log] == [
            search.id for search in self._search_log
        ]
        if same_searches and (search_log, reported_ids) == (self._search_log, self._reported_ids):
            return
        selected_row = self.list.currentRow() if same_searches else len(search_log) - 1
        self.list.clear()
        self._search_log, self._reported_ids = search_log, reported_ids
        for number, search in enumerate(search_log, 1):
            lines = [
                f"{number}. {search.request.subject}",
                search.request.filters.summary,
                f"{search.local_time}, {format_count(search.size, 'filing')}",
                "" if search.id in reported_ids else "Not in the report",
            ]
            item = QListWidgetItem("\n".join(filter(None, lines)), self.list)
            item.setToolTip(escape_tooltip(_format_search_details(search)))
        self.list.setCurrentRow(selected_row)

    def _toggle_reported(self) -> None:
        if (search := self._get_selected_search()) and (search_id := search.id):
            in_report = search_id not in self._reported_ids
            self._controller.apply_edit(
                lambda: set_search_in_report(self._controller.work_file, search_id, in_report)
            )

    def _remove_search(self) -> None:
        if (search := self._get_selected_search()) and (search_id := search.id):
            question = f"Remove this search from the case's log? {search.request.subject}"
            if dialogs.confirm_action(self, "Remove search", question, "Remove"):
                self._controller.apply_edit(
                    lambda: delete_search(self._controller.work_file, search_id)
                )

    def _show_logged_hits(self) -> None:
        if search := self._get_selected_search():
            LoggedHitsDialog(self, self._controller, search).open()

    def _repeat_search(self) -> None:
        if search := self._get_selected_search():
            if search.request.batch_directory:
                self._run_batch(Path(search.request.batch_directory))
            else:
                self._controller.session.replay_search(search.request)


class LoggedHitsDialog(Dialog):
    """Shows the hits of a logged search as recorded, regardless of later changes."""

    def __init__(self, parent: QWidget, controller: CaseController, search: SearchRecord) -> None:
        def create_tile(index: int) -> Tile:
            hit = search.hits[index]
            return Tile(
                hit.sha256, hit.name, rank=index + 1, score=hit.score, is_word_only=not hit.sha256
            )

        self.grid = ThumbnailGrid(
            controller.session, "Hits as seen", "This search found nothing.", 130
        )
        CaptionLoader(controller.session, self.grid)
        self.grid.set_tiles(len(search.hits), create_tile)
        details_label = Label(_format_search_details(search), wrap=True)
        self.review_actions = ReviewActions(
            controller.session, self.grid, self.grid, lambda: search
        )
        buttons = map(self.review_actions.commands.create_button, ("cite", "dismiss"))
        heading = create_row(
            details_label, create_column(None, create_row(*buttons)), stretch=details_label
        )
        super().__init__(
            parent, "Hits as seen", create_column(heading, self.grid, stretch=self.grid)
        )
        self.grid.setFocus()
        self.resize(860, 620)


def _format_search_details(search: SearchRecord) -> str:
    return "\n".join(f"{title}: {text}" for title, text in search.get_labelled_values())
