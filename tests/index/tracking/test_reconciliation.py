import csv
import io
import json
import shutil

import pytest
from PIL import Image

from tests.support import marks
from tests.support.drafts import create_decomposition, create_disc
from tests.support.exports import import_text
from tmviewer.annotation.exporting import export_corrections
from tmviewer.annotation.importing import import_corrections
from tmviewer.evaluation import edits
from tmviewer.evaluation.changes import begin_edit
from tmviewer.evaluation.exporting import export_csv
from tmviewer.evaluation.importing import read_resolved_records
from tmviewer.evaluation.lists import NamedMark, load_list
from tmviewer.evaluation.name_resolution import NameResolver
from tmviewer.examination import decision_store, store
from tmviewer.examination.search_log import SearchRecord, SearchRequest, load_searches, log_search
from tmviewer.imaging.pixel_digest import compute_pixel_digest
from tmviewer.index.collection import Collection
from tmviewer.index.tracking import recording
from tmviewer.index.tracking.records import list_detached_work
from tmviewer.runtime.job import Job
from tmviewer.search.ranking import Hit
from tmviewer.workspace import corrections
from tmviewer.workspace.correction_history import list_history
from tmviewer.workspace.versions import Correction, CorrectionStatus, ReviewState

CORRECTED = create_decomposition(create_disc(100, 50))


def hash_file(collection, name):
    return marks.compute_sha256((collection.directory / name).read_bytes())


def resave_image(source, target):
    with Image.open(io.BytesIO(source.read_bytes())) as image:
        source.unlink()
        image.save(target, compress_level=1)


def add_work(collection, name):
    """Give the file `name` every kind of work, with bars.png as its counterpart."""
    work = collection.work
    mark, other = (NamedMark(hash_file(collection, each), each) for each in (name, "bars.png"))
    correction = Correction(
        CORRECTED, ReviewState.CORRECTED, "annotator-a", "2025-03-01T09:30Z", name
    )
    corrections.update_versions(
        work, [(mark.sha256, lambda old: old.add_correction(correction, CorrectionStatus.APPLIED))]
    )
    with begin_edit(work) as draft:
        edits.set_list_name(draft, "list", "list")
        edits.set_grade(draft, "list", mark, [other], 2)
        edits.set_grade(draft, "list", other, [mark], 3)
    store.open_case(work, work.store_image(collection.load_image_data(mark.sha256)), name)
    case = store.open_case(work, *other)
    hit = Hit(name, mark.sha256, 0.9, False, False, False)
    search_id = log_search(work, case.id, SearchRecord(SearchRequest(), 12, 0, 12, (hit,)))
    decision_store.add_decisions(
        work, case.id, [decision_store.Decision(name, mark.sha256, 0.9, search_id, "Close")]
    )


def list_numbers(collection, name):
    rows = collection.get_catalogue().get_particulars(name, hash_file(collection, name))
    return [row.number for row in rows]


def assert_work_attached(collection, name):
    work, sha256, other = (
        collection.work,
        hash_file(collection, name),
        hash_file(collection, "bars.png"),
    )
    assert collection.load_decomposition(sha256) == CORRECTED
    assert [entry.correction.decomposition for entry in list_history(work, sha256)] == [CORRECTED]
    truth = load_list(work, "list")
    assert truth.get_effective_judgements(sha256)[other].grade == 2
    assert truth.get_effective_judgements(other)[sha256].grade == 3
    assert store.find_case(work, sha256, name)
    assert work.load_image(sha256) == collection.load_image_data(sha256)
    case = store.find_case(work, other, "bars.png")
    (citation,), (search,) = (
        decision_store.list_citations(work, case.id),
        load_searches(work, case.id),
    )
    assert (citation.name, citation.sha256, citation.note) == (name, sha256, "Close")
    assert (search.hits[0].name, search.hits[0].sha256) == (name, sha256)
    assert not list_detached_work(work)


