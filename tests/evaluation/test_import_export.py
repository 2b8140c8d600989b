import pytest

from tests.support import marks
from tmviewer.evaluation import edits
from tmviewer.evaluation.changes import begin_edit
from tmviewer.evaluation.exporting import export_csv, export_qrels
from tmviewer.evaluation.importing import merge_records, read_resolved_records
from tmviewer.evaluation.lists import NamedMark, load_list, load_list_names
from tmviewer.evaluation.name_resolution import NameResolver
from tmviewer.evaluation.sample import SAMPLE_GROUND_TRUTH_PATH, install_sample_list
from tmviewer.index.collection import Collection
from tmviewer.index.sample import SAMPLE_DIRECTORY
from tmviewer.runtime.job import Job
from tmviewer.storage.outputs import ProtectedFileError


@pytest.fixture
def import_judgements(collection, tmp_path):
    def import_file(name, text=None, key="list"):
        if text is not None:
            (tmp_path / name).write_text(text, encoding="utf-8")
        records, unmatched = read_resolved_records(collection, tmp_path / name)
        with begin_edit(collection.work) as transaction:
            edits.set_list_name(transaction, key, key)
            report = merge_records(transaction, key, records)
        return report, unmatched

    return import_file


def export_lines(collection, path, key="list"):
    export = export_csv if path.suffix == ".csv" else export_qrels
    export(
        load_list(collection.work, key), NameResolver(collection, collection.get_catalogue()), path
    )
    return path.read_text(encoding="utf-8-sig").splitlines()


def test_importing_merges_and_reports_conflicts_and_unmatched_names(
    collection, import_judgements, tmp_path
):
    import_judgements("a.qrels", "trio.png 0 trio-red.png 1\ntrio.png 0 dots.png 0\n")
    report, unmatched = import_judgements(
        "b.qrels",
        "trio.png 0 trio-red.png 1\ntrio.png 0 dots.png 1\ntrio.png 0 more\\sun.png 1\n"
        "trio.png 0 gone.png 1\nlost.png 0 dots.png 1\ntrio.png 0 ../a.qrels 1\n",
    )
    assert (report.added_query_count, report.added_judgement_count, report.duplicate_count) == (
        0,
        3,
        0,
    )
    (conflict,) = report.conflicts
    assert "Line 2: dots.png for trio.png has grade 1 by b.qrels and 0 by a.qrels" in conflict
    assert [line.split()[1:3] for line in unmatched] == [
        ["4:", "gone.png"],
        ["5:", "lost.png"],
        ["6:", "../a.qrels"],
    ]
    assert export_lines(collection, tmp_path / "out.qrels") == [
        "trio.png 0 dots.png 1",
        "trio.png 0 more/sun.png 1",
        "trio.png 0 trio-red.png 1",
    ]


@pytest.mark.parametrize("suffix", [".csv", ".qrels"])
def test_export_replaces_only_judgements_that_workspace_has(
    collection, import_judgements, tmp_path, suffix
):
    path = tmp_path / f"out{suffix}"
    import_judgements("a.qrels", "trio.png 0 trio-red.png 1\n")
    import_judgements("b.qrels", "trio.png 0 dots.png 0\n", key="other")
    export_lines(collection, path, key="other")
    export_lines(collection, path)
    expected = path.read_bytes()
    with collection.work.begin_write() as db:
        db.execute("DELETE FROM judgements WHERE list = 'list'")
    with pytest.raises(ProtectedFileError, match="this workspace lacks"):
        export_lines(collection, path)
    assert path.read_bytes() == expected
    import_judgements(path.name)
    assert "trio-red.png" in export_lines(collection, path)[-1]


def test_judgements_survive_renames(collection, collection_directory, import_judgements, tmp_path):
    import_judgements("a.qrels", "trio.png 0 trio-red.png 1\n")
    export_lines(collection, tmp_path / "before.csv")
    (collection_directory / "trio.png").rename(collection_directory / "more" / "my trio.png")
    (collection_directory / "trio-red.png").rename(collection_directory / "100%.png")
    collection.refresh_index(Job())
    assert import_judgements("before.csv", key="copy")[1] == []
    for key in ("list", "copy"):
        lines = export_lines(collection, tmp_path / "out.qrels", key)
        assert lines == ["more/my%20trio.png 0 100%25.png 1"]


def test_judgement_does_not_transfer_to_different_image_with_same_name(
    collection, collection_directory, import_judgements, tmp_path
):
    import_judgements("a.qrels", "trio.png 0 trio-red.png 1\n")
    export_lines(collection, tmp_path / "before.csv")
    (collection_directory / "dots.png").replace(collection_directory / "trio-red.png")
    collection.refresh_index(Job())
    (line,) = export_lines(collection, tmp_path / "out.qrels")
    assert line.startswith("trio.png 0 trio-red.png~")
    report, unmatched = import_judgements("before.csv", key="copy")
    assert report.added_judgement_count == 0
    assert unmatched == ["Line 3: trio-red.png matches no mark with that SHA-256"]


