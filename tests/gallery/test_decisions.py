import json
import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import palmcore as pc
from palmcore.datasets import synthetic_crop, synthetic_hand
from palmcore.gallery import DifferentPalmError, DuplicatePalmError, UnknownIdentityError, as_json
from palmcore.gallery.index import SMALL_LIMIT
from palmcore.matching import default_calibration
from tests.gallery.palms import crowd, noise, palm


def test_identify_names_the_enrolled_with_their_best_score(either_search, staff):
    found = staff.identify(palm(0, 2))
    assert found and found.id == "ana" and found.searched == 3
    assert [candidate.id for candidate in found.candidates] == ["ana", "ben"]
    assert found.score == pc.compare_all([palm(0, 2)], [palm(0), palm(0, 1)]).max()
    assert len(staff.identify(palm(0, 2), top=1).candidates) == 1


def test_a_stranger_is_nobody(either_search, staff):
    found = staff.identify(palm(2))
    assert not found and found.id is None and found.score < found.threshold


def test_an_empty_gallery_knows_nobody():
    with pc.Gallery() as gallery:
        found = gallery.identify(palm(0))
        assert (found.id, found.candidates, len(gallery), gallery.duplicates()) == (None, (), 0, [])


def test_thresholds_allow_for_the_templates_compared(staff):
    assert staff.identify(palm(2), fpir=1e-3).threshold == pytest.approx(3 + math.log10(3))
    assert staff.verify("ana", palm(2)).threshold == pytest.approx(6 + math.log10(2))
    assert staff.verify("ben", palm(2), fmr=1e-3).threshold == pytest.approx(3)
    for rate, beyond in (0.1, False), (1e-12, True):
        assert staff.identify(palm(2), fpir=rate).extrapolated is beyond
        assert staff.verify("ana", palm(2), fmr=rate).extrapolated is beyond


def test_identify_is_never_laxer_than_verify(staff):
    for name, probe in ("ana", palm(0, 2)), ("ben", palm(1, 1)):
        assert staff.identify(probe).threshold == staff.verify(name, probe).threshold
    staff.enroll_many(crowd(97))
    assert staff.identify(palm(1, 1)).threshold == pytest.approx(5 + 2)


def test_identify_is_never_laxer_than_verify_for_a_capture():
    with pc.Gallery() as gallery:
        gallery.enroll("ana", synthetic_hand(0))
        capture = pc.Capture()
        for frame in range(1, 4):
            capture.add(synthetic_hand(0, frame))
            found, decision = gallery.identify(capture), gallery.verify("ana", capture)
            assert found.id == "ana" and found.threshold == pytest.approx(decision.threshold)
        assert gallery.identify(capture, fpir=1e-3).threshold < decision.threshold


def test_a_pair_that_verify_rejects_is_no_duplicate():
    similarity = default_calibration().similarity_at(pc.compare(palm(0), palm(0, 1)))
    weak = pc.Calibration(((0.0, 0.0), (similarity, 5.8), (8.0, 5.9)), 5, 1000)
    with pc.Gallery(calibration=weak) as gallery:
        gallery.enroll("ana", palm(0))
        assert not gallery.verify("ana", palm(0, 1)) and not gallery.identify(palm(0, 1))
        gallery.enroll("zoe", palm(0, 1))
        assert gallery.duplicates() == [] and len(gallery.duplicates(error_rate=0.01)) == 1


def test_a_mirrored_picture_is_a_duplicate_and_matches_only_on_request(either_search, staff):
    selfie = pc.encode(synthetic_crop(0, 2)[:, ::-1], cropped=True)
    assert not staff.identify(selfie) and not staff.verify("ana", selfie)
    found = staff.identify(selfie, mirror=True)
    assert found.id == "ana" and staff.verify("ana", selfie, mirror=True)
    assert found.threshold == pytest.approx(staff.identify(palm(0, 2)).threshold + math.log10(2))
    with pytest.raises(DuplicatePalmError, match="'ana'"):
        staff.enroll("zoe", selfie)
    staff.enroll("zoe", selfie, allow_duplicate=True)
    assert [pair[:2] for pair in staff.duplicates()] == [("ana", "zoe")]


