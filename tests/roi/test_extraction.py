import io
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import palmcore as pc
from palmcore.datasets import draw_hand, synthetic_crop, synthetic_hand, synthetic_scan
from palmcore.ops.cropping import may_show_outline
from palmcore.roi import roi_from_crop

HAND = draw_hand(1, colour=True, rotation=25)


def points(xy):
    return np.asarray(xy) @ [1, 1j]


def offset(corners, other):
    """The farthest that a corner moved, in sides of the square."""
    a, b = points(corners), points(other)
    return np.abs(a - b).max() / abs(a[1] - a[0])


def reason_for(image, **options):
    with pytest.raises(pc.CaptureError) as refusal:
        pc.extract_roi(image, **options)
    return refusal.value.reason


def jpeg(pixels, **options):
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=95, **options)
    return buffer.getvalue()


@given(
    palm=st.integers(0, 5),
    rotation=st.integers(0, 359),
    side=st.sampled_from(["left", "right"]),
    spread=st.sampled_from([0, 0.2, 0.6, 1]),
    tone=st.sampled_from([0, 0.5, 1]),
    background=st.sampled_from([5, 250, (30, 60, 150), (40, 130, 60)]),
)
def test_the_gaps_are_found_in_any_pose(palm, background, **pose):
    drawn = draw_hand(palm, background=background, colour=not np.isscalar(background), **pose)
    roi = pc.extract_roi(drawn.image)
    left, right = points(roi.gaps)
    for gap in points(drawn.gaps[::2]):
        assert min(abs(gap - left), abs(gap - right)) < 0.15 * abs(right - left)
    assert ((points(drawn.wrist) - left) / (right - left)).imag > 1
    assert roi.mask.mean() > 0.95


def test_open_and_closed_fingers_give_the_same_crop():
    open_, closed = (
        pc.extract_roi(synthetic_hand(2, spread=spread, jitter=0)) for spread in (1, 0)
    )
    assert offset(open_.corners, closed.corners) < 0.12
    assert pc.verify(open_, closed)


def test_a_mirrored_hand_is_another_palm():
    roi, mirrored = pc.extract_roi(HAND.image), pc.extract_roi(HAND.image[:, ::-1])
    assert pc.verify(roi, pc.encode(mirrored.image[:, ::-1], cropped=True))
    assert not pc.verify(roi, mirrored)


@pytest.mark.parametrize(("geometry", "name"), [("palm", "palm-1"), ("scanner", "scanner-1")])
def test_the_geometries_never_change(geometry, name):
    """Stored templates depend on these numbers."""
    noise = np.random.default_rng(0).integers(0, 40, (400, 400), np.uint8)
    noise[:100, ::20] = 255
    roi = pc.extract_roi(noise, geometry=geometry, gaps=[(150, 100), (250, 100)])
    side, top = {"palm": (117, 118), "scanner": (128, 120)}[geometry]
    expected = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * side + (200 - side / 2, top)
    assert (roi.geometry, roi.image.shape, roi.image.dtype) == (name, (128, 128), np.uint8)
    assert np.allclose(roi.corners, expected)


def test_the_scanner_crop_keeps_the_scale():
    corners = points(pc.extract_roi(synthetic_scan(0), geometry="scanner").corners)
    assert abs(corners[1] - corners[0]) == pytest.approx(128)
    assert (corners[3] - corners[0]).real > 115


def test_channel_order_does_not_matter():
    rgb, bgr = pc.extract_roi(HAND.image), pc.extract_roi(HAND.image[..., ::-1].copy())
    assert offset(rgb.corners, bgr.corners) < 0.005
    assert np.abs(rgb.image.astype(int) - bgr.image).mean() < 1


@pytest.mark.parametrize("scale", [110, 300])
def test_a_large_jpeg_gives_the_crop_of_its_full_decode(scale):
    drawn = draw_hand(0, size=(5 * scale, 5 * scale), scale=scale, noise=0).image
    photo = np.pad(drawn, [(300, 2103 - len(drawn)), (901, 2200 - len(drawn))], constant_values=20)
    exif = Image.Exif()
    exif[0x0112] = 6
    full, reduced = (
        pc.extract_roi(photo),
        pc.extract_roi(io.BytesIO(jpeg(np.rot90(photo), exif=exif))),
    )
    assert offset(full.corners, reduced.corners) < 0.07
    assert pc.compare(full, reduced) > 20
    sharpness = [np.diff(roi.image.astype(float)).std() for roi in (full, reduced)]
    assert sharpness[1] > 0.8 * sharpness[0]
    assert offset(full.corners, pc.extract_roi(jpeg(photo), gaps=full.gaps).corners) < 0.03


def cluttered(drawn):
    blocks = np.random.default_rng(0).integers(0, 256, (30, 30, 3), np.uint8)
    return np.where(drawn.mask[..., None], drawn.image, blocks.repeat(16, 0).repeat(16, 1))


