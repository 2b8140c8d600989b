"""Repeat the search when the query, the settings or the filters change."""

__lazy_modules__ = [
    "tmviewer.search.dispatch",
    "tmviewer.search.owner_folding",
    "tmviewer.search.query",
    "tmviewer.search.words_only",
]

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from PySide6.QtCore import QObject, QTimer, Signal

from tmviewer.decomposition.layout_graph.salience import find_salient_layout
from tmviewer.gui.cases.controller import CaseController
from tmviewer.gui.session import Mark, SearchResults, Session
from tmviewer.gui.thumbnails.ranked import RankedTiles
from tmviewer.index.collection import Collection
from tmviewer.runtime.errors import UnreadableImageError, UserError
from tmviewer.runtime.job import Job
from tmviewer.search.dispatch import run_search
from tmviewer.search.owner_folding import fold_by_owner
from tmviewer.search.query import QueryImage
from tmviewer.search.ranking import Ranking
from tmviewer.search.request import SearchRequest
from tmviewer.search.settings import SearchSettings
from tmviewer.search.words_only import get_words_only_warning
from tmviewer.storage.reachability import format_os_error
from tmviewer.workspace import corrections


@dataclass(frozen=True)
class _LoadedQuery:
    """A mark's full query, cached while only the part, the filters or the measure change."""

    mark: Mark
    revision: int | None
    """The corrections' revision at load time; None if corrections were not used."""
    query: QueryImage


