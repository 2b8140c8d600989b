import threading

import pytest

from tests.gui.interactions import wait_until
from tmviewer.gui.worker import Worker
from tmviewer.runtime.errors import UserError


@pytest.fixture
def worker(qtbot):
    worker = Worker()
    yield worker
    worker.close()
    assert worker.wait_for_exit(60)


def test_task_runs_in_background_and_result_arrives_on_gui_thread(qtbot, worker):
    threads = []
    worker.submit_task(
        lambda _: threading.current_thread(),
        lambda thread: threads.extend([thread, threading.current_thread()]),
    )
    wait_until(qtbot, lambda: threads)
    assert threads[0] is not threading.main_thread()
    assert threads[1] is threading.main_thread()
    assert not worker.busy


def test_submitting_does_not_wait_for_thread_start(qtbot, worker, monkeypatch):
    starting_threads, start_thread = [], threading.Thread.start

    def record_start(thread):
        starting_threads.append(threading.get_ident())
        start_thread(thread)

    monkeypatch.setattr(threading.Thread, "start", record_start)
    worker.submit_task(lambda _: None)
    wait_until(qtbot, lambda: not worker.busy)
    assert starting_threads
    assert threading.get_ident() not in starting_threads


def test_new_request_cancels_previous_and_discards_its_result(qtbot, worker):
    started, release, results, jobs = threading.Event(), threading.Event(), [], []

    def run_blocking_task(job):
        jobs.append(job)
        started.set()
        release.wait()
        return "old"

    worker.submit_task(run_blocking_task, results.append)
    started.wait()
    worker.submit_task(lambda _: "new", results.append)
    release.set()
    wait_until(qtbot, lambda: not worker.busy)
    assert jobs[0].cancelled
    assert results == ["new"]


def test_enqueued_tasks_complete_in_order_despite_cancel_and_close(worker):
    release, saved = threading.Event(), []
    worker.enqueue_task(lambda _: release.wait())
    for number in range(3):
        worker.enqueue_task(lambda _, number=number: saved.append(number))
    worker.submit_task(lambda _: saved.append("superseded"))
    worker.cancel_tasks()
    worker.close()
    threading.Timer(0.05, release.set).start()
    worker.wait_for_exit(0)
    assert saved == [0, 1, 2]


def test_error_goes_to_request_handler_or_failed_signal(qtbot, worker):
    def raise_error(_):
        raise UserError("no")

    handled, signalled = [], []
    worker.failed.connect(signalled.append)
    worker.enqueue_task(raise_error, on_error=handled.append)
    worker.enqueue_task(raise_error)
    wait_until(qtbot, lambda: not worker.busy)
    assert [str(error) for error in handled + signalled] == ["no", "no"]
