"""How the processes of a `WorkerPool` are started and configured."""

import ctypes
import faulthandler
import gc
import multiprocessing
import os
import pickle
import platform
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType

# The workers fill the cores, so their libraries must not start threads of their own.
SINGLE_THREADED = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1"
)
# By default glibc returns each freed image to the system, and then faults it in again.
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
MALLOPT_BYTES = {M_TRIM_THRESHOLD: 2**26, M_MMAP_THRESHOLD: 2**24}
# The parent enforces the timeout. A worker without a parent exits this much later by itself.
WATCHDOG_DELAY_SECONDS = 5

_start_lock = threading.Lock()


class WorkerProcess(SpawnProcess):
    def start(self) -> None:
        """Hide `__main__`, which multiprocessing would execute again in the new process."""
        self.daemon = True
        with _start_lock:
            main_module = sys.modules["__main__"]
            sys.modules["__main__"] = ModuleType("__main__")
            try:
                super().start()
            finally:
                sys.modules["__main__"] = main_module


class WorkerContext(SpawnContext):
    Process = WorkerProcess


def initialize_worker(pickled_initializer: bytes) -> None:
    """Configure this process, then run the initializer, whose imports may load NumPy."""
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    # pebble's handler would wait for native code to return.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    null_descriptor = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):  # Decoders print warnings.
        os.dup2(null_descriptor, descriptor)
    os.environ.update(SINGLE_THREADED)
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        for option in MALLOPT_BYTES.items():
            ctypes.CDLL(None).mallopt(*option)
    gc.disable()  # Importing and compiling create many objects, and little garbage.
    with suppress(Exception):  # The first call raises it again, where the parent sees it.
        if initializer := pickle.loads(pickled_initializer):
            initializer()
    gc.freeze()
    gc.enable()


def run_call[Result](call: Callable[[], Result], timeout_seconds: float) -> Result:
    """Run `call` under a watchdog that needs no GIL, and so also ends a hang in native code."""
    faulthandler.dump_traceback_later(timeout_seconds + WATCHDOG_DELAY_SECONDS, exit=True, file=2)
    try:
        return call()
    finally:
        faulthandler.cancel_dump_traceback_later()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(0)
