"""The application and the selected hit as filed, with their classes and goods."""

from collections.abc import Callable, Set
from dataclasses import dataclass
from functools import cache, partial
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QSizePolicy, QTextBrowser, QWidget

from tmviewer.examination.application import load_hit_particulars
from tmviewer.examination.shared_terms import extract_terms, split_at_terms
from tmviewer.gui.actions import ActionSpec, ActionTable
from tmviewer.gui.cases.controller import CaseController
from tmviewer.gui.cases.reviewer import Reviewer
from tmviewer.gui.dialogs import Button, Dialog
from tmviewer.gui.session import Mark, Session
from tmviewer.gui.thumbnails.grid import ThumbnailGrid
from tmviewer.gui.widgets.canvas import Canvas
from tmviewer.gui.widgets.high_resolution_loader import MAX_SIDE_PIXELS
from tmviewer.gui.widgets.labels import ElidedLabel, Label
from tmviewer.gui.widgets.layouts import create_column, create_row
from tmviewer.imaging.loading import read_picture
from tmviewer.imaging.picture import Picture
from tmviewer.index.collection import Collection
from tmviewer.index.image_store import UnknownMarkError
from tmviewer.measures.wording_comparison import MatchKind
from tmviewer.register.fields import Field, Particulars
from tmviewer.register.related_classes import expand_classes, load_related_classes
from tmviewer.register.values import parse_nice_classes
from tmviewer.rendering.wording import MATCH_STYLES, paint_wording
from tmviewer.runtime.job import Job
from tmviewer.search.bands import get_band

SHARED_STYLE, RELATED_STYLE = MATCH_STYLES[MatchKind.SPELLING], MATCH_STYLES[MatchKind.SOUND]
_FIELDS = (Field.NAME, Field.OWNER, Field.STATUS, Field.FILED, Field.PRIORITY)


@dataclass(frozen=True)
class _Side:
    heading: str
    picture: Picture | None
    wording: str
    html: str


class _MarkCanvas(Canvas):
    """Paints `wording` if there is no picture."""

    wording = ""

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.picture is None and self.wording:
            with QPainter(self) as painter:
                paint_wording(painter, self.rect().adjusted(1, 1, -1, -1), self.wording)


