"""The facet counts of the session's filters, shared by several panels."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from tmviewer.gui.session import Session
from tmviewer.index.catalogue import Catalogue
from tmviewer.register.classification import Classifications, load_classifications
from tmviewer.register.filters import FilterResult
from tmviewer.runtime.job import Job

type _Counts = tuple[FilterResult, dict[str, dict[str, int]], Classifications]


class FilterController(QObject):
    """Obtain the instance with `session.get_shared(FilterController)`."""

    counts_changed = Signal()
    """Emitted when `filter_result` and `facet_counts` are updated."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._worker = session.create_worker(self)
        self.catalogue = session.catalogue
        """The catalogue that `filter_result` refers to."""
        self.filter_result: FilterResult | None = None
        self.facet_counts: dict[str, dict[str, int]] = {}
        self.classifications = load_classifications()
        """With the imported titles, once the first counts have arrived."""
        session.catalogue_changed.connect(self.update_counts)
        session.indexed.connect(self.update_counts)
        session.filters_changed.connect(self.update_counts)
        self.update_counts()

    def describe_filters(self) -> str:
        return self._session.filters.format_summary(self.classifications)

    def update_counts(self) -> None:
        filters, catalogue = self._session.filters, self._session.catalogue

        def compute_counts(_: Job) -> _Counts:
            result = filters.apply_filters(catalogue.register)
            counts = {name: result.count_terms(name) for name in result.register.facets}
            return result, counts, load_classifications(catalogue.register.work)

        self._worker.submit_task(compute_counts, partial(self._on_counts_computed, catalogue))

    def _on_counts_computed(self, catalogue: Catalogue, counts: _Counts) -> None:
        self.catalogue = catalogue
        self.filter_result, self.facet_counts, self.classifications = counts
        self.counts_changed.emit()
