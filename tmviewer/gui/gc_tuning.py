"""Tune the garbage collector and the GIL to keep the GUI thread responsive."""

import gc
import sys
from time import thread_time

# The interval after which the GIL passes to a waiting thread. The GUI thread needs the GIL for
# every event, so at the default of 5 ms a busy worker causes noticeable latency.
SWITCH_INTERVAL_SECONDS = 0.0005
# A full garbage collection stops every thread, for 100 ms or more once numba is loaded. The
# survivors of a collection longer than this are mostly code objects, and are frozen.
FREEZE_THRESHOLD_SECONDS = 0.008
# Generation 1 collections per full collection: few, so that each full collection is short.
FULL_COLLECTION_THRESHOLD = 3
_OLDEST_GENERATION = 2


def configure_low_latency() -> None:
    start_time = 0.0

    def on_gc_event(phase: str, info: dict[str, int]) -> None:
        nonlocal start_time
        if phase == "start":
            start_time = thread_time()
        elif (
            info["generation"] == _OLDEST_GENERATION
            and thread_time() - start_time > FREEZE_THRESHOLD_SECONDS
        ):
            gc.freeze()

    sys.setswitchinterval(SWITCH_INTERVAL_SECONDS)
    threshold0, threshold1, _ = gc.get_threshold()
    gc.set_threshold(threshold0, threshold1, FULL_COLLECTION_THRESHOLD)
    gc.callbacks.append(on_gc_event)


def collect_frozen_objects() -> None:
    """Unfreeze all objects and collect those left over from a closed `Collection`."""
    gc.unfreeze()
    gc.collect()
