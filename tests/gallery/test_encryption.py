import sys

import pytest

import palmcore as pc
from palmcore.gallery import WrongKeyError, restore
from palmcore.gallery.storage import spool
from tests.gallery.files import KEY, crash, folder_bytes, make, records, records_at, stored_copy
from tests.gallery.palms import crowd, noise, palm, secrets_in


def reason_for(path, key):
    before = folder_bytes(path)
    with pytest.raises(WrongKeyError, match="key") as refusal:
        pc.Gallery(path, key=key)
    assert folder_bytes(path) == before
    return refusal.value.reason


@pytest.mark.parametrize("is_open", [False, True])
def test_a_wrong_missing_or_needless_key_says_so(path, quick_keys, is_open):
    gallery = pc.Gallery(make(path, KEY, ana=palm(0)), key=KEY)
    if not is_open:
        gallery.close()
    assert [reason_for(path, key) for key in (None, "other")] == ["key_needed", "wrong_key"]
    gallery.close()
    assert reason_for(make(path.with_name("plain"), ana=palm(0)), KEY) == "not_encrypted"


def test_a_wrong_key_after_a_crash_loses_nothing(path, quick_keys):
    before = records_at(make(path, KEY, ana=palm(0)), KEY)
    crash(path, KEY)
    for key in None, "other":
        with pytest.raises(WrongKeyError):
            pc.Gallery(path, key=key)
    assert records_at(path, KEY) == before


def test_a_key_is_the_same_in_any_unicode_form(path, quick_keys):
    assert list(records_at(make(path, "cl\u00e9", ana=palm(0)), "cle\u0301")) == ["ana"]


def test_no_file_holds_anything_in_the_clear(path, key, monkeypatch):
    """The plain gallery shows that each of these files would give its secrets away."""
    monkeypatch.setattr(spool, "PAGES_IN_MEMORY", 1)
    monkeypatch.setattr(type(path), "unlink", lambda *_, **__: None)  # The spool keeps its name.
    names, seen = ["ana-left", "noise-00003"], {}

    def look(stage, done, total):
        seen.update(folder_bytes(path))

    with pc.Gallery(make(path, key, **{"ana-left": noise(99)}), key=key) as gallery:
        gallery.enroll_many(crowd(20), progress=look)
        gallery.backup(path.with_name("backup"))
    seen.update(folder_bytes(path))
    assert len(seen) == 4  # The gallery, its journal, the spool and the backup.
    for content in seen.values():
        assert bool(secrets_in(content, names, [noise(99), noise(3)])) == (key is None)


def test_an_altered_page_is_damage(path, quick_keys):
    content = bytearray(make(path, KEY, ana=palm(0)).read_bytes())
    content[-100] ^= 1
    path.write_bytes(content)
    with pytest.raises(pc.FormatError, match="damaged"):
        pc.Gallery(path, key=KEY)


def test_changing_the_key_keeps_everything_and_shuts_the_old_one_out(path, quick_keys):
    with pc.Gallery(stored_copy("staff-0.1.palms", path)) as gallery:
        expected, old = records(gallery), None
        for new in KEY, "second", None:
            with pc.Gallery(path, key=old) as other:
                gallery.change_key(new)
                with pytest.raises(WrongKeyError):
                    other.enroll("zoe", noise(0))
            assert records(gallery) == records_at(path, new) == expected
            assert list(folder_bytes(path)) == [path.name]
            assert ("chloé".encode() in path.read_bytes()) == (new is None)
            old = new


def test_a_restored_gallery_keeps_its_own_key(path, quick_keys):
    make(path, KEY, ana=palm(0))
    for name, backup_key in ("ben", None), ("cy", "older"):
        backup = make(path.with_name(name), backup_key, **{name: palm(1)})
        with pytest.raises(WrongKeyError):
            restore(path, backup, backup_key=backup_key)
        restore(path, backup, key=KEY, backup_key=backup_key)
        assert list(records_at(path, KEY)) == [name]


def test_a_key_without_the_extra_names_it_and_creates_nothing(path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sqlcipher3", None)
    with pytest.raises(pc.InputError, match=r"palmcore\[encryption\]"):
        pc.Gallery(path, key=KEY)
    assert not path.exists()


def test_the_commands_take_keys_from_the_environment(cli, path, crop, monkeypatch, quick_keys):
    make(path, ana=palm(0))
    assert "PALMCORE_NEW_KEY" in cli("encrypt", path).stderr
    monkeypatch.setenv("PALMCORE_KEY", "first")
    assert "palmcore encrypt" in cli("list", path).stderr
    assert cli("encrypt", path).status == 0
    assert cli("enroll", path, "ben", crop(1), "--cropped").status == 0
    monkeypatch.setenv("PALMCORE_NEW_KEY", "second")
    assert cli("encrypt", path).status == 0
    wrong = cli("identify", path, crop(0, 1), "--cropped")
    assert wrong.status == 2 and "key is wrong" in wrong.stderr and "first" not in wrong.stderr
    assert list(records_at(path, "second")) == ["ana", "ben"]


def test_an_empty_key_never_makes_a_plain_gallery(cli, path, crop, monkeypatch):
    monkeypatch.setenv("PALMCORE_KEY", "")
    assert cli("enroll", path, "ana", crop(0), "--cropped").status == 2 and not path.exists()
