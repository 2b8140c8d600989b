"""Render a large collection of real, distinct images, for measuring how tmviewer scales.

    python -m tests.benchmarks.large DIRECTORY [--count 100000]

Writes DIRECTORY/images/<set>/<icon>.png. Needs npm, which fetches the artwork.
"""

import argparse
import hashlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from tests.benchmarks.artwork import ICON_SETS, PICTOGRAM_SETS, load_icon_set, render_png

IMAGE_SIZE_PX = 256


def iter_distinct_images() -> Iterator[tuple[str, bytes]]:
    """Yield (name, PNG bytes), skipping icons that render identically to an earlier one."""
    seen = set()
    for set_name in ICON_SETS | PICTOGRAM_SETS:
        for icon in load_icon_set(set_name)["icons"]:
            data = render_png(f"{set_name}:{icon}", IMAGE_SIZE_PX, margin=0.05, background="white")
            digest = hashlib.sha256(data).digest()
            if digest not in seen:
                seen.add(digest)
                yield f"{set_name}/{icon}.png", data


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--count", type=int, default=100_000)
    arguments = parser.parse_args()
    images, written_count = arguments.directory / "images", 0
    for name, data in islice(iter_distinct_images(), arguments.count):
        (images / name).parent.mkdir(parents=True, exist_ok=True)
        (images / name).write_bytes(data)
        written_count += 1
    print(f"{written_count} images in {images}")


if __name__ == "__main__":
    main()
