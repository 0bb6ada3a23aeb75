"""Confidence intervals by the subsets bootstrap: a drawn palm brings all its probes' scores."""

from collections.abc import Iterable

import numpy as np

from palmcore.evaluation.error_rates import ErrorRates, Values, threshold_passing
from palmcore.evaluation.labels import Indices
from palmcore.evaluation.score_matrix import Mask, Scores

CONFIDENCE = 0.95
# Resamples are read at this many genuine and impostor scores, closest together in the tails.
GENUINE_THRESHOLDS, IMPOSTOR_THRESHOLDS = 1000, 200
PALMS_PER_STEP = 256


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
        part, whole = (self.weights @ np.bincount(self._palm, m) for m in (hits & among, among))
        return _ratio(part, whole)

    def curves(
        self, scores: Scores, rates: ErrorRates, fars: Iterable[float]
    ) -> tuple[Values, Values]:
        """Return each resample's FAR and FRR at rising thresholds."""
        exact = np.array(
            [
                rates.eer_threshold,
                *(threshold_passing(rates.impostor, far) for far in fars),
                np.inf,
            ],
            scores.dtype,
        )
        just_above = np.nextafter(_thinned(rates.impostor[::-1], IMPOSTOR_THRESHOLDS), np.inf)
        genuine = _thinned(rates.genuine, GENUINE_THRESHOLDS)
        thresholds = np.unique(np.concatenate([genuine, just_above, exact]))
        below = np.zeros((2, len(self.weights), len(thresholds)))
        for start in range(0, len(self._probes), PALMS_PER_STEP):
            some = slice(start, start + PALMS_PER_STEP)
            below += self.weights[:, some] @ counts_below(scores, self._probes[some], thresholds)
        return error_curves(below)


def error_curves(below: Values) -> tuple[Values, Values]:
    """Return the FAR and FRR from `counts_below`. The last threshold must be infinite."""
    (misses, rejections), (mated, unmated) = below, below[..., -1:]
    return _ratio(unmated - rejections, unmated), _ratio(misses, mated)


def counts_below(scores: Scores, palms: list[Indices], thresholds: Values) -> Values:
    """Count each palm's genuine scores, and its impostor scores, below each threshold."""
    counts = np.zeros((2, len(palms), len(thresholds)))
    for palm, probes in enumerate(palms):
        for block in scores.blocks(probes, once=False):
            for side, mask in enumerate([block.genuine, block.impostor]):
                chosen = block.values[mask]
                chosen.sort()
                counts[side, palm] += chosen.searchsorted(thresholds)
    return counts


def _ratio(part: Values, whole: Values) -> Values:
    with np.errstate(invalid="ignore"):
        return np.asarray(part / whole)


def equal_error_rates(far: Values, frr: Values) -> Values:
    """Return the EER of each row, by the rule of `ErrorRates.eer`."""
    rows, above = np.arange(len(far)), np.argmax(far <= frr, axis=1)
    below = np.where(far[rows, above] == frr[rows, above], above, np.maximum(above - 1, 0))
    total = far + frr
    return np.asarray(np.minimum(total[rows, below], total[rows, above]) / 2)


def rejection_rates(far: Values, frr: Values, target: float) -> Values:
    return np.asarray(frr[np.arange(len(far)), np.argmax(far <= target, axis=1)])


def interval(values: Values) -> tuple[float, float] | None:
    """Return the central interval, or None where no resample differs, as when there is no error."""
    values = values[~np.isnan(values)]
    if not len(values) or values.min() == values.max():
        return None
    low, high = np.quantile(values, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]).tolist()
    return low, high


def _thinned(scores: Values, count: int) -> Values:
    if len(scores) <= count:
        return scores
    return scores[np.geomspace(1, len(scores), count).round().astype(np.intp) - 1]
