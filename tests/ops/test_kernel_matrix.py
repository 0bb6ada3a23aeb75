import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_kernels
from sklearn.preprocessing import KernelCenterer

import palmcore as pc
from palmcore.ops.kernels import kernel_matrix
from tests.arrays import FLOATS, arrays, assert_close, dtypes, sizes

KERNELS = ["linear", "poly", "rbf", "sigmoid"]


def formula(X, Y, kernel, gamma, center=False, degree=3, coef0=0.5):
    X, Y = X.astype(np.longdouble), Y.astype(np.longdouble)
    if kernel == "rbf":
        values = np.exp(-gamma * cdist(X.astype(float), Y.astype(float), "sqeuclidean"))
    elif kernel == "linear":
        values = X @ Y.T
    else:
        inner = gamma * (X @ Y.T) + coef0
        values = inner**degree if kernel == "poly" else np.tanh(inner)
    if center:
        training = formula(Y, Y, kernel, gamma, False, degree, coef0)
        values = values - values.mean(1, keepdims=True) - training.mean(0) + training.mean()
    return values


@given(st.data(), sizes, sizes, sizes, dtypes, st.sampled_from(KERNELS), st.booleans())
def test_both_forms_match_the_formula(isa, data, rows, training, depth, dtype, kernel, center):
    spread = data.draw(st.sampled_from([1e-15, 1, 1e12]))
    X, Y = (data.draw(arrays((count, depth), dtype, 0, spread)) for count in (rows, training))
    gamma = 0.5 / depth / (128 if dtype == np.uint8 else spread) ** 2
    degree = data.draw(st.integers(1, 5))
    size = max(abs(formula(Z, Z, kernel, gamma, False, degree)).max() for Z in (X, Y))
    for first, second in (X, Y), (Y, None):
        result = kernel_matrix(first, second, kernel, gamma, center, degree=degree, coef0=0.5)
        assert result.dtype == np.result_type(dtype, np.float32)
        assert_close(result, formula(first, Y, kernel, gamma, center, degree), 32, size)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("kernel", KERNELS)
def test_a_large_matrix_matches_scikit_learn_on_any_number_of_threads(
    folding, kernel, dtype, threads
):
    X = np.random.default_rng(0).normal(size=(1601, 25)).astype(dtype)
    result = kernel_matrix(X, kernel=kernel, gamma=0.02, center=True, coef0=1)
    plain = pairwise_kernels(X.astype(float), metric=kernel, filter_params=True, gamma=0.02)
    assert_close(result, KernelCenterer().fit_transform(plain), 64, abs(plain).max())
    assert np.array_equal(result, result.T)
    pc.set_threads(2)
    assert np.array_equal(result, kernel_matrix(X, kernel=kernel, gamma=0.02, center=True, coef0=1))


@pytest.mark.parametrize("kernel", KERNELS)
def test_float32_is_accurate_far_from_the_origin(kernel):
    X, Y = np.random.default_rng(1).normal(1e3, 1, size=(2, 90, 40)).astype(np.float32)
    gamma = 0.01 if kernel == "rbf" else 1e-8
    for first, second in (X, Y), (X[:1], Y), (Y, None):
        result = kernel_matrix(first, second, kernel, gamma, True, coef0=0.5)
        assert result.dtype == np.float32
        assert_close(result, formula(first, Y, kernel, gamma, True), 64)


def test_float32_is_accurate_for_tight_clusters_far_apart(isa, folding):
    random = np.random.default_rng(2)
    X = (random.normal(size=(80, 30)) + 1e4 * random.integers(0, 2, (80, 1))).astype(np.float32)
    for Y in None, X:
        assert_close(kernel_matrix(X, Y, gamma=0.01), formula(X, X, "rbf", 0.01), 16)


@pytest.mark.parametrize("dtype", FLOATS)
def test_the_exponential_is_accurate_down_to_zero(isa, dtype):
    points = np.arange(0, 40, 1 / 64, dtype=dtype)[:, None]
    result = kernel_matrix(points[:1], points, gamma=1)[0]
    exact = np.exp(-(points[:, 0].astype(float) ** 2))
    limits = np.finfo(dtype)
    np.testing.assert_allclose(result, exact, rtol=3 * limits.eps, atol=2 * limits.tiny)
    assert result[0] == 1 and result[-1] == 0


def test_many_training_rows_are_centred_without_their_whole_matrix():
    Y = np.tile(np.random.default_rng(4).normal(size=(61, 2)), (100, 1))
    expected = np.tile(formula(Y[:5], Y[:61], "rbf", 0.3, center=True), 100)
    assert_close(kernel_matrix(Y[:5], Y, gamma=0.3, center=True), expected, 32)


def test_the_defaults_are_the_papers():
    X = np.random.default_rng(3).normal(size=(20, 6))
    width, length = cdist(X, X, "sqeuclidean").mean(), (X**2).sum(1).mean()
    assert_close(kernel_matrix(X), formula(X, X, "rbf", 1 / (2 * width)), 16)
    for kernel, coef0 in ("poly", 0), ("sigmoid", -1):
        expected = formula(X, X, kernel, 1 / length, coef0=coef0)
        assert_close(kernel_matrix(X, kernel=kernel), expected, 32)


def test_strided_input_is_not_copied():
    X = np.ones((40, 100_000), np.float32)[:, ::2]
    tracemalloc.start()
    kernel_matrix(X, gamma=1, center=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 20


def test_a_matrix_too_large_for_memory_is_refused_with_its_size():
    with pytest.raises(pc.TooLargeError, match=r"5,000,000 x 5,000,000 .* 200,000\.0 GB"):
        kernel_matrix(np.broadcast_to(0.0, (5_000_000, 256)))


def test_no_test_rows_give_an_empty_matrix():
    assert kernel_matrix(np.ones((0, 3)), np.eye(3), center=True).shape == (0, 3)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("rows", [1, 70])
def test_values_that_are_not_finite_are_refused(kernel, bad, rows):
    good = np.zeros((rows, 5), np.float32)
    spoilt = good.copy()
    spoilt[-1, -1] = bad
    for X, Y, name in (spoilt, None, "X"), (spoilt, good, "X"), (good, spoilt, "Y"):
        with pytest.raises(pc.InputError, match=f"{name} contains NaN or infinity"):
            kernel_matrix(X, Y, kernel, gamma=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": np.ones(3)}, "2 dimensions"),
        ({"X": np.ones((0, 3))}, "no rows"),
        ({"X": np.ones((3, 0))}, "no features"),
        ({"X": [["a"]]}, "real numbers"),
        ({"X": np.eye(3, dtype=complex)}, "real numbers"),
        ({"Y": np.eye(4)}, "must have 4 features"),
        ({"kernel": "cosine"}, "kernel must be one of"),
        ({"gamma": -1}, "gamma must be above 0"),
        ({"degree": 2.5}, "degree must be a whole number"),
        ({"coef0": np.nan}, "coef0 must be finite"),
        ({"kernel": "poly", "gamma": 1e9, "degree": 99}, "overflows float64"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(pc.PalmcoreError, match=message):
        kernel_matrix(**{"X": np.eye(3), **arguments})
