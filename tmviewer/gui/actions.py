"""Action tables, from which menus, toolbars, tooltips and the shortcut list are built."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import count

from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QToolBar, QToolButton, QWidget

from tmviewer.gui.theme import get_icon

ICON_SIZE = QSize(20, 20)
_creation_counter = count()


@dataclass(frozen=True)
class ActionSpec:
    """One command. `callback` takes no arguments; a toggle reads `actions[name].isChecked()`."""

    text: str
    callback: Callable[[], object]
    icon: str = ""
    shortcut: str = ""
    """Such as "Ctrl+O"; alternatives are separated by "; "."""
    menu: str = ""
    """"File", "Edit", "View", "Search", "Help" or a new menu; "View/Theme" is a submenu."""
    tip: str = ""
    """Additional tooltip text."""
    enabled: Callable[[], object] | None = None
    """Predicate evaluated by `ActionTable.update_enabled`."""
    checked: bool | None = None
    """Initial state of a checkable action."""
    group: str = ""
    """Name of a group of mutually exclusive actions."""
    separator_before: bool = False
    """Whether a separator precedes the action in its menu."""


class ActionTable(QObject):
    """A widget's actions. Shortcuts are active while it is visible; the window builds menus from
    them.
    """

    def __init__(self, owner: QWidget, specs: Mapping[str, ActionSpec]) -> None:
        super().__init__(owner)
        self.owner = owner
        self.creation_index = next(_creation_counter)
        """Menus list the tables in creation order."""
        self.specs = specs
        self._groups: dict[str, QActionGroup] = {}
        self._actions = {name: self._build_action(name, action) for name, action in specs.items()}
        owner.addActions(list(self._actions.values()))

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name]

    def update_enabled(self) -> None:
        """Enable or disable each action according to its `enabled` predicate."""
        for name, action in self.specs.items():
            if action.enabled is not None:
                self[name].setEnabled(bool(action.enabled()))

    def create_toolbar(self, *items: str | QWidget | None, labelled: bool = False) -> QToolBar:
        """Return a toolbar of `items`: action names, widgets, or None for a separator."""
        bar = QToolBar()
        bar.setIconSize(ICON_SIZE)
        if labelled:
            bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        for item in items:
            if item is None:
                bar.addSeparator()
            elif isinstance(item, str):
                bar.addAction(self[item])
                _make_accessible(bar.widgetForAction(self[item]), self[item])
            else:
                bar.addWidget(item)
        return bar

    def create_button(self, name: str) -> QToolButton:
        """Return a standalone button with the icon and text of the action `name`."""
        button = QToolButton()
        button.setDefaultAction(self[name])
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        _make_accessible(button, self[name])
        return button

    def _build_action(self, name: str, action: ActionSpec) -> QAction:
        qt_action = QAction(action.text, self)
        qt_action.setObjectName(name)
        if action.icon:
            qt_action.setIcon(get_icon(action.icon))
        qt_action.setShortcuts(
            QKeySequence.listFromString(action.shortcut) if action.shortcut else []
        )
        title = (
            f"{qt_action.toolTip()} ({format_shortcuts(qt_action)})"
            if action.shortcut
            else qt_action.toolTip()
        )
        qt_action.setToolTip(f"{title}\n{action.tip}".strip())
        if action.checked is not None or action.group:
            qt_action.setCheckable(True)
            qt_action.setChecked(bool(action.checked))
            qt_action.setIconVisibleInMenu(False)
        if action.group:
            if action.group not in self._groups:
                self._groups[action.group] = QActionGroup(self)
            qt_action.setActionGroup(self._groups[action.group])
        qt_action.triggered.connect(lambda: action.callback())
        return qt_action


def format_shortcuts(action: QAction) -> str:
    """Return the shortcuts of `action` in the platform's native notation."""
    native = QKeySequence.SequenceFormat.NativeText
    shortcut_texts = (
        shortcut.toString(native).replace("Return", "Enter") for shortcut in action.shortcuts()
    )
    return " or ".join(dict.fromkeys(shortcut_texts))


def _make_accessible(button: QWidget, action: QAction) -> None:
    button.setAccessibleName(action.iconText())
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
