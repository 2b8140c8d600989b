import gc
import os
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.support import marks
from tests.support.features import read_records
from tmviewer.index import base_features, indexing
from tmviewer.index import collection as module
from tmviewer.index.collection import Collection
from tmviewer.index.image_store import UnknownMarkError
from tmviewer.measures import features
from tmviewer.measures.geometry.extractors import DETAILS, VECTORS
from tmviewer.runtime.job import CancelledError, Job
from tmviewer.search.query import load_file_query
from tmviewer.search.retrieval import rank_filings
from tmviewer.search.settings import SearchSettings
from tmviewer.storage.reachability import UnreachableDirectoryError
from tmviewer.storage.record_log import CorruptIndexError

NEW_IMAGE = marks.render_png(marks.make_star(200, 200, 150, points=7))


class InProcessPool:
    """An in-process fake of the process pool, which is slow to start. Records its inputs."""

    size = 1

    def __init__(self):
        self.analysed_images = []
        self.extractor_names = set()

    def call_function(self, function, data, extractors, *arguments):
        self.analysed_images.append(data)
        self.extractor_names.update(extractor.name for extractor in extractors)
        return function(data, extractors, *arguments)

    def close(self):
        pass


@pytest.fixture
def pool(monkeypatch):
    pool = InProcessPool()
    monkeypatch.setattr(indexing, "WorkerPool", lambda *_: pool)
    return pool


@pytest.fixture
def analysed_images(pool):
    return pool.analysed_images


def refresh_and_count(collection):
    report = collection.refresh_index(Job())
    return report.indexed, report.unchanged, report.removed, len(report.unreadable)


def get_sha256(collection, name):
    catalogue = collection.get_catalogue()
    return catalogue.get_sha256(catalogue.find_row(name))


def create_star_files(count):
    return {
        f"new/{n:02}.png": marks.render_png(marks.make_star(60, 60, 50, 4 + n), size=(120, 120))
        for n in range(count)
    }


def test_identical_files_are_one_mark_with_several_filings(collection):
    catalogue = collection.get_catalogue()
    rows = catalogue.find_rows(get_sha256(collection, "star.png"))
    assert catalogue.names.tolist() == sorted(marks.build_small_collection())
    assert catalogue.names[rows].tolist() == ["more/star-copy.png", "star.png"]
    assert len(set(catalogue.mark_keys.values[rows])) == 1
    assert catalogue.find_row("absent.png") is None
    assert not len(catalogue.find_rows(marks.compute_sha256(NEW_IMAGE)))


def test_refresh_without_changes_is_no_op(collection, monkeypatch):
    collection.refresh_index(Job())
    before = collection.get_catalogue()
    monkeypatch.setattr(indexing, "read_file", None)
    monkeypatch.setattr(indexing, "WorkerPool", None)
    assert refresh_and_count(collection) == (0, 12, 0, 0)
    assert collection.get_catalogue() is before


def test_indexing_does_not_block_search(collection, collection_directory, analysed_images):
    query, observations = load_file_query(collection, collection_directory / "trio.png"), []

    def search_concurrently(progress):
        with ThreadPoolExecutor(1) as executor:
            ranking = executor.submit(
                rank_filings, collection, query, SearchSettings(), Job()
            ).result()
        observations.append((progress.stage, ranking.searchable_count, ranking.unsearchable_count))

    marks.write_files(collection_directory, {"added.png": NEW_IMAGE})
    collection.refresh_index(Job(search_concurrently))
    assert observations[:2] == [("Looking for images", 12, 0), ("Indexing", 12, 1)]
    assert observations[-1] == ("Indexing", 13, 0)


