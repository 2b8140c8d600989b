import codecs
import copy
import json
import os
import random
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.drafts import create_box, create_decomposition, create_disc, create_draft
from tmviewer.annotation.corrections_file import read_lines
from tmviewer.annotation.exporting import export_corrections
from tmviewer.annotation.importing import MergeOutcome, import_corrections
from tmviewer.decomposition.edits import edges, transforms
from tmviewer.decomposition.layout_graph.graph import LayoutSettings
from tmviewer.decomposition.mark_record import build_mark_record
from tmviewer.decomposition.model import Label
from tmviewer.index.collection import Collection
from tmviewer.runtime.errors import UserError
from tmviewer.runtime.job import CancelledError, Job
from tmviewer.workspace import corrections

MARK = "a" * 64
# Positions differ by multiples of this, which is above the tolerance of the comparison.
STEP_PX = 10
MONDAY, TUESDAY = "2025-03-03T09:00:00+00:00", "2025-03-04T09:00:00+00:00"


def create_record(x=0, sha256=MARK, decomposition=None, **extra_fields):
    decomposition = decomposition or create_decomposition(create_disc(x * STEP_PX, 50))
    return build_mark_record("a.png", sha256, decomposition, LayoutSettings()) | extra_fields


def encode_records(*records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


@pytest.fixture
def import_records(collection, tmp_path):
    """Return a function that imports records and returns their outcomes."""

    def run_import(*records):
        (tmp_path / "in.jsonl").write_bytes(encode_records(*records))
        return list(
            import_corrections(collection, tmp_path / "in.jsonl", Job()).outcomes.elements()
        )

    return run_import


def get_applied_x(collection):
    return round(corrections.load_correction(collection.work, MARK).shapes[0].centre[0] / STEP_PX)


def create_complex_decomposition():
    original = create_draft(
        create_box(0.1, 0.2, 70.3, 30.7),
        create_disc(150, 9),
        create_disc(250, 40),
        create_disc(99, 199),
    )
    rotated = transforms.transform_selection(
        original, transforms.create_rotation(*np.array([[5.0, 5], [9, 5], [9, 6]]))
    )
    return edges.set_edge(
        edges.set_edge(rotated, [0], [1], None), [2], [3], Label.CIRCLE
    ).decomposition


def test_round_trip_is_lossless(collection, import_records, tmp_path):
    import_records(
        create_record(1, author="annotator-a", time=MONDAY),
        create_record(
            decomposition=create_complex_decomposition(), author="annotator-a", time=TUESDAY
        ),
        create_record(2, author="ännotator-b\u2028", time=MONDAY),
        create_record(3, "b" * 64, state="confirmed"),
        create_record(sha256="c" * 64, decomposition=create_decomposition()),
    )
    assert corrections.load_correction(collection.work, MARK) == create_complex_decomposition()
    assert export_corrections(collection, tmp_path / "first.jsonl", Job()).written_count == 4
    with Collection.open(collection.directory, tmp_path / "other") as other:
        import_corrections(other, tmp_path / "first.jsonl", Job())
        second_report = import_corrections(other, tmp_path / "first.jsonl", Job())
        export_corrections(other, tmp_path / "second.jsonl", Job())
        for sha256 in corrections.list_corrected_marks(collection.work):
            exported, received = (
                corrections.load_versions(c.work, sha256) for c in (collection, other)
            )
            assert set(received.corrections) == set(exported.corrections)
    assert second_report.outcomes == {MergeOutcome.KNOWN: 4}
    assert (tmp_path / "second.jsonl").read_bytes() == (tmp_path / "first.jsonl").read_bytes()


def test_conflict_stores_both_corrections_and_applies_first(collection, import_records):
    import_records(create_record(1, author="annotator-a", time=MONDAY))
    assert import_records(create_record(2, author="annotator-b", time=TUESDAY)) == [
        MergeOutcome.DISPUTED
    ]
    assert get_applied_x(collection) == 1
    assert [
        conflict.author for conflict in corrections.load_versions(collection.work, MARK).conflicts
    ] == ["annotator-b"]


def test_reimport_does_not_reopen_resolved_conflict(collection, import_records):
    import_records(
        create_record(1, author="annotator-a", time=MONDAY),
        create_record(2, author="annotator-b", time=MONDAY),
    )
    corrections.update_versions(
        collection.work, [(MARK, lambda versions: versions.resolve_conflicts())]
    )
    assert import_records(create_record(2, author="annotator-b", time=MONDAY)) == [
        MergeOutcome.KNOWN
    ]
    assert not corrections.get_disputed_paths(collection.work)


def test_newest_correction_of_same_author_applies(collection, import_records):
    import_records(create_record(2, author="annotator-a", time=TUESDAY))
    assert import_records(create_record(1, author="annotator-a", time=MONDAY)) == [
        MergeOutcome.OLDER
    ]
    assert get_applied_x(collection) == 2
    assert len(corrections.load_versions(collection.work, MARK).corrections) == 2


def test_line_without_author_always_applies(collection, import_records):
    import_records(create_record(9, author="annotator-b", time=MONDAY))
    for x in (1, 2, 1):
        import_records(create_record(x))
        assert get_applied_x(collection) == x
    assert [
        conflict.author for conflict in corrections.load_versions(collection.work, MARK).conflicts
    ] == ["annotator-b"]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (encode_records(create_record())[:80], "not one whole JSON record"),
        (b"[1, 2]", "JSON object"),
        (b'{"author": "\xe4"}', "UTF-8"),
        (encode_records(create_record(sha256="abc")), "sha256"),
        (encode_records(create_record(time="yesterday")), "time"),
        (encode_records(create_record(author=["a"])), "author"),
        (b"[" * 100_000, "recursion"),
    ],
    ids=range(7),
)
def test_invalid_line_is_reported_and_aborts_import(collection, tmp_path, bad, cause):
    (tmp_path / "in.jsonl").write_bytes(encode_records(create_record(1)) + b"\n" + bad)
    with pytest.raises(UserError, match=f"line 3: .*{cause}"):
        import_corrections(collection, tmp_path / "in.jsonl", Job())
    assert not corrections.list_corrected_marks(collection.work)


