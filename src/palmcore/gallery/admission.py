"""Whether new templates show the one palm that a name stands for."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from palmcore.matching import Calibration, Template, compare_all, threshold_for


def strays(
    new: Sequence[Template], enrolled: Sequence[Template], calibration: Calibration, fmr: float
) -> tuple[int, ...]:
    """Return the positions of the new templates that no chain of matches links to the enrolled.

    With none enrolled, the largest linked group is taken for the palm.
    """
    if len(new) == 1 and not enrolled:
        return ()
    threshold = threshold_for(fmr, len(new) + len(enrolled) - 1)
    links = compare_all(new, [*new, *enrolled], calibration) >= threshold
    among_new = links[:, : len(new)]
    if enrolled:
        palm = _linked(np.count_nonzero(links[:, len(new) :], axis=1) > 0, among_new)
    else:
        palm = seen = np.zeros(len(new), np.bool_)
        while not seen.all():
            group = _linked(np.arange(len(new)) == seen.argmin(), among_new)
            palm, seen = max(palm, group, key=np.count_nonzero), seen | group
    return tuple(np.flatnonzero(~palm).tolist())


def _linked(group: NDArray[np.bool_], links: NDArray[np.bool_]) -> NDArray[np.bool_]:
    while (joining := links[group].any(axis=0) & ~group).any():
        group = group | joining
    return group
