import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tmviewer.index.collection import Collection
from tmviewer.runtime.errors import UserError
from tmviewer.workspace.backups import (
    RETAINED_BACKUP_COUNT,
    list_backups,
    restore_backup,
    summarize_backups,
)
from tmviewer.workspace.work_file import CorruptWorkFileError, WorkFile


def add_images(path, *images):
    with closing(WorkFile(path)) as work:
        for image in images:
            work.store_image(image)
    return path


def read_images(path):
    with closing(WorkFile(path)) as work, work.begin_read() as db:
        return {data for (data,) in db.execute("SELECT data FROM kept_images")}


def restore_newest(path):
    with pytest.raises(CorruptWorkFileError) as caught:
        WorkFile(path)
    return caught.value.restore_work_file()


def test_missing_work_file_stops_commands_until_restored(run_cli, collection_directory):
    with Collection.open(collection_directory) as collection:
        collection.work.store_image(b"work")
    path = collection.workspace.work_path
    expected_backups = list_backups(path)
    path.unlink()
    result = run_cli("index", collection_directory)
    assert result.exit_code == 1
    assert "is missing" in result.stderr
    assert "--restore-work" in result.stderr
    assert not path.exists()
    assert list_backups(path) == expected_backups
    assert run_cli("index", collection_directory, "--restore-work").exit_code == 0
    assert read_images(path) == {b"work"}


CORRUPTIONS = {
    "empty": lambda data: b"",
    "truncated": lambda data: data[: len(data) // 2],
    "bad pages": lambda data: data[:8192] + b"\xff" * 8192 + data[16384:],
}


@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_restore_skips_damaged_backup(tmp_path, corruption):
    path = add_images(add_images(tmp_path / "work.sqlite", b"first"), b"second")
    newest = list_backups(path)[0]
    newest.write_bytes(CORRUPTIONS[corruption](newest.read_bytes()))
    with pytest.raises(UserError, match="Nothing was changed"):
        restore_backup(path, newest)
    assert read_images(path) == {b"first", b"second"}
    path.write_bytes(b"junk" * 1000)
    restore_newest(path)
    assert read_images(path) == {b"first"}


def test_restore_starts_empty_if_every_backup_is_damaged(tmp_path):
    path = add_images(tmp_path / "work.sqlite", b"first")
    list_backups(path)[0].write_bytes(b"junk")
    path.unlink()
    assert restore_newest(path) is None
    assert read_images(path) == set()


def test_restore_does_not_replay_leftover_journal(tmp_path):
    path = add_images(tmp_path / "work.sqlite", b"first")
    oldest = list_backups(path)[0]
    add_images(path, *(bytes([number]) * 9000 for number in range(20)))
    journal = Path(f"{path}-journal")
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA cache_size = 1")  # Spilling syncs the journal, which makes it hot.
        db.execute("UPDATE kept_images SET data = zeroblob(20000)")
        shutil.copyfile(journal, tmp_path / "hot")
    (tmp_path / "hot").replace(journal)
    replaced_file = restore_backup(path, oldest)
    assert read_images(path) == {b"first"}
    assert Path(f"{replaced_file}-journal").exists()


def test_rotation_keeps_backup_with_more_work(tmp_path):
    path = add_images(tmp_path / "work.sqlite", b"a", b"b", b"c")
    fullest = list_backups(path)[0]
    for edit in range(3 * RETAINED_BACKUP_COUNT):
        with closing(WorkFile(path)) as work, work.begin_write() as db:
            db.execute("DELETE FROM kept_images")
            if edit % 2:
                work.store_image(b"new")
            work.set_setting("edit", edit)
    summaries = list(summarize_backups(path))
    assert len(summaries) == RETAINED_BACKUP_COUNT + 1
    assert (summaries[-1].path, summaries[-1].row_counts["kept_images"]) == (fullest, 3)
    add_images(path, b"a", b"b", b"c")
    assert not fullest.exists()


def test_commits_use_durable_synchronization(work_file):
    with work_file.begin_read() as db:
        assert db.execute("PRAGMA synchronous").fetchone() == (3,)  # EXTRA
        assert db.execute("PRAGMA fullfsync").fetchone() == (1,)
