"""The stored format: its tables, their checksums, and the edits that keep them in step.

Templates fill the slots 0 to size - 1 with no gaps: the last one moves into a removed one's place.
Every method needs an open transaction, and checks whatever it reads.
"""

import json
import os
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from palmcore.errors import FormatError, NewerReleaseError
from palmcore.gallery.database import APPLICATION_ID, Database
from palmcore.matching import Calibration, Template, default_calibration
from palmcore.matching.sketching import sketches
from palmcore.ops.search import SKETCH_BYTES

FORMAT_VERSION = 1
BLOCK_SKETCHES = 512
BLOCK_BYTES = BLOCK_SKETCHES * SKETCH_BYTES

# A template has a page to itself and a row of fixed size, so that SQLite never shuffles one
# within a page, which could leave a copy behind that removal does not overwrite.
SCHEMA = (
    "CREATE TABLE state (revision INTEGER, size INTEGER, identities INTEGER, calibration BLOB, "
    "checksum INTEGER)",
    "CREATE TABLE identities (name TEXT PRIMARY KEY, templates INTEGER, checksum INTEGER) "
    "WITHOUT ROWID",
    "CREATE TABLE names (slot INTEGER PRIMARY KEY, name TEXT, checksum INTEGER)",
    "CREATE INDEX names_by_name ON names (name)",
    "CREATE TABLE templates (slot INTEGER PRIMARY KEY, template BLOB)",
    "CREATE TABLE sketches (block INTEGER PRIMARY KEY, revision INTEGER, checksum INTEGER, "
    "content BLOB)",
)
IN_LIST = "IN (SELECT value FROM json_each(?))"


class State(NamedTuple):
    revision: int  # drawn at random by each change, so a restored backup is never taken for current
    size: int
    identities: int
    calibration: bytes  # empty for the default


class Entry(NamedTuple):
    name: str
    template: bytes
    sketch: bytes


def entries(names: Iterable[str], templates: Sequence[Template]) -> list[Entry]:
    rows = sketches(templates)
    return [
        Entry(name, template.to_bytes(), row.tobytes())
        for name, template, row in zip(names, templates, rows, strict=True)
    ]


