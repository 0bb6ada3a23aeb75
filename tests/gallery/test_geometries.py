"""Galleries whose templates were cropped as `scanner`, or by both rules."""

import io
from functools import cache

import pytest
from PIL import Image

import palmcore as pc
from palmcore.datasets import synthetic_hand
from palmcore.gallery import DifferentPalmError, DuplicatePalmError


@cache
def hand(number, capture=0):
    return synthetic_hand(number, capture, size=(640, 640))


@cache
def template(number, capture, geometry):
    return pc.encode(pc.extract_roi(hand(number, capture), geometry=geometry))


@pytest.fixture
def mixed():
    with pc.Gallery() as gallery:
        gallery.enroll_many([("ana", template(0, 0, "scanner")), ("ben", template(1, 0, "palm"))])
        yield gallery


def test_a_picture_is_cropped_in_each_geometry_held(either_search, mixed):
    for number, name, geometry in (0, "ana", "scanner"), (1, "ben", "palm"):
        expected = pc.compare(template(number, 1, geometry), template(number, 0, geometry))
        Image.fromarray(hand(number, 1)).save(upload := io.BytesIO(), "PNG")
        found = mixed.identify(io.BytesIO(upload.getvalue()))
        assert (found.id, found.score) == (name, expected)
        assert mixed.verify(name, hand(number, 1)).score == expected
    assert not mixed.identify(hand(2)) and not mixed.verify("ana", hand(1))


def test_a_template_matches_what_it_can_and_is_never_silently_nobody(either_search, mixed):
    assert mixed.identify(template(0, 1, "scanner")).id == "ana"
    assert not mixed.verify("ben", template(0, 1, "palm"))
    with pytest.raises(pc.IncomparableError):
        mixed.identify(template(0, 1, "palm"))
    with pytest.raises(pc.IncomparableError):
        mixed.verify("ana", template(0, 1, "palm"))


def test_an_enrolment_is_checked_against_every_geometry(mixed):
    with pytest.raises(DuplicatePalmError, match="'ana'"):
        mixed.enroll("zoe", hand(0, 1))
    with pytest.raises(DifferentPalmError):
        mixed.enroll("ana", hand(2))
    with pytest.raises(pc.IncomparableError, match="allow_duplicate"):
        mixed.enroll("zoe", template(0, 1, "palm"))
    with pytest.raises(pc.IncomparableError):
        mixed.enroll("ana", template(0, 1, "palm"), allow_duplicate=True)
    load = mixed.enroll_each(
        [("zoe", hand(0, 1)), ("eve", template(2, 0, "palm")), ("cy", hand(3))]
    )
    assert [each.error.reason for each in load.refused] == ["duplicate_palm", "incomparable"]
    assert list(mixed) == ["ana", "ben", "cy"]


def test_new_pictures_follow_the_name_or_else_the_gallery(mixed):
    mixed.enroll("ana", hand(0, 1))
    mixed.remove("ben")
    mixed.enroll("cy", hand(2))
    mixed.enroll_many([("dev", hand(3))])
    assert {each.geometry for name in mixed for each in mixed.templates(name)} == {"scanner-1"}


def test_a_names_only_template_can_be_replaced_by_one_of_another_geometry(mixed):
    assert mixed.enroll("ana", template(0, 1, "palm"), replace=True) == 1


def test_no_duplicates_is_not_said_of_templates_that_were_not_compared(either_search, mixed):
    with pytest.raises(pc.IncomparableError):
        mixed.duplicates()
    mixed.enroll_many([("zoe", template(0, 1, "scanner"))])
    assert [pair[:2] for pair in mixed.duplicates()] == [("ana", "zoe")]
