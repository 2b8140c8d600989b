import os
import sys

import pytest

from tests.support import marks
from tmviewer.index.listing import iter_image_files
from tmviewer.runtime.job import Job

PNG = marks.render_png(marks.make_circle(20, 20, 10), size=(40, 40))
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs links and pipes")


def list_paths(directory):
    return sorted(listed_file.path for listed_file in iter_image_files(directory, Job()))


def test_system_and_non_image_files_are_skipped(tmp_path):
    non_images = ["Thumbs.db", ".DS_Store", "desktop.ini", "register.xlsx", "notes.txt", "README"]
    copies = ["._a.png", "__MACOSX/a.png", ".thumbnails/a.png", "@eaDir/a.png/THUMB.jpg"]
    images = [".NET.png", "0123456", "0123456.001", "B.JPG", "a.png", "deep/er/c.tif"]
    marks.write_files(
        tmp_path, dict.fromkeys(non_images, b"text") | dict.fromkeys(copies + images, PNG)
    )
    assert list_paths(tmp_path) == images


@posix_only
def test_symlinked_directories_are_visited_once(tmp_path):
    marks.write_files(
        tmp_path, {"marks/real/a.png": PNG, "elsewhere/b.png": PNG, "outside.png": PNG}
    )
    directory = tmp_path / "marks"
    (directory / "alias").symlink_to("real")
    (directory / "real" / "loop").symlink_to(directory)
    (directory / "up").symlink_to("..")
    (directory / "linked").symlink_to(tmp_path / "elsewhere")
    os.mkfifo(directory / "pipe.png")
    assert list_paths(directory) == ["linked/b.png", "real/a.png"]
