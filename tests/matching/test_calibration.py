import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import palmcore as pc
from palmcore.datasets import synthetic_crop
from palmcore.matching import default_calibration
from palmcore.matching.fitting import fit_calibration


@pytest.mark.parametrize("law", ["normal", "gumbel", "exponential"])
def test_the_promise_holds_on_fresh_draws_and_past_the_measured_range(law):
    draw = getattr(np.random.default_rng(0), law)
    calibration = fit_calibration([np.float32(0.4 + 0.03 * draw(size=20_000))])
    scores = calibration.scores(0.4 + 0.03 * draw(size=2_000_000))
    assert calibration.measured_score < 3
    for promise in (0.5, 1, 2, 3, 4, 5):
        assert np.mean(scores >= promise) <= 10**-promise
    assert np.mean(scores >= 2) > 1e-3


def test_the_worst_group_sets_the_scores():
    tame = np.float32(np.random.default_rng(0).normal(0.4, 0.03, 20_000))
    assert np.mean(fit_calibration([tame, tame + 0.1]).scores(tame + 0.1) >= 2) < 1e-2


@given(st.lists(st.floats(-1, 6, width=32), min_size=1, max_size=20))
def test_any_impostors_give_rising_scores(values):
    calibration = fit_calibration([np.resize(np.float32(values), 400)], default_calibration())
    assert (np.diff(calibration.scores(np.linspace(-8, 8, 999))) >= 0).all()


def test_own_calibration_is_used_stored_and_never_bolder_than_measured():
    labels = [f"palm {number // 2}" for number in range(60)]
    own = [pc.encode(synthetic_crop(n // 2, n % 2, seed=5), cropped=True) for n in range(60)]
    calibration = pc.calibrate(own, labels)
    assert calibration.impostor_pairs == 60 * 58 // 2
    assert calibration.similarity_at(6) >= default_calibration().similarity_at(6)
    assert pc.verify(*own[:2], calibration=calibration)
    assert pc.compare(own[0], own[2], calibration=calibration) != pc.compare(own[0], own[2])
    assert pc.Calibration.from_bytes(calibration.to_bytes()) == calibration
    assert pickle.loads(pickle.dumps(calibration)) == calibration


@pytest.fixture(scope="module")
def captures():
    return [pc.encode(synthetic_crop(n // 3, n % 3, seed=6), cropped=True) for n in range(60)]


@pytest.mark.parametrize(
    ("relabel", "same_palm", "strays"),
    [
        ({2: "twin"}, [("p0", "twin")], []),
        ({4: "p7"}, [], [4]),
        ({2: "twin", 30: "p1", 31: "p2"}, [("p0", "twin")], [30, 31]),
    ],
)
def test_label_faults_are_named_and_do_not_spoil_the_fit(captures, relabel, same_palm, strays):
    labels = [f"p{number // 3}" for number in range(60)]
    clean = pc.calibrate(captures, labels)
    with pytest.warns(pc.LabelWarning) as caught:
        faulty = pc.calibrate(captures, [relabel.get(i, label) for i, label in enumerate(labels)])
    warning = caught[0].message
    assert (warning.same_palm, warning.strays) == (same_palm, strays)
    assert all(str(name) in str(warning) for name in [*np.ravel(same_palm), *strays])
    assert faulty.similarity_at(6) == pytest.approx(clean.similarity_at(6), rel=0.05)


def test_a_stray_of_an_unknown_palm_is_named(captures):
    labels = [number // 3 for number in range(57)] + [5]
    with pytest.warns(pc.LabelWarning, match="57"):
        pc.calibrate(captures[:58], labels)


def test_too_little_or_unmatched_data_is_refused(templates):
    with pytest.raises(pc.InputError, match="300 pairs"):
        pc.calibrate(templates[0], list("ab"))
    with pytest.raises(pc.InputError, match="3 labels"):
        pc.calibrate(templates[0], list("abc"))


@pytest.mark.parametrize(
    "change",
    [
        {"format": "other"},
        {"version": 2},
        {"encoder": "signs-99"},
        {"knots": []},
        {"knots": [[0, 0], [-1, 6]]},
        {"knots": [[0, 7], [1, 8]]},
        {"knots": [[0, 0], [1, float("inf")]]},
        {"knots": 3},
        {"measured_score": None},
    ],
)
def test_damaged_or_newer_calibrations_are_refused(change):
    fields = json.loads(default_calibration().to_bytes()) | change
    with pytest.raises(pc.FormatError):
        pc.Calibration.from_bytes(json.dumps(fields).encode())
