"""The package version and the path of the resource directory."""

from importlib.metadata import version
from pathlib import Path

VERSION = version("tmviewer")

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
# The directory is inside the package in a wheel, and next to it in a checkout.
RESOURCES = (
    _PACKAGE_DIRECTORY if (_PACKAGE_DIRECTORY / "resources").is_dir() else _PACKAGE_DIRECTORY.parent
) / "resources"
