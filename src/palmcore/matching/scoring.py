"""Scores and decisions."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, product
from typing import cast

import numpy as np
from numpy.typing import NDArray

from palmcore.checks import fits_in_memory, rate, whole_number
from palmcore.defaults import FMR
from palmcore.errors import IncomparableError
from palmcore.matching.calibration import Calibration, chosen_calibration
from palmcore.matching.encoders import newest
from palmcore.matching.encoding import TemplateSource, encode_all, listed_sources, ready_template
from palmcore.matching.template import Template
from palmcore.roi import Cropper, Roi
from palmcore.roi.geometry import GIVEN, comparable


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
    comparisons = max(whole_number(comparisons, "comparisons", 0), 1)
    return math.log10(comparisons) - math.log10(rate(error_rate, "error_rate"))


def compare(
    a: TemplateSource,
    b: TemplateSource,
    *,
    calibration: Calibration | None = None,
    cropped: bool = False,
    finder: str = "auto",
) -> float:
    """Score two palms, each a template or an image.

    Args:
        a: A `Template`, its stored bytes, a `Roi` or an image.
        b: The same. The order makes no difference.
        calibration: Your own calibration, from `calibrate`.
        cropped: Whether the images are already palm crops.
        finder: How to find the hand otherwise, as in `extract_roi`.

    Returns:
        The score. Strangers reach s in at most one of 10**s comparisons.

    Raises:
        CaptureError: A picture is not good enough. The message says which.
        ImageError: A picture cannot be read.
        IncomparableError: The two were cropped by rules that cannot be compared.
    """
    calibration = chosen_calibration(calibration)
    pair = _templates([a], [b], Cropper(cropped, finder), ("the first image", "the second image"))
    return float(score_templates(*pair, calibration)[0, 0])


def compare_all(
    probes: Iterable[TemplateSource],
    references: Iterable[TemplateSource],
    calibration: Calibration | None = None,
    *,
    cropped: bool = False,
    finder: str = "auto",
) -> NDArray[np.float32]:
    """Score every probe against every reference, on all threads.

    Args:
        probes: Templates, their stored bytes, crops or images.
        references: The same. If this is the very same list as `probes`, each pair is scored once.
        calibration: Your own calibration, from `calibrate`.
        cropped: Whether the images are already palm crops.
        finder: How to find the hand otherwise, as in `extract_roi`.

    Returns:
        The scores, with a row for each probe and a column for each reference.

    Raises:
        CaptureError: A picture is not good enough. The message says which.
        ImageError: A picture cannot be read.
        IncomparableError: Two of the palms were cropped by rules that cannot be compared.
    """
    calibration, crop = chosen_calibration(calibration), Cropper(cropped, finder)
    rows = listed_sources(probes, "probes")
    columns = rows if references is probes else listed_sources(references, "references")
    pair = _templates(rows, columns, crop, ("probe {}", "reference {}"))
    return score_templates(*pair, calibration)


def _templates(
    probes: Iterable[TemplateSource],
    references: Iterable[TemplateSource],
    crop: Cropper,
    names: tuple[str, str],
) -> tuple[list[Template], list[Template]]:
    """`names` tell a refusal's side, and may have a place for its position."""
    rows = [ready_template(source) or source for source in probes]
    columns = rows if references is probes else [ready_template(s) or s for s in references]
    if all(isinstance(each, Template) for each in chain(rows, columns)):
        return cast("list[Template]", rows), cast("list[Template]", columns)
    # Pictures are cropped as the templates beside them were.
    geometries = {t.geometry for t in chain(rows, columns) if isinstance(t, (Template, Roi))}
    crop = crop.suited_to(min(geometries - {GIVEN}, default=GIVEN))
    first = encode_all(rows, crop, names[0])
    return first, first if columns is rows else encode_all(columns, crop, names[1])


def verify(
    a: TemplateSource,
    b: TemplateSource,
    fmr: float = FMR,
    *,
    calibration: Calibration | None = None,
    cropped: bool = False,
    finder: str = "auto",
) -> Decision:
    """Decide whether two templates or images are one palm.

    Args:
        a: A `Template`, its stored bytes, a `Roi` or an image.
        b: The same.
        fmr: The false match rate: the share of strangers' pairs that may be accepted.
        calibration: Your own calibration, from `calibrate`.
        cropped: Whether the images are already palm crops.
        finder: How to find the hand otherwise, as in `extract_roi`.

    Returns:
        The decision, which is true only for a match.

    Raises:
        CaptureError: A picture is not good enough. The message says which.
        ImageError: A picture cannot be read.
        IncomparableError: The two were cropped by rules that cannot be compared.
    """
    threshold = threshold_for(rate(fmr, "fmr"))
    calibration = chosen_calibration(calibration)
    score = compare(a, b, calibration=calibration, cropped=cropped, finder=finder)
    return Decision(score >= threshold, score, threshold, threshold > calibration.measured_score)


def score_templates(
    rows: Sequence[Template], columns: Sequence[Template], calibration: Calibration
) -> NDArray[np.float32]:
    """Score each block of templates that share an encoder, with the newer encoder of the two."""
    fits_in_memory(4 * len(rows) * len(columns), "the matrix of scores")
    require_comparable(rows, columns)
    blocks = list(product(_by_encoder(rows).items(), _by_encoder(columns).items()))
    scores = np.empty((len(rows), len(columns)) if len(blocks) != 1 else 0, np.float32)
    for (row_encoder, down), (column_encoder, across) in blocks:
        encoder = newest([row_encoder, column_encoder])
        codes = [rows[i].code for i in down], [columns[i].code for i in across]
        block = calibration.for_encoder(encoder.name).rescale(encoder.similarities(*codes))
        if len(blocks) == 1:
            return block
        scores[np.ix_(down, across)] = block
    return scores


def require_comparable(rows: Iterable[Template], columns: Iterable[Template]) -> None:
    for first, second in product({t.geometry for t in rows}, {t.geometry for t in columns}):
        if not comparable(first, second):
            raise IncomparableError(
                f"a template cropped as {first} cannot be compared with one cropped as {second}: "
                "crop both pictures with one geometry"
            )


def _by_encoder(templates: Sequence[Template]) -> dict[str, list[int]]:
    positions = defaultdict(list)
    for position, template in enumerate(templates):
        positions[template.encoder].append(position)
    return positions
