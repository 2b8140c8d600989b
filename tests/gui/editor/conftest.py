import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut
from PySide6.QtTest import QTest

from tests.gui import interactions
from tests.support.drafts import summarise_figures
from tmviewer.gui.editor.tab import EditorTab
from tmviewer.gui.session import Mark
from tmviewer.workspace import corrections

SHIFT, CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier


class EditorDriver:
    """Operates the editor tab with mouse and key events. Positions are in image pixels."""

    def __init__(self, qtbot, session, tab):
        self.qtbot, self.session, self.tab = qtbot, session, tab
        self.canvas, self.editor = tab.canvas, tab.editor

    def wait_until_idle(self):
        interactions.wait_until_idle(self.qtbot, self.session)

    def open_mark(self, name):
        catalogue = self.session.catalogue
        self.session.select_mark(Mark(catalogue.get_sha256(catalogue.find_row(name)), name))
        self.wait_until_idle()

    def press_keys(self, *keys):
        for key in keys:
            interactions.press_keys(self.canvas, key)

    def choose_item(self, box, text):
        while box.currentText() != text:
            interactions.press_keys(
                box, "Down" if box.findText(text) > box.currentIndex() else "Up"
            )
        self.wait_until_idle()

    def to_widget_point(self, point):
        return self.canvas.to_view(np.array(point, float)).toPoint()

    def click_points(self, *points, shift=False, control=False):
        modifiers = SHIFT if shift else CONTROL if control else interactions.NO_MODIFIER
        for point in points:
            QTest.mouseClick(
                self.canvas, interactions.LEFT_BUTTON, modifiers, self.to_widget_point(point)
            )

    def click_twice(self, point):
        self.click_points(point)
        QTest.mouseDClick(
            self.canvas,
            interactions.LEFT_BUTTON,
            interactions.NO_MODIFIER,
            self.to_widget_point(point),
        )

    def drag_through(self, *points, shift=False, release=True):
        modifiers = SHIFT if shift else interactions.NO_MODIFIER
        QTest.mousePress(
            self.canvas, interactions.LEFT_BUTTON, modifiers, self.to_widget_point(points[0])
        )
        for point in points[1:]:
            QTest.mouseMove(self.canvas, self.to_widget_point(point))
        if release:
            QTest.mouseRelease(
                self.canvas, interactions.LEFT_BUTTON, modifiers, self.to_widget_point(points[-1])
            )

    @property
    def mark_name(self):
        self.wait_until_idle()
        return self.editor.target.mark.name

    @property
    def decomposition(self):
        return self.editor.draft.decomposition

    @property
    def figure_summary(self):
        return sorted(summarise_figures(self.decomposition))

    @property
    def selected_kinds(self):
        return sorted(part.kind.value for part in self.editor.draft.figures)

    @property
    def selected_shape(self):
        """The one selected shape."""
        (shape,) = self.editor.draft.shapes.values()
        return shape

    @property
    def stored_versions(self):
        self.wait_until_idle()
        return corrections.load_versions(
            self.session.collection.work, self.editor.target.mark.sha256
        )


@pytest.fixture
def driver(qtbot, session):
    """A standalone tab showing trio.png: a disc at (110, 130), a triangle at (290, 150), a bar."""
    tab = EditorTab(session)
    qtbot.addWidget(tab)
    QShortcut("Ctrl+Z", tab, tab.undo_stack.undo)
    QShortcut("Ctrl+Y", tab, tab.undo_stack.redo)
    tab.hits.hide()
    editor_driver = EditorDriver(qtbot, session, interactions.show_widget(qtbot, tab))
    editor_driver.wait_until_idle()
    editor_driver.open_mark("trio.png")
    return editor_driver


@pytest.fixture
def window_driver(qtbot, window):
    """Like `driver`, but inside the main window."""
    window.collection_view.tabs.show_tab("correct")
    editor_driver = EditorDriver(
        qtbot, window.collection_view.session, window.collection_view.tabs.get_tab("correct")
    )
    editor_driver.wait_until_idle()
    editor_driver.open_mark("trio.png")
    return editor_driver
