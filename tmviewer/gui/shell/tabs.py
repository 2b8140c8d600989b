"""The three tabs, each built when it is first shown or prepared."""

__lazy_modules__ = [
    "tmviewer.gui.editor.tab",
    "tmviewer.gui.ground_truth.tab",
    "tmviewer.gui.search.tab",
]

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QTabWidget, QWidget

from tmviewer.gui.editor.tab import EditorTab
from tmviewer.gui.ground_truth.tab import GroundTruthTab
from tmviewer.gui.search.tab import SearchTab
from tmviewer.gui.session import Session
from tmviewer.gui.theme import get_icon
from tmviewer.gui.widgets.layouts import SPACING, create_column, create_pane

TabFactory = Callable[[Session], QWidget]
# Long enough for pending input and painting to be processed.
PREPARATION_INTERVAL_MS = 50


@dataclass(frozen=True)
class TabSpec:
    title: str
    icon: str
    manual_page: str
    import_factory: Callable[[], TabFactory]
    """Imports the tab's module, which is slow. May be called from any thread."""


TABS = {
    "search": TabSpec("Search", "image-search-outline", "searching", lambda: SearchTab),
    "correct": TabSpec("Correct", "vector-square-edit", "correcting", lambda: EditorTab),
    "truth": TabSpec(
        "Ground truth", "clipboard-check-outline", "ground-truth", lambda: GroundTruthTab
    ),
}


class Tabs(QTabWidget):
    tab_shown = Signal(QWidget)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._tabs_by_name: dict[str, QWidget] = {}
        self._focus_widgets: dict[str, QWidget] = {}
        self._pages = {name: create_column(margin=SPACING) for name in TABS}
        self.tabBar().setObjectName("tabs")
        self.tabBar().setAccessibleName("Tabs")
        for name, tab in TABS.items():
            self.addTab(create_pane(self._pages[name]), get_icon(tab.icon), tab.title)
        self.currentChanged.connect(self._on_current_changed)
        session.tab_requested.connect(self.show_tab)

    def get_tab(self, name: str) -> QWidget:
        tab = self._create_tab(name)
        if name not in self._focus_widgets:
            self._pages[name].addWidget(tab)
            # A focus proxy would make the Tab key skip all widgets that precede it.
            self._focus_widgets[name] = tab.focusProxy() or tab
            tab.setFocusProxy(None)  # type: ignore[arg-type]
        return tab

    def prepare_tabs(self) -> None:
        """Build all tabs before they are shown, in short steps while the session is idle."""
        steps = (self._create_tab, self.get_tab, self._polish_tab, self._lay_out_tab)
        self._run_steps(partial(step, name) for name in TABS for step in steps)

    def _run_steps(self, steps: Iterator[Callable[[], object]]) -> None:
        if not self._session.is_busy:
            if (step := next(steps, None)) is None:
                return
            step()
        QTimer.singleShot(PREPARATION_INTERVAL_MS, self, partial(self._run_steps, steps))

    def _polish_tab(self, name: str) -> None:
        self.get_tab(name).ensurePolished()

    def _lay_out_tab(self, name: str) -> None:
        page = self._pages[name].parentWidget()
        assert page
        page.resize(self.currentWidget().size())
        self._pages[name].activate()

    def show_tab(self, name: str) -> None:
        """Activate the tab `name` and focus the widget that it declared as its focus proxy."""
        index = list(TABS).index(name)
        if index == self.currentIndex():
            self._on_current_changed(index)
        else:
            self.setCurrentIndex(index)
        self._focus_widgets[name].setFocus()

    def _create_tab(self, name: str) -> QWidget:
        if name not in self._tabs_by_name:
            self._tabs_by_name[name] = TABS[name].import_factory()(self._session)
        return self._tabs_by_name[name]

    def _on_current_changed(self, index: int) -> None:
        name = list(TABS)[index]
        self.tab_shown.emit(self.get_tab(name))
        # Do not interrupt arrow-key navigation in the tab bar.
        if not self.tabBar().hasFocus():
            self._focus_widgets[name].setFocus()
