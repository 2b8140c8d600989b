"""Shared by the commands: the FOLDER argument, its options, and progress on standard error."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from tmviewer.index.collection import Collection, update_indexes
from tmviewer.index.indexing import IndexReport
from tmviewer.index.relocation import find_previous_directory
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import Job, Progress
from tmviewer.storage.database import StorageError
from tmviewer.storage.reachability import UnreachableDirectoryError
from tmviewer.workspace.work_file import CorruptWorkFileError

tqdm.monitor_interval = 0  # Its thread would outlive the command.

# The initial delay and the refresh interval of a stage's progress bar.
_TERMINAL_INTERVAL_SECONDS, _LOG_INTERVAL_SECONDS = 0.3, 30.0

Command = Callable[..., None]


def with_directory_options(command: Command) -> Command:
    """Add FOLDER, `--workspace` and `--no-refresh`."""
    directory_type = click.Path(path_type=Path, readable=False)
    workspace_type = click.Path(path_type=Path, readable=False, file_okay=False)
    for option in (
        click.option("--no-refresh", is_flag=True, help="Use the index as it is."),
        click.option(
            "--workspace", metavar="DIR", type=workspace_type, help="Keep work and index here."
        ),
        click.argument("directory", metavar="FOLDER", type=directory_type),
    ):
        command = option(command)
    return command


def with_collection(command: Command) -> Command:
    """Call `command` with FOLDER's refreshed collection as its first argument.

    Apply it directly below `@click.command()`, so that FOLDER is the first positional argument.
    """

    @with_directory_options
    @functools.wraps(command)
    def invoke_command(
        directory: Path, workspace: Path | None, no_refresh: bool, **options: Any
    ) -> None:
        with open_collection(directory, workspace) as collection:
            if collection.temporary_index:
                print_warning(
                    "The workspace is read-only and has no usable index. Using a temporary one."
                )
            if not no_refresh:
                try:
                    refresh_collection(collection)
                except (UnreachableDirectoryError, StorageError) as error:
                    if not len(collection.get_catalogue(corrected=False)):
                        raise
                    print_warning(f"{error} Using the index as it is.")
            if not len(collection.get_catalogue(corrected=False)):
                print_warning(f"No image of {directory} is indexed.")
            print_model_warnings(collection)
            command(collection, **options)

    return invoke_command


def open_collection(directory: Path, workspace: Path | None) -> Collection:
    if not workspace and (old_directory := find_previous_directory(directory)):
        print_warning(
            f"These were the marks of {old_directory}. "
            "To bring its work along, run index with --moved-from."
        )
    try:
        return Collection.open(directory, workspace)
    except CorruptWorkFileError as error:
        raise UserError(f"{error} To go on from there, run index with --restore-work.") from error


def refresh_collection(collection: Collection, scheduler: str | None = None) -> IndexReport:
    reports: list[IndexReport] = []

    def record_report(report: IndexReport) -> None:
        reports.append(report)
        for detached in report.detached:
            print_warning(
                f"{detached} The work is kept, and applies again if the image is restored."
            )

    with show_progress() as job:
        update_indexes(
            collection, job, scheduler=scheduler, defer_ocr=False, on_refreshed=record_report
        )
    return reports[0]


def print_model_warnings(collection: Collection) -> None:
    for warning in collection.list_model_warnings(collection.get_catalogue()):
        print_warning(warning)


def print_warning(message: str) -> None:
    click.echo(f"Warning: {message}", err=True)


@contextmanager
def show_progress() -> Iterator[Job]:
    """Yield a job that draws a progress bar for each of its stages."""
    interval_seconds = _TERMINAL_INTERVAL_SECONDS if sys.stderr.isatty() else _LOG_INTERVAL_SECONDS
    bars: dict[str, tqdm[Any]] = {}

    def close_bars() -> None:
        while bars:
            bars.popitem()[1].close()

    def update_bar(state: Progress) -> None:
        if state.stage not in bars:
            close_bars()
            bars[state.stage] = tqdm(
                desc=state.stage,
                unit="",
                leave=False,
                delay=interval_seconds,
                mininterval=interval_seconds,
                miniters=0,
            )
        bar = bars[state.stage]
        bar.total = state.total or None
        bar.update(state.done - bar.n)

    job = Job(update_bar)
    try:
        yield job
    finally:
        job.cancel()  # After Ctrl+C, this stops the job's other threads.
        close_bars()
