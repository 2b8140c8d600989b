"""Measure figure counts and detection time per mark, and write contact sheets of the overlays.

python -m tests.benchmarks.readings DIRECTORY [--first N] [--count N] [--sheets DIRECTORY]
"""

import argparse
import time
from pathlib import Path

import numpy as np
from PySide6.QtGui import QPainter

from tmviewer.decomposition.detection import detect_decomposition
from tmviewer.imaging.ink import find_ink
from tmviewer.imaging.loading import read_picture
from tmviewer.rendering.images import create_blank_image
from tmviewer.rendering.offscreen import ensure_application
from tmviewer.rendering.overlay import render_overlay

COLUMNS, ROWS, TILE_SIZE_PX = 7, 5, 260


def save_sheet(overlays, path):
    sheet = create_blank_image(COLUMNS * TILE_SIZE_PX, ROWS * TILE_SIZE_PX, "grey")
    with QPainter(sheet) as painter:
        for tile_index, (mark_index, overlay) in enumerate(overlays):
            x, y = tile_index % COLUMNS * TILE_SIZE_PX, tile_index // COLUMNS * TILE_SIZE_PX
            painter.drawImage(x, y, overlay)
            painter.drawText(x + 2, y + 12, str(mark_index))
    sheet.save(str(path))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int)
    parser.add_argument("--sheets", type=Path)
    arguments = parser.parse_args()
    paths = sorted(arguments.directory.glob("*.[jp][pn]g"))[arguments.first :][: arguments.count]
    ensure_application()
    detect_decomposition(
        find_ink(read_picture(paths[0].read_bytes()))
    )  # Load the compiled kernels.
    times, counts, overlays = [], [], []
    for mark_index, path in enumerate(paths):
        picture = read_picture(path.read_bytes())
        start = time.process_time()
        decomposition = detect_decomposition(find_ink(picture)).decomposition
        times.append(1000 * (time.process_time() - start))
        counts.append(len(decomposition.figures))
        if arguments.sheets:
            overlays.append(
                (mark_index, render_overlay(picture, decomposition, size_px=TILE_SIZE_PX - 3))
            )
            if len(overlays) == COLUMNS * ROWS or path == paths[-1]:
                save_sheet(overlays, arguments.sheets / f"{overlays[0][0]:04}.png")
                overlays = []
    simple_fraction = np.mean(np.array(counts) <= 6)
    print(f"{len(paths)} marks: {simple_fraction:.1%} have at most 6 figures; max {max(counts)}")
    print(f"CPU time: mean {np.mean(times):.1f} ms, worst {max(times):.0f} ms")


if __name__ == "__main__":
    main()
