import contextlib
import os
import shutil
import sqlite3
import stat
import zlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import palmcore as pc
from palmcore.gallery import StorageError, index
from palmcore.gallery.records import entries
from palmcore.gallery.storage import spool
from palmcore.gallery.storage.rows import checksum
from palmcore.gallery.storage.tables import block_count
from palmcore.ops import search
from tests.gallery.files import edit, folder_bytes
from tests.gallery.fuzzing import Fuzzer
from tests.gallery.palms import crowd, noise, palm


def assert_refused_untouched(path, match):
    before = folder_bytes(path)
    with pytest.raises(pc.FormatError, match=match):
        pc.Gallery(path)
    assert folder_bytes(path) == before


def test_a_gallery_is_one_file_that_needs_no_closing(staff, path, tmp_path):
    assert list(folder_bytes(path)) == [path.name]
    with pc.Gallery(shutil.copy(path, tmp_path / "é #1?%20.palms"), create=False) as copy:
        assert copy.templates("ana") == [palm(0), palm(0, 1)]


@pytest.mark.skipif(os.name != "posix", reason="permission bits")
@pytest.mark.parametrize("touched", [False, True])
def test_only_the_owner_can_read_it(path, touched):
    if touched:
        path.touch(0o666)
    pc.Gallery(path).close()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_mistyped_path_creates_nothing(path):
    with pytest.raises(pc.NotFoundError, match="no gallery at"):
        pc.Gallery(path, create=False)
    with pytest.raises(pc.NotFoundError, match="folder"):
        pc.Gallery(path / "below")
    with pytest.raises(pc.FormatError):
        pc.Gallery(path.parent)
    assert not folder_bytes(path)


def test_a_closed_gallery_says_so(staff):
    staff.close()
    with pytest.raises(pc.InputError, match="closed"):
        staff.identify(palm(0))


@pytest.mark.parametrize("content", [b"x", b"some notes\n" * 999, noise(0).to_bytes()], ids=len)
def test_other_files_are_refused(path, content):
    path.write_bytes(content)
    assert_refused_untouched(path, "not a palmcore gallery")


def test_another_programs_database_keeps_its_pending_log(tmp_path, path):
    with contextlib.closing(sqlite3.connect(tmp_path / "live", isolation_level=None)) as other:
        other.executescript("PRAGMA journal_mode = WAL; CREATE TABLE notes (text)")
        for suffix in "", "-wal":
            shutil.copy(tmp_path / f"live{suffix}", f"{path}{suffix}")
    assert_refused_untouched(path, "not a palmcore gallery")


@pytest.mark.parametrize(
    "statement, match",
    [
        ("PRAGMA user_version = 3", "upgrade palmcore"),
        ("PRAGMA user_version = 0", "damaged"),
        ("DROP INDEX slots_by_person", "damaged"),
        ("CREATE TRIGGER t AFTER DELETE ON people BEGIN DELETE FROM state; END", "damaged"),
        ("UPDATE slots SET person = 1 WHERE slot = 2", "damaged"),
        ("UPDATE slots SET geometry = CAST(x'ff' AS TEXT) WHERE slot = 2", "damaged"),
        ("UPDATE text_heap SET content = CAST(replace(content, 'ben', 'eve') AS BLOB)", "damaged"),
        ("UPDATE state SET size = 2", "damaged"),
        ("UPDATE state SET calibration = 'x'", "damaged"),
        ("UPDATE template_heap SET content = zeroblob(3968) WHERE number = 1", "damaged"),
        ("UPDATE template_heap SET content = NULL", "damaged"),
        ("UPDATE blocks SET content = zeroblob(65536)", "damaged"),
        ("DELETE FROM template_heap WHERE number = 0", "damaged"),
        ("DELETE FROM blocks", "damaged"),
        ("DELETE FROM geometries", "damaged"),
        ("DELETE FROM state", "damaged"),
        ("DELETE FROM people WHERE number = 2", "damaged"),
    ],
)
def test_newer_and_damaged_galleries_are_refused(staff, path, statement, match):
    edit(path, statement)
    assert_refused_untouched(path, match)


def test_a_newer_template_stops_a_search_but_no_removal(either_search, staff, path):
    body = (
        noise(0)
        .to_bytes()[:-4]
        .replace(noise(0).encoder.encode().ljust(10, b"\0"), b"future-9\0\0")
    )
    stored = body + zlib.crc32(body).to_bytes(4, "little")
    with staff._store.writing() as tables:
        (entry,) = entries(["zoe"], [noise(0)], [""])
        tables.append([entry._replace(template=stored)])
    with pc.Gallery(path) as gallery:
        assert gallery.verify("ana", palm(0, 2)) and gallery.remove("ana") == 2
        with pytest.raises(pc.NewerReleaseError):
            gallery.identify(palm(1))
        assert gallery.remove("zoe") == 1


def test_an_upgrade_by_a_later_release_stops_an_open_gallery(staff, path):
    edit(path, "PRAGMA user_version = 3")
    with pytest.raises(pc.FormatError, match="upgrade palmcore"):
        staff.enroll("zoe", palm(2))


@pytest.mark.parametrize("length", [50, 4096, 30_000, -1])
def test_a_truncated_gallery_is_refused(staff, path, length):
    path.write_bytes(path.read_bytes()[:length])
    assert_refused_untouched(path, "damaged|not a palmcore gallery")


