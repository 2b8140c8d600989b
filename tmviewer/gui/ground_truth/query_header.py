"""The query and the selected candidate side by side, with the judging progress."""

from PySide6.QtWidgets import QWidget

from tmviewer.gui.ground_truth.controller import GroundTruthController
from tmviewer.gui.session import Mark, Session
from tmviewer.gui.widgets.canvas import Canvas
from tmviewer.gui.widgets.labels import ElidedLabel, Heading, Label
from tmviewer.gui.widgets.layouts import create_column, create_row
from tmviewer.imaging.loading import read_picture
from tmviewer.imaging.picture import Picture
from tmviewer.runtime.errors import UserError


class MarkView(Canvas):
    """Displays a mark without its overlay, loading the image in a worker."""

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(name, name)
        self._collection = session.collection
        self._worker = session.create_worker(self)
        self._mark: Mark | None = None
        self.setFixedSize(164, 132)

    def show_mark(self, mark: Mark | None) -> None:
        def load_picture(mark: Mark) -> Picture | None:
            try:
                return (
                    read_picture(mark.data)
                    if mark.data
                    else self._collection.load_picture(mark.sha256)
                )
            except UserError:
                return None

        if mark != self._mark:
            self._mark = mark
            self.set_mark(None)
            self._worker.submit_task(lambda _: load_picture(mark) if mark else None, self.set_mark)


class QueryHeader(QWidget):
    def __init__(self, session: Session, add_button: QWidget) -> None:
        """`add_button` is shown for a mark that is not a query of the list yet."""
        super().__init__()
        self._controller = session.get_shared(GroundTruthController)
        self._query: Mark | None = None
        self._add_button = add_button
        self.query_view = MarkView(session, "Query")
        self.candidate_view = MarkView(session, "Select a candidate to see it here")
        self.name_label = ElidedLabel()
        self.progress_label = Label(wrap=True, muted=True)
        self.progress_label.setMinimumWidth(1)  # A class's name must not widen the pane.
        details_layout = create_column(
            Heading("Query"),
            self.name_label,
            self.progress_label,
            None,
            create_row(add_button, None),
        )
        self.setLayout(
            create_row(self.query_view, self.candidate_view, details_layout, stretch=details_layout)
        )
        self.setFixedHeight(self.query_view.height())
        session.judgements_changed.connect(self._update_progress)

    def set_query(self, query: Mark | None) -> None:
        self._query = query
        self.query_view.show_mark(query)
        self.name_label.setText(query.name if query else "None yet")
        self._update_progress()

    def _update_progress(self) -> None:
        ground_truth, query = self._controller.current_list, self._query
        listed_query = ground_truth.queries.get(query.sha256) if ground_truth and query else None
        self._add_button.setVisible(query is not None and listed_query is None)
        if query is None:
            lines = ["Select a mark in any tab, or add queries from All marks."]
        elif listed_query is None:
            lines = ["Not in this list until you add it or judge a candidate."]
        else:
            relevant_count, judged_count, pool_judged_count, pool_size = (
                self._controller.get_progress(query.sha256)
            )
            lines = [
                listed_query.class_name and f"Class: {listed_query.class_name}",
                f"{relevant_count} relevant, {judged_count - relevant_count} not relevant",
                f"{pool_judged_count} of {pool_size} pooled marks judged" if pool_size else "",
            ]
        self.progress_label.setText("\n".join(filter(None, lines)))
