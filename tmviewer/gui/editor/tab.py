"""The Correct tab: the queue, the canvas with its tools, and the figures and readings."""

from functools import partial

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QPalette, QShowEvent
from PySide6.QtWidgets import QMenu, QTabWidget, QWidget

from tmviewer.decomposition.edits import tracing
from tmviewer.decomposition.model import Kind, Role
from tmviewer.gui.actions import ActionSpec, ActionTable, format_shortcuts
from tmviewer.gui.editor.canvas import EditorCanvas
from tmviewer.gui.editor.commands import MENU, build_edit_actions, build_tool_actions
from tmviewer.gui.editor.controller import Editor
from tmviewer.gui.editor.figures_pane import FiguresPane
from tmviewer.gui.editor.history_pane import HistoryPane
from tmviewer.gui.editor.hits_pane import HitsPane
from tmviewer.gui.editor.queue_pane import QueuePane
from tmviewer.gui.editor.readings_pane import ReadingsPane
from tmviewer.gui.editor.status import StatusPane
from tmviewer.gui.editor.tools.edge_tool import EdgeTool
from tmviewer.gui.preferences import load_preference, save_preference
from tmviewer.gui.session import Session
from tmviewer.gui.widgets.labels import ElidedLabel, format_count
from tmviewer.gui.widgets.layouts import create_column, create_row, create_splitter
from tmviewer.rendering.overlay import OverlayLayer

_TOOL_ACTIONS = (
    *("select", "vertices", None),
    *("ellipse", "rectangle", "triangle", "polygon", "polyline", "area", None),
    *("knife", "edges", None, "snapping"),
)
_ROLE_ACTIONS = tuple(f"role_{role}" for role in Role)
_STRUCTURE_ACTIONS = ("merge", "split", "layers", "pattern", "ungroup")
_EDIT_ACTIONS = (*_STRUCTURE_ACTIONS, None, *_ROLE_ACTIONS, None, "snap", "duplicate", "delete")


