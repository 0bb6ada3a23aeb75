"""Finds labels that are one palm, and images under the wrong label."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# Strangers lie within this many times the step from their median to their upper quartile.
_QUARTILE_STEPS = 12
_MOST_NAMED = 10


class LabelWarning(UserWarning):
    """`calibrate` found faults in the labels, and fitted without them."""

    def __init__(self, same_palm: list[tuple[Hashable, Hashable]], strays: list[int]) -> None:
        super().__init__(same_palm, strays)
        self.same_palm = same_palm
        """Pairs of labels that show one palm."""
        self.strays = strays
        """The positions of images that show another palm than the rest of their label."""

    def __str__(self) -> str:
        found = {
            "these labels are one palm, and were merged": [
                f"{first!r} and {second!r}" for first, second in self.same_palm
            ],
            "the images at these positions are not their label's palm": list(map(str, self.strays)),
        }
        return "; ".join(
            f"{fault}: {', '.join(names[:_MOST_NAMED])}{', ...' * (len(names) > _MOST_NAMED)}"
            for fault, names in found.items()
            if names
        )


@dataclass(frozen=True)
class Review:
    strangers: NDArray[np.bool_]
    """Which pairs are of different palms. Each stands once."""
    faults: LabelWarning | None


def review_labels(
    similarities: NDArray[np.float32], labels: Sequence[Hashable], sure: float
) -> Review:
    """`sure` is a similarity that strangers do not reach, unless the camera is unusually bad."""
    numbers: dict[Hashable, int] = {}
    given = np.array([numbers.setdefault(label, len(numbers)) for label in labels], np.intp)
    names, across = list(numbers), given[:, None] < given
    if not across.any():
        return Review(across, None)
    median, quartile = np.quantile(similarities[across], [0.5, 0.75])
    linked = similarities > max(sure, median + _QUARTILE_STEPS * (quartile - median))
    np.fill_diagonal(linked, False)

    strays = _strays(linked, given)
    kept = np.ones(len(given), bool)
    kept[strays] = False
    pairs = np.unique(given[np.argwhere(linked & across & kept & kept[:, None])], axis=0)
    palms = given.copy()
    for first, second in pairs:
        palms[palms == palms[given == second][0]] = palms[given == first][0]
    # A stray that matches nothing may be a poor capture, which the fit must reckon with.
    kept |= ~(linked & (across | across.T)).any(axis=1)

    same_palm = [(names[first], names[second]) for first, second in pairs]
    faults = LabelWarning(same_palm, strays) if same_palm or strays else None
    return Review((palms[:, None] < palms) & kept & kept[:, None], faults)


def _strays(linked: NDArray[np.bool_], labels: NDArray[np.intp]) -> list[int]:
    """Return the images that match under half of their label, where the rest hold together.

    Of two that only fail to match each other, the stray is the one that matches another label.
    """
    strays = []
    for label in np.unique(labels):
        own = np.flatnonzero(labels == label)
        at_home = linked[np.ix_(own, own)].sum(axis=1)
        abroad = linked[own].sum(axis=1) > at_home
        lonely = 2 * at_home < at_home.max()
        if len(own) > 1 and not at_home.any():
            lonely = abroad & ~abroad.all()
        strays += own[lonely].tolist()
    return sorted(strays)
