"""Shared by the benchmarks that measure time."""

import io
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from random import Random
from time import perf_counter

from PIL import Image

Metrics = dict[str, float]


def measure_seconds(function: Callable[[], object]) -> float:
    start = perf_counter()
    function()
    return perf_counter() - start


def run_tmviewer(*arguments: object) -> tuple[str, float]:
    """Return the command's output, and its duration in seconds."""
    command = [sys.executable, "-m", "tmviewer", *map(str, arguments)]
    start = perf_counter()
    output = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
    return output, perf_counter() - start


def measure_command(*arguments: object) -> float:
    return run_tmviewer(*arguments)[1]


def run_in_subprocess[Result](function: Callable[..., Result], *arguments: object) -> Result:
    """Run `function` in a new process, which isolates its threads and its memory."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def list_shuffled_images(directory: Path) -> list[Path]:
    """Return the JPEG and PNG files under `directory`, in a fixed random order."""
    files = sorted(directory.rglob("*.[jp][pn]g"))
    Random(0).shuffle(files)
    return files


def create_unindexed_copy(file: Path) -> bytes:
    """Return a downscaled copy of `file` in the same format, which is in no index."""
    with Image.open(file) as image:
        size, data = (round(image.width * 0.9), round(image.height * 0.9)), io.BytesIO()
        image.convert("RGB").resize(size).save(data, image.format, quality=90)
    return data.getvalue()
