"""Action tables for the Correct tab's tools and edits."""

from collections.abc import Callable
from functools import partial

import numpy as np

from tmviewer.decomposition.edits import edges, grouping, splitting, tracing, transforms
from tmviewer.decomposition.edits.draft import Draft, Selection, iter_figure_spans
from tmviewer.decomposition.edits.protection import Protection
from tmviewer.decomposition.edits.snapping import Boundaries
from tmviewer.decomposition.model import Figure, Kind, Role
from tmviewer.gui.actions import ActionSpec
from tmviewer.gui.editor.canvas import EditorCanvas
from tmviewer.gui.editor.figures_pane import KIND_ICONS, ROLE_ICONS
from tmviewer.gui.editor.tools.base import Tool
from tmviewer.gui.editor.tools.drawing import BoxShapeTool, FillTool, PathTool, SplitTool
from tmviewer.gui.editor.tools.edge_tool import EdgeTool
from tmviewer.gui.editor.tools.select_tool import SelectTool
from tmviewer.gui.editor.tools.vertex_tool import VertexTool
from tmviewer.rendering.overlay import KIND_NAMES

MENU = "Correct"
# Offset of a duplicate from its original, in screen pixels.
DUPLICATE_OFFSET = 16
_ROLE_KEYS = {Role.FIGURE: "I", Role.FRAME: "F", Role.WORDS: "O"}


def build_tool_actions(canvas: EditorCanvas, edge_tool: EdgeTool) -> dict[str, ActionSpec]:
    def create_tool_action(text: str, selected_tool: Tool, icon: str, key: str) -> ActionSpec:
        activate = partial(canvas.set_tool, selected_tool)
        return ActionSpec(
            text, activate, icon, key, f"{MENU}/&Tool", selected_tool.hint, group="tools"
        )

    def create_drawing_action(
        text: str, kind: Kind, tool_class: Callable[[EditorCanvas, Kind], Tool], key: str
    ) -> ActionSpec:
        return create_tool_action(text, tool_class(canvas, kind), KIND_ICONS[kind], key)

    return {
        "select": create_tool_action("&Select", SelectTool(canvas), "cursor-default-outline", "V"),
        "vertices": create_tool_action(
            "Edit &corners", VertexTool(canvas), "vector-square-edit", "C"
        ),
        "ellipse": create_drawing_action("&Ellipse", Kind.ELLIPSE, BoxShapeTool, "E"),
        "rectangle": create_drawing_action("&Rectangle", Kind.RECTANGLE, BoxShapeTool, "R"),
        "triangle": create_drawing_action("&Triangle", Kind.TRIANGLE, BoxShapeTool, "T"),
        "polygon": create_drawing_action("&Polygon", Kind.CONVEX_POLYGON, PathTool, "P"),
        "polyline": create_drawing_action("Poly&line", Kind.POLYLINES, PathTool, "L"),
        "area": create_tool_action("Shape from an &area", FillTool(canvas), "auto-fix", "A"),
        "knife": create_tool_action("Split with a stro&ke", SplitTool(canvas), "content-cut", "K"),
        "edges": create_tool_action("Edit the layout &graph", edge_tool, "graph-outline", "G"),
    }


