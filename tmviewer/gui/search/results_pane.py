"""The ranked thumbnails, and how much of the collection they cover."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QSlider, QStackedWidget, QWidget

from tmviewer.gui.actions import ActionSpec, ActionTable
from tmviewer.gui.cases.review_bar import ReviewBar
from tmviewer.gui.preferences import load_preference, save_preference
from tmviewer.gui.search.controller import SearchController
from tmviewer.gui.search.measure_filter import MeasureFilter
from tmviewer.gui.search.options import SearchOptions
from tmviewer.gui.search.results_table import ResultsTable
from tmviewer.gui.session import Session
from tmviewer.gui.thumbnails.grid import TILE_SIDE_RANGE, ThumbnailGrid
from tmviewer.gui.thumbnails.ranked import RankedTiles
from tmviewer.gui.widgets.labels import ElidedLabel, Heading, format_count
from tmviewer.gui.widgets.layouts import create_column, create_row
from tmviewer.gui.widgets.notice import Notice
from tmviewer.index.catalogue import Catalogue

_NO_QUERY_TEXT = "Similar marks appear here, best first, once you choose a query or a filter."


class ResultsPane(QWidget):
    def __init__(self, session: Session, searcher: SearchController) -> None:
        super().__init__()
        self._session, self._searcher = session, searcher
        self._all_tiles: RankedTiles | None = None
        self._folded_tiles: RankedTiles | None = None
        self._tiles: RankedTiles | None = None
        """The displayed tiles: those that pass `measure_filter` and are not hidden as decided."""
        self._is_judging = False
        self._hit_is_from_grid = True
        self._last_retry_catalogue: Catalogue | None = None
        self.grid = ThumbnailGrid(
            session,
            "Results",
            _NO_QUERY_TEXT,
            load_preference("thumbnail side", 112),
        )
        self.grid.current_changed.connect(self._select_hit)
        self.grid.activated.connect(self._search_for_hit)
        self.table = ResultsTable(session, self.grid)
        self.table.sorted.connect(self._update_tiles)
        self._views = QStackedWidget()
        self._views.addWidget(self.grid)
        self._views.addWidget(self.table)
        self.review_bar = ReviewBar(session, self.grid)
        self.review_bar.hidden_filings_changed.connect(self._on_hidden_filings_changed)
        self.summary = ElidedLabel(muted=True)
        self.measure_filter = MeasureFilter()
        self.measure_filter.activated.connect(self._apply_measure_filter)
        self.options = SearchOptions(session)
        self.words_notice, self.coverage_notice = Notice(), Notice()
        self.commands = ActionTable(self, self._build_actions())
        self.grid.addActions([self.commands["search_for_hit"], self.commands["correct_hit"]])
        self.size_slider = self._create_size_slider()
        self.heading = create_row(
            Heading("Results"),
            self.summary,
            self.measure_filter,
            self.size_slider,
            self.commands.create_toolbar("table"),
            stretch=self.summary,
        )
        self.top_layout, self.bottom_layout = create_column(), create_column()
        """Layouts for the bars that the tab adds."""
        self.setLayout(
            create_column(
                self.heading,
                self.options,
                self.top_layout,
                self.words_notice,
                self.coverage_notice,
                self._views,
                self.review_bar,
                self.bottom_layout,
                stretch=self._views,
            )
        )
        searcher.started.connect(self._on_search_started)
        searcher.ranked.connect(self._show_results)
        searcher.search_failed.connect(self._clear_results)
        searcher.cleared.connect(partial(self._clear_results, _NO_QUERY_TEXT))
        searcher.worker.stopped.connect(
            partial(self._clear_results, "Stopped. Ctrl+R searches again.")
        )
        session.catalogue_changed.connect(self._update_coverage)
        session.hit_changed.connect(self._sync_selection)
        self.commands.update_enabled()

    def focusInEvent(self, _: QFocusEvent) -> None:
        # A focus proxy would make the Tab key skip the controls above the results.
        if view := self._views.currentWidget():
            view.setFocus()

    def set_judging(self, is_judging: bool) -> None:
        """While relevance is judged, no mark is folded into another or hidden as decided."""
        self._is_judging = is_judging
        self._update_tiles()

    def _build_actions(self) -> dict[str, ActionSpec]:
        session = self._session
        return {
            "search_for_hit": ActionSpec(
                "Search for this &hit",
                self._search_for_hit,
                "magnify",
                menu="Search",
                enabled=lambda: session.hit,
            ),
            "correct_hit": ActionSpec(
                "Correct this hit's figures",
                self._correct_hit,
                "vector-square-edit",
                menu="Search",
                enabled=lambda: session.hit and session.hit.sha256,
            ),
            "again": ActionSpec(
                "Search &again",
                self._searcher.schedule_search,
                "refresh",
                "Ctrl+R",
                "Search",
                enabled=lambda: session.query,
            ),
            "table": ActionSpec(
                "Results as a &table", self._switch_view, "table", "Ctrl+L", "View", checked=False
            ),
            "fold": ActionSpec(
                "Fold an owner's &near-identical marks",
                self._update_tiles,
                menu="View",
                checked=True,
            ),
        }

    def _create_size_slider(self) -> QSlider:
        slider = QSlider(Qt.Orientation.Horizontal)
        slider.setRange(*TILE_SIDE_RANGE)
        slider.setSingleStep(8)
        slider.setValue(self.grid.side)
        slider.setFixedWidth(90)
        slider.setAccessibleName("Size of the thumbnails")
        slider.setToolTip("Size of the thumbnails (Ctrl+wheel)")
        slider.valueChanged.connect(self.grid.set_side)
        slider.valueChanged.connect(lambda side: save_preference("thumbnail side", side))
        self.grid.side_changed.connect(slider.setValue)
        return slider

    def _on_search_started(self) -> None:
        # Hits of another query must not be judged or cited as this one's.
        self._clear_results("Searching…")
        self.summary.setText("Searching…")

    def _clear_results(self, reason: str) -> None:
        self._tiles = self._all_tiles = self._folded_tiles = None
        self.table.set_tiles(None)
        self.measure_filter.set_counts({})
        self.grid.set_empty_text(reason)
        self.grid.clear_tiles()
        self.summary.setText("")
        self.words_notice.hide()
        self.coverage_notice.hide()
        self._select_hit(-1)

    def _switch_view(self) -> None:
        is_table = self.commands["table"].isChecked()
        view = self.table if is_table else self.grid
        self._views.setCurrentWidget(view)
        self.size_slider.setVisible(not is_table)
        view.setFocus()
        self._update_tiles()

    def _apply_measure_filter(self) -> None:
        self.grid.verticalScrollBar().setValue(0)
        self._update_tiles()

    def _on_hidden_filings_changed(self, restored_filings: list[tuple[str, str]]) -> None:
        """Select the first of `restored_filings`, or the successor of a hit that is now hidden."""
        previous_index = min(self.grid.get_selected_indices(), default=-1)
        self._update_tiles()
        if (tiles := self._tiles) is None:
            return
        indices = {tiles.find_group(*filing) for filing in restored_filings[:100]} - {-1}
        if indices:
            self.grid.set_current_index(min(indices))
        elif self.grid.current_index < 0:
            self.grid.set_current_index(min(previous_index, self.grid.count - 1))

    def _update_tiles(self) -> None:
        if self._all_tiles is None or self._folded_tiles is None:
            return
        tiles = self._all_tiles
        if self.commands["table"].isChecked():
            tiles = self.table.get_sorted_tiles(tiles)
        elif self.commands["fold"].isChecked() and not self._is_judging:
            tiles = self._folded_tiles
        if measure := self.measure_filter.get_measure():
            tiles = tiles.filter_by_measure(measure)
        if not self._is_judging:
            tiles = tiles.exclude_filings(self.review_bar.hidden_filings)
        hit = self._session.hit
        self._tiles = tiles
        self.grid.set_tiles(len(tiles), tiles.get_tile, keep_position=True)
        index = tiles.find_group(hit.name, hit.sha256) if hit else -1
        self.grid.set_current_index(index, notify=False)
        if index >= 0 or self._hit_is_from_grid:
            self._select_hit(index)

    def _sync_selection(self) -> None:
        """Keep the grid's selection from naming another hit than the one that is compared."""
        hit, tiles, index = self._session.hit, self._tiles, self.grid.current_index
        self._hit_is_from_grid = hit == (tiles.get_hit(index) if tiles and index >= 0 else None)
        if not self._hit_is_from_grid:
            self.grid.set_current_index(-1, notify=False)
        self.commands.update_enabled()

    def _show_results(self, tiles: RankedTiles, folded_tiles: RankedTiles) -> None:
        self._all_tiles, self._folded_tiles = tiles, folded_tiles
        self.measure_filter.set_counts({})
        self.table.set_tiles(tiles)
        self._update_tiles()
        if (results := self._session.results) is None:
            self.summary.setText("A first look; still refining…")
            return
        if results.request.has_score_bands:
            self.measure_filter.set_counts(folded_tiles.count_groups_by_measure())
        if results.request.scope and self._session.hit is None and self.grid.count:
            self.grid.set_current_index(0)  # The review of a case can begin with C or D.
        ranking = tiles.ranking
        empty_text = (
            "No filing was found." if results.request.title else "No filing passes the filters."
        )
        if len(ranking):
            empty_text = "Every hit is cited or dismissed."
        self.grid.set_empty_text(
            empty_text if len(ranking.catalogue) else "Nothing is indexed yet."
        )
        summary = results.filter_counts or format_count(len(ranking), "filing")
        summary += ", exhaustively" * results.request.settings.exhaustive
        summary += ", without corrections" * (not results.request.settings.corrections)
        if unreadable := ranking.catalogue.unreadable_count:
            summary += f"; {unreadable:,} unreadable not covered"
        self.summary.setText(
            f"{results.request.title}: {summary}" if results.request.title else summary
        )
        self.words_notice.set_message(results.warning)
        self._update_coverage()

    def _update_coverage(self) -> None:
        """Report the filings not covered. Repeat a premature search, unless it is in use."""
        if (results := self._session.results) is None:
            return
        ranking, current = results.ranking, self._session.catalogue
        searched, text = ranking.catalogue, ""
        if searched.pending_count:
            total = format_count(ranking.searchable_count + ranking.unsearchable_count, "filing")
            text = (
                f"These results cover {ranking.searchable_count:,} of {total}: "
                "indexing was not finished."
            )
        is_premature = len(current) > len(searched) and (
            not searched or (searched.pending_count and not current.pending_count)
        )
        in_use = self._session.hit or self.grid.verticalScrollBar().value()
        if is_premature and not (
            in_use or results.request.title or current is self._last_retry_catalogue
        ):
            self._last_retry_catalogue = current
            self._searcher.schedule_search()
        elif _has_different_filings(current, searched):
            text = text or "The collection has changed since this search."
            self.coverage_notice.set_message(text, "Search again", self._searcher.schedule_search)
        else:
            self.coverage_notice.set_message(text)

    def _select_hit(self, index: int) -> None:
        self._session.set_hit(self._tiles.get_hit(index) if self._tiles and index >= 0 else None)

    def _search_for_hit(self) -> None:
        if hit := self._session.hit:
            self._session.select_filing(hit.name, hit.sha256, explore=True)

    def _correct_hit(self) -> None:
        self._search_for_hit()
        self._session.show_tab("correct")


def _has_different_filings(current: Catalogue, searched: Catalogue) -> bool:
    """Return whether filings were added, removed or replaced. Corrections do not count."""
    return current.digests is not searched.digests and not np.array_equal(
        current.digests, searched.digests
    )
