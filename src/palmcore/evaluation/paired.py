"""Whether two methods differ by more than the choice of palms explains."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from palmcore.checks import one_of, whole_number
from palmcore.errors import InputError
from palmcore.evaluation.arguments import instance_of, named
from palmcore.evaluation.error_rates import Values, threshold_passing
from palmcore.evaluation.method_result import Result
from palmcore.evaluation.resampling import counts_below, equal_error_rates, error_curves, interval
from palmcore.evaluation.split_scoring import Scored
from palmcore.evaluation.standard_metrics import ALL_PAIRS, BEST_OF_IDENTITY, RANKS, scores_over

METRICS = (*(f"rank{rank}" for rank in RANKS), "eer", "identity_eer")
DRAWS = 2000
LEVELS = 300  # of the FAR, at which two methods' errors are set side by side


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

    The test swaps the two methods' results for random palms and measures both again, so a palm's
    probes never count as independent. Scores are compared at equal FARs, whatever their scales.

    Args:
        first, second: Results from one protocol.
        metric: "rank1", "rank5", "rank10", "eer" or "identity_eer".
        seed: Seeds the swaps and the interval.

    Returns:
        The difference, its interval, and the two-sided p-value, which is at least 0.0005.

    Raises:
        InputError: The results do not share their probes, or one of them lacks the metric.
    """
    one_of(metric, "metric", METRICS)
    rng = np.random.default_rng(whole_number(seed, "seed", 0))
    for result in instance_of(first, "first", Result), instance_of(second, "second", Result):
        named(result.metrics, metric, f"metric of {result.method}")
    if not first.scored or _mated(first) != _mated(second):
        raise InputError("a paired test needs two results with the same labelled probes")
    palms = list(dict.fromkeys(p for each in first.scores for p in each.probe_labels.tolist()))
    kept = rng.integers(2, size=(DRAWS, len(palms))).astype(float)
    kept[0] = 1  # what was observed
    drawn = rng.multinomial(len(palms), np.full(len(palms), 1 / len(palms)), DRAWS).astype(float)
    swapped, resampled = np.zeros((2, DRAWS))
    for repeat in zip(first.scored, second.scored, strict=True):
        a, b = (_counts(scored, metric, palms) for scored in repeat)
        mixed = kept @ a + (1 - kept) @ b
        others = (a + b).sum(1, keepdims=True) - mixed
        swapped += _figures(mixed, metric) - _figures(others, metric)
        resampled += _figures(drawn @ a, metric) - _figures(drawn @ b, metric)
    p_value = float(np.mean(~(np.abs(swapped) < abs(swapped[0]) - 1e-12)))
    difference, bounds = first[metric] - second[metric], interval(resampled / len(first.scored))
    return PairedTest(first.method, second.method, metric, difference, bounds, p_value)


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


def _counts(scored: Scored, metric: str, palms: list[Any]) -> Values:
    """Return what each palm adds to the figure, as (2, palms, thresholds)."""
    ranked = metric.startswith("rank")
    over = ALL_PAIRS if metric == "eer" else BEST_OF_IDENTITY
    scores = scored.own if ranked else scores_over(scored, over)
    assert scores is not None
    probes = [np.flatnonzero(scores.probe_labels == palm) for palm in palms]
    if ranked:
        found = scores.ranks() <= int(metric.removeprefix("rank"))
        return np.array([[[mask[each].sum()] for each in probes] for mask in (found, scores.mated)])
    impostor = scores.rates().impostor
    fars = [*np.geomspace(1, 1e-6, LEVELS), 0]
    thresholds = [*(threshold_passing(impostor, far) for far in fars), np.inf]
    return counts_below(scores, probes, np.array(thresholds, scores.dtype))


def _figures(counts: Values, metric: str) -> Values:
    if not metric.startswith("rank"):
        return equal_error_rates(*error_curves(counts))
    with np.errstate(invalid="ignore"):  # A draw may hold only strangers.
        return np.asarray(counts[0, :, 0] / counts[1, :, 0])
