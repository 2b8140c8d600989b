"""Decoding of untrusted images in shared subprocesses."""

from functools import partial
from importlib import import_module
from queue import LifoQueue

from tmviewer.imaging.loading import read_picture
from tmviewer.imaging.picture import Picture
from tmviewer.runtime.process_pool import WorkerPool

# Short, because these reads are interactive and compile no kernels.
TIMEOUT_SECONDS = 20
# A further process starts only when the others are busy, so one hanging image blocks no other.
MAX_DECODER_COUNT = 3

_initializer = partial(import_module, read_picture.__module__)
_decoders = [WorkerPool(1, TIMEOUT_SECONDS, _initializer) for _ in range(MAX_DECODER_COUNT)]
_idle_decoders: LifoQueue[WorkerPool] = LifoQueue()
for _decoder in _decoders:
    _idle_decoders.put(_decoder)


def start_decoder() -> None:
    """Start a decoder without blocking. An early call hides the process's startup time."""
    _decoders[-1].start_processes()


def read_picture_isolated(data: bytes) -> Picture:
    """Run `read_picture` in a subprocess. A crash or timeout raises `UnreadableImageError`."""
    decoder = _idle_decoders.get()
    try:
        return decoder.call_function(read_picture, data)
    finally:
        _idle_decoders.put(decoder)


def interrupt_decoders() -> None:
    """Make the running reads raise `CancelledError`."""
    for decoder in _decoders:
        decoder.interrupt_calls()
