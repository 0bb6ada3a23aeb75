import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pyeer import eer_stats
from sklearn.metrics import roc_auc_score, roc_curve

import palmcore as pc
from palmcore.evaluation import ErrorRates

pytestmark = pytest.mark.filterwarnings("ignore:the EER is far over")

# Few distinct values, so that ties are the rule.
tied = st.lists(st.integers(-6, 6), min_size=1, max_size=60).map(np.array)
dtypes = st.sampled_from([np.float32, np.float64, np.int16, np.int64, np.float16])


def as_classes(genuine, impostor):
    return np.r_[np.ones(len(genuine)), np.zeros(len(impostor))], np.r_[genuine, impostor]


def pyeer_eer(genuine, impostor):
    _, fmr, fnmr = eer_stats.calculate_roc(genuine.astype(float), impostor.astype(float))
    return eer_stats.get_eer_values(fmr, fnmr)[-1] if (fmr <= fnmr).any() else None


@given(tied, tied, dtypes, st.integers(0, 8))
def test_eer_is_pyeers(genuine, impostor, dtype, gap):
    expected = pyeer_eer(genuine + gap, impostor)
    assume(expected is not None)
    assert ErrorRates((genuine + gap).astype(dtype), impostor.astype(dtype)[::-1]).eer == expected


@pytest.mark.parametrize("digits", [0, 1, 8])
def test_many_scores_agree_with_pyeer(digits):
    rng = np.random.default_rng(digits)
    genuine, impostor = (
        rng.normal(*args).round(digits) for args in [(3, 1.5, 900), (0, 1, 20_000)]
    )
    rates = ErrorRates(genuine, impostor)
    assert rates.eer == pyeer_eer(genuine, impostor)
    moments = genuine.mean(), genuine.std(), impostor.mean(), impostor.std()
    assert rates.d_prime == pytest.approx(eer_stats.get_decidability_value(*moments))
    _, fmr, fnmr = eer_stats.calculate_roc(genuine, impostor)
    for target in 0, 1e-3, 1e-2:
        # pyeer takes the nearest rate, even above the target, so ask at the rate that it reached.
        index, expected = eer_stats.get_fmr_op(fmr, fnmr, target)
        assert rates.fnmr_at(fmr[index]) == expected


@given(tied, tied, dtypes, st.floats(0, 1))
def test_curves_are_scikit_learns(genuine, impostor, dtype, target):
    rates = ErrorRates(genuine.astype(dtype), impostor.astype(dtype))
    fpr, tpr, thresholds = roc_curve(*as_classes(genuine, impostor), drop_intermediate=False)
    curve = rates.curve()
    at = np.searchsorted(-thresholds, -curve.thresholds)
    assert curve.fmr == pytest.approx(fpr[at])
    assert 1 - curve.fnmr == pytest.approx(tpr[at])
    area = roc_auc_score(*as_classes(genuine, impostor))
    assert rates.auc == pytest.approx(area)
    assert -np.trapezoid(1 - curve.fnmr, curve.fmr) == pytest.approx(area)
    assert rates.fnmr_at(target) == pytest.approx(1 - tpr[fpr <= target].max())


def test_a_threshold_is_not_rounded_to_the_scores_type():
    rates = ErrorRates(np.float32([1, 2]), np.float32([0, 1]))
    assert [rates.fmr(t) for t in (1 - 1e-12, 1, 1 + 1e-12, 1e300, -1e300)] == [0.5, 0.5, 0, 0, 1]


def test_a_failure_is_a_miss_at_every_false_match_rate():
    rates = ErrorRates([5, 7, 6, np.nan], [0, 2, np.nan])
    assert rates.frr_at(1) == rates.frr_at(0) == 0.25
    assert rates.fnmr_at(1) == rates.fnmr_at(0) == 0
    assert rates.d_prime == pytest.approx(5 / np.sqrt((2 / 3 + 1) / 2))


@given(tied, tied, st.integers(0, 30), st.integers(0, 30), st.integers(-7, 7), st.floats(0, 1))
def test_failures_enter_the_far_and_frr_alone(genuine, impostor, mated, unmated, score, target):
    made = ErrorRates(genuine, impostor)
    rates = ErrorRates(np.r_[genuine, [np.nan] * mated], np.r_[impostor, [np.nan] * unmated])
    fmr, fnmr = np.mean(impostor >= score), np.mean(genuine < score)
    assert (rates.fmr(score), rates.fnmr(score)) == pytest.approx((fmr, fnmr))
    assert np.mean(impostor >= rates.threshold_at(target)) <= target
    assert (rates.fnmr_at(target), rates.auc) == (made.fnmr_at(target), made.auc)
    assert np.array_equal(rates.curve(), made.curve())
    lost = mated / len(rates.genuine), unmated / len(rates.impostor)
    assert rates.failure_rates == pytest.approx(lost)
    assert rates.frr(score) == pytest.approx(lost[0] + fnmr * (1 - lost[0]))
    assert rates.far(score) == pytest.approx(fmr * (1 - lost[1]))


def test_equal_scores_are_no_better_than_chance():
    rates = ErrorRates([1, 1], [1, 1, 1])
    assert (rates.eer, rates.auc, rates.fnmr_at(0.5)) == (0.5, 0.5, 1)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ErrorRates([], [1]), "no genuine"),
        (lambda: ErrorRates([1], [np.inf]), "infinite"),
        (lambda: ErrorRates(["a"], [1]), "real numbers"),
        (lambda: ErrorRates([1], [0]).fnmr_at(5), "fraction"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(pc.PalmcoreError, match=cause):
        call()
