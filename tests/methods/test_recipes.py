import pickle
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import palmcore as pc
from palmcore.datasets import load_dataset, synthetic_crop
from palmcore.evaluation import load_crops
from palmcore.methods.recipes import CLASSIFIERS, SUBSPACES, TRANSFORMS


@pytest.fixture(scope="module")
def palms():
    """Half-size crops of 8 palms: four each to enrol with their labels, and one each to probe."""
    crops = np.array([[synthetic_crop(palm, shot) for shot in range(5)] for palm in range(8)])
    crops = crops[..., ::2, ::2]
    return crops[:, :4].reshape(32, 64, 64), np.repeat(list("abcdefgh"), 4), crops[:, 4]


@pytest.mark.parametrize("name", list(map("-".join, product(TRANSFORMS, SUBSPACES, CLASSIFIERS))))
def test_every_recipe_identifies_and_survives_clone_and_pickle(name, palms):
    crops, labels, probes = palms
    model = clone(pc.recipe(name, n_components=12)).fit(crops, labels)
    predicted = model.predict(probes)
    assert np.mean(predicted == model.classes_) >= 0.5  # Chance is 1 in 8.
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(probes), predicted)
    scores = model["classifier"].class_scores(model[:-1].transform(probes))
    np.testing.assert_array_equal(model.classes_[scores.argmax(axis=1)], predicted)


@pytest.mark.parametrize("path", sorted(Path(__file__).parent.glob("stored/*.pickle")))
def test_models_pickled_by_each_release_still_score_alike(path):
    """Each file holds random 8x8 crops and, for every estimator, fitted steps with their scores."""
    crops, models = pickle.loads(path.read_bytes())
    for (features, subspace, classifier), expected in models:
        scores = classifier.class_scores(subspace.transform(features.transform(crops)))
        np.testing.assert_allclose(scores, expected, rtol=1e-3, atol=1e-3)


def test_grid_search_reaches_every_step(palms):
    crops, labels, probes = palms
    grid = {
        "features__coding": ["index", "circular"],
        "subspace__n_components": [1, 12],
        "classifier__form": ["penalized", "denoising"],
    }
    search = GridSearchCV(pc.recipe("directional-pca-src"), grid, cv=2, error_score="raise")
    assert search.fit(crops, labels).best_params_["subspace__n_components"] == 12
    assert search.predict(list(probes)).shape == (8,)


def test_parameters_find_their_step():
    model = pc.recipe("DWT-kpca-svm", 30, wavelet="haar", C=3, subspace__gamma=0.1)
    assert list(model.named_steps) == ["features", "subspace", "classifier"]
    assert (model[0].wavelet, model[1].n_components, model[1].gamma) == ("haar", 30, 0.1)
    assert (model[2].C, model[2].gamma) == (3, 0.5)
    assert repr(pc.recipe("pca-wed")) == repr(pc.recipe("none-pca-wed", 200))
    assert pc.recipe("pca-src")[1].n_components == 40


@pytest.mark.parametrize(
    ("name", "params", "cause"),
    [
        ("wed", {}, "subspace-classifier"),
        ("haar-pca-wed", {}, "transform must be one of dwt"),
        ("dwt-wed", {}, "subspace must be one of pca, kpca"),
        ("pca-knn", {}, "classifier must be one of"),
        ("pca-wed", {"lam": 0.1}, "no parameter 'lam'"),
        ("pca-wed", {"n_components": 0}, "at least 1"),
        ("kpca-svm", {"gamma": 1}, "subspace__gamma or classifier__gamma"),
        (None, {}, "named by text"),
    ],
)
def test_a_bad_recipe_says_what_is_allowed(name, params, cause):
    with pytest.raises(pc.PalmcoreError, match=cause):
        pc.recipe(name, **params)


def test_the_headline_recipes_reach_99_percent_on_polyu(data_dir):
    dataset = load_dataset(data_dir / "polyu1")
    crops, first = load_crops(dataset, "scanner"), dataset.sessions == 1
    assert crops.acquired.sum() == 600
    for name, features in [("dwt-kpca-wed", 200), ("directional-pca-src", 40)]:
        model = pc.recipe(name, features).fit(crops.images[first], dataset.labels[first])
        assert model.score(crops.images[~first], dataset.labels[~first]) >= 0.99, name