def landmarks_of(drawn):
    index, little = points(drawn.gaps[::2])
    up = (index + little) / 2 - points(drawn.wrist)
    up *= 0.6 * abs(little - index) / abs(up)
    joints = np.full(21, points(drawn.wrist))
    knuckles = index + (little - index) * np.array([-0.25, 0.25, 0.75, 1.25]) - up / 3
    joints[5::4], joints[6::4] = knuckles, knuckles + up
    return np.column_stack([joints.real, joints.imag])


@pytest.mark.parametrize("side", ["left", "right"])
def test_the_callers_points_serve_on_any_background(side):
    drawn = draw_hand(4, colour=True, rotation=130, side=side)
    plain, landmarks = pc.extract_roi(drawn.image), landmarks_of(drawn)
    shares = np.column_stack([(landmarks + 0.5) / 480, np.zeros(21)])
    objects = [SimpleNamespace(x=x, y=y, z=z) for x, y, z in shares]  # as MediaPipe gives them
    for hint in (
        {"gaps": drawn.gaps[::2]},
        {"gaps": drawn.gaps[::-2]},
        {"landmarks": landmarks},
        {"landmarks": shares},
        {"landmarks": objects},
        {"landmarks": SimpleNamespace(landmark=objects)},
    ):
        assert offset(plain.corners, pc.extract_roi(image=drawn.image, **hint).corners) < 0.08
        assert pc.verify(plain, pc.extract_roi(cluttered(drawn), **hint))


@pytest.mark.parametrize(
    "options",
    [
        {"geometry": "hand"},
        {"gaps": [(5, 5)]},
        {"gaps": [(50, 50), (50, 50)]},
        {"gaps": [(np.nan, 5), (50, 5)]},
        {"landmarks": np.ones((20, 2))},
        {"gaps": HAND.gaps[::2], "landmarks": np.ones((21, 2))},
    ],
)
def test_bad_arguments_are_refused(options):
    with pytest.raises(pc.InputError):
        pc.extract_roi(HAND.image, **options)


Y, X = np.mgrid[:300, :400]
NOT_HANDS = {
    "blank": X * 0,
    "gradient": X // 2,
    "stripes": X // 20 % 2 * 255,
    "noise": np.random.default_rng(0).integers(0, 256, (300, 400, 3)),
    "disc": (np.hypot(X - 200, Y - 150) < 90) * 200,
    "box": ((abs(X - 200) < 120) & (abs(Y - 150) < 60)) * 200,
    "pixel": X[:1, :1],
    "line": X[:1] // 2,
}


@pytest.mark.parametrize("name", NOT_HANDS)
def test_no_hand_is_invented(name):
    assert reason_for(NOT_HANDS[name].astype(np.uint8)) == "no_hand"


def test_a_far_hand_is_asked_closer():
    assert reason_for(synthetic_hand(0, scale=25)) == "too_small"


def test_a_cut_palm_is_masked_then_refused():
    drawn = draw_hand(0, jitter=0)
    top, bottom = np.sort(pc.extract_roi(drawn.image).corners[:, 1]).reshape(2, 2).mean(axis=1)
    mask = pc.extract_roi(drawn.image[: int(top + 0.8 * (bottom - top))]).mask
    assert mask[:85].all()
    assert not mask[-5:].any()
    assert reason_for(drawn.image[: int(top + 0.4 * (bottom - top))]) == "cut_off"


@pytest.mark.parametrize("size", [128, 400])
def test_a_crop_passed_as_a_hand_names_cropped(size):
    with pytest.raises(pc.CaptureError, match="cropped"):
        pc.extract_roi(synthetic_crop(0, size=size))


@pytest.mark.parametrize(
    "image",
    [HAND.image, synthetic_scan(0), *(synthetic_hand(0, size=(n, 128)) for n in (128, 140))],
)
def test_a_hand_passed_as_a_crop_names_cropped(image):
    with pytest.raises(pc.CaptureError, match="cropped") as refusal:
        roi_from_crop(image)
    assert refusal.value.reason == "whole_hand"


def test_a_crop_with_a_painted_corner_is_not_searched_for_a_hand():
    crop = synthetic_crop(0)
    assert not may_show_outline(np.where(np.tri(128, k=-60), 0, crop))


def test_a_crop_of_any_size_comes_to_128():
    crop = synthetic_crop(0)
    assert np.shares_memory(roi_from_crop(crop).image, crop)
    roi = roi_from_crop(Image.fromarray(crop).resize((333, 301)).convert("RGB"))
    assert np.abs(roi.image.astype(int) - crop).mean() < 3
    assert (roi.geometry, roi.corners[2].tolist(), roi.mask.all()) == (
        "given-1",
        [332.5, 300.5],
        True,
    )


def test_a_crop_with_a_black_border_is_still_a_crop():
    assert roi_from_crop(np.pad(synthetic_crop(0, size=100), 14)).geometry == "given-1"
