"""The figures that an annotator has hidden or locked while editing a mark."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from tmviewer.decomposition.edits.draft import Selection, iter_figure_spans
from tmviewer.decomposition.model import Decomposition, Figure


@dataclass(frozen=True)
class Protection:
    """Figures are held by value, which is stable because a protected figure cannot be edited."""

    hidden: frozenset[Figure] = frozenset()
    locked: frozenset[Figure] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.hidden or self.locked)

    def toggle_hidden(self, figures: Collection[Figure]) -> Protection:
        return replace(self, hidden=self.hidden.symmetric_difference(figures))

    def toggle_locked(self, figures: Collection[Figure]) -> Protection:
        return replace(self, locked=self.locked.symmetric_difference(figures))

    def get_shape_indices(self, decomposition: Decomposition) -> Selection:
        """Return the shapes that cannot be selected."""
        protected = self.hidden | self.locked
        spans = iter_figure_spans(decomposition) if protected else ()
        return frozenset(index for figure, span in spans if figure in protected for index in span)

    def remove_hidden(self, decomposition: Decomposition) -> Decomposition:
        """Return the visible figures, for painting."""
        if not self.hidden:
            return decomposition
        return Decomposition(tuple(f for f in decomposition.figures if f not in self.hidden))