@pytest.mark.parametrize(
    ("target", "resaved", "delete_index"),
    [
        ("more/nine.png", False, False),
        ("dots.png", True, False),
        ("dots.bmp", True, False),
        ("more/nine.tif", True, False),
        ("more/nine.tif", True, True),
    ],
)
def test_work_follows_moved_and_resaved_image(collection_directory, target, resaved, delete_index):
    with Collection.open(collection_directory) as collection:
        import_text(collection.work)
        add_work(collection, "dots.png")
        old_sha256 = hash_file(collection, "dots.png")
    (resave_image if resaved else shutil.move)(
        collection_directory / "dots.png", collection_directory / target
    )
    if delete_index:
        shutil.rmtree(collection.workspace.index_directory)
    with Collection.open(collection_directory) as collection:
        collection.refresh_index(Job())
        assert (hash_file(collection, target) != old_sha256) == resaved
        assert_work_attached(collection, target)
        assert list_numbers(collection, target) == ["000107"]
        assert corrections.list_corrected_marks(collection.work) == [hash_file(collection, target)]
        assert len(load_list(collection.work, "list").queries) == 2


@pytest.mark.parametrize("copy_first", [True, False])
def test_work_follows_move_across_two_refreshes(
    collection, collection_directory, tmp_path, copy_first
):
    add_work(collection, "dots.png")
    collection.refresh_index(Job())
    spare = tmp_path / "spare.png"
    shutil.copy(collection_directory / "dots.png", spare)
    steps = [
        lambda: resave_image(spare, collection_directory / "more/nine.bmp"),
        (collection_directory / "dots.png").unlink,
    ]
    for step in steps if copy_first else steps[::-1]:
        step()
        collection.refresh_index(Job())
    assert_work_attached(collection, "more/nine.bmp")


def test_resaving_one_of_two_identical_files_keeps_work_on_both(collection, collection_directory):
    add_work(collection, "star.png")
    collection.refresh_index(Job())
    resave_image(collection_directory / "star.png", collection_directory / "star.png")
    collection.refresh_index(Job())
    assert_work_attached(collection, "star.png")
    assert collection.load_decomposition(hash_file(collection, "more/star-copy.png")) == CORRECTED


def test_deleted_file_does_not_pass_citation_to_identical_filing(collection, collection_directory):
    add_work(collection, "star.png")
    collection.refresh_index(Job())
    (collection_directory / "star.png").unlink()
    assert not collection.refresh_index(Job()).moves


def test_citations_follow_files_that_exchange_names(collection, collection_directory):
    work, names = collection.work, ["dots.png", "rings.png"]
    hashes = [hash_file(collection, name) for name in names]
    case = store.open_case(work, hash_file(collection, "trio.png"), "trio.png")
    files = zip(names, hashes, strict=True)
    decision_store.add_decisions(
        work, case.id, [decision_store.Decision(*file, None, None) for file in files]
    )
    collection.refresh_index(Job())
    marks.write_files(
        collection_directory,
        dict(zip(names[::-1], map(collection.load_image_data, hashes), strict=True)),
    )
    assert not collection.refresh_index(Job()).detached
    cited = {
        citation.sha256: citation.name for citation in decision_store.list_citations(work, case.id)
    }
    assert cited == dict(zip(hashes, names[::-1], strict=True))


@pytest.mark.parametrize("digest_limit", [0, recording.MAX_FILINGS_FOR_ALL_DIGESTS])
def test_particulars_follow_image_without_other_work(
    collection, collection_directory, monkeypatch, digest_limit
):
    monkeypatch.setattr(recording, "MAX_FILINGS_FOR_ALL_DIGESTS", digest_limit)
    import_text(collection.work)
    collection.refresh_index(Job())
    (collection_directory / "dots.png").rename(collection_directory / "more/nine.png")
    collection.refresh_index(Job())
    target = "more/other.bmp" if digest_limit else "more/nine.bmp"
    resave_image(collection_directory / "more/nine.png", collection_directory / target)
    collection.refresh_index(Job())
    assert list_numbers(collection, target) == ["000107"]
    import_text(collection.work)
    assert list_numbers(collection, target) == ["000107"]


