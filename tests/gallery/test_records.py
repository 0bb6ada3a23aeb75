import math
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import palmcore as pc
from palmcore.datasets import synthetic_hand
from palmcore.gallery import DifferentPalmError, NameTakenError
from palmcore.gallery.storage.connection import Connection
from palmcore.gallery.storage.heap import ROW_BYTES, Heap, heap_schema
from tests.gallery.files import records_at
from tests.gallery.palms import noise, palm

COMPOSED, DECOMPOSED = "Jos\u00e9", "Jose\u0301"
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.text(st.characters()),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=6,
)


def test_a_record_tells_when_and_whence_each_template_came(path, crop, monkeypatch):
    monkeypatch.chdir(path.parent)
    start = datetime.now(UTC)
    with pc.Gallery(path) as gallery:
        gallery.enroll("ana", crop(0).name, crop(0, 1).read_bytes(), cropped=True, data={"ward": 7})
        gallery.enroll_many([("ana", crop(0, 2))], cropped=True)
        gallery.enroll_each([("ana", crop(0, 3))], cropped=True)
    record = records_at(path)["ana"]
    assert (record.id, record.data) == ("ana", {"ward": 7})
    assert [each.source and Path(each.source) for each in record.templates] == [
        *(crop(0), None, crop(0, 2), crop(0, 3))
    ]
    for number, each in enumerate(record.templates):
        template = palm(0, number)
        assert (each.number, each.side, each.quality) == (
            number + 1,
            template.side,
            template.quality,
        )
        assert start <= each.time <= datetime.now(UTC)


def test_a_record_tells_the_side_and_quality_of_a_whole_hand():
    hands = {"plain": synthetic_hand(0), "mirrored": synthetic_hand(1)[:, ::-1]}
    with pc.Gallery() as gallery:
        gallery.enroll_each(hands.items())
        found = [gallery.record(name) for name in hands]
    assert [record.side for record in found] == [pc.extract_roi(h).side for h in hands.values()]
    assert {record.side for record in found} == {"left", "right"}
    assert all(0 < record.templates[0].quality <= 1 for record in found)


@given(st.dictionaries(st.text(), JSON, max_size=3))
def test_any_json_comes_back_as_it_was(data):
    with pc.Gallery() as gallery:
        gallery.enroll("ana", noise(0), data=data)
        assert gallery.record("ana").data == data


@pytest.mark.parametrize("data", [[], {7: 1}, {"a": math.nan}, {"a": b""}, {"a": "x" * 70_000}])
def test_data_that_would_not_come_back_is_refused(staff, data):
    with pytest.raises(pc.PalmcoreError, match="data"):
        staff.enroll("zoe", palm(2), data=data)
    assert "zoe" not in staff


def test_data_stays_until_it_is_replaced_and_is_then_erased(staff, path):
    staff.set_data("ben", {"note": "first secret"})
    staff.enroll("ben", palm(1, 1))
    staff.enroll("ben", palm(2), replace=True)
    with pytest.raises(DifferentPalmError):
        staff.enroll("ben", palm(3), data={})
    assert staff.record("ben").data == {"note": "first secret"}
    staff.enroll("ben", palm(2), data={"a": 1})
    assert staff.record("ben").data == {"a": 1} and b"secret" not in path.read_bytes()


def test_renaming_keeps_the_record_and_never_fuses_two_people(either_search, staff, path):
    staff.enroll("old name", palm(2), data={"ward": 7})
    before = staff.record("old name")
    assert staff.identify(palm(2, 1)).id == "old name"
    staff.rename("old name", COMPOSED)
    after = staff.record(COMPOSED)
    assert (after.data, after.templates) == (before.data, before.templates)
    assert staff.identify(palm(2, 1)).id == COMPOSED and b"old name" not in path.read_bytes()
    for taken in "ana", DECOMPOSED:
        with pytest.raises(NameTakenError):
            staff.rename("ben", taken)


