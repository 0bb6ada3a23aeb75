"""The standard figures of one score matrix."""

import math
from typing import NamedTuple

from palmcore.evaluation.rates import Values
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


def percent(fraction: float) -> str:
    """Show enough digits that a rate near 0 or 100% never reads as exactly that."""
    gap = 100 * min(fraction, 1 - fraction)
    digits = max(2, 1 - math.floor(math.log10(gap))) if gap > 1e-12 else 0
    return f"{100 * fraction:.{digits}f}%"


def measure(
    scores: Scores, threshold: float | None = None, resamples: int = 0, seed: int = 0
) -> dict[str, Metric]:
    """Return every metric that the scores have enough comparisons to define."""
    draws = Resamples(scores, resamples, seed) if resamples else None
    metrics = _identification(scores, draws)
    by_identity = _verification(scores.best_of_identity(), BEST_OF_IDENTITY, threshold, draws)
    if scores.one_column_a_palm:
        metrics |= by_identity
    else:
        metrics |= _verification(scores, ALL_PAIRS, threshold, draws)
    return metrics | {f"identity_{name}": metric for name, metric in by_identity.items()}


def _identification(scores: Scores, draws: Resamples | None) -> dict[str, Metric]:
    metrics: dict[str, Metric] = {}
    if not scores.mated.any():
        return metrics
    for rank in RANKS:
        if rank == 1 or rank < scores.best_of_identity().matrix.shape[1]:
            found = scores.ranks() <= rank
            bounds = interval(draws.share(found, scores.mated)) if draws else None
            value = float(found[scores.mated].mean())
            metrics[f"rank{rank}"] = Metric(f"Rank-{rank}", BEST_OF_IDENTITY, value, bounds)
    for name, fpir in FPIRS.items():
        if (~scores.mated).sum() >= round(1 / fpir):
            value = scores.open_set_rates().fnmr_at(fpir)
            title = f"FNIR at FPIR {100 * fpir:g}%"
            metrics[f"fnir_at_{name}"] = Metric(title, BEST_OF_IDENTITY, value)
    return metrics


def _verification(
    scores: Scores, over: str, threshold: float | None, draws: Resamples | None
) -> dict[str, Metric]:
    if not all(scores.counts()):
        return {}
    rates = scores.rates()
    fmrs = {name: fmr for name, fmr in FMRS.items() if len(rates.impostor) >= round(1 / fmr)}
    curves: tuple[Values, Values] | None = draws and draws.curves(scores, rates, fmrs.values())
    bounds = curves and interval(equal_error_rates(*curves))
    metrics = {"eer": Metric("EER", over, rates.eer, bounds)}
    for name, fmr in fmrs.items():
        bounds = curves and interval(non_match_rates(*curves, fmr))
        title = f"FNMR at FMR {100 * fmr:g}%"
        metrics[f"fnmr_at_{name}"] = Metric(title, over, rates.fnmr_at(fmr), bounds)
    if threshold is not None:
        for name, error in ("FMR", rates.fmr), ("FNMR", rates.fnmr):
            title = f"{name} at score {threshold:g}"
            metrics[f"{name.lower()}_at_threshold"] = Metric(title, over, error(threshold))
    if math.isfinite(d_prime := rates.d_prime):
        metrics["d_prime"] = Metric("d'", over, d_prime, is_rate=False)
    return metrics
