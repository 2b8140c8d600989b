"""The centre pane: the query, and the marks to judge against it."""

from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox, QTabBar, QWidget

from tmviewer.evaluation.lists import NamedMark
from tmviewer.evaluation.results import QueryResult
from tmviewer.gui.actions import ActionSpec, ActionTable
from tmviewer.gui.ground_truth import views
from tmviewer.gui.ground_truth.controller import MENU_NAME, GroundTruthController
from tmviewer.gui.ground_truth.judging import GridJudgingAdapter, get_tile_mark
from tmviewer.gui.ground_truth.query_actions import build_query_actions
from tmviewer.gui.ground_truth.query_header import QueryHeader
from tmviewer.gui.ground_truth.views import CandidateView, TileSource
from tmviewer.gui.particulars.captions import CaptionLoader
from tmviewer.gui.preferences import load_preference, save_preference
from tmviewer.gui.session import Mark, Session
from tmviewer.gui.thumbnails.grid import ThumbnailGrid
from tmviewer.gui.thumbnails.tile import Tile
from tmviewer.gui.widgets.labels import ElidedLabel, Label
from tmviewer.gui.widgets.layouts import create_column, create_row
from tmviewer.search.request import SearchRequest
from tmviewer.search.settings import SearchSettings

DEFAULT_POOL_DEPTH = 20
MAX_POOL_DEPTH = 500
# The views whose tiles come from the list, not from a search.
_LISTED_VIEWS = (CandidateView.JUDGED, CandidateView.CONFLICTS)


