import _thread
import threading
import time
import tracemalloc

import numpy as np
import pytest
import spgl1
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog
from sklearn.linear_model import Lasso

from palmcore import InputError, InputTypeError, TooLargeError, ops
from palmcore.ops.sparse import ConvergenceWarning, basis_pursuit, lasso, sparse_code

pytestmark = pytest.mark.filterwarnings("error::palmcore.ops.sparse.ConvergenceWarning")
DTYPES = [np.float32, np.float64]


def problem(atoms=120, features=23, signals=5, dtype=np.float64, seed=0):
    rows = np.random.default_rng(seed).normal(size=(atoms + signals, features))
    rows = (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(dtype)
    return rows[:atoms], rows[atoms:]


def objective(D, Y, X, lam):
    D, Y, X = (np.asarray(array, np.float64) for array in (D, Y, X))
    return ((Y - X @ D) ** 2).sum(axis=1) / 2 + lam * np.abs(X).sum(axis=1)


def duality_gap(D, Y, X, lam):
    D, Y, X = (np.asarray(array, np.float64) for array in (D, Y, X))
    residual = Y - X @ D
    dual = residual * lam / np.maximum(lam, np.abs(residual @ D.T).max(axis=1, keepdims=True))
    return objective(D, Y, X, lam) - (dual * (Y - dual / 2)).sum(axis=1)


def least_l1_norm(D, y):
    return linprog(np.ones(2 * len(D)), A_eq=np.hstack([D.T, -D.T]), b_eq=y).fun


@st.composite
def awkward_problems(draw):
    """Any shape and layout, with atoms that are tied, repeated, dependent or unequally long."""
    random = np.random.default_rng(draw(st.integers(0, 2**16)))
    count, features = draw(st.integers(1, 90)), draw(st.integers(1, 40))
    D = random.normal(size=(count, features))
    D = draw(
        st.sampled_from(
            [
                D,
                np.round(D),
                np.abs(D) + 3,
                D[random.integers(0, 1 + count // 3, count)] * random.integers(-1, 3, (count, 1)),
                D * 10 ** random.uniform(-2, 2, (count, 1)),
                D[:, np.arange(features) // 2],
            ]
        )
    )
    Y = np.stack([random.normal(size=count) @ D, D[0], D[0] - 2 * D[-1]])
    layout = draw(
        st.sampled_from(
            [
                np.ascontiguousarray,
                np.asfortranarray,
                lambda array: np.repeat(array, 2, axis=1)[:, ::2],
                lambda array: array[::-1, ::-1].copy()[::-1, ::-1],
            ]
        )
    )
    scale = draw(st.sampled_from([1e-8, 1.0, 1e8]))
    return layout(D * scale), layout(Y * scale)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("atoms", "features"), [(120, 23), (60, 700), (1, 1)])
def test_lasso_agrees_with_scikit_learn(isa, threads, dtype, atoms, features):
    D, Y = problem(atoms, features, dtype=dtype)
    X = lasso(D, Y, 0.02)
    peer = Lasso(0.02 / features, fit_intercept=False, tol=1e-12, max_iter=100_000)
    expected = peer.fit(D.T.astype(float), Y.T.astype(float)).coef_
    assert X.dtype == dtype
    np.testing.assert_allclose(X, expected.reshape(X.shape), atol=1e-5)


@given(awkward_problems(), st.sampled_from([2, 0.3, 1e-2, 1e-4]), st.sampled_from(DTYPES))
def test_lasso_closes_the_gap(pair, share, dtype):
    D, Y = (array.astype(dtype, copy=False) for array in pair)
    lam = share * (float(np.abs(Y.astype(float) @ D.T).max()) or 1)
    X = lasso(D, Y, lam)
    allowed = 1e-6 * (Y.astype(float) ** 2).sum(axis=1) / 2
    exact = lasso(D.astype(float), Y.astype(float), lam, tol=1e-9)
    assert np.all(duality_gap(D, Y, exact, lam) <= allowed)
    assert np.all(objective(D, Y, X, lam) <= objective(D, Y, exact, lam) + allowed)


@pytest.mark.parametrize("dtype", DTYPES)
def test_basis_pursuit_agrees_with_linprog(isa, dtype):
    D, Y = problem(dtype=dtype)
    X = basis_pursuit(D, Y)
    np.testing.assert_allclose(X @ D, Y, atol=1e-6)
    np.testing.assert_allclose(np.abs(X).sum(axis=1), [least_l1_norm(D, y) for y in Y], rtol=1e-6)


@given(awkward_problems())
def test_basis_pursuit_is_feasible_and_least(pair):
    D, Y = pair
    X = basis_pursuit(D, Y)
    scale = np.abs(D).max() or 1
    assert np.all(np.linalg.norm(Y - X @ D, axis=1) <= 1e-6 * np.linalg.norm(Y, axis=1))
    assert np.abs(X[0]).sum() <= least_l1_norm(D / scale, Y[0] / scale) * (1 + 1e-5)


@pytest.mark.parametrize("sigma", [0, 0.05, 0.5])
def test_denoising_agrees_with_spgl1(isa, sigma):
    D, Y = problem(signals=2)
    for y, x in zip(Y, basis_pursuit(D, Y, sigma), strict=True):
        expected = spgl1.spgl1(D.T, y, sigma=sigma, opt_tol=1e-7, iter_lim=20_000)[0]
        assert np.linalg.norm(y - x @ D) == pytest.approx(sigma, abs=1e-6)
        # At sigma 0 spgl1 stops above the optimum, which the linear program gives.
        above = np.abs(expected).sum() / np.abs(x).sum() - 1
        assert -1e-4 < above < (1e-4 if sigma else 1e-2)


@given(awkward_problems(), st.sampled_from([1e-3, 0.1, 0.9]))
def test_denoising_closes_the_gap(pair, share):
    D, y = pair[0], pair[1][0]
    sigma = share * np.linalg.norm(y)
    x = basis_pursuit(D, y, sigma, tol=1e-10)
    residual = y - x @ D
    assert np.linalg.norm(residual) == pytest.approx(sigma, rel=1e-6)
    if y.any():
        bound = (y @ residual - sigma * np.linalg.norm(residual)) / np.abs(D @ residual).max()
        assert np.abs(x).sum() == pytest.approx(bound, rel=1e-4)


def test_basis_pursuit_recovers_a_sparse_signal():
    D, _ = problem(200, 60)
    x = np.zeros(200)
    x[[3, 77, 150]] = 1, -2, 0.001
    found = basis_pursuit(D, x @ D)
    np.testing.assert_allclose(found, x, atol=1e-12)
    assert np.count_nonzero(found) == 3


@pytest.mark.parametrize(
    ("dtype", "atom_scale", "signal_scale"),
    [(dtype, a, b) for dtype in DTYPES for a in (1e-8, 1, 1e8) for b in (1e-8, 1e8)]
    + [(np.float64, 1e200, 1), (np.float64, 1, 1e-200), (np.float32, 1e30, 1e30)],
)
def test_a_scaled_problem_has_the_scaled_solution(dtype, atom_scale, signal_scale):
    D, Y = problem()
    scaled = (D * atom_scale).astype(dtype), (Y * signal_scale).astype(dtype)
    back = atom_scale / signal_scale
    X = lasso(*scaled, 0.02 * atom_scale * signal_scale)
    np.testing.assert_allclose(X * back, lasso(D, Y, 0.02), atol=1e-5)
    for sigma in (0, 0.1):
        X = basis_pursuit(*scaled, sigma * signal_scale)
        np.testing.assert_allclose(X * back, basis_pursuit(D, Y, sigma), atol=1e-4)


@pytest.mark.parametrize("form", [{"lam": 0.02}, {"sigma": 0}, {"sigma": 0.1}])
def test_zero_and_duplicate_atoms_change_nothing(form):
    D, Y = problem(40)
    code = sparse_code(np.vstack([0 * D, *[D] * 100]), Y, **form)
    X = code.coefficients.reshape(len(Y), 101, 40)
    assert code.converged.all()
    assert not X[:, 0].any()
    np.testing.assert_allclose(X.sum(axis=1), sparse_code(D, Y, **form).coefficients, atol=1e-5)


def test_trivial_problems_give_zeros():
    D, Y = problem()
    for X in (lasso(D, 0 * Y, 0.1), lasso(0 * D, Y, 0.1), lasso(D, Y, 1), basis_pursuit(D, Y, 1.1)):
        assert X.shape == (5, 120)
        assert not X.any()
    assert lasso(D, Y[:0], 0.1).shape == (0, 120)


def test_an_infeasible_problem_is_refused_or_flagged():
    D, Y = problem(atoms=8)
    for atoms in (D, 0 * D):
        with pytest.raises(InputError, match="infeasible: signal 0"):
            basis_pursuit(atoms, Y, 0.01)
    code = sparse_code(D, np.vstack([Y, D[1]]), sigma=0)
    assert code.infeasible.tolist() == (~code.converged).tolist() == [True] * 5 + [False]
    np.testing.assert_allclose(code.coefficients[:5], np.linalg.lstsq(D.T, Y.T)[0].T, atol=1e-9)


def test_convergence_is_not_claimed_past_the_precision():
    D, Y = problem(dtype=np.float32)
    assert not sparse_code(D, Y, sigma=0, tol=1e-12).converged.any()
    with pytest.warns(ConvergenceWarning, match="5 of 5 signals"):
        X = basis_pursuit(D, Y, tol=1e-12)
    np.testing.assert_allclose(X @ D, Y, atol=1e-6)


def test_each_signal_is_solved_alike_in_any_batch(threads):
    D, Y = problem(signals=100)
    for form in ({"lam": 0.01}, {"sigma": 0.05}):
        singly = [sparse_code(D, y, **form).coefficients for y in Y]
        np.testing.assert_array_equal(sparse_code(D, Y, **form).coefficients, singly)


@pytest.mark.parametrize("dtype", DTYPES)
def test_strided_input_is_not_copied(dtype):
    D, Y = problem(4000, 100, 1, dtype)
    tracemalloc.start()
    lasso(D[::-1, ::2], Y[:, ::2], 0.1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < D.nbytes / 20


def test_lists_and_integers_are_solved_in_double_precision():
    X = lasso([[1, 0], [0, 2]], [[3, 4]], 1)
    assert X.dtype == np.float64
    np.testing.assert_allclose(X, [[2, 1.75]])


def test_bad_arguments_name_the_cause():
    D, Y = problem()
    spoilt = np.where(np.arange(23) == 4, np.nan, D)
    for arguments, cause in [
        ((spoilt, Y, 0.1), "D must be finite"),
        ((D, Y + np.inf, 0.1), "Y must be finite"),
        ((D.T, Y, 0.1), "120 columns and Y has 23"),
        ((D[:0], Y, 0.1), "at least one atom"),
        ((D[0], Y, 0.1), "D must have 2 dimensions"),
        ((D, Y, 0), "lam must be above 0"),
        ((D, Y, 0.1, -1), "tol must be above 0"),
        ((np.float32(D * 1e-30), np.float32(Y * 1e30), 0.1), "overflow"),
    ]:
        with pytest.raises(InputError, match=cause):
            lasso(*arguments)
    with pytest.raises(InputTypeError, match="real numbers"):
        lasso(D * 1j, Y, 0.1)
    with pytest.raises(InputError, match="either lam or sigma"):
        sparse_code(D, Y, lam=0.1, sigma=0.1)
    huge = np.broadcast_to(1.0, (10**7, 3))
    with pytest.raises(TooLargeError, match="GB"):
        lasso(huge, huge, 0.1)


def test_ctrl_c_stops_one_long_solve():
    D, Y = problem(4000, 1500, ops.get_threads(), np.float32)
    threading.Timer(0.2, _thread.interrupt_main).start()
    start = time.thread_time()
    with pytest.raises(KeyboardInterrupt):
        basis_pursuit(D, Y)
    assert time.thread_time() - start < 1
