"""Scores and decisions."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from palmcore.matching.calibration import Calibration, chosen_calibration
from palmcore.matching.encoding import TemplateSource, as_template, check_collection
from palmcore.ops.checks import rate
from palmcore.ops.matching import similarities

DEFAULT_FMR = 1e-6


@dataclass(frozen=True, slots=True)
class Decision:
    """The outcome of a verification. It is true in an `if` only for a match."""

    match: bool
    score: float
    """Higher is more alike; strangers reach s with a chance of at most 10**-s."""
    threshold: float
    extrapolated: bool = False
    """Whether the threshold lies beyond the rates that the calibration measured."""

    def __bool__(self) -> bool:
        return self.match


def threshold_for(error_rate: float, comparisons: int = 1) -> float:
    """Return the score that strangers reach within `error_rate` over that many comparisons."""
    return math.log10(max(comparisons, 1)) - math.log10(error_rate)


def compare(
    a: TemplateSource,
    b: TemplateSource,
    *,
    calibration: Calibration | None = None,
    cropped: bool = False,
) -> float:
    """Score two templates or images. A score of s means a false match rate of at most 10**-s."""
    return float(compare_all([a], [b], calibration=calibration, cropped=cropped)[0, 0])


def compare_all(
    probes: Iterable[TemplateSource],
    references: Iterable[TemplateSource],
    calibration: Calibration | None = None,
    *,
    cropped: bool = False,
) -> NDArray[np.float32]:
    """Return the score of every probe (rows) against every reference (columns), on all threads."""
    calibration = chosen_calibration(calibration)
    rows = codes_of(probes, "probes", cropped)
    columns = rows if references is probes else codes_of(references, "references", cropped)
    return calibration.rescale(similarities(rows, columns))


def verify(
    a: TemplateSource,
    b: TemplateSource,
    fmr: float = DEFAULT_FMR,
    *,
    calibration: Calibration | None = None,
    cropped: bool = False,
) -> Decision:
    """Decide whether two templates or images are one palm, at a false match rate of `fmr`."""
    threshold = threshold_for(rate(fmr, "fmr"))
    calibration = chosen_calibration(calibration)
    score = compare(a, b, calibration=calibration, cropped=cropped)
    return Decision(score >= threshold, score, threshold, threshold > calibration.measured_score)


def codes_of(sources: Iterable[TemplateSource], name: str, cropped: bool) -> list[bytes]:
    check_collection(sources, name)
    return [as_template(source, cropped).code for source in sources]
