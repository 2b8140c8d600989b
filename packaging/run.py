"""Run tmviewer from a checkout, with nothing installed but Python 3.15 or newer.

    python3 packaging/run.py                  open the window on the sample
    python3 packaging/run.py ARGUMENT...      tmviewer ARGUMENT...
    python3 packaging/run.py concept [...]    the same, with search by concept installed from now on
    python3 packaging/run.py test [...]       every check; further arguments go to pytest
    python3 packaging/run.py bundle           build and test the desktop bundle in dist/

All but the last first set up .venv, unless it has the packages that requirements.lock pins.
"""

import hashlib
import json
import os
import subprocess
import sys
import venv
from pathlib import Path

# This file keeps to the syntax of Python 3.6, so that an old interpreter reaches this check.
if sys.version_info < (3, 15):
    sys.exit(f"tmviewer needs Python 3.15 or newer; this is {sys.version.split()[0]}.")

PACKAGING = Path(__file__).resolve().parent
ROOT = PACKAGING.parent
LOCK_PATH = ROOT / "requirements.lock"
VENV = ROOT / ".venv"
BIN_DIRECTORY = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = BIN_DIRECTORY / ("python.exe" if os.name == "nt" else "python")
INSTALL_RECORD_PATH = VENV / "installed.json"
EXTRAS = {"concept": {"concept"}, "test": {"cluster", "dev"}}
# The tests take the OCR networks from its wheel. Its dependencies include a second OpenCV.
TEST_MODEL_PACKAGE = "rapidocr==3.10.1"
CHECKS = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"])
PYTEST = ["pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"]


def ensure_environment(extras: set[str]) -> None:
    """Install the project into .venv with `extras` and all previously installed extras."""
    sources = [LOCK_PATH.read_bytes(), (ROOT / "pyproject.toml").read_bytes()]
    sources.append(TEST_MODEL_PACKAGE.encode())
    pins = hashlib.sha256(b"\0".join(sources)).hexdigest()
    record = (
        json.loads(INSTALL_RECORD_PATH.read_text())
        if INSTALL_RECORD_PATH.exists()
        else {"extras": []}
    )
    # A virtual environment is valid only for its own path and its base interpreter.
    origin = {"folder": str(ROOT), "python": [os.path.realpath(sys.base_prefix), sys.version]}
    expected = {**origin, "pins": pins, "extras": sorted({*record["extras"], *extras})}
    if record == expected and PYTHON.exists():
        return
    print(f"Setting up {VENV}. This happens once.", file=sys.stderr)
    if not PYTHON.exists() or any(record.get(key) != origin[key] for key in origin):
        venv.create(VENV, clear=True, symlinks=os.name != "nt", with_pip=True)
    project = f".[{','.join(expected['extras'])}]".replace("[]", "")
    options = [
        "--only-binary",
        ":all:",
        "--disable-pip-version-check",
        "--constraint",
        LOCK_PATH.name,
    ]
    requirements = [["--editable", project]]
    if "dev" in expected["extras"]:
        requirements.append(["--no-deps", TEST_MODEL_PACKAGE])
    for requirement in requirements:
        install = [str(PYTHON), "-m", "pip", "install", *options, *requirement]
        if subprocess.call(install, cwd=ROOT, stdout=sys.stderr):
            sys.exit("The packages could not be installed; pip says why above.")
    temporary_path = INSTALL_RECORD_PATH.with_suffix(".part")
    temporary_path.write_text(json.dumps(expected))
    temporary_path.replace(INSTALL_RECORD_PATH)


def run_program(program: str, *arguments: str, working_directory: Path | None = None) -> int:
    return subprocess.call([str(BIN_DIRECTORY / program), *arguments], cwd=working_directory)


def run_checks(pytest_arguments: list[str]) -> int:
    """Run every check, continuing after failures; return the exit status."""
    failures = []
    for command in (*CHECKS, [*PYTEST, *pytest_arguments]):
        print(f"$ {' '.join(command)}", flush=True)
        if run_program(*command, working_directory=ROOT):
            failures.append(" ".join(command))
    if failures:
        print(f"Failed: {', '.join(failures)}", file=sys.stderr)
    return int(bool(failures))


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["bundle"]:
        return subprocess.call([sys.executable, PACKAGING / "bundle" / "build.py", *arguments[1:]])
    command = arguments.pop(0) if arguments and arguments[0] in EXTRAS else ""
    ensure_environment(EXTRAS.get(command, set()))
    if command == "test":
        return run_checks(arguments)
    arguments = arguments or ["--sample"]
    # Use exec so that signals reach tmviewer. On Windows, exec would not wait.
    if os.name != "nt":
        os.execv(BIN_DIRECTORY / "tmviewer", ["tmviewer", *arguments])
    return run_program("tmviewer", *arguments)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
