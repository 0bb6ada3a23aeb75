import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

import palmcore as pc
from palmcore.gallery import index, restore
from palmcore.gallery.storage import copying, store
from tests.gallery.files import crash, edit, folder_bytes, make, posix_only, records, records_at
from tests.gallery.palms import noise, palm


@pytest.fixture
def backup(path):
    return path.with_name("backup.palms")


@pytest.mark.parametrize("in_memory", [False, True])
def test_a_backup_is_the_whole_gallery(path, backup, key, in_memory):
    strict = pc.Calibration(((0.0, 0.0), (8.0, 1.0)), 0.5, 1000)
    with pc.Gallery(None if in_memory else path, key=key, calibration=strict) as gallery:
        for name, template in ("ana", palm(0)), ("ben", palm(1)):
            gallery.enroll(name, template, data={"ward": 7})
            gallery.backup(backup)
        with pc.Gallery(backup, key=key) as copy:
            assert records(copy) == records(gallery) and copy.calibration == strict


@posix_only
def test_a_backup_is_private_and_a_restored_gallery_keeps_its_access(staff, path, backup):
    path.chmod(0o660)
    backup.touch(0o666)
    staff.backup(backup)
    restore(path, backup)
    assert [stat.S_IMODE(file.stat().st_mode) for file in (backup, path)] == [0o600, 0o660]


@pytest.mark.parametrize("quick_to_read", [0, store.QUICK_TO_READ])
def test_backups_beside_a_busy_writer_are_each_of_one_moment(
    path, backup, monkeypatch, quick_to_read
):
    monkeypatch.setattr(store, "QUICK_TO_READ", quick_to_read)
    stop, done = threading.Event(), []

    def write():
        with pc.Gallery(path) as writer:
            for seed in count():
                writer.enroll(f"{seed:05}", noise(seed), allow_duplicate=True)
                done.append(f"{seed:05}")
                if stop.is_set():
                    return

    with pc.Gallery(path) as gallery, ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        try:
            for _ in range(8):
                acknowledged = len(done)
                gallery.backup(backup)
                names = list(records_at(backup))
                assert names == [f"{seed:05}" for seed in range(max(len(names), acknowledged))]
        finally:
            stop.set()
        writing.result()


def test_a_writer_that_waits_for_a_long_backup_stops_no_search(staff, path, backup, monkeypatch):
    copy, removals = copying._copy, []

    def slow_copy(*arguments):
        removals.append(pool.submit(staff.remove, "ben"))
        with pytest.raises(TimeoutError):
            removals[0].result(0.1)
        with pc.Gallery(path, timeout=0) as other:
            assert other.identify(palm(1, 1)).id == "ben"
        copy(*arguments)

    monkeypatch.setattr(store, "QUICK_TO_READ", 0)
    monkeypatch.setattr(copying, "_copy", slow_copy)
    with ThreadPoolExecutor(1) as pool:
        staff.backup(backup)
    assert removals[0].result() == 1 and "ben" in records_at(backup)


def test_a_backup_replaces_only_an_earlier_backup(staff, path, backup):
    make(backup, cy=palm(2))
    (notes := path.with_name("notes.txt")).write_text("notes")
    before = folder_bytes(path)
    for target in backup, notes, path, path.parent, path.parent / "missing" / "backup":
        with pytest.raises(pc.PalmcoreError):
            staff.backup(target)
    with pytest.raises(pc.InputError, match="itself"):
        staff.backup(path, overwrite=True)
    assert folder_bytes(path) == before
    for target in backup, notes:
        staff.backup(target, overwrite=True)
        assert records_at(target) == records(staff)


def test_damage_never_reaches_a_backup_or_comes_from_one(staff, path, backup, monkeypatch):
    monkeypatch.setattr(index, "SMALL_LIMIT", 1)
    staff.backup(backup)
    edit(path, "UPDATE template_heap SET content = zeroblob(3968) WHERE number = 1")
    before = folder_bytes(path)
    with pytest.raises(pc.FormatError, match=r"staff\.palms is damaged"):
        staff.backup(backup)
    with pytest.raises(pc.FormatError, match=r"staff\.palms is damaged"):
        restore(backup, path, force=True)
    assert folder_bytes(path) == before


def cut_short(path, key):
    path.write_bytes(path.read_bytes()[:20480])


def crash_and_delete(path, key):
    crash(path, key)
    path.unlink()


@pytest.mark.parametrize("mishap", [crash, cut_short, crash_and_delete])
def test_restoring_mends_any_mishap_and_reaches_open_galleries(path, backup, key, mishap):
    with pc.Gallery(make(path, key, ana=palm(0)), key=key) as gallery:
        gallery.backup(backup)
        saved = backup.read_bytes()
        gallery.enroll("ben", palm(1))
        assert gallery.identify(palm(1, 1))
        mishap(path, key)
        restore(path, backup, key=key)
        assert not gallery.identify(palm(1, 1)) and records(gallery) == records_at(backup, key)
    assert folder_bytes(path).keys() == {path.name, backup.name} and backup.read_bytes() == saved


def test_restoring_refuses_swapped_and_mistyped_paths(staff, path, backup):
    staff.backup(backup)
    (notes := path.with_name("notes.txt")).write_text("notes")
    (empty := path.with_name("empty")).touch()
    before = folder_bytes(path)
    for paths in (backup, path), (notes, backup), (path, notes), (path, empty), (path, path):
        with pytest.raises(pc.PalmcoreError):
            restore(*paths)
    assert folder_bytes(path) == before
    restore(notes, backup, force=True)
    assert records_at(notes) == records(staff)


def test_the_commands(cli, staff, path, backup):
    assert cli("backup", path, backup, "--json").json["backup"] == str(backup)
    staff.remove("ana")
    swapped = cli("restore", backup, path)
    assert swapped.status == 2 and "--force" in swapped.stderr
    assert cli("restore", path, backup).status == 0 and "ana" in staff
