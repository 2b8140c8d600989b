"""Run a bundled ONNX network with OpenCV."""

import threading
from pathlib import Path

import cv2
import numpy as np

from tmviewer.runtime.arrays import FloatArray, IntArray


class OnnxNetwork:
    """A network with one output, loaded from `path` on first use. Thread-safe."""

    def __init__(self, path: Path) -> None:
        self._path = path
        # A `cv2.dnn.Net` keeps its inputs and intermediate results between calls.
        self._lock = threading.Lock()
        self._net: cv2.dnn.Net | None = None
        self._first_batch_size = 0

    def compute_output(self, **inputs: FloatArray | IntArray) -> FloatArray:
        """Return the output for `inputs`, which are keyed by the graph's input names."""
        batch_size = len(next(iter(inputs.values())))
        with self._lock:
            # On Windows, OpenCV 5.1 can abort if a batch is larger than the network's first.
            if self._net is None or batch_size > self._first_batch_size:
                # It cannot open non-ASCII paths there either.
                self._net = cv2.dnn.readNetFromONNX(np.fromfile(self._path, np.uint8))
                self._first_batch_size = batch_size
            for name, values in inputs.items():
                self._net.setInput(values, name)
            return np.asarray(self._net.forward(), np.float32)
