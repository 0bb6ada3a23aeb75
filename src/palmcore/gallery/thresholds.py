"""The score that a match needs, which rises with the number of comparisons."""

from typing import NamedTuple

from palmcore.defaults import FMR
from palmcore.matching import threshold_for


class Bar(NamedTuple):
    """Keeps the chance of any false match among `comparisons` within `error_rate`.

    A small gallery has few comparisons, so its bar could lie below that of `verify`. It does so
    only for a caller who chose a rate above `default_rate`.
    """

    error_rate: float
    default_rate: float
    comparisons: int

    def threshold(self, with_one_name: int = 1) -> float:
        """`with_one_name` is the number of comparisons that `verify` would make of the match."""
        overall = threshold_for(self.error_rate, self.comparisons)
        if self.error_rate > self.default_rate:
            return overall
        return max(overall, threshold_for(FMR, with_one_name))
