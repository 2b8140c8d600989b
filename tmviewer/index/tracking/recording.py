"""Record the names and pixel digests of marks with work while their files are still unchanged."""

import json
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import batched

from tmviewer.imaging.pixel_digest import compute_pixel_digest, read_dimensions
from tmviewer.index.catalogue import ImageList
from tmviewer.index.image_store import ImageStore
from tmviewer.index.tracking import records
from tmviewer.index.tracking.records import ImageFile, PixelDigest
from tmviewer.runtime.errors import UnreadableImageError
from tmviewer.runtime.job import Job

# Marks that have only particulars get a pixel digest in collections up to this size. In a larger
# one, importing particulars would decode the whole register again.
MAX_FILINGS_FOR_ALL_DIGESTS = 5000
DIGESTS_PER_COMMIT = 64
_SCAN_POSITIONS_FILE = "scan-positions.json"


def record_marks(collection: ImageStore, job: Job, timeout_seconds: float = float("inf")) -> None:
    """Track the marks that have gained work or particulars, for at most `timeout_seconds`."""
    deadline = time.monotonic() + timeout_seconds
    work = collection.work
    marks, track_all = records.list_marks_with_work(work), records.has_particulars(work)
    if not marks and not track_all:
        return
    catalogue = collection.index.list_images()
    with work.begin_read() as db:
        (file_count,) = db.execute("SELECT count(*) FROM tracked_files").fetchone()
        kept_images = {sha256 for (sha256,) in db.execute("SELECT sha256 FROM kept_images")}
        lookup = "SELECT 1 FROM tracked_files WHERE sha256 = ?"
        # Further files of a tracked mark may be moved ones, so only `reconcile_work` adds them.
        files = [
            file
            for file in list_files(
                catalogue, None if track_all and file_count < len(catalogue) else marks
            )
            if not db.execute(lookup, (file.sha256,)).fetchall()
        ]
    if files:
        records.add_tracked_files(work, files)
    if track_all and len(catalogue) <= MAX_FILINGS_FOR_ALL_DIGESTS:
        others = {file.sha256 for file in list_files(catalogue)} - marks
    else:
        others = set()
    digests = records.load_pixel_digests(work)
    positions = load_scan_positions(collection)
    indexed = (
        sha256 for sha256 in (marks | others) - set(positions) if catalogue.find_rows(sha256).size
    )
    if added := dict.fromkeys(indexed, collection.index.files.get_revision()):
        save_scan_positions(collection, positions | added)
    # Work on absent images never gets a digest, so every call would otherwise look for them again.
    pending = [
        sha256
        for sha256 in (*marks, *others)
        if sha256 not in digests and (sha256 in kept_images or catalogue.find_rows(sha256).size)
    ]
    for number, batch in enumerate(batched(pending, DIGESTS_PER_COMMIT, strict=False)):
        job.report_progress("Recording pixel digests", number * DIGESTS_PER_COMMIT, len(pending))
        rows = [
            (sha256, *compute_digest(data))
            for sha256 in batch
            if time.monotonic() < deadline and (data := collection.load_image_data(sha256))
        ]
        if rows:
            with work.begin_write() as db:
                db.executemany("INSERT OR IGNORE INTO pixel_digests VALUES (?, ?, ?)", rows)


def list_files(catalogue: ImageList, marks: Iterable[str] | None = None) -> Iterator[ImageFile]:
    """Yield the files of the SHA-256 values `marks`, or all files if `marks` is None."""
    if marks is None:
        return (
            ImageFile(catalogue.get_sha256(row), name) for row, name in enumerate(catalogue.names)
        )
    return (
        ImageFile(sha256, name)
        for sha256 in marks
        for name in catalogue.names[catalogue.find_rows(sha256)]
    )


def compute_digest(data: bytes) -> PixelDigest:
    try:
        return PixelDigest(compute_pixel_digest(data), read_dimensions(data))
    except UnreadableImageError:
        return PixelDigest("", "")


def load_scan_positions(collection: ImageStore) -> dict[str, int]:
    """Return, by SHA-256, the file-table revision from which a file can be a re-saved copy.

    The file is part of the index, so after a rebuild every file is a candidate.
    """
    try:
        return dict(json.loads((collection.index.directory / _SCAN_POSITIONS_FILE).read_bytes()))
    except OSError, ValueError:
        return {}


def save_scan_positions(collection: ImageStore, positions: dict[str, int]) -> None:
    with suppress(OSError):  # Losing the file only makes the next scan longer.
        (collection.index.directory / _SCAN_POSITIONS_FILE).write_text(
            json.dumps(positions), "ascii"
        )
