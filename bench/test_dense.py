"""The stages of Ekinci and Aykut's method, and the whole of it, on real crops."""

from functools import cache, partial

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import decomposition
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import KernelCenterer

import palmcore as pc
from bench import data, feature_peers, learning_peers
from bench.feature_peers import in_chunks
from bench.learning_peers import centred_kernel, default_gamma, numpy_wed
from palmcore._core import dense
from palmcore.methods.subspaces import PCA, KernelPCA
from palmcore.methods.wavelet import DWT
from palmcore.ops.kernels import kernel_matrix
from palmcore.ops.products import inner_products
from palmcore.ops.wed import WedIndex, wed_nearest

learning_peers.share_blas_kernel()
faiss = pytest.importorskip("faiss")

both_floats = pytest.mark.parametrize("dtype", ["float32", "float64"])


@cache
def subbands(data_dir):
    return DWT().fit_transform(data.tongji(data_dir).images)


@cache
def components(data_dir):
    return KernelPCA(300).fit_transform(subbands(data_dir))


def wed_problem(data_dir, dtype):
    """6000 probes, and the means of 300 palms in each of two capture sessions."""
    probes = components(data_dir).astype(dtype)
    return probes, probes.reshape(600, 10, -1).mean(axis=1), probes.std(axis=0)


@both_floats
def test_kernel_matrix(race, data_dir, dtype):
    rows = subbands(data_dir).astype(dtype)
    gamma = default_gamma(rows)

    def with_scikit_learn():
        matrix = rbf_kernel(rows, gamma=gamma)
        return KernelCenterer().fit(matrix).transform(matrix, copy=False)

    def with_numpy():
        return centred_kernel(rows, gamma)[0]

    def ours():
        return kernel_matrix(rows, gamma=gamma, center=True)

    np.testing.assert_allclose(ours()[::50], with_numpy()[::50], atol=1e-5)
    work = f"Centred Gaussian kernel matrix, 6000x256 {dtype}"
    race(
        work,
        ours,
        {"NumPy in place": with_numpy},
        usual={"scikit-learn": with_scikit_learn},
        limit=(f"{dtype} multiply-adds", rows.size * (len(rows) + 1) / 2),
        target=2,
    )


@both_floats
@pytest.mark.parametrize("shape", [(1000, 1000, 1000), (4000, 32, 4000)], ids=["square", "narrow"])
def test_product(race, dtype, shape):
    """The narrow product is the one that kernel PCA spends its time in."""
    a, b = (np.random.default_rng(0).standard_normal((n, shape[2]), dtype) for n in shape[:2])
    peers = {"BLAS": lambda: a @ b.T, "BLAS, transposed": lambda: b @ a.T}
    race(
        f"Product, {'x'.join(map(str, shape))} {dtype}",
        lambda: inner_products(a, b),
        peers,
        limit=(f"{dtype} multiply-adds", np.prod(shape).item()),
    )


@both_floats
def test_folded_product(race, data_dir, dtype):
    """Where this processor chooses Winograd's product, it has to gain a tenth."""
    rows = subbands(data_dir).astype(dtype)

    def forced(folded):
        dense.force_folding(folded)
        kernel_matrix(rows)
        dense.force_folding(None)

    work = f"Kernel matrix by Winograd's product, 6000x256 {dtype}"
    race(work, lambda: forced(True), {"our plain product": lambda: forced(False)}, rounds=2)


@both_floats
def test_kernel_pca_fit(race, data_dir, dtype):
    rows = subbands(data_dir).astype(dtype)
    ours = KernelPCA(300)
    peer = decomposition.KernelPCA(
        300, kernel="rbf", gamma=default_gamma(rows), eigen_solver="randomized", random_state=0
    )
    # Each basis is the smallest that gives our eigenvalues.
    experts = {
        "NumPy (blocks of 32)": learning_peers.KernelPCA(300, 32, 672),
        "NumPy (blocks of 64)": learning_peers.KernelPCA(300, 64, 768),
    }
    race(
        f"Kernel PCA fit, 6000 rows to 300, {dtype}",
        lambda: ours.fit(rows),
        {name: partial(expert.fit_transform, rows) for name, expert in experts.items()},
        usual={"scikit-learn randomized": lambda: peer.fit(rows)},
        rounds=1,
    )
    np.testing.assert_allclose(experts["NumPy (blocks of 32)"].values, ours.eigenvalues_, 2e-4)
    # Both methods approach each eigenvalue from below, so the larger is the more accurate.
    rounding = 16 * np.finfo(dtype).eps * peer.eigenvalues_[0]
    assert (ours.eigenvalues_ >= peer.eigenvalues_ - rounding).all()


