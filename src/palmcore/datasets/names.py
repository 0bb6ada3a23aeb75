"""What file, folder and column names say."""

import re
from typing import NamedTuple

HANDS = {"l": "left", "left": "left", "r": "right", "right": "right"}
# Names of the two halves of a ready-made split, which stand in for capture sessions.
HALVES = {
    **dict.fromkeys(["train", "training", "gallery", "enrol", "enroll", "enrolled", "first"], 1),
    **dict.fromkeys(["test", "testing", "probe", "probes", "query", "second"], 2),
    **dict.fromkeys(["val", "valid", "validation"], 2),
}
_NUMBERS = re.compile(r"([0-9]{1,30})")


class Entry(NamedTuple):
    path: str
    label: str
    session: int | None = None


class Listing(NamedTuple):
    layout: str
    entries: list[Entry]
    notes: tuple[str, ...] = ()


def natural_key(text: str) -> tuple[str | int, ...]:
    """Order names as people do: 2 before 10, whatever the case or padding."""
    pieces: list[str | int] = list(_NUMBERS.split(text.casefold()))
    pieces[1::2] = map(int, pieces[1::2])
    return tuple(pieces)


def words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", name.lower())
