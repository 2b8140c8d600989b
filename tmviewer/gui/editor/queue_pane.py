"""The annotation queue and its progress."""

from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox, QProgressBar, QWidget

from tmviewer.annotation.queue import Shard
from tmviewer.evaluation.lists import load_list_names
from tmviewer.gui.editor.queue_sources import (
    CONFIDENCE,
    DISPUTES,
    GAIN,
    RESULTS,
    SOURCES,
    QueueOptions,
    QueueState,
    load_queue_state,
)
from tmviewer.gui.preferences import load_preference, save_preference
from tmviewer.gui.session import Mark, Session
from tmviewer.gui.theme import ERROR_COLOUR, SUCCESS_COLOUR, WARNING_COLOUR
from tmviewer.gui.thumbnails.grid import ThumbnailGrid
from tmviewer.gui.thumbnails.tile import Badge, Tile
from tmviewer.gui.widgets.labels import Heading, Label
from tmviewer.gui.widgets.layouts import create_column, create_row
from tmviewer.workspace.versions import CorrectionVersions, ReviewState

MAX_PARTITIONS = 40
_BADGES = {
    ReviewState.CONFIRMED: Badge("check-bold", SUCCESS_COLOUR, "Confirmed"),
    ReviewState.CORRECTED: Badge("pencil", WARNING_COLOUR, "Corrected"),
}
_DISPUTED_BADGE = Badge("scale-balance", ERROR_COLOUR, "Annotators disagree")
_EMPTY_TEXTS = {
    RESULTS: "No results to check. Search for a mark first, or choose another state.",
    DISPUTES: "Nobody disagrees.",
}


