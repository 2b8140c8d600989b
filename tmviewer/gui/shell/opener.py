"""Open collections in the background, and offer recovery options on failure."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from tmviewer.gui.dialogs import confirm_action, prompt_choice
from tmviewer.gui.session import Session
from tmviewer.gui.shell.backups_dialog import BackupsDialog
from tmviewer.gui.shell.error_reporting import show_error
from tmviewer.gui.shell.recent import (
    CollectionLocation,
    add_recent_location,
    remove_recent_location,
)
from tmviewer.gui.worker import Worker
from tmviewer.index.catalogue import Catalogue
from tmviewer.index.collection import Collection
from tmviewer.index.relocation import find_previous_directory, relocate_workspace
from tmviewer.index.sample import SAMPLE_DIRECTORY, install_sample_particulars
from tmviewer.runtime.job import Job
from tmviewer.workspace.backups import BackupSummary, restore_backup, summarize_backups
from tmviewer.workspace.work_file import CorruptWorkFileError

_RELOCATE_LABEL, _START_EMPTY_LABEL = "Carry over", "Start afresh"


class CollectionOpener(QObject):
    opened = Signal(Session)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self.worker = Worker(self, "Opening")
        self.worker.failed.connect(partial(show_error, window))

    def open_directory(self, directory: Path, workspace: Path | None = None) -> None:
        if workspace is not None:
            self._load_collection(CollectionLocation(directory, workspace))
        else:
            self.worker.submit_task(
                lambda _: find_previous_directory(directory),
                partial(self._offer_relocation, directory),
            )

    def open_sample(self, workspace: Path | None = None) -> None:
        self.open_directory(SAMPLE_DIRECTORY, workspace)

    def open_moved(self, old_location: CollectionLocation, directory: Path) -> None:
        """Open `directory` with the index and work of the closed collection at `old_location`."""

        def move_workspace() -> None:
            relocate_workspace(old_location.directory, directory, old_location.workspace)
            remove_recent_location(old_location.directory)

        self._load_collection(CollectionLocation(directory, old_location.workspace), move_workspace)

    def offer_backup(self, location: CollectionLocation, error: CorruptWorkFileError) -> None:
        accept_text = "Restore the backup" if error.backup else "Start with no work"
        text = f"{error}\n\nWhatever you choose, no file is deleted."
        if confirm_action(self._window, "Damaged work file", text, accept_text):
            self._load_collection(location, error.restore_work_file)

    def show_backups(self, collection: Collection, close_collection: Callable[[], bool]) -> None:
        """List the backups of `collection`; close it and restore the one that the user selects."""
        location, work_file = (
            CollectionLocation.from_collection(collection),
            collection.workspace.work_path,
        )

        def restore_selected(backup: BackupSummary) -> None:
            # Closing makes a backup, whose rotation must not delete the selected one.
            collection.work.retained_backups.add(backup.path)
            if close_collection():
                self._load_collection(
                    location, partial(restore_backup, work_file, backup.path, "replaced")
                )

        def show_dialog(summaries: list[BackupSummary]) -> None:
            dialog = BackupsDialog(self._window, summaries)
            dialog.accepted.connect(lambda: restore_selected(dialog.get_selected_backup()))
            dialog.open()

        self.worker.submit_task(lambda _: list(summarize_backups(work_file)), show_dialog)

    def _offer_relocation(self, directory: Path, old_directory: Path | None) -> None:
        text = (
            f"These images were in {old_directory}, which is no longer there. "
            "Carry its index and your work on it over to this folder?"
        )
        answer = (
            prompt_choice(self._window, "Moved folder", text, _RELOCATE_LABEL, _START_EMPTY_LABEL)
            if old_directory
            else _START_EMPTY_LABEL
        )
        if old_directory and answer == _RELOCATE_LABEL:
            self.open_moved(CollectionLocation(old_directory), directory)
        elif answer:
            self._load_collection(CollectionLocation(directory))

    def _load_collection(
        self, location: CollectionLocation, prepare: Callable[[], object] = lambda: None
    ) -> None:
        def open_collection(job: Job) -> tuple[Collection, Catalogue]:
            prepare()
            collection = Collection.open(location.directory, location.workspace)
            try:
                if collection.directory == SAMPLE_DIRECTORY:
                    install_sample_particulars(collection, job)
                # Corrections may need indexing first, which must not delay the thumbnails.
                catalogue = collection.get_catalogue(corrected=False)
                job.raise_if_cancelled()
            except BaseException:
                collection.close()
                raise
            if collection.directory != SAMPLE_DIRECTORY:
                add_recent_location(CollectionLocation.from_collection(collection))
            return collection, catalogue

        def on_open_failed(error: Exception) -> None:
            if isinstance(error, CorruptWorkFileError):
                self.offer_backup(location, error)
            else:
                show_error(self._window, error)

        self.worker.submit_task(
            open_collection, lambda loaded: self.opened.emit(Session(*loaded)), on_open_failed
        )
