"""`directional-pca-src` and the papers' baselines."""

import numpy as np
import pytest
from scipy import fft
from sklearn.decomposition import PCA
from sklearn.svm import SVC

import palmcore as pc
from bench import data
from bench.test_sparse import lars, peer_solver, unit
from palmcore.methods import SVM
from palmcore.ops.runtime import map_in_threads
from tests.filters import anisotropic_bank


def each(function, images):
    return np.array(list(map_in_threads(function, images)))


def scipy_directions(images):
    shape = [fft.next_fast_len(side + 24, real=True) for side in images.shape[1:]]
    spectra = fft.rfft2(anisotropic_bank().astype(np.float32), shape)

    def directions(image):
        spectrum = fft.rfft2(np.pad(image, 12, "reflect").astype(np.float32), shape)
        responses = fft.irfft2(spectra * spectrum, shape, overwrite_x=True)[:, 24:152, 24:152]
        return responses.argmin(axis=0).astype(np.uint8).ravel()

    return each(directions, np.rot90(images, axes=(1, 2))).astype(np.float32)


@pytest.mark.parametrize(("name", "load"), [("PolyU-I", data.polyu), ("Tongji", data.tongji)])
def test_recipe(race, threads, data_dir, name, load):
    (enrolled, labels), (probes, truth) = load(data_dir).enrolled, load(data_dir).probes
    rank1 = {}

    def ours():
        model = pc.recipe("directional-pca-src", n_components=40).fit(enrolled, labels)
        rank1["ours"] = model.score(probes, truth)

    def peer():
        subspace = PCA(40, svd_solver="randomized", random_state=0, copy=False)
        D = unit(subspace.fit_transform(scipy_directions(enrolled)).astype(float))
        Y = unit(subspace.transform(scipy_directions(probes)).astype(float))
        with peer_solver(D, threads) as solve:
            X = solve(lars, Y)
        classes = np.unique(labels)
        shares = (X[:, labels == palm] @ D[labels == palm] for palm in classes)
        residuals = [np.linalg.norm(Y - share, axis=1) for share in shares]
        rank1["peer"] = np.mean(classes[np.argmin(residuals, axis=0)] == truth)

    work = f"directional-pca-src, crops to predictions, {name}"
    race(work, ours, {"SciPy and scikit-learn": peer}, target=5, rounds=1)
    # A randomized PCA moves the peer's rate a little either way.
    assert rank1["ours"] >= rank1["peer"] - 0.01


def test_svm(race, data_dir):
    (enrolled, labels), (probes, _) = data.polyu(data_dir).enrolled, data.polyu(data_dir).probes
    subspace = pc.recipe("dwt-kpca-svm")[:-1].fit(enrolled)
    rows, probes = subspace.transform(enrolled), subspace.transform(probes)
    scale = rows.std(axis=0) * np.sqrt(rows.shape[1])

    def peer():
        return SVC(C=100, gamma=0.5).fit(rows / scale, labels).predict(probes / scale)

    def ours():
        return SVM().fit(rows, labels).predict(probes)

    assert np.mean(ours() == peer()) >= 0.99
    race("SVM, fit and predict, PolyU-I", ours, {"scikit-learn": peer}, target=1)