class EditorTab(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.editor = Editor(session, self)
        self.undo_stack = self.editor.undo_stack
        self.canvas = EditorCanvas(session, self.editor)
        self.queue = QueuePane(session)
        self.readings = ReadingsPane(session, self.editor)
        self.history = HistoryPane(session, self.editor)
        self.hits = HitsPane(session, self.editor)
        self.status = StatusPane(session, self.editor)
        edge_tool = EdgeTool(self.canvas)
        self.commands = ActionTable(
            self,
            self._build_queue_actions()
            | build_tool_actions(self.canvas, edge_tool)
            | build_edit_actions(self.canvas)
            | self._build_view_actions(),
        )
        self.figures = FiguresPane(self.editor, self.commands, edge_tool)
        self.hint = ElidedLabel(muted=True)
        self._build_layout()
        self.setFocusProxy(self.canvas)

        self.canvas.snapping = self.commands["snapping"].isChecked()
        self.canvas.tool_requested.connect(lambda name: self.commands[name].trigger())
        self.canvas.tool_changed.connect(self._on_tool_changed)
        self.canvas.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.canvas.customContextMenuRequested.connect(self._show_menu)
        self.editor.opened.connect(self._on_mark_opened)
        self.editor.changed.connect(self.commands.update_enabled)
        self.editor.versions_changed.connect(self.commands.update_enabled)
        self.editor.versions_changed.connect(self.queue.record_versions)
        self.editor.mark_revisited.connect(self.queue.resume_at)
        for signal in (self.editor.edit_rejected, self.editor.other_marks_changed):
            signal.connect(session.show_status)
        self.editor.other_marks_changed.connect(self.status.show_undo_message)
        self.editor.edit_rejected.connect(partial(self._set_hint, is_rejection=True))
        self.editor.changed.connect(self._show_hint)
        session.mark_changed.connect(self._open_selected_mark)
        self.commands["select"].trigger()
        self.commands.update_enabled()

    def showEvent(self, _: QShowEvent) -> None:
        self._open_selected_mark()
        self.queue.update_sources()

    def event(self, event: QEvent) -> bool:
        # Another window may have saved changes.
        if event.type() == QEvent.Type.WindowActivate:
            self.editor.reload_versions()
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Explain the shortcut of a disabled command, which arrives as an ordinary key press."""
        keys = QKeySequence(event.keyCombination())
        disabled = [a for a in self.actions() if keys in a.shortcuts() and not a.isEnabled()]
        if not (disabled and self.editor.target):
            super().keyPressEvent(event)
        elif disabled[0] is self.commands["reset"]:
            self.editor.edit_rejected.emit("This mark has its automatic reading already.")
        else:
            self.editor.edit_rejected.emit("Nothing is selected. Select a figure first.")

    def _set_hint(self, text: str, *, is_rejection: bool) -> None:
        font, roles = self.font(), QPalette.ColorRole
        font.setBold(is_rejection)
        self.hint.setFont(font)
        self.hint.setForegroundRole(roles.WindowText if is_rejection else roles.PlaceholderText)
        self.hint.setText(text)

    def _show_hint(self) -> None:
        hint = self.canvas.tool.hint
        if region_count := len(self.canvas.unassigned_regions):
            regions = format_count(region_count, "region")
            hint = f"Amber: {regions} in no figure. {hint}"
        self._set_hint(hint, is_rejection=False)

    def _build_layout(self) -> None:
        commands = self.commands
        tools = commands.create_toolbar(*_TOOL_ACTIONS)
        tools.setOrientation(Qt.Orientation.Vertical)
        top = create_row(
            commands.create_toolbar(*_EDIT_ACTIONS, None, "reset"),
            None,
            commands.create_toolbar("bare", "zoom_in", "zoom_out", "fit"),
        )
        verdicts = ("previous", "confirm", "words_only", "one_drawing", "skip")
        buttons = [commands.create_button(name) for name in verdicts]
        for name in verdicts:
            key = format_shortcuts(commands[name]).partition(" or ")[0]
            commands[name].setIconText(f"{commands[name].iconText()}  ({key})")
        # Reparenting restyles a widget's whole subtree, so the containers are nested while empty.
        queue_pane, canvas_pane, hits_pane, figures_pane = (QWidget() for _ in range(4))
        self.version_tabs = QTabWidget()
        centre = create_splitter(
            "correct/centre", {canvas_pane: 530, hits_pane: 140}, vertical=True
        )
        right = create_splitter(
            "correct/right", {figures_pane: 270, self.version_tabs: 400}, vertical=True
        )
        self.setLayout(
            create_column(create_splitter("correct", {queue_pane: 225, centre: 850, right: 265}))
        )
        canvas_row = create_row(tools, self.canvas, stretch=self.canvas)
        verdict_row = create_row(None, *buttons, None)
        for pane, layout in (
            (queue_pane, create_column(self.queue)),
            (
                canvas_pane,
                create_column(
                    self.status, top, canvas_row, self.hint, verdict_row, stretch=canvas_row
                ),
            ),
            (hits_pane, create_column(self.hits)),
            (figures_pane, create_column(self.figures)),
        ):
            pane.setLayout(layout)
        self.version_tabs.tabBar().setAccessibleName("Readings and history")
        self.version_tabs.addTab(self.readings, "Readings")
        self.version_tabs.addTab(self.history, "History")

    def _build_queue_actions(self) -> dict[str, ActionSpec]:
        editor = self.editor

        def create_verdict_action(
            text: str, role: Role | None, icon: str, key: str, tip: str
        ) -> ActionSpec:
            callback = partial(self._confirm_and_advance, text.replace("&", ""), role)
            return ActionSpec(text, callback, icon, key, MENU, tip, lambda: editor.target)

        return {
            "confirm": create_verdict_action(
                "&Confirm", None, "check-bold", "Enter; Return", "It is right as shown; go on"
            ),
            "words_only": create_verdict_action(
                "&Words only", Role.WORDS, "format-text", "W", "All of it is words; go on"
            ),
            "one_drawing": create_verdict_action(
                "One &drawing", Role.FIGURE, "draw", "D", "All of it is one drawing; go on"
            ),
            "skip": ActionSpec("&Skip", partial(self.queue.move_by, 1), "chevron-right", "S", MENU),
            "previous": ActionSpec(
                "Pre&vious", partial(self.queue.move_by, -1), "chevron-left", "B", MENU
            ),
            "next_reading": ActionSpec(
                "Try the next r&eading",
                self.readings.pick_next,
                "",
                "J",
                MENU,
                separator_before=True,
            ),
            "reset": ActionSpec(
                "&Reset to the automatic reading",
                lambda: editor.push_versions("Reset", editor.versions.reset_applied()),
                "backup-restore",
                "Shift+Del",
                MENU,
                enabled=lambda: editor.versions.applied,
            ),
        }

    def _build_view_actions(self) -> dict[str, ActionSpec]:
        return {
            "escape": ActionSpec("Cancel, or select nothing", self._on_escape, shortcut="Esc"),
            "snapping": ActionSpec(
                "Snap w&hile drawing",
                self._on_snapping_toggled,
                "magnet",
                "Shift+Q",
                MENU,
                "What you draw roughly moves onto the ink",
                checked=load_preference("correct/snapping", True),
            ),
            "bare": ActionSpec(
                "&Hide the overlay",
                self._on_overlay_toggled,
                "eye-off-outline",
                "H",
                "View",
                checked=False,
            ),
            **self.canvas.build_zoom_actions(),
        }

    def _confirm_and_advance(self, text: str, role: Role | None) -> None:
        if role is None and self.editor.versions.conflicts:
            self.status.show_disagreement()
        elif target := self.editor.target:
            draft = (
                tracing.create_single_figure(target.boundaries, role) if role else self.editor.draft
            )
            if not draft.decomposition.figures:
                self.editor.edit_rejected.emit(
                    "A mark needs a figure. Draw one, or reset the reading."
                )
                return
            self.editor.confirm_decomposition(text, draft.decomposition)
            self.queue.move_by(1)

    def _on_escape(self) -> None:
        if not self.canvas.cancel_gesture():
            self.commands["select"].trigger()
            self.editor.set_selection(frozenset())
        self.canvas.setFocus()

    def _on_snapping_toggled(self) -> None:
        self.canvas.snapping = self.commands["snapping"].isChecked()
        save_preference("correct/snapping", self.canvas.snapping)

    def _on_overlay_toggled(self) -> None:
        self.canvas.set_layers(
            OverlayLayer(0) if self.commands["bare"].isChecked() else self.canvas.tool.layers
        )

    def _on_tool_changed(self) -> None:
        self._show_hint()
        self.commands["bare"].setChecked(False)
        self.commands.update_enabled()

    def _show_menu(self, position: QPoint) -> None:
        self.canvas.select_at(position)
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for name in (*(f"kind_{kind}" for kind in Kind), None, *_EDIT_ACTIONS):
            if name:
                menu.addAction(self.commands[name])
            else:
                menu.addSeparator()
        menu.popup(self.canvas.mapToGlobal(position))

    def _open_selected_mark(self) -> None:
        if self.isVisible():
            self.editor.open_mark(self._session.mark)

    def _on_mark_opened(self) -> None:
        # The first drag on a new mark is almost always a rubber-band selection.
        self.commands["select"].trigger()
        if next_mark := self.queue.get_next_mark():
            self.editor.prefetch_mark(next_mark)