def test_a_checked_load_says_which_rows_are_duplicates_of_whom(staff):
    rows = [("zoe", palm(2)), ("eve", palm(0, 2)), ("abe", palm(2, 1)), ("zoe", palm(3))]
    load = json.loads(json.dumps(as_json(staff.enroll_each(iter(rows)))))
    assert load["enrolled"] == 1
    assert [(r["position"], r["id"], r["reason"], r.get("other")) for r in load["refused"]] == [
        (1, "eve", "duplicate_palm", "ana"),
        (2, "abe", "duplicate_palm", "zoe"),
        (3, "zoe", "different_palm", None),
    ]


def test_verify_judges_only_the_claim(staff):
    assert staff.verify("ana", palm(0, 2))
    assert not staff.verify("ben", palm(0, 2))


def test_pictures_serve_as_templates_do():
    with pc.Gallery() as gallery:
        gallery.enroll("hand", synthetic_hand(0))
        gallery.enroll("crop", [synthetic_crop(1), palm(1, 1).to_bytes()], cropped=True)
        assert gallery.identify(synthetic_hand(0, 1)).id == "hand"
        assert gallery.verify("crop", synthetic_crop(1, 2), cropped=True)
        with pytest.raises(pc.CaptureError):
            gallery.enroll("new", synthetic_hand(2), np.zeros((400, 400), np.uint8))
        assert gallery.identities() == {"crop": 2, "hand": 1}


@pytest.mark.parametrize("name, replace", [("zoe", False), ("ben", False), ("ben", True)])
def test_a_palm_cannot_take_a_second_name(either_search, staff, name, replace):
    with pytest.raises(DuplicatePalmError, match="under 'ana'") as refusal:
        staff.enroll(name, palm(0, 2), replace=replace)
    assert pickle.loads(pickle.dumps(refusal.value)).other == "ana"
    assert staff.identities() == {"ana": 2, "ben": 1}


def test_a_names_own_templates_do_not_hide_a_duplicate(either_search, staff):
    staff.enroll_many(("ana", palm(0, capture)) for capture in range(3, 9))
    staff.enroll("twin", palm(0, 9), allow_duplicate=True)
    with pytest.raises(DuplicatePalmError, match="twin"):
        staff.enroll("ana", palm(0, 2))


def test_a_mistyped_name_grants_no_access(staff):
    with pytest.raises(DifferentPalmError, match="replace=True") as refusal:
        staff.enroll("ana", palm(0, 2), palm(2), palm(2, 1))
    assert refusal.value.strays == (1, 2)
    assert not staff.verify("ana", palm(2)) and staff.template_count == 3


def test_two_palms_cannot_enter_under_one_new_name(staff):
    with pytest.raises(DifferentPalmError, match="image 1 does not match"):
        staff.enroll("zoe", palm(3), palm(2), palm(2, 1))
    assert "zoe" not in staff


def test_a_chain_of_matches_is_one_palm():
    # The matcher reaches from each of these turns to the next, and not from the first to the last.
    crop = Image.fromarray(synthetic_crop(0, size=192))
    first, middle, last = (
        pc.encode(crop.rotate(turn, Image.BICUBIC).crop((20, 20, 172, 172)), cropped=True)
        for turn in (-17, 0, 17)
    )
    with pc.Gallery() as gallery:
        gallery.enroll("ana", first)
        with pytest.raises(DifferentPalmError):
            gallery.enroll("ana", last)
        assert gallery.enroll("ana", last, middle) == 2


def test_replace_drops_the_old_palm(either_search, staff):
    assert staff.enroll("ana", palm(2), replace=True) == 1
    assert staff.identify(palm(2, 1)).id == "ana" and not staff.identify(palm(0))
    assert len(staff) == 2


