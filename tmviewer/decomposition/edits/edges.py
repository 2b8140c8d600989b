"""Manual edits to the edges of the layout graph."""

from collections.abc import Collection
from dataclasses import replace

from tmviewer.decomposition.edits.draft import Draft
from tmviewer.decomposition.model import EdgeEdit, Label


def set_edge(
    draft: Draft, first: Collection[int], second: Collection[int], label: Label | None
) -> Draft:
    """Set `label` on the edge between the vertices with shape indices `first` and `second`; None
    removes it.
    """
    others = tuple(
        edit
        for edit in draft.decomposition.edge_edits
        if not (set(edit.ends) & set(first) and set(edit.ends) & set(second))
    )
    low, high = sorted([min(first), min(second)])
    edits = (*others, EdgeEdit((low, high), label))
    return Draft(replace(draft.decomposition, edge_edits=edits), draft.selection)


def reset_edges(draft: Draft) -> Draft:
    """Remove all manual edge edits, so that edges are derived from the shapes."""
    return Draft(replace(draft.decomposition, edge_edits=()), draft.selection)
