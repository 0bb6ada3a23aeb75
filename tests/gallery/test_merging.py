import json
import stat

import pytest

import palmcore as pc
from palmcore.gallery import WrongKeyError
from tests.gallery.files import KEY, folder_bytes, make, posix_only, records, records_at
from tests.gallery.palms import palm


@pytest.fixture
def other(path, crop):
    """Beside `staff`: ana is ana, ben is somebody else, benny is their ben, and cy is new."""
    with pc.Gallery(path.with_name("other.palms")) as gallery:
        gallery.enroll("ana", palm(0, 1), palm(0, 2), data={"ward": 1, "site": "north"})
        gallery.enroll("ben", palm(3))
        gallery.enroll("benny", palm(1, 1))
        gallery.enroll("cy", crop(2, folder="photos"), cropped=True, data={"é": [1, None]})
        yield gallery


@pytest.fixture
def export(other, path):
    other.export_records(file := path.with_name("other.jsonl"))
    return file


@pytest.mark.parametrize("way", ["gallery", "path", "export"])
def test_a_merge_reports_clashes_and_doubles_and_fuses_nobody(
    either_search, staff, other, export, way
):
    def merge():
        if way == "export":
            return staff.import_records(export)
        return staff.merge(other if way == "gallery" else export.with_suffix(".palms"))

    staff.set_data("ana", {"ward": 7})
    theirs, outcome = records(other), merge()
    assert (outcome.added, outcome.joined, outcome.clashes) == (("cy",), ("ana",), ["ben"])
    assert [(double.id, double.other) for double in outcome.duplicates] == [("benny", "ben")]
    assert staff.templates("ana") == [palm(0), palm(0, 1), palm(0, 2)]
    assert staff.record("ana").data == {"ward": 7, "site": "north"}
    assert staff.templates("ben") == [palm(1)] and staff.record("cy") == theirs["cy"]
    ours = records(staff)
    assert merge().joined == ("ana", "cy") and (records(staff), records(other)) == (ours, theirs)


def test_allowing_duplicates_still_fuses_nobody(staff, other):
    outcome = staff.merge(other, allow_duplicate=True)
    assert (outcome.added, outcome.clashes) == (("benny", "cy"), ["ben"])


def test_a_shared_template_does_not_bring_a_stranger_in(staff):
    with pc.Gallery() as other:
        other.enroll_many([("ben", palm(1)), ("ben", palm(3))], check_names=False)
        assert staff.merge(other).clashes == ["ben"] and not staff.verify("ben", palm(3))


def test_a_mirrored_palm_is_in_both(staff):
    with pc.Gallery() as other:
        other.enroll("selfie", palm(1, 1).mirrored())
        assert [double.other for double in staff.merge(other).duplicates] == ["ben"]


def test_the_other_gallery_may_have_any_key_or_none(path, quick_keys):
    with pc.Gallery(path, key=KEY) as gallery:
        gallery.merge(make(path.with_name("plain"), ana=palm(0)))
        gallery.merge(make(path.with_name("same"), KEY, ben=palm(1)))
        with pytest.raises(WrongKeyError):
            gallery.merge(third := make(path.with_name("third"), "theirs", cy=palm(2)))
        gallery.merge(third, key="theirs")
        assert list(gallery) == ["ana", "ben", "cy"]


def test_a_mistyped_source_is_refused(staff, path):
    for source in path, path.with_name("missing"):
        with pytest.raises(pc.PalmcoreError, match=r"itself|no gallery"):
            staff.merge(source)
    assert list(folder_bytes(path)) == [path.name]


@posix_only
def test_an_export_is_private_and_overwrites_only_on_request(staff, export):
    assert stat.S_IMODE(export.stat().st_mode) == 0o600
    with pytest.raises(pc.InputError, match="overwrite"):
        staff.export_records(export)
    assert staff.export_records(export, overwrite=True) == 2


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: "",
        lambda text: text[:-100],
        lambda text: text[: text.index('{"id": "cy"')],
        lambda text: text.replace('"template": "UEFM', '"template": "AEFM'),
        lambda text: text.replace('"id": "cy"', '"id": 7'),
        lambda text: text.replace('"source": null', '"source": 7'),
        lambda text: text.replace('"time": "', '"time": "soon '),
        lambda text: text.replace('"version": 1', '"version": 2'),
    ],
)
def test_a_damaged_export_changes_nothing(export, spoil):
    export.write_text(spoil(export.read_text()))
    with pc.Gallery() as gallery:
        with pytest.raises(pc.FormatError):
            gallery.import_records(export)
        assert len(gallery) == 0


def test_the_commands(cli, staff, other, path):
    merged = cli("merge", path, source := path.with_name("other.palms"), "--json")
    assert merged.status == 2 and merged.json["added"] == ["cy"]
    assert [(r["id"], r["reason"], r.get("other")) for r in merged.json["refused"]] == [
        ("ben", "name_taken", None),
        ("benny", "duplicate_palm", "ben"),
    ]
    file = path.with_name("all.jsonl")
    assert cli("export", source, file, "--json").json["identities"] == 4
    assert json.loads(file.read_text().splitlines()[1])["id"] == "ana"
    imported = cli("import", new := path.with_name("new.palms"), file)
    assert imported.status == 0 and records_at(new) == records(other)
