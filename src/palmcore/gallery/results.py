"""What a gallery answers. Scores are those of `compare`: higher is more alike."""

from dataclasses import dataclass
from typing import NamedTuple

from palmcore.errors import PalmcoreError
from palmcore.gallery.errors import DuplicatePalmError, NameTakenError


class Candidate(NamedTuple):
    """An identity and the best score of its templates. Being a candidate is not being a match."""

    id: str
    score: float


@dataclass(frozen=True)
class Identification:
    """Who the probe is. For a stranger `id` is None, and the result is false in an `if`."""

    id: str | None
    score: float  # of the best candidate, or 0 in an empty gallery
    threshold: float
    extrapolated: bool  # the threshold lies beyond the scores that the calibration measured
    candidates: tuple[Candidate, ...]
    searched: int  # templates in the gallery
    exhaustive: bool  # all of them were scored, with no shortlist

    def __bool__(self) -> bool:
        return self.id is not None


class Duplicate(NamedTuple):
    """Two identities that show the same palm; `first` sorts before `second`."""

    first: str
    second: str
    score: float


class Refusal(NamedTuple):
    """An image of a bulk load or a name of a merge that was left out, and its position."""

    position: int
    id: str
    error: PalmcoreError


class BulkLoad(NamedTuple):
    """The number of templates that a bulk load stored, and the images that it left out."""

    enrolled: int
    refused: tuple[Refusal, ...]


class Merge(NamedTuple):
    """What became of each name that came from another gallery or an export."""

    added: tuple[str, ...]
    joined: tuple[str, ...]  # Both had the name, for one palm.
    refused: tuple[Refusal, ...]  # A name that clashes and is a duplicate too is listed twice.

    @property
    def clashes(self) -> list[str]:
        """The names that stand for different palms in the two."""
        return [each.id for each in self.refused if isinstance(each.error, NameTakenError)]

    @property
    def duplicates(self) -> list[DuplicatePalmError]:
        """The palms in both under different names: `id` there, and `other` here."""
        return [each.error for each in self.refused if isinstance(each.error, DuplicatePalmError)]
