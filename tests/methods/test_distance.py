import pickle

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import palmcore as pc
from palmcore.methods.distance import LED, WED, NearestNeighbor
from palmcore.methods.subspaces import KernelPCA
from palmcore.methods.wavelet import DWT
from tests.arrays import FLOATS

CLASSIFIERS = [WED(), WED("within"), LED(), NearestNeighbor()]


@parametrize_with_checks(CLASSIFIERS)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("dtype", FLOATS)
def test_scores_are_negative_squared_distances(dtype):
    random = np.random.default_rng(0)
    X, probes = (random.normal(size=(2, 50, 7)) * np.arange(1, 8)).astype(dtype)
    labels = random.choice(["ana", "bo", "cy", "di"], 50)
    groups = [X[labels == name].astype(float) for name in np.unique(labels)]
    means = [group.mean(axis=0) for group in groups]
    pooled = sum(len(group) * group.var(axis=0) for group in groups) / (50 - 4)
    distances = [
        cdist(probes, means, "seuclidean", V=X.astype(float).var(axis=0)),
        cdist(probes, means, "seuclidean", V=pooled),
        cdist(probes, means),
        np.transpose([cdist(probes, group).min(axis=1) for group in groups]),
    ]
    for model, expected in zip(CLASSIFIERS, distances, strict=True):
        model.fit(X, labels)
        np.testing.assert_allclose(model.class_scores(probes), -(expected**2), rtol=1e-5)
        assert np.array_equal(model.predict(probes), np.unique(labels)[expected.argmin(axis=1)])


@pytest.mark.parametrize("model", CLASSIFIERS, ids=repr)
@pytest.mark.filterwarnings("error")
def test_one_image_a_class_and_a_constant_feature(model):
    X = np.random.default_rng(1).normal(size=(40, 9))
    X[:, 3] = 0.1
    model.fit(X, np.arange(40))
    assert np.array_equal(model.predict(X + 0.01), np.arange(40))
    assert np.isfinite(model.class_scores(X + 0.01)).all()


def test_the_papers_pipeline_works_in_a_grid_search_and_pickles():
    random = np.random.default_rng(2)
    palms = random.integers(0, 200, (8, 32, 32)).repeat(4, axis=0)
    crops = (palms + random.integers(0, 50, palms.shape)).astype(np.uint8)
    labels = np.arange(8).repeat(4)
    grid = {"kernelpca__n_components": [1, 7], "wed__deviation": ["total", "within"]}
    search = GridSearchCV(make_pipeline(DWT(), KernelPCA(), WED()), grid, cv=2, error_score="raise")
    model = pickle.loads(pickle.dumps(search.fit(crops, labels).best_estimator_))
    assert search.best_score_ == 1
    assert np.array_equal(model.predict(crops), labels)


def test_mistakes_are_named():
    X, y = np.eye(4), np.arange(4)
    for call, message in [
        (lambda: WED().predict(X), "not fitted"),
        (lambda: WED("class").fit(X, y), "deviation must be one of"),
        (lambda: WED().fit(X, y[:3]), "y has 3 labels"),
        (lambda: WED().fit(X, y + 0.5), "Unknown label type"),
        (lambda: NearestNeighbor().fit(X * np.nan, y), "X contains NaN"),
        (lambda: LED().fit(X, y).predict(X[0]), "Expected 2D array"),
    ]:
        with pytest.raises(pc.PalmcoreError, match=message):
            call()
