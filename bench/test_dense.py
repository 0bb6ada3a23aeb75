"""The stages of Ekinci and Aykut's method, and the whole of it, on real crops."""

import os
from functools import cache

import numpy as np
import pytest
import pywt
from scipy.spatial.distance import cdist
from sklearn import decomposition
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import KernelCenterer
from threadpoolctl import threadpool_info

import palmcore as pc
from bench import data
from palmcore._core import dense
from palmcore.methods.subspaces import PCA, KernelPCA
from palmcore.methods.wavelet import DWT
from palmcore.ops.kernels import kernel_matrix
from palmcore.ops.products import inner_products
from palmcore.ops.wed import WedIndex, wed_nearest

# faiss brings an older OpenBLAS, which falls back to SSE on a processor that it does not know.
for pool in threadpool_info():
    if "numpy" in pool["filepath"] and pool["internal_api"] == "openblas":
        os.environ.setdefault("OPENBLAS_CORETYPE", pool["architecture"])
faiss = pytest.importorskip("faiss")

both_floats = pytest.mark.parametrize("dtype", ["float32", "float64"])


@cache
def subbands(data_dir):
    return DWT().fit_transform(data.tongji(data_dir).images)


@cache
def components(data_dir):
    return KernelPCA(300).fit_transform(subbands(data_dir))


def default_gamma(rows):
    return 1 / (4 * float(rows.var(axis=0).sum()))


def wed_problem(data_dir, dtype):
    """6000 probes, and the means of 300 palms in each of two capture sessions."""
    probes = components(data_dir).astype(dtype)
    return probes, probes.reshape(600, 10, -1).mean(axis=1), probes.std(axis=0)


def numpy_wed(means, scale):
    """Prepare a search that is one matrix product, one subtraction and an argmin."""
    weights = scale**-2
    weighted = means * weights
    halves = np.einsum("ij,ij->i", weighted, means) / 2

    def search(probes):
        scores = probes @ weighted.T
        scores -= halves
        best = scores.argmax(axis=1)
        return best, np.square(probes) @ weights - 2 * scores[np.arange(len(best)), best]

    return search


def pywavelets_subband(crops):
    """Computes only the lowpass halves, in float32, and standardises the small result."""
    parts = []
    for start in range(0, len(crops), 32):
        pixels = low = crops[start : start + 32].astype(np.float32)
        for axis in -1, -1, -1, -2, -2, -2:
            low = pywt.dwt(low, "db4", "periodization", axis)[0]
        flat = pixels.reshape(len(pixels), -1)
        parts.append((low.reshape(len(low), -1) - 8 * flat.mean(1)[:, None]) / flat.std(1)[:, None])
    return np.concatenate(parts)


@both_floats
def test_kernel_matrix(race, data_dir, dtype):
    rows = subbands(data_dir).astype(dtype)
    gamma = default_gamma(rows)

    def with_scikit_learn():
        matrix = rbf_kernel(rows, gamma=gamma)
        return KernelCenterer().fit(matrix).transform(matrix, copy=False)

    def with_numpy():
        scaled = rows * (2 * gamma) ** 0.5
        halves = np.einsum("ij,ij->i", scaled, scaled) / 2
        matrix = scaled @ scaled.T
        matrix -= halves
        matrix -= halves[:, None]
        means = np.exp(matrix, out=matrix).mean(axis=1)
        matrix -= means
        matrix -= (means - means.mean())[:, None]
        return matrix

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
    race(f"Product, {'x'.join(map(str, shape))} {dtype}", lambda: inner_products(a, b), peers)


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
    race(
        f"Kernel PCA fit, 6000 rows to 300, {dtype}",
        lambda: ours.fit(rows),
        {"scikit-learn randomized": lambda: peer.fit(rows)},
        target=2.5,
        rounds=1,
    )
    # Both methods approach each eigenvalue from below, so the larger is the more accurate.
    rounding = 16 * np.finfo(dtype).eps * peer.eigenvalues_[0]
    assert (ours.eigenvalues_ >= peer.eigenvalues_ - rounding).all()


def test_pca_fit(race, data_dir):
    rows = data.tongji(data_dir).enrolled.images.reshape(3000, -1)
    ours, peer = PCA(40), decomposition.PCA(40, svd_solver="randomized", copy=False, random_state=0)
    race(
        "PCA fit, 3000x16384 uint8 to 40",
        lambda: ours.fit(rows),
        {"scikit-learn randomized": lambda: peer.fit(rows.astype(np.float32))},
        rounds=1,
    )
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
        target=1.3,
        rounds=2,
    )


@both_floats
@pytest.mark.parametrize("prepared", [False, True])
def test_wed_one_probe(race, data_dir, dtype, prepared):
    probes, means, scale = wed_problem(data_dir, dtype)
    probe = probes[:1]
    if prepared:
        index, search, scaled = WedIndex(means, scale), numpy_wed(means, scale), means / scale
        ours, peers = lambda: index.top_k(probe), {"NumPy": lambda: search(probe)}
    else:
        ours = lambda: wed_nearest(probe, means, scale)  # noqa: E731
        peers = {
            "NumPy": lambda: numpy_wed(means, scale)(probe),
            "cdist": lambda: cdist(probe, means, "sqeuclidean", w=scale**-2).argmin(),
        }
    if dtype == "float32":
        peers["faiss"] = lambda: faiss.knn(probe / scale, scaled if prepared else means / scale, 1)
    work = f"WED, one probe, 600 {'prepared ' * prepared}means, 300 {dtype}"
    race(work, ours, peers, target=3, rounds=1)


@pytest.mark.parametrize(("name", "load"), [("PolyU-I", data.polyu), ("Tongji", data.tongji)])
def test_recipe(race, data_dir, name, load):
    (enrolled, labels), (probes, truth) = load(data_dir).enrolled, load(data_dir).probes

    def ours():
        return pc.recipe("dwt-kpca-wed", n_components=200).fit(enrolled, labels).predict(probes)

    def peer():
        rows = pywavelets_subband(enrolled)
        solver = "dense" if len(rows) < 1000 else "randomized"
        subspace = decomposition.KernelPCA(
            200, kernel="rbf", gamma=default_gamma(rows), eigen_solver=solver, random_state=0
        )
        features = subspace.fit_transform(rows)
        classes = np.unique(labels)
        members = (classes[:, None] == labels).astype(np.float32)
        search = numpy_wed(members @ features / members.sum(1)[:, None], features.std(axis=0))
        return classes[search(subspace.transform(pywavelets_subband(probes)))[0]]

    assert np.mean(ours() == truth) >= np.mean(peer() == truth) - 0.005
    peers = {"PyWavelets and scikit-learn": peer}
    race(f"dwt-kpca-wed, crops to predictions, {name}", ours, peers, target=3, rounds=2)
