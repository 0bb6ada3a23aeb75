"""A search by shortlist finds what the full scan finds, and does no more work than it needs."""

import dataclasses

import pytest

import palmcore as pc
from palmcore.gallery import DuplicatePalmError, duplicates, index, search
from palmcore.gallery.storage.tables import Tables
from tests.gallery.palms import POSES, crowd, noise, palm, posed

PALMS = 20


@pytest.fixture
def gallery(path):
    with pc.Gallery(path) as gallery:
        gallery.enroll_many([*((f"palm-{n}", palm(n)) for n in range(PALMS)), *crowd(160)])
        yield gallery


@pytest.fixture
def large(gallery, monkeypatch):
    """Its lists are so short that a palm must lead them."""
    monkeypatch.setattr(index, "SMALL_LIMIT", 1)
    for length in "FIRST_LIST", "USUAL_LIST", "UNUSUAL_LIST":
        monkeypatch.setattr(search, length, 1)
    for length in "USUAL_LIST", "UNUSUAL_LIST":
        monkeypatch.setattr(duplicates, length, 2)
    return gallery


@pytest.fixture
def scored(monkeypatch):
    """Every template that a search scores."""
    templates, score = [], search.score

    def counting(probes, references, calibration):
        templates.extend(references)
        return score(probes, references, calibration)

    monkeypatch.setattr(search, "score", counting)
    return templates


@pytest.mark.parametrize("pose", POSES)
def test_a_large_gallery_names_and_refuses_a_palm_in_any_pose(large, pose):
    for number in range(3):
        probe = posed(number, pose)
        found = large.identify(probe, top=1)
        assert found.id == f"palm-{number}" and not found.exhaustive
        assert found.score == large.identify(probe, exhaustive=True).score
        assert large.identify(probe.mirrored(), mirror=True).id == found.id
        for shown in probe, palm(number, 1).mirrored():
            with pytest.raises(DuplicatePalmError, match=f"palm-{number}"):
                large.enroll("again", shown)


@pytest.mark.parametrize("pose", POSES)
def test_a_small_gallery_refuses_a_mirror_image_in_any_pose(gallery, monkeypatch, pose):
    monkeypatch.setattr(search, "UNUSUAL_UNLISTED_LIMIT", 1)
    with pytest.raises(DuplicatePalmError, match="palm-1"):
        gallery.enroll("again", posed(1, pose).mirrored())


@pytest.mark.parametrize("pose", POSES)
def test_long_lists_take_the_place_of_a_slow_full_scan(gallery, scored, monkeypatch, pose):
    monkeypatch.setattr(search, "FULL_SCAN_LIMIT", 100)
    monkeypatch.setattr(search, "LONG_LIST", 60)
    assert not gallery.identify(noise(9999)).exhaustive and 60 <= len(scored) <= 120
    assert gallery.identify(posed(1, pose)).id == "palm-1"


def test_every_picture_of_an_enrolment_is_searched_for_but_only_three_in_full(gallery, scored):
    pictures = [palm(PALMS, capture) for capture in range(9)]
    with pytest.raises(DuplicatePalmError, match="palm-1"):
        gallery.enroll("new", *pictures[:8], palm(1, 1))
    scored.clear()
    gallery.enroll("new", *pictures)
    assert len(scored) <= 2 * (3 * 180 + 6 * (search.USUAL_LIST + 1))


def test_a_change_rereads_only_what_it_changed(gallery, monkeypatch):
    gallery.identify(palm(0, 1), exhaustive=True)
    twin = dataclasses.replace(palm(0), code=palm(0).code[:-1] + b"\1")  # It has the same sketch.
    gallery.enroll("palm-0", twin, replace=True, allow_duplicate=True)
    parsed, parse = [], Tables._parsed
    monkeypatch.setattr(Tables, "_parsed", lambda *both: parsed.append(parse(*both)) or parsed[-1])
    assert gallery.identify(palm(0, 1)).id == "palm-0" and parsed == [twin]


@pytest.mark.parametrize("block", [1000, 162], ids=["within a block", "between blocks"])
def test_duplicates_are_found_in_any_pose(large, monkeypatch, block):
    monkeypatch.setattr(duplicates, "BLOCK_TEMPLATES", block)
    large.enroll_many((f"a {pose}", posed(number, pose)) for number, pose in enumerate(POSES))
    found = {frozenset((pair.first, pair.second)) for pair in large.duplicates()}
    assert found == {
        frozenset((f"a {pose}", f"palm-{number}")) for number, pose in enumerate(POSES)
    }


def test_a_clear_match_ends_the_search(gallery, scored):
    found = gallery.identify(palm(3, 1))
    assert found.id == "palm-3" and len(found.candidates) == 5 and not found.exhaustive
    assert len(scored) == search.FIRST_LIST


def test_a_small_gallery_is_scored_once_in_full_before_it_names_nobody(gallery, scored):
    found = gallery.identify(noise(9999))
    assert found.id is None and found.exhaustive
    assert len(scored) == len(set(scored)) == gallery.template_count


def test_a_lax_rate_does_not_end_the_search_at_a_weak_match(gallery, monkeypatch):
    score = search.score
    monkeypatch.setattr(search, "score", lambda *arguments: score(*arguments).clip(max=5))
    found = gallery.identify(palm(3, 1), fpir=0.5)
    assert found.id == "palm-3" and found.exhaustive


def test_a_name_with_many_templates_leaves_room_for_the_other_candidates(gallery):
    gallery.enroll_many(("many", palm(PALMS, capture)) for capture in range(1, 21))
    assert gallery.template_count == 200
    found = gallery.identify(palm(PALMS), top=3)
    assert found.id == "many" and len(found.candidates) == 3
