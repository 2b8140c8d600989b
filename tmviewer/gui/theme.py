"""Light and dark palettes, and theme-coloured icons."""

from enum import StrEnum

import qtawesome
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QIcon, QPalette, QPixmapCache
from PySide6.QtWidgets import QApplication

from tmviewer.gui.preferences import load_preference, save_preference
from tmviewer.runtime.resource_paths import RESOURCES

ColourRole = QPalette.ColorRole

# Enough for a high-DPI screen full of scaled thumbnails.
PIXMAP_CACHE_KILOBYTES = 64_000

# These four are backgrounds for white text in both themes.
SUCCESS_COLOUR = QColor("#1a7f45")
ERROR_COLOUR = QColor("#c9372c")
WARNING_COLOUR = QColor("#a85f00")
NEUTRAL_COLOUR = QColor("#5b6676")


class Theme(StrEnum):
    SYSTEM = "system"
    LIGHT = "light"
    DARK = "dark"


# Each role's light and dark colour.
_COLOURS = {
    ColourRole.Window: ("#f3f4f6", "#24272d"),
    ColourRole.WindowText: ("#1c2128", "#e4e7ec"),
    ColourRole.Base: ("#ffffff", "#1a1c21"),
    ColourRole.AlternateBase: ("#f7f8fa", "#202329"),
    ColourRole.Text: ("#1c2128", "#e4e7ec"),
    ColourRole.PlaceholderText: ("#626c7a", "#9aa3b1"),
    ColourRole.Button: ("#f8f9fb", "#31353d"),
    ColourRole.ButtonText: ("#1c2128", "#e4e7ec"),
    ColourRole.Light: ("#ffffff", "#3d424c"),
    ColourRole.Midlight: ("#e6e9ee", "#31353d"),
    ColourRole.Mid: ("#d2d7de", "#40454f"),
    ColourRole.Dark: ("#a9b0bb", "#14161a"),
    ColourRole.Highlight: ("#1f66d1", "#3574d6"),
    ColourRole.Accent: ("#1f66d1", "#3574d6"),
    ColourRole.HighlightedText: ("#ffffff", "#ffffff"),
    ColourRole.Link: ("#1a5cc0", "#7db1ff"),
    ColourRole.ToolTipBase: ("#ffffff", "#31353d"),
    ColourRole.ToolTipText: ("#1c2128", "#e4e7ec"),
}
_DISABLED_COLOURS = ("#a0a7b2", "#6b7380")

_STYLE = """
QToolBar { border: none; spacing: 1px; padding: 0; background: transparent; }
QToolBar::separator { width: 1px; height: 1px; margin: 5px 4px; background: palette(mid); }
QToolBar > QToolButton { border: 1px solid transparent; border-radius: 4px; padding: 2px; }
QToolBar > QToolButton:hover { background: palette(midlight); }
QToolBar > QToolButton:checked {
    background: rgba(53, 116, 214, 60); border-color: rgba(53, 116, 214, 130);
}
QToolBar > QToolButton:focus { border-color: palette(highlight); }
QToolBar > QToolButton::menu-indicator { image: none; }
QTabWidget::pane { border: none; border-top: 1px solid palette(mid); }
QTabBar::tab {
    padding: 5px 10px; border: none; border-bottom: 2px solid transparent;
    color: palette(placeholder-text);
}
QTabBar::tab:hover { background: palette(midlight); }
QTabBar::tab:selected { color: palette(text); border-bottom-color: palette(highlight); }
QTabBar::tab:selected:focus { background: palette(midlight); }
QTabBar#tabs::tab { padding: 7px 16px; }
QScrollBar:vertical { background: palette(base); width: 12px; }
QScrollBar:horizontal { background: palette(base); height: 12px; }
QScrollBar::handle { background: rgba(128, 136, 148, 130); border-radius: 4px; margin: 2px; }
QScrollBar::handle:vertical { min-height: 28px; }
QScrollBar::handle:horizontal { min-width: 28px; }
QScrollBar::handle:hover { background: rgba(128, 136, 148, 220); }
QScrollBar::handle:disabled { background: transparent; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: none; }
QTreeView::item, QListWidget::item { min-height: 20px; }
QDialogButtonBox { dialogbuttonbox-buttons-have-icons: 0; }
QSplitter::handle { background: transparent; }
QStatusBar { border-top: 1px solid palette(mid); }
QStatusBar::item { border: none; }
#notice { background: rgba(230, 160, 30, 45); border: 1px solid #c8902a; border-radius: 4px; }
"""
# Fusion draws outlines darker than a dark background, which hides unchecked checkboxes.
_DARK_STYLE = """
QCheckBox::indicator:unchecked, QRadioButton::indicator:unchecked,
QAbstractItemView::indicator:unchecked {
    width: 12px; height: 12px; border: 1px solid palette(placeholder-text);
    background: palette(base);
}
QCheckBox, QRadioButton { min-height: 19px; }
QRadioButton::indicator:unchecked { border-radius: 7px; }
"""

# Icons read these at paint time, so mutating them recolours every icon.
_ICON_COLOUR = QColor(_COLOURS[ColourRole.Text][0])
_DISABLED_ICON_COLOUR = QColor(_DISABLED_COLOURS[0])


def get_icon(name: str, colour: QColor | None = None) -> QIcon:
    """Return the Material Design icon `name`, in `colour` or the theme's text colour."""
    icon: QIcon = qtawesome.icon(
        f"mdi6.{name}",
        color=_ICON_COLOUR if colour is None else colour,
        color_disabled=_DISABLED_ICON_COLOUR,
        color_selected=_COLOURS[ColourRole.HighlightedText][0],
    )
    return icon


def configure_application(application: QApplication) -> None:
    """Set the name, icon, style and palette of `application`."""
    application.setApplicationName("tmviewer")
    application.setDesktopFileName("tmviewer")
    application.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
    application.setAttribute(Qt.ApplicationAttribute.AA_UseStyleSheetPropagationInWidgetStyles)
    QPixmapCache.setCacheLimit(PIXMAP_CACHE_KILOBYTES)
    # The only style that respects the palette on every platform.
    application.setStyle("Fusion")
    application.styleHints().colorSchemeChanged.connect(_apply_theme)
    _apply_theme()


def get_theme() -> Theme:
    return next((theme for theme in Theme if theme == load_preference("theme", "")), Theme.SYSTEM)


def set_theme(theme: Theme) -> None:
    save_preference("theme", theme)
    _apply_theme()


def _apply_theme() -> None:
    theme = get_theme()
    system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    dark = system_is_dark if theme is Theme.SYSTEM else theme is Theme.DARK
    palette = QPalette(
        QColor(_COLOURS[ColourRole.Button][dark]), QColor(_COLOURS[ColourRole.Window][dark])
    )
    for role, colours in _COLOURS.items():
        palette.setColor(role, QColor(colours[dark]))
    for role in (ColourRole.WindowText, ColourRole.Text, ColourRole.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(_DISABLED_COLOURS[dark]))
    _ICON_COLOUR.setRgb(palette.color(ColourRole.Text).rgb())
    _DISABLED_ICON_COLOUR.setRgb(QColor(_DISABLED_COLOURS[dark]).rgb())
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    application.setPalette(palette)
    application.setStyleSheet(_STYLE + _DARK_STYLE * dark)
