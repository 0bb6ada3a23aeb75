import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import palmcore as pc
from palmcore.ops.eigen import largest_eigenpairs
from tests.arrays import FLOATS, arrays, assert_close, sizes

SIZE = 700
STEPS = np.arange(1.0, SIZE + 1)
SPECTRA = {
    "power law": 1 / STEPS,
    "steep": 0.5**STEPS,
    "nearly flat": 2 - STEPS / SIZE,
    "indefinite": (-1) ** STEPS / STEPS - 50 * (STEPS == 1),
    "rank 5": 1.0 * (STEPS <= 5) * STEPS,
    "repeated": np.where(STEPS <= 35, 1, 0.9 * 0.99**STEPS),
    "identity": np.ones(SIZE),
    "zero": np.zeros(SIZE),
    "huge": 1e30 / STEPS,
    "tiny": 1e-25 / STEPS,
}


@pytest.fixture(scope="module")
def axes():
    return np.linalg.qr(np.random.default_rng(0).normal(size=(SIZE, SIZE)))[0]


def assert_eigenpairs(matrix, count, spectrum):
    values, vectors, images = largest_eigenpairs(matrix, count)
    norm = abs(spectrum).max()
    assert values.dtype == matrix.dtype
    assert_close(values, np.sort(spectrum)[::-1][:count], 256, norm)
    assert_close(vectors @ vectors.T, np.eye(count), 256)
    assert_close(images, vectors.astype(float) @ matrix, 64, norm)
    residuals = np.linalg.norm(images - values[:, None].astype(float) * vectors, axis=1)
    assert residuals.max() <= (2e-3 if matrix.dtype == np.float32 else 2e-7) * norm


@given(st.data(), sizes, st.sampled_from(FLOATS), st.sampled_from([1e-30, 1, 1e30]))
def test_small_matrices_match_numpy(data, size, dtype, spread):
    half = data.draw(arrays((size, size), dtype, 0, spread))
    matrix = (half + half.T)[::-1, ::-1]
    count = data.draw(st.integers(1, size))
    assert_eigenpairs(matrix, count, np.linalg.eigvalsh(matrix.astype(float)))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", SPECTRA)
def test_iteration_handles_every_kind_of_spectrum(axes, name, dtype):
    assert_eigenpairs(((axes * SPECTRA[name]) @ axes.T).astype(dtype), 40, SPECTRA[name])


def test_iteration_does_not_depend_on_the_threads(axes, threads):
    matrix = (axes / STEPS) @ axes.T
    first = largest_eigenpairs(matrix, 20)
    pc.set_threads(2)
    assert all(map(np.array_equal, first, largest_eigenpairs(matrix, 20)))


@pytest.mark.parametrize("size", [5, SIZE])
def test_mistakes_are_named(size):
    matrix = np.eye(size)
    with pytest.raises(pc.InputError, match="square"):
        largest_eigenpairs(matrix[1:], 1)
    with pytest.raises(pc.InputError, match="count must be between"):
        largest_eigenpairs(matrix, size + 1)
    matrix[2, 2] = np.nan
    with pytest.raises(pc.InputError, match="matrix contains NaN"):
        largest_eigenpairs(matrix, 1)


def test_the_bridge_to_scipy_loads_only_when_it_is_needed():
    script = (
        "import sys; from palmcore.ops.eigen import largest_eigenpairs;"
        "assert 'scipy' not in sys.modules; largest_eigenpairs([[2.0]], 1);"
        "assert 'palmcore._blas' in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
