"""The list of keyboard shortcuts."""

from collections.abc import Iterable, Mapping

from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from tmviewer.gui.actions import ActionTable, format_shortcuts
from tmviewer.gui.dialogs import Dialog
from tmviewer.gui.widgets.layouts import create_column

# Shortcuts that the grids and canvases handle directly, in every tab.
_BUILT_IN_SHORTCUTS = {
    "In thumbnails": [
        ("Move; with Shift, select several", "Arrows, Page Up, Page Down, Home, End"),
        ("Open, or search for this mark", "Enter or double click"),
        ("Judge relevant, or not relevant", "Y, N"),
        ("Larger or smaller thumbnails", "Ctrl+wheel"),
    ],
    "On a mark": [("Zoom", "Wheel"), ("Pan", "Drag with the middle button")],
}


class ShortcutsDialog(Dialog):
    def __init__(self, parent: QWidget, sections: Mapping[str, Iterable[ActionTable]]) -> None:
        self.tree = QTreeWidget()
        self.tree.setRootIsDecorated(False)
        self.tree.setAlternatingRowColors(True)
        self.tree.setAccessibleName("Keyboard shortcuts")
        self.tree.setHeaderLabels(["Command", "Keys"])
        self.tree.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        entries_by_section = {title: _list_shortcuts(tables) for title, tables in sections.items()}
        bold_font = self.tree.font()
        bold_font.setBold(True)
        for title, entries in (entries_by_section | _BUILT_IN_SHORTCUTS).items():
            section = QTreeWidgetItem(self.tree, [title])
            section.setFont(0, bold_font)
            section.addChildren([QTreeWidgetItem(list(entry)) for entry in entries])
        self.tree.expandAll()
        super().__init__(parent, "Keyboard shortcuts", create_column(self.tree))
        self.resize(640, 560)


def _list_shortcuts(tables: Iterable[ActionTable]) -> list[tuple[str, str]]:
    return [
        (action.text.replace("&", "").rstrip("…"), format_shortcuts(actions[name]))
        for actions in tables
        for name, action in actions.specs.items()
        if action.shortcut
    ]
