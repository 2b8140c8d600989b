"""Splitting work on arrays among threads. Numba kernels and BLAS release the GIL."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise

import numpy as np
from threadpoolctl import threadpool_limits

from tmviewer.runtime.job import Job
from tmviewer.runtime.process_pool import count_usable_cores

THREAD_COUNT = min(8, count_usable_cores())


def map_chunks[T](
    function: Callable[[slice], T], count: int, chunk_size: int, stage: str, job: Job
) -> list[T]:
    """Apply `function` to consecutive slices of `range(count)` on all cores, with progress."""
    _limit_blas_threads()
    chunk_count = -(-count // chunk_size // THREAD_COUNT) * THREAD_COUNT
    bounds = np.unique(np.linspace(0, count, chunk_count + 1).astype(int)).tolist()

    def process_chunk(limits: tuple[int, int]) -> T:
        job.raise_if_cancelled()
        return function(slice(*limits))

    results = []
    with ThreadPoolExecutor(THREAD_COUNT) as pool:
        for done, result in zip(bounds[1:], pool.map(process_chunk, pairwise(bounds)), strict=True):
            job.report_progress(stage, done, count)
            results.append(result)
    return results


@cache
def _limit_blas_threads() -> None:
    """Restrict BLAS to one thread, so that it does not compete with those of `map_chunks`."""
    threadpool_limits(1, "blas")
