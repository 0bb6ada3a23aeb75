"""Whether two methods differ by more than the choice of palms explains."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from palmcore.checks import one_of, whole_number
from palmcore.errors import InputError
from palmcore.evaluation.arguments import instance_of, named
from palmcore.evaluation.error_rates import Values
from palmcore.evaluation.method_result import Result
from palmcore.evaluation.resampling import interval
from palmcore.evaluation.split_scoring import Scored
from palmcore.evaluation.standard_metrics import RANKS, scores_over

METRICS = (*(f"rank{rank}" for rank in RANKS), "eer", "identity_eer")
DRAWS = 10_000


class PairedTest(NamedTuple):
    """`difference` is the first method's figure minus the second's, with its 95% `interval`."""

    first: str
    second: str
    metric: str
    difference: float
    interval: tuple[float, float] | None
    p_value: float


def paired_test(first: Result, second: Result, metric: str = "eer", *, seed: int = 0) -> PairedTest:
    """Test whether two methods differ on the same probes.

    A figure is a sum of shares, one for each palm. The test swaps the two methods' shares for
    random palms, so a palm's probes never count as independent. For an EER, each method keeps the
    threshold of its own EER.

    Args:
        first, second: Results from one protocol.
        metric: "rank1", "rank5", "rank10", "eer" or "identity_eer".
        seed: Seeds the swaps and the interval.

    Returns:
        The difference, its interval, and the two-sided p-value, which is at least 1e-4.

    Raises:
        InputError: The results do not share their probes, or one of them lacks the metric.
    """
    one_of(metric, "metric", METRICS)
    rng = np.random.default_rng(whole_number(seed, "seed", 0))
    for result in instance_of(first, "first", Result), instance_of(second, "second", Result):
        named(result.metrics, metric, f"metric of {result.method}")
    if not first.scored or _mated(first) != _mated(second):
        raise InputError("a paired test needs two results with the same labelled probes")
    shares: dict[Any, float] = defaultdict(float)
    for sign, result in (1, first), (-1, second):
        for scored in result.scored:
            by_probe = sign * _shares(scored, metric) / len(result.scored)
            for palm, share in zip(scored.own.probe_labels.tolist(), by_probe, strict=True):
                shares[palm] += share
    gaps = np.array(list(shares.values()))
    swapped = np.array([rng.choice((-1, 1), len(gaps)) @ gaps for _ in range(DRAWS - 1)])
    as_large = np.count_nonzero(np.abs(swapped) >= abs(gaps.sum()) - 1e-12)
    resampled = np.array([rng.choice(gaps, len(gaps)).sum() for _ in range(DRAWS // 5)])
    difference, p_value = first[metric] - second[metric], (int(as_large) + 1) / DRAWS
    return PairedTest(first.method, second.method, metric, difference, interval(resampled), p_value)


def against_first(results: Sequence[Result], seed: int) -> list[PairedTest]:
    """Test the first method against each other, by rank-1 and by the EER that both have."""
    first, tests = results[0], []
    if len(results) < 2:
        raise InputError("a paired test needs two methods")
    for other in results[1:]:
        shared = [name for name in ("rank1", "eer", "identity_eer") if name in first.metrics]
        for metric in [name for name in shared if name in other.metrics][:2]:
            tests.append(paired_test(first, other, metric, seed=seed))
    return tests


def _mated(result: Result) -> list[list[Any]]:
    return [scores.probe_labels[scores.mated].tolist() for scores in result.scores]


def _shares(scored: Scored, metric: str) -> Values:
    """Return each probe's part of the figure."""
    if metric.startswith("rank"):
        found = scored.own.ranks() <= int(metric.removeprefix("rank"))
        return np.asarray(found / scored.own.mated.sum())
    scores = scores_over(scored, "all pairs" if metric == "eer" else "best of an identity")
    assert scores is not None
    threshold, counts = scores.rates().eer_threshold, []
    for _, values, genuine, impostor in scores.blocks(once=False):
        matched = values >= max(threshold, np.finfo(values.dtype).min)
        counts.append(
            [m.sum(1) for m in (genuine & ~matched, impostor & matched, genuine, impostor)]
        )
    missed, passed, mated, unmated = np.concatenate(counts, 1)
    return np.asarray((missed / mated.sum() + passed / unmated.sum()) / 2)
