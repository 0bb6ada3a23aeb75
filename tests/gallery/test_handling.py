"""Ordinary handling of the file by operators and their tools loses nothing."""

import os
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import PurePosixPath, PureWindowsPath

import pytest

import palmcore as pc
from palmcore.gallery import ReadOnlyError, StorageError
from palmcore.gallery.storage import handles
from palmcore.gallery.storage.connection import address
from tests.gallery.files import (
    crash,
    edit,
    folder_bytes,
    make,
    posix_only,
    records_at,
    spill_early,
)
from tests.gallery.palms import crowd, noise, palm

replacing = pytest.mark.parametrize(
    "replace", [shutil.copyfile, shutil.copy2, pytest.param(os.replace, marks=posix_only)]
)


@replacing
@pytest.mark.parametrize("idle", [False, True])
def test_a_gallery_put_over_an_open_one_is_noticed(either_search, path, key, replace, idle):
    # Both have had as many commits, so SQLite's own counter is the same in the two.
    other = make(path.with_name("other"), key, cy=palm(2), ben=palm(1))
    with pc.Gallery(make(path, key, ana=palm(0)), key=key) as gallery:
        gallery.enroll("ben", palm(1))
        time.sleep(idle * 1.5 * handles.CLOCK_TICK / handles.SECOND)
        assert gallery.identify(palm(0, 1)).id == "ana"
        replace(other, path)
        assert not gallery.identify(palm(0, 1)) and gallery.identify(palm(2, 1)).id == "cy"
        gallery.enroll("dev", palm(3))
    assert list(records_at(path, key)) == ["ben", "cy", "dev"]


@replacing
@pytest.mark.parametrize("large", [False, True])
def test_a_write_that_its_file_is_replaced_under_says_so(path, key, replace, large):
    with pc.Gallery(make(path, key, ana=palm(0)), key=key) as gallery:
        gallery.backup(backup := path.with_name("backup"))
        gallery.enroll("ben", palm(1))
        if large:
            spill_early(gallery)

        def put_back(stage, done, total):
            if stage == "Storing":
                replace(backup, path)

        with pytest.raises(StorageError, match="replaced"):
            gallery.enroll_many(crowd(60), progress=put_back)
        assert list(gallery) == ["ana"]
    assert list(records_at(path, key)) == ["ana"]


def test_a_crashed_write_is_undone(path, key):
    before = records_at(make(path, key, ana=palm(0)), key)
    crash(path, key)
    with pytest.raises(ReadOnlyError, match="cut short"):
        pc.Gallery(path, key=key, read_only=True)
    assert records_at(path, key) == before and list(folder_bytes(path)) == [path.name]


@replacing
@pytest.mark.parametrize("first_use", [len, lambda gallery: gallery.set_data("ana", {"of": "ana"})])
def test_an_old_journal_spares_a_backup_that_was_put_in_place(path, key, replace, first_use):
    with pc.Gallery(make(path, key, ana=palm(0)), key=key) as gallery:
        gallery.backup(backup := path.with_name("backup"))
        expected = records_at(backup, key)
        gallery.enroll("ben", palm(1))
        crash(path, key)
        replace(backup, path)
        first_use(gallery)
    assert records_at(path, key) == expected


def test_a_large_write_does_not_stay_in_memory(staff):
    with staff._store.database.writing() as connection:
        assert 0 < connection.value("PRAGMA cache_spill") <= 32768


@pytest.mark.parametrize("statement", ["ANALYZE", "VACUUM", "REINDEX", "PRAGMA optimize"])
def test_database_maintenance_is_no_damage(staff, path, statement):
    before = records_at(path)
    edit(path, statement)
    assert records_at(path) == before and staff.remove("ben") == 1
    staff.backup(path.with_name("backup"))


@pytest.mark.parametrize("reopened", [False, True])
def test_removal_erases_after_another_tool_has_set_wal_mode(staff, path, reopened):
    assert edit(path, "PRAGMA journal_mode = WAL") == [("wal",)]
    gallery = pc.Gallery(path) if reopened else staff
    with gallery:
        assert gallery.identify(palm(1, 1)).id == "ben"
        gallery.remove("ben")
        held = b"".join(folder_bytes(path).values())
    assert palm(1).code[1000:1032] not in held and palm(0).code[1000:1032] in held


def test_a_removal_is_not_acknowledged_while_another_tool_keeps_a_log(staff, path):
    with closing(sqlite3.connect(path)) as tool, pc.Gallery(path, timeout=0.05) as gallery:
        tool.executescript("PRAGMA journal_mode = WAL; SELECT * FROM state")
        with pytest.raises(StorageError, match="locked"):
            gallery.remove("ben")


def test_no_name_or_data_outlives_its_removal(path):
    names = [f"<{seed * 7919 % 1201:04}{'n' * (seed % 37)}>" for seed in range(1200)]
    with pc.Gallery(path) as gallery:
        gallery.enroll_many(zip(names, map(noise, range(1200)), strict=True))
        # One transaction, since it is the shuffling of rows that leaves copies.
        with gallery._store.writing() as tables:
            for name in names[::3]:
                tables.set_data(name, f'{{"about":"{name}"}}')
            for name in sorted(names)[::2] + sorted(names)[1:1000:2]:
                tables.remove(*tables.known(name))
        held, kept = path.read_bytes(), set(gallery)
    assert len(kept) == 100 and not [n for n in names if n not in kept and n.encode() in held]


@pytest.mark.parametrize(
    "path, expected",
    [
        (PureWindowsPath(r"\\server\share\a b.palms"), "file:////server/share/a%20b.palms"),
        (PureWindowsPath(r"C:\palms\#1?.palms"), "file:///C:/palms/%231%3F.palms"),
        (PurePosixPath("/palms/100%.palms"), "file:///palms/100%25.palms"),
    ],
)
def test_a_windows_share_stays_in_the_path(path, expected):
    assert address(path) == expected


@posix_only
def test_sqlite_opens_an_address_with_the_slashes_of_a_share(staff, path):
    with closing(sqlite3.connect(address(PurePosixPath(f"/{path}")), uri=True)) as connection:
        assert connection.execute("SELECT size FROM state").fetchall() == [(3,)]


def test_a_read_only_gallery_answers_and_refuses_every_change(staff, path):
    before = folder_bytes(path)
    with pc.Gallery(path, read_only=True) as gallery:
        assert gallery.identify(palm(0, 2)).id == "ana" and gallery.duplicates() == []
        for change in [
            lambda: gallery.enroll("zoe", palm(2)),
            lambda: gallery.enroll_many(crowd(1)),
            lambda: gallery.enroll_each(crowd(1)),
            lambda: gallery.remove("ana"),
            lambda: gallery.rename("ana", "zoe"),
            lambda: gallery.set_data("ana", {}),
            lambda: gallery.change_key("key"),
        ]:
            with pytest.raises(ReadOnlyError):
                change()
    with pytest.raises(pc.NotFoundError):
        pc.Gallery(path.with_name("missing"), read_only=True)
    assert folder_bytes(path) == before
