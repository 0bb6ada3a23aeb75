"""Whether new pictures may stand under a name: they show its palm, which has no other name."""

import math
from collections.abc import Sequence

import numpy as np

from palmcore.defaults import FMR
from palmcore.errors import IncomparableError
from palmcore.gallery.errors import DuplicatePalmError
from palmcore.gallery.index import Index
from palmcore.gallery.probes import Probe, require_compared, score, with_mirrors
from palmcore.gallery.search import Effort, Search
from palmcore.gallery.storage.editor import Editor
from palmcore.matching import Calibration, Template, threshold_for

# Bounds the work for a name that was given to a whole register by mistake.
MOST_PALMS_TRIED = 16
# The pictures of an enrolment show one palm, so the rest are tried in the usual poses only.
MOST_PICTURES_IN_ALL_POSES = 3


def refuse_duplicate(
    tables: Editor, index: Index, name: str, probes: Sequence[Probe], own: Sequence[int]
) -> None:
    """`own` holds the name's slots. Mirror images count, because a selfie camera takes them."""
    step = math.ceil(len(probes) / MOST_PICTURES_IN_ALL_POSES)
    efforts = [
        Effort.LEAST if at % step else effort
        for effort in (Effort.FULL, Effort.LESS)
        for at in range(len(probes))
    ]
    found = Search(tables, index, with_mirrors(probes), excluded=own, efforts=efforts).run()
    if found.id is not None:
        raise DuplicatePalmError(name, found.id, found.score)
    try:
        require_compared(probes, tables.geometries_without(own))
    except IncomparableError as error:
        raise IncomparableError(
            f"{name!r} was not checked for a duplicate, as {error}; to enrol it unchecked, use "
            "allow_duplicate=True (--allow-duplicate)"
        ) from None


def strays(
    probes: Sequence[Probe],
    new: Sequence[Template],
    enrolled: Sequence[Template],
    calibration: Calibration,
) -> tuple[int, ...]:
    """Return the positions of the probes that no chain of matches links to the enrolled.

    `new` holds each probe's own template. With none enrolled, the largest linked group is taken
    for the palm.
    """
    threshold = threshold_for(FMR, len(new) + len(enrolled) - 1)

    def unlinked(waiting: list[int], joined: Sequence[Template]) -> list[int]:
        while joined and waiting:
            scores = score([probes[at] for at in waiting], joined, calibration)
            linked, positions = scores.max(axis=1) >= threshold, np.array(waiting)
            joined, waiting = [new[at] for at in positions[linked]], positions[~linked].tolist()
        return waiting

    left = untried = list(range(len(new)))
    if enrolled:
        left = unlinked(left, enrolled)
    else:
        for _ in range(MOST_PALMS_TRIED):
            if len(untried) <= len(new) - len(left):
                break
            others = unlinked(untried[1:], [new[untried[0]]])
            group = set(untried).difference(others)
            left = min(left, [at for at in range(len(new)) if at not in group], key=len)
            untried = others
    if left:
        palm = [*enrolled, *(new[at] for at in set(range(len(new))).difference(left))]
        require_compared([probes[at] for at in left], {template.geometry for template in palm})
    return tuple(left)
