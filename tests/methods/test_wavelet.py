import pickle

import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

import palmcore as pc
from palmcore.methods.wavelet import DWT
from palmcore.ops.separable import separable_magnitudes, separable_transform
from tests.arrays import arrays, assert_close, dtypes, sizes


def standardized(images):
    gaps = images.astype(float) - images.astype(float).mean(axis=(1, 2), keepdims=True)
    deviations = gaps.std(axis=(1, 2), keepdims=True)
    return gaps / np.where(deviations > 0, deviations, 1)


@given(st.data(), st.tuples(sizes, sizes, sizes, sizes), dtypes, st.booleans())
def test_the_separable_transform_matches_numpy(isa, data, shape, dtype, standardize):
    offset, spread = data.draw(st.sampled_from([(0, 1), (300, 1), (0, 1e-25), (5, 1e25)]))
    images = data.draw(arrays((3, *shape[:2]), dtype, offset, spread))
    left, right = (data.draw(arrays((shape[2 + i], shape[i]), np.float32)) for i in range(2))
    left = left * (abs(left) > data.draw(st.sampled_from([0, 1.5, 9])))
    pixels = standardized(images) if standardize else images.astype(float)
    result = separable_transform(images, left, right, standardize=standardize)
    assert result.dtype == np.result_type(dtype, np.float32)
    # The mean's rounding, here and in the formula, falls also on pixels that standardise to zero.
    reach = np.maximum(abs(pixels), 1) if standardize else abs(pixels)
    assert_close(result, left @ pixels @ right.T, 512, (abs(left) @ reach @ abs(right.T)).max())


@given(st.data(), st.tuples(sizes, st.sampled_from([1, 2, 16, 33, 80])), dtypes, st.booleans())
def test_mirrored_operators_match_numpy(isa, data, shape, dtype, about_first_column):
    """Rows that are all symmetric or antisymmetric take a path that folds the image."""
    images = data.draw(arrays((5, *shape), dtype, 0, 1))

    def mirrored(length):
        rows = data.draw(arrays((6, length), np.float32)).astype(float).round(1)
        signs = np.array([1, -1, -1, 1, 1, -1])[:, None]
        result = rows + signs * np.roll(rows[:, ::-1], about_first_column, axis=1)
        result[:, 0] += about_first_column
        return result

    left, right = mirrored(shape[0]), mirrored(shape[1])
    pixels = standardized(images)
    reach = (abs(left) @ np.maximum(abs(pixels), 1) @ abs(right.T)).max()
    result = separable_transform(images, left, right, standardize=True)
    assert_close(result, left @ pixels @ right.T, 512, reach)
    planes = separable_magnitudes(images, left, right, standardize=True, mirrored=True)
    for plane, sign in enumerate([1j, -1j]):
        expected = (left[:3] + 1j * left[3:]) @ pixels @ (right[:3] + sign * right[3:]).T
        assert_close(planes[:, plane], abs(expected), 512, 4 * reach)


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_magnitudes_neither_overflow_nor_vanish(isa, scale):
    images = np.float32(scale) * np.ones((1, 1, 1), np.float32)
    planes = separable_magnitudes(images, np.c_[[3.0, 4]], np.c_[[1.0, 0]], standardize=False)
    assert planes.item() == pytest.approx(5 * scale, rel=1e-6, abs=0)


@pytest.mark.parametrize("shape", [(128, 128), (150, 150), (67, 41)])
@pytest.mark.parametrize(("wavelet", "level"), [("db4", 3), ("db8", 2), ("haar", 1), ("db2", 0)])
@pytest.mark.filterwarnings("ignore:Level value")
def test_the_subband_matches_pywavelets(shape, wavelet, level, threads):
    crops = np.random.default_rng(0).integers(0, 256, (40, *shape), dtype=np.uint8)
    for standardize, pixels in (True, standardized(crops)), (False, crops.astype(float)):
        expected = pywt.wavedec2(pixels, wavelet, "periodization", level)[0].reshape(40, -1)
        model = DWT(wavelet, level, standardize=standardize).fit(crops)
        assert_close(model.transform(crops), expected, 16)
        assert_close(model.transform(crops.astype(float)), expected, 64)


def test_the_size_chooses_the_level():
    crops = np.zeros((1, 128, 128), np.uint8)
    assert DWT().fit_transform(crops).shape == (1, 16 * 16)
    assert DWT(size=32).fit_transform(crops).shape == (1, 32 * 32)
    assert DWT().fit_transform(np.zeros((1, 150, 150))).shape == (1, 10 * 10)


@pytest.mark.parametrize("value", [np.uint8(201), np.float32(0.1), 1e30])
def test_a_flat_crop_gives_zeros(value):
    assert not DWT().fit_transform(np.full((2, 50, 37), value)).any()


def test_it_survives_clone_and_pickle():
    crops = np.random.default_rng(1).random((3, 32, 32))
    model = DWT("db2", level=2).fit(list(crops))
    for copy in clone(model).fit(crops), pickle.loads(pickle.dumps(model)):
        assert np.array_equal(copy.transform(crops), model.transform(crops))
    assert len(model.get_feature_names_out()) == 64


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("place", [(1, 0, 0), (1, 3, 8)])
def test_a_bad_pixel_is_refused_even_where_the_operator_is_zero(standardize, place):
    images = np.ones((2, 9, 9))
    images[place] = np.nan
    with pytest.raises(pc.InputError, match="images contains NaN"):
        separable_transform(images, np.eye(9)[:2], np.eye(9)[:2], standardize=standardize)


def test_mistakes_are_named():
    crops = np.ones((2, 16, 16))
    for call, message in [
        (lambda: DWT().transform(crops), "not fitted"),
        (lambda: DWT().fit(crops[0]), "3 dimensions"),
        (lambda: DWT().fit([crops[0], crops[1, :8]]), "not a rectangular array"),
        (lambda: DWT().fit(crops).transform(crops[:, :8]), r"fitted on \(16, 16\)"),
        (lambda: DWT("morl").fit(crops), "discrete wavelet"),
        (lambda: DWT(level=9).fit(crops), "level must be between 0 and 4"),
        (lambda: separable_transform(crops, np.eye(16), np.eye(3)), "cannot be transformed"),
    ]:
        with pytest.raises(pc.PalmcoreError, match=message):
            call()
