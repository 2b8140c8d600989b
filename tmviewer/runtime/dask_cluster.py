"""Image analysis on a Dask cluster. Workers need tmviewer but not the image directory."""

__lazy_modules__ = ["dask", "distributed", "distributed.client"]

import concurrent.futures
import logging
import multiprocessing
import pickle
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.util import find_spec

import dask
from distributed import Client, KilledWorker
from distributed.client import ClosedClientError

from tmviewer.runtime.errors import UserError
from tmviewer.runtime.process_pool import WorkerPool

CONNECT_TIMEOUT_SECONDS = 10
# Fail after this many consecutive polls, at this interval, find no worker.
MAX_EMPTY_POLLS, POLL_SECONDS = 3, 10.0
# Calls in flight per cluster thread, to hide network latency.
CALLS_PER_THREAD = 2

_thread_state = threading.local()


class DaskCluster:
    """Like `WorkerPool`, on the workers of the Dask scheduler at `address`."""

    def __init__(
        self, address: str, timeout_seconds: float, initializer: Callable[[], object] | None = None
    ) -> None:
        if not find_spec("distributed"):
            raise UserError('--scheduler needs the extra: pip install ".[cluster]"')
        # Dask would log a traceback for each error that is reported here in one line.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        try:
            self._client = Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(f"Cannot reach a Dask scheduler at {address}.") from error
        # A worker that lacks a model is sent its files, once, as the arguments of a call.
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 GB"})
        self._address = address
        self._pool_settings = pickle.dumps((timeout_seconds, initializer))
        self.size = CALLS_PER_THREAD * sum(self._client.nthreads().values())
        if not self.size:
            self.close()
            raise UserError(f"The Dask scheduler at {address} has no workers.")

    def call_function[Result](self, function: Callable[..., Result], *arguments: object) -> Result:
        """Run `function(*arguments)` on the cluster. Dask reschedules it if a worker is lost."""

        try:
            call = partial(function, *arguments)  # Dask would interpret nested containers.
            future = self._client.submit(_call_in_subprocess, self._pool_settings, call, pure=False)
            empty_poll_count = 0
            while not future.done():
                if empty_poll_count == MAX_EMPTY_POLLS:
                    raise UserError(f"The Dask scheduler at {self._address} has lost its workers.")
                with suppress(TimeoutError):
                    future.exception(POLL_SECONDS)
                empty_poll_count = (
                    0 if future.done() or self._client.nthreads() else empty_poll_count + 1
                )
            result: Result = future.result()
        except KilledWorker as error:
            raise UserError("The Dask workers keep dying.") from error
        except ImportError as error:
            raise UserError(f"A Dask worker cannot run tmviewer: {error}.") from error
        except (OSError, concurrent.futures.CancelledError, ClosedClientError) as error:
            raise UserError(f"Lost the Dask scheduler at {self._address}.") from error
        return result

    def close(self) -> None:
        self._client.close()


def _call_in_subprocess[Result](pool_settings: bytes, call: Callable[[], Result]) -> Result:
    """Run on a Dask worker. Each thread has a subprocess, which isolates decoder crashes."""
    pools: dict[bytes, WorkerPool] = vars(_thread_state).setdefault("pools", {})
    if pool_settings not in pools:
        # Under a nanny this process is a daemon, which may not start child processes.
        multiprocessing.current_process().daemon = False
        pools[pool_settings] = WorkerPool(1, *pickle.loads(pool_settings))
    return pools[pool_settings].call_function(call)
