"""Enrolling many identities, each with the checks of `Gallery.enroll`."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

from palmcore.errors import CaptureError, ImageError, IncomparableError, PalmcoreError
from palmcore.gallery.admission import strays
from palmcore.gallery.bulk import checked_pair, encode_pairs
from palmcore.gallery.errors import DifferentPalmError, EnrolmentError, OtherPalmError
from palmcore.gallery.probes import Probe
from palmcore.gallery.results import BulkLoad, Refusal
from palmcore.matching import Calibration, Template, TemplateSource
from palmcore.progress import Progress
from palmcore.roi import Cropper

if TYPE_CHECKING:
    from distributed import Client

REFUSALS = (EnrolmentError, IncomparableError, CaptureError, ImageError)


def load_checked(
    enroll: Callable[[str, list[Probe]], int],
    calibration: Calibration,
    pairs: Iterable[tuple[str, TemplateSource]],
    crop: Cropper,
    client: "Client | None",
    progress: Progress,
) -> BulkLoad:
    """Take the names in the order of their first rows, so that the earlier keeps a palm."""
    rows, positions = [*map(checked_pair, pairs)], defaultdict(list)
    for position, (name, _) in enumerate(rows):
        positions[name].append(position)
    outcomes = encode_pairs((rows[at] for own in positions.values() for at in own), crop, client)
    enrolled, done, refused = 0, 0, []
    for name, own in positions.items():
        templates: dict[int, Template] = {}
        for position, (_, outcome) in zip(own, islice(outcomes, len(own)), strict=True):
            if isinstance(outcome, PalmcoreError):
                refused.append(Refusal(position, name, outcome))
            else:
                templates[position] = outcome
        while templates:
            probes = [Probe(rows[at][1], crop, made) for at, made in templates.items()]
            errors: dict[int, PalmcoreError]
            try:
                enrolled += enroll(name, probes)
                break
            except REFUSALS as error:
                odd = _odd_ones(error, probes, list(templates.values()), calibration)
                errors = dict.fromkeys(odd, OtherPalmError(name))
                errors = errors or dict.fromkeys(range(len(probes)), error)
            waiting = list(templates)
            for index, why in errors.items():
                del templates[waiting[index]]
                refused.append(Refusal(waiting[index], name, why))
        done += len(own)
        progress("Enrolling", done, len(rows))
    return BulkLoad(enrolled, tuple(sorted(refused)))


def _odd_ones(
    error: PalmcoreError, probes: list[Probe], templates: list[Template], calibration: Calibration
) -> tuple[int, ...]:
    """One misfiled picture of another person should not keep the rest of a name's out."""
    if isinstance(error, DifferentPalmError):
        return error.strays
    with suppress(*REFUSALS):
        return strays(probes, templates, [], calibration)
    return ()
