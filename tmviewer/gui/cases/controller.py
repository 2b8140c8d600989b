"""The cases of a session. The application's case is the current one; edits are saved at once."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from PySide6.QtCore import QObject, Signal

from tmviewer.examination import store
from tmviewer.examination.application import find_mark_case
from tmviewer.examination.details import CaseDetails, load_case_details
from tmviewer.examination.risk import update_risk
from tmviewer.examination.search_log import SearchRecord, add_attribution, log_search
from tmviewer.examination.store import Case
from tmviewer.gui.preferences import load_preference, save_preference
from tmviewer.gui.session import Mark, Session
from tmviewer.index.collection import Collection
from tmviewer.runtime.job import Job
from tmviewer.search.request import SearchRequest

_LAST_CASES_PREFERENCE = "last cases"


@dataclass
class _Examination:
    """One visit to the application `mark`. Only the worker calls its methods."""

    collection: Collection
    mark: Mark
    case_id: int | None = None
    unlogged_searches: list[SearchRecord] = field(default_factory=list)
    """Those made on opening the case, or while it was done or did not exist."""

    def find_case(self) -> Case | None:
        case = store.load_case(self.collection.work, self.case_id) if self.case_id else None
        case = case or find_mark_case(self.collection, self.mark.sha256, self.mark.name)
        self.case_id = case.id if case else None
        return case

    def get_or_create_case(self, request: SearchRequest) -> Case:
        """Return the case and log its searches. A new one takes the state of `request`."""
        work, mark = self.collection.work, self.mark
        if (case := self.find_case()) is None:
            data = mark.data or (mark.sha256 and self.collection.load_image_data(mark.sha256))
            with work.begin_write():
                if data:
                    work.store_image(data)
                case = store.open_case(work, mark.sha256, mark.name, request.wording)
                store.save_case_request(work, case.id, request)
        self._log_searches(case)
        return case

    def log_open_case_searches(self) -> None:
        if self.unlogged_searches and (case := self.find_case()) and not case.done:
            self._log_searches(case)

    def _log_searches(self, case: Case) -> None:
        if self.unlogged_searches:
            with self.collection.work.begin_write():
                for search in self.unlogged_searches:
                    log_search(self.collection.work, case.id, search)
                update_risk(self.collection, case)
            self.unlogged_searches.clear()


class CaseController(QObject):
    """Shared through `Session.get_shared`. One worker serialises all reads and writes."""

    changed = Signal()
    case_deleted = Signal()
    last_case_reopened = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session, self.work_file = session, session.collection.work
        self.worker = session.create_worker(self)
        self.cases: list[Case] = []
        self.details = CaseDetails()
        self.displayed_search: SearchRecord | None = None
        """The search whose results are on the screen."""
        self.is_resolved = session.application is None
        """Whether it is known which case, if any, the application has."""
        self._application = session.application
        self._examination: _Examination | None = None
        self._own_request = SearchRequest()
        """The settings, filters and part of the current case, as last stored."""
        self._is_opening = self._is_loaded = False
        self._load_callbacks: list[Callable[[], object]] = []
        session.mark_changed.connect(self._on_mark_changed)
        session.settings_changed.connect(self._save_own_request)
        session.filters_changed.connect(self._save_own_request)
        session.results_changed.connect(self._on_results_changed)
        session.work_moved.connect(self.reload_cases)
        session.particulars_changed.connect(self.reload_cases)
        self.reload_cases()

    def resolve_case(self) -> None:
        """Look up the application's case and enter it. `Session.case_changed` follows."""
        if self._examination is None and self._application:
            self._examination = _Examination(self.session.collection, self._application)
            self._is_opening = True
            self.reload_cases()

    def reload_cases(self) -> None:
        examination = self._examination

        def load_cases(_: Job) -> tuple[list[Case], CaseDetails]:
            case = examination.find_case() if examination else None
            details = load_case_details(self.session.collection, case) if case else CaseDetails()
            return store.list_cases(self.work_file), details

        def on_error(error: Exception) -> None:
            self._load_callbacks.clear()
            self._on_loaded(self.cases, self.details)  # The search must not wait for ever.
            self.session.failed.emit(error)

        self.worker.submit_task(load_cases, lambda loaded: self._on_loaded(*loaded), on_error)

    def apply_edit(
        self, edit: Callable[[], object], on_done: Callable[[], object] = lambda: None
    ) -> None:
        """Run `edit` in the worker, reload the cases, emit `changed` and then call `on_done`."""
        self.worker.enqueue_task(lambda _: edit(), lambda _: self._load_callbacks.append(on_done))
        self.reload_cases()

    def edit_case(self, edit: Callable[[Case], object] = lambda _: None) -> None:
        """Run `edit` on the current case, which is created if the application has none."""
        self.resolve_case()
        self._is_opening = False
        if examination := self._examination:
            request = self._get_displayed_request()
            self.apply_edit(lambda: edit(examination.get_or_create_case(request)))

    def log_pending_searches(self, on_done: Callable[[], object] = lambda: None) -> None:
        """Log the search made on opening the case, because work now relies on it."""
        if examination := self._examination:
            self.apply_edit(examination.log_open_case_searches, on_done)

    def create_case(self) -> None:
        """Create a case for the query, even if that was explored from another application."""
        if (query := self.session.query) and query.explored_from:
            self.session.select_mark(replace(query, explored_from=None), self.session.part)
        self.edit_case()

    def open_case(self, case: Case) -> None:
        if case.id == self.session.case_id:
            self.return_to_application()
        else:
            self.session.select_mark(Mark(case.sha256, case.query_name, wording=case.wording))

    def return_to_application(self) -> None:
        part = None if self.session.case_id is None else self._own_request.part
        self.session.select_mark(self.session.application, part)

    def leave_case(self) -> None:
        self._save_last_case(None)
        self.session.select_mark(None)

    def delete_case(self, case: Case) -> None:
        """Delete `case`. If its image is the query, it remains so, held only in memory."""
        examination, application = self._examination, self.session.application

        def remove_case() -> bytes | None:
            data = self.work_file.load_image(case.sha256)
            store.delete_case(self.work_file, case.id)
            if examination and data:
                examination.mark = replace(examination.mark, data=data)
            return data

        def keep_image_in_memory(data: bytes | None) -> None:
            if application and application == self.session.application:
                self.session.select_mark(replace(application, data=data), self._own_request.part)
            self.case_deleted.emit()

        self.worker.enqueue_task(lambda _: remove_case(), keep_image_in_memory)
        self.reload_cases()

    def _on_loaded(self, cases: list[Case], details: CaseDetails) -> None:
        previous_request, self.cases, self.details = self.details.request, cases, details
        if self._examination:
            self._sync_session(previous_request)
        self.changed.emit()
        if not self._is_loaded:
            self._is_loaded = True
            self._reopen_last_case()
        while self._load_callbacks:
            self._load_callbacks.pop(0)()

    def _sync_session(self, previous: SearchRequest) -> None:
        """Enter or leave the loaded case, or apply its particulars if they differ from before."""
        session, case, request = self.session, self.details.case, self.details.request
        was_resolved, self.is_resolved = self.is_resolved, True
        if case is None:
            if was_resolved and session.case_id is None:
                return
            session.leave_case()
        elif case.id != session.case_id:
            displayed = self._get_displayed_request()
            self._own_request = SearchRequest(request.settings, request.filters, request.part)
            # The history restores a typed wording and a part.
            wording = (displayed.wording if case.sha256 else "") or request.wording
            part = displayed.part or request.part
            session.enter_case(case.id, replace(request, wording=wording, part=part))
            self._save_last_case(case.id)
        elif (request.scope, request.wording) != (previous.scope, previous.wording):
            session.enter_case(case.id, replace(request, part=self._own_request.part))
        else:
            return
        session.case_changed.emit()

    def _get_displayed_request(self) -> SearchRequest:
        """Return the session's settings and filters, with the application's part and wording."""
        session = self.session
        is_exploring = session.query and session.query.explored_from
        part = self._own_request.part if is_exploring else session.part
        wording = session.application.wording if session.application else ""
        return SearchRequest(session.settings, session.filters, part, wording=wording)

    def _save_own_request(self) -> None:
        case_id, request = self.session.case_id, replace(self._get_displayed_request(), wording="")
        if case_id is not None and request != self._own_request:
            self._own_request, self._is_opening = request, False
            self.apply_edit(lambda: store.save_case_request(self.work_file, case_id, request))

    def _on_mark_changed(self) -> None:
        previous, self._application = self._application, self.session.application
        self.displayed_search = None
        if self._application == previous:
            self._save_own_request()
            return
        self._examination, self._is_opening = None, False
        self._own_request, self.details = SearchRequest(), CaseDetails()
        self.is_resolved = self._application is None
        self.changed.emit()
        if self.worker.busy:  # Supersede a load of the previous case.
            self.reload_cases()

    def _on_results_changed(self) -> None:
        results, examination = self.session.results, self._examination
        search = SearchRecord.from_ranking(results.request, results.ranking) if results else None
        self.displayed_search = search
        if not (search and examination):
            return
        is_opening, self._is_opening = self._is_opening, False

        def record_search() -> None:
            examination.unlogged_searches.append(add_attribution(self.work_file, search))
            if not is_opening:
                examination.log_open_case_searches()

        self.apply_edit(record_search)

    def _reopen_last_case(self) -> None:
        case_id = self._load_last_cases().get(str(self.work_file.path))
        case = next((case for case in self.cases if case.id == case_id), None)
        if case and self.session.query is None:
            self.open_case(case)
            self.last_case_reopened.emit()

    def _save_last_case(self, case_id: int | None) -> None:
        last_cases = self._load_last_cases() | {str(self.work_file.path): case_id}
        save_preference(_LAST_CASES_PREFERENCE, last_cases)

    @staticmethod
    def _load_last_cases() -> dict[str, int | None]:
        """Return the id of the last case by work file. Colleagues may share that file."""
        return load_preference(_LAST_CASES_PREFERENCE, {})
