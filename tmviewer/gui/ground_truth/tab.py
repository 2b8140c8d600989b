"""The Ground truth tab: lists on the left, candidates in the centre, evaluation on the right."""

from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from tmviewer.gui.ground_truth.candidates_pane import CandidatesPane
from tmviewer.gui.ground_truth.controller import GroundTruthController
from tmviewer.gui.ground_truth.evaluation_pane import EvaluationPane
from tmviewer.gui.ground_truth.lists_pane import ListsPane
from tmviewer.gui.ground_truth.views import CandidateView
from tmviewer.gui.session import Mark, Session
from tmviewer.gui.widgets.layouts import create_column, create_splitter


class GroundTruthTab(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.controller = session.get_shared(GroundTruthController)
        self.undo_stack = self.controller.undo_stack
        self.lists = ListsPane(session)
        self.candidates = CandidatesPane(session)
        self.evaluation = EvaluationPane(session)
        panes = {self.lists: 235, self.candidates: 600, self.evaluation: 505}
        self.setLayout(create_column(create_splitter("truth", panes)))
        self.setFocusProxy(self.candidates.grid)
        self.evaluation.evaluation_selected.connect(self.candidates.set_results)
        self.evaluation.query_opened.connect(partial(self._open_query, CandidateView.MISSED))
        self.lists.team.conflict_opened.connect(partial(self._open_query, CandidateView.CONFLICTS))
        session.judgements_changed.connect(self._select_default_query)
        self.controller.mode_changed.connect(self._on_mode_changed)
        self._on_mode_changed()

    def showEvent(self, _: QShowEvent) -> None:
        self.controller.reload_lists()

    def _select_default_query(self) -> None:
        if self._session.mark is None and self.isVisible():
            self.lists.query_list.setCurrentRow(0)

    def _on_mode_changed(self) -> None:
        self.evaluation.setVisible(not self.controller.is_blind)

    def _open_query(self, view: CandidateView, query: Mark) -> None:
        self.candidates.set_view(view)
        self._session.select_mark(query)
        if view is CandidateView.CONFLICTS:
            self.candidates.select_first_unjudged()
