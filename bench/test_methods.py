"""`directional-pca-src` as a whole, and the support vector machine."""

from functools import partial

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import palmcore as pc
from bench import data, direction_peers
from bench.learning_peers import WidePCA, gaussian_kernel
from bench.test_sparse import compiled_lars, lars, peer_solver, unit
from palmcore.methods import SVM
from palmcore.ops.runtime import map_in_threads


@pytest.mark.parametrize(("name", "load"), [("PolyU-I", data.polyu), ("Tongji", data.tongji)])
def test_recipe(race, threads, data_dir, name, load):
    (enrolled, labels), (probes, truth) = load(data_dir).enrolled, load(data_dir).probes
    classes, rank1 = np.unique(labels), {}

    def ours():
        model = pc.recipe("directional-pca-src", n_components=40).fit(enrolled, labels)
        rank1["ours"] = model.score(probes, truth)

    def features(directions, crops):
        with threadpool_limits(1):
            maps = list(map_in_threads(directions, np.rot90(crops, axes=(1, 2))))
        return np.array(maps, np.float32).reshape(len(crops), -1)

    def peer(directions, subspace, solve):
        D = unit(subspace.fit_transform(features(directions, enrolled)).astype(float))
        Y = unit(subspace.transform(features(directions, probes)).astype(float))
        X = solve(D, Y).reshape(len(Y), len(classes), -1).transpose(1, 0, 2)
        blocks = zip(X, D.reshape(len(classes), -1, D.shape[1]), strict=True)
        misses = (Y - share @ atoms for share, atoms in blocks)
        best = np.argmin([np.vecdot(miss, miss) for miss in misses], axis=0)
        rank1[solve] = np.mean(classes[best] == truth)

    def by_spams(D, Y):
        return compiled_lars(D, np.float32)(Y).toarray()

    def by_scikit_learn(D, Y):
        with peer_solver(D, threads) as solve:
            return solve(lars, Y)

    expert = direction_peers.by_matrix_products(128, 128), WidePCA(40, 32, 128), by_spams
    randomized = PCA(40, svd_solver="randomized", random_state=0, copy=False)
    usual = direction_peers.by_scipy(128, 128), randomized, by_scikit_learn
    race(
        f"directional-pca-src, crops to predictions, {name}",
        ours,
        {"NumPy and SPAMS": partial(peer, *expert)},
        usual={"SciPy and scikit-learn": partial(peer, *usual)},
        rounds=1,
    )
    # An approximate PCA moves a peer's rate a little either way.
    assert np.ptp(list(rank1.values())) <= 0.015


def test_svm(race, data_dir):
    (enrolled, labels), (probes, _) = data.polyu(data_dir).enrolled, data.polyu(data_dir).probes
    subspace = pc.recipe("dwt-kpca-svm")[:-1].fit(enrolled)
    rows, probes = subspace.transform(enrolled), subspace.transform(probes)
    scale = rows.std(axis=0) * np.sqrt(rows.shape[1])

    def usual():
        return SVC(C=100, gamma=0.5).fit(rows / scale, labels).predict(probes / scale)

    def expert():
        scaled = rows / scale
        machine = SVC(C=100, kernel="precomputed").fit(gaussian_kernel(scaled, scaled, 0.5), labels)
        return machine.predict(gaussian_kernel(probes / scale, scaled, 0.5))

    def ours():
        return SVM().fit(rows, labels).predict(probes)

    for peer in usual, expert:
        assert np.mean(ours() == peer()) >= 0.99
    peers = {"scikit-learn on NumPy's kernel": expert}
    race("SVM, fit and predict, PolyU-I", ours, peers, usual={"scikit-learn": usual}, target=1)
