"""Enrolling many identities, each with the checks of `Gallery.enroll`."""

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from palmcore.defaults import FMR
from palmcore.errors import InputError, PalmcoreError
from palmcore.gallery.admission import strays
from palmcore.gallery.bulk import encode_pairs
from palmcore.gallery.errors import DifferentPalmError, EnrolmentError
from palmcore.gallery.gallery import Gallery
from palmcore.gallery.results import BulkLoad, Refusal
from palmcore.matching import Template, TemplateSource
from palmcore.progress import Progress, no_progress

if TYPE_CHECKING:
    from distributed import Client


def enroll_each(
    gallery: Gallery,
    pairs: Sequence[tuple[str, TemplateSource]],
    *,
    cropped: bool = False,
    client: "Client | None" = None,
    progress: Progress = no_progress,
    **options: bool,
) -> BulkLoad:
    """Commit name by name. An image that `enroll` would refuse is left out; the rest go in."""
    order = sorted(range(len(pairs)), key=lambda position: pairs[position][0])
    outcomes = encode_pairs((pairs[position] for position in order), cropped=cropped, client=client)
    enrolled, done, refused = 0, 0, []
    for name, group in groupby(zip(order, outcomes, strict=True), key=lambda item: item[1][0]):
        templates: dict[int, Template] = {}
        for position, (_, outcome) in group:
            done += 1
            if isinstance(outcome, PalmcoreError):
                refused.append(Refusal(position, name, outcome))
            else:
                templates[position] = outcome
        while templates:
            try:
                enrolled += gallery.enroll(name, *templates.values(), **options)
                break
            except EnrolmentError as error:
                if isinstance(error, DifferentPalmError):
                    odd = error.strays
                else:  # One misfiled picture of another person should not keep the rest out.
                    odd = strays(list(templates.values()), [], gallery.calibration, FMR)
                mismatch = InputError(f"it does not match the other pictures of {name!r}")
                for index, position in enumerate(list(templates)):
                    if index in odd or not odd:
                        del templates[position]
                        refused.append(Refusal(position, name, mismatch if odd else error))
        progress("Enrolling", done, len(pairs))
    return BulkLoad(enrolled, tuple(sorted(refused)))
