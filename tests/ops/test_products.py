import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import palmcore as pc
from palmcore.ops.products import column_moments, combine_rows, inner_products, scatter_matrix
from tests.arrays import FLOATS, LAYOUTS, arrays, assert_close, dtypes, sizes


@given(st.data(), sizes, sizes, sizes, dtypes, dtypes)
def test_products_match_numpy(isa, data, rows, cols, depth, left_type, right_type):
    X = data.draw(arrays((rows, depth), left_type))
    Y = data.draw(arrays((cols, depth), right_type))
    a, b = X.astype(float), Y.astype(float)
    origin = np.arange(depth) % 5
    products = inner_products(X, Y, origin=origin)
    assert products.dtype == np.result_type(X, Y, np.float32)
    assert_close(products, (a - origin) @ b.T, 16, (abs(a) + 5) @ abs(b.T))
    origin = np.arange(cols) % 5
    combined = combine_rows(X, Y.T, origin=origin)
    assert_close(combined, a @ (b.T - origin), 16, abs(a) @ (abs(b.T) + 5))


@given(st.data(), sizes, sizes, dtypes, st.sampled_from([0, 1e4]), st.sampled_from([1e-9, 1, 1e9]))
def test_column_statistics_match_numpy(isa, data, rows, cols, dtype, offset, spread):
    X = data.draw(arrays((rows, cols), dtype, offset, spread))
    means, variances = column_moments(X)
    assert_close(means, X.mean(0, dtype=float), 64, float(abs(X).max()))
    np.testing.assert_allclose(variances, X.astype(float).var(0), rtol=1e-9)
    origin = means.astype(np.result_type(X, np.float32))
    gaps = X.astype(float) - origin
    assert_close(scatter_matrix(X, origin), gaps.T @ gaps, 16)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(1601, 70, 9), (50, 1100, 700), (2, 900, 700), (30, 20, 5000)])
def test_many_tiles_give_one_result_on_any_number_of_threads(dtype, shape, threads):
    random = np.random.default_rng(0)
    X, Y = (random.normal(size=(rows, shape[2])).astype(dtype) for rows in shape[:2])
    results = [inner_products(layout(X), layout(Y)) for layout in LAYOUTS]
    for result in results:
        assert_close(result, X.astype(float) @ Y.T, 32)
    pc.set_threads(2)
    assert np.array_equal(results[0], inner_products(X, Y))


@pytest.mark.parametrize("shape", [(1, 4), (67, 2052), (801, 36), (3, 65536), (3, 70000), (9, 7)])
def test_the_gram_matrix_of_bytes_matches_numpy(isa, shape):
    X = np.random.default_rng(1).integers(0, 256, shape, dtype=np.uint8)
    X[0] = 255
    origin = X.mean(axis=0).astype(np.float32)
    for layout in *LAYOUTS, lambda rows: rows[::-1].copy()[::-1]:
        gaps = X - origin.astype(float)
        # Float products are summed in runs of up to 2016.
        units = min(shape[1], 2016) / 8 + 4
        assert_close(scatter_matrix(layout(X), origin, gram=True), gaps @ gaps.T, units)


def test_a_constant_column_has_exactly_no_variance():
    means, variances = column_moments(np.full((37, 3), 0.1))
    assert (means == 0.1).all() and (variances == 0).all()


def test_bad_values_are_named():
    X = np.ones((9, 5), np.float32)
    with pytest.raises(pc.InputError, match="overflows float32"):
        inner_products(X * 1e30)
    with pytest.raises(pc.InputError, match="origin has 2 values"):
        inner_products(X, origin=[1, 2])
    with pytest.raises(pc.InputError, match="origin contains NaN"):
        inner_products(X, origin=X[0] * np.nan)
    X[7, 2] = np.nan
    with pytest.raises(pc.InputError, match=r"Y contains NaN or infinity, first at \[7, 2\]"):
        inner_products(np.zeros((8, 5)), X)
    with pytest.raises(pc.InputError, match="X contains NaN"):
        column_moments(X)
