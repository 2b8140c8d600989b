"""Kill a process at seeded random times and check that all committed data survives."""

import os
import random
import signal
import subprocess
import sys

import pytest

from tests.support import marks
from tests.support.analysis import analyse_image
from tests.support.features import read_records
from tmviewer.index import indexing
from tmviewer.index.base_features import list_mark_extractors
from tmviewer.index.collection import Collection
from tmviewer.index.extraction import extract_records
from tmviewer.runtime.job import Job

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="forks, to be quick")

WORKSPACE_COUNT, KILLS_PER_WORKSPACE = 10, 4


def run_workload(directory, workspace, records, write_descriptor, until_killed):
    """Edit and index in small commits. `records` are precomputed, so writes dominate the time."""

    class PrecomputedPool:
        size = 1

        def call_function(self, _function, data, *_):
            return records[marks.compute_sha256(data)], {}

        def close(self):
            pass

    def commit_edit(progress):
        with collection.work.begin_write():
            count = collection.work.get_setting("count", 0) + 1
            collection.work.set_setting("count", count)
            collection.work.store_image(count.to_bytes(4) * 500)
        os.write(write_descriptor, b"%d\n" % count)

    indexing.WorkerPool, indexing.COMMIT_INTERVAL_SECONDS, indexing.MAX_PENDING_PER_WORKER = (
        lambda *_: PrecomputedPool(),
        0,
        2,
    )
    with Collection.open(directory, workspace) as collection:
        indexing.refresh_index(collection.roots, collection.index, Job(commit_edit))
        while until_killed:
            commit_edit(None)


def schedule_kill(step, delay):
    """Kill this process `delay` seconds after write number `step` begins, possibly mid-commit."""

    def count_write(frame, event, function):
        nonlocal step
        if event == "c_call" and function.__name__ in (
            "execute",
            "executemany",
            "fsync",
            "write",
            "writelines",
        ):
            step -= 1
            if not step:
                signal.setitimer(signal.ITIMER_REAL, delay)

    sys.setprofile(count_write)


def run_kill_cycles(directory, root):
    files = marks.build_small_collection()
    records = {
        marks.compute_sha256(data): extract_records(analyse_image(data), list_mark_extractors())
        for data in files.values()
    }
    rng = random.Random(1)
    for workspace in (root / str(number) for number in range(WORKSPACE_COUNT)):
        indexed = 0
        for step in [*rng.sample(range(1, 200), KILLS_PER_WORKSPACE), -1]:
            read_descriptor, write_descriptor = os.pipe()
            delay = rng.uniform(1e-5, 2e-3)
            if not (child := os.fork()):
                schedule_kill(step, delay)
                run_workload(directory, workspace, records, write_descriptor, until_killed=step > 0)
                os._exit(0)
            os.close(write_descriptor)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            assert status == (-signal.SIGALRM if step > 0 else 0)
            with os.fdopen(read_descriptor) as pipe:
                acknowledged_count = max(map(int, pipe), default=0)
            indexed = check_workspace(directory, workspace, records, acknowledged_count, indexed)
        assert indexed == len(files)


def check_workspace(directory, workspace, records, acknowledged_count, indexed_before):
    with Collection.open(directory, workspace) as collection:
        count = collection.work.get_setting("count", 0)
        with collection.work.begin_read() as db:
            assert db.execute("SELECT count(*) FROM kept_images").fetchone() == (count,)
        assert count >= acknowledged_count
        catalogue = collection.get_catalogue()
        assert len(catalogue) >= indexed_before
        hashes = [marks.compute_sha256((directory / name).read_bytes()) for name in catalogue.names]
        for extractor in list_mark_extractors():
            expected = [records[sha256][extractor.name] for sha256 in hashes]
            assert read_records(collection, extractor) == expected
        return len(catalogue)


def test_kill_at_any_time_loses_no_data_and_indexing_resumes(collection_directory, tmp_path):
    # Run in a subprocess: forking is unsafe while other tests' threads exist.
    script = (
        "import pathlib, sys; from tests.index.test_crash_recovery import run_kill_cycles;"
        "run_kill_cycles(*map(pathlib.Path, sys.argv[1:]))"
    )
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", script, collection_directory, tmp_path / "workspaces"]
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
