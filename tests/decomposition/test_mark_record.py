import json
from dataclasses import replace

import numpy as np
import pytest

from tests.support.layouts import (
    DEFAULT_SETTINGS,
    create_box,
    create_disc,
    create_dot_mark,
    create_figure,
    create_regular_polygon,
    generate_grid,
    generate_ring,
)
from tmviewer.decomposition.layout_graph.graph import LayoutSettings, build_layout_graph
from tmviewer.decomposition.mark_record import build_mark_record, read_mark_record
from tmviewer.decomposition.model import Decomposition, EdgeEdit, Figure, Kind, Label, Role, Shape
from tmviewer.decomposition.record import (
    from_record,
    pack_decomposition,
    to_record,
    unpack_decomposition,
)
from tmviewer.runtime.errors import UserError

LINES = np.array([[0.1, 300], [90, 310], [40, 380], [0.1, 300]]), np.array([[20.0, 320], [30, 340]])
MARK = Decomposition(
    (
        create_figure(create_box(200, 200, 260), Role.FRAME),
        Figure(Kind.ELLIPSE, (create_disc(50, 50, 40), create_disc(50, 50, 20)), layers=2),
        Figure(
            Kind.TRIANGLE,
            tuple(create_regular_polygon(x, 60, 30, 3) for x in (170, 260, 350)),
            count=3,
        ),
        create_figure(Shape(Kind.POLYLINES, LINES)),
        create_figure(create_regular_polygon(300, 300, 50, 5)),
    ),
    (EdgeEdit((2, 7), Label.CIRCLE), EdgeEdit((3, 4), None)),
)


def to_json_record(decomposition, settings=DEFAULT_SETTINGS):
    return json.loads(json.dumps(build_mark_record("a.png", "ab" * 32, decomposition, settings)))


def read_decomposition(record):
    return read_mark_record(record).decomposition


@pytest.mark.parametrize(
    "mark",
    [
        MARK,
        Decomposition(()),
        create_dot_mark(generate_grid(1, 1)),
        create_dot_mark(generate_grid(4, 4)),
    ],
)
def test_record_round_trips_exactly(mark):
    assert from_record(to_record(mark)) == mark
    assert (
        read_decomposition(to_json_record(mark))
        == read_decomposition(to_json_record(mark, LayoutSettings(4)))
        == mark
    )


def test_packing_preserves_structure_and_approximate_positions():
    unpacked = unpack_decomposition(pack_decomposition(MARK))
    assert unpacked.edge_edits == MARK.edge_edits
    for before, after in zip(MARK.figures, unpacked.figures, strict=True):
        assert replace(after, shapes=()) == replace(before, shapes=())
        assert after.points == pytest.approx(before.points, abs=0.6)
    outline = unpacked.shapes[6].paths[0]
    assert (outline[0] == outline[-1]).all()
    assert unpack_decomposition(pack_decomposition(Decomposition(()))) == Decomposition(())


def test_removing_figure_reindexes_edge_edits():
    record = to_json_record(MARK)
    del record["figures"][2]
    assert read_decomposition(record).edge_edits == (EdgeEdit((2, 4), Label.CIRCLE),)


def test_stale_layout_produces_no_edits():
    record = to_json_record(create_dot_mark(generate_grid(2, 2)))
    del record["figures"][0]
    assert read_decomposition(record) == create_dot_mark(generate_grid(2, 2)[1:])
    record["figures"] = to_json_record(create_dot_mark(generate_grid(3, 2)))["figures"]
    assert read_decomposition(record) == create_dot_mark(generate_grid(3, 2))


def test_changed_role_kind_and_centre_are_applied():
    record = to_json_record(create_dot_mark(generate_ring(3)))
    first, second, third = record["figures"]
    first["role"], second["kind"], third["centre"] = "Words", "rectangle", [400, 500]
    words, rectangle, moved = read_decomposition(record).figures
    assert words.role is Role.WORDS
    assert rectangle.shapes[0].kind is Kind.RECTANGLE
    assert rectangle.centre == pytest.approx(second["centre"], abs=1)
    assert moved.centre == pytest.approx([400, 500], abs=0.1)


