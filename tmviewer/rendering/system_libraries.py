"""Check that the system libraries and the display that Qt requires are available.

Qt aborts the process if it cannot load its platform plugin, so call these checks first.
"""

import ctypes
import os
import platform
import sys

from tmviewer.runtime.errors import UserError

# Maps each library's file name to its (Debian, Fedora) package names.
_PAINTING_LIBRARIES = {
    "libGL.so.1": ("libgl1", "mesa-libGL"),
    "libEGL.so.1": ("libegl1", "mesa-libEGL"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
}
_X11_LIBRARIES = {
    "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb"),
    "libxcb-xkb.so.1": ("libxcb-xkb1", "libxcb"),
}


def check_display() -> None:
    """Raise `UserError` with the remedy if a window cannot be opened."""
    if sys.platform != "linux":
        return
    qt_platform = os.environ.get("QT_QPA_PLATFORM", "")
    uses_x11 = qt_platform == "xcb" or not (qt_platform or os.environ.get("WAYLAND_DISPLAY"))
    check_libraries(x11=uses_x11)
    if uses_x11 and not _can_connect_to_display():
        raise UserError(
            "There is no display to open the window on. Start tmviewer from a desktop, "
            "or use the commands that `tmviewer --help` lists."
        )


def check_libraries(*, x11: bool = False) -> None:
    """Raise `UserError` with an install command if painting (or `x11`) libraries are missing."""
    if sys.platform != "linux":
        return
    required = _PAINTING_LIBRARIES | _X11_LIBRARIES if x11 else _PAINTING_LIBRARIES
    missing = [packages for name, packages in required.items() if not _can_load_library(name)]
    if missing:
        is_fedora = _is_fedora()
        packages = " ".join(dict.fromkeys(names[is_fedora] for names in missing))
        command = f"sudo {'dnf' if is_fedora else 'apt'} install {packages}"
        raise UserError(f"Qt needs system libraries that are missing. Install them with: {command}")


def _can_load_library(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _is_fedora() -> bool:
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return False
    return "fedora" in f"{release['ID']} {release.get('ID_LIKE', '')}"


def _can_connect_to_display() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    is_connected = not xcb.xcb_connection_has_error(connection)
    xcb.xcb_disconnect(connection)
    return is_connected
