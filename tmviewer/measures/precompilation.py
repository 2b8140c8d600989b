"""Compile kernels before their first call, dividing the modules among concurrent processes."""

import time
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from filelock import FileLock, Timeout

from tmviewer.decomposition.fitting import residuals
from tmviewer.decomposition.segmentation import arc_segments, segment_links
from tmviewer.decomposition.text_detection import feature_kernels
from tmviewer.imaging import curve_kernels, patches, pixel_kernels
from tmviewer.measures.appearance import scan
from tmviewer.measures.colour import transport
from tmviewer.measures.geometry import alignment, histograms, segments
from tmviewer.measures.layout import votes
from tmviewer.measures.primitives import figure_matching
from tmviewer.runtime.arrays import declared_signatures
from tmviewer.runtime.job import Job

# In descending order of compile time, so that the processes finish together.
INDEXING_KERNEL_MODULES = (
    alignment,
    pixel_kernels,
    residuals,
    patches,
    histograms,
    segments,
    feature_kernels,
    arc_segments,
    segment_links,
    curve_kernels,
)
SEARCH_KERNEL_MODULES = (scan, figure_matching, votes, transport)
COMPILING_STAGE = "Compiling for this processor (first run only)"
# After this time, a process stops waiting for the holder of a lock, which may be suspended.
LOCK_TIMEOUT_SECONDS = 60
_POLL_SECONDS = 0.1


def compile_kernels(modules: Sequence[ModuleType], job: Job) -> None:
    """Compile the declared kernels of `modules`, or load them from numba's cache.

    A module that another process is compiling is postponed, and then loaded from the cache.
    """
    pending = list(modules)
    deadline = time.monotonic() + LOCK_TIMEOUT_SECONDS
    while pending := [module for module in pending if not _try_compile_module(module, job)]:
        if time.monotonic() > deadline:
            return
        time.sleep(_POLL_SECONDS)


def _try_compile_module(module: ModuleType, job: Job) -> bool:
    """Return False, without waiting, if another process holds the lock of `module`."""
    job.raise_if_cancelled()
    signatures = [
        (dispatcher, signature)
        for dispatcher, signature in declared_signatures[module.__name__]
        if signature not in dispatcher.signatures
    ]
    if not signatures:
        return True
    cache_directory = Path(signatures[0][0].stats.cache_path)
    try:
        with FileLock(cache_directory / f"{module.__name__}.lock", blocking=False):
            for dispatcher, signature in signatures:
                dispatcher.compile(signature)
                if dispatcher.stats.cache_misses:
                    job.report_progress(COMPILING_STAGE, 0, 0)
    except Timeout:
        return False
    return True