def test_record_edge_changes_are_applied_to_graph():
    record = to_json_record(create_dot_mark(generate_grid(2, 2)))
    record["layout"]["edges"][0]["label"] = "north-south"
    del record["layout"]["edges"][1]
    record["layout"]["edges"].append({"ends": [3, 0]})
    assert build_layout_graph(read_decomposition(record), DEFAULT_SETTINGS).labels == {
        (0, 1): Label.NORTH_SOUTH,
        (1, 3): Label.SQUARE,
        (2, 3): Label.SQUARE,
        (0, 3): Label.NORTHWEST_SOUTHEAST,
    }


def test_restoring_edge_removes_edit():
    unedited = create_dot_mark(generate_ring(3))
    record = to_json_record(replace(unedited, edge_edits=(EdgeEdit((0, 1), None),)))
    record["layout"] = to_json_record(unedited)["layout"]
    assert read_decomposition(record) == unedited


def test_whole_numbers_may_be_written_as_floats():
    record = json.loads(json.dumps(to_json_record(MARK)), parse_int=float)
    assert read_decomposition(record) == MARK


def test_omitted_fields_use_defaults():
    shapes = [{"paths": [[[0, 0], [9, 0], [0, 9]]]}]
    (parsed_figure,) = read_decomposition(
        {"sha256": "AB" * 32, "figures": [{"kind": "triangle", "shapes": shapes}]}
    ).figures
    assert (
        parsed_figure.shapes[0].kind,
        parsed_figure.role,
        parsed_figure.layers,
        parsed_figure.count,
    ) == ("triangle", "figure", 1, 1)


@pytest.mark.parametrize(
    ("key_path", "value", "message"),
    [
        (["sha256"], "abc", "sha256"),
        (["figures"], None, '"figures": Expected `array`'),
        (["figures", 1, "kind"], "blob", "figure 2: \"kind\" is 'blob'"),
        (["figures", 0, "role"], 3, 'figure 1: "role": Expected `str`'),
        (["figures", 0, "count"], 0, '"count": Expected `int` >= 1'),
        (["figures", 0, "layers"], 3, '"layers" 3'),
        (["figures", 0, "shapes"], [], '"shapes": Expected `array` of length >= 1'),
        (["figures", 0, "centre"], [1], '"centre"'),
        (["figures", 0, "shapes", 0, "paths"], [[[0, 0], [1, 1]]], "4 points"),
        (["figures", 0, "shapes", 0, "paths", 0, 0, 0], float("nan"), r'"shapes\[0\]\.paths'),
        (["layout", "edges", 0, "ends"], [0, 99], "not two of its 6 vertices"),
        (["layout", "edges", 0, "label"], "up", "layout: \"label\" is 'up'"),
    ],
)
def test_invalid_record_raises_specific_error(key_path, value, message):
    record = to_json_record(MARK)
    set_nested_value(record, key_path, value)
    with pytest.raises(UserError, match=message):
        read_decomposition(record)


def set_nested_value(record, key_path, value):
    for key in key_path[:-1]:
        record = record[key]
    record[key_path[-1]] = value


def iter_key_paths(value, key_path=()):
    keys = value if isinstance(value, dict) else [0] if isinstance(value, list) and value else []
    for key in keys:
        yield (*key_path, key)
        yield from iter_key_paths(value[key], (*key_path, key))


def test_invalid_value_is_rejected_or_yields_valid_mark():
    text, rejected_count = json.dumps(to_json_record(MARK)), 0
    for key_path in iter_key_paths(json.loads(text)):
        for value in (None, "x", -1, 1e300, 10**400, True, [], {}, [[]], [{}], [[1, 2]]):
            record = json.loads(text)
            set_nested_value(record, key_path, value)
            try:
                mark = read_decomposition(record)
            except UserError:
                rejected_count += 1
            else:
                assert len(unpack_decomposition(pack_decomposition(mark)).shapes) == len(
                    mark.shapes
                )
    assert rejected_count > 200
