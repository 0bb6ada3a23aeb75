"""The standard figures of one score matrix."""

import math
from typing import NamedTuple

import numpy as np

from palmcore.evaluation.rates import ErrorRates
from palmcore.evaluation.resampling import Resamples, equal_error_rates, interval, non_match_rates
from palmcore.evaluation.scores import Scores

ALL_PAIRS, BEST_OF_IDENTITY = "all pairs", "best of an identity"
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


def measure(
    scores: Scores, threshold: float | None = None, resamples: int = 0, seed: int = 0
) -> tuple[Metrics, Metrics]:
    """Return every metric that the scores define: over all images, and over those acquired."""
    draws = Resamples(scores, resamples, seed) if resamples else None
    by_identity = _both_ways(scores.best_of_identity(), threshold, draws)
    by_pair = by_identity if scores.one_column_a_palm else _both_ways(scores, threshold, draws)
    ranked = _identification(scores, False, draws), _identification(scores, True, None)
    everything, acquired = (
        ranks | pairs | {f"identity_{name}": metric for name, metric in identities.items()}
        for ranks, pairs, identities in zip(ranked, by_pair, by_identity, strict=True)
    )
    return everything, acquired


def basis(scores: Scores) -> str:
    return BEST_OF_IDENTITY if scores.one_column_a_palm else ALL_PAIRS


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
            value = scores.open_set_rates(acquired_only=acquired_only).fnmr_at(fpir)
            title = f"FNIR at FPIR {100 * fpir:g}%"
            metrics[f"fnir_at_{name}"] = Metric(title, BEST_OF_IDENTITY, value)
    return metrics


def _both_ways(
    scores: Scores, threshold: float | None, draws: Resamples | None
) -> tuple[Metrics, Metrics]:
    if not all(scores.counts()):
        return {}, {}
    rates, over = scores.rates(), basis(scores)
    everything, acquired = (
        _verification(each, over, threshold) if each else {}
        for each in (rates, rates.acquired_only())
    )
    if math.isfinite(d_prime := rates.d_prime):
        everything["d_prime"] = acquired["d_prime"] = Metric("d'", over, d_prime, is_rate=False)
    if draws:
        curves = draws.curves(scores, rates, FMRS.values())
        resampled = {f"fnmr_at_{name}": non_match_rates(*curves, fmr) for name, fmr in FMRS.items()}
        for name, values in (resampled | {"eer": equal_error_rates(*curves)}).items():
            if name in everything:
                everything[name] = everything[name]._replace(interval=interval(values))
    return everything, acquired


def _verification(rates: ErrorRates, over: str, threshold: float | None) -> Metrics:
    metrics = {"eer": Metric("EER", over, rates.eer)}
    for name, fmr in FMRS.items():
        if len(rates.impostor) >= round(1 / fmr):
            title = f"FNMR at FMR {100 * fmr:g}%"
            metrics[f"fnmr_at_{name}"] = Metric(title, over, rates.fnmr_at(fmr))
    if threshold is not None:
        for name, error in ("FMR", rates.fmr), ("FNMR", rates.fnmr):
            title = f"{name} at score {threshold:g}"
            metrics[f"{name.lower()}_at_threshold"] = Metric(title, over, error(threshold))
    return metrics
