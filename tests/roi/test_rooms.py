"""Ordinary rooms and phone photos. Run with -s to print the figures of docs/cropping.md."""

from functools import partial

import numpy as np
import pytest

import palmcore as pc
from palmcore.images import read_image
from palmcore.ops.runtime import map_in_threads
from tests import scenes
from tests.real import THRESHOLD, all_scores


def crops(images, **options):
    return list(map_in_threads(partial(pc.extract_roi, **options), images))


@pytest.fixture(scope="module")
def rooms(data_dir):
    return list(scenes.rooms(data_dir))


@pytest.fixture(scope="module")
def on_white(data_dir):
    paths = sorted((data_dir / "hands/11k").rglob("*.jpg"))
    return paths, [read_image(path, least_side=600).pixels for path in paths]


@pytest.mark.parametrize(("finder", "least"), [("auto", 56), ("outline", 0)])
def test_near_palms_are_cropped_and_nothing_else(rooms, finder, least):
    results = crops((room.pixels for room in rooms), finder=finder)
    found = [(room, roi) for room, roi in zip(rooms, results, strict=True) if type(roi) is pc.Roi]
    near = sum(room.near for room, _ in found)
    print(f"\n{finder}: {near} of {sum(room.near for room in rooms)} near, {len(found)} in all")
    assert near >= least
    assert [room.name for room, roi in found if not room.holds(roi)] == []


@pytest.mark.parametrize("finder", ["auto", "outline"])
def test_a_room_without_the_hand_gives_no_crop(rooms, finder):
    results = crops((room.above_the_hand for room in rooms), finder=finder)
    assert all(isinstance(result, pc.CaptureError) for result in results)


def test_pasted_hands_match_their_plain_photos_and_no_others(rooms, on_white):
    paths, photos = on_white
    tallest = sorted(rooms, key=lambda room: -room.box[1])[:20]
    pasted = [scenes.pasted(p, tallest[i % 20].above_the_hand) for i, p in enumerate(photos)]
    scores, _ = all_scores(photos + pasted)
    own = np.diagonal(scores, len(photos)) >= THRESHOLD
    print(f"\n{own.sum()} of {len(own)} match their plain photo")
    assert own.mean() >= 0.98
    palms = np.tile([path.parent.name for path in paths], 2)
    assert scores[palms[:, None] != palms].max() < THRESHOLD


def test_the_side_is_told(on_white):
    paths, photos = on_white
    sides = [roi.side for roi in crops(photos)]
    right = [path.parent.name.endswith(side) for path, side in zip(paths, sides, strict=True)]
    print(f"\nside: {sum(right)} of {len(right)}")
    assert np.mean(right) >= 0.99


def test_either_finder_gives_a_matching_crop(on_white):
    photos = on_white[1][::3]
    both = (pc.encode_batch(photos, finder=finder) for finder in ("network", "outline"))
    matches = [
        type(a) is type(b) is pc.Template and bool(pc.verify(a, b))
        for a, b in zip(*both, strict=True)
    ]
    assert np.mean(matches) >= 0.98


def test_backs_of_hands_are_refused(data_dir):
    results = crops(sorted((data_dir / "hands/backs").iterdir()))
    reasons = [getattr(result, "reason", "accepted") for result in results]
    print(f"\nbacks: {reasons.count('accepted')} accepted, {reasons.count('back_of_hand')} named")
    assert reasons.count("accepted") <= 1
    assert reasons.count("back_of_hand") >= 30


def test_flat_palms_are_cropped_over_patterned_cloth(data_dir):
    edge_on = {"005", "007", "015", "019"}  # model-labelled
    paths = [path for path in (data_dir / "hands/cloth").iterdir() if path.stem not in edge_on]
    assert [type(result) for result in crops(paths)] == [pc.Roi] * 7


def test_phone_photos_on_a_desk(data_dir):
    paths = sorted((data_dir / "hands/desk").rglob("*.*"))
    palms = np.array([path.parent.name for path in paths])
    accepted = all_scores(paths)[0] >= THRESHOLD
    true_pairs = np.triu(palms[:, None] == palms, 1) & (palms != "p001")
    print(f"\ndesk: {accepted[true_pairs].sum()} of {true_pairs.sum()}")
    assert accepted[true_pairs].mean() >= 0.98
    assert not accepted[palms[:, None] != palms].any()
