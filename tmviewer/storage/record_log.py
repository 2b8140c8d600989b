"""An append-only, memory-mapped store of variable-length records with 64-bit keys.

A log is a directory with two files: `N.data` holds the records end to end, and `N.headers` their
keys, end offsets and checksums. Data is flushed before its headers, so a killed writer loses only
its last append. Compaction writes generation N + 1, because readers may have generation N mapped.
"""

import os
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import DTypeLike, NDArray

from tmviewer.runtime.arrays import IntArray, RecordArray
from tmviewer.runtime.errors import UserError
from tmviewer.storage.database import (
    MAX_INTEGRITY_CHECK_BYTES,
    StorageError,
    translate_storage_errors,
)

type KeyArray = NDArray[np.uint64]

MISSING_SLOT = -1

_HEADER_DTYPE = np.dtype([("key", "<u8"), ("end", "<i8"), ("crc", "<u4"), ("check", "<u4")])
# Replaces the key of a corrupt record, which then counts as missing.
_DELETED_KEY = 0
# In a longer log, as in a larger one, a corrupt record is noticed only by `read_records`.
_MAX_VERIFIED_RECORDS = 100_000


class CorruptIndexError(UserError):
    """Part of the index is corrupt. The next refresh rebuilds that part."""

    def __init__(self) -> None:
        super().__init__(
            "The index is damaged, and is rebuilt when the folder is next indexed. No work is lost."
        )


@dataclass(frozen=True, eq=False)
class RecordSnapshot:
    """The records of a log at one moment. A record's slot is its position in the log."""

    headers: RecordArray
    data: NDArray[np.uint8]
    on_corrupt: Callable[[list[int]], None]
    """Receives the keys of the records that fail their checksum."""

    def __len__(self) -> int:
        return len(self.headers)

    @cached_property
    def offsets(self) -> IntArray:
        """The record in `slot` is `data[offsets[slot] : offsets[slot + 1]]`."""
        return np.concatenate([[0], self.headers["end"]])

    def find_slots(self, keys: KeyArray) -> IntArray:
        """Return the latest slot of each key, or `MISSING_SLOT`. Sorted `keys` are fastest."""
        if not len(self):
            return np.full(len(keys), MISSING_SLOT)
        order, sorted_keys = self._key_index
        positions = sorted_keys.searchsorted(keys, "right") - 1
        is_present = (sorted_keys[positions] == keys) & (keys != _DELETED_KEY)
        return np.where(is_present, order[positions], MISSING_SLOT)

    def find_slot(self, key: int) -> int:
        return int(self.find_slots(np.array([key], np.uint64))[0])

    def read_records(self, slots: Iterable[int]) -> list[bytes]:
        """Return the records in `slots`. Raise `CorruptIndexError` if one fails its checksum."""
        slot_array = np.fromiter(slots, np.int64)
        if MISSING_SLOT in slot_array:
            raise ValueError("slots contains MISSING_SLOT")
        self._verify_checksums(slot_array)
        return [bytes(record) for record in self._iter_records(slot_array)]

    def read_live_records(self, start: int, end: int) -> list[bytes]:
        """Return the records of the slots from `start` to `end`; a deleted one is empty."""
        is_live = self.headers["key"][start:end] != _DELETED_KEY
        records = iter(self.read_records(start + np.flatnonzero(is_live)))
        return [next(records) if has_record else b"" for has_record in is_live]

    def get_array(self, dtype: DTypeLike) -> RecordArray:
        """Return all records as one read-only array. Checksums are verified in a small log."""
        if not self.verify_records():
            raise CorruptIndexError
        return self.data.view(dtype)

    def verify_records(self) -> bool:
        """Report the corrupt records of a small log, once. Return False if there are any."""
        return self._is_intact

    @cached_property
    def _is_intact(self) -> bool:
        if len(self.data) <= MAX_INTEGRITY_CHECK_BYTES and len(self) <= _MAX_VERIFIED_RECORDS:
            try:
                self._verify_checksums(np.flatnonzero(self.headers["key"] != _DELETED_KEY))
            except CorruptIndexError:
                return False
        return True

    @cached_property
    def _key_index(self) -> tuple[IntArray, KeyArray]:
        order = np.argsort(self.headers["key"])
        return order, self.headers["key"][order]

    def _iter_records(self, slots: IntArray) -> Iterator[memoryview]:
        view = self.data.data
        starts, ends = self.offsets[slots].tolist(), self.offsets[slots + 1].tolist()
        return (view[start:end] for start, end in zip(starts, ends, strict=True))

    def _verify_checksums(self, slots: IntArray) -> None:
        checksums = np.fromiter(map(zlib.crc32, self._iter_records(slots)), np.uint32)
        headers = self.headers[slots]
        if corrupt_keys := headers["key"][headers["crc"] != checksums].tolist():
            self.on_corrupt(corrupt_keys)
            raise CorruptIndexError


