"""`tmviewer --self-test`: an end-to-end check of this installation."""

import io
import json
import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path

import click
import docx
from pypdf import PdfReader

from tmviewer.cli.index import index
from tmviewer.cli.report import report
from tmviewer.cli.search import search
from tmviewer.gui.self_test import check_window, start_qt
from tmviewer.index.sample import SAMPLE_DIRECTORY
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.resource_paths import VERSION

QUERY_NAME, EXPECTED_HIT_NAME = "airbnb-icon.png", "airbnb-plain.png"


def run_self_test() -> int:
    """Run the checks and return the exit status. A failing step raises its error."""
    click.echo(f"tmviewer {VERSION}, on Qt's platform “{start_qt()}”")
    with tempfile.TemporaryDirectory(
        prefix="tmviewer-", ignore_cleanup_errors=True
    ) as temporary_directory:
        steps: dict[str, Callable[[Path], str]] = {
            "Indexing the sample": _check_indexing,
            "Searching": _check_search,
            "Writing a PDF report": _check_report,
            "Writing a DOCX report": _check_editable_report,
            "Using the window": lambda workspace: check_window(workspace, QUERY_NAME),
        }
        for title, step in steps.items():
            click.echo(f"{title}: {step(Path(temporary_directory))}")
    click.echo("The self-test passed.")
    return 0


def _run_command(command: click.Command, workspace: Path, *arguments: object) -> str:
    """Run `command` on the sample collection and return its standard output."""
    command_line = [SAMPLE_DIRECTORY, *arguments, "--workspace", workspace]
    with redirect_stdout(io.StringIO()) as output:
        command.main([str(argument) for argument in command_line], standalone_mode=False)
    return output.getvalue()


def _check_indexing(workspace: Path) -> str:
    indexed_count = json.loads(_run_command(index, workspace, "--json"))["indexed"]
    if not indexed_count or indexed_count != len(list(SAMPLE_DIRECTORY.glob("*.png"))):
        raise UserError(f"Only {indexed_count} of the images in {SAMPLE_DIRECTORY} were indexed.")
    return f"{indexed_count} marks"


def _check_search(workspace: Path) -> str:
    run_text = _run_command(
        search, workspace, SAMPLE_DIRECTORY / QUERY_NAME, "--top=5", "--format=trec"
    )
    if EXPECTED_HIT_NAME not in run_text:
        raise UserError(f"The search for {QUERY_NAME} did not find {EXPECTED_HIT_NAME}.")
    return f"{QUERY_NAME} finds {EXPECTED_HIT_NAME}"


def _check_report(workspace: Path) -> str:
    report_path = workspace / "report.pdf"
    _run_command(report, workspace, SAMPLE_DIRECTORY / QUERY_NAME, "--top=3", "--out", report_path)
    if b"/Image" not in report_path.read_bytes():
        raise UserError("The report has no pictures.")
    text = "".join(
        page.extract_text() for page in PdfReader(io.BytesIO(report_path.read_bytes())).pages
    )
    if Path(EXPECTED_HIT_NAME).stem not in "".join(text.split()):
        raise UserError(f"The report's text does not name {EXPECTED_HIT_NAME}.")
    return f"{report_path.stat().st_size // 1000} KB, with pictures and text"


def _check_editable_report(workspace: Path) -> str:
    report_path = workspace / "report.docx"
    _run_command(report, workspace, SAMPLE_DIRECTORY / QUERY_NAME, "--top=3", "--out", report_path)
    if not (picture_count := len(docx.Document(str(report_path)).inline_shapes)):
        raise UserError("The DOCX report has no pictures.")
    return f"{picture_count} pictures"
