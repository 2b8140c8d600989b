from tests.support import marks
from tmviewer.annotation.queue import (
    Shard,
    create_confidence_queue,
    create_gain_queue,
    create_mark_queue,
)
from tmviewer.runtime.job import Job
from tmviewer.workspace.versions import ReviewState


def test_queue_is_deduplicated_and_sorted_by_confidence(collection):
    catalogue = collection.get_catalogue()
    queue = create_confidence_queue(catalogue)
    assert len(queue) == len(dict(queue)) == len(catalogue) - 1
    assert list(catalogue.confidences[queue.rows]) == sorted(catalogue.confidences[queue.rows])
    assert [queue.find_position(sha256) for sha256, _ in queue] == list(range(len(queue)))


def test_shards_partition_marks(collection):
    queue = create_confidence_queue(collection.get_catalogue())
    shards = [list(queue.select_shard(Shard(number, 3))) for number in (1, 2, 3)]
    assert all(shards)
    assert sorted(mark for shard in shards for mark in shard) == sorted(queue)


def test_state_filter_includes_external_marks(collection):
    catalogue, external = collection.get_catalogue(), "f" * 64
    first, second = catalogue.get_sha256(0), catalogue.get_sha256(1)
    queue = create_mark_queue(catalogue, {first: "", second: "", external: "query.png"})
    states = {first: ReviewState.CONFIRMED, external: ReviewState.CORRECTED}
    marks_by_state = {
        state: [sha256 for sha256, _ in queue.filter_by_state(state, states)]
        for state in ReviewState
    }
    assert marks_by_state == {"automatic": [second], "confirmed": [first], "corrected": [external]}


def test_newly_indexed_marks_are_appended(collection, collection_directory):
    before = create_confidence_queue(collection.get_catalogue())
    (collection_directory / "bars.png").unlink()
    (collection_directory / "a.png").write_bytes(
        marks.render_png(marks.make_star(200, 200, 150, 7))
    )
    collection.refresh_index(Job())
    after = create_confidence_queue(collection.get_catalogue()).preserve_order(before)
    assert [name for _, name in after] == [*(n for _, n in before if n != "bars.png"), "a.png"]


def test_gain_queue_is_sorted_and_scored_in_batches(collection, monkeypatch):
    scored = []

    def estimate_gain(decomposition):
        scored.append(decomposition)
        return len(decomposition.shapes) / 100

    monkeypatch.setattr("tmviewer.annotation.queue.estimate_repair_gain", estimate_gain)
    monkeypatch.setattr("tmviewer.annotation.queue.MAX_SCORED_PER_LOAD", 8)
    create_gain_queue(collection, Job())
    assert len(scored) == 8
    queue = create_gain_queue(collection, Job())
    counts = [len(collection.load_decomposition(sha256).shapes) for sha256, _ in queue]
    assert counts == sorted(counts, reverse=True)
    assert len(queue) <= len(scored) <= len(collection.get_catalogue())
