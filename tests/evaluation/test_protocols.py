import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import palmcore as pc
from palmcore import evaluation as ev

LABELS = list("ababcabc")
SESSIONS = [1, 1, 1, 1, 2, 2, 2, 3]


def indices(protocol):
    return [(split.references.tolist(), split.probes.tolist()) for split in protocol.splits]


def test_fixed_splits():
    assert indices(ev.by_session(LABELS, sessions=SESSIONS)) == [([0, 1, 2, 3], [4, 5, 6, 7])]
    assert indices(ev.by_session(LABELS, 1, sessions=SESSIONS)) == [([0, 1], [4, 5, 6, 7])]
    assert indices(ev.first_k(LABELS, 2)) == [([0, 1, 2, 3, 4, 7], [5, 6])]
    assert ev.default_protocol(LABELS).splits[0].all_pairs


@given(st.lists(st.integers(0, 5), max_size=40), st.integers(1, 3), st.integers(0, 9))
def test_random_splits_enrol_k_a_palm_and_probe_the_rest(labels, k, seed):
    labels = np.array(labels + [0] * 12)
    draws = indices(ev.random_k(labels, k, seed=seed, repeats=8))
    for references, probes in draws:
        assert sorted(references + probes) == list(range(len(labels)))
        assert (np.bincount(labels[references]) == np.minimum(np.bincount(labels), k)).all()
    assert any(draw != draws[0] for draw in draws)
    assert indices(ev.random_k(labels, k, seed=seed, repeats=2)) == draws[:2]


def test_strangers_are_probed_and_never_enrolled():
    labels = np.repeat(np.arange(20), 3)
    splits = ev.open_set(labels, strangers=0.25, repeats=2).splits
    for split in splits:
        assert len(set(labels[split.references])) == len(split.references) == 15
        assert len(set(labels[split.probes])) == 20
    assert set(splits[0].references) != set(splits[1].references)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ev.by_session(LABELS), "sessions are unknown"),
        (lambda: ev.by_session(LABELS, sessions=[1] * 8), "left to probe"),
        (lambda: ev.by_session(LABELS, sessions=[1, 2]), "8 values"),
        (lambda: ev.first_k(LABELS, 3), "left to probe"),
        (lambda: ev.first_k(LABELS, 0), "between 1 and"),
        (lambda: ev.all_pairs([1.0, np.nan]), "missing"),
        (lambda: ev.open_set(LABELS, strangers=0.99), "left to enrol"),
        (lambda: ev.Protocol("", "", LABELS, (ev.Split([0, 1], [1, 2]),)), "both enrolled"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(pc.PalmcoreError, match=cause):
        call()
