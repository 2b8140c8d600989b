"""Bring the work file in line with the catalogue after files were moved, re-saved or replaced."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from tmviewer.index.catalogue import ImageList
from tmviewer.index.image_store import ImageStore
from tmviewer.index.tracking import records
from tmviewer.index.tracking.matching import SuccessorMatcher
from tmviewer.index.tracking.recording import (
    compute_digest,
    list_files,
    record_marks,
    save_scan_positions,
)
from tmviewer.index.tracking.records import DetachedWork, ImageFile, Move
from tmviewer.index.tracking.transfer import add_former_names, transfer_work
from tmviewer.runtime.job import Job
from tmviewer.storage.database import StorageError
from tmviewer.workspace.work_file import WorkFile

_CHECKSUM_SETTING = "reconciled catalogue"


def reconcile_work(collection: ImageStore, job: Job) -> tuple[list[Move], list[DetachedWork]]:
    """Transfer work to moved and re-saved files. Return the moves and the newly detached work."""
    work, catalogue = collection.work, collection.index.list_images()
    # With particulars every file is tracked, so skipping an unchanged catalogue saves seconds.
    checksum = _compute_checksum(catalogue) if records.has_particulars(work) else None
    moves: list[Move] = []
    detached: list[DetachedWork] = []
    with suppress(StorageError):  # A read-only workspace can still be searched.
        if checksum is None or checksum != work.get_setting(_CHECKSUM_SETTING):
            moves, detached = _update_tracked_files(collection, checksum is not None, job)
            if checksum:
                work.set_setting(_CHECKSUM_SETTING, checksum)
        record_marks(collection, job)
    return moves, detached


def reconcile_outside_image(collection: ImageStore, image: ImageFile, data: bytes) -> None:
    """Transfer work to `image` from a kept image with the same file name stem and pixels."""
    work, stem = collection.work, PurePosixPath(image.name).stem
    with work.begin_read() as db:
        rows = db.execute(
            "SELECT DISTINCT sha256, name FROM work_references JOIN kept_images USING (sha256)"
            " WHERE sha256 != ? AND kind != 'citation' AND instr(name, ?)",
            (image.sha256, stem),
        ).fetchall()
    sources = [
        ImageFile(sha256, name)
        for sha256, name in rows
        if PurePosixPath(name).stem == stem
        and not collection.index.list_images().find_rows(sha256).size
    ]
    if not sources:
        return
    digest, stored = compute_digest(data), records.load_pixel_digests(work)
    moves = [
        Move(source, ImageFile(image.sha256, _replace_file_name(source.name, image.name)))
        for source in sources
        if (stored.get(source.sha256) or compute_digest(work.load_image(source.sha256) or b""))
        == digest
    ]
    if moves:
        with suppress(StorageError):
            transfer_work(work, moves, (), lambda _: data)


def _replace_file_name(path: str, other_path: str) -> str:
    """Keep the directory of `path`, by which a batch distinguishes its applications."""
    return str(PurePosixPath(path).with_name(PurePosixPath(other_path).name))


def _update_tracked_files(
    collection: ImageStore, track_all: bool, job: Job
) -> tuple[list[Move], list[DetachedWork]]:
    work, catalogue = collection.work, collection.index.list_images()
    generations, marks = records.load_tracked_files(work), records.list_marks_with_work(work)
    present = set(
        list_files(catalogue, None if track_all else {file.sha256 for file in generations})
    )
    missing = [file for file in generations if file not in present]
    moves: list[Move] = []
    replacements: dict[ImageFile, ImageFile] = {}
    if missing:
        matcher = SuccessorMatcher(collection, generations)
        matcher.match_files(missing, job)
        moves = [Move(*pair) for pair in matcher.successors.items()]
        replacements = {
            file: replacement
            for file in missing
            if file not in matcher.successors
            and (replacement := next(matcher.list_replacements(file), None))
        }
        if moves:
            retained = {file.sha256 for file in present}
            transfer_work(work, moves, retained, collection.load_image_data)
        save_scan_positions(collection, matcher.scan_positions)
    if added := present.difference(generations, (move.target for move in moves)):
        records.add_tracked_files(work, added)
    detached = _update_statuses(work, replacements, present)
    if not track_all and (unused := {file.sha256 for file in generations} - marks):
        _untrack_marks(work, sorted(unused))
    if restored := [
        old for old in records.load_former_hashes(work) if catalogue.find_rows(old).size
    ]:
        with work.begin_write() as db:
            db.executemany("DELETE FROM former_hashes WHERE former_sha256 = ?", zip(restored))
    return moves, detached


def _update_statuses(
    work: WorkFile, replacements: dict[ImageFile, ImageFile], present: set[ImageFile]
) -> list[DetachedWork]:
    """Flag the replaced files, clear the flag of restored ones, and return the newly flagged."""
    with work.begin_read() as db:
        rows = db.execute("SELECT sha256, name FROM tracked_files WHERE status != 'attached'")
        flagged = {ImageFile(*row) for row in rows}
    statuses = dict.fromkeys(flagged & present, "attached")
    statuses |= dict.fromkeys(replacements.keys() - flagged, "detached")
    if not statuses:
        return []
    with work.begin_write() as db:
        db.executemany(
            "UPDATE tracked_files SET status = ? WHERE sha256 = ? AND name = ?",
            [(status, *file) for file, status in statuses.items()],
        )
        # Particulars describe the filing, so they stay with a new scan in another format.
        renames = [(old.name, new.name) for old, new in replacements.items() if old in statuses]
        add_former_names(work, renames)
    detached = records.list_detached_work(work)
    return [item for item in detached if ImageFile(item.sha256, item.path) in statuses]


def _untrack_marks(work: WorkFile, hashes: Sequence[str]) -> None:
    with work.begin_write() as db:
        for table in ("tracked_files", "pixel_digests"):
            db.executemany(f"DELETE FROM {table} WHERE sha256 = ?", zip(hashes))


def _compute_checksum(catalogue: ImageList) -> str:
    names = "\0".join(catalogue.names.tolist()).encode(errors="surrogatepass")
    return hashlib.sha256(names + catalogue.digests.tobytes()).hexdigest()
