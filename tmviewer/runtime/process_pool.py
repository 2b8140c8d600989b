"""A pool of worker processes, in which a crash or a hang fails only the call that caused it."""

__lazy_modules__ = ["concurrent.futures.process", "pebble", "tmviewer.runtime.worker_process"]

import os
import pickle
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from itertools import count

from pebble import ProcessExpired, ProcessPool

from tmviewer.runtime.errors import UnreadableImageError, UserError
from tmviewer.runtime.job import CancelledError
from tmviewer.runtime.worker_process import WorkerContext, initialize_worker, run_call

# It includes the initializer, which may have to compile kernels.
STARTUP_TIMEOUT_SECONDS = 120.0
# A crash or a timeout may have an external cause: system sleep, or the out-of-memory killer.
MAX_CALL_ATTEMPTS = 2
MAX_POOL_STARTS = 3
_POLL_SECONDS = 0.1


def count_usable_cores() -> int:
    return os.process_cpu_count() or 1


class WorkerPool:
    """Runs picklable functions in `size` processes. Calls may come from many threads."""

    def __init__(
        self, size: int, timeout_seconds: float, initializer: Callable[[], object] | None = None
    ) -> None:
        """Each process runs `initializer` once. Each call may take `timeout_seconds`."""
        self.size = size
        self._timeout_seconds = timeout_seconds
        self._initializer = initializer
        self._lock = threading.Lock()
        # At most one call is queued per process, which bounds the time until it starts.
        self._slots = threading.Semaphore(2 * size)
        self._closed = False
        self._interrupt_count = 0
        self._pool: ProcessPool | None = None

    def start_processes(self) -> ProcessPool:
        """Start the processes unless they are running, without waiting for their initializer."""
        with self._lock:
            if self._closed:
                raise CancelledError
            if not self._pool:
                arguments = [pickle.dumps(self._initializer)]
                pool = ProcessPool(self.size, 0, initialize_worker, arguments, WorkerContext())
                _ = pool.active  # pebble starts its processes on the first access.
                self._pool = pool
            return self._pool

    def call_function[Result](self, function: Callable[..., Result], *arguments: object) -> Result:
        """Return `function(*arguments)` from a worker process, or raise its exception.

        Raises `UnreadableImageError` if every attempt crashes or times out.
        """
        call = partial(run_call, partial(function, *arguments), self._timeout_seconds)
        interrupt_count = self._interrupt_count
        for _ in range(MAX_CALL_ATTEMPTS):
            with self._slots:
                future = self._execute_call(call, interrupt_count)
            match future.exception():
                case ProcessExpired():
                    cause = "it crashes the decoder"
                case TimeoutError(errno="Task timeout"):
                    cause = f"reading it did not end within {self._timeout_seconds:.0f} seconds"
                case _:
                    return future.result()
        raise UnreadableImageError(cause)

    def interrupt_calls(self) -> None:
        """Stop the processes, and make the calls in progress raise `CancelledError`."""
        self._interrupt_count += 1
        self._discard_pool(self._pool)

    def close(self) -> None:
        """Like `interrupt`, but later calls raise `CancelledError` too."""
        with self._lock:
            self._closed = True
        self.interrupt_calls()

    def _execute_call[Result](
        self, call: Callable[[], Result], interrupt_count: int
    ) -> Future[Result]:
        """Return the finished future of `call`, replacing the pool if it is broken or stalled."""
        for start_count in count():
            if self._interrupt_count != interrupt_count:
                raise CancelledError
            if start_count == MAX_POOL_STARTS:
                break
            pool = None
            try:
                pool = self.start_processes()
                future = pool.schedule(call, timeout=self._timeout_seconds)
                if self._wait_for_result(pool, future):
                    return future
            except OSError, RuntimeError:  # No process could be created, or the pool is broken.
                pass
            self._discard_pool(pool)
        raise UserError("tmviewer cannot start a process to read images in.")

    def _wait_for_result[Result](self, pool: ProcessPool, future: Future[Result]) -> bool:
        """Return False if `pool` breaks, or if no process starts `future` in time."""
        # Polls are counted in place of reading a clock, so that system sleep does not count.
        remaining_seconds = STARTUP_TIMEOUT_SECONDS + self._timeout_seconds
        while not wait([future], _POLL_SECONDS).done:
            remaining_seconds -= _POLL_SECONDS
            if not pool.active or (remaining_seconds < 0 and not future.running()):
                return False
        return not isinstance(future.exception(), BrokenProcessPool)

    def _discard_pool(self, pool: ProcessPool | None) -> None:
        with self._lock:
            if not pool or pool is not self._pool:
                return
            self._pool = None
            pool.stop()  # type: ignore[no-untyped-call]
            pool.join()
