"""The left pane: the lists, their import and export, and the current list's queries."""

__lazy_modules__ = ["tmviewer.search.query"]

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from tmviewer.evaluation import edits
from tmviewer.evaluation.exporting import export_csv, export_qrels
from tmviewer.evaluation.importing import MergeReport, merge_records, read_resolved_records
from tmviewer.evaluation.judgement_files import TABLE_SUFFIXES, JudgementRecord
from tmviewer.evaluation.lists import GroundTruthList
from tmviewer.evaluation.name_resolution import NameResolver
from tmviewer.gui import dialogs
from tmviewer.gui.actions import ActionSpec, ActionTable
from tmviewer.gui.dialogs import IMAGE_PATTERNS
from tmviewer.gui.ground_truth.case_import import choose_case_records, load_case_records
from tmviewer.gui.ground_truth.controller import MENU_NAME, GroundTruthController
from tmviewer.gui.ground_truth.judging import ListSelector
from tmviewer.gui.ground_truth.query_list import QueryList
from tmviewer.gui.ground_truth.team_panel import TeamPanel
from tmviewer.gui.session import Mark, Session
from tmviewer.gui.widgets.labels import ElidedLabel, Heading, format_count
from tmviewer.gui.widgets.layouts import create_column, create_row
from tmviewer.imaging.formats import read_file
from tmviewer.search.query import load_file_query

_IMPORT_FILE_FILTER = f"Judgements (*.qrels *.txt *{' *'.join(TABLE_SUFFIXES)});;All files (*)"


