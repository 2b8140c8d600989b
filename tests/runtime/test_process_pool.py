import ctypes
import os
import select
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from functools import partial

import pytest

from tests.support import marks
from tmviewer.index.decoder import read_picture_isolated
from tmviewer.runtime import process_pool
from tmviewer.runtime.errors import UnreadableImageError, UserError
from tmviewer.runtime.job import CancelledError
from tmviewer.runtime.process_pool import WorkerPool


@pytest.fixture
def worker():
    with closing(WorkerPool(1, 600)) as worker:
        yield worker


def test_crash_fails_only_one_call(worker):
    with pytest.raises(UnreadableImageError, match="crashes"):
        worker.call_function(os._exit, 3) if sys.platform == "win32" else worker.call_function(
            ctypes.string_at, 0
        )
    assert worker.call_function(abs, -1) == 1


def test_hang_holding_gil_fails_only_one_call():
    with closing(WorkerPool(1, 1)) as worker:
        worker.call_function(abs, -1)
        with pytest.raises(UnreadableImageError, match="did not end"):
            worker.call_function(sum, range(10**15))
        assert worker.call_function(abs, -1) == 1


def test_call_is_retried_after_external_kill(worker):
    first_pid = worker.call_function(os.getpid)
    os.kill(first_pid, 9)
    assert worker.call_function(os.getpid) != first_pid


def test_startup_failure_is_not_reported_as_unreadable_image(monkeypatch):
    monkeypatch.setenv("PYTHONMALLOC", "no such allocator")
    with closing(WorkerPool(1, 600)) as worker, pytest.raises(UserError, match="cannot start"):
        worker.call_function(abs, -1)


def test_worker_that_hangs_while_starting_is_reported(monkeypatch):
    monkeypatch.setattr(process_pool, "STARTUP_TIMEOUT_SECONDS", 0.1)
    with (
        closing(WorkerPool(1, 0.1, partial(time.sleep, 1000))) as pool,
        pytest.raises(UserError, match="cannot start"),
    ):
        pool.call_function(abs, -1)


@pytest.mark.skipif(sys.platform == "win32", reason="uses SIGSTOP")
def test_call_that_times_out_while_suspended_is_retried(tmp_path):
    marker = tmp_path / "suspended"
    script = (
        f"import os; os.path.exists({str(marker)!r}) or "
        f"(os.mkdir({str(marker)!r}), os.kill(os.getpid(), {int(signal.SIGSTOP)}))"
    )
    with closing(WorkerPool(1, 1)) as pool:
        assert pool.call_function(exec, script, {}) is None
    assert marker.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="reads the nice value")
def test_workers_have_the_priority_of_their_parent(worker):
    assert worker.call_function(os.nice, 0) == os.nice(0)


def test_script_without_a_main_guard_is_not_executed_again(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from tmviewer.runtime.process_pool import WorkerPool\n"
        "print(WorkerPool(2, 600).call_function(divmod, 7, 2))"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    result = subprocess.run([sys.executable, script], env=environment, capture_output=True)
    assert (result.stdout.strip(), result.stderr) == (b"(3, 1)", b"")


def test_worker_survives_exceptions_and_stdout_writes(worker):
    with pytest.raises(ValueError, match="invalid literal"):
        worker.call_function(int, "x")
    assert worker.call_function(os.write, 1, b"noise") == 5


@pytest.mark.parametrize("stop_call", [WorkerPool.interrupt_calls, WorkerPool.close])
def test_running_call_can_be_cancelled(worker, stop_call):
    with ThreadPoolExecutor(1) as thread:
        call = thread.submit(worker.call_function, time.sleep, 1000)
        while not wait([call], 0.1).done:
            stop_call(worker)
    assert isinstance(call.exception(), CancelledError)


@pytest.mark.skipif(sys.platform != "linux", reason="watches a process through a named pipe")
def test_busy_worker_exits_with_parent(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    script = (
        "import os, sys, time; from tmviewer.runtime.process_pool import *;"
        "worker = WorkerPool(1, 600);"
        "print(worker.call_function(os.open, sys.argv[1], os.O_WRONLY), flush=True);"
        "worker.call_function(time.sleep, 1000)"
    )
    # The pipe reaches EOF when the worker, its only writer, exits.
    read_descriptor = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    with subprocess.Popen([sys.executable, "-c", script, pipe], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline()
        assert not select.select([read_descriptor], [], [], 0)[0]
        parent.kill()
    assert select.select([read_descriptor], [], [], 30)[0]
    os.close(read_descriptor)


def test_query_is_decoded_in_subprocess():
    assert (
        read_picture_isolated(marks.render_png(marks.make_circle(200, 200, 90))).size
        == marks.IMAGE_SIZE
    )
    with pytest.raises(UnreadableImageError, match="not an image"):
        read_picture_isolated(b"a letter")
