"""What the networks add to the outline, on synthetic hands, and how they behave in a process."""

import sys

import numpy as np
import pytest
from PIL import Image

import palmcore as pc
from palmcore.datasets import draw_hand, synthetic_crop, synthetic_hand, synthetic_scan
from palmcore.roi.finders.pose import MEAN_HAND, Pose
from palmcore.roi.refusals import ADVICE
from tests.hardening.processes import run_python


def room(seed=0):
    blocks = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8)
    return blocks.repeat(80, axis=0).repeat(60, axis=1)


def in_a_room(drawn):
    return np.where(drawn.mask[..., None], drawn.image, room())


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_hand_in_a_room_matches_its_plain_photo(side):
    drawn = draw_hand(3, colour=True, side=side, rotation=20)
    roi = pc.extract_roi(in_a_room(drawn))
    assert (roi.side, roi.geometry) == (side, "palm-2")
    assert pc.verify(roi, pc.extract_roi(drawn.image, finder="outline"))


def test_strangers_before_one_scene_do_not_match():
    pictures = [in_a_room(draw_hand(palm, colour=True)) for palm in range(5)]
    assert np.array_equal(pc.compare_all(pictures, pictures) >= 6, np.eye(5))


@pytest.mark.parametrize("finder", ["auto", "network", "outline"])
def test_an_empty_room_has_no_hand(finder):
    for seed in range(8):
        with pytest.raises(pc.CaptureError):
            pc.extract_roi(room(seed), finder=finder)


@pytest.mark.parametrize("order", [1, -1])
def test_the_nearest_of_two_hands_is_taken(order):
    near, far = (synthetic_hand(i, colour=True, scale=s) for i, s in enumerate([100, 70]))
    assert pc.verify(np.hstack([near, far][::order]), near)


def test_a_tilt_is_undone():
    photo = Image.fromarray(synthetic_hand(1, colour=True, jitter=0))
    roi = pc.extract_roi(photo.resize((photo.width, photo.height * 7 // 10)), finder="network")
    across, down = (np.hypot(*(roi.corners[i] - roi.corners[0])) for i in (1, 3))
    assert down < 0.9 * across
    assert pc.verify(roi, photo)


@pytest.mark.parametrize("mirror", [False, True])
def test_poses_are_judged_from_landmarks(mirror):
    def fault(joints):
        joints = (300 + 200j) + (60 + 45j) * (joints.conj() if mirror else joints)
        return Pose.of(joints).fault(joints)

    curled, thumb_in = MEAN_HAND.copy(), MEAN_HAND.copy()
    curled[12], thumb_in[4] = MEAN_HAND[10], 0.2 + 0.8j
    assert fault(MEAN_HAND) is None
    assert fault(curled) == fault(thumb_in) == "not_open"
    assert fault(0.4 * MEAN_HAND.real + 1j * MEAN_HAND.imag) == "not_facing"


def test_advice_is_for_the_person_at_the_camera():
    with pytest.raises(pc.CaptureError, match="cropped=True") as refusal:
        pc.extract_roi(synthetic_crop(0))
    for advice in [refusal.value.advice, *ADVICE.values()]:
        assert not {"=", "-", "_"} & set(advice)


def test_an_unknown_finder_is_refused():
    with pytest.raises(pc.InputError, match="finder"):
        pc.encode(synthetic_hand(0), finder="neural")


def test_the_networks_load_only_when_needed_and_print_nothing(tmp_path):
    Image.fromarray(synthetic_scan(0)).save(tmp_path / "scan.png")
    Image.fromarray(synthetic_hand(0, colour=True)).save(tmp_path / "hand.png")
    code = """
        import sys
        import palmcore as pc
        pc.encode(sys.argv[1]), pc.encode(sys.argv[2], finder="outline")
        assert "ai_edge_litert" not in sys.modules
        pc.encode(sys.argv[2])
        assert "ai_edge_litert" in sys.modules
    """
    assert run_python(code, tmp_path / "scan.png", tmp_path / "hand.png") == ""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
def test_threads_and_forks_give_the_same_templates():
    code = """
        import multiprocessing, warnings
        from concurrent.futures import ThreadPoolExecutor
        import palmcore as pc
        from palmcore.datasets import synthetic_hand
        warnings.simplefilter("ignore", DeprecationWarning)
        photos = [synthetic_hand(palm, colour=True) for palm in range(4)]
        with ThreadPoolExecutor(4) as threads:
            running = threads.map(pc.encode, photos * 3)
            with multiprocessing.get_context("fork").Pool(2) as forks:
                forked = forks.map(pc.encode, photos)
            assert list(running) == forked * 3 == [pc.encode(photo) for photo in photos] * 3
    """
    assert run_python(code) == ""
