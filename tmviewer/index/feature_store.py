"""The feature store: every extractor's output, keyed by extractor version, image and correction.

Each extractor has its own `RecordLog` in `features/NAME/VERSION`, so a change to one extractor
recomputes only its records. `derived/` caches arrays that are built from many records or from the
register, such as inverted indexes.
"""

import logging
import shutil
import threading
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from tmviewer.index.base_features import get_detector_version, list_all_extractors
from tmviewer.measures.features import Extractor
from tmviewer.runtime.arrays import NamedArrays
from tmviewer.runtime.errors import UserError
from tmviewer.storage.atomic_write import write_atomically
from tmviewer.storage.record_log import MISSING_SLOT, KeyArray, RecordLog, RecordSnapshot

type MarkRecords = Mapping[str, bytes]
"""The records of one mark, by extractor name."""


def get_store_version(extractor: Extractor) -> str:
    """Return the version that `extractor`'s records are stored under."""
    version = extractor.get_version()
    return f"{version}-{get_detector_version()}" if extractor.follows_corrections else version


class FeatureStore:
    def __init__(self, index_directory: Path) -> None:
        self._features_directory = index_directory / "features"
        self._derived_directory = index_directory / "derived"
        self._logs: dict[str, RecordLog] = {}
        self._derived: dict[str, tuple[str, NamedArrays]] = {}
        self._derived_lock = threading.RLock()

    def close(self) -> None:
        """Release the mapped files, which Windows would otherwise keep from being moved."""
        self._logs, self._derived = {}, {}

    def get_log(self, extractor: Extractor) -> RecordLog:
        if (log := self._logs.get(extractor.name)) is None:
            directory = self._features_directory / extractor.name / get_store_version(extractor)
            log = self._logs.setdefault(extractor.name, RecordLog(directory))
        return log

    def load_snapshot(self, extractor: Extractor) -> RecordSnapshot:
        return self.get_log(extractor).load_snapshot()

    def find_record(self, extractor: Extractor, key: int) -> bytes | None:
        snapshot = self.load_snapshot(extractor)
        slot = snapshot.find_slot(key)
        return None if slot == MISSING_SLOT else snapshot.read_records([slot])[0]

    def add_records(
        self,
        extractors: Iterable[Extractor],
        marks: Mapping[int, MarkRecords],
        *,
        cache: bool = False,
    ) -> None:
        """Commit the records of `marks`, given by key.

        With `cache`, they are kept in memory if the disk is full or read-only.
        """
        for extractor in extractors:
            name, log = extractor.name, self.get_log(extractor)
            if records := {key: each[name] for key, each in marks.items() if name in each}:
                (log.cache_records if cache else log.append_records)(records)

    def reclaim_records(self, used_keys: KeyArray, min_count: int) -> None:
        """Compact each log whose unused records outnumber both its used ones and `min_count`."""
        used_keys = np.sort(used_keys)
        used_keys = used_keys[np.diff(used_keys, prepend=np.uint64(0)) != 0]
        for extractor in list_all_extractors():
            snapshot = self.load_snapshot(extractor)
            used_count = int(np.count_nonzero(snapshot.find_slots(used_keys) != MISSING_SLOT))
            if len(snapshot) - used_count > max(min_count, used_count):
                self.get_log(extractor).compact_records(used_keys)

    def remove_stale_versions(self) -> None:
        for extractor in list_all_extractors():
            current = self.get_log(extractor).directory
            for directory in set(current.parent.glob("*")) - {current}:
                shutil.rmtree(directory, ignore_errors=True)

    def load_derived(self, name: str, key: str, build: Callable[[], NamedArrays]) -> NamedArrays:
        """Return the arrays cached as `name`, calling `build` unless they were built for `key`."""
        with self._derived_lock:
            if name not in self._derived or self._derived[name][0] != key:
                path = self._derived_directory / f"{name}.npz"
                if (arrays := _read_arrays(path, key)) is None:
                    arrays = build()
                    _write_arrays(path, key, arrays)
                self._derived[name] = key, arrays
            return self._derived[name][1]


def _read_arrays(path: Path, key: str) -> NamedArrays | None:
    """Return None if the file is absent or damaged, or was written for another `key`."""
    try:
        with path.open("rb") as file, np.load(file) as arrays:
            if arrays["cache_key"] == key:
                return {name: arrays[name] for name in arrays if name != "cache_key"}
    except OSError, ValueError, KeyError, EOFError, BadZipFile:
        pass
    return None


def _write_arrays(path: Path, key: str, arrays: NamedArrays) -> None:
    try:
        path.parent.mkdir(0o700, exist_ok=True)
        with write_atomically(path) as partial_path:
            np.savez(partial_path, allow_pickle=False, cache_key=key, **arrays)
    except (OSError, UserError) as error:  # On a full or read-only disk, memory is the only cache.
        logging.getLogger(__name__).info("%s", error)
