"""Confidence intervals by the subsets bootstrap: a drawn palm brings all its probes' scores."""

from collections.abc import Iterable

import numpy as np

from palmcore.evaluation.rates import ErrorRates, Values
from palmcore.evaluation.scores import Mask, Scores

CONFIDENCE = 0.95
THRESHOLDS = 200  # from each of the two distributions, closest together in their tails


class Resamples:
    """The same draws of palms, with replacement, for every metric of one score matrix."""

    def __init__(self, scores: Scores, count: int, seed: int) -> None:
        _, self._palm, sizes = np.unique(
            scores.probe_codes, return_inverse=True, return_counts=True
        )
        self._probes = np.split(np.argsort(self._palm, kind="stable"), np.cumsum(sizes)[:-1])
        draws = np.random.default_rng(seed).integers(len(sizes), size=(count, len(sizes)))
        self.weights = np.array([np.bincount(draw, minlength=len(sizes)) for draw in draws], float)

    def share(self, hits: Mask, among: Mask) -> Values:
        """Return, for each resample, the share of the probes `among` that are `hits`."""
        counts = [np.bincount(self._palm, chosen) for chosen in (hits & among, among)]
        return self._ratio(np.column_stack(counts))[:, 0]

    def curves(
        self, scores: Scores, rates: ErrorRates, fmrs: Iterable[float]
    ) -> tuple[Values, Values]:
        """Return each resample's FMR and FNMR at rising thresholds."""
        exact = np.array(
            [rates.eer_threshold, *map(rates.threshold_at, fmrs), np.inf], scores.dtype
        )
        just_above = np.nextafter(_thinned(rates.impostor[::-1]), np.inf)
        thresholds = np.unique(np.concatenate([_thinned(rates.genuine), just_above, exact]))
        # The last threshold is infinite, so its column counts all of a palm's comparisons.
        below = np.zeros((2, len(self._probes), len(thresholds)))
        for palm, probes in enumerate(self._probes):
            for block in scores.blocks(probes, once=False):
                for side, mask in enumerate([block.genuine, block.impostor]):
                    chosen = block.values[mask]
                    chosen.sort()
                    below[side, palm] += chosen.searchsorted(thresholds)
        totals = below[1, :, -1:]
        matches = np.hstack([totals - below[1], totals])
        return self._ratio(matches)[:, :-1], self._ratio(below[0])

    def _ratio(self, counts: Values) -> Values:
        sums = self.weights @ counts
        with np.errstate(invalid="ignore"):
            return np.asarray(sums / sums[:, -1:])


def equal_error_rates(fmr: Values, fnmr: Values) -> Values:
    """Return the EER of each row, by the rule of `ErrorRates.eer`."""
    rows, above = np.arange(len(fmr)), np.argmax(fmr <= fnmr, axis=1)
    below = np.where(fmr[rows, above] == fnmr[rows, above], above, np.maximum(above - 1, 0))
    total = fmr + fnmr
    return np.asarray(np.minimum(total[rows, below], total[rows, above]) / 2)


def non_match_rates(fmr: Values, fnmr: Values, target: float) -> Values:
    return fnmr[np.arange(len(fmr)), np.argmax(fmr <= target, axis=1)]


def interval(values: Values) -> tuple[float, float] | None:
    """Return the central interval, or None where no resample differs, as when there is no error."""
    values = values[~np.isnan(values)]
    if not len(values) or values.min() == values.max():
        return None
    low, high = np.quantile(values, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]).tolist()
    return low, high


def _thinned(scores: Values) -> Values:
    if len(scores) <= THRESHOLDS:
        return scores
    return scores[np.geomspace(1, len(scores), THRESHOLDS).round().astype(np.intp) - 1]