def test_boms_crlf_and_blank_lines_are_ignored():
    clean = encode_records(create_record(1), create_record(2))
    saved = b"".join(codecs.BOM_UTF8 + row + b" \r\n\r\n" for row in clean.splitlines())
    assert read_lines(saved, "a", MONDAY, Job()) == read_lines(clean, "a", MONDAY, Job())


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=4), inner, max_size=2)
    ),
    max_leaves=8,
)
VALID_RECORD = create_record(
    decomposition=create_complex_decomposition(),
    author="a",
    time=MONDAY,
    state="corrected",
    earlier=[create_record()],
)


@st.composite
def generate_corrupt_lines(draw):
    """Generate a valid record with one value replaced or removed, or with altered bytes."""
    container = record = copy.deepcopy(VALID_RECORD)
    while True:
        key = draw(
            st.sampled_from(
                list(container if isinstance(container, dict) else range(len(container)))
            )
        )
        if not (
            isinstance(container[key], dict | list) and container[key] and draw(st.integers(0, 5))
        ):
            break
        container = container[key]
    if draw(st.integers(0, 3)):
        container[key] = draw(JSON_VALUES)
    else:
        del container[key]
    data = encode_records(record)
    if draw(st.integers(0, 5)) == 5:
        offset = draw(st.integers(0, len(data)))
        data = (
            data[:offset] + draw(st.binary(max_size=4)) + data[offset + draw(st.integers(0, 9)) :]
        )
    return data


def test_fuzzed_file_round_trips_or_fails_with_line_number(collection, tmp_path):
    @settings(derandomize=True, max_examples=250, deadline=None, database=None)
    @given(generate_corrupt_lines() | st.binary(max_size=40))
    def check_import(data):
        (tmp_path / "in.jsonl").write_bytes(data)
        with suppress(CancelledError), collection.work.begin_write():
            try:
                import_corrections(collection, tmp_path / "in.jsonl", Job())
            except UserError as error:
                assert ", line " in str(error)
            export_corrections(collection, tmp_path / "out.jsonl", Job())
            (tmp_path / "out.jsonl").unlink()
            raise CancelledError  # Roll back before the next example.

    check_import()


# Imports a file and exits abruptly at the given progress step.
ABORTED_IMPORT_SCRIPT = """
import itertools, os, sys
from pathlib import Path
from tmviewer.index.collection import Collection
from tmviewer.runtime.job import Job
from tmviewer.annotation.importing import import_corrections

steps = itertools.count()
job = Job(lambda _: next(steps) == int(sys.argv[3]) and os._exit(9))
import_corrections(Collection.open(Path(sys.argv[1])), Path(sys.argv[2]), job)
os._exit(0)
"""


@pytest.mark.parametrize("step", [*random.Random(5).sample(range(40, 80), 4), 80])
def test_killed_import_is_atomic(collection, import_records, tmp_path, step):
    import_records(create_record(7))
    (tmp_path / "many.jsonl").write_bytes(
        encode_records(*(create_record(n, f"{n:064x}") for n in range(40)))
    )
    arguments = [collection.directory, tmp_path / "many.jsonl", str(step)]
    exit_code = subprocess.run(
        [sys.executable, "-c", ABORTED_IMPORT_SCRIPT, *arguments], env=os.environ
    ).returncode
    assert exit_code == (9 if step < 80 else 0)
    with Collection.open(collection.directory) as reopened:
        assert len(corrections.get_applied_digests(reopened.work)) == (1 if exit_code else 41)
        assert get_applied_x(reopened) == 7


def test_imported_reset_deactivates_correction(collection, import_records, tmp_path):
    path = tmp_path / "reset.jsonl"
    import_records(
        create_record(1, author="annotator-a", time=MONDAY),
        create_record(2, author="annotator-a", time=TUESDAY),
    )
    with Collection.open(collection.directory, tmp_path / "other") as other:
        import_corrections(other, tmp_path / "in.jsonl", Job())
        corrections.update_versions(other.work, [(MARK, lambda versions: versions.reset_applied())])
        export_corrections(other, path, Job())
        sent = corrections.load_versions(other.work, MARK)
    assert import_corrections(collection, path, Job()).outcomes == {MergeOutcome.DISPUTED: 1}
    assert corrections.load_correction(collection.work, MARK) is None
    assert list(corrections.get_disputed_paths(collection.work)) == [MARK]
    with Collection.open(collection.directory, tmp_path / "new") as new:
        assert import_corrections(new, path, Job()).outcomes == {MergeOutcome.RESET: 1}
        assert import_corrections(new, path, Job()).outcomes == {MergeOutcome.KNOWN: 1}
        assert corrections.load_versions(new.work, MARK) == sent


@pytest.mark.parametrize(("author", "time"), [("annotator-b", MONDAY), ("annotator-a", TUESDAY)])
def test_reset_preserves_newer_and_other_authors_corrections(
    collection, import_records, author, time
):
    import_records(create_record(1, author=author, time=time))
    import_records(create_record(1, author="annotator-a", time=MONDAY, reset=True))
    assert get_applied_x(collection) == 1
