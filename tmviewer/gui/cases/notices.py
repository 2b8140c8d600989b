"""The notices of the current case, above the results."""

from PySide6.QtWidgets import QWidget

from tmviewer.examination import decision_store
from tmviewer.examination.follow_up import find_new_hits
from tmviewer.examination.search_log import find_batch_conflicts
from tmviewer.examination.store import Case
from tmviewer.gui.cases.controller import CaseController
from tmviewer.gui.cases.searches_page import LoggedHitsDialog
from tmviewer.gui.session import Session
from tmviewer.gui.widgets.labels import format_count
from tmviewer.gui.widgets.layouts import create_column
from tmviewer.gui.widgets.notice import Notice

MAX_LISTED_CHANGES = 3


class CaseNotices(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._controller = session, session.get_shared(CaseController)
        self._notices = [Notice() for _ in range(4)]
        self.exploring, self.new_hits, self.status_changes, self.batch_conflicts = self._notices
        self.setLayout(create_column(*self._notices))
        self.hide()
        self._controller.changed.connect(self._update_notices)
        session.mark_changed.connect(self._update_notices)

    def _update_notices(self) -> None:
        controller, query = self._controller, self._session.query
        details, search = controller.details, controller.displayed_search
        decided = {(each.name, each.sha256) for each in details.decisions}

        text = ""
        if query and query.explored_from:
            title = details.case.title if details.case else query.explored_from.name
            text = f"Exploring from “{title}”. What you cite or dismiss goes to its case."
        self.exploring.set_message(text, "Back to it", controller.return_to_application)

        hits = find_new_hits(details.search_log, search) if search else []
        count = sum((hit.name, hit.sha256) not in decided for hit in hits)
        text = f"{format_count(count, 'hit is', 'hits are')} new since the case's previous search."
        self.new_hits.set_message(text if count else "")

        changes = details.status_changes[:MAX_LISTED_CHANGES]
        text = " ".join(f"The cited mark {change}" for change in changes)
        if remaining_count := len(details.status_changes) - len(changes):
            text += f" {remaining_count:,} more changed."
        self.status_changes.set_message(text, "Noted", self._acknowledge_status_changes)

        hits = find_batch_conflicts(details.search_log)
        count = sum((hit.name, hit.sha256) not in decided for hit in hits)
        text = f"Resembles {format_count(count, 'application')} of its batch."
        self.batch_conflicts.set_message(text if count else "", "Show", self._show_batch_conflicts)
        self.setVisible(not all(notice.isHidden() for notice in self._notices))

    def _acknowledge_status_changes(self) -> None:
        work = self._controller.work_file
        changes = self._controller.details.status_changes[:MAX_LISTED_CHANGES]

        def store_statuses(case: Case) -> None:
            for each in changes:
                decision_store.edit_decision(
                    work, case.id, each.citation.name, "status", each.status
                )

        self._controller.edit_case(store_statuses)

    def _show_batch_conflicts(self) -> None:
        log = self._controller.details.search_log
        search = next(each for each in reversed(log) if each.request.batch_directory)
        LoggedHitsDialog(self.window(), self._controller, search).open()
