"""Every kind of method through the one interface, and the protocols that decide what it learns."""

import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import zscore
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

import palmcore as pc
from palmcore import evaluation as ev
from palmcore.matching import default_calibration
from palmcore.methods import LED, PCA, Pixels

RECIPE = "dwt-kpca-wed"


def recorder(log):
    class Recorder(ev.Method):
        def encode(self, crops):
            return [crop.tobytes() for crop in crops]

        def fit(self, features, labels):
            assert not hasattr(self, "learnt")
            self.learnt = set(features)
            log.append(set(labels))

        def score(self, probes, references):
            assert not self.learnt & set(probes)
            return np.zeros((len(probes), len(references)))

    return Recorder()


@pytest.mark.parametrize("make", [ev.by_session, ev.all_pairs])
def test_every_form_of_one_method_gives_the_same_figures(palms, embed, make):
    vectors = embed(ev.load_crops(palms).images)

    class Mine(ev.Method):
        symmetric = True

        def encode(self, crops):
            return embed(crops)

        def score(self, probes, references):
            return 1 - cdist(probes, references, "cosine")

    def cosine(a, b):
        return cdist(a, b, "cosine")[0, 0]

    methods = {
        "array": vectors,
        "function": embed,
        "pairs": lambda a, b: -cosine(embed(a), embed(b)),
        "scorer": ev.PairScorer(cosine, embed, distances=True, symmetric=True),
        "matrix": ev.ScoreMatrix(cdist(vectors, vectors, "cosine"), distances=True),
        "class": Mine,
    }
    first, *others = ev.evaluate(palms, methods, make(palms)).results
    assert 0 < first["eer"] < 0.4
    for other in others:
        for name in "rank1", "eer", "identity_eer", "d_prime":
            assert other[name] == pytest.approx(first[name]), (other.method, name)


def test_an_image_without_features_is_a_miss(palms, embed):
    def lossy(crops):
        return np.where(np.arange(len(crops))[:, None] == 22, np.nan, embed(crops))

    result = ev.evaluate(palms, {"mine": lossy})["mine"]
    assert [(f.image, f.reason) for f in result.failures] == [(22, "not_encoded")]
    assert result["rank1"] == pytest.approx(result.acquired["rank1"].value * 15 / 16)


def test_a_method_by_its_module(cli, palms, tmp_path, monkeypatch):
    source = "def embed(crops):\n    return crops.mean(1)\ndef broken(crops):\n    return 1 / 0\n"
    (tmp_path / "my_palm_net.py").write_text(source)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", list(filter(None, sys.path)))
    found = cli("evaluate", palms.root, "--method", "my_palm_net:embed", "--json").json
    assert found["eer"] == ev.evaluate_embeddings(ev.load_crops(palms).images.mean(1), palms)["eer"]
    for name, cause in [("broken", "my_palm_net.py, line 4"), ("absent", "no attribute")]:
        outcome = cli("evaluate", palms.root, "--method", f"my_palm_net:{name}")
        assert outcome.status == 2
        assert cause in outcome.stderr


def test_the_matcher_takes_a_calibration(cli, palms, tmp_path):
    usual = default_calibration()
    strict = replace(usual, knots=tuple((x, score / 2) for x, score in usual.knots))
    before, after = (ev.evaluate(palms, calibration=c)["matcher"].scores[0] for c in (None, strict))
    assert after.matrix == pytest.approx(before.matrix / 2, abs=1e-4)
    (file := tmp_path / "strict.json").write_bytes(strict.to_bytes())
    cli("evaluate", palms.root, "--calibration", file, "--scores", tmp_path / "s.npz")
    with np.load(tmp_path / "s.npz") as archive:
        assert np.array_equal(archive["matcher/1/scores"], after.matrix)


