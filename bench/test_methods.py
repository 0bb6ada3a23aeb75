"""`directional-pca-src` and the papers' baselines."""

import numpy as np
import pytest
from scipy import fft
from sklearn.decomposition import PCA
from sklearn.svm import SVC

import palmcore as pc
from bench import data
from bench.test_sparse import lars, peer_solver, unit
from palmcore.methods import DCT, FFT, SVM, Gabor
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


def test_gabor(race, data_dir):
    images = data.tongji(data_dir).images[:200]
    ours = Gabor(standardize=False).fit(images)
    y, x = np.mgrid[-32:33, -32:33]
    k = (np.pi / 2 / 2 ** (np.arange(36) // 12 / 2))[:, None, None]
    turn = (np.pi / 12 * (np.arange(36) % 12))[:, None, None]
    bank = (k / 2 / np.pi) ** 2 * np.exp(
        -((k / 2 / np.pi) ** 2) * (x**2 + y**2) / 2 + 1j * k * (x * np.cos(turn) + y * np.sin(turn))
    )
    spectra = fft.fft2(np.roll(np.pad(bank, [(0, 0), (0, 127), (0, 127)]), -68, (1, 2)))
    spectra = spectra.astype(np.complex64) / 64

    def magnitudes(image):
        # Folding the spectrum subsamples the response, and leaves 64 times less to invert.
        product = spectra * fft.fft2(np.pad(image, 32, "reflect").astype(np.float32))
        folded = product.reshape(36, 8, -1).sum(axis=1).reshape(36, 24, 8, 24).sum(axis=2)
        return np.abs(fft.ifft2(folded)[:, :16, :16]).ravel()

    np.testing.assert_allclose(ours.transform(images[:1])[0], magnitudes(images[0]), atol=0.2)
    peers = {"scipy.fft": lambda: each(magnitudes, images)}
    race("Gabor magnitudes", lambda: ours.transform(images), peers, target=1, items=len(images))


@pytest.mark.parametrize(("kind", "transform"), [(DCT, fft.dctn), (FFT, fft.rfft2)])
def test_low_frequencies(race, threads, data_dir, kind, transform):
    images = data.tongji(data_dir).images[:300]
    ours = kind(standardize=False).fit(images)

    def peer():
        return transform(images.astype(np.float32), axes=(1, 2), workers=threads)[:, :16, :16]

    work = f"{kind.__name__}, lowest 16x16"
    race(work, lambda: ours.transform(images), {"scipy.fft": peer}, target=1, items=len(images))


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