class RecordLog:
    """Any thread or process may read and append. Reading creates no file."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._lock = threading.RLock()
        self._cached: tuple[object, RecordSnapshot] | None = None

    def load_snapshot(self) -> RecordSnapshot:
        """Return the committed records: the same object for as long as the files are unchanged."""
        with self._lock, translate_storage_errors(self.directory):
            path = self._get_headers_path()
            signature = path, _get_file_signature(path)
            if not self._cached or self._cached[0] != signature:
                self._cached = signature, self._read_snapshot(path)
            return self._cached[1]

    def append_records(self, records: Mapping[int, bytes]) -> None:
        """Commit `records`, given by key."""
        with self._lock_for_writing():
            _write_records(self._get_headers_path(), self.load_snapshot().headers, records)

    def cache_records(self, records: Mapping[int, bytes]) -> None:
        """Commit `records` or, on a full or read-only disk, add them to the snapshot in memory."""
        try:
            self.append_records(records)
        except StorageError:
            with self._lock:
                old = self.load_snapshot()
                headers = np.concatenate([old.headers, _build_headers(records, len(old.data))])
                data = np.frombuffer(b"".join([old.data.data, *records.values()]), np.uint8)
                assert self._cached
                self._cached = self._cached[0], RecordSnapshot(headers, data, old.on_corrupt)

    def delete_records(self, keys: list[int]) -> None:
        """Make the records of `keys` count as missing, if the disk is writable."""
        with suppress(StorageError), self._lock_for_writing():
            path = self._get_headers_path()
            headers = self._read_snapshot(path).headers.copy()
            headers["key"][np.isin(headers["key"], np.array(keys, np.uint64))] = _DELETED_KEY
            headers["check"] = _compute_header_checks(headers)
            _write_at(path, 0, [headers.tobytes()])

    def compact_records(self, retained_keys: KeyArray) -> None:
        """Free the space of all records but those of `retained_keys`. Slots change."""
        with self._lock_for_writing():
            snapshot, old_path = self.load_snapshot(), self._get_headers_path()
            slots = snapshot.find_slots(retained_keys)
            partial_path = old_path.with_name(f"{int(old_path.stem) + 1:06}.partial")
            partial_path.write_bytes(b"")
            retained_slots = np.unique(slots[slots != MISSING_SLOT])
            offsets = snapshot.offsets
            # Checksums are copied, not recomputed, so that a corrupt record stays detectable.
            headers = snapshot.headers[retained_slots]
            headers["end"] = np.cumsum(np.diff(offsets)[retained_slots])
            headers["check"] = _compute_header_checks(headers)
            chunks = (snapshot.data[offsets[i] : offsets[i + 1]].data for i in retained_slots)
            _write_at(partial_path.with_suffix(".data"), 0, chunks)
            _write_at(partial_path, 0, [headers.tobytes()])
            partial_path.replace(partial_path.with_suffix(".headers"))
            for path in self.directory.glob("[0-9]*"):
                if path.stem != partial_path.stem:
                    with suppress(OSError):  # Windows cannot delete a file that a reader maps.
                        path.unlink()

    def _get_headers_path(self) -> Path:
        # A search calls this hundreds of times, and `glob` is several times slower.
        names = []
        with suppress(OSError):
            names = [name for name in os.listdir(self.directory) if name.endswith(".headers")]  # noqa: PTH208
        return self.directory / max(names, default="000001.headers")

    def _read_snapshot(self, headers_path: Path) -> RecordSnapshot:
        """Read the headers up to the first that is torn, corrupt or past the end of the data."""
        try:
            headers = np.fromfile(headers_path, _HEADER_DTYPE)
            data_size = headers_path.with_suffix(".data").stat().st_size
        except FileNotFoundError:
            headers, data_size = np.empty(0, _HEADER_DTYPE), 0
        is_valid = headers["check"] == _compute_header_checks(headers)
        headers = headers[: np.append(is_valid & (headers["end"] <= data_size), False).argmin()]
        data = np.empty(0, np.uint8)
        if size := _get_data_size(headers):
            data = np.asarray(
                np.memmap(headers_path.with_suffix(".data"), np.uint8, "r", shape=size)
            )
        return RecordSnapshot(headers, data, self.delete_records)

    @contextmanager
    def _lock_for_writing(self) -> Iterator[None]:
        with translate_storage_errors(self.directory):
            self.directory.mkdir(0o700, parents=True, exist_ok=True)
            with FileLock(self.directory / "write.lock"):
                yield
                self._cached = None


def _get_file_signature(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_size, status.st_mtime_ns


def _get_data_size(headers: RecordArray) -> int:
    return int(headers["end"][-1]) if len(headers) else 0


def _compute_header_checks(headers: RecordArray) -> NDArray[np.uint32]:
    """Return a multiplicative hash of each header's other fields. That of zeros is not zero."""
    multiplier = np.uint64(0x9E3779B97F4A7C15)
    mixed = (headers["key"] + 1) * multiplier + headers["end"].astype(np.uint64)
    return np.asarray((mixed * multiplier + headers["crc"]) * multiplier >> 32, np.uint32)


def _build_headers(records: Mapping[int, bytes], data_offset: int) -> RecordArray:
    headers = np.zeros(len(records), _HEADER_DTYPE)
    headers["key"] = np.fromiter(records, np.uint64)
    headers["end"] = data_offset + np.cumsum([len(record) for record in records.values()])
    headers["crc"] = [zlib.crc32(record) for record in records.values()]
    headers["check"] = _compute_header_checks(headers)
    return headers


def _write_records(
    headers_path: Path, committed_headers: RecordArray, records: Mapping[int, bytes]
) -> None:
    """Write `records` after those of `committed_headers`."""
    data_offset = _get_data_size(committed_headers)
    headers = _build_headers(records, data_offset)
    if headers_path.exists() and headers_path.stat().st_size > committed_headers.nbytes:
        os.truncate(headers_path, committed_headers.nbytes)
    _write_at(headers_path.with_suffix(".data"), data_offset, records.values())
    _write_at(headers_path, committed_headers.nbytes, [headers.tobytes()])


def _write_at(path: Path, offset: int, chunks: Iterable[bytes | memoryview]) -> None:
    with path.open("r+b" if path.exists() else "wb") as file:
        file.seek(offset)
        file.writelines(chunks)
        file.flush()
        os.fsync(file.fileno())
