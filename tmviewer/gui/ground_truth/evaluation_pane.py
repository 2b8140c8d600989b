"""The right pane: running evaluations, and their plots, tables and exports."""

__lazy_modules__ = ["tmviewer.evaluation.runs", "tmviewer.gui.ground_truth.results_view"]

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QPushButton, QStackedWidget, QWidget

from tmviewer.evaluation.comparison import Comparison, compare_with_baseline
from tmviewer.evaluation.exporting import export_evaluated_qrels
from tmviewer.evaluation.lists import GroundTruthList
from tmviewer.evaluation.name_resolution import NameResolver
from tmviewer.evaluation.results import Evaluation, export_table
from tmviewer.evaluation.runs import evaluate_systems, export_run
from tmviewer.evaluation.topics import build_topics
from tmviewer.gui import dialogs
from tmviewer.gui.actions import ActionSpec, ActionTable
from tmviewer.gui.ground_truth.controller import MENU_NAME, GroundTruthController
from tmviewer.gui.ground_truth.evaluation_options import EvaluationOptions
from tmviewer.gui.ground_truth.results_view import ResultsView
from tmviewer.gui.session import Mark, Session
from tmviewer.gui.widgets.labels import Heading, Label, format_count
from tmviewer.gui.widgets.layouts import create_column, create_row
from tmviewer.gui.widgets.notice import Notice
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import Job

_PLACEHOLDER_TEXT = (
    "Click Evaluate to search for every query of the list, and see where its relevant marks rank."
)


class _Outcome(NamedTuple):
    ground_truth: GroundTruthList
    assessor: str
    evaluations: list[Evaluation]
    comparisons: list[Comparison]


