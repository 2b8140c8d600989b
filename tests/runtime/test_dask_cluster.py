"""Integration tests with a real Dask scheduler and workers on the loopback interface."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, closing

import pytest

from tests.support import marks
from tests.support.features import read_records
from tmviewer.decomposition.ocr.text_lines import unpack_text_lines
from tmviewer.index.base_features import list_mark_extractors
from tmviewer.index.collection import Collection, update_indexes
from tmviewer.measures.wording.extractor import TEXT_LINES
from tmviewer.runtime import dask_cluster
from tmviewer.runtime.errors import UnreadableImageError, UserError
from tmviewer.runtime.job import Job

distributed = pytest.importorskip("distributed")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def start_cluster(tmp_path):
    """Yield a function that starts a cluster of `workers` and returns its address and processes."""
    scheduler_file = tmp_path / "scheduler.json"

    def spawn_process(*arguments):
        process = subprocess.Popen(
            [
                sys.executable,
                "-m",
                "dask",
                *arguments,
                *LOOPBACK,
                "--scheduler-file",
                scheduler_file,
            ],
            stderr=subprocess.DEVNULL,
            env=os.environ | {"DASK_TEMPORARY_DIRECTORY": str(tmp_path)},
        )
        exit_stack.enter_context(process)
        exit_stack.callback(process.kill)
        return process

    def start_processes(workers, nanny="--no-nanny"):
        processes = [spawn_process("scheduler", "--port", "0")]
        while not (scheduler_file.exists() and scheduler_file.read_text().endswith("}")):
            assert processes[0].poll() is None
            time.sleep(0.05)
        processes += [spawn_process("worker", "--nthreads", "1", nanny) for _ in range(workers)]
        address = json.loads(scheduler_file.read_text())["address"]
        if workers:
            with distributed.Client(address, set_as_default=False) as client:
                client.wait_for_workers(workers)
        return address, processes

    with ExitStack() as exit_stack:
        yield start_processes


def get_index_contents(collection):
    catalogue = collection.get_catalogue()
    return (
        [array.tolist() for array in (catalogue.names, catalogue.digests)],
        [read_records(collection, extractor) for extractor in list_mark_extractors()],
        collection.list_problems(),
    )


def test_cluster_index_equals_local_index_after_worker_kill(
    start_cluster, indexed_directories, tmp_path
):
    files = {
        f"{n:02}.png": marks.render_png(
            marks.make_star(70, 70, 60, 4 + n % 9), marks.make_circle(170, 70, 9 + n)
        )
        for n in range(60)
    }
    directory = marks.write_files(tmp_path / "marks", files | {"30-empty.png": b""})
    address, (_, killed_worker, _) = start_cluster(workers=2)
    killed_at = []

    def kill_midway(progress):
        if progress.stage == "Indexing" and progress.done and not killed_at:
            killed_at.append(progress.done)
            killed_worker.kill()

    with (
        Collection.open(directory, tmp_path / "a") as remote,
        Collection.open(directory, tmp_path / "b") as local,
    ):
        assert remote.refresh_index(Job(kill_midway), address) == local.refresh_index(Job())
        assert killed_at[0] < 60
        assert get_index_contents(remote) == get_index_contents(local)


def test_worker_under_a_nanny_runs_any_function_in_a_child_process(start_cluster):
    address, _ = start_cluster(workers=1, nanny="--nanny")
    with closing(dask_cluster.DaskCluster(address, 600)) as pool:
        assert pool.call_function(divmod, 7, 2) == (3, 1)
        with pytest.raises(UnreadableImageError, match="crashes"):
            pool.call_function(os._exit, 3)
        assert pool.call_function(list, (abs, -1)) == [abs, -1]


def test_losing_all_workers_raises_user_error(start_cluster, collection, monkeypatch):
    address, (_, worker) = start_cluster(workers=1)
    marks.write_files(
        collection.directory, {"new.png": marks.render_png(marks.make_star(200, 200, 90))}
    )
    monkeypatch.setattr(dask_cluster, "POLL_SECONDS", 0.1)
    with pytest.raises(UserError, match="has lost its workers"):
        collection.refresh_index(
            Job(lambda progress: progress.stage == "Indexing" and worker.kill()), address
        )
    assert collection.refresh_index(Job()).indexed == 1


def test_empty_or_unreachable_cluster_raises_user_error(start_cluster, collection, monkeypatch):
    address, (scheduler,) = start_cluster(workers=0)
    marks.write_files(
        collection.directory, {"new.png": marks.render_png(marks.make_star(200, 200, 90))}
    )
    with pytest.raises(UserError, match="has no workers"):
        collection.refresh_index(Job(), address)
    scheduler.kill()
    monkeypatch.setattr(dask_cluster, "CONNECT_TIMEOUT_SECONDS", 0.2)
    with pytest.raises(UserError, match="Cannot reach"):
        collection.refresh_index(Job(), address)
    assert (len(collection.get_catalogue()), collection.list_problems()) == (12, [])


def test_workers_are_sent_the_ocr_model(
    start_cluster, collection, ocr_model_directory, monkeypatch, tmp_path
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "worker-cache"))
    address, _ = start_cluster(workers=1)
    collection.model_passes["ocr"].enable_model(Job(), ocr_model_directory)
    update_indexes(collection, Job(), scheduler=address)
    catalogue = collection.get_catalogue()
    assert not collection.list_model_warnings(catalogue)
    sha256 = catalogue.get_sha256(catalogue.find_row("words.png"))
    (line,) = unpack_text_lines(collection.index.find_record(TEXT_LINES, sha256))
    assert line.text == "Northern Mills"
    assert len(list((tmp_path / "worker-cache/tmviewer/models").iterdir())) == 3
