"""Time the first run after installing: from starting the window to ranked thumbnails.

    xvfb-run -a python tests/benchmarks/first_run.py CHECKOUT...

Each CHECKOUT opens its sample with an empty numba cache and empty user directories. Once the whole
sample is indexed, a click on the first image searches for it.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from window import ScriptRunner, abort_on_exception, click_cell


def search_first_mark(drive):
    def print_elapsed(event):
        print(f"  {event}: {time.time() - float(os.environ['STARTED']):.1f} s", flush=True)

    yield drive.are_thumbnails_visible
    print_elapsed("first thumbnails")
    session, results = drive.window.collection_view.session, drive.search_tab.results.grid
    yield (
        lambda: (
            not drive.window.collection_view.indexer.worker.busy
            and not session.catalogue.pending_count
        )
    )
    print_elapsed("sample indexed")
    click_cell(drive.search_tab.collection.grid, int(session.catalogue.has_image.argmax()))
    yield lambda: session.results and not drive.search_tab.searcher.worker.busy
    yield lambda: drive.are_thumbnails_visible(results)
    print_elapsed("ranked thumbnails")


def run_window():
    import tmviewer.cli.main  # noqa: F401  The user's start includes it.
    from tmviewer.gui.application import run_event_loop, start_application

    window = start_application()
    sys.excepthook = abort_on_exception
    window.opener.open_sample(None)
    ScriptRunner(window, search_first_mark)
    sys.exit(run_event_loop())


def time_checkout(checkout):
    print(checkout, flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        directories = ["NUMBA_CACHE_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"]
        environment = os.environ | {name: str(Path(scratch, name)) for name in directories}
        environment |= {
            "OPENBLAS_NUM_THREADS": "1",
            "PYTHONPATH": str(Path(checkout).resolve()),
            "STARTED": str(time.time()),
        }
        subprocess.run([sys.executable, __file__], env=environment, check=True)


if __name__ == "__main__":
    if "STARTED" in os.environ:
        run_window()
    for checkout in sys.argv[1:]:
        time_checkout(checkout)
