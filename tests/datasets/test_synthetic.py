import numpy as np
import pytest
from scipy import ndimage

import palmcore as pc
from palmcore.datasets import draw_hand, synthetic_crop, synthetic_hand, synthetic_scan


@pytest.mark.parametrize(
    ("draw", "shape"),
    [(synthetic_crop, (128, 128)), (synthetic_hand, (480, 480)), (synthetic_scan, (284, 384))],
)
def test_a_picture_depends_on_its_palm_capture_and_seed_alone(draw, shape):
    picture = draw(3, 1, seed=2)
    assert (picture.shape, picture.dtype) == (shape, np.uint8)
    for other in draw(4, 1, seed=2), draw(3, 2, seed=2), draw(3, 1, seed=0):
        assert not np.array_equal(picture, other)
    assert np.array_equal(picture, draw(3, 1, seed=2))


def test_captures_of_one_palm_share_lines_and_other_palms_do_not():
    def lines(capture):
        crops = np.array([synthetic_crop(palm, capture) for palm in range(12)], float)
        return [ndimage.gaussian_laplace(crop, 3).ravel() for crop in crops]

    alike = np.corrcoef(lines(0), lines(1))[:12, 12:]
    assert alike.diagonal().min() > 0.4
    assert alike[~np.eye(12, dtype=bool)].max() < 0.25


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("rotation", [0, 70, 200])
def test_landmarks_lie_on_the_outline(side, rotation):
    hand = draw_hand(5, 2, side=side, rotation=rotation, size=(501, 433))
    to_edge = ndimage.distance_transform_edt(hand.mask) + ndimage.distance_transform_edt(~hand.mask)
    x, y = np.rint([*hand.gaps, *hand.fingertips]).astype(int).T
    assert to_edge[y, x].max() < 4
    assert ndimage.label(hand.mask)[1] == 1


def test_the_pose_is_the_one_asked_for():
    right = draw_hand(0, jitter=0, scale=80)
    assert right.gaps[0] - right.gaps[2] == pytest.approx([80, 0])
    assert right.fingertips[2, 1] < right.wrist[1]
    assert (
        draw_hand(0, jitter=0, scale=80, side="left").mask == right.mask[:, ::-1]
    ).mean() > 0.999
    assert (
        draw_hand(0, jitter=0, scale=80, rotation=90).mask == np.rot90(right.mask)
    ).mean() > 0.999


def test_colour_tone_and_background():
    light, dark = (draw_hand(0, colour=True, background=(0, 90, 200), tone=t) for t in (0, 1))
    assert light.image[:20, :20].mean((0, 1)) == pytest.approx([0, 90, 200], abs=1)
    assert dark.image[dark.mask].mean() < 0.6 * light.image[light.mask].mean()


@pytest.mark.parametrize(
    "options",
    [{"capture": -1}, {"size": 300}, {"side": "up"}, {"scale": 0}, {"background": (1, 2)}],
)
def test_bad_options_are_refused_by_name(options):
    with pytest.raises(pc.PalmcoreError, match=next(iter(options))):
        synthetic_hand(0, **options)
