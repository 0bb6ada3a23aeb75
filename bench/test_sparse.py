"""The l1 solvers, on the directional PCA features of real palms."""

import multiprocessing
from contextlib import contextmanager
from functools import cache, partial

import celer
import numpy as np
import pytest
import spgl1
from sklearn.linear_model import lars_path, lasso_path
from threadpoolctl import threadpool_limits

import palmcore as pc
from bench import data
from bench.learning_peers import share_blas_kernel
from palmcore.ops import basis_pursuit, lasso

share_blas_kernel()
spams = pytest.importorskip("spams")

pytestmark = pytest.mark.filterwarnings("ignore:.*converge")
LAM, SIGMA = 0.01, 0.05
FLOATS = "float32", "float64"
SIZES = ["300 atoms x 40", "6000 atoms x 145"]


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@cache
def problem(data_dir, size):
    """The larger dictionary takes every Tongji crop, so the probes are always PolyU's."""
    polyu = data.polyu(data_dir)
    if size == SIZES[0]:
        atoms, probes, features = polyu.enrolled.images, polyu.probes.images[::10], 40
    else:
        atoms, probes, features = data.tongji(data_dir).images, polyu.probes.images[::40], 145
    subspace = pc.recipe("directional-pca-src", features)[:-1].fit(atoms[:3000])
    return tuple(unit(subspace.transform(images).astype(float)) for images in (atoms, probes))


def lars(A, y):
    return lars_path(A, y, alpha_min=LAM / len(y), method="lasso", return_path=False)[2]


def descent(A, y, tol):
    options = {"max_iter": 100_000, "precompute": False, "check_input": False}
    return lasso_path(A, y, alphas=[LAM / len(y)], tol=tol, **options)[1][:, 0]


def working_sets(A, y, tol):
    return celer.celer_path(A, y, "lasso", alphas=[LAM / len(y)], tol=tol, prune=True)[1][:, 0]


def projected_gradient(A, y):
    return spgl1.spg_bpdn(A, y, SIGMA)[0]


def compiled_lars(D, dtype, *, constrained=False):
    """SPAMS's homotopy in C++, on its own threads. Its Gram matrix is prepared here."""
    D = D.astype(dtype)
    gram = (D @ D.T).T
    level = {"lambda1": SIGMA**2, "mode": 1} if constrained else {"lambda1": LAM, "mode": 2}

    def solve(Y):
        Y = Y.astype(dtype)
        return spams.lasso(Y.T, Q=gram, q=(Y @ D.T).T, numThreads=pc.get_threads(), **level).T

    return solve


def _adopt(columns):
    global _columns
    _columns = columns
    threadpool_limits(1)


def _solve(solver, y):
    return solver(_columns, y)


@contextmanager
def peer_solver(D, threads):
    """Yield solve(solver, Y). The peers are serial, so they get a process for each thread."""
    if threads == 1:
        yield lambda solver, Y: np.array([solver(D.T, y) for y in Y])
        return
    with multiprocessing.get_context("fork").Pool(threads, _adopt, (D.T,)) as pool:
        yield lambda solver, Y: np.array(pool.map(partial(_solve, solver), Y))


@pytest.mark.parametrize("size", SIZES)
def test_lasso(race, threads, data_dir, size):
    D, Y = problem(data_dir, size)

    def objective(X):
        return ((Y - X @ D) ** 2).sum(axis=1) / 2 + LAM * np.abs(X).sum(axis=1)

    ours = objective(lasso(D, Y, LAM))
    with peer_solver(D, threads) as solve:
        assert np.all(ours <= objective(solve(lars, Y)) + 1e-9)
        peers = {f"SPAMS ({dtype})": partial(compiled_lars(D, dtype), Y) for dtype in FLOATS}
        assert np.allclose(objective(peers["SPAMS (float64)"]().toarray()), ours, atol=1e-6)
        for name, solver in {"scikit-learn CD": descent, "celer": working_sets}.items():
            # Each gets the loosest tolerance at which its objective is within 1e-6 of ours.
            for tol in 10 ** -np.arange(3, 9, 0.5):
                peers[name] = partial(solve, partial(solver, tol=tol), Y)
                if np.all(objective(peers[name]()) <= ours + 1e-6):
                    break
        work = f"Lasso, {size}"
        race(
            work,
            lambda: lasso(D, Y, LAM),
            peers,
            usual={"scikit-learn LARS": partial(solve, lars, Y)},
            items=len(Y),
            rounds=2,
        )


@pytest.mark.parametrize("size", SIZES)
def test_basis_pursuit_denoising(race, threads, data_dir, size):
    D, Y = problem(data_dir, size)
    X = basis_pursuit(D, Y, SIGMA)
    assert np.all(np.linalg.norm(Y - X @ D, axis=1) <= SIGMA + 1e-6)
    with peer_solver(D, threads) as solve:
        # spgl1 keeps its defaults, which stop well short of our accuracy.
        peer = partial(solve, projected_gradient, Y)
        assert np.all(np.abs(X).sum(axis=1) <= 1.001 * np.abs(peer()).sum(axis=1))
        work, ours = f"Basis pursuit denoising, {size}", lambda: basis_pursuit(D, Y, SIGMA)
        peers = {
            f"SPAMS ({dtype})": partial(compiled_lars(D, dtype, constrained=True), Y)
            for dtype in FLOATS
        }
        norms = np.abs(peers["SPAMS (float64)"]().toarray()).sum(axis=1)
        np.testing.assert_allclose(norms, np.abs(X).sum(axis=1), 1e-4)
        race(work, ours, peers, usual={"spgl1": peer}, items=len(Y), rounds=2)
