import ast
import importlib.util
import re
import shutil
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]


def import_launcher(checkout):
    spec = importlib.util.spec_from_file_location("run", checkout / "packaging" / "run.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture
def checkout(tmp_path):
    directory = tmp_path / "a checkout"
    shutil.copytree(ROOT / "packaging", directory / "packaging")
    for name in "pyproject.toml", "requirements.lock":
        shutil.copy(ROOT / name, directory)
    return directory


@pytest.fixture
def calls(monkeypatch):
    """Record the launcher's commands. Those with an argument ending in `calls.failing` fail."""

    class Calls(list):
        failing = ()

        def __call__(self, command, **_):
            self.append(command)
            return int(any(argument.endswith(self.failing) for argument in command))

    monkeypatch.setattr(subprocess, "call", recorder := Calls())
    monkeypatch.setattr(venv.EnvBuilder, "_setup_pip", lambda *_: None)  # It takes seconds.
    return recorder


def test_reinstalls_only_for_new_pins_or_extras_and_keeps_extras(checkout, calls):
    launcher = import_launcher(checkout)
    for extras in set(), set(), {"concept"}, set():
        launcher.ensure_environment(extras)
    launcher.LOCK_PATH.write_text("click==8.2.0")
    launcher.ensure_environment(set())
    assert [command[-1] for command in calls] == [".", ".[concept]", ".[concept]"]


def test_only_the_tests_install_the_package_with_the_ocr_networks(checkout, calls):
    launcher = import_launcher(checkout)
    launcher.ensure_environment(set())
    launcher.ensure_environment({"dev"})
    assert [command[-2] for command in calls] == ["--editable", "--editable", "--no-deps"]
    assert calls[-1][-1].startswith("rapidocr==")


def test_environment_has_pip_and_installs_only_wheels(checkout, monkeypatch):
    commands = []
    monkeypatch.setattr(subprocess, "call", lambda command, **_: commands.append(command))
    import_launcher(checkout).ensure_environment(set())
    assert subprocess.check_output([*commands[0][:3], "freeze", "--all"]).startswith(b"pip==")
    assert "--only-binary :all:" in " ".join(commands[0])


def test_old_python_gets_one_line_that_names_both_versions(checkout, monkeypatch):
    ast.parse((checkout / "packaging" / "run.py").read_text(), feature_version=(3, 7))
    with monkeypatch.context() as patch, pytest.raises(SystemExit) as refusal:
        patch.setattr(sys, "version_info", (3, 14, 2))
        patch.setattr(sys, "version", "3.14.2 (main)")
        import_launcher(checkout)
    assert refusal.value.code == "tmviewer needs Python 3.15 or newer; this is 3.14.2."


def test_environment_made_by_another_python_is_rebuilt(checkout, calls, monkeypatch):
    import_launcher(checkout).ensure_environment({"concept"})
    (checkout / ".venv" / "stale").touch()
    monkeypatch.setattr(sys, "version", "3.16.0 (main)")
    import_launcher(checkout).ensure_environment(set())
    assert [command[-1] for command in calls] == [".[concept]", ".[concept]"]
    assert not (checkout / ".venv" / "stale").exists()


def test_failed_installation_is_retried(checkout, calls):
    launcher, calls.failing = import_launcher(checkout), "install"
    for _ in range(2):
        with pytest.raises(SystemExit, match="could not be installed"):
            launcher.ensure_environment(set())
    assert len(calls) == 2


def test_moved_checkout_recreates_environment(checkout, calls):
    import_launcher(checkout).ensure_environment(set())
    (checkout / ".venv" / "stale").touch()
    moved = checkout.rename(checkout.with_name("moved"))
    import_launcher(moved).ensure_environment(set())
    assert len(calls) == 2
    assert not (moved / ".venv" / "stale").exists()


def test_every_check_runs_and_any_failure_fails_the_command(checkout, calls):
    launcher = import_launcher(checkout)
    assert launcher.main(["test"]) == 0
    calls.failing = "mypy"
    assert launcher.main(["test", "-k", "frame"]) == 1
    programs = [Path(command[0]).name for command in calls[-5:]]
    assert programs == ["ruff", "ruff", "mypy", "lint-imports", "pytest"]
    assert calls[-1][-2:] == ["-k", "frame"]


def test_lock_file_pins_all_dependencies_without_urls():
    lock = (ROOT / "requirements.lock").read_text()
    pins = dict(re.findall(r"^([\w-]+)==(\S+)", lock, re.MULTILINE))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for group in project["dependencies"], *project["optional-dependencies"].values():
        for requirement in map(Requirement, group):
            assert pins[canonicalize_name(requirement.name)] in requirement.specifier
    assert "://" not in lock
