"""Verification error rates. A comparison matches when its score reaches the threshold."""

import math
import sys
import warnings
from bisect import bisect_left
from copy import copy
from operator import ge
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from palmcore.checks import flag, real_array, real_number
from palmcore.errors import InputError

Values = NDArray[Any]
FAILED = -math.inf  # the score of a comparison that could not be made
# Chance gives an EER of a half. Far above that, the scores rank the pairs the wrong way round.
REVERSED_EER = 0.6


class Curve(NamedTuple):
    """Both error rates at rising thresholds. ROC plots 1 - fnmr against fmr; DET plots fnmr."""

    thresholds: Values
    fmr: Values
    fnmr: Values


class ErrorRates:
    """The errors of genuine and impostor scores, in the terms of ISO/IEC 19795-1.

    The FMR and FNMR are over the comparisons that were made. The FAR, FRR and EER also count the
    attempts that failed to acquire, which match at no threshold.

    Args:
        genuine, impostor: Scores, where higher is more alike. NaN marks a failure to acquire.
        distances: Whether lower is more alike. The scores, and so the thresholds, are negated.

    Raises:
        InputError: A list is empty or does not hold numbers.
    """

    def __init__(self, genuine: ArrayLike, impostor: ArrayLike, *, distances: bool = False) -> None:
        given = [real_array(genuine, "genuine", 1), real_array(impostor, "impostor", 1)]
        dtype = np.result_type(*given, np.float32)
        if flag(distances, "distances"):
            given = [-scores.astype(dtype) for scores in given]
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

    @property
    def failure_rates(self) -> tuple[float, float]:
        """The shares of genuine and of impostor attempts that failed to acquire."""
        return self.frr(FAILED), 1 - self.far(FAILED)

    def far(self, threshold: float) -> float:
        """Return the share of impostor attempts that are accepted."""
        return self._far(_checked(threshold))

    def frr(self, threshold: float) -> float:
        """Return the share of genuine attempts that are rejected, or fail to acquire."""
        return self._frr(_checked(threshold))

    def frr_at(self, far: float) -> float:
        """Return the lowest false reject rate at a false accept rate of at most `far`."""
        return self._frr(threshold_passing(self.impostor, far))

    def fmr(self, threshold: float) -> float:
        """Return the share of the impostor comparisons made that match."""
        return self._compared().far(threshold)

    def fnmr(self, threshold: float) -> float:
        """Return the share of the genuine comparisons made that do not match."""
        return self._compared().frr(threshold)

    def threshold_at(self, fmr: float) -> float:
        """Return the lowest threshold whose false match rate is at most `fmr`."""
        return threshold_passing(self._compared().impostor, fmr)

    def fnmr_at(self, fmr: float) -> float:
        """Return the lowest false non-match rate at a false match rate of at most `fmr`."""
        return self._compared().frr_at(fmr)

    @property
    def eer(self) -> float:
        """The rate at which the FAR equals the FRR, by the rule of FVC2000."""
        if (eer := self._half_total_error(self.eer_threshold)) > REVERSED_EER:
            warnings.warn(
                "the EER is far over 50%: if lower scores are more alike, pass distances=True, "
                "and otherwise distances=False",
                stacklevel=2,
            )
        return eer

    @property
    def eer_threshold(self) -> float:
        """The better of the two scores between which the error rates cross."""
        if (below := self._score_before_crossing()) == FAILED:
            return FAILED
        above = min(_next_score(self.genuine, below), _next_score(self.impostor, below))
        if self._far(above) == self._frr(above):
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
        """The area under the ROC curve of the comparisons that were made."""
        made = self._compared()
        below, up_to = (made.impostor.searchsorted(made.genuine, s) for s in ("left", "right"))
        return float(np.mean(below + up_to)) / (2 * len(made.impostor))

    def curve(self) -> Curve:
        """Return every corner of the ROC and DET curves, which are straight between them."""
        made = self._compared()
        scores, impostor = np.unique(made.genuine), made.impostor
        following = impostor.searchsorted(scores, "right")
        ends = np.array([impostor[0], math.inf], scores.dtype)
        after = impostor[following[following < len(impostor)]]
        thresholds = np.unique(np.concatenate([scores, after, ends]))
        matches = len(impostor) - impostor.searchsorted(thresholds)
        misses = made.genuine.searchsorted(thresholds)
        return Curve(thresholds, matches / len(impostor), misses / len(made.genuine))

    def _score_before_crossing(self) -> float:
        """Return the highest score at which the FAR is still above the FRR."""
        genuine, impostor = len(self.genuine), len(self.impostor)

        def to_reject(misses: int) -> tuple[float, float]:
            """The highest score of each kind that must fail, for a FAR within so many misses."""
            rejected = impostor - misses * impostor // genuine
            return (
                self.genuine.item(misses - 1) if misses else FAILED,
                self.impostor.item(rejected - 1) if rejected else FAILED,
            )

        at = bisect_left(range(genuine), True, key=lambda misses: ge(*to_reject(misses)))
        return float(min(max(to_reject(at)), max(to_reject(max(at - 1, 0)))))

    def _compared(self) -> Self:
        if (made := self.acquired_only()) is None:
            raise InputError("every genuine or every impostor attempt failed to acquire")
        return made

    def _far(self, threshold: float) -> float:
        return (len(self.impostor) - count_below(self.impostor, threshold)) / len(self.impostor)

    def _frr(self, threshold: float) -> float:
        return count_below(self.genuine, threshold) / len(self.genuine)

    def _half_total_error(self, threshold: float) -> float:
        return (self._far(threshold) + self._frr(threshold)) / 2


class IdentificationRates(ErrorRates):
    """The FMR is the FPIR and the FNMR is the FNIR, which are over searches that failed too."""

    def _compared(self) -> Self:
        return self


def threshold_passing(ascending: Values, share: float) -> float:
    """Return the lowest threshold that at most that share of the scores reach."""
    if real_number(share, "the rate", least=0) > 1:
        raise InputError(f"the rate is a fraction between 0 and 1, such as 1e-3, not {share}")
    count = len(ascending)
    rejected = bisect_left(range(count), True, key=lambda n: (count - n) / count <= share)
    highest = ascending[rejected - 1] if rejected else ascending.dtype.type(FAILED)
    return float(np.nextafter(highest, math.inf))


def count_below(ascending: Values, threshold: float) -> int:
    """A failure is below every threshold."""
    # Unlike `searchsorted`, this compares at the threshold's own precision, and converts no array.
    threshold = max(float(threshold), -sys.float_info.max)
    return bisect_left(range(len(ascending)), threshold, key=ascending.item)


def _next_score(ascending: Values, score: float) -> float:
    at = count_below(ascending, math.nextafter(score, math.inf))
    return float(ascending[at]) if at < len(ascending) else math.inf


def _checked(threshold: float) -> float:
    infinite = isinstance(threshold, (float, np.floating)) and math.isinf(threshold)
    return threshold if infinite else real_number(threshold, "the threshold")


def without_failures(ascending: Values) -> Values:
    return ascending[ascending.searchsorted(ascending.dtype.type(FAILED), "right") :]


@np.errstate(over="ignore")  # Scores past 1e154 have no d'.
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
    return median + shift, max(squares / len(scores) - shift * shift, 0)
