"""Fits a calibration to impostor pairs."""

import math
import warnings
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from palmcore.checks import listed
from palmcore.errors import InputError, InputTypeError
from palmcore.matching.calibration import MOST_SIMILARITY, Calibration, default_calibration
from palmcore.matching.encoders import CURRENT, newest
from palmcore.matching.encoding import TemplateSource, encode_all, listed_sources
from palmcore.matching.label_faults import review_labels
from palmcore.matching.scoring import require_comparable
from palmcore.roi import Cropper

# A rate is promised where a third of it was measured. Pairs share palms, so their counts scatter
# far more than independent ones would, and other people's palms differ from those measured.
MARGIN = 3
# A rate counts as measured when this many pairs lie beyond it.
LEAST_BEYOND = 10
LEAST_PAIRS = 300
SCORE_STEP = 0.25
# The extrapolated tail falls this much more slowly than the measured one.
TAIL_MARGIN = 1.5
_TAIL_PAIRS = 100
_LAST_KNOT = 10
_SURE_SCORE = 7.5


def calibrate(
    templates: Iterable[TemplateSource],
    labels: Iterable[Hashable],
    *,
    cropped: bool = False,
    finder: str = "auto",
) -> Calibration:
    """Fit scores to your own captures, from every pair of them with different labels.

    Beyond the rate that these pairs can measure, the tail is never taken to be lighter than the
    default calibration's. Labels that are one palm, and stray images, are named in a
    `LabelWarning` and do not spoil the fit.

    Args:
        templates: Templates or images.
        labels: The palm of each, so a person's two hands are two labels.
        cropped: Whether the images are already palm crops.
        finder: How to find the hand otherwise, as in `extract_roi`.

    Returns:
        A calibration to pass wherever scores are made.

    Raises:
        InputError: There are under 300 pairs of different palms.
        CaptureError: An image is not good enough.
    """
    crop, names = Cropper(cropped, finder), _label_list(labels)
    given = encode_all(listed_sources(templates, "templates"), crop, "image {}")
    if len(given) != len(names):
        raise InputError(f"there are {len(given)} templates but {len(names)} labels")
    require_comparable(given, given)
    encoder = newest({template.encoder for template in given})
    default, codes = default_calibration(encoder.name), [template.code for template in given]
    similarities = np.nan_to_num(encoder.similarities(codes, codes), copy=False)
    review = review_labels(similarities, names, default.similarity_at(_SURE_SCORE))
    if review.faults:
        warnings.warn(review.faults, stacklevel=2)
    # A pair of older templates has its own encoder's similarity.
    current = np.array([template.encoder == encoder.name for template in given], bool)
    impostors = similarities[review.strangers & (current | current[:, None])]
    return fit_calibration([impostors], default, encoder.name)


def _label_list(labels: Iterable[Hashable]) -> list[Hashable]:
    names = [
        each.item() if isinstance(each, np.generic) else each for each in listed(labels, "labels")
    ]
    try:
        set(names)
    except TypeError:
        raise InputTypeError("labels must be a list of names or numbers") from None
    return names


def fit_calibration(
    groups: Sequence[NDArray[np.float32]],
    tail_at_least: Calibration | None = None,
    encoder: str = CURRENT.name,
) -> Calibration:
    """Keep the promise on each group of impostor similarities, such as one a database.

    The largest group reaches furthest into the tail, so it gives the slope for all of them.
    """
    if (fewest := min(map(len, groups))) < LEAST_PAIRS:
        raise InputError(
            f"a calibration needs at least {LEAST_PAIRS} pairs of different palms, not {fewest}"
        )
    measured = max(_last_measured_step(len(group)) for group in groups) * SCORE_STEP
    scores = np.arange(0, _LAST_KNOT + SCORE_STEP, SCORE_STEP)
    decade = _tail_decade(max(groups, key=len))
    needed = np.max([_needed_similarities(group, scores, decade) for group in groups], axis=0)
    if tail_at_least is not None:
        known = np.array([tail_at_least.similarity_at(score) for score in scores])
        needed = np.where(scores > measured, np.maximum(needed, known), needed)
        decade = max(decade, (known[-1] - known[-2]) / SCORE_STEP)

    # Ties among the impostors would leave a step, which no similarity could be mapped through.
    needed = np.maximum.accumulate(needed) + 1e-5 * np.arange(1, len(needed) + 1)
    top = max(MOST_SIMILARITY, needed[-1] + 1)
    knots = [*zip(needed, scores, strict=True), (top, scores[-1] + (top - needed[-1]) / decade)]
    return Calibration(
        tuple((round(float(x), 6), round(float(y), 3)) for x, y in knots),
        measured,
        sum(map(len, groups)),
        encoder,
    )


def _last_measured_step(pairs: int) -> int:
    return math.floor(math.log10(pairs / (MARGIN * LEAST_BEYOND)) / SCORE_STEP)


def _tail_decade(impostors: NDArray[np.float32]) -> float:
    """Return the similarity that a tenfold fall of the rate takes, from the highest impostors."""
    tail = np.sort(impostors)[-min(_TAIL_PAIRS, len(impostors) // 10) :].astype(float)
    return max(TAIL_MARGIN * math.log(10) * float(np.mean(tail - tail[0])), 1e-3)


def _needed_similarities(
    impostors: NDArray[np.float32], scores: NDArray[np.float64], decade: float
) -> NDArray[np.float64]:
    """Take quantiles as far as they are measured, and an exponential tail from there."""
    within = np.minimum(scores, _last_measured_step(len(impostors)) * SCORE_STEP)
    # The margin grows in over the first unit, since every pair has a score of 0 or more.
    rates = 10**-within / MARGIN ** np.minimum(within, 1)
    quantiles = np.quantile(impostors, 1 - rates, method="higher")
    needed: NDArray[np.float64] = quantiles + decade * (scores - within)
    return needed
