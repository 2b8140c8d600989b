"""The Search tab: the collection, the query with the comparison below it, and the results."""

from PySide6.QtGui import QHideEvent, QShowEvent, QUndoStack
from PySide6.QtWidgets import QTabWidget, QWidget

from tmviewer.gui.cases.notices import CaseNotices
from tmviewer.gui.cases.panel import CasePanel
from tmviewer.gui.cases.reviewer import Reviewer
from tmviewer.gui.concept.bar import ConceptBar
from tmviewer.gui.ground_truth.controller import GroundTruthController
from tmviewer.gui.ground_truth.judging import JudgingBar
from tmviewer.gui.models.ocr_bar import OcrBar
from tmviewer.gui.particulars.captions import CaptionLoader
from tmviewer.gui.particulars.filter_panel import FilterPanel
from tmviewer.gui.particulars.find_bar import FindBar
from tmviewer.gui.particulars.panel import ParticularsPanel
from tmviewer.gui.search.collection_pane import CollectionPane
from tmviewer.gui.search.controller import SearchController
from tmviewer.gui.search.explanation_pane import ExplanationPane
from tmviewer.gui.search.query_pane import QueryPane
from tmviewer.gui.search.results_pane import ResultsPane
from tmviewer.gui.session import Session
from tmviewer.gui.widgets.layouts import SPACING, create_column, create_pane, create_splitter


class SearchTab(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.searcher = SearchController(session, self)
        self.collection = CollectionPane(session)
        self.query = QueryPane(session, self.searcher)
        self.collection.file_chosen.connect(self.query.open_source)
        self.explanation = ExplanationPane(session)
        self.results = ResultsPane(session, self.searcher)
        self.collection.grid.activated.connect(lambda _: self.results.setFocus())
        self.concept = ConceptBar(session)
        self.results.top_layout.addWidget(self.concept)
        self.ocr = OcrBar(session)
        self.judging = JudgingBar(session, self.results.grid)
        self.results.bottom_layout.addWidget(self.judging)
        self._session = session
        self._decision_stack = self.undo_stack = session.get_shared(Reviewer).undo_stack
        self._ground_truth = session.get_shared(GroundTruthController)
        self._ground_truth.mode_changed.connect(self._on_judging_mode_changed)
        self._decision_stack.indexChanged.connect(self._activate_decision_stack)
        self.judging.undo_stack.indexChanged.connect(self._activate_mode_stack)
        self._on_judging_mode_changed()
        self.find_bar = FindBar(session, lambda: self.sources.setCurrentIndex(0))
        self.filters = FilterPanel(session, self.results.grid)
        self.filters.tag_tiles(self.collection.grid)
        self.results.top_layout.addWidget(self.filters.active_filters_notice)
        self.cases = CasePanel(session, self.results, lambda: self.sources.setCurrentIndex(2))
        self.case_notices = CaseNotices(session)
        self.results.top_layout.addWidget(self.case_notices)
        for grid in (self.collection.grid, self.results.grid, self.cases.decisions_page.grid):
            CaptionLoader(session, grid)
        self.particulars = ParticularsPanel(session)
        browser = create_pane(
            create_column(self.find_bar, self.collection, stretch=self.collection)
        )
        self.sources = _create_tab_widget(
            "Collection, filters and cases",
            {"Collection": browser, "Filters": self.filters, "Cases": self.cases},
        )
        self.details = _create_tab_widget(
            "The selected hit", {"Why this hit": self.explanation, "Particulars": self.particulars}
        )
        self.setFocusProxy(self.collection.grid)
        self.details.setCornerWidget(self.explanation.commands.create_toolbar("enlarge"))
        centre = create_splitter("query", {self.query: 380, self.details: 270}, vertical=True)
        panes = create_splitter("search", {self.sources: 290, centre: 440, self.results: 610})
        self.setLayout(create_column(self.ocr, panes, stretch=panes))

    def showEvent(self, _: QShowEvent) -> None:
        self.searcher.set_active(True)

    def hideEvent(self, _: QHideEvent) -> None:
        self.searcher.set_active(False)

    def _on_judging_mode_changed(self) -> None:
        self.results.set_judging(self._ground_truth.judges_search_results)
        self._activate_mode_stack()

    def _activate_mode_stack(self) -> None:
        is_judging = self._ground_truth.judges_search_results
        self._activate_undo_stack(self.judging.undo_stack if is_judging else self._decision_stack)

    def _activate_decision_stack(self) -> None:
        self._activate_undo_stack(self._decision_stack)

    def _activate_undo_stack(self, stack: QUndoStack) -> None:
        self.undo_stack = stack
        if self.isVisible():
            self._session.undo_stack_changed.emit(stack)


def _create_tab_widget(name: str, pages: dict[str, QWidget]) -> QTabWidget:
    tab_widget = QTabWidget()
    tab_widget.tabBar().setAccessibleName(name)
    for title, page in pages.items():
        padded = create_column(page)
        padded.setContentsMargins(0, SPACING, 0, 0)
        tab_widget.addTab(create_pane(padded), title)
    return tab_widget
