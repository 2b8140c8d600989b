"""Turn the citations and dismissals of cases into judgements."""

from collections.abc import Sequence

from PySide6.QtWidgets import QListWidget, QWidget

from tmviewer.evaluation.grades import Grade
from tmviewer.evaluation.judgement_files import JudgementRecord
from tmviewer.evaluation.lists import NamedMark
from tmviewer.examination.decision_store import Verdict, list_decisions
from tmviewer.examination.store import Case, list_cases
from tmviewer.gui.dialogs import Dialog
from tmviewer.gui.widgets.labels import Label, format_count
from tmviewer.gui.widgets.layouts import create_column
from tmviewer.runtime.errors import UserError
from tmviewer.workspace.work_file import WorkFile

_GRADE_BY_VERDICT = {
    Verdict.CITED: Grade.CONFUSINGLY_SIMILAR,
    Verdict.DISMISSED: Grade.NOT_RELEVANT,
}
_EXPLANATION = (
    "Each application becomes a query. Its citations are added as confusingly similar and its "
    "dismissals as not relevant, in the name of whoever decided them."
)

type CaseRecords = tuple[Case, list[JudgementRecord]]


def load_case_records(work: WorkFile) -> list[CaseRecords]:
    """Return each case that has an image and decisions, with a record for each decision."""
    cases = []
    for case in list_cases(work):
        records = [
            JudgementRecord(
                0,
                NamedMark(case.sha256, case.query_name),
                NamedMark.from_filing(decision.sha256, decision.name),
                int(_GRADE_BY_VERDICT[decision.verdict]),
                author=decision.author,
                time=decision.time,
            )
            for decision in list_decisions(work, case.id)
        ]
        if case.sha256 and records:
            cases.append((case, records))
    if not cases:
        raise UserError("No case with an image has a citation or a dismissal yet.")
    return cases


def choose_case_records(parent: QWidget, cases: Sequence[CaseRecords]) -> list[JudgementRecord]:
    """Prompt for some of `cases`, and return their records; none on cancellation."""
    case_list = QListWidget()
    case_list.setAccessibleName("Cases")
    case_list.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
    case_list.setMinimumWidth(380)
    for case, records in cases:
        case_list.addItem(f"{case.title}: {format_count(len(records), 'decision')}")
    case_list.selectAll()
    body = create_column(Label(_EXPLANATION, wrap=True), case_list)
    dialog = Dialog(parent, "Add cases to the list", body, "Add")
    if not dialog.exec():
        return []
    return [record for index in case_list.selectedIndexes() for record in cases[index.row()][1]]
