import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import palmcore as pc
from palmcore import evaluation as ev
from palmcore.evaluation import split_scoring
from palmcore.evaluation.resampling import Resamples, equal_error_rates, rejection_rates
from palmcore.evaluation.standard_metrics import percent

LABELS = np.repeat(np.arange(30), 4)


def noisy_scores(seed=0, digits=9):
    rng = np.random.default_rng(seed)
    ease = rng.normal(2.5, 1, 30)[LABELS]
    return (rng.normal(size=(120, 120)) + ease * (LABELS[:, None] == LABELS)).round(digits)


def values(metrics):
    return {name: metric.value for name, metric in metrics.items()}


def test_each_metric_says_what_it_is_over():
    matrix = noisy_scores()
    result = ev.evaluate_scores(matrix, LABELS, LABELS)
    best, own = matrix.reshape(120, 30, 4).max(2), LABELS[:, None] == np.arange(30)
    same = LABELS[:, None] == LABELS
    assert result["rank1"] == np.mean(best.argmax(1) == LABELS)
    assert result["eer"] == ev.ErrorRates(matrix[same], matrix[~same]).eer
    assert result["identity_eer"] == ev.ErrorRates(best[own], best[~own]).eer
    over = result.to_dict()["over"]
    assert (over["eer"], over["identity_eer"]) == ("all pairs", "best of an identity")
    assert "fnmr_at_1e-4" in over
    assert "fnmr_at_1e-5" not in over  # too few impostors to measure it


def test_failures_are_misses_and_acquired_rates_are_those_of_the_rest():
    matrix, labels = noisy_scores()[:, :60], LABELS[:60]
    rows, columns = np.arange(120) % 10 > 0, np.arange(60) != 7
    rest = ev.evaluate_scores(matrix[np.ix_(rows, columns)], LABELS[rows], labels[columns])
    matrix[~rows] = matrix[:, ~columns] = np.nan
    result = ev.evaluate_scores(matrix, LABELS, labels)
    assert result.failed_to_acquire == 13
    assert result["rank1"] == pytest.approx(0.9 * rest["rank1"])
    assert result["frr_at_1e-2"] > 0.1 + 0.8 * rest["frr_at_1e-2"]
    assert result["fnmr_at_1e-2"] == rest["fnmr_at_1e-2"]
    assert "fnir_at_1e-1" in result.acquired
    assert values(result.acquired) == pytest.approx(values(rest.acquired))


@pytest.mark.parametrize(("digits", "tolerance"), [(0, 1e-12), (9, 0.002)])
def test_a_resample_equals_the_matrix_with_its_palms_repeated(digits, tolerance):
    scores = ev.Scores(noisy_scores(digits=digits), LABELS, LABELS)
    draws = Resamples(scores, 5, seed=1)
    curves = draws.curves(scores, scores.rates(), [0.01])
    for index, weights in enumerate(draws.weights.astype(int)):
        rows = np.repeat(np.arange(120), weights[LABELS])
        rates = ev.Scores(scores.matrix[rows], LABELS[rows], LABELS).rates()
        assert equal_error_rates(*curves)[index] == pytest.approx(rates.eer, abs=tolerance)
        missed = rejection_rates(*curves, 0.01)[index]
        assert missed == pytest.approx(rates.fnmr_at(0.01))


def test_intervals_cover_the_true_rate():
    truth = 0.1502  # Phi(-2.5 / (1 + sqrt 2)), for N(2.5, 2) against N(0, 1)
    results = [
        ev.evaluate_scores(noisy_scores(s), LABELS, LABELS, resamples=200) for s in range(40)
    ]
    intervals = np.array([result.metrics["eer"].interval for result in results])
    assert np.mean((intervals[:, 0] < truth) & (truth < intervals[:, 1])) >= 0.85
    assert np.diff(intervals).mean() < 0.13


def test_no_interval_is_claimed_where_no_error_was_seen():
    result = ev.evaluate_scores(LABELS[:, None] == LABELS, LABELS)
    assert (result["rank1"], result["eer"], result.to_dict()["intervals"]) == (1, 0, {})


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("make", [ev.all_pairs, lambda labels: ev.random_k(labels, 2, repeats=3)])
def test_embeddings_are_scored_as_scipy_scores_them(monkeypatch, metric, make):
    monkeypatch.setattr(split_scoring, "PROBES_PER_STEP", 25)
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(30, 8))[LABELS] + rng.normal(0, 0.6, (120, 8))
    vectors[33] = np.nan
    protocol = make(LABELS)
    result = ev.evaluate_embeddings(vectors, protocol, metric=metric)
    eers = []
    for split, scores in zip(protocol.splits, result.scores, strict=True):
        distances = cdist(vectors[split.probes], vectors[split.references], metric)
        assert scores.matrix == pytest.approx(
            (metric == "cosine") - distances, abs=1e-6, nan_ok=True
        )
        assert scores.symmetric == split.all_pairs
        eers.append(scores.rates().eer)
    assert (result.failed_to_acquire, result["eer"]) == (1, pytest.approx(np.mean(eers)))
    if len(eers) > 1:
        assert result.metrics["eer"].deviation == pytest.approx(np.std(eers, ddof=1))


def test_embeddings_must_match_their_labels():
    with pytest.raises(pc.InputError, match="each of 120 images"):
        ev.evaluate_embeddings(np.ones((5, 3)), LABELS)


def test_percentages_never_round_to_perfect():
    shown = [percent(rate) for rate in (0, 1, 0.5, 0.000031, 0.99998, 0.9993)]
    assert shown == ["0%", "100%", "50.00%", "0.0031%", "99.998%", "99.93%"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_36_million_scores_need_under_a_gigabyte():
    script = """
import numpy as np, palmcore.evaluation as ev
matrix, labels = np.random.default_rng(0).random((6000, 6000)), np.arange(6000) // 10
matrix[5] = np.nan
print(ev.evaluate_scores(matrix, labels, labels)["eer"])
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    eer, kilobytes = subprocess.check_output([sys.executable, "-c", script]).split()
    assert float(eer) == pytest.approx(0.5, abs=0.01)
    assert int(kilobytes) < 800_000