def test_pca_fit(race, data_dir):
    rows = data.tongji(data_dir).enrolled.images.reshape(3000, -1)
    ours, peer = PCA(40), decomposition.PCA(40, svd_solver="randomized", copy=False, random_state=0)
    experts = {
        "NumPy (blocks of 16)": learning_peers.WidePCA(40, 16, 144),
        "NumPy (blocks of 32)": learning_peers.WidePCA(40, 32, 192),
    }
    race(
        "PCA fit, 3000x16384 uint8 to 40",
        lambda: ours.fit(rows),
        {name: partial(expert.fit_transform, rows) for name, expert in experts.items()},
        usual={"scikit-learn randomized": lambda: peer.fit(rows.astype(np.float32))},
        rounds=2,
    )
    variances = experts["NumPy (blocks of 16)"].values / (len(rows) - 1)
    np.testing.assert_allclose(variances, ours.explained_variance_, 2e-4)
    assert (ours.explained_variance_ >= peer.explained_variance_ * (1 - 1e-4)).all()


@both_floats
def test_wed_batch(race, data_dir, dtype):
    probes, means, scale = wed_problem(data_dir, dtype)
    peers = {"NumPy": lambda: numpy_wed(means, scale)(probes)}
    if dtype == "float32":
        peers["faiss"] = lambda: faiss.knn(probes / scale, means / scale, 1)
    assert np.array_equal(wed_nearest(probes, means, scale)[0], peers["NumPy"]()[0])
    race(
        f"WED, 6000 probes, 600 means, 300 {dtype}",
        lambda: wed_nearest(probes, means, scale),
        peers,
        usual={"cdist": lambda: cdist(probes / scale, means / scale, "sqeuclidean").argmin(axis=1)},
        limit=("int16 multiply-adds", len(probes) * means.size),
        target=1.3,
        rounds=2,
    )


@both_floats
@pytest.mark.parametrize("prepared", [False, True])
def test_wed_one_probe(race, data_dir, dtype, prepared):
    probes, means, scale = wed_problem(data_dir, dtype)
    probe = probes[:1]
    usual = {"cdist": lambda: cdist(probe, means, "sqeuclidean", w=scale**-2).argmin()}
    if prepared:
        index, search, scaled = WedIndex(means, scale), numpy_wed(means, scale), means / scale
        ours, peers = lambda: index.top_k(probe), {"NumPy": lambda: search(probe)}
    else:
        ours = lambda: wed_nearest(probe, means, scale)  # noqa: E731
        peers = {"NumPy": lambda: numpy_wed(means, scale)(probe)}
    if dtype == "float32":
        peers["faiss"] = lambda: faiss.knn(probe / scale, scaled if prepared else means / scale, 1)
    work = f"WED, one probe, 600 {'prepared ' * prepared}means, 300 {dtype}"
    race(work, ours, peers, usual=usual, rounds=2)


@pytest.mark.parametrize(("name", "load"), [("PolyU-I", data.polyu), ("Tongji", data.tongji)])
def test_recipe(race, data_dir, name, load):
    (enrolled, labels), (probes, truth) = load(data_dir).enrolled, load(data_dir).probes

    def ours():
        return pc.recipe("dwt-kpca-wed", n_components=200).fit(enrolled, labels).predict(probes)

    def predict(features, subspace):
        rows = subspace.fit_transform(features(enrolled).reshape(len(enrolled), -1))
        classes = np.unique(labels)
        means = rows.reshape(len(classes), -1, rows.shape[1]).mean(axis=1)
        search = numpy_wed(means, rows.std(axis=0))
        return classes[search(subspace.transform(features(probes).reshape(len(probes), -1)))[0]]

    wavelet = DWT().fit(enrolled)
    products = feature_peers.by_products(wavelet.left_, wavelet.right_)
    by_numpy = partial(in_chunks, partial(products, right_first=False, size=8), size=150)
    library = decomposition.KernelPCA(
        200,
        kernel="rbf",
        gamma=default_gamma(wavelet.transform(enrolled)),
        eigen_solver="dense" if len(enrolled) < 1000 else "randomized",
        random_state=0,
    )
    expert = partial(predict, by_numpy, learning_peers.KernelPCA(200, 64, 448))
    usual = partial(predict, partial(in_chunks, feature_peers.pywavelets_subband, size=12), library)
    for peer in expert, usual:
        assert np.mean(ours() == truth) == pytest.approx(np.mean(peer() == truth), abs=0.01)
    race(
        f"dwt-kpca-wed, crops to predictions, {name}",
        ours,
        {"NumPy and SciPy": expert},
        usual={"PyWavelets and scikit-learn": usual},
        rounds=2,
    )
