"""The state of one pretrained model in the open workspace, and the commands that change it."""

from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from tmviewer.gui.models.setup_dialog import (
    InstallationStatus,
    ModelSetupDialog,
    SetupTexts,
    get_installation_status,
)
from tmviewer.gui.session import Session
from tmviewer.models.pretrained import PretrainedModel


@dataclass(frozen=True)
class ModelStatus:
    enabled: bool = False
    can_run: bool = False
    unavailable_reason: str | None = None
    is_undecided: bool = False
    """Whether the model has never been switched on or off in this workspace."""

    @property
    def can_rank(self) -> bool:
        return self.enabled and not self.unavailable_reason


class ModelController(QObject):
    status_changed = Signal(ModelStatus)
    """Emitted with the previous status."""

    def __init__(
        self, session: Session, widget: QWidget, model: PretrainedModel, texts: SetupTexts
    ) -> None:
        super().__init__(widget)
        self._session, self._widget, self._model, self._texts = session, widget, model, texts
        self._model_pass = session.collection.model_passes[model.name]
        self.status = ModelStatus()
        self.is_pass_running = False
        self._download_worker = session.create_worker(self, f"Fetching {model.title}")
        self._status_worker = session.create_worker(self)
        self._setup_worker = session.create_worker(self)
        session.model_status_changed.connect(self._on_pass_state_changed)
        session.catalogue_changed.connect(self.reload_status)
        self.reload_status()

    def open_setup_dialog(self) -> None:
        def show_dialog(installation_status: InstallationStatus) -> None:
            dialog = ModelSetupDialog(self._widget, self._model, self._texts, installation_status)
            dialog.enable_requested.connect(self.enable_model)
            dialog.open()

        self._setup_worker.submit_task(lambda _: get_installation_status(self._model), show_dialog)

    def enable_model(self, model_directory: Path | None = None) -> None:
        """Enable the model in `model_directory`, or else download it, and start its pass."""
        self._download_worker.submit_task(
            lambda job: self._model_pass.enable_model(job, model_directory), self.request_pass
        )

    def disable_model(self) -> None:
        # Restarting the passes stops this model's, and resumes the others.
        self._setup_worker.enqueue_task(
            lambda _: self._model_pass.disable_model(), self.request_pass
        )

    def request_pass(self, *_: object) -> None:
        self._session.model_pass_requested.emit()
        self.reload_status()

    def reload_status(self, *_: object) -> None:
        self._status_worker.submit_task(lambda _: self._load_status(), self._apply_status)

    def _on_pass_state_changed(self, is_running: bool) -> None:
        self.is_pass_running = is_running
        self.reload_status()

    def _load_status(self) -> ModelStatus:
        model_pass = self._model_pass
        if not model_pass.is_enabled:
            return ModelStatus(is_undecided=model_pass.is_undecided)
        collection = self._session.collection
        reason = collection.get_model_warning(self._model.name, collection.get_catalogue())
        return ModelStatus(True, model_pass.can_run, reason)

    def _apply_status(self, status: ModelStatus) -> None:
        previous_status, self.status = self.status, status
        self.status_changed.emit(previous_status)
