"""Relevance judging for any grid of marks, and the judging bar of the Search tab."""

from collections.abc import Mapping
from dataclasses import replace

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QComboBox, QWidget

from tmviewer.evaluation.grades import format_grade
from tmviewer.evaluation.lists import Judgement, NamedMark
from tmviewer.gui.actions import ActionSpec, ActionTable
from tmviewer.gui.ground_truth.controller import DEFAULT_LIST_NAME, GroundTruthController
from tmviewer.gui.session import Mark, Session
from tmviewer.gui.thumbnails.grid import ThumbnailGrid
from tmviewer.gui.thumbnails.tile import Tile
from tmviewer.gui.widgets.labels import ElidedLabel, Label, format_local_time
from tmviewer.gui.widgets.layouts import create_row
from tmviewer.search.request import SearchRequest

SHORTCUT_HINT = "0 or N: not relevant, 1 or Y: similar, 2: confusingly similar."


def get_tile_mark(tile: Tile) -> NamedMark | None:
    """Return the mark of `tile` as a list identifies it; None if its file is absent."""
    is_identified = tile.sha256 or tile.is_word_only
    return NamedMark.from_filing(tile.sha256, tile.name) if is_identified else None


class GridJudgingAdapter(QObject):
    """Records a grid's judgements for `query` in the current list, and shows them on its tiles."""

    def __init__(self, session: Session, grid: ThumbnailGrid) -> None:
        super().__init__(grid)
        self.query: Mark | None = None
        self.judgements: Mapping[str, Judgement] = {}
        self._adjudicating = False
        self._session = session
        self._grid = grid
        self._controller = session.get_shared(GroundTruthController)
        grid.decorators.append(self._decorate_tile)
        grid.judged.connect(self._judge_tiles)
        session.judgements_changed.connect(self._refresh_judgements)

    def set_query(self, query: Mark | None, *, adjudicating: bool = False) -> None:
        """Judge for `query`. If `adjudicating`, the tiles show and set the adjudications."""
        self.query, self._adjudicating = query, adjudicating
        self._grid.set_judging(query is not None)
        self._refresh_judgements()

    @property
    def examples(self) -> dict[str, bool]:
        return {
            sha256: judgement.relevant
            for sha256, judgement in self.judgements.items()
            if not NamedMark(sha256, judgement.name).is_word_only
        }

    def describe_judgements(self, tile: Tile) -> list[str]:
        """Return a line for each assessor's grade of `tile`, and one for its adjudication."""
        ground_truth, mark = self._controller.current_list, get_tile_mark(tile)
        if not (ground_truth and mark and self.query and self.query.sha256 in ground_truth.queries):
            return []
        assessments = ground_truth.assessments[self.query.sha256].get(mark.sha256, [])
        lines = list(map(_format_judgement, assessments))
        if adjudication := ground_truth.adjudications.get(self.query.sha256, {}).get(mark.sha256):
            lines.append(f"Adjudicated by {_format_judgement(adjudication)}")
        return lines

    def _refresh_judgements(self) -> None:
        ground_truth, query = self._controller.current_list, self.query
        if not (ground_truth and query):
            self.judgements = {}
        elif self._adjudicating:
            self.judgements = ground_truth.adjudications.get(query.sha256, {})
        else:
            self.judgements = self._controller.get_displayed_judgements(query.sha256)
        self._grid.refresh_tiles()

    def _decorate_tile(self, tile: Tile) -> Tile:
        if self.query is None or (mark := get_tile_mark(tile)) is None:
            return tile
        judgement = self.judgements.get(mark.sha256)
        notes = (*tile.notes, *self.describe_judgements(tile))
        return replace(tile, grade=judgement.grade if judgement else None, notes=notes)

    def _judge_tiles(self, tiles: list[Tile], grade: int) -> None:
        if self.query is None:
            return
        marks = list(filter(None, map(get_tile_mark, tiles)))
        if candidates := [mark for mark in marks if mark.sha256 != self.query.sha256]:
            self._controller.judge_marks(
                self.query, candidates, grade, adjudicate=self._adjudicating
            )
        elif marks:
            self._session.show_status("This is the query itself, which needs no judgement.")


