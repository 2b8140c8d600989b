"""Files saved by version 1. Every later version must load them, so the fixtures never change."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import marks
from tests.support.features import read_records
from tmviewer.annotation.importing import import_corrections
from tmviewer.decomposition.record import unpack_decomposition
from tmviewer.evaluation.lists import load_list, load_list_names, load_pools
from tmviewer.examination import decision_store, search_log, store
from tmviewer.index.base_features import DECOMPOSITIONS
from tmviewer.index.collection import Collection
from tmviewer.register.filters import Filters
from tmviewer.runtime.job import Job
from tmviewer.workspace import corrections
from tmviewer.workspace.correction_history import list_history

VERSION_1 = Path(__file__).parent.parent / "fixtures" / "version-1"


def get_sha256(name):
    return marks.compute_sha256((VERSION_1 / "marks" / name).read_bytes())


@pytest.fixture(scope="module")
def legacy_collection(tmp_path_factory):
    copy = shutil.copytree(VERSION_1 / "workspace", tmp_path_factory.mktemp("old") / "workspace")
    with Collection.open(VERSION_1 / "marks", copy) as collection:
        assert collection.refresh_index(Job()).indexed == 6
        yield collection


def read_schema(path):
    with closing(sqlite3.connect(path)) as db:
        return sorted(db.execute("SELECT name, sql FROM sqlite_schema"))


def test_migrated_schema_equals_new_schema(legacy_collection, work_file):
    assert read_schema(legacy_collection.work.path) == read_schema(work_file.path)


def assert_corrections(work):
    trio = corrections.load_versions(work, get_sha256("trio.png")).corrections
    assert sorted(
        (
            each.time[:10],
            each.author,
            each.status,
            sorted(f.kind for f in each.decomposition.figures),
        )
        for each in trio
    ) == [
        ("2025-03-01", "annotator-a", "earlier", ["ellipse"]),
        ("2025-03-02", "annotator-a", "applied", ["ellipse", "triangle"]),
        ("2025-03-03", "annotator-b", "rival", ["rectangle"]),
    ]
    assert corrections.get_review_states(work)[get_sha256("dots.png")] == "confirmed"
    assert corrections.load_correction(work, get_sha256("dots.png")).figures[0].count == 9
    assert "frame" in [
        f.role for f in corrections.load_correction(work, get_sha256("trio-framed.png")).figures
    ]
    edits = corrections.load_correction(work, get_sha256("trio-red.png")).edge_edits
    assert [(edit.ends, edit.label) for edit in edits] == [((0, 1), None), ((0, 2), "triangle")]
    assert len(corrections.get_applied_digests(work)) == 5


def test_corrections_load_and_apply(legacy_collection):
    assert_corrections(legacy_collection.work)
    catalogue = legacy_collection.get_catalogue()
    records = read_records(legacy_collection, DECOMPOSITIONS)
    indexed = unpack_decomposition(
        records[catalogue.names[catalogue.has_image].tolist().index("trio.png")]
    )
    assert len(indexed.figures) == 2


def test_corrections_file_imports(collection):
    import_corrections(collection, VERSION_1 / "corrections.jsonl", Job())
    assert_corrections(collection.work)


def test_judgements_load(legacy_collection):
    assert load_list_names(legacy_collection.work) == {"first": "Look-alikes"}
    truth = load_list(legacy_collection.work, "first")
    (outside,) = (key for key, query in truth.queries.items() if query.name == "application.png")
    verdicts = {
        each.name: each.relevant for each in truth.get_effective_judgements(outside).values()
    }
    assert verdicts == {"trio.png": True, "trio-red.png": True, "dots.png": False}
    assert set(truth.classes["trios"]) == {
        get_sha256("trio-red.png"),
        get_sha256("trio-framed.png"),
    }
    assert load_pools(legacy_collection.work) == {
        outside: [get_sha256("trio.png"), get_sha256("star.png")]
    }
    assert legacy_collection.load_picture(outside).size == (400, 400)


def test_particulars_load(legacy_collection):
    catalogue = legacy_collection.get_catalogue()
    star = catalogue.get_sha256(catalogue.find_row("more/star-copy.png"))
    (row,) = catalogue.get_particulars("more/star-copy.png", star)
    assert (row.number, row.name, row.owner, row.status) == (
        "000106",
        "スター",
        "Nova Inc.",
        "Live",
    )
    filters = Filters.from_input(vienna=("1.1.1",), filed_before="2000-01-01", nice=(25,))
    assert catalogue.names[filters.get_allowed_mask(catalogue.register)].tolist() == ["star.png"]


def test_case_loads_with_log_and_citation(legacy_collection):
    (case,) = store.list_cases(legacy_collection.work)
    assert (case.title, case.private_note, case.done) == (
        "Application 000200",
        "Ask about class 35",
        True,
    )
    assert case.author == legacy_collection.work.get_attribution()[0] == "annotator-a"
    (search,) = search_log.load_searches(legacy_collection.work, case.id)
    assert search.request.filters == Filters.from_input(
        nice=(9,), vienna=("26.1",), status=("live",), filed_before="2024-01-01"
    )
    assert (search.request.part, search.request.settings.mirrored) == (
        {"box": [30, 40, 380, 220]},
        False,
    )
    assert "trio.png" in [hit.name for hit in search.hits]
    assert store.load_case_request(legacy_collection.work, case.id) == search.request
    (citation,) = decision_store.list_citations(legacy_collection.work, case.id)
    assert [citation] == [
        decision_store.Decision(
            "trio.png",
            get_sha256("trio.png"),
            0.9,
            search.id,
            "Same device",
            "Owner opposed before",
            author="annotator-a",
            time=citation.time,
        )
    ]


def test_migration_seeds_correction_history(legacy_collection):
    entries = list_history(legacy_collection.work, get_sha256("trio.png"))
    assert [entry.action for entry in entries] == ["stored", "stored", "applied"]
    assert (
        entries[-1].correction
        == corrections.load_versions(legacy_collection.work, get_sha256("trio.png")).applied
    )


def test_migration_follows_image_that_moved_before_upgrade(tmp_path):
    copy = shutil.copytree(VERSION_1, tmp_path / "copy")
    (copy / "marks/trio.png").rename(copy / "marks/moved.png")
    with Collection.open(copy / "marks", copy / "workspace") as collection:
        assert not collection.refresh_index(Job()).detached
        (case,) = store.list_cases(collection.work)
        assert [each.name for each in decision_store.list_citations(collection.work, case.id)] == [
            "moved.png"
        ]


@pytest.mark.parametrize(
    "insert",
    [
        "INSERT INTO cases (title, query_name, author, time, wording) VALUES ('', 'a', '', '', ?)",
        "INSERT INTO citations (case_id, name, author, time, wording) VALUES (1, 'a', '', '', ?)",
    ],
)
def test_cases_and_citations_need_image_or_wording(work_file, insert):
    store.open_case(work_file, "a" * 64, "a.png")
    with pytest.raises(sqlite3.IntegrityError, match="CHECK"), work_file.begin_write() as db:
        db.execute(insert, (None,))
    with work_file.begin_write() as db:
        assert db.execute(insert, ("ORBIS",)).rowcount == 1
