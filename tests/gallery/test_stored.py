"""Files of each format, written from synthetic palms. Every later release must read them."""

import multiprocessing
import os
import tempfile
from pathlib import Path

import pytest

import palmcore as pc
from palmcore.gallery import ReadOnlyError, restore
from palmcore.gallery.storage.store import tables_of
from palmcore.ops.search import sketches
from tests.gallery.files import (
    KEY,
    STORED,
    edit,
    folder_bytes,
    posix_only,
    records,
    records_at,
    stored_copy,
    write_format_1,
)
from tests.gallery.palms import crowd, noise

NOBODY = 65534


@pytest.fixture
def stored(path):
    with pc.Gallery(stored_copy("staff-0.1.palms", path), create=False) as gallery:
        yield gallery


def test_the_stored_template_matches_its_picture():
    template = pc.Template.from_bytes((STORED / "ana-0.1.template").read_bytes())
    assert pc.compare(template, STORED / "ana-crop.png", cropped=True) > 50


def test_the_stored_gallery_knows_its_people_and_takes_changes(either_search, stored):
    assert stored.identities() == {"ana": 2, "ben": 1, "chloé": 1}
    assert stored.identify((STORED / "ana-0.1.template").read_bytes()).id == "ana"
    assert stored.remove("ana") == 2
    assert stored.identify(STORED / "chloe-hand.jpg").id == "chloé"
    assert stored.enroll("zoe", STORED / "ana-crop.png", cropped=True) == 1


def test_the_stored_sketches_are_what_their_templates_still_give(stored):
    with stored._store.reading() as tables:
        codes = [template.code for template in tables.templates(range(4))]
        assert tables.sketches(0).startswith(sketches(codes).tobytes())


def test_an_encrypted_gallery_of_format_2_opens(either_search, stored):
    with pc.Gallery(STORED / "encrypted-2.palms", key=KEY, read_only=True) as gallery:
        assert all(gallery.templates(name) == stored.templates(name) for name in stored)
        assert gallery.record("ben").data == {"ward": 7} and gallery.record("ben").templates[0].time
        assert gallery.identify(STORED / "chloe-hand.jpg").id == "chloé"


def test_reading_leaves_format_1_as_it_is(either_search, stored, path):
    assert stored.verify("chloe\u0301", STORED / "chloe-hand.jpg") and stored.duplicates() == []
    record = stored.record("ana")
    assert record.data == {} and [(t.number, t.time) for t in record.templates] == [
        (1, None),
        (2, None),
    ]
    assert folder_bytes(path) == {path.name: (STORED / "staff-0.1.palms").read_bytes()}


def read_without_permission_to_write(path):
    if os.getuid() == 0:
        os.setuid(NOBODY)
    with pc.Gallery(path) as gallery:
        assert gallery.identify(gallery.templates("ben")[0]).id == "ben" and len(gallery) == 3
        with pytest.raises(ReadOnlyError):
            gallery.remove("ben")


@posix_only
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("file_mode", [0o444, 0o666])
def test_it_opens_from_a_read_only_place(file_mode):
    with tempfile.TemporaryDirectory() as folder:  # Other users cannot reach pytest's folders.
        path = stored_copy("staff-0.1.palms", Path(folder) / "staff.palms")
        before = folder_bytes(path)
        path.chmod(file_mode)
        path.parent.chmod(0o555)
        fork = multiprocessing.get_context("fork")
        (child := fork.Process(target=read_without_permission_to_write, args=[path])).start()
        child.join()
        assert child.exitcode == 0 and folder_bytes(path) == before


def test_migration_keeps_everything_and_reaches_open_galleries(either_search, path):
    pairs = [(f"name-{seed % 400}", template) for seed, (_, template) in enumerate(crowd(600))]
    with pc.Gallery(write_format_1(path, pairs)) as gallery, pc.Gallery(path) as other:
        before, size = records(gallery), path.stat().st_size
        assert other.identify(noise(599)).id == "name-199"
        assert gallery.upgrade() and not gallery.upgrade()
        assert other.identify(noise(599)).id == "name-199"
    assert edit(path, "PRAGMA user_version") == [(2,)]
    assert records_at(path) == before and path.stat().st_size < 1.1 * size


def test_migration_keeps_the_calibration(stored, path):
    strict = pc.Calibration(((0.0, 0.0), (8.0, 1.0)), 0.5, 1000).to_bytes()
    with stored._store.database.writing() as connection:
        tables_of(connection).state._replace(calibration=strict).write(connection)
    assert stored.upgrade() and stored.calibration.to_bytes() == strict


@pytest.mark.parametrize(
    "statement",
    [
        "DROP INDEX names_by_name",
        "UPDATE names SET name = 'eve' WHERE slot = 2",
        "UPDATE templates SET template = NULL",
        "UPDATE sketches SET content = zeroblob(65536)",
        "DELETE FROM templates WHERE slot = 0",
        "DELETE FROM names WHERE slot = 0",
    ],
)
def test_a_damaged_gallery_is_not_migrated(stored, path, statement):
    edit(path, statement)
    before = folder_bytes(path)
    for call in stored.upgrade, lambda: pc.Gallery(path):
        with pytest.raises(pc.FormatError, match="damaged"):
            call()
    assert folder_bytes(path) == before


def test_an_old_gallery_serves_as_a_backup_and_can_be_merged(stored, path):
    stored.backup(backup := path.with_name("backup"))
    restore(restored := path.with_name("restored"), backup)
    with pc.Gallery() as merged:
        merged.merge(path)
        assert records(merged) == records_at(restored) == records(stored)


@pytest.mark.parametrize("migrated", [False, True])
def test_two_people_whose_names_differ_only_in_unicode_form_both_stay(path, migrated):
    composed, decomposed = "Jos\u00e9", "Jose\u0301"
    with pc.Gallery(stored_copy("mixed-0.1.palms", path)) as gallery:
        assert not migrated or gallery.upgrade()
        (first,), (second,) = gallery.templates(composed), gallery.templates(decomposed)
        assert first != second and len(gallery) == 3
        assert [gallery.identify(each).id for each in (first, second)] == [composed, decomposed]
        assert gallery.enroll_each([(composed, first), (decomposed, second)]) == (0, ())
        assert gallery.remove(composed) == 1 and gallery.templates(decomposed) == [second]


def test_the_upgrade_command(cli, stored, path):
    assert [cli("upgrade", path, "--json").json["upgraded"] for _ in range(2)] == [True, False]


@pytest.mark.parametrize("migrated", [False, True])
def test_the_owners_of_slots_come_in_their_order(path, migrated):
    names = ["ana", "ben", "ana", "cy", "ana", "dev"]
    with pc.Gallery(write_format_1(path, [(n, noise(i)) for i, n in enumerate(names)])) as gallery:
        assert not migrated or gallery.upgrade()
        with gallery._store.reading() as tables:
            everyone = [("ana", [0, 2, 4]), ("dev", [5]), ("ben", [1]), ("cy", [3])]
            for count in range(1, 6):
                assert list(tables.owners([4, 0, 5, 2, 1, 3], count).items()) == everyone[:count]
            assert tables.owners([], 1) == {}