def block_count(size: int) -> int:
    return -(-size // BLOCK_SKETCHES)


def block_slots(block: int, size: int) -> range:
    return range(block * BLOCK_SKETCHES, min((block + 1) * BLOCK_SKETCHES, size))


def checksum(numbers: Iterable[Any], content: bytes | bytearray) -> int:
    return zlib.crc32(content, zlib.crc32(" ".join(map(repr, numbers)).encode()))


class Tables:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._geometries: tuple[int, Counter[str]] = 0, Counter()

    def is_blank(self) -> bool:
        path = self._database.path
        return path.stat().st_size == 0 if path else self._value("PRAGMA application_id") == 0

    def create(self) -> None:
        if self._database.path:
            self._database.path.chmod(0o600)  # The empty file may be the caller's.
        self._run("PRAGMA application_id = " + str(APPLICATION_ID))
        self._run("PRAGMA user_version = " + str(FORMAT_VERSION))
        for statement in SCHEMA:
            self._run(statement)
        self._set_state(State(_new_revision(), 0, 0, b""))

    def check_format(self) -> None:
        self._check_version()
        schema = {sql for (sql,) in self._run("SELECT sql FROM sqlite_master")}
        self._require(schema == set(SCHEMA), "its tables differ")
        if path := self._database.path:
            length = self._value("PRAGMA page_count") * self._value("PRAGMA page_size")
            self._require(path.stat().st_size >= length, "it is cut short")

    def check_contents(self) -> None:
        """Read the whole file."""
        self._require(
            self._value("PRAGMA integrity_check(1)") == "ok", "its pages are inconsistent"
        )
        state = self.state()
        owners = Counter(self.names(range(state.size)))
        self._require(owners == self.name_counts(), "its names disagree")
        for block in range(len(self.block_revisions(state.size))):
            for slot in block_slots(block, state.size):
                with suppress(NewerReleaseError):  # It is intact, and only a search needs it.
                    self.templates([slot])
            self.sketches(block)

    def state(self) -> State:
        self._check_version()  # A later release may have upgraded the file since it was opened.
        rows = self._run("SELECT * FROM state").fetchall()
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

    def slots_of(self, name: str) -> list[int]:
        slots = sorted({slot for slot, _ in self._named("WHERE name = ?", name)})
        # A damaged index can skip or repeat rows, and a removal would then leave some behind.
        self._require(len(slots) == self._count_of(name), "a name has lost templates")
        return slots

    def name_counts(self) -> dict[str, int]:
        """Return each name's number of templates, in order of name."""
        counts = {name: count for count, name in self._counted("ORDER BY name")}
        state = self.state()
        totals = len(counts), sum(counts.values())
        self._require(totals == (state.identities, state.size), "names are missing")
        return counts

    def owner(self, slot: int) -> tuple[str, list[int]]:
        """Return the name that holds a slot, and all of its slots."""
        (name,) = self.names([slot])
        return name, self.slots_of(name)

    def geometries(self, without: str | None = None) -> set[str]:
        """Return the crop geometries of the templates, leaving out those of one name."""
        if self._geometries[0] != (revision := self.state().revision):
            query = "SELECT substr(template, 17, 12), count(*) FROM templates GROUP BY 1"
            rows = [row for row in self._run(query) if isinstance(row[0], bytes)]
            counts = {name.rstrip(b"\0").decode("latin-1"): count for name, count in rows}
            self._geometries = revision, Counter(counts)
        own = self.templates(self.slots_of(without)) if without else []
        return set(self._geometries[1] - Counter(template.geometry for template in own))

    def calibration(self) -> Calibration:
        return _stored_calibration(self.state().calibration)

    def names(self, slots: Sequence[int]) -> list[str]:
        return self._in_order(dict(self._named(f"WHERE slot {IN_LIST}", _listed(slots))), slots)

    def templates(self, slots: Sequence[int]) -> list[Template]:
        blobs = self._blobs(slots)
        try:
            return [Template.from_bytes(blob) for blob in blobs]
        except NewerReleaseError:
            raise
        except FormatError as error:
            raise self._database.damaged(error) from None

    def owned_by(self, names: Iterable[str]) -> tuple[list[str], list[Template]]:
        """Return all the templates of some names, with the name of each."""
        owners = {slot: name for name in names for slot in self.slots_of(name)}
        return list(owners.values()), self.templates(list(owners))

    def block_revisions(self, size: int) -> list[int]:
        revisions = dict(self._run("SELECT block, revision FROM sketches"))
        self._require(len(revisions) == block_count(size), "sketches are missing")
        return self._in_order(revisions, range(len(revisions)))

    def sketches(self, block: int) -> bytes:
        query = "SELECT revision, checksum, content FROM sketches WHERE block = ?"
        revision, stored, content = self._run(query, block).fetchone() or (0, 0, b"")
        self._require(
            isinstance(content, bytes)
            and len(content) == BLOCK_BYTES
            and stored == checksum((block, revision), content),
            "a block of sketches fails its checksum",
        )
        return bytes(content)

    def set_calibration(self, calibration: bytes) -> None:
        self._set_state(self.state()._replace(revision=_new_revision(), calibration=calibration))

    def append(self, added: Sequence[Entry]) -> None:
        state = self.state()
        counts = Counter(entry.name for entry in added)
        before = {name: self._count_of(name) for name in counts}
        counts.update(before)
        self._database.connection.executemany(
            "REPLACE INTO identities VALUES (?, ?, ?)",
            [(name, count, checksum([count], name.encode())) for name, count in counts.items()],
        )
        new_names = sum(count == 0 for count in before.values())
        self._write(dict(enumerate(added, state.size)), state.size + len(added), new_names)

    def remove(self, name: str) -> int:
        """Return the number of templates removed."""
        if not (slots := self.slots_of(name)):
            return 0
        old_size = self.state().size
        size = old_size - len(slots)
        moving = sorted(set(range(size, old_size)).difference(slots))
        moved = map(Entry, self.names(moving), self._blobs(moving), map(self._sketch, moving))
        self._run("DELETE FROM identities WHERE name = ?", name)
        self._write(dict(zip(slots, moved, strict=False)), size, -1)
        return len(slots)

    def _blobs(self, slots: Sequence[int]) -> list[bytes]:
        rows = self._run(f"SELECT * FROM templates WHERE slot {IN_LIST}", _listed(slots))
        blobs = self._in_order(dict(rows), slots)
        self._require(all(isinstance(blob, bytes) for blob in blobs), "a template is missing")
        return blobs

    def _sketch(self, slot: int) -> bytes:
        block, start = divmod(slot * SKETCH_BYTES, BLOCK_BYTES)
        return self.sketches(block)[start : start + SKETCH_BYTES]

    def _check_version(self) -> None:
        if self._value("PRAGMA application_id") != APPLICATION_ID:
            raise self._database.foreign()
        if (version := self._value("PRAGMA user_version")) > FORMAT_VERSION:
            raise NewerReleaseError(
                f"{self._database.name} has format {version}, and this release reads up to "
                f"{FORMAT_VERSION}: upgrade palmcore"
            )
        self._require(version == FORMAT_VERSION, "its format is unknown")

    def _write(self, placed: dict[int, Entry], size: int, new_names: int) -> None:
        old = self.state()
        state = State(_new_revision(), size, old.identities + new_names, old.calibration)
        run_many = self._database.connection.executemany
        run_many(
            "INSERT INTO templates VALUES (?, ?) "
            "ON CONFLICT (slot) DO UPDATE SET template = excluded.template",
            [(slot, entry.template) for slot, entry in placed.items()],
        )
        run_many(
            "REPLACE INTO names VALUES (?, ?, ?)",
            [
                (slot, name, checksum([slot], name.encode()))
                for slot, (name, _, _) in placed.items()
            ],
        )
        self._run("DELETE FROM templates WHERE slot >= ?", size)
        self._run("DELETE FROM names WHERE slot >= ?", size)
        sketches = dict.fromkeys(range(size, old.size), bytes(SKETCH_BYTES))
        sketches.update((slot, entry.sketch) for slot, entry in placed.items())
        self._write_sketches(sketches, block_count(old.size), state.revision)
        self._run("DELETE FROM sketches WHERE block >= ?", block_count(size))
        self._set_state(state)

    def _write_sketches(self, sketches: dict[int, bytes], old_blocks: int, revision: int) -> None:
        blocks: dict[int, bytearray] = {}
        for slot, sketch in sketches.items():
            block, start = divmod(slot * SKETCH_BYTES, BLOCK_BYTES)
            if block not in blocks:
                blocks[block] = bytearray(
                    self.sketches(block) if block < old_blocks else BLOCK_BYTES
                )
            blocks[block][start : start + SKETCH_BYTES] = sketch
        for block, content in blocks.items():
            self._run(
                "INSERT INTO sketches VALUES (?, ?, ?, ?) ON CONFLICT (block) DO UPDATE SET "
                "revision = excluded.revision, checksum = excluded.checksum, "
                "content = excluded.content",
                *(block, revision, checksum((block, revision), content), content),
            )

    def _set_state(self, state: State) -> None:
        row = *state, checksum(state[:-1], state.calibration)
        self._run("DELETE FROM state")
        self._run("INSERT INTO state VALUES (?, ?, ?, ?, ?)", *row)

    def _count_of(self, name: str) -> int:
        return sum(count for count, _ in self._counted("WHERE name = ?", name))

    def _counted(self, clause: str, *values: object) -> Iterator[tuple[int, str]]:
        return self._checked(f"SELECT templates, name, checksum FROM identities {clause}", *values)

    def _named(self, clause: str, *values: object) -> Iterator[tuple[int, str]]:
        return self._checked(f"SELECT slot, name, checksum FROM names {clause}", *values)

    def _checked(self, query: str, *values: object) -> Iterator[tuple[int, str]]:
        for number, name, stored in self._run(query, *values):
            typed = isinstance(number, int) and isinstance(name, str)
            intact = typed and stored == checksum([number], name.encode())
            self._require(intact, "a name fails its checksum")
            yield number, name

    def _in_order(self, rows: dict[int, Any], keys: Sequence[int]) -> list[Any]:
        try:
            return [rows[key] for key in keys]
        except KeyError:
            raise self._database.damaged("rows are missing") from None

    def _require(self, condition: bool, detail: str) -> None:
        if not condition:
            raise self._database.damaged(detail)

    def _run(self, statement: str, *values: object) -> Any:
        return self._database.connection.execute(statement, values)

    def _value(self, statement: str, *values: object) -> Any:
        return self._run(statement, *values).fetchall()[0][0]


@lru_cache(8)
def _stored_calibration(stored: bytes) -> Calibration:
    return Calibration.from_bytes(stored) if stored else default_calibration()


def _listed(slots: Sequence[int]) -> str:
    return json.dumps(list(slots))


def _new_revision() -> int:
    return int.from_bytes(os.urandom(8), signed=True)
