"""Batch examination: create and search a case for each application of an inbox."""

import hashlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from tmviewer.examination import store
from tmviewer.examination.application import build_case_request, find_mark_case, format_case_title
from tmviewer.examination.inbox import Application, Inbox, open_inbox
from tmviewer.examination.risk import update_risk
from tmviewer.examination.search_log import SearchRecord, log_search
from tmviewer.examination.store import Case
from tmviewer.index.collection import Collection
from tmviewer.index.file_table import FileProblem
from tmviewer.register.filters import Filters
from tmviewer.register.readers.reading import TableOptions
from tmviewer.register.related_classes import load_related_classes
from tmviewer.register.values import normalize_number
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import Job
from tmviewer.runtime.resource_paths import VERSION
from tmviewer.search.application_scope import ApplicationScope
from tmviewer.search.dispatch import MAX_CONCURRENT_QUERIES, run_search
from tmviewer.search.query import QueryImage, load_mark_query
from tmviewer.search.request import SearchRequest
from tmviewer.workspace import corrections

MAX_BATCH_HITS = 20


@dataclass(frozen=True)
class BatchReport:
    cases: list[Case]
    """Highest risk first."""
    particulars_files: list[str]
    problems: list[FileProblem]


def run_batch(
    collection: Collection,
    directory: Path,
    job: Job,
    *,
    options: TableOptions | None = None,
    require_date_order: bool = False,
    on_case: Callable[[Case], object] = lambda _: None,
) -> BatchReport:
    """Search each application of `directory` in `collection` and among the others.

    Each case is saved when it is searched. One whose inputs are unchanged is not searched again.
    With `require_date_order`, a table with ambiguous dates raises `AmbiguousDatesError` before any
    case is created; otherwise it is listed as a problem.
    """
    options = options or TableOptions()
    with open_inbox(collection, directory, options, job, require_date_order) as inbox:
        batch = _Batch(collection, inbox, job.create_silent_child())
        executor = ThreadPoolExecutor(MAX_CONCURRENT_QUERIES)
        try:
            for index, case in enumerate(executor.map(batch.examine_case, batch.applications)):
                on_case(case)
                job.report_progress("Searching applications", index + 1, len(batch.applications))
        finally:
            executor.shutdown(cancel_futures=True)
    case_ids = {case.id for case in batch.applications}
    cases = [case for case in store.list_cases(collection.work) if case.id in case_ids]
    return BatchReport(cases, inbox.particulars_files, batch.problems)


class _Batch:
    def __init__(self, collection: Collection, inbox: Inbox, job: Job) -> None:
        self._collection, self._inbox, self._job = collection, inbox, job
        self.problems = list(inbox.problems)
        self.applications: dict[Case, Application] = {}
        # All cases exist before the first search, so that it can show the other applications.
        with collection.work.begin_write():
            for application in inbox.applications:
                if case := self._open_case(application):
                    self.applications[case] = application
        self._case_names = {
            application.filing_name: case.query_name
            for case, application in self.applications.items()
        }
        catalogue = collection.get_catalogue()
        self._digest = hashlib.sha256(catalogue.mark_keys.values.tobytes())
        models = [name for name, each in collection.model_passes.items() if each.can_run]
        related_classes = load_related_classes(collection.work)
        inputs = VERSION, catalogue.register.revision, models, related_classes, inbox.applications
        self._digest.update(repr((inputs, collection.list_model_warnings(catalogue))).encode())

    def examine_case(self, case: Case) -> Case:
        self._job.raise_if_cancelled()
        collection, work = self._collection, self._collection.work
        request, digest = build_case_request(collection, case), self._digest.copy()
        digest.update(repr(request).encode())
        if digest.hexdigest() == case.batch_digest:
            return case
        try:
            query = self._load_query(case, request)
            request = replace(request, corrected=bool(query and query.corrected))
            batch_search = self._search_inbox(self.applications[case], query, request)
            ranking = run_search(collection, request, query, self._job)
        except UserError as error:
            self.problems.append(FileProblem(case.query_name, f"it was not searched: {error}"))
            return case
        with work.begin_write():
            log_search(work, case.id, SearchRecord.from_ranking(request, ranking))
            log_search(work, case.id, batch_search)
            update_risk(collection, case)
            store.edit_case(work, case.id, "batch_digest", digest.hexdigest())
        return case

    def _open_case(self, application: Application) -> Case | None:
        work, sha256, particulars = (
            self._collection.work,
            application.sha256,
            application.particulars,
        )
        if sha256:
            if not (data := self._inbox.collection.load_image_data(sha256)):
                reason = "the file was changed or removed meanwhile"
                self.problems.append(FileProblem(application.filing_name, reason))
                return None
            work.store_image(data)
        if (case := self._find_case(application)) is None:
            name = application.query_name
            if store.find_case(work, sha256, name):  # An earlier inbox used this name and image.
                name = f"{name} ({particulars.number})"
            case = store.open_case(
                work, sha256, name, particulars.name, is_external=application.is_external
            )
            if title := format_case_title(particulars):
                store.edit_case(work, case.id, "title", title)
        if any(particulars):
            store.merge_inbox_particulars(work, case, particulars)
        return store.load_case(work, case.id)

    def _find_case(self, application: Application) -> Case | None:
        """Return the case with the image and number of `application`, or else with its name."""
        if not application.sha256:
            return store.find_case(self._collection.work, "", application.query_name)
        number = normalize_number(application.particulars.number)
        numbers = {
            case: normalize_number(case.particulars.number) if case.particulars else ""
            for case in store.find_image_cases(self._collection.work, application.sha256)
        }
        if number and (case := next((c for c in numbers if numbers[c] == number), None)):
            return case
        case = find_mark_case(self._collection, application.sha256, application.query_name)
        return None if case is None or (number and numbers[case]) else case

    def _load_query(self, case: Case, request: SearchRequest) -> QueryImage | None:
        if not case.sha256:
            return None
        inbox_collection = self._inbox.collection
        # The inbox's index has the models' records, which the searches and the report would repeat.
        for model_pass in self._collection.extractor_passes.values():
            if record := inbox_collection.find_detected_record(model_pass.extractor, case.sha256):
                model_pass.cache_query_record(case.sha256, record)
        # The window loads a query in the same way, so that opening the case repeats these scores
        # and shows no hit as new.
        query = load_mark_query(inbox_collection, case.sha256, case.query_name)
        correction = corrections.load_correction(self._collection.work, case.sha256)
        if correction and request.settings.corrections:
            return query.with_decomposition(correction)
        return query

    def _search_inbox(
        self, application: Application, query: QueryImage | None, request: SearchRequest
    ) -> SearchRecord:
        request = replace(
            request,
            filters=Filters(),
            scope=ApplicationScope(application.filing_name, application.particulars.number),
            batch_directory=str(self._inbox.collection.directory),
        )
        ranking = run_search(self._inbox.collection, request, query, self._job)
        search = SearchRecord.from_ranking(request, ranking, MAX_BATCH_HITS)
        hits = (
            replace(hit, name=self._case_names[hit.name])
            for hit in search.hits
            if hit.name in self._case_names
        )
        return replace(search, hits=tuple(hits))
