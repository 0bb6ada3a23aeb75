"""A search by shortlist finds what the full scan finds, and does no more work than it needs."""

import pytest

import palmcore as pc
from palmcore.gallery import DuplicatePalmError, duplicates, index, search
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
    monkeypatch.setattr(index, "FULL_SCAN_LIMIT", 1)
    for length in "FIRST_LIST", "USUAL_LIST", "UNUSUAL_LIST":
        monkeypatch.setattr(search, length, 1)
    monkeypatch.setattr(duplicates, "SHORTLIST", 2)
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
        for shown in probe, probe.mirrored():
            with pytest.raises(DuplicatePalmError, match=f"palm-{number}"):
                large.enroll("again", shown)


def test_duplicates_are_found_in_any_pose(large):
    large.enroll_many((pose, posed(number, pose)) for number, pose in enumerate(POSES))
    found = {frozenset((pair.first, pair.second)) for pair in large.duplicates()}
    assert found == {frozenset((pose, f"palm-{number}")) for number, pose in enumerate(POSES)}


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
