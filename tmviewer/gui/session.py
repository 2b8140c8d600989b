"""State shared by the tabs of one open collection. Tabs communicate only through it."""

__lazy_modules__ = ["tmviewer.search.query"]

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import cast

from PySide6.QtCore import QObject, Signal

from tmviewer.gui.preferences import load_preference, save_preference
from tmviewer.gui.worker import Worker
from tmviewer.index.catalogue import Catalogue
from tmviewer.index.collection import Collection
from tmviewer.index.decoder import interrupt_decoders
from tmviewer.register.filters import Filters
from tmviewer.runtime.arrays import BoolArray
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import Job
from tmviewer.search.application_scope import ApplicationScope
from tmviewer.search.query import QueryImage, load_mark_query, open_query
from tmviewer.search.ranking import Hit, Ranking
from tmviewer.search.request import QueryPart, SearchRequest
from tmviewer.search.settings import SearchSettings

RowFilter = Callable[[Catalogue], BoolArray]
"""Returns the mask of the catalogue rows that pass a filter. Called in a worker thread."""


@dataclass(frozen=True)
class Mark:
    """An indexed mark, an external image, or a wording alone."""

    sha256: str
    """Empty for a wording alone."""
    name: str
    data: bytes | None = field(default=None, repr=False, compare=False)
    """File contents of an external image, which may not be stored in the workspace."""
    wording: str = field(default="", compare=False)
    """The words that are searched for, with the image if there is one."""
    explored_from: Mark | None = field(default=None, compare=False)
    """The application whose case this query belongs to, if it is a hit or a variant wording."""

    def load_query(self, collection: Collection, *, corrected: bool = True) -> QueryImage:
        """Load the mark's ink, decomposition and text. Call in a worker thread."""
        if self.data is None:
            return load_mark_query(collection, self.sha256, self.name, corrected=corrected)
        return open_query(collection, self.data, self.name, corrected=corrected)

    def store_image(self, collection: Collection) -> None:
        """Store an external image in the workspace. Call before saving work that refers to it."""
        if self.data is not None:
            collection.work.store_image(self.data)


@dataclass(frozen=True)
class SearchResults:
    """A finished search."""

    query: QueryImage | None
    """None for a text search."""
    request: SearchRequest
    ranking: Ranking
    warning: str = ""
    filter_counts: str = ""
    """How many hits match the filters and how many lack a field; empty without filters."""


