import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra import numpy as hnp
from scipy.ndimage import gaussian_filter

import palmcore as pc
from palmcore.datasets import draw_hand, synthetic_hand
from palmcore.images import read_image
from tests import showings


def test_a_good_picture_and_its_points_in_the_full_size_frame():
    drawn = draw_hand(0, size=(1400, 1400), colour=True)
    seen = pc.assess(photo := showings.jpeg(drawn.image))
    assert seen and (seen.reason, seen.side) == ("ok", "right")
    assert seen.quality == pc.encode(photo).quality > 0.8
    np.testing.assert_allclose(seen.corners, pc.extract_roi(photo).corners)
    assert np.abs(seen.landmarks[4::4] - drawn.fingertips).max() < 70


@pytest.mark.parametrize(
    ("picture", "reason", "word"),
    [
        (showings.empty, "no_hand", "palm"),
        (lambda: showings.empty() // 8, "no_hand", "more light"),
        (lambda: synthetic_hand(0, scale=30), "too_small", "closer"),
        (
            lambda: showings.frame(showings.synthetic(0), showings.wall(), 230j),
            "cut_off",
            "centre",
        ),
        (lambda: showings.smeared(synthetic_hand(0), 12 + 6j), "blurred", "still"),
    ],
)
def test_advice(picture, reason, word):
    seen = pc.assess(picture())
    assert (seen.usable, seen.reason) == (False, reason) and word in seen.advice


def test_quality_falls_with_blur():
    hand = synthetic_hand(0).astype(np.float32)
    qualities = [pc.assess(gaussian_filter(hand, sigma)).quality for sigma in (0, 1.2, 2.5)]
    assert qualities[0] > qualities[1] > qualities[2]


@settings(max_examples=10)
@given(hnp.arrays(np.uint8, hnp.array_shapes(min_dims=2, max_dims=2, max_side=40)))
def test_any_readable_picture_is_answered(pixels):
    seen = pc.assess(pixels)
    assert not seen.usable and seen.quality == 0 and seen.advice


def test_real_photos_are_usable_until_the_hand_moves(data_dir):
    """These are the odd palms, which the weights were not fitted on."""
    folders = sorted((data_dir / "hands/11k").iterdir())[1::2]
    sharp, moved = [], []
    for number, folder in enumerate(folders):
        photo = read_image(min(folder.iterdir()), 600).pixels
        sharp.append(seen := pc.assess(photo))
        side = np.linalg.norm(seen.corners[1] - seen.corners[0])
        moved.append(pc.assess(showings.smeared(photo, side / 8 * np.exp(1j * number))))
    assert sum(map(bool, sharp)) >= len(folders) - 1
    assert np.mean([seen.reason == "blurred" for seen in moved]) >= 0.85
