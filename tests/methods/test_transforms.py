import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import fft, signal

from palmcore import InputError, PalmcoreError, ops
from palmcore.datasets import synthetic_crop
from palmcore.methods import DCT, FFT, Directional, Gabor, Pixels

TRANSFORMS = [DCT, FFT, Gabor, Pixels, Directional]
shapes = st.tuples(st.integers(4, 40), st.integers(4, 40))
dtypes = st.sampled_from([np.uint8, np.int16, np.float32, np.float64])


def crops(shape=(32, 32), dtype=np.uint8):
    height, width = shape
    return np.random.default_rng(0).integers(0, 256, (3, height, 2 * width)).astype(dtype)[..., ::2]


def standardized(images):
    centred = images - images.mean(axis=(1, 2), keepdims=True, dtype=float)
    return centred / centred.std(axis=(1, 2), keepdims=True)


def assert_rows(features, expected):
    expected = expected.reshape(len(expected), -1)
    np.testing.assert_allclose(features, expected, atol=3e-5 * np.abs(expected).max())


@given(shapes, dtypes)
def test_dct_is_the_corner_of_scipys(shape, dtype):
    images = crops(shape, dtype)
    expected = fft.dctn(standardized(images), axes=(1, 2), norm="ortho")[:, :16, :16]
    assert_rows(DCT().fit_transform(images), expected)


@given(shapes, dtypes)
def test_fft_is_the_corner_of_scipys_less_the_lowest(shape, dtype):
    images = crops(shape, dtype)
    corner = fft.fft2(standardized(images), norm="ortho")[:, :16, :16]
    kept = corner[:, np.indices(corner.shape[1:]).max(axis=0) >= 3]
    assert_rows(FFT().fit_transform(images), np.abs(kept))
    assert_rows(FFT(values="complex").fit_transform(images), np.hstack([kept.real, kept.imag]))


@pytest.mark.parametrize(
    ("shape", "dtype", "angles", "step"),
    [((64, 48), np.uint8, 12, 8), ((21, 37), np.float64, 5, 3), ((5, 9), np.float32, 2, 8)],
)
def test_gabor_is_the_two_dimensional_convolution(shape, dtype, angles, step):
    images, sigma, expected = crops(shape, dtype), 2 * np.pi, []
    for scale, angle in np.ndindex(3, angles):
        k, turn = np.pi / 2 / 2 ** (scale / 2), np.pi * angle / angles
        radius = round(4 * sigma / k)
        y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
        wave = np.exp(1j * k * (x * np.cos(turn) + y * np.sin(turn))) - np.exp(-(sigma**2) / 2)
        kernel = (k / sigma) ** 2 * np.exp(-(k**2) * (x**2 + y**2) / (2 * sigma**2)) * wave
        padded = np.pad(standardized(images), [(0, 0), (radius,) * 2, (radius,) * 2], "reflect")
        response = signal.fftconvolve(padded, kernel[None], "valid", axes=(1, 2))
        top, left = (min(step, side) // 2 for side in shape)
        expected.append(np.abs(response[:, top::step, left::step]))
    assert_rows(Gabor(angles=angles, step=step).fit_transform(images), np.stack(expected, axis=1))


@given(shapes, dtypes)
def test_pixels_are_flattened_and_standardized(shape, dtype):
    images = crops(shape, dtype)
    assert_rows(Pixels().fit_transform(images), standardized(images))
    assert_rows(Pixels(standardize=False).fit_transform(images), images)


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_pixels_of_any_magnitude_standardize_alike(scale):
    assert_rows(Pixels().fit_transform(np.float32(scale) * crops()), standardized(crops()))


@pytest.mark.parametrize("turn", [False, True])
def test_directional_codes_the_orientation_map(turn):
    turned = [np.rot90(crop, turn) for crop in crops()]
    indices = ops.orientation_map(turned, polarity="dark", angles=6)
    options = {"polarity": "dark", "angles": 6, "turn": turn}
    assert_rows(Directional(**options).fit_transform(crops()), indices)
    doubled = 2 * np.pi / 6 * indices
    circle = np.stack([np.cos(doubled), np.sin(doubled)], axis=-1)
    assert_rows(Directional("circular", **options).fit_transform(crops()), circle)


def test_directions_survive_brightness_and_contrast():
    crop = synthetic_crop(0)[None]
    relit = Directional().fit_transform(0.3 * crop + 90)
    assert np.mean(relit == Directional().fit_transform(crop)) > 0.999


def test_the_papers_feature_counts():
    counts = [len(kind().fit(crops((128, 128))).get_feature_names_out()) for kind in TRANSFORMS]
    assert counts == [256, 247, 36 * 256, 128**2, 128**2]


@pytest.mark.parametrize("kind", TRANSFORMS)
def test_flat_crops_and_empty_batches(kind):
    fitted = kind().fit(crops())
    flat = fitted.transform(np.full((2, 32, 32), 0.1, np.float32))
    assert not flat.any()
    assert fitted.transform(crops()[:0]).shape == (0, flat.shape[1])


@pytest.mark.parametrize("kind", TRANSFORMS)
def test_bad_crops_are_refused(kind):
    with pytest.raises(PalmcoreError, match="not fitted"):
        kind().transform(crops())
    for images, cause in [
        (crops()[0], "3 dimensions"),
        (crops((32, 31)), "was fitted on"),
        (crops() * np.nan, "NaN|finite"),
    ]:
        with pytest.raises(InputError, match=cause):
            kind().fit(crops()).transform(images)


@pytest.mark.parametrize(
    "transform",
    [
        DCT(0),
        FFT(skip=16),
        FFT(values="real"),
        Gabor(step=0),
        Directional("x"),
        Directional(size=4),
    ],
    ids=repr,
)
def test_bad_parameters_are_refused_at_fit(transform):
    with pytest.raises(InputError):
        transform.fit(crops())
