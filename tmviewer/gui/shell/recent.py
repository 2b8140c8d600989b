"""Collection locations, and the list of recently opened ones."""

from dataclasses import dataclass
from pathlib import Path

from tmviewer.gui.preferences import load_preference, save_preference
from tmviewer.index.collection import Collection
from tmviewer.workspace.paths import get_default_workspace

MAX_RECENT_LOCATIONS = 8


@dataclass(frozen=True)
class CollectionLocation:
    directory: Path
    workspace: Path | None = None
    """None for the default workspace."""

    @staticmethod
    def from_collection(collection: Collection) -> CollectionLocation:
        is_custom = collection.workspace != get_default_workspace(collection.directory)
        return CollectionLocation(
            collection.directory, collection.workspace.path if is_custom else None
        )


def load_recent_locations() -> list[CollectionLocation]:
    """Return the recently opened locations, most recent first."""
    workspaces: dict[str, str] = load_preference("recent", {})
    return [
        CollectionLocation(
            Path(directory), Path(workspaces[directory]) if workspaces[directory] else None
        )
        for directory in workspaces
    ]


def add_recent_location(location: CollectionLocation) -> None:
    remove_recent_location(location.directory)
    save_recent_locations([location, *load_recent_locations()][:MAX_RECENT_LOCATIONS])


def remove_recent_location(directory: Path) -> None:
    save_recent_locations(
        [location for location in load_recent_locations() if location.directory != directory]
    )


def save_recent_locations(locations: list[CollectionLocation]) -> None:
    save_preference(
        "recent", {str(location.directory): str(location.workspace or "") for location in locations}
    )
