"""Per-user preferences that persist between runs."""

import json

from platformdirs import user_config_path
from PySide6.QtCore import QSettings


def open_preferences() -> QSettings:
    return QSettings(str(user_config_path("tmviewer") / "window.ini"), QSettings.Format.IniFormat)


def save_preference(key: str, value: object) -> None:
    """Store the JSON-serializable `value` under `key`."""
    open_preferences().setValue(key, json.dumps(value))


def load_preference[T](key: str, default: T) -> T:
    """Return the value under `key`, or `default` if it is missing or has a different type."""
    try:
        value = json.loads(str(open_preferences().value(key)))
    except ValueError:
        return default
    return value if type(value) is type(default) else default