def test_a_repeated_template_is_stored_once(staff):
    assert staff.enroll("ben", palm(1), palm(1, 1), palm(1, 1)) == 1
    assert staff.enroll("ben", palm(1)) == 0
    assert staff.templates("ben") == [palm(1), palm(1, 1)]


def test_an_unknown_name_is_an_error_not_a_mismatch(staff):
    for call in staff.remove, staff.templates, lambda name: staff.verify(name, palm(0)):
        with pytest.raises(UnknownIdentityError, match="'Ana' is not enrolled"):
            call("Ana")


@given(st.text(st.characters(codec="utf-8", min_codepoint=1), min_size=1).filter(str.strip))
def test_names_stay_text(name):
    names = {name, "'; DROP TABLE names; --", "007", "7", "%", "../手"}
    with pc.Gallery() as gallery:
        gallery.enroll_many((each, noise(seed)) for seed, each in enumerate(names))
        assert list(gallery) == sorted(names)
        assert gallery.identify(gallery.templates(name)[0]).id == name
        assert gallery.remove(name) == 1 and len(gallery) == len(names) - 1


@pytest.mark.parametrize("name", ["", " ", "a\0b", "\udc80", "x" * 256, 7, None, b"ana"])
def test_bad_names_are_refused(staff, name):
    with pytest.raises(pc.PalmcoreError, match="name"):
        staff.enroll(name, palm(2))
    assert name not in staff


@pytest.mark.parametrize(
    "call",
    [
        lambda gallery: gallery.enroll("zoe"),
        lambda gallery: gallery.identify(palm(0), top=0),
        lambda gallery: gallery.identify(palm(0), fpir=1),
        lambda gallery: gallery.verify("ana", palm(0), fmr=math.nan),
        lambda gallery: gallery.duplicates(error_rate=0),
        lambda gallery: gallery.enroll_many([palm(2)]),
        lambda gallery: gallery.enroll_many("folder"),
        lambda gallery: pc.Gallery(3),
        lambda gallery: pc.Gallery(calibration="mine.json"),
        pickle.dumps,
    ],
)
def test_bad_arguments_are_refused(staff, call):
    with pytest.raises(pc.PalmcoreError):
        call(staff)


def test_a_bulk_load_lists_the_pictures_it_left_out(staff, tmp_path):
    pairs = [("c", synthetic_crop(2)), ("d", tmp_path / "no.png"), ("e", palm(0, 2))]
    load = staff.enroll_many(pairs, cropped=True)
    assert load.enrolled == 2 and [refusal[:2] for refusal in load.refused] == [(1, "d")]
    assert list(staff) == ["ana", "ben", "c", "e"]


def test_a_calibration_is_stored_and_reaches_open_galleries(staff, path):
    strict = pc.Calibration(((0.0, 0.0), (8.0, 1.0)), 0.5, 1000)
    pc.Gallery(path, calibration=strict).close()
    assert staff.calibration == strict and not staff.identify(palm(0, 2))
    assert staff.verify("ben", palm(1, 1)).score == pc.compare(
        palm(1), palm(1, 1), calibration=strict
    )


def test_searches_agree_as_a_gallery_grows_large_and_shrinks(path):
    with pc.Gallery(path) as writer, pc.Gallery(path) as reader:
        writer.enroll_many([("ana", palm(0)), *crowd(SMALL_LIMIT - 1)])
        assert not reader.identify(palm(1, 1)) and reader.identify(palm(0, 1)).id == "ana"
        writer.enroll("ben", palm(1))
        found = reader.identify(palm(1, 1), top=1)
        assert found.id == "ben" and not found.exhaustive
        assert found.candidates == reader.identify(palm(1, 1), top=1, exhaustive=True).candidates
        writer.remove("ana")
        assert not reader.identify(palm(0, 1)) and reader.identify(palm(1, 1)).id == "ben"
