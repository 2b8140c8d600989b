"""Replace a canvas's downscaled analysis picture with one read from the original file."""

from PySide6.QtCore import QObject, QTimer

from tmviewer.gui.session import Mark, Session
from tmviewer.gui.widgets.canvas import Canvas
from tmviewer.imaging.loading import read_picture
from tmviewer.imaging.picture import Picture
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import Job

MAX_SIDE_PIXELS = 1100
# Gives the search priority, and skips marks that are displayed only briefly.
DELAY_MS = 300


class HighResolutionLoader(QObject):
    def __init__(self, session: Session, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._collection, self._canvas = session.collection, canvas
        self._worker = session.create_worker(self)
        self._mark: Mark | None = None
        self._debounce_timer = QTimer(self, singleShot=True, interval=DELAY_MS)
        self._debounce_timer.timeout.connect(self._load_picture)

    def schedule_load(self, mark: Mark | None) -> None:
        """Load the original image of `mark` after a delay. Call after `canvas.set_mark`."""
        self._mark = mark
        self._worker.cancel_tasks()
        self._debounce_timer.start()

    def _load_picture(self) -> None:
        mark, displayed = self._mark, self._canvas.picture
        if mark is None or displayed is None:
            return

        def read_original(_: Job) -> Picture:
            try:
                data = mark.data or self._collection.load_image_data(mark.sha256)
                return read_picture(data, MAX_SIDE_PIXELS) if data else displayed
            except UserError:
                return displayed

        self._worker.submit_task(
            read_original,
            lambda high_resolution: self._canvas.set_high_resolution_picture(
                displayed, high_resolution
            ),
        )
