import sqlite3
import threading
from contextlib import closing

import pytest

from tmviewer.storage import database
from tmviewer.storage.database import StorageError
from tmviewer.workspace import backups
from tmviewer.workspace import work_file as module
from tmviewer.workspace.work_file import CorruptWorkFileError, NewerWorkFileError, WorkFile


def write_settings(path, **settings):
    with closing(WorkFile(path)) as work:
        for key, value in settings.items():
            work.set_setting(key, value)
    return path


def read_setting(path, key):
    with closing(WorkFile(path)) as work:
        return work.get_setting(key)


def test_failed_transaction_rolls_back(work_file):
    with pytest.raises(ZeroDivisionError), work_file.begin_write():
        work_file.set_setting("a", 1)
        work_file.set_setting("b", 1 / 0)
    assert work_file.get_setting("a") is None


def test_failed_inner_transaction_preserves_outer(work_file):
    with work_file.begin_write():
        work_file.set_setting("outer", 1)
        with pytest.raises(ZeroDivisionError), work_file.begin_write():
            work_file.set_setting("inner", 1)
            work_file.set_setting("inner", 1 / 0)
    assert (work_file.get_setting("outer"), work_file.get_setting("inner")) == (1, None)


def test_concurrent_writers_lose_no_edits(work_file):
    def increment_count():
        with closing(WorkFile(work_file.path)) as thread_work:
            for _ in range(25):
                with thread_work.begin_write():
                    thread_work.set_setting("count", thread_work.get_setting("count", 0) + 1)

    threads = [threading.Thread(target=increment_count) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert work_file.get_setting("count") == 75


def test_attribution_uses_configured_author(work_file):
    work_file.set_setting("author", "annotator-a")
    author, time = work_file.get_attribution()
    assert author == "annotator-a"
    assert time.endswith("+00:00")


def test_full_disk_is_reported_without_data_loss(work_file):
    work_file.set_setting("kept", True)
    with pytest.raises(StorageError, match="the disk is full"), work_file.begin_write() as db:
        db.execute("PRAGMA max_page_count = 1")
        work_file.store_image(bytes(1_000_000))
    work_file.check_integrity()
    assert work_file.get_setting("kept")


def test_lock_timeout_is_reported(work_file, monkeypatch):
    monkeypatch.setattr(database, "LOCK_TIMEOUT_SECONDS", 0.01)
    locked = pytest.raises(StorageError, match="another window or command")
    with closing(WorkFile(work_file.path)) as other, work_file.begin_write(), locked:
        other.set_setting("a", 1)


CORRUPTIONS = {
    "overwritten": lambda data: b"junk" * (len(data) // 4),
    "cut short": lambda data: data[: len(data) // 2],
    "cut to nothing": lambda data: b"",
    "a hole": lambda data: data[:8192] + b"\xff" * 8192 + data[16384:],
}


@pytest.mark.parametrize("damage", CORRUPTIONS)
def test_corrupt_file_is_unmodified_until_backup_is_restored(tmp_path, damage):
    path = write_settings(write_settings(tmp_path / "work.sqlite", edit="first"), edit="second")
    damaged = CORRUPTIONS[damage](path.read_bytes())
    path.write_bytes(damaged)
    with pytest.raises(CorruptWorkFileError, match="newest backup") as caught:
        WorkFile(path)
    assert path.read_bytes() == damaged
    assert caught.value.restore_work_file().read_bytes() == damaged
    assert read_setting(path, "edit") == "second"


def test_foreign_database_is_rejected(tmp_path):
    with closing(sqlite3.connect(tmp_path / "work.sqlite")) as db:
        db.execute("CREATE TABLE theirs (a)")
    with pytest.raises(CorruptWorkFileError, match="no backup") as caught:
        WorkFile(tmp_path / "work.sqlite")
    assert caught.value.restore_work_file().exists()
    assert read_setting(tmp_path / "work.sqlite", "a") is None


def test_newer_schema_version_is_rejected(tmp_path):
    path = write_settings(tmp_path / "work.sqlite")
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    with pytest.raises(NewerWorkFileError, match=r"work\.sqlite is from a newer tmviewer"):
        WorkFile(path)
    assert path.read_bytes() == before


def test_backup_rotation_retains_one_per_recent_day(tmp_path):
    path = write_settings(tmp_path / "work.sqlite", edit=0)
    old = [f"2020-01-{day:02}_{hour}-00-00-0.sqlite" for day in range(1, 11) for hour in (10, 15)]
    for name in old:
        (tmp_path / "backups" / name).touch()
    for edit in range(5):
        write_settings(path, edit=edit)
    retained = [copy.name for copy in backups.list_backups(path)]
    assert retained[backups.RETAINED_BACKUP_COUNT :] == old[::-2][: backups.RETAINED_DAY_COUNT - 1]


def test_only_edits_trigger_periodic_backups(tmp_path, monkeypatch):
    path = write_settings(tmp_path / "work.sqlite")
    assert not backups.list_backups(path)
    monkeypatch.setattr(module, "BACKUP_INTERVAL_SECONDS", 0)
    with closing(WorkFile(path)) as work:
        work.set_setting("edit", 1)
        work._backup_thread.join()
        assert read_setting(backups.list_backups(path)[0], "edit") == 1


def test_edits_of_killed_process_are_backed_up_by_next(work_file):
    work_file.store_image(b"work")
    WorkFile(work_file.path).close()
    with closing(WorkFile(backups.list_backups(work_file.path)[0])) as copy:
        assert copy.has_user_data()


@pytest.mark.parametrize("script", ["SELECT 1;", "SELECT no_such_column;"])
def test_migration_is_atomic(tmp_path, monkeypatch, script):
    path = write_settings(tmp_path / "work.sqlite", edit=1)
    step = tmp_path / "migrations" / str(module.SCHEMA_VERSION + 1)
    step.mkdir(parents=True)
    (step / "next.sql").write_text(f"UPDATE settings\nSET value = '2';\n{script}\n")
    with monkeypatch.context() as patch:
        patch.setattr(module, "MIGRATIONS_DIRECTORY", step.parent)
        patch.setattr(module, "SCHEMA_VERSION", module.SCHEMA_VERSION + 1)
        if script == "SELECT 1;":
            assert read_setting(path, "edit") == 2
            return
        with pytest.raises(sqlite3.OperationalError):
            WorkFile(path)
    assert read_setting(path, "edit") == 1
