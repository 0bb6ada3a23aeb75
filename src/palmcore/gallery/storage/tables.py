"""What every format of the file offers to a reader. An object lives for one transaction.

Templates fill the slots 0 to size - 1 with no gaps. Every method checks whatever it reads.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import ClassVar, NamedTuple

from palmcore.errors import FormatError, InputError, NewerReleaseError
from palmcore.gallery.errors import UnknownIdentityError
from palmcore.gallery.records import Record
from palmcore.gallery.storage.connection import Connection
from palmcore.gallery.storage.rows import checksum, in_order
from palmcore.matching import Calibration, Template, default_calibration
from palmcore.ops.search import SKETCH_BYTES

BLOCK_SKETCHES = 512
BLOCK_BYTES = BLOCK_SKETCHES * SKETCH_BYTES
STATE_SCHEMA = (
    "CREATE TABLE state (revision INTEGER, size INTEGER, identities INTEGER, calibration BLOB, "
    "checksum INTEGER)"
)


class State(NamedTuple):
    revision: int  # drawn at random by each change, so a restored backup is never taken for current
    size: int
    identities: int
    calibration: bytes  # empty for the default

    def write(self, connection: Connection) -> None:
        row = *self, checksum(self[:-1], self.calibration)
        connection.run("DELETE FROM state")
        connection.run("INSERT INTO state VALUES (?, ?, ?, ?, ?)", *row)


def block_count(size: int) -> int:
    return -(-size // BLOCK_SKETCHES)


def block_slots(block: int, size: int) -> range:
    return range(block * BLOCK_SKETCHES, min((block + 1) * BLOCK_SKETCHES, size))


def seal_of(blob: bytes) -> int:
    """A stored template ends with its checksum."""
    return int.from_bytes(blob[-4:])


class Tables(ABC):
    VERSION: ClassVar[int]
    SCHEMA: ClassVar[tuple[str, ...]]
    SKETCH_TABLE: ClassVar[str]

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        if not connection.format_checked:
            self._check_format()
            connection.format_checked = True
        self.state = self._read_state()

    @abstractmethod
    def spellings(self, name: str) -> dict[str, list[int]]:
        """Return the stored names that are this one in any Unicode form, and the slots of each."""

    @abstractmethod
    def owners(self, slots: Sequence[int], count: int) -> dict[str, list[int]]:
        """Return the first `count` names that hold these slots, and all the slots of each."""

    @abstractmethod
    def blobs(self, slots: Sequence[int]) -> list[bytes]:
        """Return templates as they are stored."""

    @abstractmethod
    def geometries(self) -> set[str]:
        """Return the crop geometries of the templates."""

    @abstractmethod
    def record(self, name: str) -> Record: ...

    @abstractmethod
    def _counts(self) -> Iterable[tuple[str, int]]:
        """Return each name and its number of templates."""

    @abstractmethod
    def _check_owners(self) -> Counter[str]:
        """Read all that is kept about the names. Return the number of slots that name each."""

    def find(self, name: str) -> tuple[str, list[int]]:
        """Return a name as it is stored, and its slots: none if it is not enrolled."""
        held = self.spellings(name)
        if name in held or not held:
            return name, held.get(name, [])
        if len(held) > 1:
            raise InputError(f"{name!r} could be any of {list(held)!a}: give one exactly")
        return held.popitem()

    def known(self, name: str) -> tuple[str, list[int]]:
        if not (found := self.find(name))[1]:
            raise UnknownIdentityError(name)
        return found

    def name_counts(self) -> dict[str, int]:
        """Return each name's number of templates, in order of name."""
        counts = dict(sorted(self._counts()))
        totals = len(counts), sum(counts.values())
        self._require(totals == (self.state.identities, self.state.size), "names are missing")
        return counts

    def templates(self, slots: Sequence[int]) -> list[Template]:
        return [*map(self._parsed, self.blobs(slots))] if slots else []

    def seals(self, slots: Sequence[int]) -> list[int]:
        return [*map(seal_of, self.blobs(slots))]

    def calibration(self) -> Calibration:
        return _stored_calibration(self.state.calibration)

    def block_revisions(self) -> list[int]:
        revisions = dict(self.connection.run(f"SELECT block, revision FROM {self.SKETCH_TABLE}"))
        self._require(len(revisions) == block_count(self.state.size), "sketches are missing")
        return in_order(self.connection, revisions, range(len(revisions)))

    def sketches(self, block: int) -> bytes:
        query = f"SELECT revision, checksum, content FROM {self.SKETCH_TABLE} WHERE block = ?"
        revision, stored, content = (self.connection.run(query, block) or [(0, 0, b"")])[0]
        self._require(
            isinstance(content, bytes)
            and len(content) == BLOCK_BYTES
            and stored == checksum((block, revision), content),
            "a block of sketches fails its checksum",
        )
        return bytes(content)

    def check_contents(self) -> None:
        """Read the whole file."""
        verdict = self.connection.value("PRAGMA integrity_check(1)")
        self._require(verdict == "ok", "its pages are inconsistent")
        counts = self.name_counts()
        for block in range(len(self.block_revisions())):
            self.sketches(block)
            for blob in self.blobs(block_slots(block, self.state.size)):
                with suppress(NewerReleaseError):  # It is intact, and only a search needs it.
                    self._parsed(blob)
        self._require(self._check_owners() == counts, "its names disagree")

    def _check_format(self) -> None:
        # ANALYZE adds tables of SQLite's own.
        query = (
            "SELECT sql FROM sqlite_master WHERE type != 'table' OR name NOT GLOB 'sqlite_stat?'"
        )
        schema = {sql for (sql,) in self.connection.run(query)}
        self._require(schema == set(self.SCHEMA), "its tables differ")
        value, path = self.connection.value, self.connection.path
        if path and value("PRAGMA journal_mode") != "wal":
            length = value("PRAGMA page_count") * int(value("PRAGMA page_size"))  # SQLCipher: text
            self._require(path.stat().st_size >= length, "it is cut short")

    def _read_state(self) -> State:
        rows = self.connection.run("SELECT * FROM state")
        self._require(len(rows) == 1 and len(rows[0]) == 5, "its state is missing")
        *numbers, calibration, stored = rows[0]
        self._require(
            isinstance(calibration, bytes) and stored == checksum(numbers, calibration),
            "its state fails its checksum",
        )
        state = State(*rows[0][:-1])
        whole = all(isinstance(number, int) for number in numbers)
        self._require(whole and 0 <= state.identities <= state.size, "its counts are impossible")
        return state

    def _parsed(self, blob: bytes) -> Template:
        try:
            return Template.from_bytes(blob)
        except NewerReleaseError:
            raise
        except FormatError as error:
            raise self.connection.damaged(error) from None

    def _require(self, condition: object, detail: str) -> None:
        self.connection.require(condition, detail)


@lru_cache(8)
def _stored_calibration(stored: bytes) -> Calibration:
    return Calibration.from_bytes(stored) if stored else default_calibration()
