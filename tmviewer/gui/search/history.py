"""Query history for the Back and Forward actions."""

# External images stay in memory while they are in the history.
MAX_HISTORY_LENGTH = 100


class History[T]:
    def __init__(self) -> None:
        self._items: list[T] = []
        self._index = -1

    def push_item(self, item: T) -> None:
        """Make `item` current and discard the forward history, unless it is already current."""
        if not self._items or self._items[self._index] != item:
            self._items = [*self._items[: self._index + 1], item][-MAX_HISTORY_LENGTH:]
            self._index = len(self._items) - 1

    def can_move_by(self, offset: int) -> bool:
        return 0 <= self._index + offset < len(self._items)

    def move_by(self, offset: int) -> T:
        """Move back (`offset` -1) or forward (1) and return the new current item."""
        self._index += offset
        return self._items[self._index]
