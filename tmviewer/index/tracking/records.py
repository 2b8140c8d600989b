"""The tables of the work file that record which files hold the marks with work."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from tmviewer.workspace.work_file import WorkFile


class ImageFile(NamedTuple):
    sha256: str
    name: str


class Move(NamedTuple):
    """`target` has the pixels of `source`, under another name or with other bytes."""

    source: ImageFile
    target: ImageFile


class PixelDigest(NamedTuple):
    digest: str
    dimensions: str


@dataclass(frozen=True)
class DetachedWork:
    """Work on the image that the file `path` held before its pixels changed."""

    path: str
    sha256: str
    kinds: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.path} has changed; detached from it: {', '.join(self.kinds)}."


def load_tracked_files(work: WorkFile) -> dict[ImageFile, int]:
    """Return the generation of every tracked file."""
    with work.begin_read() as db:
        rows = db.execute("SELECT sha256, name, generation FROM tracked_files")
        return {ImageFile(sha256, name): generation for sha256, name, generation in rows}


def add_tracked_files(work: WorkFile, files: Iterable[ImageFile]) -> None:
    """Insert `files` as a new generation."""
    with work.begin_write() as db:
        (latest,) = db.execute("SELECT coalesce(max(generation), 0) FROM tracked_files").fetchone()
        db.executemany(
            "INSERT OR IGNORE INTO tracked_files (sha256, name, generation) VALUES (?, ?, ?)",
            ((*file, latest + 1) for file in files),
        )


def load_pixel_digests(work: WorkFile) -> dict[str, PixelDigest]:
    """Return the stored digests by SHA-256."""
    with work.begin_read() as db:
        rows = db.execute("SELECT sha256, digest, dimensions FROM pixel_digests")
        return {sha256: PixelDigest(*values) for sha256, *values in rows}


def list_marks_with_work(work: WorkFile) -> set[str]:
    with work.begin_read() as db:
        return {sha256 for (sha256,) in db.execute("SELECT DISTINCT sha256 FROM work_references")}


def has_particulars(work: WorkFile) -> bool:
    with work.begin_read() as db:
        return bool(db.execute("SELECT 1 FROM particulars LIMIT 1").fetchall())


def load_former_hashes(work: WorkFile) -> dict[str, str]:
    """Map the former SHA-256 of every re-saved mark to its current one."""
    with work.begin_read() as db:
        return dict(db.execute("SELECT former_sha256, sha256 FROM former_hashes"))


def load_former_names(work: WorkFile) -> list[tuple[str, str]]:
    """Return (current name, former name) for every moved image."""
    with work.begin_read() as db:
        return db.execute("SELECT name, former_name FROM former_names").fetchall()


def list_detached_work(work: WorkFile) -> list[DetachedWork]:
    """Return the detached work that the user has not dismissed, sorted by path."""
    kinds: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    with work.begin_read() as db:
        rows = db.execute(
            "SELECT DISTINCT file.name, sha256, kind FROM tracked_files AS file"
            " JOIN work_references AS reference USING (sha256) WHERE status = 'detached'"
            " AND (kind NOT IN ('case', 'citation') OR reference.name = file.name) ORDER BY 1, 2, 3"
        )
        for name, sha256, kind in rows:
            kinds[name, sha256].append(kind)
    return [DetachedWork(*key, tuple(values)) for key, values in kinds.items()]


def dismiss_detached_work(work: WorkFile, detached: Iterable[DetachedWork]) -> None:
    with work.begin_write() as db:
        db.executemany(
            "UPDATE tracked_files SET status = 'dismissed' WHERE sha256 = ? AND name = ?",
            [(item.sha256, item.path) for item in detached],
        )


def delete_unreferenced_images(work: WorkFile, hashes: Iterable[str]) -> None:
    """Erase the kept image and pixel digest of each of `hashes` that no work refers to."""
    with work.begin_write() as db:
        # An unpublished application must not remain in the file's free pages.
        db.execute("PRAGMA secure_delete = ON")
        parameters = (json.dumps(list(hashes)),)
        unreferenced = "SELECT value FROM json_each(?) EXCEPT SELECT sha256 FROM work_references"
        db.execute(f"DELETE FROM kept_images WHERE sha256 IN ({unreferenced})", parameters)
        db.execute(
            f"DELETE FROM pixel_digests WHERE sha256 IN ({unreferenced})"
            " AND NOT EXISTS (SELECT 1 FROM tracked_files WHERE sha256 = pixel_digests.sha256)",
            parameters,
        )
