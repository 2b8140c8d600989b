import numpy as np
import pytest

from tmviewer.storage.database import ReadOnlyError
from tmviewer.storage.record_log import MISSING_SLOT, CorruptIndexError, RecordLog

RECORDS = {7: b"seven", 2**64 - 1: b"", 3: b"three"}


@pytest.fixture
def log(tmp_path):
    log = RecordLog(tmp_path / "log")
    log.append_records(RECORDS)
    return log


def read_all(log, keys=RECORDS):
    snapshot = log.load_snapshot()
    slots = {key: snapshot.find_slot(key) for key in keys}
    return {k: snapshot.read_records([s])[0] for k, s in slots.items() if s != MISSING_SLOT}


def test_other_instance_sees_appended_records(log):
    other = RecordLog(log.directory)
    snapshot = other.load_snapshot()
    assert other.load_snapshot() is snapshot
    log.append_records({9: b"nine"})
    assert read_all(other, [*RECORDS, 9, 10]) == RECORDS | {9: b"nine"}
    assert len(snapshot) == 3


@pytest.mark.parametrize("suffix", ["headers", "data"])
def test_torn_append_loses_only_its_last_record(log, suffix):
    (path,) = log.directory.glob(f"*.{suffix}")
    path.write_bytes(path.read_bytes()[:-2])
    log = RecordLog(log.directory)
    log.append_records({9: b"nine"})
    assert read_all(log, [*RECORDS, 9]) == {7: b"seven", 2**64 - 1: b"", 9: b"nine"}


def test_corrupt_record_is_reported_once_and_then_missing(log):
    (path,) = log.directory.glob("*.data")
    path.write_bytes(b"SEVENthree")
    with pytest.raises(CorruptIndexError):
        read_all(log)
    assert read_all(log) == {2**64 - 1: b"", 3: b"three"}


def test_compaction_keeps_retained_records_and_open_snapshots(log):
    snapshot = log.load_snapshot()
    log.compact_records(np.array([3, 4], np.uint64))
    assert read_all(log) == {3: b"three"}
    assert len(log.load_snapshot().data) == 5
    assert snapshot.read_records([0]) == [b"seven"]


def test_records_are_cached_in_memory_on_read_only_disk(log, monkeypatch):
    def refuse_write(*_):
        raise ReadOnlyError

    monkeypatch.setattr(log, "append_records", refuse_write)
    log.cache_records({9: b"nine"})
    assert read_all(log, [*RECORDS, 9]) == RECORDS | {9: b"nine"}
    assert read_all(RecordLog(log.directory), [9]) == {}
