"""Rows, columns and splitters, with the same spacing throughout the window."""

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtWidgets import QBoxLayout, QLayout, QSplitter, QWidget

from tmviewer.gui.preferences import open_preferences

SPACING = 6
# Aligns a pane's heading with the tabs and buttons of adjacent panes.
HEADING_HEIGHT = 24

LayoutItem = QWidget | QLayout | None
"""None is a stretchable spacer."""


def create_row(*items: LayoutItem, stretch: LayoutItem = None, margin: int = 0) -> QBoxLayout:
    """Return a horizontal layout of `items`, in which `stretch` receives the extra space."""
    return _create_box_layout(QBoxLayout.Direction.LeftToRight, items, stretch, margin)


def create_column(*items: LayoutItem, stretch: LayoutItem = None, margin: int = 0) -> QBoxLayout:
    return _create_box_layout(QBoxLayout.Direction.TopToBottom, items, stretch, margin)


def create_pane(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def create_splitter(name: str, sizes: dict[QWidget, int], *, vertical: bool = False) -> QSplitter:
    """Return a splitter with the state saved under `name`, or else with the proportions `sizes`."""
    splitter = QSplitter(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal)
    splitter.setChildrenCollapsible(False)
    for index, widget in enumerate(sizes):
        splitter.addWidget(widget)
        splitter.setStretchFactor(index, 1)
    splitter.setSizes(list(sizes.values()))
    key = f"splitters/{name}"
    if isinstance(state := open_preferences().value(key), QByteArray):
        splitter.restoreState(state)
    splitter.setHandleWidth(SPACING + 2)
    splitter.splitterMoved.connect(lambda: open_preferences().setValue(key, splitter.saveState()))
    return splitter


def _create_box_layout(
    direction: QBoxLayout.Direction, items: tuple[LayoutItem, ...], stretch: LayoutItem, margin: int
) -> QBoxLayout:
    box = QBoxLayout(direction)
    box.setContentsMargins(margin, margin, margin, margin)
    box.setSpacing(SPACING)
    for item in items:
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item, int(item is stretch))
        else:
            box.addWidget(item, int(item is stretch))
    return box
