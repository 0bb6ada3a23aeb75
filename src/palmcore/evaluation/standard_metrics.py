"""The standard figures of one split's scores, by the names that results and files use."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import NamedTuple

import numpy as np

from palmcore.evaluation.error_rates import ErrorRates
from palmcore.evaluation.resampling import Resamples, equal_error_rates, interval, rejection_rates
from palmcore.evaluation.score_matrix import Scores
from palmcore.evaluation.split_scoring import Scored

ALL_PAIRS, BEST_OF_IDENTITY = "all pairs", "best of an identity"
# What a verification metric's name starts with.
PREFIXES = {ALL_PAIRS: "", BEST_OF_IDENTITY: "identity_"}
RANKS = (1, 5, 10)
FMRS = {f"1e-{digits}": float(f"1e-{digits}") for digits in range(2, 7)}
FPIRS = {"1e-1": 0.1, "1e-2": 0.01, "1e-3": 0.001}


class Metric(NamedTuple):
    """One figure. Rates are fractions; `interval` is the 95% confidence interval."""

    title: str
    over: str
    value: float
    interval: tuple[float, float] | None = None
    deviation: float | None = None  # between the repeats of a protocol
    is_rate: bool = True

    def __str__(self) -> str:
        if self.deviation is not None:
            return f"{self._number(self.value)} ± {self._number(self.deviation)}"
        if self.interval is None:
            return self._number(self.value)
        return "{} ({} to {})".format(*map(self._number, (self.value, *self.interval)))

    def _number(self, value: float) -> str:
        return percent(value) if self.is_rate else f"{value:.2f}"


Metrics = dict[str, Metric]


def percent(fraction: float) -> str:
    """Show enough digits that a rate near 0 or 100% never reads as exactly that."""
    gap = 100 * min(fraction / 10, 1 - fraction)
    digits = max(2, -math.floor(math.log10(gap))) if gap > 1e-12 else 0
    return f"{100 * fraction:.{digits}f}%"


def scores_over(scored: Scored, over: str) -> Scores | None:
    """Return the scores of that kind, if they hold both genuine and impostor comparisons."""
    scores = scored.pairs if over == ALL_PAIRS else scored.own.best_of_identity()
    return scores if scores and all(scores.counts()) else None


def measure(
    scored: Scored, development: Scored | None, threshold: float | None, resamples: int, seed: int
) -> tuple[Metrics, Metrics]:
    """Return every metric that the scores define: over all images, and over those acquired."""
    draws = Resamples(scored.own, resamples, seed) if resamples else None
    everything = _identification(scored.own, False, draws)
    acquired = _identification(scored.own, True, None)
    for over in PREFIXES:
        if scores := scores_over(scored, over):
            rates = scores.rates()
            headline, kept = verification(rates, over, threshold)
            if draws:
                _add_intervals(headline, over, draws, scores, rates)
            if development and (tuning := scores_over(development, over)):
                headline |= _at_chosen_threshold(rates, over, tuning.rates().eer_threshold)
            everything |= headline
            acquired |= kept
    return everything, acquired


def verification(rates: ErrorRates, over: str, threshold: float | None) -> tuple[Metrics, Metrics]:
    """Return the metrics of attempts, then of comparisons made. The FMR and FNMR stand in both."""
    attempts = _errors(rates, over, threshold, "FAR", "FRR")
    made = rates.acquired_only()
    comparisons = _errors(made, over, threshold, "FMR", "FNMR") if made else {}
    if math.isfinite(d_prime := rates.d_prime):
        comparisons["d_prime"] = Metric("d'", over, d_prime, is_rate=False)
    headline = attempts | {name: m for name, m in comparisons.items() if name != "eer"}
    return _prefixed(headline, over), _prefixed(comparisons, over)


def over_repeats(repeats: Sequence[Metrics]) -> Metrics:
    """Return the mean and sample deviation of each metric that every repeat has."""
    if len(repeats) == 1:
        return repeats[0]
    combined = {}
    for name, metric in repeats[0].items():
        if all(name in repeat for repeat in repeats):
            values = [repeat[name].value for repeat in repeats]
            combined[name] = metric._replace(value=fmean(values), deviation=stdev(values))
    return combined


def _identification(scores: Scores, acquired_only: bool, draws: Resamples | None) -> Metrics:
    ranks, best = scores.ranks(), scores.best_of_identity()
    mates = np.isfinite(ranks) if acquired_only else scores.mated
    metrics: Metrics = {}
    if not mates.any():
        return metrics
    for rank in RANKS:
        if rank == 1 or rank < best.matrix.shape[1]:
            bounds = interval(draws.share(ranks <= rank, mates)) if draws else None
            value = float(np.mean(ranks[mates] <= rank))
            metrics[f"rank{rank}"] = Metric(f"Rank-{rank}", BEST_OF_IDENTITY, value, bounds)
    strangers = ~scores.mated
    if acquired_only and strangers.any():
        strangers &= best.acquired()[: len(ranks)]
    for name, fpir in FPIRS.items():
        if strangers.sum() >= round(1 / fpir):
            value = scores.open_set_rates(acquired_only=acquired_only).frr_at(fpir)
            title = f"FNIR at FPIR {100 * fpir:g}%"
            metrics[f"fnir_at_{name}"] = Metric(title, BEST_OF_IDENTITY, value)
    return metrics


def _errors(
    rates: ErrorRates, over: str, threshold: float | None, accept: str, reject: str
) -> Metrics:
    """Where nothing failed, the FAR is the FMR and the FRR is the FNMR."""
    metrics = {"eer": Metric("EER", over, rates.eer)}
    for name, target in FMRS.items():
        if len(rates.impostor) >= round(1 / target):
            title = f"{reject} at {accept} {100 * target:g}%"
            metrics[f"{reject.lower()}_at_{name}"] = Metric(title, over, rates.frr_at(target))
    if threshold is not None:
        for name, error in (accept, rates.far), (reject, rates.frr):
            title = f"{name} at score {threshold:g}"
            metrics[f"{name.lower()}_at_threshold"] = Metric(title, over, error(threshold))
    return metrics


def _at_chosen_threshold(rates: ErrorRates, over: str, threshold: float) -> Metrics:
    far, frr = rates.far(threshold), rates.frr(threshold)
    metrics = {
        "hter": Metric("HTER", over, (far + frr) / 2),
        "test_far": Metric("Test FAR", over, far),
        "test_frr": Metric("Test FRR", over, frr),
    }
    if math.isfinite(threshold):
        title = "Development threshold"
        metrics["development_threshold"] = Metric(title, over, threshold, is_rate=False)
    return _prefixed(metrics, over)


def _add_intervals(
    metrics: Metrics, over: str, draws: Resamples, scores: Scores, rates: ErrorRates
) -> None:
    curves = draws.curves(scores, rates, FMRS.values())
    resampled = {"eer": equal_error_rates(*curves)}
    for kind in ["frr"] if any(rates.failure_rates) else ["frr", "fnmr"]:
        resampled |= {f"{kind}_at_{name}": rejection_rates(*curves, f) for name, f in FMRS.items()}
    for name, values in resampled.items():
        if (key := PREFIXES[over] + name) in metrics:
            metrics[key] = metrics[key]._replace(interval=interval(values))


def _prefixed(metrics: Metrics, over: str) -> Metrics:
    return {PREFIXES[over] + name: metric for name, metric in metrics.items()}