def build_edit_actions(canvas: EditorCanvas) -> dict[str, ActionSpec]:
    editor = canvas.editor

    def get_boundaries() -> Boundaries:
        assert editor.target
        return editor.target.boundaries

    def create_edit_action(
        text: str,
        operation: Callable[[Draft], Draft],
        icon: str,
        key: str,
        tip: str = "",
        menu: str = MENU,
        reason: str = "",
    ) -> ActionSpec:
        """`reason` explains why `operation` can leave the decomposition unchanged."""
        callback = partial(
            editor.apply_edit, text.replace("&", ""), operation, unchanged_reason=reason
        )
        return ActionSpec(text, callback, icon, key, menu, tip, lambda: editor.draft.selection)

    def refit_selection(kind: Kind, draft: Draft) -> Draft:
        return tracing.change_kind(draft, kind, get_boundaries())

    def select_all(*, excluded: Selection = frozenset()) -> None:
        editor.set_selection(editor.draft.with_all_selected().selection - excluded)

    def get_whole_figures() -> list[Figure]:
        spans = iter_figure_spans(editor.draft.decomposition)
        return [figure for figure, span in spans if not editor.draft.selection.isdisjoint(span)]

    kinds = {
        f"kind_{kind}": create_edit_action(
            f"Refit as {KIND_NAMES[kind].lower()}",
            partial(refit_selection, kind),
            KIND_ICONS[kind],
            str(number),
            menu=f"{MENU}/&Kind",
            reason="The selection is of this kind, and fits its ink, already.",
        )
        for number, kind in enumerate(Kind, 1)
    }
    roles = {
        f"role_{role}": create_edit_action(
            f"Make {role}",
            partial(grouping.set_role, role=role),
            ROLE_ICONS[role],
            key,
            menu=f"{MENU}/R&ole",
            reason=f"The selection has the role “{role}” already.",
        )
        for role, key in _ROLE_KEYS.items()
    }
    return {
        "all": ActionSpec("Select &all", select_all, shortcut="Ctrl+A", menu="Edit"),
        "others": ActionSpec(
            "Select the &others",
            lambda: select_all(excluded=editor.draft.selection),
            "",
            "Z",
            "Edit",
        ),
        "duplicate": create_edit_action(
            "D&uplicate",
            lambda draft: transforms.duplicate_selection(
                draft, np.full(2, DUPLICATE_OFFSET * canvas.pixel_size)
            ),
            "content-duplicate",
            "Ctrl+D",
            menu="Edit",
        ),
        "delete": ActionSpec(
            "&Delete",
            lambda: canvas.tool.delete_selection(),
            "trash-can-outline",
            "Del; Backspace",
            "Edit",
            "Searches leave out the ink of a deleted figure",
            lambda: editor.draft.selection or isinstance(canvas.tool, EdgeTool),
        ),
        **kinds,
        **roles,
        "merge": create_edit_action(
            "&Merge",
            grouping.merge_selection,
            "vector-union",
            "M",
            "Shapes that touch become the primitive that they make up, or one drawing",
        ),
        "split": create_edit_action(
            "Split into &parts", splitting.split_into_parts, "call-split", "X"
        ),
        "layers": create_edit_action(
            "Group as &layers",
            grouping.group_as_layers,
            "circle-double",
            "Y",
            reason="These shapes are the layers of one figure already.",
        ),
        "pattern": create_edit_action(
            "Group as a patter&n",
            grouping.group_as_pattern,
            "dots-grid",
            "N",
            reason="These shapes are one pattern already.",
        ),
        "ungroup": create_edit_action(
            "&Ungroup",
            grouping.ungroup_selection,
            "ungroup",
            "U",
            reason="The selection has no group: each figure is one shape.",
        ),
        "snap": create_edit_action(
            "Snap to the &ink",
            lambda draft: tracing.snap_selection(draft, get_boundaries()),
            "target",
            "Q",
            reason="The selection is on the ink already, or no ink near it fits.",
        ),
        "hide": ActionSpec(
            "Hide the selected &figures",
            lambda: editor.set_protection(editor.protection.toggle_hidden(get_whole_figures())),
            shortcut="Shift+H",
            menu="View",
            enabled=lambda: editor.draft.selection,
        ),
        "lock": ActionSpec(
            "&Lock the selected figures",
            lambda: editor.set_protection(editor.protection.toggle_locked(get_whole_figures())),
            shortcut="Shift+L",
            menu="View",
            enabled=lambda: editor.draft.selection,
        ),
        "unprotect": ActionSpec(
            "Show and &unlock all figures",
            lambda: editor.set_protection(Protection()),
            shortcut="Shift+U",
            menu="View",
        ),
        "reset_edges": ActionSpec(
            "Reset the ed&ges",
            partial(editor.apply_edit, "Reset the edges", edges.reset_edges),
            menu=MENU,
            enabled=lambda: editor.draft.decomposition.edge_edits,
        ),
    }