class _SidePane(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.heading, self.canvas = ElidedLabel(), _MarkCanvas(name)
        font = self.heading.font()
        font.setBold(True)
        self.heading.setFont(font)
        self.canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.particulars = QTextBrowser()
        self.particulars.setAccessibleName(f"{name}: particulars")
        layout = create_column(self.heading, self.canvas, self.particulars)
        layout.setStretch(1, 2)
        layout.setStretch(2, 1)
        self.particulars.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setLayout(layout)

    def show_side(self, side: _Side) -> None:
        self.heading.setText(side.heading)
        self.canvas.wording = side.wording
        self.canvas.set_mark(side.picture)
        self.particulars.setHtml(side.html)


class SideBySideDialog(Dialog):
    """Follows the selected hit, so that the review can continue in it."""

    def __init__(
        self, parent: QWidget, session: Session, grid: ThumbnailGrid, review_commands: ActionTable
    ) -> None:
        self._session, self._grid = session, grid
        self._load_picture = cache(partial(_load_picture, session.collection))
        self.application_pane, self.hit_pane = _SidePane("The application"), _SidePane("The hit")
        panes = create_row(self.application_pane, self.hit_pane)
        panes.setStretch(0, 1)
        panes.setStretch(1, 1)
        super().__init__(parent, "Compare", create_column(panes))
        self._worker = session.create_worker(self)
        undo_stack = session.get_shared(Reviewer).undo_stack
        self.commands = ActionTable(
            self,
            {
                "previous": ActionSpec("Previous", partial(self._step, -1), "arrow-left", "Left"),
                "next": ActionSpec("Next", partial(self._step, 1), "arrow-right", "Right"),
                "undo": ActionSpec("Undo", undo_stack.undo, "undo", "Ctrl+Z"),
                "redo": ActionSpec("Redo", undo_stack.redo, "redo", "Ctrl+Shift+Z; Ctrl+Y"),
                "close": ActionSpec("Close", self.reject, shortcut="V"),
            },
        )
        self.addActions([review_commands[name] for name in review_commands.specs])
        key = Label()
        key.setTextFormat(Qt.TextFormat.RichText)
        key.setText(
            f"{_highlight('shared', SHARED_STYLE)} {_highlight('related class', RELATED_STYLE)}"
        )
        footer = create_row(
            *map(review_commands.create_button, ("cite", "dismiss")),
            *map(self.commands.create_button, ("previous", "next")),
            key,
            None,
            self.buttons,
        )
        layout = self.layout()
        assert isinstance(layout, QBoxLayout)
        layout.addLayout(footer)
        self.buttons.button(Button.Close).setFocus()
        self.resize(parent.window().size() * 0.92)
        session.hit_changed.connect(self._load_sides)
        self._load_sides()

    def _step(self, offset: int) -> None:
        if count := self._grid.count:
            self._grid.set_current_index(min(max(self._grid.current_index + offset, 0), count - 1))

    def _load_sides(self) -> None:
        session, hit, mark = self._session, self._session.hit, self._session.application
        # The previous hit must not stay visible while a key would decide on the next.
        self.hit_pane.show_side(_Side("" if hit else "No hit is selected.", None, "", ""))
        self._worker.cancel_tasks()
        if hit is None or mark is None:
            return
        collection, details = session.collection, session.get_shared(CaseController).details
        tile = next(iter(self._grid.get_selected_tiles()), None)
        keys = tile.filing_keys if tile else [(hit.name, hit.sha256)]
        remarks = [*(badge.text.lower() for badge in tile.badges), *tile.tags] if tile else []
        if tile and tile.band:
            remarks.insert(0, f"rank {tile.rank}, {get_band(hit.score)}")
        label_colour = self.palette().placeholderText().color().name()

        def build_sides(_: Job) -> tuple[_Side, _Side]:
            own_records = [details.application]
            if details.case is None:
                own_records = load_hit_particulars(collection, mark.name, mark.sha256)
            own_records = own_records or [Particulars(name=mark.wording)]
            records = [each for key in keys[:50] for each in load_hit_particulars(collection, *key)]
            hit_picture = _load_picture(collection, Mark(hit.sha256, hit.name))
            expand = partial(expand_classes, table=load_related_classes(collection.work))
            build = partial(_build_side, expand, label_colour)
            return (
                build("Application", mark.name, [], self._load_picture(mark), own_records, records),
                build("Hit", hit.name, remarks, hit_picture, records, own_records),
            )

        def show_sides(sides: tuple[_Side, _Side]) -> None:
            self.application_pane.show_side(sides[0])
            self.hit_pane.show_side(sides[1])

        self._worker.submit_task(build_sides, show_sides)


def _load_picture(collection: Collection, mark: Mark) -> Picture | None:
    if mark.data:
        return read_picture(mark.data, MAX_SIDE_PIXELS)
    try:
        return collection.load_picture(mark.sha256, MAX_SIDE_PIXELS) if mark.sha256 else None
    except UnknownMarkError:
        return None


def _build_side(
    expand: Callable[[Set[int]], set[int]],
    label_colour: str,
    title: str,
    name: str,
    remarks: list[str],
    picture: Picture | None,
    records: list[Particulars],
    other_records: list[Particulars],
) -> _Side:
    """Describe `records`, highlighting what they share with `other_records`."""
    classes = {number for record in other_records for number in parse_nice_classes(record.nice)}
    styles = dict.fromkeys(expand(classes), RELATED_STYLE) | dict.fromkeys(classes, SHARED_STYLE)
    terms = {
        field: extract_terms(" ".join(getattr(record, field) for record in other_records))
        for field in (Field.NAME, Field.GOODS)
    }
    rows = []
    for record in records:
        cells = {
            Field.NUMBER: f"<b>{escape(record.number)}</b>" if len(records) > 1 else "",
            **{field: escape(getattr(record, field)) for field in _FIELDS},
            Field.NICE: ", ".join(
                _highlight(str(number), styles.get(number, ""))
                for number in parse_nice_classes(record.nice)
            ),
        }
        for field, shared_terms in terms.items():
            cells[field] = "".join(
                _highlight(text, SHARED_STYLE * is_shared)
                for text, is_shared in split_at_terms(getattr(record, field), shared_terms)
            )
        rows += [
            f"<tr><td style='white-space: pre; padding-right: 8px; color: {label_colour}'>"
            f"{field.label}</td><td style='white-space: pre-wrap'>{cell}</td></tr>"
            for field, cell in cells.items()
            if cell
        ]
    first = next(iter(records), Particulars())
    heading = "  ·  ".join([f"{title} {first.number or name}", *remarks])
    html = f"<table>{''.join(rows)}</table>" if rows else "No particulars are known."
    return _Side(heading, picture, first.name, html)


def _highlight(text: str, style: str) -> str:
    return f"<span style='{style}'>{escape(text)}</span>" if style else escape(text)
