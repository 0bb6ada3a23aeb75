import dataclasses
import pickle
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

import palmcore as pc
from palmcore.datasets import synthetic_hand


def resealed(data):
    return bytes(data[:-4]) + zlib.crc32(data[:-4]).to_bytes(4, "little")


@pytest.fixture
def template(templates):
    return templates[0][0]


def test_stored_form_is_small_and_comes_back_equal(template):
    data = template.to_bytes()
    assert len(data) <= 5000
    for copy in map(pc.Template.from_bytes, [data, bytearray(data), memoryview(data)]):
        assert (copy, hash(copy)) == (template, hash(template))
    assert pickle.loads(pickle.dumps(template)) == template
    assert (template.encoder, template.geometry) == ("strokes-1", "given-1")


def test_is_immutable_and_keeps_its_code_out_of_logs(template):
    with pytest.raises(dataclasses.FrozenInstanceError):
        template.code = b""
    assert len(repr(template)) < 80


@given(st.data())
def test_any_changed_bit_is_refused(template, data):
    stored = bytearray(template.to_bytes())
    place = data.draw(st.integers(0, 40) | st.integers(0, len(stored) - 1))
    stored[place] ^= 1 << data.draw(st.integers(0, 7))
    with pytest.raises(pc.FormatError):
        pc.Template.from_bytes(stored)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: b"", "not a palmcore template"),
        (lambda data: b"\x89PNG" + data[4:], "not a palmcore template"),
        (lambda data: data[:10], "cut short"),
        (lambda data: data[:-1], "damaged"),
        (lambda data: resealed(data + b"more"), "damaged"),
        (lambda data: resealed(data[:4] + b"\0\0" + data[6:]), "damaged"),
        (lambda data: resealed(data[:4] + b"\2\0" + data[6:]), "newer"),
        (lambda data: resealed(data.replace(b"strokes-1", b"strokes-9", 1)), "encoder 'strokes-9'"),
        (lambda data: resealed(data.replace(b"given-1", b"\xff\0ven-1", 1)), "geometry"),
    ],
)
def test_refusals_name_the_cause(template, change, cause):
    with pytest.raises(pc.FormatError, match=cause):
        pc.Template.from_bytes(change(template.to_bytes()))


def test_text_is_not_a_template():
    with pytest.raises(TypeError, match="bytes"):
        pc.Template.from_bytes("PALM")


def test_what_is_newer_is_refused_as_that(template):
    data = template.to_bytes()
    for newer in data.replace(b"strokes-1", b"strokes-9", 1), data[:4] + b"\2\0" + data[6:]:
        with pytest.raises(pc.NewerReleaseError):
            pc.Template.from_bytes(resealed(newer))


def test_side_and_quality_are_kept_and_a_mirror_image_changes_sides():
    photo = synthetic_hand(1, side="left", colour=True)
    template = pc.Template.from_bytes(pc.encode(photo).to_bytes())
    assert (template.side, template.mirrored().side) == ("left", "right")
    assert 0.3 < template.quality == template.mirrored().quality <= 1
    assert pc.verify(template.mirrored(), photo[:, ::-1])
    assert not pc.verify(template, photo[:, ::-1])


def test_crops_of_other_geometries_are_refused_and_pictures_follow_the_template():
    photo = synthetic_hand(0, size=(900, 900))
    palm, scanner = (pc.encode(pc.extract_roi(photo, geometry=g)) for g in ("palm", "scanner"))
    with pytest.raises(pc.IncomparableError, match="scanner-1"):
        pc.compare(palm, scanner)
    assert pc.verify(photo, scanner)
