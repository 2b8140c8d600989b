"""Time the real window: startup to thumbnails, and the longest stall of the GUI thread.

    xvfb-run -a -s "-screen 0 1920x1080x24" python -m tests.benchmarks.window DIRECTORY

DIRECTORY must be indexed (see --workspace). Nothing is written to its work file. A 2 ms timer
records the intervals between its ticks. "own CPU" is the GUI thread's CPU time in the longest
interval, which does not depend on the machine's load.
"""

__lazy_modules__ = ["PySide6.QtTest", "tmviewer.gui.thumbnails.cache"]

import argparse
import os
import subprocess
import sys
import tempfile
import time
import traceback
from collections import defaultdict
from pathlib import Path

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtTest import QTest

import tmviewer.cli.main  # noqa: F401  A real start imports it, so the startup time includes it.
from tmviewer.gui.application import run_event_loop, start_application
from tmviewer.gui.thumbnails.cache import ThumbnailCache

STARTUP_COUNT = 5
SEARCH_COUNT = 12
INDEXING_SECONDS = 20
MAX_STALL_SECONDS = 0.05


class ScriptRunner:
    """Runs a script: a generator that yields a delay in seconds or a predicate to wait for."""

    def __init__(self, window, script):
        self.window, self.activity, self.gaps = window, None, defaultdict(list)
        self._script, self._is_ready = script(self), lambda: True
        self._last_tick = time.perf_counter(), time.thread_time()
        self._timer = QTimer(window, interval=2, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(lambda: self._on_tick())
        self._timer.start()

    @property
    def search_tab(self):
        return self.window.collection_view.tabs.get_tab("search")

    def is_idle(self):
        return not self.window.collection_view.session.is_busy

    def are_thumbnails_visible(self, grid=None):
        if not self.window.collection_view:
            return False
        grid = grid or self.search_tab.collection.grid
        tiles = [tile for tile in map(grid.get_tile, grid.get_visible_indices()) if tile.sha256]
        images = self.window.collection_view.session.get_shared(ThumbnailCache).request_images(
            tiles
        )
        return grid.isVisible() and images and all(image is not None for image in images)

    def _on_tick(self):
        now = time.perf_counter(), time.thread_time()
        if self.activity:
            self.gaps[self.activity].append(
                (now[0] - self._last_tick[0], now[1] - self._last_tick[1])
            )
        self._last_tick = now
        if not self._is_ready():
            return
        step = next(self._script, None)
        if step is None:
            self._timer.stop()
            self._print_report()
            self.window.close()
        else:
            self._is_ready = step if callable(step) else lambda: time.perf_counter() > now[0] + step

    def _print_report(self):
        for activity, gaps in self.gaps.items():
            longest, thread_cpu_ms = (1000 * max(column) for column in zip(*gaps, strict=True))
            stall_count = sum(gap > MAX_STALL_SECONDS for gap, _ in gaps)
            print(
                f"{activity:28} longest stall {longest:4.0f} ms, own CPU {thread_cpu_ms:4.0f} ms; "
                f"{stall_count} of {len(gaps)} ticks over {1000 * MAX_STALL_SECONDS:.0f} ms"
            )


def click_cell(grid, index):
    QTest.mouseClick(
        grid.viewport(), Qt.MouseButton.LeftButton, pos=grid.get_cell_rect(index).center()
    )


def scroll_grid(grid):
    bar = grid.verticalScrollBar()
    for step in range(200):
        bar.setValue(step * 40 if step < 120 else bar.maximum() * (step - 120) // 80)
        yield 0.016


def drag_mouse(canvas, start, distance):
    QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=start)
    for step in range(distance):
        QTest.mouseMove(canvas, start + QPoint(step, step))
        yield 0.016
    QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=start + QPoint(distance, distance))


