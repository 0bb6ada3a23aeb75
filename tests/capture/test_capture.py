import gc
import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import palmcore as pc
from palmcore.capture.selection import Frame, Selection
from palmcore.datasets import synthetic_crop, synthetic_hand, synthetic_scan
from palmcore.gallery import DifferentPalmError, DuplicatePalmError
from palmcore.roi.finders import mediapipe
from tests.showings import captured, empty, frame, held, showing, synthetic, wall

ANA, BEN, STRANGER = 0, 1, 2


def owners(gallery, capture):
    return {gallery.identify(template).id for template in capture.templates}


@pytest.fixture
def networks_run(monkeypatch):
    names, run = [], mediapipe.run_network

    def recording(name, *arguments, **options):
        names.append(name)
        return run(name, *arguments, **options)

    monkeypatch.setattr(mediapipe, "run_network", recording)
    return names


def test_a_showing_is_named_while_held_and_after_it_has_left(gallery):
    capture = pc.Capture()
    steps = [capture.add(picture) for picture in showing(synthetic(ANA, 1), wall(), hold=6)]
    assert (steps[0].reason, steps[0].done, steps[0].progress) == ("no_hand", False, 0)
    assert steps[13].done and steps[13].usable and steps[13].progress == 1
    assert not steps[-1].usable
    assert gallery.identify(capture).id == "ana"
    assert gallery.verify("ana", capture) and not gallery.verify("ben", capture)


def test_a_turning_hand_costs_one_small_network_a_frame(networks_run):
    capture = captured(held(ANA))
    networks_run.clear()
    assert all(capture.add(frame(synthetic(ANA, 1), wall(), turn=8 * n)) for n in (1, 2, 3))
    assert networks_run == ["hand_landmark_lite"] * 3


@pytest.mark.parametrize("step", [(0, 0), (8, 0), (-5, 6)])
def test_a_sliding_hand_takes_its_crop_along_and_costs_a_third(networks_run, step):
    capture, picture = captured(held(ANA)), held(ANA)[-1]
    start = capture.add(picture).corners.mean(axis=0)
    networks_run.clear()
    for shift in np.arange(1, 7)[:, None] * step:
        corners = capture.add(np.roll(picture, shift, axis=(1, 0))).corners
        assert np.abs(corners.mean(axis=0) - start - shift).max() < 5
    assert networks_run == ["hand_landmark_lite"] * 2


@pytest.mark.parametrize(
    "frames",
    [
        lambda: [synthetic_hand(ANA, 1)] * 4,
        lambda: [synthetic_hand(ANA, n, rotation=90 * n) for n in range(1, 5)],
        lambda: [synthetic_hand(ANA, n, size=(300 * n, 480)) for n in range(1, 5)],
        lambda: [synthetic_scan(ANA, n) for n in range(1, 5)],
    ],
    ids=["one picture", "jumps", "sizes", "scans"],
)
def test_frames_need_not_be_a_smooth_film(gallery, frames):
    capture = captured(frames())
    assert capture.done and capture.showings == 1
    assert gallery.identify(capture).id == "ana"


@pytest.mark.parametrize("gap", [0, 2, 5])
def test_another_hand_takes_over_and_is_never_mixed_in(gallery, gap):
    capture = captured([*held(ANA), *[empty()] * gap])
    assert capture.done
    for picture in held(BEN):
        step = capture.add(picture)
        assert owners(gallery, capture) in ([{"ben"}] if step.done else [{"ana"}, {"ben"}])
    assert capture.done and capture.showings == 2


def test_one_odd_frame_does_not_cost_the_showing(gallery):
    capture = captured(held(ANA)[:4])
    assert not capture.add(held(BEN)[0]).done
    assert capture.add(held(ANA)[4]).done
    assert owners(gallery, capture) == {"ana"} and capture.showings == 1


def test_a_hand_that_returns_begins_another_showing():
    capture = captured([*held(ANA)[:4], *[empty()] * 4, held(ANA)[4]])
    assert (capture.showings, len(capture.templates), capture.done) == (2, 1, False)


def test_a_slow_dissolve_does_not_link_two_hands(gallery):
    capture = captured(held(ANA))
    for share in np.linspace(0, 1, 12):
        capture.add((1 - share) * held(ANA)[0] + share * held(BEN)[0])
        scores = pc.compare_all(capture.templates, capture.templates)
        assert scores.min() > 6


@settings(max_examples=8)
@given(st.lists(st.tuples(st.sampled_from([ANA, BEN, None]), st.integers(1, 4)), max_size=4))
def test_any_sequence_of_hands_leaves_one_palm(gallery, runs):
    capture = pc.Capture()
    for palm, count in runs:
        for picture in [empty()] * count if palm is None else held(palm)[:count]:
            step = capture.add(picture)
            found = owners(gallery, capture)
            assert len(found) <= 1 and len(capture.templates) <= 3
            if step.done and step.usable:
                assert found == {["ana", "ben"][palm]}