def test_csv_round_trips_whole_list(collection, import_judgements, tmp_path):
    import_judgements(
        "a.csv",
        "query,mark,relevant,class,author,time\n"
        "trio.png,,,=1+1,annotator-a,2024-01-31\n"
        "trio-red.png,,,=1+1,annotator-a,2024-01-31\n"
        "trio.png,star.png,no,,@annotator-b,2024-02-01\n",
    )
    lines = export_lines(collection, tmp_path / "out.csv")
    assert "'=1+1" in lines[1]
    import_judgements("out.csv", key="copy")
    assert export_lines(collection, tmp_path / "again.csv", "copy") == lines
    assert list(load_list(collection.work, "copy").classes) == ["=1+1"]
    assert export_lines(collection, tmp_path / "out.qrels") == [
        "trio-red.png 0 trio.png 1",
        "trio.png 0 more/star-copy.png 0",
        "trio.png 0 star.png 0",
        "trio.png 0 trio-red.png 1",
    ]


def test_import_stores_external_query_image(collection, import_judgements, tmp_path):
    data = marks.render_png(marks.make_circle(200, 200, 90))
    (tmp_path / "new.png").write_bytes(data)
    import_judgements("a.qrels", "new.png 0 rings.png 1\n")
    (tmp_path / "new.png").unlink()
    assert collection.work.load_image(marks.compute_sha256(data)) == data
    assert import_judgements("a.qrels", key="copy")[0].added_judgement_count == 1


def test_external_queries_with_same_name_remain_distinct(collection, import_judgements, tmp_path):
    dots = NamedMark(
        marks.compute_sha256((collection.directory / "dots.png").read_bytes()), "dots.png"
    )
    stored_hashes = [collection.work.store_image(data) for data in (b"one", b"two")]
    with begin_edit(collection.work) as transaction:
        edits.set_list_name(transaction, "list", "list")
        for sha256, grade in zip(stored_hashes, (1, 0), strict=True):
            edits.toggle_judgements(
                transaction, "list", NamedMark(sha256, "Pasted image"), [dots], grade
            )
    export_lines(collection, tmp_path / "out.qrels")
    import_judgements("out.qrels", key="copy")
    copy = load_list(collection.work, "copy")
    assert [
        copy.get_effective_judgements(sha256)[dots.sha256].relevant for sha256 in stored_hashes
    ] == [True, False]


def test_sample_list_matches_images_and_is_installed_once(tmp_path):
    with Collection.open(SAMPLE_DIRECTORY, tmp_path) as sample:
        assert read_resolved_records(sample, SAMPLE_GROUND_TRUTH_PATH)[1] == []
        install_sample_list(sample)
        (key,) = load_list_names(sample.work)
        ground_truth = load_list(sample.work, key)
        judgements_per_query = [
            ground_truth.get_effective_judgements(query).values() for query in ground_truth.queries
        ]
        assert all(
            any(judgement.relevant for judgement in judgements)
            for judgements in judgements_per_query
        )
        assert {
            judgement.author for judgements in judgements_per_query for judgement in judgements
        } == {"model-labelled"}
        with begin_edit(sample.work) as transaction:
            edits.delete_list(transaction, key)
        install_sample_list(sample)
        assert not load_list_names(sample.work)


def test_import_keeps_every_assessor_and_grade(collection, import_judgements, tmp_path):
    header = "query,mark,grade,assessor\n"
    import_judgements("a.csv", header + "trio.png,dots.png,3,a\ntrio.png,bars.png,2,a\n")
    report, _ = import_judgements(
        "b.csv", header + "trio.png,dots.png,0,b\ntrio.png,bars.png,2,b\n"
    )
    assert (report.added_judgement_count, len(report.conflicts)) == (2, 1)
    rows = [line.split(",") for line in export_lines(collection, tmp_path / "out.csv")[2:]]
    assert [(row[1], row[2], row[4]) for row in rows] == [
        ("bars.png", "2", "a"),
        ("bars.png", "2", "b"),
        ("dots.png", "3", "a"),
        ("dots.png", "0", "b"),
    ]
    assert export_lines(collection, tmp_path / "out.qrels") == [
        "trio.png 0 bars.png 2",
        "trio.png 0 dots.png 3",
    ]


@pytest.mark.parametrize("order", [1, -1])
def test_newest_judgement_of_one_assessor_wins_in_any_order(
    collection, import_judgements, tmp_path, order
):
    for row in ["2,a,2024-01-01", "1,a,2024-03-01", "2,a,2024-02-01T10:00:00Z"][::order]:
        import_judgements("a.csv", f"query,mark,grade,author,time\ntrio.png,dots.png,{row}\n")
    assert export_lines(collection, tmp_path / "out.qrels") == ["trio.png 0 dots.png 1"]


def test_import_does_not_restore_withdrawn_judgement(collection, import_judgements, tmp_path):
    collection.work.set_setting("author", "a")
    import_judgements("a.csv", "query,mark,grade,author,time\ntrio.png,dots.png,1,a,2024-01-01\n")
    names = NameResolver(collection, collection.get_catalogue())
    query, mark = (names.resolve_mark(NamedMark("", name)) for name in ("trio.png", "dots.png"))
    with begin_edit(collection.work) as transaction:
        edits.toggle_judgements(transaction, "list", query, [mark], 1)
    assert "stays withdrawn" in import_judgements("a.csv")[0].conflicts[0]
    assert export_lines(collection, tmp_path / "out.qrels") == []
