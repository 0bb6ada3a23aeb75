import numpy as np
import pytest
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from palmcore import InputError
from palmcore.methods import SRC, SVM
from palmcore.ops.sparse import basis_pursuit, lasso

FORMS = ["penalized", "denoising", "basis_pursuit"]


def clusters(classes=12, features=20):
    """Shuffled training rows with their labels, and a probe of each class in order."""
    random = np.random.default_rng(0)
    centres = random.normal(size=(classes, features))
    members = random.permutation(np.repeat(np.arange(classes), 4))
    rows, probes = (at + 0.3 * random.normal(size=at.shape) for at in (centres[members], centres))
    return rows, np.array([f"palm {member:02}" for member in members]), probes


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@parametrize_with_checks([SVM(), *map(SRC, FORMS)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("classes", [2, 3, 12])
def test_svm_scores_are_scikit_learns(classes):
    rows, labels, probes = clusters(classes)
    scale = rows.std(axis=0) * np.sqrt(rows.shape[1])
    peer = SVC(C=100, gamma=0.5, tol=1e-9).fit(rows / scale, labels)
    ours = SVM(tol=1e-9).fit(rows, labels)
    scores, expected = ours.class_scores(probes), peer.decision_function(probes / scale)
    if classes == 2:
        scores, expected = scores[:, 1], (expected > 0) + expected / (3 * (abs(expected) + 1))
    np.testing.assert_allclose(scores, expected, atol=1e-5)
    np.testing.assert_array_equal(ours.predict(probes), peer.predict(probes / scale))


def test_svm_ignores_a_constant_feature():
    rows, labels, probes = clusters()
    padded = SVM().fit(np.c_[rows, np.ones(len(rows))], labels)
    scores = padded.class_scores(np.c_[probes, np.arange(len(probes))])
    np.testing.assert_allclose(scores, SVM().fit(rows, labels).class_scores(probes), atol=1e-3)


@pytest.mark.parametrize("form", FORMS)
def test_src_follows_wrights_formulas(form):
    rows, labels, probes = clusters()
    model = SRC(form).fit(rows, labels)
    D, Y = unit(rows), unit(probes)
    X = lasso(D, Y, 0.01) if form == "penalized" else basis_pursuit(D, Y, 0.05 * (form == FORMS[1]))
    shares = np.stack([X * (labels == label) for label in model.classes_], axis=1)
    largest = np.abs(shares).sum(axis=2).max(axis=1) / np.abs(X).sum(axis=1)
    np.testing.assert_allclose(model.coefficients(probes), X, atol=1e-6)
    residuals = np.linalg.norm(Y[:, None] - shares @ D, axis=2)
    np.testing.assert_allclose(model.residuals(probes), residuals, atol=1e-6)
    np.testing.assert_allclose(model.class_scores(probes), -residuals, atol=1e-6)
    concentration = model.sparsity_concentration(probes)
    np.testing.assert_allclose(concentration, (12 * largest - 1) / 11, atol=1e-6)
    np.testing.assert_array_equal(model.predict(probes), model.classes_)


def test_concentration_runs_from_one_class_to_an_even_mix():
    model = SRC().fit(np.eye(3), list("abc"))
    concentration = model.sparsity_concentration([[0, 5, 0], [1, 1, 0], [1, -1, 1]])
    np.testing.assert_allclose(concentration, [1, 0.25, 0], atol=1e-6)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("scale", [1e-25, 1, 1e25])
def test_src_takes_any_scale_zero_rows_and_probes_outside_the_span(form, scale):
    rows, labels, probes = clusters(features=100)
    rows[0] = 0
    model = SRC(form).fit(np.float32(rows * scale), labels)
    np.testing.assert_array_equal(model.predict(np.float32(probes * scale)), model.classes_)
    assert not model.residuals(0 * probes).any()
    assert not model.sparsity_concentration(0 * probes).any()


@pytest.mark.parametrize("model", [SRC(), SVM()], ids=repr)
def test_blocks_do_not_change_the_scores(model, monkeypatch):
    rows, labels, probes = clusters()
    probes = np.tile(probes, (12, 1))
    whole = model.fit(rows, labels).class_scores(probes)
    monkeypatch.setattr(f"{model.__module__}._BLOCK", 1000)
    np.testing.assert_allclose(model.class_scores(probes), whole, atol=1e-9)
    assert model.class_scores(probes[:0]).shape == (0, 12)


@pytest.mark.parametrize(
    "model",
    [SRC("ridge"), SRC(lam=0), SRC(lam=1), SRC("denoising", sigma=2), SVM(C=0), SVM(gamma=-1)],
    ids=repr,
)
def test_bad_parameters_are_refused_at_fit(model):
    with pytest.raises(InputError, match="must be"):
        model.fit(*clusters()[:2])
