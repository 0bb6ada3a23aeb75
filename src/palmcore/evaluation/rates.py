"""Verification error rates. A comparison matches when its score reaches the threshold."""

import math
from bisect import bisect_left
from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from palmcore.checks import real_array, real_number
from palmcore.errors import InputError

Values = NDArray[Any]
FAILED = -math.inf  # the score of a comparison that could not be made


class Curve(NamedTuple):
    """Both error rates at rising thresholds. ROC plots 1 - fnmr against fmr; DET plots fnmr."""

    thresholds: Values
    fmr: Values
    fnmr: Values


class ErrorRates:
    """The errors of genuine and impostor scores, where higher is more alike.

    NaN or minus infinity marks a failure to acquire, which matches at no threshold.
    """

    def __init__(self, genuine: ArrayLike, impostor: ArrayLike) -> None:
        given = [real_array(genuine, "genuine", 1), real_array(impostor, "impostor", 1)]
        dtype = np.result_type(*given, np.float32)
        self._sort(*(np.fmax(scores, FAILED, dtype=dtype) for scores in given))

    @classmethod
    def adopt(cls, genuine: Values, impostor: Values) -> Self:
        """Take over two arrays of one float type, free of NaN, and sort them in place."""
        rates = cls.__new__(cls)
        rates._sort(genuine, impostor)
        return rates

    def _sort(self, genuine: Values, impostor: Values) -> None:
        for name, scores in ("genuine", genuine), ("impostor", impostor):
            if not len(scores):
                raise InputError(f"there are no {name} comparisons")
            scores.sort()
            if scores[-1] == math.inf:
                raise InputError(f"a score among the {name} comparisons is infinite")
        self.genuine, self.impostor = genuine, impostor

    def acquired_only(self) -> Self | None:
        """Return the rates of the comparisons that were made, if there are some of each kind."""
        rates = copy(self)
        rates.genuine, rates.impostor = map(without_failures, (self.genuine, self.impostor))
        return rates if len(rates.genuine) and len(rates.impostor) else None

    def fmr(self, threshold: float) -> float:
        """Return the share of impostor comparisons that match."""
        return (len(self.impostor) - count_below(self.impostor, threshold)) / len(self.impostor)

    def fnmr(self, threshold: float) -> float:
        """Return the share of genuine comparisons that do not match."""
        return count_below(self.genuine, threshold) / len(self.genuine)

    def threshold_at(self, fmr: float) -> float:
        """Return the lowest threshold whose false match rate is at most `fmr`."""
        if real_number(fmr, "fmr", least=0) > 1:
            raise InputError(f"fmr is a fraction between 0 and 1, such as 1e-3, not {fmr}")
        count = len(self.impostor)
        rejected = bisect_left(range(count), True, key=lambda n: (count - n) / count <= fmr)
        highest = self.impostor[rejected - 1] if rejected else self.impostor.dtype.type(FAILED)
        return float(np.nextafter(highest, math.inf))

    def fnmr_at(self, fmr: float) -> float:
        """Return the lowest false non-match rate at a false match rate of at most `fmr`."""
        return self.fnmr(self.threshold_at(fmr))

    @property
    def eer(self) -> float:
        """The equal error rate, as FVC2000 defines it."""
        return self._half_total_error(self.eer_threshold)

    @property
    def eer_threshold(self) -> float:
        """The better of the two scores between which the error rates cross."""
        below, above = FAILED, math.inf
        for scores in self.genuine, self.impostor:
            at = bisect_left(scores, True, key=lambda score: self.fmr(score) <= self.fnmr(score))
            below = max([below, *scores[max(at - 1, 0) : at].tolist()])
            above = min([above, *scores[at : at + 1].tolist()])
        if self.fmr(above) == self.fnmr(above):
            return above
        return min(below, above, key=self._half_total_error)

    @property
    def d_prime(self) -> float:
        """The distance between the two means, in deviations. Failures have no score to count."""
        (high, one), (low, other) = _moments(self.genuine), _moments(self.impostor)
        spread = math.sqrt((one + other) / 2)
        return abs(high - low) / spread if spread else math.nan

    @property
    def auc(self) -> float:
        """The area under the ROC curve."""
        below, up_to = (self.impostor.searchsorted(self.genuine, s) for s in ("left", "right"))
        return float(np.mean(below + up_to)) / (2 * len(self.impostor))

    def curve(self) -> Curve:
        """Return every corner of the ROC and DET curves, which are straight between them."""
        scores = np.unique(self.genuine)
        following = self.impostor.searchsorted(scores, "right")
        ends = np.array([self.impostor[0], math.inf], scores.dtype)
        after = self.impostor[following[following < len(self.impostor)]]
        thresholds = np.unique(np.concatenate([scores, after, ends]))
        matches = len(self.impostor) - self.impostor.searchsorted(thresholds)
        misses = self.genuine.searchsorted(thresholds)
        return Curve(thresholds, matches / len(self.impostor), misses / len(self.genuine))

    def _half_total_error(self, threshold: float) -> float:
        return (self.fmr(threshold) + self.fnmr(threshold)) / 2


def count_below(ascending: Values, threshold: float) -> int:
    # A key of a wider type would make NumPy convert the whole array.
    limit = float(np.finfo(ascending.dtype).max)
    if math.isnan(threshold := float(threshold)):
        raise InputError("the threshold is NaN")
    key = ascending.dtype.type(
        threshold if math.isinf(threshold) else min(max(threshold, -limit), limit)
    )
    return int(ascending.searchsorted(key, "right" if float(key) < threshold else "left"))


def without_failures(ascending: Values) -> Values:
    return ascending[ascending.searchsorted(ascending.dtype.type(FAILED), "right") :]


def _moments(ascending: Values) -> tuple[float, float]:
    """Return the mean and variance, in double precision and with no copy of the whole."""
    scores = without_failures(ascending)
    if not len(scores):
        return math.nan, math.nan
    median, total, squares = float(scores[len(scores) // 2]), 0.0, 0.0
    for start in range(0, len(scores), 8192):
        block = np.subtract(scores[start : start + 8192], median, dtype=np.float64)
        total += float(block.sum())
        squares += float(block @ block)
    shift = total / len(scores)
    return median + shift, max(squares / len(scores) - shift**2, 0)
