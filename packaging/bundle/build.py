"""Build the desktop bundle for this system, pack it in dist/, and test the archive.

    python3 packaging/run.py bundle [--concept]

The bundle is a relocatable Python with the locked wheels installed, and a launcher.
"""

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

RECIPE_DIRECTORY = Path(__file__).resolve().parent
ROOT = RECIPE_DIRECTORY.parents[1]
BUNDLE = ROOT / "dist" / "tmviewer"
RUNTIME = BUNDLE / "python"
IS_WINDOWS = sys.platform == "win32"
PYTHON = RUNTIME / ("python.exe" if IS_WINDOWS else "bin/python")
LAUNCHERS = ["tmviewer.cmd", "tmviewer-window.cmd"] if IS_WINDOWS else ["tmviewer"]
# Qt needs these, and many Linux desktops lack them.
XCB_PACKAGES = [
    f"xcb-util{suffix}" for suffix in ("", "-cursor", "-image", "-keysyms", "-renderutil", "-wm")
]
# Glob patterns in `RUNTIME` of files that tmviewer never loads: large, or not compilable.
UNUSED_PATTERNS = [
    "conda-meta",
    "include",
    "share/man",
    "share/terminfo",
    "lib/terminfo",
    "lib/*.a",
    "x86_64-conda-linux-gnu",
    "**/site-packages/conda-site.pth",
    "**/site-packages/*/**/tests",
    "**/PySide6/scripts",
    "**/PySide6/**/qml",
    "**/PySide6/**/*Qt6Designer*",
    "**/PySide6/**/*Qt6Qml*",
    "**/PySide6/**/*Qt6Quick*",
    "**/wordfreq/data/large_*",
]
# The self-test gets no other variable, so it cannot use the builder's Python or libraries.
INHERITED_VARIABLES = {"DISPLAY", "XAUTHORITY", "SYSTEMROOT"}


def run_command(*command: object) -> None:
    subprocess.run([str(part) for part in command], check=True, cwd=ROOT)


def create_runtime() -> None:
    """Put a relocatable Python with pip in `RUNTIME`, and its licences in the bundle."""
    if IS_WINDOWS:  # python.org's build is relocatable, and its LICENSE.txt covers its libraries.
        shutil.copytree(sys.base_prefix, RUNTIME, ignore=shutil.ignore_patterns("site-packages"))
        run_command(PYTHON, "-I", "-m", "ensurepip")
        return
    options = "--yes", "--quiet", "--always-copy", "--prefix", RUNTIME, "--channel=conda-forge"
    version = (ROOT / ".python-version").read_text().strip()
    run_command("micromamba", "create", *options, f"python={version}", "pip")
    if sys.platform == "linux":
        run_command("micromamba", "install", *options, "--no-deps", *XCB_PACKAGES)
    for record_path in RUNTIME.glob("conda-meta/*.json"):
        record = json.loads(record_path.read_text())
        if (licences := Path(record["link"]["source"], "info", "licenses")).is_dir():
            shutil.copytree(licences, BUNDLE / "licences" / record["name"])


def install_packages(project: str) -> None:
    """Install the requirement `project` in `RUNTIME`, remove unused files and compile the rest."""
    options = "--quiet", "--no-compile", "--no-warn-script-location", "--only-binary=:all:"
    run_command(PYTHON, "-I", "-m", "pip", "install", *options, "-c", "requirements.lock", project)
    for pattern in UNUSED_PATTERNS:
        for path in list(RUNTIME.glob(pattern)):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
    # Unpacking may change the files' times, which would invalidate the default bytecode.
    mode = "--invalidation-mode=unchecked-hash"
    run_command(PYTHON, "-I", "-m", "compileall", "-q", "-f", "-j0", mode, RUNTIME)


def add_launchers() -> None:
    shutil.copy(RECIPE_DIRECTORY / "entry.py", RUNTIME)
    files = [RECIPE_DIRECTORY / name for name in LAUNCHERS]
    if sys.platform == "linux":
        files += [RECIPE_DIRECTORY / "tmviewer.desktop", RECIPE_DIRECTORY / "add-to-menu"]
    for file in [*files, ROOT / "resources" / "icon.svg"]:
        shutil.copy(file, BUNDLE)


def add_licences() -> None:
    """Copy each wheel's notices, and the texts of the GNU licences, which some wheels omit."""
    directory = BUNDLE / "licences"
    shutil.copytree(RECIPE_DIRECTORY / "licences", directory, dirs_exist_ok=True)
    shutil.copy(ROOT / "resources" / "manual" / "credits.md", directory)
    for metadata in RUNTIME.glob("**/site-packages/*.dist-info"):
        ignore = shutil.ignore_patterns("RECORD", "INSTALLER", "REQUESTED", "direct_url.json")
        shutil.copytree(metadata, directory / metadata.stem, ignore=ignore)


def check_archive(archive: str) -> None:
    """Unpack `archive` elsewhere, and run its self-test as a new user."""
    with tempfile.TemporaryDirectory(prefix="tmviewer bundle ") as home:
        shutil.unpack_archive(archive, home)
        environment = {name: os.environ[name] for name in INHERITED_VARIABLES & os.environ.keys()}
        environment |= dict.fromkeys(["HOME", "USERPROFILE"], home)
        launcher = Path(home, BUNDLE.name, LAUNCHERS[0])
        subprocess.run([launcher, "--self-test"], check=True, cwd=home, env=environment)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--concept", action="store_true", help="include search by concept")
    project = ".[concept]" if parser.parse_args().concept else "."
    if not IS_WINDOWS and not shutil.which("micromamba"):
        parser.error("micromamba is not on PATH; it installs the bundle's Python.")
    shutil.rmtree(BUNDLE, ignore_errors=True)
    create_runtime()
    install_packages(project)
    add_launchers()
    add_licences()
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    name = f"tmviewer-{version}-{platform.system()}-{platform.machine()}".lower()
    archive_format = "zip" if IS_WINDOWS else "gztar"
    archive = shutil.make_archive(
        str(BUNDLE.with_name(name)), archive_format, BUNDLE.parent, BUNDLE.name
    )
    shutil.rmtree(BUNDLE)  # The test must not find files at the path where they were installed.
    check_archive(archive)
    print(archive)


if __name__ == "__main__":
    main()
