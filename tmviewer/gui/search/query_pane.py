"""The query pane: loading the query, displaying it and selecting a part of it."""

__lazy_modules__ = ["tmviewer.search.query"]

from functools import partial
from typing import Any

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from tmviewer.decomposition.layout_graph.graph import LayoutGraph
from tmviewer.decomposition.model import Decomposition
from tmviewer.gui.actions import ActionSpec, ActionTable
from tmviewer.gui.dialogs import IMAGE_PATTERNS, choose_input_file
from tmviewer.gui.search.controller import SearchController
from tmviewer.gui.search.history import History
from tmviewer.gui.search.image_source import (
    ImageSource,
    choose_page,
    create_file_source,
    create_mime_source,
)
from tmviewer.gui.search.query_canvas import QueryCanvas
from tmviewer.gui.search.wording_bar import WordingBar
from tmviewer.gui.session import Mark, Session
from tmviewer.gui.widgets.high_resolution_loader import HighResolutionLoader
from tmviewer.gui.widgets.labels import ElidedLabel, Heading, format_count
from tmviewer.gui.widgets.layouts import HEADING_HEIGHT, create_column, create_row
from tmviewer.gui.widgets.legend import Legend
from tmviewer.rendering.overlay import format_figure_name
from tmviewer.search.query import QueryImage


