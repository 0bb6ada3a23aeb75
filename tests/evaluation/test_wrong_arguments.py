"""Whatever the arguments of a public call hold, it works or raises a PalmcoreError."""

import inspect
from functools import wraps
from pathlib import Path

import numpy as np
import pytest

from palmcore import PalmcoreError
from palmcore import evaluation as ev
from palmcore.datasets import load_dataset
from palmcore.evaluation import papers
from tests.hardening.wrong_arguments import call, check_wrong_arguments

LABELS = np.repeat(np.arange(4), 3)
MATRIX = np.random.default_rng(0).random((12, 12)) + (LABELS[:, None] == LABELS)
RESULT = ev.evaluate_scores(MATRIX, LABELS, resamples=0)
RUN, SCORES, RATES = ev.Evaluation([RESULT]), RESULT.scores[0], RESULT.rates()

CALLS = [
    call(ev.Embedding, MATRIX),
    call(ev.ErrorRates, np.array([1, 2]), [0, 1]),
    call(ev.Evaluation, [RESULT]),
    call(ev.Matcher),
    call(ev.PairScorer, max),
    call(ev.Protocol, "a", "b", LABELS, [ev.Split([0, 3], [1, 4])]),
    call(ev.ScoreMatrix, MATRIX),
    call(ev.Scores, MATRIX, LABELS),
    call(ev.Split, np.array([0]), [1]),
    call(ev.by_session, LABELS, sessions=np.arange(12) % 2),
    *(call(make, LABELS) for make in (ev.all_pairs, ev.default_protocol)),
    *(call(make, LABELS, 1) for make in (ev.first_k, ev.random_k)),
    *(call(make, LABELS) for make in (ev.open_set, ev.unseen_palms, ev.dev_test)),
    call(ev.evaluate_embeddings, MATRIX, LABELS, resamples=0),
    call(ev.evaluate_scores, MATRIX, LABELS, resamples=0),
    call(ev.evaluate_score_files, "scores.txt"),
    call(ev.paired_test, RESULT, RESULT),
    call(ev.summary_table, {"a": RUN}),
    call(RUN.save, "a.json"),
    call(RUN.save_scores, "a.npz"),
    call(RUN.save_report, "a.html"),
    call(RUN.save_plot, "a.svg"),
    call(RUN.tables),
    call(RUN.tables()[0].save, "a.md"),
    call(RUN.__getitem__, "scores"),
    call(RUN.image_indices, RESULT),
    call(RUN.image_name, 0),
    call(RESULT.__getitem__, "eer"),
    call(RESULT.rates),
    call(SCORES.cmc),
    call(SCORES.hardest, 1, genuine=True),
    call(ev.Scores(MATRIX[:, :6], LABELS, LABELS[:6]).open_set_rates),
    *(call(rate, 0) for rate in (RATES.far, RATES.frr, RATES.fmr, RATES.fnmr)),
    *(call(rate, 0.1) for rate in (RATES.frr_at, RATES.fnmr_at, RATES.threshold_at)),
]


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("scores.txt").write_text("0.1 1\n0.9 -1\n")


def test_every_public_function_is_tried():
    tried = [good.function for good in CALLS] + [ev.evaluate, ev.load_crops]
    public = [getattr(ev, name) for name in ev.__all__]
    assert [each for each in public if inspect.isfunction(each) and each not in tried] == []


@pytest.mark.parametrize("good", CALLS, ids=str)
def test_wrong_arguments(good):
    check_wrong_arguments(good, examples=5)


def test_wrong_arguments_beside_a_dataset(palms):
    few = palms.subset(np.isin(palms.labels, ["p0", "p1"]))
    check_wrong_arguments(call(ev.evaluate, few, {"mine": MATRIX[:8]}, resamples=0), examples=5)
    check_wrong_arguments(call(ev.load_crops, few), examples=5)
    empty = papers.Reproduction(few, ())
    check_wrong_arguments(call(papers.save_figures, empty, "figures"), examples=5)


def test_wrong_arguments_of_reproduce(tmp_path):
    """Its files are empty, so a call whose arguments pass stops soon after."""
    for name in "00_1", "00_4", "01_1", "01_4":
        (tmp_path / f"PolyU_{name}.bmp").touch()
    dataset = load_dataset(tmp_path, cropped=False)

    @wraps(papers.reproduce)
    def reproduce(*args, **kwargs):
        with pytest.raises(PalmcoreError):
            papers.reproduce(*args, **kwargs)

    check_wrong_arguments(call(reproduce, dataset), examples=5)