class ListsPane(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._controller = session.get_shared(GroundTruthController)
        self._file_worker = session.create_worker(self, "Exchanging judgements")
        self.list_selector = ListSelector(session)
        self.query_list = QueryList(session)
        self.summary_label = ElidedLabel(muted=True)
        self.commands = ActionTable(self, self._build_actions())
        self.team = TeamPanel(session)
        self.query_list.addActions([self.commands[name] for name in ("class", "unclass", "remove")])
        list_toolbar = self.commands.create_toolbar(
            "new", "rename", "delete", None, "import", "cases", "export"
        )
        self.setLayout(
            create_column(
                create_row(Heading("List"), None, list_toolbar),
                self.list_selector,
                create_row(
                    Heading("Queries"),
                    None,
                    self.commands.create_toolbar("outside", "class", "remove"),
                ),
                self.query_list,
                self.summary_label,
                self.team,
                stretch=self.query_list,
            )
        )
        session.judgements_changed.connect(self._update_summary)
        self.query_list.itemSelectionChanged.connect(self.commands.update_enabled)
        self._update_summary()

    def _build_actions(self) -> dict[str, ActionSpec]:
        list_action = partial(
            ActionSpec, menu=MENU_NAME, enabled=lambda: self._controller.current_list
        )
        selection_action = partial(
            ActionSpec, menu=MENU_NAME, enabled=self.query_list.selectedItems
        )
        class_action = partial(
            selection_action,
            enabled=lambda: self.query_list.selectedItems() and not self._controller.is_blind,
        )
        return {
            "new": ActionSpec(
                "&New list…", self._create_list, "playlist-plus", "Ctrl+N", MENU_NAME
            ),
            "rename": list_action("&Rename list…", self._rename_list, "pencil-outline", "F2"),
            "delete": list_action(
                "&Delete list", self._delete_list, "delete-outline", tip="Can be undone"
            ),
            "import": ActionSpec(
                "&Import into this list…",
                lambda: self._import_judgements(as_new=not self._controller.current_list),
                "import",
                menu=MENU_NAME,
                tip="Merge TREC qrels, a CSV file or a workbook",
                separator_before=True,
            ),
            "import-new": ActionSpec(
                "Import as a new &list…",
                lambda: self._import_judgements(as_new=True),
                menu=MENU_NAME,
            ),
            "cases": ActionSpec(
                "Add citations and dismissals of cases…",
                self._import_cases,
                "briefcase-outline",
                menu=MENU_NAME,
                enabled=lambda: not self._controller.is_blind,
            ),
            "export": list_action(
                "E&xport list as CSV or TREC qrels…", self._export_list, "export"
            ),
            "outside": ActionSpec(
                "Add an &outside image as a query…",
                self._add_external_query,
                "image-plus",
                menu=MENU_NAME,
                tip="The workspace keeps a copy",
                separator_before=True,
            ),
            "class": class_action(
                "&Put queries into a class…",
                self._assign_class,
                "tag-outline",
                tip="All members of a class are relevant to each other",
            ),
            "unclass": class_action(
                "&Take queries out of their class",
                lambda: self._controller.add_queries(self.query_list.get_selected_marks(), ""),
                "tag-off-outline",
            ),
            "remove": selection_action(
                "Re&move queries",
                self._remove_queries,
                "playlist-remove",
                tip="With their judgements",
            ),
        }

    def _update_summary(self) -> None:
        ground_truth, parts = self._controller.current_list, []
        if ground_truth:
            parts.append(format_count(len(ground_truth.queries), "query", "queries"))
            if ground_truth.classes:
                parts.append(format_count(len(ground_truth.classes), "class", "classes"))
            parts.append(format_count(ground_truth.judgement_count, "judgement"))
        self.summary_label.setText(", ".join(parts))
        self.commands.update_enabled()

    def _create_list(self) -> None:
        if name := dialogs.prompt_text(self, "New list", "Name of the list"):
            self._controller.apply_edit("New list", lambda *_: None, new_list=name)
            self._controller.set_building(True)

    def _rename_list(self) -> None:
        current_name = self.list_selector.currentText()
        if name := dialogs.prompt_text(self, "Rename list", "Name of the list", current_name):
            self._controller.apply_edit("Rename list", partial(edits.set_list_name, name=name))

    def _delete_list(self) -> None:
        name = self.list_selector.currentText()
        question = f"Delete “{name}” with all its judgements? You can undo this until you close."
        if dialogs.confirm_action(self, "Delete list", question, "Delete"):
            self._controller.apply_edit("Delete list", edits.delete_list)

    def _assign_class(self) -> None:
        marks, ground_truth = self.query_list.get_selected_marks(), self._controller.current_list
        assert ground_truth is not None
        current_name = max(ground_truth.queries[mark.sha256].class_name for mark in marks)
        if name := dialogs.prompt_text(self, "Put into a class", "Name of the class", current_name):
            self._controller.add_queries(marks, name)

    def _remove_queries(self) -> None:
        queries = [mark.sha256 for mark in self.query_list.get_selected_marks()]
        text = f"Remove {format_count(len(queries), 'query', 'queries')}"
        self._controller.apply_edit(text, partial(edits.remove_queries, queries=queries))

    def _add_external_query(self) -> None:
        def read_mark(path: Path) -> Mark:
            query = load_file_query(self._session.collection, path)
            return Mark(query.sha256, query.name, read_file(path))

        def add_mark(mark: Mark) -> None:
            self._controller.add_queries([mark])
            self._session.select_mark(mark)

        if path := dialogs.choose_input_file(self, "Add an outside image", IMAGE_PATTERNS):
            self._file_worker.submit_task(lambda _: read_mark(path), add_mark)

    def _import_judgements(self, *, as_new: bool) -> None:
        if path := dialogs.choose_input_file(self, "Import judgements", _IMPORT_FILE_FILTER):
            self._file_worker.submit_task(
                lambda _: read_resolved_records(self._session.collection, path),
                lambda resolved: self._merge_records(path, *resolved, as_new=as_new),
            )

    def _import_cases(self) -> None:
        def merge_cases(records: list[JudgementRecord]) -> None:
            if records:
                show_report = partial(self._show_merge_report, "The cases", [])
                change = partial(merge_records, records=records)
                self._controller.apply_edit("Add cases", change, show_report)

        self._file_worker.submit_task(
            lambda _: load_case_records(self._session.collection.work),
            lambda cases: merge_cases(choose_case_records(self, cases)),
        )

    def _merge_records(
        self, path: Path, records: list[JudgementRecord], unmatched: list[str], *, as_new: bool
    ) -> None:
        show_report = partial(self._show_merge_report, path.name, unmatched)
        if records:
            name = (
                _make_unique_name(path.stem, set(self._controller.list_names.values()))
                if as_new
                else ""
            )
            self._controller.apply_edit(
                "Import judgements",
                partial(merge_records, records=records),
                show_report,
                new_list=name,
            )
        else:
            show_report(MergeReport())

    def _show_merge_report(
        self, source: str, unmatched: list[str], merge_report: MergeReport
    ) -> None:
        lines = [
            f"{source} added {format_count(merge_report.added_query_count, 'query', 'queries')} "
            f"and {format_count(merge_report.added_judgement_count, 'judgement')}."
        ]
        conflicts = [] if self._controller.is_blind else merge_report.conflicts
        for label, count in (
            ("Adjudications", merge_report.adjudication_count),
            ("Withdrawals", merge_report.withdrawal_count),
            ("Already in the list", merge_report.duplicate_count),
            ("Disagreements with the list", len(conflicts)),
            ("Names that match no mark", len(unmatched)),
        ):
            if count:
                lines.append(f"{label}: {count:,}")
        details = "\n".join(conflicts + unmatched)
        dialogs.show_message(
            self, "Import judgements", "\n".join(lines), details, is_error=bool(details)
        )

    def _export_list(self) -> None:
        ground_truth, collection = self._controller.complete_list, self._session.collection
        assert ground_truth is not None
        name, file_filter = (
            f"{ground_truth.name.replace('/', '-')}.csv",
            "CSV (*.csv);;TREC qrels (*.qrels)",
        )
        if path := dialogs.choose_output_file(self, "Export judgements", name, file_filter):
            export: Callable[[GroundTruthList, NameResolver, Path], None] = export_csv
            if path.suffix.lower() != ".csv":
                export = partial(export_qrels, assessor=self._controller.evaluated_assessor)
            self._file_worker.enqueue_task(
                lambda _: export(
                    ground_truth, NameResolver(collection, collection.get_catalogue()), path
                ),
                lambda _: self._session.show_status(f"Saved {path}"),
            )


def _make_unique_name(name: str, existing_names: set[str]) -> str:
    casefolded_names = {existing_name.casefold() for existing_name in existing_names}
    candidates = (
        f"{name} {number}" if number > 1 else name for number in range(1, len(existing_names) + 2)
    )
    return next(
        candidate for candidate in candidates if candidate.casefold() not in casefolded_names
    )