class QueryPane(QWidget):
    def __init__(self, session: Session, searcher: SearchController) -> None:
        super().__init__()
        self._session, self._searcher = session, searcher
        self._history: History[tuple[Mark, Any, str, Mark | None]] = History()
        self._displayed_mark: Mark | None = None
        self.name = ElidedLabel(muted=True)
        self.hint = ElidedLabel(muted=True)
        self.canvas = QueryCanvas()
        self._no_query_text = self.canvas.empty_text
        self.canvas.set_part(session.part)
        self.canvas.part_selected.connect(lambda part: session.select_mark(session.mark, part))
        self._high_resolution_loader = HighResolutionLoader(session, self.canvas)
        self.wording_bar = WordingBar(session)
        self.legend = Legend(self.canvas)
        self.commands = ActionTable(
            self,
            self._build_source_actions()
            | self._build_part_actions()
            | self.canvas.build_zoom_actions(),
        )
        self.figures_menu = QMenu(self)
        self.figures_menu.aboutToShow.connect(self._populate_figures_menu)
        self.commands["figures"].setMenu(self.figures_menu)
        bar = self.commands.create_toolbar(
            *("back", "forward", None, "open_image", "paste", None),
            *("choose", "figures", "whole", None, "pan", "zoom_in", "zoom_out", "fit"),
        )
        button = bar.widgetForAction(self.commands["figures"])
        assert isinstance(button, QToolButton)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        heading = create_row(Heading("Query"), self.name, stretch=self.name)
        heading.addStrut(HEADING_HEIGHT)
        self.setLayout(
            create_column(
                heading,
                bar,
                self.wording_bar,
                self.canvas,
                self.hint,
                self.legend,
                stretch=self.canvas,
            )
        )
        session.mark_changed.connect(lambda: self.canvas.set_part(session.part))
        searcher.started.connect(self._on_search_started)
        searcher.cleared.connect(self._on_search_started)
        searcher.loaded.connect(self._show_query)
        self.commands.update_enabled()

    def open_source(self, source: ImageSource) -> None:
        if page := choose_page(self, source):
            self._searcher.open_image(page.name, page.read)

    def _build_source_actions(self) -> dict[str, ActionSpec]:
        return {
            "open_image": ActionSpec(
                "Search for an &image…",
                self._open_file,
                "file-image-plus-outline",
                "Ctrl+Shift+O",
                "Search",
            ),
            "paste": ActionSpec(
                "Search for the &clipboard's image",
                self._paste_image,
                "content-paste",
                "Ctrl+V",
                "Search",
            ),
            "back": ActionSpec(
                "&Back",
                partial(self._navigate_history, -1),
                "arrow-left",
                "Alt+Left",
                "Search",
                enabled=partial(self._history.can_move_by, -1),
            ),
            "forward": ActionSpec(
                "&Forward",
                partial(self._navigate_history, 1),
                "arrow-right",
                "Alt+Right",
                "Search",
                enabled=partial(self._history.can_move_by, 1),
            ),
        }

    def _build_part_actions(self) -> dict[str, ActionSpec]:
        session = self._session
        return {
            "figures": ActionSpec(
                "Search by fi&gures",
                lambda: None,
                "shape-outline",
                menu="Search",
                enabled=lambda: self.canvas.full_decomposition,
                separator_before=True,
            ),
            "whole": ActionSpec(
                "Search by the &whole mark",
                lambda: session.select_mark(session.mark),
                "selection-remove",
                "Esc",
                "Search",
                enabled=lambda: session.part,
            ),
            "correct": ActionSpec(
                "C&orrect the query's figures",
                partial(session.show_tab, "correct"),
                "vector-square-edit",
                menu="Search",
                enabled=lambda: session.mark,
            ),
            "choose": ActionSpec(
                "Choose a part",
                partial(self.canvas.set_panning, False),
                "crop",
                tip="Drag a rectangle, or click figures",
                checked=True,
                group="tool",
            ),
            "pan": ActionSpec(
                "Pan",
                partial(self.canvas.set_panning, True),
                "hand-back-right-outline",
                tip="The middle button and the arrow keys pan at any time",
                group="tool",
            ),
        }

    def _open_file(self) -> None:
        if path := choose_input_file(self, "Search for an image", IMAGE_PATTERNS):
            self.open_source(create_file_source(path))

    def _paste_image(self) -> None:
        mime: QMimeData | None = QGuiApplication.clipboard().mimeData()
        if mime is not None and (source := create_mime_source(mime, "Pasted image")):
            self.open_source(source)
        else:
            self._session.show_status("The clipboard holds no image.")

    def _navigate_history(self, offset: int) -> None:
        mark, part, *_ = self._history.move_by(offset)
        self._session.select_mark(mark, part)
        self.commands.update_enabled()

    def _on_search_started(self) -> None:
        mark, part = self._session.query, self._session.part
        self.canvas.set_part(part)
        self.name.setText(mark.name if mark else "")
        if mark is not None:
            self._history.push_item((mark, part, mark.wording, mark.explored_from))
        if mark is None or mark != self._displayed_mark:
            self._displayed_mark = self.canvas.full_decomposition = None
            if mark is None:
                self.canvas.empty_text = self._no_query_text
            else:
                self.canvas.empty_text = (
                    "" if mark.sha256 else "The query is a wording, with no image."
                )
            self.canvas.set_mark(None)
            self.hint.setText("")
        self.commands.update_enabled()

    def _show_query(self, query: QueryImage, displayed: Decomposition, graph: LayoutGraph) -> None:
        if self._displayed_mark is None:
            self._displayed_mark = self._session.mark
            self.canvas.set_mark(query.ink.picture)
            self._high_resolution_loader.schedule_load(self._displayed_mark)
        self.canvas.full_decomposition = query.decomposition
        self.canvas.text_lines = query.text_lines
        self.canvas.set_overlay(displayed, graph)
        figures = format_count(len(displayed.figures), "figure")
        if self.canvas.selected_figures:
            selected_count = len(self.canvas.selected_figures)
            hint = f"Searching by {selected_count} of {figures}. Esc for the whole mark."
        elif self._session.part:
            hint = "Searching by the rectangle. Esc for the whole mark."
        else:
            summary = f"{figures}, corrected" if query.corrected else figures
            hint = f"{summary}. Drag or click to search by a part."
        self.hint.setText(hint)
        self.commands.update_enabled()

    def _populate_figures_menu(self) -> None:
        self.figures_menu.clear()
        decomposition = self.canvas.full_decomposition
        for index, figure in enumerate(decomposition.figures if decomposition else ()):
            entry = self.figures_menu.addAction(f"{index + 1}. {format_figure_name(figure)}")
            entry.setCheckable(True)
            entry.setChecked(index in self.canvas.selected_figures)
            entry.triggered.connect(lambda _=False, index=index: self.canvas.toggle_figure(index))
