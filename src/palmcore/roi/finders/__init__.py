"""The ways to find a hand in a picture. Each is a `Finder`: it returns a `Hand` or a reason."""

from palmcore.checks import one_of
from palmcore.roi.finders.auto import find_either_way
from palmcore.roi.finders.network import find_by_network
from palmcore.roi.finders.outline import find_by_outline
from palmcore.roi.hand import Finder

FINDERS: dict[str, Finder] = {
    "auto": find_either_way,
    "network": find_by_network,
    "outline": find_by_outline,
}


def finder_named(name: str) -> Finder:
    return FINDERS[one_of(name, "finder", FINDERS)]