def test_files_exported_before_resaving_still_import(collection, collection_directory, tmp_path):
    add_work(collection, "dots.png")
    collection.refresh_index(Job())
    export_corrections(collection, tmp_path / "old.jsonl", Job())
    names = NameResolver(collection, collection.get_catalogue())
    export_csv(load_list(collection.work, "list"), names, tmp_path / "old.csv")
    resave_image(collection_directory / "dots.png", collection_directory / "dots.png")
    collection.refresh_index(Job())
    assert import_corrections(collection, tmp_path / "old.jsonl", Job()).elsewhere == 0
    assert read_resolved_records(collection, tmp_path / "old.csv")[1] == []
    assert export_corrections(collection, tmp_path / "old.jsonl", Job()).written_count == 1


def test_changed_pixels_are_reported_and_restoring_them_reattaches(run_cli, collection_directory):
    with Collection.open(collection_directory) as collection:
        add_work(collection, "dots.png")
    original = (collection_directory / "dots.png").read_bytes()
    with Image.open(io.BytesIO(original)) as image:
        image.putpixel((0, 0), (254, 255, 255))
        image.save(collection_directory / "dots.png")
    result = run_cli("index", collection_directory, "--json")
    assert "dots.png has changed; detached from it: case, citation, correction" in result.stderr
    assert [item["path"] for item in json.loads(result.stdout)["detached"]] == ["dots.png"]
    assert "detached" not in run_cli("index", collection_directory).stderr
    (collection_directory / "dots.png").write_bytes(original)
    with Collection.open(collection_directory) as collection:
        collection.refresh_index(Job())
        assert_work_attached(collection, "dots.png")


@pytest.mark.usefixtures("qapp")
def test_report_finds_resaved_application_and_moved_citation(
    run_cli, collection_directory, tmp_path
):
    application, output = tmp_path / "application.png", tmp_path / "report.csv"
    application.write_bytes(marks.render_png(marks.make_circle(200, 200, 90)))
    with Collection.open(collection_directory) as collection:
        work = collection.work
        import_text(work)
        case = store.open_case(work, work.store_image(application.read_bytes()), application.name)
        hit = Hit("dots.png", hash_file(collection, "dots.png"), 0.9, False, False, False)
        search_id = log_search(work, case.id, SearchRecord(SearchRequest(), 12, 0, 12, (hit,)))
        decision_store.add_decisions(
            work, case.id, [decision_store.Decision(hit.name, hit.sha256, 0.9, search_id)]
        )
    resave_image(application, application)
    (collection_directory / "dots.png").rename(collection_directory / "more/dots.png")
    run_cli("report", collection_directory, application, "--out", output)
    *_, row = csv.DictReader(output.read_text("utf-8-sig").splitlines(keepends=True))
    assert (row["Record"], row["Rank"], row["Number"]) == ("cited", "1", "000107")


def test_pixel_digest_is_stable_across_formats_and_versions():
    image = Image.new("L", (5, 4), 7)
    expected = marks.compute_sha256(b"5x4" + bytes([7] * 60))
    for mode, file_format in [("L", "PNG"), ("RGBA", "TIFF"), ("P", "GIF"), ("RGB", "BMP")]:
        assert (
            compute_pixel_digest(marks.encode_image(image.convert(mode), file_format)) == expected
        )
    jpeg = marks.encode_image(
        marks.render_image(marks.make_circle(200, 200, 90)).resize((2400, 2400)), "JPEG"
    )
    lossless_copy = marks.encode_image(Image.open(io.BytesIO(jpeg)), "BMP")
    assert compute_pixel_digest(jpeg) == compute_pixel_digest(lossless_copy)


def test_work_on_absent_image_is_not_looked_up_for_a_digest(collection, monkeypatch):
    loaded = []
    add_work(collection, "dots.png")
    with begin_edit(collection.work) as draft:
        edits.set_grade(draft, "list", NamedMark("ab" * 32, ""), [NamedMark("cd" * 32, "")], 1)
    monkeypatch.setattr(collection, "load_image_data", loaded.append)
    recording.record_marks(collection, Job())
    assert set(loaded) == {hash_file(collection, name) for name in ("dots.png", "bars.png")}