def test_a_method_learns_only_from_what_the_protocol_allows(palms, other_palms):
    log = []
    methods = {"mine": recorder(log)}
    ev.evaluate(palms, methods, ev.random_k(palms, 2, repeats=3))
    assert log == [set(palms.palms)] * 3
    log.clear()
    protocol = ev.unseen_palms(palms, repeats=2)
    scores = ev.evaluate(palms, methods, protocol)["mine"].scores
    for learnt, each in zip(log, scores, strict=True):
        assert set(each.probe_labels) == set(each.reference_labels) == set(palms.palms) - learnt
    log.clear()
    ev.evaluate(palms, methods, ev.all_pairs(palms), train=other_palms)
    assert log == [set(other_palms.palms)]
    with pytest.raises(pc.InputError, match="no image to learn from"):
        ev.evaluate(palms, methods, ev.all_pairs(palms))


def test_a_recipe_learns_its_subspace_on_one_database_and_enrols_another(cli, palms, other_palms):
    images, first = ev.load_crops(palms).images, palms.sessions == 1
    model = pc.recipe(RECIPE)
    rows = model[:-1].fit(ev.load_crops(other_palms).images).transform(images)
    expected = model[-1].fit(rows[first], palms.labels[first]).class_scores(rows[~first])
    result = ev.evaluate(palms, RECIPE, train=other_palms, normalize=False)[RECIPE]
    assert result.scores[0].matrix == pytest.approx(expected, rel=1e-3)
    outcome = cli("evaluate", palms.root, "--method", RECIPE, "--train", other_palms.root)
    assert f"fitted on {other_palms.root.name}" in outcome.stdout


def test_a_recipes_scores_are_normalised_and_keep_their_ranks(palms):
    raw, normal = (ev.evaluate(palms, RECIPE, normalize=n)[RECIPE] for n in (False, None))
    assert normal.scores[0].matrix == pytest.approx(zscore(raw.scores[0].matrix, 1), abs=1e-5)
    assert np.array_equal(normal.scores[0].ranks(), raw.scores[0].ranks())


@pytest.mark.parametrize("name", [RECIPE, "pca-src"])
def test_a_recipe_scores_a_pair_with_that_image_as_its_palms_only_one(palms, name):
    uneven = palms.subset(np.arange(len(palms)) != 1)
    images, first = ev.load_crops(uneven).images, uneven.sessions == 1
    [result] = ev.evaluate(uneven, name, normalize=False).results
    enrolled, pairs = np.flatnonzero(first), result.scored[0].pairs.matrix
    for columns in [0, *range(1, 15, 2)], [0, *range(2, 15, 2)]:
        model = pc.recipe(name)
        rows = model[:-1].fit_transform(images[enrolled[columns]])
        probes = model[:-1].transform(images[~first])
        expected = model[-1].fit(rows, np.arange(8)).class_scores(probes)
        assert pairs[:, columns[1:]] == pytest.approx(expected[:, 1:], rel=1e-3)
    assert not np.isnan(pairs).any()
    assert result.metrics["eer"].over == "all pairs"


def test_a_classifier_that_needs_two_images_per_palm_has_no_rates_over_pairs(palms):
    model = make_pipeline(Pixels(), PCA(6), LinearDiscriminantAnalysis())
    [result] = ev.evaluate(palms, {"lda": model}).results
    assert {"identity_eer", "eer"} & result.metrics.keys() == {"identity_eer"}


def test_all_stands_for_the_matcher_the_papers_and_the_codes(cli, palms):
    found = cli("evaluate", palms.root, "--method", "all", "--resamples", 0, "--json").json
    names = [result["method"] for result in found["results"]]
    assert names == ["matcher", RECIPE, "directional-pca-src", *pc.codes.NAMES]
    assert "compcode" in cli("evaluate", palms.root, "--method", "compcod").stderr


@pytest.mark.parametrize("make", [ev.by_session, ev.all_pairs])
def test_a_code_is_scored_as_it_compares(palms, make):
    code, [split] = pc.codes.Code("rloc", shift=1), make(palms).splits
    templates = code.encode_batch(palms.paths)
    expected = code.compare_all(templates[split.probes], templates[split.references])
    [scores] = ev.evaluate(palms, {"mine": code}, make(palms))["mine"].scores
    assert np.array_equal(scores.matrix, expected)


