"""The controls for several assessors: blind judging, agreement and the conflicts."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from tmviewer.evaluation.lists import NamedMark
from tmviewer.evaluation.name_resolution import get_current_name
from tmviewer.gui.actions import ActionSpec, ActionTable
from tmviewer.gui.ground_truth.controller import MENU_NAME, GroundTruthController
from tmviewer.gui.session import Mark, Session
from tmviewer.gui.widgets.labels import ElidedLabel, Label
from tmviewer.gui.widgets.layouts import create_column, create_row


class TeamPanel(QWidget):
    conflict_opened = Signal(Mark)
    """Emitted with a query that has a conflict without an adjudication."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._controller = session.get_shared(GroundTruthController)
        self.author_label = ElidedLabel(muted=True)
        self.blind_checkbox = QCheckBox("Blind judging")
        self.blind_checkbox.setToolTip("Hide ranks, scores and the other assessors' judgements")
        self.search_checkbox = QCheckBox("Judge in the Search tab too")
        self.search_checkbox.setToolTip("Show the grade buttons on the results of a search")
        self.agreement_label = Label(wrap=True, muted=True)
        self.agreement_label.setMinimumWidth(1)
        next_conflict = ActionSpec(
            "Next &conflict",
            self._open_next_conflict,
            "scale-balance",
            "Ctrl+J",
            MENU_NAME,
            tip="Go to the next query on which assessors differ, and adjudicate",
            enabled=self._list_conflicting_queries,
            separator_before=True,
        )
        self.commands = ActionTable(self, {"next-conflict": next_conflict})
        self.conflict_button = self.commands.create_button("next-conflict")
        self.setLayout(
            create_column(
                self.author_label,
                self.blind_checkbox,
                self.search_checkbox,
                self.agreement_label,
                create_row(self.conflict_button, None),
            )
        )
        self.blind_checkbox.clicked.connect(self._controller.set_blind)
        self.search_checkbox.clicked.connect(self._controller.set_building)
        self._controller.mode_changed.connect(self._update_controls)
        session.judgements_changed.connect(self._update_controls)
        self._update_controls()

    def _update_controls(self) -> None:
        controller = self._controller
        self.author_label.setText(f"Judging as {controller.author}")
        self.blind_checkbox.setChecked(controller.is_blind)
        self.search_checkbox.setChecked(controller.judges_search_results)
        self.search_checkbox.setEnabled(not controller.is_blind)
        agreement = controller.current_list.agreement if controller.current_list else None
        self.agreement_label.setText(str(agreement or ""))
        self.agreement_label.setVisible(agreement is not None)
        self.conflict_button.setVisible(agreement is not None)
        self.commands.update_enabled()

    def _list_conflicting_queries(self) -> list[str]:
        if (ground_truth := self._controller.current_list) is None:
            return []
        return [query for query, count in ground_truth.open_conflict_counts.items() if count]

    def _open_next_conflict(self) -> None:
        ground_truth, mark = self._controller.current_list, self._session.mark
        assert ground_truth is not None
        queries = list(ground_truth.queries)
        start_index = queries.index(mark.sha256) + 1 if mark and mark.sha256 in queries else 0
        sha256 = next(
            query
            for query in queries[start_index:] + queries[:start_index]
            if ground_truth.open_conflict_counts[query]
        )
        query = NamedMark(sha256, ground_truth.queries[sha256].name)
        self.conflict_opened.emit(Mark(sha256, get_current_name(self._session.catalogue, query)))