def test_one_template_can_be_erased(either_search, staff, path):
    assert staff.identify(palm(0)) and staff.remove("ana", template=1) == 1
    assert [each.number for each in staff.record("ana").templates] == [2]
    assert staff.identify(palm(0)).score == pc.compare(palm(0), palm(0, 1))
    assert palm(0).code[1000:1032] not in path.read_bytes()
    with pytest.raises(pc.InputError, match="no template 1"):
        staff.remove("ana", template=1)
    assert staff.remove("ana", template=2) == 1 and list(staff) == ["ben"]


@pytest.mark.parametrize("first, second", [(COMPOSED, DECOMPOSED), (DECOMPOSED, COMPOSED)])
def test_a_name_is_the_same_in_any_unicode_form(staff, first, second):
    staff.enroll(first, palm(2))
    assert second in staff and staff.verify(second, palm(2, 1))
    assert staff.enroll(second, palm(2, 1)) == 1
    with pytest.raises(DifferentPalmError):
        staff.enroll(second, palm(3))
    assert staff.identities()[first] == 2 and staff.remove(second) == 2 and len(staff) == 2


@pytest.mark.parametrize(
    "method, options",
    [("enroll_many", {}), ("enroll_each", {}), ("enroll_each", {"replace": True})],
)
def test_a_load_takes_two_spellings_for_one_name(staff, method, options):
    load = getattr(staff, method)([(COMPOSED, palm(2)), (DECOMPOSED, palm(2, 1))], **options)
    assert load == (2, ()) and len(staff) == 3 and len(staff.templates(COMPOSED)) == 2


def test_a_bulk_load_never_puts_two_people_under_one_name(staff):
    rows = [("zoe", palm(3)), ("ana", palm(4)), ("zoe", palm(2)), ("ana", palm(0, 2))]
    rows += [("zoe", palm(2, 1)), (COMPOSED, palm(5)), (DECOMPOSED, palm(6))]
    load = staff.enroll_many(rows)
    assert [(each.position, each.error.reason) for each in load.refused] == [
        (position, "different_palm") for position in (0, 1, 5)
    ]
    assert load.enrolled == 4 and staff.templates("zoe") == [palm(2), palm(2, 1)]
    assert not staff.verify("ana", palm(4))


@given(st.lists(st.sampled_from([0, 0, 0, 1, 9, 3872, ROW_BYTES, 5120, 9000]), max_size=30))
def test_a_heap_holds_exactly_what_was_put_and_not_erased(edits):
    connection, held = Connection(None, "the heap", None), {}
    connection.run_all(heap_schema("test"))
    (heap := Heap(connection, "test", 8)).create()
    for mark, length in enumerate(edits, 1):
        if length:
            content = bytes([mark]) * length
            held.update(zip(heap.put([content] * 2), [content] * 2, strict=True))
        elif held:
            heap.erase([place := sorted(held)[mark % len(held)]])
            del held[place]
    assert heap.get(held) == list(held.values())
    stored = b"".join(row for (row,) in connection.run("SELECT content FROM test_heap"))
    assert sorted(stored.replace(b"\0", b"")) == sorted(b"".join(held.values()))
    connection.close()


def test_the_commands(cli, path, crop):
    pictures = crop(0), crop(0, 1)
    assert cli("enroll", path, "ana", *pictures, "--cropped", "--data", '{"ward": 7}').status == 0
    assert cli("rename", path, "ana", "anna").status == 0
    shown = cli("show", path, "anna", "--json").json
    assert shown["data"] == {"ward": 7}
    assert [Path(each["source"]) for each in shown["templates"]] == list(pictures)
    assert cli("remove", path, "anna", "--template", 1).stdout.startswith("removed template 1 of")
    assert [cli("set-data", path, "anna", text).status for text in ("{", "7", '{"a": 1}')] == [
        2,
        2,
        0,
    ]
    printed = cli("show", path, "anna").stdout
    assert '{"a": 1}' in printed and "0-1.png" in printed and "0-0.png" not in printed
