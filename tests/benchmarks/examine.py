"""Time `tmviewer examine` on an inbox of new applications, with and without reports.

    python -m tests.benchmarks.examine DIRECTORY WORKSPACE IMAGES WORDINGS [--applications N]

DIRECTORY is indexed in WORKSPACE, which is copied and given invented particulars. The applications
are downscaled copies of files of IMAGES. WORDINGS is a text file with one wording a line.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from tests.benchmarks.particulars import write_particulars
from tests.benchmarks.timing import create_unindexed_copy, list_shuffled_images, measure_command

FIRST_APPLICATION_NUMBER = 900_000_000


def create_inbox(inbox: Path, files: list[Path], wordings_path: Path) -> None:
    inbox.mkdir()
    names = [f"application-{index}{file.suffix}" for index, file in enumerate(files)]
    for name, file in zip(names, files, strict=True):
        (inbox / name).write_bytes(create_unindexed_copy(file))
    write_particulars(inbox / "applications.csv", names, wordings_path, FIRST_APPLICATION_NUMBER)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "directory", "workspace", "images", "wordings":
        parser.add_argument(name, type=Path, metavar=name.upper())
    parser.add_argument("--applications", type=int, default=100)
    arguments = parser.parse_args()
    directory = arguments.directory
    with tempfile.TemporaryDirectory() as scratch:
        inbox, table, workspace = (Path(scratch, name) for name in ("inbox", "all.csv", "original"))
        files = list_shuffled_images(arguments.images)[: arguments.applications]
        create_inbox(inbox, files, arguments.wordings)
        names = [file.relative_to(directory).as_posix() for file in list_shuffled_images(directory)]
        write_particulars(table, names, arguments.wordings)
        shutil.copytree(arguments.workspace, workspace)
        measure_command("particulars", directory, table, "--workspace", workspace)
        # The first refresh after an import records the pixel digests of a small collection.
        measure_command("index", directory, "--workspace", workspace)
        for label, options in {"search": [], "reports": ["--out", Path(scratch, "out")]}.items():
            copy = shutil.copytree(workspace, Path(scratch, label))
            seconds = measure_command("examine", directory, inbox, "--workspace", copy, *options)
            print(f"{len(files)} applications, {len(names):,} filings, {label}: {seconds:.1f} s")


if __name__ == "__main__":
    main()