def test_added_replaced_renamed_and_removed_files_are_detected(
    collection, collection_directory, analysed_images
):
    replacement = marks.render_png(marks.make_circle(200, 200, 99))
    marks.write_files(collection_directory, {"added.png": NEW_IMAGE, "bars.png": replacement})
    (collection_directory / "dots.png").rename(collection_directory / "more" / "renamed.png")
    (collection_directory / "words.png").unlink()
    assert refresh_and_count(collection) == (3, 9, 2, 0)
    assert sorted(analysed_images) == sorted([NEW_IMAGE, replacement])
    for name in collection.get_catalogue().names:
        assert get_sha256(collection, name) == marks.compute_sha256(
            (collection_directory / name).read_bytes()
        )


def test_replacement_with_same_size_and_mtime_is_detected(
    collection, collection_directory, analysed_images
):
    old, new = (
        marks.encode_image(marks.render_image(marks.make_circle(200, 200, r)), "BMP")
        for r in (80, 90)
    )
    for data in old, new:
        marks.write_files(collection_directory, {"scan.bmp": data})
        os.utime(collection_directory / "scan.bmp", (1e9, 1e9))
        collection.refresh_index(Job())
    assert get_sha256(collection, "scan.bmp") == marks.compute_sha256(new)


def test_unreadable_file_is_reported_and_retried_on_change(
    collection, collection_directory, analysed_images
):
    marks.write_files(
        collection_directory, {"late.png": NEW_IMAGE[:200], "artwork.eps": b"%!PS-Adobe"}
    )
    assert refresh_and_count(collection) == refresh_and_count(collection) == (0, 12, 0, 2)
    assert len(analysed_images) == collection.get_catalogue().unreadable_count == 2
    assert {problem.path: problem.reason for problem in collection.list_problems()} == {
        "artwork.eps": "PostScript files are not read; save it as PNG, JPEG or SVG",
        "late.png": "the file is cut short",
    }
    marks.write_files(collection_directory, {"late.png": NEW_IMAGE})
    assert refresh_and_count(collection) == (1, 12, 0, 1)


def test_unexpected_exception_fails_only_one_image(
    collection, collection_directory, analysed_images, monkeypatch
):
    def detect_or_fail(ink, *arguments, real=features.detect_decomposition, **options):
        return real(ink, *arguments, **options) if ink.picture.size != marks.IMAGE_SIZE else [][0]

    monkeypatch.setattr(features, "detect_decomposition", detect_or_fail)
    marks.write_files(collection_directory, {"a.png": NEW_IMAGE} | create_star_files(1))
    assert refresh_and_count(collection) == (1, 12, 0, 1)
    assert "IndexError in detect" in collection.list_problems()[0].reason


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_arbitrary_bytes_in_file_names_are_supported(
    collection, collection_directory, analysed_images
):
    unusual_names = ["商標 #1 (50%) <b>'\".png", "two\nlines.png", "😀.png", "\uffee.png"]
    marks.write_files(
        collection_directory,
        dict.fromkeys(unusual_names, (collection_directory / "dots.png").read_bytes()),
    )
    marks.write_files(collection_directory, {os.fsdecode(b"caf\xe9/\xff.png"): NEW_IMAGE})
    assert refresh_and_count(collection) == (5, 12, 0, 0)
    assert all(collection.get_catalogue().find_row(name) is not None for name in unusual_names)
    assert collection.load_image_data(get_sha256(collection, "caf\\xe9/\\xff.png")) == NEW_IMAGE
    assert refresh_and_count(collection) == (0, 17, 0, 0)


