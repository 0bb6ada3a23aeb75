import numpy as np
import pytest
from sklearn import decomposition
from sklearn.utils.estimator_checks import parametrize_with_checks

import palmcore as pc
from palmcore.methods.subspaces import PCA, KernelPCA
from tests.arrays import FLOATS, assert_close

KERNELS = ["linear", "poly", "rbf", "sigmoid"]


def sample(rows, cols, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, cols)) / np.arange(1, cols + 1) ** 0.7


def assert_same_up_to_sign(actual, expected, tolerance):
    signs = np.sign((actual * expected).sum(axis=0))
    np.testing.assert_allclose(actual * signs, expected, atol=tolerance * abs(expected).max())


@parametrize_with_checks([PCA(), KernelPCA()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("shape", [(200, 30), (30, 200), (600, 700), (1000, 1001), (1001, 1000)])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-3), (np.float64, 1e-7)])
def test_pca_matches_scikit_learn(shape, dtype, tolerance):
    X, probes = ((sample(*shape, seed) + 10).astype(dtype) for seed in range(2))
    ours, peer = PCA(12), decomposition.PCA(12, svd_solver="arpack", random_state=0)
    assert_same_up_to_sign(ours.fit_transform(X), peer.fit_transform(X.astype(float)), tolerance)
    assert_same_up_to_sign(ours.transform(probes), peer.transform(probes), tolerance)
    for name in "components_", "mean_", "explained_variance_", "explained_variance_ratio_":
        np.testing.assert_allclose(getattr(ours, name), getattr(peer, name), atol=tolerance)


@pytest.mark.parametrize("shape", [(900, 901), (901, 900)])
def test_pca_of_noise_converges_although_its_spectrum_is_flat(shape):
    X = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    expected = np.linalg.eigvalsh(np.cov(X.T))[::-1][:5]
    np.testing.assert_allclose(PCA(5).fit(X).explained_variance_, expected, rtol=1e-4)


@pytest.mark.parametrize("shape", [(21, 33, 35), (300, 5, 3), (5, 300, 301)])
def test_pca_of_uint8_images_keeps_everything_at_full_rank(isa, shape):
    images = np.random.default_rng(0).integers(0, 2, shape, dtype=np.uint8) * np.uint8(255)
    model = PCA()
    projected = model.fit_transform(images)
    assert projected.dtype == np.float32
    assert projected.shape[1] == min(shape[0] - 1, shape[1] * shape[2])
    assert_close(projected, model.transform(list(images)), 256)
    assert_close(model.inverse_transform(projected), images.reshape(len(images), -1), 256)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("rows", [60, 600])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-3), (np.float64, 1e-7)])
def test_kernel_pca_matches_scikit_learn(kernel, rows, dtype, tolerance):
    X, probes = sample(rows, 40).astype(dtype), sample(9, 40, 1).astype(dtype)
    settings = {"kernel": kernel, "gamma": 0.1, "degree": 2, "coef0": 0.5}
    ours = KernelPCA(12, **settings)
    peer = decomposition.KernelPCA(12, eigen_solver="dense", **settings)
    assert_same_up_to_sign(ours.fit_transform(X), peer.fit_transform(X.astype(float)), tolerance)
    assert_same_up_to_sign(ours.transform(probes), peer.transform(probes), tolerance)
    assert_close(ours.eigenvalues_, peer.eigenvalues_, 64)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("copies", "n_components"), [(3, None), (3, 500), (60, 30)])
def test_null_components_are_dropped(kernel, dtype, copies, n_components):
    X = np.tile(sample(12, 20) + 1, (copies, 1)).astype(dtype)
    model = KernelPCA(n_components, kernel=kernel)
    projected = model.fit_transform(X)
    assert model.n_components_ == 11 or (kernel == "sigmoid" and model.n_components_ < 11)
    assert (np.diff(model.eigenvalues_) <= 0).all() and model.eigenvalues_[-1] > 0
    assert_close(model.transform(X), projected, 256)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(400, 30), (30, 400), (300, 300)])
@pytest.mark.parametrize("size", [1e-8, 1, 1e8])
def test_the_rank_is_found_at_any_scale(dtype, shape, size):
    X = ((sample(shape[0], 7) @ sample(shape[1], 7).T + 50) * size).astype(dtype)
    assert PCA().fit(X).n_components_ == 7
    assert KernelPCA(kernel="linear").fit(X).n_components_ == 7


@pytest.mark.parametrize("shape", [(6, 2000), (12, 16384), (30, 2016), (1000, 12)])
@pytest.mark.parametrize("rank", [1, 3])
def test_long_float32_sums_add_no_components(isa, shape, rank):
    random = np.random.default_rng(0)
    for _ in range(4):
        factors = (random.integers(0, 9, (size, rank)) for size in shape)
        X = np.inner(*factors).astype(np.float32)
        assert PCA(5).fit(X).n_components_ == rank
        assert KernelPCA(5, kernel="linear").fit(X).n_components_ == rank


def test_a_model_does_not_change_with_its_training_array():
    X = sample(20, 5)
    model = KernelPCA(3).fit(X)
    probes, before = X.copy(), model.transform(X)
    X[:] = 0
    assert np.array_equal(model.transform(probes), before)


@pytest.mark.parametrize("kind", [PCA, KernelPCA])
def test_mistakes_are_named(kind):
    X = sample(9, 4)
    for call, message in [
        (lambda: kind().transform(X), "not fitted"),
        (lambda: kind(0).fit(X), "n_components must be at least 1"),
        (lambda: kind().fit(np.full((9, 4), 0.1)), "no principal component"),
        (lambda: kind().fit([[[1, 2], [3]]]), "inhomogeneous"),
        (lambda: kind().fit(X[:1]), "1 sample"),
        (lambda: kind().fit(X * np.nan), "X contains NaN"),
        (lambda: kind().fit(X).transform(X * np.inf), "X contains NaN or infinity"),
        (lambda: kind().fit(X).transform(X[:, :3]), "expecting 4 features"),
    ]:
        with pytest.raises(pc.PalmcoreError, match=message):
            call()
