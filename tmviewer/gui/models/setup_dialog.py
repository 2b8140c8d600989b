"""The dialog that enables a pretrained model and states its requirements."""

from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialogButtonBox, QWidget

from tmviewer.gui.dialogs import Dialog, choose_directory
from tmviewer.gui.widgets.labels import Label
from tmviewer.gui.widgets.layouts import create_column
from tmviewer.models.pretrained import PretrainedModel, is_model_downloaded

CHOOSE_DIRECTORY_TEXT = "Choose a &folder…"


@dataclass(frozen=True)
class SetupTexts:
    title: str
    benefit: str
    cost: str


@dataclass(frozen=True)
class InstallationStatus:
    """Whether a model's optional dependencies and its files are installed."""

    missing_step: str | None
    downloaded: bool


def get_installation_status(model: PretrainedModel) -> InstallationStatus:
    """Check the installation. This imports a library, so call it in a worker."""
    step = model.get_install_instruction()
    return InstallationStatus(step, not step and is_model_downloaded(model))


def choose_model_directory(parent: QWidget, model: PretrainedModel) -> Path | None:
    return choose_directory(parent, f"The folder of the model {model.title}")


class ModelSetupDialog(Dialog):
    enable_requested = Signal(object)
    """Emitted with the model's directory, or with None to download the model."""

    def __init__(
        self, parent: QWidget, model: PretrainedModel, texts: SetupTexts, status: InstallationStatus
    ) -> None:
        if status.missing_step:
            requirement_text = f"It is an extra, which is not installed. {status.missing_step}"
            accept_text = ""
        elif status.downloaded:
            requirement_text = f"The model, {model.title}, is already on this computer."
            accept_text = "Switch on"
        else:
            requirement_text = (
                f"The model, {model.title}, is downloaded once from Hugging Face: "
                f"{model.download_megabytes} MB. "
                "Without a network, choose a folder that holds a copy."
            )
            accept_text = f"Download {model.download_megabytes} MB"
        self.requirement_label = Label(requirement_text, wrap=True)
        self.requirement_label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.requirement_label.setMinimumWidth(480)
        body = create_column(
            Label(texts.benefit, wrap=True), Label(texts.cost, wrap=True), self.requirement_label
        )
        body.setSpacing(12)
        super().__init__(parent, texts.title, body, accept_text)
        self._model = model
        self.model_directory: Path | None = None
        self.accepted.connect(lambda: self.enable_requested.emit(self.model_directory))
        if accept_text:
            role = QDialogButtonBox.ButtonRole.ActionRole
            self.buttons.addButton(CHOOSE_DIRECTORY_TEXT, role).clicked.connect(
                self._choose_model_directory
            )

    def _choose_model_directory(self) -> None:
        self.model_directory = choose_model_directory(self, self._model)
        if self.model_directory:
            self.accept()