@pytest.mark.parametrize("mount_point", [False, True])
def test_unreachable_directory_is_not_treated_as_empty(
    collection, collection_directory, mount_point
):
    moved_path = collection_directory.rename(collection_directory.with_name("away"))
    if mount_point:
        collection_directory.mkdir()
    with Collection.open(collection_directory) as reopened:
        with pytest.raises(UnreachableDirectoryError):
            reopened.refresh_index(Job())
        picture = reopened.load_picture(get_sha256(reopened, "trio.png"))
    if mount_point:
        collection_directory.rmdir()
    moved_path.rename(collection_directory)
    original = collection.load_picture(get_sha256(collection, "trio.png"))
    assert (picture.origin, picture.scale) == (original.origin, original.scale)
    assert np.abs(picture.pixels.astype(int) - original.pixels).mean() < 2
    assert refresh_and_count(collection) == (0, 12, 0, 0)


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_unmounted_symlinked_share_retains_filings(
    collection, collection_directory, tmp_path, analysed_images
):
    share = marks.write_files(tmp_path / "share", {"a.png": NEW_IMAGE})
    (collection_directory / "share").symlink_to(share)
    (collection_directory / "stray").symlink_to("stray")
    assert refresh_and_count(collection) == (1, 12, 0, 0)
    moved_path = share.rename(tmp_path / "away")
    assert refresh_and_count(collection) == (0, 13, 0, 1)
    moved_path.rename(share)
    assert refresh_and_count(collection) == (0, 13, 0, 0)


def test_image_directory_is_unmodified_and_workspace_is_private(
    collection_directory, tmp_path, analysed_images
):
    before = {
        path: path.stat().st_mtime_ns
        for path in [collection_directory, *collection_directory.rglob("*")]
    }
    with Collection.open(collection_directory, tmp_path / "chosen") as collection:
        collection.refresh_index(Job())
    assert {
        path: path.stat().st_mtime_ns
        for path in [collection_directory, *collection_directory.rglob("*")]
    } == before
    assert sys.platform == "win32" or not (tmp_path / "chosen").stat().st_mode & 0o077


def test_cancelled_indexing_resumes(collection, collection_directory, analysed_images, monkeypatch):
    collection.refresh_index(Job())
    marks.write_files(collection_directory, create_star_files(8))
    monkeypatch.setattr(indexing, "MAX_PENDING_PER_WORKER", 2)
    job = Job(lambda progress: progress.stage == "Indexing" and progress.done and job.cancel())
    with pytest.raises(CancelledError):
        collection.refresh_index(job)
    catalogue = collection.get_catalogue()
    assert 12 < len(catalogue) == 20 - catalogue.pending_count < 20
    assert catalogue.pending_names[-1] == "new/07.png"
    analysed_images.clear()
    assert refresh_and_count(collection) == (catalogue.pending_count, len(catalogue), 0, 0)
    assert len(analysed_images) == catalogue.pending_count


def test_concurrent_indexers_analyse_each_image_once(
    collection, collection_directory, analysed_images
):
    marks.write_files(collection_directory, create_star_files(5))
    with Collection.open(collection_directory) as other:
        second = threading.Thread(target=other.refresh_index, args=(Job(),))
        second.start()
        collection.refresh_index(Job())
        second.join()
        assert len(other.get_catalogue()) == len(collection.get_catalogue()) == 17
    assert len(analysed_images) == 5


def test_copied_index_is_reused_in_another_workspace(
    collection, collection_directory, tmp_path, analysed_images
):
    collection.work.set_setting("author", "annotator-a")
    copied_directory = shutil.copytree(collection_directory, tmp_path / "elsewhere")
    with Collection.open(copied_directory, tmp_path / "theirs") as other_collection:
        other_collection.work.set_setting("author", "annotator-b")
    shutil.copytree(
        collection.workspace.index_directory,
        other_collection.workspace.index_directory,
        dirs_exist_ok=True,
    )
    with Collection.open(copied_directory, tmp_path / "theirs") as other_collection:
        assert refresh_and_count(other_collection) == (0, 12, 0, 0)
        assert other_collection.work.get_attribution()[0] == "annotator-b"
    assert not analysed_images


CORRUPTIONS = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: os.truncate(path, path.stat().st_size // 2),
    "overwritten": lambda path: path.write_bytes(b"\x5a" * path.stat().st_size),
}


