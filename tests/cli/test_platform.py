"""What differs on Windows. packaging/check_windows.sh runs these too."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from pypdf import PdfReader

from tests.support import marks
from tmviewer.cli import self_test
from tmviewer.cli.main import expand_windows_argument
from tmviewer.runtime.errors import UserError


def run_python(*arguments, **variables):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)} | variables
    return subprocess.run([sys.executable, *arguments], env=environment, capture_output=True)


def test_wildcards_expand_but_square_brackets_are_literal(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "logo1.png", "logo[1].png", "logo2.png":
        Path(name).touch()
    assert expand_windows_argument("logo[1].png") == ["logo[1].png"]
    assert expand_windows_argument("logo[2].png") == ["logo[2].png"]
    assert expand_windows_argument("logo?.png") == ["logo1.png", "logo2.png"]


def test_query_with_square_brackets_is_that_file(collection_directory, tmp_path):
    marks.write_files(
        tmp_path,
        {"logo1.png": b"", "logo[1].png": (collection_directory / "trio.png").read_bytes()},
    )
    result = run_python("-m", "tmviewer", "search", collection_directory, tmp_path / "logo[1].png")
    assert result.returncode == 0, result.stderr
    assert b"trio.png" in result.stdout


def test_redirected_standard_error_is_utf8(tmp_path):
    result = run_python("-m", "tmviewer", "describe", "商標.png", PYTHONIOENCODING="cp1252")
    assert "商標.png" in result.stderr.decode()


def test_report_written_without_a_window_has_text(collection_directory, tmp_path):
    report = tmp_path / "report.pdf"
    result = run_python(
        "-m",
        "tmviewer",
        "report",
        collection_directory,
        collection_directory / "trio.png",
        "--out",
        report,
    )
    assert result.returncode == 0, result.stderr
    assert "trio" in PdfReader(report).pages[0].extract_text()


def test_self_test_rejects_a_report_without_text(tmp_path, monkeypatch):
    def write_picture(*arguments):
        marks.render_image(marks.make_circle(200, 200, 90)).convert("RGB").save(arguments[-1])

    monkeypatch.setattr(self_test, "_run_command", write_picture)
    with pytest.raises(UserError, match="report's text"):
        self_test._check_report(tmp_path)


def test_window_exits_cleanly_without_standard_streams():
    script = (
        "import sys, threading, time; from PySide6.QtCore import QTimer;"
        "from tmviewer.gui.application import run_event_loop, start_application;"
        "sys.stdout = sys.stderr = None; window = start_application();"
        "sys.excepthook = sys.__excepthook__;"
        "threading.Thread(target=time.sleep, args=[1000], daemon=True).start();"
        "QTimer.singleShot(0, window.close); run_event_loop()"
    )
    assert run_python("-c", script).returncode == 0
