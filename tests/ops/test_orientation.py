import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.ndimage import gaussian_filter

import palmcore as pc
from palmcore.ops import orientation_map
from tests.filters import anisotropic_bank, responses


def texture(shape, seed=0):
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=shape), 1.5)
    return np.clip(128 + 150 * noise, 0, 255)


def agreement(indices, image, sign=1, **shape):
    """Return the share of equal pixels, having checked that the others are near-ties."""
    bank = anisotropic_bank(**shape)
    expected = sign * responses(image, bank)
    chosen = np.take_along_axis(expected, indices[None].astype(int), 0)[0]
    reach = np.abs(bank).sum(axis=(1, 2)).max() * np.abs(np.asarray(image, float)).max()
    assert (chosen - expected.min(axis=0)).max() <= 2e-5 * reach
    # On the reflected border t and pi - t tie exactly, which float64 rounding must not decide.
    lowest_winner = np.argmax(expected <= expected.min(axis=0) + 1e-12 * reach, axis=0)
    return np.mean(indices == lowest_winner)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
def test_agrees_with_the_formula(isa, threads, dtype):
    images = np.stack([texture((140, 77), seed) for seed in range(2)]).astype(dtype)
    assert agreement(orientation_map(images)[1], images[1]) >= 0.999


def test_agrees_on_real_crops(isa, data_dir):
    for name in ["session1/00001.png", "session2/01234.png"]:
        crop = np.asarray(Image.open(data_dir / "tongji-roi" / name).convert("L"))
        assert agreement(orientation_map(crop), crop) >= 0.999


@given(
    shape=st.tuples(st.integers(1, 70), st.integers(1, 70)),
    dtype=st.sampled_from(["u1", "i2", ">u2", "i8", "f2", "f4", "f8", "?"]),
    step=st.sampled_from([1, 2, -1]),
    alpha=st.floats(0.5, 8),
    beta=st.floats(0.5, 30),
    radius=st.integers(1, 20),
    angles=st.integers(1, 30),
    zero_mean=st.booleans(),
    dark=st.booleans(),
)
def test_any_image_and_bank(isa, shape, dtype, step, alpha, beta, radius, angles, zero_mean, dark):
    image = texture(shape).astype(dtype)[::step, ::step].T
    bank = {"alpha": alpha, "beta": beta, "size": 2 * radius + 1, "angles": angles}
    indices = orientation_map(
        image, **bank, zero_mean=zero_mean, polarity="dark" if dark else "bright"
    )
    assert indices.shape == image.shape
    agreement(indices, image, -1 if dark else 1, **bank, zero_mean=zero_mean)


@pytest.mark.parametrize(("size", "angles"), [(25, 12), (19, 6), (41, 7), (97, 30)])
@pytest.mark.parametrize("kind", ["texture", "mirrored", "half flat", "faint"])
def test_screening_changes_no_pixel(isa, kind, size, angles):
    """A strip of a few rows is summed directly, and a tall image is screened first."""
    image = texture((150, 70)).astype(np.uint8)
    if kind == "mirrored":  # Exact ties away from the border.
        image = np.hstack([image[:, :35], image[:, 33::-1]])
    elif kind == "half flat":
        image[:, 20:] = 255
    elif kind == "faint":  # Near-ties beside a step that makes the rounding errors large.
        image = image // 100 + np.uint8(250) * (np.arange(70) > 50)
    strip = image[:6]
    tall = np.pad(strip, [(0, 145), (0, 0)], "reflect")
    bank = {"size": size, "angles": angles}
    assert np.array_equal(orientation_map(tall, **bank)[:6], orientation_map(strip, **bank))
    if size < 50:
        agreement(orientation_map(image, **bank), image, **bank)


@pytest.mark.parametrize(("gain", "offset"), [(1e-300, 0), (1e300, 0), (1, 1e9), (1 / 255, -3)])
def test_brightness_and_contrast_do_not_matter(gain, offset):
    image = texture((64, 64))
    assert np.mean(orientation_map(image * gain + offset) == orientation_map(image)) >= 0.999


@pytest.mark.parametrize("level", [np.uint8(255), np.float32(0.3)])
def test_ties_take_the_lowest_index(isa, level):
    assert not orientation_map(np.full((2, 30, 40), level)).any()


def test_an_empty_batch_gives_an_empty_result():
    assert orientation_map(np.empty((0, 8, 8))).shape == (0, 8, 8)


@pytest.mark.parametrize(
    ("images", "options", "cause"),
    [
        (np.ones(5), {}, "dimensions"),
        (np.ones((1, 0, 4)), {}, "empty"),
        (np.ones((4, 4), complex), {}, "real numbers"),
        (np.where(np.eye(40), np.nan, 1), {}, "NaN"),
        (np.float32(np.where(np.eye(40), np.inf, 1)), {}, "infinite"),
        (np.ones((4, 4)), {"size": 24}, "odd"),
        (np.ones((4, 4)), {"alpha": 0}, "alpha"),
        (np.ones((4, 4)), {"angles": 257}, "angles"),
        (np.ones((4, 4)), {"polarity": "up"}, "polarity"),
    ],
)
def test_bad_input_names_the_cause(images, options, cause):
    with pytest.raises(pc.PalmcoreError, match=cause):
        orientation_map(images, **options)