@pytest.mark.parametrize("change", ["template_heap SET content", "blocks SET content"])
def test_a_large_gallery_reports_damage_when_it_reads_it(staff, path, monkeypatch, change):
    monkeypatch.setattr(index, "SMALL_LIMIT", 1)
    edit(path, f"UPDATE {change} = x'00'")
    before = folder_bytes(path)
    with pc.Gallery(path) as gallery, pytest.raises(pc.FormatError, match="damaged"):
        gallery.enroll("zoe", palm(2))
    assert folder_bytes(path) == before


@pytest.mark.parametrize("size", [None, 2.5, -1])
def test_impossible_counts_are_refused_whatever_their_checksum(staff, path, size):
    edit(path, f"UPDATE state SET revision = 1, checksum = {checksum([1, size, 2], b'')}")
    edit(path, f"UPDATE state SET size = {'NULL' if size is None else size}")
    assert_refused_untouched(path, "damaged")


def test_a_removal_that_would_miss_a_template_is_refused(staff, path):
    edit(path, "DELETE FROM slots WHERE slot = 0")
    with pytest.raises(pc.FormatError, match="lost templates"):
        staff.remove("ana")


def test_an_index_that_repeats_a_slot_is_damage(staff, path, monkeypatch):
    monkeypatch.setattr(index, "SMALL_LIMIT", 1)
    # In the index's record for slot 1, one bit turns SQLite's type "one" into "zero".
    path.write_bytes(path.read_bytes().replace(b"\x03\x03\x09\x09", b"\x03\x03\x09\x08"))
    with pc.Gallery(path) as gallery, pytest.raises(pc.FormatError, match="lost templates"):
        gallery.remove("ana")


def test_random_damage_is_refused_or_harmless(tmp_path):
    fuzzer = Fuzzer(tmp_path)
    assert len({fuzzer.run(seed) for seed in range(300)}) == 3


def test_removed_templates_leave_no_bytes(path):
    pairs = [(f"{seed % 40}" + "x" * (seed % 40 * 6), noise(seed)) for seed in range(520)]
    with pc.Gallery(path) as gallery, pc.Gallery(path) as reader:
        gallery.enroll_many(pairs, check_names=False)
        reader.identify(noise(0))
        names = list(dict(pairs))
        for name in names[::2]:  # These move the others about.
            gallery.remove(name)
        gallery.enroll(names[1], noise(999), replace=True)
        stored = b"".join(folder_bytes(path).values())
        words = {stored[at : at + 8] for at in range(0, len(stored), 8)}
        for name, template in pairs:
            pieces = (template.code[at + i : at + i + 8] for at in (0, 3820) for i in range(8))
            assert words.isdisjoint(pieces) == (name in names[::2] or name == names[1])


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from([0, 0, 1, 3, 509])), max_size=6))
def test_any_edits_keep_the_tables_in_step(edits):
    expected, unused = {}, iter(CROWD)
    with pc.Gallery() as gallery:
        for name, count in edits:
            if count:
                added = [next(unused) for _ in range(count)]
                gallery.enroll_many([(name, template) for template in added], check_names=False)
                expected.setdefault(name, set()).update(added)
            elif name in expected:
                assert gallery.remove(name) == len(expected.pop(name))
        assert {name: set(gallery.templates(name)) for name in gallery} == expected
        size = gallery.template_count
        with gallery._store.reading() as tables:
            tables.check_contents()
            codes = [template.code for template in tables.templates(range(size))]
            stored = b"".join(map(tables.sketches, range(block_count(size))))
        assert stored == search.sketches(codes).tobytes().ljust(len(stored), b"\0")


CROWD = [template for _, template in crowd(6 * 509)]


def test_a_restored_backup_holds_for_the_next_search(either_search, staff, path, tmp_path):
    backup = Path(shutil.copy(path, tmp_path / "backup"))
    staff.enroll("zoe", palm(2))
    assert staff.identify(palm(2, 1))
    if os.name == "nt":
        pytest.skip("Windows does not replace an open file")
    backup.replace(path)
    assert not staff.identify(palm(2, 1))


def test_a_failing_source_leaves_no_trace(staff, path):
    def pairs():
        yield from crowd(3)
        raise KeyboardInterrupt

    def interrupt(stage, done, total):
        if stage == "Storing":
            raise KeyboardInterrupt

    before = folder_bytes(path)
    for source, progress in (pairs(), print), (crowd(3), interrupt):
        with pytest.raises(KeyboardInterrupt):
            staff.enroll_many(source, progress=progress)
        assert folder_bytes(path) == before and len(staff) == 2


@contextlib.contextmanager
def disk_with_room_for(size):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("spooled", [False, True])
def test_a_full_disk_leaves_no_trace(staff, path, monkeypatch, spooled):
    if spooled:
        monkeypatch.setattr(spool, "PAGES_IN_MEMORY", 1)
    before, pairs, new = folder_bytes(path), crowd(50), (palm(2), palm(2, 1))
    with disk_with_room_for(path.stat().st_size + 4096):
        with pytest.raises(StorageError):
            staff.enroll_many(pairs)
        with pytest.raises(StorageError):
            staff.enroll("zoe", *new)
    assert folder_bytes(path) == before and not staff.identify(palm(2))
    assert staff.enroll_many(pairs).enrolled == 50 and len(staff) == 52


def test_a_lock_is_waited_for_only_so_long(staff, path):
    with (
        pc.Gallery(path, timeout=0.05) as gallery,
        contextlib.closing(sqlite3.connect(path)) as other,
    ):
        other.execute("BEGIN")
        other.execute("SELECT * FROM people").fetchall()
        with pytest.raises(StorageError, match="locked"):
            gallery.remove("ana")
        other.rollback()
        assert gallery.remove("ana") == 2
