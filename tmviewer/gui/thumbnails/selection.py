"""The selection model of a thumbnail grid."""

from dataclasses import dataclass, field

from PySide6.QtCore import Qt

# Commands act on every selected tile, so an accidental range selection must be bounded.
MAX_SELECTION_SIZE = 2000


@dataclass(frozen=True)
class GridSelection:
    current: int = -1
    """Index of the cell with the keyboard cursor, or -1."""
    anchor: int = -1
    indices: frozenset[int] = field(default_factory=frozenset)

    @staticmethod
    def from_index(index: int) -> GridSelection:
        return GridSelection(index, index, frozenset([index])) if index >= 0 else GridSelection()

    def select_all(self, count: int) -> GridSelection:
        """Return the selection of all `count` cells, up to `MAX_SELECTION_SIZE`."""
        indices = frozenset(range(min(count, MAX_SELECTION_SIZE)))
        return GridSelection(self.current if self.current in indices else 0, 0, indices)

    def apply_click(self, index: int, modifiers: Qt.KeyboardModifier) -> GridSelection:
        """Return the selection after a click on `index`: Shift selects a range, Ctrl toggles."""
        if Qt.KeyboardModifier.ShiftModifier in modifiers and self.anchor >= 0:
            index = min(
                max(index, self.anchor - MAX_SELECTION_SIZE + 1),
                self.anchor + MAX_SELECTION_SIZE - 1,
            )
            first, last = sorted((self.anchor, index))
            return GridSelection(index, self.anchor, frozenset(range(first, last + 1)))
        if Qt.KeyboardModifier.ControlModifier in modifiers:
            return GridSelection(index, index, self.indices ^ {index})
        return GridSelection.from_index(index)

    def clip_to_count(self, count: int) -> GridSelection:
        """Return the selection restricted to the first `count` cells."""
        remaining = frozenset(index for index in self.indices if index < count)
        return GridSelection(min(self.current, count - 1), min(self.anchor, count - 1), remaining)
