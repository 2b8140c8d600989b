"""The row above the results: the concept setup button or, once enabled, the text query field."""

from PySide6.QtWidgets import QLineEdit, QWidget

from tmviewer.gui.actions import ActionSpec, ActionTable
from tmviewer.gui.models.controller import ModelController, ModelStatus
from tmviewer.gui.models.setup_dialog import SetupTexts
from tmviewer.gui.session import Session
from tmviewer.gui.widgets.labels import ElidedLabel
from tmviewer.gui.widgets.layouts import create_column, create_pane, create_row
from tmviewer.gui.widgets.notice import Notice
from tmviewer.measures.concept.model_files import SIGLIP
from tmviewer.search.request import SearchRequest

SETUP_TEXTS = SetupTexts(
    "Search by concept",
    "A pretrained image model knows two different drawings of an eagle for the same thing. "
    "With it the combined measure finds more conflicts, and you can search by typing words, "
    "such as “an eagle holding a key”.",
    "It reads every mark once, in the background, which takes several times as long as indexing. "
    "You can search meanwhile. No mark and no word ever leaves this computer.",
)


class ConceptBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._ranked_without_concepts = False
        self._controller = ModelController(session, self, SIGLIP, SETUP_TEXTS)
        self.field = QLineEdit(clearButtonEnabled=True)
        self.field.setPlaceholderText("Describe a mark, such as “an eagle holding a key”")
        self.field.setAccessibleName("Search by description")
        self.field.returnPressed.connect(self._search_text)
        self.field.textEdited.connect(lambda text: None if text else self._search_text())
        self.commands = ActionTable(self, self._build_actions())
        hint = ElidedLabel("Finds a motif however it is drawn, also from a description", muted=True)
        self.setup_pane = create_pane(
            create_row(self.commands.create_button("concept"), hint, stretch=hint)
        )
        self.notice = Notice()
        self.setLayout(create_column(self.setup_pane, self.field, self.notice))
        self.field.hide()
        self.commands.update_enabled()
        self._controller.status_changed.connect(self._on_status_changed)
        session.search_requested.connect(lambda request: self.field.setText(request.description))
        session.mark_changed.connect(self.field.clear)
        session.results_changed.connect(self._on_results_changed)

    def _build_actions(self) -> dict[str, ActionSpec]:
        return {
            "words": ActionSpec(
                "Search by &description",
                self._focus_query_field,
                "text-search",
                "Ctrl+K",
                "Search",
                separator_before=True,
            ),
            "concept": ActionSpec(
                "Search by &concept…",
                self._controller.open_setup_dialog,
                "lightbulb-outline",
                menu="Search",
            ),
            "no_concept": ActionSpec(
                "Switch search by concept &off",
                self._controller.disable_model,
                menu="Search",
                enabled=lambda: self._controller.status.enabled,
            ),
        }

    def _focus_query_field(self) -> None:
        if self.field.isHidden():
            self._controller.open_setup_dialog()
        else:
            self.field.setFocus()
            self.field.selectAll()

    def _search_text(self) -> None:
        session, query_text = self._session, self.field.text().strip()

        if query_text:
            session.search_requested.emit(SearchRequest(by_image=False, description=query_text))
        elif session.results is None or session.results.query is None:
            session.select_mark(session.query, session.part)

    def _on_status_changed(self, previous_status: ModelStatus) -> None:
        status = self._controller.status
        self.setup_pane.setVisible(not status.enabled)
        self.field.setVisible(status.enabled)
        self.commands.update_enabled()
        self._update_notice()
        # Retry a search that was rejected. Displayed results are never replaced automatically.
        if status.can_rank and not previous_status.can_rank and self._session.results is None:
            self._repeat_search()

    def _on_results_changed(self) -> None:
        self._ranked_without_concepts = not self._controller.status.can_rank
        self._update_notice()

    def _update_notice(self) -> None:
        status, results = self._controller.status, self._session.results
        if status.unavailable_reason and not status.can_run:
            self.notice.set_message(
                status.unavailable_reason, "Set up…", self._controller.open_setup_dialog
            )
        elif status.unavailable_reason and self._controller.is_pass_running:
            self.notice.set_message(
                "Concepts are being read. Until all are, only geometry can rank."
            )
        elif status.unavailable_reason:
            self.notice.set_message(
                status.unavailable_reason, "Read them", self._controller.request_pass
            )
        elif results and results.query and status.can_rank and self._ranked_without_concepts:
            text = "Concepts were read after this search."
            self.notice.set_message(text, "Search again", self._repeat_search)
        else:
            self.notice.set_message("")

    def _repeat_search(self) -> None:
        self._session.settings_changed.emit()
