"""The commands that turn the selected candidates into queries."""

from pathlib import PurePosixPath

from tmviewer.gui import dialogs
from tmviewer.gui.actions import ActionSpec
from tmviewer.gui.ground_truth.controller import MENU_NAME, GroundTruthController
from tmviewer.gui.session import Mark, Session
from tmviewer.gui.thumbnails.grid import ThumbnailGrid


def build_query_actions(session: Session, grid: ThumbnailGrid) -> dict[str, ActionSpec]:
    controller = session.get_shared(GroundTruthController)

    def get_selected_marks() -> list[Mark]:
        return [Mark(tile.sha256, tile.name) for tile in grid.get_selected_tiles() if tile.sha256]

    def add_to_query_class() -> None:
        ground_truth, query, marks = controller.current_list, session.mark, get_selected_marks()
        assert query is not None
        listed_query = ground_truth.queries.get(query.sha256) if ground_truth else None
        name = (listed_query and listed_query.class_name) or dialogs.prompt_text(
            grid, "New class", "Name of the query's class", PurePosixPath(query.name).stem
        )
        if name:
            controller.add_queries([query, *marks], name)

    return {
        "add-query": ActionSpec(
            "Add to the list",
            lambda: controller.add_queries([session.mark] if session.mark else []),
            "plus",
        ),
        "add-chosen": ActionSpec(
            "&Add the selected marks as queries",
            lambda: controller.add_queries(get_selected_marks()),
            "playlist-plus",
            "Q",
            MENU_NAME,
            enabled=grid.get_selected_indices,
        ),
        "join-class": ActionSpec(
            "Put the selected marks into the query's class",
            add_to_query_class,
            "tag-plus-outline",
            "K",
            MENU_NAME,
            tip="All members of a class are queries, and are relevant to each other",
            enabled=lambda: (
                session.mark and not controller.is_blind and grid.get_selected_indices()
            ),
        ),
    }
