import sys

import pytest

from tests.support import marks
from tmviewer.rendering import system_libraries

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="the system library check is Linux-only"
)


@pytest.fixture(autouse=True)
def _x11_environment(monkeypatch):
    for name in "QT_QPA_PLATFORM", "WAYLAND_DISPLAY", "DISPLAY":
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(
    ("release", "expected_command"),
    [
        ({"ID": "debian"}, "sudo apt install libxcb-cursor0 libxcb-icccm4"),
        ({"ID": "rocky", "ID_LIKE": "rhel fedora"}, "sudo dnf install xcb-util-cursor xcb-util-wm"),
    ],
)
def test_missing_libraries_report_install_command(run_cli, monkeypatch, release, expected_command):
    missing = ("libxcb-cursor.so.0", "libxcb-icccm.so.4")
    monkeypatch.setattr(system_libraries, "_can_load_library", lambda name: name not in missing)
    monkeypatch.setattr(system_libraries.platform, "freedesktop_os_release", lambda: release)
    result = run_cli("--sample")
    assert result.exit_code != 0
    assert result.stderr.strip().endswith(expected_command)
    assert len(result.stderr.splitlines()) == 1


def test_missing_display_reports_error_without_abort(run_cli, monkeypatch):
    monkeypatch.setattr(system_libraries, "_can_load_library", lambda _: True)
    result = run_cli("--sample")
    assert result.exit_code != 0
    assert "no display" in result.stderr


def test_rendering_command_reports_missing_package(run_cli, monkeypatch, tmp_path):
    monkeypatch.setattr(system_libraries, "_can_load_library", lambda name: name != "libEGL.so.1")
    monkeypatch.setattr(
        system_libraries.platform, "freedesktop_os_release", lambda: {"ID": "debian"}
    )
    marks.write_files(tmp_path, {"disc.png": marks.render_png(marks.make_circle(200, 200, 90))})
    result = run_cli("describe", tmp_path / "disc.png", "--picture", tmp_path / "out.png")
    assert result.stderr.strip().endswith("sudo apt install libegl1")