class QueuePane(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._queue_state: QueueState | None = None
        self._order_frozen = False
        """True once annotation has started, after which the queue order must not change."""
        self._cursor_sha256 = ""
        """The queue's current mark. Opening a mark from elsewhere does not change it."""
        self._stale = True
        self._filing_count = 0
        self._edited_versions: dict[str, CorrectionVersions] = {}
        """Versions edited since the last reload of the queue started."""
        self._queue_worker, self._source_worker = (
            session.create_worker(self),
            session.create_worker(self),
        )

        self.source, self.state = QComboBox(), QComboBox()
        self.source.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self._populate_sources({})
        for state in ReviewState:
            self.state.addItem(state.capitalize(), state.value)
        self.state.addItem("In any state", "")
        self.partition_number, self.partition_count = QComboBox(), QComboBox()
        _populate_numbers(
            self.partition_count, MAX_PARTITIONS, load_preference("correct/shares", 1)
        )
        _populate_numbers(
            self.partition_number,
            _get_selected_number(self.partition_count),
            load_preference("correct/share", 1),
        )
        tip = "Annotators who take different shares of the same number never get the same mark"
        for box, name, tooltip_text in (
            (self.source, "Marks to check", "Where the marks come from"),
            (self.state, "State", "Which of them to check"),
            (self.partition_number, "Share", tip),
            (self.partition_count, "Number of shares", tip),
        ):
            box.setAccessibleName(name)
            box.setToolTip(tooltip_text)
        self.progress = QProgressBar(textVisible=False)
        self.progress.setFixedHeight(6)
        self.progress.setAccessibleName("Done")
        self.progress_label = Label(muted=True)
        self.grid = ThumbnailGrid(session, "Queue", side=96)
        partition_row = create_row(
            Label("Share"), self.partition_number, Label("of"), self.partition_count, None
        )
        heading = create_row(Heading("Queue"), None, self.progress_label)
        self.setLayout(
            create_column(
                heading,
                self.progress,
                self.source,
                self.state,
                partition_row,
                self.grid,
                stretch=self.grid,
            )
        )

        self.source.activated.connect(self._on_source_changed)
        self.state.activated.connect(self._restart_queue)
        self.partition_number.activated.connect(self._on_partition_changed)
        self.partition_count.activated.connect(self._on_partition_changed)
        self.grid.current_changed.connect(self._open_mark_at)
        self.grid.activated.connect(self._open_mark_at)
        session.mark_changed.connect(self._sync_selection)
        session.catalogue_changed.connect(self._on_catalogue_changed)
        for signal in (session.indexed, session.results_changed, session.judgements_changed):
            signal.connect(self._invalidate_queue)
        session.decomposition_changed.connect(
            lambda sha256: None if sha256 else self._invalidate_queue()
        )

    def update_sources(self) -> None:
        """Reload the sources, and the queue if it became stale while the tab was hidden."""
        self._source_worker.submit_task(
            lambda _: load_list_names(self._session.collection.work), self._populate_sources
        )
        if self._stale:
            self._reload_queue()

    def move_by(self, offset: int) -> None:
        """Open the next mark if `offset` is 1, or the previous one if it is -1."""
        index = self._get_adjacent_index(offset)
        if 0 <= index < self.grid.count:
            self._open_mark_at(index)
            # Keep the following rows visible.
            cell = self.grid.get_cell_rect(index)
            overflow = cell.bottom() + 2 * cell.height() - self.grid.viewport().height()
            bar = self.grid.verticalScrollBar()
            bar.setValue(bar.value() + max(0, min(overflow, cell.top())))
        else:
            self._session.show_status(
                f"This is the {'end' if offset > 0 else 'start'} of the queue."
            )

    def resume_at(self, sha256: str) -> None:
        """Move the cursor to the mark `sha256`, if it is in the queue."""
        if self._find_index(sha256) >= 0:
            self._cursor_sha256 = sha256

    def get_next_mark(self) -> Mark | None:
        index = self._get_adjacent_index(1)
        return (
            Mark(*self._queue_state.queue[index])
            if self._queue_state and index < self.grid.count
            else None
        )

    def record_versions(self, sha256: str, versions: CorrectionVersions) -> None:
        """Update the state of the mark `sha256` without changing its position in the queue."""
        self._edited_versions[sha256] = versions
        if queue_state := self._queue_state:
            done_count = queue_state.done_count
            queue_state.record_versions(sha256, versions)
            self._order_frozen |= queue_state.done_count != done_count
            self._show_progress()
            self.grid.refresh_tiles()

    def _find_index(self, sha256: str) -> int:
        index = (
            self._queue_state.queue.find_position(sha256) if self._queue_state and sha256 else None
        )
        return -1 if index is None else index

    def _get_adjacent_index(self, offset: int) -> int:
        """Return the cursor index plus `offset`, or the cursor index if another mark is open."""
        cursor_index = max(self._find_index(self._cursor_sha256), 0)
        return cursor_index + offset if self.grid.current_index == cursor_index else cursor_index

    def _get_options(self) -> QueueOptions:
        state = self.state.currentData()
        partition = Shard(
            _get_selected_number(self.partition_number), _get_selected_number(self.partition_count)
        )
        return QueueOptions(
            self.source.currentData(), ReviewState(state) if state else None, partition
        )

    def _on_source_changed(self) -> None:
        is_collection = self.source.currentData() in (GAIN, CONFIDENCE)
        state = ReviewState.AUTOMATIC.value if is_collection else ""
        self.state.setCurrentIndex(self.state.findData(state))
        self._restart_queue()

    def _on_partition_changed(self) -> None:
        _populate_numbers(
            self.partition_number,
            _get_selected_number(self.partition_count),
            _get_selected_number(self.partition_number),
        )
        save_preference("correct/share", _get_selected_number(self.partition_number))
        save_preference("correct/shares", _get_selected_number(self.partition_count))
        self._restart_queue()

    def _restart_queue(self) -> None:
        self._order_frozen, self._cursor_sha256 = False, ""
        self._reload_queue(open_first=True)

    def _on_catalogue_changed(self) -> None:
        if self._filing_count != len(self._session.catalogue):
            self._invalidate_queue()

    def _invalidate_queue(self) -> None:
        self._stale = True
        if self.isVisible() and not self._queue_worker.busy:
            self._reload_queue()

    def _reload_queue(self, *, open_first: bool = False) -> None:
        self._stale, self._filing_count, self._edited_versions = (
            False,
            len(self._session.catalogue),
            {},
        )
        options, results = self._get_options(), self._session.results
        previous_queue = (
            self._queue_state.queue if self._queue_state and self._order_frozen else None
        )
        # Later searches query the queued marks.
        if previous_queue and options.source == RESULTS:
            return
        ranking = results.ranking if results else None
        self._queue_worker.submit_task(
            partial(load_queue_state, self._session.collection, options, ranking, previous_queue),
            lambda queue_state: self._show_queue(
                queue_state, keep_order=previous_queue is not None, open_first=open_first
            ),
        )

    def _show_queue(self, queue_state: QueueState, *, keep_order: bool, open_first: bool) -> None:
        if self._order_frozen and not keep_order:  # Annotation started during this reload.
            self._reload_queue()
            return
        self._queue_state = queue_state
        for sha256, versions in self._edited_versions.items():
            queue_state.record_versions(sha256, versions)
        self.grid.set_empty_text(_EMPTY_TEXTS.get(self.source.currentData(), "No such marks."))
        self.grid.set_tiles(len(queue_state.queue), self._create_tile, keep_position=keep_order)
        self._show_progress()
        self._sync_selection()
        if len(queue_state.queue) and (open_first or not self._session.mark):
            self._session.select_mark(Mark(*queue_state.queue[0]))
        if self._stale:
            self._invalidate_queue()

    def _show_progress(self) -> None:
        if self._queue_state:
            total_count = len(self._queue_state.unfiltered_queue)
            self.progress_label.setText(f"{self._queue_state.done_count:,} of {total_count:,} done")
            self.progress.setRange(0, total_count or 1)
            self.progress.setValue(self._queue_state.done_count)

    def _populate_sources(self, lists: dict[str, str]) -> None:
        selected = self.source.currentData()
        sources = SOURCES | {key: f"List: {name}" for key, name in lists.items()}
        with QSignalBlocker(self.source):
            self.source.clear()
            for key, text in sources.items():
                self.source.addItem(text, key)
            self.source.setCurrentIndex(max(0, self.source.findData(selected)))

    def _create_tile(self, index: int) -> Tile:
        assert self._queue_state
        sha256, name = self._queue_state.queue[index]
        badges = (
            [_BADGES[self._queue_state.states[sha256]]]
            if sha256 in self._queue_state.states
            else []
        )
        return Tile(
            sha256,
            name,
            badges=(*badges, *[_DISPUTED_BADGE] * (sha256 in self._queue_state.disputed)),
        )

    def _open_mark_at(self, index: int) -> None:
        if self._queue_state and index >= 0:
            mark = Mark(*self._queue_state.queue[index])
            self._order_frozen, self._cursor_sha256 = True, mark.sha256
            self._session.select_mark(mark)

    def _sync_selection(self) -> None:
        mark = self._session.mark
        sha256 = mark.sha256 if mark else ""
        self.grid.set_current_index(
            self._find_index(sha256), scroll_to=sha256 == self._cursor_sha256, notify=False
        )


def _populate_numbers(box: QComboBox, maximum: int, selected: int) -> None:
    """Fill `box` with 1 to `maximum`. Not a spin box, where Enter would confirm the open mark."""
    box.clear()
    box.addItems([str(number) for number in range(1, maximum + 1)])
    box.setCurrentIndex(min(max(selected, 1), maximum) - 1)


def _get_selected_number(box: QComboBox) -> int:
    return box.currentIndex() + 1
