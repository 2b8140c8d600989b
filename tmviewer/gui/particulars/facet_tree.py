"""The terms of each field, with counts and check boxes."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from tmviewer.gui.particulars.filter_controller import FilterController
from tmviewer.gui.session import Session
from tmviewer.gui.widgets.labels import escape_tooltip
from tmviewer.register.classification import Classifications, get_parent_code
from tmviewer.register.code_expressions import split_conjunction
from tmviewer.register.facets import ANY_SECTION
from tmviewer.register.filing_table import FACET_TOKENIZERS
from tmviewer.register.filters import CODE_FILTER_FIELDS, FILTER_LABELS
from tmviewer.register.register import SUGGESTED_FACET
from tmviewer.register.status import Status, normalize_status
from tmviewer.register.values import sort_codes

TERM_ROLE = Qt.ItemDataRole.UserRole
# A free-text column mapped to the status would otherwise yield a term for every filing.
MAX_STATUS_TERMS = 100


class _FacetGroup:
    """The terms of the filter `name`, each nested under its parent code or normalised status."""

    def __init__(self, tree: QTreeWidget, name: str, title: str, *, expanded: bool) -> None:
        self.name = str(name)
        self.items: dict[str, QTreeWidgetItem] = {}
        self._header_item, font = QTreeWidgetItem(tree, [title]), tree.font()
        font.setBold(True)
        self._header_item.setFont(0, font)
        self._header_item.setFlags(Qt.ItemFlag.ItemIsEnabled)
        self._header_item.setFirstColumnSpanned(True)
        self._header_item.setExpanded(expanded)
        self._header_item.setHidden(True)

    def update_terms(
        self,
        terms: list[str],
        counts: dict[str, int],
        selected_terms: tuple[str, ...],
        classifications: Classifications,
    ) -> None:
        if terms != list(self.items):
            self._header_item.takeChildren()
            self._header_item.setHidden(not terms)
            self.items = {}
            for term in terms:
                self._add_term(term)
        field = CODE_FILTER_FIELDS.get(self.name)
        for term, item in self.items.items():
            text = classifications[field].format_code(term) if field else term.capitalize()
            item.setText(0, text)
            item.setToolTip(0, escape_tooltip(text))
            state = Qt.CheckState.Checked if term in selected_terms else Qt.CheckState.Unchecked
            item.setCheckState(0, state)
            item.setText(1, f"{counts.get(term, 0):,}")

    def _add_term(self, term: str) -> None:
        parent = normalize_status(term) if self.name == "status" else get_parent_code(term)
        item = self.items[term] = QTreeWidgetItem(self.items.get(parent or "", self._header_item))
        item.setData(0, TERM_ROLE, (self.name, term))
        item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)


class FacetTree(QTreeWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._filter_controller = filter_controller = session.get_shared(FilterController)
        self._query_codes: tuple[str, ...] = ()
        self.setAccessibleName("Filters with their counts")
        self.setColumnCount(2)
        self.setHeaderHidden(True)
        self.setIndentation(10)
        self.setUniformRowHeights(True)
        self.header().setStretchLastSection(False)
        self.header().setMinimumSectionSize(0)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.groups = {
            name: _FacetGroup(self, name, FILTER_LABELS[name], expanded=name == "status")
            for name in (*FACET_TOKENIZERS, SUGGESTED_FACET)
        }
        self.query_codes_group = _FacetGroup(
            self, SUGGESTED_FACET, "Suggested for the query", expanded=True
        )
        self.itemChanged.connect(self._toggle_term)
        filter_controller.counts_changed.connect(self._refresh_groups)
        # Queued, because an item must not be removed while its change signal is being emitted.
        session.filters_changed.connect(self._refresh_groups, Qt.ConnectionType.QueuedConnection)

    def set_query_codes(self, codes: tuple[str, ...]) -> None:
        self._query_codes = codes
        self._refresh_groups()

    def _toggle_term(self, item: QTreeWidgetItem) -> None:
        self._session.set_filters(self._session.filters.toggle_term(*item.data(0, TERM_ROLE)))

    def _refresh_groups(self) -> None:
        with QSignalBlocker(self):
            for group in (*self.groups.values(), self.query_codes_group):
                counts = self._filter_controller.facet_counts.get(group.name, {})
                selected_terms = getattr(self._session.filters, group.name)
                is_query_group = group is self.query_codes_group
                terms = (
                    list(self._query_codes)
                    if is_query_group
                    else _list_terms(group.name, counts, selected_terms)
                )
                group.update_terms(
                    terms, counts, selected_terms, self._filter_controller.classifications
                )
        if filter_result := self._filter_controller.filter_result:
            max_count_width = self.fontMetrics().horizontalAdvance(
                f"{len(filter_result.passing):,}"
            )
            self.header().resizeSection(1, max_count_width + 12)


def _list_terms(name: str, counts: dict[str, int], selected_terms: tuple[str, ...]) -> list[str]:
    """Return the terms to list, including unused `selected_terms` so that they can be cleared."""
    known_terms = [term for term in counts if not term.endswith(ANY_SECTION)]
    if name == "status":
        statuses = [status.value for status in Status if status in (*counts, *selected_terms)]
        return statuses + sorted({*known_terms[:MAX_STATUS_TERMS], *selected_terms} - {*statuses})
    # A conjunction has no check box.
    single_codes = [term for term in selected_terms if len(split_conjunction(term)) == 1]
    return sort_codes({*known_terms, *single_codes})