def test_pairs_within_a_fold_are_left_out_and_are_no_failures(palms):
    result = ev.evaluate(palms, RECIPE, ev.all_pairs(palms))[RECIPE]
    assert result.scored[0].pairs.counts() == (32 * 3, 32 * 7 * 3)
    assert result.rates().failure_rates == (0, 0)


def test_a_threshold_from_the_development_palms_is_applied_to_the_test_palms():
    labels = np.repeat(np.arange(40), 4)
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(40, 6))[labels] + rng.normal(0, 0.6, (160, 6))
    protocol = ev.dev_test(labels, 2)
    [test] = protocol.splits
    assert not set(labels[test.probes]) & set(labels[test.development.seen()])

    def sides(split):
        scores = 1 - cdist(vectors[split.probes], vectors[split.references], "cosine")
        same = labels[split.probes, None] == labels[split.references]
        return scores[same], scores[~same]

    threshold, (genuine, impostor) = (
        ev.ErrorRates(*sides(test.development)).eer_threshold,
        sides(test),
    )
    result = ev.evaluate_embeddings(vectors, protocol)
    far, frr = np.mean(impostor >= threshold), np.mean(genuine < threshold)
    found = [result[name] for name in ("development_threshold", "test_far", "test_frr", "hter")]
    assert found == pytest.approx([threshold, far, frr, (far + frr) / 2])
    assert result["hter"] != result["eer"]


@pytest.mark.parametrize("protocol", ["unseen-palms", "dev-test"])
def test_the_command_runs_the_protocols_that_divide_palms(cli, palms, protocol):
    outcome = cli("evaluate", palms.root, "--method", f"matcher,{RECIPE}", "--protocol", protocol)
    assert "with 4 of 8 palms kept" in outcome.stderr
    assert ("HTER" in outcome.stdout) == (protocol == "dev-test")


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(("dtype", "large"), [(np.float32, 1e4), (np.float64, 1e5)])
def test_one_large_feature_does_not_swamp_the_others(metric, dtype, large):
    labels, rng = np.repeat(np.arange(20), 3), np.random.default_rng(0)
    vectors = rng.normal(size=(20, 16))[labels] + rng.normal(0, 0.1, (60, 16))
    vectors[:, 0] = large * (labels % 2)
    assert ev.evaluate_embeddings(vectors.astype(dtype), labels, metric=metric)["rank1"] == 1


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_euclidean_distances_are_exact_at_any_scale(scale):
    vectors = np.random.default_rng(0).normal(size=(12, 4))
    vectors[::2, 0] = 1e12
    result = ev.evaluate_embeddings(scale * vectors, np.arange(12) % 4, metric="euclidean")
    assert result.scores[0].matrix / scale == pytest.approx(-cdist(vectors, vectors), rel=1e-6)


def test_a_square_array_must_say_what_it_is(palms):
    square = np.random.default_rng(0).random((32, 32))
    with pytest.raises(pc.InputError, match=r"ScoreMatrix\(array\) or Embedding"):
        ev.evaluate(palms, {"mine": square})
    assert ev.evaluate(palms, {"mine": ev.Embedding(square)})["mine"].images == 32
    with pytest.warns(UserWarning, match="evaluate_scores"):
        ev.evaluate_embeddings(square @ square.T, palms)


def test_a_fitted_estimator_is_never_silently_refitted(palms, other_palms):
    images = ev.load_crops(other_palms).images
    front = make_pipeline(Pixels(), PCA(8)).fit(images)
    whole = pc.recipe(RECIPE).fit(images, other_palms.labels)
    for model in whole, make_pipeline(front, LED()), LED().fit(images, other_palms.labels):
        with pytest.raises(pc.InputError, match="already fitted"):
            ev.evaluate(palms, {"mine": model})
        assert ev.evaluate(palms, {"mine": clone(model)})["mine"]["rank1"] > 0
    frozen = {"mine": make_pipeline(FrozenEstimator(front), LED())}
    rows, first = front.transform(ev.load_crops(palms).images), palms.sessions == 1
    expected = LED().fit(rows[first], palms.labels[first]).class_scores(rows[~first])
    [scores] = ev.evaluate(palms, frozen, normalize=False)["mine"].scores
    assert scores.matrix == pytest.approx(expected, rel=1e-3)