def run_searches(runner, count):
    grid, session, times = (
        runner.search_tab.collection.grid,
        runner.window.collection_view.session,
        [],
    )
    errors = []
    runner.search_tab.searcher.search_failed.connect(errors.append)
    for number in range(count):
        index = (2 * number + 1) * len(session.catalogue) // (2 * count)
        grid.verticalScrollBar().setValue(
            grid.verticalScrollBar().value() + grid.get_cell_rect(index).top()
        )
        started = time.perf_counter()
        click_cell(grid, index)
        yield 0
        yield lambda: session.results or errors
        assert not errors, errors
        times.append(time.perf_counter() - started)
        for hit in runner.search_tab.results.grid.get_visible_indices()[1:3]:
            click_cell(runner.search_tab.results.grid, hit)
            yield 0.3
    print(f"{runner.activity}: click to final page, median {sorted(times)[count // 2]:.3f} s")


def benchmark_startup(runner):
    yield runner.are_thumbnails_visible
    yield 0
    seconds = time.time() - float(os.environ["STARTED"])
    print(f"opening to thumbnails: {seconds:.2f} s ({time.process_time():.2f} s of CPU)")


def benchmark_interaction(runner):
    yield runner.are_thumbnails_visible
    runner.activity = "loading the measures"
    yield lambda: runner.window.collection_view.started and runner.is_idle()
    runner.activity = "searching"
    yield from run_searches(runner, SEARCH_COUNT)
    runner.activity = "scrolling"
    yield from scroll_grid(runner.search_tab.collection.grid)
    yield from scroll_grid(runner.search_tab.results.grid)
    runner.activity = "dragging"
    canvas = runner.search_tab.query.canvas
    yield from drag_mouse(canvas, canvas.rect().center() - QPoint(60, 60), 120)
    yield runner.is_idle
    runner.search_tab.query.commands["pan"].trigger()
    canvas.zoom_by(4)
    yield from drag_mouse(canvas, canvas.rect().center(), 100)
    for name in ("correct", "truth"):
        runner.activity = f"first showing of {name}"
        runner.window.collection_view.tabs.show_tab(name)
        yield 1
        yield runner.is_idle


def benchmark_indexing(runner):
    yield (
        lambda: (
            runner.window.collection_view and len(runner.window.collection_view.session.catalogue)
        )
    )
    runner.activity = "indexing"
    yield INDEXING_SECONDS / 2
    runner.activity = "searching while indexing"
    yield from run_searches(runner, 4)
    runner.activity = "scrolling while indexing"
    yield from scroll_grid(runner.search_tab.collection.grid)


def abort_on_exception(*error):
    """Exit on an exception; the window would otherwise continue and invalidate the measurements."""
    traceback.print_exception(*error)
    os._exit(1)


def main():
    scripts = {
        "opening": benchmark_startup,
        "working": benchmark_interaction,
        "indexing": benchmark_indexing,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--workspace", type=Path)
    parser.add_argument("--no-refresh", action="store_true", help="for an index without files")
    parser.add_argument("--only", choices=scripts)
    arguments = parser.parse_args()
    if "STARTED" not in os.environ:
        for name in (
            [arguments.only]
            if arguments.only
            else [*["opening"] * STARTUP_COUNT, "working", "indexing"]
        ):
            with tempfile.TemporaryDirectory() as temporary_directory:
                workspace_options = (
                    ["--workspace", temporary_directory] if name == "indexing" else []
                )
                environment = os.environ | {
                    "STARTED": str(time.time()),
                    "XDG_CONFIG_HOME": temporary_directory,
                }
                # Cache bytecode as an installation does, so that only the first start compiles.
                environment.pop("PYTHONDONTWRITEBYTECODE", None)
                command = [sys.executable, *sys.orig_argv[1:], "--only", name, *workspace_options]
                subprocess.run(command, env=environment, check=True)
        return
    window = start_application(refresh=arguments.only == "indexing" or not arguments.no_refresh)
    sys.excepthook = abort_on_exception
    window.opener.open_directory(arguments.directory, arguments.workspace)
    ScriptRunner(window, scripts[arguments.only])
    sys.exit(run_event_loop())


if __name__ == "__main__":
    main()