class CandidatesPane(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._controller = session.get_shared(GroundTruthController)
        self.worker = session.create_worker(self, "Finding candidates")
        self._candidates: list[NamedMark] | None = None
        """The marks of the pool or of More like these, before the judged ones are hidden."""
        self._pending_hashes: set[str] = set()
        self._results: dict[str, QueryResult] = {}
        self._pool_cache: dict[tuple[str, SearchSettings, int], list[NamedMark]] = {}
        self._catalogue = session.catalogue
        self._stale = True

        self.grid = ThumbnailGrid(session, "Candidates")
        self.judging = GridJudgingAdapter(session, self.grid)
        CaptionLoader(session, self.grid)
        self.commands = ActionTable(self, self._build_actions())
        self.grid.addActions([self.commands[name] for name in ("add-chosen", "join-class")])
        self.header = QueryHeader(session, self.commands.create_button("add-query"))
        self.view_tabs = QTabBar(drawBase=False, expanding=False)
        self.view_tabs.setAccessibleName("Marks to show")
        for view in CandidateView:
            self.view_tabs.addTab(view.value[0])
        self.hint = ElidedLabel(muted=True)
        self.assessments_label = Label(wrap=True)
        self.assessments_label.hide()
        self.depth_field = QSpinBox(
            minimum=1, maximum=MAX_POOL_DEPTH, prefix="Depth ", singleStep=10
        )
        self.depth_field.setValue(load_preference("pool depth", DEFAULT_POOL_DEPTH))
        self.depth_field.setKeyboardTracking(False)
        self.depth_field.setAccessibleName("Depth of the pool")
        self.depth_field.setToolTip("How many marks each measure adds to the pool")
        self.hide_judged = QCheckBox("Hide judged")
        self.hide_judged.setChecked(load_preference("hide judged", False))
        self.name_field = QLineEdit(placeholderText="Find by name", clearButtonEnabled=True)
        self.name_field.setAccessibleName("Find by name")
        self._rerank_button = self.commands.create_button("more-like")
        marks_toolbar = self.commands.create_toolbar("add-chosen", "join-class")
        options = create_row(
            self.depth_field,
            self._rerank_button,
            self.hide_judged,
            self.name_field,
            None,
            marks_toolbar,
        )
        self.setLayout(
            create_column(
                self.header,
                self.view_tabs,
                options,
                self.grid,
                self.assessments_label,
                self.hint,
                stretch=self.grid,
            )
        )

        self.view_tabs.currentChanged.connect(self._populate_grid)
        self.depth_field.valueChanged.connect(partial(save_preference, "pool depth"))
        self.depth_field.valueChanged.connect(self._populate_grid)
        self.hide_judged.toggled.connect(partial(save_preference, "hide judged"))
        self.hide_judged.toggled.connect(self._show_candidates)
        self.name_field.textChanged.connect(self._populate_grid)
        self.grid.selection_changed.connect(self._on_selection_changed)
        self.grid.judged.connect(self._hide_pending_tiles)
        session.mark_changed.connect(self._on_mark_changed)
        session.settings_changed.connect(self._populate_grid)
        session.decomposition_changed.connect(self._invalidate_pools)
        session.indexed.connect(self._on_indexed)
        session.judgements_changed.connect(self._on_judgements_changed)
        self._controller.mode_changed.connect(self._on_mode_changed)
        self._on_mode_changed()

    @property
    def view(self) -> CandidateView:
        return list(CandidateView)[self.view_tabs.currentIndex()]

    def set_view(self, view: CandidateView) -> None:
        if view is self.view:
            self._populate_grid()
        else:
            self.view_tabs.setCurrentIndex(list(CandidateView).index(view))

    def set_results(self, results: list[QueryResult]) -> None:
        """Set the evaluation results whose ranks the Missed view shows."""
        self._results = {result.query.sha256: result for result in results}
        if self.view is CandidateView.MISSED:
            self._populate_grid()

    def select_first_unjudged(self) -> None:
        grid = self.grid
        indices = (index for index in range(grid.count) if grid.get_tile(index).grade is None)
        grid.set_current_index(next(indices, -1))
        grid.setFocus()

    def showEvent(self, _: QShowEvent) -> None:
        if self._stale:
            self._populate_grid()

    def _build_actions(self) -> dict[str, ActionSpec]:
        return {
            "more-like": ActionSpec(
                "Rank again by the judgements",
                lambda: self.set_view(CandidateView.FEEDBACK),
                "creation",
                "Ctrl+M",
                MENU_NAME,
                enabled=lambda: self.judging.judgements and not self._controller.is_blind,
            ),
            **build_query_actions(self._session, self.grid),
        }

    def _on_mode_changed(self) -> None:
        is_blind = self._controller.is_blind
        if is_blind and not self.view.is_blind:
            self.set_view(CandidateView.POOL)
        for index, view in enumerate(CandidateView):
            self.view_tabs.setTabEnabled(index, view.is_blind or not is_blind)
            self.view_tabs.setTabVisible(index, view.is_blind or not is_blind)
        self.depth_field.setEnabled(not is_blind)  # A small depth would reveal the top ranks.
        self.grid.setAccessibleDescription("")
        self.commands.update_enabled()

    def _on_mark_changed(self) -> None:
        if self.view is CandidateView.ALL and self.isVisible():  # Preserve the scroll position.
            self._sync_query()
        else:
            self._populate_grid()

    def _on_indexed(self) -> None:
        if self._catalogue is not self._session.catalogue:
            self._invalidate_pools()

    def _invalidate_pools(self) -> None:
        self._catalogue = self._session.catalogue
        self._pool_cache.clear()
        self._populate_grid()

    def _sync_query(self) -> None:
        self.judging.set_query(
            self._session.mark, adjudicating=self.view is CandidateView.CONFLICTS
        )
        self.header.set_query(self._session.mark)
        self.commands.update_enabled()

    def _populate_grid(self) -> None:
        self._stale = not self.isVisible()
        self.worker.cancel_tasks()
        if self._stale:
            return
        self._sync_query()
        session, view, query = self._session, self.view, self.judging.query
        self.hint.setText(view.value[1])
        self.depth_field.setVisible(view is CandidateView.POOL)
        self._rerank_button.setVisible(view is CandidateView.FEEDBACK)
        self.hide_judged.setVisible(view in (CandidateView.POOL, CandidateView.FEEDBACK))
        self.name_field.setVisible(view is CandidateView.ALL)
        self._candidates = None
        self._show_tiles(TileSource.from_sequence([]), "Searching…")
        if view is CandidateView.ALL:
            find_tiles = partial(
                views.find_tiles_by_name, session.catalogue, self.name_field.text()
            )
            self.worker.submit_task(
                lambda _: find_tiles(), partial(self._show_tiles, empty="No mark has that name.")
            )
        elif query is None:
            self.grid.set_empty_text("Select a query to see its candidates.")
        elif view is CandidateView.POOL:
            self._load_pool(query, session.settings, self.depth_field.value())
        elif view in _LISTED_VIEWS:
            self._show_judged(query)
        elif view is CandidateView.MISSED:
            result = self._results.get(query.sha256)
            tiles = views.build_ranked_tiles(result) if result else []
            self._show_tiles(
                TileSource.from_sequence(tiles), "Evaluate the list to see what this query misses."
            )
        elif judged_count := len(self.judging.judgements):
            request = SearchRequest(session.settings, examples=self.judging.examples)
            self.worker.submit_task(
                lambda job: views.select_feedback_candidates(
                    session.collection, query, request, judged_count, job
                ),
                self._set_candidates,
                self._show_error,
            )
        else:
            self.grid.set_empty_text("Judge a few marks first.")

    def _load_pool(self, query: Mark, settings: SearchSettings, depth: int) -> None:
        def on_pool_loaded(marks: list[NamedMark]) -> None:
            self._pool_cache[query.sha256, settings, depth] = marks
            self._controller.set_pool(query.sha256, marks)
            self._set_candidates(marks)

        if cached_pool := self._pool_cache.get((query.sha256, settings, depth)):
            on_pool_loaded(cached_pool)
        else:
            pool_task = partial(
                views.build_mark_pool, self._session.collection, query, settings, depth
            )
            self.worker.submit_task(pool_task, on_pool_loaded, self._show_error)

    def _set_candidates(self, marks: list[NamedMark]) -> None:
        self._candidates = marks
        self._show_candidates()

    def _show_error(self, error: Exception) -> None:
        self.grid.set_empty_text(self._session.describe_error(error))

    def _on_judgements_changed(self) -> None:
        self._pending_hashes.clear()
        if self.view in _LISTED_VIEWS and self.judging.query:
            self._show_judged(self.judging.query)
        elif self.hide_judged.isChecked():
            self._show_candidates()
        self.commands.update_enabled()

    def _hide_pending_tiles(self, tiles: list[Tile]) -> None:
        """Hide `tiles` now, so that a key press before the save applies to the next tile."""
        if self.hide_judged.isChecked():
            self._pending_hashes.update(mark.sha256 for mark in map(get_tile_mark, tiles) if mark)
            self._show_candidates()

    def _show_candidates(self) -> None:
        if self._candidates is not None:
            hidden_hashes = (
                self._pending_hashes.union(self.judging.judgements)
                if self.hide_judged.isChecked()
                else ()
            )
            tiles = [
                views.create_tile(mark)
                for mark in self._candidates
                if mark.sha256 not in hidden_hashes
            ]
            self._show_tiles(
                TileSource.from_sequence(tiles),
                "All are judged." if self._candidates else "No candidates.",
            )

    def _show_judged(self, query: Mark) -> None:
        catalogue, ground_truth = self._session.catalogue, self._controller.current_list
        if self.view is CandidateView.JUDGED:
            tiles = views.build_judged_tiles(catalogue, self.judging.judgements)
            empty_text = "Nothing is judged for this query yet."
        else:
            tiles = []
            if ground_truth:
                tiles = views.build_conflict_tiles(catalogue, ground_truth, query.sha256)
            empty_text = "No assessors differ on this query."
        self._show_tiles(TileSource.from_sequence(tiles), empty_text)

    def _show_tiles(self, tiles: TileSource, empty: str) -> None:
        """Show `tiles`. If the count changed, select only the tile at the first selected index."""
        selected, count_changed = self.grid.get_selected_indices(), tiles.length != self.grid.count
        self.grid.set_empty_text(empty)
        self.grid.set_tiles(*tiles, keep_position=tiles.length > 0)
        if selected and count_changed:
            self.grid.set_current_index(min(selected[0], tiles.length - 1), scroll_to=False)

    def _on_selection_changed(self) -> None:
        tile = self.grid.get_tile(self.grid.current_index) if self.grid.current_index >= 0 else None
        self.header.candidate_view.show_mark(
            Mark(tile.sha256, tile.name) if tile and tile.sha256 else None
        )
        is_conflict_view = self.view is CandidateView.CONFLICTS
        lines = self.judging.describe_judgements(tile) if tile and is_conflict_view else []
        self.assessments_label.setText("\n".join(lines))
        self.assessments_label.setVisible(bool(lines))
        self.commands.update_enabled()
