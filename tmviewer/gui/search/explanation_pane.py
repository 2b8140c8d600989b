"""The "Why this hit" pane, which compares the query with the selected result."""

__lazy_modules__ = ["tmviewer.search.explanation"]

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from tmviewer.gui.actions import ActionSpec, ActionTable
from tmviewer.gui.dialogs import Dialog
from tmviewer.gui.search.comparison_view import ComparisonView
from tmviewer.gui.session import Session
from tmviewer.gui.thumbnails.tile import format_match
from tmviewer.gui.widgets.labels import Heading, Label
from tmviewer.gui.widgets.layouts import create_column
from tmviewer.measures.wording_comparison import WordingComparison
from tmviewer.rendering.comparison import ComparisonRenderer
from tmviewer.rendering.overlay import format_figure_name
from tmviewer.rendering.wording import format_comparison_html
from tmviewer.runtime.job import Job
from tmviewer.search.bands import get_band
from tmviewer.search.explanation import Explanation, ExplanationSummary, explain_filing

# Further pairs contribute little to the score, and would leave too little space for the pictures.
MAX_LISTED_PAIRS = 7
_PLACEHOLDER_TEXT = "Click a result to see why it was found."

type _Comparison = tuple[ExplanationSummary, ComparisonRenderer | None, list[QImage]]


class _WordingLabel(Label):
    """The two marks' words with the matching letters highlighted; hidden if none match."""

    def __init__(self) -> None:
        super().__init__(wrap=True)
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setAccessibleName("The matching letters")

    def show_wording(self, comparison: WordingComparison | None) -> None:
        self.setVisible(bool(comparison and comparison.clause))
        if comparison:
            label_colour = self.palette().placeholderText().color().name()
            self.setText(format_comparison_html(comparison, label_colour))


class ExplanationPane(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._worker = session.create_worker(self)
        self.band = Heading()
        self.sentence = Label(wrap=True)
        self.wording = _WordingLabel()
        self.view = ComparisonView()
        self.view.enlarge_requested.connect(self._show_enlarged)
        enlarge = ActionSpec(
            "&Enlarge the comparison",
            self._show_enlarged,
            "arrow-expand",
            "Ctrl+E",
            "View",
            enabled=lambda: self.view.comparison,
        )
        self.commands = ActionTable(self, {"enlarge": enlarge})
        self.setLayout(
            create_column(self.band, self.sentence, self.wording, self.view, stretch=self.view)
        )
        session.hit_changed.connect(self._start_comparison)
        self._show_placeholder(_PLACEHOLDER_TEXT)

    def _start_comparison(self) -> None:
        session = self._session
        collection, hit, results = session.collection, session.hit, session.results
        self._worker.cancel_tasks()
        if hit is None or results is None:
            self._show_placeholder(_PLACEHOLDER_TEXT if hit is None else "Comparing…")
            return
        query, request = results.query, results.request
        if not request.is_similarity_search:
            self._show_placeholder("This hit was looked up, not compared with a query.")
            return
        side, pixel_ratio = self.view.panel_side, self.view.devicePixelRatio()

        def build_comparison(_: Job) -> _Comparison:
            explanation = explain_filing(collection, query, request, hit.name, hit.sha256)
            if not (query and isinstance(explanation, Explanation)):
                return explanation, None, []
            query_picture = (
                query.effective_query.cropped_picture if query.part else query.ink.picture
            )
            comparison = ComparisonRenderer(
                query_picture, collection.load_picture(hit.sha256), explanation
            )
            return explanation, comparison, comparison.render_panels(side, pixel_ratio)

        band = format_match(get_band(hit.score), hit.matched_by) if request.has_score_bands else ""
        self._worker.submit_task(
            build_comparison,
            lambda result: self._show_comparison(band, *result),
            self._on_comparison_failed,
        )

    def _show_comparison(
        self,
        band: str,
        explanation: ExplanationSummary,
        comparison: ComparisonRenderer | None,
        panels: list[QImage],
    ) -> None:
        self.band.setText(band)
        self.band.setVisible(bool(band))
        self.sentence.setText(explanation.sentence)
        self.sentence.show()
        self.wording.show_wording(explanation.wording)
        if comparison:
            self.view.show_comparison(comparison, panels)
        else:
            self.view.show_scores(explanation.scores)
        self.commands.update_enabled()

    def _show_placeholder(self, text: str) -> None:
        self.band.hide()
        self.sentence.hide()
        self.wording.hide()
        self.view.empty_text = text
        self.view.show_comparison(None, [])
        self.commands.update_enabled()

    def _on_comparison_failed(self, error: Exception) -> None:
        self._show_placeholder(
            f"This hit cannot be compared: {self._session.describe_error(error)}"
        )

    def _show_enlarged(self) -> None:
        if (comparison := self.view.comparison) is None:
            return
        view = ComparisonView()
        view.show_comparison(comparison, [])
        sentence = Label(comparison.explanation.sentence, wrap=True)
        wording, pairs = _WordingLabel(), _format_pairs(comparison)
        dialog = Dialog(
            self,
            "Why this hit",
            create_column(sentence, wording, view, Label("\n".join(pairs)), stretch=view),
        )
        wording.show_wording(comparison.explanation.wording)
        dialog.resize(1120, 510 + len(pairs) * self.fontMetrics().lineSpacing())
        dialog.open()


def _format_pairs(comparison: ComparisonRenderer) -> list[str]:
    explanation = comparison.explanation
    return [
        f"{number}.  {format_figure_name(explanation.query.figures[pair.query_figure])} ↔ "
        f"{format_figure_name(explanation.hit.figures[pair.hit_figure])}:  "
        f"{pair.similarity:.2f} alike, "
        f"{pair.contribution:.0%} of the figures' score"
        for number, pair in enumerate(explanation.pairs[:MAX_LISTED_PAIRS], 1)
    ]