@pytest.mark.parametrize("damage", CORRUPTIONS)
@pytest.mark.parametrize(
    "pattern",
    [
        "files-*/files.sqlite",
        "features/summary/*/*.data",
        "features/thumbnail/*/*.headers",
        "features/view-vectors/*/*.headers",
        "features/view-vectors/*/*.data",
    ],
)
def test_corrupt_index_file_is_not_used_and_is_rebuilt(collection_directory, pattern, damage, pool):
    with Collection.open(collection_directory) as collection:
        collection.work.set_setting("kept", True)
        expected_vectors = read_records(collection, VECTORS)
    (path,) = collection.workspace.index_directory.glob(pattern)
    del collection
    gc.collect()  # Windows cannot change a file that is still mapped.
    CORRUPTIONS[damage](path)
    with Collection.open(collection_directory) as collection:
        assert len(collection.get_catalogue()) < 12
        assert collection.work.get_setting("kept")
        collection.refresh_index(Job())
        assert read_records(collection, VECTORS) == expected_vectors
    assert pool.extractor_names <= set(pattern.split("/"))


def test_corruption_detected_on_read_triggers_rebuild(collection, pool):
    details = read_records(collection, DETAILS)
    (path,) = collection.index.features.get_log(DETAILS).directory.glob("*.data")
    with path.open("r+b") as file:
        file.seek(path.read_bytes().index(details[0]))
        file.write(b"\x5a" * 64)
    with pytest.raises(CorruptIndexError):
        read_records(collection, DETAILS)
    assert refresh_and_count(collection) == (1, 11, 0, 0)
    assert read_records(collection, DETAILS) == details


def test_new_extractor_version_recomputes_only_its_features(
    collection_directory, pool, monkeypatch
):
    monkeypatch.setattr(type(DETAILS), "get_version", lambda _: "next")
    with Collection.open(collection_directory) as collection:
        assert refresh_and_count(collection) == (12, 0, 0, 0)
        directory = collection.index.features.get_log(DETAILS).directory
    assert pool.extractor_names == {DETAILS.name}
    assert list(directory.parent.iterdir()) == [directory]


def test_new_detector_version_keeps_features_of_pixels(collection_directory, pool, monkeypatch):
    monkeypatch.setattr("tmviewer.index.feature_store.get_detector_version", lambda: "next")
    with Collection.open(collection_directory) as collection:
        old_index = marks.write_files(collection.workspace.index_directory / "marks-1", {"a": b""})
        assert refresh_and_count(collection) == (12, 0, 0, 0)
    assert VECTORS.name in pool.extractor_names
    assert base_features.THUMBNAILS.name not in pool.extractor_names
    assert not old_index.exists()


def test_records_are_reclaimed_when_most_are_unused(
    collection, collection_directory, analysed_images, monkeypatch
):
    monkeypatch.setattr(module, "MIN_RECLAIMED_RECORDS", 2)
    removed_sha256 = get_sha256(collection, "dots.png")
    removed = {path.name: path.read_bytes() for path in collection_directory.glob("*.png")}
    for name in removed:
        (collection_directory / name).unlink()
    collection.refresh_index(Job())
    expected = [read_records(collection, extractor) for extractor in (VECTORS, DETAILS)]
    assert collection.load_thumbnail(removed_sha256)

    collection.refresh_index(Job())
    assert [read_records(collection, extractor) for extractor in (VECTORS, DETAILS)] == expected
    assert len(collection.index.features.load_snapshot(VECTORS)) == 3
    with pytest.raises(UnknownMarkError):
        collection.load_thumbnail(removed_sha256)
    marks.write_files(collection_directory, removed)
    assert refresh_and_count(collection) == (9, 3, 0, 0)


def test_stored_image_loads_like_indexed_mark(collection):
    sha256 = collection.work.store_image(NEW_IMAGE)
    assert collection.load_picture(sha256).size == marks.IMAGE_SIZE
    assert collection.load_thumbnail(sha256).startswith(b"\xff\xd8")
    assert len(collection.load_decomposition(sha256).figures) == 1
