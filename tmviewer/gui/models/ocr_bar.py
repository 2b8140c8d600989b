"""The banner that offers OCR when a collection is first opened, and then reports its progress."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QPushButton, QWidget

from tmviewer.decomposition.ocr.model_files import PP_OCR
from tmviewer.gui.actions import ActionSpec, ActionTable
from tmviewer.gui.models.controller import ModelController, ModelStatus
from tmviewer.gui.models.setup_dialog import SetupTexts, choose_model_directory
from tmviewer.gui.session import Session
from tmviewer.gui.widgets.layouts import create_column
from tmviewer.gui.widgets.notice import Notice

SETUP_TEXTS = SetupTexts(
    "Read the words in images",
    "Most conflicts turn on words. A pretrained model reads those in each image, "
    "so that searches compare their spelling and sound.",
    "It reads every mark once, in the background. You can search meanwhile. "
    "No mark and no word ever leaves this computer.",
)
OFFER_TEXT = (
    "Read the words in the images, to find conflicts by spelling and sound? "
    "This needs a model from Hugging Face. No mark leaves this computer."
)
PROGRESS_INTERVAL_MS = 3000


class OcrBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._is_result_incomplete = False
        self._controller = controller = ModelController(session, self, PP_OCR, SETUP_TEXTS)
        self.commands = ActionTable(self, self._build_actions())
        self.offer, self.notice = Notice(), Notice()
        self.directory_button = self._add_offer_button("Choose a folder…")
        self.directory_button.clicked.connect(self._choose_model_directory)
        self.decline_button = self._add_offer_button("No, thanks")
        self.decline_button.clicked.connect(controller.disable_model)
        self.setLayout(create_column(self.offer, self.notice))
        self._progress_timer = QTimer(self, interval=PROGRESS_INTERVAL_MS)
        self._progress_timer.timeout.connect(controller.reload_status)
        controller.status_changed.connect(self._on_status_changed)
        session.results_changed.connect(self._on_results_changed)
        session.closing.connect(self._progress_timer.stop)
        self.commands.update_enabled()
        self.hide()

    def _build_actions(self) -> dict[str, ActionSpec]:
        controller = self._controller
        return {
            "ocr": ActionSpec(
                "Read the words in i&mages…",
                controller.open_setup_dialog,
                "text-recognition",
                menu="Search",
                separator_before=True,
            ),
            "no_ocr": ActionSpec(
                "Stop readin&g the words in images",
                controller.disable_model,
                menu="Search",
                enabled=lambda: controller.status.enabled,
            ),
        }

    def _add_offer_button(self, text: str) -> QPushButton:
        button, layout = QPushButton(text), self.offer.layout()
        assert layout
        layout.addWidget(button)
        return button

    def _choose_model_directory(self) -> None:
        if directory := choose_model_directory(self, PP_OCR):
            self._controller.enable_model(directory)

    def _on_status_changed(self, _: ModelStatus) -> None:
        controller, status = self._controller, self._controller.status
        self.offer.set_message(
            OFFER_TEXT if status.is_undecided else "",
            f"Download {PP_OCR.download_megabytes} MB",
            controller.enable_model,
        )
        if controller.is_pass_running and status.can_run:
            self._progress_timer.start()
        else:
            self._progress_timer.stop()
        self.commands.update_enabled()
        self._update_notice()

    def _on_results_changed(self) -> None:
        self._is_result_incomplete = not self._controller.status.can_rank
        self._update_notice()

    def _update_notice(self) -> None:
        controller, status = self._controller, self._controller.status
        reason = status.unavailable_reason
        if reason and not status.can_run:
            self.notice.set_message(reason, "Set up…", controller.open_setup_dialog)
        elif reason and controller.is_pass_running:
            self.notice.set_message(reason)
        elif reason:
            self.notice.set_message(reason, "Read the rest", controller.request_pass)
        elif self._session.results and status.can_rank and self._is_result_incomplete:
            text = "More words were read after this search."
            self.notice.set_message(text, "Search again", self._session.settings_changed.emit)
        else:
            self.notice.set_message("")
        self.setVisible(not (self.offer.isHidden() and self.notice.isHidden()))
