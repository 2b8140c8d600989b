"""The editing state: a decomposition with a selection, and replacement of selected shapes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from tmviewer.decomposition.model import Decomposition, EdgeEdit, Figure, Kind, Role, Shape

Selection = frozenset[int]
"""Indices into `Decomposition.shapes`."""


@dataclass(frozen=True)
class Draft:
    """A decomposition being edited, and its selected shapes."""

    decomposition: Decomposition
    selection: Selection = frozenset()

    @property
    def shapes(self) -> dict[int, Shape]:
        """The selected shapes, keyed by index."""
        return {index: self.decomposition.shapes[index] for index in sorted(self.selection)}

    @property
    def figures(self) -> list[Figure]:
        """The selected part of each figure that has one."""
        return [part for _, part in self._partition_figures() if part]

    def with_selection(self, selection: Selection) -> Draft:
        return Draft(self.decomposition, selection)

    def with_all_selected(self) -> Draft:
        return self.with_selection(frozenset(range(len(self.decomposition.shapes))))

    def with_shapes(self, shapes: Mapping[int, Shape]) -> Draft:
        """Replace the shapes at the indices in `shapes`, preserving figures and edge edits."""
        figures = []
        for figure, span in iter_figure_spans(self.decomposition):
            figure_shapes = tuple(
                shapes.get(index, self.decomposition.shapes[index]) for index in span
            )
            changed = not shapes.keys().isdisjoint(span)
            reshaped = create_figure(figure_shapes, figure.role, figure.layers, figure.count)
            figures.append(replace(reshaped, text=figure.text) if changed else figure)
        return Draft(replace(self.decomposition, figures=tuple(figures)), self.selection)

    def add_figures(self, figures: Sequence[Figure]) -> Draft:
        """Append `figures` and select them."""
        extended = replace(self.decomposition, figures=(*self.decomposition.figures, *figures))
        return Draft(
            extended, frozenset(range(len(self.decomposition.shapes), len(extended.shapes)))
        )

    def map_selected_figures(self, make: Callable[[Figure], Sequence[Figure]]) -> Draft:
        """Replace each selected part with the result of `make`, and select the results."""
        return self._replace_figures([make(part) for part in self.figures])

    def replace_selection(self, figure: Figure) -> Draft:
        """Replace all selected parts with `figure`."""
        return self._replace_figures([[figure], *([] for _ in self.figures[1:])])

    def _partition_figures(self) -> Iterator[tuple[Figure | None, Figure | None]]:
        """Yield the unselected and the selected part of each figure."""
        for figure, span in iter_figure_spans(self.decomposition):
            selected = [index in self.selection for index in span]
            yield (
                _extract_subfigure(figure, [not is_selected for is_selected in selected]),
                _extract_subfigure(figure, selected),
            )

    def _replace_figures(self, replacements: Sequence[Sequence[Figure]]) -> Draft:
        figures: list[Figure] = []
        selection: set[int] = set()
        successors: dict[int, Shape] = {}
        pending = iter(replacements)
        for unselected, part in self._partition_figures():
            figures += [unselected] if unselected else []
            if part:
                new_figures = next(pending)
                shapes = [shape for figure in new_figures for shape in figure.shapes]
                start = sum(len(figure.shapes) for figure in figures)
                selection.update(range(start, start + len(shapes)))
                figures += new_figures
                if len(shapes) == len(part.shapes):
                    successors.update(zip(map(id, part.shapes), shapes, strict=True))
        result = Decomposition(tuple(figures))
        edge_edits = _update_edge_edits(self.decomposition, result, successors)
        return Draft(replace(result, edge_edits=edge_edits), frozenset(selection))


def iter_figure_spans(decomposition: Decomposition) -> Iterator[tuple[Figure, range]]:
    """Yield each figure with the index range of its shapes."""
    start = 0
    for figure in decomposition.figures:
        yield figure, range(start, start + len(figure.shapes))
        start += len(figure.shapes)


def create_figure(
    shapes: Sequence[Shape], role: Role = Role.FIGURE, layers: int = 1, count: int = 1
) -> Figure:
    """Create a figure with the common kind of `shapes`, or polylines for an unstructured group."""
    is_uniform = len({shape.kind for shape in shapes}) == 1 and len(shapes) == layers * count
    return Figure(
        shapes[0].kind if is_uniform else Kind.POLYLINES, tuple(shapes), role, layers, count
    )


def split_copies(figure: Figure) -> list[Figure]:
    """Return each copy of the pattern `figure` as a separate figure."""
    per_copy = max(1, len(figure.shapes) // figure.count)
    return [
        create_figure(figure.shapes[start : start + per_copy], figure.role, figure.layers)
        for start in range(0, len(figure.shapes), per_copy)
    ]


def _extract_subfigure(figure: Figure, mask: Sequence[bool]) -> Figure | None:
    """Return the shapes of `figure` under `mask`, preserving complete layers and copies."""
    if all(mask):
        return figure
    indices = [index for index, included in enumerate(mask) if included]
    if not indices:
        return None
    subfigure = _select_shapes(figure, indices)
    # Removing a stray shape from a word must not discard its transcription.
    return replace(subfigure, text=figure.text) if 2 * len(indices) > len(mask) else subfigure


def _select_shapes(figure: Figure, indices: Sequence[int]) -> Figure:
    shapes = [figure.shapes[index] for index in indices]
    per_copy, remainder = divmod(len(figure.shapes), figure.count)
    if remainder:
        return create_figure(shapes, figure.role)
    copy_count = len({index // per_copy for index in indices})
    member_count = len({index % per_copy for index in indices})
    if copy_count * member_count != len(shapes):
        return create_figure(shapes, figure.role)
    return create_figure(
        shapes, figure.role, member_count if figure.layers == per_copy else 1, copy_count
    )


def _update_edge_edits(
    old: Decomposition, new: Decomposition, successors: Mapping[int, Shape]
) -> tuple[EdgeEdit, ...]:
    """Reindex the edge edits of `old` whose two shapes, or their `successors`, are in `new`."""
    indices_by_id = {id(shape): index for index, shape in enumerate(new.shapes)}
    remapped = []
    for edit in old.edge_edits:
        ends = [id(old.shapes[end]) for end in edit.ends]
        first, second = (
            indices_by_id.get(end, indices_by_id.get(id(successors.get(end)))) for end in ends
        )
        if first is not None and second is not None and first != second:
            remapped.append(EdgeEdit((min(first, second), max(first, second)), edit.label))
    return tuple(remapped)
