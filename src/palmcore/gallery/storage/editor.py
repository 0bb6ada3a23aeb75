"""Changes to a file of format 2, each of which keeps its tables in step."""

import os
from collections import Counter
from collections.abc import Sequence
from itertools import repeat
from typing import Any

from palmcore.checks import shown
from palmcore.errors import InputError
from palmcore.gallery.records import Entry, canonical
from palmcore.gallery.storage.connection import APPLICATION_ID, PAGE_BYTES, Connection
from palmcore.gallery.storage.format1 import Format1
from palmcore.gallery.storage.format2 import (
    Format2,
    Geometry,
    Person,
    Slot,
    digest_of,
    sealed,
)
from palmcore.gallery.storage.journal import leave_note
from palmcore.gallery.storage.rows import checksum
from palmcore.gallery.storage.tables import BLOCK_BYTES, STATE_SCHEMA, State, block_count, seal_of
from palmcore.ops.search import SKETCH_BYTES


def new_revision() -> int:
    return int.from_bytes(os.urandom(8), signed=True)


class Editor(Format2):
    """Names are given exactly as they are stored, which `find` tells."""

    _changed = False

    @classmethod
    def create(cls, connection: Connection) -> None:
        state = State(new_revision(), 0, 0, b"")
        connection.run_all([f"PRAGMA application_id = {APPLICATION_ID}", STATE_SCHEMA])
        leave_note(connection, state.revision, state.revision)
        cls._lay_out(connection, state)

    @classmethod
    def migrate(cls, old: Format1) -> None:
        """Nothing in a template is read but its geometry, so any release's are carried over."""
        state = State(new_revision(), 0, 0, old.state.calibration)
        state.write(old.connection)
        leave_note(old.connection, old.state.revision, state.revision)
        new = cls._lay_out(old.connection, state)
        for entries in old.drain():
            new.append(entries)
        new._require(new.state[1:] == old.state[1:], "its names disagree")

    @classmethod
    def _lay_out(cls, connection: Connection, state: State) -> "Editor":
        connection.run_all([f"PRAGMA user_version = {cls.VERSION}", *cls.SCHEMA[1:]])
        state.write(connection)
        connection.format_checked = True
        editor = cls(connection)
        editor._changed = True
        editor._templates.create()
        editor._texts.create()
        return editor

    def canonical_names(self, names: Sequence[str]) -> set[str]:
        """Return a set that holds the canonical form of each of the names that is enrolled."""
        return set(map(canonical, self._people_like(names)))

    def geometries_without(self, slots: Sequence[int]) -> set[str]:
        return set(
            self._geometry_counts() - Counter(row.geometry for row in self._slot_rows(slots))
        )

    def slot_numbered(self, name: str, number: int) -> int:
        slots = {row.number: row.slot for row in self._held_by(self._people_like([name])[name])}
        if number not in slots:
            raise InputError(f"{name!r} has no template {shown(number)}, only {shown(list(slots))}")
        return slots[number]

    def set_calibration(self, calibration: bytes) -> None:
        self._set_state(calibration=calibration)

    def set_data(self, name: str, data: str) -> None:
        """`data` is JSON, or empty for none."""
        person = self._people_like([name])[name]
        self._people.put([person._replace(data=self._rewrite(person, person.data, data))])

    def rename(self, old: str, new: str) -> None:
        person = self._people_like([old])[old]
        place = self._rewrite(person, person.name, new)
        self._people.put([person._replace(name=place, digest=digest_of(new))])

    def append(self, entries: Sequence[Entry], all_new: bool = False) -> None:
        """`all_new` says that the caller has just looked for the names, and found none."""
        if not entries:
            return
        added, first = Counter(entry.name for entry in entries), self.state.size
        people = {} if all_new else self._people_like(added)
        latest = {name: self._held_by(people[name])[-1].number for name in added if name in people}
        new_names = [name for name in added if name not in people]
        self._recount(Counter(entry.geometry for entry in entries), len(new_names))
        grown = (
            people[name]._replace(templates=people[name].templates + added[name]) for name in latest
        )
        self._people.put(grown)
        people |= self._add_people({name: added[name] for name in new_names})
        places = self._templates.put([entry.template for entry in entries])
        sources = self._texts.put(
            [sealed(people[each.name].number, each.source) for each in entries]
        )
        rows = []
        for at, (name, blob, _, geometry, time, _) in enumerate(entries):
            number = latest[name] = latest.get(name, 0) + 1
            fields = number, geometry, time, sources[at], places[at], seal_of(blob)
            rows.append(Slot(first + at, people[name].number, *fields))
        self._slots.put(rows)
        self._write_sketches({at: each.sketch for at, each in enumerate(entries, first)}, first)

    def remove(self, name: str, slots: Sequence[int]) -> None:
        """Erase some of a name's templates, and with the last of them the name and its data."""
        person, gone = self._people_like([name])[name], self._slot_rows(slots)
        left, old_size = person.templates - len(gone), self.state.size
        removed = Counter(row.geometry for row in gone)
        self._recount(Counter({key: -count for key, count in removed.items()}), 0 if left else -1)
        self._templates.erase(row.template for row in gone)
        self._texts.erase(row.source for row in gone)
        if left:
            self._people.put([person._replace(templates=left)])
        else:
            self._texts.erase([person.name, person.data])
            self._people.delete("number = ?", person.number)

        # The last slots move into the gaps. Their templates stay where they are, unread.
        vacated = range(self.state.size, old_size)
        moves = dict(zip(sorted(slots), sorted(set(vacated).difference(slots)), strict=False))
        moved = zip(moves, self._slot_rows(list(moves.values())), strict=True)
        self._slots.put(row._replace(slot=slot) for slot, row in moved)
        self._slots.delete("slot >= ?", self.state.size)
        sketches = dict.fromkeys(vacated, bytes(SKETCH_BYTES))
        sketches.update((slot, self._sketch(source)) for slot, source in moves.items())
        self._write_sketches(sketches, old_size)

    def _set_state(self, **fields: Any) -> None:
        """Every change calls this before it writes anything else."""
        before = self.state.revision
        self.state = self.state._replace(
            revision=before if self._changed else new_revision(), **fields
        )
        self.state.write(self.connection)
        if not self._changed:
            leave_note(self.connection, before, self.state.revision)
            self._changed = True

    def _recount(self, geometries: Counter[str], identities: int) -> None:
        counts = self._geometry_counts()
        counts.update(geometries)
        self._set_state(size=counts.total(), identities=self.state.identities + identities)
        self._geometries.delete("1")
        self._geometries.put(Geometry(*row) for row in (+counts).items())

    def _add_people(self, counts: dict[str, int]) -> dict[str, Person]:
        first = (self.connection.value("SELECT max(number) FROM people") or 0) + 1
        numbers = range(first, first + len(counts))
        places = self._texts.put([*map(sealed, numbers, counts)])
        people = [*map(Person, numbers, map(digest_of, counts), counts.values(), places, repeat(0))]
        self._people.put(people)
        return dict(zip(counts, people, strict=True))

    def _rewrite(self, person: Person, place: int, text: str) -> int:
        self._set_state()
        self._texts.erase([place])
        return self._texts.put([sealed(person.number, text)])[0]

    def _sketch(self, slot: int) -> bytes:
        block, start = divmod(slot * SKETCH_BYTES, BLOCK_BYTES)
        return self.sketches(block)[start : start + SKETCH_BYTES]

    def _write_sketches(self, sketches: dict[int, bytes], old_size: int) -> None:
        blocks: dict[int, bytearray] = {}
        for slot, sketch in sketches.items():
            block, start = divmod(slot * SKETCH_BYTES, BLOCK_BYTES)
            if block not in blocks:
                stored = block < block_count(old_size)
                blocks[block] = bytearray(self.sketches(block) if stored else BLOCK_BYTES)
            blocks[block][start : start + SKETCH_BYTES] = sketch
        revision = new_revision()
        # SQLite shuffles only the first page's worth of a row, so that much is padding.
        self.connection.run_many(
            f"REPLACE INTO blocks VALUES (?, ?, ?, zeroblob({PAGE_BYTES}), ?)",
            [(n, revision, checksum((n, revision), rows), rows) for n, rows in blocks.items()],
        )
        self.connection.run("DELETE FROM blocks WHERE block >= ?", block_count(self.state.size))
