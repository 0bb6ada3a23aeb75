import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import palmcore as pc
from palmcore.ops.wed import WedIndex, wed_distances, wed_nearest, wed_top_k
from tests.arrays import FLOATS, arrays, assert_close, dtypes, sizes


def formula(X, means, scale):
    used = scale > 0
    gaps = X.astype(float)[:, None, used] - means[:, used]
    return ((gaps / scale[used]) ** 2).sum(axis=2)


def assert_nearest(result, expected, units=32):
    indices, distances = result
    least = np.sort(expected, axis=1)[:, : indices.shape[1]]
    assert_close(distances, least, units, least)
    assert_close(distances, np.take_along_axis(expected, indices, axis=1), units, least)
    assert (np.diff(np.sort(indices), axis=1) > 0).all()


@given(st.data(), sizes, sizes, sizes, dtypes, st.sampled_from([0, 1e4]))
def test_every_form_matches_the_formula(isa, folding, data, rows, classes, depth, dtype, offset):
    spread = data.draw(st.sampled_from([1e-20, 1, 1e20]))
    X, means = (data.draw(arrays((n, depth), dtype, offset, spread)) for n in (rows, classes))
    scale = (np.arange(1, depth + 1) % 4 * (1 if dtype == np.uint8 else spread))[::-1]
    k = data.draw(st.integers(1, classes))
    expected = formula(X, means, scale)
    from_products = 2**17 if dtype == np.float64 else 512
    assert_nearest(wed_top_k(X, means, scale, k), expected, 32 if k <= 12 else from_products)
    assert_nearest(WedIndex(means, scale).top_k(X, k), expected)
    assert_nearest([part[:, None] for part in wed_nearest(X, means, scale)], expected)
    full = wed_distances(X, means, scale)
    assert_close(full, expected, from_products, expected)


@pytest.mark.parametrize("dtype", FLOATS)
def test_means_closer_than_the_screen_can_tell_are_ranked_exactly(isa, dtype, threads):
    random = np.random.default_rng(0)
    centres = random.normal(size=(5, 37))
    means = (centres.repeat(500, axis=0) + 1e-5 * random.normal(size=(2500, 37))).astype(dtype)
    X = (centres.repeat(41, axis=0) + 1e-5 * random.normal(size=(205, 37))).astype(dtype)
    assert_nearest(wed_top_k(X, means, np.ones(37), 3), cdist(X, means, "sqeuclidean"))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("depth", [24, 25, 26, 701])
def test_many_rows_with_near_twins_keep_small_distances_accurate(isa, folding, dtype, depth):
    random = np.random.default_rng(4)
    means = random.normal(size=(531, depth)).astype(dtype)
    means[::2, 1::3] = -means[::2, :-1:3]  # Neighbouring features that cancel.
    X = (means + random.normal(size=means.shape) * np.logspace(-6, 0, 531)[:, None]).astype(dtype)
    expected = cdist(X, means, "sqeuclidean")
    units = 2**17 if dtype == np.float64 else 1024
    assert_close(wed_distances(X, means, np.ones(depth)), expected, units, expected)


@pytest.mark.parametrize("size", [1e-17, 1e-3, 1e15])
def test_the_screen_holds_for_rows_of_very_different_lengths(isa, size):
    random = np.random.default_rng(1)
    rows = random.normal(size=(300, 3)) * size * 10 ** random.uniform(0, 3, (300, 1))
    X, means = np.split(rows.astype(np.float32), 2)
    assert_nearest(wed_top_k(X, means, np.ones(3), 2), cdist(X, means, "sqeuclidean"))


@pytest.mark.parametrize("rows", [1, 50])
@pytest.mark.parametrize("k", [1, 4, 20, 100])
def test_the_lower_index_wins_a_tie(isa, rows, k):
    means = np.tile(np.random.default_rng(2).normal(size=(50, 70)), (3, 1))
    indices, distances = wed_top_k(means[:rows], means, np.ones(70), k)
    expected = cdist(means[:rows], means).argsort(axis=1, kind="stable")
    assert np.array_equal(indices, expected[:, :k])
    assert not distances[:, :3].any()


def test_a_zero_deviation_is_ignored():
    indices, distances = wed_nearest([[1, 500]], [[4, 500], [0, 0]], [2, 0])
    assert (indices[0], distances[0]) == (1, 0.25)
    assert not wed_nearest(np.eye(9), np.eye(9), np.zeros(9))[1].any()


def test_an_index_survives_pickle_and_a_change_of_instruction_set(isa):
    means = np.random.default_rng(3).normal(size=(70, 9))
    index = pickle.loads(pickle.dumps(WedIndex(means, np.ones(9))))
    pc.ops.set_isa(pc.ops.supported_isas()[0])
    assert np.array_equal(index.top_k(means)[0][:, 0], np.arange(70))


@pytest.mark.parametrize("function", [wed_nearest, wed_distances])
@pytest.mark.parametrize("rows", [1, 20])
@pytest.mark.parametrize("name", ["X", "means", "scale"])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_values_that_are_not_finite_are_refused(function, rows, name, bad):
    arguments = {"X": np.ones((rows, 5)), "means": np.ones((99, 5)), "scale": np.arange(5.0)[::-1]}
    arguments[name].flat[-1] = bad
    with pytest.raises(pc.InputError, match=f"{name} contains NaN or infinity"):
        function(**arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": np.ones(3)}, "X must have 2 dimensions"),
        ({"X": np.ones((2, 4))}, "X must have 3 features"),
        ({"means": np.ones((0, 3))}, "means has no rows"),
        ({"scale": np.ones(2)}, "scale has 2 values"),
        ({"scale": [1, -1, 1]}, "negative"),
        ({"scale": [1e-300] * 3}, "overflows"),
        ({"k": 4}, "k must be between 1 and 3"),
        ({"k": True}, "k must be a whole number"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(pc.PalmcoreError, match=message):
        wed_top_k(**{"X": np.eye(3), "means": np.eye(3), "scale": np.ones(3), "k": 1, **arguments})


def test_no_probes_give_empty_results():
    arguments = np.ones((0, 3)), np.eye(3), np.ones(3)
    assert wed_nearest(*arguments)[0].shape == (0,)
    assert wed_distances(*arguments).shape == (0, 3)


@pytest.mark.parametrize("k", [20, 200])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_long_list_orders_distances_that_differ_in_their_last_bits(dtype, k):
    steps = np.random.default_rng(0).integers(0, 60, (200, 1))
    means, probe, scale = (
        (1 + np.finfo(dtype).eps * steps).astype(dtype),
        np.zeros((1, 1), dtype),
        [1.0],
    )
    expected = np.argsort(steps.ravel(), kind="stable")[:k]
    assert np.array_equal(wed_top_k(probe, means, scale, k)[0][0], expected)
    assert np.array_equal(WedIndex(means, scale).top_k(probe, k)[0][0], expected)