def test_the_best_and_most_different_frames_are_kept():
    def crop(capture, noise):
        grain = np.random.default_rng(noise).normal(0, 1, (128, 128))
        return pc.encode(synthetic_crop(0, capture) + grain, cropped=True)

    twins = [Frame(crop(0, n), 0.9 - n / 100, None) for n in range(3)]
    other, poor = Frame(crop(1, 0), 0.8, None), Frame(crop(2, 0), 0.3, None)
    selection = Selection.of(twins[0])
    for picture in *twins[1:], other, poor:
        selection = selection.offered(picture)
    assert len(selection.frames) == 3
    assert selection.frames[0] == twins[0] and selection.frames[-1] == other


def test_memory_does_not_grow_with_frames():
    capture = captured(held(ANA))
    tracemalloc.start()
    try:
        sizes = []
        for _ in range(2):
            for number in range(30):
                capture.add(np.roll(held(ANA)[number % 6], number % 7, axis=0))
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert sizes[1] - sizes[0] < 30_000 and sizes[1] < empty().nbytes / 4


@pytest.mark.parametrize("frames", [[], [empty()] * 2], ids=["no frames", "no hand"])
def test_no_palm_gives_no_decision(gallery, frames):
    capture = captured(frames)
    for call in (
        gallery.identify,
        lambda c: gallery.verify("ana", c),
        lambda c: gallery.enroll("c", c),
    ):
        with pytest.raises(pc.CaptureError) as refusal:
            call(capture)
        assert refusal.value.reason == "no_hand"


@pytest.mark.parametrize(
    ("frames", "kept"),
    [
        ("PBBBBP", False),
        ("BBPBBP", False),
        ("PPB", True),
        ("BBBBPPP", False),
        ("BBBBBPPPPPP", True),
    ],
)
def test_a_palm_in_odd_frames_of_a_back_gives_no_decision(monkeypatch, enrolled, frames, kept):
    seen = {
        "P": (pc.Assessment(True, 0.9, "ok", ""), enrolled["ana"]),
        "B": (pc.Assessment(False, 0, "back_of_hand", "turn it"), None),
    }
    monkeypatch.setattr("palmcore.capture.showing.examine", lambda name, *_: seen[name])
    assert bool(captured(frames).templates) == kept


def test_an_unreadable_frame_changes_nothing():
    capture = captured(held(ANA))
    before = capture.templates
    with pytest.raises(pc.ImageError):
        capture.add(b"not a picture")
    assert capture.done and capture.templates == before


@pytest.mark.parametrize("rate", [1e-3, 1e-6])
def test_the_rate_holds_however_often_a_showing_is_asked_about(gallery, rate):
    """Each template that is tried has a chance of 10**-threshold against each that is enrolled."""
    capture, lowest = pc.Capture(), {}
    for picture in held(STRANGER, 12):
        capture.add(picture)
        found = gallery.identify(capture, fpir=rate)
        assert not found and gallery.identify(capture, fpir=rate).threshold == found.threshold
        for template in capture.templates:
            lowest[template] = min(lowest.get(template, math.inf), found.threshold)
    assert len(lowest) >= 3
    assert gallery.template_count * sum(10**-threshold for threshold in lowest.values()) <= rate


def test_a_first_decision_counts_each_frame_twice(gallery):
    capture = captured(held(ANA))
    assert gallery.verify("ana", capture).threshold == pytest.approx(6 + math.log10(2 * 3))


def test_enrolling_captures(gallery):
    stranger = captured(held(STRANGER))
    with pytest.raises(DifferentPalmError) as refusal:
        gallery.enroll("ana", captured(held(ANA)), stranger)
    assert refusal.value.strays == (1,)
    with pytest.raises(DuplicatePalmError):
        gallery.enroll("also ben", captured(held(BEN)))
    assert gallery.enroll("chloe", stranger) == 3
    assert gallery.identify(synthetic_hand(STRANGER, 2)).id == "chloe"


@pytest.mark.parametrize("load", ["enroll_each", "enroll_many"])
def test_a_bulk_load_takes_the_best_frame_of_a_capture(gallery, load):
    capture = captured(held(STRANGER))
    enrolled, refused = getattr(gallery, load)([("nobody", pc.Capture()), ("chloe", capture)])
    assert enrolled == 1 and [each.error.reason for each in refused] == ["no_hand"]
    assert gallery.templates("chloe") == [capture.templates[0]]


def test_a_gallery_of_scanner_crops():
    with pc.Gallery() as gallery:
        gallery.enroll("ana", pc.extract_roi(synthetic_scan(ANA), geometry="scanner"))
        scans = [synthetic_scan(ANA, n) for n in (1, 2, 3)]
        assert gallery.identify(captured(scans, geometry="scanner")).id == "ana"
        with pytest.raises(pc.IncomparableError):
            gallery.identify(captured(scans))
