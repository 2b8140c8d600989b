"""Alternative readings of a mark, from the detector and from annotators."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtWidgets import QWidget

from tmviewer.decomposition.edits.draft import Draft
from tmviewer.decomposition.model import Decomposition
from tmviewer.gui.editor.controller import Editor
from tmviewer.gui.editor.edit_target import EditTarget
from tmviewer.gui.session import Session
from tmviewer.gui.thumbnails.grid import ThumbnailGrid
from tmviewer.gui.thumbnails.tile import Tile
from tmviewer.gui.widgets.labels import format_local_time
from tmviewer.gui.widgets.layouts import create_column
from tmviewer.rendering.overlay import OUTLINE_LAYERS, format_figure_name, render_overlay
from tmviewer.runtime.job import Job
from tmviewer.workspace.versions import Correction, CorrectionStatus, CorrectionVersions

THUMBNAIL_SIDE = 180


@dataclass(frozen=True)
class Reading:
    decomposition: Decomposition
    title: str
    correction: Correction | None = None
    """Set if the reading is one of this mark's stored versions."""


class ReadingsPane(QWidget):
    def __init__(self, session: Session, editor: Editor) -> None:
        super().__init__()
        self._editor = editor
        self._readings: list[Reading] = []
        self._target: EditTarget | None = None
        self._render_worker = session.create_worker(self)
        self.grid = ThumbnailGrid(session, "Readings", side=116)
        self.grid.current_changed.connect(self.pick_reading)
        self.setLayout(create_column(self.grid, stretch=self.grid))
        editor.opened.connect(self._update_readings)
        editor.versions_changed.connect(self._update_readings)

    def pick_reading(self, index: int) -> None:
        editor = self._editor
        if editor.target is not self._target or not 0 <= index < len(self._readings):
            return
        reading = self._readings[index]
        if reading.correction:
            versions = editor.versions.add_correction(reading.correction, CorrectionStatus.APPLIED)
            editor.push_versions("Pick a reading", versions)
        elif index == 0:
            editor.push_versions("Reset", editor.versions.reset_applied())
        else:
            editor.apply_edit("Pick a reading", lambda _: Draft(reading.decomposition))

    def pick_next(self) -> None:
        self.pick_reading((self._get_displayed_index() + 1) % max(1, len(self._readings)))

    def _get_displayed_index(self) -> int:
        decompositions = [reading.decomposition for reading in self._readings]
        displayed = self._editor.draft.decomposition
        return decompositions.index(displayed) if displayed in decompositions else -1

    def _update_readings(self) -> None:
        target = self._editor.target
        readings = _collect_readings(target, self._editor.versions) if target else []
        if target is self._target:
            # A picked reading keeps its index, although it is no longer an alternative.
            previous = {reading.decomposition: reading for reading in self._readings}
            readings = list((previous | {item.decomposition: item for item in readings}).values())
        if target is not self._target or readings != self._readings:
            self._target, self._readings = target, readings
            self._show_tiles([])
            if target:
                self._render_worker.submit_task(
                    partial(_render_tiles, target, readings), self._show_tiles
                )
        self.grid.set_current_index(
            self._get_displayed_index() if self.grid.count else -1, notify=False
        )

    def _show_tiles(self, tiles: list[Tile]) -> None:
        self.grid.set_tiles(len(tiles), tiles.__getitem__)
        self.grid.set_current_index(self._get_displayed_index() if tiles else -1, notify=False)


def format_attribution(correction: Correction) -> str:
    """Return the author and local time, such as "annotator-a, 2025-03-01 09:30"."""
    return ", ".join(filter(None, [correction.author, format_local_time(correction.time)]))


def _collect_readings(target: EditTarget, versions: CorrectionVersions) -> list[Reading]:
    """Return the distinct readings, the automatic one first."""
    others = (
        *versions.conflicts,
        *reversed(versions.filter_by_status(CorrectionStatus.SUPERSEDED)),
    )
    readings = [
        Reading(target.detection.decomposition, "Automatic"),
        *(
            Reading(item, f"Runner-up {number}")
            for number, item in enumerate(target.detection.alternatives, 1)
        ),
        *(Reading(item.decomposition, "Of the old image") for item in target.inherited),
        *(Reading(item.decomposition, format_attribution(item), item) for item in others),
    ]
    distinct: dict[Decomposition, Reading] = {}
    for reading in readings:
        distinct.setdefault(reading.decomposition, reading)
    return list(distinct.values())


def _render_tiles(target: EditTarget, readings: list[Reading], job: Job) -> list[Tile]:
    tiles = []
    for reading in readings:
        job.raise_if_cancelled()
        image = render_overlay(
            target.picture, reading.decomposition, None, OUTLINE_LAYERS, THUMBNAIL_SIDE
        )
        figures = tuple(map(format_figure_name, reading.decomposition.figures))
        caption = reading.correction.author if reading.correction else reading.title
        tiles.append(Tile("", reading.title, caption, notes=figures, image=image))
    return tiles
