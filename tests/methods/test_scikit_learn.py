"""Settings and tools of scikit-learn that reach into our estimators."""

import numpy as np
import pytest
import sklearn
from sklearn.metrics import get_scorer

import palmcore as pc
from palmcore.datasets import synthetic_crop
from palmcore.methods.recipes import CLASSIFIERS, TRANSFORMS

CROPS = np.array([synthetic_crop(n // 3, n % 3, size=32) for n in range(12)])
LABELS = np.repeat(list("abcd"), 3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "name",
    [f"{transform}-pca-nn" for transform in TRANSFORMS]
    + [f"fft-kpca-{classifier}" for classifier in CLASSIFIERS],
)
def test_data_frames_hold_the_same_values(name):
    plain = pc.recipe(name, 6).fit(CROPS, LABELS)
    expected, predicted = plain[:-1].transform(CROPS), plain.predict(CROPS)

    def check(model):
        frame = model.fit(CROPS, LABELS)[:-1].transform(CROPS)
        assert list(frame.columns) == list(model[:-1].get_feature_names_out())
        np.testing.assert_allclose(frame, expected, atol=1e-3 * abs(expected).max())
        np.testing.assert_array_equal(model.predict(CROPS), predicted)

    check(pc.recipe(name, 6).set_output(transform="pandas"))
    with sklearn.config_context(transform_output="pandas"):
        check(pc.recipe(name, 6))


@pytest.mark.parametrize("classifier", CLASSIFIERS)
@pytest.mark.parametrize(("count", "scorer"), [(6, "roc_auc"), (12, "top_k_accuracy")])
def test_scorers_get_a_decision_function(classifier, count, scorer):
    model = pc.recipe(f"dwt-pca-{classifier}", 3).fit(CROPS[:count], LABELS[:count])
    assert model.decision_function(CROPS).shape == ((12,) if count == 6 else (12, 4))
    assert get_scorer(scorer)(model, CROPS[:count], LABELS[:count]) == 1