class EvaluationPane(QWidget):
    evaluation_selected = Signal(list)
    """Emitted with the query results of the selected evaluation."""
    query_opened = Signal(Mark)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._controller = session.get_shared(GroundTruthController)
        self.worker = session.create_worker(self, "Evaluating")
        self.evaluations: list[Evaluation] = []
        self._evaluated_list: GroundTruthList | None = None
        self._selected: Evaluation | None = None
        self._title = ""
        self._corrections_changed = False

        self.commands = ActionTable(self, self._build_actions())
        self.evaluate_button = QPushButton("Evaluate")
        self.evaluate_button.setToolTip(self.commands["evaluate"].toolTip())
        self.evaluate_button.clicked.connect(self._toggle_evaluation)
        self.options = EvaluationOptions(session, self.evaluate_button)
        self.notice = Notice()
        self.provenance_label = Label(wrap=True, muted=True)
        self.provenance_label.setMinimumWidth(1)  # A list's name must not widen the pane.
        self._body = QStackedWidget()
        placeholder = Label(_PLACEHOLDER_TEXT, wrap=True, muted=True)
        placeholder.setAlignment(Qt.AlignmentFlag.AlignCenter)
        placeholder.setMargin(30)
        self._body.addWidget(placeholder)
        export_toolbar = self.commands.create_toolbar(
            "import-run", None, "export-table", "export-plot", "export-run", "export-qrels"
        )
        self.setLayout(
            create_column(
                create_row(Heading("Evaluation"), None, export_toolbar),
                self.options,
                self.notice,
                self._body,
                self.provenance_label,
                stretch=self._body,
            )
        )
        self.worker.busy_changed.connect(self._update_controls)
        session.judgements_changed.connect(self._update_controls)
        session.decomposition_changed.connect(self._on_decomposition_changed)
        self._update_controls()

    def _build_actions(self) -> dict[str, ActionSpec]:
        controller = self._controller

        def create_action(is_enabled: Callable[[], object]) -> partial[ActionSpec]:
            return partial(
                ActionSpec, menu=MENU_NAME, enabled=lambda: not controller.is_blind and is_enabled()
            )

        list_action = create_action(
            lambda: controller.current_list and controller.current_list.queries
        )
        export_action = create_action(lambda: self.evaluations)
        return {
            "evaluate": list_action(
                "&Evaluate the list", self._start_evaluation, "play", "Ctrl+Return"
            ),
            "import-run": list_action(
                "Compare with a TREC run…",
                self._import_run,
                "import",
                tip="Evaluate another system's rankings beside the measures",
            ),
            "export-table": export_action(
                "Export the tables as CSV…", self._export_table, "table-arrow-right"
            ),
            "export-plot": export_action(
                "Export the plot as PNG or SVG…", self._export_plot, "chart-line"
            ),
            "export-run": create_action(lambda: self._selected and self._selected.settings)(
                "Export the rankings as a TREC run…",
                self._export_run,
                "format-list-numbered",
                tip="Of the evaluation that is chosen under Each query",
            ),
            "export-qrels": export_action(
                "Export the evaluated judgements as TREC qrels…",
                self._export_qrels,
                "format-list-checks",
                tip="With these and the run, trec_eval gives the same figures",
            ),
        }

    def _import_run(self) -> None:
        file_filter = "TREC run (*.run *.trec *.txt *.tsv);;All files (*)"
        if path := dialogs.choose_input_file(self, "Compare with a TREC run", file_filter):
            self.options.add_imported_run(path)
            self._start_evaluation()

    def _toggle_evaluation(self) -> None:
        if self.worker.busy:
            self.worker.cancel_tasks()
        else:
            self._start_evaluation()

    def _start_evaluation(self) -> None:
        ground_truth, collection = self._controller.current_list, self._session.collection
        all_settings, run_paths = self.options.build_settings(), self.options.get_selected_runs()
        assessor = self._controller.evaluated_assessor
        assert ground_truth is not None

        def run_evaluations(job: Job) -> _Outcome:
            # Naming `ResultsView` imports the plotting library, which would block the GUI thread.
            self.worker.post_callback(job, partial(self._create_results_view, ResultsView))
            resolver = NameResolver(collection, collection.get_catalogue())
            topics = build_topics(ground_truth, resolver, assessor)
            evaluations = evaluate_systems(collection, topics, all_settings, run_paths, job)
            return _Outcome(ground_truth, assessor, evaluations, compare_with_baseline(evaluations))

        self.worker.submit_task(run_evaluations, self._show_outcome)

    def _show_outcome(self, outcome: _Outcome) -> None:
        self._evaluated_list, self.evaluations = outcome.ground_truth, outcome.evaluations
        self._title = ", ".join(filter(None, [outcome.ground_truth.name, outcome.assessor]))
        self._corrections_changed = False
        self._body.setCurrentWidget(self.results)
        self.results.set_results(outcome.evaluations, outcome.comparisons)

    def _create_results_view(self, view_class: type[ResultsView]) -> None:
        if self._body.count() == 1:
            self.results = view_class()
            self.results.evaluation_selected.connect(self._on_evaluation_selected)
            self.results.query_opened.connect(self.query_opened)
            self._body.addWidget(self.results)

    def _on_evaluation_selected(self, evaluation: Evaluation) -> None:
        self._selected = evaluation
        self.provenance_label.setText(f"{self._title}: {evaluation.provenance}")
        self.evaluation_selected.emit(evaluation.queries)
        self._update_controls()

    def _on_decomposition_changed(self) -> None:
        self._corrections_changed = True
        self._update_controls()

    def _update_controls(self) -> None:
        self.commands.update_enabled()
        self.evaluate_button.setText("Stop" if self.worker.busy else "Evaluate")
        self.evaluate_button.setEnabled(self.worker.busy or self.commands["evaluate"].isEnabled())
        if self._evaluated_list is None:
            return
        if (
            not self._controller.current_list
            or self._controller.current_list.key != self._evaluated_list.key
        ):
            self.notice.set_message("These figures are of another list.")
        elif self._corrections_changed or self._controller.current_list != self._evaluated_list:
            self.notice.set_message("Judgements or corrections have changed since this evaluation.")
        else:
            text = _format_coverage_gaps(self.evaluations)
            warnings = dict.fromkeys(line for each in self.evaluations for line in each.warnings)
            show_details = partial(
                dialogs.show_message, self, "Evaluation", text, "\n".join(warnings)
            )
            self.notice.set_message(text, "Details", show_details)

    def _export_table(self) -> None:
        evaluations = self.evaluations
        self._export_file(
            "evaluation.csv", "CSV (*.csv)", lambda path, _: export_table(evaluations, path)
        )

    def _export_plot(self) -> None:
        name = list(self.results.plots)[self.results.plot_tabs.currentIndex()]
        file_filter = "PNG (*.png);;SVG (*.svg)"
        if path := dialogs.choose_output_file(
            self, "Export the plot", f"{name.lower()}.png", file_filter
        ):
            try:
                self.results.plots[name].save_to_file(path)
            except UserError as error:
                self._session.failed.emit(error)
            else:
                self._session.show_status(f"Saved {path}")

    def _export_run(self) -> None:
        assert self._selected and self._selected.settings
        collection, settings = self._session.collection, self._selected.settings
        topics = [result.topic for result in self._selected.queries]
        self._export_file(
            f"{settings.measure}.run",
            "TREC run (*.run *.txt)",
            lambda path, job: export_run(collection, topics, settings, job, path),
        )

    def _export_qrels(self) -> None:
        evaluation = self._selected
        assert evaluation is not None
        self._export_file(
            "evaluated.qrels",
            "TREC qrels (*.qrels *.txt)",
            lambda path, _: export_evaluated_qrels(evaluation, path),
        )

    def _export_file(
        self, name: str, file_filter: str, write: Callable[[Path, Job], object]
    ) -> None:
        if path := dialogs.choose_output_file(self, "Export the evaluation", name, file_filter):
            export_worker = self._session.create_worker(self, "Exporting")
            export_worker.submit_task(
                partial(write, path), lambda _: self._session.show_status(f"Saved {path}")
            )


def _format_coverage_gaps(evaluations: list[Evaluation]) -> str:
    skipped_queries = {name for each in evaluations for name in each.skipped_queries}
    unretrieved_names = {name for each in evaluations if each.settings for name in each.ranked_last}
    unranked_count = sum(len(each.warnings) for each in evaluations if not each.settings)
    gaps = [
        (len(skipped_queries), "query left out", "queries left out"),
        (len(unretrieved_names), "mark ranked last", "marks ranked last"),
        (evaluations[0].uncovered_count, "filing not covered", "filings not covered"),
        (unranked_count, "query missing from a run", "queries missing from a run"),
    ]
    return ", ".join(format_count(*gap) for gap in gaps if gap[0])
