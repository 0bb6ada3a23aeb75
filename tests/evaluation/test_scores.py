import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pyeer.cmc_stats import get_cmc_curve
from sklearn.metrics import top_k_accuracy_score

import palmcore as pc
from palmcore.evaluation import Scores
from palmcore.evaluation import score_matrix as scores_module

labels = st.lists(st.integers(0, 4), min_size=2, max_size=14)


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(scores_module, "BLOCK", 30)


@given(labels, st.none() | labels, st.booleans(), st.booleans(), st.integers(0, 99))
def test_pairs_and_ranks_follow_their_definitions(probes, references, mirrored, distances, seed):
    columns = references or probes
    matrix = np.random.default_rng(seed).choice([0, 1, 2, 3, np.nan], (len(probes), len(columns)))
    if mirrored and not references:
        matrix = np.triu(matrix) + np.triu(matrix, 1).T
    scores = Scores(-matrix if distances else matrix, probes, references, distances=distances)
    matrix = np.nan_to_num(matrix, nan=-np.inf)
    pairs = [(i, j) for i, j in np.ndindex(matrix.shape) if references or i != j]
    once = not references and (matrix == matrix.T).all()
    sides = [
        sorted(
            matrix[i, j]
            for i, j in pairs
            if (probes[i] == columns[j]) == same and not (once and j < i)
        )
        for same in (True, False)
    ]
    assert scores.counts() == tuple(map(len, sides))
    for i, rank in enumerate(scores.ranks()):
        best = dict.fromkeys(columns, -np.inf)
        for j in (j for row, j in pairs if row == i):
            best[columns[j]] = max(best[columns[j]], matrix[i, j])
        found = best.get(probes[i], -np.inf) > -np.inf
        order = sorted(best, key=lambda palm: -best[palm])
        assert rank == (order.index(probes[i]) + 1 if found else np.inf)
    assume(all(sides))
    rates = scores.rates()
    assert [rates.genuine.tolist(), rates.impostor.tolist()] == sides


def test_cmc_is_pyeers_and_scikit_learns_with_ties():
    rng = np.random.default_rng(0)
    truth = rng.integers(12, size=200)
    matrix = rng.integers(4, size=(200, 12)) + 2 * np.eye(12, dtype=int)[truth]
    cmc = Scores(matrix, truth, np.arange(12)).cmc(8)
    lists = [sorted(enumerate(row), key=lambda pair: -pair[1]) for row in matrix]
    queries = {i: ([truth[i]], lists[i]) for i in range(200)}
    assert cmc == pytest.approx(get_cmc_curve(queries, 8))
    # scikit-learn gives a tie to the last column, so it sees the palms in reverse.
    expected = [top_k_accuracy_score(11 - truth, matrix[:, ::-1], k=k) for k in range(1, 9)]
    assert cmc == pytest.approx(expected)


def test_best_of_identity_with_many_images_a_palm():
    matrix = np.random.default_rng(0).random((3, 100))
    best = Scores(matrix, list("aba"), list("ba" * 50)).best_of_identity()
    assert best.reference_labels.tolist() == ["b", "a"]
    assert np.array_equal(best.matrix, matrix.reshape(3, 50, 2).max(1))


def test_the_hardest_pairs_are_one_a_palm():
    scores = Scores([[1, 7], [2, 8], [3, 4], [np.nan, np.nan]], list("aabb"), list("ab"))
    assert scores.hardest(3, genuine=True) == [(0, 0, 1), (2, 1, 4)]
    assert scores.hardest(1, genuine=False) == [(1, 1, 8)]


def test_open_set_errors():
    matrix = [[9, 1], [7, 8], [4, 1], [np.nan, np.nan], [5, 0], [0, 3]]
    rates = Scores(matrix, list("aaabxy"), list("ab")).open_set_rates()
    assert (rates.fnmr_at(0), rates.fnmr_at(0.5), rates.fmr(4)) == (0.75, 0.5, 0.5)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Scores(np.ones((2, 3)), [1, 2]), "reference_labels"),
        (lambda: Scores(np.ones((2, 3)), [1, 2, 3], [1, 2]), "probe_labels must hold 2"),
        (lambda: Scores(np.ones(4), [1, 2]), "2 dimensions"),
        (lambda: Scores(np.ones((2, 2)), [1, 2]).cmc(), "no probe comes from an enrolled"),
        (lambda: Scores(np.ones((2, 2)), [1, 1]).open_set_rates(), "stranger"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(pc.PalmcoreError, match=cause):
        call()