def _format_judgement(judgement: Judgement) -> str:
    time = format_local_time(judgement.time)
    return f"{judgement.author}: {format_grade(judgement.grade)} ({time})"


class ListSelector(QComboBox):
    """Selects the list that receives judgements."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._controller = session.get_shared(GroundTruthController)
        self._displayed_lists: dict[str, str] = {}
        self.setAccessibleName("Ground-truth list")
        self.setToolTip("The list that judgements go into")
        self.setPlaceholderText(f"{DEFAULT_LIST_NAME} (new)")
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(16)
        self.activated.connect(lambda index: self._controller.select_list(self.itemData(index)))
        session.judgements_changed.connect(self._refresh_items)
        self._refresh_items()

    def _refresh_items(self) -> None:
        if self._displayed_lists != self._controller.list_names:
            self._displayed_lists = self._controller.list_names
            self.clear()
            for key, name in self._displayed_lists.items():
                self.addItem(name, key)
        self.setCurrentIndex(
            self.findData(self._controller.current_list and self._controller.current_list.key)
        )


class JudgingBar(QWidget):
    """The list selector and the More like these button, below the Search tab's results.

    The bar, the grade buttons and the grades are shown only while a list is being built.
    """

    def __init__(self, session: Session, grid: ThumbnailGrid) -> None:
        super().__init__()
        self._session = session
        self._controller = session.get_shared(GroundTruthController)
        self.undo_stack = self._controller.undo_stack
        self.judging = GridJudgingAdapter(session, grid)
        self.list_selector = ListSelector(session)
        self.count_label = ElidedLabel(muted=True)
        feedback_action = ActionSpec(
            "More &like these",
            lambda: session.search_requested.emit(SearchRequest(examples=self.judging.examples)),
            icon="creation",
            shortcut="Ctrl+M",
            menu="Search",
            tip="Rank again, by the query and the marks that you have judged",
            enabled=lambda: self.judging.judgements,
        )
        finish_action = ActionSpec(
            "Done", lambda: self._controller.set_building(False), "check", tip="Hide these controls"
        )
        self.commands = ActionTable(self, {"more-like": feedback_action, "finish": finish_action})
        build_action = ActionSpec(
            "Build a &ground-truth list",
            lambda: self._controller.set_building(not self._controller.judges_search_results),
            shortcut="Ctrl+G",
            menu="Search",
            tip="Judge the results by their relevance to the query",
            enabled=lambda: not self._controller.is_blind,
            checked=False,
        )
        # A shortcut is active only while its owner is visible, which this bar may not be.
        self.mode_commands = ActionTable(grid.viewport(), {"build": build_action})
        self.finish_button = self.commands.create_button("finish")
        self.setLayout(
            create_row(
                Label("Judge into"),
                self.list_selector,
                self.count_label,
                self.commands.create_button("more-like"),
                self.finish_button,
                stretch=self.count_label,
            )
        )
        session.results_changed.connect(self._on_results_changed)
        session.judgements_changed.connect(self._update_counts)
        self._controller.mode_changed.connect(self._on_mode_changed)
        self._on_mode_changed()

    def _on_mode_changed(self) -> None:
        is_active = self._controller.judges_search_results
        if self.parentWidget() or not is_active:  # Without a parent, it would open as a window.
            self.setVisible(is_active)
        self.mode_commands["build"].setChecked(is_active)
        self.mode_commands.update_enabled()
        self._on_results_changed()

    def _on_results_changed(self) -> None:
        """Update the query. Hits of a text search are judged against the selected mark, if any."""
        results, mark = self._session.results, self._session.mark
        can_judge = results and mark and (not results.query or results.query.sha256 == mark.sha256)
        self.judging.set_query(
            mark if can_judge and self._controller.judges_search_results else None
        )
        self._update_counts()

    def _update_counts(self) -> None:
        query, judgements = self.judging.query, self.judging.judgements
        relevant_count = sum(judgement.relevant for judgement in judgements.values())
        text = (
            f"{relevant_count} relevant, {len(judgements) - relevant_count} not"
            if judgements
            else SHORTCUT_HINT
        )
        results = self._session.results
        if query and results and not results.query:
            text = f"For {query.name}"
        self.count_label.setText(text if query else "")
        self.commands.update_enabled()
