"""The menu bar, built from action tables."""

from collections.abc import Iterable

from PySide6.QtWidgets import QMenu, QMenuBar

from tmviewer.gui.actions import ActionTable

_LEADING_MENUS = ("File", "Edit", "View", "Search")
_LAST_MENU = "Help"


class Menus:
    def __init__(self, bar: QMenuBar) -> None:
        self._bar = bar
        self._menus: dict[str, QMenu] = {}
        self.get_menu(_LAST_MENU)
        for name in _LEADING_MENUS:
            self.get_menu(name)

    def get_menu(self, path: str) -> QMenu:
        """Return the menu at `path`, such as "View/Theme", creating it if necessary."""
        if path not in self._menus:
            parent_path, _, title = path.rpartition("/")
            menu = self._menus[path] = QMenu(title, self._bar)
            if not parent_path:
                self._bar.insertMenu(self._menus[_LAST_MENU].menuAction(), menu)
        return self._menus[path]

    def populate_menus(self, tables: Iterable[ActionTable]) -> None:
        """Replace all menu entries with the actions of `tables`, with separators between tables."""
        for menu in self._menus.values():
            menu.clear()
        for actions in tables:
            for menu in self._menus.values():
                menu.addSeparator()
            for name, action in actions.specs.items():
                if not action.menu:
                    continue
                menu, parent_path = self.get_menu(action.menu), action.menu.rpartition("/")[0]
                if action.separator_before:
                    menu.addSeparator()
                if parent_path and menu.menuAction() not in self.get_menu(parent_path).actions():
                    self.get_menu(parent_path).addMenu(menu)
                menu.addAction(actions[name])
        for path, menu in self._menus.items():
            menu.menuAction().setVisible(not menu.isEmpty())
            # A hidden menu's mnemonic would shadow that of a visible one.
            if "/" not in path:
                menu.setTitle(path if menu.isEmpty() else f"&{path}")