class Session(QObject):
    catalogue_changed = Signal()
    indexed = Signal()
    """Emitted when an indexing pass ends, whether or not it completed."""
    mark_changed = Signal()
    """Emitted when the selected mark or its selected part changes."""
    case_changed = Signal()
    """Emitted when the query's case is known, and when the case or its scope changes."""
    settings_changed = Signal()
    filters_changed = Signal()
    browse_filter_changed = Signal()
    results_changed = Signal()
    hit_changed = Signal()
    decomposition_changed = Signal(str)
    """Emit after saving a correction, with the mark's SHA-256, or "" for multiple marks."""
    judgements_changed = Signal()
    particulars_changed = Signal()
    author_changed = Signal()
    work_moved = Signal(bool)
    """Work was transferred to moved or re-saved files; True if a SHA-256 changed."""
    search_requested = Signal(SearchRequest)
    """A search that replaces the query's plain one. The current settings and filters apply."""
    refresh_requested = Signal()
    """The collection has new files to index."""
    model_pass_requested = Signal()
    """A pretrained model was enabled, or its pass is to resume."""
    model_status_changed = Signal(bool)
    """Emitted with whether the passes of the enabled models are running."""
    undo_stack_changed = Signal(object)
    """Emitted with the stack that Undo and Redo now act on, within the visible tab."""
    tab_requested = Signal(str)
    status_message_posted = Signal(str)
    failed = Signal(Exception)
    worker_added = Signal(Worker)
    closing = Signal()
    """Emitted before the workers close; slots can still enqueue saves."""

    def __init__(self, collection: Collection, catalogue: Catalogue) -> None:
        super().__init__()
        self.collection = collection
        self.catalogue = catalogue
        self.query: Mark | None = None
        self.mark: Mark | None = None
        """`query`, if it has an image."""
        self.part: QueryPart | None = None
        self.settings = _load_saved_settings()
        self.filters = Filters()
        self.case_id: int | None = None
        """The current case. While there is one, `settings` and `filters` are its own."""
        self.scope: ApplicationScope | None = None
        self._state_outside_cases = self.settings, self.filters
        self.browse_filter: RowFilter | None = None
        self.results: SearchResults | None = None
        self.hit: Hit | None = None
        """The result that is selected in the Search tab."""
        self.unsaved_checks: list[Callable[[], str]] = []
        """Each callback describes the work that closing would lose, or returns ""."""
        self.workers: list[Worker] = []
        self._shared_instances: dict[object, object] = {}
        self._catalogue_worker = self.create_worker(self)
        self._indexed_signal_pending = False
        self.decomposition_changed.connect(lambda _: self.reload_catalogue())
        self.particulars_changed.connect(lambda: self.reload_catalogue())

    def create_worker(self, owner: QObject, title: str = "") -> Worker:
        """Return a worker that closes with `owner` or the session, and whose errors are displayed.

        A worker with a `title` shows its progress in the status bar, where it can be cancelled.
        """
        worker = Worker(self, title)
        worker.failed.connect(self.failed)
        owner.destroyed.connect(worker.close)
        self.workers.append(worker)
        self.worker_added.emit(worker)
        return worker

    def get_shared[T](self, factory: Callable[[Session], T]) -> T:
        """Return this session's single instance of `factory(session)`, creating it on first use."""
        if factory not in self._shared_instances:
            self._shared_instances[factory] = factory(self)
        return cast(T, self._shared_instances[factory])

    @property
    def is_busy(self) -> bool:
        return any(worker.busy for worker in self.workers)

    @property
    def application(self) -> Mark | None:
        """The mark under examination: the query, or the mark that it was explored from."""
        return self.query and (self.query.explored_from or self.query)

    def select_mark(self, mark: Mark | None, part: QueryPart | None = None) -> None:
        """Make `mark` the one that every tab shows, and the query of the Search tab.

        This leaves the current case if `application` changes.
        """
        previous_application = self.application
        self._set_query(mark, part)
        if self.application != previous_application:
            self.leave_case()
        self.mark_changed.emit()

    def select_filing(self, name: str, sha256: str, *, explore: bool = False) -> None:
        """Make a filing of the catalogue the query: its image or, if it has none, its wording."""
        records = [] if sha256 else self.catalogue.get_particulars(name, "")
        if sha256 or records:
            mark = Mark(sha256, name, wording=records[0].name if records else "")
            (self.explore_mark if explore else self.select_mark)(mark)

    def explore_mark(self, mark: Mark) -> None:
        """Make `mark` the query, while `application` and its case remain the current ones."""
        application = self.application
        is_application = mark == application
        self.select_mark(
            application if is_application else replace(mark, explored_from=application)
        )

    def enter_case(self, case_id: int, request: SearchRequest) -> None:
        """Make `case_id` the case of `application`, with the state that `request` holds."""
        assert self.query
        assert self.application
        if self.case_id is None:
            self._state_outside_cases = self.settings, self.filters
        application = replace(self.application, wording=request.wording)
        if self.query.explored_from:
            self._set_query(replace(self.query, explored_from=application), self.part)
        else:
            self._set_query(application, request.part)
        self.case_id, self.scope = case_id, request.scope
        self._set_search_state(request.settings, request.filters)

    def leave_case(self) -> None:
        """Restore the settings and filters that were in effect outside the cases."""
        if self.case_id is not None:
            self.case_id = self.scope = None
            self._set_search_state(*self._state_outside_cases)

    def set_settings(self, settings: SearchSettings) -> None:
        if settings != self.settings:
            if self.case_id is None:
                save_preference("search", settings.to_record())
            self._set_search_state(settings, self.filters)

    def set_filters(self, filters: Filters) -> None:
        """Filter both the search and the collection grid."""
        self._set_search_state(self.settings, filters)

    def set_browse_filter(self, row_filter: RowFilter | None) -> None:
        """Filter only the collection grid."""
        self.browse_filter = row_filter
        self.browse_filter_changed.emit()

    def set_results(self, results: SearchResults | None) -> None:
        self.results = results
        self.results_changed.emit()

    def set_hit(self, hit: Hit | None) -> None:
        self.hit = hit
        self.hit_changed.emit()

    def replay_search(self, request: SearchRequest) -> None:
        """Restore the state that `request` was made in, and run it again."""
        self.set_filters(request.filters)
        if request.is_similarity_search and (application := self.application):
            self.set_settings(request.settings)
            mark = application
            if request.explored_hit:
                name, sha256 = request.explored_hit
                mark = Mark(sha256, name, explored_from=application)
            self.select_mark(replace(mark, wording=request.wording), request.part)
        if request.title:
            self.search_requested.emit(request)

    def show_tab(self, name: str) -> None:
        """Activate the tab `name`: "search", "correct" or "truth"."""
        self.tab_requested.emit(name)

    def show_status(self, text: str) -> None:
        """Show `text` in the status bar for a few seconds."""
        self.status_message_posted.emit(text)

    def describe_error(self, error: Exception) -> str:
        """Return the message of `error` for inline display.

        Emit `failed` unless it is a `UserError`.
        """
        if not isinstance(error, UserError):
            self.failed.emit(error)
        return str(error) or type(error).__name__

    @property
    def is_reloading(self) -> bool:
        return self._catalogue_worker.busy

    def reload_catalogue(self, *, indexed: bool = False) -> None:
        """Reload the catalogue in the background. If `indexed`, emit that signal afterwards."""
        self._indexed_signal_pending |= indexed
        self._catalogue_worker.submit_task(self._load_catalogue, self._set_catalogue)

    def close(self, timeout: float = 30) -> bool:
        """Finish saving and cancel other work. Return False if any outlasts `timeout` seconds."""
        self.closing.emit()
        for worker in self.workers:
            worker.close()
        interrupt_decoders()
        deadline = monotonic() + timeout
        finished = [worker.wait_for_exit(deadline - monotonic()) for worker in self.workers]
        self.collection.close()
        return all(finished)

    def _set_query(self, mark: Mark | None, part: QueryPart | None) -> None:
        self.query, self.part = mark, part
        self.mark = mark if mark and mark.sha256 else None

    def _set_search_state(self, settings: SearchSettings, filters: Filters) -> None:
        """Assign both before emitting, so that no slot sees those of two different cases."""
        previous_settings, previous_filters = self.settings, self.filters
        self.settings, self.filters = settings, filters
        if settings != previous_settings:
            self.settings_changed.emit()
        if filters != previous_filters:
            self.filters_changed.emit()

    def _load_catalogue(self, _: Job) -> Catalogue:
        catalogue = self.collection.get_catalogue()
        # The first lookup by hash sorts all rows; do it here rather than on the GUI thread.
        catalogue.find_rows("0" * 64)
        return catalogue

    def _set_catalogue(self, catalogue: Catalogue) -> None:
        if catalogue is not self.catalogue:
            self.catalogue = catalogue
            self.catalogue_changed.emit()
        if self._indexed_signal_pending:
            self._indexed_signal_pending = False
            self.indexed.emit()


def _load_saved_settings() -> SearchSettings:
    try:
        return SearchSettings.from_record(load_preference("search", SearchSettings().to_record()))
    except UserError:
        return SearchSettings()