class SearchController(QObject):
    """Searches only while active; on activation, repeats the search if the results are stale."""

    started = Signal()
    loaded = Signal(object, object, object)
    """Emitted before ranking, with the query and the decomposition and layout graph to display."""
    ranked = Signal(RankedTiles, RankedTiles)
    """Emitted with provisional tiles while `session.results` is None, then with the final ones.

    The second argument has the near-identical marks of each owner folded.
    """
    search_failed = Signal(str)
    cleared = Signal()
    """Emitted when there is neither a query nor a filter."""

    def __init__(self, session: Session, owner: QObject) -> None:
        super().__init__(owner)
        self._session = session
        self._cases = session.get_shared(CaseController)
        self.worker = session.create_worker(self, "Searching")
        self._image_worker = session.create_worker(self, "Reading the image")
        self._cached_query: _LoadedQuery | None = None
        self._requested: SearchRequest | None = None
        self._active = False
        self._stale = session.query is not None or bool(session.filters)
        # Coalesces simultaneous changes, such as those of replaying a logged search.
        self._debounce_timer = QTimer(self, singleShot=True, interval=0)
        self._debounce_timer.timeout.connect(self._start_search)
        session.mark_changed.connect(self._on_mark_changed)
        session.case_changed.connect(self._on_case_changed)
        session.settings_changed.connect(self.schedule_search)
        session.filters_changed.connect(self.schedule_search)
        session.decomposition_changed.connect(self._on_decomposition_changed)
        session.search_requested.connect(self._on_search_requested)

    def set_active(self, active: bool) -> None:
        self._active = active
        if self._stale:
            self.schedule_search()

    def schedule_search(self) -> None:
        self._stale = True
        self.worker.cancel_tasks()
        if self._active:
            self._debounce_timer.start()

    def open_image(self, name: str, read: Callable[[], bytes]) -> None:
        """Make an external image the query, if it decodes. `read` is called in a worker thread."""
        collection, settings = self._session.collection, self._session.settings

        def load_image(_: Job) -> _LoadedQuery:
            try:
                data = read()
            except (OSError, UnreadableImageError) as error:
                cause = format_os_error(error) if isinstance(error, OSError) else error
                raise UserError(f"{name}: {cause}") from error
            return _load_query(
                collection, Mark(hashlib.sha256(data).hexdigest(), name, data), settings
            )

        def select_image(loaded: _LoadedQuery) -> None:
            self._cached_query = loaded
            self._session.select_mark(loaded.mark)

        self._image_worker.submit_task(load_image, select_image)

    def _on_mark_changed(self) -> None:
        self._image_worker.cancel_tasks()
        self._requested = None
        self.schedule_search()

    def _on_case_changed(self) -> None:
        if self._session.results and not self._stale:
            # The first decision creates the case, and must not interrupt the review.
            self._start_search(keep_results=True)
        else:
            self.schedule_search()

    def _on_decomposition_changed(self, sha256: str) -> None:
        session = self._session
        if (
            session.mark
            and sha256 in ("", session.mark.sha256)
            and "figures" in (session.part or {})
        ):
            session.select_mark(session.query)  # The selected figure indices are now invalid.
        self.schedule_search()

    def _on_search_requested(self, request: SearchRequest) -> None:
        self._requested = request
        self._start_search()

    def _start_search(self, *, keep_results: bool = False) -> None:
        """With `keep_results`, the current results stay displayed until the new ones arrive."""
        session, mark, cached_query = self._session, self._session.mark, self._cached_query
        self._debounce_timer.stop()
        if not self._cases.is_resolved:  # The case determines the settings and the scope.
            session.set_results(None)
            self._cases.resolve_case()
            return
        self._stale = False
        if self._requested is None and session.query is None and not session.filters:
            session.set_results(None)
            self.cleared.emit()
            return
        request = replace(
            self._requested or SearchRequest(), settings=session.settings, filters=session.filters
        )
        if request.by_image:
            wording = session.query.wording if session.query else ""
            request = replace(request, part=session.part, by_image=bool(mark), wording=wording)
        if session.query and session.query.explored_from and request.is_similarity_search:
            request = replace(request, explored_hit=(session.query.name, session.query.sha256))
        # A look-up must find any filing, whatever its date.
        request = replace(request, scope=None if request.lookup else session.scope)
        if request.examples:
            self._requested = None  # Feedback is valid only for the current settings and filters.
        part = session.part

        def compute_results(job: Job) -> tuple[SearchResults, RankedTiles, RankedTiles]:
            def post_provisional(provisional: Ranking) -> None:
                tiles = RankedTiles(provisional)
                self.worker.post_callback(job, lambda: self.ranked.emit(tiles, tiles))

            query = None
            if mark is not None:
                full_query = _load_query(session.collection, mark, request.settings, cached_query)
                displayed = full_query.query.with_part(part)
                self._publish_query(full_query, displayed, request.settings, job)
                query = displayed if request.by_image else None
            executed = replace(request, corrected=bool(query and query.corrected))
            on_provisional = None if keep_results else post_provisional
            ranking = run_search(session.collection, executed, query, job, on_provisional)
            warning = get_words_only_warning(session.collection, executed, query)
            tiles = RankedTiles(ranking, has_score_bands=executed.has_score_bands)
            counts = request.filters.format_counts(ranking.catalogue.register, ranking.rows)
            folded = (
                fold_by_owner(session.collection, tiles) if request.is_similarity_search else tiles
            )
            return SearchResults(query, executed, ranking, warning, counts), tiles, folded

        self.worker.submit_task(
            compute_results,
            lambda result: self._on_search_finished(*result),
            self._on_search_failed,
        )
        if not keep_results:
            session.set_results(None)
            self.started.emit()

    def _publish_query(
        self, full_query: _LoadedQuery, query: QueryImage, settings: SearchSettings, job: Job
    ) -> None:
        """From the worker, emit `loaded`. A rectangle is shown with its own decomposition."""
        displayed = query.decomposition
        if "box" in (query.part or {}):
            with suppress(UserError):  # The search reports the error.
                displayed = query.effective_query.decomposition
        graph = find_salient_layout(displayed, settings.layout).graph
        len(graph.edges)  # Compute the edge topology here rather than during painting.

        def emit_loaded() -> None:
            self._cached_query = full_query
            self.loaded.emit(query, displayed, graph)

        self.worker.post_callback(job, emit_loaded)

    def _on_search_finished(
        self, results: SearchResults, tiles: RankedTiles, folded: RankedTiles
    ) -> None:
        self._session.set_results(results)
        self.ranked.emit(tiles, folded)

    def _on_search_failed(self, error: Exception) -> None:
        self.search_failed.emit(
            f"No search was made: {self._session.describe_error(error).rstrip('.')}."
        )


def _load_query(
    collection: Collection, mark: Mark, settings: SearchSettings, cached: _LoadedQuery | None = None
) -> _LoadedQuery:
    """Return the full query of `mark`, reusing `cached` unless it is stale. Call in a worker."""
    revision = corrections.get_revision(collection.work) if settings.corrections else None
    state = mark, revision, collection.is_text_aware
    if cached and (cached.mark, cached.revision, cached.query.is_text_aware) == state:
        return cached
    return _LoadedQuery(mark, revision, mark.load_query(collection, corrected=settings.corrections))
