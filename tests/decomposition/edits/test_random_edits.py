import json
from contextlib import suppress
from functools import partial

import numpy as np
import pytest

from tests.support import marks
from tmviewer.decomposition.detection import detect_decomposition
from tmviewer.decomposition.edits import edges, grouping, splitting, tracing, transforms, vertices
from tmviewer.decomposition.edits.draft import Draft
from tmviewer.decomposition.edits.snapping import Boundaries
from tmviewer.decomposition.model import Kind, Label, Role, Shape
from tmviewer.decomposition.record import from_record, to_record
from tmviewer.imaging.ink import find_ink
from tmviewer.imaging.loading import read_picture
from tmviewer.runtime.errors import UserError


def choose_random_edit(rng, draft, ink, boundaries):
    """Return a random edit. Positions lie on a coarse grid, so many are equal or collinear."""
    positions = rng.integers(0, 9, (5, 2)) * 50.0
    kind, role = list(Kind)[rng.integers(5)], list(Role)[rng.integers(3)]
    vertex = vertices.find_vertex_at(draft, positions[0], 500)
    selected = sorted(draft.selection)
    edits = [
        grouping.merge_selection,
        grouping.group_as_layers,
        grouping.group_as_pattern,
        grouping.ungroup_selection,
        splitting.split_into_parts,
        partial(splitting.split_along, stroke=positions[: rng.integers(2, 6)]),
        partial(splitting.split_along, stroke=positions[[0, 1, 2, 3, 0]]),
        partial(grouping.set_role, role=role),
        partial(tracing.change_kind, kind=kind, boundaries=boundaries),
        partial(tracing.snap_selection, boundaries=boundaries),
        partial(transforms.duplicate_selection, offset=positions[0] - positions[1]),
        partial(transforms.transform_selection, matrix=np.eye(2, 3) + rng.normal(0, 0.2, (2, 3))),
        partial(
            transforms.add_shape, shape=transforms.create_polygon(positions[: rng.integers(3, 6)])
        ),
        partial(transforms.add_shape, shape=Shape(Kind.POLYLINES, (positions[:2],))),
        lambda draft: transforms.add_shape(draft, tracing.trace_region_at(ink, positions[0])),
        lambda draft: transforms.delete_selection(draft.with_selection(frozenset(selected[:1]))),
    ]
    if len(selected) > 1:
        edits.append(
            partial(edges.set_edge, first=selected[:1], second=selected[-1:], label=Label.SQUARE)
        )
    if vertex:
        edits.append(partial(vertices.move_vertex, vertex=vertex, target=positions[1]))
        edits.append(partial(vertices.remove_vertex, vertex=vertex))
    return edits[rng.integers(len(edits))]


@pytest.mark.parametrize("name", ["trio-words.png", "rings.png", "dots.png"])
def test_random_edit_raises_user_error_or_round_trips(name):
    ink = find_ink(read_picture(marks.build_small_collection()[name]))
    start, boundaries = Draft(detect_decomposition(ink).decomposition), Boundaries(ink)
    for seed in range(8):
        rng, draft = np.random.default_rng(seed), start
        for _ in range(12):
            count = len(draft.decomposition.shapes)
            draft = draft.with_selection(
                frozenset(rng.permutation(count)[: rng.integers(1, 7)].tolist())
            )
            with suppress(UserError):
                draft = choose_random_edit(rng, draft, ink, boundaries)(draft)
            serialized = json.dumps(to_record(draft.decomposition))
            assert from_record(json.loads(serialized)) == draft.decomposition
            assert draft.selection <= draft.with_all_selected().selection
